"""The command `tendon view`."""

import argparse
import os
import sys
import time
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, TextIO

from tendon_wbc.cli.graph_clients import load_graph_client
from tendon_wbc.cli.options import MAX_PORT, require_range
from tendon_wbc.cli.program import (
    Subcommands,
    add_command,
    printable,
    report,
    require_modules,
    user_path,
)
from tendon_wbc.errors import InputError
from tendon_wbc.runtime.interrupt import stop_requests
from tendon_wbc.signals import PERIOD_S, ticks

if TYPE_CHECKING:
    from tendon_wbc.view.scene import Scene

MAX_SECONDS = 86_400
LIVE_ONLY, NOT_LIVE = ("namespace", "network"), ("out", "start", "seconds", "robot")


def add_commands(commands: Subcommands) -> None:
    parser = add_command(
        commands,
        "view",
        "Show a clip, a bag, two bags side by side or a running graph in the browser, or render "
        "a film.",
        _view,
        example="tendon view bags/off bags/on --out both.gif",
    )
    parser.add_argument(
        "source", nargs="?", metavar="CLIP|BAG", help="a shipped motion, a clip's file or a bag"
    )
    parser.add_argument(
        "other", nargs="?", type=user_path, metavar="BAG", help="a bag to play beside the first"
    )
    parser.add_argument("--live", action="store_true", help="show a running graph")
    parser.add_argument("--namespace", help="the running graph's namespace")
    parser.add_argument(
        "--network",
        choices=["loopback", "open"],
        type=str.lower,
        help="`open` also finds a graph on another machine (default: loopback)",
    )
    parser.add_argument("--joint", help="the joint to plot first; a film has plots only with this")
    parser.add_argument("--start", type=float, help="begin at this time on the timeline, in s")
    parser.add_argument("--seconds", type=float, help="make the film at most this long")
    parser.add_argument(
        "--out", type=user_path, help="render a new .gif or .mp4, and open no viewer"
    )
    parser.add_argument(
        "--port", type=int, default=8080, help="the viewer's port on 127.0.0.1 (default: 8080)"
    )
    parser.add_argument("--robot", help="the YAML of a clip's robot, if that is not a shipped one")
    parser.add_argument("--model", type=user_path, help="an MJCF, in place of the robot's own")


def _view(arguments: argparse.Namespace) -> None:
    _check_options(arguments)
    if arguments.out:
        _render(arguments)
        return
    require_modules("trimesh", "viser")
    stdout = sys.stdout
    # The viewer's library prints to standard output, where only our report belongs.
    with redirect_stdout(sys.stderr):
        if arguments.live:
            _show_graph(arguments, stdout)
        else:
            _play(arguments, stdout)


def _check_options(arguments: argparse.Namespace) -> None:
    require_range("--port", arguments.port, 0, MAX_PORT)
    if arguments.live == (arguments.source is not None):
        raise InputError("give either a clip, one or two bags, or --live")
    for name in NOT_LIVE if arguments.live else LIVE_ONLY:
        if getattr(arguments, name) is not None:
            raise InputError(f"--{name} {'cannot go with' if arguments.live else 'needs'} --live")
    if arguments.seconds is not None:
        require_range("--seconds", arguments.seconds, PERIOD_S, MAX_SECONDS)
        if not arguments.out:
            raise InputError("--seconds is the length of a film, so it needs --out")
    if arguments.model and not arguments.model.is_file():
        raise InputError(f"{arguments.model}: no such MJCF file")


def _load(arguments: argparse.Namespace) -> "Scene":
    from tendon_wbc.view.scene import load_comparison, load_scene

    if arguments.other:
        scene = load_comparison([user_path(arguments.source), arguments.other], arguments.model)
    else:
        scene = load_scene(arguments.source, arguments.robot, arguments.model)
    if arguments.joint is not None:
        scene.require_joint(arguments.joint)
    return scene


def _render(arguments: argparse.Namespace) -> None:
    from tendon_wbc.view.film import render, require_writable

    require_writable(arguments.out)
    scene = _load(arguments)
    frames = range(scene.starting_frame(arguments.start), scene.last_frame + 1)
    if arguments.seconds is not None:
        frames = frames[: ticks(arguments.seconds)]
    render(scene, frames, arguments.joint, arguments.out)
    report(arguments, {"out": str(arguments.out)}, f"Wrote {arguments.out}.")


def _play(arguments: argparse.Namespace, stdout: TextIO) -> None:
    from tendon_wbc.view.browser import BrowserViewer

    scene = _load(arguments)
    frame = scene.starting_frame(arguments.start)
    with stop_requests() as interrupted:
        viewer = BrowserViewer(
            arguments.port, len(scene.subjects), is_live=False, joint=arguments.joint
        )
        viewer.show(scene, frame)
        _report_url(arguments, viewer.url, stdout)
        viewer.serve(interrupted)


def _show_graph(arguments: argparse.Namespace, stdout: TextIO) -> None:
    from tendon_wbc.priority import lower_priority

    # This comes before the heavy imports, and before any thread starts, since threads inherit it.
    lower_priority(os.getpid())
    watch = load_graph_client("live_view")
    from tendon_wbc.view.browser import BrowserViewer
    from tendon_wbc.view.live import LiveRun

    namespace = arguments.namespace or ""
    run = LiveRun(namespace, arguments.model)
    with watch(namespace, arguments.network or "loopback") as (take_messages, interrupted):
        viewer = BrowserViewer(arguments.port, 1, is_live=True, joint=arguments.joint)

        def follow_graph() -> None:
            run.update(take_messages(), time.monotonic())
            if arguments.joint and run.scene and run.scene is not viewer.scene:
                _warn_of_unknown_joint(run.scene, arguments.joint)
            viewer.show(run.scene)
            viewer.notice = run.notice

        _report_url(arguments, viewer.url, stdout)
        viewer.serve(interrupted, follow_graph)


def _warn_of_unknown_joint(scene: "Scene", joint: str) -> None:
    """Warn if the robot lacks this joint. The page is open by now, so it is too late to refuse."""
    try:
        scene.require_joint(joint)
    except InputError as error:
        print(printable(str(error)), file=sys.stderr)


def _report_url(arguments: argparse.Namespace, url: str, stdout: TextIO) -> None:
    with redirect_stdout(stdout):
        report(arguments, {"url": url}, f"Open {url} (Ctrl-C stops).")
