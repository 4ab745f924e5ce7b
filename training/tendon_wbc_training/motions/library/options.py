"""The options of one command that adds to a library."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from tendon_wbc.files import sha256, sha256_text
from tendon_wbc.robot.description import Robot
from tendon_wbc_training.motions.formats.takes import path_of
from tendon_wbc_training.motions.generate.recipes import ClipRecipe
from tendon_wbc_training.motions.library.manifest import ClipRecord, LibraryRules
from tendon_wbc_training.motions.library.sources import ClipSource
from tendon_wbc_training.motions.reading import ReadOptions
from tendon_wbc_training.motions.screening import ScreeningThresholds
from tendon_wbc_training.motions.skeleton import Skeleton
from tendon_wbc_training.motions.source_frames import is_same_rate


@dataclass(frozen=True)
class BuildOptions:
    """The options that apply to all sources of one command. Those left out by the user are None."""

    robot: Robot
    out: Path
    thresholds: ScreeningThresholds
    licence: str | None = None
    group: str | None = None
    skeletons: dict[str, Skeleton] = field(default_factory=dict)
    reading: ReadOptions = field(default_factory=ReadOptions)
    redo: bool = False

    def rules(self) -> LibraryRules:
        """Return the rules that a library must have for these options to add to it."""
        no_effect_on_clips = {"model", "supervisor", "feedback", "chains"}
        description = self.robot.description.model_dump_json(exclude=no_effect_on_clips)
        return LibraryRules(
            robot=self.robot.name,
            robot_sha256=sha256_text(description + sha256(self.robot.mjcf())),
            screening=self.thresholds,
        )

    def group_of(self, source: ClipSource) -> str:
        """Return a clip's group: the user's, or else a file's folder or a recipe's kind."""
        if self.group:
            return self.group
        if isinstance(source, ClipRecipe):
            return source.kind
        return path_of(source).resolve().parent.name

    def recorded_options(self, source: ClipSource) -> dict[str, Any]:
        """Return the `options` of the record of this source's clip."""
        if isinstance(source, ClipRecipe):
            return asdict(source)
        maps = "".join(skeleton.model_dump_json() for skeleton in self.skeletons.values())
        return asdict(self.reading) | {"skeletons_sha256": sha256_text(maps)}

    def conflicts_with(self, record: ClipRecord) -> list[str]:
        """Return the flags and values that a clip was made with, where these options differ."""
        reading, made_with = self.reading, record.options
        fps = None if _states_its_rate(record) else reading.fps
        comparisons = [
            ("--fps", fps, made_with.get("force_fps") or made_with.get("fps")),
            ("--force-fps", reading.force_fps, made_with.get("force_fps")),
            ("--up", reading.up, made_with.get("up")),
            ("--quaternion", reading.quaternion, made_with.get("quaternion")),
            ("--licence", self.licence, record.licence),
            ("--group", self.group, record.group),
        ]
        return [
            f"no {flag}" if recorded is None else f"{flag} {recorded}"
            for flag, requested, recorded in comparisons
            if requested is not None and requested != recorded
        ]

    def warnings_for(self, record: ClipRecord) -> list[str]:
        """Return a clip's own warnings, and one more if `--fps` had no effect on it."""
        fps, frames = self.reading.fps, record.source_frames
        if fps is None or not _states_its_rate(record):
            return record.warnings
        if frames and is_same_rate(fps, frames.fps):
            return record.warnings
        rate = f"{frames.stated_fps:.4g} fps" if frames else "its own rate"
        ignored = f"states {rate}, so --fps {fps:g} was ignored; --force-fps overrides a wrong rate"
        return [*record.warnings, ignored]


def _states_its_rate(record: ClipRecord) -> bool:
    """Return whether a clip's source states its rate, as far as the record shows."""
    if record.source_frames:
        return record.source_frames.stated_fps is not None
    return record.options.get("fps") is None or record.source.lower().endswith(".bvh")
