"""Turns an analysis into titled tables and sentences, for the terminal and the page alike."""

from collections.abc import Iterable

from tendon_wbc.page import Section
from tendon_wbc.signals import PERIOD_S
from tendon_wbc.trials.plan import JOINT_ERROR_TEST, TrialPlan
from tendon_wbc.trials.results import VERDICTS, Row

HEADINGS = {
    "completion": "completion, %",
    "joint_mae": "joint MAE, rad",
    "torso_error_deg": "torso error, deg",
}
_SCALE_AND_DIGITS = {"completion": (100.0, 1), "joint_mae": (1.0, 4), "torso_error_deg": (1.0, 2)}


def headings(is_fixed_base: bool) -> dict[str, str]:
    """Return the `HEADINGS` that apply to a robot. A fixed base has no torso."""
    return {
        key: heading
        for key, heading in HEADINGS.items()
        if not (is_fixed_base and key == "torso_error_deg")
    }


def setup(plan: TrialPlan) -> str:
    """Return sentences that say what the trials were run on, to be printed beside their results."""
    sentences = [f"{'Simulated' if plan.simulated else 'Real'} {plan.robot}, plant {plan.plant}."]
    static_arms = {
        block.unit: block.arms.get("off") or block.arms.get("feedback") for block in plan.blocks
    }
    for unit, arm in static_arms.items():
        sentences.append(
            f"Unit {unit}, calibration: {arm.calibration}." if arm else f"Unit {unit}."
        )
    for name, arm in plan.blocks[0].arms.items():
        if arm.settings.mapping == "on" and arm.settings.mapper:
            sentences.append(f"The mapper of {name}: {arm.settings.mapper}.")

    settings = next(iter(plan.blocks[0].arms.values())).settings
    if settings.policy:
        sentences.append(f"Policy: {settings.policy}.")
    if settings.delay_ms is not None:
        sentences.append(f"A delay of {settings.delay_ms} ms.")
    if settings.seconds:
        sentences.append(f"Each trial lasts {settings.seconds} s.")
    if settings.push and not plan.gantry:
        sentences.append(f"Pushes of up to {settings.push} m/s.")
    if settings.payload:
        sentences.append(
            f"Each pairing makes the outermost links up to {100 * settings.payload:g} % heavier."
        )
    is_pushed = (settings.push or settings.randomise) and not plan.gantry
    if plan.simulated and not (is_pushed or settings.payload):
        sentences.append(
            f"No {'payload' if plan.fixed_base else 'pushes'}: repeats differ only in sensor "
            "noise, and are close to copies."
        )
    if settings.randomise:
        sentences.append("Disturbed as in the paper's Table 2.")
    if plan.gantry:
        sentences.append("The robot hangs on the gantry.")
    return " ".join(sentences)


def verdict(analysis: Row) -> str:
    """Return the sentence that gives the declared test's outcome, or says why there is none."""
    if analysis["trials"] < analysis["planned"]:
        return (
            f"Unfinished: {analysis['trials']} of {analysis['planned']} trials are in whole "
            "pairings. The test is made when all have run."
        )
    test = analysis["test"]
    if not test:
        return "There is one arm, and so no test."
    baseline, treatment = (analysis["arms"][test[role]] for role in ("baseline", "treatment"))
    if test["test"] == JOINT_ERROR_TEST:
        return _joint_error_verdict(test, baseline, treatment)
    comparison = "more" if treatment["completed"] > baseline["completed"] else "less"
    outcome = (
        f"completes {comparison} often than" if test["rejected"] else "is not shown to differ from"
    )
    return (
        f"The arm {test['treatment']} ({completed(treatment)}) {outcome} {test['baseline']} "
        f"({completed(baseline)}) at the {test['level']:.0%} level: p = {test['p']:.2g} "
        f"({test['test']}, stratified by unit and motion, and declared before the first trial)."
    )


