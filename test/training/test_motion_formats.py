"""Motion files as other programs write them: names, orders, containers and stray frames."""

import pickle
from pathlib import Path

import joblib
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import motion_files
from examples import edited_x3
from tendon_wbc import shipped
from tendon_wbc.errors import InputError
from tendon_wbc.math import rotation
from tendon_wbc.motion import clip
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc_training.export.importers.motion import read_motion
from tendon_wbc_training.motions.convert import MotionConverter
from tendon_wbc_training.motions.formats import robot_files, robot_identity
from tendon_wbc_training.motions.formats.pickles import read_plain_pickle
from tendon_wbc_training.motions.reading import ReadOptions
from tendon_wbc_training.motions.skeleton import load_skeletons

SKELETONS = load_skeletons()
G1_JOINTS = motion_files.g1_joints()
NO_WRISTS = [name for name in G1_JOINTS if "wrist" not in name]
LOCKED = ("waist_roll", "waist_pitch", "wrist_pitch", "wrist_yaw")
UNITREE_23 = [name for name in G1_JOINTS if not any(part in name for part in LOCKED)]


@pytest.fixture
def read(kinematics):
    """A function that reads a file at 30 fps, with any other options, and does not retarget it."""

    def read(path, **options):
        reading = ReadOptions(**{"fps": 30} | options)
        return MotionConverter(kinematics, SKELETONS, reading).read(path)

    return read


def assert_same_body(actual, expected):
    for name in ("legs", "arms", "toes", "pelvis_quat", "chest_quat"):
        values = getattr(expected.motion.body, name)
        assert getattr(actual.motion.body, name) == pytest.approx(values, abs=1e-5)


def g1_walk(heading_deg=30, joints=G1_JOINTS):
    """Return the G1's root positions, xyzw quaternions and these joints' angles, at a heading."""
    root, _, angles = motion_files.g1_motion()
    turn = Rotation.from_euler("z", np.radians(heading_deg) - 0.8)
    quat = np.tile(Rotation.from_euler("z", heading_deg, degrees=True).as_quat(), (len(root), 1))
    return turn.apply(root), quat, angles[:, [G1_JOINTS.index(name) for name in joints]]


def write_csv(path, *columns, header=()):
    np.savetxt(path, np.column_stack(columns), delimiter=",", header=",".join(header), comments="")
    return path


@pytest.fixture
def control(read, tmp_path):
    """The G1's walk, as it is read from Unitree's CSV."""
    return read(write_csv(tmp_path / "control.csv", *g1_walk()))


def bone_names(pelvis, chest, sides, *limbs):
    """Return new names for the test figure's bones. `limbs` are patterns for a side's six."""
    names = {"Hips": pelvis, "Spine": chest}
    for ours, side in zip(("Left", "Right"), sides, strict=True):
        for bone, name in zip(
            ("UpLeg", "Leg", "Foot", "Arm", "ForeArm", "Hand"), limbs, strict=True
        ):
            names[ours + bone] = name.format(side)
    return names


def prefixed(prefix, names):
    return {bone: prefix + name for bone, name in names.items()}


SIDES = ("Left", "Right")
ARMS = ("{}Arm", "{}ForeArm", "{}Hand")
MOTIONBUILDER = bone_names("Hips", "Spine", SIDES, "{}UpLeg", "{}Leg", "{}Foot", *ARMS)
BANDAI = "UpperLeg_{} LowerLeg_{} Foot_{} UpperArm_{} LowerArm_{} Hand_{}"
MOCOPI = "{}_up_leg {}_low_leg {}_foot {}_up_arm {}_low_arm {}_hand"
CREATOR = "{}_Thigh {}_Calf {}_Foot {}_Upperarm {}_Forearm {}_Hand"
NAMINGS = {
    "soma": bone_names("Hips", "Chest", SIDES, "{}Leg", "{}Shin", "{}Foot", *ARMS),
    "rokoko": bone_names("Hips", "Spine4", SIDES, "{}Thigh", "{}Shin", "{}Foot", *ARMS),
    "bandai": bone_names("Hips", "Chest", "LR", *BANDAI.split()),
    "mocopi": bone_names("root", "torso_7", "lr", *MOCOPI.split()),
    "creator": prefixed("CC_Base_", bone_names("Hip", "Spine02", "LR", *CREATOR.split())),
    "underscore": prefixed("Actor_1_", MOTIONBUILDER),
    "no separator": prefixed("mixamorig", MOTIONBUILDER),
}


