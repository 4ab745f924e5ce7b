"""Models a real robot's encoders and current sensors, which filter, distort and delay."""

from collections import deque
from typing import NamedTuple

import numpy as np

from tendon_wbc.math.random_streams import RandomStream
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import PERIOD_S, Array
from tendon_wbc.sim.plant_config import SensorEffects, unit_draws
from tendon_wbc.sim.stepping import STEPS_PER_TICK, low_pass, steps


class CableEnds(NamedTuple):
    """The state at both ends of the cables, as (joints,), in rad, rad/s and N·m."""

    joint_pos: Array
    joint_vel: Array
    motor_pos: Array
    motor_vel: Array
    motor_torque: Array


class ImperfectSensors:
    """Takes the true state after each physics step, and gives what the sensors would show."""

    def __init__(
        self, robot: Robot, effects: SensorEffects, unit: int, seed: int, start: CableEnds
    ) -> None:
        self._robot, self._effects = robot, effects
        self._rng = RandomStream.CURRENT_NOISE.generator(seed)

        def draws(quantity: str) -> Array:
            return unit_draws(robot, unit, quantity)

        self._full_torque = robot.motor_share * robot.torque
        self._current_gain = 1.0 + effects.current_gain_error * draws("current gain")
        self._current_offset = effects.current_offset * self._full_torque * draws("current offset")
        self._encoder_phases = np.pi * draws("encoder phase 1"), np.pi * draws("encoder phase 2")
        self._error_at_default = self._encoder_error(robot.default_pos)
        self._motor_delay_steps = steps(effects.delay_ms)
        self._joint_delay_steps = steps(effects.delay_ms + effects.extra_joint_delay_ms)
        length = self._joint_delay_steps + STEPS_PER_TICK + 1
        self._samples = deque([start] * length, maxlen=length)
        """The filters' outputs at the latest physics steps, newest first."""

    def sample(self, true_state: CableEnds) -> None:
        """Advance the filters by one physics step."""
        effects, robot, last = self._effects, self._robot, self._samples[0]
        normal = self._rng.standard_normal(len(robot.joints))[robot.name_rank]
        torque = self._current_gain * true_state.motor_torque + self._current_offset
        torque += effects.current_noise * self._full_torque * normal
        filtered = CableEnds(
            true_state.joint_pos,
            low_pass(last.joint_vel, true_state.joint_vel, effects.velocity_filter_ms),
            true_state.motor_pos,
            low_pass(last.motor_vel, true_state.motor_vel, effects.velocity_filter_ms),
            low_pass(last.motor_torque, torque, effects.current_filter_ms),
        )
        self._samples.appendleft(filtered)

    def readings(self) -> CableEnds:
        """Return the delayed readings. The joints' positions have yet to be `quantised`.

        With `encoder_bits`, a joint's velocity is the change of its quantised angle over one tick.
        """
        motors, joints = (
            self._samples[self._motor_delay_steps],
            self._samples[self._joint_delay_steps],
        )
        joint_pos, joint_vel = self._encoder_angle(joints.joint_pos), joints.joint_vel
        if self._effects.encoder_bits:
            tick_before = self._encoder_angle(self._samples[-1].joint_pos)
            joint_vel = (self.quantised(joint_pos) - self.quantised(tick_before)) / PERIOD_S
        return motors._replace(joint_pos=joint_pos, joint_vel=joint_vel)

    def quantised(self, joint_pos: Array) -> Array:
        """Return the angles rounded to whole counts of the joints' encoders."""
        if not self._effects.encoder_bits:
            return joint_pos
        count_rad = 2.0 * np.pi / 2**self._effects.encoder_bits
        return count_rad * np.round(joint_pos / count_rad)

    def _encoder_angle(self, joint_pos: Array) -> Array:
        return joint_pos + self._encoder_error(joint_pos) - self._error_at_default

    def _encoder_error(self, joint_pos: Array) -> Array:
        """Return the error of a magnet that is off its axis, in rad."""
        first, second = self._encoder_phases
        harmonics = np.sin(joint_pos + first) + 0.5 * np.sin(2.0 * joint_pos + second)
        return self._effects.encoder_error * harmonics
