"""Hardware as the bridge needs it: in our signs and zeros, and with silence as an error."""

import math
import time
from contextlib import ExitStack

from tendon_wbc.errors import LinkError, TendonError
from tendon_wbc.locks import claim_name
from tendon_wbc.plant.hardware import Hardware
from tendon_wbc.robot.calibration import OriginKind
from tendon_wbc.robot.wiring import Wiring
from tendon_wbc.signals import PERIOD_S, Sensors, Servo

LOCKSTEP_TIMEOUT_S = 10.0
FAREWELLS, FAREWELL_S = 3, 2.0


class Link:
    """It sits out `patience` failures in a row, giving the last reading again."""

    def __init__(
        self, hardware: Hardware, wiring: Wiring, patience: int, stall_s: float = math.inf
    ) -> None:
        """Stiff motors left alone for `stall_s` may have been damped by their firmware."""
        self._stall_s, self._written, self._stalled_s = stall_s, math.inf, 0.0
        self.wiring, self._hardware, self._patience = wiring, hardware, patience
        self.kind: OriginKind = "rehearsal" if hardware.rehearsal else "hardware"
        self.lockstep = hardware.rehearsal == "lockstep"
        with ExitStack() as closing:
            closing.callback(hardware.close)
            busy = f"another program is connected to the robot at {hardware.address}; stop it first"
            closing.enter_context(claim_name(f"robot {hardware.address}", busy))
            self._reading = hardware.read()
            self._closing = closing.pop_all()
        self._unread = self._unwritten = 0
        self._write_error = ""
        self._last: Servo | None = None
        self._stepping = False
        self._due = time.monotonic()

    def read(self) -> Sensors:
        if self._stalled():
            seconds, self._stalled_s = self._stalled_s, 0.0
            raise LinkError(f"the bridge stalled, and left the motors alone for {seconds:.2f} s")
        try:
            reading = self._reading if self.lockstep else self._hardware.read()
            if reading.stamp_s == self._reading.stamp_s and not self.lockstep:
                raise LinkError("the robot's clock stands still")
            self._reading, self._unread = reading, 0
        except LinkError:
            self._unread += 1
            if self._unread > self._patience:
                raise
        if self._unwritten > self._patience:
            raise LinkError(self._write_error)
        return self.wiring.sensors(self._reading.sensors)

    def write(self, servo: Servo) -> None:
        """A failure shows at a later read, so that damping is always tried."""
        if self._stalled() and servo.kp.any():
            return  # It was worked out before the stall.
        self._last, self._stepping = servo, self.lockstep
        self._written = time.monotonic() if servo.kp.any() and not self.lockstep else math.inf
        try:
            self._hardware.write(self.wiring.raw_servo(servo))
            self._unwritten = 0
        except LinkError as error:
            self._unwritten, self._write_error = self._unwritten + 1, str(error)

    def _stalled(self) -> bool:
        """Until a read has said so."""
        if (seconds := time.monotonic() - self._written) > self._stall_s:
            self._stalled_s, self._written = seconds, math.inf
        return bool(self._stalled_s)

    def advance(self) -> None:
        """Only a robot that says it is simulated is ever run faster than time."""
        deadline = time.monotonic() + LOCKSTEP_TIMEOUT_S
        while self._stepping:
            if (reading := self._hardware.read()).stamp_s != self._reading.stamp_s:
                self._reading, self._stepping = reading, False
            elif time.monotonic() > deadline:
                raise LinkError("the simulated robot did not take its step")
            else:
                time.sleep(0.0003)

    def exchange(self, servo: Servo) -> Sensors:
        """One tick, for a program that has no other clock."""
        self.write(servo)
        self.wait()
        return self.read()

    def wait(self) -> None:
        self.advance()
        if not self.lockstep:
            # After a stall it does not hurry to catch up.
            self._due = max(self._due + PERIOD_S, time.monotonic() + PERIOD_S / 2)
            time.sleep(max(self._due - time.monotonic(), 0.0))

    def close(self) -> None:
        """The last command stays in force for good, so it is sent until it has surely arrived."""
        with self._closing:
            deadline, sent = time.monotonic() + FAREWELL_S, 0
            while self._last and sent < FAREWELLS and time.monotonic() < deadline:
                self.write(self._last)
                sent += not self._unwritten
                time.sleep(PERIOD_S)
            if self._last and not sent:
                raise TendonError(
                    f"THE MOTORS MAY STILL BE STIFF: use the robot's stop. {self._write_error}"
                )
