"""Finds a model's mesh files, and replaces the collision shapes that MuJoCo cannot read.

A collision mesh may be absent, or be a `.dae` or a text STL. It is then replaced by a binary STL or
an OBJ of the same name, or else by a box with the link's inertia.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

import mujoco
import numpy as np

from tendon_wbc.drafting.findings import Findings
from tendon_wbc.errors import InputError
from tendon_wbc.math import rotation
from tendon_wbc.robot.geometry import inertia_tensor
from tendon_wbc.robot.mjcf_scene import can_collide, paired_geoms

READABLE_SUFFIXES = (".stl", ".STL", ".obj", ".OBJ")
SEARCHED_PARENTS = 4
"""How many folders above a URDF may be the root of its ROS package."""
MIN_HALF_SIZE_M = 0.005


def locate_urdf_meshes(spec: mujoco.MjSpec, urdf: Path) -> None:
    """Point each mesh at a file that MuJoCo can read, if there is one, below one `meshdir`."""
    located = {}
    for mesh in spec.meshes:
        files = _candidates(mesh.file, urdf.resolve().parent, spec.meshdir)
        if file := next((file for file in files if _is_readable(file)), None):
            located[mesh.name] = file.resolve()
    folder = os.path.commonpath([file.parent for file in located.values()] or [urdf.resolve()])
    spec.meshdir = folder if located else ""
    for mesh in spec.meshes:
        mesh.file = os.path.relpath(located[mesh.name], folder) if mesh.name in located else ""


def _candidates(address: str, folder: Path, meshdir: str) -> Iterator[Path]:
    """Yield the files that a URDF's address may mean, and those of the same name in our formats.

    A package's folder is seldom named after the package once it has been downloaded.
    """
    address = unquote(address.removeprefix("file://")).replace("\\", "/")
    package, inside = "", address
    if match := re.fullmatch(r"(?:package://|model://|\$\(find )([^/)]+)\)?/(.*)", address):
        package, inside = match.groups()
    if not Path(inside).name:
        return
    roots = [folder / meshdir, folder, *folder.parents[:SEARCHED_PARENTS]]
    files = [root / each / inside for root in roots for each in (package, "")]
    for variable, below in (("ROS_PACKAGE_PATH", ""), ("AMENT_PREFIX_PATH", "share")):
        prefixes = filter(None, os.environ.get(variable, "").split(os.pathsep))
        files += [Path(prefix, below, package, inside) for prefix in prefixes]
    files += [folder / each / Path(inside).name for each in (meshdir, "meshes")]
    for file in files:
        yield from (file.with_suffix(suffix) for suffix in READABLE_SUFFIXES)


def _is_readable(file: Path) -> bool:
    """Return whether MuJoCo reads this mesh. It refuses an STL that is text, or very large."""
    if not file.is_file():
        return False
    spec = mujoco.MjSpec()
    spec.add_mesh(name="mesh", file=str(file))
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname="mesh")
    try:
        spec.compile()
    except ValueError:
        return False
    return True


def replace_absent_meshes(spec: mujoco.MjSpec, path: Path, findings: Findings) -> bool:
    """Delete the meshes that have no file, and give a box to each link that collided by one.

    Return whether the robot's physics changed, so that the file itself can no longer be used.
    """
    absent = {
        mesh.name or Path(mesh.file).stem: mesh
        for mesh in spec.meshes
        if not len(mesh.uservert) and not (path.parent / spec.meshdir / mesh.file).is_file()
    }
    paired = paired_geoms(spec)
    boxed: list[mujoco.MjsBody] = []
    for geom in [geom for geom in spec.geoms if geom.meshname in absent]:
        body = geom.parent
        collides = can_collide(geom, paired)
        if geom.density and not body.explicitinertial and body != spec.worldbody:
            raise InputError(
                f"{path}: the mesh {geom.meshname} is missing or unreadable, and {body.name} "
                "states no inertia of its own; supply the mesh as a binary STL or an OBJ"
            )
        if collides and body.explicitinertial and (body not in boxed or geom.name in paired):
            _make_inertia_box(geom)
            boxed.append(body)
        else:
            spec.delete(geom)
    for mesh in absent.values():
        spec.delete(mesh)
    if boxed:
        findings.notes.append(
            "no binary STL or OBJ was found for the collision meshes of "
            f"{', '.join(dict.fromkeys(body.name for body in boxed))}; each link is now a box "
            "of the same inertia, so the collision check and any soles are only rough"
        )
    return bool(boxed)


def add_shapes_if_none(spec: mujoco.MjSpec, findings: Findings) -> bool:
    """Give every link a box if none has a collision shape. Return whether any was added."""
    links = spec.bodies[1:]
    geoms = [geom for link in links for geom in link.geoms]
    if spec.pairs or any(geom.contype or geom.conaffinity for geom in geoms):
        return False
    massive = [link for link in links if link.explicitinertial and link.mass > 0.0]
    for link in massive:
        _make_inertia_box(link.add_geom(contype=1, conaffinity=1))
    if massive:
        findings.notes.append(
            "the file has no collision shapes; each link is now a box of the same inertia, so "
            "the collision check and any soles are only rough"
        )
    return bool(massive)


def _make_inertia_box(geom: mujoco.MjsGeom) -> None:
    """Make a geom the uniform box that has the mass and the inertia of its body."""
    body = geom.parent
    moments, quat = np.array(body.inertia), np.array(body.iquat)
    if np.isfinite(body.fullinertia[0]):
        principal_quat = np.zeros(4)
        mujoco.mju_eig3(moments, np.zeros(9), principal_quat, inertia_tensor(body).ravel())
        quat = rotation.multiply(quat, principal_quat)
    squared_half_sizes = 1.5 * (moments.sum() - 2.0 * moments) / max(body.mass, 1e-9)
    geom.type, geom.meshname = mujoco.mjtGeom.mjGEOM_BOX, ""
    geom.size = np.sqrt(np.maximum(squared_half_sizes, MIN_HALF_SIZE_M**2))
    geom.pos, geom.quat = body.ipos, quat
    geom.alt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT
