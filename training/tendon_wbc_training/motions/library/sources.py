"""The sources of a library's clips: motion files, and recipes of generated clips."""

import json
from collections.abc import Sequence
from pathlib import Path

from tendon_wbc.errors import InputError
from tendon_wbc.files import MAX_ARRAY_BYTES, require_size, sha256, sha256_text
from tendon_wbc_training.motions.convert import MOTION_SUFFIXES
from tendon_wbc_training.motions.generate.recipes import ClipRecipe
from tendon_wbc_training.motions.library.manifest import MANIFEST
from tendon_wbc_training.motions.library.writer import JOURNAL
from tendon_wbc_training.table import MAX_BYTES

ClipSource = Path | ClipRecipe


def source_label(source: ClipSource) -> str:
    """Return the text that stands for a source in the manifest and in messages."""
    return str(source) if isinstance(source, Path) else f"generated:{source.name}"


def clip_name(source: ClipSource) -> str:
    return source.stem if isinstance(source, Path) else source.name


def source_hash(source: ClipSource) -> str:
    """Return the SHA-256 of a file's bytes, or of a recipe's kind, parameters and seed."""
    if isinstance(source, ClipRecipe):
        content = [source.kind, source.parameters, source.seed]
        return sha256_text(json.dumps(content, sort_keys=True))
    if source.is_dir():
        raise InputError(f"{source}: holds no motion files ({', '.join(MOTION_SUFFIXES)})")
    limit = MAX_ARRAY_BYTES if source.suffix.lower() == ".npz" else MAX_BYTES
    require_size(source, source.stat().st_size, limit)
    return sha256(source)


def find_motion_files(paths: Sequence[Path]) -> list[Path]:
    """Return the absolute paths of these files and of the motion files in these folders, once each.

    A folder that has none is returned itself, so that it is reported like a bad file.
    """
    files: list[Path] = []
    for path in paths:
        contents = _motion_files_under(path) if path.is_dir() else []
        files += contents or [path]
    return list(dict.fromkeys(file.absolute() for file in files))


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
