"""Differentiable forward kinematics with velocities, for any free root and tree of hinges.

Each joint has a frame at its pivot. Only the frames' orientations are found in sequence, one level
of the tree at a time. Any point of the robot is then a fixed linear combination of the columns of
their rotation matrices, so all positions take one matrix product and all velocities another.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import mujoco
import numpy as np
import torch
from torch import Tensor

from tendon_wbc.math import quaternion, rotation
from tendon_wbc.math.arrays import cross
from tendon_wbc.signals import Array
from tendon_wbc_training.tracking.task.state import RobotState
from tendon_wbc_training.tracking.tensors import as_tensor

Point = Sequence[tuple[int, Array, float]]
"""A weighted mean of points on bodies, each as (body id, position in the body, weight)."""
ROOT = -1


class BodyMotion(NamedTuple):
    """The bodies and the points that were asked for, each (robots, bodies or points, 3 or 4)."""

    pos_w: Tensor
    quat_w: Tensor
    lin_vel_w: Tensor
    ang_vel_w: Tensor
    point_pos_w: Tensor
    point_vel_w: Tensor


@dataclass(frozen=True)
class _Mount:
    """A pose that is fixed in the frame of a joint, or in the root's."""

    joint: int
    pos: Array
    quat: Array

    def at(self, pos: Array, quat: Array = rotation.IDENTITY) -> "_Mount":
        moved = self.pos + rotation.rotate(self.quat, pos)
        return _Mount(self.joint, moved, rotation.multiply(self.quat, quat))


class BatchKinematics:
    """Computes the motion of chosen bodies and points, using only the joints that move them.

    The joints are laid out in a grid, with a column for each chain from the root to a tip and a row
    for each level. The first row is the root. Short chains are padded with joints that never turn.
    """

    def __init__(
        self,
        model: mujoco.MjModel,
        joints: Sequence[str],
        bodies: Sequence[int],
        points: Sequence[Point],
        device: str,
    ) -> None:
        """`joints` names the joints in the order of the states that will be given."""
        body_mounts, joint_mounts = _mounts(model)
        points = [*([(body, np.zeros(3), 1.0)] for body in bodies), *points]
        needed = {body_mounts[body].joint for point in points for body, _, _ in point}
        chains = _chains(needed, joint_mounts)
        levels, self._chains, self._bodies = max(map(len, chains)), len(chains), len(bodies)
        cells = levels * len(chains)
        order = {model.joint(name).id: index for index, name in enumerate(joints)}

        # A cell is one entry of the grid. `half_angle` maps joint angles to the cells' half angles,
        # and `spin` maps the root's and the joints' speeds to their relative angular velocities.
        cell_of = {ROOT: 0}
        half_angle, half_offset = np.zeros((cells, len(joints))), np.zeros((cells, 1))
        spin = np.zeros((3, cells, 3 + len(joints)))
        spin[:, : len(chains), :3] = np.eye(3)[:, None]
        products = np.zeros((cells, 2, 4, 4))
        products[:, 0] = np.eye(4)
        for column, chain in enumerate(chains):
            for level, joint in enumerate(chain[1:], 1):
                cell = level * len(chains) + column
                cell_of.setdefault(joint, cell)
                half_angle[cell, order[joint]] = 0.5
                half_offset[cell] = 0.5 * model.qpos0[model.jnt_qposadr[joint]]
                spin[:, cell, 3 + order[joint]] = axis = model.jnt_axis[joint]
                # The joint's quaternion is cos(angle / 2) · parts[0] + sin(angle / 2) · parts[1].
                fixed = joint_mounts[joint].quat
                parts = fixed, rotation.multiply(fixed, np.r_[0.0, axis])
                products[cell] = [_right_product(part) for part in parts]

        # A point's offset from the root is a sum of vectors, each fixed in one cell's frame.
        point_vectors = np.zeros((len(points), 3, cells))
        for vectors, point in zip(point_vectors, points, strict=True):
            for body, pos, weight in point:
                mount = body_mounts[body].at(pos)
                vectors[:, cell_of[mount.joint]] += weight * mount.pos
                while mount.joint != ROOT:
                    mount = joint_mounts[mount.joint]
                    vectors[:, cell_of[mount.joint]] += weight * mount.pos
        # This sums the relative angular velocities along a chain, from the root down to each cell.
        above = np.kron(np.tri(levels), np.eye(len(chains)))
        # `mounting` maps the cells' quaternions to those of the bodies that are fixed in them.
        mounting = np.zeros((4, len(bodies), 4, cells))
        body_cells = [cell_of[body_mounts[body].joint] for body in bodies]
        for number, (body, cell) in enumerate(zip(bodies, body_cells, strict=True)):
            mounting[:, number, :, cell] = _right_product(body_mounts[body].quat)

        by_level = products.reshape(levels, len(chains), 2, 4, 4, 1).transpose(0, 2, 3, 4, 1, 5)
        self._products = as_tensor(by_level, device)
        self._half_angle = as_tensor(half_angle, device)
        self._half_offset = as_tensor(half_offset, device)
        self._spin = as_tensor(spin.reshape(3 * cells, -1), device)
        self._above = as_tensor(np.concatenate([above, above[body_cells]]), device)
        self._point_vectors = as_tensor(point_vectors.reshape(len(points), -1), device)
        self._mounting = as_tensor(mounting.reshape(4 * len(bodies), -1), device)

    def __call__(self, state: RobotState) -> BodyMotion:
        robots, cells = len(state.joint_pos), len(self._half_angle)
        quat = self._orientations(state)
        rows = [torch.stack(list(row)) for row in quaternion.matrix(quat.unbind())]

        speeds = torch.cat([state.root_ang_vel_b.T, state.joint_vel.T])
        relative_b = (self._spin @ speeds).view(3, cells, robots)
        relative_w = torch.stack([(row * relative_b).sum(0) for row in rows])
        spin_w, body_spin_w = (self._above @ relative_w).split([cells, self._bodies], dim=1)
        rates = cross(spin_w.unbind(), rows)

        offsets = self._point_vectors @ torch.stack([*rows, *rates]).view(6, 3 * cells, robots)
        origin = torch.cat([state.root_pos_w.T, state.root_lin_vel_w.T])
        sizes = [self._bodies, len(self._point_vectors) - self._bodies]
        of_bodies, of_points = (origin[:, None] + offsets).split(sizes, dim=1)
        body_quat = (self._mounting @ quat.view(4 * cells, robots)).view(4, self._bodies, robots)
        pos, lin_vel = of_bodies.split(3)
        parts = (pos, body_quat, lin_vel, body_spin_w, *of_points.split(3))
        return BodyMotion(*(part.permute(2, 1, 0) for part in parts))

    def _orientations(self, state: RobotState) -> Tensor:
        """Return every cell's orientation in the world, (4, cells, robots)."""
        robots = len(state.joint_pos)
        half = self._half_angle @ state.joint_pos.T - self._half_offset
        trigonometry = torch.stack([half.cos(), half.sin()]).view(2, -1, self._chains, robots)
        quats = [state.root_quat_w.T[:, None].expand(4, self._chains, robots)]
        for level, cos_sin in enumerate(trigonometry.unbind(1)[1:], 1):
            parent_times_parts = (self._products[level] * quats[-1]).sum(2)
            quats.append((parent_times_parts * cos_sin[:, None]).sum(0))
        return torch.cat(quats, dim=1)


