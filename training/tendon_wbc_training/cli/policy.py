"""The commands `tendon-train policy ...`."""

import argparse
import math

from tendon_wbc.cli.program import Subcommands, add_command, add_group, report, user_path
from tendon_wbc.errors import InputError
from tendon_wbc.files import require_new
from tendon_wbc_training.cli import evaluation, training
from tendon_wbc_training.cli.options import add_robot_options, load_robot


def add_commands(commands: Subcommands) -> None:
    subcommands = add_group(
        commands,
        "policy",
        "Train, evaluate and import policies.",
        example="tendon-train policy eval --motion dance",
    )
    training.add_commands(subcommands)
    evaluation.add_commands(subcommands)
    _add_import_command(subcommands)
    _add_zero_command(subcommands)


def _add_import_command(commands: Subcommands) -> None:
    parser = add_command(
        commands,
        "import",
        "Import a tracking policy of BeyondMimic, mjlab, Unitree's trainers or TWIST2.",
        _import,
        example="tendon-train policy import run.onnx --model g1.xml --out work/imported",
    )
    parser.add_argument(
        "path", type=user_path, help="an .onnx file, or a folder with exported/ and params/"
    )
    parser.add_argument("--out", type=user_path, required=True, help="the new policy folder")
    parser.add_argument(
        "--motion",
        type=user_path,
        help="the file of the policy's motion (default: the one that the export holds)",
    )
    parser.add_argument("--fps", type=float, help="the motion's frame rate, which a CSV lacks")
    parser.add_argument(
        "--start", type=float, default=0.0, help="play the motion from this second on (default: 0)"
    )
    parser.add_argument(
        "--end", type=float, help="play the motion up to this second (default: its end)"
    )
    parser.add_argument(
        "--action-clip",
        type=float,
        help="the limit on actions in training (clip_actions), which no export records",
    )
    parser.add_argument(
        "--robot-gains", action="store_true", help="take kp and kd from the robot's YAML"
    )
    add_robot_options(parser, "g1")


def _add_zero_command(commands: Subcommands) -> None:
    parser = add_command(
        commands,
        "zero",
        "Write a policy that adds nothing to its reference, to follow clips on the gantry.",
        _zero,
        example="tendon-train policy zero --robot my.yaml --out work/zero",
    )
    parser.add_argument("--out", type=user_path, required=True, help="the new policy folder")
    parser.add_argument(
        "--motion", help="the clip that the policy plays by default: a shipped name or a path"
    )
    add_robot_options(parser, "x3")


def _import(arguments: argparse.Namespace) -> None:
    from tendon_wbc.robot.mjcf import ignored_parts
    from tendon_wbc_training.export.importers.formats import read_policy
    from tendon_wbc_training.export.importers.policy import write_imported_policy

    path, out, action_clip = arguments.path, arguments.out, arguments.action_clip
    if action_clip is not None and not 0.0 < action_clip < math.inf:
        raise InputError(f"--action-clip {action_clip}: must be a positive number")
    require_new(out)
    robot = load_robot(arguments)
    mjcf_notes = ignored_parts(robot) if arguments.model else []  # This checks the MJCF.
    policy = read_policy(path, robot, arguments.motion, arguments.fps)
    if not policy.motion and (arguments.start, arguments.end, arguments.fps) != (0.0, None, None):
        raise InputError(f"{path}: holds no motion, so --start, --end and --fps need --motion")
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
    start, end = manifest.provenance.get("motion_seconds", (0.0, 0.0))
    seconds = round(end - start, 2)
    content = {"out": str(out), "robot": robot.name, "terms": terms, "seconds": seconds}
    motion_phrase = (
        f"and its motion of {seconds:.1f} s" if policy.motion else "which follows any motion"
    )
    lines = [
        f"Wrote {out}: a policy for {robot.name}, {motion_phrase}.",
        f"It observes {', '.join(terms)}.",
    ]
    warnings = manifest.provenance["warnings"] + [f"In simulation, {note}." for note in mjcf_notes]
    report(arguments, content | {"warnings": warnings}, "\n".join(lines + warnings))


def _zero(arguments: argparse.Namespace) -> None:
    from tendon_wbc_training.export.zero_policy import write_zero_policy

    write_zero_policy(load_robot(arguments), arguments.out, arguments.motion)
    report(arguments, {"out": str(arguments.out)}, f"Wrote {arguments.out}.")
