"""The summary of a transmission, and the checks of a mapper, as text, tables and plots.

`content` is what `--json` prints: the summary's, and after a fit the mapper's too.
"""

import math
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from tendon_wbc import page
from tendon_wbc.cli.text import number
from tendon_wbc.math import static_map
from tendon_wbc.page import Section
from tendon_wbc_training.transmission.identification.predictors import fit_command_map
from tendon_wbc_training.transmission.identification.sensor_faults import describe_faults
from tendon_wbc_training.transmission.identification.summary import TransmissionSummary

PAGE = "report.html"
MAX_PLOT_POINTS = 1500
HEADINGS = {"static": "static", "linear": "ridge", "model": "model", "physics": "physics alone"}
SIGNAL_NAMES = {
    "joint_pos": "joint angles",
    "joint_vel": "joint velocities",
    "motor_vel": "motor velocities",
    "motor_current": "currents",
}
CONSTANT_NAMES = {
    "servo_filter": "servo's velocity filter, s",
    "rotor_inertia": "rotor inertia, kg·m²",
    "gear_friction": "gearbox friction, N·m",
    "gear_damping": "gearbox damping, N·m·s/rad",
    "backlash": "backlash, ± rad",
    "stiffness": "cable stiffness, N·m/rad",
    "damping": "cable damping, N·m·s/rad",
    "hysteresis": "cable hysteresis, N·m",
}


def paragraphs(summary: TransmissionSummary, content: dict[str, Any]) -> list[str]:
    """Return the report's prose."""
    errors = ", ".join(
        f"{HEADINGS[predictor]} {rmse:.4f}" for predictor, rmse in content["heldout_rmse"].items()
    )
    lines = [
        f"{content['samples']} samples over {summary.log.seconds:.0f} s, origin "
        f"{content['origin']}. Trajectories: {content['trajectories']}. Gaps, lost samples or "
        f"restarts: {content['breaks']}. Held out: {content['heldout_samples']} samples.",
        *summary.log.notes,
        f"Held-out error of the next joint position, rad RMS: {errors}.",
    ]
    if summary.physics:
        shortest, median, longest = (1000.0 * delay for delay in summary.physics.delays_s)
        lines.append(f"The command delay is {median:.1f} ms ({shortest:.1f} to {longest:.1f}).")
        lags = (
            f"{SIGNAL_NAMES[name]} by {lag:.0f} ms"
            for name, lag in content["sensor_lag_ms"].items()
        )
        lines.append(f"Against the motors' angles, the readings lag: {', '.join(lags)}.")
    if content["free_run_rmse"] is not None:
        lines.append(
            "Run for half a second from held-out commands alone, the physics is "
            f"{content['free_run_rmse']:.4f} rad RMS from the measured joints."
        )
    if closed_loop := content.get("closed_loop"):
        lines.append(closed_loop["summary"])
    if summary.faults:
        lines.append(f"FAULTS. {describe_faults(summary.faults)}.")
    return lines + [f"Not covered. {text}" for text in content["not_covered"]]


def sections(content: dict[str, Any]) -> list[Section]:
    """Return the report's tables."""
    tables = [_joints_table(content)]
    if content["constants"]:
        tables.append(_constants_table(content["constants"]))
    if "checks" in content:
        tables.append(_mapper_table(content["checks"]))
    return tables


def write_page(path: Path, summary: TransmissionSummary, content: dict[str, Any]) -> None:
    """Write the report, with its plots, as one HTML file."""
    svgs = {}
    with matplotlib.rc_context(page.FIGURE_STYLE | {"svg.fonttype": "none"}):
        for caption, figure in (_plot_hysteresis(summary), _plot_coupling(summary)):
            stream = BytesIO()
            figure.savefig(stream, format="svg", dpi=80, metadata={"Date": None})
            svgs[caption] = stream.getvalue()
    prose = [*content.get("warnings", []), *paragraphs(summary, content)]
    html = page.render("The transmission", prose, sections(content), svgs)
    path.write_text(html, "utf-8")


def _joints_table(content: dict[str, Any]) -> Section:
    predictors = list(content["heldout_rmse"])
    note = (
        "The errors are of the next position on held-out data, in rad RMS. Backlash (± rad) and "
        "stiffness (N·m/rad) are measured at the motor. The last two columns are the ranges of "
        "angle and torque in the data."
    )
    error_headings = [HEADINGS[predictor] for predictor in predictors]
    rows = [
        [
            name,
            *(number(joint["heldout_rmse"][predictor], 4) for predictor in predictors),
            number(joint["backlash_rad"], 3),
            number(joint["stiffness_nm_per_rad"], 0),
            _format_range(joint["angle_rad"], 2),
            _format_range(joint["torque_nm"], 1),
        ]
        for name, joint in content["joints"].items()
    ]
    header = ["joint", *error_headings, "backlash", "stiffness", "rad", "N·m"]
    return Section("Joints", note, header, rows)


