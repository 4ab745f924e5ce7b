"""Reads an MCAP file front to back, and saves what it can of one that is cut or damaged.

The `mcap` library's readers stop at the first flaw, drop a cut chunk whole, and take a cut message
or a tail of zeros for data.
"""

import os
import re
import struct
import zlib
from collections.abc import Generator, Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from mcap import records as mcap_records
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode

from tendon_wbc.errors import InputError
from tendon_wbc.recording import framing
from tendon_wbc.recording.framing import BLOCK_BYTES, HEAD, MAGIC, MESSAGE_HEAD, SEAL, SEAL_TAG
from tendon_wbc.recording.records import Channel, Record, ScanFindings

FOOTER = struct.Struct("<9xQ8xI8s")
"""The end of a closed file: the summary's offset, the summary's CRC, and the magic bytes."""
UNREADABLE = (McapError, KeyError, ValueError, struct.error)
MAX_SEALED_BYTES = 2**24
"""In a file with seals, which only we write, a record longer than this must be damaged."""
SEAL_END = re.compile(re.escape(SEAL_TAG))
# These match the opcode of a chunk (6) or a message (5), followed by a length under 4 GB.
CHUNK_START = re.compile(rb"(?=\x06....\0\0\0\0)", re.DOTALL)
DATA_START = re.compile(rb"(?=[\x05\x06]....\0\0\0\0)", re.DOTALL)


