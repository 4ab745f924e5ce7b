"""The command `tendon-train rknn`."""

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel

from tendon_wbc import shipped
from tendon_wbc.cli.program import Subcommands, add_command, report, user_path
from tendon_wbc.errors import InputError
from tendon_wbc.files import read_yaml

if TYPE_CHECKING:
    from tendon_wbc_training.export.rknn.convert import RknnConversion


class _ManifestKind(BaseModel):
    """The one field that says which schema the rest of a manifest has."""

    kind: Literal["policy", "mapper"]


def add_commands(commands: Subcommands) -> None:
    parser = add_command(
        commands,
        "rknn",
        "Convert a policy or a mapper for the RK3588's NPU, and check it on a simulated NPU.",
        _convert_models,
        example="tendon-train rknn work/mapper --policy work/x3/policy",
    )
    parser.add_argument(
        "name",
        metavar="MODEL",
        help="a policy or mapper folder, or a shipped name such as x3 for both its models",
    )
    runs = parser.add_argument_group("the simulated runs that give the inputs to check")
    runs.add_argument("--robot", help="a shipped robot or a robot's YAML (default: the model's)")
    runs.add_argument("--model", help="an MJCF, in place of the robot's own")
    runs.add_argument("--policy", help="the policy that drives a mapper (default: the robot's)")
    runs.add_argument(
        "--motion", nargs="+", default=[], help="the clips to play (default: the policy's own)"
    )


def _convert_models(arguments: argparse.Namespace) -> None:
    # Nothing is written until every model has passed.
    conversions = dict(_convert(folder, arguments) for folder in _model_folders(arguments.name))
    content: dict[str, Any] = {
        "max_error": max(conversion.max_error for conversion in conversions.values())
    }
    lines = []
    for kind, conversion in conversions.items():
        conversion.write()
        content[kind] = {
            "file": str(conversion.path),
            "bytes": len(conversion.content),
            "max_error": conversion.max_error,
            "reach": conversion.reach,
            "inputs": {name: asdict(check) for name, check in conversion.checks.items()},
        }
        output = "joint target" if kind == "policy" else "motor command"
        lines.append(
            f"Wrote {conversion.path}. On a simulated NPU, its largest error at the {output} is:"
        )
        lines += [
            f"  {check.max_error:.5f} rad on {name} inputs "
            f"({check.rows} rows, with values up to {check.largest_input:.4g})"
            for name, check in conversion.checks.items()
        ]
        lines.append(
            f"  Whenever an input exceeds ±{conversion.reach}, the CPU runs the network instead."
        )
    report(arguments, content, "\n".join(lines))


def _model_folders(name: str) -> list[Path]:
    """Return the shipped policy and mapper of this name, or else the folder at this path."""
    policies, mappers = shipped.POLICIES.entries(), shipped.MAPPERS.entries()
    if folders := [entries[name] for entries in (policies, mappers) if name in entries]:
        return folders
    if not (name and (user_path(name) / "manifest.yaml").is_file()):
        raise InputError(
            f"{name}: no such model; give a folder with a manifest.yaml or one of: "
            f"{', '.join(policies | mappers)}"
        )
    return [user_path(name)]


def _convert(folder: Path, arguments: argparse.Namespace) -> tuple[str, "RknnConversion"]:
    """Return the model's kind, `policy` or `mapper`, and its checked conversion."""
    from tendon_wbc.files import parse
    from tendon_wbc.inference.manifest import MapperManifest, PolicyManifest
    from tendon_wbc.inference.model import MANIFEST, load
    from tendon_wbc.runtime.settings import Settings
    from tendon_wbc_training.export.rknn.convert import convert
    from tendon_wbc_training.export.rknn.inputs import AnyModel

    kind = read_yaml(_ManifestKind, folder / MANIFEST).kind
    path = str(folder.absolute())
    model: AnyModel
    if kind == "mapper":
        model = load(MapperManifest, folder)
        options = {"mapper": path, "mapping": "on", "policy": arguments.policy}
    elif arguments.policy:
        raise InputError(f"{folder}: is a policy itself, and --policy is only for a mapper")
    else:
        model = load(PolicyManifest, folder)
        options = {"policy": path}
    options |= {"robot": arguments.robot or model.manifest.robot, "model": arguments.model}
    settings = parse(Settings, options | {"motion": arguments.motion}, "the options")
    return kind, convert(model, settings)
