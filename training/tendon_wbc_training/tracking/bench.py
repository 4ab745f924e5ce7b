"""How much of the physics' speed the whole task keeps."""

import time
from dataclasses import dataclass

import numpy as np

from tendon_wbc.signals import ticks
from tendon_wbc_training.tracking.physics.batch import Backend
from tendon_wbc_training.tracking.task.environment import Environment

WARM_UP_TICKS = ticks(2.0)


@dataclass(frozen=True)
class Speeds:
    """In control steps of one robot."""

    env_steps_per_s: float
    bare_physics_steps_per_s: float
    ratio: float
    resets_per_1000_steps: float


def measure(env: Environment, backend: Backend, count: int) -> Speeds:
    """Over `count` ticks of random actions, which cause far more resets than a trained policy.

    Bare physics takes turns with the task and steps from the same states, so that both meet the
    same contacts and the same load on the machine.
    """
    bare = backend(env.model, env.model.body(env.robot.description.anchor).id, env.count)
    rng, episodes = np.random.default_rng(0), env.episodes
    rows = []
    for _ in range(WARM_UP_TICKS + count):
        action = rng.normal(0.0, env.recipe.actor.initial_std, episodes.last_action.shape)
        targets = env.targets.position(action, episodes.moment.ref.joint_pos)
        began = time.perf_counter()
        bare.step(episodes.qpos, episodes.qvel, targets)
        between = time.perf_counter()
        step = env.step(action)
        ended = (step.failed | step.timed_out).mean()
        rows.append((between - began, time.perf_counter() - between, ended))
    physics, whole, resets = np.mean(rows[WARM_UP_TICKS:], axis=0).tolist()
    return Speeds(env.count / whole, env.count / physics, physics / whole, 1000.0 * resets)