@pytest.mark.parametrize("naming", NAMINGS)
def test_every_naming_of_the_bones_gives_the_same_body(read, tmp_path, naming):
    renamed = read(motion_files.write_bvh(tmp_path / "a.bvh", names=NAMINGS[naming]))
    assert_same_body(renamed, read(motion_files.write_bvh(tmp_path / "b.bvh")))


def test_a_bvh_with_one_row_more_than_it_says_keeps_them_all(read, tmp_path):
    path = motion_files.write_bvh(tmp_path / "a.bvh")
    expected = read(path)
    path.write_text(path.read_text().replace("Frames: 145", "Frames: 144"))
    assert_same_body(read(path), expected)


def test_a_rate_can_be_forced_even_where_the_stated_one_is_unusable(read, tmp_path):
    path = motion_files.write_bvh(tmp_path / "a.bvh")
    expected = read(path)
    path.write_text(path.read_text().replace("Time: 0.0166666667", "Time: 0"))
    with pytest.raises(InputError, match="0 fps is outside"):
        read(path)
    assert read(path, force_fps=expected.frames.fps).frames.sha256 == expected.frames.sha256


@pytest.mark.parametrize("heading", [0, 90, 170, 180])
def test_wxyz_is_refused_at_any_heading_unless_it_is_asked_for(read, tmp_path, heading):
    root, quat, joints = g1_walk(heading)
    expected = read(write_csv(tmp_path / "xyzw.csv", root, quat, joints))
    path = write_csv(tmp_path / "wxyz.csv", root, np.roll(quat, 1, axis=1), joints)
    with pytest.raises(InputError, match=r"(floor|slides.*); give --quaternion wxyz"):
        read(path)
    parsed = read(path, quaternion="wxyz")
    assert_same_body(parsed, expected)
    assert parsed.warnings == expected.warnings == []


def test_an_order_that_the_motion_cannot_show_is_said_to_be_assumed(read, tmp_path):
    standing = [np.tile(values[0], (30, 1)) for values in g1_walk(0)]
    path = write_csv(tmp_path / "a.csv", *standing)
    (warning,) = read(path).warnings
    assert "assumed to be xyzw" in warning
    assert read(path, quaternion="xyzw").warnings == []


def test_an_order_that_is_asked_for_wins_over_the_feet_but_not_over_a_header(read, tmp_path):
    path = write_csv(tmp_path / "a.csv", *g1_walk(0))
    assert "they look like xyzw" in read(path, quaternion="wxyz").warnings[0]
    write_csv(path, *g1_walk(0), header=["x", "y", "z", "qx", "qy", "qz", "qw", *G1_JOINTS])
    parsed = read(path, quaternion="wxyz")
    assert "--quaternion was ignored" in parsed.warnings[0]
    assert_same_body(parsed, read(path))


@pytest.mark.parametrize(
    "root",
    [
        "x y z qx qy qz qw",
        "x y z x_quat y_quat z_quat w_quat",
        "px py pz rx ry rz rw",
        "root_pos_w_x root_pos_w_y root_pos_w_z root_quat_w_x root_quat_w_y root_quat_w_z "
        "root_quat_w_w",
        "X(m) Y(m) Z(m) orientation.x orientation.y orientation.z orientation.w",
        "base_pos_0 base_pos_1 base_pos_2 root_rot[0] root_rot[1] root_rot[2] root_rot[3]",
    ],
)
def test_columns_are_read_by_name_in_any_order(read, control, tmp_path, root):
    values = np.column_stack(g1_walk())
    header = np.array([*root.split(), *G1_JOINTS])
    order = np.random.default_rng(0).permutation(len(header))
    parsed = read(write_csv(tmp_path / "a.csv", values[:, order], header=header[order]))
    assert_same_body(parsed, control)
    assert parsed.frames == control.frames


