"""Each term against a value worked out by hand."""

from dataclasses import replace
from math import cos, exp, pi, sin, sqrt

import numpy as np
import pytest

from batches import recipe, tensor
from tendon_wbc.math import rotation
from tendon_wbc.math.alignment import aligned
from tendon_wbc.motion.clip import FIELDS
from tendon_wbc.signals import Frame
from tendon_wbc_training.tracking.task import terminations
from tendon_wbc_training.tracking.task.rewards import Outcome, Rewards
from tendon_wbc_training.tracking.task.tracking_state import (
    MeasuredBody,
    TrackingState,
    capture_point,
)

BASE, LEFT_FOOT, RIGHT_FOOT, TORSO, HAND = 0, 3, 6, 7, 10
PERFECT = {
    "anchor_position": 0.5, "anchor_orientation": 0.5, "anchor_linear_velocity": 1.0,
    "link_position": 1.0, "link_orientation": 1.0, "link_linear_velocity": 1.0,
    "link_angular_velocity": 1.0, "feet_position": 0.8, "base_orientation": 0.5,
    "base_linear_velocity": 0.5, "base_angular_velocity": 0.5,
    "action_smoothness": 0.0, "joint_limit": 0.0, "self_collision": 0.0,
}  # fmt: skip


def still():
    """Every link at one point, 1 m up."""
    pos, quat = np.tile([0.0, 0, 1], (1, 14, 1)), np.tile(rotation.IDENTITY, (1, 14, 1))
    return Frame(*np.zeros((2, 1, 28)), pos, quat, *np.zeros((2, 1, 14, 3)))


def changed(field, link, value):
    frame = still()
    getattr(frame, field)[0, link] = value
    return frame


def about_x(angle):
    return [cos(angle / 2), sin(angle / 2), 0, 0]


def measured(frame, com=(0, 0, 1), com_vel=(0, 0, 0)):
    frame = Frame(*(tensor(getattr(frame, name)) for name in FIELDS))
    return MeasuredBody(frame, None, None, tensor([com]), tensor([com_vel]))


def compared(x3, now, ref=None, com_vel=(0, 0, 0)):
    body, ref = measured(now, com_vel=com_vel), measured(ref or still())
    return TrackingState(x3, body, ref.frame, *aligned(ref.frame, body.frame, TORSO), lambda: ref)


def scored(x3, now, name="paper", com_vel=(0, 0, 0), ref=None, samples=10**9, **changes):
    zeros, limits = tensor(np.zeros((1, 28))), tensor([[-1.0] * 28, [1.0] * 28])
    outcome = Outcome(compared(x3, now, ref, com_vel), zeros, zeros, limits, tensor([0]))
    outcome = replace(outcome, **{key: tensor(value) for key, value in changes.items()})
    chosen = recipe(name)
    rewards = Rewards(chosen.rewards, chosen.reward_kernel, "cpu")
    values = rewards(outcome)[0] * rewards.weights(samples)
    return dict(zip(rewards.names, values.tolist(), strict=True))


def one_of_14(exponent):
    return (13 + exp(-exponent)) / 14


