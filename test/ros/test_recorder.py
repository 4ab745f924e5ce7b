"""The recorder in a separate process, with the test in the place of the graph."""

import json
import os
import resource
import signal
from dataclasses import replace

import pytest

from examples import run
from tendon_wbc.recording.reader import Bag
from tendon_wbc.recording.summary import BagSummary
from tendon_wbc.signals import PROBE_TICK, Event
from tendon_wbc.transport import topics


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source") / "bag"
    run(excite=True, seconds=0.1, record=str(folder))
    return Bag(folder)


class Feed:
    """Starts a recorder, and publishes copies of the messages of the bag `source` to it."""

    def __init__(self, graph, source):
        from std_msgs.msg import Empty

        from tendon_wbc_ros.transport import wire

        self.graph, self.beats, self.run_id = graph, [], source.info().run_id
        parameters = {"record": str(graph.bag), "run_id": self.run_id}
        words = [w for name, v in parameters.items() for w in ("-p", f"{name}:={json.dumps(v)}")]
        graph.start_node("recorder", ["--ros-args", "-r", f"__ns:={graph.namespace}", *words])
        self.recorder = graph.processes["recorder"]
        profile = wire.qos(1, latched=True)
        graph.node.create_subscription(Empty, wire.RECORDER_READY, self.beats.append, profile)
        probed = [topics.STATE, topics.COMMANDS["excitation"], topics.APPLIED]
        self._signals = {topic: next(source.read(topic)) for topic in probed}
        self.publishers = {topic: wire.TickPublisher(graph.node, topic) for topic in probed}
        self.events = [wire.TickPublisher(graph.node, topics.EVENTS) for _ in range(2)]
        wire.TickPublisher(graph.node, topics.RUN_INFO).publish(source.info())
        graph.wait(lambda: [self.send(topic, PROBE_TICK) for topic in probed] and self.beats)

    def send(self, topic, tick):
        self.publishers[topic].publish(replace(self._signals[topic], tick=tick))

    def wait_for_state(self, tick):
        self.graph.wait(
            lambda: tick in (state.tick for state in Bag(self.graph.bag).read(topics.STATE))
        )

    def end(self):
        """Announce the shutdown, interrupt the recorder, and return its exit status."""
        self.events[0].publish(Event(self.run_id, 0, "shutdown", ""))
        return self.graph.interrupt()["recorder"]


def test_what_a_frozen_recorder_misses_is_counted_exactly(graph, source, capfd):
    feed = Feed(graph, source)
    assert os.getpriority(os.PRIO_PROCESS, feed.recorder.pid) > min(os.nice(0), 18)
    feed.send(topics.STATE, 0)
    feed.wait_for_state(0)
    feed.recorder.send_signal(signal.SIGSTOP)
    for tick in range(1, 3000):
        feed.send(topics.STATE, tick)
    for tick in range(6):
        feed.events[tick % 3 == 0].publish(Event(feed.run_id, tick, "stale", ""))
    feed.recorder.send_signal(signal.SIGCONT)
    feed.wait_for_state(2999)
    graph.wait(lambda: len(list(Bag(graph.bag).read(topics.EVENTS))) == 6)
    assert feed.end() == 0

    bag = Bag(graph.bag)
    ticks = [state.tick for state in bag.read(topics.STATE)]
    assert [record.sequence for record in bag.records() if record.topic == topics.STATE] == ticks
    assert 0 < BagSummary(bag).content()["lost"] == 3000 - len(ticks)
    assert (
        f"but lost {3000 - len(ticks)} on {graph.namespace}/plant_state" in capfd.readouterr().err
    )


def test_the_recorder_beats_until_the_disk_is_full(graph, source, capfd):
    feed, log = Feed(graph, source), []
    graph.wait(lambda: len(feed.beats) > 2)
    for tick in range(20):
        feed.send(topics.STATE, tick)
    feed.wait_for_state(19)
    size = Bag(graph.bag).files[0].stat().st_size
    resource.prlimit(feed.recorder.pid, resource.RLIMIT_FSIZE, (size + 100, size + 100))
    feed.send(topics.STATE, 20)
    graph.wait(lambda: log.append(capfd.readouterr().err) or "recording stopped" in "".join(log))
    for _ in range(20):  # Any beat that was under way.
        graph.spin()
    feed.beats.clear()
    for _ in range(30):
        graph.spin()
    assert not feed.beats
    assert feed.end() == 2
    assert len(list(Bag(graph.bag).read(topics.STATE))) == 20


def test_a_node_that_waits_for_delivery_leaves_a_stalled_recorder_every_message(graph, source):
    """So many messages overflow the recorder's socket, and must be sent again."""
    from tendon_wbc_ros.transport import wire

    feed = Feed(graph, source)
    feed.recorder.send_signal(signal.SIGSTOP)
    for tick in range(500):
        feed.send(topics.STATE, tick)
    feed.recorder.send_signal(signal.SIGCONT)
    wire.wait_for_delivery(graph.node, timeout_s=60)
    graph.node.destroy_publisher(feed.publishers[topics.STATE].publisher)
    assert feed.end() == 0
    assert len(list(Bag(graph.bag).read(topics.STATE))) == 500
