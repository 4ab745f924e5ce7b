"""Reads the one ONNX file that BeyondMimic and mjlab export for a tracking policy.

obs → actions                       the actor, with its normaliser
time_step → joint_pos, body_pos_w…  the motion, a frame for each step of the policy
metadata                            comma-separated lists, with numbers to three decimals
"""

from pathlib import Path
from typing import Annotated, Any, TypeVar

import numpy as np
import onnx
from pydantic import BaseModel, BeforeValidator, FiniteFloat

from tendon_wbc.control.observation import width
from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.files import parse
from tendon_wbc.inference.manifest import ObservationSpec
from tendon_wbc.motion.clip import unit_quaternions
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import RATE_HZ, Array
from tendon_wbc_training.export.importers import onnx_graph
from tendon_wbc_training.export.importers.motion import ImportedMotion, read_motion
from tendon_wbc_training.export.importers.policy import ImportedPolicy
from tendon_wbc_training.export.importers.terms import (
    COMMON_TERMS,
    by_joint,
    per_joint,
    require_same_joints,
    term_scale,
    translate_terms,
)
from tendon_wbc_training.motions.formats.robot_files import RobotFile, checked_array

TERMS = COMMON_TERMS | {
    "command": "ref_joint_pos+ref_joint_vel",
    "motion_ref_ori_b": "anchor_orientation_error",
    "joint_pos": "joint_pos_from_default",
    "actions": "last_action",
}
"""The manifest's term for each observation name that these exporters write."""
MOTION_OUTPUTS = ("joint_pos", "joint_vel", "body_pos_w", "body_quat_w")
ROUNDING_ERROR = 0.00051
"""The largest error of a number in the metadata, which have three decimals."""
UNBOUNDED = 1e9
"""Stands for an infinite bound in a manifest, which holds only finite numbers."""
RATE_TOLERANCE = 0.08
"""The share by which the frame rate that a motion's velocities imply may differ from 50 Hz."""
MIN_STEP_RAD = 1e-4
"""A smaller change between two frames is too imprecise in float32 to show the frame rate."""

T = TypeVar("T")
CommaList = Annotated[list[T], BeforeValidator(lambda text: str(text).split(","))]
SemicolonList = Annotated[list[T], BeforeValidator(lambda text: text.split(";"))]


class _Metadata(BaseModel):
    """The file's metadata. Older exporters lack the keys that have defaults.

    BeyondMimic and mjlab each have their own key for the lengths of the histories.
    """

    joint_names: CommaList[str]
    joint_stiffness: CommaList[FiniteFloat]
    joint_damping: CommaList[FiniteFloat]
    default_joint_pos: CommaList[FiniteFloat]
    action_scale: CommaList[FiniteFloat]
    observation_names: CommaList[str]
    command_names: CommaList[str] = ["motion"]
    anchor_body_name: str | None = None
    body_names: CommaList[str] | None = None
    observation_history_lengths: CommaList[FiniteFloat] | None = None
    observation_terms_history_length: CommaList[FiniteFloat] | None = None
    observation_terms_scale: CommaList[SemicolonList[FiniteFloat]] | None = None
    observation_terms_clip: CommaList[SemicolonList[float]] | None = None


def read_file(
    path: Path, proto: onnx.ModelProto, robot: Robot, motion_path: Path | None, fps: float | None
) -> ImportedPolicy:
    """Read the exported policy. A motion at `motion_path` takes the place of the one inside."""
    metadata = _read_metadata(proto, path)
    joints = _joints(metadata, robot, path)
    observation = _observation(metadata, robot, path)
    outputs = [port.name for port in proto.graph.output]
    actor = onnx_graph.subgraph(proto, "actions" if "actions" in outputs else outputs[0])

    warnings = [f"It states no control rate, so {RATE_HZ} Hz is assumed."]
    if not onnx_graph.has_normaliser(actor):
        warnings.append("It has no normaliser: if it was trained with one, the export lost it.")
    if metadata.anchor_body_name is None:
        warnings.append(f"It names no anchor, so {robot.description.anchor} is assumed.")
    if metadata.observation_terms_scale is None:
        warnings.append("Its exporter records no scales or clips of terms, so none are applied.")
    if motion_path:
        motion = read_motion(motion_path, robot, fps, list(joints))
    elif set(MOTION_OUTPUTS) <= set(outputs):
        motion = _embedded_motion(proto, metadata, robot, fps, path)
    else:
        raise InputError(f"{path}: holds no motion; give it with --motion")
    return ImportedPolicy(
        source=path,
        network_path=path,
        network=actor,
        observation=observation,
        joints=joints,
        motion=motion,
        warnings=warnings,
    )


def _read_metadata(proto: onnx.ModelProto, path: Path) -> _Metadata:
    entries = {entry.key: entry.value for entry in proto.metadata_props}
    required = [key for key, field in _Metadata.model_fields.items() if field.is_required()]
    if missing := [key for key in required if key not in entries]:
        raise InputError(
            f"{path}: its metadata lack {', '.join(missing)}; expected the whole file that "
            "BeyondMimic or mjlab exported, TWIST2's G1 tracker, or a folder with exported/ and "
            "params/"
        )
    return parse(_Metadata, entries, path)


