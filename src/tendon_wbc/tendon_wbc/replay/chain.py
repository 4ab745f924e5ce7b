"""The stages of a replay, in a row.

Each takes the replayed output of the one before, if that is sure, and else the recorded one, so
that a loss spreads no further than it must.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tendon_wbc.control.reference import ReferenceStage
from tendon_wbc.control.static import StaticStage
from tendon_wbc.errors import InputError
from tendon_wbc.excitation.stages import HangingExcitationStage
from tendon_wbc.inference.manifest import MAX_HISTORY
from tendon_wbc.replay.bridge import LedBridge
from tendon_wbc.replay.comparison import TopicComparison
from tendon_wbc.replay.controller import Controller
from tendon_wbc.replay.ticks import RecordedTick
from tendon_wbc.signals import JointTarget, Mapping, PlantState, ReferenceCommand, ticks
from tendon_wbc.transport import topics
from tendon_wbc.transport.topics import Topic

OFF, ON = topics.COMMANDS["off"], topics.COMMANDS["on"]
EXCITATION = topics.COMMANDS["excitation"]
LOST = "messages are missing from the bag"
MID_RUN = "the bag begins in mid-run"
EVENTS_LOST = "events may be missing from the bag"
FOREIGN_MAPPER = "another program was the mapper"
SETTLE_TICKS = 3
"""For the stages whose memory has no fixed length."""
BRIDGED_TICKS = ticks(120.0)
"""An excitation is stepped through a gap of up to this length, to keep its place in its plan."""


class StageOutput(NamedTuple):
    """A stage's output for the next: None if there is none, and why it may be wrong."""

    signal: Any = None
    doubt: str | None = None


@dataclass
class _Turn:
    """A tick on its way through the stages."""

    tick: RecordedTick
    state: PlantState | None
    gap: tuple[int, int, str] | None
    """The first and last of the ticks up to this one that no stage can be sure of, and why."""
    outputs: dict[Topic[Any], StageOutput] = field(default_factory=lambda: defaultdict(StageOutput))


