"""Recognises which framework exported a policy, and reads it."""

from pathlib import Path

from tendon_wbc.robot.description import Robot
from tendon_wbc_training.export.importers import beyondmimic, twist2, unitree
from tendon_wbc_training.export.importers.onnx_graph import read_onnx
from tendon_wbc_training.export.importers.policy import ImportedPolicy


def read_policy(
    path: Path, robot: Robot, motion_path: Path | None = None, fps: float | None = None
) -> ImportedPolicy:
    """Read an exported file or folder. A motion at `motion_path` takes the place of its own."""
    if path.is_dir():
        return unitree.read_folder(path, robot, motion_path, fps)
    proto = read_onnx(path)
    has_joint_names = any(entry.key == "joint_names" for entry in proto.metadata_props)
    if twist2.is_tracker(proto) and not has_joint_names:
        return twist2.read_tracker(path, proto, robot, motion_path, fps)
    return beyondmimic.read_file(path, proto, robot, motion_path, fps)
