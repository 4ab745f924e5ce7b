"""Finds files that hold the same frames, so that no motion is in two splits."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from tendon_wbc_training.motions.library.manifest import ClipRecord, Split
from tendon_wbc_training.motions.source_frames import SourceFrames, is_same_rate


class KnownMotions:
    """The motions that a library has or is about to get, by the hash of their sources' frames."""

    def __init__(self, records: Iterable[ClipRecord], replaced: Collection[str]) -> None:
        """Records of `replaced` sources still decide a split, but make no other file a copy."""
        self._splits: dict[str, Split] = {}
        self._rates: dict[str, dict[str, float]] = defaultdict(dict)
        for record in records:
            if frames := record.source_frames:
                self._splits.setdefault(frames.sha256, record.split)
                if record.source not in replaced:
                    self._rates[frames.sha256][record.source] = frames.fps

    def original_of(self, frames: SourceFrames) -> str | None:
        """Return the source that has the same frames at the same rate, if there is one."""
        rates = self._rates[frames.sha256]
        return next((source for source in rates if is_same_rate(rates[source], frames.fps)), None)

    def add(self, source: str, frames: SourceFrames, split: Split) -> Split:
        """Note a motion, and return its split: that of the same frames at any rate, or this one."""
        self._rates[frames.sha256][source] = frames.fps
        return self._splits.setdefault(frames.sha256, split)
