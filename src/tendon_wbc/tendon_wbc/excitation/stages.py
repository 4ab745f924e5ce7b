"""The sources of commands that play excitation trajectories."""

from collections.abc import Sequence
from dataclasses import replace

from tendon_wbc.control.static import StaticStage
from tendon_wbc.excitation.trajectories import SINE_TICKS, SineTrajectory
from tendon_wbc.motion.tracks import ease
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.signals import (
    PERIOD_S,
    Array,
    Event,
    JointTarget,
    MotorCommand,
    PdCommand,
    PlantState,
    ticks,
)

TRAVEL_TICKS = ticks(1.0)
LEAD_IN_TICKS = ticks(10.0)
"""On hardware, of plain balancing: time to slacken the rope."""
BEGUN, FINISHED = "excite", "excited"
"""The kinds of the events that mark each trajectory."""


class ExcitationStage:
    """A plan, and the place in it.

    While the bridge obeys anything else the plan waits, and the interrupted trajectory starts over.
    """

    def __init__(self, plan: Sequence[SineTrajectory], ticks_each: int, lead_in: int = 0) -> None:
        self.lead_in, self._obeyed = lead_in, 0
        self.plan = plan
        self.ticks = len(plan) * ticks_each + TRAVEL_TICKS
        self.events: list[Event] = []
        self._ticks_each = ticks_each
        self._index = 0
        self._began: int | None = None

    def summary(self) -> str:
        minutes, seconds = divmod(round(self.ticks * PERIOD_S), 60)
        return f"{len(self.plan)} trajectories, {minutes} min {seconds} s of robot time"

    def _advance(self, state: PlantState) -> tuple[SineTrajectory | None, int] | None:
        """The trajectory, or None after the last, and the ticks since it began."""
        obeyed = state.mode == "active" and state.source == "excitation"
        self._obeyed = self._obeyed + 1 if obeyed else 0
        if self._obeyed <= self.lead_in:
            self._began = None
            return None
        over = self._began is not None and state.tick - self._began >= self._ticks_each
        if over and self._index < len(self.plan):
            self._note(state, FINISHED)
            self._index, self._began = self._index + 1, None
        trajectory = self.plan[self._index] if self._index < len(self.plan) else None
        if self._began is None:
            self._began = state.tick
            if trajectory:
                self._note(state, BEGUN)
            else:
                self.events.append(Event(state.run_id, state.tick, "finish", "the excitation"))
        return trajectory, state.tick - self._began

    def _note(self, state: PlantState, kind: str) -> None:
        self.events.append(Event(state.run_id, state.tick, kind, self.plan[self._index].name))


class HangingExcitationStage(ExcitationStage):
    """Travels to each trajectory's centre, plays it, and at the end returns to where it began."""

    def __init__(
        self, plan: Sequence[SineTrajectory], calibration: Calibration, kp: Array, kd: Array
    ) -> None:
        super().__init__(plan, TRAVEL_TICKS + SINE_TICKS)
        self._gains = calibration.motor_gain(kp), calibration.motor_gain(kd)
        self._home = self._start = calibration.motor_pos(calibration.robot.default_pos)

    def step(self, state: PlantState) -> MotorCommand:
        position = state.last_command
        if place := self._advance(state):
            trajectory, elapsed = place
            if elapsed == 0:
                self._start = state.last_command
            goal = trajectory.centre if trajectory else self._home
            position = self._start + ease(elapsed / TRAVEL_TICKS) * (goal - self._start)
            if trajectory and elapsed >= TRAVEL_TICKS:
                position = trajectory.position(elapsed - TRAVEL_TICKS)
        return MotorCommand(state.run_id, state.tick, PdCommand(position, *self._gains))


class LoadedExcitationStage(ExcitationStage):
    """Adds each trajectory to the `feedback` mapping: under OFF, a policy may fall."""

    def __init__(
        self, plan: Sequence[SineTrajectory], calibration: Calibration, lead_in: int = 0
    ) -> None:
        super().__init__(plan, SINE_TICKS, lead_in)
        self._mapping = StaticStage.feedback(calibration)

    def step(self, target: JointTarget) -> MotorCommand:
        command = self._mapping.step(target)
        trajectory, elapsed = self._advance(target.state) or (None, 0)
        if trajectory is None:
            return command
        position = command.servo.position + trajectory.position(elapsed)
        return replace(command, servo=replace(command.servo, position=position))
