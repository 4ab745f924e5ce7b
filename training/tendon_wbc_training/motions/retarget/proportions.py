"""The robot's proportions, measured on its MuJoCo model in the default pose."""

import mujoco
import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.math import rotation
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.geometry import collision_box, joints_above
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.robot.mjcf import load_spec
from tendon_wbc.signals import Array
from tendon_wbc_training.motions.trajectory import RobotTrajectory, normalised

HIPS_SITE = "tendon_hips"
"""A site that is added to the model, midway between the hip joints."""
MAX_LEG_EXTENSION = 0.993
"""The longest distance from hip to ankle, in leg lengths. Any straighter, and the knee snaps."""
FOLD_MARGIN_RAD = 0.1
"""How far a fully folded knee stays from its limit."""
MIN_SEGMENT_M = 0.02
"""A limb's segment that is shorter than this has no direction to follow."""


class RobotProportions:
    """The robot's model, and its dimensions in m as it stands at the origin and faces +x.

    The four limbs are the left leg, right leg, left arm and right arm. Each has three joints (hip,
    knee and ankle, or shoulder, elbow and wrist), and two segments between them.
    """

    def __init__(self, kinematics: Kinematics) -> None:
        robot = kinematics.robot
        description = robot.description
        if description.limbs is None:
            raise InputError(
                f"to make clips, the robot {robot.name} needs `limbs`, which name two legs and two "
                "arms; a robot that lacks those can only import motions that were made for it"
            )
        if len(description.feet) != 2:
            raise InputError(f"to make clips, the robot {robot.name} needs two `feet`")
        self.kinematics = kinematics
        self.robot = robot
        spec = load_spec(robot)
        hips_site = spec.body(description.root).add_site(name=HIPS_SITE)
        model = spec.compile()
        limb_links = [_limb_links(spec, model, robot, *limb) for limb in description.limbs]
        if len(spec.bodies) > model.nbody:
            model = spec.compile()
        self.limb_ids = np.array([[model.body(name).id for name in links] for links in limb_links])
        """The MuJoCo bodies whose origins are the limbs' joints, (4, 3)."""
        self.foot_ids = [model.body(name).id for name in description.feet]
        self.anchor_id = model.body(description.anchor).id
        self.joint_qpos_ids = np.array([model.joint(name).qposadr[0] for name in robot.joints])

        data = mujoco.MjData(model)
        height = kinematics.resting_height(rotation.IDENTITY, robot.default_pos)
        data.qpos[:7] = [0.0, 0.0, height, *rotation.IDENTITY]
        data.qpos[self.joint_qpos_ids] = robot.default_pos
        mujoco.mj_forward(model, data)
        self.standing_qpos = data.qpos.copy()
        self.com = data.subtree_com[model.body(description.root).id].copy()
        self.rest_quat = data.xquat[[self.anchor_id, *self.foot_ids]]
        """The orientations of the anchor and of the two feet, (3, 4)."""

        limb_joints = data.xpos[self.limb_ids]
        self.hips_pos = limb_joints[:2, 0].mean(axis=0)
        """The point midway between the hip joints."""
        self.hip_offsets = limb_joints[:2, 0] - self.hips_pos
        self.segment_lengths = np.linalg.norm(np.diff(limb_joints, axis=1), axis=-1)
        self.limb_directions = normalised(np.diff(limb_joints, axis=1))
        """The unit vectors along the limbs' segments, (4, 2, 3)."""
        self.leg_length = float(self.segment_lengths[:2].sum(axis=1).mean())
        self.folded_length = _folded_length(model, data, self.limb_ids[0])
        """The distance from hip to ankle when the knee is bent almost as far as it goes."""
        self.max_ankle_roll = _max_ankle_roll(model, data, self.limb_ids[0, 1], self.foot_ids[0])
        """How far an ankle rolls to either side, in rad."""

        self.foot_pos = data.xpos[self.foot_ids]
        self.ankle_offsets = limb_joints[:2, 2] - self.foot_pos
        self.sole_corners = np.array([_sole_corners(model, data, foot) for foot in self.foot_ids])
        """The corners of each sole from its foot's origin, (2, 4, 3), with the heel's two first."""
        self.heel_offsets = self.sole_corners[:, :2].mean(axis=1)
        self.toe_offsets = self.sole_corners[:, 2:].mean(axis=1)
        """The middle of each sole's toe edge from its foot's origin, (2, 3)."""

        hips_site.pos = self.hips_pos - data.qpos[:3]
        self.model = spec.compile()

    def qpos_of(self, trajectory: RobotTrajectory) -> Array:
        """Return the model's `qpos` for each frame of a trajectory, (frames, nq)."""
        qpos = np.tile(self.standing_qpos, (len(trajectory.joint_pos), 1))
        qpos[:, :3] = trajectory.root_pos_w
        qpos[:, 3:7] = trajectory.root_quat_w
        qpos[:, self.joint_qpos_ids] = trajectory.joint_pos
        return qpos

    def sole_height(self, foot_pos: Array, foot_quat: Array) -> Array:
        """Return the height of each sole's lowest corner, (frames, 2)."""
        corners = rotation.rotate(foot_quat[:, :, None], self.sole_corners)
        return foot_pos[..., 2] + corners[..., 2].min(axis=-1)

    def foot_quat_from_links(self, link_quat: Array) -> Array:
        """Return the foot links' orientations (frames, 2, 4) relative to standing flat."""
        return rotation.multiply(link_quat, rotation.inverse(self.rest_quat[1:]))


