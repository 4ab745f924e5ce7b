"""Our messages as ROS 2 serialises them, straight from signals and back.

Building a message object on the way, with rclpy or rosbags, would cost more than a stage's own
work. In CDR each number is aligned to its size, counted from the end of a four-byte header, and a
string or an array follows its length.
"""

import struct
from dataclasses import fields, is_dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from tendon_wbc.shipped import SHARE
from tendon_wbc.signals import Array

if TYPE_CHECKING:
    from rosbags.typesys.store import Typestore

PACKAGE = "tendon_wbc_msgs/msg"
HEADER = b"\0\1\0\0"
"""Little-endian, as every machine that ROS runs on is."""
Signal = TypeVar("Signal")

_LENGTH, _STAMP = struct.Struct("<I"), struct.Struct("<qq")
_SCALARS = {int: struct.Struct("<q"), float: struct.Struct("<d"), bool: struct.Struct("?")}
_DOUBLE = np.dtype("<f8")
_ARRAY, _TEXT, _TEXTS, _SCALAR, _NESTED = range(5)


@cache
def typestore() -> "Typestore":
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    store = get_typestore(Stores.EMPTY)
    for path in (SHARE / "msg").glob("*.msg"):
        store.register(get_types_from_msg(path.read_text("utf-8"), f"{PACKAGE}/{path.stem}"))
    return store


def type_name(signal: type) -> str:
    return f"{PACKAGE}/{signal.__name__}"


def encode(signal: Any) -> bytes:
    body = bytearray()
    _write(signal, body)
    return HEADER + body


def decode(data: bytes, signal: type[Signal]) -> Signal:
    """Raises ValueError if that is not what the bytes hold. The arrays are read-only."""
    if data[:2] != HEADER[:2]:
        raise ValueError("not little-endian CDR")
    body = data[len(HEADER) :]
    try:
        return _read(signal, body, np.frombuffer(body, _DOUBLE, len(body) // 8), 0)[0]
    except struct.error:
        raise ValueError("the message is cut short") from None


def stamp(data: bytes) -> tuple[int, int]:
    """The two numbers that every message begins with: its run, and its tick or format."""
    run_id, tick = _STAMP.unpack_from(data, len(HEADER))
    return run_id, tick


@cache
def _layout(kind: Any) -> list[tuple[str, int, Any]]:
    """For each field: its name, its form, and its row width, its struct or its signal."""
    layout: list[tuple[str, int, Any]] = []
    for field in fields(kind):
        if field.type == Array:
            layout.append((field.name, _ARRAY, field.metadata.get("width")))
        elif is_dataclass(field.type):
            layout.append((field.name, _NESTED, field.type))
        elif field.type in _SCALARS:
            layout.append((field.name, _SCALAR, _SCALARS[field.type]))
        else:
            layout.append((field.name, _TEXTS if field.type == list[str] else _TEXT, None))
    return layout


def _write(signal: Any, body: bytearray) -> None:
    for name, form, detail in _layout(signal.__class__):
        value = getattr(signal, name)
        if form == _ARRAY:
            body += _array_start(len(body) % 8, value.size)
            body += (value if value.dtype is _DOUBLE else value.astype(_DOUBLE)).tobytes()
        elif form == _SCALAR:
            body += bytes(-len(body) % detail.size) + detail.pack(value)
        elif form == _NESTED:
            _write(value, body)
        elif form == _TEXT:
            _write_text(value, body)
        else:
            body += bytes(-len(body) % 4) + _LENGTH.pack(len(value))
            for text in value:
                _write_text(text, body)


@lru_cache
def _array_start(at: int, count: int) -> bytes:
    start = bytes(-at % 4) + _LENGTH.pack(count)
    return start + bytes((at + len(start)) % 8 if count else 0)


def _write_text(text: str, body: bytearray) -> None:
    data = text.encode() + b"\0"
    body += bytes(-len(body) % 4) + _LENGTH.pack(len(data)) + data


def _read(kind: Any, body: bytes, doubles: Array, at: int) -> tuple[Any, int]:
    """Gives the signal, and where it ends. `doubles` is the same bytes as numbers."""
    values = []
    value: Any
    for _, form, detail in _layout(kind):
        if form == _ARRAY:
            at += -at % 4 + 4
            (count,) = _LENGTH.unpack_from(body, at - 4)
            first = (at + 4) // 8
            value = doubles[first : first + count]
            if len(value) != count:
                raise ValueError("the message is cut short")
            if count:
                at = 8 * (first + count)
            if detail:
                value = value.reshape(-1, detail)
        elif form == _SCALAR:
            at += -at % detail.size + detail.size
            (value,) = detail.unpack_from(body, at - detail.size)
        elif form == _NESTED:
            value, at = _read(detail, body, doubles, at)
        elif form == _TEXT:
            value, at = _read_text(body, at)
        else:
            at += -at % 4 + 4
            value = []
            for _ in range(_LENGTH.unpack_from(body, at - 4)[0]):
                text, at = _read_text(body, at)
                value.append(text)
        values.append(value)
    return kind(*values), at


def _read_text(body: bytes, at: int) -> tuple[Any, int]:
    at += -at % 4 + 4
    end = at + _LENGTH.unpack_from(body, at - 4)[0]
    if end > len(body):
        raise ValueError("the message is cut short")
    return body[at : end - 1].decode(), end
