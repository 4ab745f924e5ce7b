"""The faults of the bridge, the connection and the IMU that need a real driver and its watchdog.

Each begins while the robot behind `tendon serve` hangs in `hold`, in real time, and must end with
damping at that server.
"""

import re
import signal
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import psutil

from lab import Lab, true_calibration
from tendon_wbc_ros.settings import BRIDGE

PROTOCOLS = ("droidup", "topics")
CONNECTION_LOST = "^connection: |the IMU is frozen"
"""Under a raised `late_ticks`, the repeated readings may pass for a frozen IMU first."""


@dataclass(frozen=True)
class HardwareFault:
    """A fault, and the time in s within which damping must reach the robot, if one is set."""

    name: str
    inflict: Callable
    """Takes the graph and the lab. The time to damping is counted from its return."""
    limit_s: float | None
    trip: str | None = None
    """A pattern for the cause that the bridge must name, if it lives to name one."""
    protocols: tuple[str, ...] = PROTOCOLS


def signalled(number):
    """Return an `inflict` that sends a signal to the bridge's process."""
    return lambda graph, _: graph.processes[BRIDGE].send_signal(number)


def outage(seconds, kill_bridge=False):
    """Return an `inflict` that unplugs the robot for some seconds."""

    def inflict(graph, lab):
        lab.do("unplug")
        graph.wait_for("trip")
        if kill_bridge:
            graph.processes[BRIDGE].kill()
        time.sleep(seconds)
        lab.server.type("plug")

    return inflict


def lose_orientation(_, lab):
    """Stop the orientation and tilt the torso, as DroidUp cannot report that it has none."""
    lab.server.type("no-orientation")
    lab.server.type("tilt")


HARDWARE_FAULTS = [
    HardwareFault("kill the bridge", signalled(signal.SIGKILL), 0.4),
    HardwareFault("freeze the bridge", signalled(signal.SIGSTOP), 0.4, "the bridge stalled"),
    HardwareFault("Ctrl-Z", signalled(signal.SIGTSTP), 0.4),
    HardwareFault("Ctrl-backslash", signalled(signal.SIGQUIT), 0.4),
    HardwareFault(
        "the remote's stop",
        lambda _, lab: lab.server.type("stop"),
        0.1,
        "emergency stop, from the robot's remote",
        ("droidup",),
    ),
    HardwareFault("an IMU without orientation", lose_orientation, None, "orientation"),
    HardwareFault("the connection returns", outage(8.0), 0.3, CONNECTION_LOST),
    HardwareFault(
        "the connection returns after the bridge's end", outage(3.0, True), 0.3, CONNECTION_LOST
    ),
]


def start_holding(graph, lab, folder, x3, **options):
    """Start a graph on the lab's robot, and return its watchdog once the motors are stiff."""
    true_calibration(x3).save(calibration := folder / "unit.yaml")
    graph.start_process_per_node(
        excite=True, calibration=str(calibration), **lab.settings, **options
    )
    graph.wait_ticks(10)
    graph.enter("hold")
    graph.wait_ticks(25)
    (watchdog,) = psutil.Process(graph.processes[BRIDGE].pid).children()
    return watchdog


def stand_up(graph, lab):
    """Hang the robot from wherever it is, and set it down balancing."""
    from std_srvs.srv import Trigger

    graph.call(Trigger, "stop")
    lab.do("hoist")
    lab.do("zero")
    lab.do("release")
    graph.call(Trigger, "reset")
    checks = sum(event.kind == "checked" for event in graph.received_events)
    graph.enter("hold")
    graph.wait(lambda: sum(event.kind == "checked" for event in graph.received_events) > checks)
    lab.do("lower")
    assert graph.set_mapping("on").successful
    graph.enter("active")
    lab.do("slack")
    graph.wait_ticks(100)


def seconds_to_damping(fault, protocol, graph, folder, x3, **options):
    """Inflict the fault, check that it is answered, and return how long damping took to arrive."""
    with closing(Lab(protocol, folder, lockstep=False)) as lab:
        watchdog = start_holding(graph, lab, folder, x3, **options)
        assert (graph.trips(), "damping" in lab.server.stderr_lines) == ([], False)
        fault.inflict(graph, lab)
        began = time.monotonic()
        lab.server.expect("damping")
        seconds = time.monotonic() - began

        bridge = graph.processes[BRIDGE]
        bridge.send_signal(signal.SIGCONT)
        if fault.trip:
            graph.wait_for("trip")
            assert re.search(fault.trip, graph.trips()[0]), graph.trips()
            bridge.send_signal(signal.SIGINT)
        graph.wait(lambda: bridge.poll() is not None)
        graph.wait(lambda: not is_running(watchdog))
        # The server reports each change to damping, so a second would follow a stiff command.
        assert lab.server.stderr_lines.count("damping") == 1
    return seconds


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
