"""Turns a velocity command into a stepping reference, one tick at a time.

A point on the floor, the base, moves at the commanded velocity. Each foot lands where it would
stand beside the base at the middle of its next stance, and the root sways over the foot that
carries it. A velocity is (forward, leftward, anticlockwise), in m/s and rad/s. A place is
(x, y, heading), in m and rad.
"""

import math

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.math import rotation
from tendon_wbc.motion import poses
from tendon_wbc.motion.curves import bump
from tendon_wbc.motion.gait import WALKING_STANCE, WALKING_STEP_S, WEIGHT_SHIFT_S
from tendon_wbc.motion.legs import Legs, leg_joints
from tendon_wbc.motion.stepping import ARM_SWING, CROUCH, LEAN_PER_SPEED
from tendon_wbc.motion.tracks import ease
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import GRAVITY, PERIOD_S, Array, ticks

MAX_VELOCITY = np.array([0.8, 0.3, 0.9])
MAX_BACKWARD_SPEED = 0.4
"""A command is scaled down until it lies in the ellipsoid of these speeds."""
MAX_ACCELERATION = np.array([0.8, 0.5, 2.0])
DEAD_BAND = 0.05
"""A command within this fraction of the ellipsoid means standing."""
FOOT_LIFT = 0.09
"""How high a foot is lifted, as a fraction of the leg's reach."""
HEIGHT_TIME_CONSTANT_S = 0.15
IN_PLACE = 0.01
"""A foot this near to its standing place, in m and rad, needs no further step."""

STEP_TICKS = ticks(WALKING_STEP_S)
SHIFT_TICKS = ticks(WEIGHT_SHIFT_S)
STANCE_S = WALKING_STANCE * WALKING_STEP_S
DOUBLE_SUPPORT_S = STANCE_S - WALKING_STEP_S


