"""Our messages as ROS 2 serialises them, built from the `.msg` files without ROS."""

import struct
from functools import cache
from typing import Any, TypeVar

import numpy as np
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from tendon_wbc.recording import messages
from tendon_wbc.shipped import SHARE

PACKAGE = "tendon_wbc_msgs/msg"
HEADER_BYTES = 4
Signal = TypeVar("Signal")


@cache
def typestore() -> Typestore:
    store = get_typestore(Stores.EMPTY)
    for path in (SHARE / "msg").glob("*.msg"):
        store.register(get_types_from_msg(path.read_text("utf-8"), f"{PACKAGE}/{path.stem}"))
    return store


def type_name(signal: type) -> str:
    return f"{PACKAGE}/{signal.__name__}"


def encode(signal: Any) -> bytes:
    store = typestore()
    message = messages.to_message(signal, lambda name: store.types[f"{PACKAGE}/{name}"], np.ravel)
    return bytes(store.serialize_cdr(message, type_name(type(signal))))


def decode(data: bytes, signal: type[Signal]) -> Signal:
    return messages.to_signal(typestore().deserialize_cdr(data, type_name(signal)), signal)


def stamp(data: bytes) -> tuple[int, int]:
    """The two numbers that every message begins with: its run, and its tick or format."""
    little_endian = data[1]
    run_id, tick = struct.unpack_from("<qq" if little_endian else ">qq", data, HEADER_BYTES)
    return run_id, tick
