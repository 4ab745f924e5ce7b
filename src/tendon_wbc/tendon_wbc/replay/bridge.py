"""The bridge, led through a bag's modes and late commands."""

from tendon_wbc.replay.controller import Controller
from tendon_wbc.replay.ticks import RecordedTick
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.robot.description import Imu, Robot
from tendon_wbc.safety.bridge import MotorBridge
from tendon_wbc.safety.preflight import PreflightCheck
from tendon_wbc.safety.supervisor import Recorded
from tendon_wbc.signals import (
    AppliedCommand,
    JointTarget,
    Mapping,
    MotorCommand,
    PlantState,
    Source,
)
from tendon_wbc.transport import topics


class LedBridge:
    """The mode, the source and what came late are the bag's. Blends and limits are worked out.

    A bag has neither an operator's requests nor the raw sensors that the supervisor judged.
    """

    def __init__(self, controller: Controller, mapping: Mapping | None) -> None:
        settings, unit, self._mapping = controller.settings, controller.calibration, mapping
        description = unit.robot.description
        # The recorded state has the IMU's mount taken out already.
        unmounted = Robot(description.model_copy(update={"imu": Imu(link=description.imu.link)}))
        self._bridge = MotorBridge(
            Calibration(unmounted, unit.matrix, unit.offset, unit.origin, unit.wiring, unit.give),
            controller.run_id,
            "limp" if settings.hardware else "active",
            "excitation" if settings.excite else mapping or settings.mapping or "off",
            settings.runs_policy,
            PreflightCheck(unit, None) if settings.hardware else None,
        )
        self._patience, self._late = description.supervisor.late_ticks, 0

    def sense(self, tick: RecordedTick, state: PlantState) -> Source:
        """Gives the source that will be obeyed."""
        bridge = self._bridge
        bridge.tick = state.tick - 1
        bridge.submit(Recorded(state.mode, state.source, state.fallback))
        if bridge.preflight and state.mode == "active":  # So it was passed, perhaps before the bag.
            bridge.preflight.delay_ms = bridge.preflight.delay_ms or (0.0, 0.0)
        bridge.sense(state.sensors, state.stamp_ns)
        mode, source, fallback = state.mode, state.source, state.fallback
        if (applied := tick.get(topics.APPLIED)) and (tick.events or not tick.all_events):
            mode = applied.mode
            if applied.source != source:
                source, fallback = applied.source, tick.has("fallback")
        if self._mapping and not fallback:
            source = self._mapping
        bridge.submit(Recorded(mode, source, fallback))
        return source

    @property
    def own_mapping(self) -> bool:
        return self._bridge.own_mapping() is not None

    def act(
        self, tick: RecordedTick, target: JointTarget | None, command: MotorCommand | None
    ) -> AppliedCommand:
        bridge, recorded, state = self._bridge, tick.get(topics.APPLIED), tick.state()
        if recorded and recorded.late:
            # The bag does not say which was late. This order ends in no trip or fallback.
            self._late += state is not None and state.mode == "active"
            command = None
            target = None if self.own_mapping or self._late > self._patience else target
        else:
            self._late = 0
        if target:
            bridge.offer_target(target)
        if command:
            bridge.offer(bridge.supervisor.state.source, command)
        applied = bridge.shut_down() if tick.has("shutdown") else bridge.act()
        bridge.events.clear()
        return applied
