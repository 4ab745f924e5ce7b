"""Small recipes and batches of robots for the tests of training."""

from functools import partial

import numpy as np

from examples import edited_yaml
from tendon_wbc import shipped
from tendon_wbc.files import read_yaml
from tendon_wbc_training.tracking.physics.threaded import ThreadedPhysics
from tendon_wbc_training.tracking.recipe import Recipe
from tendon_wbc_training.tracking.task.environment import Environment
from tendon_wbc_training.tracking.task.motions import Motions

ONE_THREAD = partial(ThreadedPhysics, threads=1)


def recipe(name="cpu", **changes):
    """A dictionary changes some keys of that section."""
    content = read_yaml(Recipe, shipped.RECIPES.locate(name)).model_dump()
    for key, value in changes.items():
        content[key] = content[key] | value if isinstance(value, dict) else value
    return Recipe.model_validate(content)


def tiny_recipe(folder, edit=lambda content: None):
    """A file of the cpu recipe, with iterations of 32 samples."""

    def shrink(content):
        content["ppo"] |= {"robots": 8, "rollout": 4, "mini_batches": 2, "samples": 128}
        content["episode_seconds"] = 0.1
        edit(content)

    return edited_yaml(shipped.RECIPES.locate("cpu"), folder / "tiny.yaml", shrink)


def environment(kinematics, chosen, count=4, strength=1.0, motion="dance", backend=ONE_THREAD):
    motions = Motions([shipped.MOTIONS.locate(motion)], kinematics)
    rng = np.random.default_rng(0)
    return Environment(chosen, kinematics.robot, motions, backend, rng, count, strength)
