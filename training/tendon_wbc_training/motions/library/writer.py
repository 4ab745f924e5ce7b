"""Adds records to a library's folder. Each is journalled, so that a stopped run can resume."""

import re
from pathlib import Path

from pydantic import ValidationError

from tendon_wbc.errors import MismatchError
from tendon_wbc.files import require_new, writing_to
from tendon_wbc.locks import claim
from tendon_wbc.robot.description import Robot
from tendon_wbc_training.motions.library import shards
from tendon_wbc_training.motions.library.manifest import (
    MANIFEST,
    ClipRecord,
    LibraryRules,
    Shard,
    read_manifest,
)

JOURNAL = "journal.jsonl"


def _safe_name(name: str) -> str:
    """Return the name in a form that is safe as one part of a path."""
    return re.sub(r"[^\w.-]+", "_", name).strip(".")[:80] or "_"


class LibraryWriter:
    """A library that is open for adding, and locked against other commands.

    Each run writes its rules to the journal as a line, and then a line for each record.
    """

    def __init__(self, path: Path, robot: Robot, rules: LibraryRules) -> None:
        self.path = path
        self._robot = robot
        self._rules = rules
        self.records: dict[str, ClipRecord] = {}
        """The clips' records, by the hash of their source."""
        self._by_source: dict[str, ClipRecord] = {}
        self._taken_files: set[str] = set()
        self._replaced_files: set[str] = set()
        self._shards: list[Shard] = []
        self._created_folder = not path.exists()
        if not (path / MANIFEST).exists() and not (path / JOURNAL).exists():
            require_new(path)
        path.mkdir(parents=True, exist_ok=True)
        self._journal = (path / JOURNAL).open("a+", encoding="utf-8", errors="replace")
        try:
            self._resume()
        except MismatchError:
            if not (path / JOURNAL).stat().st_size:
                (path / JOURNAL).unlink()
            self.close()
            raise

    def record_of(self, source: str) -> ClipRecord | None:
        """Return the record of the clip that was last made from the source with this label."""
        record = self._by_source.get(source)
        return record if record and self.records.get(record.source_sha256) is record else None

    def reserve_file(self, group: str, name: str, source_sha256: str) -> str:
        """Return a file name that no other clip has, even on a case-insensitive file system."""
        stem = f"clips/{_safe_name(group)}/{_safe_name(name)}"
        file = f"{stem}.npz"
        suffix = f"-{source_sha256[:8]}"
        while file.lower() in self._taken_files:
            file = f"{stem}{suffix}.npz"
            suffix += "-"
        self._taken_files.add(file.lower())
        return file

    def add(self, record: ClipRecord) -> None:
        """Journal a record. It replaces that of an earlier version of its source."""
        self._write_journal(record.model_dump_json())
        self._remember(record)

    def finish(self) -> None:
        """Write the shards and the manifest, and close. A new, empty library leaves no trace."""
        records = list(self.records.values())
        if records or (self.path / MANIFEST).exists():
            shards.pack_library(self.path, self._robot, self._rules, records, self._shards)
        for file in self._replaced_files - {record.file for record in records}:
            (self.path / file).unlink(missing_ok=True)
        (self.path / JOURNAL).unlink()
        self.close()
        if self._created_folder and not any(self.path.iterdir()):
            self.path.rmdir()

    def close(self) -> None:
        with writing_to(self.path / JOURNAL):
            self._journal.close()

    def _resume(self) -> None:
        """Take the lock, and load the records of the manifest and of any stopped run's journal."""
        claim(self._journal, f"{self.path}: another command is adding to this library")
        self._journal.seek(0)
        lines = self._journal.read().split("\n")
        if (self.path / MANIFEST).exists():
            manifest = read_manifest(self.path)
            self._require_rules(manifest.rules)
            self._shards = manifest.shards
            for record in manifest.clips:
                self._remember(record)
        for line in lines:
            try:
                if line.startswith('{"robot"'):  # A run's rules, and not a clip's record.
                    self._require_rules(LibraryRules.model_validate_json(line))
                else:
                    self._remember(ClipRecord.model_validate_json(line))
            except ValidationError:
                continue  # Cut off by a crash: its clip is simply made again.
        # The newline ends any line that a crash cut off.
        self._write_journal("\n" + self._rules.model_dump_json())

    def _require_rules(self, stored: LibraryRules) -> None:
        differing = [key for key, value in stored if value != getattr(self._rules, key)]
        if differing:
            raise MismatchError(
                f"{self.path}: was built for the robot {stored.robot} with another "
                f"{', '.join(differing)}; use the same options, or a new folder"
            )

    def _write_journal(self, line: str) -> None:
        with writing_to(self.path / JOURNAL):
            self._journal.write(line + "\n")
            self._journal.flush()

    def _remember(self, record: ClipRecord) -> None:
        """Hold a record, in place of any that has the same source label or the same source hash."""
        for earlier in (self.record_of(record.source), self.records.get(record.source_sha256)):
            if earlier and earlier.source_sha256 in self.records:
                del self.records[earlier.source_sha256]
                self._replaced_files.add(earlier.file)
        self.records[record.source_sha256] = record
        self._by_source[record.source] = record
        self._taken_files.add(record.file.lower())
