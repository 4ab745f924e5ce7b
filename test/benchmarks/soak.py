"""Free-running walks, squats and dances, OFF and ON by turns, with the shipped limits.

    PYTHONPATH=test python test/benchmarks/soak.py [MINUTES]

Each node has a process, and the run is recorded. Only minutes of motion count. After a fall the
rope picks the robot up, so the same processes run throughout. A trip or a fallback is a true fall
if the torso had left the reference by then, a stall if an idle thread here also overslept, and
otherwise false.
"""

import itertools
import os
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path

import numpy as np
import rclpy
from std_srvs.srv import Trigger

from arena import Arena
from tendon_wbc.recording.reader import Bag
from tendon_wbc.signals import PERIOD_S
from tendon_wbc.transport import topics
from tendon_wbc_ros.settings import BRIDGE
from tendon_wbc_ros.transport import network

ROUND = [(mapping, clip) for mapping in ("on", "off") for clip in ("walk", "squat", "dance")]
WARM_UP_S, STALL_S = 120, 0.03


def watch_the_host(stalls):
    """Append the time to `stalls` whenever a short sleep of this thread overruns."""
    while True:
        began = time.monotonic()
        time.sleep(0.005)
        if time.monotonic() - began > STALL_S:
            stalls.append(time.monotonic())


def rope(arena, action, ticks):
    arena.tell(BRIDGE, "robot", "rope", action)
    arena.wait_ticks(ticks)


def stand_up(arena):
    """Hoist the robot from wherever it is, and set it down balancing under Mapping ON."""
    arena.call(Trigger, "stop")
    rope(arena, "hoist", 150)
    arena.call(Trigger, "reset")
    arena.enter("hold")
    arena.wait_ticks(125)
    rope(arena, "lower", 110)
    assert arena.set_mapping("on").successful
    arena.enter("active")
    rope(arena, "slack", 100)


def play(arena, minutes):
    """Play clips, and return the seconds by mapping and the counts by (mapping, outcome)."""
    stalls, seconds, outcomes = [], Counter(), Counter()
    threading.Thread(target=watch_the_host, args=[stalls], daemon=True).start()
    stand_up(arena)
    rounds = itertools.cycle(ROUND)
    while seconds.total() < 60 * minutes:
        mapping, clip = next(rounds)
        seen, began = len(arena.received_events), time.monotonic()
        arena.set_mapping(mapping)
        reason = arena.answer(arena.play(clip).get_result_async()).result.reason
        seconds[mapping] += time.monotonic() - began
        stalled = stalls and stalls[-1] > time.monotonic() - 0.5
        arena.wait_ticks(5)
        responses = [
            event for event in arena.received_events[seen:] if event.kind in ("trip", "fallback")
        ]
        outcome = "completed"
        if responses:
            outcome = "stall of the host" if stalled and "lost" in responses[0].detail else "FALSE"
        if "tilted away" in reason:
            outcome = "true fall"
        outcomes[mapping, outcome] += 1
        if outcome != "completed":
            print(mapping, clip, outcome, reason, responses, flush=True)
            stand_up(arena)
    return seconds, outcomes


def print_memory(bag):
    """Print each node's growth in memory after the warm-up, and the bridge's missed deadlines."""
    series = defaultdict(list)
    for timing in Bag(bag).read(topics.TIMING):
        if timing.tick * PERIOD_S > WARM_UP_S:
            series[timing.node].append(timing.memory_mb)
        if timing.node == BRIDGE:
            missed = f"{timing.missed_deadlines} of {timing.tick} deadlines missed"
    for node, values in series.items():
        print(f"{node}: {values[0]:.1f} MB, then at most {np.max(values) - values[0]:+.1f}")
    print(missed)


def main(minutes=30):
    os.environ.update(network.environment("loopback"))
    rclpy.init()
    with tempfile.TemporaryDirectory() as scratch:
        with closing(Arena(Path(scratch), gantry=True)) as arena:
            seconds, outcomes = play(arena, float(minutes))
            arena.interrupt()
        print(
            {mapping: f"{total / 60:.1f} min" for mapping, total in seconds.items()}, dict(outcomes)
        )
        print_memory(arena.bag)


if __name__ == "__main__":
    main(*sys.argv[1:])
