"""An analysis as titled tables and sentences, for the terminal and the page alike."""

from tendon_wbc.page import Section
from tendon_wbc.signals import PERIOD_S
from tendon_wbc.trials.plan import TrialPlan
from tendon_wbc.trials.results import VERDICTS, Row

HEADINGS = {
    "completion": "completion, %",
    "joint_mae": "joint MAE, rad",
    "torso_error_deg": "torso error, deg",
}
_FORMS = {"completion": (100.0, 1), "joint_mae": (1.0, 4), "torso_error_deg": (1.0, 2)}


def conditions(plan: TrialPlan) -> str:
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
    lines += [
        f"The mapper of {name}: {arm.settings.mapper}."
        for name, arm in plan.blocks[0].arms.items()
        if arm.settings.mapping == "on" and arm.settings.mapper
    ]
    extras = {
        f"Policy: {first.policy}.": first.policy,
        f"A delay of {first.delay_ms} ms.": first.delay_ms is not None,
        f"Each trial lasts {first.seconds} s.": first.seconds,
        f"Pushes of up to {first.push} m/s.": first.push and not plan.gantry,
        "No pushes: repeats differ only in sensor noise, and are close to copies.": (
            plan.simulated and (not (first.push or first.randomise) or plan.gantry)
        ),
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
    baseline, treatment = (analysis["arms"][test[role]] for role in ("baseline", "treatment"))
    way = "more" if treatment["completed"] > baseline["completed"] else "less"
    outcome = f"completes {way} often than" if test["rejected"] else "is not shown to differ from"
    return (
        f"The arm {test['treatment']} ({completed(treatment)}) {outcome} {test['baseline']} "
        f"({completed(baseline)}) at the {test['level']:.0%} level: p = {test['p']:.2g} "
        f"({test['test']}, stratified by unit and motion, and declared before the first trial)."
    )


def sections(analysis: Row) -> list[Section]:
    measures = list(HEADINGS.values())
    found = [
        Section(
            "Arms",
            "The complete trial is the unit. Brackets are 95 % intervals. Errors cover the frames "
            "that every arm of a pairing reached.",
            ["arm", "completed", *measures],
            [[arm, completed(row), *cells(row)] for arm, row in analysis["arms"].items()],
        ),
        Section(
            "Verdicts",
            "The operator's. Only `completed` counts as such. A trial that was void, or cut "
            "short with no verdict, was run again.",
            ["arm", *VERDICTS],
            [
                [arm, *(str(own[word]) for word in VERDICTS)]
                for arm, own in analysis["verdicts"].items()
            ],
        ),
        Section(
            "Differences",
            "These describe; only the declared test decides. Errors cover the frames that both "
            "arms reached.",
            ["arms", *measures],
            [[f"{r['arm']} − {r['baseline']}", *cells(r)] for r in analysis["differences"]],
        ),
        Section(
            "Won back",
            "The share of what the baseline loses against the rigid robot. It has no interval "
            "where that loss is not clear of zero, nor for errors of under 20 pairings.",
            ["arm", "baseline", "unit", "of completion, %", "of joint MAE, %"],
            [
                [r["arm"], r["baseline"], str(r["unit"])]
                + [_cell(r, key, 100.0, 0) for key in ("completion", "joint_mae")]
                for r in analysis["recovered"]
            ],
        ),
        Section(
            "Blocks",
            "As the paper's Table 5, but as means over trials. Only compared frames count.",
            ["motion", "unit", "arm", "frames", "s", "completed", *measures],
            [
                [r["motion"], str(r["unit"]), r["arm"], *_length(r), completed(r), *cells(r)]
                for r in analysis["blocks"]
            ],
        ),
        Section(
            "Trials needed",
            "For the test to find a true rise in completion four times in five, if the arms of a "
            "pairing fail independently.",
            ["completion, %", "trials for each arm"],
            [
                [f"{100 * r['from']:z.1f} to {100 * r['to']:.1f}", str(r["each_arm"])]
                for r in analysis["trials_needed"]
            ],
        ),
    ]
    return [section for section in found if section.rows]


def completed(row: Row) -> str:
    return f"{row['completed']}/{row['trials']}"


def _length(row: Row) -> list[str]:
    return [f"{row['frames']:.0f}", f"{PERIOD_S * row['frames']:.1f}"]


def cells(row: Row) -> list[str]:
    return [_cell(row, key, *form) for key, form in _FORMS.items()]


def _cell(row: Row, key: str, scale: float, digits: int) -> str:
    if row[key] is None:
        return "-"
    value, *ends = (f"{scale * x:z.{digits}f}" for x in (row[key], *(row[f"{key}_interval"] or ())))
    return f"{value} [{', '.join(ends)}]" if ends else value
