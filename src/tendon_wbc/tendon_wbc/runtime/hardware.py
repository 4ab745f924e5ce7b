"""What a run on hardware must be given, and how it connects to the robot."""

from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.inference.folders import MapperFolder
from tendon_wbc.plant.hardware import require_driver
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.robot.description import Robot
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.safety.connection import HardwareConnection

SIMULATED_ONLY = (
    "plant",
    "cables",
    "delay_ms",
    "push",
    "payload",
    "randomise",
    "gantry",
    "heading",
    "seconds",
)


def require_simulation(settings: Settings, what: str) -> None:
    """Raise `InputError` if the settings name a real robot. `what` begins the message.

    It is for whatever runs the stages in the supervisor's own process, such as the plain loop.
    """
    if settings.hardware:
        raise InputError(
            f"{what} is for the simulator only; drive a robot through `ros2 launch`, where a "
            "stage that freezes does not freeze the supervisor"
        )


def require_explicit(settings: Settings, robot: Robot, has_external_mapper: bool) -> None:
    """Refuse the simulator's options, and any file that is left to its default."""
    require_driver(settings.driver)
    defaults = Settings()
    for name in SIMULATED_ONLY:
        if getattr(settings, name) != getattr(defaults, name):
            raise InputError(f"`{name}` is the simulator's, and means nothing on hardware")
    if settings.calibration is None:
        raise InputError(
            "hardware has no default calibration: give one; `tendon commission` writes the first"
        )
    if settings.runs_policy and settings.policy is None and not robot.is_fixed:
        raise InputError("hardware has no default policy: give one")
    if settings.mapping == "on" and settings.mapper is None and not has_external_mapper:
        raise InputError("hardware has no default mapper: give one, for Mapping ON")


def require_measured(
    settings: Settings, calibration: Calibration, mapper: MapperFolder | None
) -> None:
    """Refuse a calibration or a mapper that was not made from this kind of robot's own data."""
    kind = calibration.origin.kind
    remedy = (
        "hardware needs a calibration from `tendon commission`, or one fitted to bags that were "
        "recorded with such a calibration"
    )
    if kind not in ("hardware", "rehearsal"):
        raise MismatchError(f"{settings.calibration}: its origin is {kind}; {remedy}")
    if calibration.wiring is None:
        raise MismatchError(f"{settings.calibration}: has no `encoders`; {remedy}")
    if mapper and mapper.calibration.origin.kind != kind:
        raise MismatchError(
            f"{settings.mapper}: its origin is {mapper.calibration.origin.kind}, and the "
            f"calibration's is {kind}; fit a mapper from this robot's bags"
        )
    if mapper and mapper.manifest.objective == "paper":
        raise MismatchError(
            f"{settings.mapper}: the paper's objective is for simulation only; fit a mapper with "
            "the default one"
        )


def connect(settings: Settings, calibration: Calibration) -> HardwareConnection:
    """Return the connection to the robot, with its watchdog armed."""
    robot, origin = calibration.robot, calibration.origin
    limits = robot.description.supervisor
    assert calibration.wiring
    connection = HardwareConnection.open(
        settings.driver,
        settings.driver_config,
        robot,
        calibration.wiring,
        limits.late_ticks,
        limits.stall_seconds,
        calibration.motor_gain(robot.kd),
    )
    if connection.origin_kind != origin.kind:
        connection.close()
        raise MismatchError(
            f"{settings.calibration}: is from {origin.kind}, and {connection.address} is "
            f"{connection.origin_kind}; run `tendon commission` on that robot"
        )
    return connection
