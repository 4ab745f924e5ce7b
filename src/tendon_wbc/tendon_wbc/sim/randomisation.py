"""The domain randomisation of Table 2, drawn here for training and for the simulated robot."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, NonNegativeFloat, PositiveFloat, field_validator

from tendon_wbc.files import Schema
from tendon_wbc.math import quaternion, rotation
from tendon_wbc.math.arrays import join, split
from tendon_wbc.signals import Array

Xyz = tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat]


@dataclass(frozen=True)
class EpisodeDraws:
    """The perturbations that last from one reset to the next, with a row for each robot.

    A factor multiplies its nominal value, and `friction` and `delay_ticks` replace theirs. The rest
    are offsets.
    """

    root_pos: Array
    root_turn: Array
    """A quaternion (robots, 4) that turns the root's initial orientation."""
    joint_pos: Array
    torso_com: Array
    encoder_bias: Array
    friction: Array
    delay_ticks: NDArray[np.intp]
    kp_factor: Array
    kd_factor: Array
    mapping_residual: Array


@dataclass(frozen=True)
class SensorNoise:
    """One tick's noise, with a row for each robot.

    `attitude` is a quaternion: the error of the IMU's orientation, about the world's axes. The
    fields are numpy arrays for the simulated robot, and torch tensors in training.
    """

    attitude: Any
    gyro: Any
    joint_pos: Any
    joint_vel: Any


class Randomisation(Schema):
    """The ranges of Table 2, as half-widths of uniform draws in SI units.

    The exceptions are `friction`, which is [low, high], and `delay_ticks`, which is the longest
    delay.
    """

    root_position: Xyz = (0.05, 0.05, 0.01)
    root_orientation: Xyz = (0.1, 0.1, 0.2)
    joint_offset: NonNegativeFloat = 0.1
    torso_com: Xyz = (0.025, 0.05, 0.05)
    encoder_bias: NonNegativeFloat = 0.01
    friction: tuple[PositiveFloat, PositiveFloat] = (0.3, 1.2)
    push: NonNegativeFloat = 0.5
    gravity_noise: NonNegativeFloat = 0.05
    gyro_noise: NonNegativeFloat = 0.2
    joint_pos_noise: NonNegativeFloat = 0.01
    joint_vel_noise: NonNegativeFloat = 0.5
    delay_ticks: Annotated[int, Field(ge=0, le=10)] = 2
    gains: Annotated[float, Field(ge=0.0, lt=1.0)] = 0.2
    mapping_residual: NonNegativeFloat = 0.05

    @field_validator("friction")
    @classmethod
    def _require_ordered(cls, friction: tuple[float, float]) -> tuple[float, float]:
        if friction[0] > friction[1]:
            raise ValueError("must be [low, high]")
        return friction

    def draw_episode(
        self, rng: Generator, count: int, joints: int, scale: float = 1.0
    ) -> EpisodeDraws:
        """Draw an episode's perturbations for each of `count` robots.

        `scale` narrows every range. At 0 it gives the nominal robot, on a friction of 1.
        """

        def uniform(half_width: ArrayLike, size: int) -> Array:
            return scale * np.asarray(half_width) * rng.uniform(-1.0, 1.0, (count, size))

        return EpisodeDraws(
            root_pos=uniform(self.root_position, 3),
            root_turn=rotation.from_vector(uniform(self.root_orientation, 3)),
            joint_pos=uniform(self.joint_offset, joints),
            torso_com=uniform(self.torso_com, 3),
            encoder_bias=uniform(self.encoder_bias, joints),
            friction=1.0 + scale * (rng.uniform(*self.friction, count) - 1.0),
            delay_ticks=rng.uniform(0.0, 1.0 + scale * self.delay_ticks, count).astype(np.intp),
            kp_factor=1.0 + uniform(self.gains, joints),
            kd_factor=1.0 + uniform(self.gains, joints),
            mapping_residual=uniform(self.mapping_residual, joints),
        )

    def sensor_noise(self, draws: Any) -> SensorNoise:
        """Scale uniform draws in [−1, 1], (robots, `noise_draw_count`), to each sensor's range.

        A tilt of x rad moves projected gravity by x, so its noise is an error of attitude.
        """
        joints = (draws.shape[1] - noise_draw_count(0)) // 2
        tilt = split(self.gravity_noise * draws[:, :3])
        return SensorNoise(
            attitude=join(quaternion.from_vector(tilt)),
            gyro=self.gyro_noise * draws[:, 3:6],
            joint_pos=self.joint_pos_noise * draws[:, 6 : 6 + joints],
            joint_vel=self.joint_vel_noise * draws[:, 6 + joints :],
        )


def noise_draw_count(joints: int) -> int:
    """Return how many draws one tick of sensor noise takes: 6 for the IMU, and 2 for each joint."""
    return 6 + 2 * joints
