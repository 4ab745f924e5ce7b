"""The trials' statistics, against published values and simulated experiments."""

import numpy as np
import pytest
from scipy import stats

from tendon_wbc.trials import statistics


def test_the_intervals_of_a_share_and_of_a_difference():
    assert statistics.share_interval((81, 263)) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    difference = statistics.share_difference_interval((48, 80), (56, 70))
    assert difference == pytest.approx((0.0524, 0.3339), abs=1e-4)


def test_the_interval_of_a_mean():
    assert statistics.mean_interval(np.array([1.0, 2, 6])) == pytest.approx(
        3 + 4.3027 * (7 / 3) ** 0.5 * np.array([-1, 1]), abs=1e-3
    )
    assert statistics.mean_interval(np.array([1.0])) is None


def test_the_test_by_hand_and_against_fishers():
    assert statistics.stratified_p([((0, 2), (2, 2))] * 2) == pytest.approx(2 / 36)
    assert statistics.stratified_p([((5, 5), (5, 5))]) == 1
    fisher = stats.fisher_exact([[11, 13], [20, 4]]).pvalue
    assert statistics.stratified_p([((11, 24), (20, 24))]) == pytest.approx(fisher)


def is_rejected(rng, rates, sizes, rise=0.0):
    """Simulate one experiment, and return whether the test finds a difference in it."""
    blocks = [
        ((rng.binomial(n, rate), n), (rng.binomial(m, rate + rise), m))
        for rate, (n, m) in zip(rates, sizes, strict=True)
    ]
    return statistics.stratified_p(blocks) <= 0.05


def test_with_no_true_difference_and_unequal_blocks_at_most_6_percent_are_rejected():
    """The treatment has more trials in the easy blocks, which would fool a pooled test."""
    rng, false_rejections = np.random.default_rng(0), 0
    for _ in range(2000):
        rates = np.sort(rng.uniform(0.2, 0.95, rng.integers(2, 7)))
        sizes = np.sort(rng.integers(3, 80, (len(rates), 2)), axis=0)
        if is_rejected(rng, rates, zip(sizes[::-1, 0], sizes[:, 1], strict=True)):
            false_rejections += 1
    assert 20 < false_rejections <= 120


def test_the_trials_said_to_be_needed_find_the_papers_difference_four_times_in_five():
    needed, rng = statistics.trials_needed(0.68, 0.79, 0.05), np.random.default_rng(0)
    rejections = [is_rejected(rng, [0.68] * 3, [(needed // 3,) * 2] * 3, 0.11) for _ in range(600)]
    assert np.mean(rejections) == pytest.approx(0.8, abs=0.05)


def test_the_share_of_an_error_won_back():
    rng = np.random.default_rng(0)
    ceiling = rng.normal(1, 0.3, 200)
    off, on = ceiling + rng.normal(2, 0.1, 200), ceiling + rng.normal(0.5, 0.1, 200)
    share, (low, high) = statistics.error_won_back(off, on, ceiling)
    assert 0.73 < low < share < high < 0.77
    assert statistics.error_won_back(off[:5], on[:5], ceiling[:5])[1] is None
    assert statistics.error_won_back(off, on, off[::-1] - 1e-3)[1] is None
    assert statistics.error_won_back(ceiling, off, on) == (None, None)


def test_winning_back_all_of_a_few_falls_is_no_certainty():
    off, perfect = np.arange(24) % 2.0, np.ones(24)
    share, (low, high) = statistics.completion_won_back(off, perfect, perfect)
    assert (share, 0.65 < low < 0.8, high > 1) == (1, True, True)
    assert statistics.completion_won_back(perfect, off, off) == (None, None)
