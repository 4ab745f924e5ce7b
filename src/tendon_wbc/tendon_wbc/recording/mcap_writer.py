"""Writes an MCAP file in compressed chunks, and ends it with their index.

A recording that must outlive a crash needs some twenty chunks a second. The `mcap` library's writer
keeps objects for each chunk until the end, so its memory and the time that it takes to finish would
grow with the bag. Here each chunk's index entry is serialised at once, into a temporary file.
"""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile

import zstandard
from mcap import records
from mcap.data_stream import RecordBuilder
from mcap.opcode import Opcode

from tendon_wbc.recording import framing
from tendon_wbc.recording.framing import HEAD, MAGIC, MESSAGE_HEAD

SEALED_CHUNK_BYTES = 2**16
"""The unpacked size at which a recording's chunk ends, about four ticks' worth.

One damaged byte, or a cut, costs the whole chunk.
"""
UNSEALED_CHUNK_BYTES = 2**20
BUFFER_BYTES = 2**20
ZSTD_LEVEL = 1
FOOTER_CRC_BYTES = 4


class McapWriter:
    """A new MCAP file. Nothing that has been written to it is ever changed.

    If it is `sealed`, its chunks are small, and each is followed by the checksum record that
    `framing` calls a seal.
    """

    def __init__(self, path: Path, sealed: bool) -> None:
        self._sealed = sealed
        self._chunk_bytes = SEALED_CHUNK_BYTES if sealed else UNSEALED_CHUNK_BYTES
        self._chunk_indexes = TemporaryFile(dir=path.parent)  # noqa: SIM115
        self._file = _ChecksummedFile(path)
        self._compressor = zstandard.ZstdCompressor(ZSTD_LEVEL)
        self._schemas: list[records.Schema] = []
        self._channels: list[records.Channel] = []
        self._metadata_indexes: list[records.MetadataIndex] = []
        self._chunk = bytearray()
        self._chunk_messages: dict[int, list[tuple[int, int]]] = defaultdict(list)
        """The log time and the offset of each message in the open chunk, by channel."""
        self._chunk_count = 0
        self._message_counts: Counter[int] = Counter()
        self._first_ns = self._last_ns = 0
        self._file.write(MAGIC + _serialised(records.Header("ros2", "tendon-wbc")))

    def add_schema(self, name: str, encoding: str, definition: bytes) -> int:
        """Declare a message type, and return its id."""
        schema = records.Schema(
            id=len(self._schemas) + 1, data=definition, encoding=encoding, name=name
        )
        self._schemas.append(schema)
        self._file.write(_serialised(schema))
        return schema.id

    def add_channel(self, topic: str, encoding: str, schema: int, metadata: dict[str, str]) -> int:
        """Declare a topic, and return its id."""
        channel = records.Channel(
            id=len(self._channels) + 1,
            topic=topic,
            message_encoding=encoding,
            metadata=metadata,
            schema_id=schema,
        )
        self._channels.append(channel)
        self._file.write(_serialised(channel))
        return channel.id

    def add_message(
        self, channel: int, sequence: int, time_ns: int, sent_ns: int, data: bytes
    ) -> None:
        self._chunk_messages[channel].append((time_ns, len(self._chunk)))
        self._chunk += HEAD.pack(Opcode.MESSAGE, MESSAGE_HEAD.size + len(data))
        self._chunk += MESSAGE_HEAD.pack(channel, sequence, time_ns, sent_ns)
        self._chunk += data
        if len(self._chunk) >= self._chunk_bytes:
            self._end_chunk()

    def add_metadata(self, name: str, values: dict[str, str]) -> None:
        record = _serialised(records.Metadata(name=name, metadata=values))
        index = records.MetadataIndex(offset=self._file.size, length=len(record), name=name)
        self._metadata_indexes.append(index)
        self._file.write(record)

    def flush(self) -> None:
        """Hand all that was added to the kernel, where it outlives the process."""
        self._end_chunk()
        self._file.drain()

    def finish(self) -> None:
        """Write the summary and the footer. The messages reach the kernel before either."""
        self.flush()
        file = self._file
        file.write(_serialised(records.DataEnd(data_section_crc=0)))
        self._chunk_indexes.seek(0)
        groups: dict[Opcode, Iterable[bytes]] = {
            Opcode.SCHEMA: map(_serialised, self._schemas),
            Opcode.CHANNEL: map(_serialised, self._channels),
            Opcode.STATISTICS: [_serialised(self._statistics())],
            Opcode.CHUNK_INDEX: iter(partial(self._chunk_indexes.read, BUFFER_BYTES), b""),
            Opcode.METADATA_INDEX: map(_serialised, self._metadata_indexes),
        }
        file.restart_crc()
        summary_start, offsets = file.size, []
        for opcode, pieces in groups.items():
            start = file.size
            for piece in pieces:
                file.write(piece)
            if file.size > start:
                offsets.append(records.SummaryOffset(opcode, start, file.size - start))
        footer = records.Footer(summary_start, summary_offset_start=file.size, summary_crc=0)
        # The summary's CRC is the footer's last field, and covers the fields before it.
        file.write(b"".join(map(_serialised, [*offsets, footer]))[:-FOOTER_CRC_BYTES])
        file.write(file.crc.to_bytes(FOOTER_CRC_BYTES, "little") + MAGIC)
        file.drain()

    def fileno(self) -> int:
        return self._file.raw.fileno()

    def close(self) -> None:
        with suppress(OSError):  # On a full disk it fails to write entries that nobody will read.
            self._chunk_indexes.close()
        self._file.raw.close()

    def _end_chunk(self) -> None:
        """Write the open chunk, if it has a message, with the index of its messages."""
        self._seal()  # Declarations are sealed apart from the chunk.
        if not self._chunk:
            return
        content, messages = bytes(self._chunk), self._chunk_messages
        self._chunk, self._chunk_messages = bytearray(), defaultdict(list)
        times = [time_ns for entries in messages.values() for time_ns, _ in entries]
        chunk = records.Chunk(
            compression="zstd",
            data=self._compressor.compress(content),
            message_start_time=min(times),
            message_end_time=max(times),
            uncompressed_crc=zlib.crc32(content),
            uncompressed_size=len(content),
        )
        start, builder, message_index_offsets = self._file.size, RecordBuilder(), {}
        chunk.write(builder)
        chunk_length = builder.count
        for channel, entries in messages.items():
            message_index_offsets[channel] = start + builder.count
            records.MessageIndex(channel, entries).write(builder)
            self._message_counts[channel] += len(entries)
        index = records.ChunkIndex(
            chunk_length=chunk_length,
            chunk_start_offset=start,
            compression=chunk.compression,
            compressed_size=len(chunk.data),
            message_end_time=chunk.message_end_time,
            message_index_length=builder.count - chunk_length,
            message_index_offsets=message_index_offsets,
            message_start_time=chunk.message_start_time,
            uncompressed_size=len(content),
        )
        self._file.write(builder.end())
        self._seal()
        self._chunk_indexes.write(_serialised(index))
        first_ns = chunk.message_start_time
        self._first_ns = min(self._first_ns, first_ns) if self._chunk_count else first_ns
        self._last_ns = max(self._last_ns, chunk.message_end_time)
        self._chunk_count += 1

    def _seal(self) -> None:
        if self._sealed and self._file.size > self._file.crc_start:
            self._file.write(framing.seal(self._file.crc))
            self._file.restart_crc()

    def _statistics(self) -> records.Statistics:
        return records.Statistics(
            attachment_count=0,
            channel_count=len(self._channels),
            channel_message_counts=self._message_counts,
            chunk_count=self._chunk_count,
            message_count=self._message_counts.total(),
            message_end_time=self._last_ns,
            message_start_time=self._first_ns,
            metadata_count=len(self._metadata_indexes),
            schema_count=len(self._schemas),
        )


class _ChecksummedFile:
    """A new file that keeps the CRC of its bytes from `crc_start` on.

    It writes in large pieces, since each system call releases the GIL.
    """

    def __init__(self, path: Path) -> None:
        self.raw = path.open("xb", buffering=0)
        self.size = self.crc = self.crc_start = 0
        self._buffer = bytearray()

    def write(self, data: bytes | bytearray) -> None:
        self.crc = zlib.crc32(data, self.crc)
        self.size += len(data)
        self._buffer += data
        if len(self._buffer) > BUFFER_BYTES:
            self.drain()

    def restart_crc(self) -> None:
        self.crc, self.crc_start = 0, self.size

    def drain(self) -> None:
        """Write the whole buffer to the file."""
        while self._buffer:
            written = self.raw.write(self._buffer)
            del self._buffer[:written]


def _serialised(record: records.McapRecord) -> bytes:
    builder = RecordBuilder()
    record.write(builder)
    return bytes(builder.end())
