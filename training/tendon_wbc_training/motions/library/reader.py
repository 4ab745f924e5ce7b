"""Opens a library and reads windows from it, without loading it."""

from dataclasses import fields
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tendon_wbc import names
from tendon_wbc.errors import InputError
from tendon_wbc.files import read_arrays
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
        self._joints = robot.match(str(index["robot"]), index["joint_names"].tolist(), folder)
        self._links = names.positions(robot.links, index["link_names"].tolist(), folder, "link")
        self._shards = [folder / file for file in index["shards"].tolist()]
        self.groups: list[str] = index["groups"].tolist()
        self.windows = index["windows"]

    def select(self, split: Split) -> NDArray[np.intp]:
        return np.flatnonzero(self.windows["split"] == SPLITS.index(split))

    def read(self, window: int) -> Frame:
        """Its frames, in the robot's order. The shard is mapped only for the moment of the copy."""
        row = self.windows[window]
        path = self._shards[row["shard"]]
        try:
            shard = np.load(path, mmap_mode="r")
        except (OSError, ValueError, EOFError) as error:
            raise InputError(f"{path}: is missing or cut short: {error}") from None
        rows = np.array(shard[row["start"] : row["start"] + row["frames"]], dtype=np.float64)
        joints, links = len(self._joints), len(self._links)
        ends = np.cumsum([joints, joints, *(links * width for width in LINK_WIDTHS[:-1])])
        parts = np.split(rows, ends, axis=1)
        return Frame(
            *(part[:, self._joints] for part in parts[:2]),
            *(part.reshape(len(rows), links, -1)[:, self._links] for part in parts[2:]),
        )
