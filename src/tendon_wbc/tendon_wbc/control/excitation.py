"""Motor excitation (equation 21): one motor of each chain at a time, all chains together."""

from dataclasses import dataclass

import numpy as np

from tendon_wbc.motion.tracks import ease
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.signals import PERIOD_S, Array, Event, MotorCommand, PlantState, Servo, ticks

PERIODS_S = (1.3, 0.35, 3.0, 0.7, 0.2, 2.0)
"""One group for each. Long ones show stretch and backlash, short ones inertia and delay."""
TRAVEL_TICKS = ticks(1.0)
SINE_TICKS = ticks(4.0)
RAMP_TICKS = ticks(0.5)
MAX_SPEED = 2.5
MAX_ACCELERATION = 40.0


@dataclass(frozen=True)
class Trajectory:
    """p(t) = centre + sine · sin(2πt / period) + cosine · cos(2πt / period), for each motor."""

    name: str
    centre: Array
    sine: Array
    cosine: Array
    period: Array

    def position(self, tick: int) -> Array:
        phase = 2.0 * np.pi * tick * PERIOD_S / self.period
        ramp = ease(min(tick, SINE_TICKS - tick) / RAMP_TICKS)
        return self.centre + ramp * (self.sine * np.sin(phase) + self.cosine * np.cos(phase))


def plan(calibration: Calibration, seed: int) -> list[Trajectory]:
    """Sized so that every joint that a motor pulls on is asked to stay inside its sweep."""
    robot = calibration.robot
    rng = np.random.default_rng(seed)
    count = len(robot.joints)
    joint_per_motor = np.abs(np.linalg.inv(calibration.matrix))
    middle, half = robot.sweep.mean(axis=0), (robot.sweep[1] - robot.sweep[0]) / 2
    trajectories = []
    for group in range(len(PERIODS_S)):
        for place in range(max(map(len, robot.chains))):
            pose = middle + half * rng.uniform(-0.6, 0.6, count)
            room = half - np.abs(pose - middle)
            period = PERIODS_S[(group + place) % len(PERIODS_S)] * rng.uniform(0.85, 1.15, count)
            amplitude = np.zeros(count)
            for chain in robot.chains:
                motor = chain[place % len(chain)]
                rate = 2.0 * np.pi / period[motor]
                allowed = np.minimum(room, min(MAX_SPEED / rate, MAX_ACCELERATION / rate**2))
                amplitude[motor] = 1.0 / (joint_per_motor[:, motor] / allowed).max()
            amplitude *= rng.uniform(0.6, 1.0, count)
            phase = rng.uniform(0.0, 2.0 * np.pi, count)
            trajectories.append(
                Trajectory(
                    name=f"group {group + 1}, motor {place + 1} of each chain",
                    centre=calibration.motor_pos(pose),
                    sine=amplitude * np.cos(phase),
                    cosine=amplitude * np.sin(phase),
                    period=period,
                )
            )
    return trajectories


class ExcitationStage:
    """Travels to each trajectory's centre, plays it, and at the end returns to where it began.

    If the bridge leaves `active`, the plan waits, and the interrupted trajectory starts over.
    """

    def __init__(self, calibration: Calibration, kp: Array, kd: Array, seed: int) -> None:
        self._plan = plan(calibration, seed)
        self._kp, self._kd = calibration.motor_gain(kp), calibration.motor_gain(kd)
        self._home: Array | None = None
        self._index = 0
        self._began: tuple[int, Array] | None = None
        self.ticks = len(self._plan) * (TRAVEL_TICKS + SINE_TICKS) + TRAVEL_TICKS
        self.events: list[Event] = []

    def step(self, state: PlantState) -> MotorCommand:
        position = state.last_command
        if state.mode == "active":
            position = self._advance(state)
        else:
            self._began = None
        return MotorCommand(state.run_id, state.tick, Servo(position, self._kp, self._kd))

    def _advance(self, state: PlantState) -> Array:
        if self._home is None:
            self._home = state.last_command
        if self._began and state.tick - self._began[0] >= TRAVEL_TICKS + SINE_TICKS:
            self._index, self._began = self._index + 1, None
        trajectory = self._plan[self._index] if self._index < len(self._plan) else None
        if self._began is None:
            self._began = state.tick, state.last_command
            if trajectory:
                self.events.append(Event(state.run_id, state.tick, "play", trajectory.name))
        elapsed, start = state.tick - self._began[0], self._began[1]
        if trajectory and elapsed >= TRAVEL_TICKS:
            return trajectory.position(elapsed - TRAVEL_TICKS)
        goal = trajectory.centre if trajectory else self._home
        return start + ease(elapsed / TRAVEL_TICKS) * (goal - start)
