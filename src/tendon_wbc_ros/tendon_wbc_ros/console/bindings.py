"""What each key and each button of a gamepad asks for."""

import time
from collections.abc import Sequence

STOP = "STOP"
KEYS = {
    " ": STOP,
    "h": "hold",
    "b": "balance",
    "l": "limp",
    "r": "reset",
    "p": "play",
    "!": "force play",
    "s": "follow",
    "c": "cancel",
    "m": "other motion",
    "o": "off",
    "n": "on",
    "f": "feedback",
    "q": "quit",
}
TRIAL_KEYS = {"t": "next", "1": "completed", "2": "fell", "3": "assisted", "4": "void"}

# As the game_controller_node of the ROS package `joy` numbers them.
A, B, X, Y, BACK, START, LEFT_SHOULDER, RIGHT_SHOULDER = 0, 1, 2, 3, 4, 6, 9, 10
UP, DOWN, LEFT, RIGHT, LEFT_STICK = 11, 12, 13, 14, 7
WALKING_AXES = (1, 0, 2)
"""The axes of `Joy` that command the forward, leftward and turning speeds.

They are the left stick's vertical and horizontal axes, and the right stick's horizontal one.
"""
GAMEPAD_SILENT_S = 0.5
"""A gamepad is lost after this long. The package `joy` repeats its state 20 times a second."""
CHORDS = {
    LEFT_SHOULDER: {X: "hold", A: "balance", BACK: "limp", START: "reset", Y: "play"}
    | {DOWN: "cancel", UP: "other motion", LEFT: "off", RIGHT: "on", LEFT_STICK: "follow"},
    RIGHT_SHOULDER: {A: "next", UP: "completed", DOWN: "fell", LEFT: "assisted", RIGHT: "void"},
}
"""The action of each button, by the shoulder button that is held with it."""


def typed(keys: str) -> str | None:
    """Return the action of a key. Of several that came at once, only a stop counts."""
    return STOP if " " in keys else (KEYS | TRIAL_KEYS).get(keys)


def stick_deflections(axes: Sequence[float], buttons: Sequence[int]) -> list[float] | None:
    """Return the sticks' forward, leftward and turning commands, each from -1 to 1.

    They count only while the left shoulder button is held. Otherwise the result is None.
    """
    is_held = len(buttons) > LEFT_SHOULDER and buttons[LEFT_SHOULDER]
    if not is_held or len(axes) <= max(WALKING_AXES):
        return None
    return [axes[axis] for axis in WALKING_AXES]


class Gamepad:
    """Turns a gamepad's buttons into actions.

    All but the stop need a shoulder button held first, so a dropped pad asks for nothing.
    """

    def __init__(self) -> None:
        self._held: set[int] = set()
        self._last_message_s: float | None = None

    @property
    def lost(self) -> bool:
        """Whether a gamepad was connected and has gone silent, so its stop button does nothing."""
        if self._last_message_s is None:
            return False
        return time.monotonic() > self._last_message_s + GAMEPAD_SILENT_S

    def pressed(self, buttons: Sequence[int]) -> str | None:
        """Return the action that one message of the gamepad asks for, or None."""
        if self.lost:
            self._held = set()
        self._last_message_s = time.monotonic()
        before, self._held = self._held, {k for k, down in enumerate(buttons) if down}
        if B in self._held:
            return STOP
        newly_pressed = self._held - before
        held_shoulders = self._held & before & CHORDS.keys()
        if len(newly_pressed) != 1 or len(held_shoulders) != 1:
            return None
        return CHORDS[held_shoulders.pop()].get(newly_pressed.pop())
