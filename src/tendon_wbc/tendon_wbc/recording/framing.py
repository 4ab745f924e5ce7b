"""MCAP's framing, our seal, and the unpacking of chunks.

A seal is a private record, which other readers skip: the CRC of all bytes since the last seal. It
gives an unclosed file without chunks a checksum, and a place to resume after damage.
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
"""Begins every record: its opcode, and the length of its body."""
SEAL = 0x80
SEAL_TAG = b"\x89sealed\n"
COUNTED = "sequence_counts_losses"
"""A key in a channel's metadata."""
BLOCK_BYTES = 2**16
MAX_CHUNK_BYTES = 2**30
_CHUNK = struct.Struct("<16xQII")


def seal(crc: int) -> bytes:
    return HEAD.pack(SEAL, 4 + len(SEAL_TAG)) + crc.to_bytes(4, "little") + SEAL_TAG


def filled_size(stream: BinaryIO) -> int:
    """Without the zeros that a power cut can leave at the end."""
    end = stream.seek(0, os.SEEK_END)
    while end:
        start = stream.seek(max(end - BLOCK_BYTES, 0))
        if block := stream.read(end - start).rstrip(b"\0"):
            return start + len(block)
        end = start
    return 0


def unpack_chunk(body: bytes, length: int) -> tuple[bytes, bool]:
    """The records in as much of a chunk as there is, and whether they are whole and unchanged."""
    size, crc, name_length = _CHUNK.unpack_from(body)
    start = _CHUNK.size + name_length + 8
    compression, packed = body[_CHUNK.size : start - 8], body[start:]
    if start + struct.unpack_from("<Q", body, start - 8)[0] != length or size > MAX_CHUNK_BYTES:
        raise ValueError("its lengths disagree")
    try:
        if compression == b"zstd":
            content = zstandard.ZstdDecompressor().stream_reader(packed).read(size)
        elif compression == b"lz4":
            content = lz4.frame.LZ4FrameDecompressor().decompress(packed, size)
        else:
            content = b"" if compression else packed
    except (zstandard.ZstdError, RuntimeError):
        return b"", False
    return content, len(content) == size and (not crc or crc == zlib.crc32(content))


def split(content: bytes) -> Iterator[tuple[int, bytes]]:
    """The opcode and body of each complete record."""
    end = 0
    while (start := end + HEAD.size) <= len(content):
        opcode, length = HEAD.unpack_from(content, end)
        if (end := start + length) <= len(content):
            yield opcode, content[start:end]
