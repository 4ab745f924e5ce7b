"""Reads TWIST2's general tracker for the G1 (https://github.com/amazon-far/TWIST2).

Its ONNX file holds the actor with its normaliser, and has no metadata. The constants here are those
with which its authors run it on their robot. Its input is made of blocks, one for each tick:

    block = reference (35), robot (92)
    input = the present block, the ten before it with the oldest first, the present reference again

The file is recognised by its 1,432 inputs and 29 outputs. Its authors' controller starts with a
history of zeros, where ours starts with copies of the first tick, as its training does. Theirs also
sends the targets straight to the motors, where ours pass the supervisor's limits.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx

from tendon_wbc.control.observation import width
from tendon_wbc.inference.manifest import ObservationSpec, ObservationTerm
from tendon_wbc.names import Indices
from tendon_wbc.robot.description import Robot
from tendon_wbc_training.export.importers import onnx_graph
from tendon_wbc_training.export.importers.motion import read_motion
from tendon_wbc_training.export.importers.policy import ImportedPolicy
from tendon_wbc_training.export.importers.terms import require_imu_in_root, require_same_joints

INPUTS, OUTPUTS = 1432, 29
HISTORY = 11
GYRO_SCALE, JOINT_VEL_SCALE, ACTION_SCALE, ACTION_LIMIT = 0.25, 0.05, 0.5, 10.0
# Each joint has its kp, kd and default angle. On the right side, a roll has the opposite sign.
LEG = {
    "hip_pitch": (100.0, 2.0, -0.2),
    "hip_roll": (100.0, 2.0, 0.0),
    "hip_yaw": (100.0, 2.0, 0.0),
    "knee": (150.0, 4.0, 0.4),
    "ankle_pitch": (40.0, 2.0, -0.2),
    "ankle_roll": (40.0, 2.0, 0.0),
}
WAIST = dict.fromkeys(["yaw", "roll", "pitch"], (150.0, 4.0, 0.0))
ARM = {
    "shoulder_pitch": (40.0, 5.0, 0.0),
    "shoulder_roll": (40.0, 5.0, 0.4),
    "shoulder_yaw": (40.0, 5.0, 0.0),
    "elbow": (40.0, 5.0, 1.2),
    "wrist_roll": (20.0, 1.0, 0.0),
    "wrist_pitch": (20.0, 1.0, 0.0),
    "wrist_yaw": (20.0, 1.0, 0.0),
}
LIMBS = [("left", LEG), ("right", LEG), ("waist", WAIST), ("left", ARM), ("right", ARM)]
REFERENCE_TERMS = [
    "ref_root_lin_vel",
    "ref_root_height",
    "ref_root_roll_pitch",
    "ref_root_ang_vel",
    "ref_joint_pos",
]
ROBOT_TERMS = ["imu_gyro", "imu_roll_pitch", "joint_pos_from_default", "joint_vel", "last_action"]
COMPONENTS = {"ref_root_lin_vel": slice(0, 2), "ref_root_ang_vel": slice(2, 3)}
"""The terms of which the tracker sees only a part: vx and vy, and the yaw rate."""


def is_tracker(proto: onnx.ModelProto) -> bool:
    """Return whether a model has the tracker's input and output, which is all that marks it."""
    return onnx_graph.port_widths(proto) == ([INPUTS], [OUTPUTS])


def read_tracker(
    path: Path, proto: onnx.ModelProto, robot: Robot, motion_path: Path | None, fps: float | None
) -> ImportedPolicy:
    """Read the tracker. A motion at `motion_path` becomes the clip that it plays by default."""
    joints = _joints()
    require_same_joints(list(joints), robot, path)
    require_imu_in_root("the pelvis's roll, pitch and angular velocity", robot, path)
    scales = {
        "imu_gyro": [GYRO_SCALE],
        "joint_vel": [0.0 if "ankle" in name else JOINT_VEL_SCALE for name in joints],
    }
    terms = [
        ObservationTerm(name=name, history=HISTORY, scale=scales.get(name))
        for name in REFERENCE_TERMS + ROBOT_TERMS
    ]
    assumption = (
        "It has no metadata, and was taken for TWIST2's G1 tracker by the size of its input and "
        "output. The gains, default pose, scales and 50 Hz of TWIST2's own robot are assumed."
    )
    return ImportedPolicy(
        source=path,
        network_path=path,
        network=onnx_graph.with_selected_inputs(proto, *_input_columns(robot)),
        observation=ObservationSpec(layout="by_tick", terms=terms),
        joints=joints,
        motion=read_motion(motion_path, robot, fps, list(joints)) if motion_path else None,
        warnings=[assumption],
        follows_any_motion=True,
        is_action_clip_known=True,
    )


def _joints() -> dict[str, dict[str, Any]]:
    """Return a manifest's fields for each joint, in the network's order.

    The tracker observes its last action unclipped, so the action's bound is put on the targets.
    """
    reach = ACTION_SCALE * ACTION_LIMIT
    joints = {}
    for prefix, limb in LIMBS:
        for name, (kp, kd, angle) in limb.items():
            is_mirrored = prefix == "right" and name.endswith("roll") and angle != 0.0
            default = -angle if is_mirrored else angle
            joints[f"{prefix}_{name}_joint"] = {
                "kp": kp,
                "kd": kd,
                "default": default,
                "scale": ACTION_SCALE,
                "offset": default,
                "limits": (default - reach, default + reach),
            }
    return joints


def _input_columns(robot: Robot) -> tuple[Indices, int]:
    """Return the index in our observation of each tracker input, and our observation's size."""
    columns, tick_width = {}, 0
    for name in REFERENCE_TERMS + ROBOT_TERMS:
        span = tick_width + np.arange(width(name, robot))
        columns[name] = span[COMPONENTS.get(name, slice(None))]
        tick_width += len(span)
    reference = np.concatenate([columns[name] for name in REFERENCE_TERMS])
    block = np.concatenate(list(columns.values()))
    *earlier, present = tick_width * np.arange(HISTORY)
    blocks = [start + block for start in (present, *earlier)]
    return np.concatenate([*blocks, present + reference]), HISTORY * tick_width
