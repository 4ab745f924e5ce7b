"""Unitree folders that we write ourselves, for an X3 whose joints have vendor numbers."""

from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from examples import (
    edited_x3,
    edited_yaml,
    load_yaml,
    refusal,
    reported,
    state,
    write_linear_network,
)
from tendon_wbc.files import write_yaml
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.controller import Controller
from tendon_wbc.runtime.settings import Settings
from tendon_wbc_training.cli.main import main

RNG = np.random.default_rng(0)
VENDOR = RNG.permutation(28)
"""The vendor's number for each of our joints."""
IDS = RNG.permutation(28)
"""The vendor's number for each of the policy's joints."""
JOINTS = np.argsort(VENDOR)[IDS]
"""The robot's index of each of the policy's joints."""
WEIGHTS = RNG.normal(0, 0.05, (2 * (56 + 6 + 3 + 28 + 28), 28))
SCALE, OFFSET, DEFAULT = RNG.uniform(0.1, 0.3, (3, 28))
LEAN = Rotation.from_euler("ZY", [1.0, 0.2])


@pytest.fixture
def robot(tmp_path):
    def number(content):
        for joint, index in zip(content["joints"].values(), VENDOR.tolist(), strict=True):
            joint["vendor_index"] = index

    return edited_x3(tmp_path, number)


def write_motion(folder, x3, fps, suffix="csv"):
    """Write two seconds in which every joint but the waist's turns at 0.05 rad/s."""
    time = np.arange(2 * fps + 1)[:, None] / fps
    joints = x3.default_pos + time * [0.05 * ("waist" not in name) for name in x3.joints]
    pos, ones = np.array([1.0, 2.0, 0.8]), np.ones_like(time)
    for old in (folder / "params").glob("motion.*"):
        old.unlink()
    if suffix == "csv":
        rows = np.c_[ones * pos, ones * LEAN.as_quat(), joints[:, np.argsort(VENDOR)]]
        np.savetxt(folder / "params" / "motion.csv", rows, delimiter=",")
    else:
        np.savez(
            folder / "params" / "motion.npz",
            fps=[fps],
            joint_pos=joints[:, JOINTS],
            body_pos_w=(ones * pos)[:, None],
            body_quat_w=(ones * LEAN.as_quat(scalar_first=True))[:, None],
        )


@pytest.fixture
def folder(tmp_path, x3):
    folder = tmp_path / "deployment"
    (folder / "params").mkdir(parents=True)
    (folder / "exported").mkdir()
    write_linear_network(
        folder / "exported" / "policy.onnx",
        WEIGHTS,
        save_as_external_data=True,
        location="policy.onnx.data",
    )
    names = [
        "motion_command",
        "motion_anchor_ori_b",
        "base_ang_vel",
        "joint_pos_rel",
        "last_action",
    ]
    terms = {
        name: {"params": {}, "clip": None, "scale": None, "history_length": 2} for name in names
    }
    terms["base_ang_vel"] |= {"scale": [0.2, 0.2, 0.2], "clip": [-1, 1]}
    deploy = {
        "joint_ids_map": IDS.tolist(),
        "step_dt": 0.02,
        "stiffness": (40.0 + np.arange(28)).tolist(),
        "damping": (1.0 + np.arange(28) / 10).tolist(),
        "default_joint_pos": DEFAULT.tolist(),
        "actions": {"JointPositionAction": {"scale": SCALE.tolist(), "offset": OFFSET.tolist()}},
        "observations": terms,
    }
    write_yaml(deploy, folder / "params" / "deploy.yaml")
    write_motion(folder, x3, 60)
    return folder


@pytest.fixture
def words(folder, robot, tmp_path):
    return ["policy", "import", folder, "--robot", robot, "--out", tmp_path / "imported"]


@pytest.mark.parametrize("suffix", ["csv", "npz"])
def test_the_stage_computes_what_their_deployment_does(capsys, x3, folder, robot, words, suffix):
    write_motion(folder, x3, 60, suffix)
    reported(main, capsys, *words, "--fps", 60, "--start", 0.5)
    (folder / "exported" / "policy.onnx.data").unlink()
    controller = Controller.build(resolve(Settings(robot=robot, policy=str(words[-1]))))
    speed = np.array([0.05 * ("waist" not in name) for name in x3.joints])
    pelvis = Rotation.from_euler("ZX", [-2.0, 0.1])
    previous, action = None, np.zeros(28)
    for tick in range(3):
        angles, gyro = x3.default_pos + speed * tick, np.array([0.5, 3.0, -0.1 * tick])
        quat = pelvis.as_quat(scalar_first=True)
        now = state(x3, tick, joint_pos=angles, imu_gyro_b=gyro, imu_quat_w=quat)
        target = controller.policy.step(controller.reference.step(now))

        reference = x3.default_pos + speed * (0.5 + tick / 50)
        aligned = Rotation.from_euler("Z", -3.0) * LEAN
        terms = [
            np.r_[reference[JOINTS], speed[JOINTS]],
            (pelvis.inv() * aligned).as_matrix()[:, :2].ravel(),
            0.2 * gyro.clip(-1, 1),
            angles[JOINTS] - DEFAULT,
            action,
        ]
        action = np.concatenate(list(map(np.append, previous or terms, terms))) @ WEIGHTS
        previous = terms
        assert target.position[JOINTS] == pytest.approx(OFFSET + SCALE * action, abs=1e-5)
    assert target.kp == pytest.approx(40.0 + VENDOR)


