"""Reads pickles of numbers, text and arrays, also as joblib writes them, and runs no code."""

import bz2
import codecs
import io
import lzma
import math
import pickle
import zlib
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import lz4.frame  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray

from tendon_wbc.errors import InputError
from tendon_wbc.files import MAX_ARRAY_BYTES, require_size
from tendon_wbc.table import MAX_BYTES

DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    b"\x78": zlib.decompressobj,
    b"\x1f\x8b": lambda: zlib.decompressobj(zlib.MAX_WBITS + 16),
    b"BZh": bz2.BZ2Decompressor,
    b"\xfd7zXZ": lzma.LZMADecompressor,
    b"\x5d\x00": lzma.LZMADecompressor,
    b"\x04\x22\x4d\x18": lz4.frame.LZ4FrameDecompressor,
}
"""The compressions that joblib offers, by the bytes that begin a file."""


class _Dtype:
    """Stands in for `numpy.dtype`, whose own unpickling trusts the file."""

    def __init__(self, code: str, *_: object) -> None:
        self.numpy_dtype = np.dtype(str(code))
        if self.numpy_dtype.kind not in "biufSUO":
            raise pickle.UnpicklingError(f"it holds an array of {self.numpy_dtype}")

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.numpy_dtype = self.numpy_dtype.newbyteorder(state[1])


class _Array:
    """Stands in for `numpy.ndarray`, and builds its values from raw bytes or a list of objects."""

    values: Any = None

    def __init__(self, *_: object) -> None:
        pass

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        shape, dtype, fortran, data = state[-4:]
        if dtype.numpy_dtype.hasobject:
            self.values = np.fromiter(map(_unwrapped, data), object).reshape(shape)
        else:
            self.values = _from_buffer(data, dtype, shape, "F" if fortran else "C")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        """Let NumPy stack a list of these, since some programs save one array per frame."""
        return np.asarray(self.values, dtype)


def _from_buffer(
    data: bytes | str, dtype: _Dtype, shape: Any, order: Any, axis_order: Any = None
) -> Any:
    """Return an array of raw bytes. With `axis_order`, they are those of a transposed array."""
    raw = data.encode("latin1") if isinstance(data, str) else data  # Python 2 wrote text.
    values = np.frombuffer(raw, dtype.numpy_dtype)
    if axis_order is not None:
        return values.reshape(shape).transpose(axis_order)
    return values.reshape(shape, order=order)


_STAND_INS = {
    ("numpy", "dtype"): _Dtype,
    ("numpy", "ndarray"): _Array,
    ("numpy", "_reconstruct"): _Array,
    ("numpy", "_frombuffer"): _from_buffer,
    ("numpy", "scalar"): lambda dtype, data: _from_buffer(data, dtype, (), "C").item(),
    ("collections", "OrderedDict"): OrderedDict,
    ("_codecs", "encode"): lambda text, _: codecs.encode(text, "latin1"),
}


class _ExactReader:
    """A stream without `peek`, so that an unpickler cannot read ahead into joblib's raw bytes."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.read = stream.read
        self.readline = stream.readline


class _Unpickler(pickle.Unpickler):
    """Refuses every class and function that has no stand-in."""

    def __init__(self, stream: IO[bytes]) -> None:
        super().__init__(_ExactReader(stream), encoding="latin1")
        self._stream = stream

    def find_class(self, module: str, name: str) -> Any:
        key = (module.partition(".")[0], name)
        if key == ("joblib", "NumpyArrayWrapper"):
            return _joblib_array_class(self._stream)
        stand_in = _STAND_INS.get(key)
        if stand_in is None:
            remedy = "; save its tensors as NumPy arrays" if key[0] == "torch" else ""
            raise pickle.UnpicklingError(f"it asks to run {module}.{name}{remedy}")
        # A fresh function each time, so that a file cannot set attributes on the shared one.
        return lambda *args: stand_in(*args)  # type: ignore[operator]


def _joblib_array_class(stream: IO[bytes]) -> type[_Array]:
    """Return a stand-in for joblib's description of an array, which follows it in the stream."""

    class JoblibArray(_Array):
        def __setstate__(self, state: Any) -> None:
            dtype, shape = state["dtype"], state["shape"]
            if dtype.numpy_dtype.hasobject:
                self.values = load_plain(stream)
                return
            if state.get("numpy_array_alignment_bytes") is not None:
                padding = int.from_bytes(stream.read(1))
                stream.read(padding)
            size = math.prod(shape) * dtype.numpy_dtype.itemsize
            data = stream.read(size)
            if len(data) != size:
                raise EOFError
            self.values = _from_buffer(data, dtype, shape, state["order"])

    return JoblibArray


def _unwrapped(content: Any, levels: int = 3) -> Any:
    """Replace each `_Array` by its NumPy array, down to this many levels of dictionaries."""
    if isinstance(content, _Array):
        return content.values
    if isinstance(content, dict) and levels:
        return {key: _unwrapped(value, levels - 1) for key, value in content.items()}
    return content


def load_plain(stream: IO[bytes]) -> Any:
    """Return the next pickle of a stream. One that is damaged can raise any exception."""
    return _unwrapped(_Unpickler(stream).load())


def _decompressed(path: Path) -> bytes:
    data = path.read_bytes()
    for prefix, make_decompressor in DECOMPRESSORS.items():
        if data.startswith(prefix):
            decompressor = make_decompressor()
            content = decompressor.decompress(data, MAX_ARRAY_BYTES + 1)
            require_size(path, len(content), MAX_ARRAY_BYTES)
            if not decompressor.eof:
                raise EOFError
            return content
    return data


def read_plain_pickle(path: Path) -> dict[str, Any]:
    """Return a pickled dictionary, which may hold only numbers, text and plain arrays."""
    try:
        require_size(path, path.stat().st_size, MAX_BYTES)
        content = load_plain(io.BytesIO(_decompressed(path)))
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except EOFError:
        cause = "is cut short" if path.stat().st_size else "is empty"
        raise InputError(f"{path}: {cause}") from None
    except Exception as error:  # A damaged pickle can raise anything.
        raise InputError(f"{path}: not a whole pickle of plain arrays: {error}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path}: holds a {type(content).__name__}, not a dictionary")
    return content
