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
from tendon_wbc.inference.manifest import Observation
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import PERIOD_S
from tendon_wbc_training.export import foreign, graph
from tendon_wbc_training.export.foreign_motion import read_motion, vendor_order

TERMS = foreign.TERMS | {"joint_pos": "joint_pos"}


class _Theirs(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class _Term(_Theirs):
    params: dict[str, Any] | None = None
    clip: tuple[float, float] | None = None
    scale: list[float] | float | None = None
    history_length: int = 1


class _Action(_Theirs):
    scale: list[float] | float | None
    offset: list[float] | float | None
    clip: list[tuple[float, float]] | None = None
    joint_ids: list[int] | None = None


class _Deploy(_Theirs):
    """`stiffness` and `damping` are in the vendor's order, and all else in the policy's."""

    joint_ids_map: list[int]
    step_dt: float
    stiffness: list[NonNegativeFloat]
    damping: list[NonNegativeFloat]
    default_joint_pos: list[float]
    actions: dict[str, _Action]
    observations: dict[str, Any]


def read_folder(
    folder: Path, robot: Robot, motion: Path | None, fps: float | None
) -> foreign.Foreign:
    settings, weights = folder / "params" / "deploy.yaml", folder / "exported" / "policy.onnx"
    for path in (settings, weights):
        if not path.is_file():
            raise InputError(
                f"{folder}: has no {path.relative_to(folder)}; "
                "expected a unitree_rl_lab or unitree_rl_mjlab policy folder"
            )
    deploy = read_yaml(_Deploy, settings)
    if abs(deploy.step_dt - PERIOD_S) > 1e-6:
        raise MismatchError(f"{settings}: step_dt is {deploy.step_dt}; we run at {PERIOD_S}")
    observation = _observation(deploy, robot, settings)
    joints = _joints(deploy, robot, settings)
    played = read_motion(motion or _only_motion(settings.parent), robot, fps, list(joints))
    return foreign.Foreign(folder, weights, graph.read_onnx(weights), observation, joints, played)


def _only_motion(folder: Path) -> Path:
    """A `.npz` is what was trained on, so it wins over the CSV that it was made from."""
    found = {p.stem: p for suffix in ("csv", "npz") for p in sorted(folder.glob(f"*.{suffix}"))}
    if len(found) != 1:
        names = ", ".join(path.name for path in found.values()) or "none"
        raise InputError(f"{folder}: needs one .csv or .npz motion, and has {names}; give --motion")
    return next(iter(found.values()))


def _joints(deploy: _Deploy, robot: Robot, source: Path) -> dict[str, dict[str, Any]]:
    vendor, numbers = vendor_order(robot, source), deploy.joint_ids_map
    names = [vendor[n] if 0 <= n < len(vendor) else f"number {n}" for n in numbers]
    robot.match(robot.name, names, source)
    if len(deploy.actions) != 1 or (kind := next(iter(deploy.actions))) != "JointPositionAction":
        raise InputError(f"{source}: needs one joint position action; has {list(deploy.actions)}")
    action, count = deploy.actions[kind], len(names)
    if action.joint_ids not in (None, list(range(count))):
        raise InputError(f"{source}: the action moves only some joints (joint_ids)")

    def each(key: str, values: Any, default: Any = None) -> list[Any]:
        return foreign.each_joint(key, values, count, source, default)

    kp, kd = each("stiffness", deploy.stiffness), each("damping", deploy.damping)
    columns = {
        "kp": [kp[number] for number in numbers],
        "kd": [kd[number] for number in numbers],
        "default": each("default_joint_pos", deploy.default_joint_pos),
        "scale": each("the action's scale", action.scale, 1.0),
        "offset": each("the action's offset", action.offset, 0.0),
        "limits": each("the action's clip", action.clip),
    }
    return {name: {key: columns[key][i] for key in columns} for i, name in enumerate(names)}


def _observation(deploy: _Deploy, robot: Robot, source: Path) -> Observation:
    entries = deploy.observations
    if len(entries) == 1 and (name := next(iter(entries))) not in TERMS:
        group = entries[name]
        if isinstance(group, dict) and not set(group) & set(_Term.model_fields):
            entries = group
    switches = ("scale_first", "use_gym_history")
    ours = foreign.our_terms((n for n in entries if n not in switches), TERMS, robot, source)
    terms, scale_first = [], False
    for name, entry in entries.items():
        if name in switches:
            scale_first = bool(entry) if name == "scale_first" else scale_first
            continue
        term = parse(_Term, entry or {}, f"{source}: {name}")
        _require_all_joints(name, term, robot, source)
        terms.append(
            {
                "name": ours[name],
                "history": max(term.history_length, 1),
                "clip": term.clip,
                "scale": foreign.term_scale(name, term.scale, width(ours[name], robot), source),
                "scale_first": scale_first,
            }
        )
    layout = "by_tick" if entries.get("use_gym_history") else "by_term"
    return parse(Observation, {"layout": layout, "terms": terms}, source)


def _require_all_joints(name: str, term: _Term, robot: Robot, source: Path) -> None:
    asset = (term.params or {}).get("asset_cfg")
    chosen = asset.get("joint_ids") if isinstance(asset, dict) else None
    if isinstance(chosen, list) and chosen not in ([], list(range(len(robot.joints)))):
        raise InputError(f"{source}: cannot supply {name} for only some joints (joint_ids)")
