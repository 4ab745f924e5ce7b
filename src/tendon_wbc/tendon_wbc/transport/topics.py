"""The graph's topics, and the one table of which stage reads and writes which.

The plain loop, the nodes, the recorder and replay all follow this table.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple

from tendon_wbc import signals
from tendon_wbc.signals import Signal, Source


@dataclass(frozen=True, eq=False)
class Topic(Generic[Signal]):
    """A topic and the signal that it carries. The name is relative to the graph's namespace."""

    name: str
    signal: type[Signal]
    latched: bool = False
    probed: bool = True
    """Whether a probe message is sent on it before tick 0, to check that the graph is connected.

    Only topics with a single publisher are probed.
    """

    @property
    def has_sender(self) -> bool:
        """Whether its messages say who published them."""
        return hasattr(self.signal, "sender")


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
STATUS = Topic("supervisor_status", signals.SupervisorStatus, probed=False)
"""The supervisor's status. Bags leave it out, since their states and events hold the same."""
STREAM_STATUS = Topic("stream_status", signals.StreamStatus, probed=False)
STREAM = "reference_stream"
"""The name of the topic of a live reference. Bags hold its frames inside `REFERENCE`."""
JOINT_COMMAND = "joint_command"
"""The stream of a fixed base, which is joint targets as `sensor_msgs/JointState`."""


class StageWiring(NamedTuple):
    """A stage's place in the graph. `source` is set if its output is a motor command."""

    node: str
    input: Topic[Any]
    output: Topic[Any]
    source: Source | None = None


REFERENCE_STAGE = StageWiring("reference", STATE, REFERENCE)
POLICY_STAGE = StageWiring("policy", REFERENCE, TARGET)
STATIC_STAGE = StageWiring("static_calibration", TARGET, COMMANDS["off"], "off")
MAPPER_STAGE = StageWiring("tendon_mapper", TARGET, COMMANDS["on"], "on")
LOADED_EXCITATION_STAGE = StageWiring("excitation", TARGET, COMMANDS["excitation"], "excitation")
HANGING_EXCITATION_STAGE = StageWiring("excitation", STATE, COMMANDS["excitation"], "excitation")


def stages(sources: Collection[str]) -> list[StageWiring]:
    """Return the stages of a run with these sources of commands, in the order that they run."""
    if "off" not in sources:
        return [HANGING_EXCITATION_STAGE]
    mappings = (STATIC_STAGE, MAPPER_STAGE, LOADED_EXCITATION_STAGE)
    return [REFERENCE_STAGE, POLICY_STAGE, *(m for m in mappings if m.source in sources)]


def recorded(sources: Collection[str]) -> list[Topic[Any]]:
    """Return the topics in the bag of a run with these sources of commands."""
    outputs = [stage.output for stage in stages(sources)]
    return [RUN_INFO, EVENTS, STATE, *outputs, APPLIED, TIMING]
