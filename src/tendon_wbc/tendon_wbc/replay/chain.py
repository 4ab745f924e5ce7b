"""Runs the stages of a replay in a row, and compares each with the bag.

Each stage takes the replayed output of the one before if that is trusted, and else the recorded
output. So a lost message leaves as few ticks as possible unverified.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.excitation.stages import HangingExcitationStage
from tendon_wbc.inference.manifest import MAX_HISTORY
from tendon_wbc.replay.bridge import DecisionCheck, FollowingBridge, build_bridge
from tendon_wbc.replay.comparison import TopicComparison
from tendon_wbc.replay.recorded_run import RecordedRun
from tendon_wbc.replay.ticks import RecordedTick
from tendon_wbc.runtime.controller import Controller
from tendon_wbc.signals import EventKind, JointTarget, PlantState, ReferenceCommand, ticks
from tendon_wbc.transport import topics
from tendon_wbc.transport.topics import StageWiring, Topic

LOST = "messages are missing from the bag"
MID_RUN = "the bag begins in mid-run"
EVENTS_LOST = "events may be missing from the bag"
EXTERNAL_MAPPER = "another program was the mapper"
SETTLING_TICKS = 3
"""The ticks of history assumed for a stage whose state has no fixed length."""
MAX_FILLED_GAP_TICKS = ticks(120.0)
"""An excitation is stepped through a gap of up to this length, to keep its place in its plan."""


class StageOutput(NamedTuple):
    """A stage's output signal, if any. `doubt` is the reason why it is not trusted, or None."""

    signal: Any = None
    doubt: str | None = None


@dataclass
class _TickInProgress:
    """A tick on its way through the stages."""

    recorded: RecordedTick
    state: PlantState | None
    gap: tuple[int, int, str] | None
    """(first tick, last tick, reason) of any unverifiable span just before or up to this tick."""
    outputs: dict[Topic[Any], StageOutput] = field(default_factory=lambda: defaultdict(StageOutput))


