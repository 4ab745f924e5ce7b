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
    """Give each joint its drive's armature and an ideal position servo."""
    for name, armature, torque in zip(robot.joints, robot.armature, robot.torque, strict=True):
        spec.joint(name).armature = armature
        _add_servo(spec, name, torque)


def add_cable_drives(spec: mujoco.MjSpec, robot: Robot, cables: CableParameters) -> None:
    """Give each joint a rotor with a servo, and a tendon whose length is p − matrix q."""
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
        tendon = spec.add_tendon(
            name=rotor_name(name),
            stiffness=cables.stiffness[k],
            damping=cables.damping[k],
            springlength=cables.zero[k] + cables.backlash[k] * np.array([-1.0, 1.0]),
        )
        tendon.wrap_joint(rotor_name(name), 1.0)
        for j in np.flatnonzero(cables.matrix[k]):
            tendon.wrap_joint(robot.joints[j], -cables.matrix[k, j])
        _add_servo(spec, rotor_name(name), robot.torque[k])


def add_gantry(spec: mujoco.MjSpec, robot: Robot) -> None:
    """Weld the torso to a movable harness, and lower the floor out of the feet's reach."""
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
    """Add a torque-limited position actuator, whose gains are set by each command."""
    servo = spec.add_actuator(name=joint, target=joint, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    servo.set_to_position(kp=0.0)
    servo.gear = [1, 0, 0, 0, 0, 0]
    servo.ctrllimited = mujoco.mjtLimited.mjLIMITED_FALSE
    servo.forcelimited = mujoco.mjtLimited.mjLIMITED_TRUE
    servo.forcerange = [-torque, torque]
