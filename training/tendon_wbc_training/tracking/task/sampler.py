"""Which motion an episode gets, and where in it: equations 27 to 33.

Every statistic is a share of one motion's recent episodes. The sampler's strength therefore does
not depend on the number of robots or of motions.
"""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator
from scipy.special import entr

from tendon_wbc.errors import InputError
from tendon_wbc.files import Schema
from tendon_wbc.names import Indices
from tendon_wbc.signals import PERIOD_S, RATE_HZ, Array, ticks

BIN_FRAMES = RATE_HZ
"""A motion is split into equal bins of at most this many frames, which is one second."""
COUNTS = ("assigned", "finished", "failed", "difficulty")


class Sampling(Schema):
    """The sampler's settings. The defaults are the paper's, but for `alpha` and `lead_seconds`.

    The warm-up and the ramp are in each robot's simulated time. `failure_cap` is a multiple of the
    mean failure rate. `alpha` is the weight of a motion's newest episode, where the paper's 0.001
    is that of a tick. A failure counts for the bin that lies `lead_seconds` before it.

    The cap keeps a few impossible clips from taking over, and the lead starts an episode while
    there is still time to prevent the failure. `adaptive: false` samples uniformly. `groups` is
    `none`, `equal`, or a weight for each of the libraries' groups.
    """

    adaptive: bool = True
    failure_weight: NonNegativeFloat = 0.5
    novelty_weight: NonNegativeFloat = 0.3
    failure_cap: PositiveFloat = 2.0
    warm_up_seconds: NonNegativeFloat = 100.0
    ramp_seconds: PositiveFloat = 300.0
    alpha: float = Field(default=0.1, gt=0.0, le=1.0)
    lead_seconds: float = Field(default=1.0, ge=0.0, le=10.0)
    uniform: PositiveFloat = 0.1
    kernel_size: int = Field(default=1, ge=1, le=20)
    kernel_decay: PositiveFloat = 0.8
    groups: Literal["none", "equal"] | dict[str, PositiveFloat] = "none"

    @model_validator(mode="after")
    def _weights_are_shares(self) -> "Sampling":
        if self.failure_weight + self.novelty_weight > 1.0:
            raise ValueError("failure_weight and novelty_weight must add up to 1 at most")
        return self


