"""The domain randomisation of Table 2, applied to one simulated robot."""

from dataclasses import replace

import mujoco
import numpy as np

from tendon_wbc.math import rotation
from tendon_wbc.math.random_streams import RandomStream
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import PERIOD_S, Frame, PdCommand, Sensors
from tendon_wbc.sim.randomisation import Randomisation, noise_draw_count

TABLE_2 = Randomisation()


class RandomisedEpisode:
    """One seed's perturbations of the start, the model, the sensors and the commands.

    Joints take their draws in the order of their names, so the YAML's order changes nothing.
    """

    def __init__(self, robot: Robot, seed: int) -> None:
        self._robot = robot
        self._rng = RandomStream.RANDOMISATION.generator(seed)
        self._joint_index = (0, robot.name_rank)
        """Selects the only row of an array of draws, in the robot's order of joints."""
        self._episode = episode = TABLE_2.draw_episode(self._rng, 1, len(robot.joints))
        self._mapping_residual = robot.routing() @ episode.mapping_residual[self._joint_index]
        self.delay_ms = 1000.0 * PERIOD_S * float(episode.delay_ticks[0])

    def perturb_start(self, frame: Frame) -> Frame:
        """Return the first frame with its root and joints perturbed.

        The other links are not moved to match, and must not be used.
        """
        episode = self._episode
        return replace(
            frame,
            joint_pos=np.clip(
                frame.joint_pos + episode.joint_pos[self._joint_index], *self._robot.limits
            ),
            link_pos_w=frame.link_pos_w + episode.root_pos,
            link_quat_w=rotation.multiply(episode.root_turn, frame.link_quat_w),
        )

    def perturb_model(self, model: mujoco.MjModel) -> None:
        """Move the torso's centre of mass and set the friction of every geom, in place."""
        anchor = model.body(self._robot.description.anchor)
        anchor.ipos += self._episode.torso_com[0]
        anchor.sameframe[:] = 0  # With this flag set, MuJoCo may ignore `ipos`.
        model.geom_friction[:, 0] = self._episode.friction[0]

    def perturb_sensors(self, sensors: Sensors) -> Sensors:
        """Return the sensors with the encoders' bias and one tick's noise added."""
        draws = self._rng.uniform(-1.0, 1.0, (1, noise_draw_count(len(sensors.joint_pos))))
        noise = TABLE_2.sensor_noise(draws)
        sensors = replace(
            sensors,
            joint_pos=sensors.joint_pos
            + (self._episode.encoder_bias + noise.joint_pos)[self._joint_index],
            joint_vel=sensors.joint_vel + noise.joint_vel[self._joint_index],
        )
        if self._robot.is_fixed:
            return sensors
        return replace(
            sensors,
            imu_quat_w=rotation.multiply(noise.attitude[0], sensors.imu_quat_w),
            imu_gyro_b=sensors.imu_gyro_b + noise.gyro[0],
        )

    def perturb_command(self, servo: PdCommand) -> PdCommand:
        """Return the command with its gains scaled and the mapping's residual added."""
        kp = self._episode.kp_factor[self._joint_index] * servo.kp
        kd = self._episode.kd_factor[self._joint_index] * servo.kd
        return PdCommand(servo.position + self._mapping_residual, kp, kd)
