"""What only the critic sees (equation 15). Vectors are in the anchor's frame."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tendon_wbc import rotation
from tendon_wbc.names import Indices
from tendon_wbc.plant.randomisation import Episode
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import PERIOD_S, Array
from tendon_wbc_training.tracking.task.moment import Moment


class Privileged:
    def __init__(self, robot: Robot, moment: Moment, episode: Episode, to_push: Indices) -> None:
        self.robot, self.episode, self.to_push = robot, episode, to_push
        self.moment, self.now, self.ref = moment, moment.now, moment.ref
        self._anchor_quat_w = self.now.link_quat_w[:, robot.anchor]
        self._to_anchor = rotation.matrix(self._anchor_quat_w)

    def vectors(self, vectors_w: Array) -> Array:
        """Of (robots, n, 3)."""
        return vectors_w @ self._to_anchor

    def places(self, pos_w: Array) -> Array:
        return self.vectors(pos_w - self.now.link_pos_w[:, self.robot.anchor, None])

    def turns(self, quat_w: Array) -> Array:
        """The first two columns of each rotation matrix."""
        relative = rotation.multiply(rotation.inverse(self._anchor_quat_w)[:, None], quat_w)
        return rotation.matrix(relative)[..., :2]


class Term(NamedTuple):
    """`of` and `kind` say what the values are, and so how they look in a mirror."""

    read: Callable[[Privileged], Array]
    of: str
    kind: str


def _feet_errors(p: Privileged) -> Array:
    return p.vectors(p.now.link_pos_w[:, p.robot.feet] - p.moment.aligned_pos_w[:, p.robot.feet])


def _conditions(p: Privileged) -> Array:
    soon = np.minimum(PERIOD_S * p.to_push, 1.0)
    return np.stack([p.episode.friction, p.episode.delay_ticks, soon], axis=1)


PRIVILEGED = {
    "anchor_position_error": Term(
        lambda p: p.places(p.ref.link_pos_w[:, [p.robot.anchor]]), "body", "vector"
    ),
    "anchor_rotation_error": Term(
        lambda p: p.turns(p.ref.link_quat_w[:, [p.robot.anchor]]), "body", "rotation"
    ),
    "link_positions": Term(lambda p: p.places(p.now.link_pos_w), "links", "vector"),
    "link_orientations": Term(lambda p: p.turns(p.now.link_quat_w), "links", "rotation"),
    "base_lin_vel": Term(
        lambda p: p.vectors(p.now.link_lin_vel_w[:, [p.robot.root]]), "body", "vector"
    ),
    "ref_anchor_height": Term(lambda p: p.ref.link_pos_w[:, p.robot.anchor, 2], "body", "scalar"),
    "ref_link_positions": Term(lambda p: p.places(p.moment.aligned_pos_w), "links", "vector"),
    "ref_link_orientations": Term(lambda p: p.turns(p.moment.aligned_quat_w), "links", "rotation"),
    # Not in the paper:
    "feet_heights": Term(lambda p: p.now.link_pos_w[:, p.robot.feet, 2], "feet", "scalar"),
    "feet_errors": Term(_feet_errors, "feet", "vector"),
    "feet_velocities": Term(
        lambda p: p.vectors(p.now.link_lin_vel_w[:, p.robot.feet]), "feet", "vector"
    ),
    "com_velocity": Term(lambda p: p.vectors(p.moment.truth.com_vel_w[:, None]), "body", "vector"),
    "balance_error": Term(lambda p: p.moment.balance_error, "body", "planar"),
    "torso_com": Term(lambda p: p.episode.torso_com, "body", "vector"),
    "conditions": Term(_conditions, "body", "three scalars"),
}
