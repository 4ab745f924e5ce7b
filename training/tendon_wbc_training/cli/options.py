"""The options that several commands of `tendon-train` share."""

import argparse
import math
import sys
from collections.abc import Callable
from typing import TypeVar

from tendon_wbc import shipped
from tendon_wbc.cli.program import user_path
from tendon_wbc.robot.description import Robot

Number = TypeVar("Number", int, float)

DEFAULT_MOTIONS = ["walk", "squat", "dance"]
MOTIONS_HELP = "the motions: libraries, clip files or the names of shipped clips"
DEFAULT_MOTIONS_HELP = f"{MOTIONS_HELP} (default: {' '.join(DEFAULT_MOTIONS)})"
RECIPE_HELP = "the settings of the task and the learner: cpu, cpu-ppo, gpu, paper or a YAML"
JOBS_HELP = "the number of processes (default: one for each core)"


def at_least(minimum: Number) -> Callable[[str], Number]:
    """Return an argparse type for numbers from `minimum` up, of its type. An int may be `8e7`."""
    number_type = type(minimum)

    def number(text: str) -> Number:
        value = float(text)
        if math.isnan(value):
            raise argparse.ArgumentTypeError(f"{text} is not a number")
        if value < minimum:
            raise argparse.ArgumentTypeError(f"{text} is too small; give {minimum} or more")
        if value >= 2**53:  # From here on, a float does not hold every whole number.
            raise argparse.ArgumentTypeError(f"{text} is too large")
        if number_type(value) != value:
            raise argparse.ArgumentTypeError(f"{text} is not a whole number")
        return number_type(value)

    return number


def add_robot_options(parser: argparse.ArgumentParser, default: str) -> None:
    """Add --robot, whose default is this shipped robot, and --model."""
    parser.add_argument(
        "--robot", default=default, help=f"a shipped robot or a robot's YAML (default: {default})"
    )
    parser.add_argument("--model", type=user_path, help="an MJCF, in place of the robot's own")


def load_robot(arguments: argparse.Namespace) -> Robot:
    """Load the robot that --robot and --model name."""
    return Robot.load(shipped.ROBOTS.locate(arguments.robot), arguments.model)


def add_machine_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that say where the training task runs."""
    parser.add_argument(
        "--backend",
        choices=["cpu", "warp"],
        default="cpu",
        help="the physics: MuJoCo on the CPU's threads, or MuJoCo Warp (default: cpu)",
    )
    parser.add_argument(
        "--device",
        choices=["cpu", "cuda"],
        help="where the task and the learner run (default: cpu; with Warp, cuda if it is usable)",
    )
    parser.add_argument(
        "--threads",
        type=at_least(1),
        help="the number of threads in each process (default: its share of the cores)",
    )


def choose_device(arguments: argparse.Namespace) -> str:
    """Return the torch device that --device names, or else the best one for --backend."""
    import torch

    if arguments.device:
        return arguments.device
    if arguments.backend == "cpu":
        return "cpu"
    if torch.cuda.is_available():
        return "cuda"
    print("No GPU is usable, so MuJoCo Warp runs on the CPU, which is slow.", file=sys.stderr)
    return "cpu"
