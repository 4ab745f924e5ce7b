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
from tendon_wbc.sim.plant_config import PlantConfig, assemble, draws
from tendon_wbc.sim.pushes import Pushes
from tendon_wbc.sim.randomised import RandomisedEpisode

STEPS_PER_TICK = 8
STEP_S = PERIOD_S / STEPS_PER_TICK
_DIVERGED = [
    mujoco.mjtWarning.mjWARN_BADQPOS,
    mujoco.mjtWarning.mjWARN_BADQVEL,
    mujoco.mjtWarning.mjWARN_BADQACC,
]


@dataclass(frozen=True)
class Scenario:
    plant: PlantConfig
    unit: int = 1
    seed: int = 0
    push: float = 0.0
    heading: float = 0.0
    gantry: bool = False
    randomised: RandomisedEpisode | None = None


class SimulatedRobot:
    """Motors report their drive's `current` at full torque: by default 1 A for each N·m.

    On the rigid plant the motors are virtual: they follow the drawn routing exactly, and each joint
    gets the ideal servo that policies are trained on.
    """

    def __init__(self, robot: Robot, scenario: Scenario, start: Frame) -> None:
        """The robot starts in the pose and with the velocity of `start`, its cables relaxed."""
        plant = scenario.plant
        self._robot, self._scenario = robot, scenario
        self._unit = assemble(robot, plant.cables, scenario.unit) if plant.cables else None
        self._routing = self._unit.matrix if self._unit else robot.routing()
        self._unrouting = np.linalg.inv(self._routing)
        self.model = model = self._compile()
        if scenario.randomised:
            scenario.randomised.build(model)
        self.data = mujoco.MjData(model)

        driven = [transmission.rotor_name(n) for n in robot.joints] if self._unit else robot.joints
        self._joint_q, self._joint_v = self._addresses(robot.joints)
        self._motor_q, self._motor_v = self._addresses(driven)
        self._cables = [model.tendon(name).id for name in driven] if self._unit else []
        self._bearing_friction = model.dof_frictionloss[self._joint_v]
        self._imu = model.body(robot.description.imu.link).id
        free = model.body(robot.description.root).jntadr[0]
        self._root_pose = self.data.qpos[model.jnt_qposadr[free] :][:7]
        self._root_vel = self.data.qvel[model.jnt_dofadr[free] :][:6]

        self._bias = plant.noise.encoder_bias * draws(robot, scenario.unit, "encoder bias")
        self._amperes = robot.current / robot.torque
        self._rng = np.random.default_rng([scenario.seed, 0])
        self._pushes = Pushes(scenario.push, scenario.seed, scenario.heading)
        self._delay = round(plant.delay_ms / 1000.0 / STEP_S)
        self._in_flight: deque[tuple[int, PdCommand]] = deque()
        self._step = 0
        self.delay_ms = plant.delay_ms
        self._place(start)

    def read(self) -> Sensors:
        """A diverged simulation reads as NaN, where MuJoCo alone would silently start over."""
        data, robot, noise = self.data, self._robot, self._scenario.plant.noise
        joint_pos, joint_vel = data.qpos[self._joint_q], data.qvel[self._joint_v]
        motor_pos, motor_vel = data.qpos[self._motor_q], data.qvel[self._motor_v]
        current = data.actuator_force
        if not self._unit:
            motor_pos, motor_vel = self._routing @ joint_pos, self._routing @ joint_vel
            current = current @ self._unrouting
        if any(data.warning[kind].number for kind in _DIVERGED):
            joint_pos = np.full_like(joint_pos, np.nan)
        jitter = self._rng.standard_normal((5, len(joint_pos)))[:, robot.name_rank]
        wobble, drift = self._rng.standard_normal((2, 3))
        imu_quat_w = rotation.multiply(data.xquat[self._imu], robot.imu_mount)
        read = Sensors(
            joint_pos=joint_pos + self._bias + noise.encoder * jitter[0],
            joint_vel=joint_vel + noise.velocity * jitter[1],
            motor_pos=motor_pos + noise.encoder * jitter[2],
            motor_vel=motor_vel + noise.velocity * jitter[3],
            motor_current=(current + noise.current * robot.torque * jitter[4]) * self._amperes,
            imu_quat_w=rotation.multiply(imu_quat_w, rotation.from_vector(noise.attitude * wobble)),
            imu_gyro_b=rotation.unrotate(imu_quat_w, data.cvel[self._imu, :3]) + noise.gyro * drift,
            root_pos_w=np.empty(0) if self._scenario.gantry else self._root_pose[:3].copy(),
        )
        return self._scenario.randomised.sensors(read) if self._scenario.randomised else read

    def write(self, servo: PdCommand) -> None:
        if self._scenario.randomised:
            servo = self._scenario.randomised.servo(servo)
        self._in_flight.append((self._step + self._delay, servo))

    def advance(self) -> None:
        model, data = self.model, self.data
        if (push := self._pushes.next()) and not self._scenario.gantry:
            self._root_vel[:3] += push[0]
            self._root_vel[3:] += rotation.unrotate(self._root_pose[3:], push[1])
        for _ in range(STEPS_PER_TICK):
            while self._in_flight and self._in_flight[0][0] <= self._step:
                self._apply(self._in_flight.popleft()[1])
            self._rub()
            mujoco.mj_step(model, data)
            self._step += 1
        mujoco.mj_forward(model, data)

    def _compile(self) -> mujoco.MjModel:
        spec = load_spec(self._robot)
        spec.option.timestep = STEP_S
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        # A pyramid of friction has corners, which would make the heading matter.
        spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
        if self._unit:
            transmission.add_cable_drives(spec, self._robot, self._unit)
        else:
            transmission.add_rigid_drives(spec, self._robot)
        if self._scenario.gantry:
            transmission.add_gantry(spec, self._robot)
        return spec.compile()

    def _addresses(self, names: list[str]) -> tuple[list[int], list[int]]:
        joints = [self.model.joint(name) for name in names]
        return [j.qposadr[0] for j in joints], [j.dofadr[0] for j in joints]

    def _place(self, start: Frame) -> None:
        data, root = self.data, self._robot.root
        self._root_pose[:3], self._root_pose[3:] = start.link_pos_w[root], start.link_quat_w[root]
        data.qpos[self._joint_q], data.qvel[self._joint_v] = start.joint_pos, start.joint_vel
        if self._unit:
            data.qpos[self._motor_q] = self._routing @ start.joint_pos + self._unit.zero
            data.qvel[self._motor_v] = self._routing @ start.joint_vel
        if self._scenario.gantry:
            harness = self.model.body(transmission.GANTRY).mocapid[0]
            data.mocap_pos[harness] = start.link_pos_w[self._robot.anchor]
            data.mocap_quat[harness] = start.link_quat_w[self._robot.anchor]
        else:
            self._root_vel[:3] = start.link_lin_vel_w[root]
            self._root_vel[3:] = rotation.unrotate(self._root_pose[3:], start.link_ang_vel_w[root])
        mujoco.mj_forward(self.model, data)

    def _apply(self, servo: PdCommand) -> None:
        position: Array = servo.position if self._unit else self._unrouting @ servo.position
        self.data.ctrl[:] = position
        self.model.actuator_gainprm[:, 0] = servo.kp
        self.model.actuator_biasprm[:, 1] = -servo.kp
        self.model.actuator_biasprm[:, 2] = -servo.kd

    def _rub(self) -> None:
        """Each joint's pulley resists with a friction that grows with its cable's load."""
        if unit := self._unit:
            lead = np.abs(self.data.ten_length[self._cables] - unit.zero)
            load = unit.stiffness * np.maximum(lead - unit.backlash, 0.0)
            pulley = unit.friction + unit.load_friction * load
            self.model.dof_frictionloss[self._joint_v] = self._bearing_friction + pulley
