"""The program `tendon-graph`, which runs the whole graph in one process.

It is for simulation only, since a frozen stage would freeze the supervisor with it.
"""

import argparse
from collections.abc import Sequence
from importlib.util import find_spec

from tendon_wbc.cli import text
from tendon_wbc.cli.options import add_options, settings_from
from tendon_wbc.cli.program import INTERRUPTED, Parser, execute, program_parser, report, set_handler
from tendon_wbc.errors import TendonError
from tendon_wbc.runtime.settings import EXCITE_ONLY, NO_MOTION
from tendon_wbc_ros.settings import REPLAY_ONLY, GraphSettings


def make_parser() -> Parser:
    parser = program_parser(
        "tendon-graph",
        "Run the ROS 2 graph in one process, on the simulated robot.",
        example="tendon-graph --motion dance --mapping on --record bags/first",
    )
    left_out = {*EXCITE_ONLY, *REPLAY_ONLY, "once", "mapper_node", "rehearse", "run_id", "trials"}
    add_options(parser, GraphSettings, left_out)
    set_handler(parser, _run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    return execute(make_parser(), argv)


def has_ros() -> bool:
    """Return whether rclpy and the built messages can be imported."""
    return all(find_spec(name) for name in ("rclpy", "tendon_wbc_msgs"))


def _run(arguments: argparse.Namespace) -> int:
    from tendon_wbc.runtime.hardware import require_simulation

    settings = settings_from(arguments, GraphSettings)
    # A robot that only stands, for no set time, is waiting for an operator.
    is_operated = (settings.walking or settings.motion == [NO_MOTION]) and settings.seconds is None
    settings = settings.changed(once=not is_operated)
    require_simulation(settings, "a graph in one process")
    if not has_ros():
        raise TendonError(
            "needs ROS 2 and the built tendon_wbc_msgs: run `make setup` in a checkout, "
            "or use `tendon run`, which is the same controller without ROS"
        )
    from tendon_wbc_ros.launching.single_process import run_graph

    bridge, interrupted = run_graph(settings)
    assert bridge.summary
    report(arguments, bridge.summary, text.run_report(bridge.summary))
    return INTERRUPTED if interrupted else 0
