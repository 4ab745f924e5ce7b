"""The files of a rosbag2 folder, and their messages with any compression undone.

The storage is MCAP, or sqlite3 with any journal that a crash left. It may be compressed with zstd
by file or by message, or with zstd or lz4 by chunk. A missing or cut file in the middle of a split
bag is damage. A compressed file, and a database that was not closed, are copied to the temporary
folder (`TMPDIR`) while they are read, one at a time.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

import zstandard

from tendon_wbc.errors import InputError
from tendon_wbc.recording.framing import BLOCK_BYTES, MAX_CHUNK_BYTES
from tendon_wbc.recording.mcap_file import McapFile
from tendon_wbc.recording.records import Record, ScanFindings
from tendon_wbc.recording.sqlite_file import SqliteFile

ZSTD_SUFFIX = ".zstd"
UNPACK_STEP_BYTES = 1024
"""A message is unpacked in steps of this size, since even so few bytes may expand to 32 MB."""
SUFFIXES = (".mcap", ".db3", f".mcap{ZSTD_SUFFIX}", f".db3{ZSTD_SUFFIX}")
_PART_NAME = re.compile(r"(?P<stem>.*_)(?P<number>\d+)(?P<suffix>\.\w+)")


def is_storage(path: Path) -> bool:
    """Return whether this is a bag's data file, and not a hidden companion that macOS left."""
    return path.name.lower().endswith(SUFFIXES) and path.name[0] != "." and path.is_file()


def in_order(files: Iterable[Path]) -> list[Path]:
    """Return a bag's files in the order of their numbers, and each in only one form.

    rosbag2 removes a file once it has compressed it, so if both forms exist the plain one is whole.
    """
    # In reverse order the plain form comes last, and so replaces the compressed one.
    by_name = {plain_name(file): file for file in sorted(files, reverse=True)}
    return [by_name[name] for name in sorted(by_name, key=lambda name: (len(name), name))]


def records(files: list[Path], findings: ScanFindings) -> Iterator[Record]:
    """Yield the messages of a bag's files in turn, and report their flaws to `findings`."""
    for file, following in zip(files, [*files[1:], None], strict=True):
        try:
            with ExitStack() as stack:
                try:
                    storage = _open(file, findings, stack)
                except InputError:
                    if len(files) == 1:
                        raise
                    findings.damaged(file, "does not begin as a bag's file")
                    continue
                for record in storage.records():
                    if _unpack_message(record, file, findings):
                        yield record
        except OSError as error:
            raise InputError(f"{file}: {error.strerror}") from None
        if following is None:
            return
        if not storage.closed:
            findings.damaged(file, f"is cut short, though {following.name} follows it")
        if name := _missing_part(file, following):
            findings.damaged(file.with_name(name), "is missing from the middle of the bag")


def plain_name(file: Path) -> str:
    """Return a file's name without the suffix of compression."""
    return file.name.removesuffix(ZSTD_SUFFIX)


def _missing_part(file: Path, following: Path) -> str | None:
    """Return the name of the part that should lie between two parts of a split bag, if any."""
    first = _PART_NAME.fullmatch(plain_name(file))
    second = _PART_NAME.fullmatch(plain_name(following))
    if not (first and second and first["stem"] == second["stem"]):
        return None
    expected = int(first["number"]) + 1
    if int(second["number"]) <= expected:
        return None
    return f"{first['stem']}{expected}{first['suffix']}"


def _open(file: Path, findings: ScanFindings, stack: ExitStack) -> McapFile | SqliteFile:
    unpacked_path = file
    if file.name.endswith(ZSTD_SUFFIX):
        scratch = stack.enter_context(NamedTemporaryFile())  # noqa: SIM115
        _unpack_file(file, scratch, findings)
        unpacked_path = Path(scratch.name)
    if plain_name(file).lower().endswith(".db3"):
        return SqliteFile(unpacked_path, file, findings)
    return McapFile(stack.enter_context(unpacked_path.open("rb", BLOCK_BYTES)), file, findings)


def _unpack_file(file: Path, scratch: IO[bytes], findings: ScanFindings) -> None:
    with file.open("rb") as packed:
        try:
            for block in zstandard.ZstdDecompressor().read_to_iter(packed):
                scratch.write(block)
        except zstandard.ZstdError as error:
            findings.damaged(file, f"cannot be unpacked past byte {scratch.tell():,} ({error})")
    scratch.flush()


def _unpack_message(record: Record, file: Path, findings: ScanFindings) -> bool:
    """Decompress a record's data in place if need be, and return whether they are whole.

    CDR begins with a zero, so a compressed message is recognised without the bag's metadata.
    """
    if not (record.data.startswith(zstandard.FRAME_HEADER) and record.channel.encoding == "cdr"):
        return True
    unpacker = zstandard.ZstdDecompressor().decompressobj()
    unpacked = bytearray()
    with suppress(zstandard.ZstdError):
        for offset in range(0, len(record.data), UNPACK_STEP_BYTES):
            unpacked += unpacker.decompress(record.data[offset : offset + UNPACK_STEP_BYTES])
            if len(unpacked) > MAX_CHUNK_BYTES:
                break
    record.data = bytes(unpacked)
    if not unpacker.eof:
        findings.damaged(file, f"has a message on {record.name} that cannot be unpacked")
    return unpacker.eof
