"""A transition that steps: its paths are planned at once, and its legs solved tick by tick."""

import math
from collections.abc import Iterator

import numpy as np

from tendon_wbc.math import rotation
from tendon_wbc.motion import poses
from tendon_wbc.motion.boundary import Boundary
from tendon_wbc.motion.curves import COAST_PEAK, coast, fade
from tendon_wbc.motion.feet import foot_paths
from tendon_wbc.motion.gait import SHORTEST_S, plan_gait, posture_time
from tendon_wbc.motion.legs import Legs
from tendon_wbc.motion.pendulum import Pendulum
from tendon_wbc.motion.poses import HEADING, TILT, XY, XYZ, Z
from tendon_wbc.motion.tracks import Pose, ease
from tendon_wbc.signals import PERIOD_S, Array, ticks

# A transition lasts long enough to keep each of these averages.
ACCELERATION = 1.8
"""Of the root, in m/s²."""
JOINT_SPEED = 1.5
"""Of the joints above the legs, in rad/s."""
TURN_RATE = 1.2
"""Of the root's heading, in rad/s."""

TURN_DECELERATION = 6.0
"""In rad/s². A spin at either end dies away at about this rate."""
COAST_S = 0.3
"""The time in which the velocity that a joint or the root's tilt has at either end dies away."""
CROUCH, CROUCH_PER_SPEED = 0.015, 0.015
"""How far the root is lowered, as a fraction of its height, and what each m/s adds to that."""
LEAN_PER_ACCELERATION, LEAN_PER_SPEED = 0.15, 0.04
"""How far the body leans forwards, in rad per m/s² and per m/s, much as people do."""
ARM_SWING = 0.5
"""In rad for a stride as long as the leg. The arms offset the legs' momentum about the vertical."""
LOWEST = 0.85
"""To reach a foothold, a hip sinks no lower than this fraction of the reach above its ankle."""
HANDOVER_S = 0.08
"""This close to either end, the legs' joints go over from inverse kinematics to that end's own."""


def spin_angle(state: Boundary) -> float:
    """Return the angle in rad through which the root turns while its spin dies away."""
    return float(state.root_rate[HEADING] * _spin_time(state) / 3.0)


def _spin_time(state: Boundary) -> float:
    return min(max(abs(state.root_rate[HEADING]) / TURN_DECELERATION, COAST_S), 1.0)


