"""Copies what a bag still holds into a new one that any tool can open."""

from contextlib import closing
from pathlib import Path
from typing import Any

from tendon_wbc.errors import InputError
from tendon_wbc.files import created
from tendon_wbc.recording.output import McapOutput
from tendon_wbc.recording.reader import REPAIRED, Bag
from tendon_wbc.recording.records import LOST, REPAIR
from tendon_wbc.recording.summary import BagSummary, flaws


def usual_place(bag: Bag) -> Path:
    """Beside the bag's folder, or beside a file that has none."""
    path = bag.path if bag.path.name not in ("", "..") else bag.path.resolve()
    name = path.name if path.is_dir() else path.name.partition(".")[0]
    folder = path.absolute().parent
    if path.is_file() and name.rpartition("_")[0] == folder.name:
        path = folder
    return path.with_name(name + REPAIRED)


def repair(bag: Bag, out: Path) -> dict[str, Any]:
    """Gives the original's summary. The copy keeps a note of what that lacked."""
    if out.resolve().is_relative_to(bag.path.resolve()):
        raise InputError(f"{out}: lies inside the bag, which a repair leaves as it is")
    with created(out) as folder, closing(McapOutput(folder, indexed=True)) as output:
        summary = BagSummary(bag, output.add)
        survey, found = summary.survey, summary.content()
        if not found["messages"]:
            raise InputError(f"{bag.path}: holds no whole message, so there is nothing to save")
        for channel in survey.channels.values():
            output.declare(channel)
        lacked = {str(k): line for k, line in enumerate([*found["repaired"], *flaws(found)])}
        output.finish({LOST: survey.notes.get(LOST, {}), REPAIR: lacked})
    return found
