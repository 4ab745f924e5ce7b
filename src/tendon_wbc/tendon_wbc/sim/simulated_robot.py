"""The simulated robot, behind the same interface as a real one."""

from dataclasses import dataclass

import mujoco
import numpy as np

from tendon_wbc.math import rotation
from tendon_wbc.math.random_streams import RandomStream
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.mjcf import load_spec
from tendon_wbc.signals import Frame, PdCommand, Sensors
from tendon_wbc.sim.drives import CommandQueue, GearedDrives, IdealDrives
from tendon_wbc.sim.gears import Gears
from tendon_wbc.sim.harness import GANTRY, add_gantry
from tendon_wbc.sim.nonlinear_cables import NonlinearCables
from tendon_wbc.sim.payload import add_payload
from tendon_wbc.sim.plant_config import PlantConfig, draw_cable_parameters, unit_draws
from tendon_wbc.sim.pushes import Pushes
from tendon_wbc.sim.randomised_episode import RandomisedEpisode
from tendon_wbc.sim.sensors import CableEnds, ImperfectSensors
from tendon_wbc.sim.stepping import STEP_S, STEPS_PER_TICK
from tendon_wbc.sim.transmission import CableTransmission, RigidTransmission, Transmission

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
    payload: float = 0.0
    """The largest random load on each outermost link, as a share of that link's mass."""


