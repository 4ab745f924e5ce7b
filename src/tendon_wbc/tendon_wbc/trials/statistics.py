"""Intervals, the one test and its power. Intervals are of 95 %, and None where there is none."""

import math
import warnings
from collections.abc import Sequence
from functools import reduce

import numpy as np
from scipy import stats

from tendon_wbc.signals import Array

CONFIDENCE, POWER, RESAMPLES, FEWEST_TO_RESAMPLE = 0.95, 0.8, 2000, 20
Interval = tuple[float, float]
Count = tuple[int, int]
"""Completed, and trials."""


def share_interval(count: Count) -> Interval:
    """Wilson's."""
    low, high = stats.binomtest(*count).proportion_ci(CONFIDENCE, "wilson")
    return float(low), float(high)


def share_difference_interval(baseline: Count, treatment: Count) -> Interval:
    """Newcombe's, from the two Wilson intervals. Paired seeds make it wider than it need be."""
    (a_low, a_high), (b_low, b_high) = share_interval(baseline), share_interval(treatment)
    a, b = baseline[0] / baseline[1], treatment[0] / treatment[1]
    return b - a - math.hypot(b - b_low, a_high - a), b - a + math.hypot(b_high - b, a - a_low)


def mean_interval(values: Array) -> Interval | None:
    """Student's."""
    if len(values) < 2:
        return None
    half = stats.t.ppf(0.5 + CONFIDENCE / 2, len(values) - 1) * stats.sem(values)
    return float(values.mean() - half), float(values.mean() + half)


def stratified_p(blocks: Sequence[tuple[Count, Count]]) -> float:
    """The exact Cochran-Mantel-Haenszel test of each block's (baseline, treatment), two-sided.

    With no difference, the treatment's part of a block's completions is hypergeometric, and the
    statistic is their sum. So a block's difficulty cannot pass for an arm's.
    """
    chances = reduce(
        np.convolve,
        (stats.hypergeom.pmf(np.arange(m + 1), n + m, a + b, m) for (a, n), (b, m) in blocks),
    )
    seen = sum(completed for _, (completed, _) in blocks)
    return min(2.0 * float(min(chances[: seen + 1].sum(), chances[seen:].sum())), 1.0)


def recovered(baseline: Array, arm: Array, ceiling: Array) -> tuple[float | None, Interval | None]:
    """The share of the gap from baseline to ceiling that an arm closes, from paired values.

    The interval is a percentile bootstrap of pairings. It needs many, and a gap clear of zero.
    """
    gain, gap = arm - baseline, ceiling - baseline
    if not gap.sum():
        return None, None
    share = float(gain.sum() / gap.sum())
    clear = mean_interval(gap) if len(gap) >= FEWEST_TO_RESAMPLE else None
    if clear is None or clear[0] <= 0.0 <= clear[1]:
        return share, None
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        low, high = stats.bootstrap(
            (gain, gap),
            lambda a, b, axis: a.sum(axis) / b.sum(axis),
            n_resamples=RESAMPLES,
            batch=100,
            paired=True,
            confidence_level=CONFIDENCE,
            method="percentile",
            rng=0,
        ).confidence_interval
    return share, (float(low), float(high)) if np.isfinite([low, high]).all() else None


def trials_needed(baseline: float, difference: float, level: float) -> int:
    """For each arm, to find a rise in completion with 80 % power: Fleiss's corrected formula.

    Where there is no room for the rise above the baseline, it is one that ends at 100 %.
    """
    high = min(baseline + difference, 1.0)
    low, middle = high - difference, high - difference / 2
    null = stats.norm.ppf(1.0 - level / 2) * math.sqrt(2.0 * middle * (1.0 - middle))
    spread = stats.norm.ppf(POWER) * math.sqrt(low * (1.0 - low) + high * (1.0 - high))
    plain = ((null + spread) / difference) ** 2
    return math.ceil(plain / 4.0 * (1.0 + math.sqrt(1.0 + 4.0 / (plain * difference))) ** 2)
