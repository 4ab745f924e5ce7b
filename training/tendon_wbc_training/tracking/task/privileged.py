"""What only the critic sees (equation 15). Vectors are in the anchor's frame."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from tendon_wbc.math import quaternion
from tendon_wbc.math.arrays import concatenate, join, split
from tendon_wbc_training.tracking.task.episodes import Episodes
from tendon_wbc_training.tracking.task.reference import PREVIEW_TICKS
from tendon_wbc_training.tracking.task.state import BodyParameters
from tendon_wbc_training.tracking.task.tracking_state import TrackingState
from tendon_wbc_training.tracking.tensors import pick


class PrivilegedInputs:
    """What the privileged terms are read from."""

    def __init__(self, state: TrackingState, preview: Tensor, episodes: Episodes) -> None:
        self.state, self.preview, self.episodes = state, preview, episodes
        self.robot, self.actual, self.ref = state.robot, state.actual, state.ref
        self._anchor_quat_w = split(self.actual.link_quat_w[:, self.robot.anchor, None])

    def vectors(self, vectors_w: Tensor) -> Tensor:
        """Rotate world vectors (robots, n, 3) into the anchor's frame."""
        return join(quaternion.unrotate(self._anchor_quat_w, split(vectors_w)))

    def positions(self, pos_w: Tensor) -> Tensor:
        """Return world positions (robots, n, 3) as seen from the anchor."""
        return self.vectors(pos_w - self.actual.link_pos_w[:, self.robot.anchor, None])

    def orientations(self, quat_w: Tensor) -> Tensor:
        """Return the first two columns of each rotation from the anchor, (robots, n, 6)."""
        relative = quaternion.multiply(quaternion.inverse(self._anchor_quat_w), split(quat_w))
        return join([entry for row in quaternion.matrix(relative) for entry in row[:2]])


class PrivilegedTerm(NamedTuple):
    """One privileged term of the critic's observation.

    `layout` describes its values in order, as arguments of `Mirror.of`, to find their mirror image.
    """

    read: Callable[[PrivilegedInputs], Tensor]
    layout: list[tuple[str, str]]


def _link_errors(p: PrivilegedInputs) -> Tensor:
    return p.vectors(p.actual.link_pos_w - p.state.aligned_pos_w)


def _friction_and_delay(p: PrivilegedInputs) -> Tensor:
    """Return the friction coefficient and the command delay in ticks, (robots, 2)."""
    one_hot = p.episodes.delay
    ticks = (one_hot * torch.arange(one_hot.shape[1], device=one_hot.device)).sum(1, keepdim=True)
    return concatenate([BodyParameters.unpack(p.episodes.body).friction, ticks])


def _conditions(p: PrivilegedInputs) -> Tensor:
    """Return the friction, the delay, and the time to the next push up to 1 s, (robots, 3)."""
    return concatenate([_friction_and_delay(p), p.episodes.seconds_to_push.clamp(max=1.0)])


_SCALAR, _VECTOR, _FEET_VECTORS = [("body", "scalar")], [("body", "vector")], [("feet", "vector")]
_LINK_VECTORS, _LINK_ROTATIONS = [("links", "vector")], [("links", "rotation")]
PRIVILEGED = {
    "anchor_position_error": PrivilegedTerm(
        lambda p: p.positions(p.ref.link_pos_w[:, p.robot.anchor, None]), _VECTOR
    ),
    "anchor_rotation_error": PrivilegedTerm(
        lambda p: p.orientations(p.ref.link_quat_w[:, p.robot.anchor, None]), [("body", "rotation")]
    ),
    "link_positions": PrivilegedTerm(lambda p: p.positions(p.actual.link_pos_w), _LINK_VECTORS),
    "link_orientations": PrivilegedTerm(
        lambda p: p.orientations(p.actual.link_quat_w), _LINK_ROTATIONS
    ),
    "base_lin_vel": PrivilegedTerm(
        lambda p: p.vectors(p.actual.link_lin_vel_w[:, p.robot.root, None]), _VECTOR
    ),
    "ref_anchor_height": PrivilegedTerm(lambda p: p.ref.link_pos_w[:, p.robot.anchor, 2], _SCALAR),
    "ref_link_positions": PrivilegedTerm(
        lambda p: p.positions(p.state.aligned_pos_w), _LINK_VECTORS
    ),
    "ref_link_orientations": PrivilegedTerm(
        lambda p: p.orientations(p.state.aligned_quat_w), _LINK_ROTATIONS
    ),
    # Not in the paper:
    "link_errors": PrivilegedTerm(_link_errors, _LINK_VECTORS),
    "feet_heights": PrivilegedTerm(
        lambda p: pick(p.actual.link_pos_w[..., 2], p.robot.feet), [("feet", "scalar")]
    ),
    "feet_errors": PrivilegedTerm(lambda p: pick(_link_errors(p), p.robot.feet), _FEET_VECTORS),
    "feet_velocities": PrivilegedTerm(
        lambda p: p.vectors(pick(p.actual.link_lin_vel_w, p.robot.feet)), _FEET_VECTORS
    ),
    "com_velocity": PrivilegedTerm(lambda p: p.vectors(p.state.body.com_vel_w[:, None]), _VECTOR),
    "balance_error": PrivilegedTerm(lambda p: p.state.balance_error(), [("body", "planar")]),
    "torso_com": PrivilegedTerm(
        lambda p: BodyParameters.unpack(p.episodes.body).torso_com, _VECTOR
    ),
    "friction_and_delay": PrivilegedTerm(_friction_and_delay, 2 * _SCALAR),
    "conditions": PrivilegedTerm(_conditions, 3 * _SCALAR),
    "ref_preview": PrivilegedTerm(
        lambda p: p.preview, len(PREVIEW_TICKS) * _VECTOR + len(PREVIEW_TICKS) * _FEET_VECTORS
    ),
}
