"""`SelfCollisionCheck`, which keeps an excitation from driving one limb into another."""

import re

import mujoco
import numpy as np
import pytest

from tendon_wbc.errors import MismatchError
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.self_collision import SelfCollisionCheck
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.settings import Settings


def test_clearance_is_measured_before_parts_touch(x3):
    """Against MuJoCo's part distance, as the legs close."""
    clearance = SelfCollisionCheck(x3)
    robot = resolve(Settings(plant="rigid")).build_simulated_robot()
    model, data = robot.model, robot.data
    sides = [
        [g for g in range(model.ngeom) if model.body(model.geom_bodyid[g]).name.startswith(names)]
        for names in (("left_knee", "left_ankle"), ("right_knee", "right_ankle"))
    ]
    verdicts = []
    for roll in np.linspace(0.0, 0.2, 21):
        pose = x3.default_pos + roll * (np.eye(28)[7] - np.eye(28)[1])
        data.qpos[[model.joint(name).qposadr[0] for name in x3.joints]] = pose
        mujoco.mj_kinematics(model, data)
        gap = min(
            mujoco.mj_geomDistance(model, data, a, b, 1, None) for a in sides[0] for b in sides[1]
        )
        verdicts.append(clearance.first_collision(pose[None]) is not None)
        assert verdicts[-1] == (gap < 0.018)
    assert set(verdicts) == {False, True}


def test_a_model_that_collides_only_with_the_floor_is_checked_too(x3, tmp_path):
    spec = mujoco.MjSpec.from_file(str(x3.mjcf()))
    for geom in spec.geoms:
        geom.contype, geom.conaffinity = int(bool(geom.contype or geom.conaffinity)), 0
    (tmp_path / "robot.xml").write_text(spec.to_xml())
    clearance = SelfCollisionCheck(Robot(x3.description, tmp_path / "robot.xml"))
    crossed = x3.default_pos + 0.2 * (np.eye(28)[7] - np.eye(28)[1])
    assert clearance.first_collision(x3.default_pos[None]) is None
    assert clearance.first_collision(crossed[None])


def with_may_touch(x3, pairs):
    return Robot(x3.description.model_copy(update={"may_touch": pairs}), x3.mjcf())


def test_the_remedy_that_a_message_names_exempts_that_pair_alone(x3):
    crossed = x3.default_pos + 0.2 * (np.eye(28)[7] - np.eye(28)[1])
    exempt = []
    while message := SelfCollisionCheck(with_may_touch(x3, exempt)).first_collision(crossed[None]):
        first, second = re.search(
            r"add \[(\w+), (\w+)\] to the robot's `may_touch`", message
        ).groups()
        assert (second, first) not in exempt
        exempt.append((second, first))
    assert len(exempt) > 1


def test_may_touch_must_name_links(x3):
    with pytest.raises(MismatchError, match=r"lacks the links pelvs that `may_touch`.*has pelvis"):
        SelfCollisionCheck(with_may_touch(x3, [("pelvs", "torso_link")]))
