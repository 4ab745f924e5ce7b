"""Closes the loop of a mapping and the frozen forward model (equations 24 and 25).

For a policy trained on a rigid robot, a target stands for a torque: kp (q_des − q) − kd q̇. Where
equation 26 asks the joint to reach q_des, the error here is the torque that it failed to get.

Commands are not clipped to the motors' limits here, and neither are the rigid robot's targets.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from tendon_wbc.signals import PERIOD_S, Array
from tendon_wbc_training.transmission.data.tensors import tensor
from tendon_wbc_training.transmission.identification.forward_model import (
    COMMAND_HISTORY,
    MAX_DELAY_S,
    SUBSTEPS,
    ModelState,
    MotorState,
    delayed,
)
from tendon_wbc_training.transmission.identification.priors import ROTOR_SHARE
from tendon_wbc_training.transmission.identification.sensor_model import MEMORY_SUBSTEPS
from tendon_wbc_training.transmission.mapper.episodes import EpisodeSource
from tendon_wbc_training.transmission.mapper.perturbation import Perturbation
from tendon_wbc_training.transmission.mapper.variation import uniform, varied_models, varied_sensors

POSITION_NOISE_RAD = 0.001
NOISE_MARGIN = 1.3
"""The other sensors are this much noisier than they were identified to be."""
OFFSET_SPREAD_RAD = 0.02
"""An episode shifts each cable's offset b by up to ± this, as seen from its joint."""
RESIDUAL_SPREAD = 1.2
"""The log's offsets b differ from the static map's. An episode scales that by up to ± this."""
MAX_JITTER_SHARE = 0.6
"""A command's delay may differ from its episode's by up to this share of the measured delay."""
LEAD_S = 0.015
"""How much of the command delay the mapper is asked to make up for, by anticipating its targets."""
SMOOTHING = 0.7
"""The share of the smoothed torque error that is kept at each tick: a time constant near 60 ms."""

MappingFunction = Callable[[Tensor, Tensor | None], tuple[Tensor, Tensor | None]]
"""Given s_t and its history so far, returns the command and the new history, as `TorchMapper`."""


@dataclass(frozen=True)
class RolloutErrors:
    """Mean squared errors over ticks, each (episodes, joints), in rad² at the joint.

    A torque error is divided by kp, which turns it into an angle.
    """

    torque: Tensor
    smoothed_torque: Tensor
    """The torque error smoothed over about 60 ms, which is what moves a limb."""
    correction_rate: Tensor
    """The change, from tick to tick, in what the mapping adds to the static map."""


