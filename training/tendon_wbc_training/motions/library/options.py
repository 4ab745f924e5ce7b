"""The options of one command that adds to a library."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from tendon_wbc.files import sha256, sha256_text
from tendon_wbc.robot.description import Robot
from tendon_wbc_training.motions.generate.recipes import ClipRecipe
from tendon_wbc_training.motions.library.manifest import ClipRecord, LibraryRules
from tendon_wbc_training.motions.library.sources import ClipSource
from tendon_wbc_training.motions.screening import ScreeningThresholds
from tendon_wbc_training.motions.skeleton import Skeleton


@dataclass(frozen=True)
class BuildOptions:
    """The options that apply to all sources of one command. Those left out by the user are None."""

    robot: Robot
    out: Path
    thresholds: ScreeningThresholds
    licence: str | None = None
    group: str | None = None
    skeletons: dict[str, Skeleton] = field(default_factory=dict)
    fps: float | None = None
    up: str | None = None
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
        return source.resolve().parent.name if isinstance(source, Path) else source.kind

    def recorded_options(self, source: ClipSource) -> dict[str, Any]:
        """Return the `options` of the record of this source's clip."""
        if isinstance(source, ClipRecipe):
            return asdict(source)
        maps = "".join(skeleton.model_dump_json() for skeleton in self.skeletons.values())
        return {"fps": self.fps, "up": self.up, "skeletons_sha256": sha256_text(maps)}

    def conflicts_with(self, record: ClipRecord) -> list[str]:
        """Return the flags and values that a clip was made with, where these options differ."""
        recorded_fps = record.options.get("fps")
        states_its_rate = recorded_fps is None or record.source.lower().endswith(".bvh")
        comparisons = [
            ("--fps", None if states_its_rate else self.fps, recorded_fps),
            ("--up", self.up, record.options.get("up")),
            ("--licence", self.licence, record.licence),
            ("--group", self.group, record.group),
        ]
        return [
            f"{flag} {recorded}"
            for flag, requested, recorded in comparisons
            if requested is not None and requested != recorded
        ]
