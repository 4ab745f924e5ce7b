"""Saves each trial's result in the folder of its series, and reads the results back in pairings.

An arm is a condition, such as Mapping ON. A pairing is one trial of each arm with the same seed.

The folder of a series holds:

    plan.json                   `arms`, the `hypothesis`, `blocks` with each condition's settings
                                and hashes, and the `order`: each trial's block, seed and condition
    trials/NUMBER/verdict.json  a `TrialVerdict`; it is written last, and marks the trial as done
    trials/NUMBER/errors.npz    `joint_mae` and `torso_error_deg` at each frame before a failure
    trials/NUMBER/bag           its recording; `cut-N` and `void-N` are earlier attempts
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from tendon_wbc.files import Schema, atomic_replace, read_arrays, read_json
from tendon_wbc.signals import Array
from tendon_wbc.trials.plan import PlannedTrial, TrialPlan

VERDICT_FILE, ERRORS_FILE, BAG_FOLDER = "verdict.json", "errors.npz", "bag"
MEASURES = ("joint_mae", "torso_error_deg")
OperatorVerdict = Literal["completed", "fell", "assisted"]
VERDICTS = (*get_args(OperatorVerdict), "void")


class TrialVerdict(Schema):
    """How a trial ended, as `verdict.json` stores it. `voided` counts its discarded attempts."""

    completed: bool
    reason: str | None
    ticks: int
    operator: OperatorVerdict | None = None
    voided: int = 0


@dataclass(frozen=True)
class Trial:
    """One finished trial.

    `traces` has each measure at every frame before a failure. Only the first `frames` of them are
    compared with the other arms'.
    """

    number: int
    planned: PlannedTrial
    verdict: TrialVerdict
    traces: dict[str, Array]
    frames: int = 0

    @property
    def errors(self) -> dict[str, Array]:
        """Each measure at the compared frames."""
        return {measure: trace[: self.frames] for measure, trace in self.traces.items()}

    def value(self, measure: str) -> float | None:
        """Return a measure's mean over the compared frames, if any. `completed` gives 1 or 0."""
        if measure == "completed":
            return float(self.verdict.completed)
        errors = self.errors.get(measure)
        return float(errors.mean()) if errors is not None and len(errors) else None


Row = dict[str, Any]
Pairing = dict[str, Trial]
"""The trials of one block and seed, by arm."""


def measures_of(plan: TrialPlan) -> tuple[str, ...]:
    """Return the errors that a series measures. A fixed base has no torso."""
    return MEASURES[:1] if plan.fixed_base else MEASURES


def trial_folder(out: Path, number: int) -> Path:
    return out / "trials" / f"{number:06d}"


def save(folder: Path, verdict: TrialVerdict, frames: list[tuple[float, float]]) -> None:
    """Write a trial's errors, which are the two `MEASURES` at each frame, and then its verdict."""
    errors = np.array(frames, dtype=np.float32).reshape(-1, 2)
    with atomic_replace(folder / ERRORS_FILE) as scratch, scratch.open("wb") as stream:
        np.savez(stream, joint_mae=errors[:, 0], torso_error_deg=errors[:, 1])
    with atomic_replace(folder / VERDICT_FILE) as scratch:
        scratch.write_text(verdict.model_dump_json(indent=1), "utf-8")


def set_aside(bag: Path, reason: str) -> None:
    """Rename a discarded attempt's bag, if there is one, to the first free `<reason>-<number>`."""
    if not bag.exists():
        return
    number = 1
    while bag.with_name(f"{reason}-{number}").exists():
        number += 1
    bag.rename(bag.with_name(f"{reason}-{number}"))


def read_pairings(plan: TrialPlan, out: Path) -> list[Pairing]:
    """Return the pairings in which every arm's trial has finished."""
    pairings: dict[tuple[int, int], Pairing] = defaultdict(dict)
    for number, slot in enumerate(plan.order, 1):
        folder = trial_folder(out, number)
        if (folder / VERDICT_FILE).exists():
            verdict = read_json(TrialVerdict, folder / VERDICT_FILE)
            stored = read_arrays(folder / ERRORS_FILE, *MEASURES)
            errors = {name: stored[name].astype(np.float64) for name in measures_of(plan)}
            pairings[slot.block, slot.seed][slot.arm] = Trial(number, slot, verdict, errors)
    return [
        on_shared_frames(pairing) for pairing in pairings.values() if len(pairing) == len(plan.arms)
    ]


def on_shared_frames(pairing: Pairing) -> Pairing:
    """Return the pairing with its errors limited to the frames that every arm reached.

    Otherwise an arm that falls early would look accurate, for having skipped the hard part.
    """
    shared = min(len(errors) for trial in pairing.values() for errors in trial.traces.values())
    return {arm: replace(trial, frames=shared) for arm, trial in pairing.items()}


def select_arms(pairings: list[Pairing], *arms: str) -> list[Pairing]:
    """Return the pairings of only these arms, compared as if no other arm had run."""
    return [on_shared_frames({arm: pairing[arm] for arm in arms}) for pairing in pairings]


def values(pairings: list[Pairing], arm: str, measure: str) -> Array:
    """Return an arm's value of a measure in each pairing.

    A pairing without compared frames has no error for any arm, so the arms' arrays stay aligned.
    """
    per_trial = [pairing[arm].value(measure) for pairing in pairings]
    return np.array([value for value in per_trial if value is not None])


def completions(pairings: list[Pairing], arm: str) -> tuple[int, int]:
    """Return the number of an arm's trials that completed, and the number of all its trials."""
    return sum(pairing[arm].verdict.completed for pairing in pairings), len(pairings)


def summarise_arm(pairings: list[Pairing], arm: str) -> Row:
    """Return an arm's counts and mean errors. Each trial counts once, whatever its length."""
    completed, trials = completions(pairings, arm)
    row: Row = {"trials": trials, "completed": completed}
    for measure in MEASURES:
        errors = values(pairings, arm, measure)
        row[measure] = float(errors.mean()) if len(errors) else None
    return row
