"""Finds ranges of excitation in which a robot meets neither itself nor the table that it is on."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tendon_wbc.drafting.tabletop import Tabletop
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.geometry import joints_above, joints_between
from tendon_wbc.robot.self_collision import CLEARANCE_M, BodyPair, SelfCollisionCheck
from tendon_wbc.signals import Array

FIXED_WIDTH_RAD, FLOATING_WIDTH_RAD = 2.0, 1.1
"""The width that a sweep starts with, for a fixed base and for a floating one."""
MIN_WIDTH_RAD = 0.3
CROSSING_S = 0.8
"""A joint must cross its sweep in this time, since excitation travels between poses in 1 s."""
LIMIT_MARGIN_RAD = 0.1
STEP_RAD = 0.05
"""How far one end of a sweep is moved at a time, away from a contact."""
PROBE_RAD = 0.01
"""The step of the finite difference that finds which joint widens a gap."""
POSES = 250
PATH_STEP_RAD = 0.12
FINER_STEPS = 6
"""A path is checked every `PATH_STEP_RAD`. The step with a contact is then split this finely."""
NEIGHBOUR_JOINTS = 2
"""Links that are this few joints apart, and near at rest, are parts of one compound joint."""


def widest_sweeps(limits: Array, default: Array, speed: Array, *, is_fixed: bool) -> Array:
    """Return ranges (2, joints) about the default pose, shifted to lie inside the limits."""
    margin = np.minimum(LIMIT_MARGIN_RAD, (limits[1] - limits[0]) / 8)
    low, high = limits[0] + margin, limits[1] - margin
    width = np.minimum(FIXED_WIDTH_RAD if is_fixed else FLOATING_WIDTH_RAD, high - low)
    width = np.minimum(width, np.maximum(CROSSING_S * speed, MIN_WIDTH_RAD))
    start = np.clip(default - width / 2, low, np.maximum(high - width, low))
    return np.array([start, start + width])


class _Contact(NamedTuple):
    """A pose in which a link comes too near another link (`pair`), or too near the table.

    `joints` are the ids of the joints that change the gap, and `gap` gives it in m for any pose.
    """

    pose: Array
    joints: set[int]
    gap: Callable[[Array], float]
    pair: BodyPair | None = None


class SweepSearch:
    """Narrows a robot's sweeps until random poses in them, and the paths there, are clear.

    Attributes:
        sweep: The ranges (2, joints) so far, in rad.
        may_touch: The neighbouring links that no sweep keeps apart.
        tabletop: The plane that the robot is kept above, if any.
    """

    def __init__(self, robot: Robot) -> None:
        self._robot, self._check = robot, SelfCollisionCheck(robot)
        self._model = model = self._check.model
        self._ids = [model.joint(name).id for name in robot.joints]
        self.sweep = robot.sweep.copy()
        self._may_grow = np.zeros(self.sweep.shape, dtype=bool)
        """Whether each end of each sweep may move outwards."""
        self.may_touch: list[tuple[str, str]] = []
        self._near_at_rest = set(self._check.gaps(robot.default_pos))
        self.tabletop = Tabletop.under(robot)

    def narrow(self) -> None:
        """Narrow `sweep` until each of `POSES` random poses is clear.

        As in an excitation, most joints lie well inside their sweeps. A quarter are at an end.
        """
        rng = np.random.default_rng(0)
        shares = rng.uniform(0.15, 0.85, (POSES, len(self._ids)))
        shares = np.where(rng.random(shares.shape) < 0.25, shares.round(), shares)
        while not self._try_poses(shares):
            self.sweep = self._robot.sweep.copy()

    def _try_poses(self, shares: Array) -> bool:
        """Clear each pose, and return False if the search must begin again.

        A fixed base's sweep first moves away from a contact, and keeps its width. That may spoil
        poses that were clear, so all are then tried again with ends that only move inwards.
        """
        for may_grow in (True, False) if self._robot.is_fixed else (False,):
            self._may_grow[:] = may_grow
            if not all(self._clear_pose(share) for share in shares):
                return False
        return True

    def _clear_pose(self, share: Array) -> bool:
        """Narrow the sweeps until one pose is clear, if it can be.

        `share` (joints,) places each joint in its sweep, from 0 to 1. Return False if a pair of
        links had to be exempted, since the sweeps were then narrowed in vain.
        """
        while contact := self._first_contact(self.sweep[0] + share * np.ptp(self.sweep, axis=0)):
            if not self._step_away(contact):
                return not self._exempt(contact.pair)
        return True

    def _first_contact(self, end: Array) -> _Contact | None:
        """Return the first contact on the straight path from the default pose to `end`, if any.

        Deeper into a contact, the shortest way out may lead through the obstacle.
        """
        clear = self._robot.default_pos
        steps = 1 + int(np.abs(end - clear).max() / PATH_STEP_RAD)
        for pose in np.linspace(clear, end, steps + 1)[1:]:
            if contact := self._contact(pose):
                finer = map(self._contact, np.linspace(clear, pose, FINER_STEPS + 1)[1:-1])
                return next(filter(None, finer), contact)
            clear = pose
        return None

    def _contact(self, pose: Array) -> _Contact | None:
        if pairs := self._check.too_near(pose):
            pair, gaps = pairs[0], self._check.gaps
            joints = joints_between(self._model, pair)
            return _Contact(pose, joints, lambda at: gaps(at).get(pair, CLEARANCE_M), pair)
        if (table := self.tabletop) and (geom := table.geom_too_near(pose)) is not None:
            joints = set(joints_above(table.model, table.model.geom_bodyid[geom]))
            return _Contact(pose, joints, lambda at: table.gaps(at, [geom])[0])
        return None

    def _step_away(self, contact: _Contact) -> bool:
        """Move one end of one sweep away from the contact, and return whether that was possible.

        The joint is the one with the most effect on the gap, weighted by its sweep's spare width.
        """
        spare = np.ptp(self.sweep, axis=0) - MIN_WIDTH_RAD
        effects = np.zeros(len(spare))
        for joint in map(self._ids.index, contact.joints):
            if spare[joint] >= STEP_RAD:
                probe = PROBE_RAD * np.eye(len(spare))[joint]
                widening = contact.gap(contact.pose + probe) - contact.gap(contact.pose - probe)
                effects[joint] = widening * spare[joint]
        joint = int(np.abs(effects).argmax())
        if abs(effects[joint]) < 1e-7:
            return False
        # `near` is the end of the sweep on the contact's side: 0 is the low end, and 1 the high.
        near, far, step = (0, 1, STEP_RAD) if effects[joint] > 0.0 else (1, 0, -STEP_RAD)
        self.sweep[near, joint] += step
        self._may_grow[near, joint] = False
        room = abs(self._robot.limits[far, joint] - self.sweep[far, joint])
        holds_default = step * (self._robot.default_pos[joint] - self.sweep[near, joint]) > 0.0
        if self._may_grow[far, joint] and holds_default and room > LIMIT_MARGIN_RAD + STEP_RAD:
            self.sweep[far, joint] += step
        return True

    def _exempt(self, pair: BodyPair | None) -> bool:
        """Let two links touch if they are neighbours, and return whether they are."""
        if pair is None or pair not in self._near_at_rest:
            return False
        if len(joints_between(self._model, pair)) > NEIGHBOUR_JOINTS:
            return False
        self._check.let_touch(pair)
        self.may_touch.append(self._check.names(pair))
        return True
