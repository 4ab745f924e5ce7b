"""The manual's links lead somewhere, and its commands can be run one page after another."""

import re
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted(
    page for folder in (".", "docs", "bags", "models") for page in (ROOT / folder).glob("*.md")
)


def read(page):
    return page.read_text("utf-8")


def prose(page):
    return re.sub(r"```.*?```", "", read(page), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_no_link_is_broken(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


def test_no_two_commands_write_to_the_same_place():
    """A command never overwrites, so the second of two such commands would be refused."""
    code = "".join(re.findall(r"```sh\n(.*?)```", "".join(map(read, PAGES)), re.DOTALL))
    adds_to_a_library = r"tendon-train motion (?:import|generate) .*"
    code = re.sub(adds_to_a_library, "", code)
    outputs = Counter(re.findall(r"(?:--out |--record |out:=|record:=)(\S+)", code))
    assert len(outputs) > 30
    assert [path for path, count in outputs.items() if count > 1] == []
