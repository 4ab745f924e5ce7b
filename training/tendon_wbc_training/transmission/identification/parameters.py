"""The forward model's constants ψ as trainable parameters, and its predictions of a log's rows."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.signals import PERIOD_S
from tendon_wbc_training.transmission.data.motor_log import MotorLog
from tendon_wbc_training.transmission.data.tensors import LogTensors, TransmissionState, tensor
from tendon_wbc_training.transmission.identification import servo
from tendon_wbc_training.transmission.identification.forward_model import (
    COMMAND_HISTORY,
    SUBSTEP_S,
    SUBSTEPS,
    ForwardModel,
    TickPrediction,
)

OFFSET_SCALE_RAD = 0.02
GRAVITY_HIDDEN = 128
PRESCRIBED_INERTIA = 1e6
"""In kg·m². No cable deflects so heavy a joint from the motion that is prescribed for it."""


class TransmissionParameters(nn.Module):
    """ψ as parameters, with a model of the load on a hanging robot's joints.

    Most are logarithms of factors on first guesses that the robot's description gives.
    """

    def __init__(self, motor_log: MotorLog, calibration: Calibration) -> None:
        super().__init__()
        robot, count = motor_log.robot, len(motor_log.robot.joints)
        kp = np.median(motor_log.kp, axis=0)
        guesses = {
            "rotor_inertia": calibration.motor_gain(robot.armature),
            "stiffness": 3.0 * kp,
            "damping": 0.01 * kp,
            "backlash": np.full(count, 0.02),
            "friction": 0.002 * robot.torque,
            "load_friction": np.full(count, 0.02),
            "inv_inertia_sqrt": (10.0 * robot.armature) ** -0.5,
        }
        self._guesses = {name: tensor(guess) for name, guess in guesses.items()}
        self.log_factors = nn.ParameterDict({name: torch.zeros(count) for name in guesses})

        whole_delay_ticks = servo.estimate_delay_ticks(motor_log)
        self.whole_delay_ticks = torch.as_tensor(whole_delay_ticks)
        self.delay_ticks = nn.Parameter(tensor(whole_delay_ticks - 0.5))
        current_per_torque = servo.estimate_current_per_torque(motor_log, whole_delay_ticks)
        self._current_per_torque = tensor(current_per_torque)
        self._torque_limit = tensor(calibration.motor_torque)

        self._matrix, self._offset = tensor(calibration.matrix), tensor(calibration.offset)
        self.offset_shift = nn.Parameter(torch.zeros(count))
        # A triangular factor of the inertia's coupling, which only the joints of one chain have.
        self.coupling_factor = nn.Parameter(torch.zeros(count, count))
        self._coupling_mask = torch.zeros(count, count)
        for chain in robot.chains:
            self._coupling_mask[np.ix_(chain, chain)] = torch.ones(len(chain), len(chain)).tril(-1)

        self.drag = nn.Parameter(torch.zeros(count))
        self._drag_scale = tensor(0.02 * robot.kd)
        first, last = nn.Linear(count, GRAVITY_HIDDEN), nn.Linear(GRAVITY_HIDDEN, count)
        nn.init.zeros_(last.weight)
        nn.init.zeros_(last.bias)
        self.gravity = nn.Sequential(first, nn.ELU(), last)
        self._mean_pose = tensor(motor_log.joint_pos.mean(axis=0))
        motor_torque = motor_log.motor_current / self._current_per_torque.numpy()
        holding_torque = motor_torque @ calibration.matrix
        self._gravity_mean = -tensor(holding_torque.mean(axis=0))
        self._gravity_scale = tensor(holding_torque.std(axis=0))

    def model(self) -> ForwardModel:
        """Return the forward model with the present parameters, and a delay for each recording."""
        values = {
            name: guess * self.log_factors[name].exp() for name, guess in self._guesses.items()
        }
        # Any stiffer and the Euler steps would be unstable. Such a cable is as good as rigid.
        vel_per_torque = SUBSTEP_S * (
            values["inv_inertia_sqrt"] ** 2 + 1.0 / values["rotor_inertia"]
        )
        values["stiffness"] = values["stiffness"].minimum(1.0 / (SUBSTEP_S * vel_per_torque))
        values["damping"] = values["damping"].minimum(0.5 / vel_per_torque)
        identity = torch.eye(len(self._offset))
        cholesky = nn.functional.normalize(identity + self.coupling_factor * self._coupling_mask)
        return ForwardModel(
            matrix=self._matrix,
            offset=self._offset + OFFSET_SCALE_RAD * self.offset_shift,
            inertia_coupling=cholesky @ cholesky.T,
            current_per_torque=self._current_per_torque,
            torque_limit=self._torque_limit,
            delay_s=self.delay_ticks * PERIOD_S,
            **values,
        )

    def prior_loss(self) -> Tensor:
        """Return how far the cables' factors are from their medians, as a mean square.

        So where the data say little of a cable, it is taken to be like the robot's others.
        """
        factors = torch.stack(
            [factor for name, factor in self.log_factors.items() if name != "inv_inertia_sqrt"]
        )
        return (factors - factors.median(dim=1, keepdim=True).values.detach()).square().mean()

    def predict(self, data: LogTensors, rows: Tensor, load: Tensor | None = None) -> TickPrediction:
        """Predict the tick after each row. The default load is gravity and the bearings' drag."""
        state = data.state(rows)
        if load is None:
            gravity = self._gravity_torque(state.joint_pos + 0.5 * PERIOD_S * state.joint_vel)
            load = gravity - self._drag_scale * self.drag * state.joint_vel
        return _step(self.model(), data, rows, state, load)

    def predict_motors(self, data: LogTensors, rows: Tensor) -> TickPrediction:
        """Predict the tick after each row, with the joints moved as they were measured to.

        The result is valid under any load. The joints are made very heavy, and get the velocity and
        the constant acceleration that end at the next row's state.
        """
        model = self.model()
        state, next_state = data.state(rows), data.state(rows + 1)
        vel_change = next_state.joint_vel - state.joint_vel
        mean_vel = (next_state.joint_pos - state.joint_pos) / PERIOD_S
        start_vel = mean_vel - (0.5 + 0.5 / SUBSTEPS) * vel_change
        ones = torch.ones_like(model.inv_inertia_sqrt)
        heavy_model = replace(
            model, inv_inertia_sqrt=ones / PRESCRIBED_INERTIA**0.5, inertia_coupling=ones.diag()
        )
        load = PRESCRIBED_INERTIA * vel_change / PERIOD_S
        return _step(heavy_model, data, rows, state._replace(joint_vel=start_vel), load)

    def _gravity_torque(self, joint_pos: Tensor) -> Tensor:
        """Return gravity's torque on each joint, the one part that is a free network."""
        return self._gravity_mean + self._gravity_scale * self.gravity(joint_pos - self._mean_pose)


def _step(
    model: ForwardModel, data: LogTensors, rows: Tensor, state: TransmissionState, load: Tensor
) -> TickPrediction:
    """Step the model under the commands, gains and delays that the log has at these rows."""
    model = model.for_recordings(data.recording_index[rows])
    commands = data.last_commands(rows, COMMAND_HISTORY)
    return model.step(state, commands, data.kp[rows], data.kd[rows], load)
