"""There is one controller: the plain loop and both forms of the graph send identical commands."""

import sys

import numpy as np
import pytest

from examples import applied, reactive_policy, run
from tendon_wbc.cli.main import main
from tendon_wbc.recording.reader import Bag
from tendon_wbc.transport import cdr, topics
from tendon_wbc.trials.results import trial_folder
from tendon_wbc_ros.launching import trials


@pytest.fixture
def policy(tmp_path):
    return str(reactive_policy(tmp_path / "policy", 28))


def assert_same_run(graph_bag, loop_bag, sources):
    """Assert that two bags have the same commands, and the same ticks on every topic."""
    assert np.array_equal(applied(graph_bag), applied(loop_bag))
    for topic in {*topics.recorded(sources)} - {topics.RUN_INFO, topics.TIMING}:
        graph_ticks, loop_ticks = (
            sorted(
                cdr.stamp(cdr.encode(signal), topic.signal).tick for signal in Bag(bag).read(topic)
            )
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
def test_one_process_per_node(graph, tmp_path, policy, mapping, recorder_last):
    options = {"mapping": mapping, "policy": policy, "seconds": 4}
    graph.start_process_per_node(recorder_last, lockstep=True, **options)
    run(record=str(tmp_path / "loop"), **options)
    assert graph.processes["motor_bridge"].wait(120) == 0
    assert set(graph.interrupt().values()) == {0}
    assert_same_run(graph.bag, tmp_path / "loop", ["off", "on"])


@pytest.mark.parametrize("loaded", [False, True])
def test_excitation(graph, tmp_path, loaded):
    graph.start_process_per_node(lockstep=True, excite=True, loaded=loaded, seconds=6)
    run(excite=True, loaded=loaded, seconds=6, record=str(tmp_path / "loop"))
    assert graph.processes["motor_bridge"].wait(120) == 0
    graph.interrupt()
    sources = ["off", "excitation"] if loaded else ["excitation"]
    assert_same_run(graph.bag, tmp_path / "loop", sources)


def test_trials(graph, tmp_path):
    """With the arguments as `trials.launch.py` passes them."""
    arguments = {"arms": "off on", "repeats": "2", "seconds": "2", "resume": "false", "seed": ""}
    words = trials.command_line(arguments | {"out": str(tmp_path / "series")})
    assert graph.start("trials", [sys.executable, "-m", trials.__name__, *words]).wait(300) == 0
    assert main(["trials", *trials.command_line(arguments | {"out": str(tmp_path / "loop")})]) == 0
    for number in range(1, 5):
        in_graph, in_loop = (trial_folder(tmp_path / name, number) for name in ("series", "loop"))
        assert np.array_equal(applied(in_graph / "bag"), applied(in_loop / "bag"))
        np.testing.assert_equal(
            *(dict(np.load(folder / "errors.npz")) for folder in (in_graph, in_loop))
        )