def test_a_column_of_times_states_the_rate(read, control, tmp_path):
    times = np.round(np.arange(73) / 30, 3)
    header = ["time (s)", "x", "y", "z", "qx", "qy", "qz", "qw", *G1_JOINTS]
    path = write_csv(tmp_path / "a.csv", times, *g1_walk(), header=header)
    assert_same_body(read(path, fps=None), control)
    write_csv(path, times + (times > 1), *g1_walk(), header=header)
    with pytest.raises(InputError, match="not evenly spaced"):
        read(path)


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        (["a", "b", "c", "qx", "qy", "qz", "qw", *G1_JOINTS], "do not name the root's position"),
        (["x", "y", "z", "qx", "qy", "qz", "s", *G1_JOINTS], "do not name the root's quaternion"),
        (["x", "y", "z", "w", "x", "y", "z", *G1_JOINTS], "has the heading 'x' twice"),
        (["x", "y", "z", "qx", "qy", "qz", "qw", "contact", *G1_JOINTS[1:]], "include contact"),
        (G1_JOINTS, "29 headings for 36 columns"),
    ],
)
def test_a_heading_that_is_not_understood_is_refused(read, tmp_path, header, cause):
    with pytest.raises(InputError, match=cause):
        read(write_csv(tmp_path / "a.csv", *g1_walk(), header=header))


def test_named_joints_that_are_missing_stay_at_rest(read, control, tmp_path):
    header = ["x", "y", "z", "qx", "qy", "qz", "qw", *UNITREE_23]
    parsed = read(write_csv(tmp_path / "a.csv", *g1_walk(joints=UNITREE_23), header=header))
    assert_same_body(parsed, control)
    assert "g1 without waist_roll_joint, waist_pitch_joint, left_wrist_pitch" in parsed.warnings[0]
    with pytest.raises(InputError, match="name them, in a CSV with a header"):
        read(write_csv(tmp_path / "b.csv", *g1_walk(joints=UNITREE_23)))


def write_bodies(folder, shift=0, joints=G1_JOINTS, **extra):
    """Write the G1's walk with its links' poses. A `shift` of -1 makes the quaternions xyzw."""
    file = robot_files.read_csv(write_csv(folder / "bodies.csv", *g1_walk()))
    poses = robot_identity.bone_poses(file, robot_identity.identify(file, SKELETONS), 30)
    bodies = {"body_pos_w": poses.pos_w, "body_quat_w": np.roll(poses.quat_w, shift, axis=-1)}
    np.savez(folder / "a.npz", fps=[30], joint_pos=g1_walk(joints=joints)[2], **bodies, **extra)
    return folder / "a.npz"


@pytest.mark.parametrize("joints", [G1_JOINTS, UNITREE_23])
def test_link_positions_show_the_order_of_isaac_lab_3(read, control, tmp_path, joints):
    assert_same_body(read(write_bodies(tmp_path, -1, joints)), control)


def test_a_policys_motion_has_its_order_checked_too(tmp_path):
    g1 = Robot.load(shipped.ROBOTS.locate("g1"))
    root, quat, joints = g1_walk()
    wxyz = np.roll(quat, 1, axis=1)
    motion = read_motion(write_bodies(tmp_path, -1), g1, None, G1_JOINTS)
    assert motion.trajectory.root_quat_w == pytest.approx(wxyz)
    with pytest.raises(InputError, match="they look like wxyz"):
        read_motion(write_csv(tmp_path / "a.csv", root, wxyz, joints), g1, 30, G1_JOINTS)


@pytest.fixture(scope="module")
def x3_walk(kinematics):
    return clip.load(shipped.MOTIONS.locate("walk"), kinematics).frames


