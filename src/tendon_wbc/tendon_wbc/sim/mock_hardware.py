"""The simulated robot as a device, with its own signs, zeros and clock, and faults to switch on."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.math import rotation
from tendon_wbc.math.random_streams import RandomStream
from tendon_wbc.plant.hardware import Pace, Reading
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.wiring import Wiring
from tendon_wbc.signals import GRAVITY, PERIOD_S, Array, PdCommand, ticks
from tendon_wbc.sim.gantry import SimulatedGantry
from tendon_wbc.sim.hands import OperatorAction

SetupFault = Literal[
    "count", "order", "degrees", "reversed", "upside-down", "no-orientation", "protocol"
]
"""A mistake in setting up a robot, which commissioning and `tendon doctor` must catch.

`count` leaves out the last joint, `order` swaps the first two, and `reversed` flips the first
motor. `degrees` reports the joints in degrees. `upside-down` turns the IMU over, and
`no-orientation` makes its orientation constant. `protocol` serves DroidUp's other protocol.
"""
IMU_FAULTS = ("upside-down", "no-orientation")
PER_JOINT_FIELDS = (
    "joint_pos",
    "joint_vel",
    "motor_pos",
    "motor_vel",
    "motor_current",
    "motor_celsius",
)
MAX_ZERO_RAD = 1.5
STOP_PRESS_TICKS = ticks(0.2)
_HALF_TURN_ABOUT_X = np.array([0.0, 1.0, 0.0, 0.0])


def random_wiring(count: int, seed: int) -> Wiring:
    """Return random signs and zeros for the encoders of `count` joints and their motors."""
    rng = RandomStream.WIRING.generator(seed)
    joint_sign, motor_sign = rng.choice([-1.0, 1.0], (2, count))
    joint_zero, motor_zero = rng.uniform(-MAX_ZERO_RAD, MAX_ZERO_RAD, (2, count))
    return Wiring(joint_sign, joint_zero, motor_sign, motor_zero)


class MockHardware:
    """The device that a protocol's server reads and commands, from any thread.

    It simulates one tick with each command. In real time it also goes on when no command comes,
    with the last one in force.
    """

    def __init__(
        self,
        robot: Robot,
        gantry: SimulatedGantry,
        wiring: Wiring,
        pace: Pace,
        fault: SetupFault | None,
        say: Callable[[str], None],
    ) -> None:
        """`say` tells the operator of finished actions, of damping, and of limits that are hit."""
        count = len(robot.joints)
        if robot.is_fixed and fault in IMU_FAULTS:
            raise InputError(f"{robot.name} has a fixed base, so it cannot have the fault {fault}")
        if count == 1 and fault == "order":
            raise InputError(f"{robot.name} has one joint, so it cannot have the fault {fault}")
        self.robot, self.pace, self.fault = robot, pace, fault
        self.served_joint_count = count - 1 if fault == "count" else count
        self._gantry, self._say = gantry, say
        self._order = np.arange(count)
        if fault == "order":
            self._order[:2] = 1, 0
        if fault == "reversed":
            motor_sign = wiring.motor_sign.copy()
            motor_sign[0] *= -1.0
            wiring = replace(wiring, motor_sign=motor_sign)
        self._to_device = wiring.inverse()
        self._lock = threading.RLock()
        self._damping = self._stop_pressed = False
        self._action: OperatorAction | None = None
        self._action_line = ""
        self._ticks = 0
        self._last_step_s = time.monotonic()
        self.reading = self._read()

    @property
    def acceleration(self) -> Array:
        """What the accelerometer reads, (3,) in m/s²: the reaction to gravity, and no motion."""
        return -GRAVITY * rotation.gravity(self.reading.sensors.imu_quat_w)

    def command(self, servo: PdCommand) -> None:
        """Obey a command in the device's signs and zeros, and simulate one tick.

        In real time, the tick is not simulated if the last one was less than a quarter period ago.
        """
        reordered = PdCommand(
            servo.position[self._order], servo.kp[self._order], servo.kd[self._order]
        )
        with self._lock:
            damping = bool(servo.kd.any() and not servo.kp.any())
            if damping and not self._damping:
                self._say("damping")
            self._damping = damping
            self._gantry.write(self._to_device.raw_command(reordered))
            if self.pace == "lockstep" or time.monotonic() > self._last_step_s + PERIOD_S / 4:
                self._step(time.monotonic())

    def step_if_due(self) -> None:
        """In real time, take a step if no command has caused one. It must be called often.

        A command that is up to half a tick late is waited for.
        """
        with self._lock:
            now = time.monotonic()
            if self.pace == "real time" and now > self._last_step_s + 1.5 * PERIOD_S:
                self._step(now - 0.5 * PERIOD_S)

    def begin_action(self, line: str) -> None:
        """Begin the action or the failure that the operator has typed."""
        with self._lock:
            if line == "no-orientation" and not self.robot.is_fixed:
                self.fault = "no-orientation"
                return
            self._action = (
                self._press_stop() if line == "stop" else self._gantry.action(line.split())
            )
            self._action_line = line
            self._stop_pressed = False

    def _press_stop(self) -> OperatorAction:
        for _ in range(STOP_PRESS_TICKS):
            self._stop_pressed = True
            yield
        self._stop_pressed = False

    def _step(self, now: float) -> None:
        self._advance_action()
        self._gantry.advance()
        self._ticks += 1
        self._last_step_s = now
        self.reading = self._read()
        for joint in self._gantry.limit_hits:
            self._say(f"limit: {joint} hit one, at {self.reading.stamp_s:.2f} s")
        self._gantry.limit_hits.clear()

    def _advance_action(self) -> None:
        if self._action is None:
            return
        try:
            next(self._action)
        except StopIteration:
            self._say(f"done: {self._action_line}")
            self._action = None

    def _read(self) -> Reading:
        """Return the simulated robot's sensors as this device reports them, with its fault."""
        raw = self._to_device.sensors(self._gantry.read())
        raw = replace(raw, **{name: getattr(raw, name)[self._order] for name in PER_JOINT_FIELDS})
        if self.fault == "degrees":
            raw = replace(raw, joint_pos=np.degrees(raw.joint_pos))
        if self.fault == "upside-down":
            quat = rotation.multiply(raw.imu_quat_w, _HALF_TURN_ABOUT_X)
            raw = replace(raw, imu_quat_w=quat, imu_gyro_b=raw.imu_gyro_b * [1.0, -1.0, -1.0])
        if self.fault == "no-orientation":
            raw = replace(raw, imu_quat_w=rotation.IDENTITY)
        return Reading(PERIOD_S * self._ticks, raw, self._stop_pressed)
