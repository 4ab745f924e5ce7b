"""`tendon-train policy eval`."""

import argparse
from dataclasses import asdict
from typing import Any

from tendon_wbc import shipped
from tendon_wbc.cli import text
from tendon_wbc.cli.options import add_only, settings_from
from tendon_wbc.cli.program import add_command, report
from tendon_wbc.errors import InputError
from tendon_wbc.runtime.settings import Settings
from tendon_wbc_training.cli.tracking import MOTIONS, SHIPPED_MOTIONS, at_least

EVAL_OPTIONS = {"robot", "model", "policy", "seed", "push", "randomise", "delay_ms"}
MAX_TRIALS = 10**6


def add_policy_commands(commands: Any) -> None:
    parser = add_command(
        commands, "eval", "Judge a policy on the rigid plant, clip by clip.", _eval
    )
    parser.add_argument("--motion", nargs="+", action="extend", dest="sources", help=MOTIONS)
    parser.add_argument(
        "--split",
        choices=["train", "validation", "test", "all"],
        default="test",
        help="which clips of a library (default: test)",
    )
    parser.add_argument("--repeats", type=at_least(1), default=1, help="seeds for each clip")
    parser.add_argument("--clips", action="store_true", help="print a row for each clip too")
    add_only(parser, Settings, *EVAL_OPTIONS)


def _eval(arguments: argparse.Namespace) -> None:
    from tendon_wbc_training.tracking.evaluation import FIGURES, breakdown, cases, evaluate

    settings = settings_from(arguments, Settings, plant="rigid")
    sources = [shipped.MOTIONS.locate(name) for name in arguments.sources or SHIPPED_MOTIONS]
    chosen = cases(sources, arguments.split)
    if len(chosen) * arguments.repeats > MAX_TRIALS:
        raise InputError(f"clips times --repeats must be {MAX_TRIALS:,} at most")
    attempts = evaluate(settings, chosen, arguments.repeats)
    content = breakdown(attempts)
    named = [(row["clip"], row) for row in content["clips"] if arguments.clips]
    rows = [
        [name, f"{row['completed']}/{row['trials']}", *(text.number(row[k], 3) for k in FIGURES)]
        for name, row in [*named, *content["categories"].items(), ("all", content)]
    ]
    report(
        arguments,
        content | {"simulated": True, "split": arguments.split},
        f"{text.conditions(asdict(attempts[0].result))}\n"
        f"{text.table(['motions', 'completed', *FIGURES.values()], rows)}",
    )
