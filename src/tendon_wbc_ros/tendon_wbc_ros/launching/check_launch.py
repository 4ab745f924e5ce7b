"""The executable that each launch file runs before it starts any node.

It checks the launch arguments and the files that they name, on the interpreter that the nodes will
use. It then prints the plan of the run as one line of JSON, which `launch/tendon_wbc_launch.py`
reads. A refusal is one message on stderr and the exit status 2.
"""

import argparse
import json
import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ament_index_python import PackageNotFoundError, get_package_prefix

# `process` imports what every node needs from ROS, so a broken installation is reported once, here.
import tendon_wbc_ros.nodes.process  # noqa: F401
from tendon_wbc.cli.program import Parser, execute, user_path
from tendon_wbc.errors import InputError
from tendon_wbc_ros.launching import replay, trials
from tendon_wbc_ros.launching.arguments import PARAMS_FILE, PRESETS, REQUIRED
from tendon_wbc_ros.launching.params_file import read_params_file
from tendon_wbc_ros.launching.plan import GraphPlan, plan
from tendon_wbc_ros.settings import MAPPER, PACKAGE, GraphSettings, parameter_values, parse_settings
from tendon_wbc_ros.transport import network, rosbag2

ONE_BLAS_THREAD = {"OPENBLAS_NUM_THREADS": "1"}
"""Thread pools that spin in every process would starve a small board."""


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="check_launch", description="Check a launch, and print its plan.")
    parser.add_argument("launch_name", choices=[*PRESETS, "trials"])
    parser.add_argument("values", type=json.loads, help="the launch arguments, as a JSON object")
    parser.set_defaults(handler=_check)
    return execute(parser, argv)


def _check(arguments: argparse.Namespace) -> None:
    launch_name = arguments.launch_name
    values = {name: text for name, text in arguments.values.items() if text != ""}
    if launch_name in REQUIRED and REQUIRED[launch_name] not in values:
        raise InputError(f"{launch_name}.launch.py needs a value for `{REQUIRED[launch_name]}`")
    if launch_name == "trials":
        launch_plan = _plan_trials(values)
    else:
        launch_plan = _plan_graph(launch_name, values, names=list(arguments.values))
    print(f"\n{json.dumps(launch_plan)}", flush=True)


def _plan_graph(launch_name: str, values: dict[str, Any], names: list[str]) -> dict[str, Any]:
    """Plan a deployment, an excitation or a replay. `names` are all of its launch arguments."""
    params_file = values.pop(PARAMS_FILE, None)
    source = "launch arguments"
    if params_file:
        params_file, source = user_path(params_file).absolute(), f"{source} or {params_file}"
        namespace = (PRESETS[launch_name] | values).get("namespace", "")
        values = read_params_file(params_file, namespace, names) | values
    settings = parse_settings(GraphSettings, PRESETS[launch_name] | values, source)
    if launch_name != "replay":
        return _describe(plan(settings), params_file)
    graph_plan = replay.plan(settings)
    rosbag2.require_readable(replay.bag_path(settings))
    return _describe(graph_plan)


def _plan_trials(values: Mapping[str, str]) -> dict[str, Any]:
    words = trials.command_line(values)
    settings = trials.plan_on_hardware(words)
    if settings:
        return _describe(plan(settings))
    trials.check_simulated(words)
    return {
        "nodes": {},
        # No other program talks to these graphs, so they need not use the shell's middleware.
        "environment": {"RMW_IMPLEMENTATION": network.FAST_DDS[0]},
        "command": [sys.executable, "-m", trials.__name__, *words],
    }


def _describe(graph_plan: GraphPlan, params_file: Path | None = None) -> dict[str, Any]:
    """Return the fields of the launch files' `LaunchPlan`."""
    settings = graph_plan.settings
    nodes: dict[str, dict[str, Any]] = {
        name: {
            "package": PACKAGE,
            "executable": name,
            "namespace": settings.namespace,
            "parameters": parameter_values(settings, name),
            "ros_arguments": ["-p", f"network:={settings.network}"],
        }
        for name in graph_plan.nodes
    }
    if settings.mapper_node:  # We cannot know which settings it needs, so it gets them all.
        nodes[MAPPER] |= _locate_mapper(settings.mapper_node)
        nodes[MAPPER]["parameters"] = parameter_values(settings)
        if params_file:
            others = nodes[MAPPER]["ros_arguments"]
            nodes[MAPPER]["ros_arguments"] = ["--params-file", str(params_file), *others]
    return {
        "nodes": nodes,
        "environment": network.environment(settings.network) | ONE_BLAS_THREAD,
        "command": [],
    }


def _locate_mapper(mapper_node: str) -> dict[str, str | None]:
    """Return the arguments of launch's `Node` for a path or a `package/executable`."""
    path = shutil.which(os.path.expanduser(mapper_node))
    if path:
        return {"package": None, "executable": os.path.abspath(path)}
    argument = f"mapper_node:={mapper_node}"
    package, _, executable = mapper_node.partition("/")
    if not package.isidentifier() or not executable or "/" in executable:
        raise InputError(f"{argument}: is neither an executable file nor package/executable")
    try:
        folder = Path(get_package_prefix(package), "lib", package)
    except (PackageNotFoundError, ValueError):
        raise InputError(
            f"{argument}: is not an executable file, and no package {package} is sourced"
        ) from None
    if not shutil.which(executable, path=folder):
        raise InputError(f"{argument}: the package {package} has no executable {executable}")
    return {"package": package, "executable": executable}
