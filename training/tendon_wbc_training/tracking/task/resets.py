"""How episodes begin: near a state of the reference, with new draws of Table 2."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator

from tendon_wbc.math import quaternion
from tendon_wbc.math.arrays import concatenate, join, split
from tendon_wbc.names import Indices
from tendon_wbc.signals import PERIOD_S
from tendon_wbc.sim import pushes
from tendon_wbc_training.tracking.task.episodes import Episodes
from tendon_wbc_training.tracking.task.motions import Motions
from tendon_wbc_training.tracking.task.reference import Reference
from tendon_wbc_training.tracking.task.sampler import Sampler
from tendon_wbc_training.tracking.task.state import RobotState
from tendon_wbc_training.tracking.task.task import TrackingTask
from tendon_wbc_training.tracking.tensors import as_tensor


class Schedules(NamedTuple):
    """Each robot's motion and frame, its episode's age in ticks, and the ticks to its next push.

    These are numpy arrays (robots,), and stay on the CPU.
    """

    motion: Indices
    frame: Indices
    age: Indices
    ticks_to_push: Indices


class ResetSampler:
    """Draws new episodes a batch at a time, since a batch costs little more than one episode."""

    def __init__(
        self,
        task: TrackingTask,
        motions: Motions,
        sampler: Sampler,
        rng: Generator,
        generator: torch.Generator,
    ) -> None:
        self._task, self._motions, self._sampler = task, motions, sampler
        self._rng, self._generator = rng, generator
        self._spares: tuple[Schedules, Episodes] | None = None
        """The last batch that was drawn, of which the first `_used` episodes have been taken."""
        self._used = 0

    def replace(
        self, schedules: Schedules, episodes: Episodes, robots: Indices, scale: float
    ) -> None:
        """Give these robots new episodes, in place. `scale` multiplies the ranges of Table 2."""
        if self._spares is None or self._used + len(robots) > len(self._spares[0].motion):
            self._spares, self._used = self.draw(len(schedules.motion), scale), 0
        new_schedules, new_episodes = self._spares
        taken = slice(self._used, self._used + len(robots))
        self._used = taken.stop
        for schedule, new_schedule in zip(schedules, new_schedules, strict=True):
            schedule[robots] = new_schedule[taken]
        rows = torch.as_tensor(robots, device=self._task.device)
        for values, new_values in zip(episodes, new_episodes, strict=True):
            values.index_copy_(0, rows, new_values[taken])

    def draw(self, count: int, scale: float) -> tuple[Schedules, Episodes]:
        """Return new episodes. A robot whose draws put a foot in the floor is lifted out of it."""
        task, rng, randomisation = self._task, self._rng, self._task.recipe.randomisation
        motion, frame = self._sampler.draw(rng, count)
        schedules = Schedules(
            motion, frame, np.zeros_like(frame), pushes.draw_intervals(rng, count)
        )
        draws = randomisation.draw_episode(rng, count, len(task.robot.joints), scale)

        def batch(*parts: np.ndarray) -> torch.Tensor:
            """Join the parts into one tensor (robots, values), stored column by column."""
            return as_tensor(np.column_stack(parts).T, task.device).T

        ref_rows = self._motions.rows(motion, frame)
        state = RobotState.of_frame(Reference.unpack(ref_rows, task.robot).frame, task.robot.root)
        turn = split(batch(draws.root_turn))
        state = state._replace(
            root_pos_w=state.root_pos_w + batch(draws.root_pos),
            root_quat_w=join(quaternion.multiply(turn, split(state.root_quat_w))),
            joint_pos=(state.joint_pos + batch(draws.joint_pos)).clamp(*task.soft_limits),
        )
        state.root_pos_w[:, 2] -= task.feet(state).point_pos_w[..., 2].amin(1).clamp(max=0.0)

        slots = randomisation.delay_ticks + 1
        placeholder = torch.empty(count, 0)  # `task.begin` fills these fields in.
        episodes = Episodes(
            state=state.pack(),
            actor_observation=placeholder,
            critic_observation=placeholder,
            last_action=torch.zeros_like(state.joint_pos),
            ref_joint_pos=placeholder,
            in_flight=concatenate([state.joint_pos] * slots),
            delay=batch(np.eye(slots)[draws.delay_ticks]),
            body=batch(draws.friction, draws.torso_com, draws.kp_factor, draws.kd_factor),
            encoder_bias=batch(draws.encoder_bias),
            mapping_residual=batch(draws.mapping_residual),
            seconds_to_push=batch(PERIOD_S * schedules.ticks_to_push),
        )
        noise = task.draw_noise(self._generator, scale, count)
        return schedules, task.begin(episodes, ref_rows, noise)
