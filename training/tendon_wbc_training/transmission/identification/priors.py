"""What the robot's description says of the forward model's constants, before any data."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.signals import Array
from tendon_wbc_training.transmission.data.tensors import tensor

ROTOR_SHARE = 0.85
"""The share of a drive's armature that is taken to turn with the rotor."""


class Prior(NamedTuple):
    """A positive constant's nominal value for each joint, and how far the data may move it."""

    nominal: Array
    max_factor: float


def motor_priors(calibration: Calibration, motor_kp: Array) -> dict[str, Prior]:
    """Return a prior for each constant of `MotorModel`.

    Friction and hysteresis are easily mistaken for inertia and damping. So the rotor's inertia and
    the cable's damping are held near their nominal values, and the other constants are left free to
    take up what the data show.
    """
    torque = calibration.motor_torque
    ratio, ones = calibration.ratio, np.ones_like(torque)
    return {
        "servo_filter": Prior(0.001 * ones, 15.0),
        "rotor_inertia": Prior(
            ROTOR_SHARE * calibration.motor_gain(calibration.robot.armature), 2.0
        ),
        "gear_friction": Prior(0.002 * torque, 100.0),
        "gear_load_friction": Prior(0.01 * ones, 20.0),
        "gear_damping": Prior(0.0003 * torque / calibration.gearing, 30.0),
        "backlash": Prior(0.02 * ratio, 20.0),
        "stiffness": Prior(2.5 * motor_kp, 10.0),
        "stiffening": Prior(0.3 * motor_kp, 30.0),
        "damping": Prior(0.008 * motor_kp, 3.0),
        "hysteresis": Prior(0.002 * motor_kp * ratio, 100.0),
        "load_hysteresis": Prior(0.02 * ones, 20.0),
        "presliding": Prior(0.015 * ratio, 3.0),
    }


def joint_priors(calibration: Calibration) -> dict[str, Prior]:
    """Return priors for the joints' friction, and for the inertia that each has of its own."""
    robot = calibration.robot
    return {
        "friction": Prior(0.002 * robot.torque, 30.0),
        "load_friction": Prior(0.03 * calibration.ratio, 15.0),
        "drag": Prior(0.01 * robot.kd, 30.0),
        "inertia": Prior(3.0 * robot.armature, 300.0),
    }


class BoundedConstants(nn.Module):
    """Trainable constants that stay within their priors' bounds.

    Each is its nominal value times a factor that all joints share and a factor of its own. So where
    the data say little of one cable, it is taken to be like the robot's others.
    """

    def __init__(self, priors: dict[str, Prior]) -> None:
        super().__init__()
        self.names = list(priors)
        self._nominal = tensor(np.array([prior.nominal for prior in priors.values()]))
        self._log_bound = tensor([[math.log(prior.max_factor)] for prior in priors.values()])
        self.shared = nn.Parameter(torch.zeros(len(priors), 1))
        self.individual = nn.Parameter(torch.zeros_like(self._nominal))

    def forward(self) -> dict[str, Tensor]:
        """Return each constant's values, as (joints,)."""
        log_factor = self._log_bound * torch.tanh((self.shared + self.individual) / self._log_bound)
        return dict(zip(self.names, self._nominal * log_factor.exp(), strict=True))

    def spread(self) -> dict[str, Tensor]:
        """Return how much each constant differs between joints, as a mean square of logarithms."""
        return dict(zip(self.names, self.individual.square().mean(dim=1), strict=True))
