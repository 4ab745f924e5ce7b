"""The sources of a library's clips: motion files, and recipes of generated clips."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.files import MAX_ARRAY_BYTES, require_size, sha256, sha256_text
from tendon_wbc.table import MAX_BYTES
from tendon_wbc_training.motions.formats.takes import MotionFile, Take, split_into_takes
from tendon_wbc_training.motions.generate.recipes import ClipRecipe
from tendon_wbc_training.motions.library.manifest import MANIFEST
from tendon_wbc_training.motions.library.writer import JOURNAL
from tendon_wbc_training.motions.reading import MOTION_SUFFIXES
from tendon_wbc_training.motions.source_frames import numbers_sha256

ClipSource = MotionFile | ClipRecipe


def source_label(source: ClipSource) -> str:
    """Return the text that stands for a source in the manifest and in messages."""
    if isinstance(source, ClipRecipe):
        return f"generated:{source.name}"
    return os.fsencode(str(source)).decode(errors="backslashreplace")


def file_of_label(label: str) -> MotionFile:
    """Return the file or the take whose `source_label` is this."""
    if os.path.isfile(label) or not (match := re.fullmatch(r"(.*?\.pkl)#(.*)", label, re.I)):
        return Path(label)
    return Take(Path(match[1]), match[2])


def clip_name(source: ClipSource) -> str:
    return source.stem if isinstance(source, Path) else source.name


def source_hash(source: ClipSource) -> str:
    """Return the SHA-256 of a file's bytes, a take's numbers, or a recipe's values."""
    if isinstance(source, ClipRecipe):
        content = [source.kind, source.parameters, source.seed]
        return sha256_text(json.dumps(content, sort_keys=True))
    if source_label(source) != str(source):
        raise InputError(f"{source_label(source)}: its path is not UTF-8 text; rename it")
    if isinstance(source, Take):
        # The file's bytes would change with every take that is added to it.
        arrays = sorted(source.arrays().items(), key=lambda item: str(item[0]))
        numbers = [np.asarray(v) for _, v in arrays if isinstance(v, np.ndarray | int | float)]
        return numbers_sha256(*(values for values in numbers if values.dtype.kind in "iuf"))
    if source.is_dir():
        raise InputError(f"{source}: holds no motion files ({', '.join(MOTION_SUFFIXES)})")
    limit = MAX_ARRAY_BYTES if source.suffix.lower() == ".npz" else MAX_BYTES
    require_size(source, source.stat().st_size, limit)
    return sha256(source)


def find_motion_files(paths: Sequence[Path]) -> list[MotionFile]:
    """Return the absolute paths of these files and of the motion files in these folders, once each.

    A folder that has none is returned itself, so that it is reported like a bad file. A pickle with
    several takes gives each of them.
    """
    files: list[Path] = []
    for path in paths:
        contents = _motion_files_under(path) if path.is_dir() else []
        files += contents or [path]
    distinct = dict.fromkeys(file.absolute() for file in files)
    return [source for file in distinct for source in split_into_takes(file)]


def _motion_files_under(folder: Path) -> list[Path]:
    """Search a folder to any depth, and skip hidden files and those inside a library."""
    files = sorted(folder.rglob("*"))
    libraries = {
        file.parent
        for file in files
        if file.name in (MANIFEST, JOURNAL) and (file.parent / "clips").is_dir()
    }
    return [
        file
        for file in files
        if file.suffix.lower() in MOTION_SUFFIXES
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
        and libraries.isdisjoint(file.parents)
    ]
