"""How the task and the learners hold tensors, and how their functions are compiled.

A batch has the shape (robots, values), and is stored column by column: one value of all robots is
contiguous. The arithmetic of a vector's components then runs at the full width of a SIMD register.
`arrays.split`, `join` and `concatenate` keep that order.
"""

import os
import shutil
import sys
import sysconfig
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from tendon_wbc.math.arrays import concatenate
from tendon_wbc.names import Indices

Function = TypeVar("Function", bound=Callable[..., Any])


def as_tensor(values: ArrayLike, device: str) -> Tensor:
    """Return a float32 copy on the device."""
    return torch.tensor(np.ascontiguousarray(values), dtype=torch.float32, device=device)


def by_column(batch: Tensor) -> Tensor:
    """Return the same values (..., robots, values), stored column by column."""
    return batch.mT.contiguous().mT


def columns(batch: Tensor, sizes: Sequence[int]) -> list[Tensor]:
    """Split (robots, values) into one view (robots, size) for each of the `sizes`."""
    return [part.T for part in batch.T.split(list(sizes))]


def pick(batch: Tensor, indices: Sequence[int]) -> Tensor:
    """Return `batch[:, indices]`, in a form whose gradient needs no scattering."""
    return torch.stack([batch[:, index] for index in indices]).movedim(0, 1)


def flattened(batch: Tensor) -> Tensor:
    """Return (robots, ...) as (robots, values), stored column by column."""
    return batch.movedim(0, -1).reshape(-1, len(batch)).T


class Selection:
    """Takes fixed columns from a batch as a few slices, which is faster than indexing."""

    def __init__(self, indices: Indices, width: int) -> None:
        """`indices` are the columns to take, in order, from a batch of `width` columns."""
        runs = np.split(indices, np.flatnonzero(np.diff(indices) != 1) + 1)
        cuts = sorted({0, width} | {int(edge) for run in runs for edge in (run[0], run[-1] + 1)})
        self._sizes = [end - start for start, end in pairwise(cuts)]
        # A slice is taken whole or not at all, so its first column stands for it.
        self._slices = [cuts.index(column) for column in indices.tolist() if column in cuts]

    def __call__(self, batch: Tensor) -> Tensor:
        slices = columns(batch, self._sizes)
        return concatenate([slices[number] for number in self._slices])


def compiled(function: Function, wanted: bool, device: str) -> Function:
    """Return the function fused by `torch.compile`, if that is wanted and possible."""
    if not (wanted and _has_compiler()):
        return function
    options: dict[str, Any] = {"size_asserts": False}
    if device == "cpu":  # The C++ wrapper releases the GIL, so that another thread can work.
        options |= {"cpp.threads": 1, "cpp_wrapper": True}
    # `fullgraph=True` keeps one count of calls for the whole process, and now and then raises an
    # error when two threads run compiled functions. A test looks for graph breaks instead.
    fused: Any = torch.compile(function, dynamic=False, options=options)
    return fused


@cache
def _has_compiler() -> bool:
    compiler = os.environ.get("CXX", "clang++" if sys.platform == "darwin" else "g++")
    if not shutil.which(compiler):
        lacking = f"The C++ compiler {compiler} is"
    elif not Path(sysconfig.get_path("include"), "Python.h").is_file():
        lacking = "Python's headers are"
    else:
        return True
    print(f"{lacking} not installed, so training is several times slower.", file=sys.stderr)
    return False


def matmul_precision(device: str) -> torch.dtype:
    """Return bfloat16 where the hardware multiplies it faster than float32, and else float32."""
    if device != "cpu":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(False) else torch.float32
    features = torch.cpu.get_capabilities()
    fast = features.get("avx512_bf16") or features.get("amx_bf16")
    return torch.bfloat16 if fast else torch.float32