class EpisodeBatch:
    """Episodes that run side by side, each replaying a random window of the log.

    Each has a random transmission near the identified one, and adds the targets of a policy and
    the loads of a moving robot.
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
        self._ratio = self._matrix.diagonal().abs()
        self._armature = tensor(ROTOR_SHARE * calibration.robot.armature)
        self._torque_limit = tensor(calibration.robot.torque)

        count, candidates = len(delay_s), torch.as_tensor(source.start_rows(*splits))
        shape = count, len(self._kp)
        self._start_rows = candidates[torch.randint(len(candidates), (count,))]
        self._moving = torch.arange(count) < count - resting
        self._model = varied_models(identified.model, count)
        self._perturbation = Perturbation(source, self._moving, self._model.inv_inertia_sqrt**-2)
        self._sensors = varied_sensors(identified.sensors, count)
        self._noise = _reading_noise(identified.noise, calibration.gearing)[:, None]
        self._current_offset = uniform(identified.noise[3], *shape)
        self._logged_offset = identified.offset
        self._offset_shift = uniform(OFFSET_SPREAD_RAD * self._ratio, *shape)
        self._residual_factor = uniform(RESIDUAL_SPREAD, *shape)
        self._mean_delay_s = delay_s[:, None]
        self._jitter_s = MAX_JITTER_SHARE * identified.delays_s.median * torch.rand(count, 1)
        self._delay_s = self._mean_delay_s.repeat(1, COMMAND_HISTORY - 1)

        q, q_vel, p, p_vel, current = data.state(self._start_rows)
        stretch = p - q @ self._matrix.T - identified.offset[self._start_rows]
        p = q @ self._matrix.T + self._true_offset(self._start_rows) + stretch
        self._state = ModelState(q, q_vel, MotorState.steady(p, p_vel, stretch))
        signals = torch.stack([q, q_vel, p_vel, current / identified.sensors.current_per_torque])
        self._signals = signals.expand(MEMORY_SUBSTEPS, -1, -1, -1)
        self._commands = data.last_commands(self._start_rows - 1, COMMAND_HISTORY)
        self._targets = self._target_of(self._commands)
        self._history: Tensor | None = None
        self._smoothed_error, self._correction = torch.zeros(2, *shape)
        self.ticks = 0

    def advance(self, mapping: MappingFunction, ticks: int) -> RolloutErrors:
        """Run so many ticks, and return their errors. Gradients reach back to this call's start."""
        self._state, self._signals = self._state.detached(), self._signals.detach()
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
        extra_target, extra_load = self._perturbation.step(drift, before.joint_vel)
        target = self._target_of(self._data.command[rows]) + extra_target

        inputs = torch.cat([target, *self._readings(), self._commands[:, -1]], dim=1)
        command, self._history = mapping(inputs, self._history)
        self._commands = torch.cat([self._commands[:, 1:], command[:, None]], dim=1)
        self._targets = torch.cat([self._targets[:, 1:], target[:, None]], dim=1)
        load = self._logged_load[rows] + extra_load
        jitter_s = uniform(self._jitter_s, len(rows), 1)
        delay_s = (self._mean_delay_s + jitter_s).clamp(0.0, MAX_DELAY_S)
        self._delay_s = torch.cat([self._delay_s[:, 1:], delay_s], dim=1)
        acting = delayed(self._commands, self._delay_s)
        servos = self._model.motors.servo_inputs(acting, self._motor_kp, self._motor_kd)
        self._state, joint_torque, signals = self._model.step(
            before, servos, self._true_offset(rows), load
        )
        self._signals = torch.cat([self._signals[SUBSTEPS:], signals])

        error = (joint_torque - self._rigid_torque(before, self._state)) / self._kp
        self._smoothed_error = torch.lerp(error, self._smoothed_error, SMOOTHING)
        correction = (command - target @ self._matrix.T - self._offset) / self._ratio
        rate = correction - self._correction if self.ticks else torch.zeros_like(correction)
        self._correction = correction
        self.ticks += 1
        return torch.stack([error, self._smoothed_error, rate]).square()

    def _target_of(self, command: Tensor) -> Tensor:
        """Return the joint target that the static map turns into this command."""
        return (command - self._offset) @ self._inverse.T

    def _true_offset(self, rows: Tensor) -> Tensor:
        """Return each episode's b, which the mapping knows only roughly."""
        residual = self._logged_offset[rows] - self._offset
        return self._offset + self._offset_shift + self._residual_factor * residual

    def _readings(self) -> tuple[Tensor, ...]:
        """Return q, q̇, p, ṗ and the current, as the sensors show them."""
        q, q_vel, p_vel, current = self._sensors.read(self._signals)
        p = self._state.motors.pos
        readings = torch.stack([q, q_vel, p, p_vel, current + self._current_offset])
        return readings.addcmul(self._noise, torch.randn_like(readings)).unbind()

    def _rigid_torque(self, before: ModelState, after: ModelState) -> Tensor:
        """Return the mean torque that a rigid robot's joints would get in a tick of this motion.

        The rigid robot, too, spends torque on accelerating its rotor, and gets its target late.
        """
        target = delayed(self._targets, (self._delay_s - LEAD_S).relu()).mean(dim=1)
        spring = self._kp * (target - (before.joint_pos + after.joint_pos) / 2)
        servo_torque = spring - self._kd * (after.joint_pos - before.joint_pos) / PERIOD_S
        rotor_torque = self._armature * (after.joint_vel - before.joint_vel) / PERIOD_S
        return servo_torque.clamp(-self._torque_limit, self._torque_limit) - rotor_torque


def _reading_noise(identified_noise: Tensor, gearing: Array) -> Tensor:
    """Return the standard deviations (5, joints) of the readings q, q̇, p, ṗ and the current."""
    joint_vel, _, motor_vel, current = NOISE_MARGIN * identified_noise
    joint_pos = torch.full_like(joint_vel, POSITION_NOISE_RAD)
    motor_pos = tensor(POSITION_NOISE_RAD * gearing)
    return torch.stack([joint_pos, joint_vel, motor_pos, motor_vel, current])
