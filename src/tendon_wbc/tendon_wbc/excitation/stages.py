"""The stages that play excitation trajectories as motor commands."""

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
    EventKind,
    JointTarget,
    MotorCommand,
    PdCommand,
    PlantState,
    ticks,
)

TRAVEL_TICKS = ticks(1.0)
"""The time that a hanging robot takes to reach a trajectory's centre."""


class ExcitationStage:
    """Steps through a plan of trajectories. `ticks` is the length of the whole plan.

    The plan pauses while the bridge is not applying this stage's commands. The interrupted
    trajectory then starts over.
    """

    def __init__(self, plan: Sequence[SineTrajectory], ticks_each: int, lead_in: int = 0) -> None:
        """The plan starts or resumes once its commands have been applied for `lead_in` ticks."""
        self.plan = plan
        self.ticks = len(plan) * ticks_each + TRAVEL_TICKS
        self.events: list[Event] = []
        self._ticks_each, self._lead_in = ticks_each, lead_in
        self._ticks_obeyed = 0
        self._index = 0
        self._start_tick: int | None = None

    def summary(self) -> str:
        minutes, seconds = divmod(round(self.ticks * PERIOD_S), 60)
        return f"{len(self.plan)} trajectories, {minutes} min {seconds} s of robot time"

    def _advance(self, state: PlantState) -> tuple[SineTrajectory | None, int] | None:
        """Return the present trajectory and the ticks since it began, or None while the plan waits.

        Once the plan is finished, the trajectory in the pair is None.
        """
        is_obeyed = state.mode == "active" and state.source == "excitation"
        self._ticks_obeyed = self._ticks_obeyed + 1 if is_obeyed else 0
        if self._ticks_obeyed <= self._lead_in:
            self._start_tick = None
            return None
        is_over = self._start_tick is not None and state.tick - self._start_tick >= self._ticks_each
        if is_over and self._index < len(self.plan):
            self._add_event(state, EventKind.EXCITED, self.plan[self._index].name)
            self._index, self._start_tick = self._index + 1, None
        trajectory = self.plan[self._index] if self._index < len(self.plan) else None
        if self._start_tick is None:
            self._start_tick = state.tick
            if trajectory:
                self._add_event(state, EventKind.EXCITE, trajectory.name)
            else:
                self._add_event(state, EventKind.FINISH, "the excitation")
        return trajectory, state.tick - self._start_tick

    def _add_event(self, state: PlantState, kind: EventKind, detail: str) -> None:
        self.events.append(Event(state.run_id, state.tick, kind, detail))


class HangingExcitationStage(ExcitationStage):
    """Travels to each trajectory's centre, plays it, and at the end returns to the default pose."""

    def __init__(
        self, plan: Sequence[SineTrajectory], calibration: Calibration, kp: Array, kd: Array
    ) -> None:
        super().__init__(plan, TRAVEL_TICKS + SINE_TICKS)
        self._gains = calibration.motor_gain(kp), calibration.motor_gain(kd)
        self._home = self._start = calibration.motor_pos(calibration.robot.default_pos)

    def step(self, state: PlantState) -> MotorCommand:
        position = state.last_command
        if progress := self._advance(state):
            trajectory, elapsed = progress
            if elapsed == 0:
                self._start = state.last_command
            goal = trajectory.centre if trajectory else self._home
            position = self._start + ease(elapsed / TRAVEL_TICKS) * (goal - self._start)
            if trajectory and elapsed >= TRAVEL_TICKS:
                position = trajectory.position(elapsed - TRAVEL_TICKS)
        return MotorCommand(state.run_id, state.tick, PdCommand(position, *self._gains))


class LoadedExcitationStage(ExcitationStage):
    """Adds each trajectory to the motor commands of a balancing policy.

    Those commands come from the mapping `feedback`, since the robot may fall under Mapping OFF.
    """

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
