"""The command `tendon-train policy eval`."""

import argparse
from collections.abc import Mapping, Sequence
from typing import Any

from tendon_wbc import shipped
from tendon_wbc.cli import text
from tendon_wbc.cli.options import add_only, settings_from
from tendon_wbc.cli.program import Subcommands, add_command, report
from tendon_wbc.errors import InputError
from tendon_wbc.runtime.settings import Settings
from tendon_wbc_training.cli.options import (
    DEFAULT_MOTIONS,
    DEFAULT_MOTIONS_HELP,
    JOBS_HELP,
    at_least,
)

RUN_OPTIONS = (
    "robot",
    "model",
    "policy",
    "seed",
    "push",
    "randomise",
    "delay_ms",
    "unit",
    "mapping",
    "mapper",
    "calibration",
)
"""The options that are taken from `tendon run` as they are. `--plant` has another default."""
MAX_TRIALS = 10**6
MAX_LISTED_FAILURES = 10
COLUMNS = {
    "falls_per_minute": ("falls/min", 2),
    "joint_mae": ("joint MAE, rad", 3),
    "anchor_position_error": ("anchor, m", 3),
    "anchor_yaw_error": ("yaw, rad", 3),
    "link_position_error": ("links, m", 3),
    "link_velocity_error": ("links, m/s", 3),
    "action_rate": ("action rate", 3),
    "distance_m": ("travel, m", 2),
    "reference_distance_m": ("ref. travel, m", 2),
    "distance_share": ("distance", 3),
    "lift_share": ("foot lift", 3),
}
"""The heading and the number of decimals of each figure in the table."""


def add_commands(commands: Subcommands) -> None:
    parser = add_command(
        commands,
        "eval",
        "Evaluate a policy in simulation, clip by clip.",
        _evaluate,
        example="tendon-train policy eval --policy work/x3/policy --randomise --repeats 5",
    )
    parser.add_argument(
        "--motion",
        nargs="+",
        action="extend",
        dest="sources",
        metavar="MOTION",
        help=DEFAULT_MOTIONS_HELP,
    )
    parser.add_argument(
        "--split",
        choices=["train", "validation", "test", "all"],
        default="test",
        help="which of a library's accepted clips to play (default: test)",
    )
    parser.add_argument(
        "--start",
        choices=["first-state", "standing", "both"],
        default="both",
        help="play each clip from its first state, from standing back to standing, or both ways "
        "(default: both)",
    )
    parser.add_argument(
        "--repeats",
        type=at_least(1),
        default=1,
        help="how many seeds each clip is played with (default: 1)",
    )
    parser.add_argument(
        "--clips", action="store_true", help="print a row for each clip too, and every failure"
    )
    parser.add_argument("--jobs", type=at_least(1), help=JOBS_HELP)
    parser.add_argument(
        "--plant",
        default="rigid",
        help=f"{Settings.model_fields['plant'].description} (default: rigid)",
    )
    add_only(parser, Settings, *RUN_OPTIONS)


def _evaluate(arguments: argparse.Namespace) -> None:
    from tendon_wbc_training.tracking import evaluation

    settings = settings_from(arguments, Settings)
    sources = [shipped.MOTIONS.locate(name) for name in arguments.sources or DEFAULT_MOTIONS]
    clips = evaluation.select_clips(sources, arguments.split)
    if len(clips) * arguments.repeats > MAX_TRIALS:
        raise InputError(
            f"--repeats {arguments.repeats}: the number of clips times the repeats must be "
            f"{MAX_TRIALS:,} at most"
        )
    starts = evaluation.STARTS if arguments.start == "both" else [arguments.start]
    config = evaluation.standing_config(settings)
    outcomes = evaluation.evaluate(config, clips, arguments.repeats, starts, arguments.jobs)

    setup = {
        "simulated": True,
        "split": arguments.split,
        "robot": config.robot.name,
        "plant": settings.plant,
        "unit": settings.unit,
        "mapping": config.first_source,
        "mapper": (settings.mapper or config.robot.name) if config.mapper else None,
        "calibration": config.calibration_name,
    }
    results = evaluation.breakdown(outcomes)
    lines = [_setup_text(setup), _results_table(results, arguments.clips)]
    if results["failures"]:
        lines += ["", _failure_list(results["failures"], arguments.clips)]
    report(arguments, results | setup, "\n".join(lines))


def _setup_text(setup: Mapping[str, Any]) -> str:
    mapper = f", with the mapper {setup['mapper']}" if setup["mapper"] else ""
    plant = text.setup({**setup, "gantry": False})
    return f"{plant} Mapping {setup['mapping']}{mapper}."


def _results_table(results: Mapping[str, Any], with_clips: bool) -> str:
    """Return a table with a row for each category and for all clips, and perhaps for each clip."""
    summaries = [(summary["clip"], summary) for summary in results["clips"]] if with_clips else []
    summaries += [*results["categories"].items(), ("all", results)]
    rows = [
        [
            name,
            _out_of(summary["completed"], summary["trials"]),
            _out_of(summary["completed_from_standing"], summary["trials"]),
            *(text.number(summary[key], decimals) for key, (_, decimals) in COLUMNS.items()),
        ]
        for name, summary in summaries
    ]
    headings = [heading for heading, _ in COLUMNS.values()]
    return text.table(["motions", "completed", "from standing", *headings], rows)


def _out_of(completed: int | None, trials: int) -> str:
    return "-" if completed is None else f"{completed}/{trials}"


def _failure_list(failures: Sequence[Mapping[str, Any]], in_full: bool) -> str:
    """Return a table of the failures, which is cut short unless it is wanted in full."""
    listed = failures if in_full else failures[:MAX_LISTED_FAILURES]
    rows = [
        [
            failure["clip"],
            str(failure["seed"]),
            failure["start"],
            failure["phase"],
            text.number(failure["clip_time_s"], 2),
        ]
        for failure in listed
    ]
    table = text.table(["failed clip", "seed", "start", "phase", "in clip, s"], rows)
    causes = ["cause", *(failure["cause"] for failure in listed)]
    lines = [f"{line}  {cause}" for line, cause in zip(table.split("\n"), causes, strict=True)]
    if len(listed) < len(failures):
        lines.append(f"These are {len(listed)} of {len(failures)} failures. --clips lists all.")
    return "\n".join(lines)
