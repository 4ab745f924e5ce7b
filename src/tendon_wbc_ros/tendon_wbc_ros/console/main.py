"""The program `tendon-console`, with which an operator commands a running graph."""

import argparse
import curses
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from tendon_wbc.cli.options import add_only, settings_from
from tendon_wbc.cli.program import Parser, execute, program_parser
from tendon_wbc.errors import InputError
from tendon_wbc_ros.settings import GraphSettings


def make_parser() -> Parser:
    parser = program_parser(
        "tendon-console",
        "Operate a running graph from the keyboard.",
        example="tendon-console --motion walk squat dance",
    )
    parser.add_argument(
        "--motion",
        nargs="+",
        default=[""],  # A goal with no motion plays the default.
        help="the clips to choose from (default: the policy's own, or the first motion that a "
        "fixed base was launched with)",
    )
    add_only(parser, GraphSettings, "namespace", "network")
    parser.set_defaults(handler=_operate)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    return execute(make_parser(), argv)


def _operate(arguments: argparse.Namespace) -> None:
    settings = settings_from(arguments, GraphSettings)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise InputError("it needs a terminal; from a script, call the graph's services")
    import rclpy
    from rclpy.executors import SingleThreadedExecutor

    from tendon_wbc_ros.console import screen
    from tendon_wbc_ros.console.graph_client import GraphClient
    from tendon_wbc_ros.nodes import process

    with process.ros_context(settings.network, []) as interrupted:
        node = rclpy.create_node(f"console_{os.getpid()}", namespace=settings.namespace)
        executor = SingleThreadedExecutor()  # The events executor can hang here.
        executor.add_node(node)
        graph = GraphClient(node, settings.motion)
        try:
            curses.setupterm()
        except curses.error as error:
            raise InputError(f"this terminal cannot be used: {error}; set TERM") from None
        with suppress(curses.error, OSError):  # The terminal was closed.
            curses.wrapper(screen.run, graph, executor.spin_once, interrupted)
        executor.shutdown()
