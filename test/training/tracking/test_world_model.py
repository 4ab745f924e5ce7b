import numpy as np
import pytest
import torch

from batches import TINY, environment, learner, recipe, tensor
from tendon_wbc import shipped
from tendon_wbc.errors import TendonError
from tendon_wbc.math import rotation
from tendon_wbc.motion import clip
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc_training.tracking.learning.mirror import Mirror
from tendon_wbc_training.tracking.learning.world_model.dense import DenseNetwork
from tendon_wbc_training.tracking.learning.world_model.imagination import _LimitGradient
from tendon_wbc_training.tracking.learning.world_model.replay import BEFORE_FAILURE, ReplayBuffer
from tendon_wbc_training.tracking.task.state import BodyParameters, RobotState


def tiny(kinematics, threads=1, compile=False, **changes):
    chosen = recipe("cpu", world_model=TINY["world_model"] | changes, compile=compile)
    return learner(environment(kinematics, chosen, 8), threads)


def after(made, iterations):
    figures = [made.iterate(0, 0.0) for _ in range(iterations)]
    return figures[-1], torch.cat([p.detach().ravel() for p in made.actor.parameters()])


def learned_share(kinematics, sign):
    """The share that is unlearned of the joint error that a wrong output bias causes."""
    terms = recipe("cpu").rewards.items()
    rewards = {name: term.model_dump() | {"weight": sign * term.weight} for name, term in terms}
    settings = {"robots": 64, "start_ticks": 20, "model_width": 64, "model_warm_up": 90}
    settings |= {"model_batch": 128, "model_window": 1, "batch": 32, "horizon": 3, "gamma": 0.5}
    small = {"layers": [32]}
    chosen = recipe(
        "cpu",
        rewards=rewards,
        actor=small | {"initial_std": 0.5},
        critic=small,
        world_model=settings | {"learning_rate": 0.004, "model_learning_rate": 0.005},
        episode_seconds=0.2,
    )
    made = learner(environment(kinematics, chosen, 64, 0.0, "stand"))
    with torch.no_grad():
        made.actor.mlp[-1].bias += 1.5
    figures = [made.iterate(0, 0.0) for _ in range(70)]
    losses = [row["loss/model"] for row in figures if "loss/model" in row]
    assert losses[14] < 0.5 * losses[0]
    errors = [row["joint_mae"] for row in figures]
    return 1.0 - np.mean(errors[-5:]) / np.mean(errors[5:10])


def test_training_learns_to_follow_the_reference(kinematics):
    assert learned_share(kinematics, 1.0) > 0.25


def test_with_the_reward_negated_it_learns_the_opposite(kinematics):
    assert learned_share(kinematics, -1.0) < -0.1


def test_a_second_thread_changes_nothing_but_the_time(kinematics):
    (_, alone), (_, beside) = (after(tiny(kinematics, threads), 6) for threads in (1, 2))
    assert torch.equal(alone, beside)
    assert not torch.equal(alone, after(tiny(kinematics), 2)[1])


def test_with_the_simulator_for_its_model_an_imagined_rollout_is_the_real_one(kinematics):
    chosen = recipe(
        "cpu",
        world_model=TINY["world_model"] | {"horizon": 4, "start_ticks": 2},
        actor={"output_gain": 1.0},
        randomisation=dict.fromkeys(
            ["push", "gravity_noise", "gyro_noise", "joint_pos_noise", "joint_vel_noise"], 0.0
        ),
    )
    made = learner(env := environment(kinematics, chosen, 4, seed=1))
    actor = DenseNetwork.of(made.actor.obs_normalizer, made.actor.mlp, torch.float32).detached()
    start = env.episodes._make(values.clone() for values in env.episodes)
    frames = env.schedules.frame + np.arange(1, 5)[:, None]
    references = env.motions.rows(env.schedules.motion, frames)
    steps = [env.step(actor.perceptron(env.episodes.actor_observation, "swish")) for _ in range(4)]
    assert not any((step.failed | step.timed_out).any() for step in steps)

    real = iter(step.transition for step in steps)

    def predict(_, state, target, body):
        transition = next(real)
        torch.testing.assert_close((state, target, body), transition[:3])
        return transition.next_state

    made.model.predict = predict
    weights, noise = env.reward_weights, torch.zeros(4, 4, 62)
    rollout = made._imagination.rollout(actor, actor, start, references, noise, weights)
    rewards = torch.stack([step.terms.sum(1) for step in steps]) / weights.clamp(min=0).sum()
    torch.testing.assert_close(rollout.rewards, rewards)
    torch.testing.assert_close(rollout.critic_observations[-1], env.episodes.critic_observation)


