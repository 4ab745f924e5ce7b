"""Reads rosbag2's sqlite3 storage, and changes nothing in its folder."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tendon_wbc.errors import InputError
from tendon_wbc.recording.records import Channel, Record, ScanFindings

MAGIC = b"SQLite format 3\0"
SELECT = "SELECT id, topic_id, timestamp, data FROM messages"
MAX_UNREADABLE_ROWS = 10_000
"""After this many consecutive rows that cannot be read, the rest of the file is given up."""


class SqliteFile:
    """One sqlite3 file of a bag. What is wrong with it is reported to `findings`."""

    def __init__(self, database_path: Path, path: Path, findings: ScanFindings) -> None:
        """`path` names the file in messages. `database_path` is the file or its unpacked copy."""
        self._database_path, self._path, self._findings = database_path, path, findings
        with database_path.open("rb") as stream:
            header = stream.read(32)
        if not MAGIC.startswith(header[: len(MAGIC)]):
            raise InputError(f"{path}: not a readable sqlite3 file: it does not begin as one")
        # The header has the page size at byte 16, where 1 means 65536, and the page count at 28.
        page_bytes = int.from_bytes(header[16:18])
        self._page_bytes = page_bytes if page_bytes > 1 else 2**16
        self._pages = database_path.stat().st_size // self._page_bytes
        self.closed = self._pages >= max(int.from_bytes(header[28:32]), 1)
        """Whether the file has all the pages that its header counts."""

    def records(self) -> Iterator[Record]:
        """Yield every message that can be read."""
        with ExitStack() as stack:
            try:
                database = stack.enter_context(closing(self._connect(stack)))
                # Without this, sqlite refuses to read any part of a truncated file.
                database.execute("PRAGMA writable_schema = ON")
                channels = self._channels(database)
            except (sqlite3.DatabaseError, KeyError, ValueError) as error:
                if self.closed:
                    self._findings.damaged(self._path, f"has no readable table of topics ({error})")
            else:
                yield from self._messages(database, channels)
        if not self.closed:
            self._findings.missing.add("last pages")

    def _connect(self, stack: ExitStack) -> sqlite3.Connection:
        """Open the database, or after a crash a copy of it.

        The copy is needed because sqlite writes to apply a journal, and pads a page that was cut.
        """
        database_path = self._database_path
        journals = [
            database_path.with_name(f"{database_path.name}-{kind}") for kind in ("wal", "journal")
        ]
        journals = [journal for journal in journals if journal.exists() and journal.stat().st_size]
        if self.closed and not journals:
            return sqlite3.connect(f"{database_path.resolve().as_uri()}?immutable=1", uri=True)
        scratch = Path(stack.enter_context(TemporaryDirectory()))
        for file in (database_path, *journals):
            shutil.copyfile(file, scratch / file.name)
        os.truncate(scratch / database_path.name, self._pages * self._page_bytes)
        return sqlite3.connect(scratch / database_path.name)

    def _channels(self, database: sqlite3.Connection) -> dict[int, Channel]:
        """Return the channels by id. Older releases stored no definitions, hashes or QoS."""
        definitions = {}
        with suppress(sqlite3.DatabaseError):
            definitions = {
                row["topic_type"]: row for row in _read_table(database, "message_definitions")
            }
        channels = {}
        for row in _read_table(database, "topics"):
            definition = definitions.get(row["type"], {})
            channel = Channel(
                name=row["name"],
                type=row["type"],
                encoding=row["serialization_format"],
                definition=definition.get("encoded_message_definition", "").encode(),
                definition_encoding=definition.get("encoding", ""),
                qos=row.get("offered_qos_profiles", ""),
                type_hash=row.get("type_description_hash", ""),
            )
            channels[int(row["id"])] = self._findings.declare(channel)
        return channels

    def _messages(
        self, database: sqlite3.Connection, channels: dict[int, Channel]
    ) -> Iterator[Record]:
        def record(row: tuple[Any, ...]) -> Record:
            _, topic, time_ns, data = row
            if not (topic in channels and isinstance(time_ns, int) and isinstance(data, bytes)):
                raise sqlite3.DataError("a row is not a message")
            return Record(channels[topic], max(time_ns, 0), max(time_ns, 0), 0, data)

        last_id = 0
        try:
            for row in database.execute(f"{SELECT} ORDER BY id"):
                yield record(row)
                last_id = row[0]
            return
        except (sqlite3.DatabaseError, ValueError) as error:
            if self.closed:
                self._findings.damaged(self._path, f"is damaged after message {last_id} ({error})")
        # A scan ends at its first bad page, but rows on other pages can be asked for one by one.
        row_id = last_id
        while row_id < last_id + MAX_UNREADABLE_ROWS:
            row_id += 1
            with suppress(sqlite3.DatabaseError, ValueError):
                if row := database.execute(f"{SELECT} WHERE id = ?", (row_id,)).fetchone():
                    yield record(row)
                    last_id = row_id


def _read_table(database: sqlite3.Connection, name: str) -> list[dict[str, str]]:
    rows = database.execute(f"SELECT * FROM {name}")
    columns = [column[0] for column in rows.description]
    return [dict(zip(columns, map(str, row), strict=True)) for row in rows]
