"""`tendon-train rknn`"""

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel

from tendon_wbc import shipped
from tendon_wbc.cli.program import add_command, report, user_path
from tendon_wbc.errors import InputError
from tendon_wbc.files import read_yaml

if TYPE_CHECKING:
    from tendon_wbc_training.export.rknn.convert import Conversion


class _Kind(BaseModel):
    kind: Literal["policy", "mapper"]


def add_commands(commands: Any) -> None:
    summary = "Convert a policy or a mapper for the RK3588's NPU, and check it in the simulator."
    parser = add_command(commands, "rknn", summary, _rknn)
    parser.add_argument(
        "name",
        metavar="MODEL",
        help="a policy or mapper folder, or a shipped name, which means both of that name",
    )
    runs = parser.add_argument_group("the simulated runs that give the inputs to check")
    runs.add_argument("--robot", help="a shipped robot or a robot's YAML (default: the model's)")
    runs.add_argument("--model", help="an MJCF, in place of the robot's own")
    runs.add_argument("--policy", help="the policy that drives a mapper (default: the robot's)")
    runs.add_argument("--motion", nargs="+", default=[], help="clips (default: the policy's own)")


def _rknn(arguments: argparse.Namespace) -> None:
    done = dict(_convert(folder, arguments) for folder in _folders(arguments.name))
    content: dict[str, Any] = {"max_error": max(own.max_error for own in done.values())}
    lines = []
    for kind, own in done.items():
        own.write()
        content[kind] = {
            "file": str(own.file),
            "bytes": len(own.content),
            "max_error": own.max_error,
            "reach": own.reach,
            "inputs": {name: asdict(checked) for name, checked in own.inputs.items()},
        }
        where = "joint target" if kind == "policy" else "motor command"
        lines.append(f"Wrote {own.file}. Simulated, its largest error at the {where} is:")
        lines += [
            f"  {c.max_error:.5f} rad on {name} inputs ({c.rows}, up to {c.largest_input:.4g})"
            for name, c in own.inputs.items()
        ]
        lines.append(f"  The CPU will answer for any input beyond ±{own.reach}.")
    report(arguments, content, "\n".join(lines))


def _folders(name: str) -> list[Path]:
    shelves = [shipped.POLICIES.entries(), shipped.MAPPERS.entries()]
    if found := [shelf[name] for shelf in shelves if name in shelf]:
        return found
    if not (name and (user_path(name) / "manifest.yaml").is_file()):
        raise InputError(
            f"{name}: no such model; give a folder with a manifest.yaml or one of: "
            f"{', '.join(shelves[0] | shelves[1])}"
        )
    return [user_path(name)]


def _convert(folder: Path, arguments: argparse.Namespace) -> tuple[str, "Conversion"]:
    from tendon_wbc.files import parse
    from tendon_wbc.inference.manifest import MapperManifest, PolicyManifest
    from tendon_wbc.inference.model import MANIFEST, load
    from tendon_wbc.runtime.settings import Settings
    from tendon_wbc_training.export.rknn.convert import convert
    from tendon_wbc_training.export.rknn.inputs import AnyModel

    kind, path = read_yaml(_Kind, folder / MANIFEST).kind, str(folder.absolute())
    model: AnyModel
    if kind == "mapper":
        model = load(MapperManifest, folder)
        options = {"mapper": path, "mapping": "on", "policy": arguments.policy}
    elif arguments.policy:
        raise InputError(f"{folder}: is a policy itself, and --policy is only for a mapper")
    else:
        model, options = load(PolicyManifest, folder), {"policy": path}
    options |= {"robot": arguments.robot or model.manifest.robot, "model": arguments.model}
    settings = parse(Settings, options | {"motion": arguments.motion}, "the options")
    return kind, convert(model, settings)
