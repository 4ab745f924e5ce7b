"""`tendon robot init` takes what an MJCF states, guesses the rest, and refuses by name."""

import re

import mujoco
import numpy as np
import pytest
import trimesh

from drafts import Drafter, arm
from examples import run
from tendon_wbc.excitation.trajectories import hanging_trajectories
from tendon_wbc.math import rotation
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.robot.geometry import collision_box
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.robot.self_collision import SelfCollisionCheck


@pytest.fixture
def draft(tmp_path, capsys):
    return Drafter(tmp_path, capsys)


def tendons(*rows, motor=""):
    """Return fixed tendons with these coefficients at the joints a and b, and a motor on each."""
    wraps = [
        "".join(f'<joint joint="{j}" coef="{c}"/>' for j, c in zip("ab", row, strict=True) if c)
        for row in rows
    ]
    fixed = "".join(f'<fixed name="t{k}">{wrap}</fixed>' for k, wrap in enumerate(wraps))
    motors = "".join(f'<motor tendon="t{k}" {motor}/>' for k in range(len(rows)))
    return f"<tendon>{fixed}</tendon><actuator>{motors}</actuator>"


def test_a_bare_arm_is_bolted_down_and_each_guess_is_marked_in_the_file(draft):
    robot = draft(arm())
    assert (robot.name, robot.is_fixed, robot.description.on_fault) == ("mine", True, "hold")
    assert robot.mjcf().samefile(draft.folder / "model.xml")
    assert robot.limits.T.tolist() == [[-1.4, 1.4], [-2.0, 0.5]]
    weight_when_level = 9.81 * (0.8 * 0.125 + 0.5 * 0.425)
    assert weight_when_level / robot.kp[0] == pytest.approx(0.15, rel=0.05)
    assert robot.torque[0] > 2 * weight_when_level
    marked, table = set(), ""
    for line in draft.out.read_text().splitlines():
        table = line.partition(":")[0] if line[0].isalpha() else table
        if line.endswith(" # guessed"):
            marked.add(table)
        elif match := re.fullmatch(r"  (\w+): .* # guessed: (.*)", line):
            marked |= {f"{table}.{match[1]}.{key}" for key in match[2].split(", ")}
    assert marked == draft.guessed
    assert {"drives.a.kp", "joints.b.sweep"} <= marked
    assert "joints.a.limits" not in marked


def test_what_the_file_states_is_taken_as_seen_from_the_joint(draft):
    robot = draft(
        arm("""<default><joint armature="0.02"/></default>
        <actuator><position joint="a" gear="3" kp="2" kv="0.1" forcerange="-4 4"/>
          <motor joint="b" gear="9" ctrlrange="-1 1"/></actuator>
        <keyframe><key name="other" qpos="1 0"/><key name="home" qpos="0.3 -0.7"/></keyframe>""")
    )
    assert (robot.kp[0], robot.kd[0], robot.armature[0]) == (18.0, 0.9, 0.02)
    assert (robot.torque.tolist(), robot.default_pos.tolist()) == ([12.0, 9.0], [0.3, -0.7])
    assert np.diag(robot.routing()).tolist() == [3.0, 1.0]
    assert {key for key in draft.guessed if ".a." in key} == {"drives.a.speed", "joints.a.sweep"}
    assert "joints.b.ratio" in draft.guessed


def test_gains_that_cables_cannot_bear_are_replaced_and_marked(draft):
    servos = "".join(f'<position joint="{j}" kp="4000" kv="400" forcerange="-9 9"/>' for j in "ab")
    robot = draft(arm(f'<default><joint armature="1e-6"/></default><actuator>{servos}</actuator>'))
    assert robot.kp.tolist() == [30.0, 30.0]
    assert {"drives.a.kp", "drives.a.kd", "drives.a.armature"} <= draft.guessed


