"""How joints, observations and actions look when left and right change places."""

from dataclasses import dataclass

import mujoco
import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from tendon_wbc.control.observation import JOINT_TERMS, ObservationBuilder
from tendon_wbc.errors import InputError
from tendon_wbc.inference.manifest import ObservationSpec
from tendon_wbc.names import Indices
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array
from tendon_wbc_training.tracking.task.feet import CORNERS
from tendon_wbc_training.tracking.task.privileged import PRIVILEGED

TOLERANCE = 0.01
"""The largest mismatch between a joint or link and its mirror image: m, rad and ratios, summed."""
SIGNS = {
    "scalar": np.array([1.0]),
    "corners": np.ones(CORNERS),
    "planar": np.array([1.0, -1.0]),
    "roll_pitch": np.array([-1.0, 1.0]),
    "vector": np.array([1.0, -1.0, 1.0]),
    "spin": np.array([-1.0, 1.0, -1.0]),
    "rotation": np.array([1.0, -1.0, -1.0, 1.0, 1.0, -1.0]),
}
"""The sign of each component of a quantity after reflection in the x-z plane.

A `spin` is an axial vector, such as an angular velocity. A `rotation` is the first two columns of a
rotation matrix, row by row.
"""
BODY_TERMS = {
    "ref_anchor_lin_vel": ("body", "vector"),
    "ref_anchor_ang_vel": ("body", "spin"),
    "ref_anchor_gravity": ("body", "vector"),
    "ref_root_lin_vel": ("body", "vector"),
    "ref_root_ang_vel": ("body", "spin"),
    "ref_root_height": ("body", "scalar"),
    "ref_root_roll_pitch": ("body", "roll_pitch"),
    "ref_feet_height": ("feet", "scalar"),
    "ref_feet_lift": ("feet", "scalar"),
    "ref_feet_lin_vel": ("feet", "vector"),
    "anchor_orientation_error": ("body", "rotation"),
    "imu_gravity": ("body", "vector"),
    "imu_roll_pitch": ("body", "roll_pitch"),
    "imu_gyro": ("body", "spin"),
}
"""The arguments of `Mirror.of` for each observation term that is not per joint."""


@dataclass(frozen=True)
class Flip:
    """A signed permutation that mirrors a vector: the image of x is sign · x[source]."""

    source: Indices
    sign: Array

    def __call__(self, values: Array) -> Array:
        return self.sign * values[..., self.source]

    def doubled(self, batch: Tensor) -> Tensor:
        """Return a batch (rows, values) followed by its mirror image."""
        return torch.cat([batch, batch[:, self.source] * batch.new_tensor(self.sign)])


def concatenated_flip(flips: list[Flip]) -> Flip:
    """Return the flip of several vectors that are concatenated in this order."""
    starts = np.cumsum([0, *(len(flip.sign) for flip in flips[:-1])])
    sources = [start + flip.source for start, flip in zip(starts, flips, strict=True)]
    return Flip(np.concatenate(sources), np.concatenate([flip.sign for flip in flips]))


class Mirror:
    """A robot's left-right symmetry, as flips of its joints and observations.

    It is found from the model's geometry at the zero pose, so no name needs to say left or right.
    """

    def __init__(self, model: mujoco.MjModel, robot: Robot) -> None:
        data = mujoco.MjData(model)
        data.qpos[:7] = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0]
        mujoco.mj_kinematics(model, data)
        joints = [model.joint(name).id for name in robot.joints]
        pivot, axis = data.xanchor[joints], data.xaxis[joints]
        axis_cosines = (axis * SIGNS["spin"]) @ axis.T
        source = _partners(
            robot, robot.joints, _mirror_distances(pivot) + 1.0 - np.abs(axis_cosines)
        )
        self.joints = Flip(source, np.sign(axis_cosines[np.arange(len(source)), source]))
        mismatch = np.abs(np.sort(self.joints(robot.limits), axis=0) - robot.limits).max(axis=0)
        mismatch += np.abs(self.joints(robot.default_pos) - robot.default_pos)
        for values in (robot.kp, robot.kd, robot.torque, robot.kappa):
            mismatch += np.abs(values[source] / values - 1.0)
        _require_symmetric(robot, robot.joints, mismatch)

        bodies = [model.body(name).id for name in robot.links]
        rotations = data.xmat[bodies].reshape(-1, 3, 3)
        flipped = rotations * np.outer(SIGNS["vector"], SIGNS["vector"])
        rotation_mismatch = np.abs(flipped[:, None] - rotations).max(axis=(2, 3))
        links = _partners(
            robot, robot.links, _mirror_distances(data.xpos[bodies]) + rotation_mismatch
        )
        feet = np.array([robot.feet.index(links[foot]) for foot in robot.feet])
        self._partners = {"body": np.array([0]), "links": links, "feet": feet}

    def observation(self, spec: ObservationSpec, builder: ObservationBuilder) -> Flip:
        """Return the flip of a whole observation, with its history."""
        names = [part for term in spec.terms for part in term.name.split("+")]
        tick = concatenated_flip(
            [self.joints if n in JOINT_TERMS else self.of(*BODY_TERMS[n]) for n in names]
        )
        history = concatenated_flip([tick] * builder.depth)
        # `in_history` is each network input's index in the history, and `in_input` is its inverse.
        in_history = builder.arrange(np.arange(len(history.sign)).reshape(builder.depth, -1))
        in_input = np.zeros_like(history.source)
        in_input[in_history] = np.arange(len(in_history))
        return Flip(in_input[history.source[in_history]], history.sign[in_history])

    def privileged(self, names: list[str]) -> list[Flip]:
        """Return the flips of the parts of these privileged terms, in order."""
        return [self.of(*part) for name in names for part in PRIVILEGED[name].layout]

    def of(self, what: str, kind: str) -> Flip:
        """Return the flip of a quantity. `kind` is a key of `SIGNS`.

        `what` is `body` for a single quantity, or `links` or `feet` for one per link or foot.
        """
        partners, sign = self._partners[what], SIGNS[kind]
        source = partners[:, None] * len(sign) + np.arange(len(sign))
        return Flip(source.ravel(), np.tile(sign, len(partners)))


def _mirror_distances(points: Array) -> Array:
    """Return the distances (n, n) from each point's mirror image to every point, in metres."""
    return np.linalg.norm((points * SIGNS["vector"])[:, None] - points, axis=-1)


def _partners(robot: Robot, names: list[str], mismatch: Array) -> Indices:
    """Return the index of each name's mirror image, given the mismatch (n, n) of every pair."""
    _require_symmetric(robot, names, mismatch.min(axis=1))
    return linear_sum_assignment(mismatch)[1]


def _require_symmetric(robot: Robot, names: list[str], mismatch: Array) -> None:
    if mismatch.max() > TOLERANCE:
        raise InputError(
            f"{names[mismatch.argmax()]} of {robot.name} has no mirror image with the same place, "
            "limits and drive; train it with a recipe that says `mirrored: false`"
        )
