"""Biovision hierarchy files, in any unit and with any axis up."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.math import rotation
from tendon_wbc.signals import Array
from tendon_wbc_training.motions.skeleton import Posed, pose
from tendon_wbc_training.motions.trajectory import frame_rate
from tendon_wbc_training.table import read_text

MAX_BONES = 1000
CHANNELS = [f"{axis}{kind}" for kind in ("position", "rotation") for axis in "xyz"]


@dataclass
class _Joint:
    parent: str | None
    offset: Array = field(default_factory=lambda: np.zeros(3))
    channels: list[int] = field(default_factory=list)


def read_bvh(path: Path) -> Posed:
    """An `End Site` becomes the bone `PARENT/end`."""
    lines = read_text(path).splitlines()
    marks = (i for i, line in enumerate(lines) if line.strip().upper() == "MOTION")
    if (split := next(marks, None)) is None:
        cause = "has no MOTION section; is it cut short?" if any(lines) else "is empty"
        raise InputError(f"{path}: {cause}")
    joints = _hierarchy(path, lines[:split])
    width = sum(len(joint.channels) for joint in joints.values())
    fps, values = _motion(path, lines, split + 1, width)

    columns = iter(values.T)
    offsets, turns = [], []
    for joint in joints.values():
        offset = np.tile(joint.offset, (len(values), 1))
        turn = np.tile(rotation.IDENTITY, (len(values), 1))
        for channel in joint.channels:
            if channel < 3:
                offset[:, channel] = next(columns)
            else:
                vector = np.outer(np.radians(next(columns)), np.eye(3)[channel - 3])
                turn = rotation.multiply(turn, rotation.from_vector(vector))
        offsets.append(offset)
        turns.append(turn)
    return pose(fps, {name: joint.parent for name, joint in joints.items()}, offsets, turns)


def _hierarchy(path: Path, lines: list[str]) -> dict[str, _Joint]:
    joints: dict[str, _Joint] = {}
    open_joints: list[str] = []
    for number, line in enumerate(lines, 1):
        words = line.replace("{", " ").replace("}", " ").split()
        keyword = words[0].upper() if words else ""
        try:
            if keyword in ("ROOT", "JOINT", "END"):
                name = f"{open_joints[-1]}/end" if keyword == "END" else " ".join(words[1:])
                if name in joints or (keyword == "ROOT") == bool(joints):
                    raise InputError(f"{path}: line {number}: needs one ROOT, and each name once")
                if len(joints) == MAX_BONES:
                    raise InputError(f"{path}: has more than the limit of {MAX_BONES} bones")
                joints[name] = _Joint(open_joints[-1] if joints else None)
                open_joints.append(name)
            elif keyword == "OFFSET":
                joints[open_joints[-1]].offset = _floats(words[1:]).reshape(3)
            elif keyword == "CHANNELS":
                joints[open_joints[-1]].channels = [CHANNELS.index(w.lower()) for w in words[2:]]
            for _ in range(line.count("}")):
                open_joints.pop()
        except (IndexError, ValueError):
            raise InputError(f"{path}: line {number}: cannot read {line.strip()[:60]!r}") from None
    if open_joints or not joints:
        raise InputError(f"{path}: its HIERARCHY is missing or has unclosed braces")
    return joints


def _motion(path: Path, lines: list[str], first: int, width: int) -> tuple[float, Array]:
    rows = [(n, line) for n, line in enumerate(lines[first:], first + 1) if line.strip()]
    try:
        header = dict(line.strip().lower().split(":") for _, line in rows[:2])
        count, (period,) = int(header["frames"]), _floats([header["frame time"]])
    except (KeyError, ValueError):
        raise InputError(f"{path}: MOTION must begin with `Frames:` and `Frame Time:`") from None
    if len(rows) - 2 != count or count < 2:
        raise InputError(f"{path}: says {count} frames and has {len(rows) - 2}; is it cut short?")
    values = np.empty((count, width))
    for frame, (number, line) in enumerate(rows[2:]):
        words = line.replace(";", " ").split()
        if len(words) != width:
            raise InputError(
                f"{path}: line {number} has {len(words)} values for {width} channels; "
                "is the file cut short?"
            )
        try:
            values[frame] = _floats(words)
        except ValueError:
            raise InputError(f"{path}: line {number} holds something that is not finite") from None
    return frame_rate(1.0 / period if period else 0.0, None, path), values


def _floats(words: list[str]) -> Array:
    """A comma can only be a decimal point here."""
    values = np.array([float(word.replace(",", ".")) for word in words])
    if not np.isfinite(values).all():
        raise ValueError
    return values
