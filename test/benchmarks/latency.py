"""From state to command through the graph, beside a chain that does nothing but run the networks.

    PYTHONPATH=test python test/benchmarks/latency.py [TICKS]

The graph has a process a node, a paper-size actor, Mapping ON and recording on. The chain has the
same four hops, executor, transport and priority, and carries one number. Its tick begins half a
period after the graph's, so the two take turns on the same machine.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.experimental.events_executor import EventsExecutor
from std_msgs.msg import Int64

from tendon_wbc import shipped
from tendon_wbc.priority import STAGE, raise_priority
from tendon_wbc.recording.reader import Bag
from tendon_wbc.runtime.bench import bare_call
from tendon_wbc.signals import PERIOD_NS, PERIOD_S
from tendon_wbc.transport import cdr, topics
from tendon_wbc_ros.settings import BRIDGE
from tendon_wbc_ros.transport import network, wire

HOPS = 4
CLIPS, CLIP_TICKS = ["walk", "squat", "dance"], 1500


def relay(node, hop, model):
    """Prints, when it is told to, the median time of its call."""
    out = node.create_publisher(Int64, f"hop{(hop + 1) % HOPS}", 1)
    call, spent = bare_call(Path(model)) if model else lambda: None, []

    def forward(message):
        if message.data < 0:
            print(np.median(spent) / 1e6, flush=True)
        began = time.perf_counter_ns()
        call()
        spent.append(time.perf_counter_ns() - began)
        out.publish(message)

    node.create_subscription(Int64, f"hop{hop}", forward, 1)


def head(node, ticks):
    """Prints each tick's beginning and latency."""
    out, rows, timers = node.create_publisher(Int64, "hop1", 1), [], []

    def begin():
        if len(rows) == ticks:
            print(json.dumps(rows), flush=True)
            out.publish(Int64(data=-1))
            timers[0].cancel()
            return
        rows.append([time.monotonic_ns(), None])
        out.publish(Int64(data=len(rows)))

    def end(message):
        if message.data == len(rows):
            rows[-1][1] = time.monotonic_ns() - rows[-1][0]

    def fall_in(data):
        state = cdr.decode(data, topics.STATE.signal)
        if state.tick >= 100 and not timers:
            time.sleep((state.stamp_ns + PERIOD_NS // 2 - time.monotonic_ns()) % PERIOD_NS / 1e9)
            steady = Clock(clock_type=ClockType.STEADY_TIME)
            timers.append(node.create_timer(PERIOD_S, begin, clock=steady))

    node.create_subscription(Int64, "hop0", end, 1)
    other = rclpy.create_node("phase", namespace=node.get_namespace())
    other.create_subscription(wire.message_class(topics.STATE), "plant_state", fall_in, 1, raw=True)
    while not timers:
        rclpy.spin_once(other)
    other.destroy_node()


def chain_node(namespace, hop, argument):
    rclpy.init()
    node, executor = rclpy.create_node(f"chain{hop}", namespace=namespace), EventsExecutor()
    if hop == "0":
        head(node, int(argument))
    else:
        relay(node, int(hop), argument)
    executor.add_node(node)
    raise_priority(STAGE)
    while True:
        executor.spin_once(0.05)


def line(name, latency_ms, period_ms):
    skipped = np.maximum(np.round(period_ms[1:] / 1e3 / PERIOD_S) - 1, 0).sum()
    p50, p99, most = np.nanpercentile(latency_ms, [50, 99, 100])
    missed = np.isnan(latency_ms).sum() + skipped
    print(f"{name}: p50 {p50:.2f} ms, p99 {p99:.2f}, max {most:.2f}; ", end="")
    print(f"missed {missed:.0f} of {len(latency_ms)}")
    return p50


def main(ticks=30_000):
    import paper_size

    from live_graph import LiveGraph

    ticks = int(ticks)
    os.environ.update(network.environment("loopback"), OPENBLAS_NUM_THREADS="1")
    rclpy.init()
    with tempfile.TemporaryDirectory() as scratch:
        policy, bag = paper_size.write(Path(scratch, "policy")), Path(scratch, "bag")
        models = [policy / "model.onnx", shipped.MAPPERS.locate("x3") / "model.onnx"]
        with closing(LiveGraph("/latency", bag)) as graph:
            graph.node.destroy_node()
            chain = [
                graph.start(
                    f"hop{hop}",
                    [sys.executable, __file__, "chain", graph.namespace, hop, argument],
                    stdout=subprocess.PIPE,
                )
                for hop, argument in enumerate([ticks, "", *models])
            ]
            motion = CLIPS * (ticks // CLIP_TICKS + 2)
            graph.start_process_per_node(policy=str(policy), mapping="on", motion=motion)
            began, latency = np.array(json.loads(chain[0].stdout.readline()), dtype=float).T / 1e6
            calls = sum(float(own.stdout.readline()) for own in chain[2:])
            for hop in range(HOPS):
                graph.processes.pop(f"hop{hop}").kill()
            graph.interrupt()
            print([event for event in graph.events() if event[0] in ("trip", "fallback")])
        timings = list(Bag(bag).read(topics.TIMING))

    def series(node, name):
        own = [getattr(timing, name) for timing in timings if timing.node == node]
        return np.concatenate(own)[100 : 100 + ticks]

    ours = line("graph", series(BRIDGE, "latency_ms"), series(BRIDGE, "period_ms"))
    theirs = line("chain", latency, np.diff(began, prepend=np.nan))
    print(f"Ratio {ours / theirs:.2f}. Of the chain's median, the two calls are {calls:.2f} ms.")
    for node in sorted({timing.node for timing in timings} - {BRIDGE}):
        print(f"{node}: p50 {np.median(series(node, 'latency_ms')):.2f} ms")


if __name__ == "__main__":
    if sys.argv[1:2] == ["chain"]:
        chain_node(*sys.argv[2:])
    main(*sys.argv[1:])
