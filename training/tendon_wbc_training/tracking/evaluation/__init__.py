"""Evaluation of a tracking policy, clip by clip, through the deployed stages (section 5.1)."""

from tendon_wbc_training.tracking.evaluation.clips import Case, cases
from tendon_wbc_training.tracking.evaluation.runner import evaluate
from tendon_wbc_training.tracking.evaluation.summary import breakdown
from tendon_wbc_training.tracking.evaluation.trial import (
    STARTS,
    Attempt,
    Failure,
    Start,
    attempt,
    standing_config,
)

__all__ = [
    "STARTS",
    "Attempt",
    "Case",
    "Failure",
    "Start",
    "attempt",
    "breakdown",
    "cases",
    "evaluate",
    "standing_config",
]
