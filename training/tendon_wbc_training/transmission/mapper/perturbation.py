"""Turns a hanging robot's slow excitation into the targets and loads of a policy at work.

A policy's targets are smooth, move the joints at several rad/s, and react to the joints' motion.
Each size below is a maximum. Every joint of every episode draws its own, uniformly from zero.
"""

import math

import torch
from torch import Tensor

from tendon_wbc.signals import PERIOD_S
from tendon_wbc_training.transmission.data.tensors import tensor
from tendon_wbc_training.transmission.mapper.episodes import EpisodeSource

EFFORT_SHARE = 0.3
"""The RMS of a slow load that the targets push against, as a share of the torque limit."""
SWING_RAD_S, SWING_HZ = 3.0, (0.5, 2.5)
"""The RMS speed and the frequencies of a swing that is added to the logged motion."""
WOBBLE_RAD, WOBBLE_HZ = 0.08, (2.0, 7.0)
"""The RMS size and the frequencies of an oscillation of the targets."""
WHITE_NOISE_RAD = 0.01
DISTURBANCE_RAD, DISTURBANCE_HZ = 0.12, (1.0, 8.0)
"""The RMS size, as a torque over kp, and the frequencies of a load that no target foresees."""
KP_REACTION, KD_REACTION = 2.5, 1.0
"""The feedback of joint position and velocity into the targets, as multiples of kp and kd."""


class ResonantNoise:
    """The response of damped oscillators to white noise, each with a random frequency."""

    def __init__(self, rms: Tensor, band_hz: tuple[float, float], damping_ratio: float) -> None:
        lowest, highest = band_hz
        rad_per_tick = math.tau * PERIOD_S * lowest * (highest / lowest) ** torch.rand(rms.shape)
        decay = (-damping_ratio * rad_per_tick).exp()
        # These are the weights of an AR(2) process, and the noise that gives it this RMS.
        a1 = 2.0 * decay * (rad_per_tick * math.sqrt(1.0 - damping_ratio**2)).cos()
        a2 = -(decay**2)
        self._weights = a1, a2, rms * ((1 + a2) * ((1 - a2) ** 2 - a1**2) / (1 - a2)).sqrt()
        self._value = self._previous = torch.zeros_like(rms)

    def step(self) -> Tensor:
        """Return the values one tick later. They start from zero."""
        a1, a2, noise_std = self._weights
        value = a1 * self._value + a2 * self._previous + noise_std * torch.randn_like(a1)
        self._value, self._previous = value, self._value
        return value


class Perturbation:
    """Adds to the logged targets and loads, tick by tick. Tensors are (episodes, joints)."""

    def __init__(self, source: EpisodeSource, moving: Tensor, inertia: Tensor) -> None:
        """Draw the sizes. Episodes that are not `moving` get no perturbation."""
        self._kp, kd = map(tensor, source.gains)
        self._kd_over_kp, self._inertia = kd / self._kp, inertia

        def up_to(maximum: float | Tensor) -> Tensor:
            return moving[:, None] * maximum * torch.rand(inertia.shape)

        self._effort_rms = up_to(EFFORT_SHARE * tensor(source.calibration.robot.torque))
        self._swing = ResonantNoise(up_to(SWING_RAD_S), SWING_HZ, damping_ratio=0.4)
        self._wobble = ResonantNoise(up_to(WOBBLE_RAD), WOBBLE_HZ, damping_ratio=0.5)
        self._white_noise_rms = up_to(WHITE_NOISE_RAD)
        disturbance_rms = up_to(DISTURBANCE_RAD * self._kp)
        self._disturbance = ResonantNoise(disturbance_rms, DISTURBANCE_HZ, damping_ratio=0.7)
        self._kp_reaction, self._kd_reaction = up_to(KP_REACTION), up_to(KD_REACTION)
        self._slow_noise = torch.randn(inertia.shape)
        self._rough_effort = self._effort = torch.zeros(inertia.shape)
        self._swing_pos = self._swing_vel = self._reaction = torch.zeros(inertia.shape)

    def step(self, drift: Tensor, joint_vel: Tensor) -> tuple[Tensor, Tensor]:
        """Return what to add to this tick's target, in rad, and to its load, in N·m.

        `drift` is how far the joints are from the logged ones.
        """
        effort, reaction = self._next_effort(), self._next_reaction(drift, joint_vel)
        swing_vel = self._swing.step()
        swing_torque = self._inertia * (swing_vel - self._swing_vel) / PERIOD_S
        self._swing_pos = self._swing_pos + PERIOD_S * (swing_vel + self._swing_vel) / 2
        self._swing_vel = swing_vel

        # The load drives the swing, and this target keeps the servo from resisting it.
        swing_target = self._swing_pos + self._kd_over_kp * swing_vel
        noise = self._wobble.step() + self._white_noise_rms * torch.randn_like(effort)
        target = swing_target + effort / self._kp + noise - reaction
        return target, swing_torque - effort + self._disturbance.step()

    def _next_effort(self) -> Tensor:
        """Return a torque that wanders over about a second, and has no corners."""
        # These weights preserve the noise's variance.
        self._slow_noise = 0.97 * self._slow_noise + 0.24 * torch.randn_like(self._slow_noise)
        self._rough_effort = self._rough_effort.lerp(self._effort_rms * self._slow_noise, 0.4)
        self._effort = self._effort.lerp(self._rough_effort, 0.4)
        return self._effort

    def _next_reaction(self, drift: Tensor, joint_vel: Tensor) -> Tensor:
        """Return the low-passed feedback of the joints' departure from the swing, in rad."""
        position_term = self._kp_reaction * (drift - self._swing_pos)
        velocity_term = self._kd_reaction * self._kd_over_kp * (joint_vel - self._swing_vel)
        self._reaction = self._reaction.lerp((position_term + velocity_term).detach(), 0.5)
        return self._reaction
