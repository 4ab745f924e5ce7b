"""Rebuilds the config that a bag was recorded with.

The bag's settings are used to find files on this machine, and never to load a driver.
"""

import os
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from tendon_wbc import shipped
from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.files import read_yaml, sha256
from tendon_wbc.inference.backend import Backend
from tendon_wbc.inference.folders import MapperFolder, NoPolicy, Policy, PolicyFolder
from tendon_wbc.inference.model import folder_sha256
from tendon_wbc.motion import clip
from tendon_wbc.recording.reader import Bag
from tendon_wbc.robot.description import Robot, RobotDescription, SupervisorLimits
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.runtime.controller import ControllerConfig, Tracking
from tendon_wbc.runtime.excitation import Excitation, plan_excitation
from tendon_wbc.runtime.reference import ReferenceConfig, hangs_on_gantry
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.signals import Mapping
from tendon_wbc.transport import topics

CACHED_CLIPS = 8


@dataclass(frozen=True)
class Overrides:
    """What to use in place of what the bag names."""

    policy: str | None = None
    mapper: str | None = None
    mapping: Mapping | None = None
    backend: Backend | None = None
    robot: str | None = None
    model: str | None = None
    motion: list[str] = field(default_factory=list)


class RecordedRun:
    """Finds the files of a recorded run, and notes how they differ from those that it used."""

    def __init__(self, bag: Bag, overrides: Overrides) -> None:
        metadata = bag.metadata()
        self.path, self.run_id = bag.path, metadata.run_id
        self.settings = settings = metadata.settings(Settings)
        self.overrides, self._hashes = overrides, metadata.hashes
        if settings.excite and (overrides.mapper or overrides.mapping):
            raise InputError(f"{bag.path}: is an excitation, which has no mapping to replace")
        self.notes: list[str] = []
        """Warnings about differences from the recorded run, such as a file that has changed."""
        self.replaced = {"mapping"} if overrides.mapping else set()
        """The names of the parts that an override has replaced, such as "policy"."""
        if overrides.backend not in (None, settings.backend):
            self.replaced.add("backend")

        robot = self._robot(metadata.description)
        calibration, kinematics = metadata.calibration(robot), Kinematics(robot)
        policy: Policy | None = None
        reference = None
        if robot.is_fixed and not (overrides.policy or settings.policy):
            policy = NoPolicy(robot)
        elif overrides.policy or settings.runs_policy or "policy" in self._hashes:
            policy = PolicyFolder(self._model_folder(shipped.POLICIES, robot), robot)
        if policy and settings.runs_policy:
            hangs = hangs_on_gantry(settings, policy, robot)
            reference = ReferenceConfig(kinematics, policy, hangs)
        # A mapper's hash is no proof that it ran: a trial under OFF may name one and leave it idle.
        had_mapping_on = settings.mapping == "on" or not bag.missing([topics.COMMANDS["on"]])
        activity: Tracking | Excitation
        if settings.excite:
            activity = plan_excitation(settings, settings.seed, calibration, policy)
        else:
            activity = self._tracking(robot, policy, had_mapping_on)
        backend = overrides.backend or settings.backend
        self.config = ControllerConfig(
            kinematics, calibration, activity, policy, reference, backend
        )
        self.recorded_topics = topics.recorded(
            [source for source in self.config.sources if source != "on" or had_mapping_on]
        )

        self._motions = shipped.motions(robot.is_fixed)
        self._clip_paths = [self._motions.locate(name) for name in overrides.motion]
        self.unplayed_clips = {path.stem for path in self._clip_paths}
        self.find_clip = lru_cache(CACHED_CLIPS)(self._find_clip)

    def _robot(self, description: RobotDescription) -> Robot:
        """Return the bag's robot. `--robot` replaces only its supervisor's limits and its MJCF."""
        overrides, settings = self.overrides, self.settings
        model = settings.model
        if overrides.robot:
            path = shipped.ROBOTS.locate(overrides.robot)
            override = read_yaml(RobotDescription, path)
            self._note_changed_limits(description.supervisor, override.supervisor)
            description = description.model_copy(update={"supervisor": override.supervisor})
            model = str(path.parent / override.model) if override.model else model
        elif description.model and not (model or overrides.model):
            model = str(self._locate(shipped.ROBOTS, settings.robot).parent / description.model)
        model = overrides.model or model
        robot = Robot(description, Path(os.path.expanduser(model)) if model else None)
        is_requested = bool(overrides.model or overrides.robot)
        self._compare_hash("mjcf", robot.mjcf(), sha256(robot.mjcf()), is_requested)
        return robot

    def _note_changed_limits(self, recorded: SupervisorLimits, limits: SupervisorLimits) -> None:
        self.notes += [
            f"the supervisor's `{name}` is {value:g} in {self.overrides.robot}, and was "
            f"{getattr(recorded, name):g} in the recording"
            for name, value in limits
            if value != getattr(recorded, name)
        ]

    def _tracking(self, robot: Robot, policy: Policy | None, had_mapping_on: bool) -> Tracking:
        mapping = self.overrides.mapping or self.settings.mapping or "off"
        # A run with Mapping ON but no hash of a mapper used an external mapper node.
        has_mapper_hash = "mapper" in self._hashes
        needs_our_mapper = has_mapper_hash if had_mapping_on else (mapping == "on")
        if not (self.overrides.mapper or needs_our_mapper):
            return Tracking(mapping, has_external_mapper=had_mapping_on)
        mapper = MapperFolder(self._model_folder(shipped.MAPPERS, robot), robot)
        gains = policy or robot
        try:
            mapper.require_gains(gains.kp, gains.kd)
        except MismatchError as error:
            self.notes.append(str(error))
        return Tracking(mapping, mapper)

    def _model_folder(self, assets: shipped.AssetDirectory, robot: Robot) -> Path:
        """Return the folder of the run's policy or mapper."""
        kind = assets.kind
        folder = self._locate(assets, getattr(self.settings, kind) or robot.name)
        is_requested = bool(getattr(self.overrides, kind)) or kind not in self._hashes
        self._compare_hash(kind, folder, folder_sha256(folder), is_requested)
        return folder

    def _locate(self, assets: shipped.AssetDirectory, recorded_name: str) -> Path:
        if override := getattr(self.overrides, assets.kind):
            return assets.locate(override)
        try:
            return assets.locate(recorded_name)
        except InputError:
            raise InputError(
                f"{self.path}: needs the {assets.kind} {recorded_name}, which is not here; say "
                f"where it is with --{assets.kind}"
            ) from None

    def _find_clip(self, name: str) -> tuple[clip.Clip | None, bool]:
        """Return the clip that a `play` event names, and whether the bag has that file's hash."""
        self.unplayed_clips.discard(name)
        shipped_clips, policy = self._motions.entries(), self.config.policy
        default_path = policy.default_motion() if policy else None
        defaults = [default_path] if default_path else []
        playlist = [shipped_clips.get(m, Path(os.path.expanduser(m))) for m in self.settings.motion]
        candidates = [
            path
            for path in [*self._clip_paths, *playlist, *defaults, *shipped_clips.values()]
            if path.stem == name and os.path.isfile(path)
        ]
        if not candidates:
            return None, False
        hashes = [digest for key, digest in self._hashes.items() if key.startswith("motion ")]
        matching = [path for path in candidates if sha256(path) in hashes]
        path = (matching or candidates)[0]
        was_in_playlist = any(
            listed.stem == name and f"motion {number}" in self._hashes
            for number, listed in enumerate(playlist or defaults, 1)
        )
        if was_in_playlist and not matching and not self.settings.excite:
            self._note_changed(f"clip {name}", path)
        return clip.load(path, self.config.kinematics), bool(matching)

    def _compare_hash(self, what: str, path: Path, digest: str, is_requested: bool) -> None:
        """Count a file with another hash as replaced if the user asked for it, and else warn."""
        if digest == self._hashes.get(what):
            return
        if is_requested:
            self.replaced.add(what)
        else:
            self._note_changed(what, path)

    def _note_changed(self, what: str, path: Path) -> None:
        note = f"the {what} has changed since the recording: {path} has another hash"
        if note not in self.notes:
            self.notes.append(note)
