"""The robot's side of a run, the same in the plain loop and in the graph."""

import secrets
from dataclasses import dataclass

import numpy as np

from tendon_wbc.control.bridge import MotorBridge
from tendon_wbc.control.checkout import Checkout
from tendon_wbc.control.referee import Referee
from tendon_wbc.errors import InputError, LinkError
from tendon_wbc.plant.driver import Driver
from tendon_wbc.runtime.assembly import Assembly
from tendon_wbc.signals import AppliedCommand, PlantState, ReferenceCommand, Sensors, ticks


def new_run_id() -> int:
    return 1 + secrets.randbits(52)


@dataclass(frozen=True)
class Result:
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
            Checkout(unit, assembly.mapper) if hardware else None,
        )
        self.referee = Referee(assembly.kinematics, keep_frames)
        self.ticks = 0
        self._once = once
        self._left_active: str | None = None
        self._playing = bool(assembly.playlist)

    def read(self) -> Sensors:
        """A lost link is a trip, and reads as NaN."""
        try:
            return self.driver.read()
        except LinkError as error:
            self.bridge.supervisor.trip(f"link: {error}")
            none, quat = np.full(len(self.assembly.robot.joints), np.nan), np.full(4, np.nan)
            return Sensors(none, none, none, none, none, quat, quat[1:], np.empty(0))

    def sense(self, stamp_ns: int) -> PlantState:
        return self.bridge.sense(self.read(), stamp_ns)

    def watch(self, command: ReferenceCommand) -> None:
        if command.state.run_id == self.bridge.run_id and command.state.tick >= 0:
            self.referee.watch(command)
            self._playing = command.playing

    def act(self) -> AppliedCommand:
        applied = self.bridge.act()
        self._write(applied)
        self.ticks += 1
        if applied.mode != "active":
            self._left_active = self._left_active or f"the supervisor went to {applied.mode}"
        if self.assembly.excitation and applied.source != "excitation":
            self._left_active = self._left_active or f"the source became {applied.source}"
        return applied

    def over(self) -> bool:
        if self._once and self._failure():
            return True
        if self._limit is None:
            return self._once and not self._playing
        return self.ticks >= self._limit

    def result(self) -> Result:
        """Ask before `shut_down`, which looks like a trip."""
        unfinished = self._playing if self._limit is None else self.ticks < self._limit
        reason = self._failure() or ("interrupted" if unfinished else None)
        errors, assembly = self.referee.errors(), self.assembly
        return Result(
            completed=reason is None,
            reason=reason,
            ticks=self.ticks,
            joint_mae=errors.joint_mae,
            torso_error_deg=errors.torso_error_deg,
            robot=assembly.robot.name,
            plant=assembly.settings.plant,
            unit=assembly.settings.unit,
            source=self.bridge.supervisor.source,
            calibration=assembly.calibration_name,
            gantry=assembly.gantry,
            balances=assembly.balances,
            simulated=assembly.origin.kind == "simulation",
        )

    def shut_down(self) -> AppliedCommand:
        """The last command of every run is damping."""
        applied = self.bridge.shut_down()
        self._write(applied)
        return applied

    def _write(self, applied: AppliedCommand) -> None:
        if self.bridge.supervisor.engaged:
            self.driver.write(applied.servo)

    def _failure(self) -> str | None:
        return self.bridge.supervisor.cause or self.referee.failure or self._left_active
