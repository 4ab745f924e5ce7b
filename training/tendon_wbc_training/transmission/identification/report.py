"""The summary of a transmission, and the checks of a mapper, as text, tables and plots.

`content` is what `--json` prints: the summary's, and after a fit the mapper's too.
"""

from pathlib import Path
from typing import Any

import numpy as np

from tendon_wbc import page
from tendon_wbc.cli.text import number
from tendon_wbc.page import Notes, Section
from tendon_wbc_training.transmission.identification import plots
from tendon_wbc_training.transmission.identification.summary import TransmissionSummary
from tendon_wbc_training.transmission.identification.verdict import conclude

PAGE = "report.html"
HEADINGS = {
    "static": "fixed linear map",
    "linear": "ridge regression",
    "model": "learned model",
    "physics": "physics alone",
}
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


def notes(summary: TransmissionSummary, content: dict[str, Any]) -> list[Notes]:
    """Return what the recordings show, and what they lack if they lack anything."""
    errors = ", ".join(
        f"{HEADINGS[predictor]} {rmse:.4f}" for predictor, rmse in content["heldout_rmse"].items()
    )
    lines = [
        f"They have {content['samples']:,} samples over {summary.log.seconds:.0f} s, of which "
        f"{content['heldout_samples']:,} were held out for testing. Origin: {content['origin']}. "
        f"Trajectories: {content['trajectories']}. Lost samples or restarts: {content['breaks']}.",
        *summary.log.notes,
        f"The errors in predicting the joints' next positions are, in rad RMS: {errors}.",
    ]
    if summary.physics:
        shortest, median, longest = (1000.0 * delay for delay in summary.physics.delays_s)
        lines.append(f"The command delay is {median:.1f} ms ({shortest:.1f} to {longest:.1f}).")
        lags = (
            f"{SIGNAL_NAMES[name]} by {lag:.0f} ms"
            for name, lag in content["sensor_lag_ms"].items()
        )
        lines.append(f"The other readings lag behind the motors' angles: {', '.join(lags)}.")
    if content["free_run_rmse"] is not None:
        lines.append(
            "When the physics runs for half a second on held-out commands alone, it is "
            f"{content['free_run_rmse']:.4f} rad RMS from the measured joints."
        )
    lists = [
        Notes("What the recordings show", lines),
        Notes("Gaps in the recordings", content["not_covered"]),
    ]
    return [listed for listed in lists if listed.points]


def sections(content: dict[str, Any]) -> list[Section]:
    """Return the report's tables."""
    tables = [_mapper_table(content["checks"])] if "checks" in content else []
    if content["constants"]:
        tables.append(_constants_table(content["constants"]))
    return [*tables, _joints_table(content)]


def write_page(path: Path, summary: TransmissionSummary, content: dict[str, Any]) -> None:
    """Write the report, with its plots, as one HTML file."""
    parts: list[page.Part] = [*conclude(summary, content)]
    if "checks" in content:
        parts.append(plots.mapping_errors(content["torque_error_rad"]))
    parts += [*notes(summary, content), *sections(content)]
    parts += [plots.hysteresis(summary), plots.coupling(summary)]
    is_fit = "checks" in content or "refusal" in content
    path.write_text(
        page.render("Mapper report" if is_fit else "Transmission report", parts), "utf-8"
    )


def _joints_table(content: dict[str, Any]) -> Section:
    predictors = list(content["heldout_rmse"])
    note = (
        "The first columns give each predictor's error in the joint's next position, in rad RMS on "
        "held-out data. Backlash and stiffness are measured at the motor. The last two columns are "
        "the ranges that the recordings cover."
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
    header = ["joint", *error_headings, "backlash, ± rad", "stiffness, N·m/rad"]
    header += ["angle, rad", "torque, N·m"]
    return Section("Joints", note, header, rows)


def _constants_table(constants: dict[str, dict[str, list[float]]]) -> Section:
    note = (
        "The values are medians over the motors, and the last column is the range over them. "
        "Nominal values follow from the robot's YAML. The rotor's inertia "
        "is held within a factor of 2 of its nominal value, and the cable's damping within 3."
    )
    rows = []
    for key, name in CONSTANT_NAMES.items():
        identified, nominal = (np.array(constants[key][kind]) for kind in ("identified", "nominal"))
        factors = identified / nominal
        medians = (f"{np.median(values):.3g}" for values in (identified, nominal))
        rows.append([name, *medians, _format_range([factors.min(), factors.max()], 2)])
    return Section(
        "Constants", note, ["constant", "identified", "nominal", "identified / nominal"], rows
    )


def _mapper_table(checks: list[dict[str, Any]]) -> Section:
    note = (
        "The `identified` model was fitted to the recordings, and is checked at their delay and "
        "over a wider range. The `described` model takes its inertias and damping from the robot's "
        "YAML, in case the fit mistook them. OFF, feedback and ON give the joints' torque error "
        "divided by kp, in rad RMS on held-out motion. Ringing is how far the mapper's command "
        "still moves per tick at rest, in rad at the worst joint."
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
    header = ["model", "delay, ms", "OFF", "feedback", "ON", "ringing"]
    return Section("The mapper's checks", note, header, rows)


def _format_range(ends: list[float] | None, digits: int) -> str:
    return "-" if ends is None else " to ".join(f"{end:z.{digits}f}" for end in ends)
