"""Keeps a real robot from playing a clip that has not passed its rehearsal in the simulator."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

from tendon_wbc import priority, shipped
from tendon_wbc.errors import RefusedError
from tendon_wbc.files import Schema, atomic_replace, cache_folder, read_json, sha256, sha256_text
from tendon_wbc.inference.folders import PolicyFolder
from tendon_wbc.inference.model import folder_sha256
from tendon_wbc.runtime.reference import ReferenceConfig
from tendon_wbc.runtime.settings import PolicySettings, ReferenceSettings
from tendon_wbc.signals import Mapping


class RehearsalVerdict(Schema):
    """Why the simulated robot failed in a clip, or None if it ended standing every time."""

    failure: str | None


class VerdictStore:
    """The stored verdicts of one policy on one robot, each under a hash of all it depends on."""

    def __init__(self, reference: ReferenceConfig) -> None:
        robot = reference.kinematics.robot
        assert isinstance(reference.policy, PolicyFolder)
        self._hashes = [
            folder_sha256(reference.policy.path),
            sha256_text(robot.description.model_dump_json()),
            sha256(robot.mjcf()),
        ]

    def load(self, clip_path: Path, mapping: Mapping) -> RehearsalVerdict | None:
        file = self._file(clip_path, mapping)
        return read_json(RehearsalVerdict, file) if file.exists() else None

    def save(self, clip_path: Path, mapping: Mapping, verdict: RehearsalVerdict) -> None:
        file = self._file(clip_path, mapping)
        file.parent.mkdir(parents=True, exist_ok=True)
        with atomic_replace(file) as scratch:
            scratch.write_text(verdict.model_dump_json(), "utf-8")

    def _file(self, clip_path: Path, mapping: Mapping) -> Path:
        key = json.dumps([*self._hashes, sha256(clip_path), mapping, _simulator_hash()])
        return cache_folder() / "rehearsals" / f"{sha256_text(key)}.json"


def _say_rehearsing(name: str) -> None:
    print(f"Rehearsing {name} in the simulator.", file=sys.stderr, flush=True)


class RehearsalGate:
    """Lets a clip through once it has passed its rehearsal.

    No rehearsal is needed in simulation, or for a robot that cannot fall.
    """

    def __init__(self, settings: ReferenceSettings, reference: ReferenceConfig) -> None:
        self._settings = settings
        is_needed = settings.hardware and settings.rehearse and reference.can_fall
        self._verdicts = VerdictStore(reference) if is_needed else None

    def require_passed(
        self,
        paths: Iterable[Path],
        mapping: Mapping,
        announce: Callable[[str], None] = _say_rehearsing,
    ) -> None:
        """Raise `RefusedError` unless each clip passes its rehearsal under this mapping.

        A clip with no stored verdict is rehearsed now, in a process of low priority. The calling
        thread waits seconds for that, so `announce` is first given the clip's name.
        """
        if self._verdicts is None:
            return
        for path in paths:
            verdict, error = self._verdicts.load(path, mapping), ""
            if verdict is None:
                announce(path.stem)
                error = self._rehearse_in_background(path, mapping)
                verdict = self._verdicts.load(path, mapping)
            if verdict is None:
                cause = error or "the policy, the robot or this software has changed since launch"
                raise RefusedError(f"{path.stem} could not be rehearsed: {cause}")
            if verdict.failure:
                raise RefusedError(
                    f"{path.stem} fails in the simulator with the mapping {mapping}: "
                    f"{verdict.failure}. To play it all the same, force the goal or launch with "
                    "rehearse:=false"
                )

    def _rehearse_in_background(self, path: Path, mapping: Mapping) -> str:
        """Run `tendon rehearse`, and return the last line of its errors."""
        names = set(PolicySettings.model_fields)
        values = self._settings.model_dump(include=names, exclude_none=True) | {"mapping": mapping}
        options = [f"--{name}={value}" for name, value in values.items()]
        command = [sys.executable, "-m", "tendon_wbc", "rehearse", *options, str(path.absolute())]
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as process:
            priority.lower_priority(process.pid)
            return process.communicate()[1].strip().rpartition("\n")[2]


@cache
def _simulator_hash() -> str:
    """Return a hash of the library's code, and of the shipped files that stand in for a robot."""
    files = [*Path(shipped.__file__).parent.rglob("*.py"), shipped.PLANTS.locate("tendon")]
    files += shipped.CALIBRATIONS.entries().values()
    files += [file for folder in shipped.MAPPERS.entries().values() for file in folder.iterdir()]
    return sha256(*sorted(files))
