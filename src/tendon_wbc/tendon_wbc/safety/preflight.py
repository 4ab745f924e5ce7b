"""What hardware must show before it may hold, go active, or use the mapper."""

import numpy as np

from tendon_wbc.control.mapper import MapperStage
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.safety import diagnosis
from tendon_wbc.safety.faults import Fault, FaultKind
from tendon_wbc.safety.poses import PreflightPoses, PreflightReadings
from tendon_wbc.safety.supervisor import Change
from tendon_wbc.signals import Array, Mode, PdCommand, Sensors, Source, ticks

STALE_RAD = {"calibration": 0.015, "mapper": 0.03}
"""A mapper is trained across zeros and backlashes about its own."""
DELAY_OVERLAP_MS = 10.0


class PreflightCheck:
    """Leads each hold that begins from limp through test poses, and judges what they show."""

    def __init__(self, unit: Calibration, mapper: MapperStage | None) -> None:
        self._unit, self._mapper, self._poses = unit, mapper, PreflightPoses(unit.robot)
        self._settling = ticks(unit.robot.description.supervisor.hold_seconds)
        self._sensors: Sensors | None = None
        self._held, self._readings = 0, PreflightReadings()
        self.delay_ms: tuple[float, float] | None = None
        """None until the poses are passed."""
        self.units: dict[str, Calibration | None] = {
            "calibration": unit,
            "mapper": mapper.calibration if mapper else None,
        }
        self.stale: dict[str, str] = {}
        self.notes: list[Change] = []

    def hold_pose(self) -> Array:
        tick = self._held - self._settling
        return self._poses.position(tick if 0 <= tick < self._poses.ticks else 0)

    def update(self, mode: Mode, sensors: Sensors, last: PdCommand | None) -> Fault | None:
        """Take in one tick's reading and the command before it, and return any fault of wiring."""
        self._sensors = sensors
        if mode in ("limp", "fault"):
            self._held, self._readings, self.delay_ms = 0, PreflightReadings(), None
        if mode != "hold" or self.delay_ms or last is None:
            return None
        self._held += 1
        if self._held > self._settling:
            self._readings.sensors.append(sensors)
            self._readings.servos.append(last)
        cause = diagnosis.wiring_fault(sensors, self._unit)
        if not cause and len(self._readings.sensors) == self._poses.ticks:
            cause = self._conclude()
        return Fault(FaultKind.WIRING, cause) if cause else None

    def at_rest(self) -> str | None:
        if self._sensors is None:
            return "nothing has been read from the robot yet"
        upright = diagnosis.imu_fault(self._sensors.imu_quat_w, self._unit.robot)
        return upright or diagnosis.wiring_fault(self._sensors, self._unit)

    def veto(self, before: Mode, mode: Mode, source: Source) -> str | None:
        if (before, mode) == ("limp", "hold"):
            return self.at_rest()
        if mode == "active" and not self.delay_ms:
            return "the joints are still being checked; wait until they rest"
        return self.mapper_fault() if (mode, source) == ("active", "on") else None

    def mapper_fault(self) -> str | None:
        if not (self._mapper and self.delay_ms):
            return None
        (low, high), (least, most) = self._mapper.delay_ms, self.delay_ms
        if min(high, most) - max(low, least) < min(DELAY_OVERLAP_MS, (high - low) / 2.5):
            return (
                f"commands take {least:.0f} to {most:.0f} ms to act, and the mapper was trained "
                f"for {low:.0f} to {high:.0f}; fit one from bags with this delay, or choose "
                "the mapping `feedback`"
            )
        return self.stale.get("mapper")

    def _conclude(self) -> str | None:
        if cause := self._poses.fault(self._readings.of("joint_pos")):
            return cause
        self.delay_ms, self.stale = self._readings.delay_ms(), {}
        low, high = self.delay_ms
        self.notes.append(
            Change("checked", f"every joint answers, {low:.0f} to {high:.0f} ms late")
        )
        for what, unit in self.units.items():
            drift = self._readings.drift(unit) if unit else None
            if drift is not None and len(moved := np.flatnonzero(drift > STALE_RAD[what])):
                cables = (f"{self._unit.robot.motors[k]} by {drift[k]:.3f}" for k in moved)
                self.stale[what] = (
                    f"the {what} is stale: cables have moved, {', '.join(cables)} rad"
                )
        self.notes += [Change("stale", text) for text in self.stale.values()]
        return None
