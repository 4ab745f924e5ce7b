"""Turns an analysis into titled tables and sentences, for the terminal and the page alike."""

from collections.abc import Iterable

from tendon_wbc.page import Notes, Section
from tendon_wbc.signals import PERIOD_S
from tendon_wbc.trials.plan import TrialPlan
from tendon_wbc.trials.results import VERDICTS, Row

HEADINGS = {
    "completion": "completion, %",
    "joint_mae": "joint error, rad",
    "torso_error_deg": "torso error, deg",
}
RESUME_ADVICE = "To go on, repeat the series' command with `--resume`, or with `resume:=true`."
_SCALE_AND_DIGITS = {"completion": (100.0, 1), "joint_mae": (1.0, 4), "torso_error_deg": (1.0, 2)}
_STOCK_MEANINGS = {
    "off": "the motors follow a fixed linear map of the joint targets, as if cables were rigid",
    "on": "the learned mapper corrects the motors' commands for cable stretch and backlash",
    "feedback": "the map of OFF, plus a share of each cable's measured deflection",
    "rigid": "the same robot with no cables, which is what the mapper tries to imitate",
}


def label(condition: str) -> str:
    """Return a condition's name as a reader sees it. OFF and ON are in capitals."""
    return condition.upper() if condition in ("off", "on") else condition


def introduction(plan: TrialPlan) -> Notes:
    """Return what each condition and measure is, and what the trials were run on."""
    meanings = [
        f"{label(name)}: {_STOCK_MEANINGS.get(name, 'as ON, with a mapper of its own')}."
        for name in plan.arms
    ]
    measures = (
        "A trial is completed if the robot follows its motion to the end with no "
        f"{'fault' if plan.fixed_base else 'fall or fault'}. Joint error (MAE) is the mean "
        "absolute difference between the joints' angles and the motion's."
    )
    if not plan.fixed_base:
        measures += " Torso error is the angle between the torso's orientation and the motion's."
    pairing = (
        "A pairing is one trial of each condition, with the same motion, robot (unit) and seed. "
        "Errors cover only the frames that all of its trials reached, so that failing early does "
        "not look accurate."
    )
    setting = setup(plan)
    if plan.simulated:
        setting += " The plant is the simulator's model of the cables, drives and sensors."
    return Notes("What was compared", [*meanings, measures, pairing, setting])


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
    static_conditions = {
        block.unit: block.arms.get("off") or block.arms.get("feedback") for block in plan.blocks
    }
    for unit, static in static_conditions.items():
        sentences.append(
            f"Unit {unit}, calibration: {static.calibration}." if static else f"Unit {unit}."
        )
    for name, condition in plan.blocks[0].arms.items():
        if condition.settings.mapping == "on" and condition.settings.mapper:
            sentences.append(f"{label(name)} uses the mapper {condition.settings.mapper}.")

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
        sentences.append("The robot is randomised and pushed as in training.")
    if plan.gantry:
        sentences.append("The robot hangs on the gantry.")
    return " ".join(sentences)


def sections(analysis: Row) -> list[Section]:
    """Return the report's tables, without those that have no rows."""
    columns = headings(analysis["fixed_base"])
    measures = list(columns.values())
    conditions = [label(condition) for condition in analysis["arms"]]
    all_sections = [
        Section(
            "Conditions",
            "Each trial counts once, whatever its length. Brackets hold 95 % intervals.",
            ["condition", "completed", *measures],
            [
                [label(condition), completed(row), *cells(row, columns)]
                for condition, row in analysis["arms"].items()
            ],
        ),
        Section(
            "Causes of failure",
            "Each trial that was not completed is counted once, under the first thing that went "
            "wrong in it.",
            ["cause", *conditions],
            [[cause, *map(str, counts.values())] for cause, counts in analysis["failures"].items()],
        ),
        Section(
            "The operator's verdicts",
            "Only `completed` is a success. A trial that was void, or cut short with no verdict, "
            "was run again.",
            ["condition", *VERDICTS],
            [
                [label(condition), *(str(counts[word]) for word in VERDICTS)]
                for condition, counts in analysis["verdicts"].items()
            ],
        ),
        Section(
            "Differences",
            "A negative error means that the first condition tracks better. These figures only "
            "describe the trials: the verdict rests on the one test that was chosen beforehand. "
            "Errors cover the frames that both conditions reached.",
            ["conditions", "completion, points", *measures[1:]],
            [
                [f"{label(row['arm'])} − {label(row['baseline'])}", *cells(row, columns)]
                for row in analysis["differences"]
            ],
        ),
        Section(
            "Won back",
            "Cables make the baseline do worse than the rigid robot. This is the share of that "
            "loss which each condition recovers: 0 % is the baseline, and 100 % the rigid robot. A "
            "dash means that nothing was lost. There is no interval if the loss might be zero, nor "
            "for an error with under 20 pairings.",
            ["condition", "baseline", "unit", "of completion, %", "of joint error, %"],
            [
                [label(row["arm"]), label(row["baseline"]), str(row["unit"])]
                + [_cell(row, key, 100.0, 0) for key in ("completion", "joint_mae")]
                for row in analysis["recovered"]
            ],
        ),
        Section(
            "Joints",
            f"Each joint's mean absolute error in rad, over {analysis['joint_pairings']} pairings.",
            ["joint", *conditions],
            [
                [joint, *(f"{error:.4f}" for error in errors.values())]
                for joint, errors in analysis["joints"].items()
            ],
        ),
        Section(
            "Motions",
            "The results for each motion and unit. The time is the mean length of the part of a "
            "trial that its errors cover.",
            ["motion", "unit", "condition", "time, s", "completed", *measures],
            [
                [
                    row["motion"],
                    str(row["unit"]),
                    label(row["arm"]),
                    f"{PERIOD_S * row['frames']:.1f}",
                    completed(row),
                    *cells(row, columns),
                ]
                for row in analysis["blocks"]
            ],
        ),
        Section(
            "Trials needed",
            "A new series needs this many trials to detect a true rise in completion four times in "
            "five, if the trials of a pairing fail independently.",
            ["rise in completion, %", "trials of each condition"],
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
