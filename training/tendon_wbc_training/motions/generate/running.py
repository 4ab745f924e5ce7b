"""The kind `run`: from standing up to speed, along a curve, and back to standing."""

import numpy as np
from numpy.random import Generator

from tendon_wbc.math import rotation
from tendon_wbc.signals import GRAVITY, PERIOD_S, Array, ticks
from tendon_wbc_training.motions.generate.dynamic import (
    Contact,
    Plan,
    foot_path,
    frame_times,
    smoothstep,
    toe_place,
)
from tendon_wbc_training.motions.generate.score import REST_S
from tendon_wbc_training.motions.retarget.body import smoothed
from tendon_wbc_training.motions.retarget.figure import Figure

ACCELERATION = 1.7
"""The mean acceleration to and from full speed, in leg lengths a second squared."""
GAIT_SPEEDS, STANCE_SHARES = (0.8, 2.1), (1.25, 0.75)
"""Between these speeds, in leg lengths a second, a stance shortens from this share of a step's
time, which is a walk, to that one, which is a run."""
STANCE_LENGTH, LONGEST_STEP = 0.85, 1.5
"""The furthest that the body travels over one planted foot, and in one step, in leg lengths. A fast
run takes quicker steps to keep within the second."""
CROUCH, NARROWING, AHEAD = 0.05, 0.05, 0.07
"""In a run the hips are this many leg lengths lower, the feet are this share closer together, and
the body is this many leg lengths further over them, since it leaves from the toes."""
PUSH_OFF_RAD, LEAN_RAD, ELBOW_RAD, ARM_SWING_RAD = 0.8, 0.12, 1.0, 0.45
"""In a run: the feet's pitch as they lift, the trunk's lean, and the arms' bend and swing."""
WALKING_LIFT = 0.06
"""How high the first and last steps are, in leg lengths."""


def run(
    figure: Figure,
    rng: Generator,
    speed: float,
    seconds: float,
    step_time: float,
    turn: float,
    lift: float,
) -> Plan:
    """Return a run that holds `speed` for `seconds`, while it turns by `turn` rad a second."""
    length, first_side = figure.leg_length, int(rng.integers(2))
    step_time = min(step_time, LONGEST_STEP / max(abs(speed), 1e-6))
    ramp_s, start_s = max(abs(speed) / ACCELERATION, 1.0), REST_S + step_time
    stop_s = start_s + 2.0 * ramp_s + seconds
    times = frame_times(stop_s + 3.0 * step_time + REST_S)
    effort = smoothstep((times - start_s) / ramp_s) * smoothstep((stop_s - times) / ramp_s)
    pace = abs(speed) * effort
    running = smoothstep((pace - GAIT_SPEEDS[0]) / np.ptp(GAIT_SPEEDS))

    heading = PERIOD_S * np.cumsum(turn * effort)
    forward = np.c_[np.cos(heading), np.sin(heading)]
    velocity = length * speed * effort[:, None] * forward
    path = PERIOD_S * np.cumsum(velocity, axis=0)
    # A foot goes where an inverted pendulum on this path would need its support.
    tilt = smoothed(np.gradient(velocity, PERIOD_S, axis=0), 5.0) / GRAVITY
    support = path - figure.com[2] * tilt - AHEAD * length * running[:, None] * forward

    contacts: list[list[Contact]] = [[], []]
    for step in range(-1, int((stop_s - start_s) / step_time) + 4):
        side, middle_s = (first_side + step) % 2, start_s + (step - 0.5) * step_time
        frame = max(ticks(middle_s), 0)
        stance_s = step_time * np.interp(pace[frame], GAIT_SPEEDS, STANCE_SHARES)
        stance_s = min(stance_s, STANCE_LENGTH / max(pace[frame], 1e-6))
        body = np.r_[support[frame], heading[frame]] * (step > 0)
        inwards = NARROWING * running[frame] * figure.foot_pos[side] * [0.0, -1.0, 0.0]
        body += rotation.rotate(rotation.about_z(body[2]), inwards)
        contacts[side].append(
            Contact(
                land_s=middle_s - 0.5 * stance_s,
                lift_s=middle_s + 0.5 * stance_s,
                place=toe_place(figure, side, body),
                push_off_rad=PUSH_OFF_RAD * running[frame] * (speed > 0.0),
                swing_height_m=length * (WALKING_LIFT + running[frame] * (lift - WALKING_LIFT)),
            )
        )

    # An arm is furthest forward as the opposite foot lands.
    swing: Array = ARM_SWING_RAD * effort * np.sin(np.pi * ((times - start_s) / step_time + 0.5))
    crouch = CROUCH * length * smoothstep(pace / GAIT_SPEEDS[0])
    hips = rotation.rotate(rotation.about_z(heading), figure.hips) + np.c_[path, -crouch]
    return Plan(
        hips=hips,
        heading=heading,
        lean=LEAN_RAD * running + 0.5 * (tilt * forward).sum(axis=1),
        arm_swing=np.outer(swing, [1.0, -1.0] if first_side == 0 else [-1.0, 1.0])
        - 0.2 * running[:, None],
        elbow_bend=ELBOW_RAD * running,
        feet=(foot_path(contacts[0], times), foot_path(contacts[1], times)),
    )
