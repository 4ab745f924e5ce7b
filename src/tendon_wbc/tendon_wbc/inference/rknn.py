"""A network on the RK3588's NPU, through rknn-toolkit-lite2."""

import ctypes
import importlib
import logging
import os
import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np

from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.inference.backend import Network
from tendon_wbc.inference.converted import ConversionStamp, join, padded, split
from tendon_wbc.signals import Array

_LIBC = ctypes.CDLL(None)


class RknnNetwork:
    def __init__(self, path: Path, original: Network, onnx_sha256: str) -> None:
        """`original` is what it was converted from. That answers for inputs beyond its reach."""
        self._original, self.inputs, self.outputs = original, original.inputs, original.outputs
        self.reach = read_stamp(path, onnx_sha256).reach
        sys.stdout.flush()
        with _output_to_stderr(), redirect_stdout(sys.stderr), _level_names_kept():
            self._runtime = _open(path)
        weakref.finalize(self, self._runtime.release)

    def __call__(self, values: Array) -> Array:
        """NaN if the NPU fails."""
        if not np.abs(values).max() <= self.reach:
            return self._original(values)
        try:
            with _output_to_stderr():
                parts = self._runtime.inference(inputs=list(split(values[None])))
            return join(np.reshape(parts, (2, padded(self.outputs))), self.outputs)
        except Exception:  # Most failures return None, which has no such shape; others raise.
            return np.full(self.outputs, np.nan)


def read_stamp(path: Path, onnx_sha256: str) -> ConversionStamp:
    remedy = f"`tendon-train rknn {path.parent}` writes it"
    if not path.is_file():
        raise InputError(f"{path}: missing, and the back end rknn needs it; {remedy}")
    stamp = ConversionStamp.find(path.read_bytes())
    if stamp is None:
        raise InputError(f"{path}: not in this version's format; {remedy} anew")
    if stamp.onnx_sha256 != onnx_sha256:
        raise MismatchError(f"{path}: stale, since it is of another model.onnx; {remedy} anew")
    return stamp


def _open(path: Path) -> Any:
    try:
        runtime = importlib.import_module("rknnlite.api").RKNNLite()
    except ImportError as error:
        raise InputError(
            f"the back end rknn needs rknn-toolkit-lite2, on an RK3588 ({error}): there, install "
            "tendon-wbc with its `rknn` extra; elsewhere, use the back end onnx"
        ) from None
    try:
        if runtime.load_rknn(str(path)) == 0 and runtime.init_runtime() == 0:
            return runtime
        cause = "the runtime's log is above"
    except Exception as error:  # It catches most of its own failures, but not all.
        cause = f"{type(error).__name__}: {error}"
    runtime.release()
    raise InputError(
        f"{path}: the NPU did not take it ({cause}); it needs an RK3588, the rknpu driver, and a "
        "/usr/lib/librknnrt.so as new as rknn-toolkit-lite2"
    )


@contextmanager
def _output_to_stderr() -> Iterator[None]:
    """The runtime's C library logs to stdout, where a command's JSON goes."""
    kept = os.dup(1)
    try:
        os.dup2(2, 1)
        yield
    finally:
        _LIBC.fflush(None)
        os.dup2(kept, 1)
        os.close(kept)


@contextmanager
def _level_names_kept() -> Iterator[None]:
    """Some releases replace them with single letters, after which `setLevel("INFO")` raises."""
    names = logging.getLevelNamesMapping()
    shown = {level: logging.getLevelName(level) for level in names.values()}
    try:
        yield
    finally:
        for name, level in names.items():
            logging.addLevelName(level, name)
        for level, name in shown.items():
            logging.addLevelName(level, name)
