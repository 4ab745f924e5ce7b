"""Saves each trial's result in the folder of its series, and reads the results back in pairings.

A pairing is one trial of each condition with the same seed. A condition is given by its name, such
as `on`, and `plan.json` lists those names under `arms`.

The folder of a series holds:

    plan.json                   `arms`, the `hypothesis`, `blocks` with each condition's settings
                                and hashes, and the `order`: each trial's block, seed and condition
    trials/NUMBER/verdict.json  a `TrialVerdict`; it is written last, and marks the trial as done
    trials/NUMBER/errors.npz    `joint_mae` and `torso_error_deg` at each frame before a failure,
                                and optionally `joint_errors` (frames, joints) with `joint_names`
    trials/NUMBER/bag           its recording; `cut-N` and `void-N` are earlier attempts
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.evaluation.tracking import FrameErrors
from tendon_wbc.files import Schema, atomic_replace, read_arrays, read_json
from tendon_wbc.signals import Array
from tendon_wbc.trials.plan import PlannedTrial, TrialPlan

VERDICT_FILE, ERRORS_FILE, BAG_FOLDER = "verdict.json", "errors.npz", "bag"
MEASURES = ("joint_mae", "torso_error_deg")
OperatorVerdict = Literal["completed", "fell", "assisted"]
VOID, CUT = "void", "cut"
"""Why an attempt was discarded: the operator voided it, or it was cut short with no verdict."""
VERDICTS = (*get_args(OperatorVerdict), VOID)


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
    compared with the other conditions'.
    """

    number: int
    planned: PlannedTrial
    verdict: TrialVerdict
    traces: dict[str, Array]
    frames: int = 0
    joint_errors: dict[str, float] = field(default_factory=dict)
    """Each joint's mean error in rad, over the frames that every condition of the plan reached.

    It is empty if there are no such frames, or if the trial was stored without its joints' errors.
    """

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
"""The trials of one block and seed, by condition."""


def measures_of(plan: TrialPlan) -> tuple[str, ...]:
    """Return the errors that a series measures. A fixed base has no torso."""
    return MEASURES[:1] if plan.fixed_base else MEASURES


def trial_folder(out: Path, number: int) -> Path:
    return out / "trials" / f"{number:06d}"


def save(folder: Path, verdict: TrialVerdict, errors: FrameErrors) -> None:
    """Write a trial's `MEASURES` and each joint's error at every frame, and then its verdict."""
    with atomic_replace(folder / ERRORS_FILE) as scratch, scratch.open("wb") as stream:
        np.savez(
            stream,
            joint_mae=errors.joint_rad.mean(axis=1).astype(np.float32),
            torso_error_deg=errors.torso_deg.astype(np.float32),
            joint_names=np.array(errors.joints),
            joint_errors=errors.joint_rad.astype(np.float32),
        )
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
    """Return the pairings in which every condition's trial has finished."""
    pairings: dict[tuple[int, int], Pairing] = defaultdict(dict)
    for number, planned in enumerate(plan.order, 1):
        folder = trial_folder(out, number)
        if (folder / VERDICT_FILE).exists():
            verdict = read_json(TrialVerdict, folder / VERDICT_FILE)
            stored = read_arrays(folder / ERRORS_FILE, *MEASURES, optional=())
            errors = {name: stored[name].astype(np.float64) for name in measures_of(plan)}
            pairings[planned.block, planned.seed][planned.arm] = Trial(
                number, planned, verdict, errors
            )
    complete = (pairing for pairing in pairings.values() if len(pairing) == len(plan.arms))
    return [
        {
            condition: _with_joint_errors(trial, out)
            for condition, trial in on_shared_frames(pairing).items()
        }
        for pairing in complete
    ]


def _with_joint_errors(trial: Trial, out: Path) -> Trial:
    """Return the trial with its `joint_errors`. Only their means are kept, to save memory."""
    path = trial_folder(out, trial.number) / ERRORS_FILE
    stored = read_arrays(path, optional=("joint_names", "joint_errors"))
    if len(stored) < 2 or not trial.frames:
        return trial
    names, errors = stored["joint_names"], stored["joint_errors"]
    if names.ndim != 1 or errors.shape != (len(trial.traces["joint_mae"]), len(names)):
        raise InputError(f"{path}: joint_errors must have a value for each frame and joint")
    means = errors[: trial.frames].mean(axis=0, dtype=np.float64)
    return replace(trial, joint_errors=dict(zip(names.tolist(), means.tolist(), strict=True)))


def on_shared_frames(pairing: Pairing) -> Pairing:
    """Return the pairing with its errors limited to the frames that every condition reached.

    Otherwise a condition that falls early would look accurate, for skipping the hard part.
    """
    shared = min(len(errors) for trial in pairing.values() for errors in trial.traces.values())
    return {condition: replace(trial, frames=shared) for condition, trial in pairing.items()}


def select_conditions(pairings: list[Pairing], *conditions: str) -> list[Pairing]:
    """Return the pairings of these conditions, compared as if no other had run."""
    return [
        on_shared_frames({condition: pairing[condition] for condition in conditions})
        for pairing in pairings
    ]


def values(pairings: list[Pairing], condition: str, measure: str) -> Array:
    """Return a condition's value of a measure in each pairing.

    A pairing without compared frames has no error for any condition, so the arrays stay aligned.
    """
    per_trial = [pairing[condition].value(measure) for pairing in pairings]
    return np.array([value for value in per_trial if value is not None])


def completions(pairings: list[Pairing], condition: str) -> tuple[int, int]:
    """Return how many of a condition's trials completed, and how many it has in all."""
    return sum(pairing[condition].verdict.completed for pairing in pairings), len(pairings)


def summarise_condition(pairings: list[Pairing], condition: str) -> Row:
    """Return a condition's counts and mean errors. Each trial counts once, however long."""
    completed, trials = completions(pairings, condition)
    row: Row = {"trials": trials, "completed": completed}
    for measure in MEASURES:
        errors = values(pairings, condition, measure)
        row[measure] = float(errors.mean()) if len(errors) else None
    return row
