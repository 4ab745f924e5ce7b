"""Matches lists of names. Data read from a file is assigned to joints by name, not by position."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tendon_wbc.errors import MismatchError

Indices = NDArray[np.intp]


def indices_of(wanted: Sequence[str], actual: Sequence[str], source: object, kind: str) -> Indices:
    """Return the index in `actual` of each wanted name, so `values[result]` is in wanted order.

    Both must hold the same names, once each. If they do not, the error names the `source` of
    `actual` and the `kind` of name, such as "joint".
    """
    differences = {
        f"lacks the {kind}s": [name for name in wanted if name not in actual],
        f"has the unknown {kind}s": [name for name in actual if name not in wanted],
        f"repeats the {kind}s": [name for name, count in Counter(actual).items() if count > 1],
    }
    problems = [f"{problem} {', '.join(names)}" for problem, names in differences.items() if names]
    if problems:
        raise MismatchError(f"{source}: {'; '.join(problems)}")
    return np.array([actual.index(name) for name in wanted], dtype=np.intp)
