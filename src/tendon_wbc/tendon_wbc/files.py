"""Reading files with errors that name the cause, and writing them whole or not at all."""

import hashlib
import json
import math
import os
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, RootModel, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from tendon_wbc.errors import InputError

MAX_YAML_BYTES = 2**20
MAX_YAML_VALUES = 10**6
"""The most values in a YAML file, where an alias counts as all that it stands for."""
MAX_JSON_BYTES = 2**26
MAX_ARRAY_BYTES = 2**30
MAX_PROBLEMS_SHOWN = 5


class Schema(BaseModel):
    """The base of every file format. A misspelt key or a non-finite number is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


Parsed = TypeVar("Parsed", bound=BaseModel)


def parse(schema: type[Parsed], content: object, source: object) -> Parsed:
    """Return the content validated against the schema. An error names `source` and the keys."""
    try:
        return schema.model_validate(content)
    except ValidationError as error:
        problems = []
        for problem in error.errors()[:MAX_PROBLEMS_SHOWN]:
            key = ".".join(map(str, problem["loc"]))
            message = problem["msg"].replace("Value error, ", "")
            problems.append(f"{key}: {message}" if key else message)
        raise InputError(f"{source}: {'; '.join(problems)}") from None


def require_size(path: Path, size: int, limit: int) -> None:
    """Refuse a file whose size is over the limit, both in bytes."""
    if size > limit:
        raise InputError(f"{path}: larger than the limit of {limit // 2**20} MiB")


def read_yaml(schema: type[Parsed], path: Path) -> Parsed:
    """Return a YAML file validated against the schema.

    It is read as YAML 1.2, in which `on` is a word, `1e-3` a number and a repeated key an error.
    """
    try:
        require_size(path, path.stat().st_size, MAX_YAML_BYTES)
        content = parse_yaml(path.read_bytes(), path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if not isinstance(content, dict):
        keys = f"the keys {', '.join(schema.model_fields)}"
        expected = "named sections" if issubclass(schema, RootModel) else keys
        raise InputError(f"{path}: expected YAML with {expected}")
    return parse(schema, content, path)


def parse_yaml(text: bytes, source: object) -> Any:
    """Return the content of a YAML text. An error names `source`."""
    try:
        return deepcopy(_yaml_content(text))
    except RecursionError:
        cause = "it is nested too deeply, or an alias contains itself"
    except Exception as error:  # The parser also lets out the errors of `int`, `date` and others.
        cause = " ".join(str(error).split()).partition("; use sys.")[0]
    raise InputError(f"{source}: not valid YAML: {cause}")


@lru_cache(maxsize=16)
def _yaml_content(text: bytes) -> object:
    """Return the parsed text, from a cache if it was parsed before.

    Parsing takes a sixth of a short trial, and every trial of a series reads the same files.
    """
    yaml = YAML(typ="safe")
    document = yaml.compose(text)
    if document is None:
        return None
    if _expanded_size(document, {}) > MAX_YAML_VALUES:
        raise ValueError(f"its aliases expand to more than {MAX_YAML_VALUES:,} values")
    return yaml.constructor.construct_document(document)


def _expanded_size(node: Node, known: dict[int, int]) -> int:
    """Return how many values a node holds once aliases are expanded, without expanding them."""
    if isinstance(node, ScalarNode):
        return 1
    if id(node) not in known:
        is_mapping = isinstance(node, MappingNode)
        children = chain.from_iterable(node.value) if is_mapping else node.value
        known[id(node)] = 1 + sum(_expanded_size(child, known) for child in children)
    return known[id(node)]


def read_json(schema: type[Parsed], path: Path) -> Parsed:
    """Return a JSON file validated against the schema."""
    require_size(path, path.stat().st_size, MAX_JSON_BYTES)
    try:
        return parse(schema, json.loads(path.read_bytes()), path)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}") from None


def write_yaml(content: dict[str, Any], path: Path) -> None:
    """Write YAML with the keys in their order, and each innermost collection on one line."""
    yaml = YAML(typ="safe")
    yaml.default_flow_style = None
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.representer.add_representer(float, _plain_float)
    yaml.width = 100
    yaml.dump(content, path)


def _plain_float(representer: Any, value: float) -> Any:
    """Represent a float with no exponent: YAML 1.1, which ROS uses, reads `7e-05` as a word."""
    text = np.format_float_positional(value, trim="0")
    return representer.represent_scalar("tag:yaml.org,2002:float", text)


ObjectReader = Callable[[IO[bytes]], NDArray[Any]]
"""Reads the pickle in which NumPy stores an array of objects."""


def read_arrays(
    path: Path,
    *required: str,
    optional: Collection[str] | None = None,
    read_objects: ObjectReader | None = None,
) -> dict[str, NDArray[Any]]:
    """Return the arrays of an `.npz` file. Non-finite numbers are refused.

    With `optional`, arrays that are neither required nor optional are left unread. Without
    `read_objects`, an array of objects is refused.
    """
    with _open_npz(path) as archive:
        require_size(path, sum(item.file_size for item in archive.filelist), MAX_ARRAY_BYTES)
        arrays = {
            name: _read_array(archive, member, read_objects)
            for name, member in _array_members(archive).items()
            if optional is None or name in required or name in optional
        }
    if missing := [name for name in required if name not in arrays]:
        raise InputError(f"{path}: lacks the arrays {', '.join(missing)}")
    for name, values in arrays.items():
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            raise InputError(f"{path}: {name} holds NaN or infinity")
    return arrays


def array_names(path: Path) -> list[str]:
    """Return the names of the arrays in an `.npz` file, and read none of them."""
    with _open_npz(path) as archive:
        return list(_array_members(archive))


@contextmanager
def _open_npz(path: Path) -> Iterator[zipfile.ZipFile]:
    """Yield an `.npz` file's archive, and report any error in reading it as an `InputError`."""
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except Exception as error:  # Each decompressor and parser has errors of its own.
        raise InputError(f"{path}: not a whole .npz file of plain arrays ({error})") from None


