"""The fault matrix in real time, as a table, and then trials that lose or switch their mapper.

    PYTHONPATH=test python test/benchmarks/faults.py [WORD...]

With words, it runs only the faults whose names contain one of them. `trials` selects the 100 trials
that lose the mapper, and `switches` the walks that switch between ON and `feedback`.
"""

import os
import sys
import tempfile
import traceback
from contextlib import closing
from pathlib import Path

import numpy as np
import rclpy

import live_graph
from arena import Arenas
from failures import fail, switched_walk
from fault_matrix import FAULTS
from hardware_faults import HARDWARE_FAULTS, seconds_to_damping
from tendon_wbc import shipped
from tendon_wbc.robot.description import Robot
from tendon_wbc_ros.transport import network

TRIALS = 100
MOTIONS = ["walk", "squat", "dance"]
WALKS = 50
SWITCH_PERIODS = (1, 2, 3, 5, 7, 10, 15, 20, 25, 30, 50)


def matrix(faults):
    """Inflict each fault on the graph, and print its row of the table."""
    with tempfile.TemporaryDirectory() as scratch, closing(Arenas(Path(scratch), 1)) as arenas:
        for fault in faults:
            try:
                measured = arenas.inflict(fault)
                result = (
                    "" if measured.ms is None else f"{measured.ticks} ticks, {measured.ms:.0f} ms"
                )
            except AssertionError:
                result = f"FAILED {traceback.format_exc(limit=-2)}"
            print(
                f"| {fault.name} | {fault.response} | {fault.ticks or ''} | {result} |", flush=True
            )


def hardware_matrix(faults):
    """Inflict each fault over each of its protocols, and print the time until the robot damps."""
    x3 = Robot.load(shipped.ROBOTS.locate("x3"))
    for fault in faults:
        for protocol in fault.protocols:
            with (
                tempfile.TemporaryDirectory() as scratch,
                closing(live_graph.LiveGraph("/benchmark", Path(scratch) / "bag")) as graph,
            ):
                try:
                    result = f"{seconds_to_damping(fault, protocol, graph, Path(scratch), x3):.3f}"
                except AssertionError:
                    result = f"FAILED {traceback.format_exc(limit=-2)}"
            print(f"| {fault.name} | {protocol} | {fault.limit_s or ''} | {result} s |", flush=True)


def switch_the_mapping():
    for period in SWITCH_PERIODS:
        completed = sum(switched_walk(period, seed).completed for seed in range(WALKS))
        print(f"With a switch every {period} ticks, {completed} of {WALKS} walks complete.")


def lose_the_mapper():
    rng, standing = np.random.default_rng(0), 0
    for seed in range(TRIALS):
        options = {"motion": [MOTIONS[seed % 3]], "unit": 1 + seed % 2, "seed": seed}
        outcome = fail("mapper", at=int(rng.integers(50, 400)), mapping="on", **options)
        if outcome and outcome.standing:
            standing += 1
    print(f"With the mapper lost in mid-motion, {standing} of {TRIALS} trials end standing.")


if __name__ == "__main__":
    words = sys.argv[1:]
    os.environ.update(network.environment("loopback"))
    rclpy.init()
    live_graph.PATIENCE_S = 30

    def chosen(name):
        return not words or any(word in name for word in words)

    matrix([fault for fault in FAULTS if chosen(fault.name)])
    hardware_matrix([fault for fault in HARDWARE_FAULTS if chosen(f"hardware: {fault.name}")])
    if chosen("trials"):
        lose_the_mapper()
    if chosen("switches"):
        switch_the_mapping()
