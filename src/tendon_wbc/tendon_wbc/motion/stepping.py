"""Plans a transition with footsteps, which matches positions and velocities at both ends.

1. It takes the shortest duration that keeps, on average, to a gentle acceleration, rate of turning
   and speed of the upper body.
2. It times alternating steps, whose stance shortens with speed until there is flight.
3. It fits the root's path and the footholds to a linear inverted pendulum, in one least-squares
   problem. The pendulum ignores the limbs' momentum and the motors' torque.
4. It swings the feet between footholds, eases the upper body across, and solves the legs' inverse
   kinematics. Only this last part is done tick by tick.

The plan does not react to the robot, so a replay reproduces it. Next to a sprint, a hard stop or a
fast spin, a foothold can be out of reach, and that foot then slides or lifts early.
"""

import math
from collections.abc import Iterator

import numpy as np

from tendon_wbc.math import rotation
from tendon_wbc.motion import poses
from tendon_wbc.motion.boundary import Boundary
from tendon_wbc.motion.clip import RobotPose
from tendon_wbc.motion.curves import COAST_PEAK, coast, fade
from tendon_wbc.motion.feet import foot_paths
from tendon_wbc.motion.gait import MIN_PHASE_S, plan_gait, posture_time
from tendon_wbc.motion.legs import Legs
from tendon_wbc.motion.pendulum import Pendulum
from tendon_wbc.motion.poses import HEADING, PITCH, TILT, XY, XYZ, Z
from tendon_wbc.motion.tracks import ease
from tendon_wbc.signals import PERIOD_S, Array, ticks

# A transition is made long enough that its mean rates stay below these three limits.
MAX_ACCELERATION = 1.8
"""The root's acceleration, in m/s²."""
MAX_JOINT_SPEED = 1.5
"""The speed of the joints above the legs, in rad/s."""
MAX_TURN_RATE = 1.2
"""The rate of the root's heading, in rad/s."""

TURN_DECELERATION = 6.0
"""The rate in rad/s² at which a spin at either end dies away, roughly."""
COAST_S = 0.3
"""The time in which the velocity that a joint or the root's tilt has at either end dies away."""
CROUCH = 0.015
CROUCH_PER_SPEED = 0.015
"""How far the root is lowered, as a fraction of its height, and what each m/s adds to that."""
LEAN_PER_ACCELERATION = 0.15
LEAN_PER_SPEED = 0.04
"""How far the body leans forwards, in rad per m/s² and per m/s, much as people do."""
ARM_SWING = 0.5
"""The arms' swing in rad at a stride of one leg's length. It offsets the legs' yaw momentum."""
MIN_HIP_HEIGHT = 0.85
"""The least height of a hip above its ankle, as a fraction of the leg's reach."""
HANDOVER_S = 0.08
"""Within this time of either end, the legs blend from inverse kinematics to that end's angles."""


def spin_angle(state: Boundary) -> float:
    """Return the angle in rad through which the root turns while its spin dies away."""
    # The rate decays as (1 − t / T)², whose integral is T / 3.
    return float(state.root_rate[HEADING] * _spin_time(state) / 3.0)


def _spin_time(state: Boundary) -> float:
    """Return the time in s in which the root's spin dies away."""
    return min(max(abs(state.root_rate[HEADING]) / TURN_DECELERATION, COAST_S), 1.0)


