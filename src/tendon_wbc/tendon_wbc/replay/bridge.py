"""Replays the motor bridge.

As long as the bag holds every input of the bridge, the supervisor is run again and its decisions
are compared with the recorded ones. From the first missing input on, the bridge is made to follow
the recorded decisions.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

from tendon_wbc.errors import RefusedError
from tendon_wbc.replay.recorded_run import RecordedRun
from tendon_wbc.replay.ticks import RecordedTick
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.robot.description import Imu, Robot
from tendon_wbc.safety import input_log
from tendon_wbc.safety.bridge import MotorBridge
from tendon_wbc.safety.faults import Fault
from tendon_wbc.safety.supervisor import STIFF_MODES, Resynchronise, SupervisorState
from tendon_wbc.signals import (
    AppliedCommand,
    BridgeInput,
    Event,
    EventKind,
    InputKind,
    JointTarget,
    Mode,
    MotorCommand,
    PlantState,
    Source,
)
from tendon_wbc.transport import topics
from tendon_wbc.transport.topics import Topic

MAX_RESPONSES = 1000


def build_bridge(run: RecordedRun) -> MotorBridge:
    """Return the run's bridge, for sensors whose IMU values are in its link's frame already."""
    recorded = run.config.calibration
    description = recorded.robot.description
    unrotated = description.model_copy(update={"imu": Imu(link=description.imu.link)})
    robot = Robot(unrotated, recorded.robot.mjcf())
    calibration = Calibration(
        robot,
        recorded.matrix,
        recorded.offset,
        recorded.origin,
        recorded.wiring,
        recorded.compliance,
    )
    config = replace(run.config, calibration=calibration)
    return config.build_bridge(run.run_id, run.settings.hardware)


class DecisionCheck:
    """Gives the bridge the recorded inputs in order, and compares what its supervisor decides.

    The safety monitors' state depends on the whole run, so the check ends at the first lost input.
    """

    def __init__(self, bridge: MotorBridge, is_possible: bool) -> None:
        """`is_possible` is false if the user has replaced a part, which may change any decision."""
        self._bridge, self.is_running = bridge, is_possible
        self._last_target: JointTarget | None = None
        self._ticks_checked = 0
        self.first_differing_tick: int | None = None
        self._responses: list[Event] = []

    def step(self, tick: RecordedTick, answers: Mapping[Topic[Any], Any]) -> AppliedCommand | None:
        """Return the bridge's command, or None once the bag lacks one of its inputs.

        `answers` are the stages' outputs at this tick.
        """
        recorded, state = tick.get(topics.APPLIED), tick.state()
        self.is_running = self.is_running and self._has_inputs(tick, answers)
        if not (self.is_running and recorded):
            return None
        bridge, agrees = self._bridge, True
        faults: list[Fault] = []
        target = self._last_target  # It may come late, before this tick's reading.
        for entry in recorded.inputs:
            if entry.kind == InputKind.FAULT:
                faults.append(input_log.fault_of(entry))
            elif entry.kind == InputKind.READING and state:
                agrees = self._read(state, recorded, faults)
                target = answers.get(topics.TARGET)
            elif entry.kind == InputKind.TARGET and target:
                bridge.offer_target(target)
            elif entry.kind == InputKind.COMMAND:
                bridge.offer(cast(Source, entry.value), answers[_command_topic(entry)])
            else:
                with suppress(RefusedError):
                    bridge.submit(input_log.request_of(entry))
        applied = bridge.act()
        agrees = agrees and _decision(applied) == _decision(recorded)
        if not agrees and self.first_differing_tick is None:
            self.first_differing_tick = tick.number
        self._last_target = answers.get(topics.TARGET)
        self._ticks_checked += 1
        self._keep_responses()
        return applied

    def content(self) -> dict[str, Any]:
        """Return the report's entry `supervisor`."""
        return {
            "ticks_checked": self._ticks_checked,
            "first_differing_tick": self.first_differing_tick,
            "responses": [
                {"tick": event.tick, "kind": event.kind, "detail": event.detail}
                for event in self._responses
            ],
        }

    def _has_inputs(self, tick: RecordedTick, answers: Mapping[Topic[Any], Any]) -> bool:
        """Return whether this is the bridge's next tick, and each of its inputs is available."""
        recorded = tick.get(topics.APPLIED)
        if not (recorded and recorded.inputs and tick.number == self._bridge.tick + 1):
            return False
        has_target = self._last_target is not None
        for entry in recorded.inputs:
            if entry.kind == InputKind.READING:
                has_target = topics.TARGET in answers
                if tick.state() is None:
                    return False
            elif (entry.kind == InputKind.TARGET and not has_target) or (
                entry.kind == InputKind.COMMAND and _command_topic(entry) not in answers
            ):
                return False
        return True

    def _read(self, state: PlantState, applied: AppliedCommand, faults: list[Fault]) -> bool:
        """Begin a tick, and return whether the supervisor then has the recorded state."""
        sensors = applied.raw_sensors if len(applied.raw_sensors.joint_pos) else state.sensors
        replayed = self._bridge.sense(sensors, state.stamp_ns, faults)
        return _decision(replayed) == _decision(state)

    def _keep_responses(self) -> None:
        for event in self._bridge.events:
            is_response = event.kind in (EventKind.FALLBACK, EventKind.TRIP)
            if is_response and len(self._responses) < MAX_RESPONSES:
                self._responses.append(event)
        self._bridge.events.clear()


