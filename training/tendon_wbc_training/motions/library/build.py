"""Adds clips to a library on all cores, and leaves alone those that it already has."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import fields
from typing import Any

from tqdm import tqdm

from tendon_wbc.errors import InputError
from tendon_wbc.parallel import worker_pool
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import PERIOD_S
from tendon_wbc_training.motions.generate.recipes import ClipRecipe
from tendon_wbc_training.motions.library import worker
from tendon_wbc_training.motions.library.copies import KnownMotions
from tendon_wbc_training.motions.library.manifest import ClipRecord
from tendon_wbc_training.motions.library.options import BuildOptions
from tendon_wbc_training.motions.library.sources import (
    ClipSource,
    clip_name,
    file_of_label,
    source_hash,
    source_label,
)
from tendon_wbc_training.motions.library.worker import ClipJob, ClipOutcome
from tendon_wbc_training.motions.library.writer import LibraryWriter
from tendon_wbc_training.motions.reading import ReadOptions
from tendon_wbc_training.motions.source_frames import SourceFrames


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
        with worker_pool(len(pending), processes, worker.initialise, options) as pool:
            parsed = _parse_files(options, writer, pending, pool)
            jobs, skipped = _plan_jobs(options, writer, pending, parsed)
            for label, outcome in (skipped | _run_jobs(writer, jobs, pool)).items():
                if isinstance(outcome, str) and writer.record_of(label):
                    outcome += " (the library keeps its earlier version)"
                outcomes[label] = outcome
        writer.finish()
    finally:
        writer.close()
    return [_report_row(options, label, outcome) for label, outcome in outcomes.items()]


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
        return _unless_conflicting(options, label, record)
    pending[source_sha256] = source
    return "not made yet"


def _unless_conflicting(options: BuildOptions, label: str, record: ClipRecord) -> ClipOutcome:
    """Return the record, or a message if its clip was made with options that conflict."""
    conflicts = ", ".join(options.conflicts_with(record))
    if not conflicts:
        return record
    if record.source == label:
        return f"{label}: is in the library with {conflicts}; --redo replaces it"
    return f"{label}: is a copy of {record.source}, which is in the library with {conflicts}"


def _source_is_in_place(record: ClipRecord) -> bool:
    """Return whether a clip's source file is still at its recorded path, unchanged."""
    try:
        return source_hash(file_of_label(record.source)) == record.source_sha256
    except (OSError, InputError):
        return False


def _parse_files(
    options: BuildOptions, writer: LibraryWriter, pending: dict[str, ClipSource], pool: Executor
) -> dict[str, SourceFrames | str]:
    """Return each pending file's frames, or the reason why it cannot be read, by its hash."""
    files = {key: source for key, source in pending.items() if not isinstance(source, ClipRecipe)}
    if files:
        _complete_old_records(writer, pool)
    results = pool.map(worker.parse_source, files.values(), [options.reading] * len(files))
    progress = tqdm(results, "reading", len(files), disable=None, leave=False)
    return dict(zip(files, progress, strict=True))


def _complete_old_records(writer: LibraryWriter, pool: Executor) -> None:
    """Give `source_frames` to the records that lack them, where their sources are still there."""
    records = [
        record
        for record in writer.records.values()
        if record.source_frames is None and _source_is_in_place(record)
    ]
    names = [option.name for option in fields(ReadOptions)]
    readings = [ReadOptions(**{name: r.options.get(name) for name in names}) for r in records]
    results = pool.map(worker.parse_source, [file_of_label(r.source) for r in records], readings)
    for record, frames in zip(records, results, strict=True):
        if isinstance(frames, SourceFrames):
            writer.add(record.model_copy(update={"source_frames": frames}))


def _plan_jobs(
    options: BuildOptions,
    writer: LibraryWriter,
    pending: dict[str, ClipSource],
    parsed: dict[str, SourceFrames | str],
) -> tuple[list[ClipJob], dict[str, ClipOutcome]]:
    """Return a job for each new motion, and the outcomes of unreadable files and of copies."""
    rules = options.rules()
    earlier_versions = {
        key: writer.records.get(key) or writer.record_of(source_label(source))
        for key, source in pending.items()
    }
    replaced = {record.source for record in earlier_versions.values() if record}
    known = KnownMotions(writer.records.values(), replaced)
    jobs = []
    skipped: dict[str, ClipOutcome] = {}
    for key, source in pending.items():
        label, frames, earlier = source_label(source), parsed.get(key), earlier_versions[key]
        if isinstance(frames, str):
            skipped[label] = frames
        elif frames and (original := known.original_of(frames)):
            record = None if original in replaced else writer.record_of(original)
            if record and not earlier:
                skipped[label] = _unless_conflicting(options, label, record)
            else:
                skipped[label] = f"{label}: is a copy of {original}"
        else:
            split = writer.records[key].split if key in writer.records else rules.split_of(key)
            if frames:
                split = known.add(label, frames, split)
            group, name = options.group_of(source), clip_name(source)
            file = earlier.file if earlier else writer.reserve_file(group, name, key)
            jobs.append(ClipJob(source, key, file, split, frames))
    return jobs, skipped


def _run_jobs(writer: LibraryWriter, jobs: list[ClipJob], pool: Executor) -> dict[str, ClipOutcome]:
    """Make the clips in worker processes, record them, and return each source's outcome."""
    outcomes = {}
    results = tqdm(pool.map(worker.run_job, jobs), "clips", len(jobs), disable=None)
    for job, outcome in zip(jobs, results, strict=True):
        if isinstance(outcome, ClipRecord):
            writer.add(outcome)
        outcomes[source_label(job.source)] = outcome
    return outcomes


def _report_row(options: BuildOptions, label: str, outcome: ClipOutcome) -> dict[str, Any]:
    if isinstance(outcome, str):
        return {
            "source": label,
            "file": None,
            "seconds": None,
            "accepted": False,
            "reason": outcome,
            "warnings": [],
        }
    warnings = options.warnings_for(outcome)
    if outcome.source != label:
        warnings = [f"is a copy of {outcome.source}, whose clip the library has", *warnings]
    return {
        "source": label,
        "file": str(options.out / outcome.file),
        "seconds": round((outcome.frames - 1) * PERIOD_S, 2),
        "accepted": outcome.accepted,
        "reason": outcome.reason,
        "group": outcome.group,
        "split": outcome.split,
        "frame": outcome.frame,
        "quality": outcome.quality,
        "warnings": warnings,
    }
