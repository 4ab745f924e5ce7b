"""The command `tendon view`."""

import argparse
import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING

from tendon_wbc.cli.options import MAX_PORT, require_range
from tendon_wbc.cli.program import Subcommands, add_command, report, user_path
from tendon_wbc.runtime.interrupt import stop_requests

if TYPE_CHECKING:
    from tendon_wbc.view.scene import Scene


def add_commands(commands: Subcommands) -> None:
    parser = add_command(
        commands,
        "view",
        "Play a clip or a recorded run in the browser, or render it to a file.",
        _view,
        example="tendon view dance --out dance.gif",
    )
    parser.add_argument(
        "source", metavar="CLIP|BAG", help="a shipped motion, a clip's file or a bag"
    )
    parser.add_argument(
        "--out", type=user_path, help="render a new .gif or .mp4, and open no viewer"
    )
    parser.add_argument(
        "--port", type=int, default=8080, help="the viewer's port on 127.0.0.1 (default: 8080)"
    )
    parser.add_argument("--robot", help="the YAML of a clip's robot, if that is not a shipped one")
    parser.add_argument("--model", type=user_path, help="an MJCF, in place of the robot's own")


def _view(arguments: argparse.Namespace) -> None:
    from tendon_wbc.view.scene import load_scene

    require_range("--port", arguments.port, 0, MAX_PORT)
    scene = load_scene(arguments.source, arguments.robot, arguments.model)
    if arguments.out:
        _render(arguments, scene)
    else:
        _play_in_browser(arguments, scene)


def _render(arguments: argparse.Namespace, scene: "Scene") -> None:
    from tendon_wbc.view.film import render

    render(scene, arguments.out)
    report(arguments, {"out": str(arguments.out)}, f"Wrote {arguments.out}.")


def _play_in_browser(arguments: argparse.Namespace, scene: "Scene") -> None:
    from tendon_wbc.view.browser import BrowserPlayer

    # The viewer's library prints to standard output, where only our report belongs.
    with stop_requests() as interrupted, redirect_stdout(sys.stderr):
        player = BrowserPlayer(scene, arguments.port)
        with redirect_stdout(sys.__stdout__):
            report(arguments, {"url": player.url}, f"Open {player.url} (Ctrl-C stops).")
        player.serve(interrupted)
