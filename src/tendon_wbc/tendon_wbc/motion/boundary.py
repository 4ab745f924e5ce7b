"""The state of the reference at one end of a transition."""

from dataclasses import dataclass, replace

import numpy as np

from tendon_wbc.math import rotation
from tendon_wbc.motion import poses
from tendon_wbc.motion.legs import Legs
from tendon_wbc.motion.poses import HEADING, XY
from tendon_wbc.signals import Array, Frame

_DIFFERENCE_STEP_S = 1e-4


@dataclass(frozen=True)
class Boundary:
    """The state at one end of a transition, in the planner's terms.

    Poses are the six numbers of `poses`, and each `_rate` is their change per second.

    Attributes:
        root: The root's pose (6,).
        feet: The feet's poses (2, 6), with headings within half a turn of the root's.
        clearance: The height (2,) of each foot's lowest corner above the floor, in m.
        support_offset_b: Where the midpoint of the feet would have to be for the robot to balance
            as it does when standing. It is an offset (2,) from the root along its heading, in m.
    """

    root: Array
    root_rate: Array
    feet: Array
    feet_rate: Array
    joint_pos: Array
    joint_vel: Array
    clearance: Array
    support_offset_b: Array

    @classmethod
    def of(cls, frame: Frame, legs: Legs) -> "Boundary":
        """Return the boundary of a frame."""
        links = [legs.robot.root, *legs.robot.feet]
        pos_w, quat_w = frame.link_pos_w[links], frame.link_quat_w[links]
        com_w = legs.centre_of_mass(np.concatenate([pos_w[0], quat_w[0]]), frame.joint_pos)
        quat_w[1:] = rotation.multiply(quat_w[1:], rotation.inverse(legs.flat_quat))
        # The rates are finite differences, from the poses a moment later.
        turn = rotation.from_vector(_DIFFERENCE_STEP_S * frame.link_ang_vel_w[links])
        pose, next_pose = poses.from_quaternions(
            np.array([pos_w, pos_w + _DIFFERENCE_STEP_S * frame.link_lin_vel_w[links]]),
            np.array([quat_w, rotation.multiply(turn, quat_w)]),
        )
        rate = poses.wrapped(next_pose - pose) / _DIFFERENCE_STEP_S
        heading = pose[0, HEADING]
        pose[:, HEADING] = heading + poses.wrapped(pose[:, HEADING] - heading)
        return cls(
            root=pose[0],
            root_rate=rate[0],
            feet=pose[1:],
            feet_rate=rate[1:],
            joint_pos=frame.joint_pos,
            joint_vel=frame.joint_vel,
            clearance=pos_w[1:, 2] - sole_depth(legs, quat_w[1:]),
            support_offset_b=poses.turned((com_w - pos_w[0])[:2], -heading) - legs.com_ahead,
        )

    @property
    def velocity_b(self) -> Array:
        """The root's forward and leftward velocity (2,), in m/s."""
        return poses.turned(self.root_rate[XY], -self.root[HEADING])

    def facing(self, heading: float) -> "Boundary":
        """Return the same state with the root above the origin, turned to the given heading."""
        angle = heading - self.root[HEADING]
        pose = np.vstack([self.root, self.feet])
        rate = np.vstack([self.root_rate, self.feet_rate])
        pose[:, XY] = poses.turned(pose[:, XY] - self.root[XY], angle)
        pose[:, HEADING] += angle
        rate[:, XY] = poses.turned(rate[:, XY], angle)
        return replace(self, root=pose[0], root_rate=rate[0], feet=pose[1:], feet_rate=rate[1:])

    def reversed(self) -> "Boundary":
        """Return the same state with time running backwards."""
        return replace(
            self, root_rate=-self.root_rate, feet_rate=-self.feet_rate, joint_vel=-self.joint_vel
        )


def sole_depth(legs: Legs, quat_w: Array) -> Array:
    """Return how far (..., 2) each foot reaches below its frame, at orientations (..., 2, 4)."""
    return np.einsum("...fi,fci->...fc", rotation.gravity(quat_w), legs.sole_b).max(axis=-1)
