import pickle
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import motion_files
from examples import edited_yaml
from tendon_wbc import shipped
from tendon_wbc.errors import InputError
from tendon_wbc.files import read_yaml
from tendon_wbc.math import rotation
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc_training.motions.convert import MotionConverter
from tendon_wbc_training.motions.formats import robot_files, robot_identity
from tendon_wbc_training.motions.formats.bvh import read_bvh
from tendon_wbc_training.motions.reading import ReadOptions
from tendon_wbc_training.motions.screening import ScreeningThresholds, screen
from tendon_wbc_training.motions.skeleton import load_skeletons

SOLE_CORNERS = np.array([[x, y, -0.0275] for x in (-0.077, 0.153) for y in (-0.039, 0.039)])


@pytest.fixture(scope="module")
def converter(kinematics):
    return MotionConverter(kinematics, load_skeletons(), ReadOptions(fps=30))


@pytest.fixture(scope="module")
def walk(converter, tmp_path_factory):
    return converter.convert(
        motion_files.write_bvh(tmp_path_factory.mktemp("bvh") / "walk.bvh")
    ).clip


@pytest.fixture(scope="module")
def g1_walk(converter, tmp_path_factory):
    return converter.convert(
        motion_files.write_unitree_csv(tmp_path_factory.mktemp("g1") / "a.csv")
    ).clip


def assert_same_clip(actual, expected, tolerance=1e-3):
    assert actual.frames.joint_pos == pytest.approx(expected.frames.joint_pos, abs=tolerance)
    assert actual.frames.link_pos_w == pytest.approx(expected.frames.link_pos_w, abs=tolerance)


def degrees_between(a, b):
    cosine = (a * b).sum(-1) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1)
    return np.degrees(np.arccos(cosine.clip(-1, 1)))


def sole_heights(clip, x3):
    pos, quat = clip.frames.link_pos_w[:, x3.feet, None], clip.frames.link_quat_w[:, x3.feet, None]
    return (pos + rotation.rotate(quat, SOLE_CORNERS))[..., 2]


def test_bvh_kinematics_by_hand(tmp_path):
    (tmp_path / "a.bvh").write_text(
        "HIERARCHY\nROOT a {\nOFFSET 9 9 9\n"
        "CHANNELS 5 Zposition Xposition Yposition Zrotation Xrotation\n"
        "End Site {\nOFFSET 0 0 1 }\n}\nMOTION\nFrames: 2\nFrame Time: 0.04\n3 1 2 0 0\n3 1 2 90 90"
    )
    poses = read_bvh(tmp_path / "a.bvh")
    assert (poses.fps, poses.names) == (25, ["a", "a/end"])
    assert poses.pos_w[:, 1] == pytest.approx(np.array([[1, 2, 4], [2, 2, 3]]))


def test_planted_feet_are_still_and_flat_and_nothing_sinks(walk, x3):
    in_contact = motion_files.walk_cycle(50)[2]
    heights = sole_heights(walk, x3)
    speed = np.linalg.norm(np.diff(walk.frames.link_pos_w[:, x3.feet], axis=0), axis=-1) * 50
    assert speed[in_contact[1:] & in_contact[:-1]].mean() < 0.02
    assert np.abs(heights[in_contact]).mean() < 0.001
    assert heights.min() > -0.001
    assert heights.min(axis=-1).max() > 0.03
    assert ((x3.limits[0] <= walk.frames.joint_pos) & (walk.frames.joint_pos <= x3.limits[1])).all()


def test_limbs_point_as_the_sources_do_and_the_stride_is_scaled(walk, x3, tmp_path):
    source = read_bvh(motion_files.write_bvh(tmp_path / "a.bvh", fps=50))
    bones = ["UpLeg", "Leg", "Foot"], ["Arm", "ForeArm", "Hand"]
    links = ["hip_roll", "knee", "ankle_roll"], ["shoulder_roll", "elbow", "wrist_yaw"]
    for side in ("Left", "Right"):
        for limb_bones, limb_links in zip(bones, links, strict=True):
            source_pos = source.pos_w[:, [source.names.index(side + name) for name in limb_bones]]
            indices = [x3.links.index(f"{side.lower()}_{name}_link") for name in limb_links]
            robot_pos = walk.frames.link_pos_w[:, indices]
            assert (
                degrees_between(np.diff(source_pos, axis=1), np.diff(robot_pos, axis=1)).mean() < 10
            )
    distance = np.ptp(source.pos_w[:, 0, 0]) * 0.7035 / motion_files.LEG_M
    assert np.ptp(walk.frames.link_pos_w[:, 0, 0]) == pytest.approx(distance, rel=0.05)


