"""What one pass over a bag shows: its topics, what it lacks, and for ours the run."""

import json
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any

from tendon_wbc.errors import InputError
from tendon_wbc.recording import metadata, storage
from tendon_wbc.recording.reader import Bag
from tendon_wbc.recording.records import LOST, REPAIR, Channel, Record, ScanFindings
from tendon_wbc.signals import PROBE_TICK
from tendon_wbc.transport import topics

MAX_EVENTS = 10_000


class BagSummary:
    """It reads on past damage. `each` sees every message that survived."""

    def __init__(self, bag: Bag, each: Callable[[Record], None] = lambda _: None) -> None:
        self._bag = bag
        self.survey = ScanFindings(tolerant=True)
        self._tally = metadata.MessageCounts()
        self._published: Counter[Channel] = Counter()
        self._run: dict[str, Any] | None = None
        self._events: list[dict[str, Any]] = []
        for record in bag.records(self.survey):
            self._add(record)
            each(record)
        self._check_metadata()

    def content(self) -> dict[str, Any]:
        """`lost` is null where nobody counted, which is not the same as none."""
        survey, tally = self.survey, self._tally
        listed = [
            {
                "name": own.name,
                "type": own.type,
                "messages": tally.counts[own],
                "lost": self._lost(own),
            }
            for own in survey.channels.values()
        ]
        counted = [n for own in survey.channels.values() if (n := self._lost(own)) is not None]
        return {
            "path": str(self._bag.path),
            "files": [file.name for file in self._bag.files],
            "bytes": sum(file.stat().st_size for file in self._bag.files),
            "messages": tally.counts.total(),
            "start_ns": tally.first_ns,
            "duration_s": 1e-9 * (tally.last_ns - tally.first_ns),
            "topics": listed,
            "lost": sum(counted) if counted else None,
            "whole": not (survey.missing - {"index"} or survey.cut_bytes or survey.damage),
            "missing": sorted(survey.missing),
            "cut_bytes": survey.cut_bytes,
            "damage": survey.damage,
            "repaired": list(survey.notes.get(REPAIR, {}).values()),
            "run": self._run,
            "events": self._events,
        }

    def _add(self, record: Record) -> None:
        self._tally.add(record)
        self._published[record.channel] = max(self._published[record.channel], record.number + 1)
        # A bag of another release has messages that we cannot decode, but can still count.
        if record.topic == topics.RUN_INFO and self._run is None:
            with suppress(InputError):
                info = self._bag.decode(record, topics.RUN_INFO)
                self._bag.require_objects(info)
                self._run = {
                    "robot": info.robot,
                    "run_id": info.run_id,
                    "format": info.format,
                    "origin": json.loads(info.origin_json),
                    "settings": json.loads(info.settings_json),
                    "sha256": json.loads(info.sha256_json),
                }
        elif record.topic == topics.EVENTS and len(self._events) < MAX_EVENTS:
            with suppress(InputError):
                own = self._bag.decode(record, topics.EVENTS)
                if own.tick != PROBE_TICK:
                    self._events.append({"tick": own.tick, "kind": own.kind, "detail": own.detail})

    def _lost(self, channel: Channel) -> int | None:
        """No gap shows those that were lost last, so the recorder notes its total as it closes."""
        if not channel.counted:
            return None
        noted = self.survey.notes.get(LOST, {}).get(channel.name, "")
        skipped = self._published[channel] - self._tally.counts[channel]
        return max(skipped, int(noted) if noted.isdecimal() else 0)

    def _check_metadata(self) -> None:
        folder, survey = self._bag.path, self.survey
        if not folder.is_dir():
            return
        try:
            stated = metadata.read(folder)
        except InputError:
            exists = (folder / metadata.NAME).exists()
            survey.missing.add(f"a readable {metadata.NAME}" if exists else metadata.NAME)
            return
        held = {storage.plain_name(file) for file in self._bag.files}
        named = [PurePath(name).name for name in stated.relative_file_paths]
        survey.missing.update(n for n in named if storage.plain_name(Path(n)) not in held)
        if (fewer := stated.message_count - self._tally.counts.total()) > 0:
            survey.missing.add(f"{fewer} of the messages that {metadata.NAME} counts")


def flaws(found: dict[str, Any]) -> list[str]:
    """Of a summary, in words."""
    lines = [f"missing: {', '.join(found['missing'])}"] if found["missing"] else []
    if found["cut_bytes"]:
        lines.append(f"cut: the last {found['cut_bytes']:,} bytes are no whole record")
    return lines + [f"damage: {own}" for own in found["damage"]]