def test_link_positions_show_the_order_for_the_robots_own_motion(read, x3, x3_walk, tmp_path):
    bodies = {"body_pos_w": x3_walk.link_pos_w, "body_quat_w": np.roll(x3_walk.link_quat_w, -1, -1)}
    np.savez(
        tmp_path / "a.npz", fps=50, joint_pos=x3_walk.joint_pos, joint_names=x3.joints, **bodies
    )
    parsed = read(tmp_path / "a.npz")
    assert parsed.motion.frames.link_pos_w == pytest.approx(x3_walk.link_pos_w, abs=1e-6)


@pytest.mark.parametrize(("column", "jump"), [(0, 0.15), (10, 0.8), (0, 0.0)])
def test_a_stray_first_frame_of_the_robots_own_is_replaced_and_reported(
    read, x3, x3_walk, tmp_path, column, jump
):
    rows = np.c_[x3_walk.link_pos_w[:, 0], x3_walk.link_quat_w[:, 0], x3_walk.joint_pos]
    rows[0, column] += jump
    header = ["x", "y", "z", "qw", "qx", "qy", "qz", *x3.joints]
    parsed = read(write_csv(tmp_path / "a.csv", rows, header=header), fps=50)
    assert parsed.motion.frames.link_pos_w == pytest.approx(x3_walk.link_pos_w, abs=2e-3)
    assert ["first frame is a stray" in text for text in parsed.warnings] == [True] * bool(jump)


@pytest.mark.parametrize("kind", [object, bytes])
def test_names_may_be_objects_or_bytes(read, control, tmp_path, kind):
    names = np.array(G1_JOINTS[::-1], dtype=kind)
    path = write_bodies(tmp_path, joints=G1_JOINTS[::-1], joint_names=names, body_names=None)
    assert_same_body(read(path), control)


@pytest.mark.parametrize("name", ["a.npz", "a.pkl"])
def test_an_array_of_objects_runs_no_code(read, tmp_path, name):
    class Creates:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    names = np.array([Creates()])
    write_bodies(tmp_path, joint_names=names)
    joblib.dump({"joint_names": names}, tmp_path / "a.pkl")
    with pytest.raises(InputError, match="it asks to run"):
        read(tmp_path / name)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("compress", [0, 3, "gzip", "bz2", "xz", "lzma", "lz4"])
@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_joblib_files_are_read_as_joblib_wrote_them(tmp_path, compress, protocol):
    values = np.random.default_rng(0).normal(size=(3000, 4))
    arrays = {
        "rows": values.astype("f4"),
        "columns": np.asfortranarray(values),
        "names": np.array(["a", "bc"], dtype=object),
        "mask": values > 0,
        "fps": np.int64(30),
    }
    path = tmp_path / "a.pkl"
    joblib.dump({"take": arrays}, path, compress, protocol)
    loaded = read_plain_pickle(path)["take"]
    assert all(np.array_equal(loaded[key], arrays[key]) for key in arrays)
    path.write_bytes(path.read_bytes()[:-5000])
    with pytest.raises(InputError, match="cut short"):
        read_plain_pickle(path)


def test_a_pickled_array_may_have_permuted_axes(tmp_path):
    values = np.arange(24.0).reshape(2, 3, 4).transpose(1, 2, 0)
    (tmp_path / "a.pkl").write_bytes(pickle.dumps({"x": values}, protocol=5))
    assert np.array_equal(read_plain_pickle(tmp_path / "a.pkl")["x"], values)


