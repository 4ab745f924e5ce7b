"""The channels and messages of a bag in any storage, and what a pass over it finds wrong."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from tendon_wbc.errors import InputError
from tendon_wbc.transport import cdr, topics
from tendon_wbc.transport.topics import Topic

LOST_NOTE, REPAIR_NOTE = "tendon_wbc_lost", "tendon_wbc_repair"
"""The names of our metadata records: the messages lost by topic, and what a repair left out."""


@dataclass(frozen=True, eq=False)
class Channel:
    """A topic as a bag declares it. If it is `counted`, its messages are numbered from 0."""

    name: str
    type: str
    encoding: str = "cdr"
    definition: bytes = b""
    definition_encoding: str = "ros2msg"
    qos: str = ""
    type_hash: str = ""
    counted: bool = False

    @cached_property
    def topic(self) -> Topic[Any] | None:
        """Our topic of this name and type, in any namespace, or None if it is someone else's."""
        for topic in topics.recorded(topics.COMMANDS):
            has_name = f"/{self.name}".endswith(f"/{topic.name}")
            if has_name and self.type == cdr.type_name(topic.signal):
                return topic
        return None


@dataclass(slots=True)
class Record:
    """One message, with its serialised bytes in `data`.

    `time_ns` is its log time, and `sent_ns` its publish time. `number` is MCAP's sequence number,
    which means something only if the channel is `counted`.
    """

    channel: Channel
    time_ns: int
    sent_ns: int
    number: int
    data: bytes

    @property
    def name(self) -> str:
        return self.channel.name

    @property
    def topic(self) -> Topic[Any] | None:
        return self.channel.topic

    @property
    def sequence(self) -> int | None:
        """The number of messages published on the topic before it, or None if nobody counted."""
        return self.number if self.channel.counted else None


@dataclass
class ScanFindings:
    """The channels and the flaws of a bag, filled in as it is read.

    A cut end is normal after a crash. Damage before the end raises an error, unless `tolerant`.
    """

    tolerant: bool = False
    channels: dict[tuple[str, str], Channel] = field(default_factory=dict)
    missing: set[str] = field(default_factory=set)
    """The parts that the bag lacks, such as "footer" or "index"."""
    cut_bytes: int = 0
    """The size of the incomplete records at the ends of its files."""
    damage: list[str] = field(default_factory=list)
    notes: dict[str, dict[str, str]] = field(default_factory=dict)
    """MCAP's metadata records, by name."""

    def declare(self, channel: Channel) -> Channel:
        """Return the bag's one channel of this name and type, which each of its files repeats."""
        return self.channels.setdefault((channel.name, channel.type), channel)

    def damaged(self, file: Path, what: str) -> None:
        """Note damage to a file, or raise `InputError` if damage is not tolerated."""
        if not self.tolerant:
            raise InputError(f"{file}: {what}; `tendon bag repair` saves the rest in a new bag")
        self.damage.append(f"{file.name}: {what}")
