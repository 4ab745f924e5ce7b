"""Excites and records the motors, for a calibration and a mapper."""

from launch import LaunchDescription

from tendon_wbc.runtime.settings import CONTROL_ONLY
from tendon_wbc_ros.launching import describe


def generate_launch_description() -> LaunchDescription:
    without = {*CONTROL_ONLY, "mapper_node", "skip"}
    return describe(without, required={"record"}, excite=True, once=True)
