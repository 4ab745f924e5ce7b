"""The commands `tendon-train motion ...`, which make reference clips and libraries of them."""

import argparse
from pathlib import Path
from typing import Any

from tendon_wbc.cli import text
from tendon_wbc.cli.options import require_range
from tendon_wbc.cli.program import Subcommands, add_command, add_group, report, user_path
from tendon_wbc.errors import InputError
from tendon_wbc.files import read_yaml
from tendon_wbc.shipped import SHARE
from tendon_wbc_training.cli.options import JOBS_HELP, add_robot_options, load_robot

MAX_CLIPS_PER_KIND = 100_000


def add_commands(commands: Subcommands) -> None:
    subcommands = add_group(
        commands,
        "motion",
        "Make reference clips and libraries of them.",
        example="tendon-train motion generate --count 20 --out work/library",
    )
    _add_import_command(subcommands)
    _add_generate_command(subcommands)

    parser = add_command(
        subcommands,
        "list",
        "Print what a library holds.",
        _list,
        example="tendon-train motion list work/library",
    )
    parser.add_argument("library", type=user_path, help="the library's folder")

    parser = add_command(
        subcommands,
        "swing",
        "Write a clip for a robot on the gantry.",
        _swing,
        example="tendon-train motion swing --robot my.yaml --out work/swing.npz",
    )
    parser.add_argument("--out", type=user_path, required=True, help="the new .npz file")
    add_robot_options(parser, "x3")


def _add_import_command(commands: Subcommands) -> None:
    parser = add_command(
        commands,
        "import",
        "Retarget motion files into a library.",
        _import,
        example="tendon-train motion import take.bvh --licence CC-BY-4.0 --out work/library",
    )
    parser.add_argument(
        "paths", nargs="+", type=user_path, metavar="FILE", help="motion files, or folders of them"
    )
    rates = parser.add_mutually_exclusive_group()
    rates.add_argument("--fps", type=float, help="the frame rate of files that state none")
    rates.add_argument(
        "--force-fps",
        type=float,
        metavar="FPS",
        help="the frame rate of all the files, even of those that state another",
    )
    parser.add_argument(
        "--quaternion",
        choices=["xyzw", "wxyz"],
        help="the order of a robot's root quaternion, in files that do not show it (default: xyzw)",
    )
    parser.add_argument(
        "--up",
        choices=["y", "z"],
        help="the files' up axis; needed only for human motion that is seldom upright",
    )
    parser.add_argument(
        "--skeleton",
        action="append",
        default=[],
        help="a YAML that names the bones of a skeleton for which no map ships",
    )
    parser.add_argument(
        "--group", help="the group that the clips are listed under (default: each file's folder)"
    )
    parser.add_argument(
        "--licence", "--license", help="the files' licence, which is recorded with each clip"
    )
    _add_library_options(parser)


def _add_generate_command(commands: Subcommands) -> None:
    parser = add_command(
        commands,
        "generate",
        "Generate balanced clips into a library.",
        _generate,
        example="tendon-train motion generate --kind walk squat --count 20 --out work/library",
    )
    parser.add_argument(
        "--kind", nargs="+", help="the kinds of motion, such as walk or dance (default: every kind)"
    )
    parser.add_argument(
        "--count", type=int, help="how many random clips of each kind (default: one typical clip)"
    )
    parser.add_argument("--seed", type=int, default=0, help="seeds the random clips (default: 0)")
    parser.add_argument(
        "--ranges",
        type=user_path,
        default=SHARE / "config/motions.yaml",
        help="a YAML of the ranges that the clips' parameters are drawn from "
        "(default: the shipped motions.yaml)",
    )
    _add_library_options(parser)


def _add_library_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=user_path, required=True, help="a new library, or one to add to"
    )
    parser.add_argument(
        "--screening",
        type=user_path,
        default=SHARE / "config/screening.yaml",
        help="a YAML of the thresholds that a clip must meet (default: the shipped screening.yaml)",
    )
    parser.add_argument(
        "--redo", action="store_true", help="remake the clips that the library already has"
    )
    parser.add_argument("--jobs", type=int, help=JOBS_HELP)
    add_robot_options(parser, "x3")


def _import(arguments: argparse.Namespace) -> None:
    from tendon_wbc_training.motions.library.sources import find_motion_files
    from tendon_wbc_training.motions.reading import ReadOptions
    from tendon_wbc_training.motions.skeleton import load_skeletons
    from tendon_wbc_training.motions.trajectory import frame_rate

    for flag, rate in (("--fps", arguments.fps), ("--force-fps", arguments.force_fps)):
        if rate is not None:
            frame_rate(None, rate, flag)  # This refuses a rate that is out of range.
    reading = ReadOptions(arguments.fps, arguments.force_fps, arguments.up, arguments.quaternion)
    options = {"licence": arguments.licence, "group": arguments.group, "reading": reading}
    skeletons = load_skeletons(arguments.skeleton)
    _build(arguments, find_motion_files(arguments.paths), skeletons=skeletons, **options)


def _generate(arguments: argparse.Namespace) -> None:
    from tendon_wbc_training.motions.generate.recipes import draw_recipes

    if arguments.count is not None:
        require_range("--count", arguments.count, 1, MAX_CLIPS_PER_KIND)
    require_range("--seed", arguments.seed, 0)
    recipes = draw_recipes(arguments.ranges, arguments.kind, arguments.count, arguments.seed)
    _build(arguments, recipes, licence="Apache-2.0")


def _build(arguments: argparse.Namespace, sources: Any, **extra_options: Any) -> None:
    """Add files or recipes to the library at `--out`. It is an error if none can be added."""
    from tendon_wbc_training.motions.library.build import build_library
    from tendon_wbc_training.motions.library.options import BuildOptions
    from tendon_wbc_training.motions.screening import ScreeningThresholds

    thresholds = read_yaml(ScreeningThresholds, arguments.screening)
    robot = load_robot(arguments)
    if robot.is_fixed:
        raise InputError(
            f"{robot.name} has a fixed base, and needs no library: play a CSV of time and named "
            "joints as it is, with `tendon run --motion FILE.csv` or `tendon trials`"
        )
    options = BuildOptions(robot, arguments.out, thresholds, redo=arguments.redo, **extra_options)
    rows = build_library(options, sources, arguments.jobs)
    if all(row["file"] is None for row in rows):
        causes = len({row["reason"] for row in rows})
        others = f" (nor could the other {len(rows) - 1} be added)" if causes > 1 else ""
        raise InputError(rows[0]["reason"] + others)
    report(arguments, {"out": str(arguments.out), "clips": rows}, _summary(arguments.out, rows))


def _summary(library: Path, rows: list[dict[str, Any]]) -> str:
    """Return a line for each warning and each source that was left out, and a line of totals."""
    failed = [row for row in rows if row["file"] is None]
    rejected = [row for row in rows if row["file"] and not row["accepted"]]
    accepted = {row["file"] for row in rows if row["accepted"]}
    lines = [f"Warning: {row['source']}: {warning}" for row in rows for warning in row["warnings"]]
    lines += [f"Not added: {row['reason']}" for row in failed]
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
