"""Run the controller, with one process per node.

`ros2 launch tendon_wbc_ros deploy.launch.py --show-args` lists the arguments.
"""

import sys
from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import OpaqueFunction

sys.path.append(str(Path(__file__).resolve().parent))
from tendon_wbc_launch import check_launch, declare_arguments

NODES = [
    "reference",
    "policy",
    "static_calibration",
    "tendon_mapper",  # If there is a mapper. `mapper_node` replaces its executable.
    "walking",  # With `walking:=true`.
    "recorder",  # With `record`.
    "rosbag2_recorder",  # In place of `recorder`, with `recorder:=rosbag2`.
    "motor_bridge",
]


def start(context: LaunchContext) -> list[Action]:
    return check_launch(context, "deploy").actions(NODES, ends_with="motor_bridge")


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([*declare_arguments("deploy"), OpaqueFunction(function=start)])
