"""The kinds `jump` and `hop`: on both feet or on one, in place, forwards and with a turn."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.interpolate import CubicHermiteSpline

from tendon_wbc.math import rotation
from tendon_wbc.signals import GRAVITY, Array
from tendon_wbc_training.motions.generate.dynamic import (
    Contact,
    FootPath,
    Plan,
    foot_path,
    frame_times,
    smoothstep,
    toe_place,
)
from tendon_wbc_training.motions.generate.score import REST_S
from tendon_wbc_training.motions.retarget.body import smoothed
from tendon_wbc_training.motions.retarget.figure import Figure

SINK_S = 0.55
"""The time to sink into the first crouch, and to rise from the last."""
TAKE_OFF_DEPTH = 0.2
"""The share of the crouch that remains at take-off and landing, so that knees need not snap."""
GATHER_S = 0.4
"""The time in which speed over the floor is gained before a flight, and lost after it."""
PUSH_OFF_RAD, LEAN_RAD, ARM_SWING_RAD = 0.7, 1.3, 2.5
"""The feet's pitch at take-off. For each leg length of crouch the trunk leans forwards, and the
arms swing back, by the other two."""
SHIFT_S, CARRIED_FOOT = 0.8, np.array([-0.2, 0.0, 0.16])
"""The time to get on to one leg, and where the other foot is then held, in leg lengths."""


def jump(
    figure: Figure,
    rng: Generator,
    repeats: float,
    height: float,
    distance: float,
    angle: float,
    depth: float,
) -> Plan:
    """Return jumps on both feet that each rise by `height`, cover `distance` and turn by `angle`.

    About half of the clips stand up between jumps. The others rebound from a crouch of `depth`.
    """
    rebound = bool(rng.integers(2))
    return _jumps(figure, round(repeats), height, distance, angle, depth, rebound, REST_S)[0]


def hop(
    figure: Figure,
    rng: Generator,
    repeats: float,
    height: float,
    distance: float,
    angle: float,
    depth: float,
) -> Plan:
    """Return rebounding jumps on one foot, with the other held behind."""
    side, rest_s = int(rng.integers(2)), REST_S + 2.0 * SHIFT_S
    plan, times = _jumps(figure, round(repeats), height, distance, angle, depth, True, rest_s)
    from_end = np.minimum(times, times[-1] - times) - REST_S
    shifted, lifted = smoothstep(from_end / SHIFT_S), smoothstep(from_end / SHIFT_S - 1.0)
    facing = rotation.about_z(plan.heading)
    hips = plan.hips + shifted[:, None] * rotation.rotate(facing, figure.foot_pos[side] * [0, 1, 0])

    toe = np.r_[toe_place(figure, 1 - side, np.zeros(3))[:2], 0.0]
    held = hips + rotation.rotate(facing, toe + figure.leg_length * CARRIED_FOOT - figure.hips)
    held[:, 2] = np.maximum(held[:, 2], 0.5 * figure.leg_length * CARRIED_FOOT[2])
    other = plan.feet[1 - side]
    carried = FootPath(
        toe=other.toe + lifted[:, None] * (smoothed(held, 2.0) - other.toe),
        heading=plan.heading,
        pitch=PUSH_OFF_RAD * lifted,
        down=lifted == 0.0,
    )
    feet = (plan.feet[0], carried) if side == 0 else (carried, plan.feet[1])
    return replace(plan, hips=hips, feet=feet)


def _jumps(
    figure: Figure,
    count: int,
    height: float,
    distance: float,
    angle: float,
    depth: float,
    rebound: bool,
    rest_s: float,
) -> tuple[Plan, Array]:
    """Return the plan of jumps on both feet, and its times. Lengths are in leg lengths."""
    length = figure.leg_length
    height, depth = length * max(height, 0.01), length * max(depth, 0.05)
    launch = np.sqrt(2.0 * GRAVITY * height)
    leaving = -TAKE_OFF_DEPTH * depth
    flight_s, push_s = 2.0 * launch / GRAVITY, 2.0 * (depth + leaving) / launch

    # Each key is a time, the hips' height above standing, and their vertical speed.
    keys, take_offs = [(0.0, 0.0, 0.0), (rest_s, 0.0, 0.0)], []
    for index in range(count):
        if index == 0 or not rebound:
            keys.append((keys[-1][0] + SINK_S, -depth, 0.0))
        take_offs.append(keys[-1][0] + push_s)
        landing = take_offs[-1] + flight_s
        keys += [(take_offs[-1], leaving, launch), (landing, leaving, -launch)]
        keys.append((landing + push_s, -depth, 0.0))
        if index == count - 1 or not rebound:
            keys.append((keys[-1][0] + SINK_S, 0.0, 0.0))
    times = frame_times(keys[-1][0] + rest_s)
    rise = CubicHermiteSpline(*np.array(keys).T)(np.minimum(times, keys[-1][0]))

    body, stands = np.zeros((len(times), 3)), [np.zeros(3)]
    for take_off in take_offs:
        from_flight = np.abs(times - take_off - 0.5 * flight_s) - 0.5 * flight_s
        progress = np.cumsum(smoothstep(1.0 - from_flight / GATHER_S))
        direction = stands[-1][2] + 0.5 * angle
        move = np.r_[length * distance * np.array([np.cos(direction), np.sin(direction)]), angle]
        body += np.outer(progress / progress[-1], move)
        stands.append(stands[-1] + move)

    landings = [0.0, *(take_off + flight_s for take_off in take_offs)]
    stances = list(zip(landings, [*take_offs, times[-1]], stands, strict=True))
    left, right = (
        foot_path(
            [
                Contact(land, lift, toe_place(figure, side, stand), PUSH_OFF_RAD, height)
                for land, lift, stand in stances
            ],
            times,
        )
        for side in range(2)
    )
    crouch, lift = (smoothed(part.clip(min=0.0), 3.0) / length for part in (-rise, rise))
    lean = LEAN_RAD * crouch
    # Leaning forwards puts the hips behind the centre of mass.
    behind = np.outer(np.sin(lean), [figure.hips[2] - figure.com[2], 0.0, 0.0])
    hips = rotation.rotate(rotation.about_z(body[:, 2]), figure.hips + behind)
    plan = Plan(
        hips=hips + np.c_[body[:, :2], rise],
        heading=body[:, 2],
        lean=lean,
        arm_swing=np.tile(ARM_SWING_RAD * smoothed(lift - 0.5 * crouch, 3.0)[:, None], 2),
        elbow_bend=smoothed(2.0 * (lift + crouch), 5.0),
        feet=(left, right),
    )
    return plan, times
