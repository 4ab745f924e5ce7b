"""The standard ROS messages that repeat our signals with names, for plotting tools and RViz.

They are encoded straight to CDR, as in `cdr`, since each tick makes several and a bag needs no ROS.
The bridge publishes these bytes, and the recorders store the same.
"""

import struct
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import AppliedCommand, Array, JointTarget, PlantState, ReferenceCommand
from tendon_wbc.transport import topics
from tendon_wbc.transport.cdr import ENCAPSULATION
from tendon_wbc.transport.topics import Topic

if TYPE_CHECKING:
    from rosbags.typesys.store import Typestore

JOINT_STATE, IMU = "sensor_msgs/msg/JointState", "sensor_msgs/msg/Imu"

_LENGTH, _TIME = struct.Struct("<I"), struct.Struct("<iI")
_IMU_VALUES = struct.Struct("<4d72x3d72x24xd64x")
"""An IMU's orientation, angular velocity and acceleration, each followed by its covariance.

The padding is zeros. The last number is the first of the acceleration's covariance.
"""
_NOT_MEASURED = -1.0
"""As the first number of a covariance, this tells ROS that the quantity is not measured."""
_EMPTY = np.empty(0)


class StandardTopic(NamedTuple):
    """A topic of a standard type, whose messages are made from those of our topic `source`.

    `encode` takes one of the source's signals, and the ROS time at which its tick was measured.
    """

    name: str
    type: str
    source: Topic[Any]
    encode: Callable[[Any, int], bytes]


def standard_topics(robot: Robot, namespace: str) -> list[StandardTopic]:
    """Return the standard topics of a robot. Their names are relative to the graph's namespace."""
    joints, motors = tuple(robot.joints), tuple(robot.motors)
    imu_frame = frame_prefix(namespace) + robot.description.imu.link

    def measured_joints(state: PlantState, time_ns: int) -> bytes:
        return joint_state(time_ns, joints, state.sensors.joint_pos, state.sensors.joint_vel)

    def measured_motors(state: PlantState, time_ns: int) -> bytes:
        sensors = state.sensors
        return joint_state(
            time_ns, motors, sensors.motor_pos, sensors.motor_vel, sensors.motor_current
        )

    def measured_imu(state: PlantState, time_ns: int) -> bytes:
        return imu(time_ns, imu_frame, state.sensors.imu_quat_w, state.sensors.imu_gyro_b)

    def reference_joints(command: ReferenceCommand, time_ns: int) -> bytes:
        return joint_state(time_ns, joints, command.frame.joint_pos, command.frame.joint_vel)

    def target_joints(target: JointTarget, time_ns: int) -> bytes:
        return joint_state(time_ns, joints, target.position)

    def commanded_motors(applied: AppliedCommand, time_ns: int) -> bytes:
        return joint_state(time_ns, motors, applied.servo.position)

    imu_topic = StandardTopic("imu/data", IMU, topics.STATE, measured_imu)
    return [
        StandardTopic("joint_states", JOINT_STATE, topics.STATE, measured_joints),
        StandardTopic("motor_states", JOINT_STATE, topics.STATE, measured_motors),
        *([] if robot.is_fixed else [imu_topic]),
        StandardTopic("reference/joint_states", JOINT_STATE, topics.REFERENCE, reference_joints),
        StandardTopic("target/joint_states", JOINT_STATE, topics.TARGET, target_joints),
        StandardTopic("command/motor_states", JOINT_STATE, topics.APPLIED, commanded_motors),
    ]


def frame_prefix(namespace: str) -> str:
    """Return what begins the names of a graph's TF frames: "x3/" in the namespace /x3."""
    return f"{namespace.rstrip('/')}/".lstrip("/")


@cache
def typestore() -> "Typestore":
    """Return the definitions of the standard messages."""
    from rosbags.typesys import Stores, get_typestore

    return get_typestore(Stores.ROS2_JAZZY)


def joint_state(
    time_ns: int,
    names: tuple[str, ...],
    position: Array,
    velocity: Array = _EMPTY,
    effort: Array = _EMPTY,
) -> bytes:
    """Return a `sensor_msgs/JointState`."""
    body = bytearray(_time(time_ns))
    body += _joint_names(names)
    for values in (position, velocity, effort):
        body += _LENGTH.pack(len(values))
        if len(values):
            body += bytes(-len(body) % 8)
            body += values.astype("<f8", copy=False).tobytes()
    return ENCAPSULATION + body


def imu(time_ns: int, frame: str, quat_w: Array, gyro_b: Array) -> bytes:
    """Return a `sensor_msgs/Imu` of an orientation (wxyz) and a rate, with no acceleration."""
    w, x, y, z = quat_w.tolist()
    gyro_x, gyro_y, gyro_z = gyro_b.tolist()
    head = _time(time_ns) + _text(frame)
    values = _IMU_VALUES.pack(x, y, z, w, gyro_x, gyro_y, gyro_z, _NOT_MEASURED)
    return ENCAPSULATION + head + bytes(-len(head) % 8) + values


def transforms(time_ns: int, frames: Sequence[tuple[str, str]], pos: Array, quat: Array) -> bytes:
    """Return a `tf2_msgs/TFMessage`.

    `frames` names each parent and child. `pos` (frames, 3) and `quat` (frames, 4; wxyz) are each
    child's pose in its parent.
    """
    poses = np.concatenate([pos, quat[:, 1:], quat[:, :1]], axis=1, dtype="<f8")
    body, stamp = bytearray(_LENGTH.pack(len(frames))), _time(time_ns)
    for (parent, child), pose in zip(frames, poses, strict=True):
        body += stamp + _text(parent) + _text(child)
        body += bytes(-len(body) % 8) + pose.tobytes()
    return ENCAPSULATION + body


def _time(time_ns: int) -> bytes:
    return _TIME.pack(*divmod(time_ns, 1_000_000_000))


@lru_cache
def _joint_names(names: tuple[str, ...]) -> bytes:
    """Return the part of a `JointState` that never changes: its empty frame, and its names."""
    return _text("") + _LENGTH.pack(len(names)) + b"".join(map(_text, names))


@lru_cache(maxsize=1024)
def _text(text: str) -> bytes:
    """Return a string with its length, padded to where the next length would begin."""
    data = text.encode() + b"\0"
    return _LENGTH.pack(len(data)) + data + bytes(-len(data) % 4)
