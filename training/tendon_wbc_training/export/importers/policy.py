"""A tracking policy that another framework trained, and how it becomes a model folder."""

import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from tendon_wbc.control.policy import PolicyStage
from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.files import atomic_create, parse, sha256
from tendon_wbc.inference import model
from tendon_wbc.inference.manifest import ObservationSpec, PolicyManifest
from tendon_wbc.inference.onnx import OnnxNetwork
from tendon_wbc.robot.description import Robot
from tendon_wbc_training.export.importers.motion import ImportedMotion
from tendon_wbc_training.export.observation import identity_normaliser, observation_size

GAIN_TOLERANCE = 0.1
"""A joint's stiffness is the robot's if it is within this share of it."""


@dataclass(frozen=True)
class ImportedPolicy:
    """A policy as it was read from another framework's export."""

    source: Path
    """The file or folder that the user named."""
    network_path: Path
    network: onnx.ModelProto
    observation: ObservationSpec
    joints: dict[str, dict[str, Any]]
    """A manifest's fields for each joint, in the network's order."""
    motion: ImportedMotion | None
    warnings: list[str] = field(default_factory=list)
    """What the reader had to assume."""
    follows_any_motion: bool = False
    """Whether it is a general tracker, and was not trained on its `motion` alone."""
    is_action_clip_known: bool = False
    """Whether the joints' `limits` already hold the bound that training put on the actions."""


def write_imported_policy(
    policy: ImportedPolicy,
    robot: Robot,
    out: Path,
    *,
    start: float = 0.0,
    end: float | None = None,
    action_clip: float | None = None,
    robot_gains: bool = False,
) -> PolicyManifest:
    """Write the policy's folder, with its motion from `start` to `end` in s. Return its manifest.

    Nothing is written unless the whole folder loads. The manifest's `provenance` keeps the
    `warnings`, which say what was assumed or left out.
    """
    warnings = list(policy.warnings)
    if action_clip is None and not policy.is_action_clip_known:
        warnings.append(
            "It records no action clip, so its actions are assumed to be unbounded; "
            "if it was trained with clip_actions, give that as --action-clip."
        )
    provenance: dict[str, Any] = {
        "imported_from": policy.source.resolve().name,
        "network_sha256": sha256(policy.network_path),
        "gains": "robot" if robot_gains else "imported",
    }
    motion = None
    if policy.motion:
        motion = policy.motion.resampled(robot, start, end)
        warnings += motion.warnings
        provenance |= {
            "motion_sha256": sha256(motion.source),
            "motion_fps": policy.motion.trajectory.fps,
            "motion_seconds": [motion.start, motion.start + motion.trajectory.seconds],
        }
    content = {
        "format": 1,
        "kind": "policy",
        "robot": robot.name,
        "motion": f"{motion.source.stem}.clip.npz" if motion else None,
        "stands_in": "default_pose" if policy.follows_any_motion else "first_frame",
        "observation": policy.observation,
        "action": {"form": "absolute", "clip": action_clip},
        "joints": _with_robot_gains(policy, robot) if robot_gains else policy.joints,
        "provenance": provenance | {"warnings": warnings},
    }
    if not robot_gains:
        _require_servo_gains(policy, robot)
    manifest = parse(PolicyManifest, content, policy.source)
    with tempfile.TemporaryDirectory() as scratch:
        _write_and_load(Path(scratch), policy, motion, manifest, robot)
        with atomic_create(out) as folder:
            folder.mkdir()
            for path in Path(scratch).iterdir():
                shutil.copyfile(path, folder / path.name)
    return manifest


def _write_and_load(
    folder: Path,
    policy: ImportedPolicy,
    motion: ImportedMotion | None,
    manifest: PolicyManifest,
    robot: Robot,
) -> None:
    """Fill a scratch folder, and load it as a robot would. Errors name the user's files."""
    network_path, motion_path = folder / model.NETWORK, folder / str(manifest.motion)
    onnx.save(policy.network, network_path)
    try:
        inputs = observation_size(policy.observation, robot)
        _require_working_network(network_path, inputs, len(robot.joints))
        if motion:
            motion.save(motion_path, robot)
        PolicyStage(model.finish_folder(folder, manifest, identity_normaliser(inputs)), robot)
    except InputError as error:
        message = str(error)
        originals = {
            network_path: policy.network_path,
            motion_path: motion.source if motion else policy.source,
            folder: policy.source,
        }
        for copy, original in originals.items():
            message = message.replace(str(copy), str(original))
        raise InputError(message) from None


def _with_robot_gains(policy: ImportedPolicy, robot: Robot) -> dict[str, dict[str, Any]]:
    joints = dict(policy.joints)
    for name, kp, kd in zip(robot.joints, robot.kp, robot.kd, strict=True):
        joints[name] = joints[name] | {"kp": float(kp), "kd": float(kd)}
    return joints


def _require_servo_gains(policy: ImportedPolicy, robot: Robot) -> None:
    """Refuse gains that are placeholders, or on the wrong joints.

    Exporters read the gains from the simulator's actuators, but training may have computed its PD
    torques elsewhere.
    """
    remedy = f"if it was trained with the gains in {robot.name}'s YAML, give --robot-gains"
    kp = np.array([policy.joints[name]["kp"] for name in robot.joints])
    kd = np.array([policy.joints[name]["kd"] for name in robot.joints])
    is_placeholder = (kp <= 0.0) | (kp == kd) | ((kp == 1.0) & (kd == 0.0))
    if is_placeholder.any():
        joint = is_placeholder.argmax()
        raise InputError(
            f"{policy.source}: {robot.joints[joint]} has a stiffness of {kp[joint]:g} and a "
            f"damping of {kd[joint]:g}, which are placeholders; {remedy}"
        )
    same_values = np.allclose(np.sort(kp), np.sort(robot.kp), rtol=0.01)
    if same_values and not np.allclose(kp, robot.kp, rtol=GAIN_TOLERANCE):
        raise MismatchError(
            f"{policy.source}: has {robot.name}'s stiffnesses, but on other joints; {remedy}"
        )


def _require_working_network(path: Path, inputs: int, outputs: int) -> None:
    network = OnnxNetwork(path)
    if (network.inputs, network.outputs) != (inputs, outputs):
        message = (
            f"{path}: maps {network.inputs} values to {network.outputs}, but its terms and joints "
            f"make {inputs} to {outputs}"
        )
        if network.inputs > inputs and network.inputs % inputs == 0:
            message += "; it may have a history that its exporter was too old to record"
        raise MismatchError(message)
    if not np.isfinite(network(np.zeros(inputs))).all():
        raise InputError(f"{path}: gives NaN or infinite actions")
