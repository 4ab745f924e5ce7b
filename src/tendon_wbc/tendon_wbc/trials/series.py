"""Paired trials: every arm meets the same motion, seed and pushes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from tqdm import tqdm

from tendon_wbc.parallel import workers
from tendon_wbc.runtime.assembly import Assembly
from tendon_wbc.runtime.loop import Loop
from tendon_wbc.runtime.run import Result
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.signals import Array


@dataclass(frozen=True)
class Trial:
    """Its errors cover only the frames that every arm of its pairing reached."""

    arm: str
    motion: str
    seed: int
    completed: bool
    reason: str | None
    ticks: int
    compared_frames: int
    joint_mae: float | None
    torso_error_deg: float | None


@dataclass(frozen=True)
class Outcome:
    """One run, with its joint and torso error at each frame."""

    motion: str
    result: Result
    frames: Array


@dataclass(frozen=True)
class Series:
    trials: list[Trial]
    example: Result
    """A run on the plant under test, for what all of them were measured on."""


def arm_settings(settings: Settings, arm: str) -> Settings:
    """The rigid arm is the ceiling: no cables, and nothing to calibrate."""
    if arm != "rigid":
        return settings.model_copy(update={"mapping": arm})
    rigid = {"plant": "rigid", "calibration": None, "mapper": None, "mapping": "off"}
    return settings.model_copy(update=rigid | {"delay_ms": Assembly(settings).plant.delay_ms})


def run_series(settings: Settings, arms: Sequence[str], repeats: int) -> Series:
    """Each motion with the seeds from `settings.seed` on, on all cores."""
    motions = [[name] for name in settings.motion] or [[]]
    by_arm = [arm_settings(settings, arm) for arm in arms]
    for arm in by_arm:
        Loop(Assembly(arm))  # Refuses now what would otherwise be refused in a worker.
    pairings = [(motion, settings.seed + k) for motion in motions for k in range(repeats)]
    jobs = [
        arm.model_copy(update={"motion": motion, "seed": seed})
        for motion, seed in pairings
        for arm in by_arm
    ]
    with workers(len(jobs)) as pool:
        runs = iter(tqdm(pool.map(_run, jobs), "trials", len(jobs), unit="trial", disable=None))
        trials = []
        for _, seed in pairings:
            outcomes = {arm: next(runs) for arm in arms}
            trials += compare(seed, outcomes)
    return Series(trials, outcomes[min(arms, key=lambda arm: arm == "rigid")].result)


def _run(settings: Settings) -> Outcome:
    assembly = Assembly(settings)
    loop = Loop(assembly, keep_frames=True)
    result = loop.finish()
    name = assembly.playlist[0].name if assembly.playlist else "standing"
    return Outcome(name, result, np.array(loop.run.referee.frames))


def compare(seed: int, outcomes: dict[str, Outcome]) -> list[Trial]:
    """An arm that falls early must not look accurate for having skipped the hard part."""
    shared = min(len(outcome.frames) for outcome in outcomes.values())
    trials = []
    for arm, outcome in outcomes.items():
        result = outcome.result
        joint, torso = np.mean(outcome.frames[:shared], axis=0).tolist() if shared else (None, None)
        trials.append(
            Trial(
                arm=arm,
                motion=outcome.motion,
                seed=seed,
                completed=result.completed,
                reason=result.reason,
                ticks=result.ticks,
                compared_frames=shared,
                joint_mae=joint,
                torso_error_deg=torso,
            )
        )
    return trials


def summarise(trials: Sequence[Trial]) -> dict[str, dict[str, Any]]:
    """By arm. The trial is the unit, so each counts once in the mean whatever its length."""

    def mean(values: list[float | None]) -> float | None:
        present = [value for value in values if value is not None]
        return float(np.mean(present)) if present else None

    summary = {}
    for arm in dict.fromkeys(trial.arm for trial in trials):
        own = [trial for trial in trials if trial.arm == arm]
        summary[arm] = {
            "trials": len(own),
            "completed": sum(trial.completed for trial in own),
            "joint_mae": mean([trial.joint_mae for trial in own]),
            "torso_error_deg": mean([trial.torso_error_deg for trial in own]),
        }
    return summary
