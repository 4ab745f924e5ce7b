"""Adds clips to a library on all cores, and leaves alone those that it already has."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from tendon_wbc.errors import InputError
from tendon_wbc.files import sha256
from tendon_wbc.parallel import worker_pool
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import PERIOD_S
from tendon_wbc_training.motions.library import worker
from tendon_wbc_training.motions.library.manifest import ClipRecord
from tendon_wbc_training.motions.library.options import BuildOptions
from tendon_wbc_training.motions.library.sources import (
    ClipSource,
    clip_name,
    source_hash,
    source_label,
)
from tendon_wbc_training.motions.library.worker import ClipJob, ClipOutcome
from tendon_wbc_training.motions.library.writer import LibraryWriter


def build_library(
    options: BuildOptions, sources: Sequence[ClipSource], processes: int | None
) -> list[dict[str, Any]]:
    """Add the sources to the library at `options.out`, and return a report row for each.

    A source that could not be added has no `file` in its row, and is tried again next time.
    """
    Kinematics(options.robot)  # Refuses a bad robot once, and not for every file.
    writer = LibraryWriter(options.out, options.robot, options.rules())
    try:
        outcomes: dict[str, ClipOutcome] = {}
        pending: dict[str, ClipSource] = {}
        for source in tqdm(sources, "checking", unit="clip", disable=None, leave=False):
            outcomes[source_label(source)] = _look_up_or_queue(options, writer, source, pending)
        # A changed source reuses the clip file of its earlier version. Files are assigned after the
        # loop, since that earlier version may turn out to have only been moved.
        jobs = [
            ClipJob(source, source_sha256, _clip_file(options, writer, source, source_sha256))
            for source_sha256, source in pending.items()
        ]
        outcomes |= _run_jobs(options, writer, jobs, processes)
        writer.finish()
    finally:
        writer.close()
    return [_report_row(options.out, label, outcome) for label, outcome in outcomes.items()]


def _look_up_or_queue(
    options: BuildOptions, writer: LibraryWriter, source: ClipSource, pending: dict[str, ClipSource]
) -> ClipOutcome:
    """Return what is already known of a source. One that needs work joins `pending`, by hash."""
    label = source_label(source)
    try:
        source_sha256 = source_hash(source)
    except OSError as error:
        return f"{label}: {error.strerror}"
    except InputError as error:
        return str(error)
    if source_sha256 in pending:
        return f"{label}: is a copy of {source_label(pending[source_sha256])}"
    record = writer.records.get(source_sha256)
    if record and record.source != label and not _source_is_in_place(record):
        record = record.model_copy(update={"source": label})
        writer.add(record)
    if record and not options.redo and (options.out / record.file).exists():
        conflicts = options.conflicts_with(record)
        if conflicts:
            return f"{label}: is in the library with {', '.join(conflicts)}; --redo replaces it"
        return record
    pending[source_sha256] = source
    return "not made yet"


def _source_is_in_place(record: ClipRecord) -> bool:
    """Return whether a clip's source file is still at its recorded path, unchanged."""
    return os.path.isfile(record.source) and sha256(Path(record.source)) == record.source_sha256


def _clip_file(
    options: BuildOptions, writer: LibraryWriter, source: ClipSource, source_sha256: str
) -> str:
    """Return the file for a source's clip: that of its earlier version, or else a new one."""
    earlier = writer.records.get(source_sha256) or writer.record_of(source_label(source))
    if earlier:
        return earlier.file
    return writer.reserve_file(options.group_of(source), clip_name(source), source_sha256)


def _run_jobs(
    options: BuildOptions, writer: LibraryWriter, jobs: list[ClipJob], processes: int | None
) -> dict[str, ClipOutcome]:
    """Make the clips in worker processes, record them, and return each source's outcome."""
    outcomes = {}
    with worker_pool(len(jobs), processes, worker.initialise, options) as pool:
        results = tqdm(pool.map(worker.run_job, jobs), "clips", len(jobs), disable=None)
        for job, outcome in zip(jobs, results, strict=True):
            label = source_label(job.source)
            if isinstance(outcome, ClipRecord):
                writer.add(outcome)
            elif writer.record_of(label):
                outcome += " (the library keeps its earlier version)"
            outcomes[label] = outcome
    return outcomes


def _report_row(library: Path, label: str, outcome: ClipOutcome) -> dict[str, Any]:
    if isinstance(outcome, str):
        return {
            "source": label,
            "file": None,
            "seconds": None,
            "accepted": False,
            "reason": outcome,
        }
    return {
        "source": label,
        "file": str(library / outcome.file),
        "seconds": round((outcome.frames - 1) * PERIOD_S, 2),
        "accepted": outcome.accepted,
        "reason": outcome.reason,
        "group": outcome.group,
        "split": outcome.split,
        "frame": outcome.frame,
        "quality": outcome.quality,
    }
