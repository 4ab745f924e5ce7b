"""The kind `run`: from standing up to speed, along a curve, and back to standing."""

import numpy as np
from numpy.random import Generator

from tendon_wbc.math import rotation
from tendon_wbc.motion.tracks import ease
from tendon_wbc.signals import GRAVITY, PERIOD_S, Array, ticks
from tendon_wbc_training.motions.generate.common import (
    LEFT,
    REST_S,
    RIGHT,
    frame_times,
    offset_pose,
    side_sign,
)
from tendon_wbc_training.motions.generate.dynamic import (
    DynamicPlan,
    FootContact,
    foot_path,
    toe_pose,
)
from tendon_wbc_training.motions.retarget.proportions import RobotProportions
from tendon_wbc_training.motions.retarget.smoothing import smoothed, time_derivative

ACCELERATION = 1.7
"""The mean acceleration to and from full speed, in leg lengths a second squared."""
GAIT_SPEEDS = (0.8, 2.1)
"""The gait changes from a walk to a run between these speeds, in leg lengths a second."""
STANCE_SHARES = (1.25, 0.75)
"""The duration of a stance in a walk and in a run, as a share of a step's time."""
MAX_STANCE_LENGTH = 0.85
"""The furthest that the body travels over one planted foot, in leg lengths."""
MAX_STEP_LENGTH = 1.5
"""The longest step, in leg lengths. A fast run takes quicker steps to keep within it."""
CROUCH = 0.05
"""How much lower the hips are in a run, in leg lengths."""
NARROWING = 0.05
"""The share by which the feet are closer together in a run."""
SETBACK = 0.07
"""How much further back the feet are placed in a run, in leg lengths, to push off from the toes."""
PUSH_OFF_RAD = 0.8
"""The feet's pitch as they lift in a run."""
LEAN_RAD, ELBOW_RAD, ARM_SWING_RAD = 0.12, 1.0, 0.45
"""The trunk's lean, the elbows' bend and the arms' swing in a run."""
WALKING_LIFT = 0.06
"""How high the first and last steps are, in leg lengths."""


def run(
    proportions: RobotProportions,
    rng: Generator,
    speed: float,
    seconds: float,
    step_time: float,
    turn: float,
    lift: float,
) -> DynamicPlan:
    """Return a run that holds `speed` for `seconds`, while it turns by `turn` rad a second.

    `speed` is in leg lengths a second, and `lift`, the height of a swinging foot, in leg lengths.
    """
    length = proportions.leg_length
    first_side = int(rng.integers(2))
    step_time = min(step_time, MAX_STEP_LENGTH / max(abs(speed), 1e-6))
    ramp_s = max(abs(speed) / ACCELERATION, 1.0)
    start_s = REST_S + step_time
    stop_s = start_s + 2.0 * ramp_s + seconds
    times = frame_times(stop_s + 3.0 * step_time + REST_S)
    speed_share = ease((times - start_s) / ramp_s) * ease((stop_s - times) / ramp_s)
    pace = abs(speed) * speed_share
    run_blend = ease((pace - GAIT_SPEEDS[0]) / np.ptp(GAIT_SPEEDS))

    heading = PERIOD_S * np.cumsum(turn * speed_share)
    forward = np.c_[np.cos(heading), np.sin(heading)]
    velocity = length * speed * speed_share[:, None] * forward
    path = PERIOD_S * np.cumsum(velocity, axis=0)
    # A foot goes where an inverted pendulum on this path would need its support.
    tilt = smoothed(time_derivative(velocity), 5.0) / GRAVITY
    support = path - proportions.com[2] * tilt - SETBACK * length * run_blend[:, None] * forward

    contacts: list[list[FootContact]] = [[], []]
    for step in range(-1, int((stop_s - start_s) / step_time) + 4):
        side = (first_side + step) % 2
        middle_s = start_s + (step - 0.5) * step_time
        frame = max(ticks(middle_s), 0)
        stance_s = step_time * np.interp(pace[frame], GAIT_SPEEDS, STANCE_SHARES)
        stance_s = min(stance_s, MAX_STANCE_LENGTH / max(pace[frame], 1e-6))
        # Steps −1 and 0 are the two feet as they stand at the start.
        base_pose = np.r_[support[frame], heading[frame]] if step > 0 else np.zeros(3)
        inwards = NARROWING * run_blend[frame] * proportions.foot_pos[side] * [0.0, -1.0, 0.0]
        contacts[side].append(
            FootContact(
                land_s=middle_s - 0.5 * stance_s,
                lift_s=middle_s + 0.5 * stance_s,
                toe_pose=toe_pose(proportions, side, offset_pose(base_pose, inwards)),
                push_off_rad=PUSH_OFF_RAD * run_blend[frame] if speed > 0.0 else 0.0,
                swing_height_m=length * (WALKING_LIFT + run_blend[frame] * (lift - WALKING_LIFT)),
            )
        )

    # An arm is furthest forward as the opposite foot lands.
    swing: Array = (
        ARM_SWING_RAD * speed_share * np.sin(np.pi * ((times - start_s) / step_time + 0.5))
    )
    crouch = CROUCH * length * ease(pace / GAIT_SPEEDS[0])
    hips = rotation.rotate(rotation.about_z(heading), proportions.hips_pos) + np.c_[path, -crouch]
    return DynamicPlan(
        hips_pos=hips,
        heading=heading,
        lean=LEAN_RAD * run_blend + 0.5 * (tilt * forward).sum(axis=1),
        arm_swing=side_sign(first_side) * np.outer(swing, [1.0, -1.0]) - 0.2 * run_blend[:, None],
        elbow_bend=ELBOW_RAD * run_blend,
        feet=(foot_path(contacts[LEFT], times), foot_path(contacts[RIGHT], times)),
    )
