"""`tendon-train`: makes calibrations, mappers and policies."""

from collections.abc import Sequence

from tendon_wbc.cli.program import Parser, execute
from tendon_wbc_training.cli import motion, policy, rknn, study, tracking, transmission


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="tendon-train", description="Makes clips, calibrations and models.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for group in (transmission, policy, motion, tracking, rknn, study):
        group.add_commands(commands)
    return execute(parser, argv)