def _limb_links(
    spec: mujoco.MjSpec, model: mujoco.MjModel, robot: Robot, limb: str, links: tuple[str, ...]
) -> list[str]:
    """Return the three bodies of a limb, whose segments must both have a length.

    An arm that ends at its elbow gets a massless wrist in `spec`, twice as far from the elbow as
    the forearm's centre of mass.
    """
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    try:
        upper, middle, end = (data.body(name) for name in links)
    except KeyError as error:
        raise InputError(f"the {limb} of {robot.name}: {error.args[0]}") from None
    ends_at_elbow = limb.endswith("arm") and np.linalg.norm(end.xpos - middle.xpos) < MIN_SEGMENT_M
    end_pos = 2.0 * middle.subtree_com - middle.xpos if ends_at_elbow else end.xpos
    lengths = np.linalg.norm(np.diff([upper.xpos, middle.xpos, end_pos], axis=0), axis=1)
    if lengths.min() < MIN_SEGMENT_M:
        first, second = links[lengths.argmin() :][:2]
        raise InputError(
            f"the {limb} of {robot.name} has no length from {first} to {second}; "
            "in `limbs`, name three links that lie apart"
        )
    if not ends_at_elbow:
        return list(links)
    offset = rotation.unrotate(end.xquat, end_pos - end.xpos)
    # Once a body has been added, `spec.body` can return the wrong one until the next compile.
    parent = next(body for body in spec.bodies if body.name == links[2])
    wrist = parent.add_body(name=f"tendon_{limb}_wrist", pos=offset)
    return [*links[:2], wrist.name]


def _folded_length(model: mujoco.MjModel, standing: mujoco.MjData, leg_ids: Array) -> float:
    hip_id, knee_id, ankle_id = leg_ids
    knee_joint = model.body_jntadr[knee_id]
    limit = max(model.jnt_range[knee_joint], key=abs)
    data = mujoco.MjData(model)
    data.qpos = standing.qpos
    data.qpos[model.jnt_qposadr[knee_joint]] = limit - np.copysign(FOLD_MARGIN_RAD, limit)
    mujoco.mj_kinematics(model, data)
    return float(np.linalg.norm(data.xpos[ankle_id] - data.xpos[hip_id]))


def _max_ankle_roll(
    model: mujoco.MjModel, standing: mujoco.MjData, knee_id: int, foot_id: int
) -> float:
    ankle_joints = set(joints_above(model, foot_id)) - set(joints_above(model, knee_id))
    roll_joints = [joint for joint in ankle_joints if abs(standing.xaxis[joint, 0]) > 0.5]
    return float(np.abs(model.jnt_range[roll_joints]).min(axis=1).sum())


def _sole_corners(model: mujoco.MjModel, standing: mujoco.MjData, foot_id: int) -> Array:
    box = collision_box(model, standing, foot_id)
    if box is None:
        raise InputError(f"the foot {model.body(foot_id).name} has no collision geom")
    low, high = box
    corners = [[x, y, 0.0] for x in (low[0], high[0]) for y in (low[1], high[1])]
    return np.array(corners) - standing.xpos[foot_id]
