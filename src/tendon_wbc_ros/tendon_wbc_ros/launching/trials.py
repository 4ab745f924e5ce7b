"""`tendon trials`, with each trial played through the graph: what `trials.launch.py` starts."""

import argparse
import os
import sys
from collections.abc import Mapping, Sequence
from functools import partial

from tendon_wbc.cli import trials
from tendon_wbc.cli.options import add_only, settings_from
from tendon_wbc.cli.program import Parser, execute, set_handler
from tendon_wbc.files import Schema, parse, require_new
from tendon_wbc.runtime.config import RunConfig
from tendon_wbc.runtime.settings import NO_MOTION, Settings
from tendon_wbc.trials.runner import PlayedTrial
from tendon_wbc_ros.settings import GraphSettings, split_words
from tendon_wbc_ros.transport import network

GRAPH_OPTIONS = {"network", "namespace"}
"""The options of a series on hardware. Each simulated trial has a namespace of its own."""


def make_parser() -> Parser:
    parser = Parser(prog="trials", description="Run randomised trials through the ROS 2 graph.")
    trials.add_trial_options(parser)
    add_only(parser, GraphSettings, *GRAPH_OPTIONS)
    set_handler(parser, partial(trials.run_trials, play=through_graph))
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    return execute(make_parser(), argv)


def launch_options() -> dict[str, argparse.Action]:
    """Return each command-line option, by the name of its launch argument."""
    options = {action.option_strings[-1]: action for action in make_parser()._actions}
    del options["--help"]
    return {flag[2:].replace("-", "_"): action for flag, action in options.items()}


def command_line(launch_arguments: Mapping[str, str]) -> list[str]:
    """Return launch arguments as the words of a command. An empty text stands for the default."""
    words = []
    for name, option in launch_options().items():
        flag, text = option.option_strings[-1], launch_arguments.get(name, "")
        if not text:
            continue
        if option.nargs == "+":
            words += [flag, *split_words(text)]
        elif option.nargs != 0:
            words.append(f"{flag}={text}")
        elif parse(_Switch, {"on": text}, name).on:
            words.append(flag)
    return words


def plan_on_hardware(words: list[str]) -> GraphSettings | None:
    """Plan a series on hardware, and return the settings of the one graph that it runs on.

    Returns None for a simulated series. Until its first trial, the graph has the default mapping.
    """
    arguments = make_parser().parse_args(words)
    graph_options = settings_from(arguments, GraphSettings).model_dump(include=GRAPH_OPTIONS)
    if not settings_from(arguments, Settings).hardware:
        return None
    network.environment(graph_options["network"])  # A refusal must come before `out` is written.
    first_condition = next(iter(trials.prepare_plan(arguments).blocks[0].arms.values())).settings
    series = {"motion": [NO_MOTION], "trials": str(arguments.out)}
    values = first_condition.model_dump(exclude={"mapping"}) | series | graph_options
    return parse(GraphSettings, values, "the options")


def check_simulated(words: list[str]) -> None:
    """Refuse a simulated series that cannot start. Nothing is written."""
    arguments = make_parser().parse_args(words)
    if not arguments.resume:
        require_new(arguments.out)
        arguments.out = None
    trials.prepare_plan(arguments)


class _Switch(Schema):
    """Parses the text of a launch argument as a boolean."""

    on: bool


def through_graph(config: RunConfig) -> PlayedTrial:
    """Play one trial on this worker's own graph, in lockstep, so that it matches `Loop`."""
    from tendon_wbc_ros.launching.single_process import run_graph

    namespace = f"trials_{os.getpid()}"
    values = config.settings.model_dump()
    settings = GraphSettings(**values, lockstep=True, once=True, namespace=namespace)
    bridge, interrupted = run_graph(settings, keep_frames=True)
    if interrupted:
        raise KeyboardInterrupt  # Otherwise the trial would be recorded as a failure.
    assert bridge.result
    return bridge.result, bridge.run.evaluator.frames


if __name__ == "__main__":
    sys.exit(main())
