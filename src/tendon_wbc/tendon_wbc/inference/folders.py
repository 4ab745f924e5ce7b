"""Policies and mappers as their manifests describe them. Nothing here loads a network."""

from pathlib import Path

import numpy as np

from tendon_wbc import shipped
from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.inference import model
from tendon_wbc.inference.manifest import MapperManifest, PolicyManifest
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array

GAIN_TOLERANCE = 0.1
"""The share by which a policy's gain may differ from the one that a mapper was fitted for."""


class PolicyFolder:
    """A policy that was made for this robot. Its gains and pose are in the robot's joint order."""

    def __init__(self, path: Path, robot: Robot) -> None:
        self.path = path
        self.manifest = model.read_manifest(PolicyManifest, path)
        robot.match(self.manifest.robot, list(self.manifest.joints), path)
        joints = [self.manifest.joints[name] for name in robot.joints]
        self.kp = np.array([joint.kp for joint in joints])
        self.kd = np.array([joint.kd for joint in joints])
        self.default_pos = np.array([joint.default for joint in joints])
        self.balances = self.manifest.balances
        self.takes_steps = self.manifest.transitions == "steps"
        """Whether it steps into and out of a clip's stance. Otherwise the poses are blended."""
        self.tracks_any_clip = self.manifest.stands_in == "default_pose"
        """Whether it is a general tracker, and was not trained on one clip alone."""
        self._motions = shipped.motions(robot.is_fixed)

    def default_motion(self) -> Path | None:
        """Return the clip that the manifest names: one in the policy's folder, or a shipped one."""
        name = self.manifest.motion
        if not name:
            return None
        return self.path / name if (self.path / name).is_file() else self._motions.locate(name)

    def motion_path(self, name: str) -> Path:
        """Return the file of a shipped name or a path. An empty name is the default motion."""
        default = None if name else self.default_motion()
        return default or self._motions.locate(name)


class NoPolicy:
    """Takes a policy's place for a fixed base, whose joint targets are its reference itself.

    The gains are those of the drives, and the default pose is the description's.
    """

    balances = takes_steps = False
    tracks_any_clip = True

    def __init__(self, robot: Robot) -> None:
        self.kp, self.kd, self.default_pos = robot.kp, robot.kd, robot.default_pos

    def default_motion(self) -> None:
        """Return None, since a fixed base moves only when it is given a motion."""

    def motion_path(self, name: str) -> Path:
        """Return the file of a shipped name or a path."""
        if not name:
            raise InputError("a fixed base has no default motion: name a trajectory's CSV file")
        return shipped.TRAJECTORIES.locate(name)


Policy = PolicyFolder | NoPolicy


class MapperFolder:
    """A mapper that was made for this robot, with the calibration that it was fitted around."""

    def __init__(self, path: Path, robot: Robot) -> None:
        self.path = path
        self.manifest = model.read_manifest(MapperManifest, path)
        robot.match(self.manifest.robot, list(self.manifest.joints), path)
        self.calibration = Calibration.from_schema(self.manifest.calibration, robot, path)

    def require_gains(self, kp: Array, kd: Array) -> None:
        """Refuse joint gains that differ from those of the PD loop that the mapper imitates."""
        joints = self.calibration.robot.joints
        user, recording = "policy", "`tendon excite --policy` with this policy"
        if self.calibration.robot.is_fixed:
            user, recording = "drive", "`tendon excite` with these gains"
        for name, gains in (("kp", kp), ("kd", kd)):
            fitted = np.array([getattr(self.manifest.joints[joint], name) for joint in joints])
            differs = np.abs(gains - fitted) > GAIN_TOLERANCE * fitted
            if differs.any():
                k = int(differs.argmax())
                raise MismatchError(
                    f"{self.path}: fitted for {name} {fitted[k]:.3g} at {joints[k]}, but the "
                    f"{user} uses {gains[k]:.3g}; record {recording}, and fit a mapper from "
                    "those bags"
                )

    def delay_warning(self, delay_ms: float) -> str | None:
        """Return a warning if the mapper was not trained for this command delay."""
        low, high = self.manifest.delay_ms
        if low <= delay_ms <= high:
            return None
        return (
            f"commands take {delay_ms:g} ms to act, and the mapper was trained for {low:g} to "
            f"{high:g} ms; fit one from bags with this delay"
        )
