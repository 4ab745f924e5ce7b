"""Both ends of a live reference: the topic `reference_stream`, or `joint_command`."""

from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from tendon_wbc_msgs.msg import StreamFrame

from tendon_wbc import names
from tendon_wbc.errors import MismatchError
from tendon_wbc.math import rotation
from tendon_wbc.signals import PERIOD_NS, Array, StreamSample
from tendon_wbc.transport import topics
from tendon_wbc_ros.transport import wire

QOS = QoSProfile(depth=32, reliability=ReliabilityPolicy.BEST_EFFORT)
"""Best effort, since a resent frame would come too late. It also matches a reliable publisher."""
MIN_COMMAND_STEP_NS = 4_000_000
"""Joint targets that are closer together, such as a 1 kHz controller's, are thinned out."""
_EMPTY, _ORIGIN = np.empty(0), np.zeros(3)


class StreamPublisher:
    """Publishes poses whose joints are in the order of `joint_names`."""

    def __init__(self, node: Node, joint_names: list[str]) -> None:
        self._publisher = node.create_publisher(StreamFrame, topics.STREAM, QOS)
        self._message = StreamFrame(joint_names=joint_names)

    def publish(self, sample: StreamSample) -> None:
        message = self._message
        stamp, pos, quat = message.header.stamp, message.root.position, message.root.orientation
        stamp.sec, stamp.nanosec = divmod(sample.stamp_ns, 10**9)
        pos.x, pos.y, pos.z = sample.root_pos_w.tolist()
        quat.w, quat.x, quat.y, quat.z = sample.root_quat_w.tolist()
        message.joint_pos = wire.sequence(sample.joint_pos)
        self._publisher.publish(message)


class JointCommandPublisher:
    """Publishes the joint targets of a fixed base, in the order of `joint_names`."""

    def __init__(self, node: Node, joint_names: list[str]) -> None:
        self._publisher = node.create_publisher(JointState, topics.JOINT_COMMAND, QOS)
        self._message = JointState(name=joint_names)

    def publish(self, sample: StreamSample) -> None:
        stamp = self._message.header.stamp
        stamp.sec, stamp.nanosec = divmod(sample.stamp_ns, 10**9)
        self._message.position = wire.sequence(sample.joint_pos)
        self._publisher.publish(self._message)


class StreamSubscriber:
    """Reads the frames, with their joints in the order of `joint_names`.

    No executor may wait on its `subscription`. The events executor cannot pass a callback the
    sequence numbers that tell publishers apart.
    """

    MESSAGE: Any = StreamFrame
    TOPIC = topics.STREAM

    def __init__(self, node: Node, joint_names: list[str]) -> None:
        self._node, self._joint_names = node, joint_names
        self._matched_names, self._order = joint_names, np.arange(len(joint_names))
        self._sender = self._last_number = 0
        self.subscription = node.create_subscription(self.MESSAGE, self.TOPIC, lambda _: None, QOS)

    def take(self, tick: int = 0) -> list[StreamSample]:
        """Return the frames that have come since the last call, for use in this tick.

        It takes one queue's worth at most. A sender that publishes without a pause would otherwise
        keep the reference node here, until the supervisor gave it up for lost.
        """
        waiting = islice(wire.take_waiting(self.subscription), QOS.depth)
        return [self._sample(*taken) for taken in waiting]

    def _sample(self, message: Any, info: dict[str, Any]) -> StreamSample:
        if self._is_from_another_publisher(info["publication_sequence_number"]):
            self._sender += 1
        stamp = message.header.stamp
        root_pos_w, root_quat_w, joint_names, positions = self._content(message)
        try:
            joint_pos, problem = self._joint_pos(joint_names, positions), ""
        except MismatchError as error:
            joint_pos, problem = _EMPTY, str(error)
        stamp_ns = stamp.sec * 10**9 + stamp.nanosec
        return StreamSample(stamp_ns, self._sender, root_pos_w, root_quat_w, joint_pos, problem)

    def _content(self, message: Any) -> tuple[Array, Array, list[str], Any]:
        """Return a message's root position and orientation, and its joints' names and angles."""
        pos, quat = message.root.position, message.root.orientation
        root = np.array([pos.x, pos.y, pos.z]), np.array([quat.w, quat.x, quat.y, quat.z])
        return *root, message.joint_names, message.joint_pos

    def _is_from_another_publisher(self, number: int | None) -> bool:
        """Return whether a frame's sequence number shows that the last had another publisher.

        rclpy does not say who published a message, but one publisher's numbers only rise. Counting
        the publishers is the last resort, since that also counts one that is idle or was killed.
        """
        if not number:
            return bool(self._node.count_publishers(self.subscription.topic_name) > 1)
        last_number, self._last_number = self._last_number, number
        return number <= last_number

    def _joint_pos(self, sent_names: list[str], positions: Any) -> Array:
        """Return a message's angles in our order of joints. Its other joints are ignored."""
        if len(sent_names) != len(positions):
            raise MismatchError(
                f"the stream has {len(sent_names)} joint names but {len(positions)} positions"
            )
        if sent_names != self._matched_names:
            known_names = [name for name in sent_names if name in self._joint_names]
            names.indices_of(self._joint_names, known_names, "the stream", "joint")
            self._matched_names = sent_names
            self._order = np.array([sent_names.index(name) for name in self._joint_names])
        return np.frombuffer(positions)[self._order]


class JointCommandSubscriber(StreamSubscriber):
    """Reads the joint targets of a fixed base, as frames whose root is the world.

    Many senders leave a `JointState` without a stamp. Such a target counts from the tick that takes
    it, and of several in one tick only the newest counts.
    """

    MESSAGE = JointState
    TOPIC = topics.JOINT_COMMAND

    def take(self, tick: int = 0) -> list[StreamSample]:
        samples: list[StreamSample] = []
        for sample in reversed(super().take()):  # Thinning must keep the newest.
            stamped = sample if sample.stamp_ns else replace(sample, stamp_ns=tick * PERIOD_NS)
            if not (samples and _is_superseded(stamped, samples[-1])):
                samples.append(stamped)
        return samples[::-1]

    def _content(self, message: Any) -> tuple[Array, Array, list[str], Any]:
        return _ORIGIN, rotation.IDENTITY, message.name, message.position


def _is_superseded(sample: StreamSample, later: StreamSample) -> bool:
    """Return whether a valid frame is so close to its sender's next that it adds nothing."""
    is_close = 0 <= later.stamp_ns - sample.stamp_ns < MIN_COMMAND_STEP_NS
    is_valid = not sample.problem and bool(np.isfinite(sample.joint_pos).all())
    return is_close and is_valid and sample.sender == later.sender