def test_centimetres_and_y_up_give_the_same_clip(converter, walk, tmp_path):
    """Turned about x, as programs convert between y up and z up."""
    axes = Rotation.from_euler("x", -90, degrees=True)
    other = motion_files.write_bvh(tmp_path / "a.bvh", metres_per_unit=0.01, axes=axes)
    assert_same_clip(converter.convert(other).clip, walk)


def test_which_way_the_rest_pose_faces_changes_no_joint(converter, walk, tmp_path):
    other = converter.convert(
        motion_files.write_bvh(tmp_path / "a.bvh", axes=motion_files.Y_UP)
    ).clip
    assert other.frames.joint_pos == pytest.approx(walk.frames.joint_pos, abs=1e-3)


def test_bones_that_point_along_their_own_x_as_in_lafan1(converter, walk, tmp_path):
    bone_axes = Rotation.from_euler("yx", [90, 180], degrees=True)
    assert_same_clip(
        converter.convert(motion_files.write_bvh(tmp_path / "a.bvh", bone_axes=bone_axes)).clip,
        walk,
    )


@pytest.mark.parametrize("fps", [30, 100, 120])
def test_duration_survives_any_rate(converter, walk, tmp_path, fps):
    other = converter.convert(motion_files.write_bvh(tmp_path / "a.bvh", fps=fps)).clip
    assert len(other) == len(walk) == 121
    assert np.abs(other.frames.joint_pos - walk.frames.joint_pos).mean() < 0.01


@pytest.mark.parametrize("frames", [1, 4])
def test_a_t_pose_lead_in_leaves_no_trace_and_costs_no_time(converter, walk, tmp_path, frames):
    other = converter.convert(motion_files.write_bvh(tmp_path / "a.bvh", t_pose_frames=frames)).clip
    assert_same_clip(other, walk, 0.15)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n\r\n",
        lambda text: text.replace(" ", "\t").replace("Frame\tTime", "Frame Time"),
        lambda text: text.replace(".", ","),
        lambda text: text.replace("JOINT ", "JOINT mixamorig:"),
    ],
)
def test_bvh_as_programs_save_it(converter, walk, tmp_path, save):
    path = motion_files.write_bvh(tmp_path / "a.bvh")
    path.write_text(save(path.read_text()), newline="")
    assert_same_clip(converter.convert(path).clip, walk, 0)


def test_a_users_own_skeleton_map(kinematics, converter, walk, tmp_path):
    path = motion_files.write_bvh(tmp_path / "a.bvh", names={"Hips": "Becken"})
    with pytest.raises(InputError, match="the nearest, motionbuilder, needs Hips"):
        converter.convert(path)
    base = shipped.SKELETONS.locate("motionbuilder")
    user_map = edited_yaml(
        base, tmp_path / "own.yaml", lambda s: s["parts"].update(pelvis="Becken")
    )
    assert_same_clip(
        MotionConverter(kinematics, load_skeletons([user_map])).convert(path).clip, walk, 0
    )


@pytest.mark.parametrize("joints", [24, 52, 55])
def test_smpl_walks_forward_and_upright(converter, x3, tmp_path, joints):
    path = motion_files.write_smpl(tmp_path / "a.npz", joints=joints, markers=np.array([{}]))
    converted = converter.convert(path)
    assert len(converted.clip) == 121
    assert converted.clip[120].link_pos_w[0, 0] > 1.4
    assert (
        np.degrees(
            rotation.angle(converted.clip.frames.link_quat_w[:, x3.anchor], rotation.IDENTITY)
        ).max()
        < 5
    )
    assert converted.quality.limb_error_deg.mean() < 5


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_a_pickle_gives_the_csvs_clip(converter, g1_walk, tmp_path, protocol):
    assert_same_clip(
        converter.convert(motion_files.write_pickle(tmp_path / "a.pkl", protocol)).clip, g1_walk
    )


