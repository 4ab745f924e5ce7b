"""Reads a bag: every message as it is stored, or our topics as signals."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

from tendon_wbc.errors import InputError
from tendon_wbc.recording import storage
from tendon_wbc.recording.records import Record, ScanFindings
from tendon_wbc.signals import MESSAGE_FORMAT, PROBE_TICK, RunInfo
from tendon_wbc.transport import cdr, topics
from tendon_wbc.transport.topics import Topic

Signal = TypeVar("Signal")

JSON_FIELDS = [own.name for own in fields(RunInfo) if own.name.endswith("_json")]
REPAIRED = "-repaired"
"""Ends the usual name of a bag's repaired copy."""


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

    def records(self, survey: ScanFindings | None = None) -> Iterator[Record]:
        """Every complete message, in the order of recording, in one pass and constant memory.

        Damage anywhere but at the end is an error, unless the `survey` is tolerant. Other
        recorders than ours also keep the probes, whose tick is `PROBE_TICK`.
        """
        return storage.records(self.files, survey or ScanFindings())

    def read(self, topic: Topic[Signal]) -> Iterator[Signal]:
        """In the order of recording, whatever the graph's namespace was, and without probes."""
        for record in self.records():
            if record.channel.topic == topic:
                signal = self.decode(record, topic)
                if cdr.stamp(record.data)[1] != PROBE_TICK:
                    yield signal

    def decode(self, record: Record, topic: Topic[Signal]) -> Signal:
        try:
            return cdr.decode(record.data, topic.signal)
        except ValueError as error:
            raise InputError(
                f"{self.path}: a message on {record.name} is not this release's "
                f"{topic.signal.__name__}: {error}"
            ) from None

    def require(self, needed: Iterable[Topic[Any]]) -> None:
        """Names every topic that the bag lacks. It reads only until it has met them all."""
        survey, needed = ScanFindings(), list(needed)

        def lacking() -> list[str]:
            declared = {channel.topic for channel in survey.channels.values()}
            return [topic.name for topic in needed if topic not in declared]

        known = 0
        for _ in self.records(survey):
            if known != (known := len(survey.channels)) and not lacking():
                return
        if names := lacking():
            held = sorted({channel.name for channel in survey.channels.values()})
            raise InputError(
                f"{self.path}: lacks the topic{'s' * (len(names) > 1)} {', '.join(names)}; "
                f"it has {', '.join(held[:12]) or 'none'}{', and more' * (len(held) > 12)}"
            )

    def info(self) -> RunInfo:
        info = next(self.read(topics.RUN_INFO), None)
        if info is None:
            raise InputError(
                f"{self.path}: lacks the topic {topics.RUN_INFO.name}, so it is not one of ours"
            )
        if info.format != MESSAGE_FORMAT:
            raise InputError(
                f"{self.path}: has format {info.format}; this release reads {MESSAGE_FORMAT}"
            )
        self.require_objects(info)
        return info

    def require_objects(self, info: RunInfo) -> None:
        """So that whoever has it may parse its JSON with no more care."""
        for name in JSON_FIELDS:
            with suppress(ValueError, RecursionError):
                content = json.loads(getattr(info, name))
                if isinstance(content, dict) and json.dumps(content, allow_nan=False):
                    continue
            raise InputError(f"{self.path}: its run_info's {name} is not a JSON object")


def folders_in(path: Path) -> list[Path]:
    """Not the hidden ones, in which a result lies until it is whole."""
    found = {file.parent for file in path.rglob("*") if storage.is_storage(file)}
    return sorted(own for own in found if not any(p[0] == "." for p in own.relative_to(path).parts))


def bags_in(path: Path) -> list[Bag]:
    """A folder stands for every bag in it: the parts of an excitation, or a series of trials.

    One that was cut before its first message holds nothing, and must not block the others. One
    whose repaired copy is there too would count twice.
    """
    bags = [Bag(folder) for folder in folders_in(path)]
    copies = [bag for bag in bags if bag.path.name.endswith(REPAIRED)]
    bags = [bag for bag in bags if bag in copies or not any(_is_copy(c, bag) for c in copies)]
    return [bag for bag in bags if next(bag.read(topics.RUN_INFO), None)] or bags or [Bag(path)]


def _is_copy(copy: Bag, original: Bag) -> bool:
    """Its name alone does not say so, since the original may have been recorded anew."""

    def beginning(bag: Bag) -> tuple[int, int] | None:
        states = (
            own for own in bag.records(ScanFindings(tolerant=True)) if own.topic == topics.STATE
        )
        return next((cdr.stamp(own.data) for own in states), None)

    return beginning(copy) == beginning(original)
