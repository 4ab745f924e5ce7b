"""`tendon-console` in a real terminal."""

import os
import pty
import sys
import termios
from contextlib import suppress
from pathlib import Path

import pyte


class Console:
    """A console of a `LiveGraph` on a pseudo-terminal, whose screen is emulated."""

    def __init__(self, graph, *words):
        self._graph = graph
        self._master, terminal = pty.openpty()
        termios.tcsetwinsize(terminal, (24, 160))
        command = [Path(sys.executable).with_name("tendon-console"), "--namespace", graph.namespace]
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)
        self.process = graph.start(
            "console", [*command, *words], env=os.environ | {"TERM": "linux"}, **streams
        )
        os.close(terminal)
        os.set_blocking(self._master, False)
        self._screen = pyte.Screen(160, 24)
        self._text = ""
        self._stream = pyte.ByteStream(self._screen)

    def text(self):
        """Return what is on the screen now."""
        with suppress(BlockingIOError):
            self._stream.feed(os.read(self._master, 65536))
            self._text = "\n".join(self._screen.display)
        return self._text

    def shows(self, words):
        """Wait until `words` are on the screen."""
        try:
            self._graph.wait(lambda: words in self.text())
        except AssertionError:
            raise AssertionError(f"no {words!r} on:\n" + self._text) from None

    def press(self, keys, then=None):
        """Type keys, and wait until the screen shows `then`."""
        os.write(self._master, keys.encode())
        if then:
            self.shows(then)

    def hang_up(self):
        os.close(self._master)
