"""Runs a plan's trials on all cores. Each is on disk once it is whole, so a crash loses none."""

import fcntl
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tqdm import tqdm

from tendon_wbc.errors import InputError
from tendon_wbc.files import atomic_create, atomic_replace
from tendon_wbc.parallel import worker_pool
from tendon_wbc.runtime.config import RunConfig, resolve
from tendon_wbc.runtime.loop import Loop
from tendon_wbc.runtime.run import RunResult
from tendon_wbc.trials.plan import PLAN, TrialCondition, TrialPlan, read_plan, require_unchanged
from tendon_wbc.trials.results import (
    BAG_FOLDER,
    VERDICT_FILE,
    TrialVerdict,
    save,
    set_aside,
    trial_folder,
)

BAG_BYTES_PER_S = 500_000

Played = tuple[RunResult, list[tuple[float, float]]]
"""With the joint and torso error at each frame."""
Play = Callable[[RunConfig], Played]


def in_plain_loop(config: RunConfig) -> Played:
    loop = Loop(config.without_idle_mapper(), keep_frames=True)
    return loop.finish(), loop.run.evaluator.frames


def begin(plan: TrialPlan, out: Path) -> None:
    if plan.bags:
        needed = BAG_BYTES_PER_S * sum(plan.blocks[slot.block].seconds for slot in plan.order)
        free = shutil.disk_usage(next(p for p in out.absolute().parents if p.exists())).free
        if needed > free:
            raise InputError(
                f"{out}: the bags would take about {needed / 1e9:.0f} GB, "
                f"and {free / 1e9:.0f} are free; --no-bags keeps only the results"
            )
    with atomic_create(out) as folder:
        folder.mkdir()
        with atomic_replace(folder / PLAN) as scratch:
            scratch.write_text(plan.model_dump_json(indent=1), "utf-8")


def require_same(plan: TrialPlan, out: Path) -> None:
    stored = read_plan(out)
    for before, now in zip(stored.blocks, plan.blocks, strict=False):
        for name in before.arms.keys() & now.arms.keys():
            if before.arms[name].settings == now.arms[name].settings:
                require_unchanged(before.arms[name], now.arms[name].sha256)
    if stored.versions != plan.versions:
        raise InputError(f"{out}: was begun with {stored.versions}; resume with the same versions")
    if stored != plan:
        raise InputError(f"{out}: was planned with other options; resume with the same ones")


def finish(plan: TrialPlan, out: Path, play: Play = in_plain_loop) -> None:
    """Runs the trials that are not yet done."""
    jobs = [
        (folder, plan.blocks[slot.block].arms[slot.arm], slot.seed, plan.bags)
        for number, slot in enumerate(plan.order, 1)
        if not ((folder := trial_folder(out, number)) / VERDICT_FILE).exists()
    ]
    total = len(plan.order)
    with worker_pool(len(jobs)) as pool:
        runs = pool.map(partial(_run, play), jobs)
        for _ in tqdm(runs, "trials", total, unit="trial", initial=total - len(jobs), disable=None):
            pass


def _run(play: Play, job: tuple[Path, TrialCondition, int, bool]) -> None:
    folder, arm, seed, bags = job
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # A second `--resume` may be at the same trial.
        if (folder / VERDICT_FILE).exists():
            return
        bag = folder / BAG_FOLDER
        set_aside(bag, "cut")
        config = resolve(arm.settings.changed(seed=seed, record=str(bag) if bags else None))
        require_unchanged(arm, config.hashes)
        result, frames = play(config)
        save(
            folder,
            TrialVerdict(completed=result.completed, reason=result.reason, ticks=result.ticks),
            frames,
        )
