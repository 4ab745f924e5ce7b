"""The commands `tendon-train policy ...`."""

import argparse
import math
from typing import Any

from tendon_wbc.cli.program import add_command, report, user_path
from tendon_wbc.errors import InputError
from tendon_wbc.files import require_new
from tendon_wbc_training.cli import evaluation, tracking
from tendon_wbc_training.cli.robot import add_robot_options, load_robot


def add_commands(commands: Any) -> None:
    group = commands.add_parser("policy", help="Train, judge and import policies.")
    subcommands = group.add_subparsers(required=True, metavar="COMMAND")
    tracking.add_policy_commands(subcommands)
    evaluation.add_policy_commands(subcommands)

    summary = "Import a tracking policy of BeyondMimic, mjlab, unitree_rl_lab or unitree_rl_mjlab."
    parser = add_command(subcommands, "import", summary, _import)
    parser.add_argument(
        "path", type=user_path, help="an .onnx file, or a folder with exported/ and params/"
    )
    parser.add_argument("--out", type=user_path, required=True, help="the new policy folder")
    parser.add_argument("--motion", type=user_path, help="its motion, if not the one that it holds")
    parser.add_argument("--fps", type=float, help="the motion's frame rate, which a CSV lacks")
    parser.add_argument("--start", type=float, default=0.0, help="play from this second on")
    parser.add_argument("--end", type=float, help="play up to this second")
    parser.add_argument(
        "--action-clip", type=float, help="training's clip_actions, which no export records"
    )
    parser.add_argument(
        "--robot-gains", action="store_true", help="take kp and kd from the robot's YAML"
    )
    add_robot_options(parser, "g1")

    summary = "Write the policy with no residual, to follow clips on the gantry."
    parser = add_command(subcommands, "zero", summary, _zero)
    parser.add_argument("--out", type=user_path, required=True, help="the new policy folder")
    parser.add_argument("--motion", help="its default clip: a shipped name or a path")
    add_robot_options(parser, "x3")


def _import(arguments: argparse.Namespace) -> None:
    from tendon_wbc.robot.mjcf import load_spec
    from tendon_wbc_training.export.importers import beyondmimic, unitree
    from tendon_wbc_training.export.importers.policy import write_imported_policy

    path, out, action_clip = arguments.path, arguments.out, arguments.action_clip
    if action_clip is not None and not 0.0 < action_clip < math.inf:
        raise InputError("--action-clip must be a positive number")
    require_new(out)
    robot = load_robot(arguments)
    if arguments.model:
        load_spec(robot)  # This refuses an MJCF that does not fit the robot.
    read = unitree.read_folder if path.is_dir() else beyondmimic.read_file
    policy = read(path, robot, arguments.motion, arguments.fps)
    manifest = write_imported_policy(
        policy,
        robot,
        out,
        start=arguments.start,
        end=arguments.end,
        action_clip=action_clip,
        robot_gains=arguments.robot_gains,
    )
    terms = [term.name for term in manifest.observation.terms]
    start, end = manifest.provenance["motion_seconds"]
    seconds = round(end - start, 2)
    content = {"out": str(out), "robot": robot.name, "terms": terms, "seconds": seconds}
    lines = [
        f"Wrote {out}: a policy for {robot.name}, and its motion of {seconds:.1f} s.",
        f"It observes {', '.join(terms)}.",
    ]
    report(arguments, content | {"warnings": policy.warnings}, "\n".join(lines + policy.warnings))


def _zero(arguments: argparse.Namespace) -> None:
    from tendon_wbc_training.export.zero_policy import write_zero_policy

    write_zero_policy(load_robot(arguments), arguments.out, arguments.motion)
    report(arguments, {"out": str(arguments.out)}, f"Wrote {arguments.out}.")
