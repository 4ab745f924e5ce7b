"""Reads a bag: every message as it is stored, or our topics as signals."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from tendon_wbc.errors import InputError
from tendon_wbc.recording import storage
from tendon_wbc.recording.records import Record, ScanFindings
from tendon_wbc.signals import MESSAGE_FORMAT, PROBE_TICK, RunInfo, Signal
from tendon_wbc.transport import cdr, topics
from tendon_wbc.transport.migration import OLDEST_FORMAT, MessageMigration
from tendon_wbc.transport.run_metadata import RunMetadata
from tendon_wbc.transport.topics import Topic

REPAIRED = "-repaired"
"""The ending of the usual name of a bag's repaired copy."""
MAX_LISTED_TOPICS = 12


class Bag:
    """A rosbag2 folder or one of its files. It needs no metadata, no index and no footer."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise InputError(f"{path}: no such bag")
        self.path = path
        files = filter(storage.is_storage, path.iterdir()) if path.is_dir() else [path]
        self.files = storage.in_order(files)
        if not self.files:
            inside = ", ".join(map(str, folders_in(path)[:3]))
            advice = f"name a bag inside it, such as {inside}" if inside else "record with --record"
            raise InputError(f"{path}: holds no .mcap or .db3 file; {advice}")

    def records(self, findings: ScanFindings | None = None) -> Iterator[Record]:
        """Yield every complete message as it is stored, in one pass and constant memory.

        Damage anywhere but at the end is an error, unless `findings.tolerant` is set. A bag from
        another recorder may also hold probes: the test messages that the nodes pass on at start-up,
        whose tick is `PROBE_TICK`.
        """
        return storage.records(self.files, findings or ScanFindings())

    def messages(
        self, wanted: Collection[Topic[Any]], findings: ScanFindings | None = None
    ) -> Iterator[tuple[Topic[Any], cdr.Stamp, Record]]:
        """Yield the messages on these topics, in the present format but not yet decoded."""
        migration = MessageMigration()
        for record in self.records(findings):
            topic = record.topic
            if topic is None or topic not in wanted:
                continue
            try:
                data = migration.upgrade(topic, record.data)
                stamp = cdr.stamp(data, topic.signal)
            except ValueError as error:
                raise self._undecodable(record, topic, error) from None
            yield topic, stamp, record if data is record.data else replace(record, data=data)

    def read(self, topic: Topic[Signal]) -> Iterator[Signal]:
        """Yield a topic's signals in the order of recording, from any namespace, without probes."""
        for _, stamp, record in self.messages([topic]):
            signal = self.decode(record, topic)
            if stamp.tick != PROBE_TICK:
                yield signal

    def decode(self, record: Record, topic: Topic[Signal]) -> Signal:
        """Return the signal in a message of the present format."""
        try:
            return cdr.decode(record.data, topic.signal)
        except ValueError as error:
            raise self._undecodable(record, topic, error) from None

    def missing(self, needed: Collection[Topic[Any]]) -> list[Topic[Any]]:
        """Return those of the topics that the bag lacks."""
        declared = {channel.topic for channel in self._scan_for(needed).channels.values()}
        return [topic for topic in needed if topic not in declared]

    def require(self, needed: Iterable[Topic[Any]]) -> None:
        """Raise `InputError`, naming every one of the topics that the bag lacks."""
        needed = list(needed)
        channels = self._scan_for(needed).channels.values()
        declared = {channel.topic for channel in channels}
        missing = [topic.name for topic in needed if topic not in declared]
        if not missing:
            return
        present = sorted({channel.name for channel in channels})
        if len(present) > MAX_LISTED_TOPICS:
            present[MAX_LISTED_TOPICS:] = ["and more"]
        noun = "topic" if len(missing) == 1 else "topics"
        raise InputError(
            f"{self.path}: lacks the {noun} {', '.join(missing)}; "
            f"it has {', '.join(present) or 'none'}"
        )

    def info(self) -> RunInfo:
        """Return the bag's `run_info`, which gives the order of every array."""
        info = next(self.read(topics.RUN_INFO), None)
        if info is None:
            raise InputError(
                f"{self.path}: lacks the topic {topics.RUN_INFO.name}, so it is not one of ours"
            )
        if not OLDEST_FORMAT <= info.format <= MESSAGE_FORMAT:
            raise InputError(
                f"{self.path}: has format {info.format}; this release reads {OLDEST_FORMAT} to "
                f"{MESSAGE_FORMAT}, so use the release that recorded it"
            )
        return info

    def metadata(self) -> RunMetadata:
        """Return what the recorded run was made with."""
        return RunMetadata(self.info(), self.path)

    def _scan_for(self, needed: Collection[Topic[Any]]) -> ScanFindings:
        """Read until the bag has declared all of these topics, or else to its end."""
        findings, channel_count = ScanFindings(), 0
        for _ in self.records(findings):
            if len(findings.channels) > channel_count:
                channel_count = len(findings.channels)
                if {channel.topic for channel in findings.channels.values()} >= set(needed):
                    break
        return findings

    def _undecodable(self, record: Record, topic: Topic[Any], error: ValueError) -> InputError:
        return InputError(
            f"{self.path}: a message on {record.name} is not a {topic.signal.__name__} that this "
            f"release can read: {error}"
        )


def folders_in(path: Path) -> list[Path]:
    """Return the bag folders at or below a path, except hidden ones, which are unfinished."""
    folders = {file.parent for file in path.rglob("*") if storage.is_storage(file)}
    return sorted(
        folder
        for folder in folders
        if not any(part.startswith(".") for part in folder.relative_to(path).parts)
    )


def bags_in(path: Path) -> list[Bag]:
    """Return every bag in a folder, such as the parts of an excitation or a series of trials.

    Two kinds are left out: a bag that was cut before its first message, and one whose repaired copy
    is there too.
    """
    bags = [Bag(folder) for folder in folders_in(path)]
    copies = [bag for bag in bags if bag.path.name.endswith(REPAIRED)]
    bags = [bag for bag in bags if bag in copies or not any(_is_copy(c, bag) for c in copies)]
    usable = [bag for bag in bags if next(bag.read(topics.RUN_INFO), None)]
    # If none is usable, the caller still gets an error that says why: an empty bag raises it when
    # it is read, and `Bag(path)` raises it here.
    return usable or bags or [Bag(path)]


def _is_copy(copy: Bag, original: Bag) -> bool:
    """Return whether the first states of two bags have the same run and tick.

    Their names are not compared, since a later recording may reuse a name.
    """

    def first_stamp(bag: Bag) -> cdr.Stamp | None:
        states = bag.messages([topics.STATE], ScanFindings(tolerant=True))
        return next((stamp for _, stamp, _ in states), None)

    return first_stamp(copy) == first_stamp(original)