@pytest.mark.parametrize("joints", [G1_JOINTS, NO_WRISTS, UNITREE_23])
def test_the_axes_in_a_phc_file_tell_which_joints_it_has(read, control, tmp_path, joints):
    root, quat, angles = g1_walk(joints=joints)
    axis_of = {bone.joint: bone.axis for bone in SKELETONS["g1"].expanded_bones().values()}
    vectors = angles[..., None] * np.eye(3)[["xyz".index(axis_of[name]) for name in joints]]
    pose_aa = np.hstack([Rotation.from_quat(quat).as_rotvec()[:, None], vectors])
    take = {"root_trans_offset": root, "root_rot": quat, "dof": angles, "pose_aa": pose_aa}
    joblib.dump({"walk": take | {"fps": 30}}, tmp_path / "a.pkl")
    parsed = read(tmp_path / "a.pkl")
    assert_same_body(parsed, control)
    assert list(parsed.motion.joint_pos) == joints


@pytest.mark.parametrize("layout", ["gvhmr", "nested", "gmr"])
def test_smpl_poses_may_be_split_into_root_and_body(read, tmp_path, layout):
    amass = motion_files.write_smpl(tmp_path / "amass.npz")
    with np.load(amass) as arrays:
        root, body, trans = arrays["poses"][:, :3], arrays["poses"][:, 3:66], arrays["trans"]
    gvhmr = {"global_orient": root, "body_pose": body, "transl": trans}
    gmr = {"root_orient": root, "pose_body": body.reshape(-1, 21, 3), "trans": trans}
    layouts = {"gvhmr": gvhmr, "nested": {"smpl_params_global": gvhmr}, "gmr": gmr}
    np.savez(tmp_path / "a.npz", **layouts[layout])
    assert_same_body(read(tmp_path / "a.npz"), read(amass))


def test_arrays_in_an_unknown_layout_are_listed(read, tmp_path):
    np.savez(tmp_path / "a.npz", posed_joints=np.zeros((9, 3)))
    with pytest.raises(InputError, match=r"its arrays \(posed_joints\) are in no layout"):
        read(tmp_path / "a.npz")


def converter_with_limbs(folder, **limbs):
    robot = Robot.load(Path(edited_x3(folder, lambda content: content["limbs"].update(limbs))))
    return MotionConverter(Kinematics(robot), SKELETONS)


def test_a_robot_without_limbs_reads_its_own_motion_but_cannot_retarget(x3, tmp_path):
    robot = Robot.load(Path(edited_x3(tmp_path, lambda content: content.pop("limbs"))))
    converter = MotionConverter(Kinematics(robot), SKELETONS)
    rows = [[tick / 50, 0, 0, 0.77, 1, 0, 0, 0, *x3.default_pos] for tick in range(60)]
    header = ",".join(["time", "x", "y", "z", "qw", "qx", "qy", "qz", *x3.joints])
    np.savetxt(own := tmp_path / "own.csv", rows, delimiter=",", header=header, comments="")
    assert converter.convert(own).clip.frames.joint_pos[-1] == pytest.approx(x3.default_pos)
    with pytest.raises(InputError, match="two legs and two arms"):
        converter.convert(motion_files.write_bvh(tmp_path / "human.bvh", seconds=1.2))


def test_an_arm_that_ends_at_the_elbow_follows_the_forearm(kinematics, x3, tmp_path):
    arms = {
        f"{side}_arm": [f"{side}_shoulder_roll_link", f"{side}_elbow_link", f"{side}_elbow_link"]
        for side in ("left", "right")
    }
    path = motion_files.write_bvh(tmp_path / "a.bvh", seconds=1.2)
    actual = converter_with_limbs(tmp_path, **arms).convert(path).clip.frames
    expected = MotionConverter(kinematics, SKELETONS).convert(path).clip.frames
    elbows = [x3.links.index(f"{side}_elbow_link") for side in ("left", "right")]
    assert rotation.angle(actual.link_quat_w, expected.link_quat_w)[:, elbows].max() < 0.1


def test_any_other_limb_without_a_length_is_named(tmp_path):
    leg = ["left_hip_roll_link", "left_knee_link", "left_knee_link"]
    with pytest.raises(InputError, match="the left_leg of x3 has no length from left_knee_link"):
        converter_with_limbs(tmp_path, left_leg=leg).convert(
            motion_files.write_bvh(tmp_path / "a.bvh")
        )
