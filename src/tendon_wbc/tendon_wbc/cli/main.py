"""`tendon`: runs the controller in the plain loop, with no ROS."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from tendon_wbc.cli import text
from tendon_wbc.cli.options import add_options, settings_from
from tendon_wbc.cli.program import INTERRUPTED, Parser, add_command, execute, report
from tendon_wbc.errors import InputError
from tendon_wbc.files import created, require_new
from tendon_wbc.runtime.interrupt import stop_requests
from tendon_wbc.runtime.settings import CONTROL_ONLY, Settings

ARMS = ["off", "on", "feedback", "rigid"]
MAX_REPEATS = 100_000


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="tendon", description="Whole-body control of cable-driven humanoids.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    run = add_command(commands, "run", "Play a motion on the simulated robot.", _run)
    add_options(run, Settings, without={"excite"})

    excite = add_command(commands, "excite", "Record the hanging robot's motors in sines.", _run)
    excite.add_argument("--record", required=True, help="the new bag's folder")
    add_options(excite, Settings, without={"excite", "record", *CONTROL_ONLY})
    excite.set_defaults(excite=True)

    trials = add_command(commands, "trials", "Compare mappings over seeds.", _trials)
    trials.add_argument("--arms", nargs="+", choices=ARMS, type=str.lower, default=["off", "on"])
    trials.add_argument("--repeats", type=int, default=10, help="seeds for each motion and arm")
    trials.add_argument("--out", type=Path, help="a new folder for the result of every trial")
    add_options(trials, Settings, without={"excite", "record", "mapping"})
    return execute(parser, argv)


def _run(arguments: argparse.Namespace) -> int:
    from tendon_wbc.runtime.assembly import Assembly
    from tendon_wbc.runtime.loop import Loop

    loop = Loop(Assembly(settings_from(arguments, Settings)))
    with stop_requests() as interrupted:
        result = asdict(loop.finish(interrupted))
    report(arguments, result, text.run(result))
    return INTERRUPTED if interrupted() else 0


def _trials(arguments: argparse.Namespace) -> None:
    from tendon_wbc.trials.series import run_series, summarise

    settings = settings_from(arguments, Settings)
    if not 1 <= arguments.repeats <= MAX_REPEATS:
        raise InputError(f"--repeats {arguments.repeats}: must be from 1 to {MAX_REPEATS}")
    if arguments.out:
        require_new(arguments.out)
    series = run_series(settings, list(dict.fromkeys(arguments.arms)), arguments.repeats)
    summary = summarise(series.trials)
    conditions = text.conditions(asdict(series.example))
    report(arguments, summary, f"{conditions}\n{text.arms(summary)}")
    if arguments.out:
        content = {
            "format": 1,
            "simulated": True,
            "settings": settings.model_dump(exclude={"mapping", "record", "excite"}),
            "arms": summary,
            "trials": [asdict(trial) for trial in series.trials],
        }
        with created(arguments.out) as folder:
            folder.mkdir()
            (folder / "trials.json").write_text(json.dumps(content, indent=1), "utf-8")
