"""Takes a vendor's MJCF as it is, and leaves the bare robot on a floor."""

from pathlib import Path

import mujoco

from tendon_wbc import names
from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.robot.description import Robot

FLOOR = "tendon_floor"


def load_spec(robot: Robot) -> mujoco.MjSpec:
    """The robot with the YAML's limits, and without the file's actuators, keyframes or scenery."""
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

    unit = 180.0 / mujoco.mjPI if spec.compiler.degree else 1.0
    for name, limits in zip(robot.joints, robot.limits.T, strict=True):
        spec.joint(name).range = limits * unit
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
    """Physics does not need a mesh that neither collides nor gives its body a mass."""
    absent = {
        mesh.name or Path(mesh.file).stem: mesh
        for mesh in spec.meshes
        if mesh.file and not (path.parent / spec.meshdir / mesh.file).is_file()
    }
    for geom in [geom for geom in spec.geoms if geom.meshname in absent]:
        if geom.contype or geom.conaffinity or (geom.density and not geom.parent.explicitinertial):
            raise InputError(
                f"{path}: the mesh file {absent[geom.meshname].file} is missing, "
                f"and {geom.parent.name} needs it for contact or mass"
            )
        spec.delete(geom)
    for mesh in absent.values():
        spec.delete(mesh)


def _require_same_robot(model: mujoco.MjModel, robot: Robot) -> None:
    source = f"{robot.mjcf()}, as the robot {robot.name}"
    joints = [model.joint(index) for index in range(model.njnt)]
    free = [joint for joint in joints if joint.type[0] == mujoco.mjtJoint.mjJNT_FREE]
    names.positions(robot.joints, [j.name for j in joints if j not in free], source, "joint")
    bodies = {model.body(index).name for index in range(model.nbody)}
    if missing := [n for n in [*robot.links, robot.description.imu.link] if n not in bodies]:
        raise MismatchError(f"{source}: lacks the links {', '.join(dict.fromkeys(missing))}")
    if [model.body(joint.bodyid[0]).name for joint in free] != [robot.description.root]:
        raise MismatchError(f"{source}: needs one free joint, on {robot.description.root}")
    if not (model.geom_contype | model.geom_conaffinity).any():
        raise InputError(f"{source}: has no collision geoms to stand on")
