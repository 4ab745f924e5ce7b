"""The plots of a trial report. `by_motion` and `over_time` follow the paper's Figures 3 and 4."""

from itertools import cycle

import numpy as np
from matplotlib.figure import Figure

from tendon_wbc.signals import PERIOD_S, Array
from tendon_wbc.trials.analysis import by_block
from tendon_wbc.trials.plan import TrialPlan
from tendon_wbc.trials.results import Pairing, Row, measures_of
from tendon_wbc.trials.wording import HEADINGS, cells, completed, headings, label

STOCK_COLOURS = {"off": "#d55e00", "on": "#0072b2", "feedback": "#e69f00", "rigid": "#777777"}
OTHER_COLOURS = ["#009e73", "#cc79a7", "#56b4e9", "#000000"]
MAX_BLOCKS = 12
"""The figures show no more blocks than this. The tables have them all."""


def overview(plan: TrialPlan, analysis: Row) -> Figure:
    """Draw each condition's completion and errors over the whole series, with intervals."""
    figure = _titled_figure(plan, 0.95 + 0.3 * len(plan.arms), shows_blocks=False)
    panels = headings(plan.fixed_base)
    rows = [analysis["arms"][condition] for condition in plan.arms]
    positions = np.arange(len(rows))
    for axes, key in zip(figure.subplots(1, len(panels), sharey=True), panels, strict=True):
        lengths, whiskers = _bar_sizes(rows, key)
        axes.barh(positions, lengths, xerr=whiskers, color=list(_colours(plan).values()))
        ends = np.nan_to_num(lengths) + np.nan_to_num(whiskers[1])
        for position, end, row in zip(positions, ends, rows, strict=True):
            (value,) = cells(row | {f"{key}_interval": None}, [key])
            text = completed(row) if key == "completion" else value
            axes.annotate(text, (end, position), (4, 0), textcoords="offset points", va="center")
        if key == "completion":
            axes.set(xlabel=f"{panels[key]} (higher is better)", xlim=(0, 130), xticks=[0, 50, 100])
        else:
            axes.set(xlabel=f"{panels[key]} (lower is better)", xlim=(0, 1.3 * ends.max() or 1))
            axes.locator_params("x", nbins=4)
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_yticks(positions, [label(condition) for condition in plan.arms])
    figure.axes[0].invert_yaxis()
    return figure


def by_joint(plan: TrialPlan, analysis: Row) -> Figure:
    """Draw each joint's mean error under each condition."""
    joints = analysis["joints"]
    figure = _titled_figure(plan, 1.3 + 0.16 * len(joints), shows_blocks=False)
    axes, positions = figure.add_subplot(), np.arange(len(joints))
    for (condition, colour), marker in zip(_colours(plan).items(), cycle("osx^+"), strict=False):
        errors = [by_condition[condition] for by_condition in joints.values()]
        # Only the first marker is filled, so that none hides another.
        fill = "full" if marker == "o" else "none"
        axes.plot(
            errors, positions, marker, color=colour, label=label(condition), fillstyle=fill, mew=1.5
        )
    axes.set_yticks(positions, list(joints))
    axes.set(xlabel=HEADINGS["joint_mae"], xlim=(0, None), ylim=(len(joints) - 0.5, -0.5))
    axes.grid(axis="y", color="#e4e4e4")
    return _with_legend(figure, plan)


def by_motion(plan: TrialPlan, analysis: Row) -> Figure:
    """Draw bars of completion and of the errors in each block, with intervals."""
    rows = analysis["blocks"][: MAX_BLOCKS * len(plan.arms)]
    figure = _titled_figure(plan, 5.0)
    width = 0.8 / len(plan.arms)
    panels = headings(plan.fixed_base)
    all_axes = figure.subplots(len(panels), sharex=True)
    for axes, (key, heading) in zip(all_axes, panels.items(), strict=True):
        for index, (condition, colour) in enumerate(_colours(plan).items()):
            condition_rows = [row for row in rows if row["arm"] == condition]
            heights, whiskers = _bar_sizes(condition_rows, key)
            positions = np.arange(len(condition_rows)) - 0.4 + (index + 0.5) * width
            axes.bar(positions, heights, width, yerr=whiskers, color=colour, label=label(condition))
        axes.set(ylabel=heading, ylim=(0, None))
        block_names = [f"{row['motion']}\nunit {row['unit']}" for row in condition_rows]
        axes.set_xticks(range(len(block_names)), block_names)
    return _with_legend(figure, plan)


def over_time(plan: TrialPlan, pairings: list[Pairing]) -> Figure:
    """Draw the errors through each motion.

    At each frame, the mean is over the pairings in which no condition has yet failed.
    """
    blocks = list(by_block(plan, pairings).items())[:MAX_BLOCKS]
    figure = _titled_figure(plan, 0.7 + 1.6 * len(blocks))
    measures = measures_of(plan)
    grid = figure.subplots(len(blocks), len(measures), sharey="col", squeeze=False)
    for axes_row, (block, block_pairings) in zip(grid, blocks, strict=True):
        for axes, measure in zip(axes_row, measures, strict=True):
            for condition, colour in _colours(plan).items():
                traces = [pairing[condition].errors[measure] for pairing in block_pairings]
                frames = np.concatenate([np.arange(len(trace)) for trace in traces])
                mean = np.bincount(frames, np.concatenate(traces)) / np.bincount(frames)
                times = PERIOD_S * np.arange(len(mean))
                axes.plot(times, mean, color=colour, label=label(condition), lw=1.0)
            title = f"{plan.blocks[block].motion}, unit {plan.blocks[block].unit}"
            axes.set(title=title, xlabel="time, s", ylabel=HEADINGS[measure])
    for axes in grid[0]:
        axes.set_ylim(bottom=0)
    return _with_legend(figure, plan)


def _bar_sizes(rows: list[Row], key: str) -> tuple[Array, Array]:
    """Return a measure in each row, and how far its interval reaches down and up, as (2, rows)."""
    scale = 100.0 if key == "completion" else 1.0
    sizes = scale * np.array([row[key] for row in rows], dtype=float)
    intervals = scale * np.array([row[f"{key}_interval"] or (np.nan, np.nan) for row in rows])
    return sizes, np.abs(intervals.T - sizes)


def _colours(plan: TrialPlan) -> dict[str, str]:
    others = cycle(OTHER_COLOURS)
    return {condition: STOCK_COLOURS.get(condition) or next(others) for condition in plan.arms}


def _titled_figure(plan: TrialPlan, height: float, shows_blocks: bool = True) -> Figure:
    figure = Figure(figsize=(9.0, height), layout="constrained")
    title = f"{'Simulated' if plan.simulated else 'Real'} {plan.robot}"
    if shows_blocks and len(plan.blocks) > MAX_BLOCKS:
        title += f", the first {MAX_BLOCKS} of {len(plan.blocks)} motions and units"
    figure.suptitle(title, fontsize=10)
    return figure


def _with_legend(figure: Figure, plan: TrialPlan) -> Figure:
    entries = figure.axes[0].get_legend_handles_labels()
    figure.legend(*entries, loc="outside lower center", ncols=len(plan.arms), frameon=False)
    return figure
