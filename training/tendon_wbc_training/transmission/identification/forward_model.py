"""The differentiable forward model F_ψ of equation 22.

It is physics with unknown constants rather than a free network, because a hanging robot never
shows the loads of a standing one, and physics still holds there:

    τ   = kp (u(t − delay) − p) − kd lowpass(ṗ)      the servo
    J p̈ = τ − f − friction(τ, ṗ)                     the rotor and its gearbox
    f   = spring(s) + hysteresis(s) + c ṡ            the cable, whose stretch is s = p − C q − b
    q̈   = W (Cᵀ f − friction(f) + load)              the joints; W is an inverse inertia
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from tendon_wbc.signals import PERIOD_S

SUBSTEPS = 8
SUBSTEP_S = PERIOD_S / SUBSTEPS
COMMAND_HISTORY = 4
"""How many of the latest commands may still be acting, which bounds the delay at 60 ms."""
MAX_DELAY_S = (COMMAND_HISTORY - 1) * PERIOD_S
STIFFENING_FROM_RAD = 0.05
"""A cable that is stretched this far beyond its backlash, at its joint, gains its `stiffening`."""


class MotorState(NamedTuple):
    """The state of the motors and their cables, as (batch, motors), in rad and rad/s."""

    pos: Tensor
    vel: Tensor
    stuck_at: Tensor
    """The stretch at which the cable's inner friction last stuck."""
    filtered_vel: Tensor
    """The low-passed velocity that the servo's D term uses."""

    @classmethod
    def steady(cls, pos: Tensor, vel: Tensor, stretch: Tensor) -> "MotorState":
        """Return a state with no inner friction built up, and with the filter settled."""
        return cls(pos, vel, stretch, vel)


class ModelState(NamedTuple):
    """The forward model's state. The joints' tensors are (batch, joints), in rad and rad/s."""

    joint_pos: Tensor
    joint_vel: Tensor
    motors: MotorState

    def detached(self) -> "ModelState":
        motors = MotorState(*(values.detach() for values in self.motors))
        return ModelState(self.joint_pos.detach(), self.joint_vel.detach(), motors)


class MotorSubstep(NamedTuple):
    """The motors after one substep, and the torques that acted in it, in N·m."""

    state: MotorState
    servo_torque: Tensor
    tension: Tensor


class TickPrediction(NamedTuple):
    """What the forward model predicts for one tick."""

    state: ModelState
    """The state at the end of the tick."""
    joint_torque: Tensor
    """The mean torque that the cables gave each joint, net of friction, in N·m."""
    signals: Tensor
    """q, q̇, ṗ and τ after each substep, as (SUBSTEPS, 4, batch, joints), for `SensorModel`."""


@dataclass(frozen=True)
class MotorModel:
    """The motors and the cables, up to where these meet the joints. Units are SI.

    A tensor has a value for each motor, and may have a batch axis first.
    """

    torque_limit: Tensor
    gearing: Tensor
    """The size of each motor's designed ratio."""
    servo_filter: Tensor
    """The time constant of the low-pass filter on the velocity in the servo's D term."""
    rotor_inertia: Tensor
    gear_friction: Tensor
    """The rotor's dry friction at no load."""
    gear_load_friction: Tensor
    """Its further dry friction, as a share of the servo's torque."""
    gear_damping: Tensor
    backlash: Tensor
    """Half the width of the dead band."""
    stiffness: Tensor
    """The stiffness that a cable gains where it leaves the dead band."""
    stiffening: Tensor
    """The stiffness that it gains again, `STIFFENING_FROM_RAD` further on."""
    damping: Tensor
    hysteresis: Tensor
    """The cable's inner friction at no load."""
    load_hysteresis: Tensor
    """Its further inner friction, as a share of the spring's torque."""
    presliding: Tensor
    """The stretch over which the inner friction builds up."""

    def substep(
        self, state: MotorState, rest: Tensor, rest_vel: Tensor, servo: "ServoInput"
    ) -> MotorSubstep:
        """Take one semi-implicit Euler step. `rest` is C q + b, and `rest_vel` is C q̇."""
        pos, vel, stuck_at, filtered_vel = state
        dead_band, soft_range, slip_range, torque_range = self._clamp_ranges
        stretch = pos - rest
        spring = self.stiffness * (stretch - stretch.clamp(*dead_band))
        spring = spring.addcmul(self.stiffening, stretch - stretch.clamp(*soft_range))
        slip = (stretch - stuck_at).clamp(*slip_range)
        no_load, per_load = self._hysteresis_stiffness
        tension = spring.addcmul(no_load.addcmul(per_load, spring.abs()), slip)
        tension = tension.addcmul(self.damping, vel - rest_vel)

        torque = servo.torque(pos, filtered_vel.lerp(vel, self._filter_gain)).clamp(*torque_range)
        net_torque = (torque - tension).addcmul(self.gear_damping, vel, value=-1.0)
        # Dry friction takes away as much of the new velocity as it can.
        vel = vel.addcmul(servo.vel_per_torque, net_torque)
        friction = self.gear_friction.addcmul(self.gear_load_friction, torque.abs())
        vel = vel.sign() * vel.abs().addcmul(servo.vel_per_torque, friction, value=-1.0).relu()
        filtered_vel = filtered_vel.lerp(vel, self._filter_gain)
        after = MotorState(pos.add(vel, alpha=SUBSTEP_S), vel, stretch - slip, filtered_vel)
        return MotorSubstep(after, torque, tension)

    def servo_inputs(self, commands: Tensor, kp: Tensor, kd: Tensor) -> list["ServoInput"]:
        """Return what acts in each substep, given its command (batch, substeps, motors)."""
        damping = self._filter_gain * kd + self.gear_damping
        vel_per_torque = SUBSTEP_S / (self.rotor_inertia + SUBSTEP_S * damping)
        return [ServoInput(command, kp, kd, vel_per_torque) for command in commands.unbind(dim=1)]

    @cached_property
    def _filter_gain(self) -> Tensor:
        return SUBSTEP_S / (SUBSTEP_S + self.servo_filter)

    @cached_property
    def _clamp_ranges(self) -> list[tuple[Tensor, Tensor]]:
        """The (low, high) of the dead band, the stretch before stiffening, slip and torque."""
        stiffening_from = self.backlash + STIFFENING_FROM_RAD * self.gearing
        ends = (self.backlash, stiffening_from, self.presliding, self.torque_limit)
        return [(-end, end) for end in ends]

    @cached_property
    def _hysteresis_stiffness(self) -> tuple[Tensor, Tensor]:
        return self.hysteresis / self.presliding, self.load_hysteresis / self.presliding


