"""`tendon-train policy ...`"""

import argparse
from typing import Any

from tendon_wbc.cli.program import add_command, report, user_path
from tendon_wbc_training.cli import tracking
from tendon_wbc_training.cli.robot import add_robot_options, load_robot


def add_commands(commands: Any) -> None:
    group = commands.add_parser("policy", help="Train, judge and import policies.")
    own = group.add_subparsers(required=True, metavar="COMMAND")
    tracking.add_policy_commands(own)

    summary = "Import a tracking policy from a unitree_rl_lab or unitree_rl_mjlab folder."
    parser = add_command(own, "import", summary, _import)
    parser.add_argument("path", type=user_path, help="the folder with exported/ and params/")
    parser.add_argument("--out", type=user_path, required=True, help="the new policy folder")
    parser.add_argument("--motion", type=user_path, help="its motion, if not the one in params/")
    parser.add_argument("--fps", type=float, help="the motion's frame rate, which a CSV lacks")
    parser.add_argument("--start", type=float, default=0.0, help="play from this second on")
    parser.add_argument("--end", type=float, help="play up to this second")
    add_robot_options(parser, "g1")

    summary = "Write the policy with no residual, to follow clips on the gantry."
    parser = add_command(own, "zero", summary, _zero)
    parser.add_argument("--out", type=user_path, required=True, help="the new policy folder")
    parser.add_argument("--motion", help="its default clip: a shipped name or a path")
    add_robot_options(parser, "x3")


def _import(arguments: argparse.Namespace) -> None:
    from tendon_wbc.robot.mjcf import load_spec
    from tendon_wbc_training.export.unitree import import_policy

    robot = load_robot(arguments)
    if arguments.model:
        load_spec(robot)
    manifest, played = import_policy(
        arguments.path,
        robot,
        arguments.out,
        motion=arguments.motion,
        fps=arguments.fps,
        start=arguments.start,
        end=arguments.end,
    )
    terms = [term.name for term in manifest.observation.terms]
    report(
        arguments,
        {"out": str(arguments.out), "robot": robot.name, "terms": terms, "seconds": played.seconds},
        f"Wrote {arguments.out}: a policy for {robot.name}, and its motion of "
        f"{played.seconds:.1f} s.\nIt observes {', '.join(terms)}.",
    )


def _zero(arguments: argparse.Namespace) -> None:
    from tendon_wbc_training.export.zero_policy import write_zero_policy

    write_zero_policy(load_robot(arguments), arguments.out, arguments.motion)
    report(arguments, {"out": str(arguments.out)}, f"Wrote {arguments.out}.")
