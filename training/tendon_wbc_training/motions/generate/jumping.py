"""The kinds `jump` and `hop`: on both feet or on one, in place, forwards and with a turn."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.interpolate import CubicHermiteSpline

from tendon_wbc.math import rotation
from tendon_wbc.motion.tracks import ease
from tendon_wbc.signals import GRAVITY, Array
from tendon_wbc_training.motions.generate.common import LEFT, REST_S, RIGHT, SIDES, frame_times
from tendon_wbc_training.motions.generate.dynamic import (
    DynamicPlan,
    FootContact,
    FootPath,
    foot_path,
    standing_toe_pos,
    toe_pose,
)
from tendon_wbc_training.motions.retarget.proportions import RobotProportions
from tendon_wbc_training.motions.retarget.smoothing import smoothed

SINK_S = 0.55
"""The time to sink into the first crouch, and to rise from the last."""
TAKE_OFF_DEPTH = 0.2
"""The share of the crouch that remains at take-off and landing, so that knees need not snap."""
SPEED_UP_S = 0.4
"""The time in which speed over the floor is gained before a flight, and lost after it."""
PUSH_OFF_RAD = 0.7
"""The feet's pitch at take-off."""
LEAN_RAD, ARM_SWING_RAD = 1.3, 2.5
"""How far the trunk leans forwards, and the arms swing back, for each leg length of crouch."""
SHIFT_S = 0.8
"""The time to get on to one leg for hopping."""
CARRIED_FOOT = np.array([-0.2, 0.0, 0.16])
"""The offset of the lifted foot from its standing place during a hop, in leg lengths."""


class _HeightKey(NamedTuple):
    """A keyframe of the hips' height above standing, in m."""

    time: float
    height: float
    climb_rate: float = 0.0


def jump(
    proportions: RobotProportions,
    rng: Generator,
    repeats: float,
    height: float,
    distance: float,
    angle: float,
    depth: float,
) -> DynamicPlan:
    """Return jumps on both feet that each rise by `height`, cover `distance` and turn by `angle`.

    About half of the clips stand up between jumps. The others rebound from a crouch of `depth`.
    Lengths are in leg lengths, and the angle is in rad.
    """
    rebound = bool(rng.integers(2))
    plan, _ = _plan_jumps(
        proportions, round(repeats), height, distance, angle, depth, rebound, REST_S
    )
    return plan


def hop(
    proportions: RobotProportions,
    rng: Generator,
    repeats: float,
    height: float,
    distance: float,
    angle: float,
    depth: float,
) -> DynamicPlan:
    """Return rebounding jumps on one foot, with the other held behind."""
    side = int(rng.integers(2))
    rest_s = REST_S + 2.0 * SHIFT_S
    plan, times = _plan_jumps(
        proportions, round(repeats), height, distance, angle, depth, rebound=True, rest_s=rest_s
    )
    from_end_s = np.minimum(times, times[-1] - times) - REST_S
    shifted = ease(from_end_s / SHIFT_S)
    lifted = ease(from_end_s / SHIFT_S - 1.0)
    heading_quat = rotation.about_z(plan.heading)
    to_standing_foot = rotation.rotate(heading_quat, proportions.foot_pos[side] * [0, 1, 0])
    hips = plan.hips_pos + shifted[:, None] * to_standing_foot

    toe = standing_toe_pos(proportions, 1 - side)
    hips_to_held = toe + proportions.leg_length * CARRIED_FOOT - proportions.hips_pos
    held_pos = hips + rotation.rotate(heading_quat, hips_to_held)
    held_pos[:, 2] = np.maximum(held_pos[:, 2], 0.5 * proportions.leg_length * CARRIED_FOOT[2])
    grounded = plan.feet[1 - side]
    carried = FootPath(
        toe=grounded.toe + lifted[:, None] * (smoothed(held_pos, 2.0) - grounded.toe),
        heading=plan.heading,
        pitch=PUSH_OFF_RAD * lifted,
        in_contact=lifted == 0.0,
    )
    feet = (plan.feet[LEFT], carried) if side == LEFT else (carried, plan.feet[RIGHT])
    return replace(plan, hips_pos=hips, feet=feet)


