"""The command `tendon run`."""

import argparse
from dataclasses import asdict
from typing import TYPE_CHECKING

from tendon_wbc.cli import text
from tendon_wbc.cli.options import add_options, settings_from
from tendon_wbc.cli.program import INTERRUPTED, Subcommands, add_command, report
from tendon_wbc.runtime.interrupt import stop_requests
from tendon_wbc.runtime.settings import EXCITE_ONLY, Settings

if TYPE_CHECKING:
    from tendon_wbc.runtime.loop import Loop


def add_commands(commands: Subcommands) -> None:
    parser = add_command(
        commands,
        "run",
        "Play a motion on the simulated robot.",
        _run,
        example="tendon run --motion walk squat --mapping on --record bags/first",
    )
    add_options(parser, Settings, without={*EXCITE_ONLY, "rehearse"})


def _run(arguments: argparse.Namespace) -> int:
    from tendon_wbc.runtime.config import resolve
    from tendon_wbc.runtime.loop import Loop

    config = resolve(settings_from(arguments, Settings))
    return run_and_report(arguments, Loop(config))


def run_and_report(arguments: argparse.Namespace, loop: "Loop") -> int:
    """Run the loop until its end or Ctrl-C, print its result, and return the exit status."""
    with stop_requests() as interrupted:
        result = asdict(loop.run_to_end(interrupted))
    report(arguments, result, text.run_report(result))
    return INTERRUPTED if interrupted() else 0
