"""What becomes of an MJCF that has more than the described robot."""

import mujoco
import numpy as np
import pytest

from examples import run
from tendon_wbc.errors import MismatchError
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.mjcf import ignored_parts, load_spec

KNEE, ANKLE = "left_knee_joint", "left_ankle_pitch_joint"
PLANE = '<geom name="floor" type="plane" size="0 0 1"/>'
FINGERS = """
<body name="finger"><joint name="knuckle"/><geom type="sphere" size="0.005" mass="0.01"/>
  <site name="nail" pos="0 0 0.01"/>
  <body name="tip"><joint name="tip_joint"/><geom type="sphere" size="0.005" mass="0.01"/></body>
</body>"""


@pytest.fixture
def edited(x3, tmp_path):
    """Return a function that gives the X3 with more sections, and more elements in some bodies."""

    def edit(sections="", **bodies):
        text = x3.mjcf().read_text().replace("</mujoco>", f"{sections}</mujoco>")
        for body, elements in bodies.items():
            end = text.index(">", text.index(f'<body name="{body}"')) + 1
            text = text[:end] + elements + text[end:]
        (tmp_path / "edited.xml").write_text(text)
        return Robot(x3.description, tmp_path / "edited.xml")

    return edit


def tendons(*spans):
    """Return fixed tendons t0, t1, … over these lists of joints, each with a motor."""
    text = ""
    for index, span in enumerate(spans):
        joints = "".join(f'<joint joint="{name}" coef="0.01"/>' for name in span)
        text += f'<tendon><fixed name="t{index}">{joints}</fixed></tendon>'
        text += f'<actuator><motor tendon="t{index}"/></actuator>'
    return text


def contacts_at_rest(model):
    """Return the parameters of each contact of a robot that is 1 mm deep in the floor."""
    data = mujoco.MjData(model)
    data.qpos[2] -= 0.001
    mujoco.mj_forward(model, data)
    contact = data.contact
    return np.c_[contact.dim, contact.friction, contact.solref, contact.solimp, contact.dist]


def test_a_robot_that_collides_by_pairs_alone_has_the_same_contacts_on_our_floor(x3, tmp_path):
    spec = mujoco.MjSpec.from_file(str(x3.mjcf()))
    spec.worldbody.add_geom(name="floor", type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1])
    feet = [x3.links[foot] for foot in x3.feet]
    for index, geom in enumerate(spec.geoms):
        if geom.parent.name in feet and (geom.contype or geom.conaffinity):
            geom.name = f"sole{index}"
            friction = [0.6, 0.6, 0.02, 0.003, 0.003]
            spec.add_pair(geomname1="floor", geomname2=geom.name, friction=friction, condim=4)
        geom.contype = geom.conaffinity = 0
    expected = contacts_at_rest(spec.compile())
    (tmp_path / "pairs.xml").write_text(spec.to_xml())
    robot = Robot(x3.description, tmp_path / "pairs.xml")
    assert len(expected) >= 4
    assert contacts_at_rest(load_spec(robot).compile()) == pytest.approx(expected, abs=1e-5)
    result = run(model=str(robot.mjcf()), plant="rigid", motion=["none"], seconds=1)
    assert (result.completed, result.warnings) == (True, [])


def test_objects_go_with_their_pairs_and_sensors_and_are_named(x3, edited):
    scene = f"""
    <worldbody>{PLANE}<geom name="step" type="box" size="1 1 0.1"/>
      <body name="crate"><freejoint/><body><geom name="lid" type="sphere" size="0.1"/></body></body>
    </worldbody>
    <contact><pair geom1="heel" geom2="floor"/><pair geom1="lid" geom2="heel"/>
      <pair geom1="heel" geom2="head"/><exclude body1="crate" body2="pelvis"/></contact>
    <sensor><contact geom1="heel" geom2="floor"/></sensor>
    <equality><weld name="rope" body1="pelvis"/></equality>"""
    robot = edited(scene, left_knee_link='<geom name="heel" type="sphere" size="0.005"/>')
    model = load_spec(robot).compile()
    assert (model.nq, model.npair, model.neq) == (7 + len(x3.joints), 1, 0)
    assert ignored_parts(robot) == [
        "the MJCF's scenery is left out: step, lid",
        "the MJCF's constraints to the world are ignored: rope",
    ]


