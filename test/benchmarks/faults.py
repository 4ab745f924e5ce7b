"""The fault matrix in real time, as a table, and then 100 trials that lose their mapper.

    PYTHONPATH=test python test/benchmarks/faults.py [WORD...]

With words, only the faults whose names have one of them. `trials` is the 100.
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
from failures import fail
from fault_matrix import FAULTS
from tendon_wbc_ros import network

TRIALS, MOTIONS = 100, ["walk", "squat", "dance"]


def matrix(faults):
    os.environ.update(network.environment("loopback"))
    rclpy.init()
    live_graph.PATIENCE_S = 30
    with tempfile.TemporaryDirectory() as scratch, closing(Arenas(Path(scratch), 1)) as arenas:
        for fault in faults:
            try:
                found = arenas.inflict(fault)
                result = "" if found.ms is None else f"{found.ticks} ticks, {found.ms:.0f} ms"
            except AssertionError:
                result = f"FAILED {traceback.format_exc(limit=-2)}"
            print(
                f"| {fault.name} | {fault.response} | {fault.ticks or ''} | {result} |", flush=True
            )


def lose_the_mapper():
    rng, standing = np.random.default_rng(0), 0
    for seed in range(TRIALS):
        options = {"motion": [MOTIONS[seed % 3]], "unit": 1 + seed % 2, "seed": seed}
        found = fail("mapper", at=int(rng.integers(50, 400)), mapping="on", **options)
        standing += bool(found and found.standing)
    print(f"With the mapper lost in mid-motion, {standing} of {TRIALS} trials end standing.")


if __name__ == "__main__":
    words = sys.argv[1:]
    matrix([own for own in FAULTS if not words or any(word in own.name for word in words)])
    if not words or "trials" in words:
        lose_the_mapper()
