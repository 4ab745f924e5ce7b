"""The two legs of a robot: their measurements, taken from its model, and inverse kinematics."""

import itertools

import mujoco
import numpy as np

from tendon_wbc.math import rotation
from tendon_wbc.robot.geometry import collision_box, joints_above
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import Array

MIN_LEG_JOINTS = 4
MIN_KNEE_BEND = 0.1
"""The least bend of a knee in rad, which keeps the inverse kinematics from its singularity."""
REACH_KNEE_BEND = 0.3
"""The bend of a knee in rad at which a leg has its `reach`, the longest that a plan makes it."""
IK_ITERATIONS = 2
IK_DAMPING = 0.015
IK_ERROR_DAMPING = 0.5
"""Damping grows with the squared error, so that a leg does not shake at a pose it cannot reach."""
IK_ORIENTATION_WEIGHT = 0.15
"""An error of 1 rad in a foot's orientation counts as much as this many metres in its position."""

PITCH_AXIS_COSINE = 0.7
"""A joint counts as a pitch joint if the cosine between its axis and y is above this."""

_CORNERS = np.array(list(itertools.product([-1.0, 1.0], repeat=3)))


def leg_joints(kinematics: Kinematics) -> list[list[int]] | None:
    """Return each leg's joints from hip to ankle, or None if the robot is not a biped."""
    robot, model = kinematics.robot, kinematics.model
    if len(robot.feet) != 2:
        return None
    chains = []
    for foot in robot.description.feet:
        joints = sorted(joints_above(model, model.body(foot).id))
        chains.append([robot.joints.index(model.joint(joint).name) for joint in joints])
    legs = [[joint for joint in chains[k] if joint not in chains[1 - k]] for k in range(2)]
    return legs if min(map(len, legs)) >= MIN_LEG_JOINTS else None