def test_a_hand_is_fixed_with_its_couplings_and_keeps_its_mass(x3, edited):
    couplings = tendons(["knuckle", "tip_joint"])
    couplings += '<equality><joint joint1="knuckle" joint2="tip_joint"/></equality>'
    couplings += f'<actuator><motor joint="{KNEE}"/></actuator>'
    robot = edited(couplings, left_elbow_link=FINGERS)
    model, plain = load_spec(robot).compile(), load_spec(x3).compile()
    assert (model.nq, model.ntendon, model.neq) == (plain.nq, 0, 0)
    assert model.body_mass.sum() == pytest.approx(plain.body_mass.sum() + 0.02)
    result = run(model=str(robot.mjcf()), motion=["none"], seconds=0.5)
    assert result.completed
    assert [note.split(": ")[-1] for note in result.warnings] == ["knuckle, tip_joint"]


def test_a_tendon_for_each_joint_gives_way_to_the_descriptions_routing(edited):
    (note,) = ignored_parts(edited(tendons([KNEE], [KNEE, ANKLE])))
    assert "motors on the tendons t0, t1 are ignored" in note


SPATIAL = """<tendon><spatial name="cord"><site site="top"/><site site="bottom"/></spatial></tendon>
<actuator><motor tendon="cord"/></actuator>"""


@pytest.mark.parametrize(
    ("sections", "bodies", "cause"),
    [
        (tendons([KNEE], [ANKLE], [KNEE, ANKLE]), {}, "motors is 3, not 2; more motors"),
        (tendons([KNEE, ANKLE]), {}, "motors is 1, not 2; passive joints"),
        (
            SPATIAL + f'<actuator><motor joint="{KNEE}"/></actuator>',
            {
                "left_hip_yaw_link": '<site name="top"/>',
                "left_knee_link": '<site name="bottom" pos="0.1 0 0"/>',
            },
            f"tendons cord drive {KNEE}, whose number of motors is 2",
        ),
        (f'<equality><joint joint1="{KNEE}" joint2="{ANKLE}"/></equality>', {}, f"ties {KNEE}"),
        (
            '<equality><connect body1="tip" body2="pelvis" anchor="0 0 0"/></equality>',
            {"left_hip_pitch_link": FINGERS},
            "ties left_hip_pitch_joint, .*knuckle, tip_joint, and passive joints",
        ),
        (
            f'<actuator><motor joint="{KNEE}"/></actuator>',
            {"left_knee_link": '<joint name="spring" axis="1 0 0" stiffness="50"/>'},
            "no actuator drives spring",
        ),
    ],
)
def test_what_would_be_simulated_as_another_machine_is_refused(edited, sections, bodies, cause):
    with pytest.raises(MismatchError, match=cause):
        load_spec(edited(sections, **bodies))


@pytest.mark.parametrize(
    ("joint", "cause"),
    [
        (f'name="{KNEE}" type="slide"', f"only hinges are supported, unlike {KNEE}"),
        ('name="knee"', f"lacks the joints {KNEE}; has the unknown joints knee"),
    ],
)
def test_a_described_joint_must_be_a_hinge_of_that_name(x3, tmp_path, joint, cause):
    (tmp_path / "other.xml").write_text(x3.mjcf().read_text().replace(f'name="{KNEE}"', joint))
    with pytest.raises(MismatchError, match=cause):
        load_spec(Robot(x3.description, tmp_path / "other.xml"))


def test_pairs_may_name_a_ground_that_only_a_scene_file_has(edited):
    heel = '<geom name="heel" type="sphere" size="0.005" contype="0" conaffinity="0"/>'
    pair = '<contact><pair geom1="heel" geom2="ground" friction="0.7 0.7"/></contact>'
    geom = load_spec(edited(pair, left_knee_link=heel)).compile().geom("heel")
    assert (geom.contype[0] != 0, geom.friction[0]) == (True, 0.7)
