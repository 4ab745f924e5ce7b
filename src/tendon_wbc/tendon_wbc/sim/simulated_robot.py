"""The simulated robot, behind the same interface as a real one."""

from collections import deque
from dataclasses import dataclass

import mujoco
import numpy as np

from tendon_wbc.math import rotation
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.mjcf import load_spec
from tendon_wbc.signals import PERIOD_S, Array, Frame, PdCommand, Sensors
from tendon_wbc.sim import transmission
from tendon_wbc.sim.plant_config import PlantConfig, draw_cable_parameters, unit_draws
from tendon_wbc.sim.pushes import Pushes
from tendon_wbc.sim.randomised_episode import RandomisedEpisode

STEPS_PER_TICK = 8
STEP_S = PERIOD_S / STEPS_PER_TICK
_DIVERGENCE_WARNINGS = [
    mujoco.mjtWarning.mjWARN_BADQPOS,
    mujoco.mjtWarning.mjWARN_BADQVEL,
    mujoco.mjtWarning.mjWARN_BADQACC,
]


@dataclass(frozen=True)
class Scenario:
    """Which robot is simulated, and what disturbs it."""

    plant: PlantConfig
    unit: int = 1
    """The robot's number, which seeds its cables and its encoders' biases."""
    seed: int = 0
    """Seeds the sensor noise and the pushes."""
    push: float = 0.0
    """The largest change of velocity that a push makes along one axis, in m/s."""
    heading: float = 0.0
    """The yaw by which the pushes are turned, in rad."""
    gantry: bool = False
    randomised: RandomisedEpisode | None = None


