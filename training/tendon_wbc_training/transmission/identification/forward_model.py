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

SUBSTEPS = 8
STEP_S = PERIOD_S / SUBSTEPS
COMMANDS = 4
"""How many of the latest commands may still be acting, which bounds the delay at 60 ms."""
MAX_DELAY_S = (COMMANDS - 1) * PERIOD_S


class State(NamedTuple):
    """Tensors of shape (batch, joints)."""

    joint_pos: Tensor
    joint_vel: Tensor
    motor_pos: Tensor
    motor_vel: Tensor
    motor_current: Tensor


@dataclass(frozen=True)
class Transmission:
    """ψ. Each tensor is per joint, and may have a batch axis in front."""

    matrix: Tensor
    offset: Tensor
    rotor: Tensor
    stiffness: Tensor
    damping: Tensor
    backlash: Tensor
    friction: Tensor
    load_friction: Tensor
    mobility: Tensor
    """W's (joints, joints) pattern, with ones on the diagonal."""
    lightness: Tensor
    """The square root of W's diagonal."""
    current_per_torque: Tensor
    torque_limit: Tensor
    delay_s: Tensor


class Step(NamedTuple):
    state: State
    torque: Tensor
    """The mean that the cables gave each joint, net of friction."""


def in_recordings(model: Transmission, recordings: Tensor) -> Transmission:
    """From a delay for each recording to one for each row of a batch."""
    return replace(model, delay_s=model.delay_s[recordings])


def delayed(commands: Tensor, delay_s: Tensor) -> Tensor:
    """(batch, COMMANDS, joints), oldest first → what acts, as (batch, SUBSTEPS, joints)."""
    age = torch.arange(COMMANDS - 2, -1, -1) * SUBSTEPS + torch.arange(1, SUBSTEPS + 1)[:, None]
    arrived = (age - delay_s.reshape(-1, 1, 1) / STEP_S).clamp(0.0, 1.0)
    return commands[:, :1] + arrived @ commands.diff(dim=1)


def step(
    model: Transmission, state: State, commands: Tensor, kp: Tensor, kd: Tensor, load: Tensor
) -> Step:
    """One tick, by semi-implicit Euler steps."""
    q, q_vel, p, p_vel, _ = state
    limit, matrix = model.torque_limit, model.matrix
    rotor_step = STEP_S / (model.rotor + STEP_S * kd)
    joint_step = STEP_S * model.lightness
    stopping = 1.0 / (joint_step * model.lightness)
    received = []
    for command in delayed(commands, model.delay_s).unbind(dim=1):
        lead = p - q @ matrix.T - model.offset
        spring = model.stiffness * (lead - lead.clamp(-model.backlash, model.backlash))
        cable = spring + model.damping * (p_vel - q_vel @ matrix.T)
        servo = (kp * (command - p) - kd * p_vel).clamp(-limit, limit)
        p_vel = p_vel + rotor_step * (servo - cable)

        pull = cable @ matrix
        grip = model.friction + model.load_friction * spring.abs()
        net = pull - (stopping * q_vel + pull + load).clamp(-grip, grip)
        q_vel = q_vel + joint_step * ((model.lightness * (net + load)) @ model.mobility)
        p, q = p + STEP_S * p_vel, q + STEP_S * q_vel
        received.append(net)
    current = model.current_per_torque * (kp * (command - p) - kd * p_vel).clamp(-limit, limit)
    return Step(State(q, q_vel, p, p_vel, current), torch.stack(received).mean(dim=0))
