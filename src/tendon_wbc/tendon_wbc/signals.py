"""The typed values that pass between stages.

Each has a ROS message of the same name and fields, where the fields are documented. Arrays follow
the order in `RunInfo`. A name's suffix is its frame: `_w` the world, `_b` the IMU's link.
"""

from dataclasses import dataclass, field
from typing import Literal, TypeVar, dataclass_transform

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Mode = Literal["limp", "hold", "active", "fault"]
Mapping = Literal["off", "on", "feedback"]
Source = Literal["off", "on", "feedback", "excitation"]
Kind = TypeVar("Kind")

MESSAGE_FORMAT = 1
GRAVITY = 9.81
RATE_HZ = 50
PERIOD_S = 1.0 / RATE_HZ
PERIOD_NS = 1_000_000_000 // RATE_HZ
PROBE_TICK = -1
"""Stamps the states that test the graph before a run. Their answers never reach a motor."""


def ticks(seconds: float) -> int:
    return round(seconds * RATE_HZ)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def signal(kind: type[Kind]) -> type[Kind]:
    """A dataclass that is frozen for mypy alone: freezing triples the cost of making one."""
    return dataclass(slots=True)(kind)


@signal
class Sensors:
    """What a driver reads."""

    joint_pos: Array
    joint_vel: Array
    motor_pos: Array
    motor_vel: Array
    motor_current: Array
    imu_quat_w: Array
    imu_gyro_b: Array
    root_pos_w: Array
    motor_celsius: Array = field(default_factory=lambda: np.empty(0))


@signal
class PdCommand:
    """What a driver writes: each motor pulls with kp (position − p) − kd ṗ."""

    position: Array
    kp: Array
    kd: Array


@signal
class PlantState:
    """One tick's measurements, stamped by the bridge."""

    run_id: int
    tick: int
    stamp_ns: int
    mode: Mode
    source: Source
    fallback: bool
    sensors: Sensors
    last_command: Array


@signal
class Frame:
    """m_t of equation 7. The links' arrays are (links, width), which messages carry flat."""

    joint_pos: Array
    joint_vel: Array
    link_pos_w: Array = field(metadata={"width": 3})
    link_quat_w: Array = field(metadata={"width": 4})
    link_lin_vel_w: Array = field(metadata={"width": 3})
    link_ang_vel_w: Array = field(metadata={"width": 3})


@signal
class ReferenceCommand:
    """g_t of equation 1, with the state that it answers."""

    state: PlantState
    frame: Frame
    anchor_quat_w: Array
    in_clip: bool
    playing: bool
    sender: int = 0


@signal
class JointTarget:
    """q_des of equation 3, with the gains of the servo that the policy was trained on."""

    state: PlantState
    position: Array
    kp: Array
    kd: Array
    sender: int = 0


@signal
class MotorCommand:
    """One source's proposal for one tick."""

    run_id: int
    tick: int
    servo: PdCommand
    sender: int = 0


@signal
class AppliedCommand:
    """What the bridge gave the driver."""

    run_id: int
    tick: int
    mode: Mode
    source: Source
    late: bool
    servo: PdCommand


@signal
class Event:
    run_id: int
    tick: int
    kind: str
    detail: str


@signal
class Timing:
    """One node's, over the ticks since its last report."""

    run_id: int
    tick: int
    node: str
    latency_ms: Array
    period_ms: Array
    missed_deadlines: int
    memory_mb: float


@signal
class RunInfo:
    """The order of every array, and what the run was made with."""

    run_id: int
    format: int
    robot: str
    joint_names: list[str]
    motor_names: list[str]
    link_names: list[str]
    description_json: str
    calibration_json: str
    origin_json: str
    settings_json: str
    sha256_json: str
