"""A replay in the graph, with our own reader behind the player: none of this needs rosbag2_py."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from examples import reactive_policy, run, state
from lab import true_calibration
from tendon_wbc.errors import InputError, MismatchError, RefusedError
from tendon_wbc.recording.reader import Bag
from tendon_wbc.recording.writer import BagWriter
from tendon_wbc.signals import PROBE_TICK
from tendon_wbc.transport import cdr, topics
from tendon_wbc_ros.launching import replay
from tendon_wbc_ros.settings import GraphSettings

PLAYER = """
from tendon_wbc.recording.reader import Bag
from tendon_wbc_ros.nodes import process
from tendon_wbc_ros.nodes.player import PlayerNode

def read(path, wanted):
    return ((topic, record.data) for topic, _, record in Bag(path).messages(wanted))

class OwnPlayer(PlayerNode):
    def __init__(self):
        super().__init__(read=read)

raise SystemExit(process.run_alone(OwnPlayer))
"""
ALL = topics.recorded(["off", "on"])


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replay") / "bag"
    run(mapping="on", motion=["squat"], seconds=2, record=str(folder))
    return folder


@pytest.fixture
def planned():
    return lambda bag, **options: replay.plan(GraphSettings(bag=str(bag), **options))


def copied(bag, folder, kept=ALL, declared=ALL, settings=None, **info):
    """With some topics alone, or another `run_info`."""
    recorded = Bag(bag).info()
    info["settings_json"] = json.dumps(json.loads(recorded.settings_json) | (settings or {}))
    copy = BagWriter(folder, declared)
    copy.write(topics.RUN_INFO, 0, cdr.encode(replace(recorded, **info)))
    for record in Bag(bag).records():
        if record.topic in kept and record.topic != topics.RUN_INFO:
            copy.write(record.topic, record.time_ns, record.data)
    copy.close()
    return folder


def start(graph, plan, nodes):
    for name in nodes:
        arguments = graph.ros_arguments(plan, name)
        if name == "player":
            command = [sys.executable, "-c", PLAYER, *arguments]
            graph.start(name, command, stderr=subprocess.PIPE, text=True)
        else:
            graph.start_node(name, arguments)
    return graph.processes["player"]


def our_topics_of(graph, node):
    """Return the topics with our messages that a node is so far known to publish."""
    published = graph.node.get_publisher_names_and_types_by_node(node, graph.namespace)
    return {name for name, types in published if "tendon_wbc_msgs" in types[0]}


def commands(bag, source):
    return np.array([command.servo.position for command in Bag(bag).read(topics.COMMANDS[source])])


def test_the_stages_answer_as_they_did_under_a_run_id_of_the_replays_own(bag, planned, graph):
    from tendon_wbc_ros.transport import wire

    plan, probes = planned(bag, namespace=graph.namespace, record=str(graph.bag), rate=20), []
    played = {f"{graph.namespace}/{topic.name}" for topic in (topics.RUN_INFO, *replay.PLAYED)}
    wire.subscribe(graph.node, topics.TARGET, probes.append)
    start(graph, plan, [name for name in plan.nodes if name != "recorder"])
    graph.wait(lambda: len(probes) > 10)
    # Discovery tells of a node and its topics apart from its messages, and may do so later.
    graph.wait(lambda: ("player", graph.namespace) in graph.node.get_node_names_and_namespaces())
    graph.wait(lambda: our_topics_of(graph, "player") >= played)
    assert our_topics_of(graph, "player") == played
    player = start(graph, plan, ["recorder"])
    assert player.wait(120) == 0, player.stderr.read()
    graph.interrupt()
    for source in ("off", "on"):
        assert np.array_equal(commands(graph.bag, source), commands(bag, source))
    assert graph.events() == [(event.kind, event.detail) for event in Bag(bag).read(topics.EVENTS)]
    runs = {stamp.run_id for _, stamp, _ in Bag(graph.bag).messages(ALL)}
    assert runs == {Bag(graph.bag).info().run_id} != {Bag(bag).info().run_id}


def test_a_hardware_bag_plans_no_bridge_no_driver_and_no_program(bag, planned, tmp_path, x3):
    live = {
        "driver": "topics",
        "driver_config": "lab.yaml",
        "calibration": "on/the/robot.yaml",
        "network": "open",
        "namespace": "robot",
        "mapper_node": "lab/mapper",
        "trials": "series",
    }
    unit = true_calibration(x3).to_schema().model_dump_json()
    lab_bag = copied(bag, tmp_path / "lab", settings=live, calibration_json=unit)
    plan = planned(lab_bag)
    assert replay.run_info(plan.settings, Bag(lab_bag).metadata(), 1).calibration_json == unit
    assert plan.nodes == ["policy", "static_calibration", "tendon_mapper", "player"]
    chosen = plan.settings
    assert (chosen.driver, chosen.driver_config, chosen.mapper_node) == ("sim", None, None)
    assert (chosen.network, chosen.namespace, chosen.trials, chosen.record) == (
        "loopback",
        "replay",
        None,
        None,
    )
    assert chosen.run_id not in (0, Bag(bag).info().run_id)


def test_the_namespace_of_a_running_graph_is_refused(bag, planned, graph):
    graph.start_in_one_process("--lockstep", "--motion", "none", "--seconds", "600")
    graph.wait_ticks(1)
    with pytest.raises(RefusedError, match=f"running in the namespace {graph.namespace}"):
        planned(bag, namespace=graph.namespace[1:])


def test_a_bridge_that_only_discovery_shows_ends_the_replay(bag, planned, graph):
    """Discovery may take longer than the player listens, and then its run id must protect."""
    from tendon_wbc_ros.transport import wire

    heard = []
    wire.TickPublisher(graph.node, topics.STATE)
    wire.subscribe(graph.node, topics.RUN_INFO, heard.append)
    player = start(graph, planned(bag, namespace=graph.namespace), ["player"])
    graph.wait(lambda: player.poll() is not None)
    assert (player.returncode, graph.applied) == (2, [])
    assert Bag(bag).info().run_id not in [info.run_id for info in heard]
    assert "another graph is running" in player.stderr.read()


def test_bad_input_is_refused_by_the_plan(bag, planned, tmp_path):
    run(excite=True, seconds=1, record=str(tmp_path / "hanging"))
    few = [topics.RUN_INFO, topics.EVENTS]
    cases = [
        (tmp_path / "absent", {}, "no such bag"),
        (tmp_path / "hanging", {}, "lacks the topic reference_command"),
        (copied(bag, tmp_path / "few", few, few), {}, "topics plant_state, reference_command, app"),
        (copied(bag, tmp_path / "empty", few), {}, "holds no message on plant_state"),
        (bag, {"namespace": "/"}, "a namespace of its own"),
        (bag, {"record": str(bag)}, "already exists"),
    ]
    for path, options, cause in cases:
        with pytest.raises(InputError, match=cause):
            planned(path, **options)


def test_a_model_that_has_changed_must_be_asked_for(bag, planned, tmp_path):
    policy = str(reactive_policy(tmp_path / "policy", 28))
    moved = copied(bag, tmp_path / "moved", settings={"policy": policy})
    with pytest.raises(MismatchError, match="its policy has changed"):
        planned(moved)
    assert planned(moved, policy=policy).settings.policy == policy


def test_a_robot_in_another_order_is_refused(bag, planned, tmp_path, x3):
    with pytest.raises(MismatchError, match="are not x3's, in order"):
        planned(copied(bag, tmp_path / "turned", motor_names=x3.motors[::-1]))


def test_one_runs_messages_come_out_by_tick_however_they_were_batched(monkeypatch, x3):
    def stored(topic, tick, run_id=1):
        """Both topics' messages begin with a state, and only that is looked at."""
        return topic, cdr.encode(replace(state(x3, tick), run_id=run_id))

    monkeypatch.setattr(replay, "REORDER_WINDOW", 4)
    kinds, ticks = (topics.REFERENCE, topics.STATE), range(9)
    batches = [stored(kind, k + 3 * n) for n in range(3) for kind in kinds for k in range(3)]
    others = [stored(topics.STATE, PROBE_TICK), stored(topics.STATE, 2, run_id=2)]
    expected = [(k, [stored(topics.STATE, k), stored(topics.REFERENCE, k)]) for k in ticks]
    assert list(replay.by_tick(others + batches, 1)) == expected
