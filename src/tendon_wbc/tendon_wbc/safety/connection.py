"""The bridge's connection to hardware. It feeds the watchdog, and corrects signs and zeros.

A command is stiff if any of its position gains is not zero.
"""

import math
import time
from contextlib import ExitStack, suppress

import numpy as np

from tendon_wbc.errors import LinkError, RefusedError, TendonError
from tendon_wbc.locks import claim_name
from tendon_wbc.plant.hardware import Hardware, Reading, driver_class, first_reading, open_hardware
from tendon_wbc.robot.calibration import OriginKind
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.wiring import Wiring
from tendon_wbc.safety.watchdog import Watchdog
from tendon_wbc.signals import PERIOD_S, Array, PdCommand, Sensors

LOCKSTEP_TIMEOUT_S = 10.0
LOCKSTEP_POLL_S = 0.0003
DELIVERIES = 3
"""A command has surely arrived once it has been sent this often while the robot's readings came in.

That a write succeeds proves nothing, since a message may be published into a dead connection.
"""
SHUTDOWN_TIMEOUT_S = 2.0
WATCHDOG_LOST = "the watchdog is lost; support the robot, and start this program again"


class RemoteStopError(RefusedError):
    """The robot's own emergency stop is pressed. `sensors` is the reading that said so."""

    def __init__(self, sensors: Sensors) -> None:
        super().__init__("emergency stop, from the robot's remote")
        self.sensors = sensors


