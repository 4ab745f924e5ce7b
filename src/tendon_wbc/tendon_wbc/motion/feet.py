"""The paths of the feet through a transition: still on each foothold, and swinging between them.

The two "ends" are the transition's first and last states. A swing's `lift` and `land` are the times
of its lift-off and touchdown, in s.
"""

from dataclasses import replace

import numpy as np

from tendon_wbc.motion import poses
from tendon_wbc.motion.boundary import Boundary, sole_depth
from tendon_wbc.motion.curves import bump, coast, fade
from tendon_wbc.motion.gait import Gait, SwingPhase
from tendon_wbc.motion.legs import Legs
from tendon_wbc.motion.pendulum import FOOT_GAP_M, Pendulum
from tendon_wbc.motion.poses import HEADING, PITCH, XY, Z
from tendon_wbc.motion.tracks import ease
from tendon_wbc.signals import Array

LIFT = 0.085
LIFT_PER_SPEED = 0.05
"""A swing's height as a fraction of the leg's reach, and what each m/s adds to that fraction."""
FULL_SWING_S = 0.3
"""A swing that is shorter than this is lifted less."""
FLATTEN_S = 0.2
"""The time in which a foot that is on the floor at either end, but tilted, comes to lie flat."""
STOP_S = 0.1
"""The time in which a foot that is on the floor at either end, but moving, comes to rest."""
COAST_S = 0.35
"""The longest that a swinging foot is carried on by the velocity that it has at either end."""


def foot_paths(
    start: Boundary,
    end: Boundary,
    gait: Gait,
    pendulum: Pendulum,
    footholds: Array,
    root: Array,
    legs: Legs,
) -> Array:
    """Return the feet's poses (ticks, 2, 6).

    `end` has its root above the origin. `footholds` (stances, 6) are the pendulum's, and `root`
    (ticks, 6) is the root's path.
    """
    time = np.linspace(0.0, gait.duration, len(root))
    end_feet = end.feet.copy()
    end_feet[:, XY] += root[-1, XY]
    end = replace(end, feet=end_feet)
    feet = np.empty((len(time), 2, 6))
    arc = np.zeros((len(time), 2))  # The share of a full swing's height.
    mobility = np.zeros((len(time), 2))  # From 0 on the floor to 1 in mid-swing.

    for foot in range(2):
        swings = [swing for swing in gait.swings if swing.foot == foot]
        waypoints = [
            footholds[k] for k, stance in enumerate(pendulum.stances) if stance.foot == foot
        ]
        if swings[0].lift == 0.0:
            waypoints.insert(0, start.feet[foot])
        if swings[-1].land == gait.duration:
            waypoints.append(end.feet[foot])
        lift, land = np.array([(swing.lift, swing.land) for swing in swings]).T
        progress = np.clip((time[:, None] - lift) / (land - lift), 0.0, 1.0)
        feet[:, foot] = waypoints[0] + ease(progress) @ np.diff(waypoints, axis=0)
        _meet_the_ends(feet[:, foot], foot, swings, waypoints, start, end, time)
        arc[:, foot] = bump(progress) @ _lift_needed(waypoints, land - lift, legs)
        mobility[:, foot] = ease(4.0 * np.minimum(progress, 1.0 - progress)).sum(axis=1)

    speed = pendulum.speed[:, None]
    feet[..., Z] += arc * legs.reach * (LIFT + LIFT_PER_SPEED * speed)
    _pitch_with_the_leg(feet, root, arc * np.minimum(speed / 2.0, 1.0), legs)
    _keep_apart(feet, root[:, HEADING], mobility, legs)
    _keep_above_the_floor(feet, start, end, time, legs)
    return feet


def _meet_the_ends(
    path: Array,
    foot: int,
    swings: list[SwingPhase],
    waypoints: list[Array],
    start: Boundary,
    end: Boundary,
    time: Array,
) -> None:
    """Bend one foot's path (ticks, 6), so that it has the pose and the velocity of both ends."""
    duration, time_to_end = time[-1], time[::-1]
    start_coast_s = end_coast_s = STOP_S
    if swings[0].lift == 0.0:
        start_coast_s = min(swings[0].land, COAST_S)
    if swings[-1].land == duration:
        end_coast_s = min(duration - swings[-1].lift, COAST_S)
    path += np.outer(fade(time, FLATTEN_S), start.feet[foot] - waypoints[0])
    path += np.outer(fade(time_to_end, FLATTEN_S), end.feet[foot] - waypoints[-1])
    path += np.outer(coast(time, start_coast_s), start.feet_rate[foot])
    path -= np.outer(coast(time_to_end, end_coast_s), end.feet_rate[foot])


def _lift_needed(waypoints: list[Array], swing_s: Array, legs: Legs) -> Array:
    """Return the share (swings,) of the full lift that each of one foot's swings needs.

    A swing that is cut short needs less, and none if the foot is high already.
    """
    heights = np.array(waypoints)[:, Z] - legs.foot_height
    share = 1.0 - 0.5 * (heights[:-1] + heights[1:]) / (LIFT * legs.reach)
    return np.clip(share, 0.0, 1.0) * np.minimum(swing_s / FULL_SWING_S, 1.0) ** 2


def _pitch_with_the_leg(feet: Array, root: Array, amount: Array, legs: Legs) -> None:
    """Point a fast swinging foot's toes down behind the body and up before it, as a runner does."""
    behind = poses.turned(root[:, None, XY] - feet[..., XY], -feet[..., HEADING])[..., 0]
    feet[..., PITCH] += amount * np.clip(1.5 * behind / legs.reach, -0.3, 1.0)


def _keep_apart(feet: Array, heading: Array, mobility: Array, legs: Legs) -> None:
    """Move a swinging foot outwards where it would pass too close to the other, or inside it."""
    length, width = legs.foot_size
    along, across = poses.turned(feet[:, 0, XY] - feet[:, 1, XY], -heading).T
    shortfall = np.maximum(width + FOOT_GAP_M - legs.side[0] * across, 0.0)
    shortfall *= fade(abs(along) - length, length)
    share = mobility / np.maximum(mobility.sum(axis=1, keepdims=True), 1.0)
    leftwards = np.stack([-np.sin(heading), np.cos(heading)], axis=-1)
    feet[..., XY] += (shortfall[:, None] * share * legs.side)[..., None] * leftwards[:, None]


def _keep_above_the_floor(
    feet: Array, start: Boundary, end: Boundary, time: Array, legs: Legs
) -> None:
    """Raise a foot that would sink into the floor.

    If the first or last state itself has a foot below the floor, that is allowed near that state.
    """
    floor = np.outer(fade(time, FLATTEN_S), np.minimum(start.clearance, 0.0))
    floor += np.outer(fade(time[::-1], FLATTEN_S), np.minimum(end.clearance, 0.0))
    feet[..., Z] = np.maximum(feet[..., Z], floor + sole_depth(legs, poses.quaternions(feet)))
