"""Closes the loop of a mapping and the frozen forward model (equations 24 and 25).

A policy trained on a rigid robot means a torque by its target: kp (q_des − q) − kd q̇. So where
equation 26 asks the joint to reach q_des, the error here is the torque that it failed to get.

Commands are not clipped to the motors' limits here, and neither are the rigid robot's targets.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from tendon_wbc.signals import PERIOD_S
from tendon_wbc_training.transmission.data.tensors import TransmissionState, tensor
from tendon_wbc_training.transmission.identification.forward_model import COMMAND_HISTORY, delayed
from tendon_wbc_training.transmission.mapper.episodes import (
    EpisodeSource,
    TargetPerturbation,
    randomised,
)

POSITION_NOISE_RAD = 0.001
VELOCITY_NOISE_RAD_S = 0.05
CURRENT_NOISE_SHARE = 0.005
"""These are the sensors' standard deviations. The current's is a share of the torque limit."""
SMOOTHING = 0.7

MappingFunction = Callable[[Tensor, Tensor | None], tuple[Tensor, Tensor | None]]
"""Given s_t and its history so far, returns the command and the new history, as `TorchMapper`."""


@dataclass(frozen=True)
class RolloutErrors:
    """Mean squares over ticks, as (episodes, joints), in rad²: torques are divided by kp."""

    torque: Tensor
    smoothed_torque: Tensor
    """The torque error smoothed over about 60 ms, which is what moves a limb."""
    correction_rate: Tensor
    """The change, from tick to tick, in what the mapping adds to the static map."""


class EpisodeBatch:
    """Episodes that run side by side, each replaying a random window of the log.

    Each has a random transmission near the identified one, and adds the jitter of a policy and the
    loads of a standing robot.
    """

    def __init__(
        self, source: EpisodeSource, splits: Sequence[int], delay_s: Tensor, resting: int = 0
    ) -> None:
        """Draw an episode for each delay. In the last `resting`, target and load stay constant."""
        data, identified, calibration = source.data, source.identified, source.calibration
        self._data, self._logged_load = data, identified.load
        self._kp, self._kd = map(tensor, source.gains)
        self._motor_kp, self._motor_kd = (tensor(calibration.motor_gain(g)) for g in source.gains)
        self._matrix, self._offset = tensor(calibration.matrix), tensor(calibration.offset)
        self._inverse = tensor(np.linalg.inv(calibration.matrix))
        self._armature = identified.model.rotor_inertia * self._matrix.diagonal() ** 2
        self._torque_limit = tensor(calibration.robot.torque)

        count, candidates = len(delay_s), torch.as_tensor(source.start_rows(*splits))
        self._start_rows = candidates[torch.randint(len(candidates), (count,))]
        self._moving = torch.arange(count) < count - resting
        self._model = randomised(identified.model, delay_s)
        self._perturbation = TargetPerturbation(source, self._moving)

        state = data.state(self._start_rows)
        self._state = state._replace(
            motor_pos=state.motor_pos + self._model.offset - identified.model.offset
        )
        self._commands = data.last_commands(self._start_rows - 1, COMMAND_HISTORY)
        self._targets = self._target_of(self._commands)
        self._history: Tensor | None = None
        self._smoothed_error = torch.zeros_like(state.joint_pos)
        self._correction = torch.zeros_like(state.joint_pos)
        self.ticks = 0

    def advance(self, mapping: MappingFunction, ticks: int) -> RolloutErrors:
        """Run so many ticks, and return their errors. Gradients reach back to this call's start."""
        self._state = TransmissionState(*(values.detach() for values in self._state))
        self._commands = self._commands.detach()
        self._smoothed_error = self._smoothed_error.detach()
        self._correction = self._correction.detach()
        if self._history is not None:
            self._history = self._history.detach()
        return RolloutErrors(*torch.stack([self._tick(mapping) for _ in range(ticks)]).mean(dim=0))

    def _tick(self, mapping: MappingFunction) -> Tensor:
        """Run one tick, and return its squared errors, stacked as `RolloutErrors` lists them."""
        before = self._state
        rows = torch.where(self._moving, self._start_rows + self.ticks, self._start_rows)
        drift = before.joint_pos - self._data.state(rows).joint_pos
        logged_target = self._target_of(self._data.command[rows])
        target = self._perturbation.step(logged_target, drift, before.joint_vel)

        inputs = torch.cat([target, *self._sensed(before), self._commands[:, -1]], dim=1)
        command, self._history = mapping(inputs, self._history)
        self._commands = torch.cat([self._commands[:, 1:], command[:, None]], dim=1)
        self._targets = torch.cat([self._targets[:, 1:], target[:, None]], dim=1)
        load = self._logged_load[rows] - self._perturbation.effort
        self._state, joint_torque = self._model.step(
            before, self._commands, self._motor_kp, self._motor_kd, load
        )

        error = (joint_torque - self._rigid_torque(before, self._state)) / self._kp
        self._smoothed_error = torch.lerp(error, self._smoothed_error, SMOOTHING)
        correction = command - target @ self._matrix.T - self._offset
        rate = correction - self._correction if self.ticks else torch.zeros_like(correction)
        self._correction = correction
        self.ticks += 1
        return torch.stack([error, self._smoothed_error, rate]).square()

    def _target_of(self, command: Tensor) -> Tensor:
        """Return the joint target that the static map turns into this command."""
        return (command - self._offset) @ self._inverse.T

    def _sensed(self, state: TransmissionState) -> list[Tensor]:
        """Return the state with Gaussian sensor noise."""
        position, velocity = POSITION_NOISE_RAD, VELOCITY_NOISE_RAD_S
        current = CURRENT_NOISE_SHARE * self._model.torque_limit * self._model.current_per_torque
        deviations: tuple[float | Tensor, ...] = (position, velocity, position, velocity, current)
        return [
            values + deviation * torch.randn_like(values)
            for values, deviation in zip(state, deviations, strict=True)
        ]

    def _rigid_torque(self, before: TransmissionState, after: TransmissionState) -> Tensor:
        """Return the mean torque that a rigid robot's joints would get in a tick of this motion.

        The rigid robot, too, gets its target late, and spends torque on accelerating its rotor.
        """
        target = delayed(self._targets, self._model.delay_s).mean(dim=1)
        spring = self._kp * (target - (before.joint_pos + after.joint_pos) / 2)
        servo_torque = spring - self._kd * (after.joint_pos - before.joint_pos) / PERIOD_S
        rotor_torque = self._armature * (after.joint_vel - before.joint_vel) / PERIOD_S
        return servo_torque.clamp(-self._torque_limit, self._torque_limit) - rotor_torque
