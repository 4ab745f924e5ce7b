"""The files of a rosbag2 folder, and their messages with any compression undone."""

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

PACKED = ".zstd"
SIP_BYTES = 1024
"""Unpacked at a time, since so few may hold 32 MB."""
SUFFIXES = (".mcap", ".db3", f".mcap{PACKED}", f".db3{PACKED}")


def is_storage(path: Path) -> bool:
    """Not the hidden companions that macOS leaves on a memory stick."""
    return path.name.lower().endswith(SUFFIXES) and path.name[0] != "." and path.is_file()


def in_order(files: Iterable[Path]) -> list[Path]:
    """rosbag2 removes a file once it has compressed it, so of two forms the plain one is whole."""
    named = {plain_name(file): file for file in sorted(files, reverse=True)}
    return [named[name] for name in sorted(named, key=lambda name: (len(name), name))]


def records(files: list[Path], survey: ScanFindings) -> Iterator[Record]:
    for file, following in zip(files, [*files[1:], None], strict=True):
        try:
            with ExitStack() as stack:
                try:
                    storage = _open(file, survey, stack)
                except InputError:
                    if len(files) == 1:
                        raise
                    survey.damaged(file, "does not begin as a bag's file")
                    continue
                for record in storage.records():
                    if _unpack_message(record, file, survey):
                        yield record
        except OSError as error:
            raise InputError(f"{file}: {error.strerror}") from None
        if following is None:
            return
        if not storage.closed:
            survey.damaged(file, f"is cut short, though {following.name} follows it")
        if (name := _next_part(file, following)) is not None:
            survey.damaged(file.with_name(name), "is missing from the middle of the bag")


def plain_name(file: Path) -> str:
    return file.name.removesuffix(PACKED)


def _next_part(file: Path, following: Path) -> str | None:
    """The name of the part that should lie between two parts of a split bag."""
    first, second = (
        re.fullmatch(r"(.*_)(\d+)(\.\w+)", plain_name(own)) for own in (file, following)
    )
    if first and second and first[1] == second[1] and int(second[2]) > int(first[2]) + 1:
        return f"{first[1]}{int(first[2]) + 1}{first[3]}"
    return None


def _open(file: Path, survey: ScanFindings, stack: ExitStack) -> McapFile | SqliteFile:
    stored = file
    if file.name.endswith(PACKED):
        scratch = stack.enter_context(NamedTemporaryFile())  # noqa: SIM115
        _unpack_file(file, scratch, survey)
        stored = Path(scratch.name)
    if plain_name(file).lower().endswith(".db3"):
        return SqliteFile(stored, file, survey)
    return McapFile(stack.enter_context(stored.open("rb", BLOCK_BYTES)), file, survey)


def _unpack_file(file: Path, scratch: IO[bytes], survey: ScanFindings) -> None:
    with file.open("rb") as packed:
        try:
            for block in zstandard.ZstdDecompressor().read_to_iter(packed):
                scratch.write(block)
        except zstandard.ZstdError as error:
            survey.damaged(file, f"cannot be unpacked past byte {scratch.tell():,} ({error})")
    scratch.flush()


def _unpack_message(record: Record, file: Path, survey: ScanFindings) -> bool:
    """CDR begins with a zero, so compressed messages are known without the bag's metadata."""
    if not (record.data.startswith(zstandard.FRAME_HEADER) and record.channel.encoding == "cdr"):
        return True
    unpacker, parts, size = zstandard.ZstdDecompressor().decompressobj(), [], 0
    with suppress(zstandard.ZstdError):
        for at in range(0, len(record.data), SIP_BYTES):
            parts.append(unpacker.decompress(record.data[at : at + SIP_BYTES]))
            if (size := size + len(parts[-1])) > MAX_CHUNK_BYTES:
                break
    record.data, whole = b"".join(parts), unpacker.eof
    if not whole:
        survey.damaged(file, f"has a message on {record.name} that cannot be unpacked")
    return whole
