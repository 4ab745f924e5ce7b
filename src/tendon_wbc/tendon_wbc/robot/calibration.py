"""One robot's calibration: the static map p = C q + b from joints to motors (equation 20)."""

from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import NonNegativeFloat, model_validator

from tendon_wbc import names
from tendon_wbc.errors import InputError
from tendon_wbc.files import Schema, atomic_create, read_yaml, write_yaml
from tendon_wbc.math import static_map
from tendon_wbc.robot.description import Robot, determines_joints
from tendon_wbc.robot.wiring import Wiring
from tendon_wbc.signals import Array, PdCommand

MAX_RATIO_FACTOR = 1.3
"""Two ratios within this factor are taken to be those of the same gears and spools."""
MIN_RATIO = 0.01
"""The least that a motor must turn for 1 rad of its own joint, in rad."""
OriginKind = Literal["simulation", "rehearsal", "hardware", "unstated", "nominal"]


class Origin(Schema):
    """Where the data behind a calibration or a mapper came from."""

    kind: OriginKind
    plant: str | None = None
    unit: int | None = None


class EncoderCalibration(Schema):
    """One encoder's direction, and its reading in rad at the zero pose. See `Wiring`."""

    sign: Literal[-1, 1]
    zero: float


class EncoderPair(Schema):
    """The encoders at both ends of one cable."""

    joint: EncoderCalibration
    motor: EncoderCalibration


class CableCalibration(Schema):
    """One motor's row of C, by joint name, and its entry of b. See also `Compliance`."""

    offset: float
    joints: dict[str, float]
    backlash: NonNegativeFloat | None = None
    stretch: float | None = None
    encoders: EncoderPair | None = None


class CalibrationFile(Schema):
    """A calibration as its YAML holds it, with one entry for each motor."""

    format: Literal[1]
    robot: str
    origin: Origin
    motors: dict[str, CableCalibration]

    @model_validator(mode="after")
    def _all_or_none(self) -> "CalibrationFile":
        for keys in (["encoders"], ["backlash", "stretch"]):
            missing = [
                getattr(cable, key) is None for cable in self.motors.values() for key in keys
            ]
            if any(missing) and not all(missing):
                raise ValueError(f"give {' and '.join(keys)} for every motor, or for none")
        return self


class Compliance(NamedTuple):
    """Each cable's backlash and stretch (motors,), which the static map leaves out.

    They are kept to tell later whether the cables have changed.
    """

    backlash: Array
    """The backlash, in rad at the motor."""
    stretch: Array
    """The stretch per unit of current, in rad at the motor."""


def is_same_gearing(ratio: Array, other: Array) -> NDArray[np.bool_]:
    """Return for each motor whether two ratios' magnitudes agree within `MAX_RATIO_FACTOR`."""
    return np.abs(np.log(np.abs(ratio / other))) <= np.log(MAX_RATIO_FACTOR)


def gearing_of(robot: Robot, matrix: Array) -> Array:
    """Return the factor (motors,) that converts a margin in rad at the joint to one at the motor.

    It is the magnitude of the designed ratio, so it is the same for all robots of one design. Only
    where the ratio measured in C differs by more than `MAX_RATIO_FACTOR` is that used instead.
    """
    measured = np.diag(matrix)
    return np.abs(np.where(is_same_gearing(measured, robot.ratio), robot.ratio, measured))