class McapFile:
    """One MCAP file of a bag. What is wrong with it is reported to `findings`.

    Our own files have checksum records, which `framing` calls seals. In such a file, messages are
    held back until the seal after them has verified them.
    """

    def __init__(self, stream: BinaryIO, path: Path, findings: ScanFindings) -> None:
        self._stream, self._path, self._findings = stream, path, findings
        self._size = stream.seek(0, os.SEEK_END)  # It may still be growing.
        self._filled_size = min(framing.filled_size(stream), self._size)
        """The size without the tail of zeros that a power cut can leave."""
        if not MAGIC.startswith(self._read(0, min(len(MAGIC), self._filled_size))):
            raise InputError(f"{path}: not a readable MCAP file: it does not begin as one")
        self._schemas = {0: mcap_records.Schema(id=0, name="", encoding="", data=b"")}
        self._channels: dict[int, Channel] = {}
        self._stated_count: int | None = None
        self._message_count = 0
        self._has_seals = self._has_index = False
        self._resume_pattern = DATA_START
        """Where reading may resume after damage: never at a message inside a chunk that failed."""
        self._unsealed: list[Record] = []
        self._verified_end = len(MAGIC)
        """The end of the bytes that are known to be good."""
        self._offset = len(MAGIC)
        """The start of the record that is being read."""
        self.closed = self._read(max(self._size - len(MAGIC), 0), len(MAGIC)) == MAGIC
        """Whether the file ends as one that its writer finished."""

    def records(self) -> Iterator[Record]:
        """Yield every message that can be trusted, and resume after each damaged span."""
        findings = self._findings
        earlier_damage = len(findings.damage)
        crc = zlib.crc32(MAGIC)
        if self.closed:
            with suppress(*UNREADABLE):
                self._read_summary()
        else:
            findings.missing.add("footer")
        if not self._has_index:
            findings.missing.add("index")
        while not (yield from self._read_until_unreadable(crc)):
            resume = self._resume_offset()
            if resume is None and not self.closed:
                yield from self._unsealed
                findings.cut_bytes += max(self._size - self._offset, 0)
                return
            self._report_damage(resume or self._size)
            if resume is None:
                return
            self._offset = resume
            crc = 0
        count, stated = self._message_count, self._stated_count
        if stated not in (None, count) and len(findings.damage) == earlier_damage:
            findings.damaged(self._path, f"holds {count} of its {stated} messages")

    def _read_until_unreadable(self, crc: int) -> Generator[Record, None, bool]:
        """Yield messages until a record cannot be read, and return whether the data had ended.

        `crc` is that of the bytes since the last seal.
        """
        read, previous_opcode = self._stream.read, None
        self._stream.seek(self._offset)
        while self._offset < self._filled_size and self._offset + HEAD.size <= self._size:
            head = read(HEAD.size)
            opcode, length = HEAD.unpack(head)
            end = self._offset + HEAD.size + length
            if opcode == Opcode.CHUNK and end > self._filled_size:
                last_records = self._read_last_chunk(length)
                if self._has_seals:
                    self._unsealed += last_records
                else:
                    yield from last_records
                return False
            head_is_whole = self._offset + HEAD.size <= self._filled_size
            if head_is_whole and not _is_plausible_head(opcode, length):
                if previous_opcode == Opcode.MESSAGE:
                    del self._unsealed[-1:]  # The garbage may have begun inside that message.
                return False
            # A record that reaches into the tail of zeros may have lost its last bytes. It is
            # trusted only if the file ends exactly with it, and it is not a seal.
            if end > self._filled_size and (end != self._size or opcode == SEAL):
                return False
            if self._has_seals and length > MAX_SEALED_BYTES:
                return False
            body = read(length)
            if opcode == Opcode.DATA_END:
                if self._unsealed or (not self._has_seals and _crc_differs(body, crc)):
                    self._report_damage(end, since=self._verified_end if self._has_seals else 0)
                return True
            if opcode == SEAL and body.endswith(SEAL_TAG):
                if head + body != framing.seal(crc):
                    self._report_damage(end)
                yield from self._unsealed
                self._unsealed = []
                self._has_seals = True
                self._verified_end = end
                crc = 0
            else:
                crc = zlib.crc32(body, zlib.crc32(head, crc))
                try:
                    records = self._parse(opcode, body)
                except UNREADABLE:
                    return False
                self._message_count += len(records)
                if self._has_seals:
                    self._unsealed += records
                else:
                    self._verified_end = end
                    yield from records
            self._offset, previous_opcode = end, opcode
        return False

    def _parse(self, opcode: int, body: bytes) -> list[Record]:
        """Return the messages in one record, and take note of whatever else it declares."""
        if opcode == Opcode.MESSAGE:
            channel_id, sequence, time_ns, sent_ns = MESSAGE_HEAD.unpack_from(body)
            if channel_id not in self._channels and self._has_seals and self._findings.damage:
                return []  # The damage took its declaration, which must not cost the other topics.
            data = body[MESSAGE_HEAD.size :]
            return [Record(self._channels[channel_id], time_ns, sent_ns, sequence, data)]
        if opcode == Opcode.MESSAGE_INDEX:
            return []
        if opcode == Opcode.CHUNK:
            self._resume_pattern = CHUNK_START
            content, whole = framing.unpack_chunk(body, len(body))
            if not whole:
                raise ValueError("a chunk has changed")
            return self._parse_all(content)
        stream = ReadDataStream(BytesIO(body))
        if opcode == Opcode.SCHEMA:
            schema = mcap_records.Schema.read(stream)
            self._schemas.setdefault(schema.id, schema)
        elif opcode == Opcode.CHANNEL:
            self._declare(mcap_records.Channel.read(stream))
        elif opcode == Opcode.METADATA:
            note = mcap_records.Metadata.read(stream)
            self._findings.notes[note.name] = note.metadata
        elif opcode == Opcode.STATISTICS:
            self._stated_count = mcap_records.Statistics.read(stream).message_count
        return []

    def _parse_all(self, content: bytes) -> list[Record]:
        records = []
        for opcode, body in framing.split_records(content):
            records += self._parse(opcode, body)
        return records

    def _declare(self, stored: mcap_records.Channel) -> None:
        if stored.id in self._channels:
            return
        schema = self._schemas[stored.schema_id]
        channel = Channel(
            name=stored.topic,
            type=schema.name,
            encoding=stored.message_encoding,
            definition=schema.data,
            definition_encoding=schema.encoding,
            qos=stored.metadata.get("offered_qos_profiles", ""),
            type_hash=stored.metadata.get("topic_type_hash", ""),
            counted=framing.COUNTED_KEY in stored.metadata,
        )
        self._channels[stored.id] = self._findings.declare(channel)

    def _read_summary(self) -> None:
        """Read the message count, and the topics in case their first declaration is damaged."""
        footer = self._size - FOOTER.size
        start, crc, _ = FOOTER.unpack(self._read(max(footer, 0), FOOTER.size))
        if not 0 < start <= footer:
            return
        # The index of a long bag is large, so its entries are checked and not kept.
        self._stream.seek(start)
        offset, computed_crc, has_chunk_index, others = start, 0, False, []
        while offset < footer:
            head = self._stream.read(HEAD.size)
            opcode, length = HEAD.unpack(head)
            offset += HEAD.size + length
            if offset > footer:
                return
            body = self._stream.read(length)
            computed_crc = zlib.crc32(head + body, computed_crc)
            if opcode == Opcode.CHUNK_INDEX:
                has_chunk_index = True
            else:
                others.append((opcode, body))
        # The CRC also covers the footer's fields before it.
        if crc in (0, zlib.crc32(self._stream.read(FOOTER.size - 4 - len(MAGIC)), computed_crc)):
            for opcode, body in others:
                self._parse(opcode, body)
            self._has_index = has_chunk_index or self._stated_count == 0

    def _read_last_chunk(self, length: int) -> list[Record]:
        """Return the messages of a chunk that is cut, or ends in zeros that may not be its own."""
        start = self._offset + HEAD.size
        with suppress(*UNREADABLE):
            body = self._read(start, min(length, self._size - start, framing.MAX_CHUNK_BYTES))
            content, whole = framing.unpack_chunk(body, length)
            if self._has_seals and not whole:  # Ours are small, and their CRC is the only check.
                return []
            # Without a CRC, a tail of zeros would be mistaken for the rest of the chunk.
            if not whole or not framing.chunk_has_crc(body):
                content, _ = framing.unpack_chunk(body[: self._filled_size - start], length)
            records = self._parse_all(content)
            if whole:
                self._offset = start + length
            # Treat the data as ending here, so that reading does not resume inside this chunk.
            self._filled_size = self._offset
            return records
        return []

    def _resume_offset(self) -> int | None:
        """Return where data resume after the unreadable record, or None if the file was cut."""
        pattern = SEAL_END if self._has_seals else self._resume_pattern
        # A bad length may have leapt over seals, so the search goes back to the last good one.
        first = self._verified_end if self._has_seals else self._offset + 1
        for start in range(first, self._filled_size, BLOCK_BYTES):
            for match in pattern.finditer(self._read(start, BLOCK_BYTES + HEAD.size)):
                offset = start + match.end()
                if offset <= self._size and (self._has_seals or self._begins_data(offset)):
                    return offset
        return None

    def _begins_data(self, offset: int) -> bool:
        """Return whether a record of messages starts here, with a plausible record after it."""
        with suppress(*UNREADABLE):
            opcode, length = HEAD.unpack(self._read(offset, HEAD.size))
            following = offset + HEAD.size + length
            if following >= self._size:
                return False
            if _is_plausible_head(*HEAD.unpack(self._read(following, HEAD.size))):
                return bool(self._parse(opcode, self._read(offset + HEAD.size, length)))
        return False

    def _report_damage(self, end: int, since: int | None = None) -> None:
        """Report the bytes up to `end` as damaged, and discard the messages held back from them."""
        start = self._verified_end if since is None else since
        self._findings.damaged(self._path, f"is damaged between bytes {start:,} and {end:,}")
        self._unsealed = []
        self._verified_end = end

    def _read(self, start: int, length: int) -> bytes:
        self._stream.seek(start)
        return self._stream.read(length)


def _crc_differs(stored: bytes, crc: int) -> bool:
    """Return whether a stored CRC contradicts this one. A writer that computed none stores 0."""
    return int.from_bytes(stored, "little") not in (0, crc)


def _is_plausible_head(opcode: int, length: int) -> bool:
    """Return whether a record in a file's data section could have this opcode and length."""
    if opcode == Opcode.DATA_END:
        return length == 4
    return (0 < opcode < Opcode.DATA_END or opcode >= SEAL) and length < 2**32
