"""Identifies the forward model from a log, by its one-tick prediction error (equation 23)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import trange

from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.signals import PERIOD_S, Array
from tendon_wbc_training.transmission.data.log import FITTED, TransmissionLog
from tendon_wbc_training.transmission.data.motor_log import MotorLog
from tendon_wbc_training.transmission.data.tensors import LogTensors, TransmissionState
from tendon_wbc_training.transmission.identification.forward_model import (
    COMMAND_HISTORY,
    ForwardModel,
)
from tendon_wbc_training.transmission.identification.parameters import TransmissionParameters

BATCH = 256
POSITION_SCALE_RAD = 0.002
VELOCITY_SCALE_RAD_S = 0.15
PRIOR_WEIGHT = 0.1
LEARNING_RATE = 0.04
SLOWER_LEARNING_RATES = {"gravity": 0.004, "delay_ticks": 0.01}


class DelaySpread(NamedTuple):
    """The recordings' command delays in s: the 5 %, 50 % and 95 % quantiles over the log's rows.

    So a short recording with an odd delay does not count.
    """

    shortest: float
    median: float
    longest: float


@dataclass(frozen=True)
class IdentifiedTransmission:
    """The fitted forward model, and what it makes of each row of the log but the last."""

    model: ForwardModel
    """It has a delay for each recording."""
    load: Tensor
    """The external torque on each joint: gravity, the floor, and all that is left unexplained."""
    next_joint_pos: Array
    """The prediction of equation 22."""
    delays_s: DelaySpread


def identify(motor_log: MotorLog, calibration: Calibration, steps: int) -> IdentifiedTransmission:
    """Fit the forward model by so many steps of gradient descent.

    Ground contact forces would be mistaken for a joint's inertia and friction, so where the robot
    stands, only the motors' motion is fitted. A log with no hanging rows uses its standing ones for
    the joints too.
    """
    log, data = motor_log.log, LogTensors(motor_log)
    parameters = TransmissionParameters(motor_log, calibration)
    rows = log.windows(COMMAND_HISTORY, 1, *FITTED)
    is_standing = log.standing[rows]
    standing_rows = torch.as_tensor(rows[is_standing])
    hanging_rows = torch.as_tensor(rows if is_standing.all() else rows[~is_standing])
    groups = [
        {"params": [value], "lr": SLOWER_LEARNING_RATES.get(name.split(".")[0], LEARNING_RATE)}
        for name, value in parameters.named_parameters()
    ]
    optimiser = torch.optim.Adam(groups, betas=(0.9, 0.98))
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    for _ in trange(steps, desc="forward model", disable=None):
        batch = hanging_rows[torch.randint(len(hanging_rows), (BATCH,))]
        predicted = parameters.predict(data, batch).state
        loss = _prediction_loss(predicted, data.state(batch + 1), ("joint", "motor"))
        if len(standing_rows):
            batch = standing_rows[torch.randint(len(standing_rows), (BATCH,))]
            predicted = parameters.predict_motors(data, batch).state
            loss += _prediction_loss(predicted, data.state(batch + 1), ("motor",))
        optimiser.zero_grad()
        (loss + PRIOR_WEIGHT * parameters.prior_loss()).backward()
        optimiser.step()
        schedule.step()
        with torch.no_grad():
            parameters.delay_ticks.clamp_(0.01, COMMAND_HISTORY - 1)
    with torch.no_grad():
        _fill_unfitted_delays(parameters, data.recording_index[rows].unique())
        return _apply_to_log(parameters, data, log)


def _prediction_loss(
    predicted: TransmissionState, measured: TransmissionState, sides: tuple[str, ...]
) -> Tensor:
    """Return the mean Huber loss of position and velocity, on the `joint` or `motor` sides."""
    errors = torch.stack(
        [
            (getattr(predicted, name) - getattr(measured, name)) / scale
            for side in sides
            for name, scale in (
                (f"{side}_pos", POSITION_SCALE_RAD),
                (f"{side}_vel", VELOCITY_SCALE_RAD_S),
            )
        ]
    )
    losses = nn.functional.huber_loss(errors, torch.zeros_like(errors), reduction="none")
    return losses.mean((1, 2)).mean()


def _fill_unfitted_delays(parameters: TransmissionParameters, fitted_recordings: Tensor) -> None:
    """Give a recording that is held out whole the delay of those that match it to a tick."""
    whole_ticks = parameters.whole_delay_ticks
    for recording in set(range(len(whole_ticks))) - set(fitted_recordings.tolist()):
        similar = fitted_recordings[whole_ticks[fitted_recordings] == whole_ticks[recording]]
        if len(similar):
            parameters.delay_ticks[recording] = parameters.delay_ticks[similar].median()


def _apply_to_log(
    parameters: TransmissionParameters, data: LogTensors, log: TransmissionLog
) -> IdentifiedTransmission:
    """Infer each row's load from the measured motion, and predict the next joint positions.

    On the floor, the prediction takes the load to be that of the tick before.
    """
    model, rows = parameters.model(), torch.arange(len(log) - 1)
    scale = model.inv_inertia_sqrt
    inertia = torch.linalg.inv(scale[:, None] * model.inertia_coupling * scale)
    acceleration = (data.state(rows + 1).joint_vel - data.state(rows).joint_vel) / PERIOD_S
    load = acceleration @ inertia - parameters.predict_motors(data, rows).joint_torque
    next_joint_pos = torch.where(
        torch.as_tensor(log.standing[:-1, None]),
        parameters.predict(data, rows, load[rows - 1]).state.joint_pos,
        parameters.predict(data, rows).state.joint_pos,
    )
    delays_s = np.quantile(model.delay_s[data.recording_index], [0.05, 0.5, 0.95]).tolist()
    return IdentifiedTransmission(
        model, load, next_joint_pos.double().numpy(), DelaySpread(*delays_s)
    )
