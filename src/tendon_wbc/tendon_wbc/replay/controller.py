"""The stages that a bag was made with. Its settings name files here, and never a driver."""

import json
import os
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from tendon_wbc import shipped
from tendon_wbc.control.mapper import MapperStage
from tendon_wbc.control.policy import PolicyStage
from tendon_wbc.errors import InputError, TendonError
from tendon_wbc.files import parse, sha256
from tendon_wbc.inference import model
from tendon_wbc.inference.backend import Backend
from tendon_wbc.inference.manifest import MapperManifest, PolicyManifest
from tendon_wbc.motion import clip
from tendon_wbc.recording.reader import Bag
from tendon_wbc.robot.calibration import Calibration, CalibrationFile
from tendon_wbc.robot.description import Robot, RobotDescription
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.runtime import parts
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.signals import Mapping
from tendon_wbc.transport import topics

KEPT_CLIPS = 8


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


class Controller:
    def __init__(self, bag: Bag, given: Overrides) -> None:
        info, self.path, self._given = bag.info(), bag.path, given
        self.run_id = info.run_id
        recorded, self._hashes = json.loads(info.settings_json), json.loads(info.sha256_json)
        known = {name: recorded[name] for name in Settings.model_fields if name in recorded}
        self.settings = settings = parse(Settings, known, f"{bag.path}'s settings")
        if settings.excite and (given.mapper or given.mapping):
            raise InputError(f"{bag.path}: is an excitation, which has no mapping to replace")
        self.sources = settings.sources(settings.mapping == "on" or _has_mapping_on(bag))

        self.notes: list[str] = []
        self.changed = {"mapping"} if given.mapping else set()
        """What differs from the recorded run because it was asked to."""
        if given.backend not in (None, settings.backend):
            self.changed.add("backend")
        description = parse(RobotDescription, json.loads(info.description_json), bag.path)
        self.robot = robot = Robot(description, self._mjcf(description))
        stored = parse(CalibrationFile, json.loads(info.calibration_json), bag.path)
        self.calibration = Calibration.bind(stored, robot, bag.path)
        self.kinematics = Kinematics(robot)
        self._compare("mjcf", robot.mjcf(), sha256(robot.mjcf()), bool(given.model or given.robot))

        self.policy_model = self.policy = self.mapper = None
        if given.policy or settings.runs_policy or "policy" in self._hashes:
            self.policy_model = self._load(PolicyManifest, shipped.POLICIES)
            self.policy = PolicyStage(self.policy_model, robot)
        ours = "mapper" in self._hashes if "on" in self.sources else given.mapping == "on"
        if given.mapper or ours:
            self.mapper = MapperStage(self._load(MapperManifest, shipped.MAPPERS), robot)
        if self.mapper and self.policy:
            try:
                self.mapper.require_gains(self.policy.kp, self.policy.kd)
            except TendonError as error:
                self.notes.append(str(error))
        self.excitation = None
        if settings.excite:
            self.excitation = parts.excitation(settings, self.calibration, self.policy)
        default_pos = (self.policy or robot).default_pos
        self.standing = parts.standing(self.policy_model, default_pos, self.kinematics)
        self.takes_steps = parts.takes_steps(settings, self.policy_model)
        self._motions = [shipped.MOTIONS.locate(name) for name in given.motion]
        self.unplayed = {path.stem for path in self._motions}
        self.clip = lru_cache(KEPT_CLIPS)(self._clip)

    def _clip(self, name: str) -> tuple[clip.Clip | None, bool]:
        """The clip that a `play` names, and whether the bag has a hash for the one it played."""
        self.unplayed.discard(name)
        entries, own = shipped.MOTIONS.entries(), parts.own_motion(self.policy_model)
        listed = [entries.get(one, Path(os.path.expanduser(one))) for one in self.settings.motion]
        places = [*self._motions, *listed, *filter(None, [own]), *entries.values()]
        found = [path for path in places if path.stem == name and os.path.isfile(path)]
        if not found:
            return None, False
        numbered = enumerate(listed or filter(None, [own]), 1)
        keys = [f"motion {k}" for k, path in numbered if path.stem == name]
        hashes = [value for key, value in self._hashes.items() if key.startswith("motion ")]
        path = next((path for path in found if sha256(path) in hashes), found[0])
        known = sha256(path) in hashes
        if not known and not self.settings.excite and keys and keys[0] in self._hashes:
            self._note_changed(f"clip {name}", path)
        return clip.load(path, self.kinematics), known

    def _mjcf(self, description: RobotDescription) -> Path | None:
        given, settings = self._given, self.settings
        if named := given.model or (not given.robot and settings.model):
            return Path(os.path.expanduser(named))
        if not description.model:
            return Path(settings.model) if settings.model else None
        return self._locate(shipped.ROBOTS, settings.robot).parent / description.model

    def _load(self, kind: type[model.Manifest], shelf: shipped.AssetDirectory) -> model.Model[Any]:
        named = getattr(self.settings, shelf.kind) or self.robot.name
        backend = self._given.backend or self.settings.backend
        loaded = model.load(kind, self._locate(shelf, named), backend)
        asked = bool(getattr(self._given, shelf.kind)) or shelf.kind not in self._hashes
        self._compare(shelf.kind, loaded.folder, loaded.sha256(), asked)
        return loaded

    def _locate(self, shelf: shipped.AssetDirectory, named: str) -> Path:
        if given := getattr(self._given, shelf.kind):
            return shelf.locate(given)
        try:
            return shelf.locate(named)
        except InputError:
            raise InputError(
                f"{self.path}: needs the {shelf.kind} {named}, which is not here; say where it "
                f"is with --{shelf.kind}"
            ) from None

    def _compare(self, what: str, path: Path, digest: str, asked: bool) -> None:
        if digest != self._hashes.get(what):
            if asked:
                self.changed.add(what)
            else:
                self._note_changed(what, path)

    def _note_changed(self, what: str, path: Path) -> None:
        note = f"the {what} has changed since the recording: {path} has another hash"
        self.notes += [note] * (note not in self.notes)


def _has_mapping_on(bag: Bag) -> bool:
    """A trial under OFF has the hash of a mapper that it did not run."""
    try:
        bag.require([topics.COMMANDS["on"]])
    except InputError:
        return False
    return True
