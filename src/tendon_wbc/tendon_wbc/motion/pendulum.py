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
from tendon_wbc.motion.gait import GRAVITY, Gait, step_and_stance
from tendon_wbc.motion.legs import Legs
from tendon_wbc.motion.poses import HEADING, XY, Z
from tendon_wbc.motion.tracks import ease
from tendon_wbc.signals import PERIOD_S, Array

KNOT_SPACING_S = 0.08
LOADING_S = 0.12
"""The time in which a foot takes up or gives up its share of the weight."""
FOOT_GAP = 0.05
"""The least sideways gap between two feet, in m."""

# Each weight multiplies a residual. That of the pendulum's equation, in m at each tick, has 1.
DOUBLE_SUPPORT_WEIGHT = 0.5
VELOCITY_WEIGHT = 0.08
FOOTHOLD_WEIGHT = 3.0
EXACT_WEIGHT = 1e3

HEIGHT_FREQUENCY = 9.0
"""In rad/s. It sets how stiffly the root keeps its height, and how deep a landing goes."""
FLIGHT_WEIGHT = 3.0
CEILING_WEIGHT = 8.0


@dataclass(frozen=True)
class Stance:
    """One foot's time on the floor, in seconds from the start of the transition."""

    foot: int
    land: float
    lift: float


