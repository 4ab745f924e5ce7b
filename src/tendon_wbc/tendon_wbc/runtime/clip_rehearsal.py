"""Plays a clip on the simulated robot before a real one may, and remembers the verdict."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tendon_wbc import priority, shipped
from tendon_wbc.errors import InputError, RefusedError
from tendon_wbc.evaluation.playback import PlaybackMonitor
from tendon_wbc.files import Schema, cache_folder, read_json, replaced, sha256, sha256_text
from tendon_wbc.motion import clip
from tendon_wbc.runtime.assembly import Assembly
from tendon_wbc.runtime.loop import Loop
from tendon_wbc.runtime.settings import NO_MOTION, Settings
from tendon_wbc.signals import PERIOD_S, Mapping, ReferenceCommand, ticks


class Condition(NamedTuple):
    """The simulated robot of one attempt."""

    unit: int
    delay_ms: float
    push: float


CONDITIONS = (
    Condition(unit=1, delay_ms=5.0, push=0.0),
    Condition(unit=2, delay_ms=10.0, push=0.1),
    Condition(unit=1, delay_ms=15.0, push=0.1),
)
"""A clip passes if it completes under each. They differ, since the real robot is like none."""
STAND_BEFORE_TICKS = ticks(0.5)
LONGEST_RUN_S = 86_400


class RehearsalVerdict(Schema):
    """Why the simulated robot failed in a clip, or None if it ended standing every time."""

    failure: str | None


def rehearse(controller: Assembly, path: Path, mapping: Mapping) -> RehearsalVerdict:
    """Play the clip from standing under each of `CONDITIONS`, and store the verdict."""
    if not controller.balances:
        raise InputError("the policy does not balance, so the robot hangs and cannot fall")
    motion = clip.load(path, controller.kinematics)
    verdict_file = _verdict_file(controller, path, mapping)
    stand_in, failure = _stand_in(controller.settings, mapping), None
    for seed, condition in enumerate(CONDITIONS):
        if failure := _attempt(stand_in.changed(seed=seed, **condition._asdict()), motion):
            break
    verdict = RehearsalVerdict(failure=failure)
    verdict_file.parent.mkdir(parents=True, exist_ok=True)
    with replaced(verdict_file) as scratch:
        scratch.write_text(verdict.model_dump_json(), "utf-8")
    return verdict


def _say_rehearsing(name: str) -> None:
    print(f"Rehearsing {name} in the simulator.", file=sys.stderr, flush=True)


def require_rehearsed(
    controller: Assembly,
    paths: Iterable[Path],
    mapping: Mapping,
    announce: Callable[[str], None] = _say_rehearsing,
) -> None:
    """On hardware, raise `RefusedError` unless each clip has passed its rehearsal.

    A clip with no stored verdict is rehearsed now, in a process of low priority. That takes
    seconds, for which the calling thread only waits, so `announce` is first given the clip's name.
    """
    settings = controller.settings
    if not (settings.hardware and settings.rehearse and controller.balances):
        return
    for path in paths:
        verdict_file = _verdict_file(controller, path, mapping)
        if not verdict_file.exists():
            announce(path.stem)
            errors = _rehearse_in_background(settings, path, mapping)
            if not verdict_file.exists():
                cause = errors or "the policy, the robot or this software has changed since launch"
                raise RefusedError(f"{path.stem} could not be rehearsed: {cause}")
        if failure := read_json(RehearsalVerdict, verdict_file).failure:
            raise RefusedError(
                f"{path.stem} fails in the simulator with the mapping {mapping}: {failure}. To "
                "play it all the same, force the goal or launch with rehearse:=false"
            )


def _stand_in(settings: Settings, mapping: Mapping) -> Settings:
    """Return the settings of a simulated run that is like this robot under this mapping.

    A real robot's mapper does not fit simulated cables. The shipped mapper stands in for it, or,
    where none fits, the rigid robot that a good mapper imitates.
    """
    files = settings.model_dump(include={"robot", "model", "policy"})
    simulated = Settings(**files, motion=[NO_MOTION], seconds=LONGEST_RUN_S)
    if mapping == "on" and Assembly(simulated).mapper is None:
        return simulated.changed(plant="rigid")
    return simulated.changed(mapping=mapping)


def _attempt(settings: Settings, motion: clip.Clip) -> str | None:
    """Stand, request the clip, and return why the robot does not end standing, if it does not."""
    assembly = Assembly(settings)
    assembly.drop_idle_mapper()
    monitor, reference = PlaybackMonitor(assembly.kinematics), assembly.reference

    def judge(command: ReferenceCommand) -> None:
        # As on hardware, heights are unknown: a hand that is too low is not a fall.
        sensors = replace(command.state.sensors, root_pos_w=np.empty(0))
        as_measured = replace(command, state=replace(command.state, sensors=sensors))
        has_ended = reference.is_standing and command.state.tick > STAND_BEFORE_TICKS
        monitor.update(as_measured, has_ended)

    loop = Loop(assembly, watch=judge)
    while not (monitor.completed or monitor.failure):
        if loop.run.ticks == STAND_BEFORE_TICKS:
            reference.play(motion)
        loop.tick()
    if monitor.completed:
        return None
    cause = loop.run.bridge.supervisor.state.cause or monitor.failure
    seconds = max(loop.run.ticks - STAND_BEFORE_TICKS, 0) * PERIOD_S
    return f"{cause}, {seconds:.1f} s after the request"


def _rehearse_in_background(settings: Settings, path: Path, mapping: Mapping) -> str:
    """Run `tendon rehearse`, and return the last line of its errors."""
    files = settings.model_dump(include={"robot", "model", "policy"}, exclude_none=True)
    options = [f"--{name}={value}" for name, value in (files | {"mapping": mapping}).items()]
    command = [sys.executable, "-m", "tendon_wbc", "rehearse", *options, str(path.absolute())]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        priority.lower_priority(process.pid)
        return process.communicate()[1].strip().rpartition("\n")[2]


def _verdict_file(controller: Assembly, path: Path, mapping: Mapping) -> Path:
    """Return where the verdict is stored, under a hash of all that it depends on."""
    hashes = [controller.hashes[name] for name in ("policy", "robot description", "mjcf")]
    key = json.dumps([*hashes, sha256(path), mapping, _simulator_hash()])
    return cache_folder() / "rehearsals" / f"{sha256_text(key)}.json"


@cache
def _simulator_hash() -> str:
    """Return a hash of the library's code, and of the shipped files that stand in for a robot."""
    files = [*Path(shipped.__file__).parent.rglob("*.py"), shipped.PLANTS.locate("tendon")]
    files += shipped.CALIBRATIONS.entries().values()
    files += [file for folder in shipped.MAPPERS.entries().values() for file in folder.iterdir()]
    return sha256(*sorted(files))