class SimulatedRobot:
    """A `Driver` whose robot is simulated in MuJoCo, with cables, sensor noise and delay.

    A motor reports its drive's `current` at full torque: by default 1 A for each N·m. On the rigid
    plant the motors are virtual: they follow the nominal routing exactly, and each joint gets the
    ideal servo that policies are trained on.
    """

    def __init__(self, robot: Robot, scenario: Scenario, start: Frame) -> None:
        """The robot starts in the pose and with the velocity of `start`, its cables relaxed."""
        plant = scenario.plant
        self._robot, self._scenario = robot, scenario
        self._cables = (
            draw_cable_parameters(robot, plant.cables, scenario.unit) if plant.cables else None
        )
        self._routing = self._cables.matrix if self._cables else robot.routing()
        self._inverse_routing = np.linalg.inv(self._routing)
        self.model = model = self._compile()
        if scenario.randomised:
            scenario.randomised.perturb_model(model)
        self.data = mujoco.MjData(model)

        rotors = [transmission.rotor_name(name) for name in robot.joints] if self._cables else []
        self._joint_qpos, self._joint_dofs = self._addresses(robot.joints)
        self._motor_qpos, self._motor_dofs = self._addresses(rotors or robot.joints)
        self._tendon_ids = [model.tendon(name).id for name in rotors]
        self._bearing_friction = model.dof_frictionloss[self._joint_dofs]
        self._imu_body = model.body(robot.description.imu.link).id
        free_joint = model.body(robot.description.root).jntadr[0]
        # These two are views, so writing to them moves the root.
        self._root_pose = self.data.qpos[model.jnt_qposadr[free_joint] :][:7]
        self._root_vel = self.data.qvel[model.jnt_dofadr[free_joint] :][:6]

        self._encoder_bias = plant.noise.encoder_bias * unit_draws(
            robot, scenario.unit, "encoder bias"
        )
        self._current_per_torque = robot.current / robot.torque
        self._rng = np.random.default_rng([scenario.seed, 0])
        self._pushes = Pushes(scenario.push, scenario.seed, scenario.heading)
        self._delay_steps = round(plant.delay_ms / 1000.0 / STEP_S)
        self._delayed_commands: deque[tuple[int, PdCommand]] = deque()
        self._step = 0
        self.delay_ms = plant.delay_ms
        self._reset_to(start)

    def read(self) -> Sensors:
        """Return the sensors with the plant's noise, and Table 2's too in a randomised run."""
        sensors = self._measure()
        if self._scenario.randomised:
            return self._scenario.randomised.perturb_sensors(sensors)
        return sensors

    def write(self, servo: PdCommand) -> None:
        """Queue a command, which acts once the plant's delay has passed."""
        if self._scenario.randomised:
            servo = self._scenario.randomised.perturb_command(servo)
        self._delayed_commands.append((self._step + self._delay_steps, servo))

    def advance(self) -> None:
        """Simulate one tick."""
        model, data = self.model, self.data
        push = self._pushes.next()
        if push and not self._scenario.gantry:
            lin_vel_w, ang_vel_w = push
            self._root_vel[:3] += lin_vel_w
            self._root_vel[3:] += rotation.unrotate(self._root_pose[3:], ang_vel_w)
        for _ in range(STEPS_PER_TICK):
            while self._delayed_commands and self._delayed_commands[0][0] <= self._step:
                _, servo = self._delayed_commands.popleft()
                self._apply(servo)
            self._update_pulley_friction()
            mujoco.mj_step(model, data)
            self._step += 1
        mujoco.mj_forward(model, data)

    def _measure(self) -> Sensors:
        """Return the true state plus the plant's Gaussian sensor noise.

        A diverged simulation reads as NaN, where MuJoCo alone would silently start over.
        """
        data, robot, noise = self.data, self._robot, self._scenario.plant.noise
        joint_pos, joint_vel = data.qpos[self._joint_qpos], data.qvel[self._joint_dofs]
        motor_pos, motor_vel = data.qpos[self._motor_qpos], data.qvel[self._motor_dofs]
        torque = data.actuator_force
        if not self._cables:
            motor_pos, motor_vel = self._routing @ joint_pos, self._routing @ joint_vel
            torque = torque @ self._inverse_routing
        if any(data.warning[kind].number for kind in _DIVERGENCE_WARNINGS):
            joint_pos = np.full_like(joint_pos, np.nan)
        imu_quat_w = rotation.multiply(data.xquat[self._imu_body], robot.imu_mount)
        imu_gyro_b = rotation.unrotate(imu_quat_w, data.cvel[self._imu_body, :3])

        # Each of the five sensors that a joint has takes one row of draws.
        normal = self._rng.standard_normal((5, len(joint_pos)))[:, robot.name_rank]
        attitude_draws, gyro_draws = self._rng.standard_normal((2, 3))
        attitude_error = rotation.from_vector(noise.attitude * attitude_draws)
        torque = torque + noise.current * robot.torque * normal[4]
        return Sensors(
            joint_pos=joint_pos + self._encoder_bias + noise.encoder * normal[0],
            joint_vel=joint_vel + noise.velocity * normal[1],
            motor_pos=motor_pos + noise.encoder * normal[2],
            motor_vel=motor_vel + noise.velocity * normal[3],
            motor_current=torque * self._current_per_torque,
            imu_quat_w=rotation.multiply(imu_quat_w, attitude_error),
            imu_gyro_b=imu_gyro_b + noise.gyro * gyro_draws,
            root_pos_w=np.empty(0) if self._scenario.gantry else self._root_pose[:3].copy(),
        )

    def _compile(self) -> mujoco.MjModel:
        spec = load_spec(self._robot)
        spec.option.timestep = STEP_S
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        # A pyramid of friction has corners, which would make the heading matter.
        spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
        if self._cables:
            transmission.add_cable_drives(spec, self._robot, self._cables)
        else:
            transmission.add_rigid_drives(spec, self._robot)
        if self._scenario.gantry:
            transmission.add_gantry(spec, self._robot)
        return spec.compile()

    def _addresses(self, names: list[str]) -> tuple[list[int], list[int]]:
        """Return the indices of these joints in MuJoCo's `qpos`, and those in its `qvel`."""
        joints = [self.model.joint(name) for name in names]
        return [j.qposadr[0] for j in joints], [j.dofadr[0] for j in joints]

    def _reset_to(self, start: Frame) -> None:
        data, root = self.data, self._robot.root
        self._root_pose[:3], self._root_pose[3:] = start.link_pos_w[root], start.link_quat_w[root]
        data.qpos[self._joint_qpos], data.qvel[self._joint_dofs] = start.joint_pos, start.joint_vel
        if self._cables:
            data.qpos[self._motor_qpos] = self._routing @ start.joint_pos + self._cables.zero
            data.qvel[self._motor_dofs] = self._routing @ start.joint_vel
        if self._scenario.gantry:
            harness = self.model.body(transmission.GANTRY).mocapid[0]
            data.mocap_pos[harness] = start.link_pos_w[self._robot.anchor]
            data.mocap_quat[harness] = start.link_quat_w[self._robot.anchor]
        else:
            self._root_vel[:3] = start.link_lin_vel_w[root]
            self._root_vel[3:] = rotation.unrotate(self._root_pose[3:], start.link_ang_vel_w[root])
        mujoco.mj_forward(self.model, data)

    def _apply(self, servo: PdCommand) -> None:
        """Give MuJoCo's position actuators this command's set points and gains."""
        position: Array = servo.position if self._cables else self._inverse_routing @ servo.position
        self.data.ctrl[:] = position
        self.model.actuator_gainprm[:, 0] = servo.kp
        self.model.actuator_biasprm[:, 1] = -servo.kp
        self.model.actuator_biasprm[:, 2] = -servo.kd

    def _update_pulley_friction(self) -> None:
        """Set each joint's friction, whose pulley's part grows with the load on its cable."""
        if cables := self._cables:
            deflection = np.abs(self.data.ten_length[self._tendon_ids] - cables.zero)
            load = cables.stiffness * np.maximum(deflection - cables.backlash, 0.0)
            pulley = cables.friction + cables.load_friction * load
            self.model.dof_frictionloss[self._joint_dofs] = self._bearing_friction + pulley
