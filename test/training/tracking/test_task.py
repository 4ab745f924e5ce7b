import numpy as np
import pytest
import torch

from batches import TINY, environment, learner, recipe, tensor, tracking_state
from examples import state
from tendon_wbc.control.policy import PolicyStage
from tendon_wbc.inference import model
from tendon_wbc.inference.manifest import PolicyManifest
from tendon_wbc.math import rotation
from tendon_wbc.motion.clip import FIELDS
from tendon_wbc.signals import Frame, ReferenceCommand
from tendon_wbc.sim.randomisation import Randomisation
from tendon_wbc_training.export.trained import write_policy
from tendon_wbc_training.tracking.learning.checkpoint import (
    Checkpoint,
    Length,
    Stage,
    TrainingRecord,
)
from tendon_wbc_training.tracking.recipe import Ppo
from tendon_wbc_training.tracking.task import observations
from tendon_wbc_training.tracking.task.sampler import Sampling
from tendon_wbc_training.tracking.task.state import RobotState


class Frozen:
    """Physics in which nothing moves, and which notes what it is given."""

    def __init__(self, *_):
        self.targets, self.qvels, self.builds = [], [], []

    def set_parameters(self, robots, build):
        self.builds.append(build)

    def step(self, qpos, qvel, targets):
        self.targets.append(targets.numpy())
        self.qvels.append(qvel.numpy().copy())
        return qpos.clone(), torch.zeros_like(qvel), torch.zeros(len(qpos))


@pytest.fixture
def sensed(monkeypatch):
    """The actor's inputs, each time that the task makes them."""
    made, noisy_inputs = [], observations.noisy_inputs

    def noted(*arguments):
        made.append(noisy_inputs(*arguments))
        return made[-1]

    monkeypatch.setattr(observations, "noisy_inputs", noted)
    return made


def array(values):
    return values.double().numpy()


def spans(values, low, high):
    """Whether the values fill this range."""
    values = np.asarray(values)
    margin = 0.06 * (np.array(high) - low)
    bounds = np.array([values.min(axis=0) - low, high - values.max(axis=0)])
    return ((bounds > -1e-5) & (bounds < margin)).all()


@pytest.mark.parametrize("name", ["cpu", "cpu-ppo", "paper"])
def test_the_deployed_stage_acts_as_the_trainer_does(kinematics, x3, tmp_path, sensed, name):
    """With noise, new episodes, a normaliser that has learned, and actions that saturate."""
    small = {"layers": [32, 16], "output_gain": 6.0, "action_clip": 0.5}
    section = "world_model" if name == "cpu" else "ppo"
    chosen = recipe(name, actor=small, critic={"layers": [8]}, **{section: TINY[section]})
    made = learner(env := environment(kinematics, chosen, 8))
    for _ in range(3):
        made.iterate(10**9, 0.0)
    stages = [Stage(recipe=chosen, length=Length(), seed=0, motions_sha256="", processes=1)]
    record = TrainingRecord(format=1, robot="x3", joints={}, stages=stages, curve=[])
    write_policy(tmp_path / "p", x3, made.policy, Checkpoint(record, {}, []), None)
    stage = PolicyStage(model.load(PolicyManifest, tmp_path / "p"), x3)
    servos = env.task.model.actuator_gainprm[:, 0], -env.task.model.actuator_biasprm[:, 2]
    assert np.array([stage.kp, stage.kd]) == pytest.approx(np.array(servos))
    assert stage.default_pos == pytest.approx(x3.default_pos)

    saturated = 0
    for motion in ("dance", "walk"):
        env = environment(kinematics, chosen, 1, motion=motion)
        for tick in range(8):
            inputs = sensed[-1]
            names = ("joint_pos", "joint_vel", "imu_quat_w", "imu_gyro_b")
            read = {name: array(getattr(inputs, name)[0]) for name in names}
            frame = Frame(*(array(getattr(inputs.ref, field)[0]) for field in FIELDS))
            anchor_quat_w = array(inputs.anchor_quat_w[0])
            command = ReferenceCommand(state(x3, tick, **read), frame, anchor_quat_w, True, True)
            deployed = stage.step(command).position
            with torch.no_grad():
                action = made.policy({"actor": env.episodes.actor_observation})
            env.step(action)
            assert stage.last_action == pytest.approx(array(action[0]).clip(-0.5, 0.5), abs=1e-3)
            assert deployed == pytest.approx(array(env.episodes.in_flight[0, :28]), abs=1e-3)
            saturated += (action.abs() > 0.5).sum()
    assert 0 < saturated < 16 * 28


