"""Finds rows that two recordings share, whatever was done to the files that hold them.

Rows that are both fitted to and held out would make a model look better than it is.
"""

import numpy as np

from tendon_wbc.signals import Array

EXCERPTS, EXCERPT_ROWS = 16, 200
"""How many excerpts of the shorter recording are looked for in the longer one, and their length."""
ROUNDING = 5.1e-4
"""The most that saving a value again is taken to change it: three decimals are kept."""
MIN_MOTION_RAD = 0.02
"""An excerpt must move a joint this far, since any two logs of a robot at rest may be alike."""


def have_common_rows(first: dict[str, Array], second: dict[str, Array]) -> bool:
    """Return whether an excerpt of motion has the same values in both recordings' signals."""
    shorter, longer = sorted((first, second), key=lambda signals: len(signals["joint_pos"]))
    names = [name for name in shorter if name in longer and name not in ("kp", "kd")]
    sought, searched = (np.hstack([each[name] for name in names]) for each in (shorter, longer))
    length = min(EXCERPT_ROWS, len(sought))
    return any(
        np.ptp(shorter["joint_pos"][start : start + length], axis=0).max() > MIN_MOTION_RAD
        and _contains(searched, sought[start : start + length])
        for start in np.unique(np.linspace(0, len(sought) - length, EXCERPTS).astype(int))
    )


def _contains(table: Array, excerpt: Array) -> bool:
    """Return whether these rows follow one another somewhere in the table, to within rounding."""
    column = np.ptp(excerpt, axis=0).argmax()
    last_start = len(table) - len(excerpt)
    starts = np.flatnonzero(np.abs(table[: last_start + 1, column] - excerpt[0, column]) < ROUNDING)
    for offset, row in enumerate(excerpt):
        starts = starts[(np.abs(table[starts + offset] - row) < ROUNDING).all(axis=1)]
        if not len(starts):
            return False
    return True
