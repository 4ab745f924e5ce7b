"""The program `tendon`, which runs the controller in the plain loop and needs no ROS."""

from collections.abc import Sequence

from tendon_wbc.cli import (
    bag,
    bench,
    commission,
    doctor,
    excite,
    rehearse,
    robot,
    run,
    serve,
    stream,
    trial_report,
    trials,
    view,
)
from tendon_wbc.cli.program import Parser, execute, program_parser, subcommands_of

COMMANDS = (
    run,
    excite,
    rehearse,
    stream,
    trials,
    trial_report,
    robot,
    commission,
    doctor,
    serve,
    bench,
    bag,
    view,
)
"""The modules that add commands, in the order of `--help`."""


def make_parser() -> Parser:
    parser = program_parser(
        "tendon",
        "Whole-body control of cable-driven humanoids.",
        example="tendon run --motion dance --mapping on",
    )
    commands = subcommands_of(parser)
    for module in COMMANDS:
        module.add_commands(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    return execute(make_parser(), argv)
