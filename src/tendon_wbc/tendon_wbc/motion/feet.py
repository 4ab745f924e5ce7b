"""The paths of the feet through a transition: still on each foothold, and swinging between them."""

import numpy as np

from tendon_wbc.motion import poses
from tendon_wbc.motion.boundary import Boundary, sole_depth
from tendon_wbc.motion.curves import bump, coast, fade
from tendon_wbc.motion.gait import Gait
from tendon_wbc.motion.legs import Legs
from tendon_wbc.motion.pendulum import FOOT_GAP, Pendulum
from tendon_wbc.motion.poses import HEADING, TILT, XY, Z
from tendon_wbc.motion.tracks import ease
from tendon_wbc.signals import Array

LIFT, LIFT_PER_SPEED = 0.085, 0.05
"""A swing's height as a fraction of the leg's reach, and what each m/s adds to that fraction."""
FULL_SWING_S = 0.3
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
    left = time[::-1]
    end_feet = end.feet.copy()
    end_feet[:, XY] += root[-1, XY]
    feet = np.empty((len(time), 2, 6))
    freedom, arc = np.zeros((2, len(time), 2))

    for foot in range(2):
        swings = [swing for swing in gait.swings if swing.foot == foot]
        places = [footholds[k] for k, stance in enumerate(pendulum.stances) if stance.foot == foot]
        first_coast = last_coast = STOP_S
        if swings[0].lift == 0.0:
            places.insert(0, start.feet[foot])
            first_coast = min(swings[0].land, COAST_S)
        if swings[-1].land == gait.duration:
            places.append(end_feet[foot])
            last_coast = min(gait.duration - swings[-1].lift, COAST_S)

        lift, land = np.array([(swing.lift, swing.land) for swing in swings]).T
        progress = np.clip((time[:, None] - lift) / (land - lift), 0.0, 1.0)
        path = places[0] + ease(progress) @ np.diff(places, axis=0)
        path += np.outer(fade(time, FLATTEN_S), start.feet[foot] - places[0])
        path += np.outer(fade(left, FLATTEN_S), end_feet[foot] - places[-1])
        path += np.outer(coast(time, first_coast), start.feet_rate[foot])
        path -= np.outer(coast(left, last_coast), end.feet_rate[foot])
        feet[:, foot] = path

        # A swing that is cut short needs less lift, and none if the foot is high already.
        heights = np.array(places)[:, Z] - legs.foot_height
        needed = 1.0 - 0.5 * (heights[:-1] + heights[1:]) / (LIFT * legs.reach)
        needed = np.clip(needed, 0.0, 1.0) * np.minimum((land - lift) / FULL_SWING_S, 1.0) ** 2
        arc[:, foot] = bump(progress) @ needed
        freedom[:, foot] = ease(4.0 * np.minimum(progress, 1.0 - progress)).sum(axis=1)

    speed = pendulum.speed[:, None]
    feet[..., Z] += arc * legs.reach * (LIFT + LIFT_PER_SPEED * speed)
    _pitch_with_the_leg(feet, root, arc * np.minimum(speed / 2.0, 1.0), legs)
    _keep_apart(feet, root[:, HEADING], freedom, legs)

    sunk = np.minimum([start.clearance, end.clearance], 0.0)
    floor = np.outer(fade(time, FLATTEN_S), sunk[0]) + np.outer(fade(left, FLATTEN_S), sunk[1])
    feet[..., Z] = np.maximum(feet[..., Z], floor + sole_depth(legs, poses.quaternions(feet)))
    return feet


def _pitch_with_the_leg(feet: Array, root: Array, amount: Array, legs: Legs) -> None:
    """Point a fast swinging foot's toes down behind the body and up before it, as a runner does."""
    behind = poses.turned(root[:, None, XY] - feet[..., XY], -feet[..., HEADING])[..., 0]
    feet[..., TILT][..., 1] += amount * np.clip(1.5 * behind / legs.reach, -0.3, 1.0)


def _keep_apart(feet: Array, heading: Array, freedom: Array, legs: Legs) -> None:
    """Move a swinging foot outwards where it would pass too close to the other, or inside it."""
    length, width = legs.foot_size
    along, across = poses.turned(feet[:, 0, XY] - feet[:, 1, XY], -heading).T
    lacking = np.maximum(width + FOOT_GAP - legs.side[0] * across, 0.0)
    lacking *= fade(abs(along) - length, length)
    share = freedom / np.maximum(freedom.sum(axis=1, keepdims=True), 1.0)
    leftwards = np.stack([-np.sin(heading), np.cos(heading)], axis=-1)
    feet[..., XY] += (lacking[:, None] * share * legs.side)[..., None] * leftwards[:, None]
