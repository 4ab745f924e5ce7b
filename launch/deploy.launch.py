"""The control graph. `ros2 launch tendon_wbc_ros deploy.launch.py --show-args` lists options."""

from launch import LaunchDescription

from tendon_wbc.runtime.settings import EXCITE_ONLY
from tendon_wbc_ros.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe(without=EXCITE_ONLY)
