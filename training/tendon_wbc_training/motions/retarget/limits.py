"""What the inverse kinematics must respect. Each limit bounds one step of the joints."""

import copy

import mink
import mujoco
import numpy as np
from mink.limits import Constraint

from tendon_wbc.math import rotation
from tendon_wbc.signals import PERIOD_S, Array
from tendon_wbc_training.motions.retarget.figure import Figure
from tendon_wbc_training.motions.retarget.stance import spans

LIMIT_MARGIN = 0.005
CLEARANCE_M, SENSING_M, PUSH_M = 0.008, 0.025, 0.006
"""The gap to keep, each geom's margin, and the most that a pass undoes of an overlap."""
LEVEL_RAD, RETURN_RAD = 1.45, 0.05
NEARLY_LEVEL, SIDEWAYS = -0.3, 0.75


class Travel(mink.Limit):
    """Joints stay in their ranges, and all the steps of a frame together within their speeds."""

    def __init__(self, figure: Figure) -> None:
        model, robot = figure.model, figure.robot
        self._joints = figure.joints
        self._range = robot.limits + np.array([[LIMIT_MARGIN], [-LIMIT_MARGIN]])
        self._reach = np.outer([-1.0, 1.0], robot.speed * PERIOD_S)
        rows = np.eye(model.nv)[[model.joint(name).dofadr[0] for name in robot.joints]]
        self._rows = np.concatenate([-rows, rows])
        self._bounds = self._range

    def start_from(self, pose: Array, share_of_speed: float) -> None:
        self._bounds = (pose[self._joints] + share_of_speed * self._reach).clip(*self._range)

    def compute_qp_inequalities(self, configuration: mink.Configuration, dt: float) -> Constraint:
        below, above = self._bounds - configuration.data.qpos[self._joints]
        return Constraint(self._rows, np.concatenate([-below, above]))


class Floor(mink.Limit):
    """No corner of a sole goes below the floor."""

    def __init__(self, figure: Figure) -> None:
        self._feet = figure.feet
        self._corners = rotation.unrotate(figure.rest_quat[1:, None], figure.soles)
        self._linear, self._angular = np.zeros((2, 3, figure.model.nv))

    def compute_qp_inequalities(self, configuration: mink.Configuration, dt: float) -> Constraint:
        data, rows, heights = configuration.data, [], []
        for foot, corners in zip(self._feet, self._corners, strict=True):
            mujoco.mj_jacBody(configuration.model, data, self._linear, self._angular, foot)
            x, y, z = (data.xmat[foot].reshape(3, 3) @ corners.T)[..., None]
            rows.append(x * self._angular[1] - y * self._angular[0] - self._linear[2])
            heights.append(data.xpos[foot, 2] + z[:, 0])
        return Constraint(G=np.concatenate(rows), h=np.concatenate(heights))


class Clearance(mink.Limit):
    """No part of the robot enters another.

    mink's own limit never pushes apart what already overlaps, and ignores the MJCF's exclusions.
    This one asks MuJoCo for the contacts, within a margin.
    """

    def __init__(self, figure: Figure, push: float = PUSH_M) -> None:
        self._push = push
        self._model = copy.copy(figure.model)
        self._model.geom_margin[:] = SENSING_M
        self._model.geom_contype[self._model.geom_bodyid == 0] = 0
        self._model.geom_conaffinity[self._model.geom_bodyid == 0] = 0
        self._first, self._second = np.zeros((2, 3, self._model.nv))

    def is_broken(self, configuration: mink.Configuration) -> bool:
        mujoco.mj_collision(self._model, configuration.data)
        return bool(configuration.data.contact.dist.min(initial=0.0) < 0.0)

    def compute_qp_inequalities(self, configuration: mink.Configuration, dt: float) -> Constraint:
        model, data = self._model, configuration.data
        mujoco.mj_collision(model, data)
        contact, rows = data.contact, np.empty((data.ncon, model.nv))
        for row, bodies, pos, frame in zip(
            rows, model.geom_bodyid[contact.geom], contact.pos, contact.frame, strict=True
        ):
            mujoco.mj_jac(model, data, self._first, None, pos, bodies[0])
            mujoco.mj_jac(model, data, self._second, None, pos, bodies[1])
            row[:] = frame[:3] @ (self._first - self._second)
        allowed = np.maximum(0.8 * (contact.dist - CLEARANCE_M), -self._push * (contact.dist < 0.0))
        return Constraint(rows, allowed)


class Shoulders(mink.Limit):
    """Keeps a three-axis shoulder from winding itself up.

    An arm gets overhead either by rolling past level or by pitching. One that rolled up cannot come
    down in front, so rolling past level is allowed only if the arm goes up and down at the side.
    """

    def __init__(self, figure: Figure, chest_quat: Array, directions: Array) -> None:
        model = figure.model
        joints = model.body_jntadr[figure.limbs[2:, 0]]
        self._angles = model.jnt_qposadr[joints]
        self._rows = np.eye(model.nv)[model.jnt_dofadr[joints]]
        upper_arms = rotation.unrotate(chest_quat[:, None], directions[:, 2:, 0])
        self._bounds = np.full(upper_arms.shape[:2], LEVEL_RAD)
        for side, arm in enumerate(upper_arms.swapaxes(0, 1)):
            for raised in spans(arm[:, 2] > NEARLY_LEVEL):
                if np.abs(arm[[raised.start, raised.stop - 1], 1]).min() > SIDEWAYS:
                    front_or_back = np.abs(arm[raised, 0]).max()
                    self._bounds[raised, side] = np.pi if front_or_back < SIDEWAYS else LEVEL_RAD
        self.frame = 0

    def compute_qp_inequalities(self, configuration: mink.Configuration, dt: float) -> Constraint:
        roll = configuration.data.qpos[self._angles]
        room = np.maximum(self._bounds[self.frame] - np.abs(roll), -RETURN_RAD)
        return Constraint(np.sign(roll)[:, None] * self._rows, room)
