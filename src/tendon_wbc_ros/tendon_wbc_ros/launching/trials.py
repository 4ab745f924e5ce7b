"""`tendon trials`, with each trial played through the graph: what `trials.launch.py` starts."""

import argparse
import os
import sys
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from tendon_wbc.cli import trials
from tendon_wbc.cli.options import add_only, settings_from
from tendon_wbc.cli.program import Parser, execute, set_handler
from tendon_wbc.files import Schema, parse, require_new
from tendon_wbc.runtime.assembly import Assembly
from tendon_wbc.runtime.settings import NO_MOTION, Settings
from tendon_wbc.trials.runner import Played
from tendon_wbc_ros.graph import GraphSettings, several
from tendon_wbc_ros.transport import network

GRAPH_OPTIONS = {"network", "namespace"}
"""For hardware. Simulated trials each have a namespace of their own, on loopback."""


def parser() -> Parser:
    own = Parser(prog="trials", description="Run randomised trials through the ROS 2 graph.")
    trials.add_trial_options(own)
    add_only(own, GraphSettings, *GRAPH_OPTIONS)
    set_handler(own, partial(trials.run_trials, play=through_graph))
    return own


def main(argv: Sequence[str] | None = None) -> int:
    return execute(parser(), argv)


def launch_options() -> dict[str, argparse.Action]:
    """By the name of the launch argument."""
    flags = {own.option_strings[-1]: own for own in parser()._actions}
    return {flag[2:].replace("-", "_"): own for flag, own in flags.items() if flag != "--help"}


def words(given: Mapping[str, str]) -> list[str]:
    """Launch arguments as a command line. An empty text stands for the default."""
    found = []
    for name, option in launch_options().items():
        flag, text = option.option_strings[-1], given.get(name, "")
        if option.nargs == 0:
            found += [flag] * parse(_Switch, {"on": text or False}, name).on
        elif text:
            found += [flag, *several(text)] if option.nargs == "+" else [f"{flag}={text}"]
    return found


def for_operator(command_line: list[str]) -> GraphSettings | None:
    """Plan a series on hardware, and return the settings of the one graph that it runs on.

    Returns None for a simulated series. Until its first trial, the graph has the default mapping.
    """
    arguments = parser().parse_args(command_line)
    graph_options = settings_from(arguments, GraphSettings).model_dump(include=GRAPH_OPTIONS)
    if not settings_from(arguments, Settings).hardware:
        return None
    network.environment(graph_options["network"])  # A refusal must come before `out` is written.
    first_arm = next(iter(trials.planned(arguments).blocks[0].arms.values())).settings
    series = {"motion": [NO_MOTION], "trials": str(arguments.out)}
    values = first_arm.model_dump(exclude={"mapping"}) | series | graph_options
    return parse(GraphSettings, values, "the options")


def check_simulated(command_line: list[str]) -> None:
    """Refuse a simulated series that cannot start. Nothing is written."""
    arguments = parser().parse_args(command_line)
    if not arguments.resume:
        require_new(arguments.out)
        arguments.out = None
    trials.planned(arguments)


class _Switch(Schema):
    on: bool


def through_graph(assembly: Assembly) -> Played:
    """Each worker has a graph of its own, in lockstep, so that it gives the plain loop's result."""
    from tendon_wbc_ros.launching.single_process import run_graph

    own: dict[str, Any] = {"lockstep": True, "once": True, "namespace": f"trials_{os.getpid()}"}
    bridge, interrupted = run_graph(GraphSettings(**assembly.settings.model_dump(), **own), True)
    if interrupted:
        raise KeyboardInterrupt  # Or it would be kept as a trial that failed.
    assert bridge.result
    return bridge.result, bridge.run.referee.frames


if __name__ == "__main__":
    sys.exit(main())
