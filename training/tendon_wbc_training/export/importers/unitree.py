"""Reads a tracking policy from a unitree_rl_lab or unitree_rl_mjlab deployment folder.

exported/policy.onnx    its normaliser is inside; the weights may lie in policy.onnx.data
params/deploy.yaml      terms, gains and the action, with joints by number
params/*.csv, *.npz     the motion
"""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, NonNegativeFloat

from tendon_wbc.control.observation import width
from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.files import parse, read_yaml
from tendon_wbc.inference.manifest import ObservationSpec
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import PERIOD_S
from tendon_wbc_training.export.importers.motion import read_motion, vendor_names
from tendon_wbc_training.export.importers.onnx_graph import read_onnx
from tendon_wbc_training.export.importers.policy import ImportedPolicy
from tendon_wbc_training.export.importers.terms import (
    COMMON_TERMS,
    by_joint,
    per_joint,
    require_same_joints,
    term_scale,
    translate_terms,
)

TERMS = COMMON_TERMS | {"joint_pos": "joint_pos"}
SWITCHES = ("scale_first", "use_gym_history")
"""The keys of `observations` that are options. `scale_first` applies to the terms after it."""


class _FiniteModel(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class _TermConfig(_FiniteModel):
    params: dict[str, Any] | None = None
    clip: tuple[float, float] | None = None
    scale: list[float] | float | None = None
    history_length: int = 1


class _ActionConfig(_FiniteModel):
    scale: list[float] | float | None
    offset: list[float] | float | None
    clip: list[tuple[float, float]] | None = None
    joint_ids: list[int] | None = None


class _DeployConfig(_FiniteModel):
    """deploy.yaml. Stiffness and damping are in the vendor's order, all else in the policy's."""

    joint_ids_map: list[int]
    step_dt: float
    stiffness: list[NonNegativeFloat]
    damping: list[NonNegativeFloat]
    default_joint_pos: list[float]
    actions: dict[str, _ActionConfig]
    observations: dict[str, Any]


def read_folder(
    folder: Path, robot: Robot, motion_path: Path | None, fps: float | None
) -> ImportedPolicy:
    """Read the deployment folder. A motion at `motion_path` takes the place of the one in it."""
    config_path = folder / "params" / "deploy.yaml"
    network_path = folder / "exported" / "policy.onnx"
    for path in (config_path, network_path):
        if not path.is_file():
            raise InputError(
                f"{folder}: has no {path.relative_to(folder)}; "
                "expected a unitree_rl_lab or unitree_rl_mjlab policy folder"
            )
    config = read_yaml(_DeployConfig, config_path)
    if abs(config.step_dt - PERIOD_S) > 1e-6:
        raise MismatchError(f"{config_path}: step_dt is {config.step_dt}; we run at {PERIOD_S}")
    joints = _joints(config, robot, config_path)
    observation = _observation(config, robot, config_path)
    motion = read_motion(motion_path or _find_motion(config_path.parent), robot, fps, list(joints))
    return ImportedPolicy(
        source=folder,
        network_path=network_path,
        network=read_onnx(network_path),
        observation=observation,
        joints=joints,
        motion=motion,
    )


def _find_motion(folder: Path) -> Path:
    """Return the folder's one motion.

    A `.npz` is what was trained on, so it wins over the CSV that it was made from.
    """
    by_stem = {
        path.stem: path for suffix in ("csv", "npz") for path in sorted(folder.glob(f"*.{suffix}"))
    }
    if len(by_stem) != 1:
        names = ", ".join(path.name for path in by_stem.values()) or "none"
        raise InputError(f"{folder}: needs one .csv or .npz motion, and has {names}; give --motion")
    (path,) = by_stem.values()
    return path


def _joints(config: _DeployConfig, robot: Robot, source: Path) -> dict[str, dict[str, Any]]:
    """Return a manifest's fields for each joint, in the network's order."""
    by_number, indices = vendor_names(robot, source), config.joint_ids_map
    names = [by_number.get(index, f"number {index}") for index in indices]
    require_same_joints(names, robot, source)
    if list(config.actions) != ["JointPositionAction"]:
        raise InputError(f"{source}: needs one joint position action; has {list(config.actions)}")
    (action,) = config.actions.values()
    if action.joint_ids not in (None, list(range(len(names)))):
        raise InputError(f"{source}: the action moves only some joints (joint_ids)")

    def column(key: str, values: Any, default: Any = None) -> list[Any]:
        return per_joint(key, values, len(names), source, default)

    columns = {
        "kp": _by_vendor_number("stiffness", config.stiffness, indices, source),
        "kd": _by_vendor_number("damping", config.damping, indices, source),
        "default": column("default_joint_pos", config.default_joint_pos),
        "scale": column("the action's scale", action.scale, 1.0),
        "offset": column("the action's offset", action.offset, 0.0),
        "limits": column("the action's clip", action.clip),
    }
    return by_joint(names, columns)


def _by_vendor_number(
    key: str, gains: list[float], indices: list[int], source: Path
) -> list[float]:
    """Return the gains of the joints with these numbers, from a list in the vendor's order.

    Where the numbers have gaps, the list should have entries for the absent joints too. A list
    without them could be in either order, so it is accepted only if the two orders are the same.
    """
    if len(gains) > max(indices):
        return [gains[index] for index in indices]
    if len(gains) == len(indices) and indices == sorted(indices):
        return gains
    raise MismatchError(
        f"{source}: {key} has {len(gains)} values for {len(indices)} joints, "
        f"whose numbers go up to {max(indices)}"
    )


def _observation(config: _DeployConfig, robot: Robot, source: Path) -> ObservationSpec:
    entries = _without_group(config.observations)
    exported_names = [name for name in entries if name not in SWITCHES]
    term_names = translate_terms(exported_names, TERMS, robot, source)
    terms, scale_first = [], False
    for name, entry in entries.items():
        if name == "scale_first":
            scale_first = bool(entry)
        if name in SWITCHES:
            continue
        term = parse(_TermConfig, entry or {}, f"{source}: {name}")
        _require_all_joints(name, term, robot, source)
        terms.append(
            {
                "name": term_names[name],
                "history": max(term.history_length, 1),
                "clip": term.clip,
                "scale": term_scale(name, term.scale, width(term_names[name], robot), source),
                "scale_first": scale_first,
            }
        )
    layout = "by_tick" if entries.get("use_gym_history") else "by_term"
    return parse(ObservationSpec, {"layout": layout, "terms": terms}, source)


def _without_group(entries: dict[str, Any]) -> dict[str, Any]:
    """Return the terms themselves, if the file nests them under the name of a single group."""
    if len(entries) != 1:
        return entries
    ((name, entry),) = entries.items()
    if name in TERMS or not isinstance(entry, dict) or set(entry) & set(_TermConfig.model_fields):
        return entries
    return entry


def _require_all_joints(name: str, term: _TermConfig, robot: Robot, source: Path) -> None:
    asset = (term.params or {}).get("asset_cfg")
    joint_ids = asset.get("joint_ids") if isinstance(asset, dict) else None
    if isinstance(joint_ids, list) and joint_ids not in ([], list(range(len(robot.joints)))):
        raise InputError(f"{source}: cannot supply {name} for only some joints (joint_ids)")
