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
LEAST_LEG_JOINTS, LEAST_ARM_JOINTS = 3, 3


@dataclass(frozen=True)
class LimbPair:
    """A left limb and its mirror image, as their joints from the body outwards.

    `upper`, `middle` and `lower` are places in those lists: hip, knee and ankle, or shoulder, elbow
    and wrist. The right limb mirrors the left when its angles are `signs` times the left's.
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
        linkage.pose(linkage.zero)
        pairs = _mirrored_branches(linkage)
        heights = [linkage.tip(left[-1])[Z] for left, _ in pairs]
        # Feet are the lowest parts, and lie well below the root and the centre of mass.
        lowest = min(linkage.tip(joint)[Z] for joint in range(len(linkage.names)))
        legs, others = [], []
        for (left, right), height in zip(pairs, heights, strict=True):
            if height < 0.8 * lowest < 0.0 and len(left) >= LEAST_LEG_JOINTS:
                legs.append(_limb_pair(linkage, left, right, is_leg=True))
            elif len(left) >= LEAST_ARM_JOINTS:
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


def unit(vectors: Array) -> Array:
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
    """Find the joint that folds a limb in the middle, and those at the ends of its two segments."""
    pivots, axes = linkage.pivots[left], linkage.axes[left]
    inwards, outwards = pivots[0] - pivots, linkage.tip(left[-1]) - pivots
    twist = np.maximum(*(np.abs((unit(way) * axes).sum(axis=1)) for way in (inwards, outwards)))
    folds = np.abs(axes[:, Y]) > ALIGNED_COSINE if is_leg else twist < ALIGNED_COSINE
    shorter_segment = np.minimum(*np.linalg.norm([inwards, outwards], axis=-1))
    middle = 1 + int(np.argmax((shorter_segment * np.where(folds, 1.0, 1e-3))[1:]))
    swings = np.abs((unit(pivots[middle] - pivots) * axes).sum(axis=1)) < ALIGNED_COSINE
    # The joint that rolls the limb outwards, or else the last one that swings it at all.
    upper = int(np.argmax((swings * (np.abs(axes[:, X]) + 0.01 * np.arange(len(left))))[:middle]))
    beyond = [place for place in range(middle + 1, len(left)) if folds[place]]
    signs = np.sign((-axes * MIRROR * linkage.axes[right]).sum(axis=1))
    return LimbPair(left, right, signs, upper, middle, min(beyond, default=len(left) - 1))
