"""rsl-rl's actor and critic, if wanted with their weights tied left to right."""

import copy
from itertools import pairwise

import numpy as np
import torch
from rsl_rl.models import MLPModel
from tensordict import TensorDict
from torch import nn

from tendon_wbc_training.tracking.learning.mirror import Flip, Mirror, joined
from tendon_wbc_training.tracking.learning.tied import TiedLinear, halves
from tendon_wbc_training.tracking.task.environment import Environment

NORMALISER_STRIDE = 13
"""Neighbouring ticks are alike, so the normaliser loses nothing by reading few of them."""


class MirroredModel(MLPModel):
    mlp: nn.Sequential

    def tie(self, inputs: Flip, layers: list[int], outputs: Flip) -> None:
        flips = [inputs, *map(halves, layers), outputs]
        stack = list(self.mlp)
        stack[::2] = [TiedLinear(before, after) for before, after in pairwise(flips)]
        self.mlp, self._inputs = nn.Sequential(*stack), inputs

    def update_normalization(self, obs: TensorDict) -> None:
        """With mirror images, so that normalising and mirroring commute."""
        (group,) = self.obs_groups
        some = obs[group][::NORMALISER_STRIDE]
        mirrored = some[:, self._inputs.source] * some.new_tensor(self._inputs.sign)
        self.obs_normalizer.update(torch.cat([some, mirrored]))


def build(env: Environment, first: TensorDict) -> tuple[MLPModel, MLPModel]:
    """The actor and the critic."""
    recipe, groups = env.recipe, {"actor": ["actor"], "critic": ["critic"]}
    kind = MirroredModel if recipe.ppo.mirrored else MLPModel
    gaussian = {
        "class_name": "GaussianDistribution",
        "init_std": recipe.actor.initial_std,
        "std_type": "log",
    }
    joints, activation = len(env.robot.joints), recipe.ppo.activation
    actor = kind(first, groups, "actor", joints, recipe.actor.layers, activation, True, gaussian)
    critic = kind(first, groups, "critic", 1, recipe.critic.layers, activation, True)
    if recipe.ppo.mirrored:
        mirror = Mirror(env.model, env.robot)
        seen = mirror.observation(recipe.actor.observation, env.actor.observer)
        actor.tie(seen, recipe.actor.layers, mirror.joints)
        seen = mirror.observation(recipe.critic.observation, env.critic.observer)
        seen = joined([seen, *mirror.privileged(recipe.critic.privileged)])
        critic.tie(seen, recipe.critic.layers, Flip(np.array([0]), np.ones(1)))
    with torch.no_grad():
        for parameter in actor.mlp[-1].parameters():
            parameter *= recipe.actor.output_gain
    actor.obs_normalizer.eps = critic.obs_normalizer.eps = recipe.ppo.normaliser_floor
    return actor, critic


def plain(actor: MLPModel) -> nn.Sequential:
    """The actor's mean from a normalised observation, as ordinary layers on the CPU."""
    layers = copy.deepcopy(actor.mlp).cpu()
    return nn.Sequential(*(x.untied() if isinstance(x, TiedLinear) else x for x in layers))
