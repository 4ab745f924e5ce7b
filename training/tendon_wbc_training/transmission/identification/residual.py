"""The learned part of the cables' model: how far each cable's zero is from the static map's."""

import numpy as np
import torch
from torch import Tensor, nn

from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.signals import RATE_HZ
from tendon_wbc_training.transmission.data.motor_log import MotorLog
from tendon_wbc_training.transmission.data.tensors import tensor

DEGREE = 3
"""The number of Legendre polynomials that `OffsetResidual.forward` writes out."""
KNOT_TICKS = 10 * RATE_HZ
"""The spacing of the knots of the piecewise-linear drift."""
SCALE_RAD = 0.01
"""The residual that a parameter of 1 stands for, in rad of the joint."""


class OffsetResidual(nn.Module):
    """A polynomial in the angles of each cable's chain, plus a slow function of time.

    It takes up what would otherwise be mistaken for stretch: ratios that vary with the angle, the
    encoders' errors, creep and drift.
    """

    def __init__(self, motor_log: MotorLog, calibration: Calibration) -> None:
        super().__init__()
        joint_pos, count = motor_log.joint_pos, len(motor_log.robot.joints)
        low, high = np.quantile(joint_pos, [0.001, 0.999], axis=0)
        self._middle, self._half_range = tensor((low + high) / 2), tensor((high - low) / 2 + 1e-3)
        self._scale = tensor(SCALE_RAD * calibration.ratio)
        self._mask = torch.zeros(count, count)
        for chain in motor_log.robot.chains:
            self._mask[np.ix_(chain, chain)] = 1.0
        self.constant = nn.Parameter(torch.zeros(count))
        self.weights = nn.Parameter(torch.zeros(DEGREE, count, count))
        self.knots = nn.Parameter(torch.zeros(len(joint_pos) // KNOT_TICKS + 2, count))

    def forward(self, joint_pos: Tensor, rows: Tensor) -> Tensor:
        """Return the residual (..., motors) in rad, at these joint angles and rows of the log."""
        x = ((joint_pos - self._middle) / self._half_range).clamp(-1.0, 1.0)
        legendre = torch.cat([x, 1.5 * x**2 - 0.5, 2.5 * x**3 - 1.5 * x], dim=-1)
        geometry = legendre @ (self.weights * self._mask).flatten(0, 1)
        knot, progress = rows // KNOT_TICKS, (rows % KNOT_TICKS / KNOT_TICKS)[..., None]
        drift = torch.lerp(self.knots[knot], self.knots[knot + 1], progress)
        return self._scale * (self.constant + geometry + drift)

    def penalty(self) -> Tensor:
        """Return a penalty that keeps the residual at zero unless the data ask for it."""
        geometry = (self.weights * self._mask).abs().sum(dim=(0, 1)).mean()
        return geometry + 3.0 * self.knots.abs().mean() + 0.3 * self.constant.square().mean()
