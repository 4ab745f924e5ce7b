"""Which nodes a run needs. The launch files and `tendon-graph` both start what this says."""

from dataclasses import dataclass
from pathlib import Path

from tendon_wbc.errors import InputError
from tendon_wbc.files import require_new
from tendon_wbc.motion.walking import WalkingGenerator
from tendon_wbc.runtime.config import RunConfig, resolve
from tendon_wbc.runtime.controller import Controller
from tendon_wbc.runtime.reference import stream_refusal
from tendon_wbc.runtime.resume import resumed
from tendon_wbc.runtime.run import new_run_id
from tendon_wbc.runtime.settings import NO_MOTION
from tendon_wbc.transport import topics
from tendon_wbc_ros.settings import (
    BRIDGE,
    RECORDER,
    ROSBAG2_RECORDER,
    TRIALS,
    WALKING,
    GraphSettings,
)
from tendon_wbc_ros.transport import rosbag2


@dataclass(frozen=True)
class GraphPlan:
    """The nodes of a run, and the settings that their parameters are taken from."""

    settings: GraphSettings
    nodes: list[str]
    """Each name is also that of the node's executable, and of its module in `nodes`."""


def plan(settings: GraphSettings) -> GraphPlan:
    """Return the nodes of a run and their settings, with the default mapping resolved.

    It builds every stage once, so that bad input is refused before any node starts.
    """
    settings = resumed(settings)
    if settings.walking and not settings.motion:
        settings = settings.changed(motion=[NO_MOTION])
    config = resolve(settings, has_external_mapper=settings.mapper_node is not None)
    Controller.build(config)
    settings = settings.changed(mapping=config.settings.mapping, run_id=new_run_id())
    nodes = [wiring.node for wiring in topics.stages(config.sources)]
    if settings.trials:
        nodes.append(TRIALS)
    if settings.walking:
        _require_walking(config)
        nodes.append(WALKING)
    return GraphPlan(settings, [*nodes, *recorders(settings), BRIDGE])


def _require_walking(config: RunConfig) -> None:
    assert config.policy
    if config.robot.is_fixed:
        raise InputError(f"{config.robot.name} has a fixed base, and cannot walk")
    if refusal := stream_refusal(config.settings, config.policy):
        raise InputError(f"walking by cmd_vel needs a stream, but {refusal}")
    WalkingGenerator(config.kinematics)  # This refuses a robot that it cannot make steps for.


def recorders(settings: GraphSettings) -> list[str]:
    """Return a list of the one recorder that the run needs, or an empty list."""
    if settings.record:
        require_new(Path(settings.record))
    if settings.recorder == "own":
        return [RECORDER] if settings.record else []
    if not settings.record:
        raise InputError("the recorder rosbag2 has nowhere to write: give `record` too")
    rosbag2.import_for_recording()  # This raises now if rosbag2 is not installed.
    return [ROSBAG2_RECORDER]
