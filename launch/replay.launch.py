"""Play a bag into the policy and the mappings. No bridge starts, so no motor can move.

`ros2 launch tendon_wbc_ros replay.launch.py --show-args` lists the arguments.
"""

import sys
from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import OpaqueFunction

sys.path.append(str(Path(__file__).resolve().parent))
from tendon_wbc_launch import check_launch, declare_arguments

NODES = [
    "policy",
    "static_calibration",
    "tendon_mapper",  # If there is a mapper.
    "recorder",  # With `record`.
    "rosbag2_recorder",  # In place of `recorder`, with `recorder:=rosbag2`.
    "player",
]


def start(context: LaunchContext) -> list[Action]:
    return check_launch(context, "replay").actions(NODES, ends_with="player")


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([*declare_arguments("replay"), OpaqueFunction(function=start)])
