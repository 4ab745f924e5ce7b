"""Walks, squats and dances behind a hardware protocol in real time, to see if the watchdog fires.

    PYTHONPATH=test python test/benchmarks/watchdog_soak.py droidup|topics [MINUTES]

Keep the cores busy meanwhile. The server gets a real-time priority, as a real robot has a separate
computer. Only minutes of motion count, and after a trip the rope stands the robot up again.
"""

import itertools
import os
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import psutil
import rclpy

from hardware_faults import stand_up
from lab import Lab, mapper_relabelled_as_rehearsal, true_calibration
from live_graph import LiveGraph
from tendon_wbc import priority, shipped
from tendon_wbc.robot.description import Robot
from tendon_wbc_ros.transport import network


def play(graph, lab, minutes):
    seconds, completed = 0.0, 0
    clips = itertools.cycle(["walk", "squat", "dance"])
    stand_up(graph, lab)
    while seconds < 60 * minutes:
        began = time.monotonic()
        result = graph.result(next(clips), force=True)
        seconds += time.monotonic() - began
        if result.completed:
            completed += 1
        else:
            print(f"After {seconds:.0f} s: {result.reason}; {graph.trips()[-1]}", flush=True)
            stand_up(graph, lab)
    # A watchdog that fires makes the bridge trip for its stall.
    fired = sum("the bridge stalled" in cause for cause in graph.trips())
    print(f"In {seconds / 60:.1f} minutes {completed} clips completed. Watchdog firings: {fired}.")


def main(protocol, minutes=15):
    os.environ.update(network.environment("loopback"))
    rclpy.init()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        true_calibration(Robot.load(shipped.ROBOTS.locate("x3"))).save(folder / "unit.yaml")
        files = {
            "calibration": str(folder / "unit.yaml"),
            "mapper": mapper_relabelled_as_rehearsal(folder),
        }
        with (
            closing(Lab(protocol, folder, lockstep=False)) as lab,
            closing(LiveGraph(f"/soak_{protocol}", folder / "bag")) as graph,
        ):
            for thread in psutil.Process(lab.server.process.pid).threads():
                os.sched_setscheduler(thread.id, os.SCHED_RR, os.sched_param(priority.WATCHDOG))
            graph.start_process_per_node(policy="x3", **lab.settings, **files)
            graph.wait_ticks(1)
            play(graph, lab, float(minutes))
            graph.interrupt()


if __name__ == "__main__":
    main(*sys.argv[1:])
