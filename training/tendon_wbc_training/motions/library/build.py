"""Makes clips from files or recipes on all cores, screens them, and adds them to a library."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from tqdm import tqdm

from tendon_wbc.errors import InputError
from tendon_wbc.files import sha256
from tendon_wbc.motion import clip
from tendon_wbc.parallel import workers
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import PERIOD_S
from tendon_wbc_training.motions.convert import SUFFIXES, Converted, Converter
from tendon_wbc_training.motions.generate.recipes import Recipe, perform
from tendon_wbc_training.motions.library.folder import JOURNAL, Folder
from tendon_wbc_training.motions.library.manifest import MANIFEST, Record, Rules
from tendon_wbc_training.motions.library.shards import digest, rows_of
from tendon_wbc_training.motions.screening import Thresholds, screen
from tendon_wbc_training.motions.skeleton import Skeleton


@dataclass(frozen=True)
class Job:
    what: Path | Recipe
    group: str

    @property
    def source(self) -> str:
        return str(self.what) if isinstance(self.what, Path) else f"generated:{self.what.name}"


@dataclass(frozen=True)
class Order:
    """What all the jobs of one command share."""

    robot: Robot
    out: Path
    thresholds: Thresholds
    licence: str
    skeletons: dict[str, Skeleton]
    fps: float | None = None
    up: str | None = None

    def rules(self) -> Rules:
        description = self.robot.description
        shape = description.model_dump_json(exclude={"model", "supervisor", "feedback", "chains"})
        identity = _hash(shape + sha256(self.robot.mjcf()))
        return Rules(robot=self.robot.name, robot_sha256=identity, screening=self.thresholds)

    def options(self, job: Job) -> dict[str, Any]:
        if isinstance(job.what, Recipe):
            return {key: value for key, value in asdict(job.what).items() if key != "name"}
        maps = "".join(skeleton.model_dump_json() for skeleton in self.skeletons.values())
        return {"fps": self.fps, "up": self.up, "skeletons_sha256": _hash(maps)}


def file_jobs(paths: Sequence[Path], group: str | None) -> list[Job]:
    """Folders are searched to any depth, but for hidden files and libraries' own."""
    files: list[Path] = []
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        inside = sorted(path.rglob("*"))
        own = {
            p.parent
            for p in inside
            if p.name in (MANIFEST, JOURNAL) and (p.parent / "clips").is_dir()
        }
        found = [
            file
            for file in inside
            if file.suffix.lower() in SUFFIXES
            and not any(part.startswith(".") for part in file.relative_to(path).parts)
            and own.isdisjoint(file.parents)
        ]
        if not found:
            raise InputError(f"{path}: holds no motion files ({', '.join(SUFFIXES)})")
        files += found
    unique = dict.fromkeys(file.absolute() for file in files)
    return [Job(file, group or file.resolve().parent.name) for file in unique]


def build(order: Order, jobs: Sequence[Job], processes: int | None) -> list[dict[str, Any]]:
    """A row for each job. One that cannot be read has no `file`, and is tried again next time."""
    Kinematics(order.robot)  # Refuses a bad robot once, and not for every file.
    rules = order.rules()
    folder = Folder(order.out, order.robot, rules)
    try:
        outcomes: dict[str, Record | str] = {}
        waiting: dict[str, tuple[Job, str, str]] = {}
        for job in tqdm(jobs, "checking", unit="clip", disable=None, leave=False):
            try:
                outcomes[job.source] = _triage(order, folder, job, waiting)
            except OSError as error:
                outcomes[job.source] = f"{job.source}: {error.strerror}"
        with workers(len(waiting), processes, _begin, order, rules) as pool:
            results = pool.map(_make, waiting.values())
            for (job, _, _), result in tqdm(
                zip(waiting.values(), results, strict=True), "clips", len(waiting), disable=None
            ):
                outcomes[job.source] = result
                if isinstance(result, Record):
                    folder.add(result)
        folder.finish()
    finally:
        folder.close()
    return [_row(order.out, source, outcome) for source, outcome in outcomes.items()]


def _triage(
    order: Order, folder: Folder, job: Job, waiting: dict[str, tuple[Job, str, str]]
) -> Record | str:
    """What is known of a job already. If it needs work, it joins `waiting`."""
    options = order.options(job)
    is_file = isinstance(job.what, Path)
    key = sha256(Path(job.source)) if is_file else _hash(json.dumps(options, sort_keys=True))
    if key in waiting:
        return f"{job.source}: is a copy of {waiting[key][0].source}"
    known = folder.records.get(key)
    labels = (options, job.group, order.licence)
    if (
        known
        and (known.options, known.group, known.licence) == labels
        and (order.out / known.file).exists()
    ):
        return known
    name = job.what.stem if isinstance(job.what, Path) else job.what.name
    waiting[key] = job, key, folder.reserve(job.group, name, key)
    return "not made yet"


def _row(out: Path, source: str, outcome: Record | str) -> dict[str, Any]:
    if isinstance(outcome, str):
        return {
            "source": source,
            "file": None,
            "seconds": None,
            "accepted": False,
            "reason": outcome,
        }
    return outcome.model_dump(
        include={"accepted", "reason", "frame", "group", "split", "quality"}
    ) | {
        "source": source,
        "file": str(out / outcome.file),
        "seconds": round((outcome.frames - 1) * PERIOD_S, 2),
    }


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


class _Worker:
    current: "_Worker"

    def __init__(self, order: Order, rules: Rules) -> None:
        self._order, self._rules = order, rules
        self._kinematics = Kinematics(order.robot)
        self._converter = Converter(self._kinematics, order.skeletons, order.fps, order.up)

    def make(self, job: Job, key: str, file: str) -> Record:
        order, robot = self._order, self._order.robot
        if isinstance(job.what, Recipe):
            made = Converted(perform(job.what, self._converter.solver))
        else:
            made = self._converter.convert(job.what)
        rejection = screen(made.clip, made.quality, self._kinematics, order.thresholds)
        if not rejection:
            clip.require_no_jumps(made.clip.frames.joint_pos, robot, job.source)
        (order.out / file).unlink(missing_ok=True)  # Left by a run that was stopped.
        clip.save(order.out / file, robot, made.clip.frames, robot.links)
        return Record(
            source=job.source,
            source_sha256=key,
            options=order.options(job),
            made_by=f"tendon-wbc {version('tendon-wbc')}",
            group=job.group,
            licence=order.licence,
            split=self._rules.split_of(key),
            file=file,
            sha256=digest(rows_of({name: getattr(made.clip.frames, name) for name in clip.FIELDS})),
            frames=len(made.clip),
            accepted=rejection is None,
            quality=made.quality.summary() if made.quality else None,
            **(asdict(rejection) if rejection else {}),
        )


def _begin(order: Order, rules: Rules) -> None:
    _Worker.current = _Worker(order, rules)


def _make(work: tuple[Job, str, str]) -> Record | str:
    try:
        return _Worker.current.make(*work)
    except InputError as error:
        return str(error)
    except Exception as error:  # Whatever one odd file does, the others go on.
        return f"{work[0].source}: could not be converted: {error!r}"
