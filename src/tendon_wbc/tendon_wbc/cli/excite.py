"""The command `tendon excite`."""

import argparse
import sys

from tendon_wbc.cli import text
from tendon_wbc.cli.options import add_options, settings_from
from tendon_wbc.cli.program import RESUME_HINT, Subcommands, add_command, report
from tendon_wbc.cli.run import run_and_report
from tendon_wbc.errors import InputError
from tendon_wbc.runtime.settings import CONTROL_ONLY, Settings
from tendon_wbc.signals import PERIOD_S


def add_commands(commands: Subcommands) -> None:
    parser = add_command(
        commands,
        "excite",
        "Move the motors in sines, and record the data for a calibration or a mapper.",
        _excite,
        example="tendon excite --unit 2 --record bags/unit2/hanging",
    )
    parser.add_argument("--record", default=argparse.SUPPRESS, help="the new bag's folder")
    parser.add_argument("--dry-run", action="store_true", help="check the plan, and move nothing")
    add_options(parser, Settings, without={"excite", "skip", "record", "rehearse", *CONTROL_ONLY})


def _excite(arguments: argparse.Namespace) -> int:
    from tendon_wbc.runtime.config import resolve
    from tendon_wbc.runtime.loop import Loop
    from tendon_wbc.runtime.resume import resumed

    settings = settings_from(arguments, Settings, excite=True)
    if not (settings.record or arguments.dry_run):
        raise InputError("give --record, the new bag's folder")
    config = resolve(resumed(settings))
    assert config.excitation
    stage = config.excitation.build_stage()
    plan_text = text.excitation_plan(stage.summary(), settings.loaded, config.robot.is_fixed)
    if arguments.dry_run:
        content = {"trajectories": len(stage.plan), "seconds": stage.ticks * PERIOD_S}
        report(arguments, content, plan_text)
        return 0
    loop = Loop(config)
    print(plan_text, file=sys.stderr, flush=True)
    status = run_and_report(arguments, loop)
    if loop.run.ticks < stage.ticks:
        print(RESUME_HINT, file=sys.stderr)
    return status
