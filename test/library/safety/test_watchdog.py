"""The watchdog's real process, with a third-party driver whose bus takes one connection."""

import fcntl
import signal
import subprocess
import sys
from contextlib import closing

import pytest

from examples import wait_for
from tendon_wbc.errors import LinkError, TendonError
from tendon_wbc.robot.wiring import Wiring
from tendon_wbc.safety.connection import HardwareConnection
from tendon_wbc.signals import PdCommand

DRIVER = """
import fcntl, time
import numpy as np
from tendon_wbc.errors import LinkError
from tendon_wbc.plant.hardware import Hardware, Reading
from tendon_wbc.signals import Sensors

class Bus(Hardware):
    def __init__(self, robot, config):
        self.address, self.bus = str(config), open(config, "a", buffering=1)
        try:
            fcntl.flock(self.bus, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise LinkError("the bus is in use") from None

    def read(self):
        imu = np.array([1.0, 0, 0, 0]), np.zeros(3)
        return Reading(time.monotonic(), Sensors(*np.zeros((5, 28)), *imu, np.empty(0)))

    def write(self, servo):
        print("stiff" if servo.kp.any() else "damped" if servo.kd.any() else "limp", file=self.bus)

    def close(self):
        self.bus.close()

class SharedBus(Bus):
    allows_second_connection = True

    def __init__(self, robot, config):
        self.address, self.bus = str(config), open(config, "a", buffering=1)
"""
FREEZING_BRIDGE = """
import os, signal, sys
from tendon_wbc import shipped
from tendon_wbc.safety.connection import HardwareConnection
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.wiring import Wiring
from tendon_wbc.signals import PdCommand

x3 = Robot.load(shipped.ROBOTS.locate("x3"))
wiring = Wiring.identity(28)
connection = HardwareConnection.open("one_connection:Bus", sys.argv[1], x3, wiring, 2, 0.25, x3.kd)
connection.write(PdCommand(x3.default_pos, x3.kp, x3.kd))
os.kill(os.getpid(), signal.SIGSTOP)
"""


@pytest.fixture
def bus(tmp_path, monkeypatch):
    (tmp_path / "one_connection.py").write_text(DRIVER)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "bus").touch()
    return tmp_path / "bus"


def connect(x3, bus, stall_s=60.0, driver="Bus"):
    return HardwareConnection.open(
        f"one_connection:{driver}", str(bus), x3, Wiring.identity(28), 2, stall_s, x3.kd
    )


def test_the_watchdog_damps_motors_that_were_left_stiff_once_the_bus_is_free(x3, bus):
    with closing(connect(x3, bus)) as connection:
        connection.write(PdCommand(x3.default_pos, x3.kp, x3.kd))
    wait_for(lambda: bus.read_text().split()[-3:] == ["damped"] * 3)


def test_the_watchdog_ends_a_frozen_bridge_that_holds_the_bus(bus):
    bridge = subprocess.Popen([sys.executable, "-c", FREEZING_BRIDGE, bus], cwd=bus.parent)
    try:
        wait_for(lambda: bus.read_text().split()[-3:] == ["damped"] * 3)
        assert bridge.wait(60) == -signal.SIGKILL
    finally:
        bridge.kill()


def test_the_watchdog_leaves_limp_motors_alone(x3, bus):
    with closing(connect(x3, bus)) as connection:
        connection.write(PdCommand(x3.default_pos, x3.kp, x3.kd))
        connection.write(PdCommand(x3.default_pos, 0 * x3.kp, 0 * x3.kd))
    connect(x3, bus).close()  # A watchdog that had stayed would refuse this.
    assert set(bus.read_text().split()) == {"stiff", "limp"}


def test_a_bridge_that_wakes_after_it_has_fired_sends_nothing_stiff(x3, bus):
    with closing(connect(x3, bus, stall_s=0.05, driver="SharedBus")) as connection:
        connection._stall_s = 60.0  # Only the watchdog notices the stall.
        stiff = PdCommand(x3.default_pos, x3.kp, x3.kd)
        connection.write(stiff)
        wait_for(connection._has_stalled)
        connection.write(stiff)
        with pytest.raises(LinkError, match="the watchdog damped the motors"):
            connection.read()
        connection.write(PdCommand(x3.default_pos, 0 * x3.kp, x3.kd))
    assert bus.read_text().split().count("stiff") == 1


def test_no_connection_opens_if_the_watchdog_cannot_reach_the_robot(x3, bus):
    with bus.open() as other:
        fcntl.flock(other, fcntl.LOCK_EX)
        with pytest.raises(TendonError, match="the bus is in use"):
            connect(x3, bus)
