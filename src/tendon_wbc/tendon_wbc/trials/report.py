"""Writes a report's folder: the page, a table with a row for each trial, and the figures."""

import csv
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from tendon_wbc import page
from tendon_wbc.files import atomic_create
from tendon_wbc.trials import figures, wording
from tendon_wbc.trials.plan import TrialPlan
from tendon_wbc.trials.results import MEASURES, Pairing, Row, measures_of
from tendon_wbc.trials.verdict import conclude

PAGE_FILE, TABLE_FILE = "report.html", "trials.csv"
TITLES_AND_CAPTIONS = {
    "overview": ("All trials", "The black lines are 95 % intervals."),
    "by-joint": ("Error at each joint", "Each mark is a mean over all motions and trials."),
    "by-motion": ("Results for each motion", "The black lines are 95 % intervals."),
    "over-time": (
        "Errors through each motion",
        "Each line is the mean over the pairings in which no trial has failed yet.",
    ),
}
NO_JOINT_ERRORS = "There is no error for each joint, since these trials did not store any."


def write_report(out: Path, plan: TrialPlan, pairings: list[Pairing], analysis: Row) -> None:
    with atomic_create(out) as folder, matplotlib.rc_context(page.FIGURE_STYLE):
        folder.mkdir()
        parts: list[page.Part] = [
            conclude(analysis),
            _save_plot(folder, "overview", figures.overview(plan, analysis)),
            wording.introduction(plan),
        ]
        if analysis["joints"]:
            parts.append(_save_plot(folder, "by-joint", figures.by_joint(plan, analysis)))
        else:
            parts.append(NO_JOINT_ERRORS)
        parts += [
            _save_plot(folder, "by-motion", figures.by_motion(plan, analysis)),
            _save_plot(folder, "over-time", figures.over_time(plan, pairings)),
            *wording.sections(analysis),
        ]
        title = f"Trials of {plan.robot}: {', '.join(map(wording.label, plan.arms))}"
        (folder / PAGE_FILE).write_text(page.render(title, parts), "utf-8")
        _write_table(folder / TABLE_FILE, plan, pairings)


def _save_plot(folder: Path, name: str, figure: Figure) -> page.Plot:
    """Write a figure as SVG and as PDF, and return it as a part of the page."""
    figure.savefig(folder / f"{name}.svg")
    figure.set_layout_engine("none")  # The layout is slow, and need not be found twice.
    figure.savefig(folder / f"{name}.pdf")
    return page.Plot(*TITLES_AND_CAPTIONS[name], (folder / f"{name}.svg").read_bytes())


def _write_table(path: Path, plan: TrialPlan, pairings: list[Pairing]) -> None:
    trials = [trial for pairing in pairings for trial in pairing.values()]
    trials.sort(key=lambda trial: trial.number)
    rows = [
        {
            "trial": trial.number,
            "simulated": int(plan.simulated),
            "unit": plan.blocks[trial.planned.block].unit,
            "motion": _escape_formula(plan.blocks[trial.planned.block].motion),
            "seed": trial.planned.seed,
            "arm": trial.planned.arm,
            "completed": int(trial.verdict.completed),
            "reason": _escape_formula(trial.verdict.reason or ""),
            "operator": trial.verdict.operator,
            "voided": trial.verdict.voided,
            "ticks": trial.verdict.ticks,
            "compared_frames": len(trial.errors[MEASURES[0]]),
            **{name: trial.value(name) for name in measures_of(plan)},
        }
        for trial in trials
    ]
    with path.open("w", newline="", encoding="utf-8-sig") as stream:
        table = csv.DictWriter(stream, list(rows[0]))
        table.writeheader()
        table.writerows(rows)


def _escape_formula(text: str) -> str:
    """Put a quote before text that a spreadsheet would take for a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
