"""Runs a plan's trials on all cores. Each is saved as it ends, so a crash loses no finished one."""

import fcntl
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tqdm import tqdm

from tendon_wbc.errors import InputError
from tendon_wbc.evaluation.tracking import FrameErrors
from tendon_wbc.files import atomic_create, atomic_replace
from tendon_wbc.parallel import worker_pool
from tendon_wbc.runtime.config import RunConfig, resolve
from tendon_wbc.runtime.loop import Loop
from tendon_wbc.runtime.run import RunResult
from tendon_wbc.trials.plan import (
    PLAN_FILE,
    TrialCondition,
    TrialPlan,
    read_plan,
    require_unchanged,
)
from tendon_wbc.trials.results import (
    BAG_FOLDER,
    CUT,
    VERDICT_FILE,
    TrialVerdict,
    save,
    set_aside,
    trial_folder,
)

BAG_BYTES_PER_S = 250_000
"""An estimate of how fast a bag grows, to check beforehand that the disk has room."""

PlayedTrial = tuple[RunResult, FrameErrors]
"""A trial's result, and its errors at each frame."""
TrialPlayer = Callable[[RunConfig], PlayedTrial]
"""Plays one trial, in the plain loop or through the graph."""


@dataclass(frozen=True)
class _TrialJob:
    """What a worker needs to run one trial."""

    folder: Path
    condition: TrialCondition
    seed: int
    records_bag: bool


def play_in_plain_loop(config: RunConfig) -> PlayedTrial:
    loop = Loop(config.without_idle_mapper(), keep_frames=True)
    return loop.run_to_end(), loop.run.evaluator.frames


def create_series(plan: TrialPlan, out: Path) -> None:
    """Create the folder of a new series, with its plan in it."""
    if plan.bags:
        _require_room_for_bags(plan, out)
    with atomic_create(out) as folder:
        folder.mkdir()
        with atomic_replace(folder / PLAN_FILE) as scratch:
            scratch.write_text(plan.model_dump_json(indent=1), "utf-8")


def _require_room_for_bags(plan: TrialPlan, out: Path) -> None:
    needed_bytes = BAG_BYTES_PER_S * sum(plan.blocks[trial.block].seconds for trial in plan.order)
    existing_parent = next(parent for parent in out.absolute().parents if parent.exists())
    free_bytes = shutil.disk_usage(existing_parent).free
    if needed_bytes > free_bytes:
        raise InputError(
            f"{out}: the bags would take about {needed_bytes / 1e9:.0f} GB, "
            f"and {free_bytes / 1e9:.0f} are free; --no-bags keeps only the results"
        )


def require_same_plan(plan: TrialPlan, out: Path) -> None:
    """Refuse to resume the series in `out` with other files, versions or options."""
    stored = read_plan(out)
    for stored_block, block in zip(stored.blocks, plan.blocks, strict=False):
        for name in stored_block.arms.keys() & block.arms.keys():
            if stored_block.arms[name].settings == block.arms[name].settings:
                require_unchanged(stored_block.arms[name], block.arms[name].sha256)
    if stored.versions != plan.versions:
        raise InputError(f"{out}: was begun with {stored.versions}; resume with the same versions")
    if stored != plan:
        raise InputError(f"{out}: was planned with other options; resume with the same ones")


def run_remaining_trials(
    plan: TrialPlan, out: Path, play: TrialPlayer = play_in_plain_loop
) -> None:
    """Run the trials of the series in `out` that have no verdict yet."""
    jobs = []
    for number, trial in enumerate(plan.order, 1):
        folder = trial_folder(out, number)
        if not (folder / VERDICT_FILE).exists():
            condition = plan.blocks[trial.block].arms[trial.arm]
            jobs.append(_TrialJob(folder, condition, trial.seed, plan.bags))
    total = len(plan.order)
    with worker_pool(len(jobs)) as pool:
        runs = pool.map(partial(_run_trial, play), jobs)
        for _ in tqdm(runs, "trials", total, unit="trial", initial=total - len(jobs), disable=None):
            pass


def _run_trial(play: TrialPlayer, job: _TrialJob) -> None:
    job.folder.mkdir(parents=True, exist_ok=True)
    with (job.folder / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # A second `--resume` may be at the same trial.
        if (job.folder / VERDICT_FILE).exists():
            return
        bag = job.folder / BAG_FOLDER
        set_aside(bag, CUT)  # A crash may have left the bag of an unfinished attempt.
        record = str(bag) if job.records_bag else None
        config = resolve(job.condition.settings.changed(seed=job.seed, record=record))
        require_unchanged(job.condition, config.hashes)
        result, frames = play(config)
        verdict = TrialVerdict(completed=result.completed, reason=result.reason, ticks=result.ticks)
        save(job.folder, verdict, frames)
