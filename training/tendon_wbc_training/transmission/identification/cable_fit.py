"""The least-squares calibration C, b of equation 20, coupling included."""

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.robot.calibration import Calibration, Compliance, Origin
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.wiring import Wiring
from tendon_wbc.signals import Array

TAUT_SHARE = 0.7
"""A cable counts as taut once it has crossed this share of its backlash."""
MIN_SIDE_SHARE = 0.0005
ROUNDS = 12
OUTLYING = 2.0
"""Times the median miss."""


def fit_cables(
    robot: Robot,
    origin: Origin,
    wiring: Wiring | None,
    samples: tuple[Array, Array, Array],
) -> Calibration:
    """From joint positions, motor positions and currents, as (samples, joints)."""
    joint_pos, motor_pos, current = samples
    count = len(robot.joints)
    matrix, (offset, stretch, backlash, side) = np.zeros((count, count)), np.zeros((4, count))
    for chain in robot.chains:
        geometry = np.c_[joint_pos[:, chain], np.ones(len(joint_pos))]
        for k in chain:
            weights, side[k] = _fit_cable(motor_pos[:, k], current[:, k], geometry)
            *matrix[k, chain], offset[k], stretch[k], backlash[k] = weights
    # A cable that was only ever loaded one way hides its backlash in b. Assume the others'.
    if (side == 0).any():
        backlash[side != 0] = np.median(backlash[side == 0])
        offset -= side * backlash
    if stuck := [robot.motors[k] for k in np.flatnonzero(np.abs(np.diag(matrix)) < 0.01)]:
        raise InputError(f"in these recordings, {', '.join(stuck)} do not move with their joints")
    give = Compliance(np.abs(backlash).round(6), stretch.round(6))
    return Calibration(robot, matrix.round(6), offset.round(6), origin, wiring, give)


def _fit_cable(angle: Array, current: Array, geometry: Array) -> tuple[Array, float]:
    """Regresses a motor's angle on the joints of its chain.

    Gives the weights, ending in stretch and backlash, and the side that the cable never left, or 0.

    Gravity stretches a cable in step with its joint's angle, which would pass for a ratio. So the
    current (for stretch) and the side of the backlash that the cable is on join the regression. A
    light limb draws too little current to tell that side, so after a first guess it is read from
    the fit itself.
    """
    side, taut = np.sign(current), np.ones(len(angle), dtype=bool)
    for _round in range(ROUNDS):
        both_sides = abs(side[taut].mean()) < 1.0 - 2.0 * MIN_SIDE_SHARE
        terms = np.c_[geometry, current, side * both_sides]
        weights = np.linalg.lstsq(terms[taut], angle[taut])[0]
        lead = angle - geometry @ weights[:-2]
        side = np.sign(lead)
        taut = np.abs(lead) >= min(TAUT_SHARE * abs(weights[-1]), np.median(np.abs(lead)))
    # Samples that are only nearly taut would pull the fit their way, so they count less and less.
    for _round in range(ROUNDS):
        terms = np.c_[geometry, current, np.sign(angle - geometry @ weights[:-2]) * both_sides]
        missed = angle - terms @ weights
        trust = 1.0 / (1.0 + (missed / (OUTLYING * np.median(np.abs(missed[taut])) + 1e-6)) ** 2)
        weights = np.linalg.lstsq(terms * trust[:, None], angle * trust)[0]
    return weights, 0.0 if both_sides else np.sign(side[taut].mean())
