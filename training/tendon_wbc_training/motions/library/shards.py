"""Packs a library's accepted clips into shards, and writes the index of their windows."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tendon_wbc.errors import InputError
from tendon_wbc.files import read_arrays, replaced, sha256, sha256_text
from tendon_wbc.motion.clip import FIELDS
from tendon_wbc.robot.description import Robot
from tendon_wbc_training.motions.library.manifest import (
    MANIFEST,
    SPLITS,
    Manifest,
    Record,
    Rules,
    Shard,
    window_starts,
)

INDEX, SHARDS = "windows.npz", "shards"
SHARD_FRAMES = 2**16
WINDOW = np.dtype(
    [(name, "<i4") for name in ("clip", "group", "split", "shard", "start", "frames")]
)


def rows_of(arrays: dict[str, NDArray[Any]]) -> NDArray[np.float32]:
    """A row a frame: the fields of equation 7, one after another."""
    flat = [arrays[name].reshape(len(arrays[name]), -1) for name in FIELDS]
    return np.concatenate(flat, axis=1, dtype="<f4")


def digest(rows: NDArray[np.float32]) -> str:
    return hashlib.sha256(rows.data).hexdigest()


def assemble(
    folder: Path, robot: Robot, rules: Rules, records: list[Record], before: Sequence[Shard] = ()
) -> None:
    """The same clips give the same shards, whatever order they came in.

    A shard is named by its clips. One from `before` is kept if it is intact, and nothing is removed
    until the new index is whole.
    """
    records = sorted(records, key=lambda record: (record.group, record.source_sha256))
    groups = sorted({record.group for record in records if record.accepted})
    (folder / SHARDS).mkdir(exist_ok=True)
    shards: list[Shard] = []
    windows = []
    for members in _packed(records):
        start = 0
        for clip in members:
            record = records[clip]
            labels = (clip, groups.index(record.group), SPLITS.index(record.split), len(shards))
            windows += [
                (*labels, start + offset, min(rules.window, record.frames))
                for offset in window_starts(record.frames, rules.window, rules.stride)
            ]
            start += record.frames
        shards.append(_write_shard(folder, [records[clip] for clip in members], before))

    with replaced(folder / INDEX) as scratch, scratch.open("wb") as stream:
        np.savez(
            stream,
            format=1,
            robot=robot.name,
            joint_names=robot.joints,
            link_names=robot.links,
            groups=np.array(groups, dtype=str),
            shards=np.array([shard.file for shard in shards], dtype=str),
            windows=np.array(windows, dtype=WINDOW),
        )
    identity = [(r.sha256, r.group, r.split) for r in records if r.accepted]
    overall = sha256_text(repr((rules.window, rules.stride, identity)))
    manifest = Manifest(format=1, sha256=overall, rules=rules, shards=shards, clips=records)
    with replaced(folder / MANIFEST) as scratch:
        scratch.write_text(manifest.model_dump_json(indent=1), "utf-8")
    for stale in set((folder / SHARDS).glob("*.npy")) - {folder / shard.file for shard in shards}:
        stale.unlink()


def _packed(records: list[Record]) -> Iterator[list[int]]:
    members: list[int] = []
    frames = 0
    for clip, record in enumerate(records):
        if not record.accepted:
            continue
        if members and frames + record.frames > SHARD_FRAMES:
            yield members
            members, frames = [], 0
        members.append(clip)
        frames += record.frames
    if members:
        yield members


def _write_shard(folder: Path, records: list[Record], before: Sequence[Shard]) -> Shard:
    name = sha256_text("".join(record.sha256 for record in records))[:16]
    file, frames = f"{SHARDS}/{name}.npy", sum(record.frames for record in records)
    path = folder / file
    if path.exists() and (kept := Shard(file=file, frames=frames, sha256=sha256(path))) in before:
        return kept
    with replaced(path) as scratch, scratch.open("wb") as stream:
        np.save(stream, np.concatenate([_rows(folder, record) for record in records]))
    return Shard(file=file, frames=frames, sha256=sha256(path))


def _rows(folder: Path, record: Record) -> NDArray[np.float32]:
    path = folder / record.file
    rows = rows_of(read_arrays(path, *FIELDS)) if path.exists() else None
    if rows is None or digest(rows) != record.sha256:
        raise InputError(
            f"{path}: was deleted or changed, so the library was left as it was; "
            f"add {record.source} again, with --redo"
        )
    return rows
