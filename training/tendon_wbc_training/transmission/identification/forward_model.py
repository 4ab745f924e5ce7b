"""The differentiable forward model F_ψ of equation 22.

It is physics with unknown constants rather than a free network, because a hanging robot never
shows the loads of a standing one, and physics still holds there:

    J p̈ = kp (u(t − delay) − p) − kd ṗ − f          the rotor
    f   = k deadband(p − C q − b) + c (ṗ − C q̇)     the cable
    q̈   = W (Cᵀ f − friction(f) + load)             the joints; W is an inverse inertia
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor

from tendon_wbc.signals import PERIOD_S
from tendon_wbc_training.transmission.data.tensors import TransmissionState

SUBSTEPS = 8
SUBSTEP_S = PERIOD_S / SUBSTEPS
COMMAND_HISTORY = 4
"""How many of the latest commands may still be acting, which bounds the delay at 60 ms."""
MAX_DELAY_S = (COMMAND_HISTORY - 1) * PERIOD_S


class TickPrediction(NamedTuple):
    """What the forward model predicts for one tick."""

    state: TransmissionState
    """The state at the end of the tick."""
    joint_torque: Tensor
    """The mean torque that the cables gave each joint, net of friction, in N·m."""


@dataclass(frozen=True)
class ForwardModel:
    """F_ψ with its constants ψ, in SI units.

    A tensor has a value for each joint unless it says otherwise, and may have a batch axis first.
    """

    matrix: Tensor
    """C, as (motors, joints)."""
    offset: Tensor
    rotor_inertia: Tensor
    stiffness: Tensor
    damping: Tensor
    backlash: Tensor
    """Half the width of the dead band."""
    friction: Tensor
    """The friction at no load."""
    load_friction: Tensor
    """The further friction, as a share of the cable's elastic torque."""
    inertia_coupling: Tensor
    """W scaled to have ones on its diagonal, as (joints, joints)."""
    inv_inertia_sqrt: Tensor
    """The square root of W's diagonal."""
    current_per_torque: Tensor
    torque_limit: Tensor
    delay_s: Tensor
    """One command delay for each recording, or for each row of a batch."""

    def for_recordings(self, recording_index: Tensor) -> "ForwardModel":
        """Return the model for a batch, in which each row has the delay of its recording."""
        return replace(self, delay_s=self.delay_s[recording_index])

    def step(
        self, state: TransmissionState, commands: Tensor, kp: Tensor, kd: Tensor, load: Tensor
    ) -> TickPrediction:
        """Simulate one tick, by semi-implicit Euler steps.

        `commands` is (batch, COMMAND_HISTORY, joints), oldest first. The gains are the motors', and
        `load` is the external torque on each joint.
        """
        q, q_vel, p, p_vel, _ = state
        limit, matrix = self.torque_limit, self.matrix
        rotor_step = SUBSTEP_S / (self.rotor_inertia + SUBSTEP_S * kd)
        joint_step = SUBSTEP_S * self.inv_inertia_sqrt
        stopping_torque_per_vel = 1.0 / (joint_step * self.inv_inertia_sqrt)
        joint_torques = []
        for command in delayed(commands, self.delay_s).unbind(dim=1):
            deflection = p - q @ matrix.T - self.offset
            stretch = deflection - deflection.clamp(-self.backlash, self.backlash)
            spring_torque = self.stiffness * stretch
            cable_torque = spring_torque + self.damping * (p_vel - q_vel @ matrix.T)
            servo_torque = (kp * (command - p) - kd * p_vel).clamp(-limit, limit)
            p_vel = p_vel + rotor_step * (servo_torque - cable_torque)

            # Friction is the torque that would stop the joint within this step, up to its limit.
            pull = cable_torque @ matrix
            friction_limit = self.friction + self.load_friction * spring_torque.abs()
            stopping_torque = stopping_torque_per_vel * q_vel + pull + load
            joint_torque = pull - stopping_torque.clamp(-friction_limit, friction_limit)
            scaled_torque = self.inv_inertia_sqrt * (joint_torque + load)
            q_vel = q_vel + joint_step * (scaled_torque @ self.inertia_coupling)
            p, q = p + SUBSTEP_S * p_vel, q + SUBSTEP_S * q_vel
            joint_torques.append(joint_torque)
        current = self.current_per_torque * (kp * (command - p) - kd * p_vel).clamp(-limit, limit)
        mean_torque = torch.stack(joint_torques).mean(dim=0)
        return TickPrediction(TransmissionState(q, q_vel, p, p_vel, current), mean_torque)


def delayed(commands: Tensor, delay_s: Tensor) -> Tensor:
    """Return the command that acts in each substep, as (batch, SUBSTEPS, joints).

    `commands` is (batch, COMMAND_HISTORY, joints), oldest first. A command that arrives within a
    substep is blended with the one before, which makes the result differentiable in the delay.
    """
    age_at_tick = torch.arange(COMMAND_HISTORY - 2, -1, -1) * SUBSTEPS
    age_in_substeps = age_at_tick + torch.arange(1, SUBSTEPS + 1)[:, None]
    arrived_share = (age_in_substeps - delay_s.reshape(-1, 1, 1) / SUBSTEP_S).clamp(0.0, 1.0)
    return commands[:, :1] + arrived_share @ commands.diff(dim=1)