class ReplayChain:
    """The recorded run's stages and bridge. `comparisons` and `decisions` hold the results."""

    def __init__(self, run: RecordedRun, tolerance: float) -> None:
        self._run, self._tolerance = run, tolerance
        self._controller = Controller.build(run.config)
        self._stages = topics.stages(run.config.sources)
        self.comparisons = {wiring.output: self._comparison(wiring) for wiring in self._stages}
        self.comparisons[topics.APPLIED] = TopicComparison(
            topics.APPLIED.name,
            run.config.robot.motors,
            SETTLING_TICKS,
            tolerance,
            is_replaced=bool(run.replaced),
        )
        bridge = build_bridge(run)
        self.decisions = DecisionCheck(bridge, is_possible=not run.replaced)
        self._following_bridge = FollowingBridge(bridge, run)
        self._missing_clip: str | None = None
        self._last_tick: int | None = None
        self._has_seen_state = False
        self._last_excited_state: PlantState | None = None

    def replay(self, batch: list[RecordedTick]) -> None:
        """Replay some ticks stage by stage, since a network that stays in the cache runs faster."""
        ticks_in_progress = [self._begin(recorded) for recorded in batch]
        steps: dict[Topic[Any], Callable[[_TickInProgress], None]] = {
            wiring.output: partial(self._step_stage, wiring) for wiring in self._stages
        }
        steps[topics.APPLIED] = self._step_bridge
        for topic, step in steps.items():
            for tick in ticks_in_progress:
                if tick.gap:
                    self.comparisons[topic].mark_unverified(*tick.gap)
                try:
                    step(tick)
                except (ValueError, IndexError, OverflowError) as error:
                    raise InputError(
                        f"{self._run.path}: tick {tick.recorded.number} does not fit the bag's "
                        f"robot: {error}"
                    ) from None

    def _comparison(self, wiring: StageWiring) -> TopicComparison:
        config = self._run.config
        depends_on = {"policy", "mjcf"}
        if wiring is not topics.REFERENCE_STAGE:
            depends_on.add("backend")
        history_ticks, max_doubt_ticks = SETTLING_TICKS, math.inf
        if wiring is topics.POLICY_STAGE and config.policy:
            terms = config.policy.manifest.observation.terms
            history_ticks = max(term.history for term in terms) + 1
            max_doubt_ticks = MAX_HISTORY + 1
        elif wiring is topics.MAPPER_STAGE:
            depends_on.add("mapper")
            history_ticks = config.mapper.manifest.history if config.mapper else 0
            max_doubt_ticks = MAX_HISTORY + 1
        elif wiring is topics.STATIC_STAGE:
            history_ticks = 0
        return TopicComparison(
            wiring.output.name,
            config.robot.motors if wiring.source else config.robot.joints,
            history_ticks,
            self._tolerance,
            is_replaced=not depends_on.isdisjoint(self._run.replaced),
            max_doubt_ticks=max_doubt_ticks,
        )

    def _begin(self, recorded: RecordedTick) -> _TickInProgress:
        """Find any gap up to this tick. Only the tick of a shutdown may lack a state."""
        number, state = recorded.number, recorded.state()
        first = number if self._last_tick is None else self._last_tick + 1
        is_shutdown = (
            recorded.has(EventKind.SHUTDOWN)
            and not recorded.lost
            and self._has_seen_state
            and first == number
        )
        reason = LOST if self._has_seen_state or number == 0 else MID_RUN
        last = number - 1 if (state or is_shutdown) and reason == LOST else number
        self._last_tick = number
        self._has_seen_state |= state is not None
        tick = _TickInProgress(recorded, state, (first, last, reason) if first <= last else None)
        tick.outputs[topics.STATE] = StageOutput(state)
        return tick

    def _step_stage(self, wiring: StageWiring, tick: _TickInProgress) -> None:
        if tick.state is None:
            return
        topic, recorded, stage = wiring.output, tick.recorded, self._controller.stage(wiring)
        if stage is None:
            comparison = self.comparisons[topic]
            comparison.mark_unverified(recorded.number, recorded.number, EXTERNAL_MAPPER)
            doubt = LOST if topic in recorded.lost else None
            tick.outputs[topic] = StageOutput(recorded.get(topic), doubt)
            return
        step, mismatch_reason = stage.step, None
        if wiring is topics.REFERENCE_STAGE:
            mismatch_reason = self._repeat_requests(recorded)
        elif wiring is topics.POLICY_STAGE:
            step = partial(self._step_policy, recorded)
        elif wiring.source == "excitation":
            self._fill_excitation_gap(tick.state)
            mismatch_reason = self._earlier_loss(topic)
        stage_input = tick.outputs[wiring.input]
        tick.outputs[topic] = self._step_and_compare(
            topic, recorded, stage_input, step, mismatch_reason
        )

    def _step_bridge(self, tick: _TickInProgress) -> None:
        recorded, comparison = tick.recorded, self.comparisons[topics.APPLIED]
        if self.decisions.is_running and (applied := self.decisions.step(recorded, _answers(tick))):
            comparison.compare(recorded.number, applied, recorded.get(topics.APPLIED))
        elif tick.state:
            self._follow_bridge(tick, tick.state)
        elif not tick.gap:
            damping = self._following_bridge.act(recorded, None, None)
            comparison.compare(recorded.number, damping, recorded.get(topics.APPLIED))

    def _follow_bridge(self, tick: _TickInProgress, state: PlantState) -> None:
        target = tick.outputs[topics.TARGET]
        obeyed_topic = self._following_bridge.sense(tick.recorded, state)
        command = tick.outputs[obeyed_topic] if obeyed_topic else StageOutput()
        doubt = (target.doubt or command.doubt) if state.mode == "active" else None
        # Lost ticks put the preflight check's sequence of poses out of step with the bag. The
        # difference may appear only when it moves to its next pose.
        is_posing = state.mode == "hold" and self._run.settings.hardware
        self._step_and_compare(
            topics.APPLIED,
            tick.recorded,
            StageOutput(state, doubt),
            lambda _: self._following_bridge.act(tick.recorded, target.signal, command.signal),
            self._earlier_loss(topics.APPLIED) if is_posing else None,
        )

    def _step_and_compare(
        self,
        topic: Topic[Any],
        tick: RecordedTick,
        stage_input: StageOutput,
        step: Callable[[Any], Any],
        mismatch_reason: str | None,
    ) -> StageOutput:
        """Step a stage if the recorded one may have stepped, and return what the next one gets.

        `mismatch_reason` is a known cause for which the output may differ from the bag's.
        """
        comparison, recorded = self.comparisons[topic], tick.get(topic)
        is_added_stage = not recorded and topic not in self._run.recorded_topics
        if not (recorded or topic in tick.lost or (is_added_stage and any(stage_input))):
            return StageOutput()  # The recorded stage skipped this tick.
        was_trusted = not (comparison.doubt or stage_input.doubt)
        replayed = step(stage_input.signal) if stage_input.signal else None
        if stage_input.doubt or not replayed or not (recorded or is_added_stage):
            comparison.mark_unverified(tick.number, tick.number, stage_input.doubt or LOST)
            is_trusted = was_trusted and replayed is not None and not mismatch_reason
        elif is_added_stage:
            is_trusted = comparison.pass_unrecorded(tick.number)
        else:
            is_trusted = comparison.compare(tick.number, replayed, recorded, mismatch_reason)
        if is_trusted:
            return StageOutput(replayed)
        if recorded and (topic is topics.REFERENCE or not comparison.is_replaced):
            return StageOutput(recorded)
        return StageOutput(replayed or recorded, comparison.spans[-1].reason)

    def _repeat_requests(self, tick: RecordedTick) -> str | None:
        """Repeat this tick's plays and cancels, and return why the reference may differ."""
        stage = self._controller.reference
        assert stage
        for event in tick.events:
            if event.kind == EventKind.CANCEL:
                stage.cancel()
            elif event.kind == EventKind.PLAY:
                clip, has_hash = self._run.find_clip(event.detail)
                if not has_hash:
                    self._missing_clip = f"give the clip {event.detail!r} with --motion"
                if clip:
                    stage.play(clip)
                else:
                    comparison = self.comparisons[topics.REFERENCE]
                    comparison.mark_unverified(tick.number, tick.number, self._missing_clip or LOST)
        stage.events.clear()
        mismatch_reason = self._missing_clip or self._earlier_loss(topics.REFERENCE)
        return mismatch_reason or (None if tick.has_all_events else EVENTS_LOST)

    def _step_policy(self, tick: RecordedTick, reference: ReferenceCommand) -> JointTarget:
        """Step the policy, and replace its last action with the one behind the recorded target.

        That lets it converge on the bag after a loss, and keeps another CPU's rounding from
        adding up.
        """
        policy, recorded = self._controller.policy, tick.get(topics.TARGET)
        assert policy
        target = policy.step(reference)
        if recorded and not self.comparisons[topics.TARGET].is_replaced:
            position = recorded.position
            if position.shape == target.position.shape and (target.position != position).any():
                action = policy.action_to_target.action(position, reference.frame.joint_pos)
                policy.last_action = np.where(np.isfinite(action), action, policy.last_action)
        return target

    def _fill_excitation_gap(self, state: PlantState) -> None:
        """Step the excitation through the ticks that are missing before this one."""
        stage, policy = self._controller.excitation, self._run.config.policy
        last, self._last_excited_state = self._last_excited_state, state
        assert stage
        if last and state.tick - last.tick <= MAX_FILLED_GAP_TICKS:
            for number in range(last.tick + 1, state.tick):
                assumed = replace(last, tick=number)
                if isinstance(stage, HangingExcitationStage):
                    stage.step(assumed)
                elif policy:
                    stage.step(JointTarget(assumed, policy.default_pos, policy.kp, policy.kd))
        stage.events.clear()

    def _earlier_loss(self, topic: Topic[Any]) -> str | None:
        """Return why the topic was last unverified, since that may still affect its stage."""
        spans = self.comparisons[topic].spans
        return spans[-1].reason if spans else None


def _answers(tick: _TickInProgress) -> dict[Topic[Any], Any]:
    """Return what the recorded bridge got. A trusted replayed output stands in for a lost one."""
    trusted = {
        topic: output.signal
        for topic, output in tick.outputs.items()
        if output.signal and not output.doubt
    }
    return trusted | tick.recorded.signals
