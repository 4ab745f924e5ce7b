"""A rehearsal in real time, at the shipped limits, and how soon the stop key reaches the robot.

    PYTHONPATH=test python test/benchmarks/real_time.py droidup|topics

The robot holds, balances and dances under Mapping ON, driven from the console. Then it hangs, and
is stopped ten times. The time runs from the key until the server reports damping.
"""

import os
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import rclpy

import live_graph
from lab import Lab, mapper_relabelled_as_rehearsal, true_calibration
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.signals import PERIOD_S
from tendon_wbc_ros.transport import network
from terminal import Console

STOPS = 10


def operate(graph, lab):
    """Drive the robot from the console, and print the ticks from the stop key to damping."""
    console = Console(graph, "--motion", "dance")
    console.shows("mode     limp")
    console.press("h", then="checked: every joint answers")
    lab.do("lower")
    console.press("b", then="mode     active")
    lab.do("slack")
    graph.wait_ticks(100)
    console.press("p", then="joint MAE")
    print("\n".join(line.rstrip() for line in console.text().splitlines() if line.strip()))
    if graph.trips():
        return
    lab.server.type("hoist")
    console.press("h", then="mode     hold")
    lab.server.expect("done: hoist")
    ticks = []
    for _ in range(STOPS):
        graph.wait_ticks(25)
        pressed = time.monotonic()
        console.press(" ")
        lab.server.expect("damping")
        ticks.append((time.monotonic() - pressed) / PERIOD_S)
        console.shows("fault: emergency stop")
        console.press("r", then="mode     limp")
        console.press("h", then="mode     hold")
    print(f"Key to damping, in ticks: {min(ticks):.1f} to {max(ticks):.1f}")


def main(protocol):
    os.environ.update(network.environment("loopback"))
    rclpy.init()
    live_graph.PATIENCE_S = 20
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        true_calibration(resolve(Settings()).robot).save(folder / "unit.yaml")
        files = {
            "calibration": str(folder / "unit.yaml"),
            "mapper": mapper_relabelled_as_rehearsal(folder),
        }
        with (
            closing(Lab(protocol, folder, lockstep=False)) as lab,
            closing(live_graph.LiveGraph("/benchmark", folder / "bag")) as graph,
        ):
            graph.start_process_per_node(policy="x3", mapping="on", **lab.settings, **files)
            operate(graph, lab)
            graph.interrupt()


if __name__ == "__main__":
    main(sys.argv[1])
