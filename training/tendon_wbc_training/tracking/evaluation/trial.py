"""One trial: a clip played through the deployed stages, from its first state or from standing."""

from dataclasses import dataclass, field, replace
from typing import Literal, get_args

import numpy as np

from tendon_wbc.control.policy import PolicyStage
from tendon_wbc.motion.clip import FIELDS
from tendon_wbc.motion.clip import load as load_clip
from tendon_wbc.runtime.config import RunConfig, resolve
from tendon_wbc.runtime.controller import Controller
from tendon_wbc.runtime.loop import Loop
from tendon_wbc.runtime.run import RunResult
from tendon_wbc.runtime.settings import NO_MOTION, Settings
from tendon_wbc.signals import PERIOD_S, RATE_HZ, Array, Frame, ReferenceCommand, ticks
from tendon_wbc_training.tracking.evaluation.clips import EvaluationClip
from tendon_wbc_training.tracking.evaluation.metrics import Figures, errors, gait
from tendon_wbc_training.tracking.evaluation.state_log import StateLog

Start = Literal["first-state", "standing"]
STARTS: tuple[Start, ...] = get_args(Start)
Phase = Literal["way in", "clip", "way out", "standing"]
"""Where a trial is. The ways in and out are the transitions between standing and the clip."""

STAND_BEFORE_TICKS = ticks(0.5)
STAND_AFTER_TICKS = ticks(1.5)
TIMEOUT_S = 60.0
"""A trial from standing fails if it lasts this much longer than its clip."""


@dataclass(frozen=True)
class TrialFailure:
    """Why and when a trial failed.

    `clip_time_s` is the time in the clip: 0 before the clip, and that of its last frame after it.
    `trial_time_s` is counted from the trial's first tick.
    """

    cause: str
    phase: Phase
    clip_time_s: float
    trial_time_s: float


@dataclass(frozen=True)
class TrialOutcome:
    """The outcome of one trial, which lasted `seconds`.

    Only a trial from the first state has `figures`. They cover the frames before any failure.
    """

    clip: EvaluationClip
    seed: int
    start: Start
    seconds: float
    failure: TrialFailure | None
    figures: Figures = field(default_factory=dict)


def standing_config(settings: Settings) -> RunConfig:
    """Return the config of a run that stands, and has no mapper unless it is under Mapping ON."""
    return resolve(settings.changed(motion=[NO_MOTION])).without_idle_mapper()


def run_trial(
    clip: EvaluationClip,
    settings: Settings,
    start: Start = "first-state",
    template: Controller | None = None,
) -> TrialOutcome:
    """Play the clip once with `settings.seed`, and return the outcome.

    To save loading the networks again, pass as `template` a controller whose settings differ only
    in the seed.
    """
    template = template or Controller.build(standing_config(settings))
    if start == "standing":
        return _from_standing(clip, settings, template)
    return _from_first_state(clip, settings, template)


def _from_first_state(
    clip: EvaluationClip, settings: Settings, template: Controller
) -> TrialOutcome:
    """Set the robot down in the clip's first pose and velocity, and play to the clip's end."""
    config = resolve(settings.changed(motion=[str(clip.path.absolute())]))
    controller = template.for_next_run(config)
    references: list[Frame] = []
    actions: list[Array] = []

    def log_tick(command: ReferenceCommand) -> None:
        assert isinstance(controller.policy, PolicyStage)
        if command.in_clip and not loop.run.evaluator.failure:
            references.append(command.frame)
            actions.append(controller.policy.last_action)
            state_log.append()

    loop = Loop(config, on_reference=log_tick, controller=controller)
    state_log = StateLog(config.robot, loop.driver.model, loop.driver.data)
    result = loop.run_to_end()

    figures: Figures = {}
    if references:
        measured = state_log.frames()
        reference = _stacked(references)
        figures = {"joint_mae": result.joint_mae}
        figures |= errors(config.robot, measured, reference, np.array(actions))
        figures |= gait(config.robot, measured, reference)
    failure = None
    if result.reason:
        failure = TrialFailure(result.reason, "clip", _last_tick_s(result), _last_tick_s(result))
    return TrialOutcome(
        clip, settings.seed, "first-state", result.ticks * PERIOD_S, failure, figures
    )


def _from_standing(clip: EvaluationClip, settings: Settings, template: Controller) -> TrialOutcome:
    """Stand, request the clip as a user does, and go on until the robot has stood again."""
    config = standing_config(settings)
    motion = load_clip(clip.path, config.kinematics)
    limit_s = len(motion) * PERIOD_S + TIMEOUT_S
    config = replace(config, settings=config.settings.changed(seconds=limit_s))
    controller = template.for_next_run(config)
    progress = _PhaseTracker(len(motion))
    reference = controller.reference
    assert reference
    loop = Loop(
        config,
        on_reference=lambda command: progress.update(command, reference.is_standing),
        controller=controller,
    )
    run = loop.run
    while not run.is_over() and progress.ticks_standing_after < STAND_AFTER_TICKS:
        if run.ticks == STAND_BEFORE_TICKS:
            reference.play(motion)
        loop.tick()

    result = run.result()
    failure = None
    if run.is_over():
        cause = result.reason or "the reference did not return to standing"
        failure = TrialFailure(cause, progress.phase, progress.clip_time_s, _last_tick_s(result))
    return TrialOutcome(clip, settings.seed, "standing", result.ticks * PERIOD_S, failure)


def _stacked(frames: list[Frame]) -> Frame:
    """Return the frames as one, whose arrays have time as their first axis."""
    return Frame(*(np.array([getattr(frame, name) for frame in frames]) for name in FIELDS))


def _last_tick_s(result: RunResult) -> float:
    return (result.ticks - 1) / RATE_HZ


class _PhaseTracker:
    """Follows the phase of a trial from standing, and its time in the clip."""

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
