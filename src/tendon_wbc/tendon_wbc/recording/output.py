"""Lays out a rosbag2 folder of one MCAP file."""

import os
import zlib
from contextlib import suppress
from pathlib import Path

from mcap.writer import Writer

from tendon_wbc.files import replaced
from tendon_wbc.recording import framing, metadata
from tendon_wbc.recording.records import Channel, Record

SEAL_BYTES = 2**15
"""About three ticks: what one damaged byte can take with it."""
BUFFER_BYTES = 2**20


class McapOutput:
    """With `indexed` the messages lie in compressed chunks, and otherwise bare, between seals."""

    def __init__(self, folder: Path, indexed: bool) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / f"{folder.resolve().name}_0.mcap"
        self.tally = metadata.MessageCounts()
        self._file = _SealedFile(self.path)
        self._indexed = indexed
        self._mcap = Writer(self._file, use_chunking=indexed)  # type: ignore[arg-type]
        self._mcap.start(profile="ros2", library="tendon-wbc")
        self._schemas: dict[tuple[str, str, bytes], int] = {}
        self._channels: dict[Channel, int] = {}

    def declare(self, channel: Channel) -> int:
        if channel not in self._channels:
            schema = channel.type, channel.definition_encoding, channel.definition
            if schema not in self._schemas:
                self._schemas[schema] = self._mcap.register_schema(*schema)
            stated = {"offered_qos_profiles": channel.qos, "topic_type_hash": channel.type_hash}
            if channel.counted:
                stated[framing.COUNTED] = "true"
            self._channels[channel] = self._mcap.register_channel(
                channel.name, channel.encoding, self._schemas[schema], stated
            )
        return self._channels[channel]

    def add(self, record: Record) -> None:
        channel = self.declare(record.channel)
        self._mcap.add_message(channel, record.time_ns, record.data, record.sent_ns, record.number)
        self.tally.add(record)
        if self._file.unsealed > SEAL_BYTES:
            self._seal()

    def flush(self) -> None:
        """Gives all that was added to the kernel, where it outlives the process."""
        self._mcap.flush()
        self._seal()
        self._file.drain()

    def sync(self) -> None:
        """From the kernel to the disk. Another thread may call it."""
        os.fsync(self._file.raw.fileno())
        for folder in self.path.resolve().parents[:2]:
            with suppress(OSError):  # Not every file system can sync a folder.
                descriptor = os.open(folder, os.O_RDONLY)
                try:
                    os.fsync(descriptor)
                finally:
                    os.close(descriptor)

    def finish(self, notes: dict[str, dict[str, str]]) -> None:
        """rosbag2 learns how the QoS is spelt from the metadata's copy inside the file."""
        stated = metadata.information(self.path.name, self._channels, self.tally)
        notes = notes | {"rosbag2": {"serialized_metadata": metadata.as_text(stated)}}
        for name, note in notes.items():
            self._mcap.add_metadata(name, note)
        self.flush()
        self._mcap.finish()
        self._file.drain()
        os.fsync(self._file.raw.fileno())
        with replaced(self.path.with_name(metadata.NAME)) as scratch:
            scratch.write_text(metadata.as_text({"rosbag2_bagfile_information": stated}), "utf-8")
        self.sync()

    def close(self) -> None:
        self._file.raw.close()

    def _seal(self) -> None:
        if not self._indexed:
            self._file.seal()


class _SealedFile:
    """A stream that writes in large pieces, since each system call gives the GIL away."""

    def __init__(self, path: Path) -> None:
        self.raw = path.open("xb", buffering=0)
        self.unsealed = self._crc = self._size = 0
        self._buffer = bytearray()

    def write(self, data: bytes) -> None:
        self._crc = zlib.crc32(data, self._crc)
        self.unsealed += len(data)
        self._size += len(data)
        self._buffer += data
        if len(self._buffer) > BUFFER_BYTES:
            self.drain()

    def tell(self) -> int:
        return self._size

    def flush(self) -> None:
        """The `mcap` library calls it before the seal is added."""

    def seal(self) -> None:
        if self.unsealed:
            self.write(framing.seal(self._crc))
            self.unsealed = self._crc = 0

    def drain(self) -> None:
        while self._buffer:
            del self._buffer[: self.raw.write(self._buffer)]
