"""The command `tendon report`."""

import argparse
from pathlib import Path

from tendon_wbc.cli import text
from tendon_wbc.cli.program import Subcommands, add_command, report, user_path
from tendon_wbc.errors import InputError


def add_commands(commands: Subcommands) -> None:
    parser = add_command(
        commands,
        "report",
        "Analyse a series of trials, and write its tables and figures.",
        _analyse,
        example="tendon report work/trials --out work/report",
    )
    parser.add_argument(
        "folder", type=user_path, metavar="DIR", help="the folder that `tendon trials --out` wrote"
    )
    parser.add_argument(
        "--out", type=user_path, help="the report's new folder (default: DIR/report)"
    )
    parser.add_argument(
        "--difference",
        nargs="+",
        type=float,
        default=[5.0, 10.0, 20.0],
        metavar="POINTS",
        help="say how many trials it takes to detect these rises in completion, in percentage "
        "points (default: 5 10 20)",
    )


def _analyse(arguments: argparse.Namespace) -> None:
    from tendon_wbc.trials import wording
    from tendon_wbc.trials.analysis import analyse
    from tendon_wbc.trials.plan import read_plan
    from tendon_wbc.trials.report import PAGE_FILE, write_report
    from tendon_wbc.trials.results import read_pairings
    from tendon_wbc.trials.verdict import conclude

    for points in arguments.difference:
        if not 0.1 <= points <= 100.0:
            raise InputError(f"--difference {points:g}: must be from 0.1 to 100 percentage points")
    folder = arguments.folder
    plan = read_plan(folder)
    pairings = read_pairings(plan, folder)
    if not pairings:
        raise InputError(f"{folder}: has no whole pairing yet. {wording.RESUME_ADVICE}")
    analysis = analyse(plan, pairings, [points / 100.0 for points in arguments.difference])
    out = arguments.out or _unused_report_folder(folder)
    write_report(out, plan, pairings, analysis)
    conclusion = str(conclude(analysis))
    # In a terminal the last lines are those in view, so the verdict comes after the tables.
    paragraphs = [
        wording.setup(plan),
        *map(text.section, wording.sections(analysis)),
        conclusion,
        f"Wrote {out / PAGE_FILE}.",
    ]
    content = analysis | {"conclusion": conclusion, "out": str(out)}
    report(arguments, content, "\n\n".join(paragraphs))


def _unused_report_folder(series: Path) -> Path:
    """Return the first of `report`, `report-2` and so on that the series does not have yet."""
    folder, number = series / "report", 1
    while folder.exists():
        number += 1
        folder = series / f"report-{number}"
    return folder
