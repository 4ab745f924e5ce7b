"""The message definitions, and what the bag of a run holds."""

import json
import struct
from dataclasses import fields
from io import BytesIO
from typing import get_args

import numpy as np
import pytest
import zstandard
from mcap.data_stream import ReadDataStream
from mcap.reader import SeekingReader
from mcap.records import Chunk, MessageIndex
from rosbags.highlevel import AnyReader

from examples import applied, run
from recordings import rows, rows_by_mcap, rows_by_rosbags
from tendon_wbc import signals
from tendon_wbc.errors import InputError
from tendon_wbc.recording.reader import Bag
from tendon_wbc.transport import cdr, topics


def test_every_message_has_its_signals_fields_in_order():
    definitions = {
        k: v[1] for k, v in cdr.typestore().fielddefs.items() if k.startswith(cdr.PACKAGE)
    }
    # These pass to and from a lab's own nodes, and are not signals.
    for name in ("DriveCommand", "DriveTemperatures", "StreamFrame"):
        del definitions[f"{cdr.PACKAGE}/{name}"]
    assert len(definitions) == 15
    for name, declared in definitions.items():
        signal = getattr(signals, name.rpartition("/")[2].replace("Servo", "PdCommand"))
        names = [field.name for field in fields(signal)]
        if "time_ns" in names:
            names = ["header", *names[:-1]]
        assert [field for field, _ in declared] == names


@pytest.mark.parametrize(
    ("message", "prefix", "values"),
    [
        ("PlantState", "MODE_", get_args(signals.Mode)),
        ("PlantState", "SOURCE_", get_args(signals.Source)),
        ("Event", "", signals.EventKind),
        ("BridgeInput", "", signals.InputKind),
    ],
)
def test_the_messages_constants_match_the_library(message, prefix, values):
    constants, _ = cdr.typestore().fielddefs[f"{cdr.PACKAGE}/{message}"]
    declared = {name: value for name, _, value in constants if name.startswith(prefix)}
    assert declared == {prefix + value.upper(): value for value in values}


def test_a_standard_reader_needs_nothing_but_the_bag(bag):
    with AnyReader([bag]) as reader:
        counts = {c.topic: c.msgcount for c in reader.connections}
        decoded = [
            (c.topic, reader.deserialize(data, c.msgtype)) for c, _, data in reader.messages()
        ]
    each_tick = ["plant_state", "reference_command", "joint_target"]
    each_tick += ["motor_command/off", "motor_command/on"]
    each_tick += ["joint_states", "reference/joint_states", "target/joint_states"]
    each_tick += ["motor_states", "command/motor_states", "imu/data"]
    assert counts == {f"/{name}": 50 for name in each_tick} | {
        "/applied_command": 51,
        "/run_info": 1,
        "/events": 2,
        "/timing": 0,
    }
    positions = [m.servo.position for topic, m in decoded if topic == "/applied_command"]
    assert np.array_equal(positions, applied(bag)[:, 0])


def test_a_closed_bag_has_an_index_by_which_other_readers_seek(bag):
    file, expected = Bag(bag).files[0], rows(bag)
    assert rows_by_mcap(file) == expected
    assert sorted(rows_by_rosbags(bag)) == sorted(expected)
    states = [row for row in expected if row[0] == "/joint_states"]
    start, end = states[30][1], states[35][1]
    with file.open("rb") as stream:
        reader = SeekingReader(stream, validate_crcs=True)
        summary = reader.get_summary()
        found = reader.iter_messages("/joint_states", starting_at=start, ending_before=end)
        assert [(c.topic, m.log_time, m.data) for _, c, m in found] == states[30:35]
        assert {note.name for note in reader.iter_metadata()} == {"rosbag2", "tendon_wbc_lost"}
    with AnyReader([bag]) as reader:
        wanted = [c for c in reader.connections if c.topic == "/joint_states"]
        found = reader.messages(wanted, start, end)
        assert [(c.topic, time_ns, data) for c, time_ns, data in found] == states[30:35]
    statistics = summary.statistics
    assert statistics.chunk_count == len(summary.chunk_indexes) >= 10
    assert (statistics.message_start_time, statistics.message_end_time) == (
        expected[0][1],
        expected[-1][1],
    )
    assert sorted(path.name for path in bag.iterdir()) == ["metadata.yaml", file.name]


def test_the_message_indexes_point_at_their_messages(bag):
    """Foxglove and rosbag2 find each message by its offset. The Python readers never look."""
    content, indexed = Bag(bag).files[0].read_bytes(), 0

    def record_at(kind, offset):
        return kind.read(ReadDataStream(BytesIO(content[offset + 9 :])))

    for index in SeekingReader(BytesIO(content)).get_summary().chunk_indexes:
        unpacked = zstandard.decompress(record_at(Chunk, index.chunk_start_offset).data)
        assert (
            min(index.message_index_offsets.values())
            == index.chunk_start_offset + index.chunk_length
        )
        for channel, start in index.message_index_offsets.items():
            for time_ns, offset in record_at(MessageIndex, start).records:
                assert struct.unpack_from("<B8xH4xQ", unpacked, offset) == (5, channel, time_ns)
                indexed += 1
    assert indexed == len(rows(bag))


def test_the_bag_says_what_was_applied_and_what_made_it(bag, x3):
    recorded = Bag(bag)
    info = recorded.info()
    assert info.joint_names == x3.joints
    hashed = {"robot description", "mjcf", "plant", "policy", "mapper", "calibration", "motion 1"}
    assert set(json.loads(info.sha256_json)) == hashed
    assert json.loads(info.origin_json)["kind"] == "simulation"
    proposed = [command.servo.position for command in recorded.read(topics.COMMANDS["on"])]
    assert np.array_equal(applied(bag)[:-1, 0], proposed)
    assert [(e.tick, e.kind) for e in recorded.read(topics.EVENTS)] == [
        (0, "play"),
        (50, "shutdown"),
    ]
    assert not applied(bag)[-1, 1].any()


def test_a_bag_is_never_overwritten(bag):
    before = Bag(bag).files[0].read_bytes()
    with pytest.raises(InputError, match="already exists"):
        run(seconds=1, record=str(bag))
    assert Bag(bag).files[0].read_bytes() == before


def test_what_is_not_a_bag_is_named(tmp_path):
    with pytest.raises(InputError, match=r"holds no \.mcap"):
        Bag(tmp_path)
    (tmp_path / "a.mcap").write_text("this is not a recording")
    with pytest.raises(InputError, match="not a readable MCAP"):
        Bag(tmp_path).info()