def test_a_seed_csv_gives_the_same_clip(converter, g1_walk, tmp_path):
    root, _, joints = motion_files.g1_motion()
    angles = np.tile(np.degrees([0.02, 0.05, 0.8]), (len(root), 1))
    header = [
        "Frame",
        *(f"root_{what}{axis}" for what in ("translate", "rotate") for axis in "XYZ"),
    ]
    header += [f"{name}_dof" for name in motion_files.g1_joints()]
    rows = np.c_[np.arange(len(root)), 100 * root, angles, np.degrees(joints)]
    np.savetxt(tmp_path / "a.csv", rows, delimiter=",", header=",".join(header), comments="")
    assert_same_clip(converter.convert(tmp_path / "a.csv").clip, g1_walk)


@pytest.mark.parametrize("spelling", ["{}_joint", "{}", "{}_joint_dof", "{} (rad)", "{} Joint"])
def test_a_header_decides_the_order_however_it_is_spelt(converter, g1_walk, tmp_path, spelling):
    names = [
        spelling.format(name.removesuffix("_joint")) for name in motion_files.g1_joints()[::-1]
    ]
    header = ";".join(["x", "y", "z", "qx", "qy", "qz", "qw", *names])
    path = motion_files.write_unitree_csv(
        tmp_path / "a.csv", header, slice(None, None, -1), delimiter=";"
    )
    assert_same_clip(converter.convert(path).clip, g1_walk, 0)


def test_an_unnamed_order_is_found_from_the_link_positions(converter, g1_walk, tmp_path):
    file = robot_files.read_csv(motion_files.write_unitree_csv(tmp_path / "a.csv"))
    poses = robot_identity.bone_poses(file, robot_identity.identify(file, load_skeletons()), 30)
    isaac = [0, 6, 12, 1, 7, 13, 2, 8, 14, 3, 9, 15, 22, 4, 10, 16, 23, 5, 11, 17, 24, 18, 25]
    isaac += [19, 26, 20, 27, 21, 28]

    def convert_in_order(order):
        bodies = {"body_pos_w": poses.pos_w, "body_quat_w": poses.quat_w}
        np.savez(tmp_path / "a.npz", fps=[30], joint_pos=file.joint_pos[:, order], **bodies)
        return converter.convert(tmp_path / "a.npz").clip

    for order in (isaac, np.arange(29)):
        assert_same_clip(convert_in_order(order), g1_walk)
    with pytest.raises(InputError, match="fit no robot that we know"):
        convert_in_order(np.roll(isaac, 1))


def test_a_pickle_runs_no_code(converter, tmp_path):
    class Creates:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    (tmp_path / "a.pkl").write_bytes(pickle.dumps({"fps": Creates()}))
    with pytest.raises(InputError, match="it asks to run"):
        converter.convert(tmp_path / "a.pkl")
    assert not (tmp_path / "ran").exists()


