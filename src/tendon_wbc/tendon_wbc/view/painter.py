"""Draws a subject's figures with Pillow, far shapes first. It needs no display and no OpenGL."""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw
from scipy.spatial import ConvexHull

from tendon_wbc.math import rotation
from tendon_wbc.signals import Array
from tendon_wbc.view.subjects import FIGURE_COLOURS, Subject

SIZE = (480, 480)
OVERSAMPLING = 2
VIEW_HEIGHT_M = 2.6
AIM_HEIGHT_M = 0.92
AZIMUTH, ELEVATION = -0.7, 0.25
"""The direction to the camera, in rad: from the robot's heading, and above the horizon."""
TILE_M = 0.5
TILES_EACH_WAY = 8
SKY = (244, 246, 249)
TILE_COLOURS = [(226, 230, 236), (214, 219, 227)]
SHADOW = (186, 191, 201)
SHADING = ((1.0, 0.45), (0.86, 0.8), (0.5, 1.0))
"""The nested outlines that make a shape look round, as (share of the radius, brightness)."""
_CIRCLE_ANGLES = 2.0 * np.pi * np.arange(16) / 16
_UNIT_CIRCLE = np.c_[np.cos(_CIRCLE_ANGLES), np.sin(_CIRCLE_ANGLES)]


class _Solid(NamedTuple):
    """A shape in the image: its projected points (n, 3), its radius in pixels, and its RGB."""

    points: Array
    radius: float
    colour: Array


class Painter:
    """Draws one subject through an orthographic camera that follows it."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        camera_quat = rotation.multiply(
            rotation.about_z(AZIMUTH), rotation.from_vector(np.array([0.0, -ELEVATION, 0.0]))
        )
        toward, right, up = rotation.matrix(camera_quat).T
        self._pixels_per_m = OVERSAMPLING * SIZE[1] / VIEW_HEIGHT_M
        self._axes = np.array([self._pixels_per_m * right, -self._pixels_per_m * up, toward]).T

    def paint(self, tick: int) -> Image.Image:
        """Return the image of one tick, of `OVERSAMPLING` times `SIZE` pixels."""
        subject = self._subject
        aim = subject.centre(tick) - AIM_HEIGHT_M * rotation.DOWN
        image = Image.new("RGB", (OVERSAMPLING * SIZE[0], OVERSAMPLING * SIZE[1]), SKY)
        draw = ImageDraw.Draw(image)
        self._draw_floor(draw, aim)
        solids = []
        for figure, pose in subject.poses(tick).items():
            positions, rotations = subject.geom_poses(pose)
            for shape in subject.shapes:
                points_w = positions[shape.geom] + shape.points @ rotations[shape.geom].T
                radius = self._pixels_per_m * shape.radius
                shadow = self._project(points_w * [1.0, 1.0, 0.0], aim)
                _draw_hull(draw, shadow, radius * np.array([1.0, np.sin(ELEVATION)]), SHADOW)
                colour = 255 * np.array(FIGURE_COLOURS[figure] or shape.colour)
                solids.append(_Solid(self._project(points_w, aim), radius, colour))
        for solid in sorted(solids, key=lambda solid: solid.points[:, 2].mean()):
            _draw_solid(draw, solid)
        return image

    def _project(self, points_w: Array, aim: Array) -> Array:
        """Return world points (n, 3) as pixel column, pixel row, and metres towards the camera."""
        middle = [OVERSAMPLING * SIZE[0] / 2, OVERSAMPLING * SIZE[1] / 2, 0.0]
        return (points_w - aim) @ self._axes + middle

    def _draw_floor(self, draw: ImageDraw.ImageDraw, aim: Array) -> None:
        square = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])
        middle_x, middle_y = np.round(aim[:2] / TILE_M).astype(int)
        for x in range(middle_x - TILES_EACH_WAY, middle_x + TILES_EACH_WAY):
            for y in range(middle_y - TILES_EACH_WAY, middle_y + TILES_EACH_WAY):
                corners = self._project(TILE_M * (square + np.array([x, y, 0])), aim)[:, :2]
                draw.polygon(corners.ravel().tolist(), TILE_COLOURS[(x + y) % 2])


def _draw_solid(draw: ImageDraw.ImageDraw, solid: _Solid) -> None:
    """Draw a shape as if it were lit from the upper left."""
    for share, light in SHADING:
        shift = [0.2 * (1 - share) * solid.radius, 0.3 * (1 - share) * solid.radius, 0.0]
        colour = tuple(int(channel) for channel in light * solid.colour)
        _draw_hull(draw, solid.points - shift, np.full(2, share * solid.radius), colour)


def _draw_hull(
    draw: ImageDraw.ImageDraw, points: Array, radii: Array, colour: tuple[int, ...]
) -> None:
    """Fill the convex hull of an ellipse with these radii, in pixels, about each point."""
    outline = (points[:, None, :2] + np.maximum(radii, 0.5) * _UNIT_CIRCLE).reshape(-1, 2)
    draw.polygon(outline[ConvexHull(outline).vertices].ravel().tolist(), colour)
