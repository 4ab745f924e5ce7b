"""The URDF and TF put every link, and every shape, where MuJoCo has it."""

from dataclasses import replace
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree

import numpy as np
import pytest
import trimesh
from pytransform3d.transformations import transform_from_pq
from scipy.spatial.transform import Rotation

from awkward_robot import awkward_robot
from examples import state
from tendon_wbc import shipped
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.robot.urdf import Urdf
from tendon_wbc.signals import Frame, ReferenceCommand
from tendon_wbc.transport.frames import RobotFrames
from tendon_wbc.transport.standard_messages import typestore
from transforms import posed_by_mujoco, poses_by_mujoco, poses_by_tf, read_urdf

TOLERANCE = 1e-6
"""In m, and in the entries of a rotation matrix."""


@pytest.fixture(params=["x3", "g1", "awkward"])
def robot(request, tmp_path):
    if request.param == "g1":
        mjcf = request.getfixturevalue("public_data") / "robots" / "g1.xml"
        return Robot.load(shipped.ROBOTS.locate("g1"), mjcf)
    return request.getfixturevalue("x3") if request.param == "x3" else awkward_robot(tmp_path)


def random_pose(robot, seed):
    rng = np.random.default_rng(seed)
    quat = Rotation.random(rng=rng).as_quat(scalar_first=True)
    return rng.uniform(-2, 2, 3), quat, rng.uniform(*robot.limits)


def measured(robot, root_pos_w, root_quat_w, joint_pos):
    """Return the state that a robot in this pose reports."""
    imu = poses_by_mujoco(robot, root_pos_w, root_quat_w, joint_pos)[robot.description.imu.link]
    quat = Rotation.from_matrix(imu[:3, :3]).as_quat(scalar_first=True)
    return state(robot, 0, joint_pos=joint_pos, imu_quat_w=quat, root_pos_w=root_pos_w)


def reference(kinematics, answered, root_pos_w, root_quat_w, joint_pos):
    pos, quat = kinematics.links(root_pos_w, root_quat_w, joint_pos)
    frame = Frame(joint_pos, 0 * joint_pos, pos, quat, 0 * pos, 0 * pos)
    return ReferenceCommand(answered, frame, quat[0], in_clip=True, playing=True)


def decoded(*messages):
    return [
        typestore().deserialize_cdr(data, "tf2_msgs/msg/TFMessage") for data in messages if data
    ]


def test_tf_and_a_urdf_reader_agree_with_mujoco(robot):
    kinematics = Kinematics(robot)
    frames, worst = RobotFrames(kinematics, "/lab/a"), 0.0
    for seed in range(5):
        pose, wanted = random_pose(robot, seed), random_pose(robot, seed + 100)
        now = measured(robot, *pose)
        command = reference(kinematics, now, *wanted)
        by_tf = poses_by_tf(
            *decoded(frames.fixed(), frames.measured(now), frames.reference(command))
        )
        assert by_tf["lab/a/floor_below_robot"][:3, 3] == pytest.approx([*pose[0][:2], 0])
        beside = [pose[0][0], pose[0][1] + 1, wanted[0][2]]
        for tree, (pos, quat, joint_pos) in {"": pose, "reference/": (beside, *wanted[1:])}.items():
            urdf, prefix = frames.descriptions()[f"{tree}robot_description"], f"lab/a/{tree}"
            reader = read_urdf(urdf, robot.joints, joint_pos)
            root, root_pose = prefix + robot.description.root, transform_from_pq([*pos, *quat])
            links = [link.get("name") for link in ElementTree.fromstring(urdf).iter("link")]
            by_urdf = {link: root_pose @ reader.get_transform(link, root) for link in links}
            errors = [by_urdf[link] - by_tf[link] for link in links]
            for body, expected in poses_by_mujoco(robot, pos, quat, joint_pos).items():
                errors += [by_urdf[prefix + body] - expected, by_tf[prefix + body] - expected]
            worst = max(worst, np.abs(errors).max())
    assert worst < TOLERANCE


def placement(visual):
    """Return the rotation and the position of a visual in its link."""
    xyz, rpy = (np.array(visual.find("origin").get(key).split(), float) for key in ("xyz", "rpy"))
    return Rotation.from_euler("xyz", rpy), xyz


def test_shapes_are_drawn_where_mujoco_has_them(tmp_path):
    robot = awkward_robot(tmp_path)
    document = ElementTree.fromstring(Urdf(robot).xml())
    visuals = {link.get("name"): link.findall("visual") for link in document.iter("link")}
    shapes = {link: [v.find("geometry")[0] for v in found] for link, found in visuals.items()}
    assert {link: [shape.tag for shape in found] for link, found in shapes.items() if found} == {
        "base": ["box"],
        "thigh": ["cylinder", "sphere", "sphere"],
        "body_3": ["mesh"],
        "shin & <foot>": ["cylinder"],
        "hip_a_frame": ["box"],
    }
    assert shapes["base"][0].attrib == {"size": "0.2 0.4 0.1"}
    assert visuals["base"][0].find("material/color").get("rgba") == "1 0 0 1"
    assert shapes["thigh"][0].attrib == {"radius": "0.03", "length": "0.3"}
    (turn, centre), *ends = map(placement, visuals["thigh"])
    assert [*np.abs(turn.apply([0, 0, 1])), *centre] == pytest.approx(
        [1, 0, 0, 0.15, 0, 0], abs=1e-9
    )
    assert sorted(end[0] for _, end in ends) == pytest.approx([0, 0.3])

    (mesh,), (turn, xyz) = shapes["body_3"], placement(visuals["body_3"][0])
    corners = trimesh.load_mesh(unquote(urlparse(mesh.get("filename")).path)).vertices
    drawn = turn.apply(corners * np.array(mesh.get("scale").split(), float)) + xyz
    model, _ = posed_by_mujoco(robot, *random_pose(robot, 0))
    geom = model.geom(model.body_geomadr[3])
    geom_turn = Rotation.from_quat(geom.quat, scalar_first=True)
    vertices = model.mesh_vert[model.mesh("wedge").vertadr[0] :][:4].astype(float)
    assert np.sort(drawn, 0) == pytest.approx(
        np.sort(geom_turn.apply(vertices) + geom.pos, 0), abs=1e-6
    )

    limit = document.find("joint[@name='knee']/limit").attrib
    assert limit == {"lower": "-2", "upper": "3", "effort": "7", "velocity": "20"}


def test_a_robot_without_a_position_stands_on_the_floor_at_the_origin(x3, kinematics):
    frames = RobotFrames(kinematics, "/")
    now = replace(state(x3, 0, joint_pos=np.zeros(len(x3.joints))), time_ns=12_500_000_000)
    (message,) = decoded(frames.measured(now))
    assert {(t.header.stamp.sec, t.header.stamp.nanosec) for t in message.transforms} == {(12, 5e8)}
    poses = poses_by_tf(message)
    assert poses["pelvis"][:2, 3] == pytest.approx([0, 0])
    sole_depth = 0.0125 + 0.015  # The centre and the half height of the foot's box.
    assert poses["left_ankle_roll_link"][2, 3] == pytest.approx(sole_depth, abs=1e-4)


@pytest.mark.parametrize(
    "changes",
    [
        {"imu_quat_w": np.zeros(4)},
        {"imu_quat_w": np.full(4, np.nan)},
        {"root_pos_w": np.full(3, np.inf)},
    ],
)
def test_a_failed_sensor_gives_no_transforms(x3, kinematics, changes):
    assert RobotFrames(kinematics, "/").measured(state(x3, 0, **changes)) is None
