"""Adds clips to a library on all cores, and leaves alone those that it has."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from tendon_wbc.errors import InputError
from tendon_wbc.files import sha256
from tendon_wbc.parallel import workers
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import PERIOD_S
from tendon_wbc_training.motions.library import worker
from tendon_wbc_training.motions.library.folder import Folder
from tendon_wbc_training.motions.library.jobs import Job, Order, source_hash, source_of
from tendon_wbc_training.motions.library.manifest import Record


def build(order: Order, jobs: Sequence[Job], processes: int | None) -> list[dict[str, Any]]:
    """A row for each job. One that cannot be read has no `file`, and is tried again next time."""
    Kinematics(order.robot)  # Refuses a bad robot once, and not for every file.
    folder = Folder(order.out, order.robot, order.rules())
    try:
        outcomes: dict[str, Record | str] = {}
        needed: dict[str, Job] = {}
        for job in tqdm(jobs, "checking", unit="clip", disable=None, leave=False):
            outcomes[source_of(job)] = _check(order, folder, job, needed)
        # Only now are all moved sources known, and with them which files are free to reuse.
        work = [
            worker.Work(job, key, _file(order, folder, job, key)) for key, job in needed.items()
        ]
        with workers(len(work), processes, worker.begin, order) as pool:
            results = tqdm(pool.map(worker.make, work), "clips", len(work), disable=None)
            for job, result in zip(needed.values(), results, strict=True):
                if isinstance(result, Record):
                    folder.add(result)
                elif folder.made_from(source_of(job)):
                    result += " (the library keeps its earlier version)"
                outcomes[source_of(job)] = result
        folder.finish()
    finally:
        folder.close()
    return [_row(order.out, source, outcome) for source, outcome in outcomes.items()]


def _check(order: Order, folder: Folder, job: Job, needed: dict[str, Job]) -> Record | str:
    """What is known of a job already. If it needs work, it joins `needed` under its hash."""
    source = source_of(job)
    try:
        key = source_hash(job)
    except OSError as error:
        return f"{source}: {error.strerror}"
    except InputError as error:
        return str(error)
    if key in needed:
        return f"{source}: is a copy of {source_of(needed[key])}"
    known = folder.records.get(key)
    if known and known.source != source and not _holds(known.source, key):
        known = known.model_copy(update={"source": source})
        folder.add(known)
    if known and not order.redo and (order.out / known.file).exists():
        if conflicts := order.conflicts(known):
            return f"{source}: is in the library with {', '.join(conflicts)}; --redo replaces it"
        return known
    needed[key] = job
    return "not made yet"


def _holds(source: str, key: str) -> bool:
    return os.path.isfile(source) and sha256(Path(source)) == key


def _file(order: Order, folder: Folder, job: Job, key: str) -> str:
    if earlier := folder.records.get(key) or folder.made_from(source_of(job)):
        return earlier.file
    return folder.reserve(order.group_of(job), job.stem if isinstance(job, Path) else job.name, key)


def _row(out: Path, source: str, outcome: Record | str) -> dict[str, Any]:
    row: dict[str, Any] = {"source": source, "file": None, "seconds": None}
    row |= {"accepted": False, "reason": outcome}
    if isinstance(outcome, Record):
        row |= outcome.model_dump(include={*row, "frame", "group", "split", "quality"} - {"source"})
        row["file"] = str(out / outcome.file)
        row["seconds"] = round((outcome.frames - 1) * PERIOD_S, 2)
    return row
