import numpy as np
import pytest
import torch

from batches import environment, recipe
from examples import state
from tendon_wbc import rotation
from tendon_wbc.control.policy import PolicyStage
from tendon_wbc.inference import model
from tendon_wbc.inference.manifest import PolicyManifest
from tendon_wbc.motion.clip import FIELDS
from tendon_wbc.plant.randomisation import Randomisation
from tendon_wbc.signals import Frame, ReferenceCommand
from tendon_wbc_training.export.trained import write_policy
from tendon_wbc_training.motions.library.shards import WINDOW
from tendon_wbc_training.tracking.learning.checkpoint import Checkpoint, Length, Record, Stage
from tendon_wbc_training.tracking.learning.learner import Learner
from tendon_wbc_training.tracking.recipe import Ppo
from tendon_wbc_training.tracking.task.motions import share
from tendon_wbc_training.tracking.task.sampler import Sampling


class Frozen:
    """Physics in which nothing moves, and which notes what it is given."""

    def __init__(self, *_):
        self.targets, self.qvels, self.builds = [], [], []

    def rebuild(self, robots, build):
        self.builds.append(build)

    def step(self, qpos, qvel, targets):
        self.targets.append(targets)
        self.qvels.append(qvel.copy())
        return qpos.copy(), np.zeros_like(qvel), np.zeros(len(qpos))


def spans(values, low, high):
    """Whether the values fill this range."""
    margin = 0.06 * (np.array(high) - low)
    bounds = np.array([values.min(axis=0) - low, high - values.max(axis=0)])
    return ((bounds > -1e-6) & (bounds < margin)).all()


@pytest.mark.parametrize("name", ["cpu", "paper"])
def test_the_deployed_stage_acts_as_the_trainer_does(kinematics, x3, tmp_path, name):
    """With noise, resets, a normaliser that has learned, and actions that saturate."""
    small = {"layers": [32, 16], "output_gain": 6.0, "action_clip": 2.0}
    ppo = {"robots": 4, "rollout": 8}
    chosen = recipe(name, actor=small, critic={"layers": [8]}, ppo=ppo, episode_seconds=0.2)
    torch.manual_seed(0)
    learner = Learner(env := environment(kinematics, chosen))
    learner.iterate(10**9, 0.0)
    stages = [Stage(recipe=chosen, length=Length(), seed=0, motions_sha256="", processes=1)]
    record = Record(format=1, robot="x3", joints={}, stages=stages, curve=[])
    write_policy(tmp_path / "p", x3, learner.ppo.actor, Checkpoint(record, {}, []), None)
    stage = PolicyStage(model.load(PolicyManifest, tmp_path / "p"), x3)
    assert np.array([stage.kp, stage.kd]) == pytest.approx(
        np.array([env.model.actuator_gainprm[:, 0], -env.model.actuator_biasprm[:, 2]])
    )
    assert stage.default_pos == pytest.approx(x3.default_pos)

    while env.episodes.age[0]:
        env.step(np.zeros((4, 28)))
    resets = saturated = 0
    for _ in range(35):
        known, tick = env.known, env.episodes.age[0]
        read = {
            n: getattr(known, n)[0] for n in ("joint_pos", "joint_vel", "imu_quat_w", "imu_gyro_b")
        }
        frame = Frame(*(getattr(known.ref, field)[0] for field in FIELDS))
        command = ReferenceCommand(
            state(x3, tick, **read), frame, known.anchor_quat_w[0], True, True
        )
        deployed = stage.step(command).position
        with torch.no_grad():
            action = learner.ppo.actor({"actor": torch.tensor(env.observation["actor"])}).numpy()
        step = env.step(action.astype(float))
        assert stage.last_action == pytest.approx(action[0].clip(-2, 2), abs=1e-3)
        if not (step.failed | step.timed_out)[0]:
            assert deployed == pytest.approx(env.episodes.in_flight[0, 0], abs=1e-3)
        resets, saturated = resets + (tick == 0), saturated + (np.abs(action[0]) > 2).sum()
    assert resets >= 3
    assert 0 < saturated < 35 * 28


def test_the_task_reads_the_sensors_that_the_robot_has(kinematics, x3):
    env = environment(kinematics, recipe(), strength=0.0)
    env.step(np.ones((4, 28)))
    known, episodes = env.known, env.episodes
    measured = state(x3, 0, joint_pos=known.joint_pos[2], imu_quat_w=known.imu_quat_w[2]).sensors
    anchor_quat_w = kinematics.measured_links(measured)[1][x3.anchor]
    assert rotation.angle(anchor_quat_w, known.anchor_quat_w[2]) < 1e-6
    assert known.imu_gyro_b == pytest.approx(episodes.qvel[:, 3:6])


def test_the_paper_recipe_is_tables_2_and_3_and_equations_14_to_16(kinematics, x3):
    paper = recipe("paper")
    assert (paper.randomisation, paper.sampling, paper.ppo) == (Randomisation(), Sampling(), Ppo())
    assert recipe("cpu").randomisation == Randomisation()
    env, actor = environment(kinematics, paper), 5 * (5 * 28 + 17)
    assert env.model.opt.timestep == 0.005
    assert env.observation["actor"].shape == (4, actor)
    assert env.observation["critic"].shape == (4, actor + 3 + 6 + 2 * 14 * 9 + 3 + 1)
    assert paper.manifest(x3, {}).joints["left_knee_joint"].scale == pytest.approx(0.4 * 120 / 150)


