"""Which nodes a run needs. The launch files and `tendon-graph` both start what this says."""

from dataclasses import dataclass
from pathlib import Path

from tendon_wbc.errors import InputError
from tendon_wbc.files import require_new
from tendon_wbc.runtime.assembly import Assembly
from tendon_wbc.runtime.resume import resumed
from tendon_wbc.runtime.run import new_run_id
from tendon_wbc_ros.graph import BRIDGE, MAPPER, RECORDER, ROSBAG2_RECORDER, TRIALS, GraphSettings
from tendon_wbc_ros.transport import rosbag2


@dataclass(frozen=True)
class GraphPlan:
    settings: GraphSettings
    nodes: list[str]
    """Each is also the name of its executable, and of its module in `nodes`."""


def plan(settings: GraphSettings) -> GraphPlan:
    """Return the nodes of a run and their settings, with the default mapping resolved.

    It assembles the controller once, so that bad input is refused before any node starts.
    """
    settings = settings.changed(**resumed(settings), run_id=new_run_id())
    assembly = Assembly(settings, own_mapper=settings.mapper_node is not None)
    settings = settings.changed(**assembly.settings.model_dump())
    nodes = ["reference", "policy", "static_calibration"] if settings.runs_policy else []
    if settings.excite:
        nodes.append("excitation")
    if "on" in assembly.sources:
        nodes.append(MAPPER)
    if settings.trials:
        nodes.append(TRIALS)
    return GraphPlan(settings, [*nodes, *recorders(settings), BRIDGE])


def recorders(settings: GraphSettings) -> list[str]:
    """Return a list of the one recorder that the run needs, or an empty list."""
    if settings.record:
        require_new(Path(settings.record))
    if settings.recorder == "own":
        return [RECORDER] if settings.record else []
    if not settings.record:
        raise InputError("the recorder rosbag2 has nowhere to write: give `record` too")
    rosbag2.for_recording()
    return [ROSBAG2_RECORDER]