class SteppingPlan:
    """The paths of the root, the feet and the upper body from one state to another.

    Attributes:
        ticks: The number of ticks from the first state to the last.
        end_pos_w: The horizontal position (2,) at which the root arrives, in m.
    """

    def __init__(self, start: Boundary, end: Boundary, legs: Legs) -> None:
        """`end` has its final heading, and its root above the origin. The plan places it."""
        self._start, self._end, self._legs = start, end, legs
        self._turn = end.root[HEADING] - start.root[HEADING] - spin_angle(start) - spin_angle(end)
        gait = plan_gait(start, end, legs, self._least_duration())
        self.ticks = gait.ticks
        self._time = time = np.linspace(0.0, gait.duration, gait.ticks + 1)
        self._left = left = time[::-1]

        # The root comes upright from the first state, and leaves upright for the last.
        leaving = fade(time, min(posture_time(start, legs), gait.duration))[:, None]
        arriving = fade(left, min(posture_time(end, legs), gait.duration))[:, None]
        root = np.zeros((len(time), 6))
        root[:, HEADING] = self._heading()
        root[:, TILT] = leaving * start.root[TILT] + arriving * end.root[TILT]
        root[:, TILT] += np.outer(coast(time, COAST_S), start.root_rate[TILT])
        root[:, TILT] -= np.outer(coast(left, COAST_S), end.root_rate[TILT])

        pendulum = Pendulum(start, end, gait, legs, time)
        upright = 1.0 - leaving - arriving
        lean = self._lean(pendulum) * np.maximum(upright[:, 0], 0.0)
        root[:, TILT][:, 1] += lean
        balance = leaving * start.balance + arriving * end.balance + upright * legs.midpoint_b
        balance[:, 0] += legs.lean_arm * lean
        root[:, XY], footholds = pendulum.horizontal(root[:, HEADING], balance)
        self.end_pos_w = root[-1, XY]
        feet = foot_paths(start, end, gait, pendulum, footholds, root, legs)

        stride = poses.turned(feet[:, 0, XY] - feet[:, 1, XY], -root[:, HEADING])[:, 0]
        away_from_ends = (1.0 - fade(time, COAST_S)) * (1.0 - fade(left, COAST_S))
        self._arm_angle = ARM_SWING * legs.side[0] * stride / legs.reach * away_from_ends

        walking = legs.root_height * (1.0 - CROUCH - CROUCH_PER_SPEED * pendulum.speed)
        nominal = upright[:, 0] * walking
        nominal += leaving[:, 0] * start.root[Z] + arriving[:, 0] * end.root[Z]
        self._root, self._feet = self._within_reach(root, feet, nominal, pendulum)

    def _within_reach(
        self, root: Array, feet: Array, nominal_height: Array, pendulum: Pendulum
    ) -> tuple[Array, Array]:
        """Return positions and quaternions of the root (ticks, 7) and the feet (ticks, 2, 7).

        The root, whose poses come at a height of 0, is raised as far as the legs can reach.
        """
        legs = self._legs
        root_quat_w, feet_quat_w = poses.quaternions(root), poses.quaternions(feet)
        hips = root[:, None, XYZ] + rotation.rotate(root_quat_w[:, None], legs.hip_b)
        to_ankle = feet[..., XYZ] + rotation.rotate(feet_quat_w, legs.ankle_b) - hips
        reach = self._reach(to_ankle)
        spread = np.hypot(to_ankle[..., 0], to_ankle[..., 1])
        ceiling = to_ankle[..., 2] + np.sqrt(
            np.maximum(reach**2 - spread**2, (LOWEST * reach) ** 2)
        )
        ceiling = np.where(pendulum.contact, ceiling, np.inf).min(axis=1)
        root[:, Z] = pendulum.vertical(nominal_height, ceiling)

        # A foot that is still out of reach is drawn towards its hip.
        to_ankle[..., 2] -= root[:, None, Z]
        excess = np.maximum(1.0 - reach / np.linalg.norm(to_ankle, axis=-1), 0.0)
        feet_pos_w = feet[..., XYZ] - excess[..., None] * to_ankle
        links_quat_w = rotation.multiply(feet_quat_w, legs.flat_quat)
        return np.hstack([root[:, XYZ], root_quat_w]), np.dstack([feet_pos_w, links_quat_w])

    def poses(self) -> Iterator[Pose]:
        """Yield the pose of each tick between the two states, solving its legs when asked."""
        start, end, legs, time, left = self._start, self._end, self._legs, self._time, self._left
        leg = legs.joints
        low, high = self._joint_bounds()
        eased, most = self._eased_joints(), legs.robot.speed * PERIOD_S

        leaving, arriving = fade(time, HANDOVER_S)[:, None], fade(left, HANDOVER_S)[:, None]
        handed = leaving * (start.joint_pos + np.outer(time, start.joint_vel))
        handed += arriving * (end.joint_pos - np.outer(left, end.joint_vel))
        solved_share = (1.0 - leaving - arriving)[:, 0].tolist()

        before, change = start.joint_pos, start.joint_vel[leg] * PERIOD_S
        for tick in range(1, self.ticks):
            slowest, fastest = before - most, before + most
            floor = np.minimum(np.maximum(low[tick], slowest), fastest)
            roof = np.minimum(np.maximum(high[tick], slowest), fastest)
            root, joint_pos = self._root[tick], eased[tick]
            joint_pos[leg] = before[leg] + change
            joint_pos = np.minimum(np.maximum(joint_pos, floor), roof)
            angles = legs.solve(root, joint_pos, self._feet[tick], floor[leg], roof[leg])
            if solved_share[tick] < 1.0:
                angles = solved_share[tick] * angles + handed[tick, leg]
                angles = np.clip(angles, floor[leg], roof[leg])
            joint_pos[leg] = angles
            before, change = joint_pos, angles - before[leg]
            yield joint_pos, *legs.links(root, joint_pos)

    def _least_duration(self) -> float:
        start, end = self._start, self._end
        travel = abs(end.joint_pos - start.joint_pos)
        travel[self._legs.joints] = 0.0
        return max(
            math.hypot(*(end.velocity_b - start.velocity_b)) / ACCELERATION,
            travel.max() / JOINT_SPEED,
            abs(self._turn) / TURN_RATE,
            _spin_time(start) + _spin_time(end),
        )

    def _heading(self) -> Array:
        """Return the root's heading (ticks,): each end's spin dies away, and the rest is eased."""
        start, end, time = self._start, self._end, self._time
        spun = 1.0 - np.maximum(1.0 - time / _spin_time(start), 0.0) ** 3
        spinning = np.maximum(1.0 - self._left / _spin_time(end), 0.0) ** 3
        turned = self._turn * ease(time / time[-1])
        return start.root[HEADING] + spin_angle(start) * spun + turned + spin_angle(end) * spinning

    def _lean(self, pendulum: Pendulum) -> Array:
        """Return the body's forward lean (ticks,) in rad: into an acceleration, and with speed."""
        lean = LEAN_PER_ACCELERATION * pendulum.acceleration_b[:, 0]
        lean += LEAN_PER_SPEED * pendulum.velocity_b[:, 0]
        half = ticks(COAST_S)
        window = np.hanning(2 * half + 1)
        return np.convolve(np.pad(lean, half), window / window.sum(), "valid")

    def _reach(self, to_ankle: Array) -> Array:
        """Return how long each leg may be (ticks, 2), which near an end is as long as it is there.

        `to_ankle` (ticks, 2, 3) goes from hip to ankle, with the root at a height of 0.
        """
        at_ends = to_ankle[[0, -1]]
        at_ends[..., 2] -= [[self._start.root[Z]], [self._end.root[Z]]]
        first, last = np.maximum(np.linalg.norm(at_ends, axis=-1) - self._legs.reach, 0.0)
        longer = np.outer(fade(self._time, COAST_S), first)
        return self._legs.reach + longer + np.outer(fade(self._left, COAST_S), last)

    def _eased_joints(self) -> Array:
        """Return all joints (ticks, joints), eased from end to end with each end's velocity."""
        start, end, time = self._start, self._end, self._time[:, None]
        joint_pos = start.joint_pos + ease(time / time[-1]) * (end.joint_pos - start.joint_pos)
        joint_pos += np.outer(self._arm_angle, self._legs.arm_swing)
        low, high = self._legs.robot.limits
        for state, since in (start, time), (end.reversed(), time[::-1]):
            room = np.where(state.joint_vel > 0.0, high - state.joint_pos, state.joint_pos - low)
            to_limit = room / (COAST_PEAK * abs(state.joint_vel) + 1e-9)
            joint_pos += state.joint_vel * coast(since, np.clip(to_limit, SHORTEST_S, COAST_S))
        return joint_pos

    def _joint_bounds(self) -> tuple[Array, Array]:
        """Return the least and the greatest angles (ticks, joints).

        They are the limits, widened near an end that is beyond them, and narrowed to the angles
        from which the joint's speed can still reach the last state.
        """
        limits = self._legs.limits
        bounds = np.repeat(limits[:, None], len(self._time), axis=1)
        for state, since in (self._start, self._time), (self._end, self._left):
            near = fade(since, COAST_S)
            bounds[0] += np.outer(near, np.minimum(state.joint_pos - limits[0], 0.0))
            bounds[1] += np.outer(near, np.maximum(state.joint_pos - limits[1], 0.0))
        travel = np.outer(self._left, self._legs.robot.speed)
        low, high = np.clip(bounds, self._end.joint_pos - travel, self._end.joint_pos + travel)
        return low, high
