"""Reads the one ONNX file that BeyondMimic and mjlab export for a tracking policy.

obs → actions                       the actor, with its normaliser
time_step → joint_pos, body_pos_w…  the motion, a frame for each step of the policy
metadata                            lists with commas between, and numbers to three decimals
"""

from pathlib import Path
from typing import Annotated, Any, TypeVar

import numpy as np
import onnx
from pydantic import BaseModel, BeforeValidator, FiniteFloat

from tendon_wbc.control.observation import width
from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.files import parse
from tendon_wbc.inference.manifest import Observation
from tendon_wbc.motion.clip import unit_quaternions
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import RATE_HZ, Array
from tendon_wbc_training.export import foreign, graph
from tendon_wbc_training.export.foreign_motion import Motion, read_motion
from tendon_wbc_training.motions.formats.robot_files import RobotFile, numbers

TERMS = foreign.TERMS | {
    "command": "ref_joint_pos+ref_joint_vel",
    "motion_ref_ori_b": "anchor_orientation_error",
    "joint_pos": "joint_pos_from_default",
    "actions": "last_action",
}
TABLES = ("joint_pos", "joint_vel", "body_pos_w", "body_quat_w")
ROUNDING = 0.00051
UNBOUNDED = 1e9
RATE_TOLERANCE = 0.08
MOVING_RAD = 1e-4
"""In one frame. Below it, float32 leaves too little of a difference."""

T = TypeVar("T")
Listed = Annotated[list[T], BeforeValidator(lambda text: str(text).split(","))]
Inner = Annotated[list[T], BeforeValidator(lambda text: text.split(";"))]


class _Metadata(BaseModel):
    """Older exporters lack the keys that have defaults. Each names the history its own way."""

    joint_names: Listed[str]
    joint_stiffness: Listed[FiniteFloat]
    joint_damping: Listed[FiniteFloat]
    default_joint_pos: Listed[FiniteFloat]
    action_scale: Listed[FiniteFloat]
    observation_names: Listed[str]
    command_names: Listed[str] = ["motion"]
    anchor_body_name: str | None = None
    body_names: Listed[str] | None = None
    observation_history_lengths: Listed[FiniteFloat] | None = None
    observation_terms_history_length: Listed[FiniteFloat] | None = None
    observation_terms_scale: Listed[Inner[FiniteFloat]] | None = None
    observation_terms_clip: Listed[Inner[float]] | None = None


def read_file(path: Path, robot: Robot, motion: Path | None, fps: float | None) -> foreign.Foreign:
    """`motion` takes the place of the one inside."""
    proto = graph.read_onnx(path)
    stated = {entry.key: entry.value for entry in proto.metadata_props}
    required = [key for key, own in _Metadata.model_fields.items() if own.is_required()]
    if missing := [key for key in required if key not in stated]:
        raise InputError(
            f"{path}: its metadata lack {', '.join(missing)}; expected the whole file that "
            "BeyondMimic or mjlab exported, or else a folder with exported/ and params/"
        )
    metadata = parse(_Metadata, stated, path)
    joints = _joints(metadata, robot, path)
    observation = _observation(metadata, robot, path)
    outputs = [port.name for port in proto.graph.output]
    actor = graph.behind(proto, "actions" if "actions" in outputs else outputs[0])

    notes = []
    if not graph.normalises(actor):
        notes.append("It has no normaliser: if it was trained with one, the export lost it.")
    if metadata.anchor_body_name is None:
        notes.append(f"It names no anchor, so {robot.description.anchor} is assumed.")
    if metadata.observation_terms_scale is None:
        notes.append("Its exporter records no scales or clips of terms, so none are applied.")
    if motion:
        played = read_motion(motion, robot, fps, list(joints))
    elif set(TABLES) <= set(outputs):
        played = _motion_inside(proto, metadata, robot, fps, path)
    else:
        raise InputError(f"{path}: holds no motion; give it with --motion")
    return foreign.Foreign(path, path, actor, observation, joints, played, notes)


