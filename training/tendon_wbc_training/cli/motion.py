"""The commands of `tendon-train motion`, which make reference clips and libraries of them."""

import argparse
from pathlib import Path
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
    subcommands = group.add_subparsers(required=True, metavar="COMMAND")

    parser = add_command(subcommands, "import", "Retarget motion files into a library.", _import)
    parser.add_argument("paths", nargs="+", type=user_path, metavar="FILE", help="files or folders")
    parser.add_argument("--fps", type=float, help="the frame rate of files that state none")
    parser.add_argument(
        "--up", choices=["y", "z"], help="the up axis of human motion that is seldom upright"
    )
    parser.add_argument(
        "--skeleton", action="append", default=[], help="a skeleton map of your own"
    )
    parser.add_argument("--group", help="the clips' group (default: each file's folder)")
    parser.add_argument("--licence", "--license", help="recorded with each clip")
    _add_library_options(parser)

    parser = add_command(
        subcommands, "generate", "Generate balanced clips into a library.", _generate
    )
    parser.add_argument("--kind", nargs="+", help="such as walk or dance (default: every kind)")
    parser.add_argument(
        "--count", type=int, help="random clips of each kind (default: one typical clip)"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--ranges",
        type=user_path,
        default=SHARE / "config/motions.yaml",
        help="the ranges from which the clips' parameters are drawn",
    )
    _add_library_options(parser)

    parser = add_command(subcommands, "list", "Print what a library holds.", _list)
    parser.add_argument("library", type=user_path)

    parser = add_command(subcommands, "swing", "Write a clip for a robot on the gantry.", _swing)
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
        help="the thresholds that a clip must meet",
    )
    parser.add_argument(
        "--redo", action="store_true", help="make again the clips that the library already has"
    )
    parser.add_argument("--jobs", type=int, help="processes (default: one for each core)")
    add_robot_options(parser, "x3")


def _import(arguments: argparse.Namespace) -> None:
    from tendon_wbc_training.motions.library.sources import find_motion_files
    from tendon_wbc_training.motions.skeleton import load_skeletons
    from tendon_wbc_training.motions.trajectory import frame_rate

    if arguments.fps is not None:
        frame_rate(None, arguments.fps, "--fps")
    options = {name: getattr(arguments, name) for name in ("licence", "group", "fps", "up")}
    skeletons = load_skeletons(arguments.skeleton)
    _build(arguments, find_motion_files(arguments.paths), skeletons=skeletons, **options)


def _generate(arguments: argparse.Namespace) -> None:
    from tendon_wbc_training.motions.generate.recipes import draw_recipes

    if arguments.count is not None and not 1 <= arguments.count <= MAX_COUNT:
        raise InputError(f"--count must be from 1 to {MAX_COUNT}")
    if arguments.seed < 0:
        raise InputError("--seed must be at least 0")
    recipes = draw_recipes(arguments.ranges, arguments.kind, arguments.count, arguments.seed)
    _build(arguments, recipes, licence="Apache-2.0")


def _build(arguments: argparse.Namespace, sources: Any, **extra_options: Any) -> None:
    """Add files or recipes to the library at `--out`. It is an error if none can be added."""
    from tendon_wbc_training.motions.library.build import build_library
    from tendon_wbc_training.motions.library.options import BuildOptions
    from tendon_wbc_training.motions.screening import ScreeningThresholds

    thresholds = read_yaml(ScreeningThresholds, arguments.screening)
    options = BuildOptions(
        load_robot(arguments), arguments.out, thresholds, redo=arguments.redo, **extra_options
    )
    rows = build_library(options, sources, arguments.jobs)
    if all(row["file"] is None for row in rows):
        others = f" (nor could the other {len(rows) - 1} be added)" if len(rows) > 1 else ""
        raise InputError(rows[0]["reason"] + others)
    report(arguments, {"out": str(arguments.out), "clips": rows}, _summary(arguments.out, rows))


def _summary(library: Path, rows: list[dict[str, Any]]) -> str:
    """Return a line for each source that was not added or was rejected, and a line of totals."""
    failed = [row for row in rows if row["file"] is None]
    rejected = [row for row in rows if row["file"] and not row["accepted"]]
    accepted = [row for row in rows if row["accepted"]]
    lines = [f"Not added: {row['reason']}" for row in failed]
    lines += [f"Rejected: {row['source']}: {row['reason']}" for row in rejected]
    lines.append(
        f"{library}: {len(accepted)} accepted, {len(rejected)} rejected, {len(failed)} not added. "
        f"The clips are in {library / 'clips'}."
    )
    return "\n".join(lines)


def _list(arguments: argparse.Namespace) -> None:
    from tendon_wbc_training.motions.library.composition import composition
    from tendon_wbc_training.motions.library.manifest import read_manifest

    content = composition(read_manifest(arguments.library))
    labelled = [*content["groups"].items(), ("Total", content["total"])]
    labelled += [(f"  {split}", counts) for split, counts in content["splits"].items()]
    rows = [
        [label, *(f"{n:.3f}" if key == "hours" else f"{n:,}" for key, n in counts.items())]
        for label, counts in labelled
    ]
    header = ["Source group", "Sequences", "Frames", "Duration (h)", "Windows", "Rejected"]
    footer = f"For the robot {content['robot']}; sha256 {content['sha256']}"
    report(arguments, content, f"{text.table(header, rows)}\n{footer}")


def _swing(arguments: argparse.Namespace) -> None:
    from tendon_wbc.motion import clip
    from tendon_wbc.robot.kinematics import Kinematics
    from tendon_wbc_training.motions.generate.swing import swing_clip

    robot = load_robot(arguments)
    clip.save(arguments.out, robot, swing_clip(Kinematics(robot)).frames, robot.links)
    report(arguments, {"out": str(arguments.out)}, f"Wrote {arguments.out}.")
