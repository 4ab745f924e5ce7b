"""The options that name a robot."""

import argparse

from tendon_wbc import shipped
from tendon_wbc.cli.program import user_path
from tendon_wbc.robot.description import Robot


def add_robot_options(parser: argparse.ArgumentParser, default: str) -> None:
    """Add --robot, whose default is this shipped robot, and --model."""
    parser.add_argument(
        "--robot", default=default, help=f"a shipped robot or a robot's YAML (default: {default})"
    )
    parser.add_argument("--model", type=user_path, help="an MJCF, in place of the robot's own")


def load_robot(arguments: argparse.Namespace) -> Robot:
    """Load the robot that --robot and --model name."""
    return Robot.load(shipped.ROBOTS.locate(arguments.robot), arguments.model)