class Calibration:
    """The static map p = C q + b between one robot's joint angles q and its motor angles p.

    Angles are in rad, and arrays are in the robot's order.

    Attributes:
        matrix: C (motors, joints). Its diagonal holds each motor's ratio to its own joint.
        offset: b (motors,).
        ratio: The magnitude of each motor's measured ratio, which is on C's diagonal.
        gearing: The magnitude of each motor's designed ratio. See `gearing_of`.
        wiring: The encoders' signs and zeros, if they have been measured.
        compliance: The cables' compliance, if it has been measured.
        motor_limits: p_min and p_max (2, motors): the joint limits, plus the overtravel with which
            a motor pulls against them.
        motor_torque: Each motor's full torque at its own shaft, in N·m.
        motor_speed: Each motor's speed when its joint has the drive's `speed`, in rad/s.
        peak_current: What the driver reads at the full torque.
    """

    def __init__(
        self,
        robot: Robot,
        matrix: Array,
        offset: Array,
        origin: Origin,
        wiring: Wiring | None = None,
        compliance: Compliance | None = None,
    ) -> None:
        self.robot = robot
        self.matrix = matrix
        self.offset = offset
        self.origin = origin
        self.wiring = wiring
        self.compliance = compliance
        self.ratio = ratio = np.abs(np.diag(matrix))
        self.gearing = gearing_of(robot, matrix)
        self._joint_per_motor_gain = ratio**2 / robot.motor_share
        self._inverse = np.linalg.inv(matrix)
        self._transposed = np.ascontiguousarray(matrix.T)

        half_range = np.abs(matrix) @ (robot.limits[1] - robot.limits[0]) / 2
        half_range += ratio * robot.description.supervisor.overtravel
        middle = matrix @ robot.limits.mean(axis=0) + offset
        self.motor_limits = np.array([middle - half_range, middle + half_range])
        self._low, self._high = self.motor_limits

        self.motor_torque = robot.motor_share * robot.torque / ratio
        self.motor_speed = robot.speed * ratio
        drives, joints = robot.description.drives, robot.description.joints.values()
        states_current = [drives[joint.drive].current is not None for joint in joints]
        self.peak_current = np.where(states_current, robot.current, self.motor_torque)

    def motor_pos(self, joint_pos: Array) -> Array:
        """Return C q + b (..., motors)."""
        return static_map.motor_pos(np, self._transposed, self.offset, joint_pos)

    def joint_pos(self, motor_pos: Array) -> Array:
        """Return C⁻¹ (p − b) (..., joints)."""
        return (motor_pos - self.offset) @ self._inverse.T

    def deflection(self, joint_pos: Array, motor_pos: Array) -> Array:
        """Return p − (C q + b): how far the motors are ahead of their joints."""
        return static_map.deflection(np, self._transposed, self.offset, joint_pos, motor_pos)

    def motor_gain(self, joint_gain: Array) -> Array:
        """Return the motors' kp or kd that gives their own joints this gain."""
        return joint_gain / self._joint_per_motor_gain

    def pd_command(self, motor_pos: Array, kp: Array, kd: Array) -> PdCommand:
        """Return the command for these motor angles, clipped, given the joints' kp and kd."""
        return PdCommand(self.clip(motor_pos), self.motor_gain(kp), self.motor_gain(kd))

    def clip(self, motor_pos: Array) -> Array:
        """Return the motor angles clipped to `motor_limits`."""
        return np.minimum(np.maximum(motor_pos, self._low), self._high)

    @classmethod
    def nominal(cls, robot: Robot) -> "Calibration":
        """Return the calibration of the cable routing as it was designed.

        It is exact for the rigid plant, and a few percent off for a real robot.
        """
        return cls(robot, robot.routing(), np.zeros(len(robot.joints)), Origin(kind="nominal"))

    @classmethod
    def from_schema(cls, file: CalibrationFile, robot: Robot, source: object) -> "Calibration":
        """Return a file's calibration in the robot's order. An error names `source`."""
        joints = dict.fromkeys(name for cable in file.motors.values() for name in cable.joints)
        robot.match(file.robot, list(joints), source)
        names.indices_of(robot.motors, list(file.motors), source, "motor")
        cables = [file.motors[name] for name in robot.motors]
        rows = [[cable.joints.get(name, 0.0) for name in robot.joints] for cable in cables]
        matrix = np.array(rows)
        _require_invertible(matrix, robot, source)
        offset = np.array([cable.offset for cable in cables])
        return cls(robot, matrix, offset, file.origin, _wiring(cables), _compliance(cables))

    @classmethod
    def load(cls, path: Path, robot: Robot) -> "Calibration":
        return cls.from_schema(read_yaml(CalibrationFile, path), robot, path)

    def to_schema(self) -> CalibrationFile:
        """Return this calibration in the form of its file."""
        robot = self.robot
        cables = {motor: self._cable(k) for k, motor in enumerate(robot.motors)}
        return CalibrationFile(format=1, robot=robot.name, origin=self.origin, motors=cables)

    def save(self, path: Path) -> None:
        """Write the YAML file, which must not exist yet."""
        with atomic_create(path) as scratch:
            write_yaml(self.to_schema().model_dump(mode="json", exclude_none=True), scratch)

    def _cable(self, motor: int) -> CableCalibration:
        row, wiring = self.matrix[motor], self.wiring
        content: dict[str, Any] = {
            "offset": self.offset[motor],
            "joints": {self.robot.joints[joint]: row[joint] for joint in np.flatnonzero(row)},
        }
        if self.compliance:
            content["backlash"] = self.compliance.backlash[motor]
            content["stretch"] = self.compliance.stretch[motor]
        if wiring:
            content["encoders"] = {
                "joint": _encoder(wiring.joint_sign[motor], wiring.joint_zero[motor]),
                "motor": _encoder(wiring.motor_sign[motor], wiring.motor_zero[motor]),
            }
        return CableCalibration(**content)


def _encoder(sign: float, zero: float) -> dict[str, float]:
    return {"sign": int(sign), "zero": round(zero, 6)}


def _require_invertible(matrix: Array, robot: Robot, source: object) -> None:
    idle = [robot.motors[k] for k in np.flatnonzero(np.abs(np.diag(matrix)) < MIN_RATIO)]
    if idle:
        raise InputError(
            f"{source}: {', '.join(idle)} would not move their own joints; calibrate again"
        )
    if not determines_joints(matrix):
        raise InputError(
            f"{source}: the motors' rows do not determine every joint; calibrate again"
        )


def _wiring(cables: list[CableCalibration]) -> Wiring | None:
    encoders = [cable.encoders for cable in cables if cable.encoders]
    if not encoders:
        return None
    return Wiring(
        joint_sign=np.array([pair.joint.sign for pair in encoders], dtype=float),
        joint_zero=np.array([pair.joint.zero for pair in encoders]),
        motor_sign=np.array([pair.motor.sign for pair in encoders], dtype=float),
        motor_zero=np.array([pair.motor.zero for pair in encoders]),
    )


def _compliance(cables: list[CableCalibration]) -> Compliance | None:
    if cables[0].backlash is None:
        return None
    return Compliance(
        backlash=np.array([cable.backlash for cable in cables]),
        stretch=np.array([cable.stretch for cable in cables]),
    )
