"""One simulated robot under Table 2: what its seed makes of its start, body, sensors and servos."""

from dataclasses import replace

import mujoco
import numpy as np

from tendon_wbc.math import rotation
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import PERIOD_S, Frame, PdCommand, Sensors
from tendon_wbc.sim.randomisation import Randomisation, noise_draws

TABLE_2 = Randomisation()


class RandomisedEpisode:
    """Joints take their draws in the order of their names, so the YAML's order changes nothing."""

    def __init__(self, robot: Robot, seed: int) -> None:
        self._robot = robot
        self._rng = np.random.default_rng([seed, 2])
        self._own = (0, robot.name_rank)
        self._episode = episode = TABLE_2.episode(self._rng, 1, len(robot.joints))
        self._residual = robot.routing() @ episode.mapping_residual[self._own]
        self.delay_ms = 1000.0 * PERIOD_S * float(episode.delay_ticks[0])

    def start(self, frame: Frame) -> Frame:
        """Only its root and joints are of use."""
        episode = self._episode
        return replace(
            frame,
            joint_pos=np.clip(frame.joint_pos + episode.joint_pos[self._own], *self._robot.limits),
            link_pos_w=frame.link_pos_w + episode.root_pos,
            link_quat_w=rotation.multiply(episode.root_turn, frame.link_quat_w),
        )

    def build(self, model: mujoco.MjModel) -> None:
        anchor = model.body(self._robot.description.anchor)
        anchor.ipos += self._episode.torso_com[0]
        anchor.sameframe[:] = 0
        model.geom_friction[:, 0] = self._episode.friction[0]

    def sensors(self, read: Sensors) -> Sensors:
        draws = self._rng.uniform(-1.0, 1.0, (1, noise_draws(len(read.joint_pos))))
        noise = TABLE_2.sensor_noise(draws)
        return replace(
            read,
            joint_pos=read.joint_pos + (self._episode.encoder_bias + noise.joint_pos)[self._own],
            joint_vel=read.joint_vel + noise.joint_vel[self._own],
            imu_quat_w=rotation.multiply(noise.attitude[0], read.imu_quat_w),
            imu_gyro_b=read.imu_gyro_b + noise.gyro[0],
        )

    def servo(self, sent: PdCommand) -> PdCommand:
        kp, kd = self._episode.kp_factor[self._own], self._episode.kd_factor[self._own]
        return PdCommand(sent.position + self._residual, kp * sent.kp, kd * sent.kd)
