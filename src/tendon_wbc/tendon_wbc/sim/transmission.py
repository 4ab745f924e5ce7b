"""What lies between a simulated robot's motors and its joints: nothing, or elastic cables.

Motors are simulated as seen from their joints, at a ratio of 1. `Gears` converts to and from that.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array, PdCommand
from tendon_wbc.sim.plant_config import CableParameters, ungeared_routing

PULLEY_SHARE = 0.15
"""The part of a drive's armature that turns with the joint. The rest is the rotor's."""


class Addresses(NamedTuple):
    """The indices of some hinges in MuJoCo's `qpos`, and in its `qvel`."""

    qpos: NDArray[np.intp]
    dofs: NDArray[np.intp]

    @classmethod
    def of(cls, model: mujoco.MjModel, names: list[str]) -> "Addresses":
        ids = [model.joint(name).id for name in names]
        return cls(model.jnt_qposadr[ids].astype(np.intp), model.jnt_dofadr[ids].astype(np.intp))


class Transmission(ABC):
    """Connects a servo to each joint of a MuJoCo model.

    Call `add_to` before the model is compiled, `attach` after, and `before_step` before each
    physics step. Arrays have a value for each joint.

    Attributes:
        joints: The addresses of the robot's joints.
        shafts: The addresses of the hinges that the servos turn.
        shaft_torque: The torque limit of each servo, in N·m.
    """

    def __init__(self, robot: Robot, shaft_torque: Array) -> None:
        self._robot, self.shaft_torque = robot, shaft_torque

    def attach(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        """Find the joints and the servos' shafts in the compiled model."""
        self._model, self._data = model, data
        self.joints = Addresses.of(model, self._robot.joints)
        self.shafts = Addresses.of(model, [self._shaft_name(name) for name in self._robot.joints])

    @abstractmethod
    def add_to(self, spec: mujoco.MjSpec) -> None:
        """Add the servos, and whatever ties them to the joints."""

    def place(self, joint_pos: Array, joint_vel: Array) -> None:
        """Put the joints in this state, with no tension between them and their motors."""
        self._data.qpos[self.joints.qpos], self._data.qvel[self.joints.dofs] = joint_pos, joint_vel

    @abstractmethod
    def before_step(self) -> None:
        """Add this step's torques to `qfrc_applied`, and its friction to `dof_frictionloss`."""

    @abstractmethod
    def shaft_command(self, command: PdCommand) -> PdCommand:
        """Return the set points and gains of the shafts' servos, for a command to the motors."""

    @abstractmethod
    def motor_state(self, shaft_torque: Array) -> tuple[Array, Array, Array]:
        """Return the motors' positions, velocities and torques."""

    @abstractmethod
    def _shaft_name(self, joint: str) -> str: ...


class RigidTransmission(Transmission):
    """No cables: each joint gets the servo that policies are trained on.

    The motors are virtual. They follow the nominal routing exactly.
    """

    def __init__(self, robot: Robot) -> None:
        super().__init__(robot, robot.torque)
        self._routing = ungeared_routing(robot)
        self._inverse_routing = np.linalg.inv(self._routing)

    def add_to(self, spec: mujoco.MjSpec) -> None:
        robot = self._robot
        for name, armature, torque in zip(robot.joints, robot.armature, robot.torque, strict=True):
            spec.joint(name).armature = armature
            _add_servo(spec, name, torque)

    def before_step(self) -> None:
        """Add nothing, since the servos act on the joints themselves."""

    def shaft_command(self, command: PdCommand) -> PdCommand:
        position, share = self._inverse_routing @ command.position, self._robot.motor_share
        return PdCommand(position, command.kp / share, command.kd / share)

    def motor_state(self, shaft_torque: Array) -> tuple[Array, Array, Array]:
        return (
            self._routing @ self._data.qpos[self.joints.qpos],
            self._routing @ self._data.qvel[self.joints.dofs],
            shaft_torque @ self._inverse_routing,
        )

    def _shaft_name(self, joint: str) -> str:
        return joint


class CableTransmission(Transmission):
    """A rotor for each joint, tied to the joints by a linear spring with a dead band.

    Each cable is a MuJoCo tendon whose length is p − C q. The friction of a joint's pulley grows
    with the load on its cable.
    """

    def __init__(self, robot: Robot, cables: CableParameters) -> None:
        super().__init__(robot, robot.motor_share * robot.torque)
        self.cables = cables

    def add_to(self, spec: mujoco.MjSpec) -> None:
        robot, cables = self._robot, self.cables
        for k, name in enumerate(robot.joints):
            rotor = self._shaft_name(name)
            spec.joint(name).armature = PULLEY_SHARE * robot.armature[k]
            body = spec.worldbody.add_body(name=rotor)
            # MuJoCo needs a body for the hinge. Its mass is negligible beside the armature.
            body.explicitinertial, body.mass, body.inertia = True, 1e-3, [1e-9] * 3
            body.ipos = [0.0, 0.0, 0.0]
            body.add_joint(
                name=rotor,
                type=mujoco.mjtJoint.mjJNT_HINGE,
                armature=(1.0 - PULLEY_SHARE) * robot.motor_share[k] * robot.armature[k],
                limited=mujoco.mjtLimited.mjLIMITED_FALSE,
                frictionloss=0.0,
                damping=0.0,
                stiffness=0.0,
            )
            tendon = spec.add_tendon(
                name=rotor,
                stiffness=cables.stiffness[k],
                damping=cables.damping[k],
                springlength=cables.zero[k] + cables.backlash[k] * np.array([-1.0, 1.0]),
            )
            tendon.wrap_joint(rotor, 1.0)
            for j in np.flatnonzero(cables.matrix[k]):
                tendon.wrap_joint(robot.joints[j], -cables.matrix[k, j])
            _add_servo(spec, rotor, self.shaft_torque[k])

    def attach(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        super().attach(model, data)
        names = map(self._shaft_name, self._robot.joints)
        self._tendons = np.array([model.tendon(name).id for name in names])

    def place(self, joint_pos: Array, joint_vel: Array) -> None:
        super().place(joint_pos, joint_vel)
        self._data.qpos[self.shafts.qpos] = self.cables.matrix @ joint_pos + self.cables.zero
        self._data.qvel[self.shafts.dofs] = self.cables.matrix @ joint_vel

    def before_step(self) -> None:
        cables = self.cables
        deflection = np.abs(self._data.ten_length[self._tendons] - cables.zero)
        self._add_pulley_friction(cables.stiffness * np.maximum(deflection - cables.backlash, 0.0))

    def shaft_command(self, command: PdCommand) -> PdCommand:
        return command

    def motor_state(self, shaft_torque: Array) -> tuple[Array, Array, Array]:
        return self._data.qpos[self.shafts.qpos], self._data.qvel[self.shafts.dofs], shaft_torque

    def break_cable(self, cable: int) -> None:
        """Make a cable carry no more torque."""
        self.cables.stiffness[cable] = 0.0
        tendon = self._tendons[cable]
        self._model.tendon_stiffness[tendon] = self._model.tendon_damping[tendon] = 0.0

    def loosen_cable(self, cable: int, slack: float) -> None:
        """Widen a cable's dead band by `slack` rad on each side."""
        self.cables.backlash[cable] += slack
        self._model.tendon_lengthspring[self._tendons[cable]] += [-slack, slack]

    def _add_pulley_friction(self, load: Array) -> None:
        friction = self.cables.friction + self.cables.load_friction * load
        self._model.dof_frictionloss[self.joints.dofs] += friction

    def _shaft_name(self, joint: str) -> str:
        return f"{joint}/rotor"


def _add_servo(spec: mujoco.MjSpec, joint: str, torque: float) -> None:
    """Add a torque-limited position actuator, whose gains are set by each command."""
    servo = spec.add_actuator(name=joint, target=joint, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    servo.set_to_position(kp=0.0)
    servo.gear = [1, 0, 0, 0, 0, 0]
    servo.ctrllimited = mujoco.mjtLimited.mjLIMITED_FALSE
    servo.forcelimited = mujoco.mjtLimited.mjLIMITED_TRUE
    servo.forcerange = [-torque, torque]
