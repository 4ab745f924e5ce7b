"""`tendon-train motion ...`"""

import argparse
from pathlib import Path
from typing import Any

from tendon_wbc.cli.program import add_command, report
from tendon_wbc_training.cli.robot import add_robot_options, load_robot


def add_commands(commands: Any) -> None:
    group = commands.add_parser("motion", help="Make reference clips.")
    own = group.add_subparsers(required=True, metavar="COMMAND")
    parser = add_command(own, "swing", "Write a clip for a robot on the gantry.", _swing)
    parser.add_argument("--out", type=Path, required=True, help="the new .npz file")
    add_robot_options(parser, "x3")


def _swing(arguments: argparse.Namespace) -> None:
    from tendon_wbc.motion import clip
    from tendon_wbc.robot.kinematics import Kinematics
    from tendon_wbc_training.motions.swing import swing

    robot = load_robot(arguments)
    clip.save(arguments.out, robot, swing(Kinematics(robot)).frames, robot.links)
    report(arguments, {"out": str(arguments.out)}, f"Wrote {arguments.out}.")