@pytest.mark.parametrize(
    ("rows", "routing", "torque"),
    [
        ([(0.5, 2), (1, 0)], [[1, 0], [0.5, 2]], [50, 100]),
        ([(0.02, 0), (0.01, -0.04)], [[1, 0], [-0.25, 1]], [1, 2]),
        ([(2, 1), (1, -2)], [[2, 1], [-1, 2]], [100, 100]),
    ],
    ids=["spools", "radii", "differential"],
)
def test_fixed_tendons_give_the_routing(draft, rows, routing, torque):
    robot = draft(arm(tendons(*rows, motor='ctrlrange="-50 50"')))
    assert robot.routing() == pytest.approx(np.array(routing))
    assert robot.torque == pytest.approx(torque)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (arm(tendons((1, 1), (1, -1), (-1, 0))), "t0, t1, t2 drive a, b.*more motors than joints"),
        (arm(tendons((1, 1))), "t0 drive a, b.*passive joints"),
        (arm(tendons((1, 1), (2, 2))), "cannot move a, b independently"),
        (arm('<actuator><motor joint="a"/></actuator>'), "no actuator drives b.*--leave-out"),
        (arm('<actuator><motor joint="b"/></actuator>'), "no actuator drives a, and passive"),
        (arm('<equality><joint joint1="a" joint2="b"/></equality>'), "ties a, b"),
        (arm().replace('name="a"', 'name="a" type="slide"'), "only hinges.*unlike a"),
        (arm()[:200], "not a usable model"),
        ("<mujoco/>", "no hinge"),
        ("<sdf/>", "neither an MJCF nor a URDF"),
    ],
    ids=range(10),
)
def test_what_cannot_be_described_is_refused_by_name(draft, text, message):
    assert re.search(message, draft.refusal(text))


def test_joints_can_be_left_out_by_a_pattern(draft):
    assert "no joint matches c*; it has a, b" in draft.refusal(arm(), "--leave-out", "c*")
    assert draft(arm(), "--leave-out", "[b-z]").joints == ["a"]
    assert "fixed in place: b" in draft.notes


def test_a_draft_does_not_pass_for_a_shipped_robot(draft):
    draft.out = draft.out.with_name("x3.yaml")
    assert draft(arm()).name == "my_x3"


@pytest.mark.parametrize("name", ["arm.mjcf", "ARM.XML"])
def test_an_mjcf_may_have_another_suffix(draft, name):
    trimesh.creation.box([0.02] * 3).export(draft.folder / "tool.stl")
    text = arm('<asset><mesh file="tool.stl"/></asset>', '<geom type="mesh" mesh="tool"/>')
    assert Kinematics(draft(text, name=name)).model.nmesh == 1


def test_no_file_is_overwritten(draft):
    draft.out.parent.mkdir()
    draft.out.with_suffix(".model.xml").write_text("precious")
    assert "mine.model.xml: already exists" in draft.refusal(arm(), "--base", "floating")
    draft.out.write_text("precious")
    assert "mine.yaml: already exists" in draft.refusal(arm())


def test_names_stay_text_and_missing_ones_are_given(draft):
    text = arm().replace('name="a"', 'name="no: #é, [1]"').replace('name="b"', "")
    robot = draft(text.replace('name="lower"', ""))
    assert robot.joints == ["no: #é, [1]", "link_3_joint_1"]
    assert Kinematics(robot).model.njnt == 2


def test_an_arm_that_rises_from_its_base_is_kept_above_it(draft):
    text = arm().replace('name="mount"', 'name="mount" euler="3.14159 0 0"')
    robot = draft(text.replace('-0.25" size="0.02" mass="0.5"', '-0.9" size="0.02" mass="0.5"'))
    kinematics = Kinematics(robot)

    def lowest(poses):
        return min(kinematics.geoms(np.zeros(3), rotation.IDENTITY, q)[0][2, 2] for q in poses)

    rng = np.random.default_rng(1)
    assert lowest(rng.uniform(*robot.sweep, (300, 2))) > 1.0 > lowest([[-1.0, -1.5]])
    assert "plane of its base" in draft.out.read_text()
    assert np.ptp(robot.sweep, axis=0).min() > 0.8


