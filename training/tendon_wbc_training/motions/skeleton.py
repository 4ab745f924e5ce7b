"""Skeletons: which bones are which parts of a body, and how a tree of bones moves."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import model_validator

from tendon_wbc import shipped
from tendon_wbc.files import Schema, read_yaml
from tendon_wbc.math import rotation
from tendon_wbc.signals import Array

Names = str | list[str]
"""A bone's name, or several of which the first that exists counts. `{side}` is each of `sides`."""


class Parts(Schema):
    pelvis: Names
    chest: Names
    hip: Names
    knee: Names
    ankle: Names
    toe: Names
    shoulder: Names
    elbow: Names
    wrist: Names


class Bone(Schema):
    """In metres, x forward, y left, z up. The right side mirrors the left."""

    parent: str | None = None
    offset: tuple[float, float, float] = (0.0, 0.0, 0.0)
    tilt: tuple[float, float, float] = (0.0, 0.0, 0.0)
    joint: str | None = None
    axis: Literal["x", "y", "z"] = "y"
    index: list[int] = []  # noqa: RUF012


class Skeleton(Schema):
    """`bones` is for formats whose files carry none, and `robot` marks a robot's."""

    format: Literal[1]
    robot: str | None = None
    sides: tuple[str, str]
    parts: Parts
    optional: list[str] = []  # noqa: RUF012
    bones: dict[str, Bone] = {}  # noqa: RUF012

    @model_validator(mode="after")
    def _parents_come_first(self) -> "Skeleton":
        names = list(self.bones)
        for place, (name, bone) in enumerate(self.bones.items()):
            if bone.parent not in names[:place] and (place or bone.parent):
                raise ValueError(f"{name} must come after its parent, and the root first")
            if (bone.index or bone.joint) and len(bone.index) != 1 + ("{side}" in name):
                raise ValueError(f"{name} needs one index for each side")
        if self.bones and (lacking := self.find(list(self.both_sides()))[1]):
            raise ValueError(f"no bones for {', '.join(lacking)}")
        return self

    def find(self, bones: Sequence[str]) -> tuple[dict[str, list[int]], list[str]]:
        """Each part's left and right bone among these, and the bones that are lacking.

        Case and a prefix such as `mixamorig:` do not count.
        """
        places = {name.rpartition(":")[2].lower(): i for i, name in enumerate(bones)}
        found: dict[str, list[int]] = {}
        lacking = []
        for part, names in self.parts:
            for side in self.sides:
                choices = [n.replace("{side}", side) for n in np.atleast_1d(names).tolist()]
                if present := [places[n.lower()] for n in choices if n.lower() in places]:
                    found.setdefault(part, []).append(present[0])
                else:
                    lacking.append(choices[0])
        return found, list(dict.fromkeys(lacking))

    def both_sides(self) -> dict[str, Bone]:
        bones = {}
        for name, bone in self.bones.items():
            for k, side in enumerate(self.sides if "{side}" in name else [""]):
                mirror = np.array([1.0, -1.0 if k else 1.0, 1.0])
                bones[name.replace("{side}", side)] = Bone(
                    parent=bone.parent and bone.parent.replace("{side}", side),
                    offset=(mirror * bone.offset).tolist(),
                    tilt=(mirror[1] * mirror * bone.tilt).tolist(),
                    joint=bone.joint and bone.joint.replace("{side}", side),
                    axis=bone.axis,
                    index=bone.index[k : k + 1],
                )
        return bones


def load_skeletons(own: Sequence[str] = ()) -> dict[str, Skeleton]:
    """A user's own come first, and so win."""
    paths: list[Path] = [*map(shipped.SKELETONS.locate, own), *shipped.SKELETONS.entries().values()]
    skeletons: dict[str, Skeleton] = {}
    for path in paths:
        skeletons.setdefault(path.stem, read_yaml(Skeleton, path))
    return skeletons


@dataclass(frozen=True)
class Posed:
    """Every bone's origin (frames, bones, 3) and orientation (frames, bones, 4) in the world."""

    fps: float
    names: list[str]
    pos_w: Array
    quat_w: Array


def pose(
    fps: float, parents: dict[str, str | None], offsets: Sequence[Array], turns: Sequence[Array]
) -> Posed:
    """Forward kinematics, from each bone's offset and turn in its parent. The root comes first."""
    names = list(parents)
    pos = np.empty((len(turns[0]), len(names), 3))
    quat = np.empty((len(turns[0]), len(names), 4))
    for bone, (parent, offset, turn) in enumerate(
        zip(parents.values(), offsets, turns, strict=True)
    ):
        if parent is None:
            pos[:, bone], quat[:, bone] = offset, turn
        else:
            above = names.index(parent)
            pos[:, bone] = pos[:, above] + rotation.rotate(quat[:, above], offset)
            quat[:, bone] = rotation.multiply(quat[:, above], turn)
    return Posed(fps, names, pos, quat)
