"""Backlash as a play operator, for logs that show nothing of the motors."""

import numpy as np

from tendon_wbc.signals import Array
from tendon_wbc_training.transmission.identification.regression import least_squares
from tendon_wbc_training.transmission.log import FITTED, Log

WIDTHS_RAD = np.r_[0.0, np.geomspace(0.002, 0.4, 40)]
MAX_ROWS = 20_000


def play(commands: Array, half_widths: Array) -> Array:
    """What follows the commands along their first axis only once it is a half-width behind.

    The half-widths make a new last axis.
    """
    followed = np.empty((*commands.shape, len(half_widths)))
    last = commands[0][..., None]
    for k, command in enumerate(commands[..., None]):
        followed[k] = last = np.clip(last, command - half_widths, command + half_widths)
    return followed


def apparent_backlash(log: Log) -> Array:
    """For each command, the half-width that lets a static map explain its joint best.

    Stretch under friction, and a servo's lag, pass for backlash here.
    """
    command, joint_pos = log.signals["command"], log.signals["joint_pos"]
    rows = log.windows(0, 1, *FITTED)[:MAX_ROWS]
    followed, chosen = play(command[rows], WIDTHS_RAD), np.zeros(len(log.joints), dtype=int)
    for chain in log.chains * 2:
        for place, joint in enumerate(chain):
            inputs, errors = followed[:, chain, chosen[chain]], []
            for own in followed[:, joint].T:
                inputs[:, place] = own
                weights, level = least_squares(inputs, joint_pos[rows + 1, joint])
                errors.append(np.std(inputs @ weights + level - joint_pos[rows + 1, joint]))
            chosen[joint] = np.argmin(errors)
    return WIDTHS_RAD[chosen]
