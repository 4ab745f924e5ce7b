"""The root's path and the footholds of a transition, from a linear inverted pendulum.

With its centre of mass x at the height h above a foot at p, the robot accelerates by

    x'' = (g / h) n (x - p),

where n is the vertical load on the foot in body weights. This is linear in the path and the
footholds, so one least-squares problem finds both. It yields the sideways sway, the weight shift
before the first step, and footholds that lead or trail the hips to brake or to speed up.
"""

from dataclasses import dataclass

import numpy as np

from tendon_wbc.motion import poses
from tendon_wbc.motion.boundary import Boundary
from tendon_wbc.motion.curves import Spline
from tendon_wbc.motion.gait import Gait, step_and_stance
from tendon_wbc.motion.legs import Legs
from tendon_wbc.motion.poses import HEADING, XY, Z
from tendon_wbc.motion.tracks import ease
from tendon_wbc.names import Indices
from tendon_wbc.signals import GRAVITY, PERIOD_S, Array

KNOT_SPACING_S = 0.08
LOADING_S = 0.12
"""The time in which a foot takes up or gives up its share of the weight."""
FOOT_GAP_M = 0.05
"""The least sideways gap between two feet."""

# The least-squares weights. The residual of the pendulum's equation, in m, has a weight of 1.
DOUBLE_SUPPORT_WEIGHT = 0.5
VELOCITY_WEIGHT = 0.08
FOOTHOLD_WEIGHT = 3.0
EXACT_WEIGHT = 1e3

HEIGHT_FREQUENCY = 9.0
"""The natural frequency of the root's height in rad/s. A lower one gives deeper landings."""
FLIGHT_WEIGHT = 3.0
CEILING_WEIGHT = 8.0
"""The weights, in the height's fit, of free fall in flight and of staying within leg reach."""


@dataclass(frozen=True)
class StancePhase:
    """One foot's time on the floor, in seconds from the start of the transition."""

    foot: int
    land: float
    lift: float


