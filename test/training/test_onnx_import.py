"""Files in the form that BeyondMimic and mjlab export, written here for the X3."""

import warnings

import numpy as np
import onnx
import pytest
import torch
from scipy.spatial.transform import Rotation

from examples import load_yaml, refusal, reported, state
from tendon_wbc.motion import clip
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.controller import Controller
from tendon_wbc.runtime.settings import Settings
from tendon_wbc_training.cli.main import main

RNG = np.random.default_rng(0)
JOINTS, BODIES = RNG.permutation(28), RNG.permutation(14)
"""The robot's index of each of the file's joints and bodies."""
TERMS = ["command", "motion_anchor_ori_b", "base_ang_vel", "joint_pos", "joint_vel", "actions"]
HISTORY, SIZE = [1, 1, 2, 2, 1, 1], 56 + 6 + 2 * 3 + 2 * 28 + 28 + 28
WEIGHTS = RNG.normal(0, 0.05, (SIZE, 28))
MEAN, STD = RNG.uniform(0.5, 2.0, (2, SIZE))
SCALE, DEFAULT = RNG.uniform(0.1, 0.3, (2, 28)).round(3)
LEAN = Rotation.from_euler("ZY", [1.0, 0.2])


class ExportedPolicy(torch.nn.Module):
    """A linear actor and its motion's tables in one module, as the trainers export them."""

    def __init__(self, tables, normalised):
        super().__init__()
        self.tables = [torch.tensor(np.float32(values)) for values in tables.values()]
        self.normalised = normalised

    def forward(self, obs, time_step):
        mean, std, weights = (torch.tensor(np.float32(a)) for a in (MEAN, STD, WEIGHTS))
        row = time_step.long()[:, 0].clamp(max=len(self.tables[0]) - 1)
        inputs = (obs - mean) / std if self.normalised else obs
        return inputs @ weights, *(table[row] for table in self.tables)


def speeds(x3):
    return np.array([0.05 * ("waist" not in name) for name in x3.joints])


def motion_tables(x3, fps=50):
    """Return two seconds in which every joint but the waist's turns steadily."""
    joints = x3.default_pos + np.arange(2 * fps + 1)[:, None] / fps * speeds(x3)
    root = [np.tile(v, (len(joints), 1)) for v in ([1.0, 2, 0.8], LEAN.as_quat(scalar_first=True))]
    frames = clip.from_poses("", Kinematics(x3), *root, joints).frames
    return {
        "joint_pos": joints[:, JOINTS],
        "joint_vel": np.tile(speeds(x3)[JOINTS], (len(joints), 1)),
        "body_pos_w": frames.link_pos_w[:, BODIES],
        "body_quat_w": frames.link_quat_w[:, BODIES],
    }


@pytest.fixture
def write_export(tmp_path, x3):
    """Write an export, and return the command that imports it. Metadata of None are left out."""

    def write(motion=None, normalised=True, **changes):
        path = tmp_path / "exported.onnx"
        motion = motion_tables(x3) if motion is None else motion
        module = ExportedPolicy(motion or motion_tables(x3), normalised)
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                module,
                (torch.zeros(1, SIZE), torch.zeros(1, 1)),
                path,
                input_names=["obs", "time_step"],
                output_names=["actions", *motion],
                opset_version=11,
                dynamo=False,
            )
        metadata = {
            "joint_names": [x3.joints[i] for i in JOINTS],
            "joint_stiffness": 40.0 + np.arange(28),
            "joint_damping": 1.0 + np.arange(28) / 10,
            "default_joint_pos": DEFAULT,
            "command_names": ["motion"],
            "observation_names": TERMS,
            "observation_history_lengths": HISTORY,
            "action_scale": SCALE,
            "anchor_body_name": [x3.description.anchor],
            "body_names": [x3.links[i] for i in BODIES],
        } | changes
        proto = onnx.load(path)
        for key, values in metadata.items():
            if values is not None:
                words = [value if isinstance(value, str) else f"{value:.3f}" for value in values]
                proto.metadata_props.add(key=key, value=",".join(words))
        onnx.save(proto, path)
        return ["policy", "import", path, "--robot", "x3", "--out", tmp_path / "new" / "imported"]

    return write


def policy_stage(words):
    return Controller.build(resolve(Settings(policy=str(words[-1])))).policy


MJLAB = {
    "observation_history_lengths": None,
    "observation_terms_history_length": [0, 0, 2, 2, 0, 0],
    "observation_terms_scale": [1, 1, "0.200;0.300;0.400", 1, 0.05, 1],
    "observation_terms_clip": ["-inf;inf"] * 2 + ["-inf;1.000"] + ["-inf;inf"] * 3,
}


