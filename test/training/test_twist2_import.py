"""TWIST2's G1 tracker: a stand-in of its shape that we write, and the public one."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from examples import refusal, reported, run, shuffled, state, write_linear_network
from tendon_wbc import shipped
from tendon_wbc.control.policy import PolicyStage
from tendon_wbc.inference import model
from tendon_wbc.inference.manifest import PolicyManifest
from tendon_wbc.motion import clip
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import Frame, ReferenceCommand
from tendon_wbc_training.cli.main import main

WEIGHTS = np.random.default_rng(0).normal(0, 0.05, (1432, 29))
WEIGHTS[2, 0] = 20.0  # The reference's height drives the first action beyond its bound.
LEG = [-0.2, 0, 0, 0.4, -0.2, 0]
DEFAULT = np.r_[LEG, LEG, 0, 0, 0, 0, 0.4, 0, 1.2, 0, 0, 0, 0, -0.4, 0, 1.2, 0, 0, 0]


@pytest.fixture(scope="module")
def g1():
    """Return the G1, whose YAML has the vendor's order of joints."""
    return Robot.load(shipped.ROBOTS.locate("g1"))


@pytest.fixture
def words(tmp_path):
    write_linear_network(tmp_path / "tracker.onnx", WEIGHTS)
    return ["policy", "import", tmp_path / "tracker.onnx", "--out", tmp_path / "imported"]


def test_the_stage_computes_what_their_controller_does(capsys, g1, words):
    (warning,) = reported(main, capsys, *words)["warnings"]
    assert "was taken for TWIST2's G1 tracker" in warning
    policy = model.load(PolicyManifest, words[-1])
    assert (policy.manifest.stands_in, policy.manifest.motion) == ("default_pose", None)
    robot = g1.in_order(list(shuffled(g1.description.joints)), "the test")
    ours = [g1.joints.index(name) for name in robot.joints]
    stage, rng = PolicyStage(policy, robot), np.random.default_rng(1)

    history, action = None, np.zeros(29)
    for tick in range(13):
        ref_angles, angles, rates = rng.normal(0, 0.3, (3, 29))
        ref_pos, ref_lin_vel, ref_ang_vel = rng.uniform(0.6, 1.0, (3, 14, 3))
        ref_euler, imu_euler, gyro = rng.uniform(-1.0, 1.0, (3, 3))
        root, imu = Rotation.from_euler("xyz", [ref_euler, imu_euler])
        ref_quat = Rotation.random(14, rng=rng).as_quat(scalar_first=True)
        ref_quat[0] = root.as_quat(scalar_first=True)
        frame = Frame(ref_angles[ours], np.ones(29), ref_pos, ref_quat, ref_lin_vel, ref_ang_vel)
        now = state(
            robot,
            tick,
            joint_pos=angles[ours],
            joint_vel=rates[ours],
            imu_quat_w=imu.as_quat(scalar_first=True),
            imu_gyro_b=gyro,
        )
        target = stage.step(ReferenceCommand(now, frame, ref_quat[1], True, True))

        velocity, spin = root.inv().apply([ref_lin_vel[0], ref_ang_vel[0]])
        reference = np.r_[velocity[:2], ref_pos[0, 2], ref_euler[:2], spin[2], ref_angles]
        rates[[4, 5, 10, 11]] = 0.0
        block = np.r_[reference, gyro / 4, imu_euler[:2], angles - DEFAULT, rates / 20, action]
        history = history or [block] * 10
        action = np.concatenate([block, *history, reference]) @ WEIGHTS
        history = [*history[1:], block]
        assert action[0] > 10.0 or tick
        expected = DEFAULT + 0.5 * action.clip(-10, 10)
        assert target.position == pytest.approx(expected[ours], abs=1e-4)
    kp = np.r_[[100, 100, 100, 150, 40, 40] * 2, [150] * 3, [40, 40, 40, 40, 20, 20, 20] * 2]
    kd = np.r_[[2, 2, 2, 4, 2, 2] * 2, [4] * 3, [5, 5, 5, 5, 1, 1, 1] * 2]
    assert np.r_[target.kp, target.kd] == pytest.approx(np.r_[kp[ours], kd[ours]])


def test_a_motion_is_optional_and_does_not_become_its_standing_pose(capsys, words, tmp_path):
    assert "need --motion" in refusal(main, capsys, *words, "--start", 1)
    rows = np.tile(np.r_[0, 0, 0.8, 0, 0, 0, 1, DEFAULT], (31, 1))
    np.savetxt(tmp_path / "still.csv", rows, delimiter=",")
    result = reported(main, capsys, *words, "--motion", tmp_path / "still.csv", "--fps", 30)
    manifest = model.read_manifest(PolicyManifest, words[-1])
    assert (result["seconds"], manifest.motion) == (1.0, "still.clip.npz")
    assert manifest.stands_in == "default_pose"


def test_another_robot_or_another_network_is_refused(capsys, words):
    assert "the policy has 29 joints, and x3 has 28" in refusal(
        main, capsys, *words, "--robot", "x3"
    )
    write_linear_network(words[2], WEIGHTS[1:])
    assert "its metadata lack joint_names" in refusal(main, capsys, *words)


def test_the_public_tracker_stands_and_follows_a_clip_of_ours(capsys, g1, public_data, tmp_path):
    (tracker,) = (public_data / "policies" / "twist2").glob("*.onnx")
    mjcf = public_data / "robots" / "g1.xml"
    reported(main, capsys, "policy", "import", tracker, "--out", tmp_path / "twist2")
    kinematics, pose = Kinematics(Robot(g1.description, mjcf)), DEFAULT.copy()
    pose[[15, 22]] = -1.0  # Both arms are raised, which the tracker's default pose is far from.
    frames = clip.standing(kinematics, pose)[np.zeros(150, dtype=int)]
    clip.save(tmp_path / "arms.npz", g1, frames, g1.links)
    options = {"robot": "g1", "model": str(mjcf), "policy": str(tmp_path / "twist2")}
    for motion in (["none"], [str(tmp_path / "arms.npz")]):
        result = run(plant="rigid", motion=motion, seconds=3, **options)
        assert result.completed
        assert result.joint_mae < 0.06