def test_every_row_of_table_2_reaches_the_robot(kinematics, x3):
    env = environment(kinematics, recipe("paper"), 400, motion="stand", backend=Frozen)
    episodes, (build,) = env.episodes, env.physics.builds
    now, ref = episodes.moment.now, episodes.moment.ref
    assert spans((now.link_pos_w - ref.link_pos_w)[:, 0, :2], -0.05, 0.05)
    assert spans(episodes.draws.root_pos[:, 2], -0.01, 0.01)
    turn = rotation.between(ref.link_quat_w[:, 0], now.link_quat_w[:, 0])
    assert spans(turn, [-0.1, -0.1, -0.2], [0.1, 0.1, 0.2])
    assert spans(now.joint_pos - ref.joint_pos, -0.1, 0.1)
    assert env.bodies.clearance(now).min() == pytest.approx(0, abs=1e-9)
    com = np.array([0.025, 0.05, 0.05])
    assert spans(build.anchor_com - [-0.022, 0, 0.277], -com, com)
    assert spans(build.friction, 0.3, 1.2)
    assert spans(np.c_[build.kp / x3.kp, build.kd / x3.kd], 0.8, 1.2)

    known, bias = env.known, episodes.draws.encoder_bias
    assert spans(bias, -0.01, 0.01)
    assert spans(known.joint_pos - now.joint_pos - bias, -0.01, 0.01)
    assert spans(known.joint_vel - now.joint_vel, -0.5, 0.5)
    assert spans(known.imu_gyro_b - episodes.qvel[:, 3:6], -0.2, 0.2)
    tilt = rotation.gravity(known.imu_quat_w) - rotation.gravity(now.link_quat_w[:, 0])
    assert np.abs(tilt[:, :2]).max(axis=0) == pytest.approx(0.05, rel=0.2)
    noiseless = env.observation["critic"][:, : env.observation["actor"].shape[1]]
    assert noiseless[:, -6 * 28 : -5 * 28] == pytest.approx(now.joint_vel, abs=1e-6)

    lasting, wrist = episodes.frame < 200, x3.joints.index("left_wrist_yaw_joint")
    for tick in range(6):
        env.step(np.full((400, 28), 4.0 * (tick >= 3)))
    targets = np.array(env.physics.targets)[:, lasting, wrist] - ref.joint_pos[lasting, wrist]
    assert spans(targets[2], -0.05, 0.05)
    late = np.bincount((targets[3:] - targets[2] < 0.1).sum(axis=0))
    assert late / late.sum() == pytest.approx([1 / 3] * 3, abs=0.1)


def test_pushes_come_every_one_to_three_seconds(kinematics):
    gentle = {"joint_offset": 0.0, "root_orientation": (0, 0, 0)}
    env = environment(kinematics, recipe(randomisation=gentle), 100, motion="stand", backend=Frozen)
    env.episodes.frame[:] = 0
    for _ in range(320):
        env.step(np.zeros((100, 28)))
    qvels = np.array(env.physics.qvels)[1:, :, :6]
    pushed = qvels.any(axis=2)
    assert spans(qvels[pushed][:, [0, 1, 5]], [-0.5, -0.5, -0.78], [0.5, 0.5, 0.78])
    assert spans(np.concatenate([np.diff(np.flatnonzero(own)) for own in pushed.T]), 50, 150)


def test_the_three_failures_and_the_two_other_ends(kinematics, x3):
    env = environment(kinematics, recipe(), 7, strength=0.0, motion="stand", backend=Frozen)
    episodes, arm = env.episodes, 7 + x3.joints.index("left_shoulder_pitch_joint")
    episodes.frame[:], episodes.qpos[:, 3:7] = 0, rotation.about_z(2.0)
    episodes.qpos[0, 2] += 0.2
    episodes.qpos[1, 2] += 0.3
    episodes.qpos[2, arm] = -2.0
    episodes.qpos[3, 3:7] = rotation.from_vector(np.array([0, 0.85, 0]))
    episodes.qpos[3, [7, 13, arm, arm + 7]] -= 0.85
    episodes.frame[4], episodes.age[5] = env.motions.frames[0] - 2, 499
    step = env.step(np.zeros((7, 28)))
    assert step.failed.nonzero()[0].tolist() == [1, 2, 3]
    assert step.timed_out.nonzero()[0].tolist() == [4, 5]
    assert episodes.age.tolist() == [1, 0, 0, 0, 0, 0, 1]
    assert (env.sampler.failed[0], env.sampler.finished[0]) == (3, 5)


@pytest.mark.parametrize("poison", [np.nan, np.inf, 1e30])
@pytest.mark.parametrize("where", ["qpos", "qvel", "action"])
def test_a_bad_number_ends_its_episode_and_reaches_nothing(
    kinematics, monkeypatch, tmp_path, where, poison
):
    monkeypatch.chdir(tmp_path)  # MuJoCo logs its warnings in a file here.
    env, action = environment(kinematics, recipe(), motion="stand"), np.zeros((4, 28))
    env.episodes.frame[:] = 0
    (action if where == "action" else getattr(env.episodes, where))[1, 9] = poison
    step = env.step(action)
    clipped = where == "action" and not np.isnan(poison)
    assert step.failed.tolist() == [False, not clipped, False, False]
    assert all(np.abs(v).max() < 1e3 for v in (step.reward, *env.observation.values()))


def test_ranks_share_every_group_and_no_window():
    rows = [(clip, clip >= 8, 0, clip // 4, 0, 9) for clip in range(9)]
    first, second = (share(np.array(rows, dtype=WINDOW), rank, 2) for rank in range(2))
    assert (first["clip"].tolist(), second["clip"].tolist()) == ([0, 1, 2, 3, 8], [4, 5, 6, 7, 8])
    assert (set(first["shard"]), set(second["shard"])) == ({0, 2}, {1, 2})
