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
from tendon_wbc.cli.program import Parser, execute
from tendon_wbc.errors import InputError
from tendon_wbc_ros import graph
from tendon_wbc_ros.launching import replay, trials
from tendon_wbc_ros.launching.arguments import PRESETS, REQUIRED
from tendon_wbc_ros.launching.plan import GraphPlan, plan
from tendon_wbc_ros.transport import network, rosbag2

ONE_BLAS_THREAD = {"OPENBLAS_NUM_THREADS": "1"}
"""Thread pools that spin in every process would starve a small board."""


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="check_launch", description="Check a launch, and print its plan.")
    parser.add_argument("launch_name", choices=[*PRESETS, "trials"])
    parser.add_argument("values", type=json.loads, help="the launch arguments, as a JSON object")
    parser.add_argument("--scratch", type=Path, required=True, help="a folder for the run's files")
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
        settings = graph.settings_from_text(PRESETS[launch_name] | values, "launch arguments")
        if launch_name == "replay":
            launch_plan = _describe(replay.plan(settings, arguments.scratch))
            rosbag2.require_readable(replay.bag_path(settings))
        else:
            launch_plan = _describe(plan(settings))
    print(f"\n{json.dumps(launch_plan)}", flush=True)


def _plan_trials(values: Mapping[str, str]) -> dict[str, Any]:
    words = trials.words(values)
    settings = trials.for_operator(words)
    if settings:
        return _describe(plan(settings))
    trials.check_simulated(words)
    return {
        "programs": {},
        "parameters": {},
        # No other program talks to these graphs, so they need not use the shell's middleware.
        "environment": {"RMW_IMPLEMENTATION": network.FAST_DDS[0]},
        "command": [sys.executable, "-m", trials.__name__, *words],
    }


def _describe(graph_plan: GraphPlan) -> dict[str, Any]:
    """Return the fields of the launch files' `LaunchPlan`."""
    settings = graph_plan.settings
    programs = {name: {"package": graph.PACKAGE, "executable": name} for name in graph_plan.nodes}
    if settings.mapper_node:
        programs[graph.MAPPER] = _locate_mapper(settings.mapper_node)
    return {
        "programs": programs,
        "parameters": graph.parameters(settings),
        "environment": network.environment(settings.network) | ONE_BLAS_THREAD,
        "command": [],
    }


def _locate_mapper(mapper_node: str) -> dict[str, str]:
    """Return the arguments of launch's `Node` for a path or a `package/executable`."""
    path = shutil.which(os.path.expanduser(mapper_node))
    if path:
        return {"executable": os.path.abspath(path)}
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
