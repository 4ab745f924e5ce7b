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
PATIENCE = 10_000
"""Rows in a row that cannot be read, before the rest is given up."""


class SqliteFile:
    def __init__(self, stored: Path, path: Path, survey: ScanFindings) -> None:
        """`stored` is the database, and `path` the file that the user knows."""
        self._stored, self._path, self._survey = stored, path, survey
        with stored.open("rb") as stream:
            header = stream.read(32)
        if not MAGIC.startswith(header[: len(MAGIC)]):
            raise InputError(f"{path}: not a readable sqlite3 file: it does not begin as one")
        page_bytes = int.from_bytes(header[16:18])
        self._page_bytes = page_bytes if page_bytes > 1 else 2**16
        self._pages = stored.stat().st_size // self._page_bytes
        self.closed = self._pages >= max(int.from_bytes(header[28:32]), 1)

    def records(self) -> Iterator[Record]:
        with ExitStack() as stack:
            try:
                database = stack.enter_context(closing(self._connect(stack)))
                database.execute("PRAGMA writable_schema = ON")  # Or a cut file is refused whole.
                channels = self._channels(database)
            except (sqlite3.DatabaseError, KeyError, ValueError) as error:
                if self.closed:
                    self._survey.damaged(self._path, f"has no readable table of topics ({error})")
            else:
                yield from self._messages(database, channels)
        if not self.closed:
            self._survey.missing.add("last pages")

    def _connect(self, stack: ExitStack) -> sqlite3.Connection:
        """After a crash, to a copy: sqlite writes to apply a journal, and pads a cut page."""
        stored = self._stored
        journals = [stored.with_name(f"{stored.name}-{kind}") for kind in ("wal", "journal")]
        journals = [own for own in journals if own.exists() and own.stat().st_size]
        if self.closed and not journals:
            return sqlite3.connect(f"{stored.resolve().as_uri()}?immutable=1", uri=True)
        scratch = Path(stack.enter_context(TemporaryDirectory()))
        for file in (stored, *journals):
            shutil.copyfile(file, scratch / file.name)
        os.truncate(scratch / stored.name, self._pages * self._page_bytes)
        return sqlite3.connect(scratch / stored.name)

    def _channels(self, database: sqlite3.Connection) -> dict[int, Channel]:
        """Older releases stored no definitions, hashes or QoS."""
        definitions = {}
        with suppress(sqlite3.DatabaseError):
            definitions = {
                own["topic_type"]: own for own in _table(database, "message_definitions")
            }
        channels = {}
        for row in _table(database, "topics"):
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
            channels[int(row["id"])] = self._survey.declare(channel)
        return channels

    def _messages(
        self, database: sqlite3.Connection, channels: dict[int, Channel]
    ) -> Iterator[Record]:
        def record(row: tuple[Any, ...]) -> Record:
            _, topic, time_ns, data = row
            if not (topic in channels and isinstance(time_ns, int) and isinstance(data, bytes)):
                raise sqlite3.DataError("a row is not a message")
            return Record(channels[topic], max(time_ns, 0), max(time_ns, 0), 0, data)

        last = 0
        try:
            for row in database.execute(f"{SELECT} ORDER BY id"):
                yield record(row)
                last = row[0]
            return
        except (sqlite3.DatabaseError, ValueError) as error:
            if self.closed:
                self._survey.damaged(self._path, f"is damaged after message {last} ({error})")
        # A scan ends at its first bad page, but rows on other pages can be asked for one by one.
        asked = last
        while (asked := asked + 1) <= last + PATIENCE:
            with suppress(sqlite3.DatabaseError, ValueError):
                if row := database.execute(f"{SELECT} WHERE id = ?", (asked,)).fetchone():
                    yield record(row)
                    last = asked


def _table(database: sqlite3.Connection, name: str) -> list[dict[str, str]]:
    rows = database.execute(f"SELECT * FROM {name}")
    columns = [column[0] for column in rows.description]
    return [dict(zip(columns, map(str, row), strict=True)) for row in rows]
