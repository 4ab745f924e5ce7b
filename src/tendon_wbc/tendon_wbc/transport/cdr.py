"""Converts signals to and from CDR, the bytes in which ROS 2 sends and records messages.

Building a message object on the way, with rclpy or rosbags, would cost more than a stage's own
work; `test/benchmarks/codec.py` measures that. In CDR each number is aligned to its size, counted
from the end of a four-byte encapsulation, and a string or an array follows its length. This is the
only module that knows where a field lies.
"""

import struct
from collections.abc import Sequence
from dataclasses import Field, fields, is_dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, get_args, get_origin

import numpy as np

from tendon_wbc.shipped import SHARE
from tendon_wbc.signals import MESSAGE_FORMAT, Array, Signal

if TYPE_CHECKING:
    from rosbags.typesys.store import Typestore

PACKAGE = "tendon_wbc_msgs/msg"
ENCAPSULATION = b"\0\1\0\0"
"""Marks little-endian CDR, which every machine that ROS runs on uses."""
SENDER_BYTES = 8
CUT_SHORT = "the message is cut short"

_LENGTH, _TIME, _RUN_AND_TICK = struct.Struct("<I"), struct.Struct("<iI"), struct.Struct("<qq")
_SCALARS = {int: struct.Struct("<q"), float: struct.Struct("<d"), bool: struct.Struct("?")}
_DOUBLE = np.dtype("<f8")
_ARRAY, _TEXT, _TEXTS, _SCALAR, _NESTED, _NESTED_LIST, _HEADER = range(7)
"""The forms in which a field can be stored."""
_STANDARD_MESSAGES = {
    "builtin_interfaces/msg/Time": "int32 sec\nuint32 nanosec",
    "std_msgs/msg/Header": "builtin_interfaces/Time stamp\nstring frame_id",
}


class Stamp(NamedTuple):
    """The run and the tick that a message belongs to. For `RunInfo`, `tick` holds its `format`."""

    run_id: int
    tick: int


class _FieldLayout(NamedTuple):
    """How one field is stored.

    `detail` depends on the `form`: it is the row width of an array, the `Struct` of a scalar, or
    the class of a nested signal.
    """

    name: str
    form: int
    detail: Any = None


@cache
def typestore() -> "Typestore":
    """Return our message definitions, as the rosbags library parses them."""
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    files = (SHARE / "msg").glob("*.msg")
    definitions = {f"{PACKAGE}/{path.stem}": path.read_text("utf-8") for path in files}
    store = get_typestore(Stores.EMPTY)
    for name, text in (_STANDARD_MESSAGES | definitions).items():
        store.register(get_types_from_msg(text, name))
    return store


def type_name(signal_class: type) -> str:
    return f"{PACKAGE}/{signal_class.__name__}"


def encode(signal: Any) -> bytes:
    body = bytearray()
    _write(signal, body)
    return ENCAPSULATION + body


def decode(data: bytes, signal_class: type[Signal], message_format: int = MESSAGE_FORMAT) -> Signal:
    """Return the signal, whose arrays are read-only. Raise ValueError if the bytes are not one."""
    return decode_prefix(data, signal_class, message_format)[0]


