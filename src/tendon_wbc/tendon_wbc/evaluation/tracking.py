"""Judges a run from its reference commands: completion (section 4.4) and errors (equation 36)."""

import math
from dataclasses import dataclass, field

import numpy as np

from tendon_wbc.evaluation import termination
from tendon_wbc.math import quaternion
from tendon_wbc.math.arrays import largest
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import Array, ReferenceCommand


@dataclass(frozen=True)
class TrackingErrors:
    """The mean errors over the scored frames, or None if no frame was scored."""

    joint_mae: float | None
    """The mean absolute joint error of equation 36, in rad."""
    torso_error_deg: float | None
    """The geodesic angle between the anchor's orientation and the reference's.

    A fixed base has none.
    """


@dataclass(frozen=True)
class FrameErrors:
    """The errors at each scored frame of a run."""

    joints: list[str]
    joint_rad: Array
    """Each joint's absolute error, as (frames, joints)."""
    torso_deg: Array
    """The anchor's geodesic angle from the reference's, as (frames,)."""


@dataclass(slots=True)
class _ErrorTotals:
    """The sums of both errors over some frames, and each frame's errors if they are kept."""

    count: int = 0
    joint_rad: float = 0.0
    torso_deg: float = 0.0
    frames: list[tuple[Array, float]] = field(default_factory=list)


class TrackingEvaluator:
    """Scores a run tick by tick, and notes its first failure. It never affects the run.

    Frames of clips and frames of standing are scored apart. Nothing is scored after a failure.
    """

    def __init__(self, kinematics: Kinematics, keep_frames: bool = False) -> None:
        self._kinematics = kinematics
        self._keep_frames = keep_frames
        self._in_clips = _ErrorTotals()
        self._standing = _ErrorTotals()
        self.failure: str | None = None

    def update(self, command: ReferenceCommand) -> None:
        """Take in one tick's reference, with the state that it answers."""
        if self.failure:
            return
        frame, anchor = command.frame, self._kinematics.robot.anchor
        angle = quaternion.angle(frame.link_quat_w[anchor].tolist(), command.anchor_quat_w.tolist())
        self.failure = self._find_failure(command, angle)
        if self.failure:
            return
        joint_errors = abs(frame.joint_pos - command.state.sensors.joint_pos)
        joint_rad = sum(joint_errors.tolist()) / len(joint_errors)
        torso_deg = math.degrees(angle)
        totals = self._in_clips if command.in_clip else self._standing
        totals.count += 1
        totals.joint_rad += joint_rad
        totals.torso_deg += torso_deg
        if self._keep_frames:
            totals.frames.append((joint_errors, torso_deg))

    @property
    def frames(self) -> FrameErrors:
        """The errors at each frame that `errors` covers. They are kept only with `keep_frames`."""
        return self._frame_errors(self._scored())

    @property
    def clip_frames(self) -> FrameErrors:
        """The errors at each frame of a clip. They are kept only with `keep_frames`."""
        return self._frame_errors(self._in_clips)

    def errors(self) -> TrackingErrors:
        """Return the mean errors in clips. Only a run that played none is scored on standing."""
        totals = self._scored()
        if not totals.count:
            return TrackingErrors(None, None)
        torso_deg = None if self._kinematics.robot.is_fixed else totals.torso_deg / totals.count
        return TrackingErrors(totals.joint_rad / totals.count, torso_deg)

    def _frame_errors(self, totals: _ErrorTotals) -> FrameErrors:
        joints = self._kinematics.robot.joints
        joint_rad = np.array([errors for errors, _ in totals.frames]).reshape(-1, len(joints))
        return FrameErrors(joints, joint_rad, np.array([angle for _, angle in totals.frames]))

    def _scored(self) -> _ErrorTotals:
        return self._in_clips if self._in_clips.count else self._standing

    def _find_failure(self, command: ReferenceCommand, angle: float) -> str | None:
        """Return why the run fails at this tick, or None.

        `angle` is the anchor's geodesic angle from the reference's, in rad. The tilt is never
        larger, so it is computed only when `angle` exceeds the tilt limit.
        """
        state, frame, robot = command.state, command.frame, self._kinematics.robot
        if state.mode != "active":
            return f"the supervisor went to {state.mode}"
        if state.fallback:
            return (
                f"the supervisor fell back to {'holding still' if robot.is_fixed else 'standing'}"
            )
        if angle > termination.TILT_RAD and termination.is_tilted(
            robot, frame, command.anchor_quat_w
        ):
            return f"{robot.links[robot.anchor]} tilted away from the reference"
        if not len(state.sensors.root_pos_w):  # A real robot cannot measure its height.
            return None
        heights = self._kinematics.measured_heights(state.sensors)
        strayed = termination.is_off_height(robot, frame, heights)
        if largest(strayed):  # This is a faster `strayed.any()`.
            link = robot.links[robot.anchor if strayed[robot.anchor] else strayed.argmax()]
            return f"{link} left the reference's height by {termination.HEIGHT_M} m"
        return None
