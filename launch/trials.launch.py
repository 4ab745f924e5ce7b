"""Run randomised trials through the graph. `tendon report` reads the folder `out`.

`ros2 launch tendon_wbc_ros trials.launch.py --show-args` lists the arguments.
"""

import sys
from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import ExecuteProcess, OpaqueFunction

sys.path.append(str(Path(__file__).resolve().parent))
from tendon_wbc_launch import check_launch, declare_arguments

NODES = [
    "reference",
    "policy",
    "static_calibration",
    "tendon_mapper",  # If there is a mapper.
    "trials",
    "motor_bridge",
]


def start(context: LaunchContext) -> list[Action]:
    plan = check_launch(context, "trials")
    if not plan.command:
        # On hardware, an operator runs all the trials on one graph.
        return plan.actions(NODES, ends_with="motor_bridge")
    # In simulation, one program gives each core a graph of its own.
    series = ExecuteProcess(
        cmd=plan.command,
        name="trials",
        additional_env=plan.environment,
        output="screen",
        sigterm_timeout="60",  # After Ctrl-C, the trials under way have time to end.
    )
    return [series]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([*declare_arguments("trials"), OpaqueFunction(function=start)])