class Legs:
    """A biped's legs, measured in its default pose, in which it stands upright on flat feet.

    Arrays with a first axis of 2 are in the order of the description's `feet`. A foot's frame is
    at its link's origin, and is aligned with the world when the robot stands in the default pose.
    This holds scratch space, so each thread needs its own.

    Attributes:
        joints: The indices of both legs' joints among the robot's.
        limits: The robot's joint limits (2, joints) in rad, narrowed so that no knee straightens.
        root_height: The root's height when standing, in m.
        foot_height: The height of the feet's frames when they are flat on the floor, in m.
        com_height: The height of the centre of mass when standing, in m.
        com_shift_per_lean: How far the centre of mass moves when the body leans, in m/rad.
        arm_swing: The joint motion (joints,) that swings the left arm back and the right forwards.
        midpoint_b: The midpoint (2,) of the standing feet, from the root, in m.
        com_ahead: The centre of mass (2,), from that midpoint, in m.
        standing_feet: The standing feet (2, 2), from that midpoint, in m.
        side: For each foot, 1 if it is on the left and -1 if it is on the right.
        flat_quat: The orientations (2, 4) of the feet's links when standing.
        hip_b: The hips (2, 3) in the root's frame, in m.
        ankle_b: The ankles (2, 3) in the feet's frames, in m.
        sole_b: The corners (2, 8, 3) of a box around each foot, in its frame, in m.
        foot_size: The length and width (2,) of that box, in m.
        reach: The furthest that an ankle is planned to be from its hip, in m.
    """

    def __init__(self, kinematics: Kinematics, legs: list[list[int]]) -> None:
        self.robot = robot = kinematics.robot
        self._model = model = kinematics.model
        self._data = data = mujoco.MjData(model)
        self._qpos, self._xpos, self._xquat = data.qpos, data.xpos, data.xquat
        self._joint_ids = np.array([model.joint(name).id for name in robot.joints])
        self._qpos_index = model.jnt_qposadr[self._joint_ids]
        self._link_bodies = np.array([model.body(name).id for name in robot.links])
        self._foot_bodies = self._link_bodies[robot.feet].tolist()
        self._root_body = self._link_bodies[robot.root]
        root = model.jnt_qposadr[model.body_jntadr[self._root_body]]
        self._root_qpos = self._qpos[root : root + 7]

        self.joints = np.concatenate(legs)
        self._leg_qpos_index = self._qpos_index[self.joints]
        self._dofs = model.jnt_dofadr[self._joint_ids[self.joints]]
        self._jacobian = np.zeros((12, model.nv))
        self._error = np.zeros(12)
        self._weights = np.tile(np.repeat([1.0, IK_ORIENTATION_WEIGHT], 3), 2) ** 2
        self._identity = np.eye(len(self.joints))
        self._inverse_quat = np.zeros(4)
        self._error_quat = np.zeros(4)

        self.root_height = kinematics.resting_height(rotation.IDENTITY, robot.default_pos)
        root_pose = np.array([0.0, 0.0, self.root_height, *rotation.IDENTITY])
        com_w = self.centre_of_mass(root_pose, robot.default_pos)
        feet_w = self._xpos[self._foot_bodies]
        midpoint = feet_w.mean(axis=0)
        self.com_height = float(com_w[2])
        self.foot_height = float(midpoint[2])
        self.com_ahead: Array = (com_w - midpoint)[:2]
        self.midpoint_b: Array = midpoint[:2]
        self.standing_feet: Array = (feet_w - midpoint)[:, :2]
        self.side: Array = np.sign(self.standing_feet[:, 1])
        self.flat_quat = self._xquat[self._foot_bodies]
        self.sole_b = np.array([self._box_around(foot) for foot in self._foot_bodies])
        self.foot_size: Array = np.ptp(self.sole_b[0], axis=0)[:2]

        self.com_shift_per_lean = self._measure_com_shift()
        self.arm_swing = self._find_shoulders()
        self.limits = robot.limits.copy()
        self.hip_b = np.zeros((2, 3))
        self.ankle_b = np.zeros((2, 3))
        self.reach = min(self._measure_leg(k, leg, root_pose) for k, leg in enumerate(legs))

    def centre_of_mass(self, root_pose: Array, joint_pos: Array) -> Array:
        """Return the centre of mass (3,), given the root's position and quaternion (7,)."""
        self._set_pose(root_pose, joint_pos)
        mujoco.mj_comPos(self._model, self._data)
        return self._data.subtree_com[self._root_body].copy()

    def links(self, root_pose: Array, joint_pos: Array) -> tuple[Array, Array]:
        """Return the tracked links' positions (links, 3) and orientations (links, 4)."""
        self._set_pose(root_pose, joint_pos)
        return self._xpos[self._link_bodies], self._xquat[self._link_bodies]

    def solve(self, root_pose: Array, guess: Array, feet: Array, low: Array, high: Array) -> Array:
        """Return the angles of `joints` that put the feet at their poses, by damped least squares.

        Args:
            root_pose: The root's position and quaternion (7,).
            guess: The angles of all the robot's joints, with the legs' near the solution.
            feet: The position and quaternion (2, 7) target of each foot's link.
            low: The least angle allowed for each of `joints`.
            high: The greatest angle allowed for each of `joints`.
        """
        model, data, jacobian, error = self._model, self._data, self._jacobian, self._error
        self._root_qpos[:] = root_pose
        self._qpos[self._qpos_index] = guess
        angles = guess[self.joints]
        for _ in range(IK_ITERATIONS):
            self._qpos[self._leg_qpos_index] = angles
            mujoco.mj_kinematics(model, data)
            mujoco.mj_comPos(model, data)
            for row, body, target in zip((0, 6), self._foot_bodies, feet, strict=True):
                linear, angular = slice(row, row + 3), slice(row + 3, row + 6)
                mujoco.mj_jacBody(model, data, jacobian[linear], jacobian[angular], body)
                error[linear] = target[:3] - self._xpos[body]
                mujoco.mju_negQuat(self._inverse_quat, self._xquat[body])
                mujoco.mju_mulQuat(self._error_quat, target[3:], self._inverse_quat)
                mujoco.mju_quat2Vel(error[angular], self._error_quat, 1.0)
            leg_jacobian = jacobian.take(self._dofs, axis=1)
            weighted = leg_jacobian.T * self._weights
            damping = IK_DAMPING**2 + IK_ERROR_DAMPING * error.dot(self._weights * error)
            normal = weighted.dot(leg_jacobian) + damping * self._identity
            step = weighted.dot(error)
            mujoco.mju_cholFactor(normal, 0.0)
            mujoco.mju_cholSolve(step, normal, step)
            angles = np.minimum(np.maximum(angles + step, low), high)
        return angles

    def _set_pose(self, root_pose: Array, joint_pos: Array) -> None:
        self._root_qpos[:] = root_pose
        self._qpos[self._qpos_index] = joint_pos
        mujoco.mj_kinematics(self._model, self._data)

    def _box_around(self, foot: int) -> Array:
        """Return the corners (8, 3) of a box around a standing foot, with its base on the floor."""
        box = collision_box(self._model, self._data, foot)
        points = self._xpos[foot][None] if box is None else np.vstack([self._xpos[foot], box])
        low, high = points.min(axis=0), points.max(axis=0)
        low[2] = 0.0
        return np.where(_CORNERS < 0.0, low, high) - self._xpos[foot]

    def _measure_com_shift(self) -> float:
        """Return `com_shift_per_lean`, from the bodies above the legs in the standing pose."""
        model = self._model
        above_legs = np.ones(model.nbody, dtype=bool)
        above_legs[model.jnt_bodyid[self._joint_ids[self.joints]]] = False
        for body in range(1, model.nbody):
            above_legs[body] &= above_legs[model.body_parentid[body]]
        heights = self._data.xipos[above_legs, 2] - self.root_height
        return float(model.body_mass[above_legs] @ heights / model.body_mass.sum())

    def _find_shoulders(self) -> Array:
        """Return `arm_swing`. A shoulder is the first joint beside the trunk that pitches."""
        arm_swing = np.zeros(len(self._joint_ids))
        axis_y = self._data.xaxis[self._joint_ids, 1]
        position_y = self._data.xanchor[self._joint_ids, 1]
        axis_y[self.joints] = 0.0
        for side in (1.0, -1.0):
            joints = np.flatnonzero((abs(axis_y) > PITCH_AXIS_COSINE) & (side * position_y > 0.01))
            if len(joints):
                shoulder = joints[self._joint_ids[joints].argmin()]
                arm_swing[shoulder] = side * np.sign(axis_y[shoulder])
        return arm_swing

    def _measure_leg(self, index: int, leg: list[int], root_pose: Array) -> float:
        """Find one leg's hip, knee and ankle, narrow the knee's limits, and return the reach."""
        joint_pos = self.robot.default_pos.copy()
        self._set_pose(root_pose, joint_pos)
        ids = self._joint_ids[leg]
        pivots_w = self._data.xanchor[ids]
        foot_w = self._xpos[self._foot_bodies[index]]

        # The knee is the pitch joint nearest the middle of the leg. The ankle is the next joint.
        is_pitch = abs(self._data.xaxis[ids, 1]) > PITCH_AXIS_COSINE
        from_middle = np.linalg.norm(pivots_w - 0.5 * (pivots_w[0] + foot_w), axis=1)
        knee_in_leg = int(np.argmin(np.where(is_pitch, from_middle, np.inf)[:-1]))
        knee = leg[knee_in_leg]
        ankle_id = ids[knee_in_leg + 1]
        hip_w = np.array([pivots_w[0, 0], foot_w[1], pivots_w[0, 2]])
        self.hip_b[index] = hip_w - root_pose[:3]
        self.ankle_b[index] = pivots_w[knee_in_leg + 1] - foot_w

        def length(angle: float) -> float:
            joint_pos[knee] = angle
            self._set_pose(root_pose, joint_pos)
            return float(np.linalg.norm(self._data.xanchor[ankle_id] - hip_w))

        low, high = self.robot.limits[:, knee]
        straight = max(np.linspace(low, high, 60), key=length)
        bend_direction = self.robot.wider_range_sign[knee]
        self.limits[0 if bend_direction > 0.0 else 1, knee] = (
            straight + bend_direction * MIN_KNEE_BEND
        )
        return length(straight + bend_direction * REACH_KNEE_BEND)
