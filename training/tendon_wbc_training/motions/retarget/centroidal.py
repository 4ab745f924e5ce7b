"""Finds the nearest path of the centre of mass that the floor's forces can produce.

With c the centre of mass, L the angular momentum about it for each kg, and p the zero-moment point:

    f = c̈_z + g                                  f ≥ 0 on the floor, and f = 0 in the air
    f p = f c_xy − c_z c̈_xy − (L̇_y, −L̇_x)        p lies in the support polygon

The height is fitted first. The second equation is then linear in the horizontal path.
"""

from itertools import combinations

import numpy as np
from scipy import sparse

from tendon_wbc.signals import GRAVITY, Array
from tendon_wbc_training.motions.retarget.smoothing import (
    Mask,
    constrained_fit,
    derivative_matrix,
    smoothed_keeping_end_speed,
    time_derivative,
)

HEIGHT_CUTOFF_HZ, SWAY_CUTOFF_HZ = 5.0, 4.0
"""Motion of the centre of mass above these frequencies is smoothed away."""
HEIGHT_ITERATIONS, SWAY_ITERATIONS = 150, 40
MIN_LOAD, MAX_LOAD = 0.1, 3.5
"""The range of the floor's vertical force while a foot is down, in body weights."""
ACCELERATION_GAIN_S2, BOUNDS_GAIN = 0.02, 2.0
"""These scale the constraints on the height, which decides only how fast the fit converges."""
BALANCE_WEIGHT = 8.0
"""The cost of the zero-moment point's squared distance from the support, where that of moving the
centre of mass is 1. It is finite because a source may lean on something, or be badly captured."""
END_WEIGHT_S2 = 8.0
"""The cost of changing the first and last velocity, so that a clip at rest there stays at rest."""
SUPPORT_MARGIN_M = 0.015
"""How far the zero-moment point may lie beside the line from heel to toe."""

_EDGES = np.array(list(combinations(range(4), 2))).T


def feasible_height(height: Array, bounds: Array, airborne: Mask) -> Array:
    """Return the nearest height (frames,), in m, that the floor's vertical force can produce.

    It falls freely while `airborne`, never falls faster than that, and stays between the lower and
    upper `bounds`, (2, frames).
    """
    frames = len(height)
    operator = sparse.vstack(
        [
            ACCELERATION_GAIN_S2 * derivative_matrix(frames, 2),
            BOUNDS_GAIN * sparse.eye_array(frames),
        ]
    ).tocsr()
    min_acceleration, max_acceleration = (
        ACCELERATION_GAIN_S2 * GRAVITY * (np.where(airborne[1:-1], 0.0, load) - 1.0)
        for load in (MIN_LOAD, MAX_LOAD)
    )
    low = np.r_[min_acceleration, BOUNDS_GAIN * bounds[0]]
    high = np.r_[max_acceleration, BOUNDS_GAIN * bounds[1]]
    return constrained_fit(
        height, HEIGHT_CUTOFF_HZ, operator, lambda rows: rows.clip(low, high), HEIGHT_ITERATIONS
    )


def balanced_path(path: Array, height: Array, momentum: Array, support: Array) -> Array:
    """Return a horizontal path (frames, 2) whose zero-moment point stays near the support.

    `support` (frames, 4, 2) holds points whose convex hull is the support polygon, and `momentum`
    is L, (frames, 3). In the air there is no load, so the velocity stays constant.
    """
    frames = len(path)
    acceleration = derivative_matrix(frames, 2)
    load = np.maximum(1.0 + acceleration @ height / GRAVITY, 0.0)[:, None]
    torque = time_derivative(smoothed_keeping_end_speed(momentum, 2.0))[1:-1] / GRAVITY
    tipping = np.minimum(load, 1.0) * np.c_[torque[:, 1], -torque[:, 0]]
    operator = (
        sparse.diags_array(load[:, 0], offsets=1, shape=(frames - 2, frames))
        - sparse.diags_array(height[1:-1] / GRAVITY) @ acceleration
    )
    polygon = load[:, None] * support[1:-1] + tipping[:, None]
    margin = SUPPORT_MARGIN_M * load

    def towards_support(moment: Array) -> Array:
        outside = moment - nearest_in_hull(moment, polygon)
        distance = np.maximum(np.linalg.norm(outside, axis=1, keepdims=True), 1e-9)
        excess = outside * np.maximum(1.0 - margin / distance, 0.0)
        return moment - excess * BALANCE_WEIGHT / (BALANCE_WEIGHT + 1.0)

    return constrained_fit(
        path, SWAY_CUTOFF_HZ, operator.tocsr(), towards_support, SWAY_ITERATIONS, END_WEIGHT_S2
    )


def nearest_in_hull(points: Array, corners: Array) -> Array:
    """Return the point of each hull of four `corners` (frames, 4, 2) nearest to `points`."""
    # Complex numbers stand for vectors in the plane: a · b is the real part of a* b.
    relative = (corners - points[:, None]) @ np.array([1.0, 1.0j])
    start = relative[:, _EDGES[0]]
    edge = relative[:, _EDGES[1]] - start
    along = -(start.conj() * edge).real / np.maximum(np.abs(edge) ** 2, 1e-12)
    candidates = start + along.clip(0.0, 1.0) * edge
    nearest = candidates[np.arange(len(points)), np.abs(candidates).argmin(axis=1)]
    # A point is outside if every corner lies on the far side of the nearest edge.
    outside = (relative.conj() * nearest[:, None]).real.min(axis=1) > 0.0
    return points + np.where(outside[:, None], np.c_[nearest.real, nearest.imag], 0.0)
