"""The geoms of a robot's model, as convex shapes that are simple to draw."""

from dataclasses import dataclass

import mujoco
import numpy as np

from tendon_wbc.signals import Array

Colour = tuple[float, float, float]
"""Red, green and blue, each from 0 to 1."""

BOX_CORNERS = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
HULL_DIRECTIONS = 200


@dataclass(frozen=True)
class Shape:
    """The convex hull of `points` (n, 3) in a geom's frame, grown by `radius`, in metres.

    One point makes a sphere, and two make a capsule. A box and a mesh have no radius.
    """

    geom: int
    points: Array
    radius: float
    colour: Colour


def robot_shapes(model: mujoco.MjModel) -> list[Shape]:
    """Return a shape for each geom that does not belong to the world."""
    return [_shape(model, geom) for geom in np.flatnonzero(model.geom_bodyid > 0).tolist()]


def _shape(model: mujoco.MjModel, geom: int) -> Shape:
    """Return a geom's shape. A cylinder is drawn as a capsule, and an ellipsoid as a sphere."""
    size, material = model.geom_size[geom], model.geom_matid[geom]
    red, green, blue, _ = model.mat_rgba[material] if material >= 0 else model.geom_rgba[geom]
    colour = (red, green, blue)
    match mujoco.mjtGeom(model.geom_type[geom]):
        case mujoco.mjtGeom.mjGEOM_CAPSULE | mujoco.mjtGeom.mjGEOM_CYLINDER:
            ends = np.outer([-size[1], size[1]], [0.0, 0.0, 1.0])
            return Shape(geom, ends, float(size[0]), colour)
        case mujoco.mjtGeom.mjGEOM_BOX:
            return Shape(geom, BOX_CORNERS * size, 0.0, colour)
        case mujoco.mjtGeom.mjGEOM_MESH:
            return Shape(geom, _outermost_vertices(model, model.geom_dataid[geom]), 0.0, colour)
        case _:
            return Shape(geom, np.zeros((1, 3)), float(size[0]), colour)


def _outermost_vertices(model: mujoco.MjModel, mesh: int) -> Array:
    """Return the vertices (n, 3) that lie furthest in some random directions: a coarse hull."""
    first = model.mesh_vertadr[mesh]
    vertices = model.mesh_vert[first : first + model.mesh_vertnum[mesh]]
    directions = np.random.default_rng(0).normal(size=(3, HULL_DIRECTIONS))
    outermost = (vertices @ directions).argmax(axis=0)
    return vertices[np.unique(outermost)].astype(np.float64)
