"""`tendon bag`."""

from typing import Any


def add_commands(commands: Any) -> None:
    summary = "Inspect, repair or replay a recording."
    parser = commands.add_parser("bag", help=summary, description=summary)
    parser.add_subparsers(required=True, metavar="ACTION")