@pytest.mark.parametrize("mjlab", [False, True])
def test_the_stage_computes_what_their_training_does(capsys, x3, write_export, mjlab):
    words = write_export(**MJLAB) if mjlab else write_export()
    options = ["--start", 0.5, "--action-clip", 0.4] if mjlab else ["--start", 0.5]
    assert reported(main, capsys, *words, *options)["seconds"] == 1.5
    controller = Controller.build(resolve(Settings(policy=str(words[-1]))))
    speed, pelvis = speeds(x3), Rotation.from_euler("ZX", [-2.0, 0.1])
    previous, action = None, np.zeros(28)
    for tick in range(3):
        angles, rates = x3.default_pos + speed * tick, np.arange(28.0) / 9
        gyro, quat = np.array([-1.5, 3.0, -0.1 * tick]), pelvis.as_quat(scalar_first=True)
        now = state(x3, tick, joint_pos=angles, joint_vel=rates, imu_gyro_b=gyro, imu_quat_w=quat)
        target = controller.policy.step(controller.reference.step(now))

        reference = x3.default_pos + speed * (0.5 + tick / 50)
        aligned = Rotation.from_euler("Z", -3.0) * LEAN
        spin = gyro.clip(max=1) * [0.2, 0.3, 0.4] if mjlab else gyro
        history_terms = [spin, angles[JOINTS] - DEFAULT]
        observation = [
            np.r_[reference[JOINTS], speed[JOINTS]],
            (pelvis.inv() * aligned).as_matrix()[:, :2].ravel(),
            *map(np.append, previous or history_terms, history_terms),
            rates[JOINTS] * (0.05 if mjlab else 1.0),
            action,
        ]
        action, previous = (np.concatenate(observation) - MEAN) / STD @ WEIGHTS, history_terms
        assert np.abs(action).max() > 0.4
        action = action.clip(-0.4, 0.4) if mjlab else action
        assert target.position[JOINTS] == pytest.approx(DEFAULT + SCALE * action, abs=1e-4)
    assert target.kp[JOINTS] == pytest.approx(40.0 + np.arange(28))
    assert target.kd[JOINTS] == pytest.approx(1.0 + np.arange(28) / 10)


def refused(capsys, words, *options):
    """Return the refusal's message, which must name the file. Nothing may have been written."""
    message = refusal(main, capsys, *words, *options)
    assert str(words[2]) in message
    assert not words[-1].parent.exists()
    return message


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (
            {"observation_names": [*TERMS, "motion_anchor_pos_b", "base_lin_vel"]},
            "motion_anchor_pos_b, base_lin_vel; the robot measures neither",
        ),
        ({"observation_names": ["height_scan"]}, "height_scan; train with those that"),
        ({"command_names": ["twist"]}, "not a tracking policy"),
        ({"anchor_body_name": ["head"]}, "its anchor is head"),
        ({"joint_names": ["a", "b"]}, "has the unknown joints a, b"),
        ({"joint_damping": [1, 2]}, "joint_damping has 2 values for 28 joints"),
        ({"default_joint_pos": [np.nan] * 28}, "finite number"),
        ({"action_scale": None}, "metadata lack action_scale"),
        ({"observation_history_lengths": None}, "maps 180 values to 28, but"),
        ({"observation_history_lengths": [1]}, "1 history lengths for 6 terms"),
        (MJLAB | {"observation_terms_scale": ["1;2"] * 6}, "command has 2 scales for 56 values"),
        ({"body_names": ["a"]}, "body_pos_w has the shape (101, 14, 3)"),
        ({"motion": {}}, "holds no motion; give it with --motion"),
    ],
)
def test_what_we_cannot_run_is_refused_by_name(capsys, write_export, changes, cause):
    assert cause in refused(capsys, write_export(**changes))


@pytest.mark.parametrize("gains", [(1, 0), (0, 0), (2, 2), "misplaced"])
def test_gains_that_cannot_be_the_servos_need_the_robots_own(capsys, x3, write_export, gains):
    kp, kd = (x3.kp, x3.kd) if gains == "misplaced" else np.outer(gains, np.ones(28))
    words = write_export(joint_stiffness=kp, joint_damping=kd)
    assert "give --robot-gains" in refused(capsys, words)
    reported(main, capsys, *words, "--robot-gains")
    stage = policy_stage(words)
    assert np.r_[stage.kp, stage.kd] == pytest.approx(np.r_[x3.kp, x3.kd])


def test_scales_that_are_the_robots_own_are_taken_unrounded(capsys, x3, write_export):
    exact = (x3.kappa * x3.torque / x3.kp)[JOINTS]
    assert exact.round(3) != pytest.approx(exact)
    words = write_export(action_scale=exact)
    reported(main, capsys, *words)
    joints = load_yaml(words[-1] / "manifest.yaml")["joints"].values()
    assert [joint["scale"] for joint in joints] == pytest.approx(exact)


