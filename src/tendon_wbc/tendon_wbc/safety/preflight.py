"""What hardware must show before it may hold, go active, or use the mapper."""

import numpy as np

from tendon_wbc.inference.folders import MapperFolder
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.safety import diagnosis
from tendon_wbc.safety.faults import Fault, FaultKind
from tendon_wbc.safety.poses import PreflightPoses, PreflightReadings
from tendon_wbc.safety.supervisor import Change
from tendon_wbc.signals import PERIOD_S, Array, EventKind, Mode, PdCommand, Sensors, Source, ticks

STALE_RAD = {"calibration": 0.015, "mapper": 0.03}
"""How far a cable may drift. A mapper tolerates more, since it is trained on a range of cables."""
DELAY_OVERLAP_MS = 10.0
"""The measured range of command delays must overlap the mapper's by this much.

For a mapper with a narrow range, 40 % of that range is enough.
"""


class PreflightCheck:
    """Moves the joints through test poses on going from limp to hold, and checks their response."""

    def __init__(self, calibration: Calibration, mapper: MapperFolder | None) -> None:
        self._calibration, self._mapper = calibration, mapper
        self._poses = PreflightPoses(calibration.robot)
        self._settling_ticks = ticks(calibration.robot.description.supervisor.hold_seconds)
        self._sensors: Sensors | None = None
        self._ticks_held = 0
        self._is_interrupted = False
        self._readings = PreflightReadings()
        self.delay_ms: tuple[float, float] | None = None
        """The range of the measured command delay, or None until the robot has passed the check."""
        self.calibrations = {"calibration": calibration}
        """The static maps whose drift is checked, by the file that holds each."""
        if mapper:
            self.calibrations["mapper"] = mapper.calibration
        self.stale: dict[str, str] = {}
        """A message for each of `calibrations` that no longer fits the cables."""
        self.notes: list[Change] = []

    @property
    def seconds(self) -> float:
        """How long the check takes, from the request for `hold`."""
        return (self._settling_ticks + self._poses.ticks) * PERIOD_S

    def hold_pose(self) -> Array:
        """Return the joint positions to hold at this tick, in rad."""
        tick = self._ticks_held - self._settling_ticks
        return self._poses.position(tick if 0 <= tick < self._poses.ticks else 0)

    def update(self, mode: Mode, sensors: Sensors, last: PdCommand | None) -> Fault | None:
        """Take in one tick's reading and the command before it, and return any fault of wiring."""
        self._sensors, self._is_interrupted = sensors, False
        if mode in ("limp", "fault"):
            self._ticks_held, self._readings, self.delay_ms = 0, PreflightReadings(), None
        if mode != "hold" or self.delay_ms or last is None:
            return None
        self._ticks_held += 1
        if self._ticks_held > self._settling_ticks:
            self._readings.sensors.append(sensors)
            self._readings.commands.append(last)
        cause = diagnosis.wiring_fault(sensors, self._calibration)
        if not cause and len(self._readings.sensors) == self._poses.ticks:
            cause = self._judge_poses()
        return Fault(FaultKind.WIRING, cause) if cause else None

    def interrupt(self) -> None:
        """Pass a tick in which the command is frozen. Unfinished poses will start over."""
        if not self.delay_ms:
            self._ticks_held, self._readings, self._is_interrupted = 0, PreflightReadings(), True

    def assume_passed(self) -> None:
        """Skip the poses, for the replay of a run that passed them before its bag began."""
        self.delay_ms = self.delay_ms or (0.0, 0.0)

    def fault_at_rest(self) -> str | None:
        """Return what is wrong with the newest reading of a limp robot, or None."""
        if self._sensors is None:
            return "nothing has been read from the robot yet"
        imu_fault = diagnosis.imu_fault(self._sensors.imu_quat_w, self._calibration.robot)
        return imu_fault or diagnosis.wiring_fault(self._sensors, self._calibration)

    def veto(self, before: Mode, mode: Mode, source: Source) -> str | None:
        """Return why the robot may not enter this mode with this source, or None."""
        if (before, mode) == ("limp", "hold"):
            return self.fault_at_rest()
        if mode == "active" and not self.delay_ms:
            if self._is_interrupted:
                return "a fault interrupted the check of the joints; ask for `hold` to repeat it"
            return "the joints are still being checked; wait until they rest"
        return self.mapper_fault() if (mode, source) == ("active", "on") else None

    def mapper_fault(self) -> str | None:
        """Return why the mapper does not fit the measured delay or cables, or None."""
        if not (self._mapper and self.delay_ms):
            return None
        trained_low, trained_high = self._mapper.manifest.delay_ms
        low, high = self.delay_ms
        overlap = min(trained_high, high) - max(trained_low, low)
        required = min(DELAY_OVERLAP_MS, (trained_high - trained_low) / 2.5)  # 1 / 2.5 is 40 %.
        if overlap < required:
            return (
                f"commands take {low:.0f} to {high:.0f} ms to act, and the mapper was trained "
                f"for {trained_low:.0f} to {trained_high:.0f}; fit one from bags with this delay, "
                "or choose the mapping `feedback`"
            )
        return self.stale.get("mapper")

    def _judge_poses(self) -> str | None:
        """Return why the poses failed. If they passed, measure the delay and the cables' drift."""
        if cause := self._poses.fault(self._readings.stacked("joint_pos")):
            return cause
        low, high = self.delay_ms = self._readings.delay_ms()
        passed = f"every joint answers, {low:.0f} to {high:.0f} ms late"
        self.notes.append(Change(EventKind.CHECKED, passed))
        self.stale = {}
        motors = self._calibration.robot.motors
        for file, calibration in self.calibrations.items():
            drift = self._readings.drift(calibration)
            if drift is None:
                continue
            moved = [
                f"{motors[k]} by {drift[k]:.3f}" for k in np.flatnonzero(drift > STALE_RAD[file])
            ]
            if moved:
                self.stale[file] = f"the {file} is stale: cables have moved, {', '.join(moved)} rad"
                self.notes.append(Change(EventKind.STALE, self.stale[file]))
        return None
