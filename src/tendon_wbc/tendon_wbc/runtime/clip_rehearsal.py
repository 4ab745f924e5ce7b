"""Plays a clip on the simulated robot before a real one may, and remembers the verdict."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.evaluation.playback import PlaybackMonitor
from tendon_wbc.motion import clip
from tendon_wbc.runtime.config import RunConfig, resolve
from tendon_wbc.runtime.controller import Controller
from tendon_wbc.runtime.loop import Loop
from tendon_wbc.runtime.rehearsal_gate import RehearsalVerdict, VerdictStore
from tendon_wbc.runtime.settings import MAX_RUN_S, NO_MOTION, PolicySettings, Settings
from tendon_wbc.signals import PERIOD_S, Mapping, ReferenceCommand, ticks


class RehearsalCondition(NamedTuple):
    """The simulated robot of one attempt."""

    unit: int
    delay_ms: float
    push: float


CONDITIONS = (
    RehearsalCondition(unit=1, delay_ms=5.0, push=0.0),
    RehearsalCondition(unit=2, delay_ms=10.0, push=0.1),
    RehearsalCondition(unit=1, delay_ms=15.0, push=0.1),
)
"""A clip must complete under each. They vary, since no one simulation matches the real robot."""
STAND_BEFORE_TICKS = ticks(0.5)


def rehearse(settings: PolicySettings, path: Path, mapping: Mapping) -> RehearsalVerdict:
    """Play the clip from standing under each of `CONDITIONS`, and store the verdict."""
    config = _simulated_config(settings, mapping)
    if config.robot.is_fixed:
        raise InputError(
            f"{config.robot.name} has a fixed base and cannot fall; to try a trajectory in the "
            "simulator, use `tendon run --motion`"
        )
    if config.reference is None or config.hangs:
        raise InputError("the policy does not balance, so the robot hangs and cannot fall")
    motion, verdicts = clip.load(path, config.kinematics), VerdictStore(config.reference)
    controller, failure = Controller.build(config.without_idle_mapper()), None
    for seed, condition in enumerate(CONDITIONS):
        config = resolve(config.settings.changed(seed=seed, **condition._asdict()))
        if failure := _attempt(config, controller.for_next_run(config), motion):
            break
    verdict = RehearsalVerdict(failure=failure)
    verdicts.save(path, mapping, verdict)
    return verdict


def _simulated_config(settings: PolicySettings, mapping: Mapping) -> RunConfig:
    """Return the config of a simulated run that is like this robot under this mapping.

    A real robot's mapper does not fit simulated cables. The shipped mapper is used instead. If
    none fits this robot, the run uses rigid joints, which is what a good mapper imitates.
    """
    policy_settings = settings.model_dump(include={*PolicySettings.model_fields})
    simulated = Settings(**policy_settings, motion=[NO_MOTION], seconds=MAX_RUN_S)
    if mapping == "on" and resolve(simulated).mapper is None:
        return resolve(simulated.changed(plant="rigid"))
    return resolve(simulated.changed(mapping=mapping))


def _attempt(config: RunConfig, controller: Controller, motion: clip.Clip) -> str | None:
    """Play the clip from standing. Return the cause of its failure, or None if it completes."""
    monitor, reference = PlaybackMonitor(config.kinematics), controller.reference
    assert reference

    def judge(command: ReferenceCommand) -> None:
        # As on hardware, heights are unknown: a hand that is too low is not a fall.
        sensors = replace(command.state.sensors, root_pos_w=np.empty(0))
        as_measured = replace(command, state=replace(command.state, sensors=sensors))
        has_ended = reference.is_standing and command.state.tick > STAND_BEFORE_TICKS
        monitor.update(as_measured, has_ended)

    loop = Loop(config, on_reference=judge, controller=controller)
    while not (monitor.completed or monitor.failure):
        if loop.run.ticks == STAND_BEFORE_TICKS:
            reference.play(motion)
        loop.tick()
    if monitor.completed:
        return None
    cause = loop.run.bridge.supervisor.state.cause or monitor.failure
    seconds = max(loop.run.ticks - STAND_BEFORE_TICKS, 0) * PERIOD_S
    return f"{cause}, {seconds:.1f} s after the request"
