"""Opens a library and reads windows from it, without loading it into memory."""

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
"""The number of values for each link, in each of the link fields of a `Frame`."""

REPAIR_ADVICE = "run `motion import` or `motion generate` on the library again to mend it"


class Library:
    """A finished library, opened for a robot whose joints and links may be in any order.

    `windows` has a row for each window: its `clip` in the manifest, its `group`, `split` and
    `shard` as indices, its `start` in the shard, and its number of `frames`.
    """

    def __init__(self, folder: Path, robot: Robot) -> None:
        path = folder / INDEX
        keys = ("format", "robot", "joint_names", "link_names", "groups", "shards", "windows")
        index = read_arrays(path, *keys)
        if index["format"] != 1:
            raise InputError(f"{path}: has format {index['format']}; this release reads 1")
        joints = robot.match(str(index["robot"]), index["joint_names"].tolist(), folder)
        links = names.indices_of(robot.links, index["link_names"].tolist(), folder, "link")
        self._columns = _column_order(robot, joints, links)
        self._robot = robot
        self._shard_paths = [folder / file for file in index["shards"].tolist()]
        self.groups: list[str] = index["groups"].tolist()
        self.windows = index["windows"]

    def select(self, split: Split) -> NDArray[np.intp]:
        """Return the indices of the windows in a split."""
        return np.flatnonzero(self.windows["split"] == SPLITS.index(split))

    def read(self, window: int) -> Frame:
        """Return a window's frames in the robot's order. Its shard is mapped only for the copy."""
        entry = self.windows[window]
        rows = self._map_shard(entry["shard"])[entry["start"] : entry["start"] + entry["frames"]]
        return frames_from_rows(rows.take(self._columns, 1).astype(np.float64), self._robot)

    def _map_shard(self, index: int) -> NDArray[np.float32]:
        path = self._shard_paths[index]
        try:
            return np.asarray(np.load(path, mmap_mode="r"))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}; {REPAIR_ADVICE}") from None
        except (ValueError, EOFError) as error:
            raise InputError(f"{path}: is damaged ({error}); {REPAIR_ADVICE}") from None


def frames_from_rows(rows: Any, robot: Robot) -> Frame:
    """Return views of an array or tensor whose rows hold the fields of equation 7 in turn."""
    joints, links = len(robot.joints), len(robot.links)
    ends = list(accumulate([joints, joints, *(links * width for width in LINK_WIDTHS)], initial=0))
    joint_pos, joint_vel, *link_fields = (rows[:, start:end] for start, end in pairwise(ends))
    by_link = [field.reshape(len(rows), links, field.shape[1] // links) for field in link_fields]
    return Frame(joint_pos, joint_vel, *by_link)


def _column_order(robot: Robot, joints: Any, links: Any) -> NDArray[np.intp]:
    """Return the columns that put a shard's row into the robot's order.

    `joints` and `links` hold the stored position of each of the robot's.
    """
    row_width = 2 * len(joints) + sum(LINK_WIDTHS) * len(links)
    stored_columns = frames_from_rows(np.arange(row_width)[None], robot)
    columns = []
    for name in FIELDS:
        order = joints if name.startswith("joint_") else links
        columns.append(getattr(stored_columns, name)[0, order].ravel())
    return np.concatenate(columns)
