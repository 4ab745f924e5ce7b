"""Small recipes and batches of robots for the tests of training."""

from functools import partial

import numpy as np
import torch

from examples import edited_yaml
from tendon_wbc import shipped
from tendon_wbc.files import read_yaml
from tendon_wbc_training.tracking.learning.ranks import Ranks
from tendon_wbc_training.tracking.learning.trainer import make_learner
from tendon_wbc_training.tracking.physics.threaded import ThreadedPhysics
from tendon_wbc_training.tracking.recipe import Recipe
from tendon_wbc_training.tracking.task.environment import Environment
from tendon_wbc_training.tracking.task.motions import Motions, MotionSources
from tendon_wbc_training.tracking.task.reference import Reference
from tendon_wbc_training.tracking.task.task import TrackingTask

ONE_THREAD = partial(ThreadedPhysics, threads=1)
TINY = {
    "ppo": {"robots": 8, "rollout": 4, "mini_batches": 2, "samples": 128},
    "world_model": {
        "robots": 8,
        "rollout": 4,
        "samples": 128,
        "start_ticks": 4,
        "replay_ticks": 20,
        "model_width": 16,
        "model_batch": 8,
        "model_window": 2,
        "model_warm_up": 1,
        "batch": 8,
        "horizon": 3,
    },
}
"""Iterations of 32 samples. The world model's third is its first to change the actor."""


def recipe(name="cpu-ppo", **changes):
    """Return a shipped recipe, uncompiled and unaugmented. A dictionary updates its section."""
    content = read_yaml(Recipe, shipped.RECIPES.locate(name)).model_dump()
    content |= {"compile": False, "augmentation": {}}
    for key, value in changes.items():
        content[key] = content[key] | value if isinstance(value, dict) else value
    return Recipe.model_validate(content)


def tiny_recipe(folder, edit=lambda content: None, name="cpu-ppo"):
    """Write a shipped recipe with `TINY` batches, and return the file."""

    def shrink(content):
        learner = "ppo" if "ppo" in content else "world_model"
        content[learner] |= TINY[learner]
        content |= {"episode_seconds": 0.1, "compile": False, "augmentation": {"joins": 2}}
        edit(content)

    return edited_yaml(shipped.RECIPES.locate(name), folder / "tiny.yaml", shrink)


def environment(kinematics, config, count=4, scale=1.0, motion="dance", backend=ONE_THREAD, seed=0):
    """Return an environment of `count` robots under the recipe `config`, all on one motion."""
    path = shipped.MOTIONS.locate(motion) if isinstance(motion, str) else motion
    motions = Motions(MotionSources([path], kinematics), config.augmentation, 0, "cpu")
    task = TrackingTask(config, kinematics.robot, "cpu")
    return Environment(task, motions, backend, np.random.default_rng(seed), count, scale)


def learner(env, threads=1):
    """Return the seeded learner that the environment's recipe asks for, on one rank."""
    torch.manual_seed(0)
    return make_learner(env, Ranks(0, 1, "cpu", threads), np.random.default_rng(0))


def tracking_state(env):
    """Return the state of the environment's robots, compared with their references."""
    rows = env.motions.rows(env.schedules.motion, env.schedules.frame)
    return env.task.compare(env.episodes.state, Reference.unpack(rows, env.task.robot).frame)


def tensor(values):
    return torch.tensor(np.array(values), dtype=torch.float32)
