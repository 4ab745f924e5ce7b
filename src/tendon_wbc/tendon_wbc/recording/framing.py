"""MCAP's record framing, our checksum records, and the unpacking of chunks.

A "seal" is a private record that holds the CRC of all bytes since the last seal. Other readers
skip it. It covers what a chunk's own CRC does not, and marks a place to resume after damage.

A recorded bag has small zstd chunks of about four ticks at most, each followed by a seal (opcode
0x80, a CRC-32 and a tag), so one changed bit costs only a few ticks. Closing only appends the
index. A bag that was not closed has no index, footer or `metadata.yaml`, and may end in part of a
chunk, or in zeros.

On a channel with the key `sequence_counts_losses`, `sequence` counts from 0 and skips the lost
messages. The standard copies are not counted: each is missing where its original is. The metadata
record `tendon_wbc_lost` holds the totals, and `tendon_wbc_repair` what a repaired bag's original
lacked.
"""

import os
import struct
import zlib
from collections.abc import Iterator
from typing import BinaryIO

import lz4.frame  # type: ignore[import-untyped]
import zstandard

MAGIC = b"\x89MCAP0\r\n"
HEAD = struct.Struct("<BQ")
"""The start of every record: its opcode, and the length of its body."""
MESSAGE_HEAD = struct.Struct("<HIQQ")
"""The start of a message's body: its channel, sequence number, log time and publish time."""
SEAL = 0x80
SEAL_TAG = b"\x89sealed\n"
COUNTED_KEY = "sequence_counts_losses"
"""The key in a channel's metadata which says that a gap in its sequence numbers is a loss."""
BLOCK_BYTES = 2**16
MAX_CHUNK_BYTES = 2**30
_CHUNK_HEAD = struct.Struct("<16xQII")
"""The start of a chunk's body: its unpacked size, its CRC, and its compression name's length."""


def seal(crc: int) -> bytes:
    """Return the record that seals the bytes with this CRC."""
    return HEAD.pack(SEAL, 4 + len(SEAL_TAG)) + crc.to_bytes(4, "little") + SEAL_TAG


def filled_size(stream: BinaryIO) -> int:
    """Return a file's size without the zeros that a power cut can leave at its end."""
    end = stream.seek(0, os.SEEK_END)
    while end:
        start = stream.seek(max(end - BLOCK_BYTES, 0))
        if block := stream.read(end - start).rstrip(b"\0"):
            return start + len(block)
        end = start
    return 0


def unpack_chunk(body: bytes, length: int) -> tuple[bytes, bool]:
    """Return the records' bytes in a chunk, and whether they are whole and unchanged.

    `length` is the body's stated length, and `body` may be cut short of it.
    """
    size, crc, name_length = _CHUNK_HEAD.unpack_from(body)
    start = _CHUNK_HEAD.size + name_length + 8
    compression, packed = body[_CHUNK_HEAD.size : start - 8], body[start:]
    (packed_length,) = struct.unpack_from("<Q", body, start - 8)
    if start + packed_length != length:
        raise ValueError("a chunk's lengths disagree")
    if size > MAX_CHUNK_BYTES:
        raise ValueError("a chunk is too large to unpack")
    try:
        if compression == b"zstd":
            content = zstandard.ZstdDecompressor().stream_reader(packed).read(size)
        elif compression == b"lz4":
            content = lz4.frame.LZ4FrameDecompressor().decompress(packed, size)
        elif compression:
            content = b""  # An unknown compression cannot be unpacked.
        else:
            content = packed
    except (zstandard.ZstdError, RuntimeError):
        return b"", False
    return content, len(content) == size and (not crc or crc == zlib.crc32(content))


def chunk_has_crc(body: bytes) -> bool:
    _, crc, _ = _CHUNK_HEAD.unpack_from(body)
    return crc != 0


def split_records(content: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield the opcode and the body of each complete record."""
    offset = 0
    while offset + HEAD.size <= len(content):
        opcode, length = HEAD.unpack_from(content, offset)
        start = offset + HEAD.size
        offset = start + length
        if offset <= len(content):
            yield opcode, content[start:offset]