class WalkingGenerator:
    """Makes the poses of a biped that walks at a commanded velocity, and stands at a zero one.

    A step runs from the middle of one double support to the middle of the next.
    """

    def __init__(self, kinematics: Kinematics) -> None:
        joints = leg_joints(kinematics)
        if joints is None:
            raise InputError(f"{kinematics.robot.name} cannot walk, since it is not a biped")
        self._legs = legs = Legs(kinematics, joints)
        # The first harmonic of a linear inverted pendulum that stands on each foot in turn.
        frequency_ratio_squared = (math.pi / WALKING_STEP_S) ** 2 * legs.com_height / GRAVITY
        self._sway_per_width = 4.0 / math.pi / (1.0 + frequency_ratio_squared)
        self._base, self._velocity = np.zeros(3), np.zeros(3)
        self._feet = np.column_stack([legs.standing_feet, np.zeros(2)])
        self._lifted_from = self._feet[0].copy()
        self._joint_pos = legs.robot.default_pos.copy()
        self._crouch_m = 0.0
        self._swinging = 0
        self._tick_in_step: int | None = None
        self._is_first_step = self._is_last_step = False

    @property
    def is_standing(self) -> bool:
        return self._tick_in_step is None

    def step(self, command: Array) -> tuple[Array, Array, Array]:
        """Return the next tick's root position (3,), root orientation (4,) and joint angles."""
        target = limited(command)
        self._advance_gait(target)
        tick = self._tick_in_step
        lift_m = sway_m = 0.0
        if tick is not None:
            if tick >= 0 and not self._is_last_step:
                self._velocity = self._velocity_after(PERIOD_S, target)
                self._base = _moved(self._base, self._velocity, PERIOD_S)
            lift_m, sway_m = self._swing(tick), self._sway(tick)
        return self._whole_body(lift_m, sway_m)

    def _advance_gait(self, target: Array) -> None:
        """Count the tick, and begin a step or come to a stand when it is time."""
        if self._tick_in_step is None:
            if target.any():
                # The foot on the side of travel leads, so that the feet do not close up.
                leftward = target[1] + 0.1 * target[2]
                self._begin_step(int(np.argmax(self._legs.side * leftward)), -SHIFT_TICKS)
            return
        self._tick_in_step += 1
        if self._is_last_step:
            if self._tick_in_step > STEP_TICKS + SHIFT_TICKS:
                self._tick_in_step = None
        elif self._tick_in_step == STEP_TICKS:
            landed = self._swinging
            self._begin_step(1 - landed, 0)
            is_in_place = abs(self._feet[landed] - self._standing_place(landed, self._base)).max()
            is_at_rest = not (target.any() or self._velocity.any())
            self._is_last_step = is_at_rest and is_in_place < IN_PLACE

    def _begin_step(self, foot: int, tick: int) -> None:
        self._swinging, self._tick_in_step = foot, tick
        self._is_first_step, self._is_last_step = tick < 0, False
        self._lifted_from = self._feet[foot].copy()

    def _velocity_after(self, seconds: float, target: Array) -> Array:
        limit = MAX_ACCELERATION * seconds
        return np.clip(target, self._velocity - limit, self._velocity + limit)

    def _half_width(self, foot: int) -> float:
        """Return how far to the left of the base a foot lands. Side steps need a wider stance."""
        widening_m = 0.5 * abs(self._velocity[1]) * WALKING_STEP_S
        return float(self._legs.standing_feet[foot, 1] + self._legs.side[foot] * widening_m)

    def _standing_place(self, foot: int, base: Array) -> Array:
        offset_b = np.array([self._legs.standing_feet[foot, 0], self._half_width(foot)])
        return np.append(base[:2] + poses.turned(offset_b, base[2]), base[2])

    def _swing(self, tick: int) -> float:
        """Move the swinging foot towards its foothold, and return its height above the floor."""
        swing_s = WALKING_STEP_S - DOUBLE_SUPPORT_S
        elapsed_s = tick * PERIOD_S - 0.5 * DOUBLE_SUPPORT_S
        if not 0.0 < elapsed_s < swing_s + PERIOD_S:
            return 0.0
        progress = min(elapsed_s / swing_s, 1.0)
        to_mid_stance_s = swing_s - elapsed_s + 0.5 * STANCE_S
        # A changed command may move the foothold only by way of the velocity, which is continuous.
        base = _moved(self._base, self._velocity, to_mid_stance_s)
        travel = self._standing_place(self._swinging, base) - self._lifted_from
        self._feet[self._swinging] = self._lifted_from + ease(progress) * travel
        return FOOT_LIFT * self._legs.reach * float(bump(np.array(progress)))

    def _sway(self, tick: int) -> float:
        """Return how far the root is to the left of the base, in m."""
        from_mid_step = tick - 0.5 * STEP_TICKS
        if self._is_first_step if from_mid_step < 0 else self._is_last_step:
            share = float(ease(1.0 - abs(from_mid_step) / (0.5 * STEP_TICKS + SHIFT_TICKS)))
        else:
            share = math.cos(math.pi * from_mid_step / STEP_TICKS)
        return share * self._sway_per_width * self._half_width(1 - self._swinging)

    def _whole_body(self, lift_m: float, sway_m: float) -> tuple[Array, Array, Array]:
        """Place the root above the base, and solve the legs for the feet."""
        legs, heading = self._legs, self._base[2]
        crouch_m = 0.0
        if not self.is_standing:
            half_stride_m = 0.5 * STANCE_S * math.hypot(*self._velocity[:2])
            crouch_m = CROUCH * legs.root_height + 0.5 * half_stride_m**2 / legs.reach
        self._crouch_m += (crouch_m - self._crouch_m) * PERIOD_S / HEIGHT_TIME_CONSTANT_S
        lean = LEAN_PER_SPEED * self._velocity[0]
        offset_b = np.array([-legs.com_shift_per_lean * lean, sway_m]) - legs.midpoint_b
        root_xy = self._base[:2] + poses.turned(offset_b, heading)
        root_pos_w = np.append(root_xy, legs.root_height - self._crouch_m)
        root_quat_w = rotation.from_euler(np.array([0.0, lean, heading]))

        heights = np.full(2, legs.foot_height)
        heights[self._swinging] += lift_m
        feet_quat_w = rotation.multiply(rotation.about_z(self._feet[:, 2]), legs.flat_quat)
        feet = np.column_stack([self._feet[:, :2], heights, feet_quat_w])
        stride_m = poses.turned(self._feet[0, :2] - self._feet[1, :2], -heading)[0]
        arm_angle = ARM_SWING * legs.side[0] * stride_m / legs.reach
        joint_pos = legs.robot.default_pos + arm_angle * legs.arm_swing
        joint_pos[legs.joints] = self._joint_pos[legs.joints]  # The solver's first guess.
        root_pose = np.concatenate([root_pos_w, root_quat_w])
        low, high = legs.limits[:, legs.joints]
        joint_pos[legs.joints] = legs.solve(root_pose, joint_pos, feet, low, high)
        self._joint_pos = joint_pos
        return root_pos_w, root_quat_w, joint_pos


def limited(command: Array) -> Array:
    """Return the velocity that is walked for a command. One that is not finite means standing."""
    limits = MAX_VELOCITY.copy()
    if command[0] < 0.0:
        limits[0] = MAX_BACKWARD_SPEED
    size = math.hypot(*(command / limits))
    return command / max(size, 1.0) if DEAD_BAND < size < math.inf else np.zeros(3)


def _moved(place: Array, velocity: Array, seconds: float) -> Array:
    turn = velocity[2] * seconds
    travel = poses.turned(velocity[:2] * seconds, place[2] + 0.5 * turn)
    return place + np.append(travel, turn)
