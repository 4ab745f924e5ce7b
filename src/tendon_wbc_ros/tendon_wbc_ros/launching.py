"""The launch description of each launch file."""

import shutil
import sys
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown
from launch.logging import launch_config
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from tendon_wbc.errors import InputError
from tendon_wbc_ros import graph, network, replay, rosbag2, trials
from tendon_wbc_ros.graph import GraphSettings
from tendon_wbc_ros.plan import Plan, plan


def describe(
    without: Collection[str], required: Collection[str] = (), **fixed: Any
) -> LaunchDescription:
    """A process a node. Every setting is a launch argument, but for those left out or fixed."""
    left_out = {*without, *fixed, *graph.REPLAY_ONLY, "run_id", "trials"}
    names = [name for name in GraphSettings.model_fields if name not in left_out]
    return _describe(plan, names, required, fixed)


def describe_replay() -> LaunchDescription:
    """The stages, and a player in place of the bridge."""

    def planner(options: GraphSettings) -> Plan:
        planned = replay.plan(options, Path(launch_config.log_dir))
        rosbag2.require_readable(replay.bag_path(options))
        return planned

    return _describe(planner, replay.OPTIONS, {"bag"}, {"namespace": replay.NAMESPACE})


def _describe(
    planner: Callable[[GraphSettings], Plan],
    names: Collection[str],
    required: Collection[str],
    preset: Mapping[str, Any],
) -> LaunchDescription:
    defaults = graph.parameters(GraphSettings(**preset))
    arguments = [
        DeclareLaunchArgument(
            name,
            default_value=None if name in required else str(defaults.get(name, "")).lower(),
            description=GraphSettings.model_fields[name].description,
        )
        for name in names
    ]

    def start(context: LaunchContext) -> list[Node]:
        given = {name: context.launch_configurations[name] for name in names}
        planned = planner(graph.settings_from_text({**preset, **given}, "launch arguments"))
        return [_node(name, planned.settings) for name in planned.nodes]

    return LaunchDescription([*arguments, OpaqueFunction(function=start)])


def describe_trials() -> LaunchDescription:
    """The options of `tendon trials`, of which `out` is required."""
    options = trials.launch_options()
    arguments = [
        DeclareLaunchArgument(
            name, default_value=None if name == "out" else "", description=own.help
        )
        for name, own in options.items()
    ]

    def start(context: LaunchContext) -> list[ExecuteProcess]:
        words = trials.words({name: context.launch_configurations[name] for name in options})
        if settings := trials.for_operator(words):
            planned = plan(settings)
            return [_node(name, planned.settings) for name in planned.nodes]
        command = [sys.executable, "-m", trials.__name__, *words]
        # Time for the trials under way to end, so that none is cut short.
        return [ExecuteProcess(cmd=command, name="trials", output="screen", sigterm_timeout="60")]

    return LaunchDescription([*arguments, OpaqueFunction(function=start)])


def _node(name: str, settings: GraphSettings) -> Node:
    program: dict[str, str] = {"package": graph.PACKAGE, "executable": name}
    if name == graph.MAPPER and settings.mapper_node:
        program = _own_program(settings.mapper_node)
    return Node(
        **program,
        name=name,
        namespace=settings.namespace,
        parameters=[{key: _as_typed(value) for key, value in graph.parameters(settings).items()}],
        ros_arguments=["-p", f"network:={settings.network}"],
        # One thread each: BLAS pools that spin in every process starve a small board.
        additional_env=network.environment(settings.network) | {"OPENBLAS_NUM_THREADS": "1"},
        output="screen",
        # No stage's end is the graph's: the bridge must outlive any stage, to answer its loss.
        on_exit=Shutdown() if name in (graph.BRIDGE, graph.PLAYER) else None,
    )


def _as_typed(value: Any) -> ParameterValue:
    """Without its type, launch would read a text such as `on` or `2026` as YAML."""
    return ParameterValue(value, value_type=list[str] if isinstance(value, list) else type(value))


def _own_program(text: str) -> dict[str, str]:
    if path := shutil.which(text):
        return {"executable": path}
    package, _, executable = text.partition("/")
    if not package.isidentifier() or not executable or "/" in executable:
        raise InputError(f"mapper_node:={text}: neither an executable file nor package/executable")
    return {"package": package, "executable": executable}
