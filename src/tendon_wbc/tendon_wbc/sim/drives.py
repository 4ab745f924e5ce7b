"""The simulated robot's servos: ideal ones, or ones with gearboxes and limits."""

from collections import deque

import mujoco
import numpy as np

from tendon_wbc.math.random_streams import RandomStream
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array, PdCommand
from tendon_wbc.sim.plant_config import DriveEffects, unit_draws
from tendon_wbc.sim.stepping import low_pass, steps
from tendon_wbc.sim.transmission import Transmission

VISCOUS_SHARE = 0.1
"""A gearbox's viscous friction at 1 rad/s, as a share of its dry friction."""
COGS_PER_TURN = 36


class CommandQueue:
    """Holds each command back for the plant's delay and a random jitter, and keeps their order."""

    def __init__(self, delay_ms: float, jitter_ms: float, seed: int) -> None:
        self._delay_ms, self._jitter_ms = delay_ms, jitter_ms
        self._rng = RandomStream.COMMAND_JITTER.generator(seed)
        self._waiting: deque[tuple[int, PdCommand]] = deque()

    def put(self, command: PdCommand, step: int) -> None:
        """Queue a command that is sent at this physics step."""
        delay_ms = self._delay_ms + self._rng.uniform(0.0, self._jitter_ms)
        self._waiting.append((step + steps(delay_ms), command))

    def take(self, step: int) -> PdCommand | None:
        """Return the newest command that arrives at this physics step, if any does."""
        command = None
        while self._waiting and self._waiting[0][0] <= step:
            _, command = self._waiting.popleft()
        return command


class IdealDrives:
    """MuJoCo's torque-limited position actuators, with the gains that each command gives."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        self._model, self._data = model, data

    def obey(self, command: PdCommand) -> None:
        """Take up a command, whose positions are those of the servos' shafts."""
        self._data.ctrl[:] = command.position
        self._model.actuator_gainprm[:, 0] = command.kp
        self._model.actuator_biasprm[:, 1] = -command.kp
        self._model.actuator_biasprm[:, 2] = -command.kd

    def before_step(self) -> None:
        """Add nothing to what MuJoCo's actuators do."""

    def reported_torque(self) -> Array:
        """Return the torque (joints,) that each servo reports, in N·m."""
        return self._data.actuator_force.copy()


class GearedDrives(IdealDrives):
    """Servos with friction, cogging, a torque error, a filtered D term and a speed limit."""

    def __init__(
        self,
        model: mujoco.MjModel,
        data: mujoco.MjData,
        transmission: Transmission,
        robot: Robot,
        effects: DriveEffects,
        unit: int,
    ) -> None:
        super().__init__(model, data)
        shafts, torque = transmission.shafts, transmission.shaft_torque
        self._shafts, self._effects = shafts, effects
        self._torque_factor = 1.0 + effects.torque_error * unit_draws(robot, unit, "torque error")
        self._torque_limit = self._torque_factor * torque
        self._dry_friction = effects.friction * torque
        self._cogging = effects.cogging * torque
        self._cogging_phase = np.pi * unit_draws(robot, unit, "cogging phase")
        self._kd = np.zeros(len(robot.joints))
        self._filtered_vel = data.qvel[shafts.dofs]
        model.dof_damping[shafts.dofs] += VISCOUS_SHARE * self._dry_friction
        model.actuator_forcerange[:] = np.outer(self._torque_limit, [-1.0, 1.0])

    def obey(self, command: PdCommand) -> None:
        kp, kd = self._torque_factor * command.kp, self._torque_factor * command.kd
        if self._effects.velocity_filter_ms:
            # `before_step` then gives the D term, since MuJoCo would use the true velocity.
            self._kd, kd = kd, np.zeros_like(kd)
        super().obey(PdCommand(command.position, kp, kd))

    def before_step(self) -> None:
        """Set the D term and the torque limits, and add the gearbox's friction and cogging."""
        model, data, effects, shafts = self._model, self._data, self._effects, self._shafts
        velocity = data.qvel[shafts.dofs]
        self._filtered_vel = low_pass(self._filtered_vel, velocity, effects.velocity_filter_ms)
        model.actuator_biasprm[:, 0] = -self._kd * self._filtered_vel
        if effects.torque_speed:
            # Only torque in the direction of motion is limited, so a motor can always brake.
            corner, no_load = effects.torque_speed
            speed_along_torque = np.outer(velocity, [-1.0, 1.0])  # For each end of the range.
            share = np.interp(speed_along_torque, [corner, no_load], [1.0, 0.0])
            model.actuator_forcerange[:] = share * np.outer(self._torque_limit, [-1.0, 1.0])
        load_friction = effects.load_friction * np.abs(data.actuator_force)
        model.dof_frictionloss[shafts.dofs] += self._dry_friction + load_friction
        phase = COGS_PER_TURN * data.qpos[shafts.qpos] + self._cogging_phase
        data.qfrc_applied[shafts.dofs] += self._cogging * np.sin(phase)

    def reported_torque(self) -> Array:
        """Return the torques (joints,) in N·m as the servos see them, unaware of `torque_error`."""
        return self._data.actuator_force / self._torque_factor
