"""Reads Biovision hierarchy (BVH) files, in any unit and with any axis up."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.math import rotation
from tendon_wbc.signals import Array
from tendon_wbc.table import read_text
from tendon_wbc_training.motions.skeleton import BonePoses, forward_kinematics

MAX_BONES = 1000
CHANNELS = [f"{axis}{kind}" for kind in ("position", "rotation") for axis in "xyz"]


@dataclass
class _Joint:
    parent: str | None
    offset: Array = field(default_factory=lambda: np.zeros(3))
    channels: list[int] = field(default_factory=list)
    """Indices into `CHANNELS`, in the order of the file's columns."""


def read_bvh(path: Path) -> BonePoses:
    """Return the poses of a BVH file's bones. An `End Site` becomes the bone `PARENT/end`.

    The frame rate is whatever the file states.
    """
    lines = read_text(path).splitlines()
    if not any(lines):
        raise InputError(f"{path}: is empty")
    motion_line = next(
        (i for i, line in enumerate(lines) if line.strip().upper() == "MOTION"), None
    )
    if motion_line is None:
        raise InputError(f"{path}: has no MOTION section; is it cut short?")
    joints = _parse_hierarchy(path, lines[:motion_line])
    channel_count = sum(len(joint.channels) for joint in joints.values())
    fps, values = _parse_motion(path, lines, motion_line + 1, channel_count)

    columns = iter(values.T)
    offsets, quats = [], []
    for joint in joints.values():
        offset = np.tile(joint.offset, (len(values), 1))
        quat = np.tile(rotation.IDENTITY, (len(values), 1))
        for channel in joint.channels:
            if channel < 3:
                offset[:, channel] = next(columns)
            else:
                vector = np.outer(np.radians(next(columns)), np.eye(3)[channel - 3])
                quat = rotation.multiply(quat, rotation.from_vector(vector))
        offsets.append(offset)
        quats.append(quat)
    return forward_kinematics(
        fps, {name: joint.parent for name, joint in joints.items()}, offsets, quats
    )


def _parse_hierarchy(path: Path, lines: list[str]) -> dict[str, _Joint]:
    joints: dict[str, _Joint] = {}
    open_joints: list[str] = []
    for line_number, line in enumerate(lines, 1):
        words = line.replace("{", " ").replace("}", " ").split()
        keyword = words[0].upper() if words else ""
        try:
            if keyword in ("ROOT", "JOINT", "END"):
                name = f"{open_joints[-1]}/end" if keyword == "END" else " ".join(words[1:])
                if keyword == "ROOT" and joints:
                    raise InputError(f"{path}: line {line_number}: a file may have only one ROOT")
                if keyword != "ROOT" and not joints:
                    raise InputError(f"{path}: line {line_number}: the ROOT must come first")
                if name in joints:
                    raise InputError(f"{path}: line {line_number}: {name} is defined twice")
                if len(joints) == MAX_BONES:
                    raise InputError(f"{path}: has more than the limit of {MAX_BONES} bones")
                joints[name] = _Joint(open_joints[-1] if joints else None)
                open_joints.append(name)
            elif keyword == "OFFSET":
                joints[open_joints[-1]].offset = _finite_floats(words[1:]).reshape(3)
            elif keyword == "CHANNELS":
                joints[open_joints[-1]].channels = [CHANNELS.index(w.lower()) for w in words[2:]]
            for _ in range(line.count("}")):
                open_joints.pop()
        except (IndexError, ValueError):
            raise InputError(
                f"{path}: line {line_number}: cannot read {line.strip()[:60]!r}"
            ) from None
    if not joints:
        raise InputError(f"{path}: its HIERARCHY is missing")
    if open_joints:
        raise InputError(f"{path}: its HIERARCHY has no closing brace for {open_joints[-1]}")
    return joints


def _parse_motion(
    path: Path, lines: list[str], start: int, channel_count: int
) -> tuple[float, Array]:
    """Return the frame rate and the values (frames, channels), which begin at `lines[start]`."""
    numbered = [(n, line) for n, line in enumerate(lines[start:], start + 1) if line.strip()]
    header_rows, rows = numbered[:2], numbered[2:]
    try:
        header = dict(line.strip().lower().split(":") for _, line in header_rows)
        frames = int(header["frames"])
        period = _finite_floats([header["frame time"]])[0]
    except (KeyError, ValueError):
        raise InputError(f"{path}: MOTION must begin with `Frames:` and `Frame Time:`") from None
    if len(rows) < frames:
        raise InputError(f"{path}: says {frames} frames and has {len(rows)}; is it cut short?")
    if len(rows) > frames + 1:  # Rokoko Studio writes one row more than it says.
        raise InputError(f"{path}: says {frames} frames and has {len(rows)}; correct `Frames:`")
    if len(rows) < 2:
        raise InputError(f"{path}: has fewer than two frames")
    values = np.empty((len(rows), channel_count))
    for frame, (line_number, line) in enumerate(rows):
        words = line.replace(";", " ").split()
        if len(words) != channel_count:
            raise InputError(
                f"{path}: line {line_number} has {len(words)} values for {channel_count} channels; "
                "is the file cut short?"
            )
        try:
            values[frame] = _finite_floats(words)
        except ValueError:
            raise InputError(
                f"{path}: line {line_number} holds something that is not finite"
            ) from None
    return 1.0 / period if period else 0.0, values


def _finite_floats(words: list[str]) -> Array:
    """Parse finite numbers, or raise `ValueError`. In a BVH a comma can only be a decimal point."""
    values = np.array([float(word.replace(",", ".")) for word in words])
    if not np.isfinite(values).all():
        raise ValueError
    return values