def test_sweeps_avoid_the_robots_own_stand(draft):
    post = '<geom type="box" size="0.02 0.1 0.4" pos="0.15 0 -0.4"/>'
    robot = draft(arm().replace('<body name="upper"', f'{post}<body name="upper"'))
    check = SelfCollisionCheck(robot)
    assert check.first_collision(np.array([[-0.5, 0.0]]))
    assert not check.first_collision(np.random.default_rng(1).uniform(*robot.sweep, (100, 2)))
    assert robot.description.may_touch == []


def test_the_x3s_anatomy_is_found_without_its_names(draft, x3):
    text = x3.mjcf().read_text()
    swapped = re.sub("left|right", lambda side: {"left": "right", "right": "left"}[side[0]], text)
    site = '<body name="board" quat="0 1 0 0"><site name="s" quat="0 0 1 0"/></body>'
    swapped = re.sub(r'(<body name="torso_link"[^>]*>)', rf"\1{site}", swapped)
    robot = draft(swapped.replace("</mujoco>", '<sensor><gyro site="s"/></sensor></mujoco>'))
    ours, shipped = robot.description, x3.description
    assert (ours.root, ours.anchor, ours.feet) == ("pelvis", "torso_link", shipped.feet[::-1])
    assert (ours.imu.link, ours.imu.quat) == ("torso_link", (0, 0, 0, 1))
    assert ours.limbs.left_leg == shipped.limbs.right_leg
    assert ours.limbs.right_arm == shipped.limbs.left_arm
    assert set(ours.tracked_links) == set(shipped.tracked_links)
    assert sorted(map(sorted, robot.chains)) == sorted(map(sorted, x3.chains))


def test_a_humanoid_stands_flat_and_balanced_and_can_be_excited(draft, x3):
    robot = draft(x3.mjcf().read_text())
    model = Kinematics(robot).model
    data = mujoco.MjData(model)
    data.qpos[7:] = robot.default_pos
    mujoco.mj_forward(model, data)
    for foot in robot.description.feet:
        assert data.body(foot).xquat == pytest.approx(rotation.IDENTITY, abs=2e-3)
        sole = collision_box(model, data, model.body(foot).id)
        assert data.body("pelvis").subtree_com[0] == pytest.approx(sole[:, 0].mean(), abs=0.005)
    assert robot.default_pos[robot.joint_index("left_knee_joint")] == pytest.approx(0.5, abs=0.1)
    assert robot.kp[:6].tolist() == robot.kp[6:12].tolist()
    assert len(hanging_trajectories(Calibration.nominal(robot), seed=7)) == 6 * 7
    result = run(robot=str(draft.out), excite=True, plant="harsh", seconds=3)
    assert result.completed, result.reason


@pytest.mark.parametrize(("file", "joints"), [("g1.xml", 29), ("Moya01_V2.xml", 28)])
def test_vendors_humanoids_get_the_limbs_that_we_chose_by_hand(
    draft, public_data, x3, file, joints
):
    robot = draft((public_data / "robots" / file).read_text())
    assert (len(robot.joints), robot.description.limbs) == (joints, x3.description.limbs)
    assert "cannot be excited" not in draft.notes


def test_links_that_meet_at_a_joint_do_not_jam_it_across_a_link_without_a_shape(draft):
    """The shapes of `lower` and `shin` are 2 mm apart at rest, and overlap once `d` bends."""
    shin = """<body name="twist" pos="0 0 -0.1"><joint name="c" axis="0 0 1" range="-1 1"/>
      <inertial pos="0 0 0" mass="0.1" diaginertia="1e-4 1e-4 1e-4"/>
      <body name="shin" pos="0 0 -0.15"><joint name="d" axis="0 1 0" range="-0.2 2"/>
        <geom type="capsule" fromto="0 0 -0.042 0 0 -0.2" size="0.02" mass="0.3"/>
        <geom type="sphere" pos="-0.05 0 -0.03" size="0.02" mass="0.01"/>
      </body></body>"""
    robot = draft(arm(tool=shin))
    assert "lower with shin" in draft.notes
    bent = np.where(np.array(robot.joints) == "d", 2.0, 0.0)
    assert not SelfCollisionCheck(robot).gaps(bent)
