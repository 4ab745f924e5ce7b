"""The decision process of equation 12: a batch of robots, each following its own reference."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tendon_wbc import rotation
from tendon_wbc.control import termination
from tendon_wbc.control.policy import Targets
from tendon_wbc.names import Indices
from tendon_wbc.plant import pushes
from tendon_wbc.plant.randomisation import Jitter
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import PERIOD_S, Array, ticks
from tendon_wbc_training.tracking.physics.batch import Backend, Build, training_model
from tendon_wbc_training.tracking.recipe import Recipe
from tendon_wbc_training.tracking.task import senses
from tendon_wbc_training.tracking.task.bodies import Bodies
from tendon_wbc_training.tracking.task.goals import Goals
from tendon_wbc_training.tracking.task.moment import Goal, Moment
from tendon_wbc_training.tracking.task.motions import Motions
from tendon_wbc_training.tracking.task.privileged import PRIVILEGED, Privileged
from tendon_wbc_training.tracking.task.rewards import Outcome, rewards
from tendon_wbc_training.tracking.task.sampler import Sampler
from tendon_wbc_training.tracking.task.starts import Starts

DIVERGED_SPEED = 1e3


@dataclass(frozen=True)
class Step:
    """`terms` is (terms, robots), per second. `reward` is their sum over the tick's duration."""

    reward: Array
    terms: Array
    failed: NDArray[np.bool_]
    timed_out: NDArray[np.bool_]
    diverged: NDArray[np.bool_]


class Environment:
    """`observation` is the actor's and the critic's: of the new episode, where one has just ended.

    `known` is what the actor's was made of. A learner sets `strength`, which scales all
    randomisation, and `samples`, which decides the rewards that have begun: at first, all.
    """

    def __init__(
        self,
        recipe: Recipe,
        robot: Robot,
        motions: Motions,
        backend: Backend,
        rng: Generator,
        count: int,
        strength: float = 1.0,
    ) -> None:
        self.recipe, self.robot, self.motions, self._rng = recipe, robot, motions, rng
        self.count, self.strength = count, strength
        self.samples = max(term.after_samples for term in recipe.rewards.values())
        self.model = training_model(robot, recipe.physics)
        self._anchor = self.model.body(robot.description.anchor)
        self.physics = backend(self.model, self._anchor.id, count)
        self._beside = ThreadPoolExecutor(1)
        self.bodies = Bodies(self.model, robot)
        self.sampler = Sampler(recipe.sampling, motions.frames, motions.groups)
        self.targets = Targets(recipe.manifest(robot, {}), robot)
        self.actor = senses.Memory(recipe.actor.observation, robot, count)
        self.critic = senses.Memory(recipe.critic.observation, robot, count)
        self._goals = Goals(motions, self.bodies)
        self._starts = Starts(
            self._goals, self.sampler, recipe.randomisation, self.targets.limits, rng
        )
        self._all = np.arange(count)
        self.episodes = self._starts.draw(count, strength)
        self._rebuild(self._all)
        self._observe(self._jitter())

    def step(self, action: Array) -> Step:
        robot, episodes = self.robot, self.episodes
        action = self.targets.bounded(action)
        self._push()
        targets = self._executed(action)
        episodes.frame += 1
        episodes.age += 1
        preparing = self._beside.submit(self._prepare)
        qpos, qvel, contacts = self.physics.step(episodes.qpos, episodes.qvel, targets)
        goal, jitter = preparing.result()

        sound = (np.abs(qvel) < DIVERGED_SPEED).all(axis=1) & np.isfinite(action).all(axis=1)
        diverged = ~np.asarray(sound)
        qpos[diverged], qvel[diverged] = self.model.qpos0, 0.0
        moment = Moment.of(robot, self.bodies.measure(qpos, qvel), goal)
        outcome = Outcome(moment, action, episodes.last_action, self.targets.limits, contacts)
        terms = rewards(self.recipe.rewards, robot, outcome, self.samples)
        terms[:, diverged] = 0.0
        episodes.qpos, episodes.qvel = qpos, qvel
        episodes.moment, episodes.last_action = moment, action

        now, ref = moment.now, moment.ref
        failed = diverged | termination.tilted(robot, ref, now.link_quat_w[:, robot.anchor])
        failed |= termination.off_height(robot, ref, now.link_pos_w[..., 2]).any(axis=1)
        over = episodes.frame == self.motions.frames[episodes.motion] - 1
        over |= episodes.age >= ticks(self.recipe.episode_seconds)
        ended = np.flatnonzero(failed | over)
        self.sampler.record(episodes.motion[ended], episodes.frame[ended], failed[ended])
        if len(ended):
            self._starts.replace(episodes, ended, self.strength)
            self._rebuild(ended)
        self._observe(jitter)
        return Step(PERIOD_S * terms.sum(axis=0), terms, failed, over & ~failed, diverged)

    def _prepare(self) -> tuple[Goal, Jitter]:
        """What does not depend on the physics, done while it runs."""
        goal = self._goals.at(self.episodes.motion, self.episodes.frame)
        jitter = self._jitter()
        self._starts.restock(self.strength)
        return goal, jitter

    def _executed(self, action: Array) -> Array:
        """The joint target as the servos get it: late, and off by the mapping's residual."""
        in_flight, draws = self.episodes.in_flight, self.episodes.draws
        in_flight[:, 1:] = in_flight[:, :-1]
        in_flight[:, 0] = self.targets.position(action, self.episodes.moment.ref.joint_pos)
        return in_flight[self._all, draws.delay_ticks] + draws.mapping_residual

    def _push(self) -> None:
        episodes = self.episodes
        episodes.to_push -= 1
        if len(due := np.flatnonzero(episodes.to_push <= 0)):
            episodes.to_push[due] = pushes.waits(self._rng, len(due))
            largest = self.strength * self.recipe.randomisation.push
            linear, spin = pushes.shoves(self._rng, largest, len(due))
            episodes.qvel[due, :3] += linear
            episodes.qvel[due, 3:6] += rotation.unrotate(episodes.qpos[due, 3:7], spin)

    def _rebuild(self, robots: Indices) -> None:
        draws = self.episodes.draws
        build = Build(
            kp=self.robot.kp * draws.kp_factor[robots],
            kd=self.robot.kd * draws.kd_factor[robots],
            friction=draws.friction[robots],
            anchor_com=self._anchor.ipos + draws.torso_com[robots],
        )
        self.physics.rebuild(robots, build)

    def _jitter(self) -> Jitter:
        joints = len(self.robot.joints)
        return self.recipe.randomisation.jitter(self._rng, self.count, joints, self.strength)

    def _observe(self, jitter: Jitter) -> None:
        robot, episodes, fresh = self.robot, self.episodes, self.episodes.age == 0
        known = senses.noiseless(robot, episodes.moment, episodes.last_action)
        self.known = senses.measured(known, jitter, episodes.draws.encoder_bias)
        hidden = Privileged(robot, episodes.moment, episodes.draws, episodes.to_push)
        parts = [PRIVILEGED[name].read(hidden) for name in self.recipe.critic.privileged]
        flat: list[NDArray[Any]] = [
            self.critic.observe(known, fresh),
            *(p.reshape(self.count, -1) for p in parts),
        ]
        self.observation = {
            "actor": self.actor.observe(self.known, fresh),
            "critic": np.concatenate(flat, axis=1, dtype=np.float32),
        }
