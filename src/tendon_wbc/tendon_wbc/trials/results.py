"""The trials that an experiment's folder holds, paired."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from tendon_wbc.files import Schema, read_arrays, read_json, replaced
from tendon_wbc.signals import Array
from tendon_wbc.trials.plan import PlannedTrial, TrialPlan

VERDICT, ERRORS, BAG = "verdict.json", "errors.npz", "bag"
MEASURES = ("joint_mae", "torso_error_deg")
Judged = Literal["completed", "fell", "assisted"]
VERDICTS = (*get_args(Judged), "void")


class Verdict(Schema):
    completed: bool
    reason: str | None
    ticks: int
    operator: Judged | None = None
    voided: int = 0


@dataclass(frozen=True)
class Trial:
    """`reached` has each measure at each frame before a failure, of which `frames` are compared."""

    number: int
    slot: PlannedTrial
    verdict: Verdict
    reached: dict[str, Array]
    frames: int = 0

    @property
    def errors(self) -> dict[str, Array]:
        return {name: own[: self.frames] for name, own in self.reached.items()}

    def value(self, measure: str) -> float | None:
        """`completed` is a measure too."""
        if measure == "completed":
            return float(self.verdict.completed)
        return float(self.errors[measure].mean()) if len(self.errors[measure]) else None


Row = dict[str, Any]
Pairing = dict[str, Trial]
"""By arm: the trials of one block and seed."""


def trial_folder(out: Path, number: int) -> Path:
    return out / "trials" / f"{number:06d}"


def save(folder: Path, verdict: Verdict, frames: list[tuple[float, float]]) -> None:
    errors = np.array(frames, dtype=np.float32).reshape(-1, 2)
    with replaced(folder / ERRORS) as scratch, scratch.open("wb") as stream:
        np.savez(stream, joint_mae=errors[:, 0], torso_error_deg=errors[:, 1])
    with replaced(folder / VERDICT) as scratch:
        scratch.write_text(verdict.model_dump_json(indent=1), "utf-8")


def set_aside(bag: Path, why: str) -> None:
    if bag.exists():
        bag.rename(next(new for k in count(1) if not (new := bag.with_name(f"{why}-{k}")).exists()))


def read_pairings(plan: TrialPlan, out: Path) -> list[Pairing]:
    """Those that are whole."""
    found: dict[tuple[int, int], Pairing] = defaultdict(dict)
    for number, slot in enumerate(plan.order, 1):
        folder = trial_folder(out, number)
        if (folder / VERDICT).exists():
            verdict = read_json(Verdict, folder / VERDICT)
            stored = read_arrays(folder / ERRORS, *MEASURES)
            errors = {name: stored[name].astype(np.float64) for name in MEASURES}
            found[slot.block, slot.seed][slot.arm] = Trial(number, slot, verdict, errors)
    return [compared(pairing) for pairing in found.values() if len(pairing) == len(plan.arms)]


def compared(pairing: Pairing) -> Pairing:
    """An arm that falls early must not look accurate for having skipped the hard part."""
    shared = min(len(errors) for trial in pairing.values() for errors in trial.reached.values())
    return {arm: replace(trial, frames=shared) for arm, trial in pairing.items()}


def among(pairings: list[Pairing], *arms: str) -> list[Pairing]:
    """As if no other arm had run."""
    return [compared({arm: pairing[arm] for arm in arms}) for pairing in pairings]


def values(pairings: list[Pairing], arm: str, measure: str) -> Array:
    """One a trial. A pairing without frames has none for any arm, so arms stay in step."""
    return np.array([v for pairing in pairings if (v := pairing[arm].value(measure)) is not None])


def completions(pairings: list[Pairing], arm: str) -> tuple[int, int]:
    """Completed, and trials."""
    return sum(pairing[arm].verdict.completed for pairing in pairings), len(pairings)


def tally(pairings: list[Pairing], arm: str) -> Row:
    """The trial is the unit, so each counts once in a mean whatever its length."""
    completed, trials = completions(pairings, arm)
    row = {"trials": trials, "completed": completed}
    errors = {name: values(pairings, arm, name) for name in MEASURES}
    return row | {name: float(own.mean()) if len(own) else None for name, own in errors.items()}
