"""A library that is being added to. Each finished clip is journalled, so a stopped run resumes."""

import re
from pathlib import Path

from pydantic import ValidationError

from tendon_wbc.errors import MismatchError
from tendon_wbc.files import require_new
from tendon_wbc.locks import claim
from tendon_wbc.robot.description import Robot
from tendon_wbc_training.motions.library import shards
from tendon_wbc_training.motions.library.manifest import (
    MANIFEST,
    Record,
    Rules,
    Shard,
    read_manifest,
)

JOURNAL = "journal.jsonl"


def plain(name: str) -> str:
    """Safe as a part of a path."""
    return re.sub(r"[^\w.-]+", "_", name).strip(".")[:80] or "_"


class Folder:
    """Each run writes its rules to the journal as a line, and then a line for each record."""

    def __init__(self, path: Path, robot: Robot, rules: Rules) -> None:
        self.path, self._robot, self._rules = path, robot, rules
        self.records: dict[str, Record] = {}
        """By the hash of the source."""
        self._by_source: dict[str, Record] = {}
        self._files: set[str] = set()
        self._replaced: set[str] = set()
        self._shards: list[Shard] = []
        self._made = not path.exists()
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

    def made_from(self, source: str) -> Record | None:
        record = self._by_source.get(source)
        return record if record and self.records.get(record.source_sha256) is record else None

    def reserve(self, group: str, name: str, source_sha256: str) -> str:
        """A file that no other clip has, even where case does not count."""
        stem = f"clips/{plain(group)}/{plain(name)}"
        file, count = f"{stem}.npz", 0
        while file.lower() in self._files:
            file, count = f"{stem}-{source_sha256[:8]}{'-' * count}.npz", count + 1
        self._files.add(file.lower())
        return file

    def add(self, record: Record) -> None:
        self._write(record.model_dump_json())
        self._keep(record)

    def finish(self) -> None:
        """Leaves no trace if there is nothing to keep."""
        records = list(self.records.values())
        if records or (self.path / MANIFEST).exists():
            shards.assemble(self.path, self._robot, self._rules, records, self._shards)
        for file in self._replaced - {record.file for record in records}:
            (self.path / file).unlink(missing_ok=True)
        (self.path / JOURNAL).unlink()
        self.close()
        if self._made and not any(self.path.iterdir()):
            self.path.rmdir()

    def close(self) -> None:
        self._journal.close()

    def _resume(self) -> None:
        claim(self._journal, f"{self.path}: another command is adding to this library")
        self._journal.seek(0)
        lines = self._journal.read().split("\n")
        if (self.path / MANIFEST).exists():
            manifest = read_manifest(self.path)
            self._require_rules(manifest.rules)
            self._shards = manifest.shards
            for record in manifest.clips:
                self._keep(record)
        for line in lines:
            try:
                if line.startswith('{"robot"'):
                    self._require_rules(Rules.model_validate_json(line))
                else:
                    self._keep(Record.model_validate_json(line))
            except ValidationError:
                continue  # Cut off by a crash: its clip is simply made again.
        self._write("\n" + self._rules.model_dump_json())

    def _require_rules(self, theirs: Rules) -> None:
        if other := [key for key, value in theirs if value != getattr(self._rules, key)]:
            raise MismatchError(
                f"{self.path}: was built for the robot {theirs.robot} with another "
                f"{', '.join(other)}; use the same options, or a new folder"
            )

    def _write(self, line: str) -> None:
        self._journal.write(line + "\n")
        self._journal.flush()

    def _keep(self, record: Record) -> None:
        """It takes the place of an earlier version of its source."""
        for old in (self.made_from(record.source), self.records.get(record.source_sha256)):
            if old and self.records.pop(old.source_sha256, None):
                self._replaced.add(old.file)
        self.records[record.source_sha256] = self._by_source[record.source] = record
        self._files.add(record.file.lower())
