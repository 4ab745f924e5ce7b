"""The paper's Figures 3 and 4, over whole trials."""

from itertools import cycle

import numpy as np
from matplotlib.figure import Figure

from tendon_wbc.signals import PERIOD_S
from tendon_wbc.trials.analysis import by_block
from tendon_wbc.trials.plan import TrialPlan
from tendon_wbc.trials.results import Pairing, Row, measures_of
from tendon_wbc.trials.wording import HEADINGS, headings

STOCK_COLOURS = {"off": "#d55e00", "on": "#0072b2", "feedback": "#e69f00", "rigid": "#777777"}
OTHER_COLOURS = ["#009e73", "#cc79a7", "#56b4e9", "#000000"]
MAX_BLOCKS = 12
"""The figures show no more blocks than this. The tables have them all."""


def by_motion(plan: TrialPlan, analysis: Row) -> Figure:
    """Draw Figure 3: bars of completion and of the errors in each block, with intervals."""
    rows = analysis["blocks"][: MAX_BLOCKS * len(plan.arms)]
    figure = _titled_figure(plan, 6.5)
    width = 0.8 / len(plan.arms)
    panels = headings(plan.fixed_base)
    column = figure.subplots(len(panels), sharex=True)
    for axes, (key, heading) in zip(column, panels.items(), strict=True):
        scale = 100.0 if key == "completion" else 1.0
        for index, (arm, colour) in enumerate(_colours(plan).items()):
            arm_rows = [row for row in rows if row["arm"] == arm]
            heights = scale * np.array([row[key] for row in arm_rows], dtype=float)
            intervals = scale * np.array(
                [row[f"{key}_interval"] or (np.nan, np.nan) for row in arm_rows]
            )
            positions = np.arange(len(arm_rows)) - 0.4 + (index + 0.5) * width
            axes.bar(
                positions,
                heights,
                width,
                yerr=np.abs(intervals.T - heights),
                color=colour,
                label=arm,
            )
        axes.set(ylabel=heading, ylim=(0, None))
        axes.set_xticks(
            range(len(arm_rows)), [f"{row['motion']}\nunit {row['unit']}" for row in arm_rows]
        )
    return _with_legend(figure, plan)


def over_time(plan: TrialPlan, pairings: list[Pairing]) -> Figure:
    """Draw Figure 4: the errors through each motion.

    At each frame, the mean is over the pairings in which no arm has yet failed.
    """
    blocks = list(by_block(plan, pairings).items())[:MAX_BLOCKS]
    figure = _titled_figure(plan, 0.7 + 1.6 * len(blocks))
    measures = measures_of(plan)
    grid = figure.subplots(len(blocks), len(measures), sharey="col", squeeze=False)
    for axes_row, (block, block_pairings) in zip(grid, blocks, strict=True):
        for axes, measure in zip(axes_row, measures, strict=True):
            for arm, colour in _colours(plan).items():
                traces = [pairing[arm].errors[measure] for pairing in block_pairings]
                frames = np.concatenate([np.arange(len(trace)) for trace in traces])
                mean = np.bincount(frames, np.concatenate(traces)) / np.bincount(frames)
                axes.plot(PERIOD_S * np.arange(len(mean)), mean, color=colour, label=arm, lw=1.0)
            title = f"{plan.blocks[block].motion}, unit {plan.blocks[block].unit}"
            axes.set(title=title, xlabel="time, s", ylabel=HEADINGS[measure])
    for axes in grid[0]:
        axes.set_ylim(bottom=0)
    return _with_legend(figure, plan)


def _colours(plan: TrialPlan) -> dict[str, str]:
    others = cycle(OTHER_COLOURS)
    return {arm: STOCK_COLOURS.get(arm) or next(others) for arm in plan.arms}


def _titled_figure(plan: TrialPlan, height: float) -> Figure:
    figure = Figure(figsize=(7.0, height), layout="constrained")
    title = f"{'Simulated' if plan.simulated else 'Real'} {plan.robot}"
    if len(plan.blocks) > MAX_BLOCKS:
        title += f", the first {MAX_BLOCKS} of {len(plan.blocks)} blocks"
    figure.suptitle(title, fontsize=10)
    return figure


def _with_legend(figure: Figure, plan: TrialPlan) -> Figure:
    entries = figure.axes[0].get_legend_handles_labels()
    figure.legend(*entries, loc="outside lower center", ncols=len(plan.arms), frameon=False)
    return figure
