"""What a bag holds, whichever storage it is in, and what a pass over it finds wrong."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from tendon_wbc.errors import InputError
from tendon_wbc.transport import cdr, topics
from tendon_wbc.transport.topics import Topic

LOST, REPAIR = "tendon_wbc_lost", "tendon_wbc_repair"
"""Our notes in a bag: how many messages each topic lost, and what a repair could not save."""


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
        """Ours of that name and type, whatever the graph's namespace was."""
        for own in topics.recorded(list(topics.COMMANDS)):
            if f"/{self.name}".endswith(f"/{own.name}") and self.type == cdr.type_name(own.signal):
                return own
        return None


@dataclass(slots=True)
class Record:
    """One message. `time_ns` is its log time, and `data` its serialised bytes."""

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
        """From 0 on each topic, skipping what was published but lost. None if nobody counted."""
        return self.number if self.channel.counted else None


@dataclass
class ScanFindings:
    """Filled in as a bag is read. A cut end is normal after a crash; damage before it is not."""

    tolerant: bool = False
    channels: dict[tuple[str, str], Channel] = field(default_factory=dict)
    missing: set[str] = field(default_factory=set)
    cut_bytes: int = 0
    damage: list[str] = field(default_factory=list)
    notes: dict[str, dict[str, str]] = field(default_factory=dict)
    """MCAP's metadata records, by name."""

    def declare(self, channel: Channel) -> Channel:
        """Each file of a split bag declares its topics again."""
        return self.channels.setdefault((channel.name, channel.type), channel)

    def damaged(self, file: Path, what: str) -> None:
        if not self.tolerant:
            raise InputError(f"{file}: {what}; `tendon bag repair` saves the rest in a new bag")
        self.damage.append(f"{file.name}: {what}")