def test_bodies_under_the_wrong_names_are_refused(capsys, x3, write_export):
    motion, limbs = motion_tables(x3), np.flatnonzero(x3.root != BODIES)[:2]
    motion["body_pos_w"][:, limbs] = motion["body_pos_w"][:, limbs[::-1]]
    assert "the names are misordered" in refused(capsys, write_export(motion))
    motion["body_pos_w"][:, x3.root == BODIES] = 0.0
    assert "counted the world as a body" in refused(capsys, write_export(motion))


@pytest.mark.parametrize("fps", [25, 60])
def test_the_velocities_give_away_another_frame_rate(capsys, x3, write_export, fps):
    assert f"the motion has {fps} fps" in refused(
        capsys, write_export(motion_tables(x3, fps)), "--fps", 50
    )


def test_a_still_motion_needs_its_rate_stated(capsys, x3, write_export):
    words = write_export({key: values[[0] * 51] for key, values in motion_tables(x3).items()})
    assert "give it with --fps" in refused(capsys, words)
    assert "--fps says 30" in refused(capsys, words, "--fps", 30)
    assert reported(main, capsys, *words, "--fps", 50)["seconds"] == 1.0


def test_a_motion_may_come_beside_the_file(capsys, x3, write_export, tmp_path):
    motion = motion_tables(x3, 100)
    root = {key: motion[key][:, x3.root == BODIES] for key in ("body_pos_w", "body_quat_w")}
    np.savez(tmp_path / "beside.npz", fps=100, **motion | root)
    words = write_export({})
    assert reported(main, capsys, *words, "--motion", tmp_path / "beside.npz")["seconds"] == 2.0


def test_what_an_old_export_leaves_open_is_said(capsys, x3, write_export):
    warnings = reported(main, capsys, *write_export(**MJLAB), "--action-clip", 5)["warnings"]
    assert warnings == ["It states no control rate, so 50 Hz is assumed."]
    motion = motion_tables(x3)
    motion |= {key: motion[key][:, np.argsort(BODIES)] for key in ("body_pos_w", "body_quat_w")}
    words = write_export(motion, normalised=False, anchor_body_name=None, body_names=None)
    warning_text = " ".join(
        reported(main, capsys, *words[:-1], words[-1].with_name("old"))["warnings"]
    )
    for what in ("no normaliser", "no anchor", "no scales", "no action clip"):
        assert what in warning_text


def motion_past_a_limit(x3, excess):
    """Return the tables of a motion that ends with an ankle this far past its limit."""
    motion, ankle = motion_tables(x3), x3.joints.index("left_ankle_roll_joint")
    joints = motion["joint_pos"][:, np.argsort(JOINTS)]
    joints[:, ankle] = np.linspace(0.0, x3.limits[1, ankle] + excess, len(joints))
    root = [motion[key][:, x3.root == BODIES][:, 0] for key in ("body_pos_w", "body_quat_w")]
    frames = clip.from_poses("", Kinematics(x3), *root, joints).frames
    return {
        "joint_pos": joints[:, JOINTS],
        "joint_vel": frames.joint_vel[:, JOINTS],
        "body_pos_w": frames.link_pos_w[:, BODIES],
        "body_quat_w": frames.link_quat_w[:, BODIES],
    }


def test_a_named_joint_may_pass_its_limit_but_not_by_far(capsys, x3, write_export):
    assert "check the units" in refused(capsys, write_export(motion_past_a_limit(x3, 1.2)))
    words = write_export(motion_past_a_limit(x3, 0.5))
    assert "frame 100 puts left_ankle_roll_joint" in reported(main, capsys, *words)["warnings"][-1]
    (played,) = resolve(Settings(policy=str(words[-1]))).reference.playlist
    assert x3.past_limits(played.frames.joint_pos).max() == pytest.approx(0.5, abs=1e-5)


def test_a_nameless_joint_may_pass_its_limit_if_the_bodies_confirm_the_order(
    capsys, x3, write_export, tmp_path
):
    motion, words = motion_past_a_limit(x3, 0.5), write_export({})
    motion |= {key: motion[key][:, np.argsort(BODIES)] for key in ("body_pos_w", "body_quat_w")}
    words += ["--motion", tmp_path / "beside.npz"]
    np.savez(words[-1], fps=50, **motion | {"body_pos_w": motion["body_pos_w"][:, [0] * 14]})
    assert "check the units and the joint order" in refusal(main, capsys, *words)
    np.savez(words[-1], fps=50, **motion)
    assert "puts left_ankle_roll_joint" in reported(main, capsys, *words)["warnings"][-1]


def test_a_file_that_is_cut_or_absent_gets_one_message(capsys, write_export):
    words = write_export()
    whole = words[2].read_bytes()
    for size in [0, 2, *RNG.integers(len(whole), size=10), len(whole) - 1]:
        words[2].write_bytes(whole[:size])
        assert "not a whole ONNX model" in refused(capsys, words)
    words[2].unlink()
    assert "No such file" in refused(capsys, words)
