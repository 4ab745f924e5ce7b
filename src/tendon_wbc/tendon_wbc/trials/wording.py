"""An analysis as titled tables and sentences, for the terminal and the page alike."""

from dataclasses import dataclass

from tendon_wbc.signals import PERIOD_S
from tendon_wbc.trials.plan import Plan
from tendon_wbc.trials.results import Row

HEADINGS = {
    "completion": "completion, %",
    "joint_mae": "joint MAE, rad",
    "torso_error_deg": "torso error, deg",
}
_FORMS = {"completion": (100.0, 1), "joint_mae": (1.0, 4), "torso_error_deg": (1.0, 2)}


@dataclass(frozen=True)
class Section:
    title: str
    note: str
    header: list[str]
    rows: list[list[str]]


def conditions(plan: Plan) -> str:
    """What the figures were measured on, which belongs beside them."""
    first = next(iter(plan.blocks[0].arms.values())).settings
    units = {
        block.unit: (block.arms.get("off") or block.arms.get("feedback")) for block in plan.blocks
    }
    lines = [f"{'Simulated' if plan.simulated else 'Real'} {plan.robot}, plant {plan.plant}."]
    lines += [
        f"Unit {unit}" + (f", calibration: {arm.calibration}." if arm else ".")
        for unit, arm in units.items()
    ]
    extras = {
        f"Pushes of up to {first.push} m/s.": first.push,
        "Disturbed as in the paper's Table 2.": first.randomise,
        "The robot hangs on the gantry.": plan.gantry,
    }
    return " ".join([*lines, *filter(extras.get, extras)])


def verdict(analysis: Row) -> str:
    if analysis["trials"] < analysis["planned"]:
        return (
            f"Unfinished: {analysis['trials']} of {analysis['planned']} trials are in whole "
            "pairings. The test is made when all have run."
        )
    if not (test := analysis["test"]):
        return "There is one arm, and so no test."
    outcome = "differ" if test["rejected"] else "are not shown to differ"
    return (
        f"The completion rates of {test['treatment']} and {test['baseline']} {outcome} at the "
        f"{test['level']:.0%} level: p = {test['p']:.2g} ({test['test']}, stratified by unit and "
        "motion, and declared before the first trial)."
    )


def sections(analysis: Row) -> list[Section]:
    measures = list(HEADINGS.values())
    found = [
        Section(
            "Arms",
            "The complete trial is the unit. Brackets are 95 % intervals. Errors cover the frames "
            "that every arm of a pairing reached.",
            ["arm", "completed", *measures],
            [[arm, _completed(row), *_cells(row)] for arm, row in analysis["arms"].items()],
        ),
        Section(
            "Differences",
            "These describe; only the declared test decides.",
            ["arms", *measures],
            [[f"{r['arm']} − {r['baseline']}", *_cells(r)] for r in analysis["differences"]],
        ),
        Section(
            "Won back",
            "The share of what the baseline loses against the rigid robot. It has no interval "
            "below 20 pairings, or where that loss is not clear of zero.",
            ["arm", "baseline", "unit", "of completion, %", "of joint MAE, %"],
            [
                [r["arm"], r["baseline"], str(r["unit"])]
                + [_cell(r, key, 100.0, 0) for key in ("completion", "joint_mae")]
                for r in analysis["recovered"]
            ],
        ),
        Section(
            "Blocks",
            "As the paper's Table 5, but as means over whole trials.",
            ["motion", "unit", "arm", "frames", "s", "completed", *measures[1:]],
            [
                [r["motion"], str(r["unit"]), r["arm"], *_length(r), _completed(r), *_cells(r)[1:]]
                for r in analysis["blocks"]
            ],
        ),
        Section(
            "Trials needed",
            "For the test to find a true rise over the baseline's completion four times in five.",
            ["rise, points", "trials for each arm"],
            [[f"{100 * r['difference']:g}", str(r["each_arm"])] for r in analysis["trials_needed"]],
        ),
    ]
    return [section for section in found if section.rows]


def _completed(row: Row) -> str:
    return f"{row['completed']}/{row['trials']}"


def _length(row: Row) -> list[str]:
    return [f"{row['frames']:.0f}", f"{PERIOD_S * row['frames']:.1f}"]


def _cells(row: Row) -> list[str]:
    return [_cell(row, key, *form) for key, form in _FORMS.items()]


def _cell(row: Row, key: str, scale: float, digits: int) -> str:
    if row[key] is None:
        return "-"
    value, *ends = (f"{scale * x:z.{digits}f}" for x in (row[key], *(row[f"{key}_interval"] or ())))
    return f"{value} [{', '.join(ends)}]" if ends else value