CASES = {
    "nothing": (still(), {}),
    "all 0.3 m aside, which alignment forgives": (
        changed("link_pos_w", slice(None), [0, 0.3, 1]),
        {"anchor_position": 0.5 / np.e},
    ),
    "all 0.15 m low, which it does not": (
        changed("link_pos_w", slice(None), [0, 0, 0.85]),
        {
            "anchor_position": 0.5 * exp(-0.25),
            "link_position": exp(-0.25),
            "feet_position": 0.8 * exp(-0.18),
        },
    ),
    "all turned by 0.4 rad": (
        changed("link_quat_w", slice(None), rotation.about_z(0.4)),
        {"anchor_orientation": 0.5 / np.e, "base_orientation": 0.5 * exp(-0.64)},
    ),
    "a foot 0.6 m ahead": (
        changed("link_pos_w", LEFT_FOOT, [0.6, 0, 1]),
        {"link_position": one_of_14(4), "feet_position": 0.8 * exp(-1.44)},
    ),
    "the torso rolled by 0.8 rad": (
        changed("link_quat_w", TORSO, about_x(0.8)),
        {"anchor_orientation": 0.5 * exp(-4), "link_orientation": one_of_14(4)},
    ),
    "a quaternion of the other sign": (changed("link_quat_w", HAND, [-1, 0, 0, 0]), {}),
    "the torso at 2 m/s": (
        changed("link_lin_vel_w", TORSO, [0, 0, 2]),
        {"anchor_linear_velocity": exp(-4), "link_linear_velocity": one_of_14(4)},
    ),
    "the base at 1 m/s": (
        changed("link_lin_vel_w", BASE, [0.6, 0.8, 0]),
        {"base_linear_velocity": 0.5 / np.e, "link_linear_velocity": one_of_14(1)},
    ),
    "the base spinning at π/2": (
        changed("link_ang_vel_w", BASE, [0, pi / 2, 0]),
        {"base_angular_velocity": 0.5 * exp(-0.25), "link_angular_velocity": one_of_14(0.25)},
    ),
    "two joints beyond their limits": (
        changed("joint_pos", [2, 5, 9], [1.1, -1.1, 0.9]),
        {"joint_limit": -20.0},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_table_1(x3, case):
    now, expected = CASES[case]
    assert scored(x3, now) == pytest.approx(PERFECT | expected, abs=1e-5)


def test_the_penalties_of_actions_and_contacts(x3):
    action = np.zeros((1, 28))
    action[0, :2] = [3.5, -3.5]
    last = np.full((1, 28), 0.5) * (action != 0)
    found = scored(x3, still(), action=action, last_action=last, self_contacts=np.array([3.0]))
    assert found == pytest.approx(PERFECT | {"action_smoothness": -7.5, "self_collision": -30})


def test_the_terms_beyond_the_paper(x3):
    now = changed("joint_pos", slice(7), 0.2)
    now.link_lin_vel_w[0, BASE] = [0.0, 0.2, 5.0]
    now.link_pos_w[0, RIGHT_FOOT, 2] += 0.08
    found = scored(x3, now, "cpu-ppo", com_vel=(0.3 * sqrt(9.81), 0, 0))
    weights = {name: term.weight for name, term in recipe().rewards.items()}
    assert {name: found[name] / weights[name] for name in found.keys() - PERFECT} == pytest.approx(
        {
            "joint_position": (21 + 7 * exp(-4)) / 28,
            "base_horizontal_velocity": exp(-1),
            "feet_height": (1 + exp(-4)) / 2,
            "balance": exp(-4),
            "foot_drag": 0,
            "base_lag": 0,
        },
        abs=1e-5,
    )


@pytest.mark.parametrize(("velocity", "lag"), [((0, 0.25), 0.3), ((0.6, 0.8), 0), ((-9, 0), 0.5)])
def test_drag_and_lag_count_only_a_shortfall_and_begin_late(x3, velocity, lag):
    ref, now = (
        changed("link_pos_w", LEFT_FOOT, [0, 0, 1.06]),
        changed("link_pos_w", RIGHT_FOOT, [0, 0, 2]),
    )
    ref.link_lin_vel_w[0, BASE], now.link_lin_vel_w[0, BASE] = [0.3, 0.4, 7], [*velocity, 0]
    late, early = (scored(x3, now, "cpu-ppo", ref=ref, samples=samples) for samples in (10**9, 0))
    terms = recipe().rewards
    for name, expected in {"foot_drag": 0.06, "base_lag": lag}.items():
        assert (late[name] / terms[name].weight, early[name]) == pytest.approx(
            (expected, 0), abs=1e-6
        )


def test_the_terms_of_the_world_model_recipe(x3):
    now = changed("joint_pos", slice(7), 1.2)
    now.link_pos_w[0, TORSO, 2] -= 0.2
    now.link_lin_vel_w[0, LEFT_FOOT] = [0.0, 1.0, 0.0]
    found, terms = scored(x3, now, "cpu", action=np.full((1, 28), 0.5)), recipe("cpu").rewards
    expected = {
        "alive": 1,
        "anchor_height": 1 / (1 + (0.2 / terms["anchor_height"].sigma) ** 2),
        "feet_velocity": (1 + 1 / (1 + terms["feet_velocity"].sigma ** -2)) / 2,
        "joint_error": 0.3,
        "joint_limit_excess": 1.4,
        "near_failure": 0.075,
        "action_size": 7,
    }
    unweighted = {name: found[name] / terms[name].weight for name in expected}
    assert unweighted == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("low", "chance"), [(0.1, 1), (0.25, 0.5), (0.4, 0)])
def test_survival_is_even_at_a_threshold(x3, low, chance):
    margins = terminations.margins(compared(x3, changed("link_pos_w", HAND, [0, 0, 1 - low])))
    assert float(terminations.survival(margins)) == pytest.approx(chance, abs=1e-3)


def test_the_capture_point_is_from_between_the_feet_and_along_the_heading(x3):
    frame = changed("link_quat_w", TORSO, rotation.about_z(pi / 2))
    frame.link_pos_w[0, [LEFT_FOOT, RIGHT_FOOT]] = [[4.0, 7, 0], [6.0, 7, 0]]
    moving = measured(frame, com=(5.1, 7, 9.81 / 4), com_vel=(0, 0.6, 9))
    assert capture_point(x3, moving)[0].tolist() == pytest.approx([0.3, -0.1], abs=1e-6)


def test_equations_8_to_11():
    """The reference faces +x with a hand ahead; the robot, elsewhere and lower, faces +y."""
    ref = changed("link_pos_w", HAND, [0.5, 0, 1.2])
    ref.link_quat_w[0, HAND] = about_x(pi / 2)
    now = changed("link_pos_w", TORSO, [3, 4, 0.7])
    now.link_quat_w[0, TORSO] = rotation.multiply(rotation.about_z(pi / 2), np.array(about_x(0.3)))
    pos, quat = aligned(ref, now, TORSO)
    assert pos[0, [TORSO, HAND]] == pytest.approx(np.array([[3, 4, 1], [3, 4.5, 1.2]]))
    assert quat[0, HAND] == pytest.approx([0.5, 0.5, 0.5, 0.5])
