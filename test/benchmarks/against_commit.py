"""Compares this checkout with another: a tick's cost, the graph's latency, and each node's start.

    git worktree add ../before 0cb33a5
    python test/benchmarks/against_commit.py ../before [ROUNDS]

The two take turns, and both run the other checkout's policy, so their networks are the same. A
shared machine's speed drifts, so the turns are short, and a ratio is the median of the rounds' own.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from tendon_wbc.recording.reader import Bag
from tendon_wbc.transport import topics
from tendon_wbc_ros.transport import network

NODES = ["reference", "policy", "static_calibration", "tendon_mapper", "recorder", "motor_bridge"]
RUN_NODE = "from tendon_wbc_ros.nodes.{} import main; raise SystemExit(main())"
START_NODE = """
import importlib, sys, psutil
module = importlib.import_module("tendon_wbc_ros.nodes." + sys.argv[1])
module.process.spin = lambda *_: print(psutil.Process().memory_info().rss / 1e6, flush=True)
module.main()
"""
TENDON = "from tendon_wbc.cli.main import main; main()"
GRAPH_SECONDS = 3.0
START_UP_ROUNDS = 2


def start(checkout, code, *words, **options):
    paths = os.pathsep.join(
        str(checkout / "src" / name) for name in ("tendon_wbc", "tendon_wbc_ros")
    )
    environment = os.environ | {"PYTHONPATH": paths, "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", code, *map(str, words)]
    return subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL, **options)


def ros_arguments(policy, bag):
    values = {"policy": policy, "record": bag, "mapping": "on", "seconds": GRAPH_SECONDS}
    words = [word for name, value in values.items() for word in ("-p", f"{name}:={value}")]
    return ["--ros-args", "-r", f"__ns:=/compare_{os.getpid()}", *words]


def tick_us(checkout, policy):
    """Return a tick's cost beside its inference."""
    options = ["--mapping", "on", "--policy", policy, "--ticks", 1000, "--json"]
    process = start(checkout, TENDON, "bench", *options, stdout=subprocess.PIPE)
    result = json.loads(process.communicate()[0])
    return result["tick_us"] - result["bare_inference_us"]


def latency_ms(checkout, policy, bag):
    """Return the median time from state to command, with one process per node and recording on."""
    arguments = ros_arguments(policy, bag)
    processes = [start(checkout, RUN_NODE.format(node), *arguments) for node in NODES]
    processes[-1].wait()
    for process in processes:
        process.terminate()
        process.wait()
    timings = [t for t in Bag(bag).read(topics.TIMING) if t.node == "motor_bridge"]
    return np.nanmedian(np.concatenate([timing.latency_ms for timing in timings]))


def start_up(checkout, policy, bag, node):
    """Return the seconds until a node is ready to spin, and its memory then in MB."""
    began = time.monotonic()
    process = start(checkout, START_NODE, node, *ros_arguments(policy, bag), stdout=subprocess.PIPE)
    memory_mb = float(process.stdout.readline())
    seconds = time.monotonic() - began
    process.communicate()
    return seconds, memory_mb


def main(other, rounds=15):
    os.environ.update(network.environment("loopback"))
    checkouts = {"other": Path(other).resolve(), "this": Path(__file__).resolve().parents[2]}
    policy = checkouts["other"] / "models" / "policies" / "x3"
    figures = defaultdict(lambda: defaultdict(list))
    for turn in range(int(rounds)):
        for name, checkout in sorted(checkouts.items(), reverse=turn % 2):
            with tempfile.TemporaryDirectory() as scratch:
                bag = Path(scratch, "bag")
                for node in NODES if turn < START_UP_ROUNDS else []:
                    seconds, memory_mb = start_up(checkout, policy, bag, node)
                    figures[f"{node}, s to start"][name].append(seconds)
                    figures[f"{node}, MB"][name].append(memory_mb)
                figures["tick beside inference, µs"][name].append(tick_us(checkout, policy))
                figures["latency, ms"][name].append(latency_ms(checkout, policy, bag))
    for figure, values in figures.items():
        before, now = np.median(values["other"]), np.median(values["this"])
        low, ratio, high = np.percentile(np.divide(values["this"], values["other"]), [25, 50, 75])
        ratios = f"ratio {ratio:.2f}, quartiles {low:.2f} and {high:.2f}"
        print(f"{figure:32} other {before:7.2f}  this {now:7.2f}  {ratios}")


if __name__ == "__main__":
    main(*sys.argv[1:])