def _command_topic(entry: BridgeInput) -> Topic[MotorCommand]:
    if entry.value not in topics.COMMANDS:
        raise ValueError(f"there is no source {entry.value!r}")
    return topics.COMMANDS[entry.value]


def _decision(message: PlantState | AppliedCommand) -> tuple[object, ...]:
    """Return the fields of a message that the supervisor decides."""
    if isinstance(message, PlantState):
        return message.mode, message.source, message.fallback
    return message.mode, message.source, message.late, _holds_in_fault(message)


def _holds_in_fault(applied: AppliedCommand) -> bool:
    return applied.mode == "fault" and bool(applied.servo.kp.any())


class RecordedModeBridge:
    """Forces the recorded modes and sources on the bridge, for ticks whose inputs are unknown.

    The bridge still computes its own blends, limits, hold poses and damping.
    """

    def __init__(self, bridge: MotorBridge, run: RecordedRun) -> None:
        self._bridge, self._mapping = bridge, run.overrides.mapping
        self._max_late_ticks = run.config.robot.description.supervisor.late_ticks
        self._ticks_late = 0
        self._may_freeze = run.config.robot.description.on_fault == "hold"

    def sense(self, tick: RecordedTick, state: PlantState) -> Topic[MotorCommand] | None:
        """Begin a tick, and return the topic whose command will be obeyed, if any is."""
        bridge = self._bridge
        before = bridge.supervisor.state
        sensed = Resynchronise(state.mode, state.source, state.fallback)
        frozen = self._is_frozen(tick, state.mode, before)
        bridge.resynchronise(replace(sensed, frozen=frozen), state.tick)
        bridge.sense(state.sensors, state.stamp_ns)
        mode, source, fallback = state.mode, state.source, state.fallback
        applied = tick.get(topics.APPLIED)
        if applied and (tick.events or not tick.has_all_events):  # A change within the tick.
            mode = applied.mode
            if applied.source != source:
                source, fallback = applied.source, tick.has(EventKind.FALLBACK)
        if self._mapping and not fallback:
            source = self._mapping
        frozen = self._is_frozen(tick, mode, before)
        bridge.resynchronise(Resynchronise(mode, source, fallback, frozen))
        return None if bridge.internal_mapping() else topics.COMMANDS.get(source)

    def _is_frozen(self, tick: RecordedTick, mode: Mode, before: SupervisorState) -> bool:
        """Return whether the command was frozen in this mode, given the last tick's state."""
        if mode == "hold":
            return before.frozen and not tick.has(EventKind.MODE)
        if mode != "fault" or not self._may_freeze:
            return False
        applied = tick.get(topics.APPLIED)
        # Without the command, a hold is assumed. The next one corrects that if it was damping.
        return _holds_in_fault(applied) if applied else before.frozen or before.mode in STIFF_MODES

    def act(
        self, tick: RecordedTick, target: JointTarget | None, command: MotorCommand | None
    ) -> AppliedCommand:
        """End the tick with these answers, unless the bag says that they came late."""
        bridge, recorded, state = self._bridge, tick.get(topics.APPLIED), tick.state()
        if recorded and recorded.late:
            # The bag does not say whether the target or the command was late. Withhold what
            # causes no trip or fallback, since the recorded mode is to be followed.
            if state and state.mode == "active":
                self._ticks_late += 1
            command = None
            if bridge.internal_mapping() or self._ticks_late > self._max_late_ticks:
                target = None
        else:
            self._ticks_late = 0
        if target:
            bridge.offer_target(target)
        if command:
            bridge.offer(bridge.supervisor.state.source, command)
        applied = bridge.shut_down() if tick.has(EventKind.SHUTDOWN) else bridge.act()
        bridge.events.clear()
        return applied
