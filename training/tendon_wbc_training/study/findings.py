"""The study's tables and its plot, from its series of trials."""

import json
from dataclasses import dataclass
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from tendon_wbc import page
from tendon_wbc.page import Section
from tendon_wbc.trials import analysis, wording
from tendon_wbc.trials.figures import OTHER_COLOURS, STOCK_COLOURS
from tendon_wbc.trials.plan import read_plan
from tendon_wbc.trials.results import MEASURES, Pairing, Row, read_pairings
from tendon_wbc_training.study.design import DELAYS_MS, MOTIONS, PLANTS, REFIT_DELAY_MS, UNITS

ARMS = {
    "rigid": "rigid",
    "off": "OFF",
    "feedback": "feedback",
    "paper": "the paper's objective",
    "on": "ON",
}
PAPER_REDUCTIONS = {"joint_mae": (12.1, 14.7, 18.0), "torso_error_deg": (3.2, 36.0, 23.2)}
"""Section 5.3, in %, for MOTIONS."""


@dataclass(frozen=True)
class Series:
    pairings: dict[tuple[int, str], list[Pairing]]
    """By unit and motion."""
    analysis: Row

    def of(self, unit: int | None = None, motion: str | None = None) -> list[Pairing]:
        chosen = [k for k in self.pairings if unit in (None, k[0]) and motion in (None, k[1])]
        return [pairing for key in chosen for pairing in self.pairings[key]]


class Findings:
    def __init__(self, out: Path) -> None:
        self._policy = json.loads((out / "policy.json").read_bytes())
        self._series = {}
        for folder in filter(Path.is_dir, (out / "trials").iterdir()):
            plan = read_plan(folder)
            pairings = read_pairings(plan, folder)
            blocks = analysis.by_block(plan, pairings).items()
            keyed = {(plan.blocks[k].unit, plan.blocks[k].motion): own for k, own in blocks}
            self._series[folder.name] = Series(keyed, analysis.analyse(plan, pairings, []))

    def sections(self) -> list[Section]:
        shared = {own.title: own for own in wording.sections(self._series["main"].analysis)}
        late = wording.sections(self._series[f"delay-{REFIT_DELAY_MS}"].analysis)
        (refit,) = (own for own in late if own.title == "Won back")
        note = "`on` was fitted at the plant's own delay, and `refit` from data with this one."
        return [
            self._arms(),
            shared["Won back"],
            self._harm(),
            Section(f"Won back at {REFIT_DELAY_MS} ms", note, refit.header, refit.rows),
            self._claims(),
        ]

    def severity(self, path: Path) -> None:
        plants = {PLANTS[0]: PLANTS[0], "tendon": "main", PLANTS[1]: PLANTS[1]}
        with matplotlib.rc_context(page.FIGURE_STYLE | {"svg.fonttype": "none"}):
            figure = Figure(figsize=(7.0, 3.0), layout="constrained")
            figure.suptitle("Simulated X3, unit 1, with 95 % intervals", fontsize=10)
            panels = zip(figure.subplots(1, 2), ("completion", "joint_mae"), (100, 1), strict=True)
            for axes, key, scale in panels:
                for place, (arm, label) in enumerate(ARMS.items()):
                    rows = [
                        self._arm("main" if arm == "rigid" else s, arm, 1) for s in plants.values()
                    ]
                    if arm == "paper" and key != "completion":
                        continue  # It has too few frames before it fails.
                    values = scale * np.array([row[key] for row in rows], dtype=float)
                    ends = scale * np.array(
                        [row[f"{key}_interval"] or (np.nan,) * 2 for row in rows]
                    )
                    where, colour = (
                        np.arange(3) + 0.04 * (place - 2),
                        STOCK_COLOURS.get(arm, OTHER_COLOURS[0]),
                    )
                    axes.errorbar(
                        where,
                        values,
                        np.abs(ends.T - values),
                        color=colour,
                        label=label,
                        marker=".",
                    )
                axes.set(
                    xticks=range(3),
                    xticklabels=plants,
                    xlabel="plant",
                    ylabel=wording.HEADINGS[key],
                )
            axes.set_ylim(bottom=0)
            entries = figure.axes[0].get_legend_handles_labels()
            figure.legend(*entries, loc="outside lower center", ncols=len(ARMS), frameon=False)
            figure.savefig(path, format="svg", metadata={"Date": None})

    def _arm(self, series: str, arm: str, unit: int | None, motion: str | None = None) -> Row:
        own = self._series[f"{series}-paper" if arm == "paper" else series]
        return analysis.describe(own.of(unit, motion), arm)

    def _arms(self) -> Section:
        rows = [
            [label, str(unit), wording.completed(row), *wording.cells(row)]
            for unit in UNITS
            for arm, label in ARMS.items()
            for row in [self._arm("main", arm, unit)]
        ]
        note = (
            f"{wording.verdict(self._series['main'].analysis)} Errors cover the frames that every "
            "arm of a pairing reached; those of the paper's objective, the frames that it did."
        )
        return Section("Arms", note, ["arm", "unit", "completed", *wording.HEADINGS.values()], rows)

    def _harm(self) -> Section:
        rows = []
        for name in [*PLANTS, "unseen-units", *(f"delay-{ms}" for ms in DELAYS_MS), "g1"]:
            if own := self._series.get(name):
                arms = own.analysis["arms"]
                (change,) = (row for row in own.analysis["differences"] if row["arm"] == "on")
                counts = [wording.completed(arms[arm]) for arm in ("off", "on")]
                rows.append([name, *counts, *wording.cells(change)[:2]])
        note = "Conditions that the fit never saw."
        note += "" if "g1" in self._series else " The G1 was left out: it needs a policy."
        header = ["series", "OFF", "ON", "ON − OFF, points", "joint MAE, ON − OFF"]
        return Section("No harm", note, header, rows)

    def _claims(self) -> Section:
        def reduction(measure: str, unit: int, motion: str | None) -> str:
            off, on = (self._arm("main", arm, unit, motion)[measure] for arm in ("off", "on"))
            return f"{100 * (1 - on / off):.1f} %" if off and on else "-"

        def rates(unit: int | None) -> str:
            shares = (self._arm("main", arm, unit)["completion"] for arm in ("off", "on"))
            return " to ".join(f"{100 * share:.0f} %" for share in shares)

        policy = self._policy
        rows = [
            [
                "the policy completes, in simulation",
                "over 90 % of 12,674 captured clips",
                f"{100 * policy['completion']:.0f} % of {policy['trials']} generated ones",
            ],
            ["completion, OFF to ON", "68 % to 79 %", rates(None)],
        ]
        for measure, what in zip(MEASURES, ("joint MAE", "torso error"), strict=True):
            rows += [
                [f"ON lowers {what}: {motion}", f"{theirs} %", reduction(measure, 1, motion)]
                for motion, theirs in zip(MOTIONS, PAPER_REDUCTIONS[measure], strict=True)
            ]
        ours = ", ".join(f"{self._arm('main', 'on', unit)['joint_mae']:.3f}" for unit in UNITS)
        rows += [
            ["one mapper serves units 1 and 2: joint MAE", "0.111, 0.110", ours],
            ["it runs at 50 Hz on an RK3588", "configured, not timed", "not run on one"],
        ]
        note = (
            "Ours are simulated, on a different plant and with another policy, so only their "
            "direction compares. The paper's errors are of single fragments on hardware."
        )
        return Section("The paper's claims", note, ["claim", "the paper", "here"], rows)
