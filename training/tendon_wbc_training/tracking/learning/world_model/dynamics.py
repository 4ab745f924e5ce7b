"""The world model: a network that predicts a rigid robot's state at the next tick."""

import numpy as np
import torch
from rsl_rl.modules import EmpiricalNormalization
from torch import Tensor, nn

from tendon_wbc.math import quaternion
from tendon_wbc.math.arrays import concatenate, join, split
from tendon_wbc.math.quaternion import unrotate
from tendon_wbc.robot.geometry import joints_above
from tendon_wbc.signals import PERIOD_S
from tendon_wbc_training.tracking.learning.mirror import Flip, Mirror, concatenated_flip
from tendon_wbc_training.tracking.learning.tied import TiedLinear, halves
from tendon_wbc_training.tracking.learning.world_model.dense import DenseNetwork
from tendon_wbc_training.tracking.recipe import WorldModelLearning
from tendon_wbc_training.tracking.task.environment import Transition
from tendon_wbc_training.tracking.task.feet import CORNERS
from tendon_wbc_training.tracking.task.state import BodyParameters, RobotState
from tendon_wbc_training.tracking.task.task import TrackingTask
from tendon_wbc_training.tracking.tensors import as_tensor, columns, flattened

NEAR_FLOOR_M, TOUCHING_M = 0.017, 0.0025
"""The scales at which the heights of the soles' corners are squashed."""
INPUT_FLOOR, OUTPUT_FLOOR = 0.02, 1e-3
"""These are added to the standard deviations by which inputs and outputs are normalised."""
INPUT_LIMIT = 8.0
"""The bound on a normalised input."""
LINEAR_WEIGHT, ANGULAR_WEIGHT, ARM_WEIGHT, POSITION_WEIGHT = 4.0, 2.0, 0.4, 0.5
"""The weights of errors in the loss. The velocity of a leg or waist joint has a weight of 1."""
QUADRATIC_BELOW = 0.2
"""The error, in units of `output_scale`, below which the smooth L1 loss is quadratic."""


class WorldModel(nn.Module):
    """Predicts each velocity at a tick's end, and its mean over the tick, as changes from now.

    The mean velocities are integrated to the next pose. Inputs and outputs are in the root's frame,
    so the model does not depend on where the robot is or which way it faces.
    """

    def __init__(self, task: TrackingTask, settings: WorldModelLearning) -> None:
        super().__init__()
        robot, width = task.robot, settings.model_width
        self._feet = task.feet
        gains = (robot.kp, robot.kd, robot.torque)
        self._kp, self._kd, self._torque = (as_tensor(values, task.device) for values in gains)
        joints, feet = len(robot.joints), len(robot.feet)
        self._output_sizes = 2 * [3, 3, joints]
        # The sizes are those of `_inputs`: the body has 14 values, and a foot 9 and 4 per corner.
        inputs, outputs = 14 + 3 * joints + feet * (9 + 4 * CORNERS), sum(self._output_sizes)
        self._flips = _flips(Mirror(task.model, robot)) if settings.mirrored else None

        # Each hidden layer but the first is residual, and the last layer sees the inputs too.
        residual_layers = settings.model_layers - 1
        layers: list[nn.Module]
        if self._flips:  # The weights are tied, so that a mirrored input gives a mirrored output.
            (input_flip, output_flip), hidden = self._flips, halves(width)
            flips = [
                (input_flip, hidden),
                *[(hidden, hidden)] * residual_layers,
                (concatenated_flip([hidden, input_flip]), output_flip),
            ]
            layers = [TiedLinear(*pair) for pair in flips]
        else:
            hidden_sizes = [(width, width)] * residual_layers
            sizes = [(inputs, width), *hidden_sizes, (width + inputs, outputs)]
            layers = [nn.Linear(*pair) for pair in sizes]
        for parameter in layers[-1].parameters():
            nn.init.zeros_(parameter)
        self.layers = nn.ModuleList(layers)
        self.input_normaliser = EmpiricalNormalization(inputs, INPUT_FLOOR)
        self.output_scale = nn.Buffer(torch.ones(outputs))

        joint_weights = np.where(_supporting_joints(task), 1.0, ARM_WEIGHT)
        weights = np.r_[3 * [LINEAR_WEIGHT], 3 * [ANGULAR_WEIGHT], joint_weights]
        self._loss_weights = as_tensor(np.r_[weights, POSITION_WEIGHT * weights], task.device)

    def dense(self, dtype: torch.dtype) -> DenseNetwork:
        """Return the present weights as plain matrices, which `predict` takes as `network`."""
        return DenseNetwork.of(self.input_normaliser, self.layers, dtype)

    @torch.no_grad()
    def fit_scales(self, data: Transition) -> None:
        """Set the scales of the inputs and outputs from a sample of real transitions."""
        state = RobotState.unpack(data.state)
        inputs = self._inputs(state, data.target, data.body)
        coasted = self._integrated(state, inputs.new_zeros(len(inputs), len(self.output_scale)))
        changes = _difference(RobotState.unpack(data.next_state), coasted)
        statistics = EmpiricalNormalization(len(self.output_scale)).to(changes.device)
        if self._flips:
            inputs, changes = self._flips[0].doubled(inputs), self._flips[1].doubled(changes)
        self.input_normaliser.update(inputs)
        statistics.update(changes)
        self.output_scale.copy_(statistics.std + OUTPUT_FLOOR)

    def predict(
        self, network: DenseNetwork, packed: Tensor, target: Tensor, body: Tensor
    ) -> Tensor:
        """Return the packed states a tick after the servos were given `target`."""
        state = RobotState.unpack(packed)
        inputs = network.normalised(self._inputs(state, target, body))
        inputs = inputs.clamp(-INPUT_LIMIT, INPUT_LIMIT)
        hidden = nn.functional.silu(network.layer(0, inputs))
        for number in range(1, len(network.matrices) - 1):
            hidden = hidden + nn.functional.silu(network.layer(number, hidden))
        dtype = network.matrices[-1].dtype
        outputs = network.layer(-1, torch.cat([hidden.to(dtype), inputs.to(dtype)]))
        return self._integrated(state, outputs.T * self.output_scale).pack()

    def loss(self, predicted: Tensor, actual: Tensor) -> Tensor:
        """Return each robot's smooth L1 error between two packed states, over `output_scale`."""
        errors = _difference(RobotState.unpack(predicted), RobotState.unpack(actual))
        size = (errors / self.output_scale).abs()
        quadratic = size.clamp(max=QUADRATIC_BELOW)
        smooth = size - quadratic + quadratic.square() / (2.0 * QUADRATIC_BELOW)
        return (smooth * self._loss_weights).mean(1)

    def _inputs(self, state: RobotState, target: Tensor, packed_body: Tensor) -> Tensor:
        """Return the network's inputs, in the order that `_flips` describes."""
        body, feet, quat = BodyParameters.unpack(packed_body), self._feet(state), state.root_quat_w
        spring = self._kp * body.kp_factor * (target - state.joint_pos)
        torque = spring - self._kd * body.kd_factor * state.joint_vel
        feet_w = (feet.pos_w - state.root_pos_w[:, None], feet.lin_vel_w, feet.ang_vel_w)
        height, vertical_vel = feet.point_pos_w[..., 2], feet.point_vel_w[..., 2]
        return concatenate(
            [
                state.root_pos_w[:, 2:],
                body.friction,
                body.torso_com,
                join(quaternion.up(split(quat))),
                _unrotated(quat, state.root_lin_vel_w),
                state.root_ang_vel_b,
                state.joint_pos,
                state.joint_vel,
                torque.clamp(-self._torque, self._torque),
                *(flattened(_unrotated(quat[:, None], vectors_w)) for vectors_w in feet_w),
                torch.tanh(height / NEAR_FLOOR_M),
                torch.tanh((height + PERIOD_S * vertical_vel) / NEAR_FLOOR_M),
                torch.sigmoid(-height / TOUCHING_M),
                vertical_vel,
            ]
        )

    def _integrated(self, state: RobotState, outputs: Tensor) -> RobotState:
        linear, angular, joints, mean_linear, mean_angular, mean_joints = columns(
            outputs, self._output_sizes
        )
        quat = split(state.root_quat_w)
        mean_lin_vel_w = state.root_lin_vel_w + join(quaternion.rotate(quat, split(mean_linear)))
        turn = quaternion.from_vector(split(PERIOD_S * (state.root_ang_vel_b + mean_angular)))
        return RobotState(
            root_pos_w=state.root_pos_w + PERIOD_S * mean_lin_vel_w,
            root_quat_w=join(quaternion.multiply(quat, turn)),
            joint_pos=state.joint_pos + PERIOD_S * (state.joint_vel + mean_joints),
            root_lin_vel_w=state.root_lin_vel_w + join(quaternion.rotate(quat, split(linear))),
            root_ang_vel_b=state.root_ang_vel_b + angular,
            joint_vel=state.joint_vel + joints,
        )


