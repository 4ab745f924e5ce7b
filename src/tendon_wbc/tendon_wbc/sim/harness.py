"""Adds the harness of a gantry to a robot's MuJoCo model."""

import mujoco

from tendon_wbc.robot.description import Robot

GANTRY = "tendon_gantry"
GANTRY_LIFT_M = 0.4
"""How far the gantry holds the robot above its standing height."""


def add_gantry(spec: mujoco.MjSpec, robot: Robot) -> None:
    """Weld the torso to a movable harness, and lower the floor out of the feet's reach."""
    spec.worldbody.add_body(name=GANTRY, mocap=True)
    weld = spec.add_equality(
        type=mujoco.mjtEq.mjEQ_WELD,
        objtype=mujoco.mjtObj.mjOBJ_BODY,
        name1=GANTRY,
        name2=robot.description.anchor,
        solref=[0.01, 1.0],  # These two make the weld much stiffer than MuJoCo's default.
        solimp=[0.99, 0.99, 0.001, 0.5, 2.0],
    )
    # Anchor, relative position and orientation, torque scale: the two frames coincide.
    weld.data = [0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1]
    (floor,) = spec.worldbody.geoms
    floor.pos = [0.0, 0.0, -GANTRY_LIFT_M]
