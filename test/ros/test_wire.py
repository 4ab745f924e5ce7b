import numpy as np
import pytest

from examples import run
from tendon_wbc.recording import cdr, messages, topics
from tendon_wbc.recording.reader import Bag
from tendon_wbc_ros.graph import GraphSettings, parameters, settings_from_text
from tendon_wbc_ros.timing import Timing

MS = 1_000_000


def test_ros_and_the_plain_loop_read_each_others_bytes(tmp_path):
    from rclpy.serialization import deserialize_message, serialize_message

    from tendon_wbc_ros import wire

    run(seconds=0.1, record=str(tmp_path / "bag"))
    for topic in topics.recorded(["off", "on"]):
        signal = next(Bag(tmp_path / "bag").read(topic))
        ours = cdr.encode(signal)
        read_by_ros = deserialize_message(ours, wire.message_class(topic))
        assert cdr.encode(messages.to_signal(read_by_ros, topic.signal)) == ours
        written_by_ros = serialize_message(wire.to_message(signal))[: len(ours)]  # It pads.
        assert cdr.encode(cdr.decode(written_by_ros, topic.signal)) == ours


def test_launch_arguments_become_settings_and_survive_being_parameters():
    given = {"mapping": "ON", "motion": "swing 'my clip.npz'", "seconds": "2", "model": ""}
    settings = settings_from_text(given | {"lockstep": "true", "record": "2026"}, "test")
    assert settings == GraphSettings(
        mapping="on", motion=["swing", "my clip.npz"], seconds=2, lockstep=True, record="2026"
    )
    assert settings_from_text(parameters(settings), "test") == settings


def test_latency_percentiles_and_skipped_periods():
    timing = Timing()
    for latency in np.linspace(0.1, 10, 100):
        timing.answered(int(latency * MS))
    assert timing.latency_ms() == pytest.approx({"p50": 5, "p99": 9.9, "max": 10}, abs=0.011)
    for time_ms in (0, 21, 39, 100, 120):
        timing.tick_began(time_ms * MS)
    assert timing.missed_deadlines == 2
