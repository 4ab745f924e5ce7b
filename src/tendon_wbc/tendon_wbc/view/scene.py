"""What there is to see: a robot's shapes, and one or two figures that move them."""

from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np

from tendon_wbc import shipped
from tendon_wbc.errors import InputError
from tendon_wbc.files import read_arrays
from tendon_wbc.math import rotation
from tendon_wbc.motion import clip
from tendon_wbc.recording.reader import Bag
from tendon_wbc.recording.storage import is_storage
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.runtime.settings import RobotSettings
from tendon_wbc.signals import Array
from tendon_wbc.transport import topics

BESIDE_M = 1.0
HANGING_M = 0.3
REFERENCE_COLOUR = (0.35, 0.6, 0.95)


@dataclass(frozen=True)
class SceneFigure:
    """`poses` has a row a frame: root position, root orientation, joints."""

    name: str
    poses: Array
    colour: tuple[float, float, float] | None = None


@dataclass(frozen=True)
class Shape:
    """Points in its geom's frame, grown by a radius: a sphere, a capsule, a box or a mesh."""

    geom: int
    points: Array
    radius: float
    colour: tuple[float, float, float]


class Scene:
    def __init__(self, title: str, kinematics: Kinematics, actors: list[SceneFigure]) -> None:
        self.title, self.actors = title, actors
        self.frames = len(actors[0].poses)
        self.shapes = _shapes(kinematics.model)
        self._kinematics = kinematics

    def geoms(self, actor: SceneFigure, frame: int) -> tuple[Array, Array]:
        return self._kinematics.geoms(*np.split(actor.poses[frame], [3, 7]))

    def centre(self, frame: int) -> Array:
        """On the floor, between the actors."""
        return np.mean([actor.poses[frame, :3] for actor in self.actors], axis=0) * [1.0, 1.0, 0.0]

    def heading(self) -> float:
        return float(rotation.heading(self.actors[0].poses[0, 3:7]))


def load_scene(what: str, robot: str | None, mjcf: Path | None) -> Scene:
    path = shipped.MOTIONS.locate(what)
    if path.is_dir() or is_storage(path):
        return _recorded(Bag(path), mjcf)
    name = robot or str(read_arrays(path, "robot", optional=())["robot"])
    kinematics = Kinematics(Robot.load(shipped.ROBOTS.locate(name), mjcf))
    frames, root = clip.load(path, kinematics, playable=False).frames, kinematics.robot.root
    poses = np.c_[frames.link_pos_w[:, root], frames.link_quat_w[:, root], frames.joint_pos]
    return Scene(path.stem, kinematics, [SceneFigure("clip", poses)])


def _recorded(bag: Bag, mjcf: Path | None) -> Scene:
    """The robot as its sensors saw it, and beside it the reference that it was given."""
    run = bag.metadata()
    settings, description = run.settings(RobotSettings), run.description
    if mjcf is None and settings.model:
        mjcf = Path(settings.model)
    elif mjcf is None and description.model:
        mjcf = shipped.ROBOTS.locate(settings.robot).parent / description.model
    kinematics = Kinematics(Robot(description, mjcf))
    robot, root = kinematics.robot, kinematics.robot.root

    wanted = {
        c.state.tick: np.r_[c.frame.link_pos_w[root], c.frame.link_quat_w[root], c.frame.joint_pos]
        for c in bag.read(topics.REFERENCE)
    }
    standing = clip.standing(kinematics, robot.default_pos)[0].link_pos_w[robot.anchor]
    measured, references = [], []
    reference = next(iter(wanted.values()), None)
    for state in bag.read(topics.STATE):
        sensors = state.sensors
        pos, quat = kinematics.measured_links(sensors)
        # With no world position, the robot is drawn hanging by its anchor.
        hanging = standing - HANGING_M * rotation.DOWN - pos[robot.anchor]
        pose = np.r_[
            sensors.root_pos_w if len(sensors.root_pos_w) else hanging,
            quat[root],
            sensors.joint_pos,
        ]
        if np.isfinite(pose).all():
            reference = wanted.get(state.tick, reference)
            measured.append(pose)
            references.append(reference)
    if not measured:
        raise InputError(f"{bag.path}: has no {topics.STATE.name} to show")
    actors = [SceneFigure("robot", np.array(measured))]
    if wanted:
        beside = np.array(references)
        left = rotation.about_z(rotation.heading(measured[0][3:7]))
        beside[:, :3] += rotation.rotate(left, np.array([0.0, BESIDE_M, 0.0]))
        actors.append(SceneFigure("reference", beside, REFERENCE_COLOUR))
    return Scene(bag.path.resolve().name, kinematics, actors)


def _shapes(model: mujoco.MjModel) -> list[Shape]:
    """Cylinders are drawn as capsules, ellipsoids as spheres, and meshes as their convex hulls."""
    kinds, shapes = mujoco.mjtGeom, []
    corners = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
    for geom in np.flatnonzero(model.geom_bodyid > 0).tolist():
        kind, size = kinds(model.geom_type[geom]), model.geom_size[geom]
        points, radius = np.zeros((1, 3)), float(size[0])
        if kind in (kinds.mjGEOM_CAPSULE, kinds.mjGEOM_CYLINDER):
            points = np.outer([-size[1], size[1]], [0.0, 0.0, 1.0])
        elif kind == kinds.mjGEOM_BOX:
            points, radius = corners * size, 0.0
        elif kind == kinds.mjGEOM_MESH:
            mesh = model.geom_dataid[geom]
            first = model.mesh_vertadr[mesh]
            vertices = model.mesh_vert[first : first + model.mesh_vertnum[mesh]]
            outermost = (vertices @ np.random.default_rng(0).normal(size=(3, 200))).argmax(axis=0)
            points, radius = vertices[np.unique(outermost)].astype(np.float64), 0.0
        material = model.geom_matid[geom]
        red, green, blue, _ = model.mat_rgba[material] if material >= 0 else model.geom_rgba[geom]
        shapes.append(Shape(geom, points, radius, (red, green, blue)))
    return shapes
