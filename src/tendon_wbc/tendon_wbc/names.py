"""Matching by name, which is how everything that crosses a file finds its joint."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tendon_wbc.errors import MismatchError

Indices = NDArray[np.intp]


def positions(wanted: Sequence[str], given: Sequence[str], source: object, kind: str) -> Indices:
    """Where each wanted name stands among the given ones, so `values[result]` is in wanted order.

    Both must hold the same names, once each. `source` and `kind` word the refusal.
    """
    differences = {
        f"lacks the {kind}s": [name for name in wanted if name not in given],
        f"has the unknown {kind}s": [name for name in given if name not in wanted],
        f"repeats the {kind}s": [name for name, count in Counter(given).items() if count > 1],
    }
    found = [f"{what} {', '.join(names)}" for what, names in differences.items() if names]
    if found:
        raise MismatchError(f"{source}: {'; '.join(found)}")
    return np.array([given.index(name) for name in wanted], dtype=np.intp)
