"""Measures the speed of the whole tracking task against that of its physics alone."""

import time
from dataclasses import dataclass

import numpy as np
import torch

from tendon_wbc.signals import ticks
from tendon_wbc_training.tracking.physics.batch import Backend
from tendon_wbc_training.tracking.task.environment import Environment

WARM_UP_TICKS = ticks(2.0)


@dataclass(frozen=True)
class Speeds:
    """Throughput in control steps per second, summed over the robots. `ratio` is task / physics."""

    env_steps_per_s: float
    bare_physics_steps_per_s: float
    ratio: float
    resets_per_1000_steps: float


def measure(env: Environment, backend: Backend, count: int) -> Speeds:
    """Time `count` ticks of random actions, which cause far more resets than a trained policy.

    Bare physics takes turns with the task and steps from the same states, so that both meet the
    same contacts and the same load on the machine.
    """
    task, rows = env.task, []
    bare = backend(task.model, task.model.body(task.robot.description.anchor).id, env.count)
    for _ in range(WARM_UP_TICKS + count):
        action = torch.empty_like(env.episodes.last_action)
        action.normal_(0.0, task.recipe.actor.initial_std, generator=env.generator)
        _, targets = task.act(env.episodes, action)
        qpos, qvel = env.mujoco_state(env.episodes.state)
        began = time.perf_counter()
        _, _, contacts = bare.step(qpos, qvel, targets)
        contacts.cpu()  # Reading a result waits for a GPU.
        between = time.perf_counter()
        step = env.step(action)
        ended = float((step.failed | step.timed_out).float().mean())
        rows.append((between - began, time.perf_counter() - between, ended))
    physics_s, task_s, resets = np.mean(rows[WARM_UP_TICKS:], axis=0).tolist()
    return Speeds(env.count / task_s, env.count / physics_s, physics_s / task_s, 1000.0 * resets)
