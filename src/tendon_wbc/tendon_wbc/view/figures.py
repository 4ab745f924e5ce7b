"""The three-dimensional part of the page: each subject's figures, on a floor of their own."""

import mujoco
import numpy as np
import trimesh
import viser
from numpy.typing import NDArray

from tendon_wbc.signals import Array
from tendon_wbc.view import labels
from tendon_wbc.view.scene import Scene
from tendon_wbc.view.shapes import Shape
from tendon_wbc.view.subjects import FIGURE_COLOURS, RunSubject, Subject

FLOOR_RADIUS_M = 1.25
FLOOR_CELL_M = 0.25
FLOOR_COLOUR, GRID_COLOUR = (236, 239, 244), (176, 182, 194)
LABEL_POS = (0.0, 0.0, 2.15)


class SubjectFigures:
    """The meshes of one subject, and its label.

    The lines of the floor move and the figures stay, so that they never leave the picture.
    """

    def __init__(
        self, api: viser.SceneApi, scene: Scene, subject: Subject, name: str, position: Array
    ) -> None:
        """`name` is the path of a new node in the page's scene, which is put at `position`."""
        self._scene, self._subject = scene, subject
        self._root = api.add_frame(name, show_axes=False, position=position)
        floor = trimesh.creation.cylinder(FLOOR_RADIUS_M, 0.02, sections=64)
        api.add_mesh_simple(
            f"{name}/floor",
            np.asarray(floor.vertices),
            np.asarray(floor.faces),
            color=FLOOR_COLOUR,
            flat_shading=True,
            cast_shadow=False,
            position=(0.0, 0.0, -0.013),
        )
        self._grid = api.add_line_segments(f"{name}/grid", _grid_lines(np.zeros(3)), GRID_COLOUR)
        self._label = api.add_label(
            f"{name}/label", "", position=LABEL_POS, font_screen_scale=1.4, anchor="bottom-center"
        )
        meshes = [_mesh(shape) for shape in subject.shapes]
        self._figures = {
            figure: api.add_frame(f"{name}/{figure}", show_axes=False, visible=False)
            for figure in FIGURE_COLOURS
        }
        self._meshes = {
            figure: [
                api.add_mesh_simple(
                    f"{name}/{figure}/{shape.geom}",
                    np.asarray(mesh.vertices),
                    np.asarray(mesh.faces),
                    color=np.round(255 * np.array(colour or shape.colour)).astype(np.uint8),
                    flat_shading=shape.radius == 0.0,
                )
                for shape, mesh in zip(subject.shapes, meshes, strict=True)
            ]
            for figure, colour in FIGURE_COLOURS.items()
        }
        self._shown_tick: int | None = None

    def show(self, frame: int) -> None:
        subject = self._subject
        text = labels.one_line(subject.name, 30)
        if isinstance(subject, RunSubject):
            status = labels.run_status(self._scene, subject, frame)
            text += f": {status.mapping}"
            if status.note:
                text += f", {status.note}"
        self._label.text = labels.one_line(text)
        tick = subject.nearest_tick(self._scene.tick(subject, frame))
        if tick == self._shown_tick:
            return
        self._shown_tick = tick
        centre, quat = subject.centre(tick), np.empty(4)
        self._grid.points = _grid_lines(centre)
        for figure, pose in subject.poses(tick).items():
            self._figures[figure].visible = True
            positions, rotations = subject.geom_poses(pose)
            for shape, mesh in zip(subject.shapes, self._meshes[figure], strict=True):
                mujoco.mju_mat2Quat(quat, rotations[shape.geom].ravel())
                mesh.position, mesh.wxyz = positions[shape.geom] - centre, quat.copy()

    def remove(self) -> None:
        self._root.remove()


def _grid_lines(centre: Array) -> NDArray[np.float32]:
    """Return the world's grid lines (n, 2, 3) on the round floor, relative to its centre (3,)."""
    steps = np.arange(-FLOOR_RADIUS_M, FLOOR_RADIUS_M, FLOOR_CELL_M)
    lines = np.zeros((2, len(steps), 2, 3), dtype=np.float32)
    for axis in (0, 1):
        across = steps + (-centre[axis]) % FLOOR_CELL_M
        half_length = np.sqrt(np.maximum(FLOOR_RADIUS_M**2 - across**2, 1e-6))
        lines[axis, :, :, axis] = across[:, None]
        lines[axis, :, :, 1 - axis] = np.outer(half_length, [-1.0, 1.0])
    return lines.reshape(-1, 2, 3)


def _mesh(shape: Shape) -> trimesh.Trimesh:
    """Return the convex hull of a ball of the shape's radius about each of its points."""
    ball = trimesh.creation.icosphere(2).vertices * shape.radius
    return trimesh.convex.convex_hull((shape.points[:, None] + ball).reshape(-1, 3))
