"""The paper's Table 4, for any library."""

from typing import Any

from tendon_wbc.signals import RATE_HZ
from tendon_wbc_training.motions.library.manifest import SPLITS, Manifest, Record, window_starts


def composition(manifest: Manifest) -> dict[str, Any]:
    """Windows overlap, so frames and hours count each source frame once."""
    rules, clips = manifest.rules, manifest.clips

    def row(records: list[Record]) -> dict[str, Any]:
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
        "groups": {group: row([r for r in clips if r.group == group]) for group in groups},
        "splits": {split: row([r for r in clips if r.split == split]) for split in SPLITS},
        "total": row(clips),
    }