class ServoInput(NamedTuple):
    """One substep's command and gains."""

    command: Tensor
    kp: Tensor
    kd: Tensor
    vel_per_torque: Tensor
    """The velocity that 1 N·m gives the rotor in a substep, with the damping taken implicitly."""

    def torque(self, pos: Tensor, vel: Tensor) -> Tensor:
        """Return the torque that the PD law asks for."""
        return (self.kp * (self.command - pos)).addcmul(self.kd, vel, value=-1.0)


@dataclass(frozen=True)
class ForwardModel:
    """F_ψ with its constants ψ, in SI units.

    A tensor has a value for each joint unless it says otherwise, and may have a batch axis first.
    """

    motors: MotorModel
    matrix: Tensor
    """C, as (motors, joints)."""
    friction: Tensor
    """The joint's dry friction at no load."""
    load_friction: Tensor
    """Its further dry friction, as a share of its cable's tension."""
    inertia_coupling: Tensor
    """W scaled to have ones on its diagonal, as (joints, joints)."""
    inv_inertia_sqrt: Tensor
    """The square root of W's diagonal."""

    def step(
        self, state: ModelState, servos: list[ServoInput], offset: Tensor, load: Tensor
    ) -> TickPrediction:
        """Simulate one tick. `offset` is b, and `load` is the external torque on each joint."""
        q, q_vel, motors = state
        matrix_t = self.matrix.T
        joint_step = SUBSTEP_S * self.inv_inertia_sqrt
        stopping_torque_per_vel = 1.0 / (joint_step * self.inv_inertia_sqrt)
        net_torques, signals = [], []
        for servo in servos:
            rest = torch.addmm(offset, q, matrix_t)
            motors, _, tension = self.motors.substep(motors, rest, q_vel @ matrix_t, servo)

            # Friction is the torque that would stop the joint within this step, up to its limit.
            torque = torch.addmm(load, tension, self.matrix)
            limit = self.friction.addcmul(self.load_friction, tension.abs())
            torque = torque - torque.addcmul(stopping_torque_per_vel, q_vel).clamp(-limit, limit)
            q_vel = q_vel.addcmul(
                joint_step, (self.inv_inertia_sqrt * torque) @ self.inertia_coupling
            )
            q = q.add(q_vel, alpha=SUBSTEP_S)
            net_torques.append(torque)
            signals += [q, q_vel, motors.vel, servo.torque(motors.pos, motors.filtered_vel)]
        joint_torque = torch.stack(net_torques).mean(dim=0) - load
        stacked = torch.stack(signals).unflatten(0, (len(servos), -1))
        return TickPrediction(ModelState(q, q_vel, motors), joint_torque, stacked)

    def stabilised(self) -> "ForwardModel":
        """Return the model with each cable no stiffer than the Euler steps can integrate.

        A cable that is softened by this is as good as rigid. The bound is Gershgorin's.
        """
        motors, scaled = self.motors, self.matrix * self.inv_inertia_sqrt[..., None, :]
        inv_inertia = scaled @ self.inertia_coupling @ scaled.mT
        # Scaling rows against columns keeps the eigenvalues, and makes the bound free of gearing.
        inv_inertia = inv_inertia * (motors.gearing[:, None] / motors.gearing)
        vel_per_torque = SUBSTEP_S * (inv_inertia.abs().sum(dim=-1) + 1.0 / motors.rotor_inertia)
        steepest = motors.stiffness + motors.stiffening + motors.hysteresis / motors.presliding
        # Stability needs k·dt²/m + 2·c·dt/m < 4. The limits 1.5 and 0.7 leave a margin.
        share = (1.5 / (SUBSTEP_S * vel_per_torque * steepest)).clamp(max=1.0)
        softened = replace(
            motors,
            stiffness=share * motors.stiffness,
            stiffening=share * motors.stiffening,
            hysteresis=share * motors.hysteresis,
            damping=motors.damping.minimum(0.7 / vel_per_torque),
        )
        return replace(self, motors=softened)


def delayed(commands: Tensor, delay_s: Tensor) -> Tensor:
    """Return the command that acts in each substep of some ticks, as (batch, substeps, joints).

    `commands` is (batch, COMMAND_HISTORY − 1 + ticks, joints), oldest first. `delay_s` is
    (batch, 1), or has a column for each command but the oldest. A command that arrives within a
    substep is blended with the one before, which makes the result differentiable in the delay.
    """
    ticks = commands.shape[1] - COMMAND_HISTORY + 1
    sent_at = torch.arange(2 - COMMAND_HISTORY, ticks) * SUBSTEPS
    age_in_substeps = torch.arange(1, ticks * SUBSTEPS + 1)[:, None] - sent_at
    arrived_share = (age_in_substeps - delay_s[:, None] / SUBSTEP_S).clamp(0.0, 1.0)
    return commands[:, :1] + arrived_share @ commands.diff(dim=1)
