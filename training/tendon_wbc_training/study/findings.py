"""Makes the study's tables and its plot from its series of trials."""

import json
from dataclasses import dataclass
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tendon_wbc import page
from tendon_wbc.page import Section
from tendon_wbc.trials import analysis, wording
from tendon_wbc.trials.figures import OTHER_COLOURS, STOCK_COLOURS
from tendon_wbc.trials.plan import read_plan
from tendon_wbc.trials.results import MEASURES, Pairing, Row, read_pairings
from tendon_wbc.trials.verdict import conclude
from tendon_wbc_training.study.design import (
    DELAYS_MS,
    MOTIONS,
    PLANTS,
    REFIT_DELAY_MS,
    UNITS,
    UNSEEN_CLIPS,
)

CONDITION_LABELS = {
    "rigid": "rigid",
    "off": "OFF",
    "feedback": "feedback",
    "paper": "the paper's objective",
    "on": "ON",
}
SERIES_BY_PLANT = {PLANTS[0]: PLANTS[0], "tendon": "main", PLANTS[1]: PLANTS[1]}
"""The series of trials on each plant, from the mildest to the most worn."""
PAPER_REDUCTIONS = {"joint_mae": (12.1, 14.7, 18.0), "torso_error_deg": (3.2, 36.0, 23.2)}
"""How far ON lowers each error in the paper's section 5.3, in %, for each of the MOTIONS."""
PLOT_SPACING = 0.04
"""How far apart the conditions are drawn at one plant, so that their error bars do not overlap."""


@dataclass(frozen=True)
class _SeriesResults:
    """The results of one series of trials."""

    pairings: dict[tuple[int, str], list[Pairing]]
    """The paired trials, by unit and motion."""
    analysis: Row

    @classmethod
    def read(cls, folder: Path) -> "_SeriesResults":
        plan = read_plan(folder)
        pairings = read_pairings(plan, folder)
        by_unit_and_motion = {
            (plan.blocks[block].unit, plan.blocks[block].motion): block_pairings
            for block, block_pairings in analysis.by_block(plan, pairings).items()
        }
        return cls(by_unit_and_motion, analysis.analyse(plan, pairings, []))

    def select(self, unit: int | None, motion: str | None) -> list[Pairing]:
        """Return the pairings of this unit and motion, where None stands for all."""
        return [
            pairing
            for (block_unit, block_motion), pairings in self.pairings.items()
            if unit in (None, block_unit) and motion in (None, block_motion)
            for pairing in pairings
        ]

    def table(self, title: str) -> Section:
        """Return one of the tables that `tendon trials` prints."""
        return {section.title: section for section in wording.sections(self.analysis)}[title]


