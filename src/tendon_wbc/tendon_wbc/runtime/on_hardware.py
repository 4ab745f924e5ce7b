"""What is refused on a robot, though it is a default or a choice in simulation."""

from tendon_wbc.control.mapper import MapperStage
from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.plant.hardware import DRIVERS, driver_class
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.runtime.settings import Settings

SIMULATED_ONLY = ("plant", "delay_ms", "push", "randomise", "gantry", "heading", "seconds")


def require_simulation(settings: Settings, what: str) -> None:
    if settings.hardware:
        raise InputError(
            f"{what} is for the simulator only; drive a robot through `ros2 launch`, where a "
            "stage that freezes does not freeze the supervisor"
        )


def require_explicit(settings: Settings) -> None:
    if settings.driver not in DRIVERS:
        driver_class(settings.driver)
    defaults = Settings()
    for name in SIMULATED_ONLY:
        if getattr(settings, name) != getattr(defaults, name):
            raise InputError(f"`{name}` is the simulator's, and means nothing on hardware")
    needed = {
        "calibration": ", which `tendon commission` first writes",
        "policy": "" if settings.runs_policy else None,
        "mapper": ", for Mapping ON" if settings.mapping == "on" else None,
    }
    for name, hint in needed.items():
        if hint is not None and getattr(settings, name) is None:
            raise InputError(f"hardware has no default {name}: give one{hint}")


def require_measured(settings: Settings, unit: Calibration, mapper: MapperStage | None) -> None:
    kind = unit.origin.kind
    if kind not in ("hardware", "rehearsal") or unit.wiring is None:
        raise MismatchError(
            f"{settings.calibration}: its origin is {kind}, or it has no `encoders`; hardware "
            "needs one from `tendon commission`, or from bags that were recorded with such a one"
        )
    if mapper and mapper.calibration.origin.kind != kind:
        raise MismatchError(
            f"{settings.mapper}: its origin is {mapper.calibration.origin.kind}, and the "
            f"calibration's {kind}; fit a mapper from this robot's bags"
        )
    if mapper and mapper.objective == "paper":
        raise MismatchError(f"{settings.mapper}: the paper's objective is for simulation only")
