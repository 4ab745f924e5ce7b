"""Backlash as a play operator, for logs that show nothing of the motors."""

import numpy as np

from tendon_wbc.signals import Array
from tendon_wbc_training.transmission.data.log import FITTED, TransmissionLog
from tendon_wbc_training.transmission.identification.regression import least_squares

HALF_WIDTHS_RAD = np.r_[0.0, np.geomspace(0.002, 0.4, 40)]
"""The candidates for each joint's backlash."""
MAX_ROWS = 20_000
SWEEPS = 2
"""How often each joint is searched, since its best width depends on the rest of its chain."""


def play_operator(commands: Array, half_widths: Array) -> Array:
    """Return the far end of a backlash, which moves only once the command is a half-width away.

    Time is the first axis of `commands`. The half-widths make a new last axis.
    """
    outputs = np.empty((*commands.shape, len(half_widths)))
    output = commands[0][..., None]
    for row, command in enumerate(commands[..., None]):
        output = np.clip(output, command - half_widths, command + half_widths)
        outputs[row] = output
    return outputs


def apparent_backlash(log: TransmissionLog) -> Array:
    """Return for each command the half-width, in rad, that lets a static map fit its joint best.

    The widths of a chain are searched one at a time. Stretch under friction, and a servo's lag,
    are mistaken for backlash here.
    """
    rows = log.windows(0, 1, *FITTED)[:MAX_ROWS]
    next_joint_pos = log.signals["joint_pos"][rows + 1]
    candidates = play_operator(log.signals["command"][rows], HALF_WIDTHS_RAD)
    best = np.zeros(len(log.joints), dtype=int)
    for _ in range(SWEEPS):
        for chain in log.chains:
            for column, joint in enumerate(chain):
                inputs, errors = candidates[:, chain, best[chain]], []
                for candidate in candidates[:, joint].T:
                    inputs[:, column] = candidate
                    weights, intercept = least_squares(inputs, next_joint_pos[:, joint])
                    errors.append(np.std(inputs @ weights + intercept - next_joint_pos[:, joint]))
                best[joint] = np.argmin(errors)
    return HALF_WIDTHS_RAD[best]
