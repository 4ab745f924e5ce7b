"""Writes a report's folder: the page, a table with a row for each trial, and the figures."""

import csv
from pathlib import Path

import matplotlib

from tendon_wbc import page
from tendon_wbc.files import atomic_create
from tendon_wbc.trials import figures, wording
from tendon_wbc.trials.plan import TrialPlan
from tendon_wbc.trials.results import MEASURES, Pairing, Row, measures_of

PAGE_FILE, TABLE_FILE = "report.html", "trials.csv"
CAPTIONS = {
    "by-motion": "Completion and errors in each block, with 95 % intervals (the paper's Figure 3).",
    "over-time": "Mean errors over the pairings that have not yet failed (the paper's Figure 4).",
}


def write_report(out: Path, plan: TrialPlan, pairings: list[Pairing], analysis: Row) -> None:
    with atomic_create(out) as folder, matplotlib.rc_context(page.FIGURE_STYLE):
        folder.mkdir()
        charts = figures.by_motion(plan, analysis), figures.over_time(plan, pairings)
        for name, figure in zip(CAPTIONS, charts, strict=True):
            figure.savefig(folder / f"{name}.svg")
            figure.savefig(folder / f"{name}.pdf")
        (folder / PAGE_FILE).write_text(_render_page(folder, plan, analysis), "utf-8")
        _write_table(folder / TABLE_FILE, plan, pairings)


def _render_page(folder: Path, plan: TrialPlan, analysis: Row) -> str:
    return page.render(
        f"Trials of {', '.join(plan.arms)}",
        [wording.setup(plan), wording.verdict(analysis)],
        wording.sections(analysis),
        {caption: (folder / f"{name}.svg").read_bytes() for name, caption in CAPTIONS.items()},
    )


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