class Pendulum:
    """The pendulum over one gait.

    Attributes:
        stances: The gait's stances, in the order in which they begin.
        contact: Whether each foot is on the floor at each tick (ticks, 2).
        velocity_b: The root's nominal forward and leftward velocity (ticks, 2), in m/s.
        acceleration_b: Its rate of change (ticks, 2), in m/s².
        speed: Its magnitude (ticks,), in m/s.
    """

    def __init__(self, start: Boundary, end: Boundary, gait: Gait, legs: Legs, time: Array) -> None:
        """`end` has its final heading and its root above the origin. `time` is of every tick."""
        self._start, self._end, self._legs, self._time = start, end, legs, time
        self._spline = Spline(time, KNOT_SPACING_S)
        self.stances = _stances(gait)
        self._land = np.array([stance.land for stance in self.stances])
        self._lift = np.array([stance.lift for stance in self.stances])
        self._foot = np.array([stance.foot for stance in self.stances])
        self._at_start, self._at_end = self._land == 0.0, self._lift == gait.duration

        since = np.where(self._at_start, np.inf, time[:, None] - self._land)
        until = np.where(self._at_end, np.inf, self._lift - time[:, None])
        share = np.clip((np.minimum(since, until) + 1e-6) / LOADING_S, 0.0, 1.0)
        self.contact = (share > 0.0) @ (self._foot[:, None] == np.arange(2))
        share /= np.maximum(share.sum(axis=1, keepdims=True), 1e-12)

        begin, finish = 0.5 * gait.start_pause, gait.duration - 0.5 * gait.end_pause
        linear = np.clip((time - begin) / (finish - begin), 0.0, 1.0)
        progress = (0.8 * linear + 0.2 * ease(linear))[:, None]
        self.velocity_b = start.velocity_b + progress * (end.velocity_b - start.velocity_b)
        self.acceleration_b = np.gradient(self.velocity_b, PERIOD_S, axis=0)
        self.speed = np.hypot(*self.velocity_b.T)
        speeds = np.linspace(0.0, self.speed.max(), 8)
        step, stance = np.array([step_and_stance(speed, legs) for speed in speeds.tolist()]).T
        self._step = np.interp(self.speed, speeds, step)
        self._load = share * np.interp(self.speed, speeds, np.maximum(step / stance, 1.0))[:, None]

    def horizontal(self, heading: Array, balance: Array) -> tuple[Array, Array]:
        """Return the root's path (ticks, 2) and the flat foot's pose (stances, 6) in each stance.

        `heading` (ticks,) and `balance` (ticks, 2) are as in `Boundary`, at every tick.
        """
        start, end, legs, spline = self._start, self._end, self._legs, self._spline
        foot, count, lag = self._foot, len(self.stances), legs.com_height / GRAVITY
        at_start, at_end = self._at_start, self._at_end
        velocity, balance = poses.turned(self.velocity_b, heading), poses.turned(balance, heading)
        middle = np.round(0.5 * (self._land + self._lift) / PERIOD_S + 1e-3).astype(int)

        # A foot lands under its hip at mid-stance, and wider if the robot moves sideways.
        least_width = legs.foot_size[1] + FOOT_GAP
        width = least_width + abs(self.velocity_b[middle, 1]) * self._step[middle]
        offset = legs.stance[foot]
        offset[:, 1] = legs.side[foot] * np.maximum(abs(offset[:, 1]), 0.5 * width)
        offset = poses.turned(offset, heading[middle]) + balance[middle]
        offset -= lag * np.gradient(velocity, PERIOD_S, axis=0)[middle]
        offset[at_start] = start.feet[foot[at_start], XY] - start.root[XY]
        offset[at_end] = end.feet[foot[at_end], XY]
        middle[at_start], middle[at_end] = 0, -1

        # The unknowns are the spline's coefficients and the footholds, from the starting root.
        load = self._load.sum(axis=1, keepdims=True)
        weight = np.where(self.contact.all(axis=1), DOUBLE_SUPPORT_WEIGHT, 1.0)[:, None]
        pendulum = np.hstack([lag * spline.acceleration - load * spline.position, self._load])
        foothold = np.hstack([-spline.position[middle], np.eye(count)])
        ends = np.vstack([spline.position[0], spline.velocity[0], spline.velocity[-1]])
        end_values = np.array([np.zeros(2), start.root_rate[XY], end.root_rate[XY]])
        problem = _LeastSquares(spline.size + count, 2)
        problem.add(pendulum, load * balance, weight)
        problem.add(spline.velocity, velocity, VELOCITY_WEIGHT)
        pinned = at_start | at_end
        problem.add(foothold, offset, np.where(pinned, EXACT_WEIGHT, FOOTHOLD_WEIGHT)[:, None])
        problem.add(ends, end_values, EXACT_WEIGHT)
        solution = problem.solve()

        for _ in range(3):
            rows, gaps = self._crossings(solution[spline.size :], heading[middle], least_width)
            if not rows:
                break
            problem.add(
                np.pad(rows, [(0, 0), (spline.size, 0)]), np.array(gaps), 0.1 * EXACT_WEIGHT
            )
            solution = problem.solve()

        footholds = np.zeros((count, 6))
        footholds[:, XY] = start.root[XY] + solution[spline.size :]
        footholds[:, Z], footholds[:, HEADING] = legs.foot_height, heading[middle]
        footholds[at_start, HEADING] = start.feet[foot[at_start], HEADING]
        footholds[at_end, HEADING] = end.feet[foot[at_end], HEADING]
        return start.root[XY] + spline.position @ solution[: spline.size], footholds

    def vertical(self, nominal: Array, ceiling: Array) -> Array:
        """Return the root's height (ticks,): ballistic in flight, and else near the nominal one.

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

    def _crossings(
        self, footholds: Array, heading: Array, least_width: float
    ) -> tuple[list[Array], list[Array]]:
        """Return equations that part successive footholds which are too close sideways.

        Each is a row over the footholds (stances,) and the difference (2,) that it must equal.
        """
        rows, gaps = [], []
        for first in range(len(footholds) - 1):
            pair = [first, first + 1]
            if self._at_start[pair].all() or self._at_end[pair].all():
                continue
            if self._foot[first] == self._foot[first + 1]:
                continue
            angle, side = heading[pair].mean(), self._legs.side[self._foot[first]]
            outwards = side * np.array([-np.sin(angle), np.cos(angle)])
            gap = footholds[first] - footholds[first + 1]
            if (lacking := least_width - gap @ outwards) > 0.01:
                row = np.zeros(len(footholds))
                row[pair] = 1.0, -1.0
                rows.append(row)
                gaps.append(gap + lacking * outwards)
        return rows, gaps


class _LeastSquares:
    """A linear least-squares problem with several right-hand sides, kept as normal equations."""

    def __init__(self, unknowns: int, columns: int) -> None:
        self._matrix, self._right = np.zeros((unknowns, unknowns)), np.zeros((unknowns, columns))

    def add(self, rows: Array, values: Array, weight: float | Array) -> None:
        """Ask that rows @ x = values. Shorter rows apply to the first unknowns only."""
        rows, size = weight * rows, rows.shape[1]
        self._matrix[:size, :size] += rows.T @ rows
        self._right[:size] += rows.T @ (weight * values)

    def solve(self) -> Array:
        """Return the unknowns (unknowns, columns)."""
        return np.asarray(np.linalg.solve(self._matrix, self._right), dtype=np.float64)


def _stances(gait: Gait) -> list[Stance]:
    """Return the times between the gait's swings, in the order in which they begin."""
    stances = []
    for foot in range(2):
        swings = [swing for swing in gait.swings if swing.foot == foot]
        lands = [0.0, *(swing.land for swing in swings)]
        lifts = [*(swing.lift for swing in swings), gait.duration]
        pairs = zip(lands, lifts, strict=True)
        stances += [Stance(foot, land, lift) for land, lift in pairs if lift > land]
    return sorted(stances, key=lambda stance: (stance.land, stance.lift))
