"""A flat drawing of lines, boxes and text, which becomes SVG in the page and pixels in a film."""

from dataclasses import dataclass, field
from functools import cache
from html import escape
from pathlib import Path
from typing import Literal, NamedTuple

import matplotlib
from PIL import Image, ImageDraw, ImageFont

from tendon_wbc.signals import Array
from tendon_wbc.view.labels import INK, one_line

_PILLOW_ANCHORS = {"start": "lm", "middle": "mm", "end": "rm"}


class Line(NamedTuple):
    """A line through points (n, 2)."""

    points: Array
    colour: str
    width: float = 1.0


class Box(NamedTuple):
    """A filled rectangle. A page shows its `tooltip` under the pointer."""

    left: float
    top: float
    width: float
    height: float
    colour: str
    tooltip: str = ""


class Text(NamedTuple):
    """One line of text, whose middle is at the height `y`. It is never read as markup."""

    x: float
    y: float
    text: str
    colour: str = INK
    anchor: Literal["start", "middle", "end"] = "start"
    size: int = 12
    bold: bool = False


Mark = Line | Box | Text


@dataclass
class Drawing:
    """Marks in the order of drawing. Positions are in pixels from the top left corner."""

    title: str
    width: int
    height: int
    marks: list[Mark] = field(default_factory=list)

    def svg(self) -> str:
        """Return an SVG element that takes the width of its container."""
        return (
            f'<svg viewBox="0 0 {self.width} {self.height}" role="img" '
            f'aria-label="{html_text(self.title)}" style="display: block; width: 100%">'
            f"{''.join(map(_svg_element, self.marks))}</svg>"
        )

    def paint(self, image: Image.Image, scale: int) -> None:
        """Draw onto an image that has `scale` pixels for each of the drawing's."""
        draw = ImageDraw.Draw(image)
        for mark in self.marks:
            if isinstance(mark, Line):
                points = (scale * mark.points).ravel().tolist()
                draw.line(points, mark.colour, round(scale * mark.width))
            elif isinstance(mark, Box):
                corners = (mark.left, mark.top, mark.left + mark.width, mark.top + mark.height)
                draw.rectangle([scale * value for value in corners], mark.colour)
            else:
                font, anchor = _font(scale * mark.size, mark.bold), _PILLOW_ANCHORS[mark.anchor]
                position = (scale * mark.x, scale * mark.y)
                draw.text(position, one_line(mark.text), mark.colour, font, anchor)


def html_text(text: str) -> str:
    """Return a user's text in a form that stays text in an element or an attribute."""
    return escape(one_line(text))


def text_width(text: str, size: int, bold: bool = False) -> float:
    """Return the width of a text in a film, in pixels. A page's font is a little narrower."""
    return _font(size, bold).getlength(one_line(text))


def shortened(text: str, width: float, size: int, bold: bool = False) -> str:
    """Return the text, cut short with an ellipsis if it would be wider than this."""
    text = one_line(text)
    length = len(text)
    while length > 1 and (needed := text_width(one_line(text, length), size, bold)) > width:
        length = max(min(length - 1, int(length * width / needed)), 1)
    return one_line(text, length)


@cache
def _font(size: int, bold: bool) -> ImageFont.FreeTypeFont:
    """Return the font that comes with Matplotlib. Pillow's own has few letters beyond English."""
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", name), size)


def _svg_element(mark: Mark) -> str:
    if isinstance(mark, Line):
        points = ("%.1f,%.1f " * len(mark.points)) % tuple(mark.points.ravel().tolist())
        return (
            f'<polyline points="{points}" fill="none" stroke="{mark.colour}" '
            f'stroke-width="{mark.width}" stroke-linejoin="round"/>'
        )
    if isinstance(mark, Box):
        tooltip = f"<title>{html_text(mark.tooltip)}</title>" if mark.tooltip else ""
        return (
            f'<rect x="{mark.left:.1f}" y="{mark.top:.1f}" width="{mark.width:.1f}" '
            f'height="{mark.height:.1f}" fill="{mark.colour}">{tooltip}</rect>'
        )
    return (
        f'<text x="{mark.x:.1f}" y="{mark.y:.1f}" fill="{mark.colour}" font-size="{mark.size}" '
        f'font-weight="{"bold" if mark.bold else "normal"}" text-anchor="{mark.anchor}" '
        f'dominant-baseline="central">{html_text(mark.text)}</text>'
    )
