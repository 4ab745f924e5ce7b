"""Identifies a file's motion by a hash of its frames, which does not depend on how it was saved."""

import hashlib
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tendon_wbc.files import Schema

RATE_TOLERANCE = 0.01
"""Rates that differ by less than this share are the same, since files round their frame time."""


class SourceFrames(Schema):
    """The hash of a file's frames, the rate at which they were read, and the rate it states."""

    sha256: str
    fps: float
    stated_fps: float | None


def is_same_rate(a: float, b: float) -> bool:
    return math.isclose(a, b, rel_tol=RATE_TOLERANCE)


def numbers_sha256(*arrays: NDArray[Any]) -> str:
    """Return a hash of these numbers in single precision, in which −0 counts as 0."""
    digest = hashlib.sha256()
    for values in arrays:
        digest.update((values.astype("<f4") + np.float32(0.0)).tobytes())
    return digest.hexdigest()