def centre_of_mass(model: mujoco.MjModel) -> Point:
    """Return the whole robot's centre of mass, as a point whose motion can be asked for."""
    shares = model.body_mass / model.body_mass.sum()
    return [(body, model.body_ipos[body], share) for body, share in enumerate(shares) if share]


def _right_product(quat: Array) -> Array:
    """Return the matrix that multiplies another quaternion by this one from the right."""
    return rotation.multiply(np.eye(4), quat).T


def _mounts(model: mujoco.MjModel) -> tuple[dict[int, _Mount], dict[int, _Mount]]:
    """Return the pose of each body, and of each joint, in the frame of the joint above it."""
    bodies = {0: _Mount(ROOT, np.zeros(3), rotation.IDENTITY)}
    joints = {}
    for body in range(1, model.nbody):
        mount = bodies[model.body_parentid[body]].at(model.body_pos[body], model.body_quat[body])
        for joint in np.flatnonzero(model.jnt_bodyid == body).tolist():
            if model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_FREE:
                mount = bodies[0]
            else:
                joints[joint] = mount.at(model.jnt_pos[joint])
                mount = _Mount(joint, -model.jnt_pos[joint], rotation.IDENTITY)
        bodies[body] = mount
    return bodies, joints


def _chains(needed: set[int], joint_mounts: dict[int, _Mount]) -> list[list[int]]:
    """Return the fewest paths from the root that pass through all the needed joints."""
    chains: list[list[int]] = []
    for joint in sorted(needed, reverse=True):
        if not any(joint in chain for chain in chains):
            chain = [joint]
            while chain[0] != ROOT:
                chain.insert(0, joint_mounts[chain[0]].joint)
            chains.append(chain)
    return chains
