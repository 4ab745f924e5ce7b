"""How episodes begin: near a state of the reference, with new draws of Table 2."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, is_dataclass, replace
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.random import Generator

from tendon_wbc import rotation
from tendon_wbc.names import Indices
from tendon_wbc.plant import pushes
from tendon_wbc.plant.randomisation import Episode, Randomisation
from tendon_wbc.signals import Array
from tendon_wbc_training.tracking.task.goals import Goals
from tendon_wbc_training.tracking.task.moment import Moment
from tendon_wbc_training.tracking.task.sampler import Sampler

AHEAD = 512
"""Episodes are drawn ahead of need, since so many cost little more than one."""


@dataclass
class Episodes:
    """A row a robot. `in_flight` has its last joint targets, newest first."""

    motion: Indices
    frame: Indices
    age: Indices
    to_push: Indices
    draws: Episode
    qpos: Array
    qvel: Array
    last_action: Array
    in_flight: Array
    moment: Moment


class Starts:
    def __init__(
        self,
        goals: Goals,
        sampler: Sampler,
        randomisation: Randomisation,
        soft_limits: Array,
        rng: Generator,
    ) -> None:
        self._goals, self._sampler = goals, sampler
        self._randomisation, self._soft_limits, self._rng = randomisation, soft_limits, rng
        none = self.draw(0, 0.0)
        self._arrays = attrgetter(*_paths(none))
        self._stock = list(self._arrays(none))

    def restock(self, strength: float) -> None:
        """Draws ahead, if the stock runs low."""
        if len(self._stock[0]) < AHEAD // 16:
            self._add(AHEAD, strength)

    def replace(self, episodes: Episodes, robots: Indices, strength: float) -> None:
        """Gives these robots new episodes."""
        count = len(robots)
        if count > len(self._stock[0]):
            self._add(count, strength)
        for whole, stock in zip(self._arrays(episodes), self._stock, strict=True):
            whole[robots] = stock[:count]
        self._stock = [stock[count:] for stock in self._stock]

    def _add(self, count: int, strength: float) -> None:
        pairs = zip(self._stock, self._arrays(self.draw(count, strength)), strict=True)
        self._stock = [np.concatenate(pair) for pair in pairs]

    def draw(self, count: int, strength: float) -> Episodes:
        """A robot whose draws would put a foot in the floor is lifted out of it."""
        bodies, rng = self._goals.bodies, self._rng
        motion, frame = self._sampler.draw(rng, count)
        goal = self._goals.at(motion, frame)
        ref = goal.ref
        draws = self._randomisation.episode(rng, count, len(bodies.robot.joints), strength)
        joint_pos = np.clip(ref.joint_pos + draws.joint_pos, *self._soft_limits)
        qpos, qvel = bodies.state(replace(ref, joint_pos=joint_pos))
        qpos[:, :3] += draws.root_pos
        qpos[:, 3:7] = rotation.multiply(draws.root_turn, qpos[:, 3:7])
        qpos[:, 2] -= np.minimum(bodies.clearance(bodies.measure(qpos, qvel).frame), 0.0)
        return Episodes(
            motion=motion,
            frame=frame,
            age=np.zeros_like(frame),
            to_push=pushes.waits(rng, count),
            draws=draws,
            qpos=qpos,
            qvel=qvel,
            last_action=np.zeros_like(joint_pos),
            in_flight=np.repeat(joint_pos[:, None], self._randomisation.delay_ticks + 1, axis=1),
            moment=Moment.of(bodies.robot, bodies.measure(qpos, qvel), goal),
        )


def _paths(nested: Any, prefix: str = "") -> Iterator[str]:
    """The dotted name of every array of a dataclass, however deep."""
    for name in (item.name for item in fields(nested)):
        if is_dataclass(inner := getattr(nested, name)):
            yield from _paths(inner, f"{prefix}{name}.")
        else:
            yield prefix + name
