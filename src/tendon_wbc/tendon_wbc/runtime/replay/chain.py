"""One tick of a replay. Each stage takes the replayed output of the one before, if that is sure,
and else the recorded one, so that a loss spreads no further than it must.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tendon_wbc.control.excitation import HangingStage
from tendon_wbc.control.reference import ReferenceStage
from tendon_wbc.control.static import StaticStage
from tendon_wbc.recording import topics
from tendon_wbc.recording.topics import Topic
from tendon_wbc.runtime.replay.actions import Actions
from tendon_wbc.runtime.replay.bridge import LedBridge
from tendon_wbc.runtime.replay.check import Check
from tendon_wbc.runtime.replay.controller import Controller
from tendon_wbc.runtime.replay.ticks import Tick
from tendon_wbc.signals import JointTarget, Mapping, PlantState, ReferenceCommand, Source, ticks

LOST = "messages are missing from the bag"
MID_RUN = "the bag begins in mid-run"
EVENTS_LOST = "events may be missing from the bag"
FOREIGN_MAPPER = "another program was the mapper"
SETTLE_TICKS = 3
"""For the stages whose memory has no fixed length."""
BRIDGED_TICKS = ticks(120.0)
"""An excitation is stepped through a gap of up to this length, to keep its place in its plan."""


class Passed(NamedTuple):
    """A stage's output for the next: None if there is none, and why it may be wrong."""

    signal: Any = None
    doubt: str | None = None


