"""Reads an MCAP file front to back, as it lies.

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

from mcap import records as stored_as
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode

from tendon_wbc.errors import InputError
from tendon_wbc.recording import framing
from tendon_wbc.recording.framing import BLOCK_BYTES, HEAD, MAGIC, SEAL, SEAL_TAG
from tendon_wbc.recording.records import Channel, Record, ScanFindings

MESSAGE = struct.Struct("<HIQQ")
FOOTER = struct.Struct("<9xQ8xI8s")
UNREADABLE = (McapError, KeyError, ValueError, struct.error)
MAX_SEALED_BYTES = 2**24
"""No record of ours is this long."""
SEAL_END = re.compile(re.escape(SEAL_TAG))
CHUNK_START = re.compile(rb"(?=\x06....\0\0\0\0)", re.DOTALL)
DATA_START = re.compile(rb"(?=[\x05\x06]....\0\0\0\0)", re.DOTALL)


class McapFile:
    def __init__(self, stream: BinaryIO, path: Path, survey: ScanFindings) -> None:
        self._stream, self._path, self._survey = stream, path, survey
        self._size = stream.seek(0, os.SEEK_END)  # It may still be growing.
        self._filled = min(framing.filled_size(stream), self._size)
        if not MAGIC.startswith(self._read(0, min(len(MAGIC), self._filled))):
            raise InputError(f"{path}: not a readable MCAP file: it does not begin as one")
        self._schemas = {0: stored_as.Schema(id=0, name="", encoding="", data=b"")}
        self._channels: dict[int, Channel] = {}
        self._stated: int | None = None
        self._count = 0
        self._sealed = self._indexed = False
        self._resume_at = DATA_START
        """Where reading may resume: never at a message in a chunk, which its CRC has condemned."""
        self._unsealed: list[Record] = []
        self._checked = self._at = len(MAGIC)
        """The end of what is known to be good, and the start of the record being read."""
        self.closed = self._read(max(self._size - len(MAGIC), 0), len(MAGIC)) == MAGIC

    def records(self) -> Iterator[Record]:
        survey, crc, flaws = self._survey, zlib.crc32(MAGIC), len(self._survey.damage)
        if self.closed:
            with suppress(*UNREADABLE):
                self._read_summary()
        else:
            survey.missing.add("footer")
        if not self._indexed:
            survey.missing.add("index")
        while not (yield from self._run(crc)):
            resume = self._next_record()
            if resume is None and not self.closed:
                yield from self._unsealed
                survey.cut_bytes += max(self._size - self._at, 0)
                return
            self._drop(resume or self._size)
            if resume is None:
                return
            self._at, crc = resume, 0
        if self._stated not in (None, self._count) and len(survey.damage) == flaws:
            survey.damaged(self._path, f"holds {self._count} of its {self._stated} messages")

    def _run(self, crc: int) -> Generator[Record, None, bool]:
        """Goes on until a record cannot be read, or else to the end of the data: then true."""
        read = self._stream.read
        self._stream.seek(self._at)
        while self._at < self._filled and self._at + HEAD.size <= self._size:
            head = read(HEAD.size)
            opcode, length = HEAD.unpack(head)
            end = self._at + HEAD.size + length
            if opcode == Opcode.CHUNK and end > self._filled:
                yield from self._last_chunk(length)
                return False
            if self._at + HEAD.size <= self._filled and not _plausible(opcode, length):
                del self._unsealed[-1:]  # The garbage may have begun inside it.
                return False
            # Zeros that go on past a record's end may have taken the place of its last bytes.
            if end > self._filled and (end != self._size or opcode == SEAL):
                return False
            if self._sealed and length > MAX_SEALED_BYTES:
                return False
            body = read(length)
            if opcode == Opcode.DATA_END:
                if self._unsealed or (not self._sealed and _crc_differs(body, crc)):
                    self._drop(end, since=self._checked if self._sealed else 0)
                return True
            if opcode == SEAL and body.endswith(SEAL_TAG):
                if head + body != framing.seal(crc):
                    self._drop(end)
                yield from self._unsealed
                self._unsealed, self._sealed, self._checked, crc = [], True, end, 0
            else:
                crc = zlib.crc32(body, zlib.crc32(head, crc))
                try:
                    found = self._parse(opcode, body)
                except UNREADABLE:
                    return False
                self._count += len(found)
                if self._sealed:
                    self._unsealed += found
                else:
                    self._checked = end
                    yield from found
            self._at = end
        return False

    def _parse(self, opcode: int, body: bytes) -> list[Record]:
        if opcode == Opcode.MESSAGE:
            channel, number, time_ns, sent_ns = MESSAGE.unpack_from(body)
            return [Record(self._channels[channel], time_ns, sent_ns, number, body[MESSAGE.size :])]
        if opcode == Opcode.CHUNK:
            self._resume_at = CHUNK_START
            content, whole = framing.unpack_chunk(body, len(body))
            if not whole:
                raise ValueError("a chunk has changed")
            return self._parse_all(content)
        stream = ReadDataStream(BytesIO(body))
        if opcode == Opcode.SCHEMA:
            schema = stored_as.Schema.read(stream)
            self._schemas.setdefault(schema.id, schema)
        elif opcode == Opcode.CHANNEL:
            self._declare(stored_as.Channel.read(stream))
        elif opcode == Opcode.METADATA:
            note = stored_as.Metadata.read(stream)
            self._survey.notes[note.name] = note.metadata
        elif opcode == Opcode.STATISTICS:
            self._stated = stored_as.Statistics.read(stream).message_count
        return []

    def _parse_all(self, content: bytes) -> list[Record]:
        return [own for opcode, body in framing.split(content) for own in self._parse(opcode, body)]

    def _declare(self, stored: stored_as.Channel) -> None:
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
            counted=framing.COUNTED in stored.metadata,
        )
        self._channels[stored.id] = self._survey.declare(channel)

    def _read_summary(self) -> None:
        """It counts the messages, and declares the topics again in case their chunk is damaged."""
        footer = self._size - FOOTER.size
        start, crc, _ = FOOTER.unpack(self._read(max(footer, 0), FOOTER.size))
        if not 0 < start <= footer:
            return
        summary = self._read(start, self._size - len(MAGIC) - 4 - start)
        if crc in (0, zlib.crc32(summary)):
            self._parse_all(summary)
            chunks = any(opcode == Opcode.CHUNK_INDEX for opcode, _ in framing.split(summary))
            self._indexed = chunks or self._stated == 0

    def _last_chunk(self, length: int) -> list[Record]:
        """It is cut, or it ends in zeros that may not be its own."""
        start = self._at + HEAD.size
        with suppress(*UNREADABLE):
            body = self._read(start, min(length, self._size - start, framing.MAX_CHUNK_BYTES))
            content, whole = framing.unpack_chunk(body, length)
            if not whole or not any(body[24:28]):  # Without a CRC, zeros would pass for whole.
                content, _ = framing.unpack_chunk(body[: self._filled - start], length)
            found = self._parse_all(content)
            self._at = start + length if whole else self._at
            self._filled = self._at  # Nothing follows, though the chunk's insides would seem to.
            return found
        return []

    def _next_record(self) -> int | None:
        """Where data resume after the unreadable record. If nowhere, the file was merely cut."""
        pattern = SEAL_END if self._sealed else self._resume_at
        first = self._checked if self._sealed else self._at + 1  # A bad length leaps over seals.
        for start in range(first, self._filled, BLOCK_BYTES):
            for match in pattern.finditer(self._read(start, BLOCK_BYTES + HEAD.size)):
                at = start + match.end()
                if at <= self._size and (self._sealed or self._begins_data(at)):
                    return at
        return None

    def _begins_data(self, at: int) -> bool:
        with suppress(*UNREADABLE):
            opcode, length = HEAD.unpack(self._read(at, HEAD.size))
            following = at + HEAD.size + length
            if following < self._size and _plausible(
                *HEAD.unpack(self._read(following, HEAD.size))
            ):
                return bool(self._parse(opcode, self._read(at + HEAD.size, length)))
        return False

    def _drop(self, end: int, since: int | None = None) -> None:
        start = self._checked if since is None else since
        self._survey.damaged(self._path, f"is damaged between bytes {start:,} and {end:,}")
        self._unsealed, self._checked = [], end

    def _read(self, start: int, length: int) -> bytes:
        self._stream.seek(start)
        return self._stream.read(length)


def _crc_differs(stored: bytes, crc: int) -> bool:
    """A writer that computed none stores 0."""
    return int.from_bytes(stored, "little") not in (0, crc)


def _plausible(opcode: int, length: int) -> bool:
    if opcode == Opcode.DATA_END:
        return length == 4
    return (0 < opcode < Opcode.DATA_END or opcode >= SEAL) and length < 2**32