class SteppingPlan:
    """The paths of the root, the feet and the upper body from one state to another.

    Attributes:
        ticks: The number of ticks from the first state to the last.
        end_pos_w: The horizontal position (2,) at which the root arrives, in m.
    """

    def __init__(self, start: Boundary, end: Boundary, legs: Legs) -> None:
        """Plan the paths from `start` to `end`.

        `end` must have its final heading, and its root at x = y = 0. The plan chooses where the
        root really arrives, which is `end_pos_w`.
        """
        self._start = start
        self._end = end
        self._legs = legs
        self._turn = end.root[HEADING] - start.root[HEADING] - spin_angle(start) - spin_angle(end)
        gait = plan_gait(start, end, legs, self._min_duration())
        self.ticks = gait.ticks
        self._time = np.linspace(0.0, gait.duration, gait.ticks + 1)
        self._time_to_end = self._time[::-1]
        pendulum = Pendulum(start, end, gait, legs, self._time)

        # The root's posture is a mix of the first state's, an upright one, and the last state's.
        start_share = fade(self._time, min(posture_time(start, legs), gait.duration))
        end_share = fade(self._time_to_end, min(posture_time(end, legs), gait.duration))
        upright_share = 1.0 - start_share - end_share
        lean = self._lean(pendulum) * np.maximum(upright_share, 0.0)

        root = np.zeros((len(self._time), 6))
        root[:, HEADING] = self._heading()
        root[:, TILT] = self._tilt(start_share, end_share)
        root[:, PITCH] += lean
        support_offset_b = (
            np.outer(start_share, start.support_offset_b)
            + np.outer(end_share, end.support_offset_b)
            + np.outer(upright_share, legs.midpoint_b)
        )
        support_offset_b[:, 0] += legs.com_shift_per_lean * lean
        root[:, XY], footholds = pendulum.horizontal(root[:, HEADING], support_offset_b)
        self.end_pos_w = root[-1, XY]

        feet = foot_paths(start, end, gait, pendulum, footholds, root, legs)
        self._arm_angle = self._arm_swing_angle(root, feet)

        walking_height = legs.root_height * (1.0 - CROUCH - CROUCH_PER_SPEED * pendulum.speed)
        nominal_height = upright_share * walking_height
        nominal_height += start_share * start.root[Z] + end_share * end.root[Z]
        self._root, self._feet = self._within_reach(root, feet, nominal_height, pendulum)

    def poses(self) -> Iterator[RobotPose]:
        """Yield the pose of each tick between the two states, solving its legs when asked."""
        legs, leg_joints = self._legs, self._legs.joints
        planned_low, planned_high = self._joint_bounds()
        eased_joints = self._eased_joints()
        solved_share, handover_pos = self._handover()
        max_step = legs.robot.speed * PERIOD_S

        previous = self._start.joint_pos
        leg_step = self._start.joint_vel[leg_joints] * PERIOD_S
        for tick in range(1, self.ticks):
            # The limit on a joint's speed takes precedence over the bounds on its angle.
            lowest, highest = previous - max_step, previous + max_step
            low = np.minimum(np.maximum(planned_low[tick], lowest), highest)
            high = np.minimum(np.maximum(planned_high[tick], lowest), highest)
            leg_low, leg_high = low[leg_joints], high[leg_joints]

            root, joint_pos = self._root[tick], eased_joints[tick]
            joint_pos[leg_joints] = previous[leg_joints] + leg_step  # The solver's first guess.
            joint_pos = np.minimum(np.maximum(joint_pos, low), high)
            leg_pos = legs.solve(root, joint_pos, self._feet[tick], leg_low, leg_high)
            if solved_share[tick] < 1.0:
                leg_pos = solved_share[tick] * leg_pos + handover_pos[tick, leg_joints]
                leg_pos = np.clip(leg_pos, leg_low, leg_high)
            joint_pos[leg_joints] = leg_pos
            leg_step = leg_pos - previous[leg_joints]
            previous = joint_pos
            yield RobotPose(joint_pos, *legs.links(root, joint_pos))

    def _within_reach(
        self, root: Array, feet: Array, nominal_height: Array, pendulum: Pendulum
    ) -> tuple[Array, Array]:
        """Return positions and quaternions of the root (ticks, 7) and the feet (ticks, 2, 7).

        `root` is given at a height of 0, and is raised to `nominal_height` within the legs' reach.
        """
        legs = self._legs
        root_quat_w, feet_quat_w = poses.quaternions(root), poses.quaternions(feet)
        hips = root[:, None, XYZ] + rotation.rotate(root_quat_w[:, None], legs.hip_b)
        to_ankle = feet[..., XYZ] + rotation.rotate(feet_quat_w, legs.ankle_b) - hips
        reach = self._leg_reach(to_ankle)
        spread = np.hypot(to_ankle[..., 0], to_ankle[..., 1])
        above_ankle = np.sqrt(np.maximum(reach**2 - spread**2, (MIN_HIP_HEIGHT * reach) ** 2))
        ceiling = np.where(pendulum.contact, to_ankle[..., 2] + above_ankle, np.inf).min(axis=1)
        root[:, Z] = pendulum.vertical(nominal_height, ceiling)

        # A foot that is still out of reach is drawn towards its hip.
        to_ankle[..., 2] -= root[:, None, Z]
        excess = np.maximum(1.0 - reach / np.linalg.norm(to_ankle, axis=-1), 0.0)
        feet_pos_w = feet[..., XYZ] - excess[..., None] * to_ankle
        links_quat_w = rotation.multiply(feet_quat_w, legs.flat_quat)
        return np.hstack([root[:, XYZ], root_quat_w]), np.dstack([feet_pos_w, links_quat_w])

    def _handover(self) -> tuple[list[float], Array]:
        """Return the weight (ticks,) of the inverse kinematics, and angles (ticks, joints) to add.

        The angles are each end's own, extrapolated at its velocity and already weighted.
        """
        start, end, time, time_to_end = self._start, self._end, self._time, self._time_to_end
        start_share = fade(time, HANDOVER_S)[:, None]
        end_share = fade(time_to_end, HANDOVER_S)[:, None]
        joint_pos = start_share * (start.joint_pos + np.outer(time, start.joint_vel))
        joint_pos += end_share * (end.joint_pos - np.outer(time_to_end, end.joint_vel))
        return (1.0 - start_share - end_share)[:, 0].tolist(), joint_pos

    def _min_duration(self) -> float:
        """Return the least time in s that the changes of velocity, joints and heading need."""
        start, end = self._start, self._end
        travel = abs(end.joint_pos - start.joint_pos)
        travel[self._legs.joints] = 0.0
        return max(
            math.hypot(*(end.velocity_b - start.velocity_b)) / MAX_ACCELERATION,
            travel.max() / MAX_JOINT_SPEED,
            abs(self._turn) / MAX_TURN_RATE,
            _spin_time(start) + _spin_time(end),
        )

    def _heading(self) -> Array:
        """Return the root's heading (ticks,): each end's spin dies away, and the rest is eased."""
        start, end, time = self._start, self._end, self._time
        start_progress = 1.0 - np.maximum(1.0 - time / _spin_time(start), 0.0) ** 3
        end_progress = np.maximum(1.0 - self._time_to_end / _spin_time(end), 0.0) ** 3
        return (
            start.root[HEADING]
            + spin_angle(start) * start_progress
            + self._turn * ease(time / time[-1])
            + spin_angle(end) * end_progress
        )

    def _tilt(self, start_share: Array, end_share: Array) -> Array:
        """Return the root's tilt (ticks, 2): a blend of the ends' tilts, with their rates."""
        start, end = self._start, self._end
        tilt = np.outer(start_share, start.root[TILT]) + np.outer(end_share, end.root[TILT])
        tilt += np.outer(coast(self._time, COAST_S), start.root_rate[TILT])
        tilt -= np.outer(coast(self._time_to_end, COAST_S), end.root_rate[TILT])
        return tilt

    def _arm_swing_angle(self, root: Array, feet: Array) -> Array:
        """Return the arms' swing (ticks,) in rad, which follows the stride and is 0 at the ends."""
        stride = poses.turned(feet[:, 0, XY] - feet[:, 1, XY], -root[:, HEADING])[:, 0]
        away_from_ends = (1.0 - fade(self._time, COAST_S)) * (
            1.0 - fade(self._time_to_end, COAST_S)
        )
        return ARM_SWING * self._legs.side[0] * stride / self._legs.reach * away_from_ends

    def _lean(self, pendulum: Pendulum) -> Array:
        """Return the body's forward lean (ticks,) in rad: into an acceleration, and with speed."""
        lean = LEAN_PER_ACCELERATION * pendulum.acceleration_b[:, 0]
        lean += LEAN_PER_SPEED * pendulum.velocity_b[:, 0]
        half = ticks(COAST_S)
        window = np.hanning(2 * half + 1)
        return np.convolve(np.pad(lean, half), window / window.sum(), "valid")

    def _leg_reach(self, to_ankle: Array) -> Array:
        """Return the greatest distance (ticks, 2) allowed from each hip to its ankle, in m.

        If the first or last state stretches a leg further than usual, that is allowed near it.
        `to_ankle` (ticks, 2, 3) goes from hip to ankle, with the root at a height of 0.
        """
        at_ends = to_ankle[[0, -1]]
        at_ends[..., 2] -= [[self._start.root[Z]], [self._end.root[Z]]]
        start_excess, end_excess = np.maximum(
            np.linalg.norm(at_ends, axis=-1) - self._legs.reach, 0.0
        )
        reach = self._legs.reach + np.outer(fade(self._time, COAST_S), start_excess)
        return reach + np.outer(fade(self._time_to_end, COAST_S), end_excess)

    def _eased_joints(self) -> Array:
        """Return all joints (ticks, joints), eased from end to end with each end's velocity."""
        start, end, time = self._start, self._end, self._time[:, None]
        joint_pos = start.joint_pos + ease(time / time[-1]) * (end.joint_pos - start.joint_pos)
        joint_pos += np.outer(self._arm_angle, self._legs.arm_swing)
        low, high = self._legs.robot.limits
        for state, time_from_end in [(start, time), (end.reversed(), time[::-1])]:
            room = np.where(state.joint_vel > 0.0, high - state.joint_pos, state.joint_pos - low)
            time_to_limit = room / (COAST_PEAK * abs(state.joint_vel) + 1e-9)
            coast_s = np.clip(time_to_limit, MIN_PHASE_S, COAST_S)
            joint_pos += state.joint_vel * coast(time_from_end, coast_s)
        return joint_pos

    def _joint_bounds(self) -> tuple[Array, Array]:
        """Return the least and the greatest angles (ticks, joints).

        They are the limits, widened near an end that is beyond them, and narrowed to the angles
        from which the joint's speed can still reach the last state.
        """
        limits = self._legs.limits
        bounds = np.repeat(limits[:, None], len(self._time), axis=1)
        for state, time_from_end in [(self._start, self._time), (self._end, self._time_to_end)]:
            near = fade(time_from_end, COAST_S)
            bounds[0] += np.outer(near, np.minimum(state.joint_pos - limits[0], 0.0))
            bounds[1] += np.outer(near, np.maximum(state.joint_pos - limits[1], 0.0))
        travel = np.outer(self._time_to_end, self._legs.robot.speed)
        low, high = np.clip(bounds, self._end.joint_pos - travel, self._end.joint_pos + travel)
        return low, high
