"""Finds the takes in a pickle. PHC, ASAP and PBHC save a dictionary of them, by name."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from tendon_wbc.errors import InputError
from tendon_wbc_training.motions.formats.pickles import read_plain_pickle


@dataclass(frozen=True)
class Take:
    """One of the several motions in a pickle."""

    path: Path
    name: str

    def __str__(self) -> str:
        return f"{self.path}#{self.name}"

    def arrays(self) -> dict[str, Any]:
        status = self.path.stat()
        takes = _cached_takes(self.path, status.st_mtime_ns, status.st_size)
        if self.name not in takes:
            raise InputError(f"{self.path}: has no take {self.name}")
        return takes[self.name]


MotionFile = Path | Take


def path_of(source: MotionFile) -> Path:
    """Return the file that holds the motion."""
    return source.path if isinstance(source, Take) else source


def split_into_takes(path: Path) -> list[MotionFile]:
    """Return the takes of a pickle that has several. Any other file is returned itself."""
    if path.suffix.lower() != ".pkl":
        return [path]
    try:
        takes = _takes(read_plain_pickle(path))
    except InputError:
        return [path]  # It is reported when it is converted.
    return [Take(path, name) for name in takes] if len(takes) > 1 else [path]


def read_single_take(path: Path) -> dict[str, Any]:
    """Return the arrays of a pickle that holds one motion, directly or as its only take."""
    content = read_plain_pickle(path)
    takes = _takes(content)
    if len(takes) > 1:
        raise InputError(f"{path}: has {len(takes)} takes, where one is needed")
    return next(iter(takes.values()), content)


def _takes(content: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Return a pickle's takes, or none if it is not a dictionary of dictionaries."""
    if not all(isinstance(value, dict) for value in content.values()):
        return {}
    return {str(name): arrays for name, arrays in content.items()}


@lru_cache(maxsize=1)
def _cached_takes(path: Path, modified_ns: int, size: int) -> dict[str, dict[str, Any]]:
    """Return a file's takes. There may be thousands, so an unchanged file is read only once."""
    return _takes(read_plain_pickle(path))
