"""Copies what a bag still holds into a new one that any tool can open."""

from contextlib import closing
from pathlib import Path
from typing import Any

from tendon_wbc.errors import InputError
from tendon_wbc.files import atomic_create
from tendon_wbc.recording.output import McapOutput
from tendon_wbc.recording.reader import REPAIRED, Bag
from tendon_wbc.recording.records import LOST_NOTE, REPAIR_NOTE
from tendon_wbc.recording.summary import BagSummary, flaws


def default_repair_path(bag: Bag) -> Path:
    """Return the default path of a repaired copy: beside the bag's folder, or its lone file."""
    path = bag.path if bag.path.name not in ("", "..") else bag.path.resolve()
    name = path.name if path.is_dir() else path.name.partition(".")[0]
    folder = path.absolute().parent
    # A file such as `run/run_0.mcap` is part of the bag `run`, so its copy goes beside that folder.
    if path.is_file() and name.rpartition("_")[0] == folder.name:
        path = folder
    return path.with_name(name + REPAIRED)


def repair(bag: Bag, out: Path) -> dict[str, Any]:
    """Copy a bag's readable messages to `out`, and return the original's summary.

    The copy keeps a note of what the original lacked.
    """
    if out.resolve().is_relative_to(bag.path.resolve()):
        raise InputError(f"{out}: lies inside the bag, which a repair leaves as it is")
    with atomic_create(out) as folder, closing(McapOutput(folder, sealed=False)) as output:
        summary = BagSummary(bag, output.add)
        findings, content = summary.findings, summary.content()
        if not content["messages"]:
            raise InputError(f"{bag.path}: holds no whole message, so there is nothing to save")
        for channel in findings.channels.values():
            output.declare(channel)
        lines = [*content["repaired"], *flaws(content)]
        repair_note = {str(index): line for index, line in enumerate(lines)}
        output.finish({LOST_NOTE: findings.notes.get(LOST_NOTE, {}), REPAIR_NOTE: repair_note})
    return content
