"""The kinds of fault that the monitors report, and the one table of responses to them."""

from dataclasses import dataclass
from enum import IntEnum, StrEnum, auto


class FaultKind(StrEnum):
    """What has gone wrong. `RESPONSES` says what is done about it. Bags store the values."""

    EMERGENCY_STOP = auto()
    CONNECTION_LOST = "link_lost"
    INVALID_READING = auto()
    WIRING = auto()
    FALL = auto()
    IMU_FROZEN = auto()
    PAST_LIMITS = auto()
    LIMIT_EXCEEDED = auto()
    """A joint's speed or a motor's current is beyond its limit."""
    CABLE_BROKEN = auto()
    MOTOR_HOT = auto()
    POLICY_FAILED = auto()
    HANGING_EXCITATION_FAILED = auto()
    ENCODER_FROZEN = auto()
    MAPPING_FAILED = auto()
    CABLE_SLACK = auto()
    MOTOR_WARM = auto()
    WATCHDOG_LOST = auto()
    DELAY_OUT_OF_RANGE = auto()
    FOREIGN_PUBLISHER = auto()
    RECORDER_LOST = auto()


class Response(IntEnum):
    """What the supervisor does about a fault, from the mildest to the gravest.

    To stand is to cancel the clip and go on balancing. A robot that hangs holds its pose instead.
    """

    WARN = auto()
    STAND = auto()
    STAND_ON_FEEDBACK = auto()
    """Stand, and switch to the mapping `feedback`."""
    STAND_ON_OFF = auto()
    """Stand, and switch to Mapping OFF, the static calibration."""
    DAMP = auto()


RESPONSES = {
    FaultKind.EMERGENCY_STOP: Response.DAMP,
    FaultKind.CONNECTION_LOST: Response.DAMP,
    FaultKind.INVALID_READING: Response.DAMP,
    FaultKind.WIRING: Response.DAMP,
    FaultKind.FALL: Response.DAMP,
    FaultKind.IMU_FROZEN: Response.DAMP,
    FaultKind.PAST_LIMITS: Response.DAMP,
    FaultKind.LIMIT_EXCEEDED: Response.DAMP,
    FaultKind.CABLE_BROKEN: Response.DAMP,
    FaultKind.MOTOR_HOT: Response.DAMP,
    FaultKind.POLICY_FAILED: Response.DAMP,
    FaultKind.HANGING_EXCITATION_FAILED: Response.DAMP,
    # `feedback` and the mapper both need the encoders at the two ends of each cable.
    FaultKind.ENCODER_FROZEN: Response.STAND_ON_OFF,
    FaultKind.MAPPING_FAILED: Response.STAND_ON_FEEDBACK,
    FaultKind.CABLE_SLACK: Response.STAND,
    FaultKind.MOTOR_WARM: Response.STAND,
    # Damping would drop a robot that is still under control.
    FaultKind.WATCHDOG_LOST: Response.STAND,
    FaultKind.DELAY_OUT_OF_RANGE: Response.WARN,
    FaultKind.FOREIGN_PUBLISHER: Response.WARN,
    FaultKind.RECORDER_LOST: Response.WARN,
}

MAY_HOLD = frozenset(
    {FaultKind.POLICY_FAILED, FaultKind.HANGING_EXCITATION_FAILED, FaultKind.PAST_LIMITS}
)
"""The faults for which `on_fault: hold` freezes the last command, instead of damping.

They cast no doubt on the motors, the cables or the sensors, on which a hold depends.
"""
ENDS_HOLD = frozenset({FaultKind.MOTOR_WARM, FaultKind.ENCODER_FROZEN})
"""The milder faults that damp a frozen command, since it cannot shed load or work round them."""


@dataclass(frozen=True)
class Fault:
    """A fault's kind, which decides the response, and a message for the operator."""

    kind: FaultKind
    message: str

    @property
    def response(self) -> Response:
        return RESPONSES[self.kind]


EMERGENCY_STOP = Fault(FaultKind.EMERGENCY_STOP, "emergency stop")
