"""The things that a viewer shows, a clip or a run, and where their figures stand.

Each subject is turned so that it faces along x when it begins. Two runs that faced different ways
are then seen from the same side.
"""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tendon_wbc.math import rotation
from tendon_wbc.motion import clip
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import NO_SENSORS, Array, ticks
from tendon_wbc.view.framing import Framing, frame_workspace
from tendon_wbc.view.history import RunHistory
from tendon_wbc.view.series import TickSeries
from tendon_wbc.view.shapes import Colour, robot_shapes

ROBOT, REFERENCE = "robot", "reference"
FIGURE_COLOURS: dict[str, Colour | None] = {ROBOT: None, REFERENCE: (0.35, 0.6, 0.95)}
"""A figure with no colour keeps those of the model."""
REFERENCE_OFFSET = np.array([0.0, 1.0, 0.0])
"""Where the reference is drawn, in m from the robot: to its left."""
HANGING_LIFT_M = 0.3
"""How far above its standing height a hanging robot is drawn."""
SMOOTHING_TICKS = np.arange(-ticks(0.5), ticks(0.5) + 1)
"""The offsets of the ticks over which a position is averaged, so that the camera does not shake."""
MAX_STRAY_M = 0.2
"""How far a smoothed position may lie from the true one, so that no figure leaves the picture."""
_HORIZONTAL = np.array([1.0, 1.0, 0.0])


class Subject(ABC):
    """A clip or a run. Before its first tick and after its last, it holds the nearest pose."""

    def __init__(self, name: str, kinematics: Kinematics, series: TickSeries) -> None:
        """`series` has a row for each tick that the subject has."""
        self.name = name
        self.shapes = robot_shapes(kinematics.model)
        self._kinematics, self._series = kinematics, series
        self._framing: Framing | None = None
        if kinematics.robot.is_fixed:
            self._framing = frame_workspace(kinematics, self.shapes)
            scale = self._framing.scale
            self.shapes = [
                replace(shape, points=scale * shape.points, radius=scale * shape.radius)
                for shape in self.shapes
            ]

    @property
    def first_tick(self) -> int:
        return int(self._series.ticks[0])

    @property
    def last_tick(self) -> int:
        return int(self._series.ticks[-1])

    def nearest_tick(self, tick: int) -> int:
        return min(max(tick, self.first_tick), self.last_tick)

    @abstractmethod
    def poses(self, tick: int) -> dict[str, Array]:
        """Return the pose (7 + joints,) of each figure that can be drawn, by the figure's name."""

    @abstractmethod
    def centre(self, tick: int) -> Array:
        """Return the point (3,) on the floor that a camera should follow."""

    def geom_poses(self, pose: Array) -> tuple[Array, Array]:
        """Return the position (geoms, 3) and rotation matrix (geoms, 3, 3) of a figure's geoms."""
        positions, rotations = self._kinematics.geoms(pose[:3], pose[3:7], pose[7:])
        if self._framing:  # The model of a fixed base ignores the root's position.
            positions = self._framing.scale * positions + self._framing.shift + pose[:3]
        return positions, rotations


class ClipSubject(Subject):
    """A clip, as one figure."""

    def __init__(self, name: str, kinematics: Kinematics, poses: Array) -> None:
        super().__init__(name, kinematics, TickSeries(poses.shape[1]))
        turn = _turn_to_x(poses[0])
        for tick, pose in enumerate(poses):
            self._series.append(tick, _turned(turn, pose))

    def poses(self, tick: int) -> dict[str, Array]:
        return {ROBOT: self._series.at(tick)}

    def centre(self, tick: int) -> Array:
        return _smoothed(self._series.at(self.nearest_tick(tick) + SMOOTHING_TICKS)[:, :3])


