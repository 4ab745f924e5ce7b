"""Both ends of the topic `reference_stream`."""

from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from tendon_wbc_msgs.msg import StreamFrame

from tendon_wbc import names
from tendon_wbc.errors import MismatchError
from tendon_wbc.signals import StreamSample
from tendon_wbc.transport import topics
from tendon_wbc_ros.transport import wire

QOS = QoSProfile(depth=32, reliability=ReliabilityPolicy.BEST_EFFORT)
"""A frame that is sent again would come too late. This also hears a reliable publisher."""
_EMPTY = np.empty(0)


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


class StreamSubscriber:
    """Reads the frames, with their joints in the order of `joint_names`.

    No executor may wait on its `subscription`. The events executor cannot pass a callback the
    sequence numbers that tell publishers apart.
    """

    def __init__(self, node: Node, joint_names: list[str]) -> None:
        self._node, self._joint_names = node, joint_names
        self._matched_names, self._order = joint_names, np.arange(len(joint_names))
        self._sender = self._last_number = 0
        self.subscription = node.create_subscription(
            StreamFrame, topics.STREAM, lambda _: None, QOS
        )

    def take(self) -> list[StreamSample]:
        """Return the frames that have come since the last call."""
        return [self._sample(*taken) for taken in wire.take_waiting(self.subscription)]

    def _sample(self, message: StreamFrame, info: dict[str, Any]) -> StreamSample:
        self._sender += self._is_from_another_publisher(info["publication_sequence_number"])
        stamp, pos, quat = message.header.stamp, message.root.position, message.root.orientation
        try:
            joint_pos, problem = self._joint_pos(message), ""
        except MismatchError as error:
            joint_pos, problem = _EMPTY, str(error)
        return StreamSample(
            stamp.sec * 10**9 + stamp.nanosec,
            self._sender,
            np.array([pos.x, pos.y, pos.z]),
            np.array([quat.w, quat.x, quat.y, quat.z]),
            joint_pos,
            problem,
        )

    def _is_from_another_publisher(self, number: int | None) -> bool:
        """Return whether a frame's sequence number shows that the last had another publisher.

        rclpy does not say who published a message, but one publisher's numbers only rise. Counting
        the publishers is the last resort, since that also counts one that is idle or was killed.
        """
        if not number:
            return bool(self._node.count_publishers(self.subscription.topic_name) > 1)
        last_number, self._last_number = self._last_number, number
        return number <= last_number

    def _joint_pos(self, message: StreamFrame) -> Any:
        given = message.joint_names
        if len(given) != len(message.joint_pos):
            raise MismatchError(
                f"the stream has {len(given)} joint names but {len(message.joint_pos)} positions"
            )
        if given != self._matched_names:
            ours = [name for name in given if name in self._joint_names]
            names.indices_of(self._joint_names, ours, "the stream", "joint")
            self._matched_names = given
            self._order = np.array([given.index(name) for name in self._joint_names])
        return np.frombuffer(message.joint_pos)[self._order]
