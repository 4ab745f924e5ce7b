"""`TrackingEvaluator`: the errors of equation 36, and the causes of failure."""

from dataclasses import replace

import numpy as np
import pytest

from examples import state
from tendon_wbc.evaluation.tracking import TrackingEvaluator
from tendon_wbc.math import rotation
from tendon_wbc.motion import clip
from tendon_wbc.signals import ReferenceCommand


@pytest.fixture(scope="module")
def standing(x3, kinematics):
    return clip.standing(kinematics, x3.default_pos)


def evaluated(x3, kinematics, frame, *changes):
    """Return an evaluator that has scored one tick against the frame for each change of state."""
    evaluator = TrackingEvaluator(kinematics)
    for tick, change in enumerate(changes):
        plant_state = state(x3, tick, **({"root_pos_w": frame.link_pos_w[x3.root]} | change))
        anchor = kinematics.measured_links(plant_state.sensors)[1][x3.anchor]
        evaluator.update(ReferenceCommand(plant_state, frame, anchor, in_clip=True, playing=True))
    return evaluator


def test_equation_36_and_the_torso_error(x3, kinematics, standing):
    bent = x3.default_pos.copy()
    bent[x3.joints.index("waist_yaw_joint")] = 0.28
    errors = evaluated(x3, kinematics, standing[0], {}, {"joint_pos": bent}).errors()
    assert errors.joint_mae == pytest.approx(0.005)
    assert errors.torso_error_deg == pytest.approx(np.degrees(0.14))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"root_pos_w": np.array([0, 0, 0.5])}, "torso_link left the reference's height"),
        ({"imu_quat_w": rotation.from_vector(np.array([0, 0.9, 0]))}, "torso_link tilted"),
        ({"mode": "fault"}, "went to fault"),
        ({"fallback": True}, "fell back"),
    ],
)
def test_failures_stick_and_end_the_scoring(x3, kinematics, standing, change, cause):
    evaluator = evaluated(
        x3, kinematics, standing[0], {}, change, {"joint_pos": x3.default_pos + 0.1}
    )
    assert cause in evaluator.failure
    assert evaluator.errors().joint_mae == 0


def test_a_foot_at_the_wrong_height_fails(x3, kinematics, standing):
    raised = standing[0].link_pos_w.copy()
    raised[x3.feet[0], 2] += 0.3
    evaluator = evaluated(x3, kinematics, replace(standing[0], link_pos_w=raised), {})
    assert "left_ankle_roll_link" in evaluator.failure
