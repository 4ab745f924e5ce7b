"""The model that policies are trained on, and what the task asks of a physics back end."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import mujoco
import torch
from pydantic import Field
from torch import Tensor

from tendon_wbc.files import Schema
from tendon_wbc.names import Indices
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.mjcf import load_spec
from tendon_wbc.signals import PERIOD_S
from tendon_wbc.sim.transmission import RigidTransmission

PARAMETER_FIELDS = ("actuator_gainprm", "actuator_biasprm", "geom_friction", "body_ipos")
"""The fields of the MuJoCo model of which each robot has its own, randomised copy."""


class Stepping(Schema):
    """A recipe's `physics` section: MuJoCo's steps per control tick, and its solver's tolerance."""

    steps_per_tick: int = Field(ge=2, le=40)
    solver_tolerance: float = Field(default=1e-8, gt=0.0, le=0.1)


@dataclass(frozen=True)
class PhysicalParameters:
    """The randomised physical parameters of some robots of a batch, each (robots, values)."""

    kp: Tensor
    kd: Tensor
    friction: Tensor
    anchor_com: Tensor


class Physics(Protocol):
    """A batch of simulated robots."""

    def set_parameters(self, robots: Indices, parameters: PhysicalParameters) -> None:
        """Give these robots new physical parameters."""

    def step(self, qpos: Tensor, qvel: Tensor, targets: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return qpos and qvel a tick later, and each robot's number of contacts with itself.

        Nothing is remembered between ticks. A robot whose simulation diverged has a qvel of NaN.
        """


Backend = Callable[[mujoco.MjModel, int, int], Physics]
"""Makes a `Physics` from the model, the id of the anchor's body and the number of robots."""


def training_model(robot: Robot, stepping: Stepping) -> mujoco.MjModel:
    """Return the rigid plant's bodies, servos and shapes. Its one sensor counts self-contacts."""
    spec = load_spec(robot)
    for sensor in list(spec.sensors):
        spec.delete(sensor)
    RigidTransmission(robot).add_to(spec)
    spec.add_sensor(
        type=mujoco.mjtSensor.mjSENS_CONTACT,
        objtype=mujoco.mjtObj.mjOBJ_XBODY,
        objname=robot.description.root,
        reftype=mujoco.mjtObj.mjOBJ_XBODY,
        refname=robot.description.root,
        # These are the data to report (the count of contacts), no reduction, and one slot.
        intprm=[1 << int(mujoco.mjtConDataField.mjCONDATA_FOUND), 0, 1],
    )
    option = spec.option
    option.timestep = PERIOD_S / stepping.steps_per_tick
    option.tolerance = stepping.solver_tolerance
    option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    # A pyramidal friction cone is faster than the plant's elliptic one.
    option.cone = mujoco.mjtCone.mjCONE_PYRAMIDAL
    option.jacobian = mujoco.mjtJacobian.mjJAC_SPARSE
    # Under a random policy, warm starts and constraint islands cost more time than they save.
    option.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_WARMSTART)
    option.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_ISLAND)
    model = spec.compile()
    model.actuator_gainprm[:, 0] = robot.kp
    model.actuator_biasprm[:, 1], model.actuator_biasprm[:, 2] = -robot.kp, -robot.kd
    # Otherwise MuJoCo would go on treating the anchor's centre of mass as if it had not moved.
    model.body_sameframe[model.body(robot.description.anchor).id] = 0
    return model


def write_parameters(
    fields: dict[str, Tensor], anchor: int, robots: Indices, parameters: PhysicalParameters
) -> None:
    """Write these robots' physical parameters into their own copies of the `PARAMETER_FIELDS`."""
    gain, bias, friction, centres = (fields[name] for name in PARAMETER_FIELDS)
    rows = torch.as_tensor(robots, device=gain.device)
    gain[rows, :, 0] = parameters.kp.to(gain)
    bias[rows, :, 1], bias[rows, :, 2] = -parameters.kp.to(bias), -parameters.kd.to(bias)
    friction[rows, :, 0] = parameters.friction.to(friction)
    centres[rows, anchor] = parameters.anchor_com.to(centres)
