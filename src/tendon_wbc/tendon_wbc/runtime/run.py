"""The robot's side of a run, the same in the plain loop and in the graph."""

import secrets
from dataclasses import dataclass

import numpy as np

from tendon_wbc.errors import InputError, LinkError
from tendon_wbc.evaluation.tracking import TrackingEvaluator
from tendon_wbc.plant.driver import Driver
from tendon_wbc.runtime.assembly import Assembly
from tendon_wbc.safety.bridge import MotorBridge
from tendon_wbc.safety.connection import WATCHDOG_LOST, HardwareConnection, RemoteStopError
from tendon_wbc.safety.faults import Fault, FaultKind
from tendon_wbc.safety.preflight import PreflightCheck
from tendon_wbc.signals import AppliedCommand, PlantState, ReferenceCommand, Sensors, ticks
from tendon_wbc.sim.simulated_robot import SimulatedRobot


def new_run_id() -> int:
    return 1 + secrets.randbits(52)


@dataclass(frozen=True)
class RunResult:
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
    balances: bool
    simulated: bool
    warnings: list[str]


class Run:
    """The driver, the bridge and the referee, and when to end."""

    def __init__(
        self, assembly: Assembly, driver: Driver, run_id: int, once: bool, keep_frames: bool = False
    ) -> None:
        """With `once`, the run ends with its motion or at the first failure."""
        seconds = assembly.settings.seconds
        self._limit = None if seconds is None else ticks(seconds)
        if assembly.settings.hardware:  # Ending would drop the robot, so only its operator does.
            once = False
        elif assembly.excitation:
            self._limit = min(self._limit or assembly.excitation.ticks, assembly.excitation.ticks)
        if once and self._limit is None and not assembly.playlist:
            raise InputError("there is no motion to play: give --motion, or --seconds to stand")
        self.assembly = assembly
        self.driver = driver
        unit, hardware = assembly.calibration, assembly.settings.hardware
        self.bridge = MotorBridge(
            unit,
            run_id,
            "limp" if hardware else "active",
            assembly.source,
            assembly.settings.runs_policy,
            PreflightCheck(unit, assembly.mapper) if hardware else None,
        )
        self.referee = TrackingEvaluator(assembly.kinematics, keep_frames)
        self.ticks = 0
        self._once = once
        self._first_failure: str | None = None
        self._warnings: list[str] = []
        self._delay_fault: Fault | None = None
        if isinstance(driver, SimulatedRobot) and (text := assembly.delay_warning(driver.delay_ms)):
            self._delay_fault = Fault(FaultKind.DELAY_OUT_OF_RANGE, text)
        self._playing = bool(assembly.playlist)

    def read(self) -> tuple[Sensors, list[Fault]]:
        """Return the driver's reading, and the faults of the connection. A lost link reads NaN."""
        faults = []
        try:
            sensors = self.driver.read()
        except RemoteStopError as stop:
            sensors = stop.sensors
            faults.append(Fault(FaultKind.EMERGENCY_STOP, str(stop)))
        except LinkError as error:
            nan, quat = np.full(len(self.assembly.robot.joints), np.nan), np.full(4, np.nan)
            sensors = Sensors(nan, nan, nan, nan, nan, quat, quat[1:], np.empty(0))
            faults.append(Fault(FaultKind.LINK_LOST, f"link: {error}"))
        if isinstance(self.driver, HardwareConnection) and self.driver.watchdog_lost:
            faults.append(Fault(FaultKind.WATCHDOG_LOST, WATCHDOG_LOST))
        if self._delay_fault and self.bridge.supervisor.state.source == "on":
            faults.append(self._delay_fault)
            self._warnings = [self._delay_fault.message]
        return sensors, faults

    def sense(self, stamp_ns: int) -> PlantState:
        """Read the driver, and begin a tick."""
        sensors, faults = self.read()
        return self.bridge.sense(sensors, stamp_ns, faults)

    def watch(self, command: ReferenceCommand) -> None:
        """Score one tick against its reference."""
        if command.state.run_id == self.bridge.run_id and command.state.tick >= 0:
            self.referee.watch(command)
            self._playing = command.playing
            self._note_failure(self.referee.failure)

    def act(self) -> AppliedCommand:
        """End the tick, and send its command."""
        applied = self.bridge.act()
        self._write(applied)
        self.ticks += 1
        if applied.mode != "active":
            self._note_failure(f"the supervisor went to {applied.mode}")
        elif self.assembly.excitation and applied.source != "excitation":
            self._note_failure(f"the source became {applied.source}")
        else:
            self._note_failure(None)
        return applied

    def over(self) -> bool:
        if self._once and self._first_failure:
            return True
        if self._limit is None:
            return self._once and not self._playing
        return self.ticks >= self._limit

    def result(self) -> RunResult:
        """Ask before `shut_down`, which looks like a trip."""
        unfinished = self._playing if self._limit is None else self.ticks < self._limit
        self._note_failure(None)
        reason = self._first_failure or ("interrupted" if unfinished else None)
        errors, assembly = self.referee.errors(), self.assembly
        return RunResult(
            completed=reason is None,
            reason=reason,
            ticks=self.ticks,
            joint_mae=errors.joint_mae,
            torso_error_deg=errors.torso_error_deg,
            robot=assembly.robot.name,
            plant=assembly.settings.plant,
            unit=assembly.settings.unit,
            source=self.bridge.supervisor.state.source,
            calibration=assembly.calibration_name,
            gantry=assembly.gantry,
            balances=assembly.balances,
            simulated=assembly.origin.kind == "simulation",
            warnings=self._warnings,
        )

    def shut_down(self) -> AppliedCommand:
        """The last command of every run is damping."""
        applied = self.bridge.shut_down()
        self._write(applied)
        return applied

    def _write(self, applied: AppliedCommand) -> None:
        if self.bridge.supervisor.state.engaged:
            self.driver.write(applied.servo)

    def _note_failure(self, symptom: str | None) -> None:
        """Keep the first failure. The supervisor's cause says more than its symptom does."""
        self._first_failure = self._first_failure or self.bridge.supervisor.state.cause or symptom
