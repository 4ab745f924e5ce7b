"""Serves the viewer's page through viser, on the loopback interface only."""

import time
from collections.abc import Callable

import numpy as np
import viser

from tendon_wbc.view.figures import FLOOR_RADIUS_M, SubjectFigures
from tendon_wbc.view.panel import Panel
from tendon_wbc.view.scene import Scene

HOST = "127.0.0.1"
CAMERA_TARGET = np.array([0.0, 0.0, 0.9])
TOWARDS_CAMERA = np.array([0.85, -0.47, 0.24])
CAMERA_FOV = 0.6
CAMERA_DISTANCES_M = {1: 5.5, 2: 9.5}
"""How far away the camera starts, for one subject and for two."""
REDRAW_S = 1.0 / 25
PANEL_REDRAW_S = 1.0 / 10


class _LoopbackServer(viser.ViserServer):
    """A server that ignores a page's request to publish it through viser's public relay."""

    def request_share_url(self, verbose: bool = True) -> None:
        return None


class BrowserViewer:
    """Serves a page with a scene's figures and its panel, for recordings and live runs alike."""

    def __init__(self, port: int, subject_count: int, is_live: bool, joint: str | None) -> None:
        self._server = server = _LoopbackServer(HOST, port, label="tendon-wbc", verbose=False)
        self.url = f"http://{HOST}:{server.get_port()}"
        server.gui.configure_theme(show_share_button=False, show_logo=False)
        camera = server.initial_camera
        camera.position = CAMERA_TARGET + CAMERA_DISTANCES_M[subject_count] * TOWARDS_CAMERA
        camera.look_at, camera.fov = CAMERA_TARGET, CAMERA_FOV
        self._panel = Panel(server.gui, is_live, joint)
        self.scene: Scene | None = None
        self._figures: list[SubjectFigures] = []
        self.notice = ""
        """A warning for the top of the panel."""

    def show(self, scene: Scene | None, frame: int = 0) -> None:
        """Show this scene from this frame on, unless it is being shown already."""
        if scene is self.scene:
            return
        self.scene = scene
        self._panel.show(scene, frame)
        while self._figures:
            self._figures.pop().remove()
        if scene is None:
            return
        to_the_right = np.cross([0.0, 0.0, 1.0], TOWARDS_CAMERA)
        spacing = 2.1 * FLOOR_RADIUS_M * to_the_right / np.linalg.norm(to_the_right)
        for index, subject in enumerate(scene.subjects):
            position = (index - (len(scene.subjects) - 1) / 2) * spacing
            self._figures.append(
                SubjectFigures(self._server.scene, scene, subject, f"/subject{index}", position)
            )

    def serve(
        self, interrupted: Callable[[], bool], before_redraw: Callable[[], None] = lambda: None
    ) -> None:
        """Redraw until interrupted, and then stop the server. With no page open, draw nothing."""
        last_s = panel_due_s = time.monotonic()
        try:
            while not interrupted():
                now_s = time.monotonic()
                before_redraw()
                if self._server.get_clients():
                    frame = self._panel.advance(now_s - last_s)
                    with self._server.atomic():
                        for figures in self._figures:
                            figures.show(frame)
                        if now_s >= panel_due_s:
                            panel_due_s = now_s + PANEL_REDRAW_S
                            self._panel.redraw(self.notice)
                last_s = now_s
                # A redraw that is slow still leaves the server's own thread time to send it.
                time.sleep(max(now_s + REDRAW_S - time.monotonic(), REDRAW_S / 4))
        finally:
            self._server.stop()
