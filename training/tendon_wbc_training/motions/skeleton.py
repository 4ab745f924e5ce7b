"""Skeleton maps, which say which bones are which parts of a body, and forward kinematics.

The classes `Skeleton`, `BodyPartBones` and `Bone` give the keys of a map. In a bone's name,
`{side}` stands for each of `sides`, and `BONE/end` is a BVH's end site. A list gives alternatives.
Case is ignored, and so are prefixes such as `mixamorig:` or `Actor_`. A map for a robot's motions
also gives `robot` and its `bones`, as `g1.yaml` does.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from pydantic import model_validator

from tendon_wbc import shipped
from tendon_wbc.files import Schema, read_yaml
from tendon_wbc.math import rotation
from tendon_wbc.signals import Array

BoneNames = str | list[str]
"""A bone's name, or several of which the first that exists counts. `{side}` is each of `sides`."""


class BodyPartBones(Schema):
    """The name of the bone whose origin is each part of the body."""

    pelvis: BoneNames
    chest: BoneNames
    hip: BoneNames
    knee: BoneNames
    ankle: BoneNames
    toe: BoneNames
    shoulder: BoneNames
    elbow: BoneNames
    wrist: BoneNames


class Bone(Schema):
    """A bone's place in its parent: in m, with x forward, y left and z up.

    A bone with `{side}` in its name is given for the left, and the right mirrors it.
    """

    parent: str | None = None
    offset: tuple[float, float, float] = (0.0, 0.0, 0.0)
    tilt: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """A fixed rotation vector, in rad."""
    joint: str | None = None
    axis: Literal["x", "y", "z"] = "y"
    index: list[int] = []  # noqa: RUF012
    """The joint's index among a motion file's joints: one number, or one for each side."""


class PartMatch(NamedTuple):
    """The result of looking for the parts of a body among a file's bones."""

    part_bones: dict[str, list[int]]
    """The index of each part's left and right bone."""
    missing: list[str]
    """The names of the bones that the file lacks."""


class Skeleton(Schema):
    """A skeleton map, as in `config/skeletons`."""

    format: Literal[1]
    robot: str | None = None
    """The robot's name, if the skeleton is not a human's."""
    sides: tuple[str, str]
    parts: BodyPartBones
    optional: list[str] = []  # noqa: RUF012
    """The joints that a robot's motion file without names most often leaves out."""
    variants: list[list[str]] = []  # noqa: RUF012
    """For each other variant of the robot, the joints that it lacks."""
    bones: dict[str, Bone] = {}  # noqa: RUF012
    """The tree of bones, for formats whose files carry none."""

    @model_validator(mode="after")
    def _check_bones(self) -> "Skeleton":
        earlier: list[str] = []
        for name, bone in self.bones.items():
            if not earlier and bone.parent:
                raise ValueError(f"the first bone must be the root, but {name} has a parent")
            if earlier and bone.parent is None:
                raise ValueError(f"{name} needs a parent, since only the first bone is the root")
            if earlier and bone.parent not in earlier:
                raise ValueError(f"{name} must come after its parent, {bone.parent}")
            side_count = 2 if "{side}" in name else 1
            if (bone.index or bone.joint) and len(bone.index) != side_count:
                raise ValueError(f"{name} needs one index for each side")
            earlier.append(name)
        if self.bones:
            missing = self.match_parts(list(self.expanded_bones())).missing
            if missing:
                raise ValueError(f"no bones for {', '.join(missing)}")
        return self

    def match_parts(self, bone_names: Sequence[str]) -> PartMatch:
        """Look for each part's left and right bone among these names.

        Case does not count, nor a namespace such as `mixamorig:`, nor a prefix such as `Actor_`
        that all the parts' bones share.
        """
        index_of = {name.rpartition(":")[2].lower(): i for i, name in enumerate(bone_names)}
        pelvis_names = [name.lower() for name in np.atleast_1d(self.parts.pelvis).tolist()]
        prefixes = [
            name.removesuffix(pelvis)
            for name in index_of
            for pelvis in pelvis_names
            if name.endswith(pelvis)
        ]
        matches = [self._match_with_prefix(index_of, prefix) for prefix in ["", *prefixes]]
        return min(matches, key=lambda match: len(match.missing))

    def _match_with_prefix(self, index_of: dict[str, int], prefix: str) -> PartMatch:
        part_bones: dict[str, list[int]] = {}
        missing = []
        for part, names in self.parts:
            for side in self.sides:
                choices = [name.replace("{side}", side) for name in np.atleast_1d(names).tolist()]
                spellings = [prefix + name.lower() for name in choices]
                present = [name for name in spellings if name in index_of]
                if present:
                    part_bones.setdefault(part, []).append(index_of[present[0]])
                elif choices[0] not in missing:
                    missing.append(choices[0])
        return PartMatch(part_bones, missing)

    def omissions(self) -> list[set[str]]:
        """Return each set of joints that a file without names may lack, the likeliest first."""
        return [
            {name.replace("{side}", side) for name in names for side in self.sides}
            for names in (self.optional, *self.variants)
        ]

    def expanded_bones(self) -> dict[str, Bone]:
        """Return the bones, with each `{side}` entry replaced by a left bone and a right one."""
        bones = {}
        for name, bone in self.bones.items():
            for side_index, side in enumerate(self.sides if "{side}" in name else [""]):
                sign = -1.0 if side_index == 1 else 1.0
                bones[name.replace("{side}", side)] = Bone(
                    parent=bone.parent.replace("{side}", side) if bone.parent else None,
                    offset=np.multiply([1.0, sign, 1.0], bone.offset).tolist(),
                    tilt=np.multiply([sign, 1.0, sign], bone.tilt).tolist(),
                    joint=bone.joint.replace("{side}", side) if bone.joint else None,
                    axis=bone.axis,
                    index=bone.index[side_index : side_index + 1],
                )
        return bones


def load_skeletons(user_maps: Sequence[str] = ()) -> dict[str, Skeleton]:
    """Return the user's skeleton maps and the shipped ones, by name. The user's take priority."""
    paths: list[Path] = [shipped.SKELETONS.locate(name) for name in user_maps]
    paths += shipped.SKELETONS.entries().values()
    skeletons: dict[str, Skeleton] = {}
    for path in paths:
        skeletons.setdefault(path.stem, read_yaml(Skeleton, path))
    return skeletons


@dataclass(frozen=True)
class BonePoses:
    """Every bone's origin (frames, bones, 3) and orientation (frames, bones, 4) in the world."""

    fps: float
    names: list[str]
    pos_w: Array
    quat_w: Array


def forward_kinematics(
    fps: float,
    parents: dict[str, str | None],
    offsets: Sequence[Array],
    local_quats: Sequence[Array],
) -> BonePoses:
    """Return the bones' world poses, from each one's offset and orientation in its parent.

    The root comes first, and its pose has a row for each frame.
    """
    names = list(parents)
    frames = len(local_quats[0])
    pos_w = np.empty((frames, len(names), 3))
    quat_w = np.empty((frames, len(names), 4))
    local_poses = zip(parents.values(), offsets, local_quats, strict=True)
    for bone, (parent_name, offset, local_quat) in enumerate(local_poses):
        if parent_name is None:
            pos_w[:, bone] = offset
            quat_w[:, bone] = local_quat
        else:
            parent = names.index(parent_name)
            pos_w[:, bone] = pos_w[:, parent] + rotation.rotate(quat_w[:, parent], offset)
            quat_w[:, bone] = rotation.multiply(quat_w[:, parent], local_quat)
    return BonePoses(fps, names, pos_w, quat_w)