WRITERS = {
    "a.bvh": motion_files.write_bvh,
    "a.npz": motion_files.write_smpl,
    "a.csv": motion_files.write_unitree_csv,
    "a.pkl": motion_files.write_pickle,
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize(
    ("share", "cause"), [(0, "empty|not a whole"), (0.61, "cut short|not a whole")]
)
def test_an_empty_or_cut_file_is_named(converter, tmp_path, name, share, cause):
    data = WRITERS[name](tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(data[: int(share * len(data))])
    with pytest.raises(InputError, match=f"{name}: .*({cause})"):
        converter.convert(tmp_path / name)


@pytest.mark.parametrize("name", ["a.bvh", "a.csv", "a.pkl"])
def test_an_oversized_file_is_refused_unread(converter, tmp_path, name):
    with (tmp_path / name).open("wb") as sparse:
        sparse.truncate(2**32)
    with pytest.raises(InputError, match="larger than the limit of 256 MiB"):
        converter.convert(tmp_path / name)


def with_nan(path):
    path.write_text(path.read_text().rstrip().rsplit(" ", 1)[0] + " nan\n")
    return path


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda folder: with_nan(motion_files.write_bvh(folder / "a.bvh")), "line .* not finite"),
        (
            lambda folder: motion_files.write_pickle(
                folder / "a.pkl", root_pos=np.full((73, 3), np.inf)
            ),
            "frame 0",
        ),
        (
            lambda folder: motion_files.write_pickle(folder / "a.pkl", dof_pos=np.zeros((73, 22))),
            "its 22 joints",
        ),
        (
            lambda folder: motion_files.write_pickle(
                folder / "a.pkl", dof_pos=np.full((73, 29), 40)
            ),
            "radians",
        ),
        (
            lambda folder: motion_files.write_smpl(folder / "a.npz", mocap_framerate=0),
            "0 fps is outside",
        ),
        (
            lambda folder: motion_files.write_pickle(
                folder / "a.pkl",
                dof_pos=np.zeros((73, 28)),
                joint_names=motion_files.g1_joints()[1:],
            ),
            "lacks the g1's left_hip_pitch_joint",
        ),
        (lambda folder: motion_files.write_bvh(folder / "a.fbx"), "not a kind of motion file"),
    ],
)
def test_a_wrong_file_is_named(converter, tmp_path, write, cause):
    with pytest.raises(InputError, match=cause):
        converter.convert(write(tmp_path))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("JOINT Spine", "ROOT Spine", "only one ROOT"),
        ("ROOT Hips", "JOINT Hips", "the ROOT must come first"),
        ("JOINT Spine", "JOINT LeftLeg", "LeftLeg is defined twice"),
        ("}\nMOTION", "MOTION", "no closing brace for Hips"),
        ("Frames: 145", "Frames: 100", "says 100 frames and has 145; correct"),
    ],
)
def test_a_malformed_bvh_names_its_one_cause(tmp_path, old, new, cause):
    path = motion_files.write_bvh(tmp_path / "a.bvh")
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        read_bvh(path)


def test_a_rate_is_asked_for(kinematics, tmp_path):
    with pytest.raises(InputError, match="give it with --fps"):
        MotionConverter(kinematics, load_skeletons()).convert(
            motion_files.write_unitree_csv(tmp_path / "a.csv")
        )


def test_the_g1_skeleton_is_the_vendors_and_its_own_clips_are_not_retargeted(public_data, tmp_path):
    g1 = Kinematics(Robot.load(shipped.ROBOTS.locate("g1"), public_data / "robots" / "g1.xml"))
    path = motion_files.write_unitree_csv(tmp_path / "a.csv")
    converted = MotionConverter(g1, load_skeletons(), ReadOptions(fps=50)).convert(path)
    file = robot_files.read_csv(path)
    assert converted.quality is None
    assert converted.clip.frames.joint_pos == pytest.approx(file.joint_pos)
    poses = robot_identity.bone_poses(file, robot_identity.identify(file, load_skeletons()), 50)
    link_pos_w = poses.pos_w[:, [poses.names.index(name) for name in g1.robot.links]]
    assert link_pos_w == pytest.approx(converted.clip.frames.link_pos_w, abs=1e-3)


def test_the_public_samples(public_data, kinematics, x3):
    converter = MotionConverter(kinematics, load_skeletons())
    thresholds = read_yaml(ScreeningThresholds, shipped.SHARE / "config" / "screening.yaml")
    paths = sorted((public_data / "motions").glob("*/*"))
    assert len(paths) > 20
    for path in paths:
        if path.stem == "pi_plus_kick":
            with pytest.raises(InputError, match="fit no robot"):
                converter.convert(path)
            continue
        converted = converter.convert(path)
        assert sole_heights(converted.clip, x3).min() > -0.005, path
        leap = path.stem == "cmu_05_06"
        box = path.stem.startswith("holosoma")
        assert converted.quality.slip_m_per_s < (0.1 if leap or box else 0.02), path
        assert converted.quality.limb_error_deg.mean() < 10, path
        assert leap or not screen(converted.clip, converted.quality, kinematics, thresholds), path
