"""Loads a vendor's MJCF unedited, and reduces it to the bare robot on a floor.

The MJCF needs a hinge for each joint, and for a floating base, one free joint on the root and geoms
that collide. A missing mesh file matters only if it collides or gives a body its mass.
"""

from pathlib import Path

import mujoco

from tendon_wbc import names
from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.geometry import collision_geoms
from tendon_wbc.robot.mjcf_mechanism import ActuatorTargets, Mechanism
from tendon_wbc.robot.mjcf_scene import add_floor, can_collide, paired_geoms, remove_scenery

_FREE = mujoco.mjtJoint.mjJNT_FREE


def load_spec(robot: Robot) -> mujoco.MjSpec:
    """Return the robot with the YAML's joints and limits, on our floor.

    It has no actuators, sensors, keyframes or scenery. A fixed base has no floor either, and is
    bolted where the MJCF puts it, even if that gives it a free joint.
    """
    spec, _ = _bare_robot(robot)
    mjcf_angle_per_rad = 180.0 / mujoco.mjPI if spec.compiler.degree else 1.0
    for name, limits in zip(robot.joints, robot.limits.T, strict=True):
        spec.joint(name).range = limits * mjcf_angle_per_rad
        spec.joint(name).limited = mujoco.mjtLimited.mjLIMITED_TRUE
    if not robot.is_fixed:
        add_floor(spec)
    return spec


def ignored_parts(robot: Robot) -> list[str]:
    """Return a note on each kind of thing that `load_spec` leaves out, and a user may miss."""
    _, notes = _bare_robot(robot)
    return notes


def read_mjcf(path: Path) -> mujoco.MjSpec:
    """Parse an MJCF as it is. MuJoCo itself opens only those whose names end in `.xml`."""
    if path.suffix in (".xml", ".urdf"):
        return mujoco.MjSpec.from_file(str(path))
    spec = mujoco.MjSpec.from_string(path.read_text(encoding="utf-8-sig", errors="replace"))
    spec.modelfiledir = f"{path.parent.absolute()}/"
    return spec


def _bare_robot(robot: Robot) -> tuple[mujoco.MjSpec, list[str]]:
    """Return the MJCF reduced to the described robot, and notes on what was removed."""
    path = robot.mjcf()
    source = f"{path}, as the robot {robot.name}"
    try:
        spec = read_mjcf(path)
        spec.compiler.fusestatic = False  # A link without a joint may be one that is described.
        _require_links(spec, robot, source)
        actuated = ActuatorTargets.of(spec)
        for element in [*spec.actuators, *spec.sensors, *spec.keys]:
            spec.delete(element)
        notes = remove_scenery(spec, _robot_links(spec, robot))
        if robot.is_fixed:
            for joint in [joint for joint in spec.joints if joint.type == _FREE]:
                spec.delete(joint)
        _drop_absent_meshes(spec, path)
        model = spec.compile()
    except ValueError as error:
        raise InputError(f"{path}: not a usable MJCF: {' '.join(str(error).split())}") from None
    _require_hinges(model, robot, source)
    if not robot.is_fixed:
        _require_floating_base(model, robot, source)
    return spec, notes + Mechanism(spec, model, robot.joints, source).reduce(actuated)


def _robot_links(spec: mujoco.MjSpec, robot: Robot) -> list[mujoco.MjsBody]:
    """Return at least one link of each of the robot's trees. A fixed base may have several."""
    if not robot.is_fixed:
        return [spec.body(robot.description.root)]
    described = [joint.parent for joint in spec.joints if joint.name in robot.joints]
    return described or list(spec.worldbody.bodies)


def _drop_absent_meshes(spec: mujoco.MjSpec, path: Path) -> None:
    """Delete the meshes whose files are missing, unless they collide or give a body its mass."""
    absent = {
        mesh.name or Path(mesh.file).stem: mesh
        for mesh in spec.meshes
        if mesh.file and not (path.parent / spec.meshdir / mesh.file).is_file()
    }
    paired = paired_geoms(spec)
    for geom in [geom for geom in spec.geoms if geom.meshname in absent]:
        collides = can_collide(geom, paired)
        gives_mass = geom.density and not geom.parent.explicitinertial
        if collides or gives_mass:
            raise InputError(
                f"{path}: the mesh file {absent[geom.meshname].file} is missing, "
                f"and {geom.parent.name} needs it for {'contact' if collides else 'its mass'}"
            )
        spec.delete(geom)
    for mesh in absent.values():
        spec.delete(mesh)


def _require_links(spec: mujoco.MjSpec, robot: Robot, source: str) -> None:
    bodies = {body.name for body in spec.bodies}
    needed_links = dict.fromkeys([*robot.links, robot.description.imu.link])
    if missing := [name for name in needed_links if name not in bodies]:
        raise MismatchError(f"{source}: lacks the links {', '.join(missing)}")
    exempt = dict.fromkeys(name for pair in robot.description.may_touch for name in pair)
    if missing := [name for name in exempt if name not in bodies]:
        links = ", ".join(body.name for body in spec.bodies[1:] if body.name)
        raise MismatchError(
            f"{source}: lacks the links {', '.join(missing)} that `may_touch` names; it has {links}"
        )


def _require_hinges(model: mujoco.MjModel, robot: Robot, source: str) -> None:
    """Refuse a model that lacks one of the described joints, or in which one is not a hinge."""
    joints = [model.joint(index) for index in range(model.njnt)]
    kinds = {joint.name: joint.type[0] for joint in joints}
    if not kinds.keys() >= set(robot.joints):
        movable = [name for name, kind in kinds.items() if kind != _FREE]
        names.indices_of(robot.joints, movable, source, "joint")
    if others := [name for name in robot.joints if kinds[name] != mujoco.mjtJoint.mjJNT_HINGE]:
        raise MismatchError(f"{source}: only hinges are supported, unlike {', '.join(others)}")


def _require_floating_base(model: mujoco.MjModel, robot: Robot, source: str) -> None:
    """Refuse a model whose root is not free, or which has nothing to stand on."""
    root = robot.description.root
    is_free = model.jnt_type == _FREE
    free_bodies = [model.body(body).name for body in model.jnt_bodyid[is_free]]
    if free_bodies != [root]:
        actual = f"free joints on {', '.join(free_bodies)}" if free_bodies else "none"
        remedy = "" if free_bodies else "; if it is bolted down, say `base: fixed` in its YAML"
        raise MismatchError(f"{source}: needs one free joint, on {root}, but has {actual}{remedy}")
    if not collision_geoms(model).any():
        raise InputError(f"{source}: has no collision geoms to stand on")
