"""The typed values that pass between stages.

Each has a ROS message of the same name, whose file documents the fields. Only `PdCommand` differs:
its message is `Servo`. Arrays follow the order in `RunInfo`. A name's suffix is its frame: `_w` is
the world, and `_b` is the IMU's link.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Literal, TypeVar, dataclass_transform

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Mode = Literal["limp", "hold", "active", "fault"]
Mapping = Literal["off", "on", "feedback"]
Source = Literal["off", "on", "feedback", "excitation"]
"""Whose motor commands the bridge obeys: a mapping's, or the excitation's."""
Signal = TypeVar("Signal")

MESSAGE_FORMAT = 2
"""The version of the messages. A field that was added later has a default, and `since` metadata."""
GRAVITY = 9.81
RATE_HZ = 50
PERIOD_S = 1.0 / RATE_HZ
PERIOD_NS = 1_000_000_000 // RATE_HZ
PROBE_TICK = -1
"""The tick of the states that test the graph before a run. Their answers never reach a motor."""


def ticks(seconds: float) -> int:
    """Return the nearest whole number of control ticks."""
    return round(seconds * RATE_HZ)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def signal(cls: type[Signal]) -> type[Signal]:
    """Make a dataclass that only mypy treats as frozen, since a frozen one is slow to create."""
    return dataclass(slots=True)(cls)


@signal
class Sensors:
    """One reading of the robot, in rad, rad/s and A. A fixed base's driver may omit the IMU."""

    joint_pos: Array
    joint_vel: Array
    motor_pos: Array
    motor_vel: Array
    motor_current: Array
    imu_quat_w: Array = field(default_factory=lambda: np.empty(0))
    imu_gyro_b: Array = field(default_factory=lambda: np.empty(0))
    root_pos_w: Array = field(default_factory=lambda: np.empty(0))
    motor_celsius: Array = field(default_factory=lambda: np.empty(0))


NO_SENSORS = Sensors(*np.empty((8, 0)))
"""A reading whose arrays are all empty."""


@signal
class PdCommand:
    """The command of the motors' PD loops: each motor pulls with kp (position − p) − kd ṗ."""

    position: Array
    kp: Array
    kd: Array


@signal
class PlantState:
    """One tick's measurements, with the supervisor's state at that moment.

    `stamp_ns` is on a monotonic clock, for measuring periods. `time_ns` is the same moment in ROS
    time, and is the stamp of the message's header.
    """

    run_id: int
    tick: int
    stamp_ns: int
    mode: Mode
    source: Source
    fallback: bool
    sensors: Sensors
    last_command: Array
    time_ns: int = field(default=0, metadata={"header": True, "since": 2})


@signal
class Frame:
    """One frame of a reference motion: m_t of equation 7.

    The links' arrays are (links, width), and messages carry them flat.
    """

    joint_pos: Array
    joint_vel: Array
    link_pos_w: Array = field(metadata={"width": 3})
    link_quat_w: Array = field(metadata={"width": 4})
    link_lin_vel_w: Array = field(metadata={"width": 3})
    link_ang_vel_w: Array = field(metadata={"width": 3})


@signal
class StreamSample:
    """One pose of a live reference, stamped on its sender's clock.

    `problem` says why its message could not be read, and is empty if it could.
    """

    stamp_ns: int
    sender: int
    root_pos_w: Array
    root_quat_w: Array
    joint_pos: Array
    problem: str = ""


@signal
class StreamStatus:
    """The present state of the live reference, for displays and senders."""

    run_id: int
    tick: int
    following: bool
    age_s: float
    problem: str


@signal
class ReferenceCommand:
    """The reference g_t of equation 1, with the state that it answers."""

    state: PlantState
    frame: Frame
    anchor_quat_w: Array
    in_clip: bool
    playing: bool
    stream: Sequence[StreamSample] = field(default=(), metadata={"since": 2})
    sender: int = 0


@signal
class JointTarget:
    """The joint positions q_des of equation 3, with the PD gains that the policy was trained on."""

    state: PlantState
    position: Array
    kp: Array
    kd: Array
    sender: int = 0


@signal
class MotorCommand:
    """The command that one source proposes for one tick."""

    run_id: int
    tick: int
    servo: PdCommand
    sender: int = 0


class InputKind(StrEnum):
    """What can reach the bridge. `BridgeInput.msg` explains each."""

    READING = auto()
    FAULT = auto()
    TARGET = auto()
    COMMAND = auto()
    SET_MODE = auto()
    SET_MAPPING = auto()
    RESET = auto()
    STOP = auto()
    SHUTDOWN = auto()


@signal
class BridgeInput:
    """One thing that reached the bridge, as a bag records it."""

    kind: InputKind
    value: str = ""
    message: str = ""


@signal
class AppliedCommand:
    """The command that the bridge gave the driver, and the inputs that it was decided from."""

    run_id: int
    tick: int
    mode: Mode
    source: Source
    late: bool
    servo: PdCommand
    inputs: Sequence[BridgeInput] = field(default=(), metadata={"since": 2})
    raw_sensors: Sensors = field(default_factory=lambda: NO_SENSORS, metadata={"since": 2})


class EventKind(StrEnum):
    """What an event reports. `Event.msg` explains each."""

    REHEARSE = auto()
    PLAY = auto()
    FINISH = auto()
    CANCEL = auto()
    FOLLOW = auto()
    STREAM_LOST = auto()
    EXCITE = auto()
    EXCITED = auto()
    MODE = auto()
    SWITCH = auto()
    FALLBACK = auto()
    CHECKED = auto()
    STALE = auto()
    WARNING = auto()
    TRIP = auto()
    RESET = auto()
    SHUTDOWN = auto()


@signal
class Event:
    """Something that the operator and the bag are told, with the first tick that it affects."""

    run_id: int
    tick: int
    kind: EventKind
    detail: str


@signal
class SupervisorStatus:
    """The supervisor's present state, for displays."""

    run_id: int
    tick: int
    mode: Mode
    source: Source
    fallback: bool
    cause: str
    warnings: list[str]

    def summary(self) -> str:
        """Return the mode, its cause and the warnings as one line."""
        mode = f"{self.mode}: {self.cause}" if self.cause else self.mode
        return "; ".join([mode, *self.warnings])


@signal
class Timing:
    """One node's timing over the ticks since its last report."""

    run_id: int
    tick: int
    node: str
    latency_ms: Array
    period_ms: Array
    missed_deadlines: int
    memory_mb: float


@signal
class RunInfo:
    """The order of every array, and what the run was made with. `RunMetadata` parses it."""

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
    sources: list[str] = field(default_factory=list, metadata={"since": 2})


def plant_state_of(message: PlantState | ReferenceCommand | JointTarget) -> PlantState:
    """Return the state that a message is, or that it answers."""
    return message if isinstance(message, PlantState) else message.state
