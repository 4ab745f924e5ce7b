"""The TF frames of the robot and of its reference, as `tf2_msgs/TFMessage` bytes."""

import numpy as np

from tendon_wbc.math import rotation
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.robot.urdf import Urdf, UrdfJoint
from tendon_wbc.signals import Array, PlantState, ReferenceCommand, Sensors
from tendon_wbc.transport.standard_messages import frame_prefix, transforms

WORLD = "world"
FLOOR = "floor_below_robot"
"""The frame on the floor under the robot's root, with the world's axes, for a camera to follow."""
REFERENCE_PREFIX = "reference/"
REFERENCE_OFFSET_W = np.array([0.0, 1.0, 0.0])
"""Where the reference stands, from the robot, in m. The policy tracks no position on the floor."""
REFERENCE_COLOUR = (0.2, 0.6, 1.0, 1.0)
_ON_FLOOR = np.array([1.0, 1.0, 0.0])


class RobotFrames:
    """The descriptions and the transforms of two trees, the robot and its reference, in `WORLD`.

    Every other frame's name begins with the namespace, so that graphs can share /tf. A pose that is
    not finite gives no message.
    """

    def __init__(self, kinematics: Kinematics, namespace: str) -> None:
        self._kinematics, self._urdf = kinematics, Urdf(kinematics.robot)
        self._prefix = prefix = frame_prefix(namespace)
        self._reference_prefix = prefix + REFERENCE_PREFIX
        self._measured_frames = [*self._moving_frames(prefix), (WORLD, prefix + FLOOR)]
        self._reference_frames = self._moving_frames(self._reference_prefix)

    def descriptions(self) -> dict[str, str]:
        """Return both URDFs by their topics. Their links have the names of their frames."""
        reference = self._urdf.xml(self._reference_prefix, REFERENCE_COLOUR)
        return {
            "robot_description": self._urdf.xml(self._prefix),
            f"{REFERENCE_PREFIX}robot_description": reference,
        }

    def fixed(self) -> bytes | None:
        """Return the transforms of both trees' fixed joints, if any. They hold at any time."""
        if not (joints := self._urdf.fixed):
            return None
        frames = _frames(joints, self._prefix) + _frames(joints, self._reference_prefix)
        of_both_trees = joints + joints
        pos = np.array([joint.origin.pos for joint in of_both_trees])
        quat = np.array([joint.origin.quat for joint in of_both_trees])
        return transforms(0, frames, pos, quat)

    def measured(self, state: PlantState) -> bytes | None:
        """Return the robot's moving transforms.

        A robot that does not know its position stands at the origin, with its lowest point on the
        floor.
        """
        sensors = state.sensors
        if not _is_finite(sensors.joint_pos, sensors.imu_quat_w, sensors.root_pos_w):
            return None
        _, link_quat_w = self._kinematics.measured_links(sensors)
        root_quat_w = link_quat_w[self._kinematics.robot.root]
        if not (length := np.linalg.norm(root_quat_w)):  # An IMU without an orientation.
            return None
        root_quat_w = root_quat_w / length
        root_pos_w = sensors.root_pos_w
        if not len(root_pos_w):
            height = self._kinematics.resting_height(root_quat_w, sensors.joint_pos)
            root_pos_w = np.array([0.0, 0.0, height])
        pos, quat = self._urdf.child_poses(sensors.joint_pos)
        pos = np.vstack([root_pos_w, pos, _floor_pos_w(sensors)])
        quat = np.vstack([root_quat_w, quat, rotation.IDENTITY])
        return transforms(state.time_ns, self._measured_frames, pos, quat)

    def reference(self, command: ReferenceCommand) -> bytes | None:
        """Return the reference's moving transforms: beside the robot, and at its own height.

        A fixed base's reference lies on the robot itself, so that the tracking error can be seen.
        """
        frame, state, root = command.frame, command.state, self._kinematics.robot.root
        root_pos_w = _floor_pos_w(state.sensors)
        if not self._kinematics.robot.is_fixed:
            root_pos_w += REFERENCE_OFFSET_W
        root_pos_w[2] = frame.link_pos_w[root, 2]
        if not _is_finite(root_pos_w, frame.link_quat_w[root], frame.joint_pos):
            return None
        pos, quat = self._urdf.child_poses(frame.joint_pos)
        pos, quat = np.vstack([root_pos_w, pos]), np.vstack([frame.link_quat_w[root], quat])
        return transforms(state.time_ns, self._reference_frames, pos, quat)

    def _moving_frames(self, prefix: str) -> list[tuple[str, str]]:
        return [(WORLD, prefix + self._urdf.root), *_frames(self._urdf.moving, prefix)]


def _frames(joints: list[UrdfJoint], prefix: str) -> list[tuple[str, str]]:
    return [(prefix + joint.parent, prefix + joint.child) for joint in joints]


def _floor_pos_w(sensors: Sensors) -> Array:
    return sensors.root_pos_w * _ON_FLOOR if len(sensors.root_pos_w) else np.zeros(3)


def _is_finite(*arrays: Array) -> bool:
    return bool(np.isfinite(np.concatenate(arrays)).all())
