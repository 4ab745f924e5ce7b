"""The results of an evaluation: overall, by category and by clip."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from tendon_wbc_training.tracking.evaluation.metrics import FIGURES
from tendon_wbc_training.tracking.evaluation.trial import TrialOutcome


def breakdown(outcomes: Sequence[TrialOutcome]) -> dict[str, Any]:
    """Return the summary of all trials, with that of each category and of each clip within it."""
    by_category = defaultdict(list)
    by_clip = defaultdict(list)
    for trial in outcomes:
        by_category[trial.clip.category].append(trial)
        by_clip[trial.clip].append(trial)
    return summarise(outcomes) | {
        "categories": {name: summarise(trials) for name, trials in by_category.items()},
        "clips": [
            {"clip": clip.name, "category": clip.category} | summarise(trials)
            for clip, trials in by_clip.items()
        ],
    }


def summarise(outcomes: Sequence[TrialOutcome]) -> dict[str, Any]:
    """Return the completion rates, the mean figures and the failures of some trials.

    A trial starts either in its clip's first state or from standing, and `trials` counts those of
    one kind. A result is None if there is no trial of the kind that it is measured on. Each trial
    counts once in a mean, whatever its length.
    """
    from_first_state = [trial for trial in outcomes if trial.start == "first-state"]
    from_standing = [trial for trial in outcomes if trial.start == "standing"]
    summary: dict[str, Any] = {"trials": max(len(from_first_state), len(from_standing))}
    summary["completed"], summary["completion"] = _completion(from_first_state)
    summary["completed_from_standing"], summary["completion_from_standing"] = _completion(
        from_standing
    )
    summary["falls_per_minute"] = _falls_per_minute(from_first_state)
    for name in FIGURES:
        values = [value for trial in outcomes if (value := trial.figures.get(name)) is not None]
        summary[name] = float(np.mean(values)) if values else None
    summary["failures"] = [
        {"clip": trial.clip.name, "seed": trial.seed, "start": trial.start} | asdict(trial.failure)
        for trial in outcomes
        if trial.failure
    ]
    return summary


def _completion(outcomes: Sequence[TrialOutcome]) -> tuple[int | None, float | None]:
    """Return the number and the share of the trials that were completed."""
    if not outcomes:
        return None, None
    completed = sum(1 for trial in outcomes if trial.failure is None)
    return completed, completed / len(outcomes)


def _falls_per_minute(outcomes: Sequence[TrialOutcome]) -> float | None:
    """Return the failures per minute of reference played. A trial ends at its failure."""
    if not outcomes:
        return None
    falls = sum(1 for trial in outcomes if trial.failure is not None)
    return 60.0 * falls / sum(trial.seconds for trial in outcomes)
