"""Runs the trials of an evaluation, in this process or in several."""

import os
from collections.abc import Iterable, Sequence
from functools import cache, partial

from tqdm import tqdm

from tendon_wbc.errors import InputError
from tendon_wbc.parallel import workers
from tendon_wbc.runtime.assembly import Assembly
from tendon_wbc.runtime.settings import Settings
from tendon_wbc_training.tracking.evaluation.clips import Case
from tendon_wbc_training.tracking.evaluation.trial import (
    STARTS,
    Attempt,
    Start,
    attempt,
    load_controller,
)

Trial = tuple[Case, int, Start]
"""A clip, a seed and a start."""


def evaluate(
    controller: Assembly,
    cases: Sequence[Case],
    repeats: int = 1,
    starts: Sequence[Start] = STARTS,
    jobs: int | None = None,
) -> list[Attempt]:
    """Return the outcome of each clip from each start, with `repeats` seeds.

    `controller` is from `load_controller`, and the seeds count up from that of its settings.
    `jobs` is the number of processes, by default one for each core. It changes no result.
    """
    settings = controller.settings
    if not controller.balances:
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
        return collect(_run(controller, trial) for trial in trials)
    with workers(len(trials), jobs) as pool:
        return collect(pool.map(partial(_run_in_worker, settings.model_dump_json()), trials))


def _run(controller: Assembly, trial: Trial) -> Attempt:
    case, seed, start = trial
    return attempt(case, controller.settings.changed(seed=seed), start, controller)


def _run_in_worker(settings_json: str, trial: Trial) -> Attempt:
    return _run(_worker_controller(settings_json), trial)


@cache
def _worker_controller(settings_json: str) -> Assembly:
    """Return the controller of a worker process, which is loaded for its first trial."""
    return load_controller(Settings.model_validate_json(settings_json))
