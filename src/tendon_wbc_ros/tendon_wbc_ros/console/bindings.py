"""What each key and each button of a gamepad asks for."""

import math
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
"""The left stick's up and left, and the right stick's left."""
GAMEPAD_SILENT_S = 0.5
"""The package `joy` repeats a connected gamepad's state 20 times a second."""
CHORDS = {
    LEFT_SHOULDER: {X: "hold", A: "balance", BACK: "limp", START: "reset", Y: "play"}
    | {DOWN: "cancel", UP: "other motion", LEFT: "off", RIGHT: "on", LEFT_STICK: "follow"},
    RIGHT_SHOULDER: {A: "next", UP: "completed", DOWN: "fell", LEFT: "assisted", RIGHT: "void"},
}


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
        self._heard = math.inf

    @property
    def lost(self) -> bool:
        """Whether a gamepad was connected and has gone silent, so its stop button does nothing."""
        return time.monotonic() > self._heard + GAMEPAD_SILENT_S

    def pressed(self, buttons: Sequence[int]) -> str | None:
        """Return what one message of the gamepad asks for."""
        if self.lost:
            self._held = set()
        self._heard = time.monotonic()
        before, self._held = self._held, {k for k, down in enumerate(buttons) if down}
        if B in self._held:
            return STOP
        newly_pressed = self._held - before
        held_shoulders = self._held & before & CHORDS.keys()
        if len(newly_pressed) != 1 or len(held_shoulders) != 1:
            return None
        return CHORDS[held_shoulders.pop()].get(newly_pressed.pop())
