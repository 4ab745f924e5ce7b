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
from tendon_wbc.signals import PERIOD_S

GRAVITY = 9.81
WALKING_STEP_S, RUNNING_STEP_S = 0.44, 0.34
WALKING_SPEED = 0.55
"""In m/s. Below this, no foot is about to be left behind."""
RUNNING_SPEED = 2.5
"""In m/s. The step time falls from walking to running as the speed rises to this."""
WALKING_STANCE = 1.24
"""How long a walking foot is on the floor, in step times. The excess over 1 is double support."""
STANCE_TRAVEL = 0.6
"""The furthest that the root travels over a foot on the floor, as a fraction of the reach."""
TRAILING = 0.4
"""The furthest that a foot on the floor falls behind the root, as a fraction of the reach."""
CONTACT_HEIGHT = 0.03
"""In m. A foot that is lower than this, and slow, is taken to be on the floor."""
WEIGHT_SHIFT_S = 0.35
LANDING_PAUSE_S = 0.25
SHORTEST_S = 0.06
"""No swing or stance at either end of a transition is shorter than this."""


@dataclass(frozen=True)
class Swing:
    """One foot's time in the air. It is cut short at 0 or at the end if the foot is in the air."""

    foot: int
    lift: float
    land: float


@dataclass(frozen=True)
class Gait:
    """The swings of a transition in order, and its length in ticks."""

    swings: list[Swing]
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
class _Opening:
    """The swings that the state at one end dictates, and the pause on both feet after them."""

    swings: list[Swing]
    pause: float | None = None


def step_and_stance(speed: float, legs: Legs) -> tuple[float, float]:
    """Return the time between two landings, and a foot's time on the floor, at a speed in m/s."""
    step = WALKING_STEP_S + (RUNNING_STEP_S - WALKING_STEP_S) * min(speed / RUNNING_SPEED, 1.0)
    stance = min(WALKING_STANCE * step, STANCE_TRAVEL * legs.reach / max(speed, 0.1))
    return step, max(stance, 2.0 * SHORTEST_S)


def posture_time(state: Boundary, legs: Legs) -> float:
    """Return the time in which the root goes between this state's height and tilt and upright."""
    crouch = max(legs.root_height - state.root[Z], 0.0)
    return 0.5 + max(2.0 * crouch, 0.6 * math.hypot(*state.root[TILT]))


def plan_gait(start: Boundary, end: Boundary, legs: Legs, least_duration: float) -> Gait:
    """Return the shortest gait between two states that steps for at least the given time."""
    velocities = complex(*start.velocity_b), complex(*end.velocity_b)
    gaits = []
    ends = _Phase(start, legs).openings(), _Phase(end.reversed(), legs).openings()
    for first, last in itertools.product(*ends):
        fewest = int(first.swings[-1].foot == last.swings[-1].foot)
        for count in itertools.count(fewest, 2):
            gait = _fill(first, last, count, velocities, legs)
            if gait.duration - 0.5 * (gait.start_pause + gait.end_pause) >= least_duration:
                gaits.append(gait)
                break
    return min(gaits, key=lambda gait: gait.ticks)


def _fill(
    first: _Opening, last: _Opening, count: int, velocities: tuple[complex, complex], legs: Legs
) -> Gait:
    """Return the gait that has `count` whole steps between its first and last swings."""

    def timing(place: float) -> tuple[float, float]:
        progress = place / (count + 1)
        return step_and_stance(abs(velocities[0] * (1 - progress) + velocities[1] * progress), legs)

    swings = list(first.swings)
    landed = {swing.foot: swing.land for swing in swings}

    def next_lift(foot: int, place: int) -> float:
        step, stance = timing(place + 0.5)
        pauses = [first.pause] if place == 0 else []
        if place == count:
            pauses.append(last.pause)
        overlap = max([stance - step, *(pause for pause in pauses if pause is not None)])
        rested = landed[foot] + 0.7 * stance if foot in landed else SHORTEST_S
        return max(landed[1 - foot] + overlap, rested)

    for place in range(count):
        foot = 1 - swings[-1].foot
        step, stance = timing(place + 1)
        lift = next_lift(foot, place)
        landed[foot] = lift + 2.0 * step - stance
        swings.append(Swing(foot, lift, landed[foot]))

    closing = last.swings[::-1]
    duration = next_lift(closing[0].foot, count) + closing[0].land
    rest = 0.7 * timing(count + 1)[1]
    for swing in closing:
        duration = max(duration, landed.get(swing.foot, 0.0) + rest + swing.land)
    ticks = math.ceil(max(duration, max(landed.values()) + SHORTEST_S) / PERIOD_S - 1e-6)
    duration = ticks * PERIOD_S
    swings += [Swing(swing.foot, duration - swing.land, duration - swing.lift) for swing in closing]
    return Gait(swings, ticks)