class StudyResults:
    """The results of a finished study, read from its folder."""

    def __init__(self, out: Path) -> None:
        self._policy_evaluation = json.loads((out / "policy.json").read_bytes())
        self._clip_kind = "generated ones" if (out / UNSEEN_CLIPS).exists() else "in the library"
        self._series = {
            folder.name: _SeriesResults.read(folder)
            for folder in (out / "trials").iterdir()
            if folder.is_dir()
        }

    def sections(self) -> list[Section]:
        """Return the study's tables."""
        refit = self._series[f"delay-{REFIT_DELAY_MS}"].table("Won back")
        note = (
            "ON was fitted to recordings with the plant's usual command delay, and `refit` to "
            f"recordings with a delay of {REFIT_DELAY_MS} ms."
        )
        return [
            self._conditions_table(),
            self._series["main"].table("Won back"),
            self._no_harm_table(),
            Section(f"Won back at {REFIT_DELAY_MS} ms", note, refit.header, refit.rows),
            self._claims_table(),
        ]

    def write_severity_plot(self, path: Path) -> None:
        """Write an SVG plot of each condition's completion and joint error on each plant."""
        with matplotlib.rc_context(page.FIGURE_STYLE | {"svg.fonttype": "none"}):
            figure = Figure(figsize=(7.0, 3.0), layout="constrained")
            figure.suptitle("Simulated X3, unit 1, with 95 % intervals", fontsize=10)
            completion_axes, error_axes = figure.subplots(1, 2)
            self._plot_measure(completion_axes, "completion", scale=100)
            self._plot_measure(error_axes, "joint_mae", scale=1)
            error_axes.set_ylim(bottom=0)
            entries = completion_axes.get_legend_handles_labels()
            figure.legend(
                *entries, loc="outside lower center", ncols=len(CONDITION_LABELS), frameon=False
            )
            figure.savefig(path, format="svg", metadata={"Date": None})

    def _plot_measure(self, axes: Axes, measure: str, scale: float) -> None:
        for index, (condition, label) in enumerate(CONDITION_LABELS.items()):
            rows = [
                self._statistics("main" if condition == "rigid" else series, condition, unit=1)
                for series in SERIES_BY_PLANT.values()
            ]
            values = scale * np.array([row[measure] for row in rows], dtype=float)
            intervals = [row[f"{measure}_interval"] or (np.nan, np.nan) for row in rows]
            axes.errorbar(
                np.arange(len(rows)) + PLOT_SPACING * (index - len(CONDITION_LABELS) // 2),
                values,
                np.abs(scale * np.array(intervals).T - values),
                color=STOCK_COLOURS.get(condition, OTHER_COLOURS[0]),
                label=label,
                marker=".",
            )
        axes.set(
            xticks=range(len(SERIES_BY_PLANT)),
            xticklabels=list(SERIES_BY_PLANT),
            xlabel="plant",
            ylabel=wording.HEADINGS[measure],
        )

    def _statistics(
        self, series: str, condition: str, unit: int | None, motion: str | None = None
    ) -> Row:
        """Return a condition's statistics. The paper's objective ran in a separate series."""
        results = self._series[f"{series}-paper" if condition == "paper" else series]
        return analysis.describe(results.select(unit, motion), condition)

    def _conditions_table(self) -> Section:
        rows = []
        for unit in UNITS:
            for condition, label in CONDITION_LABELS.items():
                results = self._statistics("main", condition, unit)
                rows.append([label, str(unit), wording.completed(results), *wording.cells(results)])
        verdict = conclude(self._series["main"].analysis)
        note = (
            f"{verdict.headline} {verdict.details[0]} Errors cover the frames that every "
            "condition of a pairing reached. For the paper's objective, they cover the frames "
            "that it reached."
        )
        return Section(
            "Conditions", note, ["condition", "unit", "completed", *wording.HEADINGS.values()], rows
        )

    def _no_harm_table(self) -> Section:
        rows = []
        for name in [*PLANTS, "unseen-units", *(f"delay-{ms}" for ms in DELAYS_MS), "g1"]:
            if series := self._series.get(name):
                by_condition, differences = series.analysis["arms"], series.analysis["differences"]
                (on_minus_off,) = (row for row in differences if row["arm"] == "on")
                counts = [wording.completed(by_condition[condition]) for condition in ("off", "on")]
                rows.append([name, *counts, *wording.cells(on_minus_off)[:2]])
        note = "OFF and ON on plants, units and command delays that the mapper was not fitted to."
        if "g1" in self._series:
            note += " The G1 has a mapper of its own."
        else:
            note += " The G1 was left out, since it needs --g1-policy."
        header = ["series", "OFF", "ON", "ON − OFF, points", "joint MAE, ON − OFF"]
        return Section("No harm", note, header, rows)

    def _claims_table(self) -> Section:
        policy = self._policy_evaluation
        off, on = (
            self._statistics("main", condition, None)["completion"] for condition in ("off", "on")
        )
        rows = [
            [
                "the policy completes, in simulation",
                "over 90 % of 12,674 captured clips",
                f"{100 * policy['completion']:.0f} % of {policy['trials']} {self._clip_kind}",
            ],
            ["completion, OFF to ON", "68 % to 79 %", f"{100 * off:.0f} % to {100 * on:.0f} %"],
        ]
        for measure, label in zip(MEASURES, ("joint MAE", "torso error"), strict=True):
            rows += [
                [f"ON lowers {label}: {motion}", f"{claimed} %", self._reduction(measure, motion)]
                for motion, claimed in zip(MOTIONS, PAPER_REDUCTIONS[measure], strict=True)
            ]
        unit_errors = ", ".join(
            f"{self._statistics('main', 'on', unit)['joint_mae']:.3f}" for unit in UNITS
        )
        rows += [
            ["one mapper serves units 1 and 2: joint MAE", "0.111, 0.110", unit_errors],
            ["it runs at 50 Hz on an RK3588", "configured, not timed", "not run on one"],
        ]
        note = (
            "Our figures are simulated, on a different plant and with another policy, so only the "
            "direction of each effect can be compared. Each of the paper's errors comes from a "
            "single fragment of motion on hardware."
        )
        return Section("The paper's claims", note, ["claim", "the paper", "here"], rows)

    def _reduction(self, measure: str, motion: str) -> str:
        """Return how far ON lowers this error on unit 1, as a percentage."""
        off, on = (
            self._statistics("main", condition, 1, motion)[measure] for condition in ("off", "on")
        )
        return f"{100 * (1 - on / off):.1f} %" if off and on else "-"
