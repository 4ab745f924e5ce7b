"""`tendon bag export` writes a bag's values under their names."""

import csv
from pathlib import Path

import pytest
from rosbags.highlevel import AnyReader

from examples import refusal, reported, run
from tendon_wbc.cli.main import main

KNEE = "left_knee_joint"


def exported(capsys, bag, out):
    result = reported(main, capsys, "bag", "export", bag, "--out", out)
    with out.open(newline="", encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream))
    assert (result["rows"], result["columns"]) == (len(rows), list(rows[0]))
    return rows


def messages(bag, topic):
    """Return a topic's messages by tick, as a reader that is not ours decodes them."""
    with AnyReader([Path(bag)]) as reader:
        connections = [c for c in reader.connections if c.topic.endswith(topic)]
        decoded = [reader.deserialize(raw, c.msgtype) for c, _, raw in reader.messages(connections)]
    return {getattr(message, "state", message).tick: message for message in decoded}


@pytest.mark.parametrize(
    ("prefix", "topic", "array_of"),
    [
        ("reference", "reference_command", lambda message: message.frame.joint_pos),
        ("target", "joint_target", lambda message: message.position),
        ("joint_pos", "plant_state", lambda message: message.sensors.joint_pos),
        ("motor_current", "plant_state", lambda message: message.sensors.motor_current),
        ("command", "applied_command", lambda message: message.servo.position),
    ],
)
def test_a_column_holds_exactly_what_was_recorded(
    capsys, bag, tmp_path, x3, prefix, topic, array_of
):
    rows, recorded = exported(capsys, bag, tmp_path / "run.csv"), messages(bag, topic)
    expected = [array_of(recorded[tick])[x3.joint_index(KNEE)] for tick in range(50)]
    assert [float(row[f"{prefix}.{KNEE}"]) for row in rows[:50]] == expected


def test_each_row_has_its_time_mode_and_events(capsys, bag, tmp_path):
    rows = exported(capsys, bag, tmp_path / "run.csv")
    cells = [rows[25][heading] for heading in ("time", "tick", "mode", "source")]
    assert cells == ["0.5", "25", "active", "on"]
    assert "play: " in rows[0]["events"]
    assert "shutdown" in rows[-1]["events"]


def test_what_a_run_does_not_have_is_left_empty(capsys, tmp_path):
    run(excite=True, seconds=0.2, record=str(tmp_path / "bag"))
    row = exported(capsys, tmp_path / "bag", tmp_path / "run.csv")[5]
    assert (row[f"target.{KNEE}"], row["source"]) == ("", "excitation")
    assert float(row[f"joint_pos.{KNEE}"]) == pytest.approx(0.45, abs=0.1)


def test_a_file_that_exists_is_not_overwritten(capsys, bag, tmp_path):
    out = tmp_path / "run.csv"
    out.write_text("notes")
    assert "already exists" in refusal(main, capsys, "bag", "export", bag, "--out", out)
    assert out.read_text() == "notes"
