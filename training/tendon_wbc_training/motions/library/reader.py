"""Opens a library and reads windows from it, without loading it."""

from dataclasses import fields
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tendon_wbc import names
from tendon_wbc.errors import InputError
from tendon_wbc.files import read_arrays
from tendon_wbc.motion.clip import FIELDS
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Frame
from tendon_wbc_training.motions.library.manifest import SPLITS, Split
from tendon_wbc_training.motions.library.shards import INDEX

LINK_WIDTHS = [item.metadata["width"] for item in fields(Frame) if item.metadata]


class Library:
    """`windows` has each one's `clip` in the manifest, `group`, `split`, `shard` and `frames`."""

    def __init__(self, folder: Path, robot: Robot) -> None:
        path = folder / INDEX
        keys = ("format", "robot", "joint_names", "link_names", "groups", "shards", "windows")
        index = read_arrays(path, *keys)
        if index["format"] != 1:
            raise InputError(f"{path}: has format {index['format']}; this release reads 1")
        joints = robot.match(str(index["robot"]), index["joint_names"].tolist(), folder)
        links = names.positions(robot.links, index["link_names"].tolist(), folder, "link")
        stored = frames_of(np.arange(2 * len(joints) + sum(LINK_WIDTHS) * len(links))[None], robot)
        orders = [joints, joints, *[links] * len(LINK_WIDTHS)]
        self.columns = np.concatenate(
            [getattr(stored, f)[0, order].ravel() for f, order in zip(FIELDS, orders, strict=True)]
        )
        self._robot = robot
        self._shards = [folder / file for file in index["shards"].tolist()]
        self.groups: list[str] = index["groups"].tolist()
        self.windows = index["windows"]

    def select(self, split: Split) -> NDArray[np.intp]:
        return np.flatnonzero(self.windows["split"] == SPLITS.index(split))

    def shard(self, number: int) -> NDArray[np.float32]:
        """Memory-mapped, a row a frame. `columns` puts a row into the robot's order."""
        path = self._shards[number]
        try:
            return np.asarray(np.load(path, mmap_mode="r"))
        except (OSError, ValueError, EOFError) as error:
            raise InputError(f"{path}: is missing or cut short: {error}") from None

    def read(self, window: int) -> Frame:
        """Its frames, in the robot's order. The shard is mapped only for the moment of the copy."""
        row = self.windows[window]
        rows = self.shard(row["shard"])[row["start"] : row["start"] + row["frames"]]
        return frames_of(rows.take(self.columns, 1).astype(np.float64), self._robot)


def frames_of(rows: Any, robot: Robot) -> Frame:
    """Return views of an array or tensor whose rows hold the fields of equation 7 in turn."""
    joints, links = len(robot.joints), len(robot.links)
    ends = list(accumulate([joints, joints, *(links * width for width in LINK_WIDTHS)], initial=0))
    parts = [rows[:, start:end] for start, end in pairwise(ends)]
    return Frame(
        *parts[:2], *(part.reshape(len(rows), links, part.shape[1] // links) for part in parts[2:])
    )