class Sampler:
    """Draws motions and starting frames, and learns from how their episodes end.

    `finished`, `failed` and `difficulty` count episodes, failures, and failures in each bin. Each
    episode of a motion discounts that motion's counts by `alpha`.
    """

    def __init__(self, settings: Sampling, frames: Indices, groups: Sequence[str]) -> None:
        """Take each motion's frame count and group. Episodes start at any frame but the last."""
        self._settings = settings
        self._start_counts = frames - 1
        self._bin_counts = np.ceil(self._start_counts / BIN_FRAMES).astype(np.intp)
        self._group, self._group_share = _grouping(settings, groups)
        self.assigned, self.finished, self.failed = np.zeros((3, len(frames)))
        self.difficulty = np.zeros((len(frames), self._bin_counts.max()))
        self.ticks = 0

    def ramp(self) -> float:
        """Return ρ(t), the strength of adaptive sampling, which rises from 0 to 1."""
        s = self._settings
        if not s.adaptive:
            return 0.0
        progress = (self.ticks * PERIOD_S - s.warm_up_seconds) / s.ramp_seconds
        return 0.5 * float(1.0 - np.cos(np.pi * min(max(progress, 0.0), 1.0)))

    def motion_probabilities(self) -> Array:
        """Return each motion's probability (motions,), by equations 27 to 31."""
        s, rho = self._settings, self.ramp()
        rate = self.failed / np.maximum(self.finished, 1.0)
        failure = np.minimum(rate, s.failure_cap * rate.mean())  # (27)
        novelty = 1.0 / np.sqrt(self.assigned + 1.0)  # (28)
        w_f, w_n = rho * s.failure_weight, rho * s.novelty_weight  # (29)
        uniform = self._normalised(np.ones_like(novelty))
        mixed = (
            (1.0 - w_f - w_n) * uniform
            + w_f * self._normalised(failure)
            + w_n * self._normalised(novelty)
        )
        return self._group_share * self._normalised(mixed)  # (30), (31)

    def bin_probabilities(self, motions: Indices) -> Array:
        """Return the probability (motions, bins) of starting in each bin, by equation 33.

        The kernel spreads failures to earlier bins.
        """
        s, bins = self._settings, self._bin_counts[motions, None]
        all_bins = np.arange(self.difficulty.shape[1])
        kernel = s.kernel_decay ** np.arange(s.kernel_size)
        smooth = sum(
            weight * self.difficulty[motions[:, None], np.minimum(all_bins + ahead, bins - 1)]
            for ahead, weight in enumerate(kernel / kernel.sum())
        )
        rates = smooth / np.maximum(self.finished[motions, None], 1.0) if s.adaptive else 0.0
        weights = np.where(all_bins < bins, rates + s.uniform / bins, 0.0)
        return weights / weights.sum(axis=1, keepdims=True)

    def draw(self, rng: Generator, count: int) -> tuple[Indices, Indices]:
        """Return motions, and the frame of each to start at."""
        motions = rng.choice(len(self._bin_counts), count, p=self.motion_probabilities())
        np.add.at(self.assigned, motions, 1.0)
        below = self.bin_probabilities(motions).cumsum(axis=1) < rng.random((count, 1))
        bins = self._bin_counts[motions]
        place = (np.minimum(below.sum(axis=1), bins - 1) + rng.random(count)) / bins
        return motions, (place * self._start_counts[motions]).astype(np.intp)

    def record(self, motions: Indices, frames: Indices, failed: NDArray[np.bool_]) -> None:
        """Count one tick, with the episodes that ended in it and the frame that each reached."""
        self.ticks += 1
        blamed_frames = np.maximum(frames - 1 - ticks(self._settings.lead_seconds), 0)
        bins = blamed_frames * self._bin_counts[motions] // self._start_counts[motions]
        kept = 1.0 - self._settings.alpha
        for motion, blamed_bin, failure in zip(motions, bins, failed, strict=True):
            self.finished[motion] = kept * self.finished[motion] + 1.0
            self.failed[motion] = kept * self.failed[motion] + failure
            self.difficulty[motion] *= kept  # (32)
            self.difficulty[motion, blamed_bin] += failure

    def entropies(self) -> tuple[float, float]:
        """Return the entropy over motions, and the mean entropy within one. Uniform gives 1."""
        motions = self.motion_probabilities()
        within = _entropy(self.bin_probabilities(np.arange(len(motions))), self._bin_counts)
        return float(_entropy(motions, len(motions))), float(motions @ within)

    def state(self) -> dict[str, Any]:
        return {"ticks": self.ticks} | {name: getattr(self, name) for name in COUNTS}

    def restore(self, state: dict[str, Any]) -> None:
        self.ticks = int(state["ticks"])
        for name in COUNTS:
            getattr(self, name)[:] = state[name]

    def _normalised(self, scores: Array) -> Array:
        """Scale scores to a sum of 1 within each group. Scores that are all zero become equal."""
        scores = np.where(np.bincount(self._group, scores)[self._group] > 0.0, scores, 1.0)
        return scores / np.bincount(self._group, scores)[self._group]


def _grouping(settings: Sampling, groups: Sequence[str]) -> tuple[Indices, Array]:
    """Return each motion's group, and the probability of that group."""
    if settings.groups == "none":
        groups = [""] * len(groups)
    names, index = np.unique(groups, return_inverse=True)
    weights = settings.groups if isinstance(settings.groups, dict) else dict.fromkeys(names, 1.0)
    if set(weights) != set(names):
        raise InputError(
            f"the recipe weighs the groups {', '.join(sorted(weights))}, "
            f"but the motions are in {', '.join(names)}"
        )
    shares = np.array([weights[name] for name in names])
    return index, (shares / shares.sum())[index]


def _entropy(probabilities: Array, choices: Any) -> Array:
    """Return the entropy along the last axis, as a share of that of `choices` equal outcomes."""
    nats = entr(probabilities).sum(axis=-1)
    return np.where(choices > 1, nats / np.log(np.maximum(choices, 2)), 1.0)
