"""Kills the recorder's process at random moments, and measures what each bag lost.

    PYTHONPATH=test python test/benchmarks/crashes.py [KILLS]

The X3 stands under Mapping ON in real time, with one process per node. A second recorder is started
and killed each time. The graph's recorder runs throughout, and shows what was published and when.
"""

import json
import os
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import rclpy

from live_graph import LiveGraph
from recordings import chunk_sizes, rows, rows_by_rosbags
from tendon_wbc.recording.reader import Bag
from tendon_wbc.recording.repair import repair
from tendon_wbc.transport import cdr
from tendon_wbc_ros.transport import network


def record_and_kill(graph, folder, seconds):
    """Start a recorder, kill it `seconds` after its bag appears, and return that time in ns."""
    words = ["-r", f"__ns:={graph.namespace}", "-r", "__node:=victim"]
    graph.start_node("recorder", ["--ros-args", *words, "-p", f"record:={json.dumps(str(folder))}"])
    victim = graph.processes.pop("recorder")
    try:
        while not folder.exists():
            assert victim.poll() is None
            time.sleep(0.005)
        time.sleep(seconds)
        return time.time_ns()
    finally:
        victim.kill()
        victim.wait()


def main(scratch, kills):
    with closing(LiveGraph(f"/crashes_{os.getpid()}", scratch / "complete")) as graph:
        graph.start_process_per_node(mapping="on", motion=["none"], seconds=86_400)
        graph.processes["lasting recorder"] = graph.processes.pop("recorder")
        graph.wait_ticks(10)
        folders = [scratch / f"kill_{k}" for k in range(kills)]
        delays = np.random.default_rng(0).uniform(0.0, 3.0, kills)
        times = [
            record_and_kill(graph, folder, delay)
            for folder, delay in zip(folders, delays, strict=True)
        ]
        graph.interrupt()

    def key(record):
        return record.name, cdr.stamp(record.data, record.topic.signal).tick

    published = {
        key(record): record.time_ns
        for record in Bag(graph.bag).records()
        if record.topic and record.topic.probed and not record.topic.latched
    }
    losses = []
    for folder, killed_ns, delay in zip(folders, times, delays, strict=True):
        bag = Bag(folder)
        kept = {key(record) for record in bag.records() if record.topic}
        assert len(rows(folder)) == sum(chunk_sizes(bag.files[0].read_bytes()))
        if kept:
            repair(bag, out := folder.with_name(f"{folder.name}_whole"))
            assert sorted(rows_by_rosbags(out)) == sorted(rows(folder))
        began_ns = killed_ns - int(1e9 * delay)
        lost = [ns for message, ns in published.items() if began_ns < ns and message not in kept]
        losses.append(1e-9 * max(killed_ns - min(lost), 0))
    print(f"{kills} kills: every complete record was read, and rosbags read every repair.")
    print(f"Lost before the kill: median {np.median(losses):.3f} s, most {max(losses):.3f} s.")
    print(f"Over 0.2 s: {sum(loss > 0.2 for loss in losses)}. Load: {os.getloadavg()[1]:.1f}.")


if __name__ == "__main__":
    os.environ.update(network.environment("loopback"))
    rclpy.init(args=[])
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), int(sys.argv[1]) if sys.argv[1:] else 50)
