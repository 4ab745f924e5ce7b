"""`tendon robot init` on URDFs as ROS packages have them."""

import re
import shutil

import numpy as np
import pytest
import trimesh

from drafts import Drafter
from tendon_wbc.excitation.trajectories import hanging_trajectories
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.robot.urdf import Urdf

SIZE = (0.04, 0.06, 0.2)
BOX = '<box size="0.04 0.06 0.2"/>'
IN_PACKAGE = "checkout-main/urdf/arm.urdf"


@pytest.fixture
def draft(tmp_path, capsys):
    return Drafter(tmp_path, capsys)


def link(name, shape=BOX, mass=1.0):
    """Return a link with the inertia of a box of `SIZE`, and a visual mesh that does not exist."""
    xx, yy, zz = mass * (np.square(SIZE).sum() - np.square(SIZE)) / 12
    origin = '<origin xyz="0 0 -0.15"/>'
    return f"""<link name="{name}">
      <inertial>{origin}<mass value="{mass}"/>
        <inertia ixx="{xx}" iyy="{yy}" izz="{zz}" ixy="0" ixz="0" iyz="0"/></inertial>
      <visual><geometry><mesh filename="package://arm/visual/{name}.dae"/></geometry></visual>
      <collision>{origin}<geometry>{shape}</geometry></collision></link>"""


def joint(name, parent, child, kind="revolute", more="", effort=20):
    limits = "" if kind == "continuous" else 'lower="-1" upper="1.5"'
    return f"""<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>
      <origin xyz="0 0 -0.3"/><axis xyz="0 1 0"/>
      <limit {limits} effort="{effort}" velocity="3.5"/>{more}</joint>"""


def urdf(shape=BOX, more="", **elbow):
    return f"""\ufeff<?xml version="1.0"?><!-- made -- by hand -->
    <robot name="arm" xmlns:xacro="http://www.ros.org/wiki/xacro">
      {link("base")}{link("upper")}{link("lower", shape)}
      {joint("shoulder", "base", "upper")}{joint("elbow", "upper", "lower", **elbow)}{more}
      <gazebo><sensor:camera name="${{unexpanded}}"/></gazebo></robot>"""


def test_limits_efforts_and_speeds_are_taken_and_a_continuous_joint_gets_limits(draft):
    robot = draft(urdf(kind="continuous", effort=0), name=IN_PACKAGE)
    assert (robot.is_fixed, robot.mjcf().name) == (True, "mine.model.xml")
    assert pytest.approx(np.array([[-1, 1.5], [-np.pi, np.pi]]), abs=1e-4) == robot.limits.T
    assert (robot.torque[0], robot.speed.tolist()) == (20.0, [3.5, 3.5])
    assert {"base", "joints.elbow.limits", "drives.elbow.torque"} <= draft.guessed
    assert not {"drives.shoulder.torque", "drives.shoulder.speed"} & draft.guessed


def test_an_effort_beyond_all_reason_is_not_believed(draft):
    assert draft(urdf(effort=50000)).torque[1] < 50
    assert "elbow are far above any load" in draft.notes


@pytest.mark.parametrize(
    "address", ["package://arm/meshes/l.stl", "package://arm/meshes/l.dae", "../meshes/l.stl"]
)
def test_meshes_are_found_in_the_package_and_move_with_the_description(draft, address):
    meshes = draft.folder / "checkout-main" / "meshes"
    meshes.mkdir(parents=True)
    trimesh.creation.box(1000 * np.array(SIZE)).export(meshes / "l.stl")
    draft(urdf(f'<mesh filename="{address}" scale="0.001 0.001 0.001"/>'), name=IN_PACKAGE)
    moved = draft.folder / "moved"
    for folder in ("checkout-main", "out"):
        shutil.move(draft.folder / folder, moved / folder)
    model = Kinematics(Robot.load(moved / "out" / "mine.yaml")).model
    assert (model.nmesh, draft.notes) == (1, "")
    assert np.sort(np.ptp(model.mesh_vert, axis=0)) == pytest.approx(SIZE)


@pytest.mark.parametrize("content", [None, "solid text\nendsolid text\n"])
def test_a_link_whose_mesh_cannot_be_read_becomes_a_box_of_its_inertia(draft, content):
    if content:
        (draft.folder / "l.stl").write_text(content)
    model = Kinematics(draft(urdf('<mesh filename="l.stl"/>'))).model
    box = model.geom(model.body("lower").geomadr[0])
    turn = trimesh.transformations.quaternion_matrix(box.quat)[:3, :3]
    assert [*2 * np.abs(turn) @ box.size, *box.pos] == pytest.approx([*SIZE, 0, 0, -0.15], abs=1e-5)
    assert "collision meshes of lower" in draft.notes


def test_a_gripper_with_a_mimic_joint_is_fixed_in_place(draft):
    fingers = link("one", mass=0.01) + link("two", mass=0.01) + joint("grip", "lower", "one")
    fingers += joint("follow", "lower", "two", more='<mimic joint="grip" multiplier="-1"/>')
    assert draft(urdf(more=fingers)).joints == ["shoulder", "elbow"]
    assert "fixed in place: grip, follow" in draft.notes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (urdf().replace("</joint>", '<mimic joint="elbow"/></joint>', 1), "mimic.*shoulder, elbow"),
        (urdf(more='<xacro:include filename="hand.xacro"/>'), "xacro template"),
        (urdf(effort="${torque}"), "xacro expressions"),
        (urdf(kind="prismatic"), "only hinges.*elbow"),
        (urdf()[:-3], "not valid XML"),
        (urdf(more=joint("loose", "lower", "absent")), "not a usable model"),
    ],
    ids=range(6),
)
def test_what_cannot_be_described_is_refused_by_name(draft, text, message):
    assert re.search(message, draft.refusal(text, name="arm.urdf"))


@pytest.mark.parametrize("declaration", ["", '<?xml version="1.0"?>'])
def test_an_xml_error_below_a_licence_has_its_own_line_number(draft, declaration):
    text = f'<!-- A licence\nof two lines -->\n{declaration}<robot name="arm">\n</link>'
    assert "mismatched tag: line 4," in draft.refusal(text, name="arm.urdf")


@pytest.mark.parametrize("options", [(), ("--base", "fixed")])
def test_a_urdf_with_legs_floats_unless_told_otherwise(draft, x3, options):
    inertial = re.search(r"(?s)<inertial>.*</inertial>", link("any", mass=0.2))[0]
    text = re.sub(r'(<link name="[^"]*">)', rf"\1{inertial}", Urdf(x3).xml())
    robot = draft(text.replace("0 0 -0.15", "0 0 -0.01"), *options)
    assert robot.description.feet == ([] if options else x3.description.feet)
    assert Kinematics(robot).model.nv == len(x3.joints) + (0 if options else 6)
    assert "no collision shapes" in draft.notes


def test_excitation_keeps_to_a_slow_joints_speed(draft):
    robot = draft(urdf().replace('velocity="3.5"', 'velocity="0.6"'))
    sines = hanging_trajectories(Calibration.nominal(robot), seed=0)
    speeds = [np.hypot(each.sine, each.cosine) * 2 * np.pi / each.period for each in sines]
    assert 0.4 < np.max(speeds) <= 0.6