class Chain:
    def __init__(self, controller: Controller, mapping: Mapping | None, tolerance: float) -> None:
        self._controller = own = controller
        robot, changed = own.robot, own.changed
        self.checks: dict[Topic[Any], Check] = {}
        self.recorded = topics.recorded(own.sources)

        def check(topic: Topic[Any], names: list[str], memory: int, *causes: str) -> None:
            differs = not changed.isdisjoint({"policy", "mjcf", *causes})
            self.checks[topic] = Check(topic.name, names, memory, tolerance, differs)

        if own.settings.runs_policy and own.policy_model:
            depth = max(term.history for term in own.policy_model.manifest.observation.terms)
            check(topics.REFERENCE, robot.joints, SETTLE_TICKS)
            check(topics.TARGET, robot.joints, depth + 1, "backend")
            check(topics.COMMANDS["off"], robot.motors, 0, "backend")
            self._actions = Actions(own.policy_model.manifest, robot)
        if own.mapper or "on" in own.sources:
            depth = own.mapper.model.manifest.history if own.mapper else 0
            check(topics.COMMANDS["on"], robot.motors, depth, "backend", "mapper")
        if own.excitation:
            check(topics.COMMANDS["excitation"], robot.motors, SETTLE_TICKS, "backend")
        check(topics.APPLIED, robot.motors, SETTLE_TICKS, *changed)

        self._reference = ReferenceStage(own.kinematics, own.standing)
        self._static = StaticStage(own.calibration)
        self._bridge = LedBridge(own, mapping)
        self._clip_excuse: str | None = None
        self._number: int | None = None
        self._state: PlantState | None = None

    def step(self, tick: Tick) -> None:
        number, before, state = tick.number, self._number, tick.state()
        if before is None and number > 0:
            self._lose_all(number, number, MID_RUN)
        elif before is not None and number > before + 1:
            self._lose_all(before + 1, number - 1, LOST)
        self._number = number
        if state:
            self._catch_up(state)
            self._state = state
            self._answer(tick, state)
        elif tick.has("shutdown") and not tick.lost and self._state and before == number - 1:
            applied = self._bridge.act(tick, None, None)
            self.checks[topics.APPLIED].compare(number, applied, tick.get(topics.APPLIED))
        else:
            self._lose_all(number, number, LOST if self._state or not number else MID_RUN)

    def _answer(self, tick: Tick, state: PlantState) -> None:
        own, target = self._controller, Passed()
        commands: dict[Source, Passed] = {}
        if topics.REFERENCE in self.checks:
            reference = self._follow(tick, state)
            target = self._run(topics.TARGET, tick, reference, lambda it: self._aim(tick, it))
            commands["off"] = self._run(topics.COMMANDS["off"], tick, target, self._static.step)
        if own.mapper:
            commands["on"] = self._run(topics.COMMANDS["on"], tick, target, own.mapper.step)
        elif (topic := topics.COMMANDS["on"]) in self.checks:
            self.checks[topic].lose(tick.number, tick.number, FOREIGN_MAPPER)
            commands["on"] = Passed(tick.get(topic), LOST if topic in tick.lost else None)
        if stage := own.excitation:
            topic = topics.COMMANDS["excitation"]
            given = Passed(state) if isinstance(stage, HangingStage) else target
            commands["excitation"] = self._run(topic, tick, given, stage.step, self._past(topic))
            stage.events.clear()

        source = self._bridge.sense(tick, state)
        command = Passed() if self._bridge.own_mapping else commands.get(source, Passed())
        doubt = (target.doubt or command.doubt) if state.mode == "active" else None
        # A gap shifts the poses that hardware goes through, which may show only at the next move.
        posing = own.settings.hardware and state.mode == "hold"
        self._run(
            topics.APPLIED,
            tick,
            Passed(state, doubt),
            lambda _: self._bridge.act(tick, target.signal, command.signal),
            self._past(topics.APPLIED) if posing else None,
        )

    def _run(
        self,
        topic: Topic[Any],
        tick: Tick,
        given: Passed,
        step: Callable[[Any], Any],
        excuse: str | None = None,
    ) -> Passed:
        """Steps a stage if the recorded one may have stepped, and compares."""
        check, recorded, added = self.checks[topic], tick.get(topic), topic not in self.recorded
        if not (recorded or topic in tick.lost or (added and any(given))):
            return Passed()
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
            return Passed(ours)
        if recorded and (topic is topics.REFERENCE or not check.changed):
            return Passed(recorded)
        return Passed(ours or recorded, check.spans[-1].reason)

    def _follow(self, tick: Tick, state: PlantState) -> Passed:
        """A request is made again at the tick at which it took effect."""
        stage, topic = self._reference, topics.REFERENCE
        for event in tick.events:
            if event.kind == "cancel":
                stage.cancel()
            elif event.kind == "play":
                clip, known = self._controller.clip(event.detail)
                if not known:
                    self._clip_excuse = f"give the clip {event.detail} with --motion"
                if clip:
                    stage.play(clip)
                else:
                    self.checks[topic].lose(tick.number, tick.number, self._clip_excuse or LOST)
        stage.events.clear()
        excuse = self._clip_excuse or self._past(topic)
        excuse = excuse or (None if tick.all_events else EVENTS_LOST)
        return self._run(topic, tick, Passed(state), stage.step, excuse)

    def _aim(self, tick: Tick, reference: ReferenceCommand) -> JointTarget:
        """The policy then remembers the recorded action, wherever the recorded target shows it.

        That is what ends a doubt, and keeps another CPU's rounding from adding up.
        """
        policy, recorded = self._controller.policy, tick.get(topics.TARGET)
        assert policy
        target = policy.step(reference)
        if recorded and not self.checks[topics.TARGET].changed:
            theirs = recorded.position
            if theirs.shape == target.position.shape and (target.position != theirs).any():
                action = self._actions.behind(theirs, reference.frame.joint_pos)
                policy.last_action = np.where(np.isfinite(action), action, policy.last_action)
        return target

    def _catch_up(self, state: PlantState) -> None:
        stage, policy, last = self._controller.excitation, self._controller.policy, self._state
        if stage and last and state.tick - last.tick <= BRIDGED_TICKS:
            for number in range(last.tick + 1, state.tick):
                guess = replace(last, tick=number)
                if isinstance(stage, HangingStage):
                    stage.step(guess)
                elif policy:
                    stage.step(JointTarget(guess, policy.default_pos, policy.kp, policy.kd))

    def _past(self, topic: Topic[Any]) -> str | None:
        """Of a stage that may remember a loss for ever, while it agrees for a time."""
        spans = self.checks[topic].spans
        return spans[-1].reason if spans else None

    def _lose_all(self, first: int, last: int, reason: str) -> None:
        for check in self.checks.values():
            check.lose(first, last, reason)