class HardwareConnection:
    """A `Driver` for a `Hardware`, which treats silence as an error.

    It tolerates `patience` failed reads or writes in a row, and meanwhile repeats the last reading.
    """

    def __init__(
        self,
        hardware: Hardware,
        wiring: Wiring,
        patience: int,
        stall_s: float = math.inf,
        watchdog: Watchdog | None = None,
        needs_imu: bool = False,
    ) -> None:
        """A pause of over `stall_s` after a stiff command is a stall, which `read` reports.

        The watchdog may have damped the motors during such a pause.
        """
        self.wiring, self._hardware, self._patience = wiring, hardware, patience
        self._stall_s = stall_s
        self._lengths = _sensor_lengths(len(wiring.joint_sign), needs_imu)
        self._stiff_write_s = math.inf
        """When the last command was written, or infinity if no stall can follow from it."""
        self._stall_cause: str | None = None
        self._watchdog = watchdog
        self.origin_kind: OriginKind = "rehearsal" if hardware.rehearsal else "hardware"
        self.address = hardware.address
        self.lockstep = hardware.rehearsal == "lockstep"
        with ExitStack() as cleanup:
            if watchdog:
                cleanup.callback(watchdog.close)
            cleanup.callback(hardware.close)
            busy = f"another program is connected to the robot at {hardware.address}; stop it first"
            cleanup.enter_context(claim_name(f"robot {hardware.address}", busy))
            self._reading = self._checked(first_reading(hardware))
            self._cleanup = cleanup.pop_all()
        self._failed_reads = self._failed_writes = 0
        self._writes_without_stiffness = DELIVERIES
        """The limp or damping commands sent to a reachable robot since the last stiff one."""
        self._write_error = ""
        self._last_command: PdCommand | None = None
        self._awaiting_step = False
        self._next_tick_s = time.monotonic()

    @classmethod
    def open(
        cls,
        driver: str,
        config: str | None,
        robot: Robot,
        wiring: Wiring,
        patience: int,
        stall_s: float,
        motor_kd: Array,
    ) -> "HardwareConnection":
        """Arm a watchdog that damps with `motor_kd`, and then connect."""
        # Refuse an unknown driver before the watchdog's process tries to load it.
        driver_class(driver)
        watchdog = Watchdog(driver, config, robot, motor_kd, stall_s)
        try:
            hardware = open_hardware(driver, robot, config)
        except BaseException:
            watchdog.close()
            raise
        return cls(hardware, wiring, patience, stall_s, watchdog, needs_imu=not robot.is_fixed)

    @property
    def watchdog_lost(self) -> bool:
        """Whether nothing would damp the motors if this process died, as of the last read."""
        return self._watchdog is not None and not self._watchdog.armed

    def read(self) -> Sensors:
        """Return the newest reading, or raise `LinkError` or `RemoteStopError`."""
        if self._has_stalled():
            message = f"the bridge stalled, and {self._stall_cause}"
            self._stall_cause = None
            raise LinkError(message)
        self._refresh()
        sensors = self.wiring.sensors(self._reading.sensors)
        if self._reading.stop:
            raise RemoteStopError(sensors)
        if self._failed_writes > self._patience:
            raise LinkError(self._write_error)
        return sensors

    def write(self, servo: PdCommand) -> None:
        """Send a command. A failure shows at a later read, so that damping is always tried."""
        stiff = bool(servo.kp.any())
        if self._has_stalled() and stiff:
            return  # It was worked out before the stall.
        self._last_command = servo
        self._awaiting_step = self.lockstep
        self._stiff_write_s = time.monotonic() if stiff and not self.lockstep else math.inf
        if stiff:
            self._writes_without_stiffness = 0
            self._beat()
        try:
            self._hardware.write(self.wiring.raw_command(servo))
            self._failed_writes = 0
        except LinkError as error:
            self._failed_writes += 1
            self._write_error = str(error)
        if not stiff:
            if self._is_reachable():
                self._writes_without_stiffness += 1
            self._beat()

    def advance(self) -> None:
        """Wait for a robot in lockstep to take its step. In real time, return at once."""
        deadline = time.monotonic() + LOCKSTEP_TIMEOUT_S
        while self._awaiting_step:
            reading = self._checked(self._hardware.read())
            if reading.stamp_s != self._reading.stamp_s:
                self._reading = reading
                self._awaiting_step = False
            elif time.monotonic() > deadline:
                raise LinkError("the simulated robot did not take its step")
            else:
                time.sleep(LOCKSTEP_POLL_S)

    def exchange(self, servo: PdCommand) -> Sensors:
        """Run one tick, for a program that has no other clock and no supervisor."""
        self._has_stalled()  # This polls the watchdog. A stall is raised by the read below.
        if self.watchdog_lost and servo.kp.any():
            raise LinkError(WATCHDOG_LOST)
        self.write(servo)
        self.wait()
        return self.read()

    def wait(self) -> None:
        """Wait for the next tick."""
        self.advance()
        if not self.lockstep:
            # After a stall it does not hurry to catch up.
            self._next_tick_s = max(self._next_tick_s + PERIOD_S, time.monotonic() + PERIOD_S / 2)
            time.sleep(max(self._next_tick_s - time.monotonic(), 0.0))

    def close(self) -> None:
        """Resend the last command until it has surely arrived, and disconnect.

        The motors go on obeying that command after this program has ended.
        """
        with self._cleanup:
            if self._last_command is None:
                return
            deliveries = self._resend(self._last_command)
            if deliveries == 0:
                cause = self._write_error if self._failed_writes else "The robot does not answer."
                raise TendonError(f"THE MOTORS MAY STILL BE STIFF: use the robot's stop. {cause}")
            if deliveries == DELIVERIES and not self._last_command.kp.any():
                self._writes_without_stiffness = DELIVERIES
                self._beat()

    def _resend(self, servo: PdCommand) -> int:
        """Send a command until it has arrived `DELIVERIES` times or time is up. Return the count.

        This is stricter than the count in `write`, which can only judge by the reading before a
        command. Here a command counts only if a new reading follows it, since no later tick would
        notice a connection that has just died.
        """
        deadline = time.monotonic() + SHUTDOWN_TIMEOUT_S
        deliveries = 0
        while deliveries < DELIVERIES and time.monotonic() < deadline:
            self.write(servo)
            time.sleep(PERIOD_S)
            with suppress(LinkError):
                self._refresh()
            if self._is_reachable():
                deliveries += 1
        return deliveries

    def _refresh(self) -> None:
        """Take a new reading. A failure is raised only once the patience is used up."""
        try:
            reading = self._reading if self.lockstep else self._checked(self._hardware.read())
            if reading.stamp_s == self._reading.stamp_s and not (self.lockstep or reading.stop):
                raise LinkError("the robot's clock stands still")
            self._reading = reading
            self._failed_reads = 0
        except LinkError:
            self._failed_reads += 1
            if self._failed_reads > self._patience:
                raise

    def _checked(self, reading: Reading) -> Reading:
        """Return the reading, or raise `LinkError` if one of its arrays has the wrong shape.

        The wiring would otherwise spread a single value over all the joints.
        """
        for name, (length, is_optional) in self._lengths.items():
            shape = np.shape(getattr(reading.sensors, name))
            if shape != (length,) and not (is_optional and shape == (0,)):
                raise LinkError(
                    f"the driver's {name} has the shape {shape}, and must have {length} values; "
                    "correct its `read`"
                )
        return reading

    def _is_reachable(self) -> bool:
        """Return whether both the last read and the last write succeeded."""
        return not (self._failed_reads or self._failed_writes)

    def _beat(self) -> None:
        """Tell the watchdog that this process is alive, and whether the motors may be stiff."""
        if self._watchdog:
            self._watchdog.beat(stiff=self._writes_without_stiffness < DELIVERIES)

    def _has_stalled(self) -> bool:
        """Poll the watchdog, and return whether there is a stall that no read has reported yet."""
        idle_s = time.monotonic() - self._stiff_write_s
        if idle_s > self._stall_s:
            self._stall_cause = f"left the motors alone for {idle_s:.2f} s"
            self._stiff_write_s = math.inf
        if self._watchdog and self._watchdog.poll():
            self._stall_cause = "the watchdog damped the motors"
            self._stiff_write_s = math.inf
        return self._stall_cause is not None


def _sensor_lengths(joints: int, needs_imu: bool) -> dict[str, tuple[int, bool]]:
    """Return the length of each array of `Sensors`, and whether a driver may leave it empty."""
    required = ("joint_pos", "joint_vel", "motor_pos", "motor_vel", "motor_current")
    return dict.fromkeys(required, (joints, False)) | {
        "imu_quat_w": (4, not needs_imu),
        "imu_gyro_b": (3, not needs_imu),
        "root_pos_w": (3, True),
        "motor_celsius": (joints, True),
    }
