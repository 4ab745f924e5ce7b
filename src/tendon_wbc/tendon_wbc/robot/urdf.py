"""A URDF made from a robot's MJCF, and the transforms between its links.

Each MuJoCo body becomes a link of the same name and frame. URDF allows one joint per link, at the
link's origin. So a joint that lies elsewhere, or that another follows in the same body, gets an
empty link of its own, JOINT_frame.

The URDF has the joints, their limits and the visible shapes, but no inertias or collision shapes.
STL and OBJ meshes are named by their paths on this machine. Ellipsoids and other meshes are drawn
as boxes.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Self
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import mujoco
import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.math import rotation
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.mjcf import load_spec
from tendon_wbc.signals import Array

Rgba = tuple[float, float, float, float]

FIRST_HIDDEN_GROUP = 3
"""MuJoCo's viewer hides the geoms of this group and higher ones, which are usually for contact."""
URDF_MESH_SUFFIXES = (".stl", ".obj")
_NO_AXIS = np.zeros(3)


@dataclass(frozen=True)
class Pose:
    """A frame's position (3,) in m and its orientation (4,; wxyz) in another frame."""

    pos: Array = field(default_factory=lambda: np.zeros(3))
    quat: Array = field(default_factory=lambda: rotation.IDENTITY)

    def compose(self, inner: "Pose") -> Self:
        """Return the pose of a frame that has the pose `inner` in this one."""
        pos = self.pos + rotation.rotate(self.quat, inner.pos)
        return type(self)(pos, rotation.multiply(self.quat, inner.quat))

    def inverse(self) -> Self:
        return type(self)(-rotation.unrotate(self.quat, self.pos), rotation.inverse(self.quat))


class UrdfJoint(NamedTuple):
    """A joint as URDF has it: `origin` is the child's pose in the parent at a position of 0."""

    name: str
    type: Literal["revolute", "fixed"]
    parent: str
    child: str
    origin: Pose
    axis: Array = _NO_AXIS


class _Visual(NamedTuple):
    """One of URDF's shapes, with the attributes of its XML element."""

    shape: str
    attributes: dict[str, str]
    pose: Pose


