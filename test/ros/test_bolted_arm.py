"""A bolted arm with 3:1 spools, over the driver `topics` with no IMU, from its first connection."""

import re
from contextlib import closing

import numpy as np
import pytest

from bolted_arm import WORDS_OF_A_HUMANOID, write_arm, write_trajectory
from examples import reported
from lab import Lab, Program, calibration_errors, true_calibration
from tendon_wbc.recording.reader import Bag
from tendon_wbc.replay.report import replay
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.runtime.settings import Settings
from tendon_wbc_training.cli.main import main as train


def started(graph, lab, **options):
    """Start a graph on the lab's arm, and return it once that is checked and active."""
    graph.start_process_per_node(lockstep=True, **lab.settings, **options)
    graph.wait_ticks(1)
    graph.enter("hold")
    graph.wait_for("checked")
    graph.enter("active")
    return graph


def test_a_stalled_jog_is_repeated_with_more_torque_once_the_operator_agrees(request, tmp_path):
    robot = Settings(robot="arm").load_robot()
    lab = Lab("topics", tmp_path, robot="arm")
    request.addfinalizer(lab.close)
    commission = lab.commission(out := tmp_path / "provisional.yaml", "--torque-share", 0.1)

    said = "\n".join(commission.stderr_lines)
    assert re.search(r"(?s)10%.*type jog.*more torque.*20%.*type jog", said)
    assert said.count("zero: hold") == 1
    wiring, truth = Calibration.load(out, robot).wiring, true_calibration(robot).wiring
    assert np.array_equal(wiring.motor_sign, truth.motor_sign)
    assert lab.limit_hits() == []


@pytest.mark.long
def test_it_is_commissioned_checked_excited_and_played(capsys, request, graphs, tmp_path):
    path = write_arm(tmp_path, "3:1", on_fault="hold")
    robot = Settings(robot=path).load_robot()
    lab = Lab("topics", tmp_path, robot=path)
    request.addfinalizer(lab.close)
    provisional, fitted = tmp_path / "provisional.yaml", tmp_path / "fitted.yaml"

    commission = lab.commission(provisional)
    assert list(commission.result()["ratios"].values()) == pytest.approx([3.0, 3.0], rel=0.1)
    with closing(Program("doctor", *lab.options, "--calibration", provisional)) as doctor:
        findings = doctor.result()
    assert findings["ok"], findings
    details = [check["detail"] for check in findings["checks"][-4:]]
    said = " ".join([*commission.stderr_lines, *lab.server.stderr_lines, *details]).lower()
    assert not [word for word in WORDS_OF_A_HUMANOID if word in said]

    graph = started(graphs(), lab, excite=True, calibration=str(provisional))
    graph.wait_for("finish")
    assert set(graph.interrupt().values()) == {0}
    reported(train, capsys, "calibrate", graph.bag, "--out", fitted)
    errors = calibration_errors(Calibration.load(fitted, robot), true_calibration(robot))
    assert np.max(errors) / 3.0 < 0.02

    graph = started(graphs(), lab, calibration=str(fitted))
    topics = [name for name, _ in graph.node.get_topic_names_and_types()]
    assert f"{graph.namespace}/joint_states" in topics
    assert not [name for name in topics if name.startswith(graph.namespace) and "imu" in name]
    assert graph.result(write_trajectory(tmp_path / "swing.csv")).joint_mae < 0.08
    assert set(graph.interrupt().values()) == {0}
    assert lab.limit_hits() == []
    assert not {"trip", "fallback"} & {kind for kind, _ in graph.events()}
    assert replay(Bag(graph.bag))["supervisor"]["first_differing_tick"] is None
