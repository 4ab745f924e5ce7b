"""Says in plain words what a series of trials shows, and claims no more than its declared test."""

from dataclasses import replace

from tendon_wbc.page import Verdict
from tendon_wbc.trials.plan import JOINT_ERROR_TEST
from tendon_wbc.trials.results import Row
from tendon_wbc.trials.wording import RESUME_ADVICE, label


def conclude(analysis: Row) -> Verdict:
    """Return the declared test's outcome, or the reason why there is none."""
    if analysis["trials"] < analysis["planned"]:
        return Verdict(
            "There is no verdict yet, since the series is unfinished.",
            [
                f"Only {analysis['trials']} of its {analysis['planned']} trials are in whole "
                "pairings. The test is made once all have run, because testing as they come in "
                "would find false differences. " + RESUME_ADVICE
            ],
        )
    test = analysis["test"]
    if not test:
        ((name, row),) = analysis["arms"].items()
        return Verdict(
            f"{_where(analysis)}, {label(name)} completed {_count(row)} trials.",
            ["The series has only this condition, so nothing is compared or tested."],
        )
    tests_error = test["test"] == JOINT_ERROR_TEST
    verdict = _joint_error_verdict(analysis) if tests_error else _completion_verdict(analysis)
    details = [*_advice_if_all_failed(analysis), *verdict.details, _scope(analysis)]
    return replace(verdict, details=details)


def _advice_if_all_failed(analysis: Row) -> list[str]:
    """Return where to look if no trial was completed, since more trials would then show nothing."""
    conditions = analysis["arms"]
    if any(row["completed"] for row in conditions.values()):
        return []
    if "rigid" in conditions:
        return [
            "No trial was completed, even without cables, so the cables are not the cause. Train "
            "the policy for longer, or choose an easier motion or gentler pushes."
        ]
    return [
        "No trial was completed. Add the condition `rigid` to see whether the robot completes this "
        "motion without cables."
    ]


def _scope(analysis: Row) -> str:
    """Return a sentence that limits the verdict to the motions and robots that were tried."""
    motions, units = (len({row[key] for row in analysis["blocks"]}) for key in ("motion", "unit"))
    return (
        f"These trials cover {motions} motion{'s' if motions > 1 else ''} on {units} "
        f"robot{'s' if units > 1 else ''}, and the result may differ on others."
    )


def _completion_verdict(analysis: Row) -> Verdict:
    test = analysis["test"]
    name, other = label(test["treatment"]), label(test["baseline"])
    (difference,) = (row for row in analysis["differences"] if row["arm"] == test["treatment"])
    details = [f"{_completions(analysis)} {_significance(test, 'stratified by unit and motion')}"]
    if difference["joint_mae"] is not None:
        change, interval = difference["joint_mae"], difference["joint_mae_interval"]
        # The sign turns the interval so that it reads in the direction that `side` names.
        sign, side = (1.0, "above") if change > 0.0 else (-1.0, "below")
        size = f"{abs(change):.4f} rad {side} {other}'s"
        if interval:
            low, high = sorted(sign * end for end in interval)
            size += f" (95 % interval: {low:z.4f} to {high:z.4f})"
        details.append(
            f"{name}'s joint error was {size}. This only describes the trials. To test it, run a "
            "new series with `--test joint-error`."
        )
    if not test["rejected"]:
        return Verdict(
            f"{_where(analysis)}, {name} is not shown to complete more or less often than {other}.",
            details,
        )
    is_better = difference["completion"] > 0.0
    return Verdict(
        f"{_where(analysis)}, {name} completes {'more' if is_better else 'less'} often than "
        f"{other}.",
        details,
        "good" if is_better else "bad",
    )


def _joint_error_verdict(analysis: Row) -> Verdict:
    test = analysis["test"]
    name, other = label(test["treatment"]), label(test["baseline"])
    treatment, baseline = analysis["arms"][test["treatment"]], analysis["arms"][test["baseline"]]
    completions = _completions(analysis)
    if any(row["completed"] < row["trials"] for row in (treatment, baseline)):
        completions += " The errors cover only the frames that both reached."
    if test["reduction"] is None:
        return Verdict(
            f"No pairing has a joint error of both {name} and {other}, so there is no test.",
            [completions],
        )
    is_lower = test["reduction"] >= 0.0
    sign, side = (1.0, "below") if is_lower else (-1.0, "above")
    size = f"{100 * sign * test['reduction']:.1f} % {side} {other}'s"
    figures = (
        f"{name}'s mean joint error was {test['treatment_joint_mae']:.4f} rad against "
        f"{test['baseline_joint_mae']:.4f}, which is {size}"
    )
    if test["p"] is None:
        figures += ". A test needs at least two pairings that differ, so raise `--repeats`."
    else:
        low, high = sorted(100 * sign * end for end in test["reduction_interval"])
        significance = _significance(test, f"over {test['pairings']} pairings")
        figures += f" (95 % interval: {low:z.1f} to {high:z.1f} %). {significance}"
    details = [figures, completions]
    if not test["rejected"]:
        return Verdict(
            f"{_where(analysis)}, {name}'s joint error is not shown to differ from {other}'s.",
            details,
        )
    headline = f"{_where(analysis)}, {name}'s joint error is {size}"
    if is_lower and treatment["completed"] < baseline["completed"]:
        return Verdict(f"{headline}, but it completed fewer trials.", details)
    return Verdict(f"{headline}.", details, "good" if is_lower else "bad")


def _significance(test: Row, scope: str) -> str:
    """Return sentences on whether chance could explain the difference, which name the test."""
    outcome = "is significant" if test["rejected"] else "is not significant"
    sentence = (
        f"The difference {outcome} at the {100 * test['level']:g} % level: p = {test['p']:.2g} "
        f"({test['test']}, {scope}, and chosen before the first trial)."
    )
    if test["rejected"]:
        return sentence
    return f"{sentence} This does not show that the two are equal: more trials may tell them apart."


def _completions(analysis: Row) -> str:
    treatment, baseline = analysis["test"]["treatment"], analysis["test"]["baseline"]
    return (
        f"{label(treatment)} completed {_count(analysis['arms'][treatment])} trials, and "
        f"{label(baseline)} completed {_count(analysis['arms'][baseline])}."
    )


def _count(row: Row) -> str:
    return f"{row['completed']} of {row['trials']}"


def _where(analysis: Row) -> str:
    return "In simulation" if analysis["simulated"] else "On the real robot"
