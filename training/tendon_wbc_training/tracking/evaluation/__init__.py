"""Evaluation of a tracking policy, clip by clip, through the deployed stages (section 5.1)."""

from tendon_wbc_training.tracking.evaluation.clips import EvaluationClip, select_clips
from tendon_wbc_training.tracking.evaluation.runner import evaluate
from tendon_wbc_training.tracking.evaluation.summary import breakdown
from tendon_wbc_training.tracking.evaluation.trial import (
    STARTS,
    Start,
    TrialFailure,
    TrialOutcome,
    run_trial,
    standing_config,
)

__all__ = [
    "STARTS",
    "EvaluationClip",
    "Start",
    "TrialFailure",
    "TrialOutcome",
    "breakdown",
    "evaluate",
    "run_trial",
    "select_clips",
    "standing_config",
]
