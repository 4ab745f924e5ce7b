"""Computes all that a report says of a series of trials, as plain values.

A block is one motion on one unit. A pairing is a set of trials with the same block and seed, one
for each condition. The keys `arm` and `arms` hold the names of conditions, such as `off`.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from tendon_wbc.trials import statistics
from tendon_wbc.trials.plan import JOINT_ERROR_TEST, Hypothesis, TrialPlan
from tendon_wbc.trials.results import (
    MEASURES,
    VERDICTS,
    VOID,
    Pairing,
    Row,
    completions,
    select_conditions,
    summarise_condition,
    values,
)

WON_BACK = {
    "completion": ("completed", statistics.completion_won_back),
    "joint_mae": ("joint_mae", statistics.error_won_back),
}
"""The measure and the estimator behind each key of a row of `recovered`."""


def by_block(plan: TrialPlan, pairings: list[Pairing]) -> dict[int, list[Pairing]]:
    """Return the pairings of each block that has begun, by the block's index in the plan."""
    blocks: dict[int, list[Pairing]] = {}
    for pairing in pairings:
        blocks.setdefault(pairing[plan.arms[0]].planned.block, []).append(pairing)
    return blocks


def analyse(plan: TrialPlan, pairings: list[Pairing], differences: Sequence[float]) -> Row:
    """Return the analysis of a series, finished or not, with the keys that `--json` prints.

    `differences` are the rises in completion, as shares, for which to find the trials needed.
    """
    blocks = by_block(plan, pairings)
    verdicts = {condition: _count_verdicts(pairings, condition) for condition in plan.arms}
    finished_trials = len(pairings) * len(plan.arms)
    analysis: Row = {
        "simulated": plan.simulated,
        "fixed_base": plan.fixed_base,
        "planned": len(plan.order),
        "trials": finished_trials,
        "arms": {condition: describe(pairings, condition) for condition in plan.arms},
        "blocks": [
            _describe_block(plan, block, block_pairings, condition)
            for block, block_pairings in blocks.items()
            for condition in plan.arms
        ],
        "verdicts": {condition: counts for condition, counts in verdicts.items() if counts},
        "joints": _joint_errors(plan, pairings),
        "joint_pairings": sum(map(_has_joint_errors, pairings)),
        "failures": _count_failures(plan, pairings),
        "test": None,
        "differences": [],
        "recovered": [],
        "trials_needed": [],
    }
    if hypothesis := plan.hypothesis:
        tests_error = hypothesis.test == JOINT_ERROR_TEST
        # Testing again as trials come in would find false differences.
        if finished_trials == len(plan.order):
            test = _test_joint_error if tests_error else _test_completion
            analysis["test"] = test(hypothesis, list(blocks.values()))
        baseline = hypothesis.baseline
        others = [condition for condition in plan.arms if condition != baseline]
        analysis["differences"] = [
            _difference(pairings, baseline, condition) for condition in others
        ]
        if not tests_error:
            rate = analysis["arms"][baseline]["completion"]
            analysis["trials_needed"] = [
                _trials_needed(rate, rise, hypothesis.level) for rise in differences
            ]
    if "rigid" in plan.arms:
        analysis["recovered"] = _recovered(plan, blocks)
    return analysis


def describe(pairings: list[Pairing], condition: str) -> Row:
    """Return a condition's counts, completion rate and mean errors, with their intervals."""
    row = summarise_condition(pairings, condition)
    completed, trials = completions(pairings, condition)
    row["completion"] = completed / trials
    row["completion_interval"] = statistics.share_interval((completed, trials))
    for measure in MEASURES:
        interval = statistics.mean_interval(values(pairings, condition, measure))
        if interval:
            low, high = interval
            interval = max(low, 0.0), high
        row[f"{measure}_interval"] = interval
    return row


def _describe_block(plan: TrialPlan, block: int, pairings: list[Pairing], condition: str) -> Row:
    frames = [len(pairing[condition].errors[MEASURES[0]]) for pairing in pairings]
    return {
        "unit": plan.blocks[block].unit,
        "motion": plan.blocks[block].motion,
        "arm": condition,
        "frames": sum(frames) / len(frames),
        **describe(pairings, condition),
    }


def _has_joint_errors(pairing: Pairing) -> bool:
    return all(trial.joint_errors for trial in pairing.values())


def _joint_errors(plan: TrialPlan, pairings: list[Pairing]) -> dict[str, dict[str, float]]:
    """Return the mean error in rad by joint and condition, over the pairings that stored it."""
    errors: dict[str, dict[str, list[float]]] = {}
    for pairing in filter(_has_joint_errors, pairings):
        for condition in plan.arms:
            for joint, error in pairing[condition].joint_errors.items():
                errors.setdefault(joint, {}).setdefault(condition, []).append(error)
    return {
        joint: {
            condition: float(np.mean(per_trial)) for condition, per_trial in by_condition.items()
        }
        for joint, by_condition in errors.items()
    }