def _array_members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    return {member.filename.removesuffix(".npy"): member for member in archive.filelist}


def _read_array(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, read_objects: ObjectReader | None
) -> NDArray[Any]:
    """Read one array. NumPy allocates whatever a header claims, so the claim is checked first."""
    npy = np.lib.format
    with archive.open(member) as stream:
        major_version, _ = npy.read_magic(stream)
        read_header = npy.read_array_header_1_0 if major_version == 1 else npy.read_array_header_2_0
        shape, _, dtype = read_header(stream)
        if dtype.hasobject and read_objects:
            return read_objects(stream)
        claimed_bytes = math.prod(shape) * max(dtype.itemsize, 1)
        if not dtype.hasobject and claimed_bytes > member.file_size:
            raise ValueError(
                f"{member.filename} claims the shape {shape}, but has {member.file_size} bytes"
            )
        stream.seek(0)
        return npy.read_array(stream, allow_pickle=False)


def cache_folder() -> Path:
    """Return this user's cache folder for the project. It may not exist yet."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return caches.absolute() / "tendon-wbc"


def require_new(path: Path) -> None:
    """Refuse an output path that exists or cannot be written. An empty folder counts as new."""
    is_empty_folder = path.is_dir() and not any(path.iterdir())
    if path.exists() and not is_empty_folder:
        raise InputError(f"{path}: already exists; choose another name or remove it")
    ancestor = next(folder for folder in path.absolute().parents if folder.exists())
    if not (ancestor.is_dir() and os.access(ancestor, os.W_OK)):
        raise InputError(f"{path}: cannot be written, since {ancestor} is not a writable folder")


@contextmanager
def writing_to(path: Path, scratch: Path | None = None) -> Iterator[None]:
    """Make an `OSError` name `path` if it names no file, or one at or under `scratch`.

    A write to an open file fails without a name, as it does when the disk is full.
    """
    try:
        yield
    except OSError as error:
        if error.filename and not (scratch and Path(str(error.filename)).is_relative_to(scratch)):
            raise
        # NumPy reports a short write with no error number.
        cause = error.strerror or f"cannot be written ({error}); is the disk full?"
        raise OSError(error.errno, cause, str(path)) from error


@contextmanager
def atomic_create(path: Path) -> Iterator[Path]:
    """Yield a temporary path for a new file or folder, which becomes `path` on success."""
    require_new(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=f".{path.name}.", dir=path.parent))
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
    try:
        with writing_to(path, scratch):
            yield scratch / path.name
            require_new(path)
            if path.is_dir():
                path.rmdir()
            (scratch / path.name).rename(path)
    finally:
        shutil.rmtree(scratch)


@contextmanager
def atomic_replace(path: Path) -> Iterator[Path]:
    """Yield a temporary path for a file, which replaces `path` in one step on success.

    Use it only for files that this program wrote. `atomic_create` never overwrites a user's file.
    """
    scratch = path.with_name(f".{path.name}.part")
    try:
        with writing_to(path, scratch):
            yield scratch
            if not scratch.is_symlink():
                with scratch.open("rb") as written:
                    os.fsync(written.fileno())  # Otherwise a power cut could leave `path` empty.
            scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def sha256(*paths: Path) -> str:
    """Return the hexadecimal SHA-256 of the files' contents, one after another."""
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as stream:
            while block := stream.read(2**20):
                digest.update(block)
    return digest.hexdigest()


def sha256_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
