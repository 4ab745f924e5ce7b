"""There is one controller: the plain loop and both forms of the graph send identical commands."""

import numpy as np
import pytest

from examples import applied, reactive_policy, run
from tendon_wbc.recording import cdr, topics
from tendon_wbc.recording.reader import Bag


@pytest.fixture
def policy(tmp_path):
    return str(reactive_policy(tmp_path / "policy", 28))


def assert_same_run(graph_bag, loop_bag, sources):
    assert np.array_equal(applied(graph_bag), applied(loop_bag))
    for topic in topics.recorded(sources)[1:]:
        graph_ticks, loop_ticks = (
            sorted(cdr.stamp(cdr.encode(signal))[1] for signal in Bag(bag).read(topic))
            for bag in (graph_bag, loop_bag)
        )
        assert graph_ticks == loop_ticks, topic.name


@pytest.mark.parametrize("mapping", ["off", "on", "feedback"])
def test_one_process(graph, tmp_path, policy, mapping):
    graph.start_in_one_process("--lockstep", "--mapping", mapping, "--policy", policy, "--seed", 4)
    result = run(mapping=mapping, policy=policy, seed=4, record=str(tmp_path / "loop"))
    summary = graph.summary()
    assert (summary["completed"], summary["ticks"]) == (True, 501)
    assert (summary["joint_mae"], summary["missed_deadlines"]) == (result.joint_mae, 0)
    assert_same_run(graph.bag, tmp_path / "loop", ["off", "on"])


@pytest.mark.parametrize(("mapping", "recorder_last"), [("off", True), ("on", False)])
def test_a_process_a_node(graph, tmp_path, policy, mapping, recorder_last):
    options = {"mapping": mapping, "policy": policy, "seconds": 4}
    graph.start_a_process_a_node(recorder_last, lockstep=True, **options)
    run(record=str(tmp_path / "loop"), **options)
    assert graph.processes["motor_bridge"].wait(120) == 0
    assert set(graph.interrupt().values()) == {0}
    assert_same_run(graph.bag, tmp_path / "loop", ["off", "on"])


def test_excitation(graph, tmp_path):
    graph.start_a_process_a_node(lockstep=True, excite=True, seconds=6)
    run(excite=True, seconds=6, record=str(tmp_path / "loop"))
    assert graph.processes["motor_bridge"].wait(120) == 0
    graph.interrupt()
    assert_same_run(graph.bag, tmp_path / "loop", ["excitation"])
