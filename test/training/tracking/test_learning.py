from dataclasses import replace

import numpy as np
import pytest
import torch

from batches import environment, learner, recipe, tensor
from examples import edited_x3
from tendon_wbc import shipped
from tendon_wbc.errors import InputError, TendonError
from tendon_wbc.motion import clip
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Frame
from tendon_wbc_training.tracking.learning.mirror import Mirror, concatenated_flip
from tendon_wbc_training.tracking.learning.networks import exportable_layers
from tendon_wbc_training.tracking.physics.batch import Stepping, training_model


def learned_share(kinematics, sign):
    """The share that PPO unlearns of the joint error that a wrong output bias causes."""
    terms = recipe().rewards.items()
    rewards = {name: term.model_dump() | {"weight": sign * term.weight} for name, term in terms}
    small = {"layers": [32]}
    ppo = {"robots": 64, "rollout": 10, "gamma": 0.8, "desired_kl": 0.05}
    chosen = recipe(rewards=rewards, actor=small, critic=small, ppo=ppo, episode_seconds=0.2)
    made = learner(environment(kinematics, chosen, 64, 0.0, "stand"))
    with torch.no_grad():
        made.ppo.actor.mlp[-1].bias += 0.8
    errors = [made.iterate(0, 0.0)["joint_mae"] for _ in range(60)]
    return 1.0 - np.mean(errors[-3:]) / np.mean(errors[:3])


def test_training_learns_to_follow_the_reference(kinematics):
    assert learned_share(kinematics, 1.0) > 0.25


def test_with_the_reward_negated_it_learns_the_opposite(kinematics):
    assert learned_share(kinematics, -1.0) < -0.1


def test_a_reward_that_is_not_finite_stops_the_run_before_it_reaches_a_weight(kinematics):
    env = environment(kinematics, recipe(ppo={"robots": 4, "rollout": 4}))
    made, step = learner(env), env.step
    env.step = lambda action: replace(step(action), reward=torch.full((4,), torch.nan))
    with pytest.raises(TendonError, match="a gradient is not finite"):
        made.iterate(0, 0.0)
    assert all(weight.isfinite().all() for weight in made.ppo.actor.state_dict().values())


def test_the_mirror_pairs_the_joints_as_their_names_do(x3):
    flip = Mirror(training_model(x3, Stepping(steps_per_tick=2)), x3).joints
    for joint, name in enumerate(x3.joints):
        other = name.replace("left", "?").replace("right", "left").replace("?", "right")
        assert x3.joints[flip.source[joint]] == other
        # The forearm points along x, so its roll is about x as well.
        assert flip.sign[joint] == (-1 if "roll" in name or "yaw" in name else 1)


def test_a_lopsided_robot_is_told_to_train_unmirrored(tmp_path):
    path = edited_x3(tmp_path, lambda c: c["joints"]["left_knee_joint"].update(drive="hip"))
    robot = Robot.load(tmp_path / path)
    with pytest.raises(InputError, match=r"knee_joint of x3 has no mirror image.*mirrored: false"):
        Mirror(training_model(robot, Stepping(steps_per_tick=2)), robot)


@pytest.mark.parametrize("name", ["cpu", "cpu-ppo", "paper"])
def test_a_mirrored_world_is_observed_as_the_mirror_says(kinematics, x3, tmp_path, name):
    """Two batches, each the other's image in state, reference and action, stepped by MuJoCo."""
    chosen = recipe(name, physics={"solver_tolerance": 1e-10})
    env = environment(kinematics, chosen, 3, 0.0)
    task, vector, spin = env.task, np.array([1, -1, 1]), np.array([-1, 1, -1])
    mirror = Mirror(task.model, x3)
    other = [
        n.replace("left", "?").replace("right", "left").replace("?", "right") for n in x3.links
    ]
    links = [x3.links.index(link) for link in other]
    f = clip.load(shipped.MOTIONS.locate("dance"), kinematics).frames
    parts = (f.link_pos_w, f.link_quat_w, f.link_lin_vel_w, f.link_ang_vel_w)
    signs = (vector, np.r_[1, spin], vector, spin)
    moved = (part[:, links] * sign for part, sign in zip(parts, signs, strict=True))
    flipped = Frame(mirror.joints(f.joint_pos), mirror.joints(f.joint_vel), *moved)
    clip.save(tmp_path / "image.npz", x3, flipped, x3.links)
    image = environment(kinematics, chosen, 3, 0.0, tmp_path / "image.npz")

    rng = np.random.default_rng(0)
    for world in (env, image):
        world.episodes.state[:, 2] += 1e-4  # Exactly on the floor, rounding decides what touches.
    for _ in range(6):
        action = rng.normal(0, 0.5, (3, 28))
        rewards = env.step(tensor(action)).reward, image.step(tensor(mirror.joints(action))).reward
    torch.testing.assert_close(*rewards, atol=1e-4, rtol=0)
    seen = mirror.observation(chosen.critic.observation, task.critic_history.builder)
    flips = {
        "actor_observation": mirror.observation(
            chosen.actor.observation, task.actor_history.builder
        ),
        "critic_observation": concatenated_flip(
            [seen, *mirror.privileged(chosen.critic.privileged)]
        ),
    }
    for group, flip in flips.items():
        ours, theirs = (getattr(world.episodes, group).numpy() for world in (env, image))
        assert flip(ours) == pytest.approx(theirs, abs=1e-3)


def test_tied_networks_stay_mirror_images_through_training_and_export(kinematics, x3):
    chosen = recipe(ppo={"robots": 8}, actor={"output_gain": 1.0})
    made = learner(env := environment(kinematics, chosen, 8))
    made.iterate(0, 0.0)
    mirror, actor = Mirror(env.task.model, x3), made.ppo.actor
    seen = env.episodes.actor_observation.numpy()
    image = mirror.observation(chosen.actor.observation, env.task.actor_history.builder)(seen)
    with torch.no_grad():
        both = actor.obs_normalizer(torch.tensor(np.r_[seen, image]).float())
        actions = exportable_layers(actor)(both).numpy()
        assert actions == pytest.approx(actor.mlp(both).numpy(), abs=1e-4)
    assert np.abs(actions).mean() > 0.02
    assert mirror.joints(actions[:8]) == pytest.approx(actions[8:], abs=1e-4)
