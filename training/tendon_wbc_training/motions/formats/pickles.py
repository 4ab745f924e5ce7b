"""Reads a pickled dictionary of numbers and arrays without running any of its code."""

import codecs
import pickle
from pathlib import Path
from typing import Any

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.files import require_size
from tendon_wbc_training.table import MAX_BYTES


class _Dtype:
    """Stands in for `numpy.dtype`, whose own unpickling trusts the file."""

    def __init__(self, code: str, *_: object) -> None:
        self.numpy_dtype = np.dtype(str(code))
        if self.numpy_dtype.kind not in "biufU":
            raise pickle.UnpicklingError(f"it holds an array of {self.numpy_dtype}")

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.numpy_dtype = self.numpy_dtype.newbyteorder(state[1])


class _Array:
    """Stands in for `numpy.ndarray`, and builds its values from the raw bytes."""

    values: Any = None

    def __init__(self, *_: object) -> None:
        pass

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        shape, dtype, fortran, data = state[-4:]
        self.values = _from_buffer(data, dtype, shape, "F" if fortran else "C")


def _from_buffer(data: bytes, dtype: _Dtype, shape: Any, order: Any) -> Any:
    return np.frombuffer(data, dtype.numpy_dtype).reshape(shape, order=order)


_STAND_INS = {
    ("numpy", "dtype"): _Dtype,
    ("numpy", "ndarray"): _Array,
    ("numpy", "_reconstruct"): _Array,
    ("numpy", "_frombuffer"): _from_buffer,
    ("numpy", "scalar"): lambda dtype, data: _from_buffer(data, dtype, (), "C").item(),
    ("_codecs", "encode"): lambda text, _: codecs.encode(text, "latin1"),
}


class _Unpickler(pickle.Unpickler):
    """Refuses every class and function that has no stand-in."""

    def find_class(self, module: str, name: str) -> Any:
        stand_in = _STAND_INS.get((module.partition(".")[0], name))
        if stand_in is None:
            raise pickle.UnpicklingError(f"it asks to run {module}.{name}")
        # A fresh function each time, so that a file cannot set attributes on the shared one.
        return lambda *args: stand_in(*args)  # type: ignore[operator]


def read_plain_pickle(path: Path) -> dict[str, Any]:
    """Return a pickled dictionary, which may hold only numbers, text and plain arrays."""
    try:
        require_size(path, path.stat().st_size, MAX_BYTES)
        with path.open("rb") as stream:
            content = _Unpickler(stream).load()
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except EOFError:
        cause = "is cut short" if path.stat().st_size else "is empty"
        raise InputError(f"{path}: {cause}") from None
    except Exception as error:  # A damaged pickle can raise anything.
        raise InputError(f"{path}: not a whole pickle of plain arrays: {error}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path}: holds a {type(content).__name__}, not a dictionary")
    return {
        key: value.values if isinstance(value, _Array) else value for key, value in content.items()
    }
