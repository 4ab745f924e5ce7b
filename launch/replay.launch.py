"""Plays a bag into the policy and the mappings, to be watched. It starts no bridge."""

from launch import LaunchDescription

from tendon_wbc_ros.launching import describe_replay


def generate_launch_description() -> LaunchDescription:
    return describe_replay()