def _constants_table(constants: dict[str, dict[str, list[float]]]) -> Section:
    note = (
        "Medians over the motors. Nominal values follow from the robot's YAML. The rotor's inertia "
        "is held within a factor of 2 of its nominal value, and the cable's damping within 3."
    )
    rows = []
    for key, name in CONSTANT_NAMES.items():
        identified, nominal = (np.array(constants[key][kind]) for kind in ("identified", "nominal"))
        factors = identified / nominal
        medians = (f"{np.median(values):.3g}" for values in (identified, nominal))
        rows.append([name, *medians, _format_range([factors.min(), factors.max()], 2)])
    return Section("Constants", note, ["constant", "identified", "nominal", "their ratios"], rows)


def _mapper_table(checks: list[dict[str, Any]]) -> Section:
    note = (
        "The columns off, feedback and on give the joints' torque error divided by kp, in rad RMS "
        "on held-out trajectories. Ringing is how far the command still moves per tick at rest, in "
        "rad at the joint."
    )
    rows = [
        [
            check["model"],
            _format_range(check["delay_ms"], 0),
            *(number(error, 4) for error in check["torque_error_rad"].values()),
            number(check["ringing"], 4),
        ]
        for check in checks
    ]
    return Section("Mapper", note, ["model", "delay, ms", "off", "feedback", "on", "ringing"], rows)


def _format_range(ends: list[float] | None, digits: int) -> str:
    return "-" if ends is None else " to ".join(f"{end:z.{digits}f}" for end in ends)


def _plot_hysteresis(summary: TransmissionSummary) -> tuple[str, Figure]:
    """Return a caption, and a figure with each joint's hysteresis loop."""
    log, torque = summary.log, summary.motor_torque
    command, joint_pos = log.signals["command"], log.signals["joint_pos"]
    if summary.physics and torque is not None:
        model, motor_pos = summary.physics.model, log.signals["motor_pos"]
        matrix, offset = model.matrix.numpy(), summary.physics.offset.mean(dim=0).numpy()
        x, y = torque, static_map.deflection(np, matrix.T, offset, joint_pos, motor_pos)
        caption = "how far each motor leads its joints, in rad, against its torque, in N·m"
    else:
        matrix, offset = fit_command_map(log)
        x, y = command[:-1], joint_pos[1:] - command[:-1] @ matrix.T - offset
        caption = "how far each joint is from the static map against its command, in rad"
    rows = np.flatnonzero(np.diff(log.segment) == 0)
    rows = rows[:: 1 + len(rows) // MAX_PLOT_POINTS]
    rising = joint_pos[rows + 1] > joint_pos[rows]
    grid_columns = min(len(log.joints), 4)
    grid_rows = math.ceil(len(log.joints) / grid_columns)
    figure = Figure(figsize=(9.0, 0.4 + 1.7 * grid_rows), layout="constrained")
    for j, name in enumerate(log.joints):
        axes = figure.add_subplot(grid_rows, grid_columns, j + 1, title=name)
        colours = np.where(rising[:, j], "#0072b2", "#d55e00")
        axes.scatter(x[rows, j], y[rows, j], 2.0, colours, linewidths=0.0, rasterized=True)
        axes.locator_params(nbins=3)
    return f"Hysteresis: {caption}. Blue while the joint rises, orange while it falls.", figure


def _plot_coupling(summary: TransmissionSummary) -> tuple[str, Figure]:
    """Return a caption, and a heat map of the matrix from motor angles to joint angles."""
    names = summary.log.joints
    if summary.physics:
        matrix = np.linalg.inv(summary.physics.model.matrix.numpy())
    else:
        matrix, _ = fit_command_map(summary.log)
    figure = Figure(figsize=(9.0, 3.0 + 0.17 * len(names)), layout="constrained")
    axes = figure.add_subplot()
    largest = np.abs(matrix).max()
    image = axes.imshow(matrix, "RdBu", vmin=-largest, vmax=largest, interpolation="none")
    figure.colorbar(image, shrink=0.6)
    axes.set_xticks(range(len(names)), names, rotation=90)
    axes.set_yticks(range(len(names)), names)
    return "Coupling: how far each row's joint turns when each column's motor turns by 1.", figure