def _count_failures(plan: TrialPlan, pairings: list[Pairing]) -> dict[str, dict[str, int]]:
    """Return the number of failed trials by cause and condition, the commonest cause first."""
    failures = [
        (trial.verdict.reason or "no cause was recorded", condition)
        for pairing in pairings
        for condition, trial in pairing.items()
        if not trial.verdict.completed
    ]
    counts, causes = Counter(failures), Counter(cause for cause, _ in failures)
    return {
        cause: {condition: counts[cause, condition] for condition in plan.arms}
        for cause, _ in causes.most_common()
    }


def _count_verdicts(pairings: list[Pairing], condition: str) -> Row | None:
    """Return how often the operator gave each verdict, or None if no operator judged."""
    verdicts = [pairing[condition].verdict for pairing in pairings]
    counts = {word: sum(verdict.operator == word for verdict in verdicts) for word in VERDICTS}
    if not any(counts.values()):
        return None
    return counts | {VOID: sum(verdict.voided for verdict in verdicts)}


def _test_joint_error(hypothesis: Hypothesis, blocks: list[list[Pairing]]) -> Row:
    """Return the paired test, on the frames that both of its conditions reached."""
    conditions = hypothesis.baseline, hypothesis.treatment
    pairings = select_conditions([pairing for block in blocks for pairing in block], *conditions)
    baseline, treatment = (values(pairings, condition, "joint_mae") for condition in conditions)
    p = statistics.paired_p(treatment - baseline)
    reduction, interval = statistics.reduction(baseline, treatment)
    return hypothesis.model_dump() | {
        "p": p,
        "rejected": p is not None and p <= hypothesis.level,
        "pairings": len(baseline),
        "baseline_joint_mae": float(baseline.mean()) if len(baseline) else None,
        "treatment_joint_mae": float(treatment.mean()) if len(treatment) else None,
        "reduction": reduction,
        "reduction_interval": interval,
    }


def _test_completion(hypothesis: Hypothesis, blocks: list[list[Pairing]]) -> Row:
    p = statistics.stratified_p(
        [
            (
                completions(block_pairings, hypothesis.baseline),
                completions(block_pairings, hypothesis.treatment),
            )
            for block_pairings in blocks
        ]
    )
    return hypothesis.model_dump() | {"p": p, "rejected": p <= hypothesis.level}


def _difference(pairings: list[Pairing], baseline: str, condition: str) -> Row:
    """Return a condition's completion rate and errors minus the baseline's, with intervals."""
    pairings = select_conditions(pairings, baseline, condition)
    baseline_count = completions(pairings, baseline)
    condition_count = completions(pairings, condition)
    row: Row = {
        "arm": condition,
        "baseline": baseline,
        "completion": (condition_count[0] - baseline_count[0]) / len(pairings),
        "completion_interval": statistics.share_difference_interval(
            baseline_count, condition_count
        ),
    }
    for measure in MEASURES:
        change = values(pairings, condition, measure) - values(pairings, baseline, measure)
        row[measure] = float(change.mean()) if len(change) else None
        row[f"{measure}_interval"] = statistics.mean_interval(change)
    return row


def _trials_needed(baseline: float, rise: float, level: float) -> Row:
    """Return the trials needed to find a rise in completion from the baseline's rate.

    If baseline + rise would exceed 100 %, the rise from 100 % − rise to 100 % is used instead.
    """
    high = min(baseline + rise, 1.0)
    low = high - rise
    return {"from": low, "to": high, "each_arm": statistics.trials_needed(low, high, level)}


def _recovered(plan: TrialPlan, blocks: dict[int, list[Pairing]]) -> list[Row]:
    """Return how much of the gap between a baseline and `rigid` each condition closes, by unit.

    The baselines are OFF and `feedback`, where the plan has those conditions.
    """
    by_unit: dict[int, list[Pairing]] = {}
    for block, pairings in blocks.items():
        by_unit.setdefault(plan.blocks[block].unit, []).extend(pairings)
    contrasts = [
        (baseline, condition)
        for baseline in ("off", "feedback")
        for condition in plan.arms
        if baseline in plan.arms and condition not in ("off", baseline, "rigid")
    ]
    rows = []
    for unit, pairings in by_unit.items():
        for baseline, condition in contrasts:
            row: Row = {"unit": unit, "arm": condition, "baseline": baseline}
            triples = select_conditions(pairings, baseline, condition, "rigid")
            for key, (measure, estimate) in WON_BACK.items():
                row[key], row[f"{key}_interval"] = estimate(
                    values(triples, baseline, measure),
                    values(triples, condition, measure),
                    values(triples, "rigid", measure),
                )
            rows.append(row)
    return rows
