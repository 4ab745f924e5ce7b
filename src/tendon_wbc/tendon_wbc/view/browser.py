"""Plays a scene in the browser, through viser, on loopback alone."""

import html
import time
from collections.abc import Callable

import mujoco
import numpy as np
import trimesh
import viser

from tendon_wbc.math import rotation
from tendon_wbc.signals import RATE_HZ
from tendon_wbc.view.scene import Scene
from tendon_wbc.view.shapes import Shape

HOST = "127.0.0.1"
CAMERA_POS = np.array([2.4, -1.6, 1.3])
CAMERA_TARGET = np.array([0.0, 0.0, 0.8])
REDRAW_S = 1.0 / 30


class BrowserPlayer:
    """Serves a page that plays a scene in a loop, with controls for frame and speed.

    The floor moves and the camera stays, so that a walking robot never leaves the picture.
    """

    def __init__(self, scene: Scene, port: int) -> None:
        self._scene = scene
        self._server = server = viser.ViserServer(HOST, port, label="tendon-wbc", verbose=False)
        self.url = f"http://{HOST}:{server.get_port()}"
        server.gui.configure_theme(show_share_button=False, show_logo=False)
        server.initial_camera.position = rotation.rotate(
            rotation.about_z(scene.heading()), CAMERA_POS
        )
        server.initial_camera.look_at = CAMERA_TARGET
        self._world = server.scene.add_frame("/world", show_axes=False)
        server.scene.add_grid("/world/floor", width=200.0, height=200.0, cell_size=0.25)
        meshes = [_mesh(shape) for shape in scene.shapes]
        self._handles = [
            [
                server.scene.add_mesh_simple(
                    f"/world/{figure.name}/{shape.geom}",
                    np.asarray(mesh.vertices),
                    np.asarray(mesh.faces),
                    color=np.round(255 * np.array(figure.colour or shape.colour)).astype(np.uint8),
                    flat_shading=shape.radius == 0.0,
                )
                for shape, mesh in zip(scene.shapes, meshes, strict=True)
            ]
            for figure in scene.figures
        ]
        legend = "<br>The blue figure is the reference." if len(scene.figures) > 1 else ""
        server.gui.add_html(f'<p style="margin: 0.7em">{html.escape(scene.title)}{legend}</p>')
        self._play_checkbox = server.gui.add_checkbox("Play", True)
        self._frame_slider = server.gui.add_slider("Frame", 0, max(scene.frame_count - 1, 1), 1, 0)
        self._speed_slider = server.gui.add_slider("Speed", 0.1, 2.0, 0.1, 1.0)

    def serve(self, interrupted: Callable[[], bool]) -> None:
        """Play until interrupted, and then stop the server."""
        playhead = 0.0  # In frames.
        shown_frame = -1
        last_redraw_s = time.monotonic()
        try:
            while not interrupted():
                now = time.monotonic()
                if self._frame_slider.value != int(playhead):  # The user has dragged it.
                    playhead = float(self._frame_slider.value)
                if self._play_checkbox.value:
                    playhead += (now - last_redraw_s) * RATE_HZ * self._speed_slider.value
                playhead %= self._scene.frame_count
                last_redraw_s = now
                if int(playhead) != shown_frame:
                    shown_frame = int(playhead)
                    self._frame_slider.value = shown_frame  # type: ignore[misc]
                    self._show(shown_frame)
                time.sleep(REDRAW_S)
        finally:
            self._server.stop()

    def _show(self, frame: int) -> None:
        scene = self._scene
        quat = np.empty(4)
        with self._server.atomic():
            self._world.position = -scene.centre(frame)
            for figure, handles in zip(scene.figures, self._handles, strict=True):
                positions, rotations = scene.geom_poses(figure, frame)
                for shape, handle in zip(scene.shapes, handles, strict=True):
                    mujoco.mju_mat2Quat(quat, rotations[shape.geom].ravel())
                    handle.position, handle.wxyz = positions[shape.geom], quat.copy()


def _mesh(shape: Shape) -> trimesh.Trimesh:
    """Return the convex hull of a ball of the shape's radius about each of its points."""
    ball = trimesh.creation.icosphere(2).vertices * shape.radius
    return trimesh.convex.convex_hull((shape.points[:, None] + ball).reshape(-1, 3))
