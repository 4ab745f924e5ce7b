"""Reads the settings of a launch from a ROS parameters file."""

from collections.abc import Collection, Iterator
from difflib import get_close_matches
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from pydantic import RootModel

from tendon_wbc.errors import InputError
from tendon_wbc.files import read_yaml
from tendon_wbc_ros.settings import MAPPER, NODE_PARAMETERS

PARAMETERS_KEY = "ros__parameters"
MISSPELLING_SIMILARITY = 0.8
MISSPELT_NODE_SIMILARITY = 0.9
IGNORED = {"run_id", "use_sim_time", "start_type_description_service"}
"""Parameters that `ros2 param dump` writes but a launch cannot set. They are skipped."""
ALL_PARAMETERS = {name for schema in NODE_PARAMETERS.values() for name in schema.model_fields}


class _ParametersFile(RootModel[dict[str, Any]]):
    """Sections by the name of a node or of a namespace."""


def read_params_file(path: Path, namespace: str, arguments: Collection[str]) -> dict[str, Any]:
    """Return the values that a file gives for these launch arguments.

    The nodes of a run must agree, so a value in one node's section holds for the whole run. It
    wins over one under a wildcard. Sections of other nodes and namespaces are left alone.
    """
    prefix = f"/{namespace.strip('/')}".rstrip("/")
    shared: dict[str, Any] = {}
    specific: dict[str, Any] = {}
    has_our_section = False
    for pattern, values in _sections(read_yaml(_ParametersFile, path).root, path):
        nodes = [node for node in NODE_PARAMETERS if _matches(pattern, f"{prefix}/{node}")]
        if not nodes:
            _refuse_misspelt_node(pattern, path)
            continue
        has_our_section = True
        declared = {name for node in nodes for name in NODE_PARAMETERS[node].model_fields}
        settable = declared & set(arguments)
        chosen = shared if len(nodes) > 1 else specific
        for name, value in values.items():
            if name in settable:
                if chosen.setdefault(name, value) != value:
                    raise InputError(
                        f"{path}: gives `{name}` as both {chosen[name]} and {value}, and all the "
                        "nodes of a run need the same value"
                    )
            elif name in arguments and name not in ALL_PARAMETERS:
                raise InputError(f"{path}: `{name}` is only a launch argument; give it as {name}:=")
            # A dump also lists the parameters that this launch cannot set, with empty values.
            elif not (name in IGNORED or (name in declared and not value)):
                # These sections may also hold the parameters of a node that is not ours.
                may_be_foreign = len(nodes) > 1 or nodes == [MAPPER]
                _refuse_unknown(f"{path}: {pattern}", name, settable, may_be_foreign)
    if not has_our_section:
        raise InputError(
            f"{path}: has no section for a node in the namespace {prefix or '/'}; put the "
            f"parameters under `/**: {PARAMETERS_KEY}:`"
        )
    return shared | specific


def _sections(tree: Any, path: Path, name: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each section's node pattern, with a leading slash, and its parameters."""
    if not isinstance(tree, dict):
        raise InputError(f"{path}: {name} has no `{PARAMETERS_KEY}` above its values")
    for key, content in tree.items():
        if key == PARAMETERS_KEY and isinstance(content, dict | None):
            yield name, content or {}
        else:
            yield from _sections(content, path, f"{name}/{str(key).strip('/')}")


def _matches(pattern: str, node: str) -> bool:
    """Return whether a section applies to a node. `/**` also stands for no namespace at all."""
    return fnmatchcase(node, pattern) or fnmatchcase(node, pattern.replace("/**", ""))


def _refuse_misspelt_node(pattern: str, path: Path) -> None:
    """Refuse a section whose name is nearly that of one of our nodes."""
    name = pattern.rpartition("/")[2]
    nearest = get_close_matches(name, NODE_PARAMETERS, n=1, cutoff=MISSPELT_NODE_SIMILARITY)
    if nearest and name not in NODE_PARAMETERS:
        raise InputError(f"{path}: has a section for `{name}`; the nearest is `{nearest[0]}`")


def _refuse_unknown(
    section: str, name: str, settable: Collection[str], may_be_foreign: bool
) -> None:
    """Refuse an unknown parameter.

    If it may belong to another package's node, it is refused only if it looks like a misspelling.
    """
    if nearest := get_close_matches(str(name), settable, n=1, cutoff=MISSPELLING_SIMILARITY):
        raise InputError(f"{section} has no parameter `{name}`; the nearest is `{nearest[0]}`")
    if not may_be_foreign:
        choices = ", ".join(sorted(settable)) or "none"
        raise InputError(f"{section} has no parameter `{name}`; this launch can set: {choices}")