class _Phase:
    """Where a state is in the gait cycle, and the swings that follow from that."""

    def __init__(self, state: Boundary, legs: Legs) -> None:
        self._state, self._legs = state, legs
        velocity, heading = state.root_rate[XY], state.root[HEADING]
        self._speed = speed = math.hypot(*velocity)
        self._step, self._stance = step_and_stance(speed, legs)
        self._centre = state.root[XY] + poses.turned(state.balance, heading)
        self._ahead = (state.feet[:, XY] - self._centre) @ velocity / max(speed, 0.1)

        # A foot on the floor can stay until it trails too far. One in the air needs time to land.
        trailing = TRAILING * legs.reach
        self._stance_left = ((self._ahead + trailing) / max(speed, 0.1)).tolist()
        landing = np.full((2, 3), legs.foot_height)
        landing[:, XY] = self._centre + poses.turned(legs.stance, heading)
        landing[:, XY] += 0.5 * self._stance * velocity
        soon = state.feet[:, XYZ] + 0.05 * state.feet_rate[:, XYZ]
        distance = np.linalg.norm(landing - soon, axis=1)
        self._swing_left = np.minimum(0.1 + distance / (2.0 + 0.3 * speed), 0.6).tolist()

    def openings(self) -> list[_Opening]:
        """Return the ways to go on: two if either foot may lift first, or else one."""
        planted = _planted(self._state, self._speed)
        if self._speed > WALKING_SPEED:
            planted &= np.greater(self._stance_left, SHORTEST_S)
        if planted.all():
            return self._from_both_feet()
        if planted.any():
            return [self._from_one_foot(swinging=int(planted.argmin()))]
        return [self._from_flight()]

    def _from_both_feet(self) -> list[_Opening]:
        """Lift the foot that is further from the capture point, once the weight is off it."""
        state, legs = self._state, self._legs
        capture_point = self._centre + state.root_rate[XY] * math.sqrt(legs.com_height / GRAVITY)
        away = np.linalg.norm(state.feet[:, XY] - capture_point, axis=1)
        rising = posture_time(state, legs) - 0.6
        openings = []
        for foot in np.flatnonzero(away > away.max() - 0.04).tolist():
            shift = WEIGHT_SHIFT_S * min(away[1 - foot] / abs(legs.stance[0, 1]), 1.5)
            lift = max(max(shift, rising) * (1.0 - self._speed / WALKING_SPEED), SHORTEST_S)
            openings.append(_Opening([Swing(foot, lift, lift + 2.0 * self._step - self._stance)]))
        return openings

    def _from_one_foot(self, swinging: int) -> _Opening:
        """Land the swinging foot in time for the other to lift, as nearly as it can."""
        land, stance_left = self._swing_left[swinging], self._stance_left[1 - swinging]
        if self._speed <= WALKING_SPEED:
            return _Opening([Swing(swinging, 0.0, land)])
        overlap = self._stance - self._step
        on_time = min(stance_left, self._stance) - overlap
        land = min(max(on_time, 0.85 * land), 1.3 * land)
        swings = [Swing(swinging, 0.0, land)]
        if stance_left < land + overlap:
            # The foot on the floor would be left behind, so it lifts early.
            swings.append(Swing(1 - swinging, stance_left, land + self._step))
        return _Opening(swings)

    def _from_flight(self) -> _Opening:
        """Land when the root has fallen: a runner on the leading foot, and a jumper on both."""
        state, legs, swing_left = self._state, self._legs, self._swing_left
        climb, drop = state.root_rate[Z], max(state.root[Z] - legs.root_height, 0.0)
        fall = (climb + math.sqrt(climb**2 + 2.0 * GRAVITY * drop)) / GRAVITY
        running = self._speed > 1.0 and np.ptp(self._ahead) > 0.2 * legs.reach
        foot = int(self._ahead.argmax() if running else swing_left[1] < swing_left[0] - 1e-6)
        first = Swing(foot, 0.0, max(fall, 0.6 * swing_left[foot], SHORTEST_S))
        if running:
            return _Opening([first, Swing(1 - foot, 0.0, first.land + self._step)])
        second = Swing(1 - foot, 0.0, max(first.land, 0.8 * swing_left[1 - foot]))
        return _Opening([first, second], min(LANDING_PAUSE_S, 0.6 * self._stance))


def _planted(state: Boundary, speed: float) -> NDArray[np.bool_]:
    """Return whether each foot (2,) is on the floor. Captured feet slip, so they may move."""
    low = state.clearance < CONTACT_HEIGHT
    foot_speed = np.linalg.norm(state.feet_rate[:, XYZ], axis=1)
    planted = low & (foot_speed < 0.5 + 0.3 * speed)
    if not planted.any() and abs(state.root_rate[Z]) < 0.7:
        slowest = np.where(state.clearance < 2.0 * CONTACT_HEIGHT, foot_speed, np.inf).argmin()
        planted[slowest] = state.clearance[slowest] < 2.0 * CONTACT_HEIGHT and speed < 1.5
    return planted
