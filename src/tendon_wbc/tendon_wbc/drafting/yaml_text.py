"""Lays a draft out as YAML, with a comment at every guess."""

import io
import textwrap
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from tendon_wbc.drafting.findings import Findings
from tendon_wbc.signals import Array

ONE_LINE_PER_ENTRY = ("drives", "joints")
COMMENT_WIDTH = 100


def yaml_text(content: dict[str, Any], findings: Findings, source: Path) -> str:
    """Return the description. Its header says how the values marked `guessed` were found."""
    document = CommentedMap()
    for key, value in content.items():
        is_table = key in (*ONE_LINE_PER_ENTRY, "chains", "limbs")
        if is_table:
            value = CommentedMap({name: _inline(entry) for name, entry in value.items()})
        document[key] = value if is_table else _inline(value)
        if (key,) in findings.guesses:
            document.yaml_add_eol_comment("guessed", key, column=0)
    for table in ONE_LINE_PER_ENTRY:
        for name, entry in content[table].items():
            if guessed := [key for key in entry if (table, name, key) in findings.guesses]:
                document[table].yaml_add_eol_comment(
                    f"guessed: {', '.join(guessed)}", name, column=0
                )
    yaml, body = YAML(), io.StringIO()
    yaml.width = 10**6
    yaml.dump(document, body)
    header = _comment(f"Written by `tendon robot init` from {source.name}.")
    header += _comment("Check each value that is marked as guessed. This is how they were found:")
    header += "".join(_comment(line, "- ") for line in findings.summary())
    header += "".join(_comment(note, "Note: ") for note in findings.notes)
    return header + body.getvalue()


def without_minus_zero(values: Array) -> Array:
    """Return the values with 0 in place of -0, which rounding leaves and YAML would show."""
    return values + 0.0


def _inline(value: Any) -> Any:
    """Return the value such that a collection is written on one line."""
    if not isinstance(value, dict | list):
        return value
    collection = CommentedMap(value) if isinstance(value, dict) else CommentedSeq(value)
    collection.fa.set_flow_style()
    return collection


def _comment(text: str, lead: str = "") -> str:
    """Return wrapped comment lines. A line break in a name is replaced, since it would end one."""
    text = "".join(character if character.isprintable() else "?" for character in text)
    lines = textwrap.wrap(text, COMMENT_WIDTH, initial_indent=f"# {lead}", subsequent_indent="#   ")
    return "\n".join(lines) + "\n"
