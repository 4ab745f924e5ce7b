"""The graph's topics: one table for the nodes, the recorder and the readers."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from tendon_wbc import signals
from tendon_wbc.signals import Source

Signal = TypeVar("Signal")


@dataclass(frozen=True)
class Topic(Generic[Signal]):
    """Its name is relative, so that a graph works in any namespace."""

    name: str
    signal: type[Signal]
    latched: bool = False
    probed: bool = True
    """Whether it carries something before tick 0. The others have several publishers."""


RUN_INFO = Topic("run_info", signals.RunInfo, latched=True)
EVENTS = Topic("events", signals.Event, latched=True, probed=False)
TIMING = Topic("timing", signals.Timing, probed=False)
STATE = Topic("plant_state", signals.PlantState)
REFERENCE = Topic("reference_command", signals.ReferenceCommand)
TARGET = Topic("joint_target", signals.JointTarget)
APPLIED = Topic("applied_command", signals.AppliedCommand)
COMMANDS: dict[Source, Topic[signals.MotorCommand]] = {
    "off": Topic("motor_command/off", signals.MotorCommand),
    "on": Topic("motor_command/on", signals.MotorCommand),
    "excitation": Topic("motor_command/excitation", signals.MotorCommand),
}


def recorded(sources: list[Source]) -> list[Topic[Any]]:
    """All that a run with these sources of commands publishes."""
    stages: list[Topic[Any]] = [REFERENCE, TARGET] if "off" in sources else []
    commands = [COMMANDS[source] for source in sources]
    return [RUN_INFO, EVENTS, STATE, *stages, *commands, APPLIED, TIMING]
