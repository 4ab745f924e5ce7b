"""The references of one training process: its share of the libraries' windows, and loose clips."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tendon_wbc.errors import InputError
from tendon_wbc.files import sha256, sha256_text
from tendon_wbc.motion import clip
from tendon_wbc.names import Indices
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import Frame
from tendon_wbc_training.motions.library.manifest import read_manifest
from tendon_wbc_training.motions.library.reader import Library, frames_of
from tendon_wbc_training.motions.library.shards import rows_of


class Motions:
    """Shards stay memory-mapped, so a library need not fit in memory.

    `frames` and `groups` are of each motion. `sha256` is of all ranks' motions together.
    """

    def __init__(
        self, sources: Sequence[Path], kinematics: Kinematics, rank: int = 0, ranks: int = 1
    ) -> None:
        self._robot = kinematics.robot
        self._tables: list[tuple[NDArray[np.float32], Indices]] = []
        self._places: list[tuple[int, int, int]] = []
        self.groups: list[str] = []
        hashes = [
            self._add_library(path, rank, ranks)
            if path.is_dir()
            else self._add_clip(path, kinematics)
            for path in sources
        ]
        self.sha256 = sha256_text("".join(hashes))
        self._table, self._start, self.frames = np.array(self._places).T

    def at(self, motions: Indices, frames: Indices) -> Frame:
        """One frame of each of these motions."""
        tables, row = self._table[motions], self._start[motions] + frames
        rows = np.empty((len(motions), len(self._tables[0][1])), dtype=np.float32)
        for number in set(tables.tolist()):
            (table, columns), own = self._tables[number], np.flatnonzero(tables == number)
            rows[own] = table.take(row[own], 0).take(columns, 1)
        views = frames_of(rows, self._robot)
        return Frame(*(getattr(views, name).astype(np.float64) for name in clip.FIELDS))

    def _add_clip(self, path: Path, kinematics: Kinematics) -> str:
        """Every rank takes it."""
        frames = clip.load(path, kinematics).frames
        if len(frames.joint_pos) < 2:
            raise InputError(f"{path}: a clip to train on needs two frames or more")
        rows = rows_of(asdict(frames))
        self._places.append((len(self._tables), 0, len(rows)))
        self._tables.append((rows, np.arange(rows.shape[1])))
        self.groups.append(path.stem)
        return sha256(path)

    def _add_library(self, folder: Path, rank: int, ranks: int) -> str:
        manifest = read_manifest(folder)
        library = Library(folder, self._robot)
        windows = library.windows[library.select("train")]
        windows = windows[windows["frames"] >= 2]
        if not len(windows):
            raise InputError(
                f"{folder}: has no accepted clip in its train split; "
                f"to train on one all the same, name its file in {folder / 'clips'}"
            )
        own = share(windows, rank, ranks)
        shards = {number: len(self._tables) + k for k, number in enumerate(np.unique(own["shard"]))}
        self._tables += [(library.shard(number), library.columns) for number in shards]
        self._places += [(shards[row["shard"]], row["start"], row["frames"]) for row in own]
        self.groups += [library.groups[group] for group in own["group"]]
        return manifest.sha256


def share(windows: NDArray[Any], rank: int, ranks: int) -> NDArray[Any]:
    """A run of neighbours from each group, so that a rank has every group and its own shards.

    A group with fewer windows than there are ranks lends some twice.
    """
    groups = [windows[windows["group"] == group] for group in np.unique(windows["group"])]
    return np.concatenate(
        [np.array_split(own, min(ranks, len(own)))[rank % len(own)] for own in groups]
    )
