"""`tendon`: runs the controller in the plain loop, with no ROS."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import asdict

from tendon_wbc.cli import text, trials
from tendon_wbc.cli.options import add_options, settings_from
from tendon_wbc.cli.program import INTERRUPTED, Parser, add_command, execute, report, user_path
from tendon_wbc.errors import InputError
from tendon_wbc.runtime.interrupt import stop_requests
from tendon_wbc.runtime.settings import CONTROL_ONLY, Settings


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="tendon", description="Whole-body control of cable-driven humanoids.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    run = add_command(commands, "run", "Play a motion on the simulated robot.", _run)
    add_options(run, Settings, without={"excite"})

    excite = add_command(commands, "excite", "Record the hanging robot's motors in sines.", _run)
    excite.add_argument("--record", required=True, help="the new bag's folder")
    add_options(excite, Settings, without={"excite", "record", *CONTROL_ONLY})
    excite.set_defaults(excite=True)

    trials.add_commands(commands)

    view = add_command(commands, "view", "Play a clip or a recorded run, or render it.", _view)
    view.add_argument("what", metavar="CLIP|BAG", help="a shipped motion, a clip's file or a bag")
    view.add_argument("--out", type=user_path, help="render a new .gif or .mp4, and open no viewer")
    view.add_argument("--port", type=int, default=8080, help="on 127.0.0.1 (default: 8080)")
    view.add_argument("--robot", help="a clip's robot, if it is not a shipped one")
    view.add_argument("--model", type=user_path, help="an MJCF, in place of the robot's own")
    return execute(parser, argv)


def _run(arguments: argparse.Namespace) -> int:
    from tendon_wbc.runtime.assembly import Assembly
    from tendon_wbc.runtime.loop import Loop

    loop = Loop(Assembly(settings_from(arguments, Settings)))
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
    from tendon_wbc.view.browser import Player

    with stop_requests() as interrupted, redirect_stdout(sys.stderr):
        player = Player(scene, arguments.port)
        with redirect_stdout(sys.__stdout__):
            report(arguments, {"url": player.url}, f"Open {player.url} (Ctrl-C stops).")
        player.serve(interrupted)
