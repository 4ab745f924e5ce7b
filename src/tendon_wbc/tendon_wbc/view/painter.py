"""Draws a scene with Pillow, far shapes first. It needs no display and no OpenGL."""

import numpy as np
from PIL import Image, ImageDraw
from scipy.spatial import ConvexHull

from tendon_wbc.math import rotation
from tendon_wbc.signals import PERIOD_S, Array
from tendon_wbc.view.scene import Scene

SIZE = (560, 480)
OVERSAMPLING = 2
VIEW_HEIGHT_M = 2.4
AIM_HEIGHT_M = 0.9
AZIMUTH, ELEVATION = -0.95, 0.25
TILE_M, TILES = 0.5, 8
SKY, TILE_COLOURS, SHADOW = (244, 246, 249), [(226, 230, 236), (214, 219, 227)], (186, 191, 201)
_RING = np.exp(2j * np.pi * np.arange(16) / 16).view(np.float64).reshape(-1, 2)


class Painter:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        turn = rotation.multiply(
            rotation.about_z(scene.heading() + AZIMUTH),
            rotation.from_vector(np.array([0.0, -ELEVATION, 0.0])),
        )
        toward, right, up = rotation.matrix(turn).T
        self._scale = OVERSAMPLING * SIZE[1] / VIEW_HEIGHT_M
        self._axes = np.array([self._scale * right, -self._scale * up, toward]).T

    def paint(self, frame: int) -> Image.Image:
        scene = self._scene
        near = range(max(frame - 25, 0), min(frame + 26, scene.frames), 5)
        aim = np.mean([scene.centre(f) for f in near], axis=0) - AIM_HEIGHT_M * rotation.DOWN
        image = Image.new("RGB", (OVERSAMPLING * SIZE[0], OVERSAMPLING * SIZE[1]), SKY)
        draw = ImageDraw.Draw(image)

        def project(points: Array) -> Array:
            return (points - aim) @ self._axes + [image.width / 2, image.height / 2, 0.0]

        square = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])
        x0, y0 = np.round(aim[:2] / TILE_M).astype(int)
        for x in range(x0 - TILES, x0 + TILES):
            for y in range(y0 - TILES, y0 + TILES):
                corners = project(TILE_M * (square + np.array([x, y, 0])))[:, :2]
                draw.polygon(corners.ravel().tolist(), TILE_COLOURS[(x + y) % 2])

        solids = []
        for actor in scene.actors:
            pos, turn = scene.geoms(actor, frame)
            for shape in scene.shapes:
                points = pos[shape.geom] + shape.points @ turn[shape.geom].T
                radius = self._scale * shape.radius
                flat = project(points * [1.0, 1.0, 0.0])
                _blob(draw, flat, radius * np.array([1.0, np.sin(ELEVATION)]), SHADOW)
                solids.append(
                    (project(points), radius, 255 * np.array(actor.colour or shape.colour))
                )
        for points, radius, colour in sorted(solids, key=lambda solid: solid[0][:, 2].mean()):
            for share, light in ((1.0, 0.45), (0.86, 0.8), (0.5, 1.0)):
                lit = points - [0.2 * (1 - share) * radius, 0.3 * (1 - share) * radius, 0.0]
                _blob(draw, lit, np.full(2, share * radius), tuple(int(c) for c in light * colour))

        caption = f"{scene.title}   {frame * PERIOD_S:.1f} s"
        draw.text((24, 20), caption, (70, 76, 88), font_size=14 * OVERSAMPLING)
        return image.reduce(OVERSAMPLING)


def _blob(draw: ImageDraw.ImageDraw, points: Array, radii: Array, colour: tuple[int, ...]) -> None:
    outline = (points[:, None, :2] + np.maximum(radii, 0.5) * _RING).reshape(-1, 2)
    draw.polygon(outline[ConvexHull(outline).vertices].ravel().tolist(), colour)
