"""Sums up a bag in one pass: its topics, its flaws and, if it is one of ours, its run."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any

from tendon_wbc.errors import InputError
from tendon_wbc.recording import metadata, storage
from tendon_wbc.recording.reader import Bag
from tendon_wbc.recording.records import LOST_NOTE, REPAIR_NOTE, Channel, Record, ScanFindings
from tendon_wbc.signals import PROBE_TICK, RunInfo
from tendon_wbc.transport import cdr, topics
from tendon_wbc.transport.migration import MessageMigration
from tendon_wbc.transport.run_metadata import RunMetadata

MAX_EVENTS = 10_000


class BagSummary:
    """What a bag holds and lacks. It skips damage, and passes intact messages to `on_record`."""

    def __init__(self, bag: Bag, on_record: Callable[[Record], None] = lambda _: None) -> None:
        self._bag = bag
        self.findings = ScanFindings(tolerant=True)
        self._tally = metadata.MessageCounts()
        self._published: Counter[Channel] = Counter()
        self._run: dict[str, Any] | None = None
        self._events: list[dict[str, Any]] = []
        for record in bag.records(self.findings):
            self._add(record)
            on_record(record)
        self._check_metadata()

    def content(self) -> dict[str, Any]:
        """Return what `tendon bag info --json` prints. The command exits with 0 for any bag.

        messages: The number that can be read.
        topics: Each with `name`, `type`, `messages` and `lost`.
        lost: Messages that were published but are not in the bag, or None if nobody counted.
            What a crash takes from the end is not counted.
        whole: Whether the bag is closed, undamaged, and agrees with its `metadata.yaml`. It may
            still lack an index.
        missing: Such as `footer`, `index`, `metadata.yaml`, or a file or messages that the
            metadata lists.
        cut_bytes: The bytes at the end that are not part of a complete record.
        damage: Each span that cannot be read.
        repaired: For a repaired copy, what its original lacked.
        run: For our own bags, `robot`, `run_id`, `format`, `origin`, `settings`, and the `sha256`
            of the run's files.
        events: The first `MAX_EVENTS`, each with `tick`, `kind` and `detail`.
        """
        findings, tally = self.findings, self._tally
        losses = {channel: self._lost(channel) for channel in findings.channels.values()}
        listed = [
            {
                "name": channel.name,
                "type": channel.type,
                "messages": tally.counts[channel],
                "lost": lost,
            }
            for channel, lost in losses.items()
        ]
        counted = [lost for lost in losses.values() if lost is not None]
        return {
            "path": str(self._bag.path),
            "files": [file.name for file in self._bag.files],
            "bytes": sum(file.stat().st_size for file in self._bag.files),
            "messages": tally.counts.total(),
            "start_ns": tally.first_ns,
            "duration_s": 1e-9 * (tally.last_ns - tally.first_ns),
            "topics": listed,
            "lost": sum(counted) if counted else None,
            "whole": not (findings.missing - {"index"} or findings.cut_bytes or findings.damage),
            "missing": sorted(findings.missing),
            "cut_bytes": findings.cut_bytes,
            "damage": findings.damage,
            "repaired": list(findings.notes.get(REPAIR_NOTE, {}).values()),
            "run": self._run,
            "events": self._events,
        }

    def _add(self, record: Record) -> None:
        self._tally.add(record)
        self._published[record.channel] = max(self._published[record.channel], record.number + 1)
        # A bag of another release has messages that we cannot decode, but can still count.
        if record.topic == topics.RUN_INFO and self._run is None:
            with suppress(InputError, ValueError):
                data = MessageMigration().upgrade(topics.RUN_INFO, record.data)
                info = cdr.decode(data, RunInfo)
                run = RunMetadata(info, self._bag.path)
                self._run = {
                    "robot": info.robot,
                    "run_id": info.run_id,
                    "format": info.format,
                    "origin": run.raw_origin,
                    "settings": run.raw_settings,
                    "sha256": run.hashes,
                }
        elif record.topic == topics.EVENTS and len(self._events) < MAX_EVENTS:
            with suppress(InputError):
                event = self._bag.decode(record, topics.EVENTS)
                if event.tick != PROBE_TICK:
                    self._events.append(
                        {"tick": event.tick, "kind": event.kind, "detail": event.detail}
                    )

    def _lost(self, channel: Channel) -> int | None:
        """Return how many messages a channel lost, or None if nobody counted.

        Messages lost at the very end leave no gap in the sequence numbers, so the recorder also
        writes its total of losses when it closes the bag.
        """
        if not channel.counted:
            return None
        noted = self.findings.notes.get(LOST_NOTE, {}).get(channel.name, "")
        skipped = self._published[channel] - self._tally.counts[channel]
        return max(skipped, int(noted) if noted.isdecimal() else 0)

    def _check_metadata(self) -> None:
        folder, findings = self._bag.path, self.findings
        if not folder.is_dir():
            return
        try:
            stated = metadata.read(folder)
        except InputError:
            exists = (folder / metadata.NAME).exists()
            findings.missing.add(f"a readable {metadata.NAME}" if exists else metadata.NAME)
            return
        present = {storage.plain_name(file) for file in self._bag.files}
        listed = [PurePath(name).name for name in stated.relative_file_paths]
        findings.missing.update(n for n in listed if storage.plain_name(Path(n)) not in present)
        if (shortfall := stated.message_count - self._tally.counts.total()) > 0:
            findings.missing.add(f"{shortfall} of the messages that {metadata.NAME} counts")


def flaws(summary: dict[str, Any]) -> list[str]:
    """Return a line of text for each flaw in the content of a summary."""
    lines = [f"missing: {', '.join(summary['missing'])}"] if summary["missing"] else []
    if summary["cut_bytes"]:
        lines.append(f"cut: the last {summary['cut_bytes']:,} bytes are not a whole record")
    return lines + [f"damage: {damage}" for damage in summary["damage"]]
