"""Resumes an interrupted excitation, recording a new bag inside the first one's folder."""

from itertools import count
from pathlib import Path
from typing import TypeVar

from tendon_wbc.errors import InputError
from tendon_wbc.recording.reader import bags_in
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.signals import EventKind
from tendon_wbc.transport import topics

AnySettings = TypeVar("AnySettings", bound=Settings)
MUST_MATCH = {"excite", "loaded", "seed", "unit", "delay_ms", "motion"}
"""The settings that must be equal in all parts of an excitation. So must its files' hashes."""


def resumed(settings: AnySettings) -> AnySettings:
    """Return settings that skip the trajectories already recorded, and record to a new part.

    Without `resume`, the settings are returned unchanged.
    """
    if not settings.resume:
        return settings
    if not (settings.excite and settings.record):
        raise InputError("only a recorded excitation can be resumed")
    folder, config = Path(settings.record), resolve(settings)
    assert config.excitation
    wanted = settings.model_dump(include=MUST_MATCH) | config.hashes
    finished = set()
    for bag in bags_in(folder):
        run = bag.metadata()
        recorded = run.raw_settings | run.hashes
        if changed := [name for name, value in wanted.items() if recorded.get(name) != value]:
            raise InputError(
                f"{bag.path}: was begun with another {changed[0]}; resume with the same"
            )
        events = bag.read(topics.EVENTS)
        finished |= {event.detail for event in events if event.kind == EventKind.EXCITED}
    plan = config.excitation.plan
    remaining = [index for index, trajectory in enumerate(plan) if trajectory.name not in finished]
    if not remaining:
        raise InputError(f"{folder}: holds the whole excitation, so there is nothing to resume")
    parts = (folder / f"part-{number}" for number in count(2))
    new_part = next(part for part in parts if not part.exists())
    return settings.changed(record=str(new_part), skip=remaining[0], resume=False)
