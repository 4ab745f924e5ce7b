"""The limits of the inverse kinematics. Each bounds a step Δq of the solver by G Δq ≤ h."""

import copy

import mink
import mujoco
import numpy as np
from mink.limits import Constraint

from tendon_wbc.math import rotation
from tendon_wbc.signals import PERIOD_S, Array
from tendon_wbc_training.motions.retarget.proportions import RobotProportions
from tendon_wbc_training.motions.retarget.smoothing import true_spans

LIMIT_MARGIN_RAD = 0.005
"""How far a joint stays inside its range."""
CLEARANCE_M = 0.008
"""The gap to keep between parts of the robot."""
SENSING_M = 0.025
"""Each geom's margin, within which MuJoCo reports a contact."""
PUSH_M = 0.006
"""The most that one step undoes of an overlap."""
LEVEL_RAD = 1.45
"""The shoulder's roll at which the arm is about level."""
RETURN_RAD = 0.05
"""The most that one step must undo of a roll past its bound."""
NEARLY_LEVEL = -0.3
"""An upper arm is raised if the z of its direction is above this."""
SIDEWAYS = 0.75
"""An upper arm is at the side if the y of its direction is beyond this, and its x is not."""


class JointTravelLimit(mink.Limit):
    """Keeps each joint in its range, and its total travel in one frame within its top speed."""

    def __init__(self, proportions: RobotProportions) -> None:
        model, robot = proportions.model, proportions.robot
        self._qpos_ids = proportions.joint_qpos_ids
        self._range = robot.limits + np.array([[LIMIT_MARGIN_RAD], [-LIMIT_MARGIN_RAD]])
        self._step_per_frame = np.outer([-1.0, 1.0], robot.speed * PERIOD_S)
        rows = np.eye(model.nv)[[model.joint(name).dofadr[0] for name in robot.joints]]
        self._rows = np.concatenate([-rows, rows])
        self._bounds = self._range

    def start_from(self, qpos: Array, share_of_speed: float) -> None:
        """Begin a frame at `qpos`, in which the joints may use this share of their top speed."""
        reachable = qpos[self._qpos_ids] + share_of_speed * self._step_per_frame
        self._bounds = reachable.clip(*self._range)

    def compute_qp_inequalities(self, configuration: mink.Configuration, dt: float) -> Constraint:
        below, above = self._bounds - configuration.data.qpos[self._qpos_ids]
        return Constraint(self._rows, np.concatenate([-below, above]))


class FloorLimit(mink.Limit):
    """No corner of a sole goes below the floor."""

    def __init__(self, proportions: RobotProportions) -> None:
        self._foot_ids = proportions.foot_ids
        self._corners = rotation.unrotate(proportions.rest_quat[1:, None], proportions.sole_corners)
        self._linear_jacobian, self._angular_jacobian = np.zeros((2, 3, proportions.model.nv))

    def compute_qp_inequalities(self, configuration: mink.Configuration, dt: float) -> Constraint:
        data = configuration.data
        linear, angular = self._linear_jacobian, self._angular_jacobian
        rows, heights = [], []
        for foot, corners in zip(self._foot_ids, self._corners, strict=True):
            mujoco.mj_jacBody(configuration.model, data, linear, angular, foot)
            x, y, z = (data.xmat[foot].reshape(3, 3) @ corners.T)[..., None]
            rows.append(x * angular[1] - y * angular[0] - linear[2])  # How fast each corner sinks.
            heights.append(data.xpos[foot, 2] + z[:, 0])
        return Constraint(G=np.concatenate(rows), h=np.concatenate(heights))


class SelfCollisionLimit(mink.Limit):
    """No part of the robot enters another.

    mink's own limit never pushes apart what already overlaps, and ignores the MJCF's exclusions.
    This one asks MuJoCo for the contacts, within a margin.
    """

    def __init__(self, proportions: RobotProportions, push_m: float = PUSH_M) -> None:
        self._push_m = push_m
        self._model = copy.copy(proportions.model)
        self._model.geom_margin[:] = SENSING_M
        self._model.geom_contype[self._model.geom_bodyid == 0] = 0
        self._model.geom_conaffinity[self._model.geom_bodyid == 0] = 0
        self._first_jacobian, self._second_jacobian = np.zeros((2, 3, self._model.nv))

    def is_violated(self, configuration: mink.Configuration) -> bool:
        """Return whether any two parts overlap."""
        mujoco.mj_collision(self._model, configuration.data)
        return bool(configuration.data.contact.dist.min(initial=0.0) < 0.0)

    def compute_qp_inequalities(self, configuration: mink.Configuration, dt: float) -> Constraint:
        model, data = self._model, configuration.data
        mujoco.mj_collision(model, data)
        contact = data.contact
        rows = np.empty((data.ncon, model.nv))
        for row, bodies, pos, frame in zip(
            rows, model.geom_bodyid[contact.geom], contact.pos, contact.frame, strict=True
        ):
            mujoco.mj_jac(model, data, self._first_jacobian, None, pos, bodies[0])
            mujoco.mj_jac(model, data, self._second_jacobian, None, pos, bodies[1])
            row[:] = frame[:3] @ (self._first_jacobian - self._second_jacobian)
        push_apart = np.where(contact.dist < 0.0, self._push_m, 0.0)
        # A step may close 80 % of the gap beyond the clearance, and must reduce any overlap.
        max_approach = np.maximum(0.8 * (contact.dist - CLEARANCE_M), -push_apart)
        return Constraint(rows, max_approach)


class ShoulderRollLimit(mink.Limit):
    """Keeps a three-axis shoulder from winding itself up.

    An arm gets overhead either by rolling past level or by pitching. One that rolled up cannot come
    down in front, so rolling past level is allowed only if the arm goes up and down at the side.
    """

    def __init__(
        self, proportions: RobotProportions, chest_quat: Array, limb_directions: Array
    ) -> None:
        model = proportions.model
        joints = model.body_jntadr[proportions.limb_ids[2:, 0]]
        self._qpos_ids = model.jnt_qposadr[joints]
        self._rows = np.eye(model.nv)[model.jnt_dofadr[joints]]
        upper_arms = rotation.unrotate(chest_quat[:, None], limb_directions[:, 2:, 0])
        self._bounds = np.full(upper_arms.shape[:2], LEVEL_RAD)
        for side, arm in enumerate(upper_arms.swapaxes(0, 1)):
            for raised in true_spans(arm[:, 2] > NEARLY_LEVEL):
                at_ends = arm[[raised.start, raised.stop - 1]]
                ends_at_side = np.abs(at_ends[:, 1]).min() > SIDEWAYS
                stays_at_side = np.abs(arm[raised, 0]).max() < SIDEWAYS
                if ends_at_side and stays_at_side:
                    self._bounds[raised, side] = np.pi
        self.frame = 0
        """The frame that is being solved."""

    def compute_qp_inequalities(self, configuration: mink.Configuration, dt: float) -> Constraint:
        roll = configuration.data.qpos[self._qpos_ids]
        room = np.maximum(self._bounds[self.frame] - np.abs(roll), -RETURN_RAD)
        return Constraint(np.sign(roll)[:, None] * self._rows, room)
