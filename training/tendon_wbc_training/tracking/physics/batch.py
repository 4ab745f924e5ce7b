"""The model that policies are trained on, and what the task asks of a physics back end."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import mujoco
from pydantic import Field

from tendon_wbc.files import Schema
from tendon_wbc.names import Indices
from tendon_wbc.plant.transmission import add_rigid_drives
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.mjcf import load_spec
from tendon_wbc.signals import PERIOD_S, Array

BUILD_FIELDS = ("actuator_gainprm", "actuator_biasprm", "geom_friction", "body_ipos")


class Stepping(Schema):
    steps_per_tick: int = Field(ge=2, le=40)
    solver_tolerance: float = Field(default=1e-8, gt=0.0, le=0.1)


@dataclass(frozen=True)
class Build:
    """How some robots of a batch differ from the model, a row a robot."""

    kp: Array
    kd: Array
    friction: Array
    anchor_com: Array


class Physics(Protocol):
    def rebuild(self, robots: Indices, build: Build) -> None: ...

    def step(self, qpos: Array, qvel: Array, targets: Array) -> tuple[Array, Array, Array]:
        """qpos and qvel a tick later, and each robot's number of contacts with itself.

        Nothing is remembered between ticks. A robot whose simulation diverged has a qvel of NaN.
        """


Backend = Callable[[mujoco.MjModel, int, int], Physics]
"""From the model, its anchor's body and the number of robots."""


def training_model(robot: Robot, stepping: Stepping) -> mujoco.MjModel:
    """The rigid plant's bodies, servos and shapes. Its one sensor counts self-contacts."""
    spec = load_spec(robot)
    for sensor in list(spec.sensors):
        spec.delete(sensor)
    add_rigid_drives(spec, robot)
    spec.add_sensor(
        type=mujoco.mjtSensor.mjSENS_CONTACT,
        objtype=mujoco.mjtObj.mjOBJ_XBODY,
        objname=robot.description.root,
        reftype=mujoco.mjtObj.mjOBJ_XBODY,
        refname=robot.description.root,
        intprm=[1 << int(mujoco.mjtConDataField.mjCONDATA_FOUND), 0, 1],
    )
    option = spec.option
    option.timestep = PERIOD_S / stepping.steps_per_tick
    option.tolerance = stepping.solver_tolerance
    option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    option.cone = mujoco.mjtCone.mjCONE_PYRAMIDAL
    option.jacobian = mujoco.mjtJacobian.mjJAC_SPARSE
    # Between ticks of a random policy, both cost more than they save.
    option.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_WARMSTART)
    option.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_ISLAND)
    model = spec.compile()
    model.actuator_gainprm[:, 0] = robot.kp
    model.actuator_biasprm[:, 1], model.actuator_biasprm[:, 2] = -robot.kp, -robot.kd
    # Or MuJoCo would go on treating the anchor's centre of mass as if it had not moved.
    model.body_sameframe[model.body(robot.description.anchor).id] = 0
    return model


def write_build(fields: dict[str, Array], anchor: int, robots: Indices, build: Build) -> None:
    """Into each robot's own copy of the model's `BUILD_FIELDS`."""
    fields["actuator_gainprm"][robots, :, 0] = build.kp
    fields["actuator_biasprm"][robots, :, 1] = -build.kp
    fields["actuator_biasprm"][robots, :, 2] = -build.kd
    fields["geom_friction"][robots, :, 0] = build.friction[:, None]
    fields["body_ipos"][robots, anchor] = build.anchor_com
