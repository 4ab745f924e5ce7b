"""Counts what a library holds, as Table 4 of the paper does."""

from typing import Any

from tendon_wbc.signals import RATE_HZ
from tendon_wbc_training.motions.library.manifest import (
    SPLITS,
    ClipRecord,
    LibraryManifest,
    window_starts,
)


def composition(manifest: LibraryManifest) -> dict[str, Any]:
    """Return the counts of clips, frames and windows: by group, by split and in total.

    Although windows overlap, the frames and hours count each frame once.
    """
    rules, clips = manifest.rules, manifest.clips

    def row(records: list[ClipRecord]) -> dict[str, Any]:
        frames = [record.frames for record in records if record.accepted]
        return {
            "sequences": len(frames),
            "frames": sum(frames),
            "hours": sum(frames) / RATE_HZ / 3600,
            "windows": sum(len(window_starts(n, rules.window, rules.stride)) for n in frames),
            "rejected": len(records) - len(frames),
        }

    groups = sorted({record.group for record in clips})
    return {
        "robot": rules.robot,
        "sha256": manifest.sha256,
        "groups": {
            group: row([record for record in clips if record.group == group]) for group in groups
        },
        "splits": {
            split: row([record for record in clips if record.split == split]) for split in SPLITS
        },
        "total": row(clips),
    }
