"""When each foot lifts and lands during a transition. Times are in seconds from its start.

The first steps take their phase from the starting state. The last steps come from the same rules,
applied to the final state with time reversed. Whole steps fill the time between them.
"""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tendon_wbc.motion import poses
from tendon_wbc.motion.boundary import Boundary
from tendon_wbc.motion.legs import Legs
from tendon_wbc.motion.poses import HEADING, TILT, XY, XYZ, Z
from tendon_wbc.signals import GRAVITY, PERIOD_S, Array

WALKING_STEP_S = 0.44
RUNNING_STEP_S = 0.34
WALKING_SPEED = 0.55
"""The speed in m/s above which a foot on the floor may have to lift early, to keep up."""
RUNNING_SPEED = 2.5
"""The speed in m/s at which the step time has fallen from a walk's to a run's."""
WALKING_STANCE = 1.24
"""How long a walking foot is on the floor, in step times. The excess over 1 is double support."""
MAX_STANCE_TRAVEL = 0.6
"""The furthest that the root travels over a foot on the floor, as a fraction of the reach."""
MAX_TRAILING = 0.4
"""The furthest that a foot on the floor falls behind the root, as a fraction of the reach."""
CONTACT_HEIGHT_M = 0.03
"""A foot that is lower than this, and slow, is taken to be on the floor."""
WEIGHT_SHIFT_S = 0.35
"""The time in which a standing robot moves its weight onto one foot."""
EITHER_FOOT_M = 0.04
"""Either foot may lift first if their distances from the capture point differ by less."""
LANDING_PAUSE_S = 0.25
"""The longest pause on both feet after a jump."""
MIN_STANCE_SHARE = 0.7
"""A foot that has landed stays down for at least this share of the usual stance."""
MIN_PHASE_S = 0.06
"""No swing or stance at either end of a transition is shorter than this."""


@dataclass(frozen=True)
class SwingPhase:
    """One foot's time in the air, which is cut short if the transition starts or ends in it."""

    foot: int
    lift: float
    land: float


@dataclass(frozen=True)
class Gait:
    """The swings of a transition in order, and its length in ticks."""

    swings: list[SwingPhase]
    ticks: int

    @property
    def duration(self) -> float:
        """The length in seconds."""
        return self.ticks * PERIOD_S

    @property
    def start_pause(self) -> float:
        """The time on both feet before the first swing."""
        return min(swing.lift for swing in self.swings)

    @property
    def end_pause(self) -> float:
        """The time on both feet after the last swing."""
        return self.duration - max(swing.land for swing in self.swings)


@dataclass(frozen=True)
class _EndSwings:
    """The swings that the state at one end dictates, and the pause on both feet after them."""

    swings: list[SwingPhase]
    pause: float | None = None


def step_and_stance(speed: float, legs: Legs) -> tuple[float, float]:
    """Return the time between two landings, and a foot's time on the floor, at a speed in m/s."""
    step = WALKING_STEP_S + (RUNNING_STEP_S - WALKING_STEP_S) * min(speed / RUNNING_SPEED, 1.0)
    stance = min(WALKING_STANCE * step, MAX_STANCE_TRAVEL * legs.reach / max(speed, 0.1))
    return step, max(stance, 2.0 * MIN_PHASE_S)


def posture_time(state: Boundary, legs: Legs) -> float:
    """Return how long the root takes to come upright from this state's height and tilt."""
    crouch = max(legs.root_height - state.root[Z], 0.0)
    return 0.5 + max(2.0 * crouch, 0.6 * math.hypot(*state.root[TILT]))


def plan_gait(start: Boundary, end: Boundary, legs: Legs, min_duration: float) -> Gait:
    """Return the shortest gait between two states that steps for at least the given time."""
    start_options = _GaitCycle(start, legs).options()
    end_options = _GaitCycle(end.reversed(), legs).options()
    start_velocity, end_velocity = complex(*start.velocity_b), complex(*end.velocity_b)
    gaits = []
    for first, last in itertools.product(start_options, end_options):
        # The feet alternate, so the number of steps between the two ends is odd or even.
        fewest = 1 if first.swings[-1].foot == last.swings[-1].foot else 0
        for count in itertools.count(fewest, 2):
            gait = _gait_with_steps(first, last, count, start_velocity, end_velocity, legs)
            if gait.duration - 0.5 * (gait.start_pause + gait.end_pause) >= min_duration:
                gaits.append(gait)
                break
    return min(gaits, key=lambda gait: gait.ticks)