def test_a_reset_forgets_the_last_episode(kinematics):
    env = environment(kinematics, recipe("paper", episode_seconds=0.1), seed=1)
    for _ in range(5):
        step = env.step(torch.ones(4, 28))
    assert step.timed_out.all()
    actions, velocities = env.episodes.actor_observation[:, -280:].view(4, 2, 5, 28).unbind(1)[::-1]
    assert not actions.any()
    assert (velocities == velocities[:, :1]).all()


def test_the_task_reads_the_sensors_that_the_robot_has(kinematics, x3, sensed):
    env = environment(kinematics, recipe(), scale=0.0)
    env.step(torch.ones(4, 28))
    inputs = sensed[-1]
    read = {"joint_pos": array(inputs.joint_pos[2]), "imu_quat_w": array(inputs.imu_quat_w[2])}
    anchor_quat_w = kinematics.measured_links(state(x3, 0, **read).sensors)[1][x3.anchor]
    assert rotation.angle(anchor_quat_w, array(inputs.anchor_quat_w[2])) < 1e-5
    gyro = RobotState.unpack(env.episodes.state).root_ang_vel_b
    torch.testing.assert_close(inputs.imu_gyro_b, gyro)


def test_the_paper_recipe_is_tables_2_and_3_and_equations_14_to_16(kinematics, x3):
    paper = recipe("paper")
    assert (paper.randomisation, paper.sampling, paper.ppo) == (Randomisation(), Sampling(), Ppo())
    for name in ("cpu", "cpu-ppo", "gpu"):
        for key, width in recipe(name).randomisation:
            assert width >= getattr(Randomisation(), key)
    env, actor = environment(kinematics, paper), 5 * (5 * 28 + 17)
    assert env.task.model.opt.timestep == 0.005
    assert env.episodes.actor_observation.shape == (4, actor)
    assert env.episodes.critic_observation.shape == (4, actor + 3 + 6 + 2 * 14 * 9 + 3 + 1)
    assert paper.manifest(x3, {}).joints["left_knee_joint"].scale == pytest.approx(0.4 * 120 / 150)


@pytest.mark.parametrize(("asked", "allowed"), [(0.0, 0.0), (0.4, 0.4), (3.0, 0.5)])
def test_a_target_passes_the_soft_limits_no_further_than_the_supervisor_allows(x3, asked, allowed):
    manifest = recipe(actor={"overtravel": asked}).manifest(x3, {})
    reach = 0.95 * 1.8125 + allowed
    assert manifest.joints["left_hip_pitch_joint"].limits == pytest.approx((-reach, reach))


def test_every_row_of_table_2_reaches_the_robot(kinematics, x3, sensed):
    env = environment(kinematics, recipe("paper"), 400, motion="stand", backend=Frozen)
    episodes, (build,), compared = env.episodes, env.physics.builds, tracking_state(env)
    now, ref, robots = compared.actual, compared.ref, RobotState.unpack(episodes.state)
    moved = (now.link_pos_w - ref.link_pos_w)[:, 0]
    assert spans(moved[:, :2], -0.05, 0.05)
    clearance = env.task.feet(robots).point_pos_w[..., 2].amin(1)
    assert float(clearance.min()) == pytest.approx(0, abs=1e-6)
    assert float(moved[clearance > 1e-5, 2].max()) == pytest.approx(0.01, abs=0.002)
    turn = rotation.between(array(ref.link_quat_w[:, 0]), array(now.link_quat_w[:, 0]))
    assert spans(turn, [-0.1, -0.1, -0.2], [0.1, 0.1, 0.2])
    assert spans(now.joint_pos - ref.joint_pos, -0.1, 0.1)
    com = np.array([0.025, 0.05, 0.05])
    assert spans(array(build.anchor_com) - [-0.022, 0, 0.277], -com, com)
    assert spans(build.friction, 0.3, 1.2)
    assert spans(np.c_[array(build.kp) / x3.kp, array(build.kd) / x3.kd], 0.8, 1.2)

    inputs, bias = sensed[-1], episodes.encoder_bias
    assert spans(bias, -0.01, 0.01)
    assert spans(inputs.joint_pos - now.joint_pos - bias, -0.01, 0.01)
    assert spans(inputs.joint_vel - now.joint_vel, -0.5, 0.5)
    assert spans(inputs.imu_gyro_b - robots.root_ang_vel_b, -0.2, 0.2)
    tilt = rotation.gravity(array(inputs.imu_quat_w)) - rotation.gravity(array(robots.root_quat_w))
    assert np.abs(tilt[:, :2]).max(axis=0) == pytest.approx(0.05, rel=0.2)
    noiseless = episodes.critic_observation[:, : episodes.actor_observation.shape[1]]
    torch.testing.assert_close(noiseless[:, -6 * 28 : -5 * 28], now.joint_vel)

    lasting, wrist = env.schedules.frame < 200, x3.joints.index("left_wrist_yaw_joint")
    for tick in range(6):
        env.step(torch.full((400, 28), 4.0 * (tick >= 3)))
    wanted = array(ref.joint_pos)[lasting, wrist]
    targets = np.array(env.physics.targets)[:, lasting, wrist] - wanted
    assert spans(targets[2], -0.05, 0.05)
    late = np.bincount((targets[3:] - targets[2] < 0.1).sum(axis=0))
    assert late / late.sum() == pytest.approx([1 / 3] * 3, abs=0.1)


