"""The kind `snap_kick`: quick, high kicks, in which the knee rises and then snaps straight."""

import numpy as np
from numpy.random import Generator

from tendon_wbc.math import rotation
from tendon_wbc.signals import Array
from tendon_wbc_training.motions.generate.dynamic import (
    FootPath,
    Plan,
    frame_times,
    smoothstep,
    toe_place,
)
from tendon_wbc_training.motions.generate.score import REST_S
from tendon_wbc_training.motions.retarget.figure import Figure

SHIFT_S, WEIGHT_SHARE = 0.5, 0.7
"""The time to move the hips towards the standing foot, and the share of the way that they go."""
CHAMBER_RAD, SNAP_SHARE = 1.7, 0.3
"""How far the knee folds, and the share of a kick's time in which it then straightens."""
CROUCH, LEAN_BACK, ELBOW_RAD, POINTING_RAD = 0.04, 0.15, 1.2, 0.5
"""The crouch in leg lengths, the lean for each rad of the thigh, the guard, and the pointed toe."""


def snap_kick(
    figure: Figure, rng: Generator, repeats: float, angle: float, outward: float, seconds: float
) -> Plan:
    """Return kicks with either leg that each take `seconds` from lifting the foot to landing it.

    The thigh rises by `angle`, in a plane that is turned `outward` from straight ahead.
    """
    period_s = seconds + 2.0 * SHIFT_S
    times = frame_times(2.0 * REST_S + round(repeats) * period_s)
    raised, folded, unloaded = np.zeros((3, len(times), 2))
    for index, side in enumerate(rng.integers(2, size=round(repeats))):
        from_peak_s = np.abs(times - REST_S - (index + 0.5) * period_s)
        progress = 1.0 - 2.0 * from_peak_s / seconds
        raised[:, side] += smoothstep(1.15 * progress)
        snapped = smoothstep(1.0 - from_peak_s / (SNAP_SHARE * seconds))
        folded[:, side] += smoothstep(1.8 * progress) * (1.0 - snapped)
        unloaded[:, side] += smoothstep((0.5 * period_s - from_peak_s) / (1.3 * SHIFT_S))

    guard = smoothstep((np.minimum(times, times[-1] - times) - REST_S) / SHIFT_S)
    shift = -WEIGHT_SHARE * unloaded @ (figure.foot_pos * [0.0, 1.0, 0.0])
    shift[:, 2] = -CROUCH * figure.leg_length * guard
    left, right = (
        _kicking_foot(figure, side, shift, raised[:, side], folded[:, side], angle, outward)
        for side in range(2)
    )
    return Plan(
        hips=figure.hips + shift,
        heading=np.zeros(len(times)),
        lean=-LEAN_BACK * angle * raised.sum(axis=1),
        arm_swing=0.2 * guard[:, None] + 0.5 * (raised[:, ::-1] - raised),
        elbow_bend=ELBOW_RAD * guard,
        feet=(left, right),
    )


def _kicking_foot(
    figure: Figure,
    side: int,
    shift: Array,
    raised: Array,
    folded: Array,
    angle: float,
    outward: float,
) -> FootPath:
    """Return the path of a foot whose thigh is `raised` and whose knee is `folded`, from 0 to 1."""
    thigh = -angle * raised
    shank = thigh + min(CHAMBER_RAD, 1.3 * abs(angle)) * folded
    pitch = np.stack([thigh, shank, shank + POINTING_RAD * raised], axis=1)
    heading = (outward if side == 0 else -outward) * raised
    foot = figure.soles[side, 2:].mean(axis=0) - figure.ankle_offsets[side]
    segments = np.r_[figure.lengths[side, :, None] * figure.directions[side], [foot]]
    leg = rotation.rotate(rotation.from_vector(pitch[..., None] * [0, 1, 0]), segments).sum(axis=1)
    travel = rotation.rotate(rotation.about_z(heading), leg) - segments.sum(axis=0)
    standing = np.r_[toe_place(figure, side, np.zeros(3))[:2], 0.0]
    return FootPath(
        standing + travel + raised[:, None] * shift, heading, pitch[:, 2], raised == 0.0
    )
