"""Fits the motors, cables and sensors, with the measured joint motion as an input.

The load on the joints is therefore not needed, so logs of a hanging and of a standing robot can
both be used. Equation 23 predicts one tick ahead, but here the motors are simulated from their
commands for several ticks. Over one tick, noise and lag in the measured velocities would be
mistaken for inertia and damping.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import trange

from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.signals import PERIOD_S
from tendon_wbc_training.transmission.data.log import FITTED
from tendon_wbc_training.transmission.data.motor_log import MotorLog
from tendon_wbc_training.transmission.data.tensors import LogTensors, tensor
from tendon_wbc_training.transmission.identification import servo
from tendon_wbc_training.transmission.identification.forward_model import (
    COMMAND_HISTORY,
    MAX_DELAY_S,
    SUBSTEP_S,
    SUBSTEPS,
    MotorModel,
    MotorState,
    delayed,
)
from tendon_wbc_training.transmission.identification.priors import BoundedConstants, motor_priors
from tendon_wbc_training.transmission.identification.residual import OffsetResidual
from tendon_wbc_training.transmission.identification.sensor_model import (
    LAGGING,
    MEMORY_SUBSTEPS,
    MEMORY_TICKS,
    SensorModel,
)

SCORED_TICKS = 4
"""The ticks of a window that are compared with the log, after MEMORY_TICKS of settling."""
CUTOFF_HZ = 15.0
KERNEL_TICKS = 4
"""The cutoff and the half-width of the low-pass filter that interpolates the joints' readings."""
MARGIN_TICKS = KERNEL_TICKS + 2
"""The rows beyond a window that the interpolation of its joints may need."""
BATCH = 96
LEARNING_RATE = 0.12
TIME_SCALE_S = 0.005
"""Delays are trained in this unit, so that one learning rate serves all parameters."""
CURRENT_GAIN_SCALE, CURRENT_OFFSET_SCALE = 0.1, 0.002
"""Likewise, the units of the current's log gain, and of its offset as a share of its limit."""
INITIAL_SENSOR_LAG, MIN_LAG = 0.3, 0.01
"""The sensors' first delay and filter time, and the least of any delay, in `TIME_SCALE_S`."""
MAX_GRADIENT_NORM = 10.0
MAX_SENSOR_DELAY_S, MAX_SENSOR_FILTER_S = 0.03, 0.04
SPREAD_WEIGHT = 0.02
RESIDUAL_WEIGHT = 0.005
"""The weights, in the loss, of the constants' spread between motors and of the offset residual."""


class MotorPlayback(NamedTuple):
    """The simulated motors over windows of a log."""

    errors: Tensor
    """Simulated minus measured q̇, p, ṗ and current after settling: (4, ticks, windows, joints)."""
    tension: Tensor
    """The cables' mean tension in the last tick, as (windows, motors), in N·m."""