def test_pushes_come_every_one_to_three_seconds(kinematics):
    gentle = {"joint_offset": 0.0, "root_orientation": (0, 0, 0)}
    env = environment(
        kinematics,
        recipe(randomisation=gentle, episode_seconds=10),
        100,
        motion="stand",
        backend=Frozen,
    )
    env.schedules.frame[:] = 0
    for _ in range(320):
        env.step(torch.zeros(100, 28))
    qvels = np.array(env.physics.qvels)[1:, :, :6]
    pushed = qvels.any(axis=2)
    assert spans(qvels[pushed][:, [0, 1, 5]], [-0.5, -0.5, -0.78], [0.5, 0.5, 0.78])
    assert spans(np.concatenate([np.diff(np.flatnonzero(robot)) for robot in pushed.T]), 50, 150)


def test_the_three_failures_and_the_two_other_ends(kinematics, x3):
    chosen = recipe(episode_seconds=10, sampling={"alpha": 1e-9})
    env = environment(kinematics, chosen, 7, scale=0.0, motion="stand", backend=Frozen)
    qpos, arm = env.episodes.state, 7 + x3.joints.index("left_shoulder_pitch_joint")
    env.schedules.frame[:], qpos[:, 3:7] = 0, tensor(rotation.about_z(2.0))
    qpos[0, 2] += 0.2
    qpos[1, 2] += 0.3
    qpos[2, arm] = -2.0
    qpos[3, 3:7] = tensor(rotation.from_vector(np.array([0, 0.85, 0])))
    qpos[3, [7, 13, arm, arm + 7]] -= 0.85
    env.schedules.frame[4], env.schedules.age[5] = env.motions.frames[0] - 2, 499
    step = env.step(torch.zeros(7, 28))
    assert np.flatnonzero(step.failed).tolist() == [1, 2, 3]
    assert np.flatnonzero(step.timed_out).tolist() == [4, 5]
    assert env.schedules.age.tolist() == [1, 0, 0, 0, 0, 0, 1]
    assert (env.sampler.failed[0], env.sampler.finished[0]) == pytest.approx((3, 5))


@pytest.mark.parametrize("poison", [np.nan, np.inf, 1e30])
@pytest.mark.parametrize("where", ["joint_pos", "joint_vel", "action"])
def test_a_bad_number_ends_its_episode_and_reaches_nothing(
    kinematics, monkeypatch, tmp_path, where, poison
):
    monkeypatch.chdir(tmp_path)  # MuJoCo logs its warnings in a file here.
    env, action = environment(kinematics, recipe(), motion="stand"), torch.zeros(4, 28)
    env.schedules.frame[:] = 0
    robots = RobotState.unpack(env.episodes.state)
    (action if where == "action" else getattr(robots, where))[1, 9] = poison
    step = env.step(action)
    clipped = where == "action" and not np.isnan(poison)
    assert step.failed.tolist() == [False, not clipped, False, False]
    assert all(values.abs().max() < 1e3 for values in (step.reward, *env.episodes))
