"""Judges a run from its reference commands: completion (section 4.4) and errors (equation 36)."""

import math
from dataclasses import dataclass

from tendon_wbc.evaluation import termination
from tendon_wbc.math import components
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import ReferenceCommand


@dataclass(frozen=True)
class TrackingErrors:
    """Means over frames, or None where there were none."""

    joint_mae: float | None
    torso_error_deg: float | None


class TrackingEvaluator:
    """It only watches. After the first failure it scores nothing more."""

    def __init__(self, kinematics: Kinematics, keep_frames: bool = False) -> None:
        self._kinematics = kinematics
        self._totals = [[0.0] * 3, [0.0] * 3]  # Standing, in a clip: frames, and the two errors.
        self._keep_frames = keep_frames
        self._frames: tuple[list[tuple[float, float]], ...] = ([], [])
        self.failure: str | None = None

    def watch(self, command: ReferenceCommand) -> None:
        if self.failure:
            return
        frame, anchor = command.frame, self._kinematics.robot.anchor
        errors = abs(frame.joint_pos - command.state.sensors.joint_pos).tolist()
        joint = sum(errors) / len(errors)
        wanted = components.inverse(frame.link_quat_w[anchor].tolist())
        w, x, y, z = components.multiply(wanted, command.anchor_quat_w.tolist())
        angle = 2.0 * math.atan2(math.hypot(x, y, z), abs(w))
        self.failure, torso = self._failure(command, angle), math.degrees(angle)
        if self.failure:
            return
        count, joints, torsos = self._totals[command.in_clip]
        self._totals[command.in_clip] = [count + 1.0, joints + joint, torsos + torso]
        if self._keep_frames:
            self._frames[command.in_clip].append((joint, torso))

    @property
    def frames(self) -> list[tuple[float, float]]:
        """The joint and torso error at each frame that `errors` covers, if they were kept."""
        return self._frames[True] or self._frames[False]

    @property
    def clip_frames(self) -> list[tuple[float, float]]:
        return self._frames[True]

    def errors(self) -> TrackingErrors:
        """Over the frames of clips. Only a run that played none is scored on its standing."""
        for count, joint, torso in self._totals[::-1]:
            if count:
                return TrackingErrors(joint / count, torso / count)
        return TrackingErrors(None, None)

    def _failure(self, command: ReferenceCommand, angle: float) -> str | None:
        """The anchor's tilt from the reference is never more than its whole `angle` from it."""
        state, frame, robot = command.state, command.frame, self._kinematics.robot
        if state.mode != "active":
            return f"the supervisor went to {state.mode}"
        if state.fallback:
            return "the supervisor fell back to standing"
        if angle > termination.TILT_RAD and termination.tilted(robot, frame, command.anchor_quat_w):
            return f"{robot.links[robot.anchor]} tilted away from the reference"
        if not len(state.sensors.root_pos_w):
            return None
        strayed = termination.off_height(
            robot, frame, self._kinematics.measured_heights(state.sensors)
        )
        if components.largest(strayed):
            link = robot.links[robot.anchor if strayed[robot.anchor] else strayed.argmax()]
            return f"{link} left the reference's height by {termination.HEIGHT_M} m"
        return None
