"""The actor's and the critic's observations of a batch, by the deployed stage's own `Observer`."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tendon_wbc import rotation
from tendon_wbc.control.observation import Known, Observer
from tendon_wbc.inference.manifest import Observation
from tendon_wbc.names import Indices
from tendon_wbc.plant.randomisation import Jitter
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array
from tendon_wbc_training.tracking.task import vectors as v
from tendon_wbc_training.tracking.task.moment import Moment


class Memory:
    """Each robot's last ticks. A new episode starts as copies of its first, as `History` does."""

    def __init__(self, spec: Observation, robot: Robot, count: int) -> None:
        self.observer = Observer(spec, robot, np.arange(len(robot.joints)), "the recipe")
        depth, width = self.observer.depth, self.observer.width
        cells = self.observer.arrange(np.arange(depth * width).reshape(depth, width))
        place = np.full((depth + 1) * width, -1)
        place[cells] = np.arange(len(cells))
        self._column, self._newer = cells % width, place[cells + width]
        self._last = np.zeros((count, len(cells)), dtype=np.float32)

    def observe(self, known: Known, fresh: NDArray[np.bool_]) -> NDArray[np.float32]:
        self._last = _aged(self._last, self.observer.read(known), fresh, self._column, self._newer)
        return self._last


@v.kernel
def _aged(
    last: NDArray[np.float32], now: Array, fresh: NDArray[np.bool_], column: Indices, newer: Indices
) -> NDArray[np.float32]:
    """Each value is the one that was a tick `newer` in the last observation, or else comes now."""
    observation = np.empty_like(last)
    for n in range(len(last)):
        for k in range(len(column)):
            from_now = fresh[n] or newer[k] < 0
            observation[n, k] = (
                now[n, np.uintp(column[k])] if from_now else last[n, np.uintp(newer[k])]
            )
    return observation


def noiseless(robot: Robot, moment: Moment, last_action: Array) -> Known:
    truth = moment.truth
    return Known(
        robot=robot,
        default_pos=robot.default_pos,
        ref=moment.ref,
        joint_pos=truth.frame.joint_pos,
        joint_vel=truth.frame.joint_vel,
        imu_quat_w=truth.imu_quat_w,
        imu_gyro_b=rotation.unrotate(truth.imu_quat_w, truth.imu_ang_vel_w),
        anchor_quat_w=truth.frame.link_quat_w[:, robot.anchor],
        last_action=last_action,
    )


def measured(known: Known, jitter: Jitter, encoder_bias: Array) -> Known:
    """The anchor's orientation comes from the IMU's, and so shares its error."""
    return replace(
        known,
        joint_pos=known.joint_pos + encoder_bias + jitter.joint_pos,
        joint_vel=known.joint_vel + jitter.joint_vel,
        imu_quat_w=rotation.multiply(jitter.attitude, known.imu_quat_w),
        imu_gyro_b=known.imu_gyro_b + jitter.gyro,
        anchor_quat_w=rotation.multiply(jitter.attitude, known.anchor_quat_w),
    )
