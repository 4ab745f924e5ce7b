"""`tendon-train motion ...`"""

import argparse
from typing import Any

from tendon_wbc.cli import text
from tendon_wbc.cli.program import add_command, report, user_path
from tendon_wbc.errors import InputError
from tendon_wbc.files import read_yaml
from tendon_wbc.shipped import SHARE
from tendon_wbc_training.cli.robot import add_robot_options, load_robot

MAX_COUNT = 100_000


def add_commands(commands: Any) -> None:
    group = commands.add_parser("motion", help="Make reference clips and libraries of them.")
    own = group.add_subparsers(required=True, metavar="COMMAND")

    parser = add_command(own, "import", "Retarget motion files into a library.", _import)
    parser.add_argument("paths", nargs="+", type=user_path, metavar="FILE", help="files or folders")
    parser.add_argument("--fps", type=float, help="the frame rate of files that state none")
    parser.add_argument("--up", choices=["y", "z"], help="for human motion that is seldom upright")
    parser.add_argument(
        "--skeleton", action="append", default=[], help="a skeleton map of your own"
    )
    parser.add_argument("--group", help="the clips' group (default: each file's folder)")
    parser.add_argument("--licence", "--license", help="recorded with each clip")
    _add_library_options(parser)

    parser = add_command(own, "generate", "Generate balanced clips into a library.", _generate)
    parser.add_argument("--kind", nargs="+", help="such as walk or dance (default: every kind)")
    parser.add_argument("--count", type=int, help="random clips of each kind, not one typical one")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--ranges", type=user_path, default=SHARE / "config/motions.yaml", help="of the parameters"
    )
    _add_library_options(parser)

    parser = add_command(own, "list", "Print what a library holds.", _list)
    parser.add_argument("library", type=user_path)

    parser = add_command(own, "swing", "Write a clip for a robot on the gantry.", _swing)
    parser.add_argument("--out", type=user_path, required=True, help="the new .npz file")
    add_robot_options(parser, "x3")


def _add_library_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=user_path, required=True, help="a new library, or one to add to"
    )
    parser.add_argument(
        "--screening",
        type=user_path,
        default=SHARE / "config/screening.yaml",
        help="the thresholds",
    )
    parser.add_argument("--redo", action="store_true", help="make anew the clips that it has")
    parser.add_argument("--jobs", type=int, help="processes (default: one for each core)")
    add_robot_options(parser, "x3")


def _import(arguments: argparse.Namespace) -> None:
    from tendon_wbc_training.motions.library.jobs import files_in
    from tendon_wbc_training.motions.skeleton import load_skeletons
    from tendon_wbc_training.motions.trajectory import frame_rate

    if arguments.fps is not None:
        frame_rate(None, arguments.fps, "--fps")
    options = {name: getattr(arguments, name) for name in ("licence", "group", "fps", "up")}
    skeletons = load_skeletons(arguments.skeleton)
    _build(arguments, files_in(arguments.paths), skeletons=skeletons, **options)


def _generate(arguments: argparse.Namespace) -> None:
    from tendon_wbc_training.motions.generate.recipes import draw

    if arguments.seed < 0 or not (arguments.count is None or 1 <= arguments.count <= MAX_COUNT):
        raise InputError(f"--count must be from 1 to {MAX_COUNT}, and --seed at least 0")
    recipes = draw(arguments.ranges, arguments.kind, arguments.count, arguments.seed)
    _build(arguments, recipes, licence="Apache-2.0")


def _build(arguments: argparse.Namespace, jobs: Any, **options: Any) -> None:
    from tendon_wbc_training.motions.library.build import build
    from tendon_wbc_training.motions.library.jobs import Order
    from tendon_wbc_training.motions.screening import Thresholds

    thresholds = read_yaml(Thresholds, arguments.screening)
    whole = Order(load_robot(arguments), arguments.out, thresholds, redo=arguments.redo, **options)
    rows = build(whole, jobs, arguments.jobs)
    unread = [row["reason"] for row in rows if row["file"] is None]
    if len(unread) == len(rows):
        others = f" (nor could the other {len(rows) - 1} be added)" if len(rows) > 1 else ""
        raise InputError(unread[0] + others)
    rejected = [row for row in rows if row["file"] and not row["accepted"]]
    lines = [f"Not added: {reason}" for reason in unread]
    lines += [f"Rejected: {row['source']}: {row['reason']}" for row in rejected]
    accepted = len(rows) - len(unread) - len(rejected)
    lines.append(
        f"{arguments.out}: {accepted} accepted, {len(rejected)} rejected, {len(unread)} not added. "
        f"The clips are in {arguments.out / 'clips'}."
    )
    report(arguments, {"out": str(arguments.out), "clips": rows}, "\n".join(lines))


def _list(arguments: argparse.Namespace) -> None:
    from tendon_wbc_training.motions.library.manifest import read_manifest
    from tendon_wbc_training.motions.library.table import composition

    content = composition(read_manifest(arguments.library))
    named = [*content["groups"].items(), ("Total", content["total"])]
    named += [(f"  {split}", row) for split, row in content["splits"].items()]
    rows = [
        [name, *(f"{value:.3f}" if key == "hours" else f"{value:,}" for key, value in row.items())]
        for name, row in named
    ]
    header = ["Source group", "Sequences", "Frames", "Duration (h)", "Windows", "Rejected"]
    footer = f"For the robot {content['robot']}; sha256 {content['sha256']}"
    report(arguments, content, f"{text.table(header, rows)}\n{footer}")


def _swing(arguments: argparse.Namespace) -> None:
    from tendon_wbc.motion import clip
    from tendon_wbc.robot.kinematics import Kinematics
    from tendon_wbc_training.motions.generate.swing import swing

    robot = load_robot(arguments)
    clip.save(arguments.out, robot, swing(Kinematics(robot)).frames, robot.links)
    report(arguments, {"out": str(arguments.out)}, f"Wrote {arguments.out}.")