def _plan_jumps(
    proportions: RobotProportions,
    count: int,
    height: float,
    distance: float,
    angle: float,
    depth: float,
    rebound: bool,
    rest_s: float,
) -> tuple[DynamicPlan, Array]:
    """Return the plan of jumps on both feet, and its times. Lengths are in leg lengths."""
    length = proportions.leg_length
    height_m = length * max(height, 0.01)
    depth_m = length * max(depth, 0.05)
    keys, take_offs, flight_s = _height_keys(count, height_m, depth_m, rebound, rest_s)
    times = frame_times(keys[-1].time + rest_s)
    rise = CubicHermiteSpline(*np.array(keys).T)(np.minimum(times, keys[-1].time))
    base_poses, stand_poses = _ground_path(times, take_offs, flight_s, length * distance, angle)

    landings = [0.0, *(take_off + flight_s for take_off in take_offs)]
    stances = list(zip(landings, [*take_offs, times[-1]], stand_poses, strict=True))
    feet = []
    for side in SIDES:
        contacts = [
            FootContact(land_s, lift_s, toe_pose(proportions, side, pose), PUSH_OFF_RAD, height_m)
            for land_s, lift_s, pose in stances
        ]
        feet.append(foot_path(contacts, times))

    crouch = smoothed((-rise).clip(min=0.0), 3.0) / length
    lift = smoothed(rise.clip(min=0.0), 3.0) / length
    lean = LEAN_RAD * crouch
    # Leaning forwards puts the hips behind the centre of mass.
    behind = np.outer(np.sin(lean), [proportions.hips_pos[2] - proportions.com[2], 0.0, 0.0])
    hips = rotation.rotate(rotation.about_z(base_poses[:, 2]), proportions.hips_pos + behind)
    plan = DynamicPlan(
        hips_pos=hips + np.c_[base_poses[:, :2], rise],
        heading=base_poses[:, 2],
        lean=lean,
        arm_swing=np.tile(ARM_SWING_RAD * smoothed(lift - 0.5 * crouch, 3.0)[:, None], 2),
        elbow_bend=smoothed(2.0 * (lift + crouch), 5.0),
        feet=(feet[LEFT], feet[RIGHT]),
    )
    return plan, times


def _height_keys(
    count: int, height_m: float, depth_m: float, rebound: bool, rest_s: float
) -> tuple[list[_HeightKey], list[float], float]:
    """Return the keyframes of the hips' height, the times of take-off, and a flight's duration."""
    launch_speed = np.sqrt(2.0 * GRAVITY * height_m)
    take_off_height = -TAKE_OFF_DEPTH * depth_m
    flight_s = 2.0 * launch_speed / GRAVITY
    # The legs push with a constant acceleration, from rest in the crouch to the launch speed.
    push_s = 2.0 * (depth_m + take_off_height) / launch_speed
    keys = [_HeightKey(0.0, 0.0), _HeightKey(rest_s, 0.0)]
    take_offs = []
    for index in range(count):
        if index == 0 or not rebound:
            keys.append(_HeightKey(keys[-1].time + SINK_S, -depth_m))
        take_off = keys[-1].time + push_s
        landing = take_off + flight_s
        take_offs.append(take_off)
        keys.append(_HeightKey(take_off, take_off_height, launch_speed))
        keys.append(_HeightKey(landing, take_off_height, -launch_speed))
        keys.append(_HeightKey(landing + push_s, -depth_m))
        if index == count - 1 or not rebound:
            keys.append(_HeightKey(keys[-1].time + SINK_S, 0.0))
    return keys, take_offs, flight_s


def _ground_path(
    times: Array, take_offs: list[float], flight_s: float, distance_m: float, angle: float
) -> tuple[Array, list[Array]]:
    """Return the body's x, y and heading in each frame, (frames, 3), and in each stance."""
    base_poses = np.zeros((len(times), 3))
    stand_poses = [np.zeros(3)]
    for take_off in take_offs:
        from_flight_s = np.abs(times - take_off - 0.5 * flight_s) - 0.5 * flight_s
        # The speed is constant in flight and eases to zero on either side. Its sum is the progress.
        progress = np.cumsum(ease(1.0 - from_flight_s / SPEED_UP_S))
        direction = stand_poses[-1][2] + 0.5 * angle
        move = np.r_[distance_m * np.array([np.cos(direction), np.sin(direction)]), angle]
        base_poses += np.outer(progress / progress[-1], move)
        stand_poses.append(stand_poses[-1] + move)
    return base_poses, stand_poses
