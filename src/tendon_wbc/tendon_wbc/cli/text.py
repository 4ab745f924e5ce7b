"""Formats results as text for people to read."""

from collections.abc import Mapping, Sequence
from typing import Any

from tendon_wbc.page import Section
from tendon_wbc.signals import PERIOD_S


def number(value: float | None, digits: int) -> str:
    """Return the value with `digits` decimals, or a dash for None."""
    return "-" if value is None else f"{value:.{digits}f}"


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Return a table whose first column is aligned left, and the others right."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])
        for row in [header, *rows]
    )


def section(content: Section) -> str:
    """Return a section of a report: its title and its note, and then its table."""
    return f"{content.title}. {content.note}\n{table(content.header, content.rows)}"


def setup(result: Mapping[str, Any]) -> str:
    """Return what a result was measured on, which belongs beside its figures."""
    text = (
        f"Simulated {result['robot']}, plant {result['plant']}, unit {result['unit']}, "
        f"calibration: {result['calibration']}."
    )
    if result["gantry"]:
        text += "\nThe robot hangs on the gantry."
        if not result["balances"] and result["source"] != "excitation":
            text += " Its policy is untrained: it follows the clip with no residual."
    return text


def excitation_plan(summary: str, loaded: bool, is_fixed_base: bool) -> str:
    """Return what an operator is told of an excitation before it begins."""
    if is_fixed_base:
        where = "added to the motion" if loaded else "clear of joint limits and self-collision"
        return f"The plan: {summary}, {where}. Keep the mechanism's workspace clear."
    if loaded:
        return f"The plan: {summary}, added to the policy's commands. The robot must stand free."
    return f"The plan: {summary}, clear of joint limits and self-collision. The robot must hang."


def run_report(result: Mapping[str, Any]) -> str:
    """Return the report of one run, from the fields of its `RunResult`."""
    outcome = "completed" if result["completed"] else f"did not complete ({result['reason']})"
    name = "Excitation" if result["source"] == "excitation" else f"Mapping {result['source']}"
    lines = [setup(result), f"{name}: {outcome} after {result['ticks'] * PERIOD_S:.1f} s."]
    if result["joint_mae"] is not None:
        torso_deg = result["torso_error_deg"]
        torso = "" if torso_deg is None else f", torso error {torso_deg:.2f}°"
        lines.append(f"Joint MAE {result['joint_mae']:.4f} rad{torso}.")
    lines += [f"Warning: {warning}." for warning in result["warnings"]]
    if latency := result.get("latency_ms"):
        percentiles = ", ".join(f"{key} {number(value, 2)}" for key, value in latency.items())
        lines.append(
            f"State to command, ms: {percentiles}. "
            f"Missed {result['missed_deadlines']} of {result['ticks']} deadlines."
        )
    return "\n".join(lines)


def condition_table(summary: Mapping[str, Mapping[str, Any]], has_torso: bool = True) -> str:
    """Return a table with a row for each condition of a series of trials."""
    rows = [
        [
            name,
            f"{row['completed']:d}/{row['trials']}",
            number(row["joint_mae"], 4),
            number(row["torso_error_deg"], 2),
        ]
        for name, row in summary.items()
    ]
    header = ["condition", "completed", "joint MAE, rad"]
    if has_torso:
        header.append("torso error, deg")
    return table(header, [row[: len(header)] for row in rows])
