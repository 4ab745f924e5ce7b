"""Recognises legs and arms by their geometry, so that no name needs to say what a joint is.

The robot is taken to stand upright and face +x with its joints at zero.
"""

from dataclasses import dataclass

import numpy as np

from tendon_wbc.drafting.linkage import Linkage
from tendon_wbc.signals import Array

X, Y, Z = range(3)
MIRROR = np.array([1.0, -1.0, 1.0])
MIRROR_TOLERANCE_M = 0.02
ALIGNED_COSINE = 0.7
"""Two directions count as aligned if their cosine exceeds this, which is within about 45°."""
FOOT_DEPTH_SHARE = 0.8
"""A leg reaches at least this share as far below the root as the robot's lowest part does."""
MIN_LEG_JOINTS, MIN_ARM_JOINTS = 3, 3


@dataclass(frozen=True)
class LimbPair:
    """A left limb and its mirror image, as their joints from the body outwards.

    `upper`, `middle` and `lower` index the hip, knee and ankle in those lists, or the shoulder,
    elbow and wrist. The right limb mirrors the left when its angles are `signs` times the left's.
    """

    left: list[int]
    right: list[int]
    signs: Array
    upper: int
    middle: int
    lower: int

    @property
    def sides(self) -> dict[str, list[int]]:
        return {"left": self.left, "right": self.right}


@dataclass(frozen=True)
class Anatomy:
    """A robot's pairs of legs, and a biped's arms. A robot with a fixed base is given neither."""

    legs: tuple[LimbPair, ...] = ()
    arms: LimbPair | None = None

    @classmethod
    def of(cls, linkage: Linkage) -> "Anatomy":
        """Find the legs, which reach lowest, and a biped's arms, its heaviest other limbs."""
        linkage.set_pose(linkage.zero)
        pairs = _mirrored_branches(linkage)
        heights = [linkage.tip(left[-1])[Z] for left, _ in pairs]
        lowest = min(linkage.tip(joint)[Z] for joint in range(len(linkage.names)))
        legs, others = [], []
        for (left, right), height in zip(pairs, heights, strict=True):
            if lowest < 0.0 and height < FOOT_DEPTH_SHARE * lowest and len(left) >= MIN_LEG_JOINTS:
                legs.append(_limb_pair(linkage, left, right, is_leg=True))
            elif len(left) >= MIN_ARM_JOINTS:
                others.append((left, right))
        if len(legs) != 1 or not others:
            return cls(tuple(legs))
        mass = linkage.model.body_subtreemass[linkage.bodies]
        left, right = max(others, key=lambda pair: mass[pair[0][0]])
        return cls(tuple(legs), _limb_pair(linkage, left, right, is_leg=False))

    @property
    def is_biped(self) -> bool:
        return len(self.legs) == 1

    @property
    def pairs(self) -> list[LimbPair]:
        return [*self.legs, *([self.arms] if self.arms else [])]

    def symmetric(self, values: Array) -> Array:
        """Return values (joints,) in which each joint has the mean of its own and its mirror's."""
        values = values.copy()
        for pair in self.pairs:
            values[pair.left] = values[pair.right] = (values[pair.left] + values[pair.right]) / 2
        return values


def normalised(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def _mirrored_branches(linkage: Linkage) -> list[tuple[list[int], list[int]]]:
    """Return each branch on the left together with its mirror image on the right."""
    pivots, branches = linkage.pivots, linkage.branches()
    return [
        (left, right)
        for left in branches
        for right in branches
        if len(left) == len(right)
        and pivots[left, Y].mean() > MIRROR_TOLERANCE_M
        and np.abs(pivots[left] * MIRROR - pivots[right]).max() < MIRROR_TOLERANCE_M
    ]


def _limb_pair(linkage: Linkage, left: list[int], right: list[int], *, is_leg: bool) -> LimbPair:
    """Return the pair, with the hip, knee and ankle (or shoulder, elbow and wrist) identified."""
    pivots, axes = linkage.pivots[left], linkage.axes[left]
    inwards, outwards = pivots[0] - pivots, linkage.tip(left[-1]) - pivots

    def alignment(directions: Array) -> Array:
        return np.abs((normalised(directions) * axes).sum(axis=1))

    # A leg folds about the y axis. An arm folds at any joint whose axis does not lie along it.
    if is_leg:
        folds = np.abs(axes[:, Y]) > ALIGNED_COSINE
    else:
        folds = np.maximum(alignment(inwards), alignment(outwards)) < ALIGNED_COSINE
    # The knee or elbow is the folding joint that is furthest from both ends of the limb.
    shorter_segment = np.minimum(*np.linalg.norm([inwards, outwards], axis=-1))
    middle = 1 + int(np.argmax((shorter_segment * np.where(folds, 1.0, 1e-3))[1:]))
    # The hip or shoulder is the joint that rolls the limb outwards, or else the last to swing it.
    swings = alignment(pivots[middle] - pivots) < ALIGNED_COSINE
    upper = int(np.argmax((swings * (np.abs(axes[:, X]) + 0.01 * np.arange(len(left))))[:middle]))
    # The ankle or wrist is the next folding joint, or else the last joint.
    lower = next((index for index in range(middle + 1, len(left)) if folds[index]), len(left) - 1)
    # An axis of rotation is a pseudovector, so its mirror image is −MIRROR times it.
    signs = np.sign((-axes * MIRROR * linkage.axes[right]).sum(axis=1))
    return LimbPair(left, right, signs, upper, middle, lower)