def _joints(metadata: _Metadata, robot: Robot, source: Path) -> dict[str, dict[str, Any]]:
    names = metadata.joint_names
    order = robot.match(robot.name, names, source)

    def column(key: str) -> Array:
        values = getattr(metadata, key)
        shared = key == "action_scale" and len(values) == 1
        return np.array(
            foreign.each_joint(key, values[0] if shared else values, len(names), source)
        )

    default, scale = column("default_joint_pos"), column("action_scale")
    # Three decimals cost a small scale 1 %. If all are the robot's own, take them unrounded.
    exact = (robot.kappa * robot.torque / robot.kp)[np.argsort(order)]
    if np.allclose(scale, exact, rtol=1e-4, atol=ROUNDING):
        scale = exact
    columns = {"kp": column("joint_stiffness"), "kd": column("joint_damping")}
    columns |= {"default": default, "scale": scale, "offset": default}
    return {name: {k: float(columns[k][i]) for k in columns} for i, name in enumerate(names)}


def _observation(metadata: _Metadata, robot: Robot, source: Path) -> Observation:
    if "motion" not in metadata.command_names:
        commands = ", ".join(metadata.command_names) or "none"
        raise InputError(f"{source}: its command is {commands}, so it is not a tracking policy")
    ours = foreign.our_terms(metadata.observation_names, TERMS, robot, source)
    anchor, own = metadata.anchor_body_name, robot.description.anchor
    if "anchor_orientation_error" in ours.values() and anchor not in (None, own):
        raise MismatchError(
            f"{source}: its anchor is {anchor}, and {robot.name}'s is {own}; "
            f"give --robot a copy of the robot's YAML with `anchor: {anchor}`"
        )

    def column(what: str, values: list[Any] | None, default: Any) -> list[Any]:
        if values and len(values) != len(ours):
            raise MismatchError(f"{source}: has {len(values)} {what} for {len(ours)} terms")
        return values or [default] * len(ours)

    lengths = metadata.observation_history_lengths or metadata.observation_terms_history_length
    terms = [
        {
            "name": term,
            "history": max(history, 1),
            "clip": _bounds(clip),
            "scale": foreign.term_scale(name, scale, width(term, robot), source),
        }
        for (name, term), history, scale, clip in zip(
            ours.items(),
            column("history lengths", lengths, 1),
            column("scales", metadata.observation_terms_scale, None),
            column("clips", metadata.observation_terms_clip, []),
            strict=True,
        )
    ]
    return parse(Observation, {"layout": "by_term", "terms": terms}, source)


def _bounds(clip: list[float]) -> list[float] | None:
    """A manifest holds no infinity."""
    return None if np.isinf(clip).all() else np.clip(clip, -UNBOUNDED, UNBOUNDED).tolist()


def _motion_inside(
    proto: onnx.ModelProto, metadata: _Metadata, robot: Robot, fps: float | None, path: Path
) -> Motion:
    """With no names for its bodies the first is the root, as it is to both trainers."""
    stored = {name: graph.table(proto, name) for name in TABLES}
    joints, bodies, root = metadata.joint_names, metadata.body_names, robot.description.root
    joint_pos = numbers(path, stored, "joint_pos", None, len(joints))
    joint_vel = numbers(path, stored, "joint_vel", *joint_pos.shape)
    pos = numbers(path, stored, "body_pos_w", len(joint_pos), len(bodies) if bodies else None, 3)
    quat = unit_quaternions(numbers(path, stored, "body_quat_w", *pos.shape[:2], 4), path)
    links = {name: (pos[:, i], quat[:, i]) for i, name in enumerate(bodies or [root])}
    if root not in links:
        raise MismatchError(f"{path}: its motion lacks the root, {root}; give it with --motion")
    if not links[root][0].any():
        raise MismatchError(
            f"{path}: {root} never leaves the origin, so the motion counted the world as a body, "
            "and training followed the wrong links; make the motion anew, and train again"
        )
    file = RobotFile(path, RATE_HZ, *links[root], joint_pos)
    _require_our_rate(joint_pos, joint_vel, fps, path)
    tracked = {name: poses for name, poses in links.items() if name in robot.links}
    return Motion(path, file.for_robot(robot, joints, None), tracked)


def _require_our_rate(joint_pos: Array, joint_vel: Array, fps: float | None, path: Path) -> None:
    """The file states no rate, but its velocities are its steps times that rate."""
    steps = np.gradient(joint_pos, axis=0)
    moving = np.abs(steps) > MOVING_RAD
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
        raise InputError(f"{path}: --fps says {fps:g}, but a motion inside must have {RATE_HZ}")
