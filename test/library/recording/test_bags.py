"""The message definitions, and what the bag of a run holds."""

import json
from dataclasses import fields
from typing import get_args

import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from examples import applied, run
from tendon_wbc import signals
from tendon_wbc.errors import InputError
from tendon_wbc.recording.reader import Bag
from tendon_wbc.transport import cdr, topics


def test_every_message_has_its_signals_fields_in_order():
    definitions = {
        k: v[1] for k, v in cdr.typestore().fielddefs.items() if k.startswith(cdr.PACKAGE)
    }
    for name in ("DriveCommand", "DriveTemperatures"):  # They pass to and from a lab's node.
        del definitions[f"{cdr.PACKAGE}/{name}"]
    assert len(definitions) == 13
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
    assert counts == {f"/{name}": 50 for name in each_tick} | {
        "/applied_command": 51,
        "/run_info": 1,
        "/events": 2,
        "/timing": 0,
    }
    positions = [m.servo.position for topic, m in decoded if topic == "/applied_command"]
    assert np.array_equal(positions, applied(bag)[:, 0])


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
