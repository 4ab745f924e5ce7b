"""Interchange with rosbag2_py. All but the refusals run only where it is installed."""

import shutil
import subprocess
import sys
from collections import Counter
from importlib.util import find_spec

import numpy as np
import pytest

from examples import applied, refusal, run
from tendon_wbc.errors import InputError, TendonError
from tendon_wbc.recording.reader import Bag
from tendon_wbc.transport import cdr, topics
from tendon_wbc.transport.standard_messages import standard_topics
from tendon_wbc_ros import command
from tendon_wbc_ros.transport import rosbag2

needs_rosbag2 = pytest.mark.skipif(not find_spec("rosbag2_py"), reason="needs rosbag2_py")
ALL = topics.recorded(["off", "on"])
FULL_DISK = """
import resource, signal, sys
from pathlib import Path
from tendon_wbc.transport.topics import STATE
from tendon_wbc_ros.transport.rosbag2 import Rosbag2Writer

signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (5_000_000, 5_000_000))
writer = Rosbag2Writer(Path(sys.argv[1]), [STATE], "/")
for half in range(2):
    for count in range(4000):
        writer.write(STATE, count, bytes(1000))
    print(writer.writing)
writer.close()
"""


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rosbag2") / "bag"
    run(mapping="on", motion=["squat"], seconds=2, record=str(folder))
    return folder


def stored(bag):
    return [(record.topic, record.data) for record in Bag(bag).records() if record.topic]


def opened(path):
    import rosbag2_py

    reader = rosbag2_py.SequentialReader()
    reader.open(rosbag2_py.StorageOptions(uri=str(path)), rosbag2_py.ConverterOptions())
    return reader


def test_without_rosbag2_py_no_node_starts(monkeypatch, capsys, tmp_path):
    monkeypatch.setitem(sys.modules, "rosbag2_py", None)
    words = "--recorder", "rosbag2"
    assert "needs rosbag2_py" in refusal(command.main, capsys, *words, "--record", tmp_path / "bag")
    assert not (tmp_path / "bag").exists()
    assert "give `record` too" in refusal(command.main, capsys, *words)
    with pytest.raises(TendonError, match="use `tendon bag replay`"):
        rosbag2.require_readable(tmp_path)


@needs_rosbag2
@pytest.mark.parametrize("writer", ["tendon", "rosbag2"])
def test_either_writers_bag_is_the_same_to_either_reader(bag, tmp_path, writer):
    import rosbag2_py
    from rclpy.qos import DurabilityPolicy

    expected = stored(bag)
    if writer == "rosbag2":
        (tmp_path / "empty").mkdir()
        copy = rosbag2.Rosbag2Writer(tmp_path / "empty", ALL, "/")
        for count, (topic, data) in enumerate(expected):
            copy.write(topic, 1000 - count % 2, data)
        copy.close()
        bag = tmp_path / "empty"
    assert stored(bag) == list(rosbag2.read(bag, ALL)) == expected

    reader = opened(bag)
    counts = Counter(topic for topic, _ in expected)
    listed = {
        entry.topic_metadata.name: entry
        for entry in reader.get_metadata().topics_with_message_count
    }
    defined = {entry.topic_type: entry for entry in reader.get_all_message_definitions()}
    for topic in ALL:
        entry = listed[f"/{topic.name}"]
        qos = rosbag2_py.convert_rclcpp_qos_to_rclpy_qos(
            entry.topic_metadata.offered_qos_profiles[0]
        )
        assert entry.message_count == counts[topic]
        assert (qos.durability == DurabilityPolicy.TRANSIENT_LOCAL) == topic.latched
        assert "int64 run_id" in defined[cdr.type_name(topic.signal)].encoded_message_definition
    assert listed["/joint_states"].message_count == counts[topics.STATE]


@needs_rosbag2
@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize("compression", ["", "file", "message"])
def test_what_rosbag2_splits_and_compresses_is_read_by_both(bag, tmp_path, storage, compression):
    import rosbag2_py

    options = f"uri: {tmp_path / 'out'}, storage_id: {storage}, all_topics: true"
    options += ", max_bagfile_duration: 1"
    if compression:
        options += f", compression_mode: {compression}, compression_format: zstd"
        options += ", compression_queue_size: 0, compression_threads: 1"
    (tmp_path / "convert.yaml").write_text(f"output_bags: [{{{options}}}]")
    rosbag2_py.bag_rewrite([rosbag2_py.StorageOptions(str(bag))], str(tmp_path / "convert.yaml"))
    files = sorted((tmp_path / "out").iterdir())
    assert len(files) > 2
    assert stored(tmp_path / "out") == list(rosbag2.read(tmp_path / "out", ALL)) == stored(bag)
    assert sorted((tmp_path / "out").iterdir()) == files


@needs_rosbag2
def test_a_cut_bag_is_refused_until_it_is_repaired(bag, tmp_path):
    from tendon_wbc.cli.main import main

    cut = shutil.copytree(bag, tmp_path / "cut", ignore=shutil.ignore_patterns("*.yaml"))
    file = next(cut.iterdir())
    file.write_bytes(file.read_bytes()[:100_001])
    with pytest.raises(InputError, match="tendon bag repair"):
        rosbag2.require_readable(cut)
    assert main(["bag", "repair", str(cut)]) == 0
    assert list(rosbag2.read(tmp_path / "cut-repaired", ALL)) == stored(cut) != []


@needs_rosbag2
def test_a_bag_is_never_overwritten(bag):
    before = stored(bag)
    with pytest.raises(InputError, match="already exists"):
        rosbag2.Rosbag2Writer(bag, ALL, "/")
    assert stored(bag) == before


@needs_rosbag2
def test_a_full_disk_is_noticed(tmp_path):
    words = [sys.executable, "-c", FULL_DISK, tmp_path / "bag"]
    ended = subprocess.run(words, capture_output=True, text=True, check=False)
    assert ended.stdout.split() == ["True", "False"], ended.stderr
    assert "the recording is cut short" in ended.stderr


@needs_rosbag2
def test_the_graph_records_through_rosbag2_what_the_plain_loop_does(bag, graph):
    words = "--lockstep --mapping on --motion squat --seconds 2 --recorder rosbag2"
    graph.start_in_one_process(*words.split())
    graph.summary()
    assert np.array_equal(applied(graph.bag), applied(bag))
    assert "libmcap" in next(graph.bag.glob("*.mcap")).read_bytes()[:100].decode("latin-1")


@needs_rosbag2
def test_the_recorder_beats_while_it_writes_and_keeps_the_damping_after_ctrl_c(graph, x3):
    from std_msgs.msg import Empty

    from tendon_wbc_ros.transport import wire

    beats = []
    graph.node.create_subscription(Empty, wire.RECORDER_READY, beats.append, wire.qos(10))
    graph.start_process_per_node(recorder="rosbag2", lockstep=True, motion=["none"])
    graph.wait_ticks(20)
    graph.wait(lambda: len(beats) > 3)
    assert set(graph.interrupt().values()) == {0}
    commands = list(Bag(graph.bag).read(topics.APPLIED))
    assert [sent.tick for sent in commands[:-1]] == list(range(len(commands) - 1))
    assert (commands[-1].servo.kp.any(), commands[-1].servo.kd.all()) == (False, True)
    names = {entry.name for entry in opened(graph.bag).get_all_topics_and_types()}
    assert names == {
        f"{graph.namespace}/{topic.name}" for topic in [*ALL, *standard_topics(x3, "/")]
    }
