"""The plots of a transmission's report."""

import math
from io import BytesIO

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from tendon_wbc import page
from tendon_wbc.cli.text import number
from tendon_wbc.math import static_map
from tendon_wbc.page import Plot
from tendon_wbc.signals import Array
from tendon_wbc.trials.figures import STOCK_COLOURS
from tendon_wbc.trials.wording import label
from tendon_wbc_training.transmission.identification.predictors import fit_command_map
from tendon_wbc_training.transmission.identification.summary import TransmissionSummary

STYLE = page.FIGURE_STYLE | {"svg.fonttype": "none"}
MAX_POINTS = 1500
MAX_NUMBERED_JOINTS = 12
"""A longer chain's coupling is shown in colour alone, since its numbers would not fit."""


@matplotlib.rc_context(STYLE)
def mapping_errors(errors: dict[str, float | None]) -> Plot:
    """Return bars of each mapping's torque error over kp, in rad."""
    figure = Figure(figsize=(9.0, 1.4), layout="constrained")
    axes = figure.add_subplot(xlabel="joint torque error divided by kp, rad RMS (lower is better)")
    bars = axes.barh(
        [label(name) for name in errors],
        [error or 0.0 for error in errors.values()],
        color=[STOCK_COLOURS[name] for name in errors],
    )
    axes.bar_label(bars, [number(error, 4) for error in errors.values()], padding=4)
    axes.invert_yaxis()
    axes.margins(x=0.1)
    axes.spines[["top", "right"]].set_visible(False)
    caption = (
        "How far the joints' torques are from those of a robot with no cables, in the identified "
        "model. Dividing by the servo's gain kp turns a torque into an angle."
    )
    return Plot("The error under each mapping", caption, _svg(figure))


@matplotlib.rc_context(STYLE)
def hysteresis(summary: TransmissionSummary) -> Plot:
    """Return each joint's hysteresis loop."""
    log, torque = summary.log, summary.motor_torque
    command, joint_pos = log.signals["command"], log.signals["joint_pos"]
    if summary.physics and torque is not None:
        model, motor_pos = summary.physics.model, log.signals["motor_pos"]
        matrix, offset = model.matrix.numpy(), summary.physics.offset.mean(dim=0).numpy()
        x, y = torque, static_map.deflection(np, matrix.T, offset, joint_pos, motor_pos)
        x_label, y_label = "motor torque, N·m", "deflection, rad"
        caption = (
            "The deflection is how far a motor is ahead of its joints. A step near zero torque is "
            "backlash, the slope beyond it is the cable's stretch, and the gap between the two "
            "colours is friction."
        )
    else:
        matrix, offset = fit_command_map(log)
        x, y = command[:-1], joint_pos[1:] - command[:-1] @ matrix.T - offset
        x_label, y_label = "command, rad", "deviation, rad"
        caption = (
            "The deviation is how far a joint is from a fixed linear map of the commands. The gap "
            "between the two colours is backlash and lag."
        )
    rows = np.flatnonzero(np.diff(log.segment) == 0)
    rows = rows[:: 1 + len(rows) // MAX_POINTS]
    rising = joint_pos[rows + 1] > joint_pos[rows]
    grid_columns = min(len(log.joints), 4)
    grid_rows = math.ceil(len(log.joints) / grid_columns)
    figure = Figure(figsize=(9.0, 0.4 + 1.8 * grid_rows), layout="constrained")
    for j, name in enumerate(log.joints):
        axes = figure.add_subplot(grid_rows, grid_columns, j + 1, xlabel=x_label, ylabel=y_label)
        axes.set_title(name, fontsize=8)
        colours = np.where(rising[:, j], "#0072b2", "#d55e00")
        axes.scatter(x[rows, j], y[rows, j], 2.0, colours, linewidths=0.0, rasterized=True)
        axes.locator_params(nbins=3)
    caption += " Points are blue while the joint's angle rises, and orange while it falls."
    return Plot("Backlash and stretch", caption, _svg(figure))


def coupling_matrix(summary: TransmissionSummary) -> Array:
    """Return motor angle per joint angle as (motors, joints), like `Robot.routing`.

    Without a model of the motors, their commands stand in for their angles.
    """
    if summary.physics:
        return summary.physics.model.matrix.numpy()
    return np.asarray(np.linalg.pinv(fit_command_map(summary.log)[0]), dtype=np.float64)


@matplotlib.rc_context(STYLE)
def coupling(summary: TransmissionSummary) -> Plot:
    """Return a heat map of `coupling_matrix` for each chain, with its numbers."""
    matrix, chains = coupling_matrix(summary), summary.log.chains
    heights = [1.5 + 0.22 * len(chain) for chain in chains]
    figure = Figure(figsize=(9.0, sum(heights)), layout="constrained")
    column = figure.subplots(len(chains), height_ratios=list(map(len, chains)), squeeze=False)[:, 0]
    y_label = "motor of" if summary.physics else "command of"
    for axes, chain in zip(column, chains, strict=True):
        block, names = matrix[np.ix_(chain, chain)], [summary.log.joints[j] for j in chain]
        largest = np.abs(block).max() or 1.0
        image = axes.pcolormesh(block, cmap="RdBu", vmin=-largest, vmax=largest)
        centres = np.arange(len(chain)) + 0.5
        axes.set_xticks(centres, names, rotation=25, ha="right")
        axes.set_yticks(centres, names)
        axes.set(xlabel="joint that turns by 1 rad", ylabel=y_label, ylim=(len(chain), 0))
        if len(chain) > MAX_NUMBERED_JOINTS:
            figure.colorbar(image, label="rad per rad of the joint")
            continue
        for (row, joint), value in np.ndenumerate(block):
            colour = "white" if abs(value) > 0.6 * largest else "black"
            position = centres[joint], centres[row]
            axes.text(*position, f"{value:z.2f}", color=colour, ha="center", va="center")
    caption = (
        "Each number is how far the row's motor must turn, in rad, when the column's joint alone "
        "turns by 1 rad. This is the convention of the robot's YAML: row a and column b is "
        "`coupling: {a: {b: …}}`, and the diagonal is each joint's `ratio`."
    )
    if not summary.physics:
        caption += " The motors were not modelled, so their commands stand in for their angles."
    return Plot("Coupling", caption, _svg(figure))


def _svg(figure: Figure) -> bytes:
    stream = BytesIO()
    figure.savefig(stream, format="svg", dpi=80, metadata={"Date": None})
    return stream.getvalue()
