"""What reaches the disk, and what is counted as lost, when the disk or the clock misbehaves."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from examples import wait_for
from tendon_wbc.errors import TendonError
from tendon_wbc.recording import writer
from tendon_wbc.recording.output import McapOutput
from tendon_wbc.recording.reader import Bag
from tendon_wbc.recording.reorder_buffer import (
    LogClock,
    LossCounter,
    ReceivedMessage,
    ReorderBuffer,
)
from tendon_wbc.recording.summary import BagSummary
from tendon_wbc.recording.writer import BagWriter
from tendon_wbc.signals import NO_SENSORS, PROBE_TICK, Event, PlantState
from tendon_wbc.transport import cdr, topics
from tendon_wbc.transport.topics import EVENTS, RUN_INFO, STATE

MS, HOUR = 10**6, 3600 * 10**9
FULL_DISK = """
import resource, sys
from tendon_wbc.cli.main import main

resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
sys.exit(main(["run", "--seconds", "2", "--record", sys.argv[1]]))
"""


def event(tick):
    """Return a serialised event. It can stand for any message that has no header."""
    return cdr.encode(Event(1, tick, "stale", ""))


def message_on(topic, tick):
    if topic is not STATE:
        return event(tick)
    return cdr.encode(PlantState(1, tick, 0, "limp", "off", False, NO_SENSORS, np.empty(0)))


def stored(folder):
    """Return the topic, the tick and the sequence number of each message in a bag."""
    return [
        (record.topic, cdr.stamp(record.data, record.topic.signal).tick, record.sequence)
        for record in Bag(folder).records()
    ]


def test_a_stuck_sync_is_noticed_and_holds_no_message_back(tmp_path, monkeypatch):
    synced, free, now = [], threading.Event(), [0.0]

    def fsync(descriptor):
        synced.append(os.fstat(descriptor).st_ino)
        free.wait()

    monkeypatch.setattr(os, "fsync", fsync)
    bag = BagWriter(tmp_path / "a", [EVENTS], clock=lambda: now[0])
    wait_for(lambda: synced)
    assert bag.writing
    now[0] += writer.STUCK_S
    assert not bag.writing
    bag.write(EVENTS, 0, event(0))
    wait_for(lambda: stored(tmp_path / "a"))
    free.set()
    wait_for(lambda: bag.writing and len(synced) >= 3)
    assert synced[:3] == [(tmp_path / name).stat().st_ino for name in ("a/a_0.mcap", "a", "")]
    bag.close()


def test_a_stuck_disk_blocks_nobody_and_the_overflow_is_counted(tmp_path, monkeypatch):
    stuck, free, flush = threading.Event(), threading.Event(), McapOutput.flush
    monkeypatch.setattr(
        McapOutput, "flush", lambda output: (stuck.set(), free.wait(), flush(output))
    )
    monkeypatch.setattr(writer, "MAX_BACKLOG", 10)
    bag = BagWriter(tmp_path / "a", [EVENTS])
    stuck.wait()
    for tick in range(25):
        bag.write(EVENTS, tick, event(tick))
    free.set()
    with pytest.raises(TendonError, match="lacks 15 messages: the disk was too slow"):
        bag.close()
    summary = BagSummary(Bag(tmp_path / "a")).content()
    assert (summary["messages"], summary["lost"], summary["whole"]) == (10, 15, True)


def test_a_full_disk_is_logged_once_and_leaves_a_readable_bag(tmp_path):
    command = [sys.executable, "-c", FULL_DISK, tmp_path / "a"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 2
    logged, reported = done.stderr.splitlines()
    assert "recording stopped" in logged
    assert "cut short" in reported
    assert "File too large" in reported
    ticks = [state.tick for state in Bag(tmp_path / "a").read(STATE)]
    assert ticks == list(range(len(ticks)))
    assert 10 < len(ticks) < 100


@given(st.lists(st.tuples(st.integers(0, 3), st.booleans()), max_size=200))
def test_losses_are_exact_among_publishers_that_cannot_be_told_apart(sent):
    losses, numbers, lost, counted = LossCounter(), [0] * 4, 0, 0
    for publisher, arrives in sent:
        numbers[publisher] += 1
        if arrives:
            counted += losses.lost_before(numbers[publisher])
        else:
            lost += 1
        assert counted <= lost
    # Four that arrive in falling order can only be of four publishers.
    ends = [1000 - 100 * k for k in range(4)]
    lost += sum(end - 1 - number for end, number in zip(ends, numbers, strict=True))
    assert counted + sum(map(losses.lost_before, ends)) == lost


class FakeGraph:
    """Publishes to a `ReorderBuffer`, by clocks that the test moves."""

    def __init__(self, folder: Path, numbered=True):
        self.steady = 0
        self.offset = 1000 * HOUR
        self.batch = []
        self.numbers = {}
        self._numbered = numbered
        self._log_clock = LogClock(lambda: self.steady + self.offset, lambda: self.steady)
        recorded = [RUN_INFO, EVENTS, STATE, topics.APPLIED]
        self.buffer = ReorderBuffer(folder, recorded, "/", self._log_clock)

    def send(self, topic, tick, arrives=True):
        self.steady += MS
        number = self.numbers[topic] = self.numbers.get(topic, 0) + 1
        if arrives:
            sent_ns = self.steady + self.offset
            self.batch.append(
                ReceivedMessage(
                    topic, sent_ns, number if self._numbered else None, message_on(topic, tick)
                )
            )

    def collect(self):
        self.buffer.add(
            sorted(self.batch, key=lambda message: message.topic.name), self._log_clock.now()
        )
        self.batch = []

    def begin(self):
        self.send(RUN_INFO, 1)
        for arrives in (False, True, False, True):
            self.send(STATE, PROBE_TICK, arrives)
        self.collect()
        assert self.buffer.bag is None
        self.send(topics.APPLIED, PROBE_TICK)
        self.collect()


@pytest.mark.parametrize("numbered", [True, False])
def test_a_lost_message_leaves_a_gap_and_an_unpublished_one_none(tmp_path, numbered):
    graph = FakeGraph(tmp_path / "a", numbered)
    graph.begin()
    graph.send(STATE, PROBE_TICK)
    for tick, arrives in [(0, False), (1, True), (3, True), (4, False), (5, False), (6, True)]:
        graph.send(STATE, tick, arrives)
        graph.collect()
    graph.buffer.close()
    numbers = [1, 2, 5] if numbered else [None] * 3
    assert stored(tmp_path / "a")[1:] == list(zip([STATE] * 3, [1, 3, 6], numbers, strict=True))
    assert BagSummary(Bag(tmp_path / "a")).content()["lost"] == (3 if numbered else None)


@pytest.mark.parametrize("step", [0, HOUR, -HOUR])
def test_order_and_log_times_outlive_a_step_of_the_wall_clock(tmp_path, step):
    graph = FakeGraph(tmp_path / "a")
    graph.begin()
    for tick in range(12):
        if tick == 5:
            graph.offset += step
        graph.send(STATE, tick)
        graph.send(topics.APPLIED, tick)
        if tick % 4 == 3:
            graph.collect()
    graph.buffer.close()
    expected = [(topic, tick, tick) for tick in range(12) for topic in (STATE, topics.APPLIED)]
    assert stored(tmp_path / "a")[1:] == expected
    times = [record.time_ns for record in Bag(tmp_path / "a").records()][1:]
    assert times == [1000 * HOUR + (7 + k) * MS for k in range(24)]
