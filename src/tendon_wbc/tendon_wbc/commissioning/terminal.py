"""The operator at a keyboard, asked without ever blocking the ticks."""

import os
import select
import shutil
import sys
import time
from collections.abc import Callable

from tendon_wbc.errors import RefusedError
from tendon_wbc.signals import PERIOD_S


class Terminal:
    def __init__(self, interrupted: Callable[[], bool]) -> None:
        self._interrupted, self._typed = interrupted, b""

    def say(self, text: str) -> None:
        print(f"\r\x1b[K{text}" if sys.stderr.isatty() else text, file=sys.stderr, flush=True)

    def ask(self, text: str) -> None:
        """What was typed before the question does not answer it."""
        while self.line() is not None:
            pass
        self.say(text)

    def confirm(self, request: str, word: str) -> None:
        """Blocks until the word is typed, so it is for when nothing ticks."""
        self.ask(f"{request}, and type {word}.")
        while self.line() != word:
            time.sleep(PERIOD_S)

    def show(self, text: str) -> None:
        """A line that the next one replaces."""
        if sys.stderr.isatty():
            width = shutil.get_terminal_size().columns - 1
            print(f"\r\x1b[K{text[:width]}", end="", file=sys.stderr, flush=True)

    def line(self) -> str | None:
        """One that has been entered, if any."""
        if self._interrupted():
            raise KeyboardInterrupt
        if b"\n" not in self._typed and select.select([sys.stdin], [], [], 0.0)[0]:
            if not (more := os.read(sys.stdin.fileno(), 4096)):
                raise RefusedError("the input has ended: this needs an operator at the keyboard")
            self._typed += more
        if b"\n" not in self._typed:
            return None
        line, _, self._typed = self._typed.partition(b"\n")
        return line.decode(errors="replace").strip().lower()

    def require_no_stop(self) -> None:
        if self.line() is not None:
            raise RefusedError("stopped from the keyboard")