def _joint_error_verdict(test: Row, baseline: Row, treatment: Row) -> str:
    """Return the paired test's outcome. `baseline` and `treatment` are the two arms' rows."""
    name, other = test["treatment"].upper(), test["baseline"].upper()
    if test["reduction"] is None:
        sentences = [
            f"No pairing has a joint error of both {name} and {other}, so there is no test."
        ]
    else:
        sign, side = (1.0, "below") if test["reduction"] >= 0.0 else (-1.0, "above")
        sentences = [
            f"{name}'s joint error is {100 * sign * test['reduction']:.1f} % {side} {other}'s: "
            f"{test['treatment_joint_mae']:.4f} against {test['baseline_joint_mae']:.4f} rad."
        ]
        if test["p"] is None:
            sentences.append("A test needs at least two pairings that differ; raise --repeats.")
        else:
            low, high = sorted(100 * sign * end for end in test["reduction_interval"])
            sentences.append(
                f"The 95 % interval is {low:z.1f} to {high:z.1f} %, and the difference is "
                f"{'significant' if test['rejected'] else 'not significant'} at the "
                f"{test['level']:.0%} level: p = {test['p']:.2g} ({test['test']}, over "
                f"{test['pairings']} pairings, and declared before the first trial)."
            )
    if any(row["completed"] < row["trials"] for row in (baseline, treatment)):
        sentences.append(
            f"But {name} completed {completed(treatment)} trials and {other} "
            f"{completed(baseline)}, and errors cover only the frames that both reached."
        )
    return " ".join(sentences)


def sections(analysis: Row) -> list[Section]:
    """Return the report's tables, without those that have no rows."""
    columns = headings(analysis["fixed_base"])
    measures = list(columns.values())
    all_sections = [
        Section(
            "Arms",
            "The complete trial is the unit. Brackets are 95 % intervals. Errors cover the frames "
            "that every arm of a pairing reached.",
            ["arm", "completed", *measures],
            [[arm, completed(row), *cells(row, columns)] for arm, row in analysis["arms"].items()],
        ),
        Section(
            "Verdicts",
            "The operator gave these. Only `completed` is a success. A trial that was void, or cut "
            "short with no verdict, was run again.",
            ["arm", *VERDICTS],
            [
                [arm, *(str(counts[word]) for word in VERDICTS)]
                for arm, counts in analysis["verdicts"].items()
            ],
        ),
        Section(
            "Differences",
            "These figures are descriptive, and only the declared test decides. Errors cover the "
            "frames that both arms reached.",
            ["arms", *measures],
            [
                [f"{row['arm']} − {row['baseline']}", *cells(row, columns)]
                for row in analysis["differences"]
            ],
        ),
        Section(
            "Won back",
            "How much of the baseline's loss against the rigid robot each arm recovers. There is "
            "no interval if that loss might be zero, nor for an error with under 20 pairings.",
            ["arm", "baseline", "unit", "of completion, %", "of joint MAE, %"],
            [
                [row["arm"], row["baseline"], str(row["unit"])]
                + [_cell(row, key, 100.0, 0) for key in ("completion", "joint_mae")]
                for row in analysis["recovered"]
            ],
        ),
        Section(
            "Blocks",
            "As the paper's Table 5, but as means over trials. Only compared frames count.",
            ["motion", "unit", "arm", "frames", "s", "completed", *measures],
            [
                [
                    row["motion"],
                    str(row["unit"]),
                    row["arm"],
                    *_length_cells(row),
                    completed(row),
                    *cells(row, columns),
                ]
                for row in analysis["blocks"]
            ],
        ),
        Section(
            "Trials needed",
            "For the test to find a true rise in completion four times in five, if the arms of a "
            "pairing fail independently.",
            ["completion, %", "trials for each arm"],
            [
                [f"{100 * row['from']:z.1f} to {100 * row['to']:.1f}", str(row["each_arm"])]
                for row in analysis["trials_needed"]
            ],
        ),
    ]
    return [section for section in all_sections if section.rows]


def completed(row: Row) -> str:
    """Return a row's completed trials out of all, such as `7/10`."""
    return f"{row['completed']}/{row['trials']}"


def _length_cells(row: Row) -> list[str]:
    return [f"{row['frames']:.0f}", f"{PERIOD_S * row['frames']:.1f}"]


def cells(row: Row, keys: Iterable[str] = HEADINGS) -> list[str]:
    """Return a row's completion and errors as text, in the order of `keys`."""
    return [_cell(row, key, *_SCALE_AND_DIGITS[key]) for key in keys]


def _cell(row: Row, key: str, scale: float, digits: int) -> str:
    """Return a value as text, with its interval in brackets if it has one."""
    if row[key] is None:
        return "-"

    def text(value: float) -> str:
        return f"{scale * value:z.{digits}f}"

    if interval := row[f"{key}_interval"]:
        low, high = interval
        return f"{text(row[key])} [{text(low)}, {text(high)}]"
    return text(row[key])