def decode_prefix(
    data: bytes, signal_class: type[Signal], message_format: int
) -> tuple[Signal, int]:
    """Return the signal and the number of bytes after it, which a middleware may add as padding."""
    if data[:2] != ENCAPSULATION[:2]:
        raise ValueError("it is not little-endian CDR")
    body = data[len(ENCAPSULATION) :]
    doubles = np.frombuffer(body, _DOUBLE, len(body) // 8)
    try:
        signal, end = _read(signal_class, message_format, body, doubles, 0)
    except struct.error:
        raise ValueError(CUT_SHORT) from None
    return signal, len(body) - end


def stamp(data: bytes, signal_class: type) -> Stamp:
    """Return a message's run and tick without decoding the rest. Raise ValueError if it has none.

    They are the first two fields of every message, after the header if there is one.
    """
    position = 0
    try:
        if _begins_with_header(signal_class):
            (length,) = _LENGTH.unpack_from(data, len(ENCAPSULATION) + _TIME.size)
            position = _TIME.size + _LENGTH.size + length
            position += -position % 8
        return Stamp._make(_RUN_AND_TICK.unpack_from(data, len(ENCAPSULATION) + position))
    except struct.error:
        raise ValueError(CUT_SHORT) from None


def sender(data: bytes) -> bytes:
    """Return the field `sender` of a message that has one. It is always the last."""
    return data[-SENDER_BYTES:]


def with_sender(data: bytes, new_sender: bytes) -> bytes:
    """Return a message that has a `sender`, with that field replaced."""
    return data[:-SENDER_BYTES] + new_sender


@cache
def _layout(signal_class: Any, message_format: int = MESSAGE_FORMAT) -> list[_FieldLayout]:
    """Return the layouts of the fields in one version of a message, in the order of its bytes."""
    layouts = [
        _field_layout(field)
        for field in fields(signal_class)
        if field.metadata.get("since", 1) <= message_format
    ]
    return sorted(layouts, key=lambda layout: layout.form != _HEADER)  # The header comes first.


def _field_layout(field: Field[Any]) -> _FieldLayout:
    if field.metadata.get("header"):
        return _FieldLayout(field.name, _HEADER)
    if field.type == Array:
        return _FieldLayout(field.name, _ARRAY, field.metadata.get("width"))
    if is_dataclass(field.type):
        return _FieldLayout(field.name, _NESTED, field.type)
    if field.type in _SCALARS:
        return _FieldLayout(field.name, _SCALAR, _SCALARS[field.type])
    if get_origin(field.type) is Sequence:
        return _FieldLayout(field.name, _NESTED_LIST, get_args(field.type)[0])
    return _FieldLayout(field.name, _TEXTS if field.type == list[str] else _TEXT)


@cache
def _begins_with_header(signal_class: type) -> bool:
    first = _layout(signal_class)[0]
    return _begins_with_header(first.detail) if first.form == _NESTED else first.form == _HEADER


def _write(signal: Any, body: bytearray) -> None:
    """Append a signal to the body. `-length % size` is the padding that aligns the next value."""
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
            body += _text(len(body) % 4, value)
        elif form == _HEADER:
            body += _TIME.pack(*divmod(value, 1_000_000_000)) + _text(0, "")
        else:
            body += bytes(-len(body) % 4) + _LENGTH.pack(len(value))
            for element in value:
                if form == _TEXTS:
                    body += _text(len(body) % 4, element)
                else:
                    _write(element, body)


@lru_cache
def _array_start(misalignment: int, count: int) -> bytes:
    """Return the length of an array of doubles, with the padding before and after it."""
    start = bytes(-misalignment % 4) + _LENGTH.pack(count)
    return start + bytes((misalignment + len(start)) % 8 if count else 0)


@lru_cache
def _text(misalignment: int, text: str) -> bytes:
    """Return a string with its length, and the padding before that."""
    data = text.encode() + b"\0"
    return bytes(-misalignment % 4) + _LENGTH.pack(len(data)) + data


def _read(
    signal_class: Any, message_format: int, body: bytes, doubles: Array, position: int
) -> tuple[Any, int]:
    """Return the signal at a position, and where it ends. `doubles` is the body as numbers."""
    values = {}
    value: Any
    for name, form, detail in _layout(signal_class, message_format):
        if form == _ARRAY:
            position += -position % 4 + 4
            (count,) = _LENGTH.unpack_from(body, position - 4)
            first = (position + 4) // 8  # The index of the next double that is aligned.
            value = doubles[first : first + count]
            if len(value) != count:
                raise ValueError(CUT_SHORT)
            if count:
                position = 8 * (first + count)
            if detail:
                value = value.reshape(-1, detail)
        elif form == _SCALAR:
            position += -position % detail.size + detail.size
            (value,) = detail.unpack_from(body, position - detail.size)
        elif form == _NESTED:
            value, position = _read(detail, message_format, body, doubles, position)
        elif form == _TEXT:
            value, position = _read_text(body, position)
        elif form == _HEADER:
            seconds, nanoseconds = _TIME.unpack_from(body, position)
            value = seconds * 1_000_000_000 + nanoseconds
            _, position = _read_text(body, position + _TIME.size)
        else:
            position += -position % 4 + 4
            value = []
            for _ in range(_LENGTH.unpack_from(body, position - 4)[0]):
                if form == _TEXTS:
                    element, position = _read_text(body, position)
                else:
                    element, position = _read(detail, message_format, body, doubles, position)
                value.append(element)
        values[name] = value
    return signal_class(**values), position


def _read_text(body: bytes, position: int) -> tuple[Any, int]:
    position += -position % 4 + 4
    end = position + _LENGTH.unpack_from(body, position - 4)[0]
    if end > len(body):
        raise ValueError(CUT_SHORT)
    return body[position : end - 1].decode(), end
