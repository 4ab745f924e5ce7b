"""Renders a report as one self-contained HTML file."""

import re
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any, Literal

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
body { font: 15px/1.5 system-ui, sans-serif; max-width: 62em; margin: 1.5em auto; padding: 0 1em }
h1 { font-size: 1.5em } h2 { font-size: 1.2em; margin: 1.6em 0 .4em } p, li { margin: .4em 0 }
table { border-collapse: collapse; display: block; overflow-x: auto; font-size: .9em }
th, td { padding: .2em .6em; text-align: right; border-bottom: 1px solid #ddd; white-space: nowrap }
th:first-child, td:first-child { text-align: left } th { white-space: normal }
figure { margin: 1em 0 } img { width: 100% } figcaption { color: #444 }
code { background: #0000000d; padding: 0 .2em }
.verdict { padding: .6em 1.2em; border-left: 6px solid #777; background: #f4f4f4 }
.verdict h2 { font-size: 1.3em; margin: .3em 0 }
.good { border-color: #009e73; background: #edf8f4 }
.bad { border-color: #d55e00; background: #fdf2ea }
"""

Tone = Literal["good", "bad", "neutral"]


@dataclass(frozen=True)
class Verdict:
    """What a report concludes, in one sentence, and the paragraphs that support and limit it."""

    headline: str
    details: list[str]
    tone: Tone = "neutral"

    def __str__(self) -> str:
        return "\n".join([self.headline, *self.details])


@dataclass(frozen=True)
class Notes:
    """A list of points under a title."""

    title: str
    points: list[str]

    def __str__(self) -> str:
        return "\n".join([f"{self.title}:", *(f"- {point}" for point in self.points)])


@dataclass(frozen=True)
class Plot:
    """An SVG image under a title and a caption that explains it."""

    title: str
    caption: str
    svg: bytes


@dataclass(frozen=True)
class Section:
    """One table of a report, under a title and a note that explains it."""

    title: str
    note: str
    header: list[str]
    rows: list[list[str]]


Part = str | Verdict | Notes | Plot | Section
"""One part of a page. A string is a paragraph."""


def render(title: str, parts: Sequence[Part]) -> str:
    """Return the HTML of a page that has these parts, in this order."""
    head = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width">',
        f"{_elements('title', title)}<style>{_CSS}</style>{_elements('h1', title)}",
    ]
    return "\n".join([*head, *map(_render_part, parts), "</html>\n"])


def _render_part(part: Part) -> str:
    if isinstance(part, str):
        return _prose("p", part)
    if isinstance(part, Verdict):
        content = _prose("h2", part.headline) + _prose("p", *part.details)
        return f'<div class="verdict {part.tone}">{content}</div>'
    heading = _elements("h2", part.title)
    if isinstance(part, Notes):
        return f"{heading}<ul>{_prose('li', *part.points)}</ul>"
    if isinstance(part, Plot):
        source = f"data:image/svg+xml;base64,{b64encode(part.svg).decode()}"
        image = f'<img alt="{escape(part.title)}" src="{source}">'
        return f"{heading}<figure>{_prose('figcaption', part.caption)}{image}</figure>"
    rows = [_elements("th", *part.header), *(_elements("td", *row) for row in part.rows)]
    table = "\n".join(f"<tr>{row}</tr>" for row in rows)
    return f"{heading}{_prose('p', part.note)}<table>\n{table}\n</table>"


def _prose(tag: str, *texts: str) -> str:
    """Return one HTML element for each text, with what it has in backticks set as code."""
    return "".join(re.sub(r"`([^`]+)`", r"<code>\1</code>", _elements(tag, text)) for text in texts)


def _elements(tag: str, *texts: str) -> str:
    """Return one HTML element for each text, which is escaped."""
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)