def _joints(metadata: _Metadata, robot: Robot, source: Path) -> dict[str, dict[str, Any]]:
    """Return a manifest's fields for each joint, in the network's order."""
    names = metadata.joint_names
    order = require_same_joints(names, robot, source)

    def column(key: str) -> list[float]:
        values = getattr(metadata, key)
        is_shared = key == "action_scale" and len(values) == 1
        return per_joint(key, values[0] if is_shared else values, len(names), source)

    default, scale = column("default_joint_pos"), column("action_scale")
    # Rounding can change a small scale by 1 %. If all match the robot's own, those are used.
    exact_scale = (robot.kappa * robot.torque / robot.kp)[np.argsort(order)]
    if np.allclose(scale, exact_scale, rtol=1e-4, atol=ROUNDING_ERROR):
        scale = exact_scale.tolist()
    columns = {
        "kp": column("joint_stiffness"),
        "kd": column("joint_damping"),
        "default": default,
        "scale": scale,
        "offset": default,
    }
    return by_joint(names, columns)


def _observation(metadata: _Metadata, robot: Robot, source: Path) -> ObservationSpec:
    if "motion" not in metadata.command_names:
        commands = ", ".join(metadata.command_names) or "none"
        raise InputError(f"{source}: its command is {commands}, so it is not a tracking policy")
    term_names = translate_terms(metadata.observation_names, TERMS, robot, source)
    anchor, robot_anchor = metadata.anchor_body_name, robot.description.anchor
    if "anchor_orientation_error" in term_names.values() and anchor not in (None, robot_anchor):
        raise MismatchError(
            f"{source}: its anchor is {anchor}, and {robot.name}'s is {robot_anchor}; "
            f"give --robot a copy of the robot's YAML with `anchor: {anchor}`"
        )

    def per_term(what: str, values: list[Any] | None, default: Any) -> list[Any]:
        if values and len(values) != len(term_names):
            raise MismatchError(f"{source}: has {len(values)} {what} for {len(term_names)} terms")
        return values or [default] * len(term_names)

    lengths = metadata.observation_history_lengths or metadata.observation_terms_history_length
    terms = [
        {
            "name": term,
            "history": max(history, 1),
            "clip": _finite_bounds(clip),
            "scale": term_scale(exported_name, scale, width(term, robot), source),
        }
        for (exported_name, term), history, scale, clip in zip(
            term_names.items(),
            per_term("history lengths", lengths, 1),
            per_term("scales", metadata.observation_terms_scale, None),
            per_term("clips", metadata.observation_terms_clip, []),
            strict=True,
        )
    ]
    return parse(ObservationSpec, {"layout": "by_term", "terms": terms}, source)


def _finite_bounds(clip: list[float]) -> list[float] | None:
    """Return a term's bounds for a manifest, which holds no infinity. None stands for no bounds."""
    return None if np.isinf(clip).all() else np.clip(clip, -UNBOUNDED, UNBOUNDED).tolist()


def _embedded_motion(
    proto: onnx.ModelProto, metadata: _Metadata, robot: Robot, fps: float | None, path: Path
) -> ImportedMotion:
    """Read the motion inside the file. If it names no bodies, the first is taken as the root."""
    tables = {name: onnx_graph.lookup_table(proto, name) for name in MOTION_OUTPUTS}
    joints, bodies, root = metadata.joint_names, metadata.body_names, robot.description.root
    joint_pos = checked_array(path, tables, "joint_pos", None, len(joints))
    joint_vel = checked_array(path, tables, "joint_vel", *joint_pos.shape)
    pos_w = checked_array(
        path, tables, "body_pos_w", len(joint_pos), len(bodies) if bodies else None, 3
    )
    quat_w = unit_quaternions(checked_array(path, tables, "body_quat_w", *pos_w.shape[:2], 4), path)
    poses = {name: (pos_w[:, i], quat_w[:, i]) for i, name in enumerate(bodies or [root])}
    if root not in poses:
        raise MismatchError(f"{path}: its motion lacks the root, {root}; give it with --motion")
    root_pos_w, root_quat_w = poses[root]
    if not root_pos_w.any():
        raise MismatchError(
            f"{path}: {root} never leaves the origin, so the motion counted the world as a body, "
            "and training followed the wrong links; convert the motion again, and retrain"
        )
    file = RobotFile(path, RATE_HZ, root_pos_w, root_quat_w, joint_pos)
    _require_control_rate(joint_pos, joint_vel, fps, path)
    tracked_poses = {name: pose for name, pose in poses.items() if name in robot.links}
    trajectory = file.to_trajectory(robot, joints, None, joints_known=True)
    return ImportedMotion(path, trajectory, tracked_poses)


def _require_control_rate(
    joint_pos: Array, joint_vel: Array, fps: float | None, path: Path
) -> None:
    """Refuse a motion that is not at 50 Hz.

    The file states no rate, but its velocities are its steps times that rate.
    """
    steps = np.gradient(joint_pos, axis=0)
    moving = np.abs(steps) > MIN_STEP_RAD
    if moving.any():
        rate = float(np.median(joint_vel[moving] / steps[moving]))
        if not abs(rate - RATE_HZ) <= RATE_TOLERANCE * RATE_HZ:
            raise MismatchError(
                f"{path}: by its velocities the motion has {rate:.0f} fps, and the policy takes a "
                f"step for each frame; we run at {RATE_HZ} Hz, so train at that rate"
            )
    elif fps is None:
        raise InputError(f"{path}: no joint moves, so nothing shows its rate; give it with --fps")
    if fps not in (None, RATE_HZ):
        raise InputError(
            f"{path}: --fps says {fps:g}, but the motion inside an export must have {RATE_HZ}"
        )
