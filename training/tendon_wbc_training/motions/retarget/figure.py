"""The robot's proportions, measured on its model in the default pose."""

import mujoco
import numpy as np
from scipy import ndimage

from tendon_wbc.errors import InputError
from tendon_wbc.math import rotation
from tendon_wbc.robot.geometry import collision_box, joints_above
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.robot.mjcf import load_spec
from tendon_wbc.signals import Array
from tendon_wbc_training.motions.retarget.body import smoothed
from tendon_wbc_training.motions.trajectory import normalised

HIPS = "tendon_hips"
REACH = 0.993
"""Of a leg's length. Any straighter, and the knee snaps."""
CROUCH_FRAMES = 4
FOLD_MARGIN_RAD = 0.1


class Figure:
    """Limbs are the left leg, right leg, left arm, right arm. The default pose faces +x."""

    def __init__(self, kinematics: Kinematics) -> None:
        self.kinematics, self.robot = kinematics, kinematics.robot
        robot, description = self.robot, self.robot.description
        if description.limbs is None or len(description.feet) != 2:
            raise InputError(f"to make clips, the robot {robot.name} needs `limbs` and two `feet`")
        spec = load_spec(robot)
        site = spec.body(description.root).add_site(name=HIPS)
        self.model = model = spec.compile()
        try:
            self.limbs = np.array([[model.body(n).id for n in ns] for _, ns in description.limbs])
        except KeyError as error:
            raise InputError(f"the limbs of {robot.name}: {error.args[0]}") from None
        self.feet = [model.body(name).id for name in description.feet]
        self.anchor = model.body(description.anchor).id
        self.joints = np.array([model.joint(name).qposadr[0] for name in robot.joints])

        data = mujoco.MjData(model)
        height = kinematics.resting_height(rotation.IDENTITY, robot.default_pos)
        data.qpos[:7], data.qpos[self.joints] = [0, 0, height, 1, 0, 0, 0], robot.default_pos
        mujoco.mj_forward(model, data)
        self.standing = data.qpos.copy()
        points = data.xpos[self.limbs]
        self.hips = points[:2, 0].mean(axis=0)
        self.hip_offsets = points[:2, 0] - self.hips
        self.lengths = np.linalg.norm(np.diff(points, axis=1), axis=-1)
        self.directions = normalised(np.diff(points, axis=1))
        self.leg_length = float(self.lengths[:2].sum(axis=1).mean())
        self.folded_length = _folded_length(model, data, self.limbs[0])
        """The distance from hip to ankle when the knee is bent almost as far as it goes, in m."""
        ankle = set(joints_above(model, self.feet[0])) - set(joints_above(model, self.limbs[0, 1]))
        rolling = [joint for joint in ankle if abs(data.xaxis[joint, 0]) > 0.5]
        self.ankle_roll = float(np.abs(model.jnt_range[rolling]).min(axis=1).sum())
        """How far an ankle rolls to either side, in rad."""
        self.com = data.subtree_com[model.body(description.root).id].copy()
        self.foot_pos = data.xpos[self.feet]
        self.ankle_offsets = points[:2, 2] - self.foot_pos
        self.rest_quat = data.xquat[[self.anchor, *self.feet]]
        self.soles = np.array([_sole(model, data, foot) for foot in self.feet])
        """(2, 4, 3): the corners of each sole from its foot's origin, when flat and facing +x."""

        site.pos = self.hips - data.qpos[:3]
        self.model = spec.compile()

    def sole_height(self, foot_pos: Array, foot_quat: Array) -> Array:
        """(frames, 2): of each foot's lowest corner."""
        corners = rotation.rotate(foot_quat[:, :, None], self.soles)
        return foot_pos[..., 2] + corners[..., 2].min(axis=-1)

    def from_rest(self, link_quat: Array) -> Array:
        """Return the feet's orientations (frames, 2, 4) from flat, given those of their links."""
        return rotation.multiply(link_quat, rotation.inverse(self.rest_quat[1:]))

    def within_reach(
        self, hips: Array, pelvis_quat: Array, feet: Array, foot_quat: Array, grip: Array
    ) -> tuple[Array, Array]:
        """Hips and feet, where a leg would be too short: the hips sink smoothly towards a planted
        foot, and a foot in the air is drawn in.
        """
        reach = REACH * self.leg_length
        ankles = feet + rotation.rotate(foot_quat, self.ankle_offsets)
        legs = hips[:, None] + rotation.rotate(pelvis_quat[:, None], self.hip_offsets) - ankles
        allowed = np.sqrt(np.maximum(reach**2 - (legs[..., :2] ** 2).sum(axis=-1), 0.0))
        excess = (grip * np.maximum(legs[..., 2] - allowed, 0.0)).max(axis=1)
        drop = smoothed(ndimage.maximum_filter1d(excess, 3 * CROUCH_FRAMES + 1), CROUCH_FRAMES)
        sinking = drop[:, None] * rotation.DOWN
        legs += sinking[:, None]
        beyond = np.maximum(np.linalg.norm(legs, axis=-1) - reach, 0.0) * (1.0 - grip)
        return hips + sinking, feet + beyond[..., None] * normalised(legs)


def _folded_length(model: mujoco.MjModel, standing: mujoco.MjData, leg: Array) -> float:
    data, knee = mujoco.MjData(model), model.body_jntadr[leg[1]]
    data.qpos = standing.qpos
    limit = max(model.jnt_range[knee], key=abs)
    data.qpos[model.jnt_qposadr[knee]] = limit - np.copysign(FOLD_MARGIN_RAD, limit)
    mujoco.mj_kinematics(model, data)
    return float(np.linalg.norm(data.xpos[leg[2]] - data.xpos[leg[0]]))


def _sole(model: mujoco.MjModel, data: mujoco.MjData, foot: int) -> Array:
    box = collision_box(model, data, foot)
    if box is None:
        raise InputError(f"the foot {model.body(foot).name} has no collision geom")
    low, high = box
    corners = [[x, y, 0.0] for x in (low[0], high[0]) for y in (low[1], high[1])]
    return np.array(corners) - data.xpos[foot]
