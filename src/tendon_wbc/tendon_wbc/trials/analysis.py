"""All that a report says of an experiment, as plain values."""

from collections.abc import Sequence

from tendon_wbc.trials import statistics
from tendon_wbc.trials.plan import Hypothesis, TrialPlan
from tendon_wbc.trials.results import (
    MEASURES,
    VERDICTS,
    Pairing,
    Row,
    among,
    completions,
    tally,
    values,
)

WON_BACK = {
    "completion": ("completed", statistics.completion_won_back),
    "joint_mae": ("joint_mae", statistics.error_won_back),
}


def by_block(plan: TrialPlan, pairings: list[Pairing]) -> dict[int, list[Pairing]]:
    """The blocks that have begun, by their place in the plan."""
    blocks: dict[int, list[Pairing]] = {}
    for pairing in pairings:
        blocks.setdefault(pairing[plan.arms[0]].slot.block, []).append(pairing)
    return blocks


def analyse(plan: TrialPlan, pairings: list[Pairing], differences: Sequence[float]) -> Row:
    """`differences` are the rises in completion, as shares, to find the needed trials for."""
    blocks, hypothesis = by_block(plan, pairings), plan.hypothesis
    done = len(pairings) * len(plan.arms)
    analysis: Row = {
        "simulated": plan.simulated,
        "planned": len(plan.order),
        "trials": done,
        "arms": {arm: describe(pairings, arm) for arm in plan.arms},
        "blocks": [
            {"unit": plan.blocks[block].unit, "motion": plan.blocks[block].motion, "arm": arm}
            | {"frames": sum(len(p[arm].errors[MEASURES[0]]) for p in own) / len(own)}
            | describe(own, arm)
            for block, own in blocks.items()
            for arm in plan.arms
        ],
        "verdicts": {arm: own for arm in plan.arms if (own := _verdicts(pairings, arm))},
        "test": None,
        "differences": [],
        "recovered": [],
        "trials_needed": [],
    }
    if hypothesis:
        if done == len(plan.order):  # Testing again as trials come in would find false differences.
            analysis["test"] = _test(hypothesis, list(blocks.values()))
        baseline = hypothesis.baseline
        others = [arm for arm in plan.arms if arm != baseline]
        analysis["differences"] = [_difference(pairings, baseline, arm) for arm in others]
        rate = analysis["arms"][baseline]["completion"]
        analysis["trials_needed"] = [_needed(rate, size, hypothesis.level) for size in differences]
    if "rigid" in plan.arms:
        analysis["recovered"] = _recovered(plan, blocks)
    return analysis


def describe(pairings: list[Pairing], arm: str) -> Row:
    row, count = tally(pairings, arm), completions(pairings, arm)
    row |= {
        "completion": count[0] / count[1],
        "completion_interval": statistics.share_interval(count),
    }
    for name in MEASURES:
        interval = statistics.mean_interval(values(pairings, arm, name))
        row[f"{name}_interval"] = interval and (max(interval[0], 0.0), interval[1])
    return row


def _verdicts(pairings: list[Pairing], arm: str) -> Row | None:
    own = [pairing[arm].verdict for pairing in pairings]
    counts = {word: sum(verdict.operator == word for verdict in own) for word in VERDICTS}
    return (
        counts | {"void": sum(verdict.voided for verdict in own)} if any(counts.values()) else None
    )


def _test(hypothesis: Hypothesis, blocks: list[list[Pairing]]) -> Row:
    p = statistics.stratified_p(
        [
            (completions(own, hypothesis.baseline), completions(own, hypothesis.treatment))
            for own in blocks
        ]
    )
    return hypothesis.model_dump() | {"p": p, "rejected": p <= hypothesis.level}


def _difference(pairings: list[Pairing], baseline: str, arm: str) -> Row:
    pairings = among(pairings, baseline, arm)
    before, after = completions(pairings, baseline), completions(pairings, arm)
    row: Row = {
        "arm": arm,
        "baseline": baseline,
        "completion": (after[0] - before[0]) / len(pairings),
        "completion_interval": statistics.share_difference_interval(before, after),
    }
    for name in MEASURES:
        change = values(pairings, arm, name) - values(pairings, baseline, name)
        row[name] = float(change.mean()) if len(change) else None
        row[f"{name}_interval"] = statistics.mean_interval(change)
    return row


def _needed(baseline: float, rise: float, level: float) -> Row:
    """Where there is no room for the rise above the baseline, it is one that ends at 100 %."""
    high = min(baseline + rise, 1.0)
    low = high - rise
    return {"from": low, "to": high, "each_arm": statistics.trials_needed(low, high, level)}


def _recovered(plan: TrialPlan, blocks: dict[int, list[Pairing]]) -> list[Row]:
    """On each unit, of what OFF loses against the rigid robot, and of what `feedback` does."""
    units: dict[int, list[Pairing]] = {}
    for block, own in blocks.items():
        units.setdefault(plan.blocks[block].unit, []).extend(own)
    contrasts = [
        (baseline, arm)
        for baseline in ("off", "feedback")
        for arm in plan.arms
        if baseline in plan.arms and arm not in ("off", baseline, "rigid")
    ]
    rows = []
    for unit, own in units.items():
        for baseline, arm in contrasts:
            row: Row = {"unit": unit, "arm": arm, "baseline": baseline}
            triples = among(own, baseline, arm, "rigid")
            for key, (measure, estimate) in WON_BACK.items():
                three = (values(triples, name, measure) for name in (baseline, arm, "rigid"))
                row[key], row[f"{key}_interval"] = estimate(*three)
            rows.append(row)
    return rows
