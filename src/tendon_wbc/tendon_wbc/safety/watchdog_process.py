"""The watchdog's process, which damps the motors when the bridge dies or freezes.

It loads only the driver, so that whatever breaks the bridge is unlikely to break it too.
"""

import json
import math
import os
import select
import signal
import socket
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np

from tendon_wbc import priority
from tendon_wbc.errors import TendonError
from tendon_wbc.locks import claim_name
from tendon_wbc.plant.hardware import Hardware, first_reading, open_hardware
from tendon_wbc.robot.description import Robot, RobotDescription
from tendon_wbc.safety.connection import DELIVERIES
from tendon_wbc.safety.watchdog import ARMED, FIRED, STIFF
from tendon_wbc.signals import PERIOD_S, PdCommand

HEARTBEAT_PERIOD_S = 0.2
GIVE_UP_S = 60.0
"""How long damping is retried.

Any later, someone may have restarted the robot and stood it up, and damping would drop it.
"""
IGNORED_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGTSTP)
"""Whatever shuts the graph down may send these. The end of the heartbeat ends this process."""


class MotorDamper:
    """The watchdog's connection to the robot, and the one command that it sends."""

    def __init__(self, setup: dict[str, Any]) -> None:
        """Test the connection, and close it again if the driver allows only one at a time."""
        self._driver, self._config = setup["driver"], setup["config"]
        self._robot = Robot(RobotDescription(**setup["description"]), Path(setup["mjcf"]))
        hardware = open_hardware(self._driver, self._robot, self._config)
        self._hardware: Hardware | None = hardware
        self.address = hardware.address
        self.lockstep = hardware.rehearsal == "lockstep"
        self._bridge_pid = os.getppid()
        self._allows_second_connection = hardware.allows_second_connection
        kd = np.array(setup["kd"])
        try:
            reading = first_reading(hardware)
            self._damping = PdCommand(reading.sensors.motor_pos, np.zeros_like(kd), kd)
            self._stamp_s = reading.stamp_s
        finally:
            self.release_if_exclusive()

    def send(self) -> bool:
        """Try once to damp the motors, and return whether the connection seems to be up."""
        try:
            if self._hardware is None:
                self._hardware = open_hardware(self._driver, self._robot, self._config)
            self._hardware.write(self._damping)
            previous_stamp_s = self._stamp_s
            self._stamp_s = self._hardware.read().stamp_s
        except Exception:  # Whatever a driver raises, the next try may succeed.
            locked_out = self._hardware is None and not self._allows_second_connection
            if locked_out and os.getppid() == self._bridge_pid:
                os.kill(self._bridge_pid, signal.SIGKILL)  # It is frozen, and may hold the bus.
            return False
        return self._stamp_s != previous_stamp_s

    def release_if_exclusive(self) -> None:
        """Leave the robot to the bridge, if only one of the two can be connected."""
        if not self._allows_second_connection:
            self.close()

    def close(self) -> None:
        if self._hardware:
            self._hardware.close()
        self._hardware = None


def guard(bridge: socket.socket, damper: MotorDamper, timeout_s: float) -> None:
    """Watch the heartbeat until the bridge ends. If it stops while motors are stiff, damp them."""
    stiff = False
    last_heard_s = time.monotonic()
    last_answer_s = -math.inf
    while True:
        wait_s = HEARTBEAT_PERIOD_S
        if stiff:
            wait_s = min(wait_s, last_heard_s + timeout_s - time.monotonic())
        if select.select([bridge], [], [], max(wait_s, 0.0))[0]:
            if not (beats := _receive(bridge)):
                break
            stiff = beats.endswith(STIFF)
            last_heard_s = time.monotonic()
        elif stiff and time.monotonic() >= last_heard_s + timeout_s:
            _send_to_bridge(bridge, FIRED)
            _damp(damper, f"the bridge has been silent for {timeout_s:g} s", bridge)
            stiff = False
        if time.monotonic() >= last_answer_s + HEARTBEAT_PERIOD_S:
            _send_to_bridge(bridge, ARMED)
            last_answer_s = time.monotonic()
    if stiff:
        _damp(damper, "the bridge has ended", None)


def _damp(damper: MotorDamper, cause: str, bridge: socket.socket | None) -> None:
    """Send damping until it has surely arrived, or a frozen `bridge` wakes to do that itself."""
    deadline = time.monotonic() + GIVE_UP_S
    delivered = 0
    while delivered < DELIVERIES and time.monotonic() < deadline:
        if damper.send():
            delivered += 1
        if bridge and _has_woken(bridge):
            break
        time.sleep(PERIOD_S)
    else:
        outcome = "the motors are damped"
        if delivered < DELIVERIES:
            outcome = "THE MOTORS MAY STILL BE STIFF: use the robot's stop"
        _say(f"{cause}; {outcome}")
    damper.release_if_exclusive()


def _has_woken(bridge: socket.socket) -> bool:
    """Return whether a heartbeat is waiting. It is left for `guard` to read."""
    try:
        return bool(bridge.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT))
    except OSError:
        return False


def _receive(bridge: socket.socket) -> bytes:
    """Return the waiting heartbeats, or nothing if the bridge has ended."""
    try:
        return bridge.recv(4096)
    except ConnectionError:
        return b""


def _send_to_bridge(bridge: socket.socket, message: bytes) -> None:
    with suppress(OSError):
        bridge.send(message, socket.MSG_DONTWAIT)


def _say(text: str) -> None:
    with suppress(OSError):  # The terminal may have gone with the bridge.
        print(f"watchdog: {text}", file=sys.stderr, flush=True)


def main(descriptor: int) -> None:
    """Read the setup from the socket with this descriptor, connect, and guard the robot."""
    for number in IGNORED_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    bridge = socket.socket(fileno=descriptor)
    with bridge.makefile("rb") as lines:
        setup = json.loads(lines.readline())
    sys.path[:] = setup["python_path"]  # A lab's driver is found where the bridge finds it.
    try:
        damper = MotorDamper(setup)
        lock = claim_name(
            f"watchdog {damper.address}",
            f"another program is connected to the robot at {damper.address}, or its watchdog is "
            f"still trying to damp it; stop that program, and allow {GIVE_UP_S:.0f} s",
        )
    except (TendonError, ImportError) as error:
        bridge.sendall(json.dumps({"refusal": str(error)}).encode() + b"\n")
        return
    with lock, closing(damper):
        if not damper.lockstep:
            priority.raise_priority(priority.WATCHDOG)
        bridge.sendall(json.dumps({"refusal": None}).encode() + b"\n")
        # In lockstep the robot waits for the bridge, so only the bridge's end counts.
        guard(bridge, damper, math.inf if damper.lockstep else setup["timeout_s"])


if __name__ == "__main__":
    main(int(sys.argv[1]))