def _unrotated(quat_w: Tensor, vector_w: Tensor) -> Tensor:
    return join(unrotate(split(quat_w), split(vector_w)))


def _difference(a: RobotState, b: RobotState) -> Tensor:
    """Return a − b in the form of the model's outputs: poses differ as velocities over one tick."""
    turn = quaternion.multiply(quaternion.inverse(split(b.root_quat_w)), split(a.root_quat_w))
    return concatenate(
        [
            _unrotated(b.root_quat_w, a.root_lin_vel_w - b.root_lin_vel_w),
            a.root_ang_vel_b - b.root_ang_vel_b,
            a.joint_vel - b.joint_vel,
            _unrotated(b.root_quat_w, a.root_pos_w - b.root_pos_w) / PERIOD_S,
            2.0 * join(turn[1:]) / PERIOD_S,
            (a.joint_pos - b.joint_pos) / PERIOD_S,
        ]
    )


def _flips(mirror: Mirror) -> tuple[Flip, Flip]:
    """Return the left-right reflections of the model's input vector and of its output vector.

    Each entry names a quantity's kind in `mirror.SIGNS`, where `spin` is an angular velocity.
    """
    of_body = ["scalar", "scalar", "vector", "vector", "vector", "spin"]
    inputs = [mirror.of("body", kind) for kind in of_body] + 3 * [mirror.joints]
    inputs += [mirror.of("feet", kind) for kind in ["vector", "vector", "spin", *4 * ["corners"]]]
    outputs = 2 * [mirror.of("body", "vector"), mirror.of("body", "spin"), mirror.joints]
    return concatenated_flip(inputs), concatenated_flip(outputs)


def _supporting_joints(task: TrackingTask) -> list[bool]:
    """Return for each joint whether it lies between the root and a foot or the anchor."""
    model, description = task.model, task.robot.description
    bodies = [model.body(name).id for name in [*description.feet, description.anchor]]
    supporting = {joint for body in bodies for joint in joints_above(model, body)}
    return [model.joint(name).id in supporting for name in task.robot.joints]
