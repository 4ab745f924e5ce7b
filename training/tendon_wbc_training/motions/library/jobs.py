"""What one command asks to have added to a library."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from tendon_wbc.errors import InputError
from tendon_wbc.files import MAX_ARRAY_BYTES, require_size, sha256, sha256_text
from tendon_wbc.robot.description import Robot
from tendon_wbc_training.motions.convert import SUFFIXES
from tendon_wbc_training.motions.generate.recipes import Recipe
from tendon_wbc_training.motions.library.folder import JOURNAL
from tendon_wbc_training.motions.library.manifest import MANIFEST, Record, Rules
from tendon_wbc_training.motions.screening import Thresholds
from tendon_wbc_training.motions.skeleton import Skeleton
from tendon_wbc_training.table import MAX_BYTES

Job = Path | Recipe


def source_of(job: Job) -> str:
    return str(job) if isinstance(job, Path) else f"generated:{job.name}"


def source_hash(job: Job) -> str:
    if isinstance(job, Recipe):
        return sha256_text(json.dumps([job.kind, job.parameters, job.seed], sort_keys=True))
    if job.is_dir():
        raise InputError(f"{job}: holds no motion files ({', '.join(SUFFIXES)})")
    limit = MAX_ARRAY_BYTES if job.suffix.lower() == ".npz" else MAX_BYTES
    require_size(job, job.stat().st_size, limit)
    return sha256(job)


@dataclass(frozen=True)
class Order:
    """What all its jobs share. None is an option that was not given."""

    robot: Robot
    out: Path
    thresholds: Thresholds
    licence: str | None = None
    group: str | None = None
    skeletons: dict[str, Skeleton] = field(default_factory=dict)
    fps: float | None = None
    up: str | None = None
    redo: bool = False

    def rules(self) -> Rules:
        description = self.robot.description
        shape = description.model_dump_json(exclude={"model", "supervisor", "feedback", "chains"})
        identity = sha256_text(shape + sha256(self.robot.mjcf()))
        return Rules(robot=self.robot.name, robot_sha256=identity, screening=self.thresholds)

    def group_of(self, job: Job) -> str:
        return self.group or (job.resolve().parent.name if isinstance(job, Path) else job.kind)

    def options(self, job: Job) -> dict[str, Any]:
        if isinstance(job, Recipe):
            return asdict(job)
        maps = "".join(skeleton.model_dump_json() for skeleton in self.skeletons.values())
        return {"fps": self.fps, "up": self.up, "skeletons_sha256": sha256_text(maps)}

    def conflicts(self, known: Record) -> list[str]:
        """The options that a clip was made with, where this order says otherwise."""
        fps, up = known.options.get("fps"), known.options.get("up")
        is_bvh = known.source.lower().endswith(".bvh")
        pairs = {
            "--fps": (None if is_bvh or fps is None else self.fps, fps),
            "--up": (self.up, up),
            "--licence": (self.licence, known.licence),
            "--group": (self.group, known.group),
        }
        return [f"{flag} {old}" for flag, (new, old) in pairs.items() if new not in (None, old)]


def files_in(paths: Sequence[Path]) -> list[Path]:
    """Folders are searched to any depth, but for hidden files and libraries' own."""
    files: list[Path] = []
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        inside = sorted(path.rglob("*"))
        marked = {file.parent for file in inside if file.name in (MANIFEST, JOURNAL)}
        libraries = {folder for folder in marked if (folder / "clips").is_dir()}
        found = [
            file
            for file in inside
            if file.suffix.lower() in SUFFIXES
            and not any(part.startswith(".") for part in file.relative_to(path).parts)
            and libraries.isdisjoint(file.parents)
        ]
        files += found or [path]  # An empty folder is reported like a bad file.
    return list(dict.fromkeys(file.absolute() for file in files))
