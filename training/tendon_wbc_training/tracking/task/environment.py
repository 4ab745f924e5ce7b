"""The tracking task in simulation: a batch of robots, each following its own reference."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from tendon_wbc.math import quaternion
from tendon_wbc.math.arrays import join, split
from tendon_wbc.names import Indices
from tendon_wbc.signals import PERIOD_S, ticks
from tendon_wbc.sim import pushes
from tendon_wbc_training.tracking.physics.batch import Backend, PhysicalParameters
from tendon_wbc_training.tracking.task.motions import Motions
from tendon_wbc_training.tracking.task.resets import ResetSampler
from tendon_wbc_training.tracking.task.sampler import Sampler
from tendon_wbc_training.tracking.task.state import BodyParameters, RobotState, mujoco_columns
from tendon_wbc_training.tracking.task.task import TrackingTask
from tendon_wbc_training.tracking.tensors import as_tensor, by_column, compiled

DIVERGED_SPEED = 1e3
"""A simulation has diverged once any velocity reaches this, in m/s or rad/s."""


class Transition(NamedTuple):
    """One tick of physics, with a row for each robot. States are packed `RobotState`s.

    `state` is from after any push, and `next_state` from before any reset. `continues` is 1 for a
    robot whose `state` is the `next_state` of the tick before.
    """

    state: Tensor
    target: Tensor
    body: Tensor
    next_state: Tensor
    continues: Tensor


@dataclass(frozen=True)
class Step:
    """The result of one tick, with a row for each robot.

    `terms` (robots, terms) holds the weighted reward terms, as rates per second. `reward` is their
    sum times the tick's period.
    """

    reward: Tensor
    terms: Tensor
    failed: Tensor
    timed_out: Tensor
    diverged: Tensor
    joint_error: Tensor
    transition: Transition


class Environment:
    """Steps the robots, and resets those whose episodes end.

    `episodes` holds the observations. For a robot that has just been reset, they are the first of
    its new episode. A learner sets `reward_weights`, and `randomisation_scale`, which multiplies
    the ranges of Table 2.
    """

    def __init__(
        self,
        task: TrackingTask,
        motions: Motions,
        backend: Backend,
        rng: Generator,
        count: int,
        randomisation_scale: float = 1.0,
    ) -> None:
        self.task, self.motions, self.count, self._rng = task, motions, count, rng
        self.randomisation_scale = randomisation_scale
        recipe, robot, model, device = task.recipe, task.robot, task.model, task.device
        # Some terms begin late in training. Until a learner sets the weights, all terms are on.
        self.reward_weights = task.rewards.weights(np.iinfo(np.int64).max)
        self.generator = torch.Generator(device).manual_seed(int(rng.integers(2**62)))
        self.sampler = Sampler(recipe.sampling, motions.frames, motions.groups)
        anchor = model.body(robot.description.anchor)
        self.physics = backend(model, anchor.id, count)
        nominal = (robot.kp, robot.kd, anchor.ipos)
        self._kp, self._kd, self._anchor_com = (as_tensor(values, device) for values in nominal)
        self._from_mujoco = torch.as_tensor(mujoco_columns(model, robot), device=device)
        self._to_mujoco = self._from_mujoco.argsort()
        self._at_rest = as_tensor(np.r_[model.qpos0, np.zeros(model.nv)], device)
        self._assess = compiled(task.assess, recipe.compile, task.device)
        self._resets = ResetSampler(task, motions, self.sampler, rng, self.generator)
        self.schedules, self.episodes = self._resets.draw(count, randomisation_scale)
        self._apply_body_parameters(np.arange(count))

    @torch.no_grad()
    def step(self, action: Tensor) -> Step:
        """Apply actions (robots, joints) for one tick."""
        task, schedules = self.task, self.schedules
        action = by_column(task.targets.bounded(action))
        continues = schedules.age > 0
        continues[self._push()] = False
        before, target = task.act(self.episodes, action)
        state, contacts, diverged = self._simulate(before.state, target)

        schedules.frame[:] += 1
        schedules.age[:] += 1
        seconds_to_push = as_tensor(PERIOD_S * schedules.ticks_to_push[None], task.device).T
        self.episodes, rewards, margins = self._assess(
            before._replace(state=state, seconds_to_push=seconds_to_push),
            action.nan_to_num(),
            self.motions.rows(schedules.motion, schedules.frame),
            task.draw_noise(self.generator, self.randomisation_scale, self.count),
            contacts,
        )
        terms = torch.where(diverged[:, None], 0.0, rewards * self.reward_weights)
        joint_error = (RobotState.unpack(state).joint_pos - self.episodes.ref_joint_pos).abs()
        failed = diverged | (margins.amin(1) < 0.0)
        time_is_up = schedules.frame == self.motions.frames[schedules.motion] - 1
        time_is_up |= schedules.age >= ticks(task.recipe.episode_seconds)
        transition = Transition(
            before.state,
            target,
            before.body.clone(),
            state.clone(),
            as_tensor(continues[:, None], task.device),
        )
        self._reset(failed.cpu().numpy(), time_is_up)
        return Step(
            reward=PERIOD_S * terms.sum(1),
            terms=terms,
            failed=failed,
            timed_out=torch.as_tensor(time_is_up, device=task.device) & ~failed,
            diverged=diverged,
            joint_error=joint_error.mean(1),
            transition=transition,
        )

    def mujoco_state(self, state: Tensor) -> tuple[Tensor, Tensor]:
        """Return packed states as qpos and qvel."""
        ordered = state.T[self._to_mujoco].T
        return ordered[:, : self.task.model.nq], ordered[:, self.task.model.nq :]

    def _simulate(self, state: Tensor, target: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the next states, the self-contacts, and which robots' simulations diverged."""
        qpos, qvel, contacts = self.physics.step(*self.mujoco_state(state), target)
        valid = (qvel.abs().amax(1) < DIVERGED_SPEED) & target.sum(1).isfinite()
        stepped = torch.where(valid[:, None], torch.cat([qpos, qvel], dim=1), self._at_rest)
        return by_column(stepped[:, self._from_mujoco]), contacts, ~valid

    def _push(self) -> Indices:
        """Push the robots that are due, and return which they are."""
        ticks_to_push = self.schedules.ticks_to_push
        ticks_to_push -= 1
        due = np.flatnonzero(ticks_to_push <= 0)
        if len(due):
            ticks_to_push[due] = pushes.draw_intervals(self._rng, len(due))
            max_speed = self.randomisation_scale * self.task.recipe.randomisation.push
            velocities = np.zeros((2, self.count, 3))
            velocities[:, due] = pushes.draw_velocities(self._rng, max_speed, len(due))
            linear, spin_w = as_tensor(velocities, self.task.device)
            state = RobotState.unpack(self.episodes.state)
            state.root_lin_vel_w.add_(linear)
            spin_b = quaternion.unrotate(split(state.root_quat_w), split(spin_w))
            state.root_ang_vel_b.add_(join(spin_b))
        return due

    def _reset(self, failed: np.ndarray, time_is_up: np.ndarray) -> None:
        schedules, ended = self.schedules, np.flatnonzero(failed | time_is_up)
        self.sampler.record(schedules.motion[ended], schedules.frame[ended], failed[ended])
        if len(ended):
            self._resets.replace(schedules, self.episodes, ended, self.randomisation_scale)
            self._apply_body_parameters(ended)

    def _apply_body_parameters(self, robots: Indices) -> None:
        """Give the simulator the randomised physical parameters of these robots' new episodes."""
        body = BodyParameters.unpack(self.episodes.body[robots])
        parameters = PhysicalParameters(
            kp=self._kp * body.kp_factor,
            kd=self._kd * body.kd_factor,
            friction=body.friction,
            anchor_com=self._anchor_com + body.torso_com,
        )
        self.physics.set_parameters(robots, parameters)
