"""Each cable has an encoder at either end. What their disagreement says, and which one is wrong."""

from dataclasses import replace

import numpy as np

from tendon_wbc.math.arrays import largest
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.signals import Array, Sensors

FROZEN_TICKS = 3
STRETCH_MARGIN = 1.5
PROVISIONAL_RAD = 0.15
"""What the ratios of a calibration that is only commissioned may be off by, across a sweep."""


class CableMonitor:
    """The deflection p − (C q + b), in its joint's radians, against what load and backlash allow.

    An encoder is frozen if its reading has not changed at all while the deflection has changed by
    more than the load explains. It stays so until its reading changes, and the cable's other end
    stands in for it. A motor that was not asked to move may rest while its joint falls away.
    """

    def __init__(self, unit: Calibration) -> None:
        self._unit, robot = unit, unit.robot
        limits, count = robot.description.supervisor, len(robot.joints)
        self._ratio = ratio = np.diag(unit.matrix)
        self._deflect = np.hstack([-unit.matrix, np.eye(count)]) / ratio[:, None]
        self._offset = unit.offset / ratio
        self._stretch = robot.torque / unit.peak_current / (limits.cable_stiffness * robot.kp)
        self._backlash = np.full(count, PROVISIONAL_RAD if unit.wiring else 0.0)
        self._travel = np.full(count, limits.encoder_travel)
        if unit.give:
            measured = STRETCH_MARGIN * np.abs(unit.give.stretch / ratio)
            self._stretch = np.maximum(self._stretch, measured)
            self._backlash = unit.give.backlash / np.abs(ratio)
            self._travel = np.maximum(self._travel, 3.0 * self._backlash)
        self._names = [*(f"joint {n}" for n in robot.joints), *(f"motor {n}" for n in robot.motors)]
        self.forget()

    def forget(self) -> None:
        self._last: tuple[Array, Array, Array, Array] | None = None
        self._stuck: _Stuck | None = None
        self.frozen: str | None = None

    def watch(self, sensors: Sensors, command: Array) -> tuple[Sensors, Array]:
        """The sensors with frozen encoders replaced, and each cable's unexplained deflection."""
        angles = np.concatenate((sensors.joint_pos, sensors.motor_pos))
        deflection = self._deflect.dot(angles) - self._offset
        stretch = self._stretch * sensors.motor_current
        before, self._last = self._last, (angles, deflection, stretch, command)
        if before and largest(same := angles == before[0]):
            self._stuck = self._stuck or _Stuck(*before[1:])
            frozen = self._stuck.step(same.reshape(2, -1), self._travel, *self._last[1:])
            sensors, deflection = self._mended(sensors, deflection, frozen)
        else:
            self._stuck = self.frozen = None
        return sensors, abs(deflection) - abs(stretch) - self._backlash

    def _mended(self, sensors: Sensors, deflection: Array, frozen: Array) -> tuple[Sensors, Array]:
        if not frozen.any():
            self.frozen = None
            return sensors, deflection
        self.frozen = f"suspect encoder: that of the {self._names[frozen.argmax()]} is frozen"
        unit, (joints, motors) = self._unit, frozen
        joint_pos, coupling = sensors.joint_pos.copy(), -self._deflect[:, : len(joints)]
        joint_pos[joints] += np.linalg.solve(coupling[joints][:, joints], deflection[joints])
        joint_vel = np.where(
            joints, unit.joint_pos(sensors.motor_vel + unit.offset), sensors.joint_vel
        )
        motor_pos = np.where(motors, unit.motor_pos(joint_pos), sensors.motor_pos)
        motor_vel = np.where(motors, unit.matrix @ joint_vel, sensors.motor_vel)
        mended = replace(
            sensors,
            joint_pos=joint_pos,
            joint_vel=joint_vel,
            motor_pos=motor_pos,
            motor_vel=motor_vel,
        )
        return mended, unit.deflection(joint_pos, motor_pos) / self._ratio


class _Stuck:
    """For the joints' encoders and the motors', (2, cables): how things were at its last change."""

    def __init__(self, *then: Array) -> None:
        """That is the deflection, the stretch and the command."""
        self._then = np.array(then)[:, None].repeat(2, axis=1)
        self._ticks = np.zeros(self._then.shape[1:], dtype=int)
        self._frozen = self._ticks > 0

    def step(self, same: Array, travel: Array, *now: Array) -> Array:
        values = np.array(now)[:, None]
        self._ticks = (self._ticks + 1) * same
        self._then = np.where(same, self._then, values)
        deflection, stretch, command = abs(values - self._then)
        moved = deflection - stretch > travel
        moved[1] &= command[1] > travel / 2
        self._frozen = (self._frozen | moved) & (self._ticks >= FROZEN_TICKS)
        return self._frozen
