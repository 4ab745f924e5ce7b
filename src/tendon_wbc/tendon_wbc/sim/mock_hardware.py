"""The simulated robot as a device: with signs and zeros of its own, a clock, and faults to try."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np

from tendon_wbc.math import rotation
from tendon_wbc.plant.hardware import Pace, Reading
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.wiring import Wiring
from tendon_wbc.signals import GRAVITY, PERIOD_S, Array, PdCommand, ticks
from tendon_wbc.sim.gantry import Action, SimulatedGantry

Fault = Literal[
    "count", "order", "degrees", "reversed", "upside-down", "no-orientation", "protocol"
]
PER_JOINT = ("joint_pos", "joint_vel", "motor_pos", "motor_vel", "motor_current", "motor_celsius")
ZERO_RAD = 1.5
PRESS_TICKS = ticks(0.2)
_HALF_TURN = np.array([0.0, 1.0, 0.0, 0.0])


def scrambled(count: int, seed: int) -> Wiring:
    rng = np.random.default_rng([seed, 5])
    signs, zeros = rng.choice([-1.0, 1.0], (2, count)), rng.uniform(-ZERO_RAD, ZERO_RAD, (2, count))
    return Wiring(signs[0], zeros[0], signs[1], zeros[1])


class MockHardware:
    """What a protocol's server reads and commands, from any thread.

    It takes a step with each command. In real time it also goes on without one, holding the last.
    """

    def __init__(
        self,
        robot: Robot,
        rig: SimulatedGantry,
        wiring: Wiring,
        pace: Pace,
        fault: Fault | None,
        say: Callable[[str], None],
    ) -> None:
        """`order` swaps the first two joints, and `reversed` turns the first motor around."""
        count = len(robot.joints)
        self.robot, self.pace, self.fault = robot, pace, fault
        self.served = count - (fault == "count")
        self._rig, self._say, self._order = rig, say, np.arange(count)
        if fault == "order":
            self._order[:2] = 1, 0
        if fault == "reversed":
            wiring = replace(wiring, motor_sign=wiring.motor_sign * np.r_[-1.0, np.ones(count - 1)])
        self._outward = wiring.inverse()
        self._lock = threading.RLock()
        self._damping = self._stop_pressed = False
        self._action: tuple[str, Action] | None = None
        self._ticks, self._stepped = 0, time.monotonic()
        self.reading = self._read()

    @property
    def acceleration(self) -> Array:
        """Of gravity alone."""
        return -GRAVITY * rotation.gravity(self.reading.sensors.imu_quat_w)

    def command(self, servo: PdCommand) -> None:
        ours = PdCommand(servo.position[self._order], servo.kp[self._order], servo.kd[self._order])
        with self._lock:
            damping = bool(servo.kd.any() and not servo.kp.any())
            if damping and not self._damping:
                self._say("damping")
            self._damping = damping
            self._rig.write(self._outward.raw_servo(ours))
            if self.pace == "lockstep" or time.monotonic() > self._stepped + PERIOD_S / 4:
                self._step(time.monotonic())

    def keep_time(self) -> None:
        """To be called often. It leaves a command that is a little late the time to arrive."""
        with self._lock:
            now = time.monotonic()
            if self.pace == "real time" and now > self._stepped + 1.5 * PERIOD_S:
                self._step(now - 0.5 * PERIOD_S)

    def begin(self, line: str) -> None:
        """Begin what the operator has typed."""
        with self._lock:
            if line == "no-orientation":
                self.fault = "no-orientation"
                return
            action = self._press_stop() if line == "stop" else self._rig.action(line.split())
            self._action, self._stop_pressed = (line, action), False

    def _press_stop(self) -> Action:
        for _ in range(PRESS_TICKS):
            self._stop_pressed = True
            yield
        self._stop_pressed = False

    def _step(self, now: float) -> None:
        if self._action and next(self._action[1], "over"):
            self._say(f"done: {self._action[0]}")
            self._action = None
        self._rig.advance()
        self._ticks, self._stepped = self._ticks + 1, now
        self.reading = self._read()
        while self._rig.hits:
            self._say(f"limit: {self._rig.hits.pop(0)} hit one, at {self.reading.stamp_s:.2f} s")

    def _read(self) -> Reading:
        raw = self._outward.sensors(self._rig.read())
        raw = replace(raw, **{name: getattr(raw, name)[self._order] for name in PER_JOINT})
        if self.fault == "degrees":
            raw = replace(raw, joint_pos=np.degrees(raw.joint_pos))
        if self.fault == "upside-down":
            quat = rotation.multiply(raw.imu_quat_w, _HALF_TURN)
            raw = replace(raw, imu_quat_w=quat, imu_gyro_b=raw.imu_gyro_b * [1.0, -1.0, -1.0])
        if self.fault == "no-orientation":
            raw = replace(raw, imu_quat_w=rotation.IDENTITY)
        return Reading(PERIOD_S * self._ticks, raw, self._stop_pressed)
