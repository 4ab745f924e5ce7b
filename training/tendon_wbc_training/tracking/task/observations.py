"""A batch's observations, made by the `ObservationBuilder` that the robot runs."""

from functools import partial

import numpy as np
from torch import Tensor

from tendon_wbc.control.observation import ObservationBuilder, ObservationInputs
from tendon_wbc.inference.manifest import ObservationSpec
from tendon_wbc.math import quaternion
from tendon_wbc.math.arrays import concatenate, join, split
from tendon_wbc.math.history import advance
from tendon_wbc.robot.description import Robot
from tendon_wbc.sim.randomisation import SensorNoise
from tendon_wbc_training.tracking.task.tracking_state import TrackingState
from tendon_wbc_training.tracking.tensors import Selection, as_tensor


class ObservationHistory:
    """Moves the observations of a batch of robots on by a tick.

    The last observation holds all the history that the next one needs, so there is no buffer. To
    find where each value comes from, the robot's own `advance` and `arrange` are run once on column
    numbers. A tick then only selects those columns.
    """

    def __init__(self, spec: ObservationSpec, robot: Robot, device: str) -> None:
        order = np.arange(len(robot.joints))
        asarray = partial(as_tensor, device=device)
        self.builder = builder = ObservationBuilder(spec, robot, order, "the recipe", asarray)
        depth, width, size = builder.depth, builder.width, builder.size
        self.size = size

        first_history = advance(None, np.arange(width), depth)
        self._select_first = Selection(builder.arrange(first_history), width)

        # These are columns of [last observation, newest terms]. A term with a shorter history than
        # `depth` has no columns for its oldest ticks, but the next observation does not need them.
        last_history = np.zeros(depth * width, dtype=np.intp)
        last_history[builder.arrange(np.arange(depth * width))] = np.arange(size)
        next_history = advance(last_history, size + np.arange(width), depth)
        self._select_next = Selection(builder.arrange(next_history), size + width)

    def observe(self, inputs: ObservationInputs, last: Tensor | None) -> Tensor:
        """Return (robots, size). With no `last`, the history is copies of this tick's terms."""
        newest = self.builder.read(inputs)
        if last is None or self.builder.depth == 1:
            return self._select_first(newest)
        return self._select_next(concatenate([last[:, : self.size], newest]))


def exact_inputs(
    state: TrackingState, default_pos: Tensor, last_action: Tensor
) -> ObservationInputs:
    """Return what perfect sensors would read."""
    body = state.body
    return ObservationInputs(
        robot=state.robot,
        default_pos=default_pos,
        ref=state.ref,
        joint_pos=state.actual.joint_pos,
        joint_vel=state.actual.joint_vel,
        imu_quat_w=body.imu_quat_w,
        imu_gyro_b=join(quaternion.unrotate(split(body.imu_quat_w), split(body.imu_ang_vel_w))),
        anchor_quat_w=state.actual.link_quat_w[:, state.robot.anchor],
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
        imu_quat_w=join(quaternion.multiply(attitude_error, split(exact.imu_quat_w))),
        imu_gyro_b=exact.imu_gyro_b + noise.gyro,
        anchor_quat_w=join(quaternion.multiply(attitude_error, split(exact.anchor_quat_w))),
        last_action=exact.last_action,
    )
