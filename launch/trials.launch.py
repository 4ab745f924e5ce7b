"""Randomised trials through the graph. `tendon report` reads the folder `out`."""

from launch import LaunchDescription

from tendon_wbc_ros.launching import describe_trials


def generate_launch_description() -> LaunchDescription:
    return describe_trials()
