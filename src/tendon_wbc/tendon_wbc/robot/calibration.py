"""One unit's static map from joints to motors: p = C q + b, of equation 20."""

from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import NonNegativeFloat, model_validator

from tendon_wbc import names
from tendon_wbc.errors import InputError
from tendon_wbc.files import Schema, created, read_yaml, write_yaml
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.wiring import Wiring
from tendon_wbc.signals import Array, PdCommand

MAX_CONDITION = 1e3
OriginKind = Literal["simulation", "rehearsal", "hardware", "unstated", "nominal"]


class Origin(Schema):
    """Where the data behind a calibration or a mapper came from."""

    kind: OriginKind
    plant: str | None = None
    unit: int | None = None


class Encoder(Schema):
    sign: Literal[-1, 1]
    zero: float


class Encoders(Schema):
    joint: Encoder
    motor: Encoder


class CableCalibration(Schema):
    """One motor's row of C, by joint name, and its entry of b."""

    offset: float
    joints: dict[str, float]
    backlash: NonNegativeFloat | None = None
    stretch: float | None = None
    encoders: Encoders | None = None


class CalibrationFile(Schema):
    format: Literal[1]
    robot: str
    origin: Origin
    motors: dict[str, CableCalibration]

    @model_validator(mode="after")
    def _all_or_none(self) -> "CalibrationFile":
        for keys in (["encoders"], ["backlash", "stretch"]):
            if len({getattr(own, key) is None for own in self.motors.values() for key in keys}) > 1:
                raise ValueError(f"give {' and '.join(keys)} for every motor, or for none")
        return self


class Compliance(NamedTuple):
    """What the static map leaves out, kept to tell later whether the cables have changed."""

    backlash: Array
    stretch: Array
    """In rad for each unit of current."""


class Calibration:
    def __init__(
        self,
        robot: Robot,
        matrix: Array,
        offset: Array,
        origin: Origin,
        wiring: Wiring | None = None,
        give: Compliance | None = None,
    ) -> None:
        self.wiring, self.give = wiring, give
        self.robot = robot
        self.matrix = matrix
        self.offset = offset
        self.origin = origin
        self._inverse = np.linalg.inv(matrix)
        self._squared_ratio = np.diag(matrix) ** 2
        reach = np.abs(matrix) @ (robot.limits[1] - robot.limits[0]) / 2
        reach += np.abs(np.diag(matrix)) * robot.description.supervisor.overtravel
        middle = matrix @ robot.limits.mean(axis=0) + offset
        self.motor_limits = np.array([middle - reach, middle + reach])
        self._low, self._high = self.motor_limits
        self._transposed = np.ascontiguousarray(matrix.T)
        self.motor_torque = robot.torque / np.abs(np.diag(matrix))
        drives = (robot.description.drives[own.drive] for own in robot.description.joints.values())
        stated = [drive.current is not None for drive in drives]
        self.peak_current = np.where(stated, robot.current, self.motor_torque)
        """What the driver reads at a motor's full torque."""

    def motor_pos(self, joint_pos: Array) -> Array:
        return joint_pos.dot(self._transposed) + self.offset

    def joint_pos(self, motor_pos: Array) -> Array:
        return (motor_pos - self.offset) @ self._inverse.T

    def deflection(self, joint_pos: Array, motor_pos: Array) -> Array:
        """p − (C q + b): how far the motors are ahead of their joints."""
        return motor_pos - self.motor_pos(joint_pos)

    def motor_gain(self, joint_gain: Array) -> Array:
        """The kp or kd at which a motor gives its own joint this one."""
        return joint_gain / self._squared_ratio

    def servo(self, motor_pos: Array, kp: Array, kd: Array) -> PdCommand:
        """Within the motors' limits, and with their gains for these of the joints."""
        return PdCommand(self.clip(motor_pos), self.motor_gain(kp), self.motor_gain(kd))

    def clip(self, motor_pos: Array) -> Array:
        """To p_min and p_max: the joint limits, plus the overtravel that pulls against them."""
        return np.minimum(np.maximum(motor_pos, self._low), self._high)

    @classmethod
    def nominal(cls, robot: Robot) -> "Calibration":
        """The routing as drawn: exact for the rigid plant, a few percent off for a real unit."""
        return cls(robot, robot.routing(), np.zeros(len(robot.joints)), Origin(kind="nominal"))

    @classmethod
    def bind(cls, stored: CalibrationFile, robot: Robot, source: object) -> "Calibration":
        joints = dict.fromkeys(name for cable in stored.motors.values() for name in cable.joints)
        robot.match(stored.robot, list(joints), source)
        names.positions(robot.motors, list(stored.motors), source, "motor")
        cables = [stored.motors[name] for name in robot.motors]
        matrix = np.array([[c.joints.get(name, 0.0) for name in robot.joints] for c in cables])
        if idle := [robot.motors[k] for k in np.flatnonzero(np.abs(np.diag(matrix)) < 0.01)]:
            raise InputError(f"{source}: {', '.join(idle)} would not move their own joints")
        if not np.linalg.cond(matrix) < MAX_CONDITION:
            raise InputError(f"{source}: the motors' rows do not determine every joint")
        wiring = give = None
        if encoders := [cable.encoders for cable in cables if cable.encoders]:
            rows = [(e.joint.sign, e.joint.zero, e.motor.sign, e.motor.zero) for e in encoders]
            wiring = Wiring(*np.array(rows, dtype=float).T)
        if cables[0].backlash is not None:
            give = Compliance(*np.array([(cable.backlash, cable.stretch) for cable in cables]).T)
        offset = np.array([cable.offset for cable in cables])
        return cls(robot, matrix, offset, stored.origin, wiring, give)

    @classmethod
    def load(cls, path: Path, robot: Robot) -> "Calibration":
        return cls.bind(read_yaml(CalibrationFile, path), robot, path)

    def stored(self) -> CalibrationFile:
        robot = self.robot
        cables = {motor: self._cable(k) for k, motor in enumerate(robot.motors)}
        return CalibrationFile(format=1, robot=robot.name, origin=self.origin, motors=cables)

    def save(self, path: Path) -> None:
        with created(path) as scratch:
            write_yaml(self.stored().model_dump(mode="json", exclude_none=True), scratch)

    def _cable(self, k: int) -> CableCalibration:
        row, own = self.matrix[k], self.wiring
        content: dict[str, Any] = {
            "offset": self.offset[k],
            "joints": {self.robot.joints[j]: row[j] for j in np.flatnonzero(row)},
        }
        if self.give:
            content |= {"backlash": self.give.backlash[k], "stretch": self.give.stretch[k]}
        if own:
            content["encoders"] = {
                "joint": {"sign": int(own.joint_sign[k]), "zero": round(own.joint_zero[k], 6)},
                "motor": {"sign": int(own.motor_sign[k]), "zero": round(own.motor_zero[k], 6)},
            }
        return CableCalibration(**content)
