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
from tendon_wbc.inference.converted import ConversionStamp, join_fp16, padded, split_fp16
from tendon_wbc.signals import Array

_LIBC = ctypes.CDLL(None)


class RknnNetwork:
    """A `Network` that runs a `model.rknn` on the NPU."""

    def __init__(self, path: Path, original: Network, onnx_sha256: str) -> None:
        """`original` is the unconverted network, which runs whenever an input exceeds `reach`."""
        self._original = original
        self.inputs, self.outputs = original.inputs, original.outputs
        self.reach = read_stamp(path, onnx_sha256).reach
        sys.stdout.flush()
        with _output_to_stderr(), redirect_stdout(sys.stderr), _level_names_kept():
            self._runtime = _open_runtime(path)
        weakref.finalize(self, self._runtime.release)

    def __call__(self, values: Array) -> Array:
        """Return the output, which is NaN if the NPU fails."""
        if not np.abs(values).max() <= self.reach:  # NaN takes this branch too.
            return self._original(values)
        try:
            with _output_to_stderr():
                parts = self._runtime.inference(inputs=list(split_fp16(values[None])))
            return join_fp16(np.reshape(parts, (2, padded(self.outputs))), self.outputs)
        except Exception:  # A failed inference raises, or returns None, on which `reshape` raises.
            return np.full(self.outputs, np.nan)


def read_stamp(path: Path, onnx_sha256: str) -> ConversionStamp:
    """Return a converted file's stamp, which must be that of the ONNX file with this hash."""
    remedy = f"`tendon-train rknn {path.parent}` writes it"
    if not path.is_file():
        raise InputError(f"{path}: missing, and the back end rknn needs it; {remedy}")
    stamp = ConversionStamp.find(path.read_bytes())
    if stamp is None:
        raise InputError(f"{path}: not in this version's format; {remedy} anew")
    if stamp.onnx_sha256 != onnx_sha256:
        raise MismatchError(
            f"{path}: stale, since it was converted from another model.onnx; {remedy} anew"
        )
    return stamp


def _open_runtime(path: Path) -> Any:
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
    """Redirect stdout, where a command's JSON goes, since the runtime's C library logs there."""
    stdout = os.dup(1)
    try:
        os.dup2(2, 1)
        yield
    finally:
        _LIBC.fflush(None)
        os.dup2(stdout, 1)
        os.close(stdout)


@contextmanager
def _level_names_kept() -> Iterator[None]:
    """Restore the names of the logging levels afterwards.

    Some releases of the runtime replace them with single letters, which breaks `setLevel("INFO")`.
    """
    levels = logging.getLevelNamesMapping()
    display_names = {level: logging.getLevelName(level) for level in levels.values()}
    try:
        yield
    finally:
        for name, level in levels.items():
            logging.addLevelName(level, name)
        for level, name in display_names.items():
            logging.addLevelName(level, name)
