"""Intervals, the one test and its power. Intervals are of 95 %, and None where there is none."""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import product

import numpy as np
from scipy import stats

from tendon_wbc.signals import Array

CONFIDENCE, POWER, RESAMPLES, FEWEST_TO_RESAMPLE = 0.95, 0.8, 2000, 20
Interval = tuple[float, float]
Estimate = tuple[float | None, Interval | None]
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


def completion_won_back(baseline: Array, arm: Array, ceiling: Array) -> Estimate:
    """Of paired ones and zeros. The interval is from a Dirichlet over the eight outcomes that a
    pairing can have, each counted half a time more: a bootstrap would know none that it never saw.
    """
    outcomes = np.array(list(product([0, 1], repeat=3)))
    counts = np.bincount((4 * baseline + 2 * arm + ceiling).astype(int), minlength=8)
    draws = stats.dirichlet.rvs(counts + 0.5, RESAMPLES, random_state=0) @ outcomes
    gaps = (draws[:, 1:] - draws[:, :1]).T
    return _won_back(arm - baseline, ceiling - baseline, *gaps)


def error_won_back(baseline: Array, arm: Array, ceiling: Array) -> Estimate:
    """Of paired errors. The interval is a percentile bootstrap of pairings."""
    gain, gap = baseline - arm, baseline - ceiling
    if len(gap) < FEWEST_TO_RESAMPLE:
        return _won_back(gain, gap, np.zeros(1), np.zeros(1))
    gains, gaps = stats.bootstrap(
        (gain, gap),
        lambda a, b, axis: np.stack([a.mean(axis), b.mean(axis)]),
        n_resamples=RESAMPLES,
        batch=100,
        paired=True,
        method="percentile",
        rng=0,
    ).bootstrap_distribution
    return _won_back(gain, gap, gains, gaps)


def _won_back(gain: Array, gap: Array, drawn_gains: Array, drawn_gaps: Array) -> Estimate:
    """There is no share of a loss that is none, and no interval of one that may be none."""
    if gap.sum() <= 0.0:
        return None, None
    share, tail = float(gain.sum() / gap.sum()), 0.5 * (1.0 - CONFIDENCE)
    if np.quantile(drawn_gaps, tail) <= 0.0:
        return share, None
    low, high = np.quantile(drawn_gains / drawn_gaps, [tail, 1.0 - tail])
    return share, (float(low), float(high))


def trials_needed(low: float, high: float, level: float) -> int:
    """For each arm, to tell two rates apart with 80 % power: Fleiss's corrected formula."""
    difference, middle = high - low, 0.5 * (low + high)
    null = stats.norm.ppf(1.0 - level / 2) * math.sqrt(2.0 * middle * (1.0 - middle))
    spread = stats.norm.ppf(POWER) * math.sqrt(low * (1.0 - low) + high * (1.0 - high))
    plain = ((null + spread) / difference) ** 2
    return math.ceil(plain / 4.0 * (1.0 + math.sqrt(1.0 + 4.0 / (plain * difference))) ** 2)
