"""Robot descriptions, their MJCF models and their kinematics."""

from pathlib import Path

import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from examples import edited_x3, sensors
from tendon_wbc import shipped
from tendon_wbc.errors import InputError
from tendon_wbc.math import rotation
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.robot.mjcf import load_spec

KNEE = "left_knee_joint"


def test_the_x3_has_the_papers_figures(x3, kinematics):
    model = load_spec(x3).compile()
    assert (len(x3.joints), len(x3.links)) == (28, 14)
    assert model.body_mass.sum() == pytest.approx(28.4, abs=0.1)
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    height = data.geom("head").xpos[2] + model.geom("head").size.sum()
    assert height == pytest.approx(1.68, abs=0.01)
    assert kinematics.resting_height(rotation.IDENTITY, np.zeros(28)) == pytest.approx(0.7915)


def test_our_x3_moves_like_the_public_model(x3, kinematics, public_data):
    public = Kinematics(Robot(x3.description, public_data / "robots" / "Moya01_V2.xml"))
    for pose in np.random.default_rng(0).uniform(*x3.limits, (20, 28)):
        pos, quat = kinematics.links(np.zeros(3), rotation.IDENTITY, pose)
        public_pos, public_quat = public.links(np.zeros(3), rotation.IDENTITY, pose)
        assert np.abs(pos - public_pos).max() < 0.003
        assert rotation.angle(quat, public_quat).max() < 1e-6


def test_the_g1_loads_without_its_meshes(public_data):
    g1 = Robot.load(shipped.ROBOTS.locate("g1"), public_data / "robots" / "g1.xml")
    assert load_spec(g1).compile().body_mass.sum() == pytest.approx(33.3, abs=0.1)


def test_link_indices_agree_with_names_in_the_model(x3, kinematics):
    model = load_spec(x3).compile()
    data = mujoco.MjData(model)
    for name, angle in zip(x3.joints, x3.default_pos, strict=True):
        data.joint(name).qpos = angle
    mujoco.mj_kinematics(model, data)
    pos, _ = kinematics.links(data.body("pelvis").xpos, rotation.IDENTITY, x3.default_pos)
    assert pos == pytest.approx(np.array([data.body(name).xpos for name in x3.links]))


def test_the_anchor_comes_through_a_twisted_waist(x3, kinematics):
    pose = x3.default_pos.copy()
    pose[[x3.joints.index("waist_roll_joint"), x3.joints.index("waist_yaw_joint")]] = 0.3, -0.9
    pelvis = Rotation.from_euler("ZYX", [2.0, 0.2, -0.1])
    measured = sensors(x3, joint_pos=pose, imu_quat_w=pelvis.as_quat(scalar_first=True))
    torso = kinematics.measured_links(measured)[1][x3.anchor]
    expected = pelvis * Rotation.from_euler("XZ", [0.3, -0.9])
    assert rotation.matrix(torso) == pytest.approx(expected.as_matrix())


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda r: r["joints"][KNEE].update(limits=[0, 135]), "in radians"),
        (lambda r: r["joints"][KNEE].update(limits=[2, 0]), "limits .* lower one first"),
        (lambda r: r["joints"][KNEE].update(sweep=[1, 0.5]), "sweep .* lower one first"),
        (lambda r: r["joints"][KNEE].update(sweep=[0, 3]), "sweep must be inside the limits"),
        (lambda r: r["joints"][KNEE].update(drive="kne"), "no drive kne; have hip_pitch"),
        (lambda r: r["joints"][KNEE].update(motor="right_knee_joint"), "passive joints are not"),
        (lambda r: r["chains"].pop("waist"), "lacks the joints waist_roll_joint, waist_yaw_joint"),
        (lambda r: r["chains"]["waist"].update(coupling={KNEE: {}}), "joints of its chain"),
        (lambda r: r["tracked_links"].append("tail"), "lacks the links tail"),
        (lambda r: r.update(model="absent.xml"), "absent.xml: no such MJCF"),
    ],
)
def test_a_wrong_description_is_named(tmp_path, edit, cause):
    with pytest.raises(InputError, match=cause):
        load_spec(Robot.load(Path(edited_x3(tmp_path, edit))))


def with_edited_mjcf(x3, tmp_path, *replacements):
    text = x3.mjcf().read_text()
    for old, new in replacements:
        text = text.replace(old, new, 1)
    (tmp_path / "other.xml").write_text(text)
    return Robot(x3.description, tmp_path / "other.xml")


def test_a_missing_mesh_matters_only_if_it_collides(x3, tmp_path):
    asset = ("<asset>", '<asset><mesh file="hull.stl"/>')
    geom = '<geom type="mesh" mesh="hull" {}/><freejoint'
    load_spec(with_edited_mjcf(x3, tmp_path, asset, ("<freejoint", geom.format('class="cover"'))))
    with pytest.raises(InputError, match=r"hull\.stl is missing, and pelvis needs it for contact"):
        load_spec(with_edited_mjcf(x3, tmp_path, asset, ("<freejoint", geom.format(""))))


def test_a_vendors_scene_is_dropped_and_its_degrees_do_not_leak(x3, tmp_path):
    scene = '<geom type="plane" size="1 1 1"/></worldbody>'
    scene += f'<actuator><motor joint="{KNEE}"/></actuator><keyframe><key/></keyframe>'
    robot = with_edited_mjcf(x3, tmp_path, ("</worldbody>", scene), ("radian", "degree"))
    model = load_spec(robot).compile()
    assert (model.nu, model.nkey, model.body("world").geomnum[0]) == (0, 0, 1)
    assert model.joint(KNEE).range == pytest.approx([-0.0175, 2.3562])
