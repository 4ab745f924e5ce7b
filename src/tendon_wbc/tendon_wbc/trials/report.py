"""A report's folder: one page, a row for each trial, and the figures."""

import csv
from base64 import b64encode
from html import escape
from pathlib import Path

import matplotlib

from tendon_wbc.files import created
from tendon_wbc.trials import figures, wording
from tendon_wbc.trials.plan import Plan
from tendon_wbc.trials.results import MEASURES, Pairing, Row

PAGE, TABLE = "report.html", "trials.csv"
CAPTIONS = {
    "by-motion": "Completion and errors in each block, with 95 % intervals (the paper's Figure 3).",
    "over-time": "Mean errors over the pairings that have not yet failed (the paper's Figure 4).",
}
STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 62em; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse; display: block; overflow-x: auto }
th, td { padding: .2em .8em; text-align: right; border-bottom: 1px solid #ddd; white-space: nowrap }
th:first-child, td:first-child { text-align: left } figure { margin: 2em 0 } img { width: 100% }
"""


def write_report(out: Path, plan: Plan, pairings: list[Pairing], analysis: Row) -> None:
    with created(out) as folder, matplotlib.rc_context(figures.STYLE):
        folder.mkdir()
        drawn = figures.by_motion(plan, analysis), figures.over_time(plan, pairings)
        for name, figure in zip(CAPTIONS, drawn, strict=True):
            figure.savefig(folder / f"{name}.svg")
            figure.savefig(folder / f"{name}.pdf")
        (folder / PAGE).write_text(_page(folder, plan, analysis), "utf-8")
        _write_table(folder / TABLE, plan, pairings)


def _page(folder: Path, plan: Plan, analysis: Row) -> str:
    def tagged(tag: str, *texts: str) -> str:
        return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)

    title = f"Trials of {', '.join(plan.arms)}"
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width">',
        f"{tagged('title', title)}<style>{STYLE}</style>{tagged('h1', title)}",
        tagged("p", wording.conditions(plan), wording.verdict(analysis)),
    ]
    for section in wording.sections(analysis):
        rows = [tagged("th", *section.header), *(tagged("td", *row) for row in section.rows)]
        parts += [tagged("h2", section.title), tagged("p", section.note)]
        parts += ["<table>", *(f"<tr>{row}</tr>" for row in rows), "</table>"]
    for name, caption in CAPTIONS.items():
        image = b64encode((folder / f"{name}.svg").read_bytes()).decode()
        parts.append(f'<figure><img alt="{name}" src="data:image/svg+xml;base64,{image}">')
        parts.append(f"{tagged('figcaption', caption)}</figure>")
    return "\n".join([*parts, "</html>\n"])


def _write_table(path: Path, plan: Plan, pairings: list[Pairing]) -> None:
    trials = sorted((t for pairing in pairings for t in pairing.values()), key=lambda t: t.number)
    rows = [
        {
            "trial": trial.number,
            "simulated": int(plan.simulated),
            "unit": plan.blocks[trial.slot.block].unit,
            "motion": _inert(plan.blocks[trial.slot.block].motion),
            "seed": trial.slot.seed,
            "arm": trial.slot.arm,
            "completed": int(trial.verdict.completed),
            "reason": _inert(trial.verdict.reason or ""),
            "ticks": trial.verdict.ticks,
            "compared_frames": len(trial.errors[MEASURES[0]]),
            **{name: trial.value(name) for name in MEASURES},
        }
        for trial in trials
    ]
    with path.open("w", newline="", encoding="utf-8-sig") as stream:
        table = csv.DictWriter(stream, list(rows[0]))
        table.writeheader()
        table.writerows(rows)


def _inert(text: str) -> str:
    """A spreadsheet would take it for a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
