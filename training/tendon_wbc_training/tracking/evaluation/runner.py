"""Runs the trials of an evaluation, in this process or in several."""

import os
from collections.abc import Iterable, Sequence
from functools import cache, partial
from typing import NamedTuple

from tqdm import tqdm

from tendon_wbc.errors import InputError
from tendon_wbc.parallel import worker_pool
from tendon_wbc.runtime.config import RunConfig
from tendon_wbc.runtime.controller import Controller
from tendon_wbc.runtime.settings import Settings
from tendon_wbc_training.tracking.evaluation.clips import EvaluationClip
from tendon_wbc_training.tracking.evaluation.trial import (
    STARTS,
    Start,
    TrialOutcome,
    run_trial,
    standing_config,
)


class _TrialJob(NamedTuple):
    clip: EvaluationClip
    seed: int
    start: Start


def evaluate(
    config: RunConfig,
    clips: Sequence[EvaluationClip],
    repeats: int = 1,
    starts: Sequence[Start] = STARTS,
    jobs: int | None = None,
) -> list[TrialOutcome]:
    """Return the outcome of each clip from each start, with `repeats` seeds.

    `config` is from `standing_config`, and the seeds count up from that of its settings.
    `jobs` is the number of processes, by default one for each core. It changes no result.
    """
    settings = config.settings
    controller = Controller.build(config)
    if config.robot.is_fixed:
        raise InputError(f"{config.robot.name} has a fixed base; compare with `tendon trials`")
    if config.hangs:
        raise InputError(
            f"{settings.policy}: does not balance, so it could only be evaluated hanging"
        )
    trials = [
        _TrialJob(clip, settings.seed + clip.first_seed + repeat, start)
        for clip in clips
        for repeat in range(repeats)
        for start in starts
    ]
    settings.changed(seed=max(trial.seed for trial in trials))  # This refuses too large a seed.

    def with_progress_bar(outcomes: Iterable[TrialOutcome]) -> list[TrialOutcome]:
        return list(tqdm(outcomes, "trials", len(trials), unit="trial", disable=None))

    process_count = min(jobs or os.cpu_count() or 1, len(trials))
    if process_count == 1:
        return with_progress_bar(_run_trial(settings, controller, trial) for trial in trials)
    with worker_pool(len(trials), jobs) as pool:
        return with_progress_bar(
            pool.map(partial(_run_in_worker, settings.model_dump_json()), trials)
        )


def _run_trial(settings: Settings, controller: Controller, trial: _TrialJob) -> TrialOutcome:
    return run_trial(trial.clip, settings.changed(seed=trial.seed), trial.start, controller)


def _run_in_worker(settings_json: str, trial: _TrialJob) -> TrialOutcome:
    return _run_trial(*_load_in_worker(settings_json), trial)


@cache
def _load_in_worker(settings_json: str) -> tuple[Settings, Controller]:
    """Return the settings and the controller of a worker, which loads them for its first trial."""
    settings = Settings.model_validate_json(settings_json)
    return settings, Controller.build(standing_config(settings))
