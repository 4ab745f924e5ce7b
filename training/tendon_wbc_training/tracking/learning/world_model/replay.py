"""The real experience that the world model is fitted to, and that imagined rollouts start from."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from tendon_wbc.names import Indices
from tendon_wbc.signals import ticks
from tendon_wbc_training.tracking.recipe import WorldModelLearning
from tendon_wbc_training.tracking.task.environment import Environment, Step, Transition
from tendon_wbc_training.tracking.task.episodes import Episodes
from tendon_wbc_training.tracking.tensors import by_column

BEFORE_FAILURE = np.arange(ticks(0.3), ticks(1.3))
"""The numbers of ticks before a failure at which a rollout can start and still prevent it."""


class _Ring:
    """The last ticks of several batches (robots, values), kept side by side in one tensor."""

    def __init__(self, length: int) -> None:
        self._length = length
        self._values: Tensor | None = None

    def write(self, tick: int, batches: Sequence[Tensor]) -> None:
        row = torch.cat([batch.T for batch in batches]).T
        if self._values is None:
            self._sizes = [batch.shape[1] for batch in batches]
            self._values = row.new_empty(self._length, *row.shape)
        self._values[tick % self._length] = row

    def read(self, tick: Indices, robot: Indices) -> list[Tensor]:
        """Return each batch's rows for these ticks (..., count) and robots (count,)."""
        assert self._values is not None
        rows = (tick % self._length) * self._values.shape[1] + robot
        places = torch.as_tensor(rows.ravel(), device=self._values.device)
        values = self._values.flatten(0, 1).index_select(0, places).view(*rows.shape, -1)
        return list(by_column(values).split(self._sizes, dim=-1))


class ReplayBuffer:
    """Keeps the environment's recent past.

    It holds the last `replay_ticks` ticks of transitions, to fit the world model, and the last
    `start_ticks` ticks of `Episodes`, to start imagined rollouts from.
    """

    def __init__(self, env: Environment, settings: WorldModelLearning) -> None:
        self._env, self._settings = env, settings
        self._transitions, self._starts = _Ring(settings.replay_ticks), _Ring(settings.start_ticks)
        shape = settings.start_ticks, env.count
        self._motion, self._frame = np.zeros((2, *shape), dtype=np.intp)
        self._before_failure = np.zeros(shape, dtype=bool)
        self.ticks = 0

    def step(self, action: Tensor) -> Step:
        """Step the environment, and keep what happened."""
        env, slot = self._env, self.ticks % self._settings.start_ticks
        self._starts.write(self.ticks, env.episodes)
        self._motion[slot], self._frame[slot] = env.schedules.motion, env.schedules.frame
        self._before_failure[slot] = False
        age = np.minimum(env.schedules.age, self._settings.start_ticks - 1)
        step = env.step(action)
        self._transitions.write(self.ticks, step.transition)
        for robot in np.flatnonzero(step.failed.cpu().numpy()):
            self._before_failure[slot - BEFORE_FAILURE[age[robot] >= BEFORE_FAILURE], robot] = True
        self.ticks += 1
        return step

    def windows(self, rng: Generator, count: int, length: int) -> list[Transition]:
        """Return `length` consecutive ticks of `count` robots, from random times."""
        oldest = max(self.ticks - self._settings.replay_ticks, 0)
        first = rng.integers(oldest, self.ticks - length, count, endpoint=True)
        robots = rng.integers(self._env.count, size=count)
        fields = self._transitions.read(first + np.arange(length)[:, None], robots)
        return [Transition(*(field[tick] for field in fields)) for tick in range(length)]

    def starts(self, rng: Generator, count: int) -> tuple[Episodes, Tensor]:
        """Return recent states of episodes, and the references (horizon, count, values) to come.

        States whose motions end within the horizon are avoided. The buffer must be full.
        """
        motions, horizon = self._env.motions, self._settings.horizon
        fits_horizon = motions.frames[self._motion] - self._frame > horizon
        candidates = (
            np.flatnonzero(fits_horizon) if fits_horizon.any() else np.arange(fits_horizon.size)
        )
        critical = np.flatnonzero(fits_horizon & self._before_failure)
        critical_count = min(round(self._settings.before_failure_share * count), len(critical))
        chosen = np.r_[
            rng.choice(critical, critical_count), rng.choice(candidates, count - critical_count)
        ]
        slot, robot = np.divmod(chosen.astype(np.intp), self._env.count)
        frames = self._frame[slot, robot] + np.arange(1, horizon + 1)[:, None]
        references = motions.rows(self._motion[slot, robot], frames)
        return Episodes(*self._starts.read(slot, robot)), references
