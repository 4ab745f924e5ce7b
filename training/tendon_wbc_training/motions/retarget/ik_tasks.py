"""The terms that the inverse kinematics minimises, and their costs.

A cost is the weight of an error, per m or per rad. The limbs' directions have the weight 1.
A joint's coasting pose is where it would be if it kept most of its velocity.
"""

import mink
import mujoco
import numpy as np

from tendon_wbc.math import rotation
from tendon_wbc.signals import Array
from tendon_wbc_training.motions.retarget.ik_targets import IkTargets
from tendon_wbc_training.motions.retarget.proportions import HIPS_SITE, RobotProportions

HIPS_COST = 50.0
PELVIS_COST = 0.6
CHEST_COST = 1.5
COM_COST = 60.0
HEIGHT_COST = 40.0
"""The cost of the hips' height, where the centre of mass decides their place over the floor."""
INERTIA_COST = 0.4
"""The cost of a joint's distance from where it would coast to."""
SWING_COST = np.array([6.0, 0.5])
PLANTED_COST = np.array([300.0, 60.0])
"""The costs of a foot's position and of its orientation."""


class IkTasks:
    """The mink tasks that follow one clip's targets, and are set to one frame at a time."""

    def __init__(self, proportions: RobotProportions, targets: IkTargets) -> None:
        self._targets = targets
        self._joints = proportions.joint_qpos_ids
        self._link_poses = _link_poses(proportions, targets)
        foot_costs = SWING_COST * (PLANTED_COST / SWING_COST) ** targets.contact_weight[..., None]
        self._foot_costs = np.repeat(foot_costs, 3, axis=-1)

        follows_com = targets.com is not None
        hips_cost = [0.0, 0.0, HEIGHT_COST] if follows_com else HIPS_COST
        self._foot_tasks = [mink.FrameTask(foot, "body", 1.0, 1.0) for foot in proportions.foot_ids]
        self._link_tasks = [
            mink.FrameTask(HIPS_SITE, "site", hips_cost, PELVIS_COST),
            mink.FrameTask(proportions.anchor_id, "body", 0.0, CHEST_COST),
            *self._foot_tasks,
        ]
        self._direction_task = _LimbDirectionTask(proportions, leg_cost=0.0 if follows_com else 1.0)
        self._posture_task = mink.PostureTask(proportions.model, INERTIA_COST)
        self._posture = targets.posture
        self._posture_share = 0.0
        self._com_task = mink.ComTask([COM_COST, COM_COST, 0.0])
        self.mink_tasks = [*self._link_tasks, self._direction_task, self._posture_task]
        if follows_com:
            self.mink_tasks.append(self._com_task)

    def set_posture(self, posture: Array, cost: float) -> None:
        """Pull the joints towards `posture` (frames, joints), as well as towards coasting.

        The two quadratic costs are merged into one task, whose target lies between the two poses.
        """
        self._posture = posture
        self._posture_share = cost**2 / (cost**2 + INERTIA_COST**2)
        self._posture_task.set_cost(np.hypot(cost, INERTIA_COST))

    def set_coasting_pose(self, frame: int, coasting_qpos: Array) -> None:
        """Aim the posture task between the frame's posture and where the joints would coast to."""
        target = coasting_qpos.copy()
        target[self._joints] += self._posture_share * (self._posture[frame] - target[self._joints])
        self._posture_task.set_target(target)

    def set_frame(self, frame: int, configuration: mink.Configuration) -> None:
        """Aim every other task at a frame's targets."""
        link_poses = self._link_poses[frame]
        if self._targets.com is not None:
            self._com_task.set_target(self._targets.com[frame])
            # mink weighs errors along the link's own axes, which tilt. To weigh only the height,
            # the horizontal target is put where the hips are now.
            link_poses[0, 4:6] = configuration.data.site(HIPS_SITE).xpos[:2]
        for task, pose in zip(self._link_tasks, link_poses, strict=True):
            task.set_target(mink.SE3(wxyz_xyz=pose))
        for task, cost in zip(self._foot_tasks, self._foot_costs[frame], strict=True):
            task.cost = cost
        self._direction_task.target = self._targets.limb_directions[frame]


def _link_poses(proportions: RobotProportions, targets: IkTargets) -> Array:
    """Return the poses (frames, 4, 7) of hips, anchor and both feet, as wxyz and then xyz."""
    quats = np.concatenate([targets.chest_quat[:, None], targets.foot_quat], axis=1)
    poses = np.zeros((len(quats), 4, 7))
    poses[:, 0] = np.c_[targets.pelvis_quat, targets.hips_pos]
    poses[:, 1:, :4] = rotation.multiply(quats, proportions.rest_quat)
    poses[:, 2:, 4:] = targets.foot_pos
    return poses


class _LimbDirectionTask(mink.Task):
    """Points each of the eight limb segments along its unit vector in `target`, (4, 2, 3)."""

    def __init__(self, proportions: RobotProportions, leg_cost: float) -> None:
        super().__init__(cost=np.repeat([leg_cost, 1.0], 12))
        self._limb_ids = proportions.limb_ids
        self._lengths = proportions.segment_lengths[..., None]
        self._jacobians = np.zeros((4, 3, 3, proportions.model.nv))
        views = self._jacobians.reshape(12, 3, -1)
        self._jacobians_and_bodies = list(zip(views, self._limb_ids.flat, strict=True))
        self.target = proportions.limb_directions

    def compute_error(self, configuration: mink.Configuration) -> Array:
        points = configuration.data.xpos[self._limb_ids]
        return ((points[:, 1:] - points[:, :-1]) / self._lengths - self.target).ravel()

    def compute_jacobian(self, configuration: mink.Configuration) -> Array:
        for jacobian, body in self._jacobians_and_bodies:
            mujoco.mj_jacBody(configuration.model, configuration.data, jacobian, None, body)
        segment_jacobians = self._jacobians[:, 1:] - self._jacobians[:, :-1]
        return (segment_jacobians / self._lengths[..., None]).reshape(24, -1)
