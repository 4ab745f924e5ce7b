"""Talks to the operator at the keyboard, without blocking the ticks."""

import os
import select
import shutil
import sys
import time
from collections.abc import Callable

from tendon_wbc.errors import RefusedError
from tendon_wbc.signals import PERIOD_S


class Terminal:
    """Writes to standard error, and reads whole lines from standard input."""

    def __init__(self, interrupted: Callable[[], bool]) -> None:
        self._interrupted = interrupted
        self._typed = b""

    def say(self, text: str) -> None:
        """Print a line that stays, in place of any status line."""
        print(f"\r\x1b[K{text}" if sys.stderr.isatty() else text, file=sys.stderr, flush=True)

    def ask(self, text: str) -> None:
        """Print a question, and discard what was typed before it."""
        while self.line() is not None:
            pass
        self.say(text)

    def confirm(self, request: str, word: str) -> None:
        """Wait until the operator types `word`. It blocks, so nothing may be ticking."""
        self.ask(f"{request}, and type {word}.")
        while self.line() != word:
            time.sleep(PERIOD_S)

    def show(self, text: str) -> None:
        """Print a status line, which the next output replaces."""
        if sys.stderr.isatty():
            width = shutil.get_terminal_size().columns - 1
            print(f"\r\x1b[K{text[:width]}", end="", file=sys.stderr, flush=True)

    def line(self) -> str | None:
        """Return the next line that has been entered, in lower case, or None. It never blocks."""
        if self._interrupted():
            raise KeyboardInterrupt
        if b"\n" not in self._typed and select.select([sys.stdin], [], [], 0.0)[0]:
            more = os.read(sys.stdin.fileno(), 4096)
            if not more:
                raise RefusedError("the input has ended: this needs an operator at the keyboard")
            self._typed += more
        if b"\n" not in self._typed:
            return None
        line, _, self._typed = self._typed.partition(b"\n")
        return line.decode(errors="replace").strip().lower()

    def require_no_stop(self) -> None:
        """Raise `RefusedError` if the operator has pressed Enter."""
        if self.line() is not None:
            raise RefusedError("stopped from the keyboard")
