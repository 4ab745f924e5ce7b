"""Closes the loop of a mapping and the frozen forward model (equations 24 and 25).

A policy trained on a rigid robot means a torque by its target: kp (q_des − q) − kd q̇. So where
equation 26 asks the joint to reach q_des, the error here is the torque that it failed to get.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import torch
from torch import Tensor

from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.signals import PERIOD_S, Array
from tendon_wbc_training.transmission.identification import forward_model
from tendon_wbc_training.transmission.identification.forward_model import (
    COMMANDS,
    MAX_DELAY_S,
    State,
    Transmission,
)
from tendon_wbc_training.transmission.identification.identify import Identified, Recorded, tensor
from tendon_wbc_training.transmission.log import HELD_OUT, MotorLog

EPISODE_TICKS = 48
DELAY_MARGIN_S = 0.005
ANY_DELAY_S = 0.04
"""The paper's Table 2 has policies bear this much."""
UNIT_SPREAD = 0.35
"""Of the logarithm of stiffness, backlash and friction: other units, and this one as it ages."""
OFFSET_SPREAD_RAD = 0.02
LIGHTEST_OF_LIMB, LIGHTEST_OF_ROTOR, HEAVIEST_OF_LIMB = 0.3, 0.5, 20.0
"""Shares of inertia. A foot that is down makes a joint heavier than it was on the gantry. Once the
torso is free, a waist or a hip may turn little more than the pelvis, however heavy its limb.
"""
EFFORT_SHARE = 0.3
"""Of the torque limit: the largest RMS of the slow load that the targets lean against."""
JITTER_RAD = 0.12
REACTION = (1.5, 0.75)
"""The most that the targets add to kp and kd by answering the joint's motion, as a policy does."""
SENSOR_NOISE = State(0.001, 0.05, 0.001, 0.05, 0.005)  # type: ignore[arg-type]
"""The last, for the current, is a share of the torque limit."""
SMOOTHING = 0.7

Mapping = Callable[[Tensor, Tensor | None], tuple[Tensor, Tensor | None]]


Range = tuple[float, float]


class Episodes:
    """What rollouts are drawn from."""

    def __init__(
        self,
        log: MotorLog,
        identified: Identified,
        calibration: Calibration,
        gains: tuple[Array, Array],
    ) -> None:
        self.data, self.identified = Recorded(log), identified
        self.calibration, self.gains = calibration, gains
        self.starts = cache(partial(log.log.windows, COMMANDS, EPISODE_TICKS))
        self.starts(HELD_OUT)  # Refuses too little data before any training.
        low, _, high = identified.delays_s
        longest = min(high + DELAY_MARGIN_S, MAX_DELAY_S)
        self.likely_delays_s = max(low - DELAY_MARGIN_S, 0.0), longest
        self.borne_delays_s = 0.0, max(ANY_DELAY_S + DELAY_MARGIN_S, longest)


@dataclass(frozen=True)
class Errors:
    """Mean squares over ticks, as (episodes, joints), in rad²: torques are divided by kp."""

    torque: Tensor
    slow_torque: Tensor
    """Of the error smoothed over about 60 ms, which is what moves a limb."""
    rate: Tensor
    """Of the change, from tick to tick, in what the mapping adds to the static map."""


