"""The program `tendon-train`, which makes clips, calibrations, mappers and policies."""

from collections.abc import Sequence

from tendon_wbc.cli.program import Parser, execute, program_parser, subcommands_of
from tendon_wbc_training.cli import bench, motion, policy, rknn, study, transmission

COMMANDS = (transmission, policy, motion, bench, rknn, study)
"""The modules that add commands, in the order of `--help`."""


def make_parser() -> Parser:
    parser = program_parser(
        "tendon-train",
        "Make clips, calibrations, mappers and policies.",
        example="tendon-train mapper fit bags/unit1 --out work/mapper",
    )
    commands = subcommands_of(parser)
    for module in COMMANDS:
        module.add_commands(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    return execute(make_parser(), argv)