class Pendulum:
    """The linear inverted pendulum over one gait, which gives the root's path and the footholds.

    Attributes:
        stances: The gait's stances, in the order in which they begin.
        contact: Whether each foot is on the floor at each tick (ticks, 2).
        velocity_b: The root's nominal forward and leftward velocity (ticks, 2), in m/s.
        acceleration_b: Its rate of change (ticks, 2), in m/s².
        speed: Its magnitude (ticks,), in m/s.
    """

    def __init__(self, start: Boundary, end: Boundary, gait: Gait, legs: Legs, time: Array) -> None:
        """`end` has its final heading and its root above the origin. `time` is (ticks,), in s."""
        self._start = start
        self._end = end
        self._legs = legs
        self._spline = Spline(time, KNOT_SPACING_S)
        self._min_width = legs.foot_size[1] + FOOT_GAP_M

        self.stances = _stances(gait)
        self._land = np.array([stance.land for stance in self.stances])
        self._lift = np.array([stance.lift for stance in self.stances])
        self._foot = np.array([stance.foot for stance in self.stances])
        self._at_start = self._land == 0.0
        self._at_end = self._lift == gait.duration
        weight_share = self._weight_share(time)
        is_of_foot = self._foot[:, None] == np.arange(2)  # (stances, 2)
        self.contact = (weight_share > 0.0) @ is_of_foot  # Whether any stance of the foot has load.

        self.velocity_b = _nominal_velocity(start, end, gait, time)
        self.acceleration_b = np.gradient(self.velocity_b, PERIOD_S, axis=0)
        self.speed = np.hypot(*self.velocity_b.T)

        # A runner's foot carries more than the body's weight, to make up for the flight.
        speeds = np.linspace(0.0, self.speed.max(), 8)
        step, stance = np.array([step_and_stance(speed, legs) for speed in speeds.tolist()]).T
        total_load = np.interp(self.speed, speeds, np.maximum(step / stance, 1.0))
        self._load = weight_share * total_load[:, None]
        self._step_s: Array = np.asarray(np.interp(self.speed, speeds, step))

    def horizontal(self, heading: Array, support_offset_b: Array) -> tuple[Array, Array]:
        """Return the root's path (ticks, 2) and the flat foot's pose (stances, 6) in each stance.

        `heading` (ticks,) and `support_offset_b` (ticks, 2) are as in `Boundary`, at every tick.
        """
        start, end, spline = self._start, self._end, self._spline
        foot, at_start, at_end = self._foot, self._at_start, self._at_end
        velocity = poses.turned(self.velocity_b, heading)
        support_offset = poses.turned(support_offset_b, heading)

        # Each foothold is placed relative to the root at one tick. That is mid-stance, or the first
        # or last tick for a foot that is on the floor then.
        tick = np.round(0.5 * (self._land + self._lift) / PERIOD_S + 1e-3).astype(int)
        foot_offset = self._nominal_foot_offsets(tick, heading, velocity, support_offset)
        foot_offset[at_start] = start.feet[foot[at_start], XY] - start.root[XY]
        foot_offset[at_end] = end.feet[foot[at_end], XY]
        tick[at_start] = 0
        tick[at_end] = -1

        problem = self._horizontal_problem(velocity, support_offset, tick, foot_offset)
        solution = problem.solve()
        for _ in range(3):  # Footholds that came out too close are pushed apart, and solved again.
            rows, gaps = self._separations(solution[spline.size :], heading[tick])
            if not rows:
                break
            over_footholds = np.pad(rows, [(0, 0), (spline.size, 0)])
            problem.add(over_footholds, np.array(gaps), 0.1 * EXACT_WEIGHT)
            solution = problem.solve()

        footholds = np.zeros((len(self.stances), 6))
        footholds[:, XY] = start.root[XY] + solution[spline.size :]
        footholds[:, Z] = self._legs.foot_height
        footholds[:, HEADING] = heading[tick]
        footholds[at_start, HEADING] = start.feet[foot[at_start], HEADING]
        footholds[at_end, HEADING] = end.feet[foot[at_end], HEADING]
        return start.root[XY] + spline.position @ solution[: spline.size], footholds

    def vertical(self, nominal: Array, ceiling: Array) -> Array:
        """Return the root's height (ticks,): ballistic in flight, and otherwise near `nominal`.

        It stays under the `ceiling` (ticks,), above which a foot would be out of reach.
        """
        start, end, spline = self._start, self._end, self._spline
        flying = ~self.contact.any(axis=1, keepdims=True)
        acceleration = GRAVITY * (self._load.sum(axis=1, keepdims=True) - 1.0)
        ends = np.vstack([spline.position[[0, -1]], spline.velocity[[0, -1]]])
        end_values = np.array([start.root, end.root, start.root_rate, end.root_rate])[:, Z, None]
        problem = _LeastSquares(spline.size, 1)
        weight = np.where(flying, FLIGHT_WEIGHT, 1.0) / HEIGHT_FREQUENCY**2
        problem.add(spline.acceleration, acceleration, weight)
        problem.add(spline.position, np.minimum(nominal, ceiling)[:, None], 1.0 - flying)
        problem.add(ends, end_values, EXACT_WEIGHT)
        height = spline.position @ problem.solve()[:, 0]
        for _ in range(2):
            above = height > ceiling + 0.002
            if not above.any():
                break
            problem.add(spline.position[above], ceiling[above, None], CEILING_WEIGHT)
            height = spline.position @ problem.solve()[:, 0]
        return height

    def _weight_share(self, time: Array) -> Array:
        """Return the share of the weight on each stance (ticks, stances). In flight it is 0."""
        since_landing = np.where(self._at_start, np.inf, time[:, None] - self._land)
        until_lifting = np.where(self._at_end, np.inf, self._lift - time[:, None])
        share = np.clip((np.minimum(since_landing, until_lifting) + 1e-6) / LOADING_S, 0.0, 1.0)
        return share / np.maximum(share.sum(axis=1, keepdims=True), 1e-12)

    def _nominal_foot_offsets(
        self, tick: Indices, heading: Array, velocity: Array, support_offset: Array
    ) -> Array:
        """Return each foothold's preferred offset (stances, 2) from the root at its `tick`.

        A foot lands under its hip, wider if the robot moves sideways, and behind if it speeds up.
        """
        legs = self._legs
        width = self._min_width + abs(self.velocity_b[tick, 1]) * self._step_s[tick]
        offset_b = legs.standing_feet[self._foot]
        offset_b[:, 1] = legs.side[self._foot] * np.maximum(abs(offset_b[:, 1]), 0.5 * width)
        offset = poses.turned(offset_b, heading[tick]) + support_offset[tick]
        acceleration: Array = np.gradient(velocity, PERIOD_S, axis=0)
        return offset - legs.com_height / GRAVITY * acceleration[tick]

    def _horizontal_problem(
        self, velocity: Array, support_offset: Array, tick: Indices, foot_offset: Array
    ) -> "_LeastSquares":
        """Return the problem whose unknowns are the spline's coefficients and then the footholds.

        Both are measured from the starting root. Each foothold should lie at `foot_offset`
        (stances, 2) from where the root is at its `tick` (stances,).
        """
        spline, count = self._spline, len(self.stances)
        problem = _LeastSquares(spline.size + count, 2)

        total_load = self._load.sum(axis=1, keepdims=True)
        h_over_g = self._legs.com_height / GRAVITY
        dynamics = np.hstack(
            [h_over_g * spline.acceleration - total_load * spline.position, self._load]
        )
        weight = np.where(self.contact.all(axis=1), DOUBLE_SUPPORT_WEIGHT, 1.0)[:, None]
        problem.add(dynamics, total_load * support_offset, weight)
        problem.add(spline.velocity, velocity, VELOCITY_WEIGHT)

        foot_from_root = np.hstack([-spline.position[tick], np.eye(count)])
        weight = np.where(self._at_start | self._at_end, EXACT_WEIGHT, FOOTHOLD_WEIGHT)[:, None]
        problem.add(foot_from_root, foot_offset, weight)

        ends = np.vstack([spline.position[0], spline.velocity[0], spline.velocity[-1]])
        end_values = np.array([np.zeros(2), self._start.root_rate[XY], self._end.root_rate[XY]])
        problem.add(ends, end_values, EXACT_WEIGHT)
        return problem

    def _separations(self, footholds: Array, heading: Array) -> tuple[list[Array], list[Array]]:
        """Return equations that separate successive footholds which are too close sideways.

        Each is a row over the footholds (stances,) and the difference (2,) that it must equal.
        """
        rows, gaps = [], []
        for first in range(len(footholds) - 1):
            pair = [first, first + 1]
            if self._at_start[pair].all() or self._at_end[pair].all():
                continue
            if self._foot[first] == self._foot[first + 1]:
                continue
            angle = heading[pair].mean()
            side = self._legs.side[self._foot[first]]
            outwards = side * np.array([-np.sin(angle), np.cos(angle)])
            gap = footholds[first] - footholds[first + 1]
            shortfall = self._min_width - gap @ outwards
            if shortfall > 0.01:
                row = np.zeros(len(footholds))
                row[pair] = 1.0, -1.0
                rows.append(row)
                gaps.append(gap + shortfall * outwards)
        return rows, gaps


