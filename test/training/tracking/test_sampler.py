"""Equations 27 to 33 against values worked out by hand."""

import numpy as np
import pytest

from batches import recipe
from tendon_wbc.errors import InputError
from tendon_wbc_training.tracking.task.sampler import Sampler, Sampling

FULL_RAMP_TICKS = 400 * 50


def sampler(ticks=FULL_RAMP_TICKS, **settings):
    """Motions of 2, 3 and 1 bins. U = 1/3 each, D = (1/4, 3/4, 0), N = (1/4, 1/4, 1/2)."""
    made = Sampler(
        Sampling(**{"lead_seconds": 0.0, "failure_cap": 9.0} | settings),
        np.array([101, 151, 30]),
        ["a", "a", "b"],
    )
    made.finished[:], made.failed[:], made.assigned[:] = [8, 4, 0], [2, 3, 0], [15, 15, 3]
    made.ticks = ticks
    return made


def fail(made, motions, frames):
    made.record(np.array(motions, int), np.array(frames, int), np.ones(len(motions), bool))


@pytest.mark.parametrize(("seconds", "rho"), [(0, 0), (100, 0), (200, 0.25), (250, 0.5), (900, 1)])
def test_the_warm_up_and_cosine_ramp(seconds, rho):
    failure, novelty = np.array([0.25, 0.75, 0]), np.array([0.25, 0.25, 0.5])
    expected = (1 - 0.8 * rho) / 3 + 0.5 * rho * failure + 0.3 * rho * novelty
    assert sampler(50 * seconds).motion_probabilities() == pytest.approx(expected)


def test_a_failure_rate_is_capped_at_a_multiple_of_the_mean():
    capped = sampler(failure_cap=1.5, failure_weight=1.0, novelty_weight=0.0)
    assert capped.motion_probabilities() == pytest.approx([1 / 3, 2 / 3, 0])


def test_groups_get_their_share_whatever_happens_within_them():
    within_a = np.array([0.1 + 0.125 + 0.15, 0.1 + 0.375 + 0.15])
    weighed = sampler(groups={"a": 1, "b": 3}).motion_probabilities()
    assert weighed == pytest.approx([*0.25 * within_a, 0.75])
    assert sampler(groups="equal").motion_probabilities() == pytest.approx([*0.5 * within_a, 0.5])
    with pytest.raises(InputError, match="groups a, c, but the motions are in a, b"):
        sampler(groups={"a": 1, "c": 3})


def test_failures_are_averaged_by_bin_over_their_own_motions_episodes():
    made = sampler(alpha=0.5, uniform=0.75)
    fail(made, [1, 0, 1], [50, 1, 150])
    fail(made, [], [])
    made.record(np.array([1]), np.array([60]), np.array([False]))
    assert made.difficulty[1] == pytest.approx([0.25, 0, 0.5])
    assert (made.failed[1], made.finished[1]) == (1.125, 2.25)
    weights = np.array([0.25, 0, 0.5]) / 2.25 + 0.25
    expected = [weights / weights.sum(), [1, 0, 0]]
    assert made.bin_probabilities(np.array([1, 2])) == pytest.approx(np.array(expected))


def test_a_motion_that_has_been_learned_is_no_longer_favoured():
    made = sampler(alpha=0.2, novelty_weight=0.0)
    before = made.motion_probabilities()[1]
    for _ in range(30):
        made.record(np.array([1]), np.array([150]), np.array([False]))
    assert (before > 0.5, made.motion_probabilities()[1] < 0.18) == (True, True)


@pytest.mark.parametrize(("motions", "robots"), [(20, 10), (20, 1000), (500, 10), (500, 1000)])
@pytest.mark.parametrize("name", ["cpu", "paper"])
def test_episodes_start_shortly_before_failures_whatever_the_numbers(name, motions, robots):
    """A tenth of the motions last 10 s and fail at 6.5 s; no others fail."""
    made = Sampler(recipe(name).sampling, np.full(motions, 501), [""] * motions)
    made.ticks, rng = FULL_RAMP_TICKS, np.random.default_rng(0)
    for _ in range(max(30 * motions // robots, 6)):
        motion, start = made.draw(rng, robots)
        failed = (motion % 10 == 0) & (start < 325)
        made.record(motion, np.where(failed, 325, 500), failed)
    motion, start = made.draw(rng, 20_000)
    hard = motion % 10 == 0
    assert hard.mean() == pytest.approx(0.53, abs=0.04)
    assert ((start >= 250) & (start < 300))[hard].mean() > 0.85
    assert np.histogram(start[~hard], 10)[0].min() > 0.08 * (~hard).sum()
    assert made.entropies()[1] < 0.65


def test_the_kernel_favours_the_bins_that_lead_to_a_failure():
    made = sampler(alpha=1.0, uniform=1e-12, kernel_size=2, kernel_decay=0.5)
    fail(made, [1], [75])
    assert made.bin_probabilities(np.array([1]))[0] == pytest.approx([1 / 3, 2 / 3, 0])


def test_uniform_sampling_ignores_all_of_it():
    made = sampler(adaptive=False, alpha=1.0)
    fail(made, [1], [75])
    assert made.motion_probabilities() == pytest.approx([1 / 3] * 3)
    assert made.bin_probabilities(np.array([1]))[0] == pytest.approx([1 / 3] * 3)
    assert made.entropies() == pytest.approx((1, 1))


def test_draws_follow_the_probabilities_and_leave_a_frame_to_step_to():
    made = sampler(alpha=1.0, uniform=0.3)
    fail(made, [1], [75])
    expected = made.motion_probabilities()
    assert made.entropies()[0] == pytest.approx(-expected @ np.log(expected) / np.log(3))
    motions, frames = made.draw(np.random.default_rng(0), 40_000)
    assert np.bincount(motions) / 40_000 == pytest.approx(expected, abs=0.01)
    assert made.assigned - [15, 15, 3] == pytest.approx(np.bincount(motions))
    bins = np.bincount(frames[motions == 1] // 50)
    assert bins / bins.sum() == pytest.approx([1 / 13, 11 / 13, 1 / 13], abs=0.01)
    assert [frames[motions == k].max() for k in range(3)] == [99, 149, 28]
