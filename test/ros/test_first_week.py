"""From a robot of unknown signs and zeros to Mapping ON, over each protocol, as the docs say."""

import numpy as np
import pytest

from examples import reported
from lab import Lab, calibration_errors, true_calibration
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc_training.cli.main import main as train

SUCCEEDED = 4


class Week:
    """An operator's sessions with the lab's robot, each in a new graph."""

    def __init__(self, lab, graphs):
        self.lab, self._graphs = lab, graphs

    def start(self, **options):
        """Start a graph, let the limp limbs come to hang, and hold until the preflight passes."""
        self.graph = self._graphs()
        self.graph.start_process_per_node(lockstep=True, **self.lab.settings, **options)
        self.graph.wait_ticks(1)
        self.graph.enter("limp")
        self.lab.do("release")
        assert not any(
            command.servo.kp.any() or command.servo.kd.any() for command in self.graph.applied
        )
        self.graph.enter("hold")
        self.graph.wait_for("checked")

    def balance(self):
        self.lab.do("lower")
        self.graph.enter("active")
        self.lab.do("slack")

    def hoist(self):
        self.lab.server.type("hoist")
        self.graph.enter("hold")
        self.lab.server.expect("done: hoist")

    def end(self):
        """End the session, check that nothing tripped, and return its bag."""
        self.graph.enter("limp")
        assert set(self.graph.interrupt().values()) == {0}
        assert not {"trip", "fallback"} & {kind for kind, _ in self.graph.events()}
        return self.graph.bag


@pytest.mark.long
@pytest.mark.parametrize("protocol", ["droidup", "topics"])
def test_the_first_week(capsys, request, graphs, tmp_path, x3, protocol):
    whole = request.config.getoption("--whole-week")
    week = Week(lab := Lab(protocol, tmp_path), graphs)
    request.addfinalizer(lab.close)
    truth = true_calibration(x3)
    provisional, first, final = (tmp_path / f"{name}.yaml" for name in ("jog", "first", "final"))

    assert lab.commission(provisional).result()["origin"] == "rehearsal"
    commissioned = Calibration.load(provisional, x3)
    assert np.array_equal(commissioned.wiring.joint_sign, truth.wiring.joint_sign)
    assert np.array_equal(commissioned.wiring.motor_sign, truth.wiring.motor_sign)

    week.start(excite=True, calibration=str(provisional))
    week.graph.enter("active")
    week.graph.wait_for("excited", count=42 if whole else 28)
    week.graph.enter("hold")
    week.graph.wait_ticks(100)
    bags = [week.end()]
    reported(train, capsys, "calibrate", *bags, "--out", first)

    week.start(excite=True, loaded=True, policy="x3", calibration=str(first))
    week.balance()
    week.graph.wait_for("excited", count=30 if whole else 12)
    week.hoist()
    bags.append(week.end())
    reported(train, capsys, "calibrate", *bags, "--out", final)
    ratio, angle = calibration_errors(Calibration.load(final, x3), truth)
    steps = 1000 if whole else 400
    reported(train, capsys, "mapper", "fit", *bags, "--out", tmp_path / "m", "--steps", steps)

    week.start(policy="x3", calibration=str(final), mapper=str(tmp_path / "m"), mapping="on")
    week.balance()
    week.graph.wait_ticks(100)
    played = week.graph.answer(week.graph.play("dance").get_result_async())
    week.graph.wait_ticks(100)
    week.hoist()
    week.end()
    with capsys.disabled():
        print(
            f"\n{protocol}: ratio {ratio:.4f}, angle {angle:.4f}, MAE {played.result.joint_mae:.4f}"
        )
    assert lab.limit_hits() == []
    assert (ratio < 0.01, angle < 0.01) == (True, True)
    assert (played.status, played.result.joint_mae < 0.045) == (SUCCEEDED, True)
    assert "stale" not in {kind for kind, _ in week.graph.events()}
