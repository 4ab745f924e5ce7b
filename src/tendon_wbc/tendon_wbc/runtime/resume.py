"""An excitation that was cut short goes on in a further bag, inside the first."""

import json
from itertools import count
from pathlib import Path

from tendon_wbc.errors import InputError
from tendon_wbc.excitation.stages import FINISHED
from tendon_wbc.recording.reader import bags_in
from tendon_wbc.runtime.assembly import Assembly
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.transport import topics

PLANNED_BY = {"loaded", "seed", "unit", "delay_ms", "motion"}


def resumed(settings: Settings) -> dict[str, object]:
    """The changes to the settings that leave out what is recorded already."""
    if not settings.resume:
        return {}
    if not (settings.excite and settings.record):
        raise InputError("only a recorded excitation can be resumed")
    folder, assembly = Path(settings.record), Assembly(settings)
    assert assembly.excitation
    finished = set()
    for bag in bags_in(folder):
        info = bag.info()
        before = json.loads(info.settings_json) | json.loads(info.sha256_json)
        now = settings.model_dump(include={"excite", *PLANNED_BY}) | assembly.hashes
        for name in (name for name, value in now.items() if before.get(name) != value):
            raise InputError(f"{bag.path}: was begun with another {name}; resume with the same")
        finished |= {event.detail for event in bag.read(topics.EVENTS) if event.kind == FINISHED}
    left = [k for k, own in enumerate(assembly.excitation.plan) if own.name not in finished]
    if not left:
        raise InputError(f"{folder}: holds the whole excitation, so there is nothing to resume")
    part = next(part for k in count(2) if not (part := folder / f"part-{k}").exists())
    return {"record": str(part), "skip": left[0], "resume": False}
