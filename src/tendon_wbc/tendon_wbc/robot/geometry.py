"""Queries on a MuJoCo model: its tree of joints, its collision shapes and its inertias."""

from collections.abc import Iterable

import mujoco
import numpy as np
from numpy.typing import NDArray

from tendon_wbc.signals import Array


def collision_geoms(model: mujoco.MjModel) -> NDArray[np.bool_]:
    """Return for each geom whether it is a part of the robot that can collide."""
    return ((model.geom_contype | model.geom_conaffinity) != 0) & (model.geom_bodyid > 0)


def joints_above(model: mujoco.MjModel, body: int) -> list[int]:
    """Return the ids of the joints that carry this body, nearest first, except a free joint."""
    is_not_free = model.jnt_type != mujoco.mjtJoint.mjJNT_FREE
    joints: list[int] = []
    while body:
        joints += np.flatnonzero(is_not_free & (model.jnt_bodyid == body)).tolist()
        body = model.body_parentid[body]
    return joints


def joints_carrying(model: mujoco.MjModel, joints: Iterable[int]) -> set[int]:
    """Return the ids of these joints, and of all the joints between them and the root."""
    return {above for joint in joints for above in joints_above(model, model.jnt_bodyid[joint])}


def joints_between(model: mujoco.MjModel, bodies: Iterable[int]) -> set[int]:
    """Return the ids of the joints that move some of these bodies, but not all."""
    above = [set(joints_above(model, body)) for body in bodies]
    return set.union(*above) - set.intersection(*above) if above else set()


def are_neighbours(model: mujoco.MjModel, first: int, second: int) -> bool:
    """Return whether one body carries the other, with no link between them that can collide."""
    colliding = {0, *model.body_weldid[model.geom_bodyid[collision_geoms(model)]].tolist()}
    upper, lower = sorted(model.body_weldid[[first, second]].tolist())
    parent = model.body_weldid[model.body_parentid[lower]]
    while parent not in colliding:
        parent = model.body_weldid[model.body_parentid[parent]]
    return bool(parent == upper)


def inertia_tensor(body: mujoco.MjsBody) -> Array:
    """Return the inertia matrix (3, 3) of an uncompiled body, from its `fullinertia`."""
    xx, yy, zz, xy, xz, yz = body.fullinertia
    return np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])


def collision_box(model: mujoco.MjModel, data: mujoco.MjData, body: int) -> Array | None:
    """Return the lowest and highest corner (2, 3) of a world-aligned box around a posed body.

    The box holds the collision shapes of the body and of whatever is welded to it. It is None if
    there are none.
    """
    welded = model.body_weldid[model.geom_bodyid] == model.body_weldid[body]
    geoms = np.flatnonzero(collision_geoms(model) & welded)
    if not len(geoms):
        return None
    rotations = data.geom_xmat[geoms].reshape(-1, 3, 3)
    centres = data.geom_xpos[geoms] + (rotations @ model.geom_aabb[geoms, :3, None])[..., 0]
    half_sizes = (np.abs(rotations) @ model.geom_aabb[geoms, 3:, None])[..., 0]
    return np.array([(centres - half_sizes).min(axis=0), (centres + half_sizes).max(axis=0)])
