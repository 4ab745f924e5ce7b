"""Renders a report as one self-contained HTML file."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

FIGURE_STYLE: Any = {
    "text.parse_math": False,
    "font.size": 9,
    "pdf.fonttype": 42,
    "svg.hashsalt": "tendon",
}
"""Matplotlib's settings: a `$` in a label is plain text, and PDFs embed TrueType fonts.

Journals refuse the default, Type 3. The fixed salt makes an SVG's ids the same in every run.
"""
_CSS = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 70em; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse; display: block; overflow-x: auto }
th, td { padding: .2em .8em; text-align: right; border-bottom: 1px solid #ddd; white-space: nowrap }
th:first-child, td:first-child { text-align: left } figure { margin: 2em 0 } img { width: 100% }
"""


@dataclass(frozen=True)
class Section:
    """One table of a report, under a title and a note that explains it."""

    title: str
    note: str
    header: list[str]
    rows: list[list[str]]


def render(
    title: str, paragraphs: Sequence[str], sections: Sequence[Section], svgs: Mapping[str, bytes]
) -> str:
    """Return the report's HTML. `svgs` maps each figure's caption to its image."""
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width">',
        f"{_elements('title', title)}<style>{_CSS}</style>{_elements('h1', title)}",
        _elements("p", *paragraphs),
    ]
    for section in sections:
        rows = [_elements("th", *section.header), *(_elements("td", *row) for row in section.rows)]
        parts += [_elements("h2", section.title), _elements("p", section.note)]
        parts += ["<table>", *(f"<tr>{row}</tr>" for row in rows), "</table>"]
    for caption, svg in svgs.items():
        image = f"data:image/svg+xml;base64,{b64encode(svg).decode()}"
        parts.append(f'<figure><img alt="{escape(caption)}" src="{image}">')
        parts.append(f"{_elements('figcaption', caption)}</figure>")
    return "\n".join([*parts, "</html>\n"])


def _elements(tag: str, *texts: str) -> str:
    """Return one HTML element for each text, which is escaped."""
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)
