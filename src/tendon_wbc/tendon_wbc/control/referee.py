"""Judges a run from its reference commands: completion (section 4.4) and errors (equation 36)."""

from dataclasses import dataclass

import numpy as np

from tendon_wbc import rotation
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import ReferenceCommand

# The paper names these three terminations without their values; these are BeyondMimic's figures.
ANCHOR_HEIGHT_M = 0.25
ANCHOR_TILT_RAD = 0.8
END_EFFECTOR_HEIGHT_M = 0.25


@dataclass(frozen=True)
class Errors:
    """Means over frames, or None where there were none."""

    joint_mae: float | None
    torso_error_deg: float | None


class Referee:
    """It only watches. After the first failure it scores nothing more."""

    def __init__(self, kinematics: Kinematics, keep_frames: bool = False) -> None:
        self._kinematics = kinematics
        self._totals = np.zeros((2, 3))  # Standing, in a clip: frames, joint error, torso error.
        self._keep_frames = keep_frames
        self.frames: list[tuple[float, float]] = []
        self.failure: str | None = None

    def watch(self, command: ReferenceCommand) -> None:
        self.failure = self.failure or self._failure(command)
        if self.failure:
            return
        frame, anchor = command.frame, self._kinematics.robot.anchor
        joint = float(np.abs(frame.joint_pos - command.state.sensors.joint_pos).mean())
        torso = float(np.degrees(rotation.angle(frame.link_quat_w[anchor], command.anchor_quat_w)))
        self._totals[int(command.in_clip)] += (1.0, joint, torso)
        if self._keep_frames and command.in_clip:
            self.frames.append((joint, torso))

    def errors(self) -> Errors:
        """Over the frames of clips. Only a run that played none is scored on its standing."""
        for count, joint, torso in self._totals[::-1].tolist():
            if count:
                return Errors(joint / count, torso / count)
        return Errors(None, None)

    def _failure(self, command: ReferenceCommand) -> str | None:
        state, frame, robot = command.state, command.frame, self._kinematics.robot
        if state.mode != "active":
            return f"the supervisor went to {state.mode}"
        if state.fallback:
            return "the mapping fell back to feedback"
        wanted = rotation.unrotate(frame.link_quat_w[robot.anchor], rotation.DOWN)
        measured = rotation.unrotate(command.anchor_quat_w, rotation.DOWN)
        if not wanted @ measured > np.cos(ANCHOR_TILT_RAD):
            return f"{robot.links[robot.anchor]} tilted away from the reference"
        if not len(state.sensors.root_pos_w):
            return None
        pos = self._kinematics.measured_links(state.sensors)[0]
        error = np.abs(state.sensors.root_pos_w[2] + pos[:, 2] - frame.link_pos_w[:, 2])
        allowed = dict.fromkeys(robot.end_effectors, END_EFFECTOR_HEIGHT_M)
        for link, limit in ({robot.anchor: ANCHOR_HEIGHT_M} | allowed).items():
            if error[link] > limit:
                return f"{robot.links[link]} left the reference's height by {limit} m"
        return None
