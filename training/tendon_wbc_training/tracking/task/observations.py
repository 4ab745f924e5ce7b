"""A batch's observations, made by the `ObservationBuilder` that the robot runs."""

from functools import partial

import numpy as np
from torch import Tensor

from tendon_wbc.control.observation import ObservationBuilder, ObservationInputs
from tendon_wbc.inference.manifest import Observation
from tendon_wbc.math import components
from tendon_wbc.math.components import concatenate, join, split
from tendon_wbc.robot.description import Robot
from tendon_wbc.sim.randomisation import SensorNoise
from tendon_wbc_training.tracking.task.tracking_state import TrackingState
from tendon_wbc_training.tracking.tensors import Selection, as_tensor


class ObservationHistory:
    """Moves each robot's observation on by a tick. The last observation is all its memory."""

    def __init__(self, spec: Observation, robot: Robot, device: str) -> None:
        order, asarray = np.arange(len(robot.joints)), partial(as_tensor, device=device)
        self.builder = builder = ObservationBuilder(spec, robot, order, "the recipe", asarray)
        depth, width, self.size = builder.depth, builder.width, builder.size
        cells = builder.arrange(np.arange(depth * width).reshape(depth, width))
        # A value is either one that was a tick newer in the last observation, or one of this tick.
        source = np.zeros((depth + 1) * width, dtype=np.intp)
        source[cells], source[-width:] = np.arange(self.size), self.size + np.arange(width)
        self._first = Selection(cells % width, width)
        self._next = Selection(source[cells + width], self.size + width)

    def observe(self, inputs: ObservationInputs, last: Tensor | None) -> Tensor:
        """Return (robots, size). With no `last`, the history is copies of this tick's terms."""
        now = self.builder.read(inputs)
        if last is None or self.builder.depth == 1:
            return self._first(now)
        return self._next(concatenate([last[:, : self.size], now]))


def exact_inputs(
    state: TrackingState, default_pos: Tensor, last_action: Tensor
) -> ObservationInputs:
    """Return what perfect sensors would read."""
    body = state.body
    return ObservationInputs(
        robot=state.robot,
        default_pos=default_pos,
        ref=state.ref,
        joint_pos=state.now.joint_pos,
        joint_vel=state.now.joint_vel,
        imu_quat_w=body.imu_quat_w,
        imu_gyro_b=join(components.unrotate(split(body.imu_quat_w), split(body.imu_ang_vel_w))),
        anchor_quat_w=state.now.link_quat_w[:, state.robot.anchor],
        last_action=last_action,
    )


def noisy_inputs(
    exact: ObservationInputs, noise: SensorNoise, encoder_bias: Tensor
) -> ObservationInputs:
    """Return the inputs with the sensor errors of Table 2.

    The anchor's orientation is computed from the IMU's, so it has the same error.
    """
    attitude_error = split(noise.attitude)
    return ObservationInputs(
        robot=exact.robot,
        default_pos=exact.default_pos,
        ref=exact.ref,
        joint_pos=exact.joint_pos + encoder_bias + noise.joint_pos,
        joint_vel=exact.joint_vel + noise.joint_vel,
        imu_quat_w=join(components.multiply(attitude_error, split(exact.imu_quat_w))),
        imu_gyro_b=exact.imu_gyro_b + noise.gyro,
        anchor_quat_w=join(components.multiply(attitude_error, split(exact.anchor_quat_w))),
        last_action=exact.last_action,
    )
