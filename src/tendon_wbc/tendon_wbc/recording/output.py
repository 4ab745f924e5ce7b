"""Writes a rosbag2 folder of one MCAP file."""

import os
import zlib
from contextlib import suppress
from pathlib import Path

from mcap.writer import Writer

from tendon_wbc.files import atomic_replace
from tendon_wbc.recording import framing, metadata
from tendon_wbc.recording.records import Channel, Record

SEAL_BYTES = 2**15
"""The bytes between two seals (checksum records), about three ticks' worth.

One damaged byte can cost all the messages between two seals.
"""
BUFFER_BYTES = 2**20


class McapOutput:
    """A bag that is being written.

    With `indexed` the messages go into compressed chunks. Otherwise they are written uncompressed,
    between the checksum records that `framing` calls seals.
    """

    def __init__(self, folder: Path, indexed: bool) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / f"{folder.resolve().name}_0.mcap"
        self._totals = metadata.MessageCounts()
        self._file = _SealedFile(self.path)
        self._indexed = indexed
        self._mcap = Writer(self._file, use_chunking=indexed)  # type: ignore[arg-type]
        self._mcap.start(profile="ros2", library="tendon-wbc")
        self._schemas: dict[tuple[str, str, bytes], int] = {}
        self._channels: dict[Channel, int] = {}

    def declare(self, channel: Channel) -> int:
        """Add a channel to the file unless it is there, and return its id."""
        if channel not in self._channels:
            schema = channel.type, channel.definition_encoding, channel.definition
            if schema not in self._schemas:
                self._schemas[schema] = self._mcap.register_schema(*schema)
            channel_metadata = {
                "offered_qos_profiles": channel.qos,
                "topic_type_hash": channel.type_hash,
            }
            if channel.counted:
                channel_metadata[framing.COUNTED_KEY] = "true"
            self._channels[channel] = self._mcap.register_channel(
                channel.name, channel.encoding, self._schemas[schema], channel_metadata
            )
        return self._channels[channel]

    def add(self, record: Record) -> None:
        channel_id = self.declare(record.channel)
        self._mcap.add_message(
            channel_id, record.time_ns, record.data, record.sent_ns, record.number
        )
        self._totals.add(record)
        if self._file.unsealed_bytes > SEAL_BYTES:
            self._seal()

    def flush(self) -> None:
        """Hand all that was added to the kernel, where it outlives the process."""
        self._mcap.flush()
        self._seal()
        self._file.drain()

    def sync(self) -> None:
        """Force the file and its folders from the kernel to the disk. Any thread may call it."""
        os.fsync(self._file.raw.fileno())
        for folder in self.path.resolve().parents[:2]:
            with suppress(OSError):  # Not every file system can sync a folder.
                descriptor = os.open(folder, os.O_RDONLY)
                try:
                    os.fsync(descriptor)
                finally:
                    os.close(descriptor)

    def finish(self, notes: dict[str, dict[str, str]]) -> None:
        """Write the notes, the file's footer and `metadata.yaml`, and sync them to the disk."""
        information = metadata.information(self.path.name, self._channels, self._totals)
        # rosbag2 learns how the QoS is spelt from this copy of the metadata inside the file.
        notes = notes | {"rosbag2": {"serialized_metadata": metadata.as_text(information)}}
        for name, note in notes.items():
            self._mcap.add_metadata(name, note)
        self.flush()
        self._mcap.finish()
        self._file.drain()
        os.fsync(self._file.raw.fileno())
        text = metadata.as_text({"rosbag2_bagfile_information": information})
        with atomic_replace(self.path.with_name(metadata.NAME)) as scratch:
            scratch.write_text(text, "utf-8")
        self.sync()

    def close(self) -> None:
        self._file.raw.close()

    def _seal(self) -> None:
        if not self._indexed:
            self._file.seal()


class _SealedFile:
    """A stream that keeps the CRC for the next seal.

    It writes in large pieces, since each system call releases the GIL.
    """

    def __init__(self, path: Path) -> None:
        self.raw = path.open("xb", buffering=0)
        self.unsealed_bytes = self._crc = self._size = 0
        self._buffer = bytearray()

    def write(self, data: bytes) -> None:
        self._crc = zlib.crc32(data, self._crc)
        self.unsealed_bytes += len(data)
        self._size += len(data)
        self._buffer += data
        if len(self._buffer) > BUFFER_BYTES:
            self.drain()

    def tell(self) -> int:
        return self._size

    def flush(self) -> None:
        """Do nothing, since the `mcap` library calls this before the seal has been added."""

    def seal(self) -> None:
        if self.unsealed_bytes:
            self.write(framing.seal(self._crc))
            self.unsealed_bytes = self._crc = 0

    def drain(self) -> None:
        """Write the whole buffer to the file."""
        while self._buffer:
            written = self.raw.write(self._buffer)
            del self._buffer[:written]
