"""Each form that `ros2 bag record` can write, made here by third-party libraries."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcap.reader import make_reader
from rosbags import interfaces

from examples import applied, refusal, reported
from recordings import contents, packed, rows, rows_by_rosbags, written_by_mcap, written_by_rosbags
from tendon_wbc.cli.main import main
from tendon_wbc.errors import InputError
from tendon_wbc.recording.reader import Bag, bags_in
from tendon_wbc.recording.records import ScanFindings
from tendon_wbc.signals import PROBE_TICK
from tendon_wbc.transport import cdr, topics
from tendon_wbc_training.transmission.data.sources import read_log

NEVER = interfaces.QosTime(0, 0)
QOS = interfaces.Qos(
    interfaces.QosHistory.KEEP_LAST,
    5,
    interfaces.QosReliability.RELIABLE,
    interfaces.QosDurability.TRANSIENT_LOCAL,
    NEVER,
    NEVER,
    interfaces.QosLiveliness.AUTOMATIC,
    NEVER,
    False,
)


@pytest.fixture(scope="module")
def records(bag):
    return list(Bag(bag).records())


@pytest.fixture(scope="module")
def database(records, tmp_path_factory):
    return written_by_rosbags(records, tmp_path_factory.mktemp("sqlite") / "a") / "a.db3"


@pytest.fixture
def split(records, tmp_path):
    """Return a bag of eleven files, enough that their names do not sort as text."""
    (tmp_path / "a").mkdir()
    for k, part in enumerate(np.array_split(np.arange(len(records)), 11)):
        written_by_mcap([records[i] for i in part], tmp_path / "a" / f"a_{k}.mcap")
    return tmp_path / "a"


@pytest.mark.parametrize("compression", [None, "FILE", "MESSAGE"])
@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_every_form_is_read_and_repaired(bag, records, tmp_path, capsys, storage, compression):
    folder = written_by_rosbags(records, tmp_path / "a", storage, compression, [QOS])
    folder = folder.rename(tmp_path / "50% of a?")
    assert reported(main, capsys, "bag", "info", folder)["whole"]
    (folder / "metadata.yaml").unlink()
    before = contents(folder)
    assert rows(folder) == rows(bag)
    assert np.array_equal(applied(bags_in(tmp_path)[0].path), applied(bag))
    assert {record.sequence for record in Bag(folder).records()} == {None}

    report = reported(main, capsys, "bag", "repair", folder, "--out", tmp_path / "b")
    assert (report["missing"], report["lost"]) == (["metadata.yaml"], None)
    assert sorted(rows_by_rosbags(tmp_path / "b")) == sorted(rows(bag))
    with (tmp_path / "b" / "b_0.mcap").open("rb") as stream:
        chunks = make_reader(stream).get_summary().chunk_indexes
    assert chunks[0].message_index_offsets
    assert contents(folder) == before


def test_a_split_bag_that_was_killed_while_it_compressed(bag, split):
    for k in range(9):
        packed(split / f"a_{k}.mcap")
        (split / f"a_{k}.mcap").unlink()
    half = packed(split / "a_9.mcap")
    half.write_bytes(half.read_bytes()[:1000])
    (split / "._a_1.mcap").write_bytes(b"\0\5\26\7")
    assert rows(split) == rows(bag)


def test_a_hole_in_a_split_bag_is_damage(split):
    (split / "a_7.mcap").unlink()
    with pytest.raises(InputError, match=r"a_7\.mcap: is missing"):
        rows(split)
    (split / "a_3.mcap").write_bytes((split / "a_3.mcap").read_bytes()[:2000])
    with pytest.raises(InputError, match=r"a_3\.mcap: is cut short"):
        rows(split)


def test_a_bag_is_checked_against_its_metadata(bag, tmp_path, capsys):
    folder = shutil.copytree(bag, tmp_path / "a")
    stated, count = folder / "metadata.yaml", len(rows(bag))
    text = stated.read_text().replace(f"count: {count}\n", f"count: {count + 9}\n")
    stated.write_text(text.replace("- run_0.mcap", "- run_0.mcap\n  - run/run_1.mcap"))
    report = reported(main, capsys, "bag", "info", folder)
    assert report["missing"] == ["9 of the messages that metadata.yaml counts", "run_1.mcap"]
    stated.write_bytes(bytes(100))
    report = reported(main, capsys, "bag", "info", folder)
    assert (report["messages"], report["missing"]) == (count, ["a readable metadata.yaml"])


def test_messages_that_lie_only_in_sqlites_journal_are_read(bag, database, tmp_path):
    live, killed = shutil.copytree(database.parent, tmp_path / "live"), tmp_path / "killed"
    with closing(sqlite3.connect(live / "a.db3")) as writer:
        writer.execute("PRAGMA journal_mode = WAL")
        writer.execute("INSERT INTO messages SELECT NULL, topic_id, timestamp, data FROM messages")
        writer.commit()
        shutil.copytree(live, killed)
    before = contents(killed)
    assert rows(killed) == 2 * rows(bag)
    assert contents(killed) == before


@settings(max_examples=15)
@given(st.floats(0.0, 0.999))
def test_a_cut_database_gives_only_true_messages(bag, database, share):
    content, cut = database.read_bytes(), database.parent.with_name("cut.db3")
    cut.write_bytes(content[: int(share * len(content))])
    findings, whole = ScanFindings(), rows(bag)
    saved = rows(cut, findings)
    assert saved == whole[: len(saved)]
    assert len(saved) > (share - 0.15) * len(whole)
    assert findings.missing == {"last pages"}


def test_a_damaged_database_is_refused_and_the_rest_is_saved(bag, database, tmp_path):
    content, whole = bytearray(database.read_bytes()), rows(bag)
    page = content.index(whole[100][2][:200]) // 4096 * 4096
    content[page : page + 4096] = bytes(4096)
    (tmp_path / "a.db3").write_bytes(content)
    with pytest.raises(InputError, match="is damaged after message"):
        rows(tmp_path)
    saved = rows(tmp_path, ScanFindings(tolerant=True))
    assert len(whole) - 8 < len(saved) < len(whole)
    assert set(saved) < set(whole)


def test_probes_and_strangers_on_our_names_are_not_read(bag, records, tmp_path):
    first = next(record for record in records if record.topic == topics.APPLIED)
    probe = replace(cdr.decode(first.data, topics.APPLIED.signal), tick=PROBE_TICK)
    stranger = replace(first.channel, name="/arm/applied_command", type="std_msgs/msg/String")
    extra = [replace(first, data=cdr.encode(probe)), replace(first, channel=stranger, data=b"\0\1")]
    file = written_by_mcap([*extra, *records], tmp_path / "a.mcap")
    assert np.array_equal(applied(file), applied(bag))


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("talker", {"/topic": 10, "/rosout": 10, "/parameter_events": 0}),
        ("cdr_test", {"/array_topic": 4, "/test_topic": 3}),
    ],
)
def test_other_peoples_bags(public_data, tmp_path, capsys, storage, name, counts):
    folder = public_data / "bags" / storage / name
    report = reported(main, capsys, "bag", "info", folder)
    assert {topic["name"]: topic["messages"] for topic in report["topics"]} == counts
    assert (report["messages"], report["whole"]) == (sum(counts.values()), True)
    with pytest.raises(InputError, match="lacks the topics run_info, plant_state, applied_command"):
        read_log([folder])
    assert "lacks the topic run_info" in refusal(main, capsys, "view", folder)
    reported(main, capsys, "bag", "repair", folder, "--out", tmp_path / "new")
    assert sorted(rows_by_rosbags(tmp_path / "new")) == sorted(rows(folder))