class SimulatedRobot:
    """A `Driver` whose robot is simulated in MuJoCo, with cables, sensor noise and delay.

    A motor reports its drive's `current` at full torque: by default 1 A for each N·m at its shaft.
    A fixed base is neither hung nor pushed, whatever the scenario says.
    """

    def __init__(self, robot: Robot, scenario: Scenario, start: Frame) -> None:
        """The robot starts in the pose and with the velocity of `start`, its cables relaxed."""
        plant, unit, seed = scenario.plant, scenario.unit, scenario.seed
        self._robot, self._scenario = robot, scenario
        self._hangs = scenario.gantry and not robot.is_fixed
        self._stands_free = not (scenario.gantry or robot.is_fixed)
        self.transmission = _build_transmission(robot, scenario)
        self.model = model = self._compile()
        if scenario.payload:
            add_payload(model, robot.joints, scenario.payload, seed)
        if scenario.randomised:
            scenario.randomised.perturb_model(model)
        self.data = mujoco.MjData(model)
        self.transmission.attach(model, self.data)

        self._bearing_friction = model.dof_frictionloss.copy()
        self._imu_body = model.body(robot.description.imu.link).id
        if not robot.is_fixed:
            free_joint = model.body(robot.description.root).jntadr[0]
            # These two are views, so writing to them moves the root.
            self._root_pose = self.data.qpos[model.jnt_qposadr[free_joint] :][:7]
            self._root_vel = self.data.qvel[model.jnt_dofadr[free_joint] :][:6]
        self._reset_to(start)

        self.drives, jitter_ms = IdealDrives(model, self.data), 0.0
        if effects := plant.drive_effects:
            jitter_ms = effects.jitter_ms
            self.drives = GearedDrives(model, self.data, self.transmission, robot, effects, unit)
        self._commands = CommandQueue(plant.delay_ms, jitter_ms, seed)
        self.delay_ms = plant.delay_ms
        self._sensors = None
        if plant.sensor_effects:
            self._sensors = ImperfectSensors(
                robot, plant.sensor_effects, unit, seed, self._true_state()
            )
        self._encoder_bias = plant.noise.encoder_bias * unit_draws(robot, unit, "encoder bias")
        self._gears = Gears(robot)
        self._rng = RandomStream.SENSOR_NOISE.generator(seed)
        self._pushes = Pushes(scenario.push, seed, scenario.heading)
        self._step = 0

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
        self._commands.put(self._gears.at_joints(servo), self._step)

    def advance(self) -> None:
        """Simulate one tick."""
        push = self._pushes.next()
        if push and self._stands_free:
            lin_vel_w, ang_vel_w = push
            self._root_vel[:3] += lin_vel_w
            self._root_vel[3:] += rotation.unrotate(self._root_pose[3:], ang_vel_w)
        for _ in range(STEPS_PER_TICK):
            self._step_physics()
        mujoco.mj_forward(self.model, self.data)

    def _step_physics(self) -> None:
        if command := self._commands.take(self._step):
            self.drives.obey(self.transmission.shaft_command(command))
        self.data.qfrc_applied[:] = 0.0
        self.model.dof_frictionloss[:] = self._bearing_friction
        self.transmission.before_step()
        self.drives.before_step()
        mujoco.mj_step(self.model, self.data)
        if self._sensors:
            self._sensors.sample(self._true_state())
        self._step += 1

    def _true_state(self) -> CableEnds:
        joints = self.transmission.joints
        motor_state = self.transmission.motor_state(self.drives.reported_torque())
        return CableEnds(self.data.qpos[joints.qpos], self.data.qvel[joints.dofs], *motor_state)

    def _measure(self) -> Sensors:
        """Return what the sensors show, with the plant's Gaussian noise.

        A diverged simulation reads as NaN, where MuJoCo alone would silently start over.
        """
        data, robot, noise = self.data, self._robot, self._scenario.plant.noise
        ends = self._sensors.readings() if self._sensors else self._true_state()
        joint_pos, joint_vel, motor_pos, motor_vel, torque = ends
        if any(data.warning[kind].number for kind in _DIVERGENCE_WARNINGS):
            joint_pos = np.full_like(joint_pos, np.nan)
        imu_quat_w = rotation.multiply(data.xquat[self._imu_body], robot.imu_mount)
        imu_gyro_b = rotation.unrotate(imu_quat_w, data.cvel[self._imu_body, :3])

        # Each of the five sensors that a joint has takes one row of draws.
        normal = self._rng.standard_normal((5, len(joint_pos)))[:, robot.name_rank]
        imu_draws = np.zeros((2, 3)) if robot.is_fixed else self._rng.standard_normal((2, 3))
        attitude_draws, gyro_draws = imu_draws
        attitude_error = rotation.from_vector(noise.attitude * attitude_draws)
        torque = torque + noise.current * self._gears.full_torque * normal[4]
        joint_pos = joint_pos + self._encoder_bias + noise.encoder * normal[0]
        return Sensors(
            joint_pos=self._sensors.quantised(joint_pos) if self._sensors else joint_pos,
            joint_vel=joint_vel + noise.velocity * normal[1],
            motor_pos=self._gears.at_motors(motor_pos + noise.encoder * normal[2]),
            motor_vel=self._gears.at_motors(motor_vel + noise.velocity * normal[3]),
            motor_current=self._gears.current(torque),
            imu_quat_w=rotation.multiply(imu_quat_w, attitude_error),
            imu_gyro_b=imu_gyro_b + noise.gyro * gyro_draws,
            root_pos_w=self._root_pose[:3].copy() if self._stands_free else np.empty(0),
        )

    def _compile(self) -> mujoco.MjModel:
        spec = load_spec(self._robot)
        spec.option.timestep = STEP_S
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        # A pyramid of friction has corners, which would make the heading matter.
        spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
        self.transmission.add_to(spec)
        if self._hangs:
            add_gantry(spec, self._robot)
        return spec.compile()

    def _reset_to(self, start: Frame) -> None:
        data, root = self.data, self._robot.root
        if not self._robot.is_fixed:
            self._root_pose[:] = [*start.link_pos_w[root], *start.link_quat_w[root]]
        self.transmission.place(start.joint_pos, start.joint_vel)
        if self._hangs:
            harness = self.model.body(GANTRY).mocapid[0]
            data.mocap_pos[harness] = start.link_pos_w[self._robot.anchor]
            data.mocap_quat[harness] = start.link_quat_w[self._robot.anchor]
        elif self._stands_free:
            self._root_vel[:3] = start.link_lin_vel_w[root]
            self._root_vel[3:] = rotation.unrotate(self._root_pose[3:], start.link_ang_vel_w[root])
        mujoco.mj_forward(self.model, data)


def _build_transmission(robot: Robot, scenario: Scenario) -> Transmission:
    plant = scenario.plant
    if plant.cables is None:
        return RigidTransmission(robot)
    cables = draw_cable_parameters(robot, plant.cables, scenario.unit)
    if plant.cable_effects is None:
        return CableTransmission(robot, cables)
    return NonlinearCables(robot, cables, plant.cable_effects, scenario.unit, scenario.seed)