class ReplayChain:
    def __init__(self, controller: Controller, mapping: Mapping | None, tolerance: float) -> None:
        self._controller = own = controller
        robot, changed = own.robot, own.changed
        self.checks: dict[Topic[Any], TopicComparison] = {}
        self.recorded = topics.recorded(own.sources)

        def check(topic: Topic[Any], names: list[str], memory: int, *causes: str) -> None:
            differs = not changed.isdisjoint({"policy", "mjcf", *causes})
            self.checks[topic] = TopicComparison(topic.name, names, memory, tolerance, differs)

        if own.settings.runs_policy and own.policy_model:
            depth = max(term.history for term in own.policy_model.manifest.observation.terms)
            check(topics.REFERENCE, robot.joints, SETTLE_TICKS)
            check(topics.TARGET, robot.joints, depth + 1, "backend")
            check(OFF, robot.motors, 0, "backend")
        if own.mapper or "on" in own.sources:
            depth = own.mapper.model.manifest.history if own.mapper else 0
            check(ON, robot.motors, depth, "backend", "mapper")
        if own.excitation:
            check(EXCITATION, robot.motors, SETTLE_TICKS, "backend")
        check(topics.APPLIED, robot.motors, SETTLE_TICKS, *changed)
        for topic, made in self.checks.items():
            if topic is topics.TARGET or topic is ON:
                made.patience = MAX_HISTORY + 1

        self._reference = ReferenceStage(own.kinematics, own.standing, steps=own.takes_steps)
        self._static = StaticStage(own.calibration)
        self._bridge = LedBridge(own, mapping)
        self._clip_excuse: str | None = None
        self._number: int | None = None
        self._began = False
        self._excited: PlantState | None = None
        self._stages: dict[Topic[Any], Callable[[_Turn, PlantState], StageOutput]] = {
            topics.REFERENCE: self._follow,
            topics.TARGET: lambda turn, _: self._run(
                topics.TARGET, turn.tick, turn.outputs[topics.REFERENCE], partial(self._aim, turn)
            ),
            OFF: lambda turn, _: self._run(
                OFF, turn.tick, turn.outputs[topics.TARGET], self._static.step
            ),
            ON: self._map,
            EXCITATION: self._excite,
            topics.APPLIED: self._apply,
        }

    def run(self, batch: list[RecordedTick]) -> None:
        """Stage by stage, since a network that stays in the CPU's cache runs much faster."""
        turns = [self._turn(tick) for tick in batch]
        for topic, check in self.checks.items():
            stage = self._stages[topic]
            for turn in turns:
                tick = turn.tick
                if turn.gap:
                    check.lose(*turn.gap)
                try:
                    if turn.state:
                        turn.outputs[topic] = stage(turn, turn.state)
                    elif topic is topics.APPLIED and not turn.gap:
                        damping = self._bridge.act(tick, None, None)
                        check.compare(tick.number, damping, tick.get(topic))
                except (ValueError, IndexError, OverflowError) as error:
                    raise InputError(
                        f"{self._controller.path}: tick {tick.number} does not fit the bag's "
                        f"robot: {error}"
                    ) from None

    def _turn(self, tick: RecordedTick) -> _Turn:
        """Only the shutdown's tick may lack a state."""
        number, state = tick.number, tick.state()
        first = number if self._number is None else self._number + 1
        ending = tick.has("shutdown") and not tick.lost and self._began and first == number
        reason = LOST if self._began or not number else MID_RUN
        last = number - 1 if (state or ending) and reason == LOST else number
        self._number, self._began = number, self._began or state is not None
        return _Turn(tick, state, (first, last, reason) if first <= last else None)

    def _map(self, turn: _Turn, _: PlantState) -> StageOutput:
        tick, mapper = turn.tick, self._controller.mapper
        if mapper:
            return self._run(ON, tick, turn.outputs[topics.TARGET], mapper.step)
        self.checks[ON].lose(tick.number, tick.number, FOREIGN_MAPPER)
        return StageOutput(tick.get(ON), LOST if ON in tick.lost else None)

    def _excite(self, turn: _Turn, state: PlantState) -> StageOutput:
        stage, policy, last = self._controller.excitation, self._controller.policy, self._excited
        assert stage
        if last and state.tick - last.tick <= BRIDGED_TICKS:
            for guess in (replace(last, tick=own) for own in range(last.tick + 1, state.tick)):
                if isinstance(stage, HangingExcitationStage):
                    stage.step(guess)
                elif policy:
                    stage.step(JointTarget(guess, policy.default_pos, policy.kp, policy.kd))
        self._excited = state
        stage.events.clear()
        given = (
            StageOutput(state)
            if isinstance(stage, HangingExcitationStage)
            else turn.outputs[topics.TARGET]
        )
        return self._run(EXCITATION, turn.tick, given, stage.step, self._past(EXCITATION))

    def _apply(self, turn: _Turn, state: PlantState) -> StageOutput:
        tick, target = turn.tick, turn.outputs[topics.TARGET]
        topic = topics.COMMANDS.get(self._bridge.sense(tick, state))
        command = turn.outputs[topic] if topic and not self._bridge.own_mapping else StageOutput()
        doubt = (target.doubt or command.doubt) if state.mode == "active" else None
        # A gap shifts the poses that hardware goes through, which may show only at the next move.
        posing = state.mode == "hold" and self._controller.settings.hardware
        return self._run(
            topics.APPLIED,
            tick,
            StageOutput(state, doubt),
            lambda _: self._bridge.act(tick, target.signal, command.signal),
            self._past(topics.APPLIED) if posing else None,
        )

    def _run(
        self,
        topic: Topic[Any],
        tick: RecordedTick,
        given: StageOutput,
        step: Callable[[Any], Any],
        excuse: str | None = None,
    ) -> StageOutput:
        """Steps a stage if the recorded one may have stepped, and compares."""
        check, recorded = self.checks[topic], tick.get(topic)
        added = not recorded and topic not in self.recorded
        if not (recorded or topic in tick.lost or (added and any(given))):
            return StageOutput()
        was_sure = not (check.doubt or given.doubt)
        ours = step(given.signal) if given.signal else None
        if given.doubt or not ours or not (recorded or added):
            check.lose(tick.number, tick.number, given.doubt or LOST)
            sure = was_sure and ours is not None and not excuse
        elif added:
            sure = check.unmatched(tick.number)
        else:
            sure = check.compare(tick.number, ours, recorded, excuse)
        if sure:
            return StageOutput(ours)
        if recorded and (topic is topics.REFERENCE or not check.changed):
            return StageOutput(recorded)
        return StageOutput(ours or recorded, check.spans[-1].reason)

    def _follow(self, turn: _Turn, state: PlantState) -> StageOutput:
        """A request is made again at the tick at which it took effect."""
        stage, topic, tick = self._reference, topics.REFERENCE, turn.tick
        for event in tick.events:
            if event.kind == "cancel":
                stage.cancel()
            elif event.kind == "play":
                clip, known = self._controller.clip(event.detail)
                if not known:
                    self._clip_excuse = f"give the clip {event.detail!r} with --motion"
                if clip:
                    stage.play(clip)
                else:
                    self.checks[topic].lose(tick.number, tick.number, self._clip_excuse or LOST)
        stage.events.clear()
        excuse = self._clip_excuse or self._past(topic)
        excuse = excuse or (None if tick.all_events else EVENTS_LOST)
        return self._run(topic, tick, StageOutput(state), stage.step, excuse)

    def _aim(self, turn: _Turn, reference: ReferenceCommand) -> JointTarget:
        """The policy then remembers the recorded action, wherever the recorded target shows it.

        That is what ends a doubt, and keeps another CPU's rounding from adding up.
        """
        policy, recorded = self._controller.policy, turn.tick.get(topics.TARGET)
        assert policy
        target = policy.step(reference)
        if recorded and not self.checks[topics.TARGET].changed:
            theirs = recorded.position
            if theirs.shape == target.position.shape and (target.position != theirs).any():
                action = policy.targets.action(theirs, reference.frame.joint_pos)
                policy.last_action = np.where(np.isfinite(action), action, policy.last_action)
        return target

    def _past(self, topic: Topic[Any]) -> str | None:
        """Of a stage that may remember a loss for ever, while it agrees for a time."""
        spans = self.checks[topic].spans
        return spans[-1].reason if spans else None
