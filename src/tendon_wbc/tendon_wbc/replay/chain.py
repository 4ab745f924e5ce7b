"""Runs the controller again on a bag's states, and compares each stage's output with the bag's.

The order is state → reference → policy → mapping or excitation → bridge. Three terms recur:

- A tick is *unverified* for a stage if it cannot be compared, as when the bag lacks a message.
- The stage's history may then differ from the recorded run's. It is *in doubt* until it has agreed
  with the bag for long enough; see `TopicComparison`.
- An output is *trusted* if neither its stage nor its input is in doubt.

A stage passes on its replayed output if that is trusted, and otherwise the recorded output. So a
lost message leaves as few ticks as possible unverified in the stages after it.

A policy or mapper that still disagrees 4 s after a loss is reported as differing. A bag that begins
in mid-run starts in doubt, and its reference may never agree, since that depends on where earlier
clips ended. If another program was the mapper, all of `motor_command/on` is unverified.

After each tick the policy remembers the recorded action, so another CPU's rounding does not add up.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tendon_wbc.control.policy import PolicyStage
from tendon_wbc.errors import InputError
from tendon_wbc.excitation.stages import HangingExcitationStage
from tendon_wbc.inference.folders import PolicyFolder
from tendon_wbc.inference.manifest import MAX_HISTORY
from tendon_wbc.replay.bridge import DecisionCheck, RecordedModeBridge, build_bridge
from tendon_wbc.replay.comparison import TopicComparison
from tendon_wbc.replay.recorded_run import RecordedRun
from tendon_wbc.replay.ticks import RecordedTick
from tendon_wbc.runtime.controller import Controller
from tendon_wbc.signals import EventKind, JointTarget, PlantState, ReferenceCommand, ticks
from tendon_wbc.transport import topics
from tendon_wbc.transport.topics import StageWiring, Topic

# The reasons that the report gives for unverified ticks.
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


class _Gap(NamedTuple):
    """Consecutive ticks that no stage can verify, and why. Both ends are included."""

    first_tick: int
    last_tick: int
    reason: str


@dataclass
class _TickInProgress:
    """A tick on its way through the stages."""

    recorded: RecordedTick
    state: PlantState | None
    gap: _Gap | None
    """The gap, if any, that ends at this tick or at the one before."""
    outputs: dict[Topic[Any], StageOutput] = field(default_factory=lambda: defaultdict(StageOutput))


class ReplayChain:
    """Rebuilds the recorded run's stages and bridge, and steps them through the bag's ticks.

    The results are in `comparisons`, for each output topic, and `decisions`, for the supervisor.
    """

    def __init__(self, run: RecordedRun, tolerance: float) -> None:
        self._run, self._tolerance = run, tolerance
        self._controller = Controller.build(run.config)
        self._stages = topics.stages(run.config.sources)
        self.comparisons = {
            wiring.output: self._build_comparison(wiring) for wiring in self._stages
        }
        self.comparisons[topics.APPLIED] = TopicComparison(
            topics.APPLIED.name,
            run.config.robot.motors,
            SETTLING_TICKS,
            tolerance,
            is_replaced=bool(run.replaced),
        )
        bridge = build_bridge(run)
        self.decisions = DecisionCheck(bridge, is_possible=not run.replaced)
        self._recorded_mode_bridge = RecordedModeBridge(bridge, run)
        self._missing_clip_reason: str | None = None
        self._last_tick: int | None = None
        self._has_seen_state = False
        self._last_excited_state: PlantState | None = None

    def replay(self, batch: list[RecordedTick]) -> None:
        """Replay a batch of ticks.

        Each stage runs the whole batch before the next begins, which keeps its network in the
        CPU's cache.
        """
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

    def _build_comparison(self, wiring: StageWiring) -> TopicComparison:
        """Return a stage's comparison, which needs to know how many ticks the stage remembers.

        The stage counts as replaced if the user has overridden anything that it depends on.
        """
        config = self._run.config
        depends_on = {"policy", "mjcf"}
        if wiring is not topics.REFERENCE_STAGE:
            depends_on.add("backend")
        history_ticks, max_doubt_ticks = SETTLING_TICKS, math.inf
        if wiring is topics.POLICY_STAGE and isinstance(config.policy, PolicyFolder):
            terms = config.policy.manifest.observation.terms
            history_ticks = max(term.history for term in terms) + 1
            max_doubt_ticks = MAX_HISTORY + 1
        elif wiring is topics.MAPPER_STAGE:
            depends_on.add("mapper")
            history_ticks = config.mapper.manifest.history if config.mapper else 0
            max_doubt_ticks = MAX_HISTORY + 1
        elif wiring in (topics.POLICY_STAGE, topics.STATIC_STAGE):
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
        """Start a tick, with its recorded state as the first stage's input."""
        state = recorded.state()
        tick = _TickInProgress(recorded, state, self._find_gap(recorded, state))
        tick.outputs[topics.STATE] = StageOutput(state)
        self._last_tick = recorded.number
        self._has_seen_state |= state is not None
        return tick

    def _find_gap(self, recorded: RecordedTick, state: PlantState | None) -> _Gap | None:
        """Return the ticks missing since the last one, and this one too if it is unverifiable."""
        number = recorded.number
        expected = number if self._last_tick is None else self._last_tick + 1
        # The tick of a shutdown is the only one that may lack a state without having lost it.
        is_shutdown = (
            recorded.has(EventKind.SHUTDOWN)
            and not recorded.lost
            and self._has_seen_state
            and number == expected
        )
        if not self._has_seen_state and number != 0:
            gap = _Gap(expected, number, MID_RUN)
        elif state or is_shutdown:
            gap = _Gap(expected, number - 1, LOST)
        else:
            gap = _Gap(expected, number, LOST)
        return gap if gap.first_tick <= gap.last_tick else None

    def _step_stage(self, wiring: StageWiring, tick: _TickInProgress) -> None:
        """Replay one stage for one tick, and put its output in `tick.outputs`."""
        if tick.state is None:
            return
        topic, recorded, stage = wiring.output, tick.recorded, self._controller.stage(wiring)
        if stage is None:  # An external mapper cannot be run again, so its record is passed on.
            comparison = self.comparisons[topic]
            comparison.mark_unverified(recorded.number, recorded.number, EXTERNAL_MAPPER)
            doubt = LOST if topic in recorded.lost else None
            tick.outputs[topic] = StageOutput(recorded.get(topic), doubt)
            return
        step, mismatch_reason = stage.step, None
        if wiring is topics.REFERENCE_STAGE:
            mismatch_reason = self._replay_requests(recorded)
        elif isinstance(stage, PolicyStage):
            step = partial(self._step_policy, recorded)
        elif wiring.source == "excitation":
            self._fill_excitation_gap(tick.state)
            mismatch_reason = self._last_unverified_reason(topic)
        stage_input = tick.outputs[wiring.input]
        tick.outputs[topic] = self._step_and_compare(
            topic, recorded, stage_input, step, mismatch_reason
        )

    def _step_bridge(self, tick: _TickInProgress) -> None:
        """Replay the bridge for one tick, and compare the command that it applies.

        Its supervisor decides anew for as long as the bag holds all of its inputs. From then on,
        the bridge follows the recorded decisions.
        """
        recorded, comparison = tick.recorded, self.comparisons[topics.APPLIED]
        applied = None
        if self.decisions.is_running:
            applied = self.decisions.step(recorded, _bridge_inputs(tick))
        if applied:
            comparison.compare(recorded.number, applied, recorded.get(topics.APPLIED))
        elif tick.state:
            self._follow_bridge(tick, tick.state)
        elif not tick.gap:  # With no state and no gap, this is the tick of the shutdown.
            damping = self._recorded_mode_bridge.act(recorded, None, None)
            comparison.compare(recorded.number, damping, recorded.get(topics.APPLIED))

    def _follow_bridge(self, tick: _TickInProgress, state: PlantState) -> None:
        """Step the bridge in the recorded mode and mapping, and compare its command."""
        target = tick.outputs[topics.TARGET]
        obeyed_topic = self._recorded_mode_bridge.sense(tick.recorded, state)
        command = tick.outputs[obeyed_topic] if obeyed_topic else StageOutput()
        doubt = (target.doubt or command.doubt) if state.mode == "active" else None
        # Lost ticks put the preflight check's sequence of poses out of step with the bag. The
        # difference may appear only when it moves to its next pose.
        may_be_in_preflight = state.mode == "hold" and self._run.settings.hardware
        self._step_and_compare(
            topics.APPLIED,
            tick.recorded,
            StageOutput(state, doubt),
            lambda _: self._recorded_mode_bridge.act(tick.recorded, target.signal, command.signal),
            self._last_unverified_reason(topics.APPLIED) if may_be_in_preflight else None,
        )

    def _step_and_compare(
        self,
        topic: Topic[Any],
        tick: RecordedTick,
        stage_input: StageOutput,
        step: Callable[[Any], Any],
        mismatch_reason: str | None,
    ) -> StageOutput:
        """Step a stage, compare its output with the bag's, and return the next stage's input.

        `mismatch_reason` is a known reason why the two outputs may differ.
        """
        comparison, recorded = self.comparisons[topic], tick.get(topic)
        # An override may add a stage that the recorded run lacked, such as a mapper.
        is_added_stage = not recorded and topic not in self._run.recorded_topics
        is_input_due = stage_input.signal or stage_input.doubt
        should_step = recorded or topic in tick.lost or (is_added_stage and is_input_due)
        if not should_step:
            return StageOutput()  # The recorded stage skipped this tick.

        replayed = step(stage_input.signal) if stage_input.signal else None
        is_record_lost = not recorded and not is_added_stage
        if stage_input.doubt or not replayed:
            is_trusted = False
            comparison.mark_unverified(tick.number, tick.number, stage_input.doubt or LOST)
        elif is_record_lost:
            # The output cannot be compared, but it can stand in for the lost message.
            is_trusted = not comparison.doubt and not mismatch_reason
            comparison.mark_unverified(tick.number, tick.number, LOST)
        elif is_added_stage:
            is_trusted = comparison.pass_unrecorded(tick.number)
        else:
            is_trusted = comparison.compare(tick.number, replayed, recorded, mismatch_reason)

        if is_trusted:
            return StageOutput(replayed)
        # The record cannot stand in for a stage that the user has replaced, except the reference.
        if recorded and (topic is topics.REFERENCE or not comparison.is_replaced):
            return StageOutput(recorded)
        return StageOutput(replayed or recorded, doubt=comparison.spans[-1].reason)

    def _replay_requests(self, tick: RecordedTick) -> str | None:
        """Give the reference stage this tick's recorded requests, and the frames of its stream.

        Return a known reason why its output may differ from the bag's, or None.
        """
        stage = self._controller.reference
        assert stage
        if recorded := tick.get(topics.REFERENCE):
            for sample in recorded.stream:
                stage.receive(sample)
        for event in tick.events:
            if event.kind == EventKind.CANCEL:
                stage.cancel()
            elif event.kind == EventKind.FOLLOW:
                stage.follow()
            elif event.kind == EventKind.PLAY:
                clip, has_hash = self._run.find_clip(event.detail)
                if not has_hash:
                    self._missing_clip_reason = f"give the clip {event.detail!r} with --motion"
                if clip:
                    stage.play(clip)
                else:
                    comparison = self.comparisons[topics.REFERENCE]
                    comparison.mark_unverified(
                        tick.number, tick.number, self._missing_clip_reason or LOST
                    )
        stage.events.clear()
        mismatch_reason = self._missing_clip_reason or self._last_unverified_reason(
            topics.REFERENCE
        )
        return mismatch_reason or (None if tick.has_all_events else EVENTS_LOST)

    def _step_policy(self, tick: RecordedTick, reference: ReferenceCommand) -> JointTarget:
        """Step the policy, then set its last action to the one that gives the recorded target.

        The policy observes its last action. With the recorded one, it agrees with the bag again
        soon after a loss, and rounding differences between CPUs do not accumulate.
        """
        policy, recorded = self._controller.policy, tick.get(topics.TARGET)
        assert isinstance(policy, PolicyStage)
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

    def _last_unverified_reason(self, topic: Topic[Any]) -> str | None:
        """Return why the topic was last unverified, since that may still affect its stage."""
        spans = self.comparisons[topic].spans
        return spans[-1].reason if spans else None


def _bridge_inputs(tick: _TickInProgress) -> dict[Topic[Any], Any]:
    """Return the tick's recorded messages, with trusted replayed ones in place of any lost."""
    trusted = {
        topic: output.signal
        for topic, output in tick.outputs.items()
        if output.signal and not output.doubt
    }
    return trusted | tick.recorded.signals
