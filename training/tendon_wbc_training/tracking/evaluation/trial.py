"""One trial: a clip played through the deployed stages, from its first state or from standing."""

from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np

from tendon_wbc.control.mapper import MapperStage
from tendon_wbc.inference.manifest import PolicyManifest
from tendon_wbc.inference.model import Model
from tendon_wbc.motion import clip
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.runtime.assembly import Assembly
from tendon_wbc.runtime.loop import Loop
from tendon_wbc.runtime.run import RunResult
from tendon_wbc.runtime.settings import NO_MOTION, Settings
from tendon_wbc.signals import PERIOD_S, RATE_HZ, Array, Frame, ReferenceCommand, ticks
from tendon_wbc_training.tracking.evaluation.clips import Case
from tendon_wbc_training.tracking.evaluation.metrics import Figures, errors, gait
from tendon_wbc_training.tracking.evaluation.state_log import StateLog

Start = Literal["first-state", "standing"]
STARTS: tuple[Start, ...] = get_args(Start)
Phase = Literal["way in", "clip", "way out", "standing"]

STAND_BEFORE_TICKS = ticks(0.5)
STAND_AFTER_TICKS = ticks(1.5)
TIMEOUT_S = 60.0
"""A trial from standing fails if it lasts this much longer than its clip."""


@dataclass(frozen=True)
class Failure:
    """Why and when a trial failed.

    `clip_time_s` is the time in the clip: 0 before the clip, and that of its last frame after it.
    `trial_time_s` is counted from the trial's first tick.
    """

    cause: str
    phase: Phase
    clip_time_s: float
    trial_time_s: float


@dataclass(frozen=True)
class Attempt:
    """The outcome of one trial, which lasted `seconds`.

    Only a trial from the first state has `figures`. They cover the frames before any failure.
    """

    case: Case
    seed: int
    start: Start
    seconds: float
    failure: Failure | None
    figures: Figures = field(default_factory=dict)


def load_controller(settings: Settings) -> Assembly:
    """Return the controller that the settings describe, for many trials to share."""
    controller = Assembly(settings.changed(motion=[NO_MOTION]))
    controller.drop_idle_mapper()
    return controller


def attempt(
    case: Case, settings: Settings, start: Start = "first-state", controller: Assembly | None = None
) -> Attempt:
    """Play the case's clip once with `settings.seed`, and return the outcome.

    A `controller` from `load_controller`, for the same settings but for the seed, saves loading
    the policy, the mapper and the calibration again.
    """
    controller = controller or load_controller(settings)
    if start == "standing":
        return _from_standing(case, settings, controller)
    return _from_first_state(case, settings, controller)


def _from_first_state(case: Case, settings: Settings, controller: Assembly) -> Attempt:
    """Set the robot down in the clip's first pose and velocity, and play to the clip's end."""
    assembly = _TrialAssembly(settings.changed(motion=[str(case.path.absolute())]), controller)
    references: list[Frame] = []
    actions: list[Array] = []

    def log(command: ReferenceCommand) -> None:
        assert assembly.policy
        if command.in_clip and not loop.run.referee.failure:
            references.append(command.frame)
            actions.append(assembly.policy.last_action)
            states.append()

    loop = Loop(assembly, watch=log)
    states = StateLog(assembly.robot, loop.driver.model, loop.driver.data)
    result = loop.finish()

    figures: Figures = {}
    if references:
        now = states.frames()
        ref = Frame(*(np.array([getattr(row, name) for row in references]) for name in clip.FIELDS))
        figures = {"joint_mae": result.joint_mae}
        figures |= errors(assembly.robot, now, ref, np.array(actions))
        figures |= gait(assembly.robot, now, ref)
    failure = None
    if result.reason:
        failure = Failure(result.reason, "clip", _last_tick_s(result), _last_tick_s(result))
    return Attempt(case, settings.seed, "first-state", result.ticks * PERIOD_S, failure, figures)


def _from_standing(case: Case, settings: Settings, controller: Assembly) -> Attempt:
    """Stand, request the clip as a user does, and go on until the robot has stood again."""
    motion = clip.load(case.path, controller.kinematics)
    limit_s = len(motion) * PERIOD_S + TIMEOUT_S
    assembly = _TrialAssembly(settings.changed(motion=[NO_MOTION], seconds=limit_s), controller)
    progress = _Progress(len(motion))
    loop = Loop(
        assembly, watch=lambda command: progress.update(command, assembly.reference.is_standing)
    )
    run = loop.run
    while not run.over() and progress.ticks_standing_after < STAND_AFTER_TICKS:
        if run.ticks == STAND_BEFORE_TICKS:
            assembly.reference.play(motion)
        loop.tick()

    result, failure = run.result(), None
    if run.over():
        cause = result.reason or "the reference did not return to standing"
        failure = Failure(cause, progress.phase, progress.clip_time_s, _last_tick_s(result))
    return Attempt(case, settings.seed, "standing", result.ticks * PERIOD_S, failure)


def _last_tick_s(result: RunResult) -> float:
    return (result.ticks - 1) / RATE_HZ


class _Progress:
    """How far a trial from standing has come."""

    def __init__(self, clip_frames: int) -> None:
        self.phase: Phase = "standing"
        self.clip_time_s = 0.0
        self.ticks_standing_after = 0
        self._last_frame = clip_frames - 1
        self._clip_start: int | None = None

    def update(self, command: ReferenceCommand, is_standing: bool) -> None:
        """Take in one tick's reference, and whether the reference stage was standing at it."""
        state = command.state
        if command.in_clip and self._clip_start is None:
            self._clip_start = state.tick
        if self._clip_start is not None:
            self.clip_time_s = min(state.tick - self._clip_start, self._last_frame) / RATE_HZ
        if state.mode != "active" or state.fallback:
            # The supervisor has cancelled the clip. The failure belongs to the phase before that.
            return
        if command.in_clip:
            self.phase = "clip"
        elif not is_standing:
            self.phase = "way in" if self._clip_start is None else "way out"
        else:
            self.phase = "standing"
            if self._clip_start is not None:
                self.ticks_standing_after += 1


class _TrialAssembly(Assembly):
    """An assembly that takes its policy model, mapper and calibration from a loaded controller.

    The mapper is the only one of them with a memory, and it starts afresh at a run's first tick.
    """

    def __init__(self, settings: Settings, controller: Assembly) -> None:
        self._controller = controller
        super().__init__(settings)

    def _load_policy(self) -> Model[PolicyManifest] | None:
        return self._controller.policy_model

    def _load_mapper(self) -> MapperStage | None:
        return self._controller.mapper

    def _load_calibration(self) -> tuple[Calibration, str]:
        return self._controller.calibration, self._controller.calibration_name
