"""The kind `snap_kick`: quick, high kicks, in which the knee rises and then snaps straight."""

import numpy as np
from numpy.random import Generator

from tendon_wbc.math import rotation
from tendon_wbc.motion.tracks import ease
from tendon_wbc.signals import Array
from tendon_wbc_training.motions.generate.common import REST_S, SIDES, frame_times, side_sign
from tendon_wbc_training.motions.generate.dynamic import (
    DynamicPlan,
    FootPath,
    standing_toe_pos,
)
from tendon_wbc_training.motions.retarget.proportions import RobotProportions

SHIFT_S = 0.5
"""The time to move the hips towards the standing foot."""
WEIGHT_SHARE = 0.7
"""The share of the way to that foot that they go."""
CHAMBER_RAD = 1.7
"""How far the knee folds as it rises."""
SNAP_SHARE = 0.3
"""The share of a kick's time in which the knee then straightens."""
CROUCH = 0.04
"""How far the hips sink, in leg lengths."""
LEAN_BACK = 0.15
"""How far the trunk leans back for each rad that the thigh rises."""
ELBOW_RAD = 1.2
"""The elbows' bend in the guard."""
POINTING_RAD = 0.5
"""How far the kicking foot points its toe."""


def snap_kick(
    proportions: RobotProportions,
    rng: Generator,
    repeats: float,
    angle: float,
    outward: float,
    seconds: float,
) -> DynamicPlan:
    """Return kicks with either leg that each take `seconds` from lifting the foot to landing it.

    The thigh rises by `angle`, in a plane that is turned `outward` from straight ahead.
    """
    period_s = seconds + 2.0 * SHIFT_S
    times = frame_times(2.0 * REST_S + round(repeats) * period_s)
    # Each is (frames, legs), from 0 to 1: thigh raised, knee folded, and weight taken off the leg.
    raised, folded, unloaded = np.zeros((3, len(times), 2))
    for index, side in enumerate(rng.integers(2, size=round(repeats))):
        from_peak_s = np.abs(times - REST_S - (index + 0.5) * period_s)
        progress = 1.0 - 2.0 * from_peak_s / seconds
        # `progress` is 0 at lift-off and at landing, and 1 at the peak. A factor above 1 ends a
        # movement before the peak, so the knee is folded first and the thigh then pauses.
        raised[:, side] += ease(1.15 * progress)
        snapped = ease(1.0 - from_peak_s / (SNAP_SHARE * seconds))
        folded[:, side] += ease(1.8 * progress) * (1.0 - snapped)
        unloaded[:, side] += ease((0.5 * period_s - from_peak_s) / (1.3 * SHIFT_S))

    # The guard is a slight crouch with the arms up, held from the first kick to the last.
    guard = ease((np.minimum(times, times[-1] - times) - REST_S) / SHIFT_S)
    hips_shift = -WEIGHT_SHARE * unloaded @ (proportions.foot_pos * [0.0, 1.0, 0.0])
    hips_shift[:, 2] = -CROUCH * proportions.leg_length * guard
    left, right = (
        _kicking_foot(
            proportions, side, hips_shift, raised[:, side], folded[:, side], angle, outward
        )
        for side in SIDES
    )
    return DynamicPlan(
        hips_pos=proportions.hips_pos + hips_shift,
        heading=np.zeros(len(times)),
        lean=-LEAN_BACK * angle * raised.sum(axis=1),
        arm_swing=0.2 * guard[:, None] + 0.5 * (raised[:, ::-1] - raised),
        elbow_bend=ELBOW_RAD * guard,
        feet=(left, right),
    )


def _kicking_foot(
    proportions: RobotProportions,
    side: int,
    hips_shift: Array,
    raised: Array,
    folded: Array,
    angle: float,
    outward: float,
) -> FootPath:
    """Return the path of a foot whose thigh is `raised` and whose knee is `folded`, from 0 to 1."""
    thigh = -angle * raised
    shank = thigh + min(CHAMBER_RAD, 1.3 * abs(angle)) * folded
    pitch = np.stack([thigh, shank, shank + POINTING_RAD * raised], axis=1)
    heading = side_sign(side) * outward * raised
    foot = proportions.toe_offsets[side] - proportions.ankle_offsets[side]
    segments = np.r_[
        proportions.segment_lengths[side, :, None] * proportions.limb_directions[side], [foot]
    ]
    leg = rotation.rotate(rotation.from_vector(pitch[..., None] * [0, 1, 0]), segments).sum(axis=1)
    travel = rotation.rotate(rotation.about_z(heading), leg) - segments.sum(axis=0)
    toe = standing_toe_pos(proportions, side) + travel + raised[:, None] * hips_shift
    return FootPath(toe, heading, pitch[:, 2], in_contact=raised == 0.0)
