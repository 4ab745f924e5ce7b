"""The motions of one training process: its share of each library, and any single clip files."""

import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from tendon_wbc.errors import InputError
from tendon_wbc.files import sha256, sha256_text
from tendon_wbc.motion import clip
from tendon_wbc.motion.clip import Clip
from tendon_wbc.names import Indices
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import Frame
from tendon_wbc_training.motions.library.manifest import SPLITS, read_manifest
from tendon_wbc_training.motions.library.reader import Library
from tendon_wbc_training.tracking.task.augmentation import Augmentation, augmented
from tendon_wbc_training.tracking.task.reference import reference_rows
from tendon_wbc_training.tracking.tensors import by_column


class MotionSources:
    """The motions that one rank was given. `sha256` covers the motions of all ranks."""

    def __init__(
        self,
        paths: Sequence[Path],
        kinematics: Kinematics,
        rank: int = 0,
        ranks: int = 1,
        every_split: bool = False,
    ) -> None:
        """Only a library's train split is taken, unless `every_split` is set."""
        self._every_split = every_split
        self.kinematics, self.rank, self.ranks = kinematics, rank, ranks
        self.groups: list[str] = []
        self._readers: list[Callable[[], Frame]] = []
        hashes = [self._add_library(p) if p.is_dir() else self._add_clip(p) for p in paths]
        self.sha256 = sha256_text("".join(hashes) + ("all" if every_split else ""))

    def read(self, number: int) -> Clip:
        return Clip(self.groups[number], self._readers[number]())

    def _add_clip(self, path: Path) -> str:
        """Add a single clip file, which every rank takes, and return its hash."""
        frames = clip.load(path, self.kinematics).frames
        if len(frames.joint_pos) < 2:
            raise InputError(f"{path}: a clip to train on needs two frames or more")
        self._readers.append(lambda: frames)
        self.groups.append(path.stem)
        return sha256(path)

    def _add_library(self, folder: Path) -> str:
        manifest = read_manifest(folder)
        library = Library(folder, self.kinematics.robot)
        windows = library.windows
        is_usable = windows["frames"] > 1
        if not self._every_split:
            is_usable &= windows["split"] == SPLITS.index("train")
        usable = np.flatnonzero(is_usable)
        if not len(usable):
            raise InputError(
                f"{folder}: has no accepted clip in its train split; "
                "--split all takes every accepted clip"
            )
        for window in usable[windows_of_rank(windows["group"][usable], self.rank, self.ranks)]:
            self._readers.append(partial(library.read, window))
            self.groups.append(library.groups[windows["group"][window]])
        return manifest.sha256


class Motions:
    """The given motions and their augmentations, as one table of rows that `Reference` reads.

    On a CPU the table is a memory-mapped temporary file, so a library need not fit in memory.
    `frames` and `groups` have an entry for each motion.
    """

    def __init__(
        self, sources: MotionSources, augmentation: Augmentation, seed: int, device: str
    ) -> None:
        kinematics, count = sources.kinematics, len(sources.groups)
        rng = np.random.default_rng([seed, sources.rank])
        originals = ((number, sources.read(number)) for number in range(count))
        added = augmented(augmentation, count, sources.read, kinematics, rng, sources.ranks)
        self.groups: list[str] = []
        lengths = []
        with tempfile.TemporaryFile() as file:
            for motions in (originals, added):
                for number, motion in motions:
                    file.write(reference_rows(motion.frames, kinematics.robot).data)
                    self.groups.append(sources.groups[number])
                    lengths.append(len(motion))
            file.flush()
            table = np.memmap(file, np.float32).reshape(sum(lengths), -1)
        self._table = torch.from_numpy(table).to(device)
        self.frames: Indices = np.array(lengths)
        self._first_rows = np.cumsum(self.frames) - self.frames

    def rows(self, motions: Indices, frames: Indices) -> Tensor:
        """Return the rows (..., robots, values) of these motions and frames, each (..., robots).

        A frame past a motion's end gives its last row.
        """
        rows = self._first_rows[motions] + np.minimum(frames, self.frames[motions] - 1)
        indices = torch.as_tensor(rows.ravel(), device=self._table.device)
        return by_column(self._table.index_select(0, indices).view(*rows.shape, -1))


def windows_of_rank(groups: NDArray[Any], rank: int, ranks: int) -> Indices:
    """Return the indices of a rank's windows: a consecutive block from each group.

    `groups` holds the group of each window. A group with fewer windows than there are ranks gives
    some windows to several ranks.
    """
    members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    return np.concatenate(
        [
            np.array_split(windows, min(ranks, len(windows)))[rank % len(windows)]
            for windows in members
        ]
    )
