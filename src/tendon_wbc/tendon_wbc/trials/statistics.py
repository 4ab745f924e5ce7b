"""Confidence intervals, the hypothesis tests, and the power of the one on completion.

Every interval is of 95 %, and is None where the data give none.
"""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import product

import numpy as np
from scipy import stats

from tendon_wbc.signals import Array

CONFIDENCE = 0.95
POWER = 0.8
RESAMPLES = 2000
MIN_PAIRINGS_TO_RESAMPLE = 20

Interval = tuple[float, float]
Estimate = tuple[float | None, Interval | None]
"""A value and its interval."""
CompletionCount = tuple[int, int]
"""The number of completed trials, and the number of all trials."""


def share_interval(count: CompletionCount) -> Interval:
    """Return Wilson's interval of the completion rate."""
    low, high = stats.binomtest(*count).proportion_ci(CONFIDENCE, "wilson")
    return float(low), float(high)


def share_difference_interval(baseline: CompletionCount, treatment: CompletionCount) -> Interval:
    """Return Newcombe's interval of the treatment's completion rate less the baseline's.

    It is made from the two Wilson intervals. Paired seeds make it wider than it need be.
    """
    baseline_rate, treatment_rate = baseline[0] / baseline[1], treatment[0] / treatment[1]
    baseline_low, baseline_high = share_interval(baseline)
    treatment_low, treatment_high = share_interval(treatment)
    difference = treatment_rate - baseline_rate
    return (
        difference - math.hypot(treatment_rate - treatment_low, baseline_high - baseline_rate),
        difference + math.hypot(treatment_high - treatment_rate, baseline_rate - baseline_low),
    )


def mean_interval(values: Array) -> Interval | None:
    """Return Student's interval of the mean."""
    if len(values) < 2:
        return None
    half_width = stats.t.ppf(0.5 + CONFIDENCE / 2, len(values) - 1) * stats.sem(values)
    return float(values.mean() - half_width), float(values.mean() + half_width)


def stratified_p(blocks: Sequence[tuple[CompletionCount, CompletionCount]]) -> float:
    """Return the two-sided p of the exact Cochran-Mantel-Haenszel test.

    Each block is (baseline, treatment). With no true difference, the treatment's part of a block's
    completions is hypergeometric, and the statistic is the sum of those parts. So a block's
    difficulty cannot be mistaken for a condition's effect.
    """
    distributions = []
    observed = 0
    for (baseline_completed, baseline_trials), (completed, trials) in blocks:
        distributions.append(
            stats.hypergeom.pmf(
                np.arange(trials + 1),
                baseline_trials + trials,
                baseline_completed + completed,
                trials,
            )
        )
        observed += completed
    probabilities = reduce(np.convolve, distributions)
    tail = min(probabilities[: observed + 1].sum(), probabilities[observed:].sum())
    return min(2.0 * float(tail), 1.0)


def paired_p(differences: Array) -> float | None:
    """Return the two-sided p of the paired t-test, or None if the differences show no spread."""
    if len(differences) < 2 or np.ptp(differences) == 0.0:
        return None
    t = differences.mean() / stats.sem(differences)
    return float(2.0 * stats.t.sf(abs(t), len(differences) - 1))


def reduction(baseline: Array, treatment: Array) -> Estimate:
    """Return how far the treatment's mean error lies below the baseline's, as a share of that.

    Each array has an error for each pairing. The interval is Student's of the paired differences,
    divided by the baseline's mean, so it excludes 0 exactly when `paired_p` is below 5 %.
    """
    if baseline.sum() <= 0.0:
        return None, None
    shares = (baseline - treatment) / baseline.mean()
    return float(shares.mean()), mean_interval(shares)


def completion_won_back(baseline: Array, treatment: Array, ceiling: Array) -> Estimate:
    """Return (treatment − baseline) / (ceiling − baseline) of the completion rates.

    `ceiling` is the best that the treatment could reach: the rigid robot. Each array has a 1 or a 0
    for each pairing. The interval is from a Dirichlet distribution over the eight outcomes that a
    pairing can have, with half a count added to each. A bootstrap would give no weight to an
    outcome that it never saw.
    """
    outcomes = np.array(list(product([0, 1], repeat=3)))
    # Read as a binary number, a pairing's three results give its row in `outcomes`.
    counts = np.bincount((4 * baseline + 2 * treatment + ceiling).astype(int), minlength=8)
    draws = stats.dirichlet.rvs(counts + 0.5, RESAMPLES, random_state=0) @ outcomes
    baseline_rate, treatment_rate, ceiling_rate = draws.T
    gain, gap = treatment - baseline, ceiling - baseline
    return _won_back(gain, gap, treatment_rate - baseline_rate, ceiling_rate - baseline_rate)


def error_won_back(baseline: Array, treatment: Array, ceiling: Array) -> Estimate:
    """Return (baseline − treatment) / (baseline − ceiling) of the mean errors.

    Each array has an error for each pairing. The interval is a percentile bootstrap over pairings.
    """
    gain, gap = baseline - treatment, baseline - ceiling
    if len(gap) < MIN_PAIRINGS_TO_RESAMPLE:
        return _won_back(gain, gap, np.zeros(1), np.zeros(1))  # A gap of zero gives no interval.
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
    """Return the gain as a share of the gap, with an interval from their resampled means.

    There is no share unless the gap is positive, and no interval if the gap's own reaches zero.
    """
    if gap.sum() <= 0.0:
        return None, None
    share = float(gain.sum() / gap.sum())
    tail = 0.5 * (1.0 - CONFIDENCE)
    if np.quantile(drawn_gaps, tail) <= 0.0:
        return share, None
    low, high = np.quantile(drawn_gains / drawn_gaps, [tail, 1.0 - tail])
    return share, (float(low), float(high))


def trials_needed(low: float, high: float, level: float) -> int:
    """Return the trials that each condition needs, to tell two rates apart with 80 % power.

    This is Fleiss's formula, with the correction for continuity.
    """
    difference, mean_rate = high - low, 0.5 * (low + high)
    null_term = stats.norm.ppf(1.0 - level / 2) * math.sqrt(2.0 * mean_rate * (1.0 - mean_rate))
    alternative_term = stats.norm.ppf(POWER) * math.sqrt(low * (1.0 - low) + high * (1.0 - high))
    uncorrected = ((null_term + alternative_term) / difference) ** 2
    return math.ceil(
        uncorrected / 4.0 * (1.0 + math.sqrt(1.0 + 4.0 / (uncorrected * difference))) ** 2
    )
