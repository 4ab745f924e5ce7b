"""Loads a vendor's MJCF unedited, and reduces it to the bare robot on a floor."""

from pathlib import Path

import mujoco

from tendon_wbc import names
from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.geometry import collision_geoms

FLOOR = "tendon_floor"


def load_spec(robot: Robot) -> mujoco.MjSpec:
    """Return the robot with the YAML's limits, and with no actuators, keyframes or scenery."""
    path = robot.mjcf()
    try:
        spec = mujoco.MjSpec.from_file(str(path))
        _drop_absent_meshes(spec, path)
        for element in [*spec.actuators, *spec.keys, *spec.worldbody.geoms]:
            spec.delete(element)
        model = spec.compile()
    except ValueError as error:
        raise InputError(f"{path}: not a usable MJCF: {' '.join(str(error).split())}") from None
    _require_same_robot(model, robot)

    mjcf_angle_per_rad = 180.0 / mujoco.mjPI if spec.compiler.degree else 1.0
    for name, limits in zip(robot.joints, robot.limits.T, strict=True):
        spec.joint(name).range = limits * mjcf_angle_per_rad
        spec.joint(name).limited = mujoco.mjtLimited.mjLIMITED_TRUE
    every_group = 2**31 - 1
    spec.worldbody.add_geom(
        name=FLOOR,
        type=mujoco.mjtGeom.mjGEOM_PLANE,
        size=[0, 0, 1],
        contype=every_group,
        conaffinity=every_group,
    )
    return spec


def _drop_absent_meshes(spec: mujoco.MjSpec, path: Path) -> None:
    """Delete the meshes whose files are missing, unless they collide or give a body its mass."""
    absent = {
        mesh.name or Path(mesh.file).stem: mesh
        for mesh in spec.meshes
        if mesh.file and not (path.parent / spec.meshdir / mesh.file).is_file()
    }
    for geom in [geom for geom in spec.geoms if geom.meshname in absent]:
        collides = geom.contype or geom.conaffinity
        gives_mass = geom.density and not geom.parent.explicitinertial
        if collides or gives_mass:
            raise InputError(
                f"{path}: the mesh file {absent[geom.meshname].file} is missing, "
                f"and {geom.parent.name} needs it for {'contact' if collides else 'its mass'}"
            )
        spec.delete(geom)
    for mesh in absent.values():
        spec.delete(mesh)


def _require_same_robot(model: mujoco.MjModel, robot: Robot) -> None:
    """Refuse a model whose joints, links or root are not those of the description."""
    source, root = f"{robot.mjcf()}, as the robot {robot.name}", robot.description.root
    joints = [model.joint(index) for index in range(model.njnt)]
    free_joints = [joint for joint in joints if joint.type[0] == mujoco.mjtJoint.mjJNT_FREE]
    hinge_names = [joint.name for joint in joints if joint not in free_joints]
    names.indices_of(robot.joints, hinge_names, source, "joint")
    bodies = {model.body(index).name for index in range(model.nbody)}
    needed_links = dict.fromkeys([*robot.links, robot.description.imu.link])
    if missing := [name for name in needed_links if name not in bodies]:
        raise MismatchError(f"{source}: lacks the links {', '.join(missing)}")
    free_bodies = [model.body(joint.bodyid[0]).name for joint in free_joints]
    if free_bodies != [root]:
        actual = f"free joints on {', '.join(free_bodies)}" if free_bodies else "none"
        raise MismatchError(f"{source}: needs one free joint, on {root}, but has {actual}")
    if not collision_geoms(model).any():
        raise InputError(f"{source}: has no collision geoms to stand on")
