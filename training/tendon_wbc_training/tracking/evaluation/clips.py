"""The choice of clips that a policy is evaluated on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tendon_wbc.errors import InputError
from tendon_wbc_training.motions.library.manifest import read_manifest


@dataclass(frozen=True)
class EvaluationClip:
    """A clip to evaluate on, and the category that it is reported under.

    `first_seed` is added to the seeds of its trials. Without it, every clip of a library would
    meet the same disturbances.
    """

    name: str
    category: str
    path: Path
    first_seed: int = 0


def select_clips(sources: Sequence[Path], split: str) -> list[EvaluationClip]:
    """Return the clip files among the sources, and each library's accepted clips in the split.

    The category of a library's clip is its group. A clip file is a category of its own.
    """
    selected = []
    for path in sources:
        if path.is_dir():
            selected += _library_clips(path, split)
        else:
            selected.append(EvaluationClip(path.stem, path.stem, path))
    return selected


def _library_clips(library: Path, split: str) -> list[EvaluationClip]:
    accepted = [record for record in read_manifest(library).clips if record.accepted]
    in_split = [record for record in accepted if split in ("all", record.split)]
    if not in_split:
        raise InputError(
            f"{library}: none of its {len(accepted)} accepted clips is in the split {split}; "
            "--split all takes every one"
        )
    return [
        EvaluationClip(
            name=Path(record.file).stem,
            category=record.group,
            path=library / record.file,
            first_seed=int(record.source_sha256[:7], 16),
        )
        for record in in_split
    ]
