"""The bridge's end of the watchdog: it starts that process, and keeps up the heartbeat.

The two share a socket, which closes when either process ends. They first exchange lines of JSON,
and from then on single bytes.
"""

import json
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from tendon_wbc.errors import LinkError, TendonError
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array

STIFF, NOT_STIFF = b"S", b"-"
"""The bridge's heartbeat, which says whether the motors may be stiff."""
ARMED, FIRED = b"A", b"F"
"""The watchdog's own heartbeat, and its report that it has taken over."""
START_TIMEOUT_S = 60.0
SILENCE_TIMEOUT_S = 2.0
"""A watchdog that has not been heard for this long is lost."""


class Watchdog:
    """A process that damps the motors if they are stiff and the heartbeat stops."""

    def __init__(
        self, driver: str, config: str | None, robot: Robot, motor_kd: Array, timeout_s: float
    ) -> None:
        """Start the process, and wait until it has reached the robot through the driver."""
        self._socket, far_end = socket.socketpair()
        with far_end:
            # In a session of its own, it gets none of the terminal's signals.
            self._process = subprocess.Popen(
                [sys.executable, "-m", f"{__name__}_process", str(far_end.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[far_end.fileno()],
                start_new_session=True,
            )
        setup = {
            "driver": driver,
            "config": config,
            "description": robot.description.model_dump(mode="json"),
            "mjcf": str(Path(robot.mjcf())),
            "kd": motor_kd.tolist(),
            "timeout_s": timeout_s,
            "python_path": sys.path,
        }
        self._ended = self._stiff = False
        try:
            self._arm(setup)
        except BaseException:
            self.close()
            raise
        self._last_heard_s = time.monotonic()

    @property
    def armed(self) -> bool:
        """Whether the process was alive and answering at the last `poll`."""
        return not self._ended and time.monotonic() < self._last_heard_s + SILENCE_TIMEOUT_S

    def beat(self, stiff: bool) -> None:
        """Say that the bridge is alive, and whether the motors may be stiff. It never blocks."""
        self._stiff = stiff
        with suppress(OSError):
            self._socket.send(STIFF if stiff else NOT_STIFF)

    def poll(self) -> bool:
        """Return whether the watchdog has damped the motors since the last call."""
        try:
            received = self._socket.recv(4096)
        except BlockingIOError:
            return False
        except ConnectionError:
            received = b""
        self._last_heard_s = time.monotonic()
        self._ended = not received
        return FIRED in received

    def close(self) -> None:
        """End the heartbeat. If the motors may still be stiff, the process stays to damp them."""
        self._socket.close()
        if not self._stiff:
            self._process.kill()
            self._process.wait()

    def _arm(self, setup: dict[str, object]) -> None:
        """Send the process its setup, and wait for its answer: ready, or a reason to refuse."""
        self._socket.settimeout(START_TIMEOUT_S)
        try:
            self._socket.sendall(json.dumps(setup).encode() + b"\n")
            with self._socket.makefile("rb", buffering=0) as replies:
                reply = replies.readline()
        except OSError as error:
            raise LinkError(f"the watchdog did not start: {error}") from None
        if not reply:
            raise LinkError("the watchdog ended while it was starting; its error is above")
        if refusal := json.loads(reply)["refusal"]:
            raise TendonError(refusal)
        self._socket.setblocking(False)
