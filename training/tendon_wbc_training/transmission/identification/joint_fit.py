"""Fits the joints' inertia, friction and gravity to the tensions that the motors' fit found.

It balances torques over windows of a few ticks, which averages out the noise of accelerations.
"""

import numpy as np
import torch
from torch import Tensor, nn

from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.signals import PERIOD_S
from tendon_wbc_training.transmission.data.tensors import tensor
from tendon_wbc_training.transmission.identification.forward_model import ForwardModel, MotorModel
from tendon_wbc_training.transmission.identification.priors import BoundedConstants, joint_priors

STEPS = 700
BATCH = 256
GRAVITY_HIDDEN = 128
SLIDING_RAD_S = 0.1
"""The speed from which a joint is taken to meet its full dry friction."""
SPREAD_WEIGHT = 0.03
COUPLING_WEIGHT = 0.02
"""The weights, in the loss, of the constants' spread between joints and of inertial coupling."""
WINDOW = torch.tensor([1.0, 3.0, 4.0, 3.0, 1.0]) / 12.0
"""The weights with which a balance of torques averages over its ticks."""
WINDOW_TICKS = 3
"""The rows on each side that one row's balance of torques needs."""


class JointFit(nn.Module):
    """The trainable constants of the joints' side: M q̈ = Cᵀ f − friction + gravity(q) − drag q̇.

    Gravity is a free network. `joint_pos` is (rows, joints), and `tension` is each cable's mean in
    the tick after each row.
    """

    def __init__(self, calibration: Calibration, joint_pos: Tensor, tension: Tensor) -> None:
        super().__init__()
        count = joint_pos.shape[1]
        self._matrix = tensor(calibration.matrix)
        self._joint_pos, self._tension, self._cable_torque = (
            joint_pos,
            tension,
            tension @ self._matrix,
        )
        self._joint_vel = joint_pos.diff(dim=0, append=joint_pos[-1:]) / PERIOD_S
        self.constants = BoundedConstants(joint_priors(calibration))
        # M = U D Uᵀ, where U is unit upper triangular, and couples only the joints of one chain.
        self.coupling = nn.Parameter(torch.zeros(count, count))
        self._coupling_mask = torch.zeros(count, count)
        for chain in calibration.robot.chains:
            self._coupling_mask[np.ix_(chain, chain)] = torch.ones(len(chain), len(chain)).triu(1)

        first, last = nn.Linear(count, GRAVITY_HIDDEN), nn.Linear(GRAVITY_HIDDEN, count)
        nn.init.zeros_(last.weight)
        nn.init.zeros_(last.bias)
        self.gravity = nn.Sequential(first, nn.ELU(), last)
        self._mean_pose = joint_pos.mean(dim=0)
        self._torque_mean, self._torque_std = (
            self._cable_torque.mean(dim=0),
            self._cable_torque.std(dim=0),
        )

    def inertia(self) -> Tensor:
        """Return M, as (joints, joints)."""
        factor = torch.eye(len(self._matrix)) + self.coupling * self._coupling_mask
        return (factor * self.constants()["inertia"]) @ factor.T

    def model(self, motors: MotorModel) -> ForwardModel:
        """Return the forward model of these motors and the fitted joints."""
        constants, inv_inertia = self.constants(), torch.linalg.inv(self.inertia())
        scale = inv_inertia.diagonal().sqrt()
        coupling = inv_inertia / scale / scale[:, None]
        friction = constants["friction"], constants["load_friction"]
        return ForwardModel(motors, self._matrix, *friction, coupling, scale)

    def hanging_load(self, joint_pos: Tensor, joint_vel: Tensor) -> Tensor:
        """Return the torque of gravity and of the bearings' drag on a hanging robot's joints."""
        gravity = self._torque_std * self.gravity(joint_pos - self._mean_pose) - self._torque_mean
        return gravity - self.constants()["drag"] * joint_vel

    def measured_load(self) -> Tensor:
        """Return the load that explains the motion in each row's tick, whatever its cause."""
        vel = self._joint_vel
        acceleration = (vel.roll(-1, dims=0) - vel.roll(1, dims=0)) / (2.0 * PERIOD_S)
        acceleration[[0, -2, -1]] = 0.0
        return acceleration @ self.inertia() - self._net_torque(torch.arange(len(vel)))

    def fit(self, rows: Tensor) -> None:
        """Train on these rows."""
        groups = [
            {"params": self.gravity.parameters(), "lr": 0.005},
            {"params": self.constants.parameters(), "lr": 0.06},
            {"params": [self.coupling], "lr": 0.03},
        ]
        optimiser = torch.optim.Adam(groups, betas=(0.9, 0.98))
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, STEPS)
        for _ in range(STEPS):
            imbalance = self._imbalance(rows[torch.randint(len(rows), (BATCH,))])
            loss = (imbalance.abs().mean(dim=0) + 1e-9).log().mean()
            spread = self.constants.spread()
            del spread["inertia"]  # Pulleys are alike, but the limbs' inertias are not.
            loss += SPREAD_WEIGHT * sum(spread.values())
            loss += COUPLING_WEIGHT * self.coupling.square().sum(dim=0).mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
        self.requires_grad_(False)

    def _net_torque(self, rows: Tensor) -> Tensor:
        """Return the cables' torque on the joints in these rows' ticks, net of friction."""
        constants = self.constants()
        limit = constants["friction"] + constants["load_friction"] * self._tension[rows].abs()
        return self._cable_torque[rows] - limit * torch.tanh(self._joint_vel[rows] / SLIDING_RAD_S)

    def _imbalance(self, rows: Tensor) -> Tensor:
        """Return the torque (rows, joints) that is left over in a window about each row."""
        ticks = rows[:, None] + torch.arange(-WINDOW_TICKS, WINDOW_TICKS)
        vel, torque = self._joint_vel[ticks], self._net_torque(ticks)
        # A change of mean velocity between two ticks is caused by the mean of their torques.
        acceleration = WINDOW @ vel.diff(dim=1) / PERIOD_S
        mean_torque, mean_vel = (WINDOW @ (x[:, 1:] + x[:, :-1]) / 2 for x in (torque, vel))
        load = self.hanging_load(WINDOW @ self._joint_pos[ticks[:, 1:]], mean_vel)
        return mean_torque + load - acceleration @ self.inertia()