@pytest.mark.parametrize("fps", [30, 100, 120])
def test_duration_survives_any_frame_rate(capsys, x3, folder, words, fps):
    write_motion(folder, x3, fps)
    assert reported(main, capsys, *words, "--fps", fps, "--end", 1000)["seconds"] == 2.0


def test_between_clips_it_stands_in_its_motions_first_frame(capsys, x3, robot, words):
    reported(main, capsys, *words, "--fps", 60)
    controller = Controller.build(
        resolve(Settings(robot=robot, policy=str(words[-1]), motion=["none"]))
    )
    frame = controller.reference.step(state(x3, 0)).frame
    assert frame.joint_pos == pytest.approx(x3.default_pos)
    assert not frame.joint_vel.any()


def test_a_frame_rate_is_neither_guessed_nor_overruled(capsys, x3, folder, words):
    assert "does not say its frame rate; give it with --fps" in refusal(main, capsys, *words)
    write_motion(folder, x3, 50, "npz")
    assert "has 50 fps, but --fps says 30" in refusal(main, capsys, *words, "--fps", 30)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (
            lambda config: config["observations"].update(base_lin_vel={}),
            "observation terms base_lin_vel;",
        ),
        (lambda config: config["observations"].pop("last_action"), "maps 242 values to 28"),
        (
            lambda config: config["joint_ids_map"].remove(int(VENDOR[3])),
            "lacks the joints left_knee_joint",
        ),
        (lambda config: config.update(step_dt=0.01), "step_dt is 0.01"),
        (lambda config: config["stiffness"].pop(), "stiffness has 27 values for 28 joints"),
        (
            lambda config: config.update(
                actions={"JointVelocityAction": {"scale": 1, "offset": 0}}
            ),
            "one joint position action",
        ),
    ],
)
def test_what_we_cannot_run_is_refused_by_name(capsys, folder, words, edit, cause):
    edited_yaml(folder / "params" / "deploy.yaml", folder / "params" / "deploy.yaml", edit)
    assert cause in refusal(main, capsys, *words, "--fps", 60)
    assert not Path(words[-1]).exists()


@pytest.mark.parametrize(
    ("frames", "column", "options", "span", "warning"),
    [
        ([0], 0, [], (1 / 60, 2), "are left out: 0."),
        ([0, 1], 3, [], (2 / 60, 2), "are left out: 0, 1."),
        ([120], 7 + VENDOR[3], [], (0, 119 / 60), "are left out: 120."),
        ([30], 2, ["--start", 0.5], (31 / 60, 2), "are left out: 30."),
        ([30], 2, [], (0, 2), "jumps at 0.50 s, in frame 30"),
        ([3], 2, [], (0, 2), "jumps at 0.05 s, in frame 3"),
        ([117], 2, [], (0, 2), "jumps at 1.95 s, in frame 117"),
        ([0], 0, ["--start", 0.5], (0.5, 2), "names no joints"),
    ],
)
def test_stray_frames_at_the_ends_are_left_out_and_any_jump_is_reported(
    capsys, x3, folder, words, frames, column, options, span, warning
):
    path = folder / "params" / "motion.csv"
    rows = np.loadtxt(path, delimiter=",")
    rows[frames, column] += 0.3 if column < 7 else 0.9
    rows[:, 3:7] /= np.linalg.norm(rows[:, 3:7], axis=1, keepdims=True)
    np.savetxt(path, rows, delimiter=",")
    assert warning in reported(main, capsys, *words, "--fps", 60, *options)["warnings"][-1]
    seconds = load_yaml(words[-1] / "manifest.yaml")["provenance"]["motion_seconds"]
    assert seconds == pytest.approx(span, abs=0.02)
    assert seconds[0] == pytest.approx(span[0])
    played = np.load(words[-1] / "motion.clip.npz")
    for name in ("link_lin_vel_w", "link_ang_vel_w", "joint_vel"):
        assert np.abs(played[name][[0, -1]]).max() < 0.06


def test_the_vendors_numbers_may_have_gaps(capsys, x3, folder, words, tmp_path):
    """The vendor also has the joints 5 and 6, which this robot lacks."""

    def skip_two(numbers):
        return np.where(numbers < 5, numbers, numbers + 2).tolist()

    def renumber_policy(config):
        config["joint_ids_map"] = skip_two(IDS)
        for key in ("stiffness", "damping"):
            config[key][5:5] = [0.0, 0.0]

    def renumber_robot(content):
        for joint, index in zip(content["joints"].values(), skip_two(VENDOR), strict=True):
            joint["vendor_index"] = index

    edited_yaml(*[folder / "params" / "deploy.yaml"] * 2, renumber_policy)
    robot = edited_x3(tmp_path, renumber_robot)
    other_robot = refusal(main, capsys, *words, "--fps", 60, "--robot", "g1")
    assert "the policy has 28 joints, and g1 has 29" in other_robot
    reported(main, capsys, *words, "--fps", 60)
    config = resolve(Settings(robot=robot, policy=str(words[-1])))
    assert config.policy.kp == pytest.approx(40.0 + VENDOR)
    assert config.reference.playlist[0][0].joint_pos == pytest.approx(x3.default_pos)


def test_missing_weights_are_named(capsys, folder, words):
    (folder / "exported" / "policy.onnx.data").unlink()
    assert "policy.onnx.data" in refusal(main, capsys, *words, "--fps", 60)
