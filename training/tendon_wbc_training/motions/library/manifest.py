"""`manifest.json`: where every clip came from, what became of it, and by which rules."""

from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from tendon_wbc.errors import InputError
from tendon_wbc.files import Schema
from tendon_wbc_training.motions.screening import Thresholds

MANIFEST = "manifest.json"
Split = Literal["train", "validation", "test"]
SPLITS: tuple[Split, ...] = ("train", "validation", "test")


class Rules(Schema):
    """All that a library's clips share."""

    robot: str
    robot_sha256: str
    screening: Thresholds
    split_shares: tuple[float, float, float] = (0.9, 0.05, 0.05)
    window: int = 512
    stride: int = 448

    def split_of(self, source_sha256: str) -> Split:
        """By the source alone, so a clip keeps its split as the library grows."""
        draw = int(source_sha256[:12], 16) / 16**12
        train, validation, _ = self.split_shares
        return SPLITS[(draw >= train) + (draw >= train + validation)]


class Record(Schema):
    """One source. `options` is whatever else decided its clip; `sha256` is of the clip's frames."""

    source: str
    source_sha256: str
    options: dict[str, Any]
    made_by: str
    group: str
    licence: str
    split: Split
    file: str
    sha256: str
    frames: int
    accepted: bool
    reason: str | None = None
    frame: int | None = None
    quality: dict[str, float] | None = None


class Shard(Schema):
    file: str
    frames: int
    sha256: str


class Manifest(Schema):
    format: Literal[1]
    sha256: str
    rules: Rules
    shards: list[Shard]
    clips: list[Record]


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(f"{folder}: not a finished motion library, since it has no {MANIFEST}")
    try:
        return Manifest.model_validate_json(path.read_bytes())
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None


def window_starts(frames: int, window: int, stride: int) -> list[int]:
    """At each stride, and one more that ends with the clip."""
    last = max(frames - window, 0)
    return [*range(0, last, stride), last]
