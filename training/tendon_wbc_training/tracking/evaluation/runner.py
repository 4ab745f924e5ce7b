"""Runs the trials of an evaluation, in this process or in several."""

import os
from collections.abc import Iterable, Sequence
from functools import cache, partial

from tqdm import tqdm

from tendon_wbc.errors import InputError
from tendon_wbc.parallel import worker_pool
from tendon_wbc.runtime.config import RunConfig
from tendon_wbc.runtime.controller import Controller
from tendon_wbc.runtime.settings import Settings
from tendon_wbc_training.tracking.evaluation.clips import Case
from tendon_wbc_training.tracking.evaluation.trial import (
    STARTS,
    Attempt,
    Start,
    attempt,
    configure,
)

Trial = tuple[Case, int, Start]
"""A clip, a seed and a start."""


def evaluate(
    config: RunConfig,
    cases: Sequence[Case],
    repeats: int = 1,
    starts: Sequence[Start] = STARTS,
    jobs: int | None = None,
) -> list[Attempt]:
    """Return the outcome of each clip from each start, with `repeats` seeds.

    `config` is from `configure`, and the seeds count up from that of its settings.
    `jobs` is the number of processes, by default one for each core. It changes no result.
    """
    settings, loaded = config.settings, Controller.build(config)
    if config.hangs:
        raise InputError(f"{settings.policy}: does not balance, so it would be judged hanging")
    trials = [
        (case, settings.seed + case.first_seed + repeat, start)
        for case in cases
        for repeat in range(repeats)
        for start in starts
    ]
    settings.changed(seed=max(seed for _, seed, _ in trials))  # Refuses a seed that is too large.

    def collect(attempts: Iterable[Attempt]) -> list[Attempt]:
        return list(tqdm(attempts, "trials", len(trials), unit="trial", disable=None))

    if min(jobs or os.cpu_count() or 1, len(trials)) == 1:
        return collect(_run(settings, loaded, trial) for trial in trials)
    with worker_pool(len(trials), jobs) as pool:
        return collect(pool.map(partial(_run_in_worker, settings.model_dump_json()), trials))


def _run(settings: Settings, loaded: Controller, trial: Trial) -> Attempt:
    case, seed, start = trial
    return attempt(case, settings.changed(seed=seed), start, loaded)


def _run_in_worker(settings_json: str, trial: Trial) -> Attempt:
    return _run(*_load_in_worker(settings_json), trial)


@cache
def _load_in_worker(settings_json: str) -> tuple[Settings, Controller]:
    """Return the settings and the controller of a worker, which loads them for its first trial."""
    settings = Settings.model_validate_json(settings_json)
    return settings, Controller.build(configure(settings))
