"""The robot's side of a run, the same in the plain loop and in the graph."""

import secrets
from dataclasses import dataclass

import numpy as np

from tendon_wbc.errors import InputError, LinkError
from tendon_wbc.evaluation.tracking import TrackingEvaluator
from tendon_wbc.plant.driver import Driver
from tendon_wbc.robot.mjcf import ignored_parts
from tendon_wbc.runtime.config import RunConfig
from tendon_wbc.safety.connection import WATCHDOG_LOST, HardwareConnection, RemoteStopError
from tendon_wbc.safety.faults import Fault, FaultKind
from tendon_wbc.signals import AppliedCommand, PlantState, ReferenceCommand, Sensors, ticks
from tendon_wbc.sim.simulated_robot import SimulatedRobot


def new_run_id() -> int:
    """Return a random id that is not 0, and that a double holds exactly."""
    return 1 + secrets.randbits(52)


@dataclass(frozen=True)
class RunResult:
    """The outcome of a run and its conditions: the keys of `tendon run --json`."""

    completed: bool
    reason: str | None
    ticks: int
    joint_mae: float | None
    torso_error_deg: float | None
    robot: str
    plant: str
    unit: int
    source: str
    calibration: str
    gantry: bool
    fixed_base: bool
    balances: bool
    simulated: bool
    warnings: list[str]


class Run:
    """Joins the driver to the bridge, scores the tracking, and says when the run is over."""

    def __init__(
        self, config: RunConfig, driver: Driver, run_id: int, once: bool, keep_frames: bool = False
    ) -> None:
        """Set up a run on this driver.

        If `once` is true, a simulated run ends when its motion does, or at its first failure.
        """
        settings = config.settings
        self.config, self.driver = config, driver
        self._tick_limit = None if settings.seconds is None else ticks(settings.seconds)
        # Ending would drop a real robot, so only its operator ends the run.
        self._once = once and not settings.hardware
        if config.excitation and not settings.hardware:
            plan_ticks = config.excitation.build_stage().ticks
            self._tick_limit = min(self._tick_limit or plan_ticks, plan_ticks)
        self._playing = bool(config.reference and config.reference.playlist_paths)
        if self._once and self._tick_limit is None and not self._playing:
            rest = "hold still" if config.robot.is_fixed else "stand"
            raise InputError(f"there is no motion to play: give --motion, or --seconds to {rest}")
        self.bridge = config.build_bridge(run_id, settings.hardware)
        self.evaluator = TrackingEvaluator(config.kinematics, keep_frames)
        self.ticks = 0
        self._first_failure: str | None = None
        self._mjcf_notes = [] if settings.hardware else ignored_parts(config.robot)
        self._warnings: list[str] = []
        self._delay_fault: Fault | None = None
        if config.mapper and isinstance(driver, SimulatedRobot):
            warning = config.mapper.delay_warning(driver.delay_ms)
            self._delay_fault = Fault(FaultKind.DELAY_OUT_OF_RANGE, warning) if warning else None

    def read(self) -> tuple[Sensors, list[Fault]]:
        """Return the driver's reading and any faults. A lost connection gives a reading of NaN."""
        faults = []
        try:
            sensors = self.driver.read()
        except RemoteStopError as stop:
            sensors = stop.sensors
            faults.append(Fault(FaultKind.EMERGENCY_STOP, str(stop)))
        except LinkError as error:
            nan = np.full(len(self.config.robot.joints), np.nan)
            imu_quat_w, imu_gyro_b = np.full(4, np.nan), np.full(3, np.nan)
            sensors = Sensors(nan, nan, nan, nan, nan, imu_quat_w, imu_gyro_b)
            faults.append(Fault(FaultKind.CONNECTION_LOST, f"connection: {error}"))
        if isinstance(self.driver, HardwareConnection) and self.driver.watchdog_lost:
            faults.append(Fault(FaultKind.WATCHDOG_LOST, WATCHDOG_LOST))
        if self._delay_fault and self.bridge.supervisor.state.source == "on":
            faults.append(self._delay_fault)
            self._warnings = [self._delay_fault.message]
        return sensors, faults

    def sense(self, simulated_ns: int) -> PlantState:
        """Read the driver, and begin a tick at this simulated time."""
        sensors, faults = self.read()
        return self.bridge.sense(sensors, simulated_ns, faults, simulated_ns)

    def score(self, command: ReferenceCommand) -> None:
        """Score one tick against its reference."""
        if command.state.run_id == self.bridge.run_id and command.state.tick >= 0:
            self.evaluator.update(command)
            self._playing = command.playing
            self._note_failure(self.evaluator.failure)

    def act(self) -> AppliedCommand:
        """End the tick, and send its command."""
        applied = self.bridge.act()
        self._write(applied)
        self.ticks += 1
        if applied.mode != "active":
            self._note_failure(f"the supervisor went to {applied.mode}")
        elif self.config.excitation and applied.source != "excitation":
            self._note_failure(f"the source became {applied.source}")
        else:
            self._note_failure(None)
        return applied

    def is_over(self) -> bool:
        """Return whether the run should end: at its time limit, or earlier with `once`."""
        if self._once and self._first_failure:
            return True
        if self._tick_limit is None:
            return self._once and not self._playing
        return self.ticks >= self._tick_limit

    def result(self) -> RunResult:
        """Return the outcome so far. Call it before `shut_down`, which would count as a failure."""
        unfinished = self._playing if self._tick_limit is None else self.ticks < self._tick_limit
        self._note_failure(None)
        reason = self._first_failure or ("interrupted" if unfinished else None)
        errors, config = self.evaluator.errors(), self.config
        return RunResult(
            completed=reason is None,
            reason=reason,
            ticks=self.ticks,
            joint_mae=errors.joint_mae,
            torso_error_deg=errors.torso_error_deg,
            robot=config.robot.name,
            plant=config.settings.plant,
            unit=config.settings.unit,
            source=self.bridge.supervisor.state.source,
            calibration=config.calibration_name,
            gantry=config.hangs,
            fixed_base=config.robot.is_fixed,
            balances=bool(config.policy and config.policy.balances),
            simulated=config.origin.kind == "simulation",
            warnings=self._mjcf_notes + self._warnings,
        )

    def shut_down(self) -> AppliedCommand:
        """Damp the motors, and return that command. It is the last of every run."""
        applied = self.bridge.shut_down()
        self._write(applied)
        return applied

    def _write(self, applied: AppliedCommand) -> None:
        if self.bridge.supervisor.state.engaged:
            self.driver.write(applied.servo)

    def _note_failure(self, symptom: str | None) -> None:
        """Keep the first failure, and prefer the supervisor's cause to the symptom."""
        self._first_failure = self._first_failure or self.bridge.supervisor.state.cause or symptom
