"""Reads our topics from a bag, as signals."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from mcap.exceptions import EndOfFile, McapError
from mcap.records import Channel, Message
from mcap.stream_reader import StreamReader
from rosbags.serde import SerdeError

from tendon_wbc.errors import InputError
from tendon_wbc.recording import cdr, topics
from tendon_wbc.recording.topics import Topic
from tendon_wbc.signals import MESSAGE_FORMAT, RunInfo

Signal = TypeVar("Signal")


class Bag:
    """A rosbag2 folder or one MCAP file, read front to back: it needs no index and no footer."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise InputError(f"{path}: no such bag")
        self.path = path
        files = path.glob("*.mcap") if path.is_dir() else [path]
        self.files = sorted(files, key=lambda file: (len(file.name), file.name))
        if not self.files:
            raise InputError(f"{path}: holds no .mcap file; record with --record, or as MCAP")

    def read(self, topic: Topic[Signal]) -> Iterator[Signal]:
        """In the order of recording, whatever the graph's namespace was."""
        for file in self.files:
            try:
                for data in _payloads(file, topic):
                    yield cdr.decode(data, topic.signal)
            except OSError as error:
                raise InputError(f"{file}: {error.strerror}") from None
            except (McapError, SerdeError, ValueError) as error:
                raise InputError(f"{file}: not a readable MCAP bag: {error}") from None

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
        return info


def bags_in(path: Path) -> list[Bag]:
    """A folder stands for every bag in it: the parts of an excitation, or a series of trials.

    One that was cut before its first message holds nothing, and must not block the others.
    """
    bags = [Bag(folder) for folder in sorted({file.parent for file in path.rglob("*.mcap")})]
    return [bag for bag in bags if next(bag.read(topics.RUN_INFO), None)] or bags or [Bag(path)]


def _payloads(file: Path, topic: Topic[Any]) -> Iterator[bytes]:
    channels = set()
    size = file.stat().st_size
    with file.open("rb") as stream:
        try:
            for record in StreamReader(stream).records:
                if isinstance(record, Channel) and f"/{record.topic}".endswith(f"/{topic.name}"):
                    channels.add(record.id)
                elif stream.tell() >= size:
                    return  # A whole file ends in a footer, so a message here may be cut.
                elif isinstance(record, Message) and record.channel_id in channels:
                    yield record.data
        except (EndOfFile, struct.error):
            return