class MotorFit(nn.Module):
    """The trainable constants of the motors' side, and its simulation over windows of a log."""

    def __init__(self, motor_log: MotorLog, calibration: Calibration) -> None:
        super().__init__()
        self._log, self.data = motor_log.log, LogTensors(motor_log)
        self.matrix, self._offset = tensor(calibration.matrix), tensor(calibration.offset)
        self._torque_limit = tensor(calibration.motor_torque)
        self._gearing = tensor(calibration.gearing)
        self.priors = motor_priors(calibration, np.median(motor_log.kp, axis=0))
        self.constants = BoundedConstants(self.priors)
        self.residual = OffsetResidual(motor_log, calibration)

        whole_ticks = servo.estimate_delay_ticks(motor_log)
        self._whole_delay_ticks = torch.as_tensor(whole_ticks)
        self.command_delay = nn.Parameter(tensor((whole_ticks - 0.5) * PERIOD_S / TIME_SCALE_S))
        self.sensor_delay = nn.Parameter(torch.full((len(LAGGING),), INITIAL_SENSOR_LAG))
        self.sensor_filter = nn.Parameter(torch.full((len(LAGGING),), INITIAL_SENSOR_LAG))
        self._initial_current_gain = tensor(
            servo.estimate_current_per_torque(motor_log, whole_ticks)
        )
        self.current_gain = nn.Parameter(torch.zeros_like(self._initial_current_gain))
        self.current_offset = nn.Parameter(torch.zeros_like(self._initial_current_gain))
        self._keep_times_in_range()

    @property
    def delay_s(self) -> Tensor:
        """The command delay of each recording."""
        return TIME_SCALE_S * self.command_delay

    def motors(self) -> MotorModel:
        return MotorModel(self._torque_limit, self._gearing, **self.constants())

    def sensors(self) -> SensorModel:
        gain = self._initial_current_gain * (CURRENT_GAIN_SCALE * self.current_gain).exp()
        delay_s, filter_s = TIME_SCALE_S * self.sensor_delay, TIME_SCALE_S * self.sensor_filter
        return SensorModel(delay_s, filter_s, gain, self._torque_limit)

    def offset(self, joint_pos: Tensor, rows: Tensor) -> Tensor:
        """Return b with its residual, at these joint angles and rows of the log."""
        return self._offset + self.residual(joint_pos, rows)

    def true_joint_pos(self, rows: Tensor, ticks_later: Tensor) -> Tensor:
        """Return the joints' angles (rows, times, joints) so many ticks after each row.

        They are interpolated between the readings, and are ahead of those by the encoders' delay.
        """
        times = ticks_later + TIME_SCALE_S * self.sensor_delay[0] / PERIOD_S
        samples = torch.arange(
            int(ticks_later.min()) - KERNEL_TICKS, int(ticks_later.max()) + MARGIN_TICKS + 1
        )
        readings = self.data.window(self.data.joint_pos, rows, samples)
        return _low_pass_weights(times[:, None] - samples) @ readings

    def simulate(self, rows: Tensor, ticks: int) -> MotorPlayback:
        """Simulate the motors for so many ticks from each row, at least MEMORY_TICKS."""
        data, motors, sensors = self.data, self.motors(), self.sensors()
        joint_pos = self.true_joint_pos(rows, torch.arange(-1, ticks * SUBSTEPS + 1) / SUBSTEPS)
        joint_vel, joint_pos = joint_pos.diff(dim=1) / SUBSTEP_S, joint_pos[:, 1:]
        rest = joint_pos @ self.matrix.T + self.offset(joint_pos, rows[:, None])
        rest_vel = joint_vel @ self.matrix.T
        commands = data.window(data.command, rows, torch.arange(1 - COMMAND_HISTORY, ticks))
        commands = delayed(commands, self.delay_s[data.recording_index[rows], None])

        before, now, after = data.window(data.motor_pos, rows, torch.arange(-1, 2)).unbind(dim=1)
        state = MotorState.steady(now, (after - before) / (2.0 * PERIOD_S), now - rest[:, 0])
        servos = motors.servo_inputs(commands, data.kp[rows], data.kd[rows])
        history = []
        for inputs in zip(rest.unbind(dim=1), rest_vel.unbind(dim=1), servos, strict=False):
            state, _, tension = motors.substep(state, *inputs)
            history += [state.pos, state.vel, state.filtered_vel, tension]
        by_signal = torch.stack(history).unflatten(0, (-1, 4))
        motor_pos, motor_vel, filtered_vel, tensions = by_signal.unbind(dim=1)

        all_substeps = servos[0]._replace(command=commands.transpose(0, 1))
        joints = (values[:, 1:].transpose(0, 1) for values in (joint_pos, joint_vel))
        signals = torch.stack(
            [*joints, motor_vel, all_substeps.torque(motor_pos, filtered_vel)], dim=1
        )
        offset_unit = CURRENT_OFFSET_SCALE * self._torque_limit * self._initial_current_gain
        current_offset = offset_unit * self.current_offset
        errors = []
        for tick in range(MEMORY_TICKS, ticks + 1):
            end = tick * SUBSTEPS
            _, q_vel, p_vel, current = sensors.read(signals[end - MEMORY_SUBSTEPS : end])
            simulated = torch.stack([q_vel, motor_pos[end - 1], p_vel, current + current_offset])
            errors.append(simulated - torch.stack(data.state(data.clamp(rows + tick))[1:]))
        return MotorPlayback(torch.stack(errors, dim=1), tensions[-SUBSTEPS:].mean(dim=0))

    def fit(self, steps: int) -> None:
        """Train for so many steps, on the rows that are not held out."""
        ticks = MEMORY_TICKS + SCORED_TICKS - 1
        rows = torch.as_tensor(self._log.windows(MARGIN_TICKS, ticks + MARGIN_TICKS, *FITTED))
        optimiser = torch.optim.Adam(self.parameters(), LEARNING_RATE, betas=(0.85, 0.98))
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
        for _ in trange(steps, desc="motors and cables", disable=None):
            errors = self.simulate(rows[torch.randint(len(rows), (BATCH,))], ticks).errors
            # This is Laplace's likelihood, with an unknown scale for each signal.
            loss = (errors.abs().mean(dim=(1, 2)) + 1e-9).log().mean(dim=1).sum()
            loss += SPREAD_WEIGHT * sum(self.constants.spread().values())
            loss += RESIDUAL_WEIGHT * self.residual.penalty()
            optimiser.zero_grad()
            loss.backward()
            if nn.utils.clip_grad_norm_(self.parameters(), MAX_GRADIENT_NORM).isfinite():
                optimiser.step()
            schedule.step()
            self._keep_times_in_range()
        self.requires_grad_(False)
        self._fill_unfitted_delays(self.data.recording_index[rows].unique())

    @torch.no_grad()
    def _keep_times_in_range(self) -> None:
        self.command_delay.clamp_(MIN_LAG, MAX_DELAY_S / TIME_SCALE_S)
        self.sensor_delay.clamp_(MIN_LAG, MAX_SENSOR_DELAY_S / TIME_SCALE_S)
        self.sensor_filter.clamp_(MIN_LAG, MAX_SENSOR_FILTER_S / TIME_SCALE_S)
        self.sensor_filter[0] = 0.0  # The joints' angles are delayed, but not filtered.

    def _fill_unfitted_delays(self, fitted_recordings: Tensor) -> None:
        """Give each unfitted recording the median delay of fitted ones that match it to a tick."""
        whole_ticks = self._whole_delay_ticks
        for recording in set(range(len(whole_ticks))) - set(fitted_recordings.tolist()):
            similar = fitted_recordings[whole_ticks[fitted_recordings] == whole_ticks[recording]]
            if len(similar):
                self.command_delay[recording] = self.command_delay[similar].median()


def _low_pass_weights(distance: Tensor) -> Tensor:
    """Return the weights of a windowed sinc, for samples at these distances in ticks.

    A curve through the readings would be noisier at some points of a tick than at others. The fit
    would then choose the sensors' lags that meet the least noise, in place of the true ones.
    """
    window = torch.cos(torch.pi / 2 * (distance / KERNEL_TICKS).clamp(-1.0, 1.0)) ** 2
    weights = window * torch.sinc(2.0 * CUTOFF_HZ * PERIOD_S * distance)
    return weights / weights.sum(dim=-1, keepdim=True)