class RunSubject(Subject):
    """A run: the robot as its sensors saw it, and beside it the reference that it was given.

    A robot knows no world position, so it drifts from its reference. The drift is taken out of the
    reference's position. On hardware nothing measures the position at all: the robot is drawn with
    its lowest point on the floor, and travels as its reference does.
    """

    def __init__(self, name: str, history: RunHistory) -> None:
        robot, settings = history.robot, history.settings
        super().__init__(name, Kinematics(robot), history.positions)
        self.history = history
        self._is_on_floor = settings.hardware and settings.runs_policy and not settings.gantry
        """Whether the robot stands on the floor, if its position is not measured.

        A simulated robot lacks a position only when it hangs.
        """
        standing = clip.standing(self._kinematics, robot.default_pos)[0]
        self._hanging_anchor_w = standing.link_pos_w[robot.anchor] - HANGING_LIFT_M * rotation.DOWN

    def poses(self, tick: int) -> dict[str, Array]:
        history, tick = self.history, self.nearest_tick(tick)
        if not history.readings:
            return {}
        poses = {ROBOT: _turned(self._turn, self._measured_pose(tick))}
        if history.references:
            nearby = tick + SMOOTHING_TICKS
            reference = history.references.at(tick).copy()
            reference[:3] += _smoothed(self._path(nearby) - history.references.at(nearby)[:, :3])
            reference[2] += HANGING_LIFT_M if self._hangs(tick) else 0.0
            poses[REFERENCE] = _turned(self._turn, reference)
            poses[REFERENCE][:3] += REFERENCE_OFFSET
        return poses

    def centre(self, tick: int) -> Array:
        if not self.history.readings:
            return np.zeros(3)
        robot_w = _smoothed(self._path(self.nearest_tick(tick) + SMOOTHING_TICKS))
        centre = rotation.rotate(self._turn, robot_w)
        return centre + REFERENCE_OFFSET / 2 if self.history.references else centre

    @cached_property
    def _turn(self) -> Array:
        return _turn_to_x(self._measured_pose(self.history.clip_start or self.first_tick))

    def _hangs(self, tick: int) -> bool:
        if self._is_on_floor or self.history.robot.is_fixed:
            return False
        return not np.isfinite(self.history.readings.at(tick)[:3]).all()

    def _path(self, path_ticks: NDArray[np.int64]) -> Array:
        """Return the root's positions (n, 3) at these ticks. Only x and y can be relied on."""
        history = self.history
        measured = history.readings.at(path_ticks)[:, :3]
        travels = self._is_on_floor and history.references
        assumed = history.references.at(path_ticks)[:, :3] if travels else 0.0
        return np.where(np.isfinite(measured), measured, assumed)

    def _measured_pose(self, tick: int) -> Array:
        kinematics, robot = self._kinematics, self.history.robot
        root_pos_w, imu_quat_w, joint_pos = np.split(self.history.readings.at(tick), [3, 7])
        sensors = replace(NO_SENSORS, joint_pos=joint_pos, imu_quat_w=imu_quat_w)
        link_offsets_w, link_quat_w = kinematics.measured_links(sensors)
        root_quat_w = link_quat_w[robot.root]
        if self._hangs(tick):
            root_pos_w = self._hanging_anchor_w - link_offsets_w[robot.anchor]
        elif not np.isfinite(root_pos_w).all():
            root_pos_w = self._path(np.array([tick]))[0]
            root_pos_w[2] = kinematics.resting_height(root_quat_w, joint_pos)
        return np.concatenate([root_pos_w, root_quat_w, joint_pos])


def _turn_to_x(pose: Array) -> Array:
    """Return the rotation (4,) about the vertical after which this pose faces along x."""
    return rotation.about_z(-rotation.heading(pose[3:7]))


def _turned(turn: Array, pose: Array) -> Array:
    root_pos_w, root_quat_w = rotation.rotate(turn, pose[:3]), rotation.multiply(turn, pose[3:7])
    return np.concatenate([root_pos_w, root_quat_w, pose[7:]])


def _smoothed(positions: Array) -> Array:
    """Return the mean (3,) of the positions at `SMOOTHING_TICKS`, projected onto the floor.

    It is kept within `MAX_STRAY_M` of the middle position, which is the present one.
    """
    middle = positions[len(positions) // 2]
    stray = np.clip(positions.mean(axis=0) - middle, -MAX_STRAY_M, MAX_STRAY_M)
    return (middle + stray) * _HORIZONTAL
