"""Signals to messages and back, by field name, for rclpy's classes and rosbags' alike."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, TypeVar

import numpy as np

from tendon_wbc.signals import Array

Signal = TypeVar("Signal")


def to_message(signal: Any, classes: Callable[[str], Any], sequence: Callable[[Array], Any]) -> Any:
    """`classes` finds a message class by name, and `sequence` makes its kind of float64[]."""
    kind, values = signal.__class__, {}
    for name, nested, is_array, _ in _layout(kind):
        value = getattr(signal, name)
        if nested:
            value = to_message(value, classes, sequence)
        values[name] = sequence(value) if is_array else value
    return classes(kind.__name__)(**values)


def to_signal(message: Any, kind: type[Signal]) -> Signal:
    values = []
    for name, nested, is_array, width in _layout(kind):  # type: ignore[arg-type]
        value = getattr(message, name)
        if nested:
            value = to_signal(value, nested)
        elif is_array:
            value = np.asarray(value, dtype=np.float64)
        values.append(value.reshape(-1, width) if width else value)
    return kind(*values)


@cache
def _layout(kind: Any) -> list[tuple[str, Any, bool, int | None]]:
    """For each field: its name, its signal if nested, whether it is an array, its row width."""
    return [
        (f.name, f.type if is_dataclass(f.type) else None, f.type == Array, f.metadata.get("width"))
        for f in fields(kind)
    ]
