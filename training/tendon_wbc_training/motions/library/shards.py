"""Packs a library's accepted clips into shards, and writes the index of their windows."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tendon_wbc.errors import InputError
from tendon_wbc.files import atomic_replace, read_arrays, sha256, sha256_text
from tendon_wbc.motion.clip import FIELDS
from tendon_wbc.robot.description import Robot
from tendon_wbc_training.motions.library.manifest import (
    MANIFEST,
    SPLITS,
    ClipRecord,
    LibraryManifest,
    LibraryRules,
    Shard,
    window_starts,
)

INDEX = "windows.npz"
SHARDS = "shards"
SHARD_FRAMES = 2**16
"""The most frames in a shard, unless a single clip has more."""
WINDOW_DTYPE = np.dtype(
    [(name, "<i4") for name in ("clip", "group", "split", "shard", "start", "frames")]
)


def rows_from_arrays(arrays: dict[str, NDArray[Any]]) -> NDArray[np.float32]:
    """Return one float32 row for each frame, which holds the fields of equation 7 in turn."""
    flat = [arrays[name].reshape(len(arrays[name]), -1) for name in FIELDS]
    return np.concatenate(flat, axis=1, dtype="<f4")


def rows_sha256(rows: NDArray[np.float32]) -> str:
    return hashlib.sha256(rows.data).hexdigest()


def pack_library(
    folder: Path,
    robot: Robot,
    rules: LibraryRules,
    records: list[ClipRecord],
    existing: Sequence[Shard] = (),
) -> None:
    """Write a library's shards, the index of its windows, and its manifest.

    The same clips give the same shards, whatever order they came in. A shard is named by its clips.
    An `existing` one is kept if it is intact, and nothing is removed until the new index is whole.
    """
    records = sorted(records, key=lambda record: (record.group, record.source_sha256))
    groups = sorted({record.group for record in records if record.accepted})
    (folder / SHARDS).mkdir(exist_ok=True)
    shards: list[Shard] = []
    windows = []
    for shard_index, clips in enumerate(_clips_by_shard(records)):
        clip_start = 0
        for clip in clips:
            record = records[clip]
            group = groups.index(record.group)
            split = SPLITS.index(record.split)
            frames = min(rules.window, record.frames)
            for offset in window_starts(record.frames, rules.window, rules.stride):
                windows.append((clip, group, split, shard_index, clip_start + offset, frames))
            clip_start += record.frames
        shards.append(_write_shard(folder, [records[clip] for clip in clips], existing))

    _write_index(folder, robot, groups, shards, np.array(windows, dtype=WINDOW_DTYPE))
    _write_manifest(folder, rules, shards, records)
    for stale in set((folder / SHARDS).glob("*.npy")) - {folder / shard.file for shard in shards}:
        stale.unlink()


def _write_index(
    folder: Path, robot: Robot, groups: list[str], shards: list[Shard], windows: NDArray[Any]
) -> None:
    with atomic_replace(folder / INDEX) as scratch, scratch.open("wb") as stream:
        np.savez(
            stream,
            format=1,
            robot=robot.name,
            joint_names=robot.joints,
            link_names=robot.links,
            groups=np.array(groups, dtype=str),
            shards=np.array([shard.file for shard in shards], dtype=str),
            windows=windows,
        )


def _write_manifest(
    folder: Path, rules: LibraryRules, shards: list[Shard], records: list[ClipRecord]
) -> None:
    accepted = [
        (record.sha256, record.group, record.split) for record in records if record.accepted
    ]
    library_sha256 = sha256_text(repr((rules.window, rules.stride, accepted)))
    manifest = LibraryManifest(
        format=1, sha256=library_sha256, rules=rules, shards=shards, clips=records
    )
    with atomic_replace(folder / MANIFEST) as scratch:
        scratch.write_text(manifest.model_dump_json(indent=1), "utf-8")


def _clips_by_shard(records: list[ClipRecord]) -> Iterator[list[int]]:
    """Yield the indices of the accepted records that fill each shard."""
    clips: list[int] = []
    frames = 0
    for clip, record in enumerate(records):
        if not record.accepted:
            continue
        if clips and frames + record.frames > SHARD_FRAMES:
            yield clips
            clips = []
            frames = 0
        clips.append(clip)
        frames += record.frames
    if clips:
        yield clips


def _write_shard(folder: Path, records: list[ClipRecord], existing: Sequence[Shard]) -> Shard:
    name = sha256_text("".join(record.sha256 for record in records))[:16]
    file = f"{SHARDS}/{name}.npy"
    frames = sum(record.frames for record in records)
    path = folder / file
    if path.exists():
        on_disk = Shard(file=file, frames=frames, sha256=sha256(path))
        if on_disk in existing:
            return on_disk
    with atomic_replace(path) as scratch, scratch.open("wb") as stream:
        np.save(stream, np.concatenate([_read_rows(folder, record) for record in records]))
    return Shard(file=file, frames=frames, sha256=sha256(path))


def _read_rows(folder: Path, record: ClipRecord) -> NDArray[np.float32]:
    """Return the rows of a clip's file, which must still have its recorded hash."""
    path = folder / record.file
    remedy = f"so the library was left as it was; add {record.source} again, with --redo"
    if not path.exists():
        raise InputError(f"{path}: was deleted, {remedy}")
    rows = rows_from_arrays(read_arrays(path, *FIELDS))
    if rows_sha256(rows) != record.sha256:
        raise InputError(f"{path}: was changed, {remedy}")
    return rows
