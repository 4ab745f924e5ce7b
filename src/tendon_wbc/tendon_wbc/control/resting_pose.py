"""The pose in which a fixed base rests when it is activated again."""

import numpy as np

from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array, PlantState


class RestingPose:
    """Keeps the joint angles for which the motors' present command was made.

    A reference at those angles moves nothing. After a held fault they are those of the last
    reference that was obeyed, and after `hold` they are the default pose. The measured angles are
    only the last resort: they have sagged under the load, and as a target they would sag again.
    """

    def __init__(self, robot: Robot, default_pos: Array) -> None:
        self._robot, self._default_pos = robot, default_pos
        self._last_state: PlantState | None = None
        self._joint_pos = default_pos

    def update(self, state: PlantState, last_reference: Array) -> Array:
        """Return the pose (joints,), given the reference that answered the state before this."""
        if state.tick < 0:  # A start-up probe says nothing about the motors' command.
            return self._joint_pos
        last, self._last_state = self._last_state, state
        if last and np.array_equal(state.last_command, last.last_command):
            return self._joint_pos
        if last and last.mode != "active":
            self._joint_pos = self._default_pos
        elif last and self._was_obeyed_last(last, state):
            self._joint_pos = last_reference
        elif state.mode != "active":
            self._joint_pos = np.clip(np.nan_to_num(state.sensors.joint_pos), *self._robot.limits)
        return self._joint_pos

    def _was_obeyed_last(self, answered: PlantState, state: PlantState) -> bool:
        """Return whether the motors have obeyed nothing since our answer to an active state.

        After a longer silence there was a fault. Once that is reset, they may have been moved.
        """
        skipped_ticks = state.tick - answered.tick - 1
        late_ticks = self._robot.description.supervisor.late_ticks
        return skipped_ticks <= late_ticks or state.mode == "fault"
