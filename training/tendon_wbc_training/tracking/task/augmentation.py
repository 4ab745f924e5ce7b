"""Motion augmentation: copies at other speeds, copies with streaming faults, and joined pairs."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator
from pydantic import Field, NonNegativeFloat, NonNegativeInt, field_validator

from tendon_wbc.files import Schema
from tendon_wbc.motion import clip, transitions
from tendon_wbc.motion.clip import FIELDS, Clip
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import RATE_HZ, Frame, ticks
from tendon_wbc_training.motions.trajectory import Resampler

PIECE_TICKS = ticks(1.2)
"""How much of a motion is kept on either side of a transition."""
JOINS_PER_MOTION = 8
TRUE_END_SHARE, STANDING_SHARE, STANDING_S = 0.4, 0.75, (0.3, 2.5)
"""The share of pieces cut at a motion's true start or end, and of joins with a standing pause.

`STANDING_S` is the range of that pause's length.
"""
HOLDS_PER_SECOND, HOLD_TICKS = 1.5, (1, 5)
"""How often a streamed reference freezes, and the range of a freeze's length."""
STREAM_NOISE = {
    "joint_pos": 0.015,
    "joint_vel": 0.4,
    "link_pos_w": 0.003,
    "link_quat_w": 0.004,
    "link_lin_vel_w": 0.06,
    "link_ang_vel_w": 0.15,
}
"""The largest standard deviation of each field of a streamed frame, in SI units."""


class Augmentation(Schema):
    """How many references to add. The shares are of the number of motions that were given.

    `retimed_share` of the motions are added again at a random speed in the range `speed`.
    `streamed_share` are added as a poor connection delivers them: noisy, and held for up to 0.1 s.
    `joins` pairs of pieces are joined by the robot's transitions, at most eight for each motion.
    """

    retimed_share: NonNegativeFloat = Field(default=0.0, le=10.0)
    speed: tuple[float, float] = (0.85, 1.2)
    streamed_share: NonNegativeFloat = Field(default=0.0, le=10.0)
    joins: NonNegativeInt = Field(default=0, le=100_000)

    @field_validator("speed")
    @classmethod
    def _rises(cls, speed: tuple[float, float]) -> tuple[float, float]:
        if not 0.25 <= speed[0] <= speed[1] <= 2.0:
            raise ValueError("must be [low, high], from 0.25 to 2")
        return speed


def augmented(
    settings: Augmentation,
    count: int,
    read: Callable[[int], Clip],
    kinematics: Kinematics,
    rng: Generator,
    ranks: int = 1,
) -> Iterator[tuple[int, Clip]]:
    """Yield new motions, each with the index of the original that it was made from.

    `read` returns one of the `count` original motions. The joins are divided among the `ranks`.
    """

    def draw_motions(how_many: float) -> list[int]:
        return np.resize(rng.permutation(count), math.ceil(how_many)).tolist()

    for number in draw_motions(settings.retimed_share * count):
        yield number, retimed(read(number), rng.uniform(*settings.speed))
    for number in draw_motions(settings.streamed_share * count):
        yield number, streamed(read(number), rng)
    standing = clip.standing(kinematics, kinematics.robot.default_pos)
    joins = min(settings.joins / ranks, JOINS_PER_MOTION * count)
    for first, second in zip(draw_motions(joins), draw_motions(joins), strict=True):
        pieces = [_piece(read(first), rng, last=True), _piece(read(second), rng, last=False)]
        if rng.random() < STANDING_SHARE:
            repeated_frame = np.zeros(ticks(rng.uniform(*STANDING_S)), dtype=np.intp)
            pieces.insert(1, Clip(standing.name, standing[repeated_frame]))
        yield first, transitions.joined(kinematics, pieces)


def retimed(motion: Clip, speed: float) -> Clip:
    """Return the motion played `speed` times as fast, but never shorter than two frames."""
    frames = motion.frames
    resampler = Resampler(len(motion), RATE_HZ * min(speed, len(motion) - 1))
    joint_pos, link_pos_w = resampler.values(frames.joint_pos), resampler.values(frames.link_pos_w)
    link_quat_w = resampler.orientations(frames.link_quat_w)
    return Clip(motion.name, clip.with_velocities(joint_pos, link_pos_w, link_quat_w))


def streamed(motion: Clip, rng: Generator) -> Clip:
    """Return the motion as a poor network delivers it: noisy, and at times held for some ticks.

    After a hold the reference either leaps to the present, or goes on late.
    """
    shown = np.arange(len(motion))
    for start in np.flatnonzero(rng.random(len(motion)) < HOLDS_PER_SECOND / RATE_HZ):
        end = min(int(start + rng.integers(*HOLD_TICKS, endpoint=True)), len(motion) - 1)
        if rng.random() < 0.5:
            shown[end:] -= shown[end] - shown[start]
        shown[start : end + 1] = shown[start]
    frames, level = motion[shown], rng.random()
    noisy = {name: rng.normal(getattr(frames, name), level * STREAM_NOISE[name]) for name in FIELDS}
    noisy["link_quat_w"] /= np.linalg.norm(noisy["link_quat_w"], axis=-1, keepdims=True)
    return Clip(motion.name, Frame(**noisy))


def _piece(motion: Clip, rng: Generator, last: bool) -> Clip:
    """Return `PIECE_TICKS` of the motion: its start (its end if `last`), or a random part."""
    latest = max(len(motion) - PIECE_TICKS, 0)
    start = latest if last else 0
    if rng.random() >= TRUE_END_SHARE:
        start = int(rng.integers(latest, endpoint=True))
    return Clip(motion.name, motion[np.arange(start, min(start + PIECE_TICKS, len(motion)))])
