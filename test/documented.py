"""The examples in the manual, for the tests that run them."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def example(page, heading, language):
    """Return the first block of code in this language under a heading of a page."""
    _, section = (DOCS / page).read_text().split(f"# {heading}\n")
    return re.search(rf"```{language}\n(.*?)```", section, re.DOTALL)[1]
