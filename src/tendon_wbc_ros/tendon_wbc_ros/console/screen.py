"""The console in a terminal."""

import curses
import os
import select
import sys
import textwrap
import time
from collections.abc import Callable
from contextlib import suppress

from tendon_wbc.cli.program import printable
from tendon_wbc.signals import StreamStatus
from tendon_wbc_ros.console.bindings import KEYS, TRIAL_KEYS, typed
from tendon_wbc_ros.console.graph_client import GraphClient
from tendon_wbc_ros.settings import BRIDGE, TRIALS

POLL_S, REDRAW_S = 0.005, 0.1
DEFAULT_MOTION = "the default"


def lines(graph: GraphClient) -> list[str]:
    """Return the text of the screen."""
    trials = graph.report(TRIALS)
    if trials:
        motion = f"trial    {trials['message']}"
    else:
        motion = f"motion   {graph.motions[0] or DEFAULT_MOTION}"
    keys = KEYS | TRIAL_KEYS if trials else KEYS
    legend = "  ".join(f"[{key.strip() or 'space'}]{action}" for key, action in keys.items())
    lost = "GAMEPAD LOST: its stop button does nothing. Use space." if graph.gamepad.lost else ""
    status = [*_bridge_lines(graph), motion, _stream_line(graph.stream())]
    return [*status, lost, legend, "", *reversed(graph.log)]


def _stream_line(stream: StreamStatus | None) -> str:
    if stream is None:
        return ""
    if stream.problem:
        return f"stream   {stream.problem}"
    state = "FOLLOWING" if stream.following else "ready, not followed"
    return f"stream   {state}; age {1e3 * stream.age_s:.0f} ms"


def _bridge_lines(graph: GraphClient) -> list[str]:
    status, values = graph.status(), graph.report(BRIDGE)
    if not (status and values and graph.ready()):
        return [
            "NO CONNECTION to the bridge: keys may do nothing. Use the robot's own stop.",
            "",
            "",
            "",
        ]
    latency = ", ".join(f"{key} {values[f'latency_ms_{key}']}" for key in ("p50", "p99", "max"))
    worst = f"{values['worst_joint']}, {values['worst_joint_rad']} rad from its command"
    if values["worst_joint_rad"] == "nan":
        worst = "unknown: the joints cannot be read"
    return [
        f"mode     {status.summary()}",
        f"mapping  {status.source}",
        f"latency  {latency.replace('None', '-')} ms; missed {values['missed_deadlines']}",
        f"worst    {worst}",
    ]


def run(
    screen: curses.window,
    graph: GraphClient,
    spin: Callable[[float], None],
    ended: Callable[[], bool],
) -> None:
    """Read keys and redraw until the operator quits. Quitting asks nothing of the robot."""
    last_drawn_s = 0.0
    while not ended():
        if select.select([sys.stdin], [], [], 0.0)[0]:
            keys = os.read(sys.stdin.fileno(), 1024).decode(errors="replace")
            if not keys or typed(keys) == "quit":
                return
            graph.do(typed(keys))
        spin(POLL_S)
        graph.watch_gamepad()
        if time.monotonic() > last_drawn_s + REDRAW_S:
            last_drawn_s = time.monotonic()
            _draw(screen, lines(graph))


def _draw(screen: curses.window, text: list[str]) -> None:
    width, height = os.get_terminal_size(sys.stdin.fileno())
    if width and height and curses.is_term_resized(height, width):
        curses.resizeterm(height, width)
    width = max(screen.getmaxyx()[1] - 1, 1)
    screen.erase()
    wrapped = [part for line in text for part in textwrap.wrap(printable(line), width) or [""]]
    with suppress(curses.error):  # What does not fit is left out.
        for row, line in enumerate(wrapped):
            screen.addstr(row, 0, line)
    screen.refresh()
