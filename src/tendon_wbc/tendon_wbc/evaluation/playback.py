"""Judges one requested clip, from the request until the robot is standing again."""

import math

from tendon_wbc.evaluation import termination
from tendon_wbc.evaluation.tracking import TrackingEvaluator
from tendon_wbc.math.arrays import largest
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import ReferenceCommand, ticks

UPRIGHT_TILT_RAD = 0.25
UPRIGHT_JOINT_RAD = 0.6
"""A robot is upright while its tilt from the reference and each joint's error stay below these.

The joints tell standing from sitting, since a real robot cannot measure its height.
"""
STILL_RAD_S = 0.6
"""An upright robot is still while its gyro reads less than this."""
STILL_TICKS = ticks(1.0)
UPRIGHT_TICKS = ticks(3.0)
"""A robot stands once it has been still for `STILL_TICKS`, or upright for `UPRIGHT_TICKS`."""
SETTLING_S = 6.0
"""The time that the robot has to come to a stand, once the reference stands."""


class PlaybackMonitor:
    """Follows one playback, which is over once `completed` is true or there is a `failure`."""

    def __init__(self, kinematics: Kinematics, can_fall: bool = True) -> None:
        """A robot that cannot fall, since it hangs or is bolted down, always counts as upright."""
        self._can_fall = can_fall
        self.evaluator = TrackingEvaluator(kinematics)
        self._robot = kinematics.robot
        self._ticks_settling = self._ticks_upright = self._ticks_still = 0

    @property
    def completed(self) -> bool:
        """Whether the robot has tracked the clip without a failure, and stands again."""
        stands = self._ticks_still >= STILL_TICKS or self._ticks_upright >= UPRIGHT_TICKS
        return stands and not self.failure

    @property
    def failure(self) -> str | None:
        """Why the playback has failed, or None if it has not."""
        if self.evaluator.failure is None and self._ticks_settling > ticks(SETTLING_S):
            return f"the robot was not standing within {SETTLING_S:g} s of the clip's end"
        return self.evaluator.failure

    def update(self, command: ReferenceCommand, reference_stands: bool) -> None:
        """Take in one tick's reference, and whether it is back to standing after the clip."""
        self.evaluator.update(command)
        if not reference_stands:
            return
        cosine = termination.tilt_cosine(self._robot, command.frame, command.anchor_quat_w)
        sensors = command.state.sensors
        is_upright = not self._can_fall or (
            cosine > math.cos(UPRIGHT_TILT_RAD)
            and largest(abs(sensors.joint_pos - command.frame.joint_pos)) < UPRIGHT_JOINT_RAD
        )
        is_still = is_upright and math.hypot(*sensors.imu_gyro_b.tolist()) < STILL_RAD_S
        self._ticks_upright = self._ticks_upright + 1 if is_upright else 0
        self._ticks_still = self._ticks_still + 1 if is_still else 0
        self._ticks_settling += 1
