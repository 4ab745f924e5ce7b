"""`manifest.json`: where every clip came from, what became of it, and by which rules."""

from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from tendon_wbc.errors import InputError
from tendon_wbc.files import Schema
from tendon_wbc_training.motions.screening import ScreeningThresholds
from tendon_wbc_training.motions.source_frames import SourceFrames

MANIFEST = "manifest.json"
Split = Literal["train", "validation", "test"]
SPLITS: tuple[Split, ...] = ("train", "validation", "test")


class LibraryRules(Schema):
    """What all of a library's clips share. It is fixed when the library is made."""

    robot: str
    robot_sha256: str
    screening: ScreeningThresholds
    split_shares: tuple[float, float, float] = (0.9, 0.05, 0.05)
    window: int = 512
    """The length of a window, in frames."""
    stride: int = 448
    """The number of frames from the start of one window to the next."""

    def split_of(self, source_sha256: str) -> Split:
        """Return the split of a new motion, which depends only on its source's hash."""
        uniform = int(source_sha256[:12], 16) / 16**12
        train_share, validation_share, _ = self.split_shares
        if uniform < train_share:
            return "train"
        if uniform < train_share + validation_share:
            return "validation"
        return "test"


class ClipRecord(Schema):
    """Where a clip came from, and whether it passed screening."""

    source: str
    source_sha256: str
    options: dict[str, Any]
    """The options with which the clip was made from its source."""
    made_by: str
    """The release that made the clip. It is for information, and is never compared."""
    group: str
    licence: str
    split: Split
    file: str
    sha256: str
    """The hash of the clip's frames, and not of its file."""
    frames: int
    accepted: bool
    reason: str | None = None
    frame: int | None = None
    """The first frame at which a rejected clip breaks a threshold."""
    quality: dict[str, float] | None = None
    source_frames: SourceFrames | None = None
    """None for a generated clip, and in libraries of release 0.1.0."""
    warnings: list[str] = []  # noqa: RUF012


class Shard(Schema):
    """An `.npy` file that holds whole clips end to end, with one row for each frame."""

    file: str
    frames: int
    sha256: str


class LibraryManifest(Schema):
    """The content of `manifest.json`."""

    format: Literal[1]
    sha256: str
    """The hash of what training sees: the accepted clips, their groups, splits and windows."""
    rules: LibraryRules
    shards: list[Shard]
    clips: list[ClipRecord]


def read_manifest(folder: Path) -> LibraryManifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(f"{folder}: not a finished motion library, since it has no {MANIFEST}")
    try:
        return LibraryManifest.model_validate_json(path.read_bytes())
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None


def window_starts(frames: int, window: int, stride: int) -> list[int]:
    """Return where a clip's windows start: at each stride, and a last that ends with the clip."""
    last = max(frames - window, 0)
    return [*range(0, last, stride), last]