class _LeastSquares:
    """A linear least-squares problem with several right-hand sides, kept as normal equations."""

    def __init__(self, unknowns: int, columns: int) -> None:
        self._matrix = np.zeros((unknowns, unknowns))
        self._right_hand_side = np.zeros((unknowns, columns))

    def add(self, rows: Array, values: Array, weight: float | Array) -> None:
        """Ask that rows @ x = values. Shorter rows apply to the first unknowns only."""
        size = rows.shape[1]
        rows = weight * rows
        self._matrix[:size, :size] += rows.T @ rows
        self._right_hand_side[:size] += rows.T @ (weight * values)

    def solve(self) -> Array:
        """Return the unknowns (unknowns, columns)."""
        return np.asarray(np.linalg.solve(self._matrix, self._right_hand_side), dtype=np.float64)


def _nominal_velocity(start: Boundary, end: Boundary, gait: Gait, time: Array) -> Array:
    """Return the root's velocity (ticks, 2), which changes nearly evenly while the feet step."""
    begin = 0.5 * gait.start_pause
    finish = gait.duration - 0.5 * gait.end_pause
    linear = np.clip((time - begin) / (finish - begin), 0.0, 1.0)
    progress = (0.8 * linear + 0.2 * ease(linear))[:, None]
    return start.velocity_b + progress * (end.velocity_b - start.velocity_b)


def _stances(gait: Gait) -> list[StancePhase]:
    """Return the times between the gait's swings, in the order in which they begin."""
    stances = []
    for foot in range(2):
        swings = [swing for swing in gait.swings if swing.foot == foot]
        lands = [0.0, *(swing.land for swing in swings)]
        lifts = [*(swing.lift for swing in swings), gait.duration]
        pairs = zip(lands, lifts, strict=True)
        stances += [StancePhase(foot, land, lift) for land, lift in pairs if lift > land]
    return sorted(stances, key=lambda stance: (stance.land, stance.lift))
