"""Adds motors, cables and the gantry to a bare robot, so that MuJoCo integrates them."""

import mujoco
import numpy as np

from tendon_wbc.robot.description import Robot
from tendon_wbc.sim.plant_config import CableParameters

PULLEY_SHARE = 0.15
"""The part of a drive's armature that turns with the joint. The rest is the rotor's."""
GANTRY = "tendon_gantry"
GANTRY_LIFT_M = 0.4


def rotor_name(joint: str) -> str:
    return f"{joint}/rotor"


def add_rigid_drives(spec: mujoco.MjSpec, robot: Robot) -> None:
    for name, armature, torque in zip(robot.joints, robot.armature, robot.torque, strict=True):
        spec.joint(name).armature = armature
        _add_servo(spec, name, torque)


def add_cable_drives(spec: mujoco.MjSpec, robot: Robot, unit: CableParameters) -> None:
    """For each joint a rotor, and a tendon whose length is the motor's lead over its joints."""
    for k, name in enumerate(robot.joints):
        spec.joint(name).armature = PULLEY_SHARE * robot.armature[k]
        body = spec.worldbody.add_body(name=rotor_name(name))
        body.explicitinertial, body.mass, body.inertia = True, 1e-3, [1e-9] * 3
        body.ipos = [0.0, 0.0, 0.0]
        body.add_joint(
            name=rotor_name(name),
            type=mujoco.mjtJoint.mjJNT_HINGE,
            armature=(1.0 - PULLEY_SHARE) * robot.armature[k],
            limited=mujoco.mjtLimited.mjLIMITED_FALSE,
            frictionloss=0.0,
            damping=0.0,
            stiffness=0.0,
        )
        cable = spec.add_tendon(
            name=rotor_name(name),
            stiffness=unit.stiffness[k],
            damping=unit.damping[k],
            springlength=unit.zero[k] + unit.backlash[k] * np.array([-1.0, 1.0]),
        )
        cable.wrap_joint(rotor_name(name), 1.0)
        for j in np.flatnonzero(unit.matrix[k]):
            cable.wrap_joint(robot.joints[j], -unit.matrix[k, j])
        _add_servo(spec, rotor_name(name), robot.torque[k])


def add_gantry(spec: mujoco.MjSpec, robot: Robot) -> None:
    """A stiff harness holds the torso where the robot starts, and the floor is out of reach."""
    spec.worldbody.add_body(name=GANTRY, mocap=True)
    weld = spec.add_equality(
        type=mujoco.mjtEq.mjEQ_WELD,
        objtype=mujoco.mjtObj.mjOBJ_BODY,
        name1=GANTRY,
        name2=robot.description.anchor,
        solref=[0.01, 1.0],
        solimp=[0.99, 0.99, 0.001, 0.5, 2.0],
    )
    # Anchor, relative position and orientation, torque scale: the two frames coincide.
    weld.data = [0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1]
    (floor,) = spec.worldbody.geoms
    floor.pos = [0.0, 0.0, -GANTRY_LIFT_M]


def _add_servo(spec: mujoco.MjSpec, joint: str, torque: float) -> None:
    """Its gains come with each command."""
    servo = spec.add_actuator(name=joint, target=joint, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    servo.set_to_position(kp=0.0)
    servo.gear = [1, 0, 0, 0, 0, 0]
    servo.ctrllimited = mujoco.mjtLimited.mjLIMITED_FALSE
    servo.forcelimited = mujoco.mjtLimited.mjLIMITED_TRUE
    servo.forcerange = [-torque, torque]
