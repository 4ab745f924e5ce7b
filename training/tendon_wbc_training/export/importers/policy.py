"""A tracking policy that others trained, and how it becomes a model folder of ours."""

import shutil
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from tendon_wbc.control.observation import width
from tendon_wbc.control.policy import PolicyStage
from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.files import created, parse, sha256
from tendon_wbc.inference import model
from tendon_wbc.inference.manifest import Observation, PolicyManifest
from tendon_wbc.inference.onnx import OnnxNetwork
from tendon_wbc.robot.description import Robot
from tendon_wbc_training.export.foreign_motion import Motion

TERMS = {
    "motion_command": "ref_joint_pos+ref_joint_vel",
    "motion_joint_pos": "ref_joint_pos",
    "motion_joint_vel": "ref_joint_vel",
    "motion_anchor_ori_b": "anchor_orientation_error",
    "base_ang_vel": "imu_gyro",
    "projected_gravity": "imu_gravity",
    "joint_pos_rel": "joint_pos_from_default",
    "joint_vel": "joint_vel",
    "joint_vel_rel": "joint_vel",
    "last_action": "last_action",
}
"""Their names for our terms. Each format adds its own, since they disagree on `joint_pos`."""
ESTIMATED = {"base_lin_vel", "motion_anchor_pos_b", "motion_ref_pos_b", "motion_pos_b"}
GAIN_TOLERANCE = 0.1


@dataclass(frozen=True)
class Foreign:
    """`joints` holds a manifest's fields for each joint, in the network's order."""

    source: Path
    weights: Path
    network: onnx.ModelProto
    observation: Observation
    joints: dict[str, dict[str, Any]]
    motion: Motion
    notes: list[str] = field(default_factory=list)


def our_terms(
    names: Iterable[str], terms: Mapping[str, str], robot: Robot, source: Path
) -> dict[str, str]:
    """Each of their terms, with ours. Refuses what the robot's sensors do not give."""
    ours = {name: terms.get(name, "") for name in names}
    if unknown := [name for name in ours if not ours[name]]:
        remedy = (
            "the robot measures neither its position nor its velocity in the world, so train "
            "without those, as the trainers' tasks with no state estimation do"
            if ESTIMATED.issuperset(unknown)
            else f"train with those that the sensors and the reference give: {', '.join(terms)}"
        )
        raise InputError(
            f"{source}: cannot supply the observation terms {', '.join(unknown)}; {remedy}"
        )
    root = robot.description.root
    for name, term in ours.items():
        if term.startswith("imu") and robot.description.imu.link != root:
            raise InputError(f"{source}: cannot supply {name}: the IMU is not in {root}")
    if not any(term.startswith(("ref_", "anchor_")) for term in ours.values()):
        raise InputError(f"{source}: observes no reference motion, so it is not a tracking policy")
    return ours


def term_scale(name: str, values: Any, size: int, source: Path) -> list[float] | None:
    scale = np.atleast_1d(1.0 if values is None else values)
    if len(scale) not in (1, size):
        raise MismatchError(f"{source}: {name} has {len(scale)} scales for {size} values")
    return None if (scale == 1.0).all() else scale.tolist()


def each_joint(key: str, values: Any, count: int, source: Path, default: Any = None) -> list[Any]:
    """From a value for each joint, one for all, or none."""
    if not isinstance(values, list):
        return [default if values is None else values] * count
    if len(values) != count:
        raise MismatchError(f"{source}: {key} has {len(values)} values for {count} joints")
    return values


def write_policy(
    theirs: Foreign,
    robot: Robot,
    out: Path,
    *,
    start: float = 0.0,
    end: float | None = None,
    action_clip: float | None = None,
    robot_gains: bool = False,
) -> PolicyManifest:
    played = theirs.motion.played(robot, start, end)
    seconds = played.trajectory.seconds
    content = {
        "format": 1,
        "kind": "policy",
        "robot": robot.name,
        "motion": f"{played.source.stem}.clip.npz",
        "stands_in": "first_frame",
        "observation": theirs.observation,
        "action": {"form": "absolute", "clip": action_clip},
        "joints": _with_gains(theirs, robot, robot_gains),
        "provenance": {
            "imported_from": theirs.source.resolve().name,
            "network_sha256": sha256(theirs.weights),
            "gains": "robot" if robot_gains else "imported",
            "motion_sha256": sha256(played.source),
            "motion_fps": theirs.motion.trajectory.fps,
            "motion_seconds": [start, start + seconds],
        },
    }
    manifest = parse(PolicyManifest, content, theirs.source)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        network, motion = folder / model.NETWORK, folder / str(manifest.motion)
        onnx.save(theirs.network, network)
        try:
            inputs = _checked_inputs(network, theirs.observation, robot)
            played.save(motion, robot)
            unchanged = {"observation_mean": np.zeros(inputs), "observation_std": np.ones(inputs)}
            PolicyStage(model.complete(folder, manifest, unchanged), robot)
        except InputError as error:
            message = str(error)
            given = {network: theirs.weights, motion: played.source, folder: theirs.source}
            for ours, original in given.items():
                message = message.replace(str(ours), str(original))
            raise InputError(message) from None
        with created(out) as target:
            target.mkdir()
            for path in folder.iterdir():
                shutil.copyfile(path, target / path.name)
    return manifest


def _with_gains(theirs: Foreign, robot: Robot, robot_gains: bool) -> dict[str, dict[str, Any]]:
    """Exporters read gains off the simulator's actuators, which need not be the servos."""
    joints = {name: dict(own) for name, own in theirs.joints.items()}
    if robot_gains:
        for name, kp, kd in zip(robot.joints, robot.kp, robot.kd, strict=True):
            joints[name] |= {"kp": float(kp), "kd": float(kd)}
        return joints
    remedy = f"if it was trained with the gains in {robot.name}'s YAML, give --robot-gains"
    kp, kd = np.array([(joints[name]["kp"], joints[name]["kd"]) for name in robot.joints]).T
    for joint in np.flatnonzero((kp <= 0.0) | (kp == kd) | ((kp == 1.0) & (kd == 0.0))):
        raise InputError(
            f"{theirs.source}: {robot.joints[joint]} has a stiffness of {kp[joint]:g} and a "
            f"damping of {kd[joint]:g}, which are placeholders; {remedy}"
        )
    same_set = np.allclose(np.sort(kp), np.sort(robot.kp), rtol=0.01)
    if same_set and not np.allclose(kp, robot.kp, rtol=GAIN_TOLERANCE):
        raise MismatchError(
            f"{theirs.source}: has {robot.name}'s stiffnesses, but on other joints; {remedy}"
        )
    return joints


def _checked_inputs(path: Path, observation: Observation, robot: Robot) -> int:
    network = OnnxNetwork(path)
    expected = sum(width(term.name, robot) * term.history for term in observation.terms)
    if (network.inputs, network.outputs) != (expected, len(robot.joints)):
        unstated = network.inputs > expected and network.inputs % expected == 0
        raise MismatchError(
            f"{path}: maps {network.inputs} values to {network.outputs}, but its terms and joints "
            f"make {expected} to {len(robot.joints)}"
            + unstated
            * "; it may have a history that its exporter was too old to record"
        )
    if not np.isfinite(network(np.zeros(expected))).all():
        raise InputError(f"{path}: gives NaN or infinite actions")
    return expected