def test_the_model_is_the_same_anywhere_facing_any_way_and_in_a_mirror(kinematics, x3):
    made = tiny(kinematics, model_learning_rate=0.05)
    after(made, 2)
    real = made._replay.windows(np.random.default_rng(0), 8, 1)[0]
    network, joints = (
        made.model.dense(torch.float32).detached(),
        Mirror(made.env.task.model, x3).joints,
    )
    vector, spin, turn = np.array([1, -1, 1]), np.array([-1, 1, -1]), rotation.about_z(2.0)

    def image(packed):
        pos, quat, q, vel, gyro, qd = (part.double().numpy() for part in RobotState.unpack(packed))
        pos, vel = (
            rotation.rotate(turn, pos * vector) + np.r_[3, 4, 0],
            rotation.rotate(turn, vel * vector),
        )
        quat = rotation.multiply(turn, quat * np.r_[1, spin])
        return tensor(np.c_[pos, quat, joints(q), vel, gyro * spin, joints(qd)])

    friction, com, kp, kd = (part.numpy() for part in BodyParameters.unpack(real.body))
    body = tensor(np.c_[friction, com * vector, kp[:, joints.source], kd[:, joints.source]])
    predicted = made.model.predict(network, real.state, real.target, real.body)
    mirrored = made.model.predict(
        network, image(real.state), tensor(joints(real.target.numpy())), body
    )
    assert (predicted - real.state)[:, -28:].abs().mean() > 0.05
    torch.testing.assert_close(mirrored, image(predicted), atol=2e-3, rtol=0)


def test_one_wild_rollout_cannot_drown_the_gradient_of_the_others():
    values = torch.zeros(5, 2, requires_grad=True)
    _LimitGradient.apply(values).backward(tensor([[3, 4], [0, 5], [5, 0], [0, 10], [6e3, 8e3]]))
    assert values.grad.tolist() == [[3, 4], [0, 5], [5, 0], [0, 10], pytest.approx([12, 16])]


def test_a_gradient_that_is_not_finite_never_reaches_a_weight_and_ends_the_run(kinematics):
    made = tiny(kinematics)
    _, before = after(made, 3)
    made.env.task.rewards.weights = lambda _: torch.full_like(made.env.reward_weights, torch.nan)
    assert torch.equal(after(made, 3)[1], before)
    with pytest.raises(TendonError, match="a gradient is not finite"):
        after(made, 10)


def test_the_buffer_knows_where_windows_break_and_what_led_to_a_failure(kinematics):
    changes = {"start_ticks": 100, "replay_ticks": 100, "before_failure_share": 1.0}
    chosen = recipe("cpu", world_model=changes)
    env = environment(kinematics, chosen, 8, motion="stand")
    buffer, rng = ReplayBuffer(env, chosen.world_model), np.random.default_rng(0)
    failed = np.array([buffer.step(torch.zeros(8, 28)).failed.numpy() for _ in range(130)])
    first, second = buffer.windows(rng, 2000, 2)
    joins = (first.next_state == second.state).all(1)
    assert torch.equal(joins, second.continues[:, 0] == 1)
    assert 0.9 < joins.float().mean() < 1

    states = buffer._transitions.read(np.arange(30, 130)[:, None], np.arange(8))[0]
    starts = buffer.starts(rng, 20)[0]
    for pose in starts.state[:, :7]:
        tick, robot = (states[..., :7] == pose).all(2).nonzero()[0].tolist()
        assert failed[30 + tick :, robot].argmax() in BEFORE_FAILURE


@pytest.mark.parametrize("mirrored", [True, False])
def test_it_trains_the_g1_too(public_data, tmp_path, mirrored):
    kinematics = Kinematics(Robot.load(shipped.ROBOTS.locate("g1"), public_data / "robots/g1.xml"))
    robot = kinematics.robot
    still = clip.standing(kinematics, robot.default_pos)[np.zeros(50, int)]
    clip.save(path := tmp_path / "stand.npz", robot, still, robot.links)
    chosen = recipe("cpu", world_model=TINY["world_model"] | {"mirrored": mirrored})
    figures, _ = after(learner(environment(kinematics, chosen, 8, motion=path)), 3)
    assert 0 < figures["gradient_norm"] < 100


@pytest.mark.long
def test_compiling_changes_nothing_but_the_time(kinematics, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)  # So that both multiply in float32.
    eager, fused = (after(tiny(kinematics, compile=wanted), 3)[0] for wanted in (False, True))
    assert fused == pytest.approx(eager, rel=0.01, abs=1e-3)
    assert torch._dynamo.utils.counters["stats"]["unique_graphs"]
    assert not torch._dynamo.utils.counters["graph_break"]
