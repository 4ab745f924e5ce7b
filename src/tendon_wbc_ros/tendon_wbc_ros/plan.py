"""Which nodes a run needs. The launch files and `tendon-graph` both start what this says."""

from dataclasses import dataclass
from pathlib import Path

from tendon_wbc.files import require_new
from tendon_wbc.runtime.assembly import Assembly
from tendon_wbc.runtime.resume import resumed
from tendon_wbc.runtime.run import new_run_id
from tendon_wbc_ros.graph import BRIDGE, MAPPER, RECORDER, TRIALS, GraphSettings


@dataclass(frozen=True)
class Plan:
    settings: GraphSettings
    nodes: list[str]
    """Each is also the name of its executable, and of its module in `nodes`."""


def plan(settings: GraphSettings) -> Plan:
    """Assembles the controller once, so that bad input is refused before any node starts."""
    settings = settings.changed(**resumed(settings), run_id=new_run_id())
    assembly = Assembly(settings, own_mapper=settings.mapper_node is not None)
    nodes = ["reference", "policy", "static_calibration"] if settings.runs_policy else []
    if settings.excite:
        nodes.append("excitation")
    if "on" in assembly.sources:
        nodes.append(MAPPER)
    if settings.trials:
        nodes.append(TRIALS)
    if settings.record:
        require_new(Path(settings.record))
        nodes.append(RECORDER)
    return Plan(settings, [*nodes, BRIDGE])
