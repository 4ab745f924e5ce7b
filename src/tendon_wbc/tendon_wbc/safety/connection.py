"""Hardware as the bridge needs it: guarded, in our signs and zeros, with silence as an error."""

import math
import time
from contextlib import ExitStack, suppress

from tendon_wbc.errors import LinkError, RefusedError, TendonError
from tendon_wbc.locks import claim_name
from tendon_wbc.plant.hardware import Hardware, driver_class, first_reading, open_hardware
from tendon_wbc.robot.calibration import OriginKind
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.wiring import Wiring
from tendon_wbc.safety.watchdog import Watchdog
from tendon_wbc.signals import PERIOD_S, Array, PdCommand, Sensors

LOCKSTEP_TIMEOUT_S = 10.0
DELIVERIES = 3
"""A command has surely arrived once it has been sent this often while the robot's readings came in.

That a write succeeds proves nothing, since a message may be published into a link that is down.
"""
SHUTDOWN_TIMEOUT_S = 2.0
WATCHDOG_LOST = "the watchdog is lost; support the robot, and start this program again"


class RemoteStopError(RefusedError):
    """The robot's own emergency stop is pressed. `sensors` is the reading that said so."""

    def __init__(self, sensors: Sensors) -> None:
        super().__init__("emergency stop, from the robot's remote")
        self.sensors = sensors


class HardwareConnection:
    """A connection to a robot. It gives the last reading again for `patience` failures in a row."""

    def __init__(
        self,
        hardware: Hardware,
        wiring: Wiring,
        patience: int,
        stall_s: float = math.inf,
        watchdog: Watchdog | None = None,
    ) -> None:
        """Stiff motors that were left alone for `stall_s` may have been damped by a watchdog."""
        self._stall_s, self._written = stall_s, math.inf
        self._stall: str | None = None
        self.wiring, self._hardware, self._patience = wiring, hardware, patience
        self._watchdog = watchdog
        self.kind: OriginKind = "rehearsal" if hardware.rehearsal else "hardware"
        self.address = hardware.address
        self.lockstep = hardware.rehearsal == "lockstep"
        with ExitStack() as closing:
            if watchdog:
                closing.callback(watchdog.close)
            closing.callback(hardware.close)
            busy = f"another program is connected to the robot at {hardware.address}; stop it first"
            closing.enter_context(claim_name(f"robot {hardware.address}", busy))
            self._reading = first_reading(hardware)
            self._closing = closing.pop_all()
        self._unread = self._unwritten = 0
        self._slack_writes = DELIVERIES
        self._write_error = ""
        self._last: PdCommand | None = None
        self._stepping = False
        self._due = time.monotonic()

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
        driver_class(driver)  # A missing driver is refused here, where its remedy is known.
        watchdog = Watchdog(driver, config, robot, motor_kd, stall_s)
        try:
            hardware = open_hardware(driver, robot, config)
        except BaseException:
            watchdog.close()
            raise
        return cls(hardware, wiring, patience, stall_s, watchdog)

    @property
    def watchdog_lost(self) -> bool:
        """Whether nothing would damp the motors if this process died, as of the last read."""
        return self._watchdog is not None and not self._watchdog.armed

    def read(self) -> Sensors:
        """Return the newest reading, or raise `LinkError` or `RemoteStopError`."""
        if self._has_stalled():
            stall, self._stall = self._stall, None
            raise LinkError(f"the bridge stalled, and {stall}")
        self._refresh()
        sensors = self.wiring.sensors(self._reading.sensors)
        if self._reading.stop:
            raise RemoteStopError(sensors)
        if self._unwritten > self._patience:
            raise LinkError(self._write_error)
        return sensors

    def write(self, servo: PdCommand) -> None:
        """Send a command. A failure shows at a later read, so that damping is always tried."""
        stiff = bool(servo.kp.any())
        if self._has_stalled() and stiff:
            return  # It was worked out before the stall.
        self._last, self._stepping = servo, self.lockstep
        self._written = time.monotonic() if stiff and not self.lockstep else math.inf
        if stiff:
            self._slack_writes = 0
            self._beat()
        try:
            self._hardware.write(self.wiring.raw_servo(servo))
            self._unwritten = 0
        except LinkError as error:
            self._unwritten, self._write_error = self._unwritten + 1, str(error)
        if not stiff:
            self._slack_writes += self._is_up()
            self._beat()

    def advance(self) -> None:
        """Wait for a robot in lockstep to take its step. Any other keeps its own time."""
        deadline = time.monotonic() + LOCKSTEP_TIMEOUT_S
        while self._stepping:
            if (reading := self._hardware.read()).stamp_s != self._reading.stamp_s:
                self._reading, self._stepping = reading, False
            elif time.monotonic() > deadline:
                raise LinkError("the simulated robot did not take its step")
            else:
                time.sleep(0.0003)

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
            self._due = max(self._due + PERIOD_S, time.monotonic() + PERIOD_S / 2)
            time.sleep(max(self._due - time.monotonic(), 0.0))

    def close(self) -> None:
        """Send the last command until it has surely arrived, since it stays in force for good."""
        with self._closing:
            deadline, sent = time.monotonic() + SHUTDOWN_TIMEOUT_S, 0
            while self._last and sent < DELIVERIES and time.monotonic() < deadline:
                self.write(self._last)
                time.sleep(PERIOD_S)
                with suppress(LinkError):
                    self._refresh()
                sent += self._is_up()
            if sent == DELIVERIES and self._last and not self._last.kp.any():
                self._slack_writes = DELIVERIES
                self._beat()
            if self._last and not sent:
                cause = self._write_error if self._unwritten else "The robot does not answer."
                raise TendonError(f"THE MOTORS MAY STILL BE STIFF: use the robot's stop. {cause}")

    def _refresh(self) -> None:
        """Take a new reading. A failure is raised only once the patience is used up."""
        try:
            reading = self._reading if self.lockstep else self._hardware.read()
            if reading.stamp_s == self._reading.stamp_s and not (self.lockstep or reading.stop):
                raise LinkError("the robot's clock stands still")
            self._reading, self._unread = reading, 0
        except LinkError:
            self._unread += 1
            if self._unread > self._patience:
                raise

    def _is_up(self) -> bool:
        return not (self._unread or self._unwritten)

    def _beat(self) -> None:
        if self._watchdog:
            self._watchdog.beat(stiff=self._slack_writes < DELIVERIES)

    def _has_stalled(self) -> bool:
        """Return whether stiff motors were left alone, and no read has reported that yet."""
        if (seconds := time.monotonic() - self._written) > self._stall_s:
            self._stall, self._written = f"left the motors alone for {seconds:.2f} s", math.inf
        if self._watchdog and self._watchdog.poll():
            self._stall, self._written = "the watchdog damped the motors", math.inf
        return self._stall is not None