class Urdf:
    """A robot's links, joints and visible shapes. It has no inertias and no collision shapes.

    Attributes:
        root: The name of the link at the top of the tree, which floats. For a fixed base it is
            `mount`, which stands for the MJCF's world.
        moving: The joints of `Robot.joints`, in that order.
        fixed: All other joints.
    """

    def __init__(self, robot: Robot) -> None:
        self._robot, self._spec = robot, load_spec(robot)
        self._model = model = self._spec.compile()
        self._taken_names = {model.body(body).name for body in range(model.nbody)}
        self._taken_names.update(robot.joints)
        root = model.body(robot.description.root).id
        # TF has a frame `world` already, and the reference needs a root of its own.
        self.root = self._new_name("mount") if robot.is_fixed else robot.description.root
        self._links = {
            body: model.body(body).name or self._new_name(f"body_{body}")
            for body in np.flatnonzero((model.body_rootid == root) | robot.is_fixed).tolist()
        }
        self._links[root] = self.root
        joints = [joint for body in self._links if body != root for joint in self._joints_to(body)]
        by_name = {joint.name: joint for joint in joints}
        if outside := [name for name in robot.joints if name not in by_name]:
            raise InputError(f"{robot.mjcf()}: {', '.join(outside)} must lie below {self.root}")
        self.moving = [by_name[name] for name in robot.joints]
        self.fixed = [joint for joint in joints if joint.type == "fixed"]

        self._origin_pos = np.array([joint.origin.pos for joint in self.moving])
        self._origin_quat = np.array([joint.origin.quat for joint in self.moving])
        self._axes = np.array([joint.axis for joint in self.moving])

    def child_poses(self, joint_pos: Array) -> tuple[Array, Array]:
        """Return each moving joint's child in its parent, as (joints, 3) and (joints, 4)."""
        turns = rotation.from_vector(self._axes * joint_pos[:, None])
        return self._origin_pos, rotation.multiply(self._origin_quat, turns)

    def xml(self, prefix: str = "", colour: Rgba | None = None) -> str:
        """Return the URDF. `prefix` begins each link's name, and `colour` replaces all others."""
        document = Element("robot", name=self._robot.name)
        body_of_link = {name: body for body, name in self._links.items()}
        joints = [*self.moving, *self.fixed]
        for name in [self.root, *(joint.child for joint in joints)]:
            link = SubElement(document, "link", name=prefix + name)
            if name in body_of_link:
                self._add_visuals(link, body_of_link[name], colour)
        for joint in joints:
            self._add_joint(document, joint, prefix)
        ElementTree.indent(document)
        return ElementTree.tostring(document, encoding="unicode")

    def _joints_to(self, body: int) -> Iterator[UrdfJoint]:
        """Yield the joints that lead from a body's parent to the body.

        MuJoCo applies a body's joints in order, each at its own `pos`, and by its position less
        its `ref`. `to_body` is the pose of the body, as moved so far, in the link `parent`.
        """
        model, link = self._model, self._links[body]
        parent = self._links[model.body_parentid[body]]
        to_body = Pose(model.body_pos[body], model.body_quat[body])
        joints = np.flatnonzero(model.jnt_bodyid == body).tolist()
        for index in joints:
            joint = model.joint(index)
            origin = to_body.compose(
                Pose(joint.pos, rotation.from_vector(-joint.axis * joint.qpos0))
            )
            is_at_body = index == joints[-1] and not joint.pos.any()
            child = link if is_at_body else self._new_name(f"{joint.name}_frame")
            yield UrdfJoint(joint.name, "revolute", parent, child, origin, joint.axis)
            parent, to_body = child, Pose(-joint.pos)
        if parent != link:
            yield UrdfJoint(self._new_name(f"{link}_fixed"), "fixed", parent, link, to_body)

    def _new_name(self, name: str) -> str:
        """Return this name, lengthened until no link or joint has it."""
        while name in self._taken_names:
            name += "_"
        self._taken_names.add(name)
        return name

    def _add_joint(self, document: Element, joint: UrdfJoint, prefix: str) -> None:
        element = SubElement(document, "joint", name=joint.name, type=joint.type)
        SubElement(element, "parent", link=prefix + joint.parent)
        SubElement(element, "child", link=prefix + joint.child)
        _add_origin(element, joint.origin)
        if joint.type != "fixed":
            robot, index = self._robot, self._robot.joint_index(joint.name)
            SubElement(element, "axis", xyz=_numbers(*joint.axis))
            SubElement(
                element,
                "limit",
                lower=_numbers(robot.limits[0, index]),
                upper=_numbers(robot.limits[1, index]),
                effort=_numbers(robot.torque[index]),
                velocity=_numbers(robot.speed[index]),
            )

    def _add_visuals(self, link: Element, body: int, colour: Rgba | None) -> None:
        """Add the geoms that MuJoCo's viewer shows, or the hidden ones if the body has no other."""
        model = self._model
        geoms = np.flatnonzero(model.geom_bodyid == body).tolist()
        geoms = [geom for geom in geoms if self._rgba(geom)[3] > 0]
        shown = [geom for geom in geoms if model.geom_group[geom] < FIRST_HIDDEN_GROUP]
        for geom in shown or geoms:
            rgba = _numbers(*np.round(colour or self._rgba(geom), 4))
            for shape, attributes, pose in self._visuals(geom):
                visual = SubElement(link, "visual")
                _add_origin(visual, pose)
                SubElement(SubElement(visual, "geometry"), shape, attributes)
                # URDF readers merge materials that have the same name, so the name has the colour.
                material = SubElement(visual, "material", name=f"rgba_{rgba.replace(' ', '_')}")
                SubElement(material, "color", rgba=rgba)

    def _rgba(self, geom: int) -> Array:
        model, material = self._model, self._model.geom_matid[geom]
        return (model.mat_rgba[material] if material >= 0 else model.geom_rgba[geom]).astype(float)

    def _visuals(self, geom: int) -> list[_Visual]:
        """Return the shapes that draw a geom. One that URDF cannot express is drawn as a box."""
        model = self._model
        kind, (radius, half_length, _) = model.geom_type[geom], model.geom_size[geom]
        pose = Pose(model.geom_pos[geom], model.geom_quat[geom])
        sphere = {"radius": _numbers(radius)}
        cylinder = _Visual("cylinder", sphere | {"length": _numbers(2 * half_length)}, pose)
        if kind == mujoco.mjtGeom.mjGEOM_SPHERE:
            return [_Visual("sphere", sphere, pose)]
        if kind == mujoco.mjtGeom.mjGEOM_CYLINDER:
            return [cylinder]
        if kind == mujoco.mjtGeom.mjGEOM_CAPSULE:
            ends = (Pose(np.array([0.0, 0.0, z])) for z in (-half_length, half_length))
            return [cylinder, *(_Visual("sphere", sphere, pose.compose(end)) for end in ends)]
        if kind == mujoco.mjtGeom.mjGEOM_MESH and (mesh := self._mesh_visual(geom, pose)):
            return [mesh]
        centre, half_sizes = model.geom_aabb[geom].reshape(2, 3)
        return [_Visual("box", {"size": _numbers(*2 * half_sizes)}, pose.compose(Pose(centre)))]

    def _mesh_visual(self, geom: int, pose: Pose) -> _Visual | None:
        """Return a geom's mesh, if it is a file that URDF's readers can draw as it is."""
        model, index = self._model, self._model.geom_dataid[geom]
        mesh = self._spec.meshes[index]
        is_moved = mesh.refpos.any() or mesh.refquat[1:].any()
        if Path(mesh.file).suffix.lower() not in URDF_MESH_SUFFIXES or is_moved:
            return None
        path = (self._robot.mjcf().parent / self._spec.meshdir / mesh.file).resolve()
        # MuJoCo centres a mesh on its axes of inertia, and moves the geom to make up for that.
        centred = Pose(model.mesh_pos[index], model.mesh_quat[index])
        attributes = {"filename": path.as_uri(), "scale": _numbers(*mesh.scale)}
        return _Visual("mesh", attributes, pose.compose(centred.inverse()))


def _add_origin(element: Element, pose: Pose) -> None:
    SubElement(element, "origin", xyz=_numbers(*pose.pos), rpy=_numbers(*_rpy(pose.quat)))


def _rpy(quat: Array) -> tuple[float, float, float]:
    """Return the roll, pitch and yaw of a rotation.

    Unlike `rotation.euler`, this holds at a pitch of ±90°, where many joints and capsules lie.
    """
    w, x, y, z = quat.tolist()
    half_sum, half_difference = math.atan2(x + z, w - y), math.atan2(x - z, w + y)
    pitch = 2 * math.atan2(math.hypot(x - z, w + y), math.hypot(x + z, w - y)) - math.pi / 2
    return half_sum + half_difference, pitch, half_sum - half_difference


def _numbers(*values: float) -> str:
    """Return the values as the text of an XML attribute. Adding zero turns -0 into 0."""
    return " ".join(f"{round(float(value), 12) + 0.0:.12g}" for value in values)