def _gait_with_steps(
    first: _EndSwings,
    last: _EndSwings,
    count: int,
    start_velocity: complex,
    end_velocity: complex,
    legs: Legs,
) -> Gait:
    """Return the gait that has `count` whole steps between its first and last swings.

    The times of `last` run backwards from the end. A velocity is forward + i · leftward, in m/s.
    """
    swings = list(first.swings)
    landed_at = {swing.foot: swing.land for swing in swings}

    def step_and_stance_at(step_index: float) -> tuple[float, float]:
        progress = step_index / (count + 1)
        return step_and_stance(abs(start_velocity * (1 - progress) + end_velocity * progress), legs)

    def next_lift(foot: int, step_index: int) -> float:
        """Return when a foot may lift: after the double support, and after its own stance."""
        step, stance = step_and_stance_at(step_index + 0.5)
        double_support = stance - step  # It is negative in a run, which has a flight instead.
        if step_index == 0 and first.pause is not None:
            double_support = max(double_support, first.pause)
        if step_index == count and last.pause is not None:
            double_support = max(double_support, last.pause)
        earliest = landed_at[foot] + MIN_STANCE_SHARE * stance if foot in landed_at else MIN_PHASE_S
        return max(landed_at[1 - foot] + double_support, earliest)

    for step_index in range(count):
        foot = 1 - swings[-1].foot
        step, stance = step_and_stance_at(step_index + 1)
        lift = next_lift(foot, step_index)
        landed_at[foot] = lift + 2.0 * step - stance
        swings.append(SwingPhase(foot, lift, landed_at[foot]))

    closing = last.swings[::-1]
    duration = next_lift(closing[0].foot, count) + closing[0].land
    _, final_stance = step_and_stance_at(count + 1)
    for swing in closing:
        earliest = landed_at.get(swing.foot, 0.0) + MIN_STANCE_SHARE * final_stance
        duration = max(duration, earliest + swing.land)
    ticks = math.ceil(max(duration, max(landed_at.values()) + MIN_PHASE_S) / PERIOD_S - 1e-6)
    duration = ticks * PERIOD_S
    for swing in closing:
        swings.append(SwingPhase(swing.foot, duration - swing.land, duration - swing.lift))
    return Gait(swings, ticks)