class Rollouts:
    """A batch of episodes. Each replays a stretch of the log, on a transmission of its own near the
    identified one, with the jitter of a policy and the loads of a standing robot added.
    """

    def __init__(
        self, episodes: Episodes, parts: Sequence[int], delay_s: Tensor, resting: int = 0
    ) -> None:
        """One for each delay. In the last `resting` of them, target and load stay as they begin."""
        data, identified = episodes.data, episodes.identified
        calibration, gains = episodes.calibration, episodes.gains
        starts = torch.as_tensor(episodes.starts(*parts))
        rows = starts[torch.randint(len(starts), (len(delay_s),))]
        self._data, self._load, self._rows = data, identified.load, rows
        self._lively = torch.arange(len(rows)) < len(rows) - resting
        lively = self._lively[:, None]
        self._kp, self._kd = map(tensor, gains)
        self._motor_gains = [tensor(calibration.motor_gain(gain)) for gain in gains]
        self._matrix, self._offset = tensor(calibration.matrix), tensor(calibration.offset)
        self._inverse = tensor(np.linalg.inv(calibration.matrix))
        self._rotor = identified.model.rotor * self._matrix.diagonal() ** 2
        shape = (len(rows), len(self._kp))
        self._model = replace(_varied(identified.model, shape), delay_s=delay_s)
        self._limit = tensor(calibration.robot.torque)
        self._effort_size = lively * EFFORT_SHARE * self._limit * torch.rand(shape)
        self._jitter_size = lively * JITTER_RAD * torch.rand(shape)
        self._react = [lively * most * torch.rand(shape) for most in REACTION]

        state = data.state(rows)
        self._state = state._replace(
            motor_pos=state.motor_pos + self._model.offset - identified.model.offset
        )
        self._commands = data.commands(rows - 1)
        self._targets = (self._commands - self._offset) @ self._inverse.T
        self._history: Tensor | None = None
        self._effort, self._jitter, self._slow, self._added = torch.zeros(4, *shape)
        self._leaning = torch.randn(shape)
        self.ticks = 0

    def advance(self, mapping: Mapping, ticks: int) -> Errors:
        """Gradients reach back to the start of this call."""
        self._state = State(*(values.detach() for values in self._state))
        self._commands, self._slow = self._commands.detach(), self._slow.detach()
        self._added = self._added.detach()
        self._history = None if self._history is None else self._history.detach()
        squares = torch.stack([self._tick(mapping) for _ in range(ticks)]).mean(dim=0)
        return Errors(*squares)

    def _tick(self, mapping: Mapping) -> Tensor:
        model, before, rows = self._model, self._state, self._rows + self._lively * self.ticks
        self._leaning = 0.97 * self._leaning + 0.24 * torch.randn_like(self._leaning)
        self._effort = torch.lerp(self._effort, self._effort_size * self._leaning, 0.3)
        self._jitter = 0.8 * self._jitter + 0.6 * self._jitter_size * torch.randn_like(self._jitter)
        target = (self._data.command[rows] - self._offset) @ self._inverse.T
        stray = before.joint_pos - self._data.state(rows).joint_pos
        reaction = self._react[0] * stray + self._react[1] * self._kd / self._kp * before.joint_vel
        target = target + self._effort / self._kp + self._jitter - reaction.detach()

        sizes = (
            *SENSOR_NOISE[:-1],
            SENSOR_NOISE[-1] * model.torque_limit * model.current_per_torque,
        )
        pairs = zip(before, sizes, strict=True)
        sensed = [x + size * torch.randn_like(x) for x, size in pairs]
        now = torch.cat([target, *sensed, self._commands[:, -1]], dim=1)
        command, self._history = mapping(now, self._history)
        self._commands = torch.cat([self._commands[:, 1:], command[:, None]], dim=1)
        self._targets = torch.cat([self._targets[:, 1:], target[:, None]], dim=1)
        load = self._load[rows] - self._effort
        kp, kd = self._motor_gains
        self._state, received = forward_model.step(model, before, self._commands, kp, kd, load)

        # The rigid robot, too, gets its target late, and spends torque on turning its rotor.
        after = self._state
        asked = forward_model.delayed(self._targets, model.delay_s).mean(dim=1)
        servo = self._kp * (asked - (before.joint_pos + after.joint_pos) / 2)
        servo = servo - self._kd * (after.joint_pos - before.joint_pos) / PERIOD_S
        spin_up = self._rotor * (after.joint_vel - before.joint_vel) / PERIOD_S
        meant = servo.clamp(-self._limit, self._limit) - spin_up
        error = (received - meant) / self._kp
        self._slow = torch.lerp(error, self._slow, SMOOTHING)
        added = command - target @ self._matrix.T - self._offset
        change, self._added = (added - self._added) * (self.ticks > 0), added
        self.ticks += 1
        return torch.stack([error, self._slow, change]).square()


def _varied(model: Transmission, shape: tuple[int, int]) -> Transmission:
    def uniform(low: float, high: float) -> Tensor:
        return torch.empty(shape).uniform_(low, high)

    def near(values: Tensor) -> Tensor:
        return values * uniform(-UNIT_SPREAD, UNIT_SPREAD).exp()

    lightest = (LIGHTEST_OF_ROTOR * model.rotor * model.lightness**2).clamp(max=LIGHTEST_OF_LIMB)
    heavier = lightest * (HEAVIEST_OF_LIMB / lightest) ** uniform(0.0, 1.0).minimum(
        uniform(0.0, 1.0)
    )
    return replace(
        model,
        offset=model.offset + uniform(-OFFSET_SPREAD_RAD, OFFSET_SPREAD_RAD),
        stiffness=near(model.stiffness),
        backlash=near(model.backlash),
        friction=near(model.friction),
        load_friction=near(model.load_friction),
        lightness=model.lightness / heavier.sqrt(),
    )
