from dataclasses import fields, is_dataclass

import numpy as np
import pytest

from examples import run
from tendon_wbc.errors import InputError
from tendon_wbc.recording.reader import Bag
from tendon_wbc.signals import Timing
from tendon_wbc.transport import cdr, topics
from tendon_wbc.transport.publishers import PublisherFilter
from tendon_wbc_ros.settings import GraphSettings, parameter_values, parse_settings


def field_of(message, field):
    if field.metadata.get("header"):
        return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec
    return getattr(message, field.name)


def same(signal, message):
    if is_dataclass(signal):
        return all(same(getattr(signal, f.name), field_of(message, f)) for f in fields(signal))
    if isinstance(signal, list | tuple):
        return len(signal) == len(message) and all(map(same, signal, message))
    return np.array_equal(np.ravel(signal), np.ravel(message))


def test_ros_and_the_plain_loop_read_each_others_bytes(tmp_path):
    from rclpy.serialization import deserialize_message, serialize_message

    from tendon_wbc_ros.transport import wire

    run(seconds=0.1, record=str(tmp_path / "bag"))
    timing = Timing(1, 2, "größe", np.ones(3), np.empty(0), 4, 5.0)
    for topic in topics.recorded(["off", "on"]):
        signal = [timing, *Bag(tmp_path / "bag").read(topic)][-1]
        read_by_ros = deserialize_message(cdr.encode(signal), wire.message_class(topic))
        assert same(signal, read_by_ros)
        assert same(cdr.decode(serialize_message(read_by_ros), topic.signal), read_by_ros)


def test_launch_arguments_become_settings_and_survive_being_parameters():
    arguments = {"mapping": "ON", "motion": "swing 'my clip.npz'", "seconds": "2", "model": ""}
    settings = parse_settings(
        GraphSettings, arguments | {"lockstep": "true", "record": "2026"}, "test"
    )
    assert settings == GraphSettings(
        mapping="on", motion=["swing", "my clip.npz"], seconds=2, lockstep=True, record="2026"
    )
    assert parse_settings(GraphSettings, parameter_values(settings), "test") == settings


def test_a_list_of_motions_may_be_longer_than_a_file_name():
    motions = ["walk", "squat", "dance"] * 20
    assert parse_settings(GraphSettings, {"motion": " ".join(motions)}, "test").motion == motions


def test_a_list_with_an_unclosed_quote_is_refused():
    with pytest.raises(InputError, match=r"is not a file.*no closing quotation"):
        parse_settings(GraphSettings, {"motion": "bob's.npz"}, "test")


def test_only_the_first_publisher_is_heard_and_only_in_order_until_it_is_gone():
    publishers = PublisherFilter()
    assert all(publishers.accepts(b"first", tick) for tick in (-1, -1, 0, 1, 5))
    assert not any(publishers.accepts(b"first", tick) for tick in (5, 4, -1))
    assert not any(publishers.accepts(b"second", tick) for tick in (5, 10**9, 6))
    assert publishers.accepts(b"first", 6)
    assert not any(publishers.accepts(b"second", tick) for tick in range(7, 57))
    assert publishers.accepts(b"second", 57)
    assert not publishers.accepts(b"first", 58)
