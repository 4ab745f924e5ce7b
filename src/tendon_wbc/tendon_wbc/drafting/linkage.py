"""The chosen joints of a compiled model, which can be posed and measured."""

import copy

import mujoco
import numpy as np

from tendon_wbc.drafting.findings import Findings
from tendon_wbc.math import rotation
from tendon_wbc.robot.geometry import joints_above
from tendon_wbc.signals import Array

LOAD_POSES = 100
"""How many random poses are searched for each joint's greatest load."""
FULL_TURN_RAD = 6.2831
"""2π rounded down, so that a limit of four decimals still lies within one turn."""


class Linkage:
    """A copy of a model, with its root held still. A joint is an index into `names`.

    Attributes:
        ids, bodies, qpos_index, dofs: Each joint's addresses in the model, (joints,).
        parents: For each joint, the nearest one that carries it, or -1.
        root: The child of the world that carries the first joint.
        limits: The low and high ends (2, joints) of the ranges, in rad.
        zero: The angles at which the file draws the robot.
    """

    def __init__(self, model: mujoco.MjModel, joints: list[int], findings: Findings) -> None:
        self.model = model = copy.copy(model)
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT
        self.data = mujoco.MjData(model)
        self.ids = np.array(joints)
        self.names: list[str] = [model.joint(joint).name for joint in joints]
        self.bodies: list[int] = model.jnt_bodyid[joints].tolist()
        self.qpos_index, self.dofs = model.jnt_qposadr[joints], model.jnt_dofadr[joints]
        self.root = int(model.body_rootid[self.bodies[0]])
        self.zero: Array = model.qpos0[self.qpos_index]
        self.parents = []
        for joint, body in zip(joints, self.bodies, strict=True):
            above = [each for each in joints_above(model, body) if each < joint and each in joints]
            self.parents.append(joints.index(max(above)) if above else -1)
        self.limits = self._limits(findings)
        self.set_pose(self.zero)

    def _limits(self, findings: Findings) -> Array:
        limits = self.model.jnt_range[self.ids].T.copy()
        for joint, name in enumerate(self.names):
            if not self.model.jnt_limited[self.ids[joint]]:
                limits[:, joint] = -np.pi, np.pi
                how = "half a turn each way, since the file has none and a cable cannot wind on"
                findings.guess("joints", name, "limits", how=how)
            elif np.abs(limits[:, joint]).max() > 2.0 * np.pi + 1e-3:
                findings.guess("joints", name, "limits", how="the file's, cut to one turn each way")
        return np.clip(limits, -FULL_TURN_RAD, FULL_TURN_RAD).round(4)

    @property
    def has_free_joint(self) -> bool:
        root = self.model.body(self.root)
        return bool(root.jntnum[0]) and (
            self.model.jnt_type[root.jntadr[0]] == mujoco.mjtJoint.mjJNT_FREE
        )

    def stand_upright(self) -> None:
        """Turn the root to the world's axes, as a floating robot has it when it stands."""
        self.model.body_quat[self.root] = rotation.IDENTITY
        if self.has_free_joint:
            start = self.model.jnt_qposadr[self.model.body_jntadr[self.root]]
            self.data.qpos[start + 3 : start + 7] = rotation.IDENTITY
        self.set_pose(self.zero)

    def set_pose(self, joint_pos: Array) -> None:
        """Compute the positions of links, joints and centres of mass in `data`."""
        self.data.qpos[self.qpos_index] = joint_pos
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_comPos(self.model, self.data)

    @property
    def pivots(self) -> Array:
        """Each joint's position (joints, 3) in the last pose, from the root, in m."""
        return self.data.xanchor[self.ids] - self.data.xpos[self.root]

    @property
    def axes(self) -> Array:
        """Each joint's axis (joints, 3) in the last pose."""
        return self.data.xaxis[self.ids]

    def tip(self, joint: int) -> Array:
        """Return the far end (3,) of what a joint moves, in m from the root.

        It is estimated to lie twice as far from the joint as the centre of that mass does.
        """
        com = self.data.subtree_com[self.bodies[joint]] - self.data.xpos[self.root]
        return 2.0 * com - self.pivots[joint]

    def branches(self) -> list[list[int]]:
        """Return the tree of joints as serial chains, which end wherever it forks."""
        branches: list[list[int]] = []
        for joint, parent in enumerate(self.parents):
            if parent >= 0 and self.parents.count(parent) == 1:
                next(branch for branch in branches if branch[-1] == parent).append(joint)
            else:
                branches.append([joint])
        return branches

    def greatest_loads(self) -> tuple[Array, Array]:
        """Return each joint's greatest inertia (kg·m²) and gravity torque (N·m) in random poses."""
        model, data = self.model, self.data
        inertia, gravity = np.zeros((2, len(self.names)))
        unit_speeds, momentum = np.eye(model.nv), np.zeros(model.nv)
        low, high = self.limits
        for joint_pos in np.random.default_rng(0).uniform(low, high, (LOAD_POSES, len(low))):
            data.qpos[self.qpos_index] = joint_pos
            mujoco.mj_forward(model, data)
            gravity = np.maximum(gravity, np.abs(data.qfrc_bias[self.dofs]))
            for joint, dof in enumerate(self.dofs):
                mujoco.mj_mulM(model, data, momentum, unit_speeds[dof])
                inertia[joint] = max(inertia[joint], momentum[dof])
        return inertia, gravity