class _GaitCycle:
    """Where a state is in the gait cycle, and the swings that follow from that."""

    def __init__(self, state: Boundary, legs: Legs) -> None:
        self._state = state
        self._legs = legs
        velocity, heading = state.root_rate[XY], state.root[HEADING]
        self._speed = speed = math.hypot(*velocity)
        self._step_s, self._stance_s = step_and_stance(speed, legs)
        self._support_centre = state.root[XY] + poses.turned(state.support_offset_b, heading)
        # How far each foot (2,) is ahead of that centre, in the direction of travel.
        self._ahead: Array = (state.feet[:, XY] - self._support_centre) @ velocity / max(speed, 0.1)

        # A foot on the floor can stay until it trails too far. One in the air needs time to land.
        trailing = MAX_TRAILING * legs.reach
        self._stance_remaining = ((self._ahead + trailing) / max(speed, 0.1)).tolist()
        landing = np.full((2, 3), legs.foot_height)
        landing[:, XY] = self._support_centre + poses.turned(legs.standing_feet, heading)
        landing[:, XY] += 0.5 * self._stance_s * velocity
        feet_soon = state.feet[:, XYZ] + 0.05 * state.feet_rate[:, XYZ]
        distance = np.linalg.norm(landing - feet_soon, axis=1)
        self._swing_remaining = np.minimum(0.1 + distance / (2.0 + 0.3 * speed), 0.6).tolist()

    def options(self) -> list[_EndSwings]:
        """Return the ways to go on: two if either foot may lift first, or else one."""
        planted = _feet_on_floor(self._state, self._speed)
        if self._speed > WALKING_SPEED:
            planted &= np.greater(self._stance_remaining, MIN_PHASE_S)
        if planted.all():
            return self._from_both_feet()
        if planted.any():
            return [self._from_one_foot(swinging=int(planted.argmin()))]
        return [self._from_flight()]

    def _from_both_feet(self) -> list[_EndSwings]:
        """Lift the foot that is further from the capture point, once the weight is off it."""
        state, legs = self._state, self._legs
        time_constant = math.sqrt(legs.com_height / GRAVITY)
        capture_point = self._support_centre + state.root_rate[XY] * time_constant
        distance = np.linalg.norm(state.feet[:, XY] - capture_point, axis=1)
        rise_s = posture_time(state, legs) - 0.6  # A crouching robot gets most of the way up first.
        options = []
        for foot in np.flatnonzero(distance > distance.max() - EITHER_FOOT_M).tolist():
            shift_s = WEIGHT_SHIFT_S * min(distance[1 - foot] / abs(legs.standing_feet[0, 1]), 1.5)
            lift = max(max(shift_s, rise_s) * (1.0 - self._speed / WALKING_SPEED), MIN_PHASE_S)
            land = lift + 2.0 * self._step_s - self._stance_s
            options.append(_EndSwings([SwingPhase(foot, lift, land)]))
        return options

    def _from_one_foot(self, swinging: int) -> _EndSwings:
        """Land the swinging foot in time for the other to lift, as nearly as it can."""
        land = self._swing_remaining[swinging]
        stance_remaining = self._stance_remaining[1 - swinging]
        if self._speed <= WALKING_SPEED:
            return _EndSwings([SwingPhase(swinging, 0.0, land)])
        double_support = self._stance_s - self._step_s
        on_time = min(stance_remaining, self._stance_s) - double_support
        land = min(max(on_time, 0.85 * land), 1.3 * land)
        swings = [SwingPhase(swinging, 0.0, land)]
        if stance_remaining < land + double_support:
            # The foot on the floor would be left behind, so it lifts early.
            swings.append(SwingPhase(1 - swinging, stance_remaining, land + self._step_s))
        return _EndSwings(swings)

    def _from_flight(self) -> _EndSwings:
        """Land when the root has fallen: a runner on the leading foot, and a jumper on both."""
        state, legs, swing_remaining = self._state, self._legs, self._swing_remaining
        climb = state.root_rate[Z]
        drop = max(state.root[Z] - legs.root_height, 0.0)
        fall_s = (climb + math.sqrt(climb**2 + 2.0 * GRAVITY * drop)) / GRAVITY
        running = self._speed > 1.0 and np.ptp(self._ahead) > 0.2 * legs.reach
        if running:
            foot = int(self._ahead.argmax())
        else:
            foot = 1 if swing_remaining[1] < swing_remaining[0] - 1e-6 else 0
        first = SwingPhase(foot, 0.0, max(fall_s, 0.6 * swing_remaining[foot], MIN_PHASE_S))
        if running:
            return _EndSwings([first, SwingPhase(1 - foot, 0.0, first.land + self._step_s)])
        second = SwingPhase(1 - foot, 0.0, max(first.land, 0.8 * swing_remaining[1 - foot]))
        return _EndSwings([first, second], min(LANDING_PAUSE_S, 0.6 * self._stance_s))


def _feet_on_floor(state: Boundary, speed: float) -> NDArray[np.bool_]:
    """Return whether each foot (2,) is on the floor.

    Feet slip in motion capture, so a foot that moves slowly still counts.
    """
    low = state.clearance < CONTACT_HEIGHT_M
    foot_speed = np.linalg.norm(state.feet_rate[:, XYZ], axis=1)
    planted = low & (foot_speed < 0.5 + 0.3 * speed)
    if not planted.any() and abs(state.root_rate[Z]) < 0.7:
        # The robot is not in flight, so the slowest foot near the floor must be carrying it.
        near_floor = state.clearance < 2.0 * CONTACT_HEIGHT_M
        slowest = np.where(near_floor, foot_speed, np.inf).argmin()
        planted[slowest] = near_floor[slowest] and speed < 1.5
    return planted
