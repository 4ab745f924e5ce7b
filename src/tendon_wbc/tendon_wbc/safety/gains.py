"""The range of servo gains that a robot's drives may be asked for."""

import numpy as np

from tendon_wbc.errors import MismatchError
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array

GAIN_RANGE = 6.0
"""A gain may differ from its drive's by this factor. A misplaced decimal point exceeds it."""


def require_gains_near_drives(kp: Array, kd: Array, robot: Robot, source: object) -> None:
    """Refuse joint gains, from the file `source`, that are far from those of the robot's drives."""
    for name, gains, nominal in (("kp", kp, robot.kp), ("kd", kd, robot.kd)):
        far = (gains > GAIN_RANGE * nominal) | (gains < nominal / GAIN_RANGE)
        if far.any():
            joint = int(np.argmax(far))
            raise MismatchError(
                f"{source}: {name} of {robot.joints[joint]} is {gains[joint]:g}, and its drive's "
                f"is {nominal[joint]:g}. They may differ by a factor of {GAIN_RANGE:g} at most; "
                "correct the policy's manifest, or the drive in the robot's YAML"
            )
