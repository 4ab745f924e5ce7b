"""`tendon`: runs the controller in the plain loop, with no ROS."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import asdict
from typing import TYPE_CHECKING

from tendon_wbc.cli import bag, bench, hardware, rehearse, text, trials
from tendon_wbc.cli.options import add_options, settings_from
from tendon_wbc.cli.program import INTERRUPTED, Parser, add_command, execute, report, user_path
from tendon_wbc.errors import InputError
from tendon_wbc.runtime.interrupt import stop_requests
from tendon_wbc.runtime.settings import CONTROL_ONLY, EXCITE_ONLY, Settings
from tendon_wbc.signals import PERIOD_S

if TYPE_CHECKING:
    from tendon_wbc.runtime.loop import Loop


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="tendon", description="Whole-body control of cable-driven humanoids.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    run = add_command(commands, "run", "Play a motion on the simulated robot.", _run)
    add_options(run, Settings, without={*EXCITE_ONLY, "rehearse"})

    excite = add_command(commands, "excite", "Record the motors in sines, for a fit.", _excite)
    excite.add_argument("--record", default=argparse.SUPPRESS, help="the new bag's folder")
    excite.add_argument("--dry-run", action="store_true", help="check the plan, and move nothing")
    add_options(excite, Settings, without={"excite", "skip", "record", "rehearse", *CONTROL_ONLY})

    rehearse.add_commands(commands)
    trials.add_commands(commands)
    hardware.add_commands(commands)
    bench.add_commands(commands)
    bag.add_commands(commands)

    view = add_command(commands, "view", "Play a clip or a recorded run, or render it.", _view)
    view.add_argument("what", metavar="CLIP|BAG", help="a shipped motion, a clip's file or a bag")
    view.add_argument("--out", type=user_path, help="render a new .gif or .mp4, and open no viewer")
    view.add_argument("--port", type=int, default=8080, help="on 127.0.0.1 (default: 8080)")
    view.add_argument("--robot", help="a clip's robot, if it is not a shipped one")
    view.add_argument("--model", type=user_path, help="an MJCF, in place of the robot's own")
    return execute(parser, argv)


def _run(arguments: argparse.Namespace) -> int:
    from tendon_wbc.runtime.config import resolve
    from tendon_wbc.runtime.loop import Loop

    return _finish(arguments, Loop(resolve(settings_from(arguments, Settings))))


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
    planned = text.excitation(stage.summary(), settings.loaded)
    if arguments.dry_run:
        content = {"trajectories": len(stage.plan), "seconds": stage.ticks * PERIOD_S}
        report(arguments, content, planned)
        return 0
    loop = Loop(config)
    print(planned, file=sys.stderr, flush=True)
    status = _finish(arguments, loop)
    if loop.run.ticks < stage.ticks:
        print("To go on, give the same command with --resume.", file=sys.stderr)
    return status


def _finish(arguments: argparse.Namespace, loop: "Loop") -> int:
    with stop_requests() as interrupted:
        result = asdict(loop.finish(interrupted))
    report(arguments, result, text.run(result))
    return INTERRUPTED if interrupted() else 0


def _view(arguments: argparse.Namespace) -> None:
    from tendon_wbc.view.scene import load_scene

    if not 0 <= arguments.port < 2**16:
        raise InputError(f"--port {arguments.port}: must be from 0 to 65535")
    scene = load_scene(arguments.what, arguments.robot, arguments.model)
    if arguments.out:
        from tendon_wbc.view.film import render

        render(scene, arguments.out)
        report(arguments, {"out": str(arguments.out)}, f"Wrote {arguments.out}.")
        return
    from tendon_wbc.view.browser import BrowserPlayer

    with stop_requests() as interrupted, redirect_stdout(sys.stderr):
        player = BrowserPlayer(scene, arguments.port)
        with redirect_stdout(sys.__stdout__):
            report(arguments, {"url": player.url}, f"Open {player.url} (Ctrl-C stops).")
        player.serve(interrupted)
