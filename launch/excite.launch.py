"""Excite the motors and record them, to fit a calibration and a mapper.

`ros2 launch tendon_wbc_ros excite.launch.py --show-args` lists the arguments.
"""

import sys
from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import OpaqueFunction

sys.path.append(str(Path(__file__).resolve().parent))
from tendon_wbc_launch import check_launch, declare_arguments

NODES = [
    "reference",  # With `loaded:=true`, as are the next two.
    "policy",
    "static_calibration",
    "excitation",
    "recorder",
    "rosbag2_recorder",  # In place of `recorder`, with `recorder:=rosbag2`.
    "motor_bridge",
]


def start(context: LaunchContext) -> list[Action]:
    return check_launch(context, "excite").actions(NODES, ends_with="motor_bridge")


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([*declare_arguments("excite"), OpaqueFunction(function=start)])
