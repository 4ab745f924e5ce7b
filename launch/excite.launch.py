"""Excites and records the hanging robot's motors, for a calibration and a mapper."""

from launch import LaunchDescription

from tendon_wbc.runtime.settings import CONTROL_ONLY
from tendon_wbc_ros.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe({*CONTROL_ONLY, "mapper_node"}, required={"record"}, excite=True, once=True)
