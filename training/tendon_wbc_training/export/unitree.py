"""Imports a tracking policy from a unitree_rl_lab or unitree_rl_mjlab deployment folder.

exported/policy.onnx    its normaliser is inside; the weights may lie in policy.onnx.data
params/deploy.yaml      terms, gains and the action, with joints by number
params/*.csv, *.npz     the motion
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError  # type: ignore[import-untyped]
from pydantic import BaseModel, ConfigDict, NonNegativeFloat

from tendon_wbc.control.observation import width
from tendon_wbc.control.policy import PolicyStage
from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.files import created, parse, read_yaml, require_new, sha256
from tendon_wbc.inference import model
from tendon_wbc.inference.manifest import Observation, PolicyManifest
from tendon_wbc.inference.onnx import OnnxNetwork
from tendon_wbc.motion import clip
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import PERIOD_S
from tendon_wbc_training.motions.formats import robot_files
from tendon_wbc_training.motions.trajectory import Trajectory

TERMS = {
    "motion_command": ["ref_joint_pos", "ref_joint_vel"],
    "motion_joint_pos": ["ref_joint_pos"],
    "motion_joint_vel": ["ref_joint_vel"],
    "motion_anchor_ori_b": ["anchor_orientation_error"],
    "base_ang_vel": ["imu_gyro"],
    "projected_gravity": ["imu_gravity"],
    "joint_pos": ["joint_pos"],
    "joint_pos_rel": ["joint_pos_from_default"],
    "joint_vel": ["joint_vel"],
    "joint_vel_rel": ["joint_vel"],
    "last_action": ["last_action"],
}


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


def import_policy(
    folder: Path,
    robot: Robot,
    out: Path,
    *,
    motion: Path | None = None,
    fps: float | None = None,
    start: float = 0.0,
    end: float | None = None,
) -> tuple[PolicyManifest, Trajectory]:
    require_new(out)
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

    motion = motion or _only_motion(settings.parent)
    whole = _read_motion(motion, robot, fps, list(joints))
    try:
        played = whole.resampled(start, end)
    except InputError as error:
        raise InputError(f"{motion}: {error}") from None

    clip.require_no_jumps(played.joint_pos, robot, f"{motion}, from {start:g} s on")

    content = {
        "format": 1,
        "kind": "policy",
        "robot": robot.name,
        "motion": f"{motion.stem}.clip.npz",
        "stands_in": "first_frame",
        "observation": observation,
        "action": {"form": "absolute"},
        "joints": joints,
        "provenance": {
            "imported_from": folder.resolve().name,
            "network_sha256": sha256(weights),
            "motion_sha256": sha256(motion),
            "motion_fps": whole.fps,
            "motion_seconds": [start, start + played.seconds],
        },
    }
    manifest = parse(PolicyManifest, content, settings)
    with created(out) as scratch:
        scratch.mkdir()
        inputs = _copy_network(weights, scratch / model.NETWORK, observation, robot)
        frames = clip.with_velocities(
            played.joint_pos, played.root_pos_w[:, None], played.root_quat_w[:, None]
        )
        clip.save(scratch / str(manifest.motion), robot, frames, [robot.description.root])
        unchanged = {"observation_mean": np.zeros(inputs), "observation_std": np.ones(inputs)}
        PolicyStage(model.complete(scratch, manifest, unchanged), robot)
    return manifest, played


def _vendor_order(robot: Robot) -> list[str]:
    numbered = {joint.vendor_index: name for name, joint in robot.description.joints.items()}
    if set(numbered) != set(range(len(robot.joints))):
        raise MismatchError(
            f"the folder numbers its joints, and the robot {robot.name} does not say how: "
            "choose the robot that it was made for, or give each joint a vendor_index from 0"
        )
    return [numbered[index] for index in range(len(numbered))]


def _read_motion(path: Path, robot: Robot, fps: float | None, own_order: list[str]) -> Trajectory:
    """Without names, a `.npz` is in the policy's order and a CSV in the vendor's."""
    if path.suffix.lower() == ".npz":
        file, order = robot_files.read_npz(path), own_order
    else:
        file, order = robot_files.read_csv(path), _vendor_order(robot)
    if file.fps and fps is not None and not abs(fps - file.fps) <= 0.01 * file.fps:
        raise InputError(f"{path}: says that it has {file.fps:g} fps, but --fps says {fps:g}")
    return file.for_robot(robot, file.named_as(robot.joints) or order, fps)


def _only_motion(folder: Path) -> Path:
    """A `.npz` is what was trained on, so it wins over the CSV that it was made from."""
    found = {p.stem: p for suffix in ("csv", "npz") for p in sorted(folder.glob(f"*.{suffix}"))}
    if len(found) != 1:
        names = ", ".join(path.name for path in found.values()) or "none"
        raise InputError(f"{folder}: needs one .csv or .npz motion, and has {names}; give --motion")
    return next(iter(found.values()))


def _joints(deploy: _Deploy, robot: Robot, source: Path) -> dict[str, dict[str, Any]]:
    vendor, numbers = _vendor_order(robot), deploy.joint_ids_map
    names = [vendor[n] if 0 <= n < len(vendor) else f"number {n}" for n in numbers]
    robot.match(robot.name, names, source)
    if len(deploy.actions) != 1 or "veloc" in (kind := next(iter(deploy.actions))).lower():
        raise InputError(f"{source}: needs one joint position action; has {list(deploy.actions)}")
    action, count = deploy.actions[kind], len(names)
    if action.joint_ids not in (None, list(range(count))):
        raise InputError(f"{source}: the action moves only some joints (joint_ids)")

    def each(key: str, values: Any, default: Any = None) -> list[Any]:
        if not isinstance(values, list):
            return [default if values is None else values] * count
        if len(values) != count:
            raise MismatchError(f"{source}: {key} has {len(values)} values for {count} joints")
        return values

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
    if unknown := [name for name in entries if name not in (*TERMS, *switches)]:
        raise InputError(
            f"{source}: cannot supply the observation terms {', '.join(unknown)}; "
            f"the robot's sensors and the reference give {', '.join(TERMS)}"
        )
    terms, scale_first = [], False
    for name, entry in entries.items():
        if name in switches:
            scale_first = bool(entry) if name == "scale_first" else scale_first
            continue
        term = parse(_Term, entry or {}, f"{source}: {name}")
        _require_supported(name, term, robot, source)
        ours = "+".join(TERMS[name])
        size = width(ours, robot)
        scale = np.atleast_1d(1.0 if term.scale is None else term.scale)
        if len(scale) not in (1, size):
            raise MismatchError(f"{source}: {name} has {len(scale)} scales for {size} values")
        terms.append(
            {
                "name": ours,
                "history": max(term.history_length, 1),
                "clip": term.clip,
                "scale": None if (scale == 1.0).all() else scale.tolist(),
                "scale_first": scale_first,
            }
        )
    if not any(name.startswith("motion") for name in entries):
        raise InputError(f"{source}: observes no reference motion, so it is not a tracking policy")
    layout = "by_tick" if entries.get("use_gym_history") else "by_term"
    return parse(Observation, {"layout": layout, "terms": terms}, source)


def _require_supported(name: str, term: _Term, robot: Robot, source: Path) -> None:
    asset = (term.params or {}).get("asset_cfg")
    chosen = asset.get("joint_ids") if isinstance(asset, dict) else None
    if isinstance(chosen, list) and chosen not in ([], list(range(len(robot.joints)))):
        raise InputError(f"{source}: cannot supply {name} for only some joints (joint_ids)")
    description = robot.description
    if TERMS[name][0].startswith("imu") and description.imu.link != description.root:
        raise InputError(f"{source}: cannot supply {name}: the IMU is not in {description.root}")


def _copy_network(source: Path, target: Path, observation: Observation, robot: Robot) -> int:
    """Into one file. Gives its number of inputs."""
    try:
        onnx.save(onnx.load(source), target)
    except (DecodeError, OSError, ValueError, onnx.checker.ValidationError) as error:
        raise InputError(f"{source}: not a whole ONNX model: {error}") from None
    network = OnnxNetwork(source)
    expected = sum(width(term.name, robot) * term.history for term in observation.terms)
    if (network.inputs, network.outputs) != (expected, len(robot.joints)):
        raise MismatchError(
            f"{source}: maps {network.inputs} values to {network.outputs}, but deploy.yaml "
            f"describes {expected} values and {len(robot.joints)} joints"
        )
    return network.inputs
