"""`StaticStage`: the static map of equation 20, which is Mapping OFF, and `feedback`."""

import numpy as np
import pytest

from examples import joint_target
from tendon_wbc.control.static import StaticStage
from tendon_wbc.robot.calibration import Calibration, Origin

KNEE, ANKLE = 3, 4


@pytest.fixture
def geared(x3):
    return Calibration(x3, -2.0 * x3.routing(), np.full(28, 0.1), Origin(kind="hardware"))


def test_equation_20_with_gains_through_the_ratio(x3, geared):
    servo = StaticStage(geared).step(joint_target(x3, x3.default_pos)).servo
    assert servo.position[ANKLE] == pytest.approx(-2.0 * (-0.25 + 0.3 * 0.45) + 0.1)
    assert (servo.kp[KNEE], servo.kd[KNEE]) == (150 / 4, 1)


def test_commands_stop_at_the_limits_and_overtravel(x3, geared):
    servo = StaticStage(geared).step(joint_target(x3, np.full(28, 50.0))).servo
    assert servo.position[KNEE] == pytest.approx(-2.0 * (2.3562 + 0.5) + 0.1)


def test_feedback_adds_a_bounded_share_of_the_deflection(x3):
    nominal = Calibration.nominal(x3)
    relaxed = nominal.motor_pos(x3.default_pos)
    lead = np.zeros(28)
    lead[[KNEE, ANKLE]] = 0.1, -3.0
    command = StaticStage.feedback(nominal).step(
        joint_target(x3, x3.default_pos, motor_pos=relaxed + lead)
    )
    assert (command.servo.position - relaxed)[[0, KNEE, ANKLE]] == pytest.approx([0, 0.08, -0.4])
