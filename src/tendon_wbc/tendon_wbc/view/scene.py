"""What a viewer shows: a robot's shapes, and one or two figures that move them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tendon_wbc import shipped
from tendon_wbc.files import read_arrays
from tendon_wbc.math import rotation
from tendon_wbc.recording.reader import Bag
from tendon_wbc.recording.storage import is_storage
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import Array
from tendon_wbc.view.poses import clip_poses, recorded_poses, recorded_robot
from tendon_wbc.view.shapes import Colour, robot_shapes

REFERENCE_OFFSET_M = 1.0
"""How far to the robot's left its reference is drawn."""
REFERENCE_COLOUR = (0.35, 0.6, 0.95)


@dataclass(frozen=True)
class SceneFigure:
    """One moving copy of the robot. With no `colour`, each shape keeps that of the model.

    `poses` (frames, 7 + joints) holds the root's position and orientation, and the joints.
    """

    name: str
    poses: Array
    colour: Colour | None = None


class Scene:
    """Figures of one robot, each with the same number of frames, one for each tick."""

    def __init__(self, title: str, kinematics: Kinematics, figures: list[SceneFigure]) -> None:
        self.title = title
        self.figures = figures
        self.frame_count = len(figures[0].poses)
        self.shapes = robot_shapes(kinematics.model)
        self._kinematics = kinematics

    def geom_poses(self, figure: SceneFigure, frame: int) -> tuple[Array, Array]:
        """Return the position (geoms, 3) and rotation matrix (geoms, 3, 3) of a figure's geoms."""
        return self._kinematics.geoms(*np.split(figure.poses[frame], [3, 7]))

    def centre(self, frame: int) -> Array:
        """Return the point (3,) on the floor that is midway between the figures."""
        roots_w = [figure.poses[frame, :3] for figure in self.figures]
        return np.mean(roots_w, axis=0) * [1.0, 1.0, 0.0]

    def heading(self) -> float:
        """Return the way that the first figure faces in the first frame, in rad."""
        return float(rotation.heading(self.figures[0].poses[0, 3:7]))


def load_scene(source: str, robot: str | None, mjcf: Path | None) -> Scene:
    """Return the scene of a shipped motion, a clip's file or a bag.

    If given, `robot` overrides the robot that a clip names, and `mjcf` overrides the robot's MJCF.
    """
    path = shipped.MOTIONS.locate(source)
    if path.is_dir() or is_storage(path):
        return _bag_scene(Bag(path), mjcf)
    robot = robot or str(read_arrays(path, "robot", optional=())["robot"])
    kinematics = Kinematics(Robot.load(shipped.ROBOTS.locate(robot), mjcf))
    return Scene(path.stem, kinematics, [SceneFigure("clip", clip_poses(path, kinematics))])


def _bag_scene(bag: Bag, mjcf: Path | None) -> Scene:
    """Return the robot as its sensors saw it, and beside it the reference that it was given."""
    kinematics = Kinematics(recorded_robot(bag, mjcf))
    measured, reference = recorded_poses(bag, kinematics)
    figures = [SceneFigure("robot", measured)]
    if reference is not None:
        heading_quat = rotation.about_z(rotation.heading(measured[0, 3:7]))
        reference[:, :3] += rotation.rotate(heading_quat, np.array([0.0, REFERENCE_OFFSET_M, 0.0]))
        figures.append(SceneFigure("reference", reference, REFERENCE_COLOUR))
    return Scene(bag.path.resolve().name, kinematics, figures)
