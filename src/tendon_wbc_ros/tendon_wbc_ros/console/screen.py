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
from tendon_wbc_ros.console.bindings import KEYS, TRIAL_KEYS, typed
from tendon_wbc_ros.console.remote import GraphClient
from tendon_wbc_ros.graph import BRIDGE, TRIALS

POLL_S, REDRAW_S = 0.005, 0.1


def lines(remote: GraphClient) -> list[str]:
    bridge, trials = remote.report(BRIDGE), remote.report(TRIALS)
    if bridge and remote.ready():
        latency = ", ".join(f"{key} {bridge[f'latency_ms_{key}']}" for key in ("p50", "p99", "max"))
        found = [
            f"mode     {bridge['message']}",
            f"source   {bridge['source']}",
            f"latency  {latency} ms; missed {bridge['missed_deadlines']}",
            f"worst    {bridge['worst_joint']}, {bridge['worst_joint_rad']} rad from its command",
        ]
    else:
        found = [
            "NO LINK to the bridge: keys may do nothing. Use the robot's own stop.",
            "",
            "",
            "",
        ]
    found.append(
        f"trial    {trials['message']}" if trials else f"motion   {remote.motions[0] or 'its own'}"
    )
    keys = KEYS | TRIAL_KEYS if trials else KEYS
    legend = "  ".join(f"[{key.strip() or 'space'}]{what}" for key, what in keys.items())
    lost = "GAMEPAD LOST: its stop button does nothing. Use space." if remote.gamepad.lost else ""
    return [*found, lost, legend, "", *reversed(remote.log)]


def run(
    screen: curses.window,
    remote: GraphClient,
    spin: Callable[[float], None],
    ended: Callable[[], bool],
) -> None:
    """Leaving it asks nothing of the robot."""
    drawn = 0.0
    while not ended():
        if select.select([sys.stdin], [], [], 0.0)[0]:
            keys = os.read(sys.stdin.fileno(), 1024).decode(errors="replace")
            if not keys or typed(keys) == "quit":
                return
            remote.do(typed(keys))
        spin(POLL_S)
        remote.watch_gamepad()
        if time.monotonic() > drawn + REDRAW_S:
            drawn = time.monotonic()
            _draw(screen, lines(remote))


def _draw(screen: curses.window, text: list[str]) -> None:
    width, height = os.get_terminal_size(sys.stdin.fileno())
    if width and height and curses.is_term_resized(height, width):
        curses.resizeterm(height, width)
    width = max(screen.getmaxyx()[1] - 1, 1)
    screen.erase()
    with suppress(curses.error):  # What does not fit is left out.
        for row, line in enumerate(
            part for own in map(printable, text) for part in textwrap.wrap(own, width) or [""]
        ):
            screen.addstr(row, 0, line)
    screen.refresh()
