"""Trials whose declared test is joint error."""

import csv
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from examples import reported
from tendon_wbc.cli.main import main
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.trials.analysis import analyse
from tendon_wbc.trials.plan import COMPLETION_TEST, JOINT_ERROR_TEST, make_plan
from tendon_wbc.trials.results import Trial, TrialVerdict, on_shared_frames
from tendon_wbc.trials.verdict import conclude

ARM = Settings(robot="arm", motion=["pick"])


def test_a_fixed_base_is_tested_on_joint_error(capsys, tmp_path):
    out = tmp_path / "trials"
    words = ["--robot", "arm", "--motion", "pick", "--seconds", 2.5, "--repeats", 3, "--no-bags"]
    arms = ["--arms", "off", "rigid", "feedback"]
    summary = reported(main, capsys, "trials", *words, *arms, "--out", out)
    assert summary["off"]["torso_error_deg"] is None
    analysis = reported(main, capsys, "report", out)

    folder, test = Path(analysis["out"]), analysis["test"]
    rows = list(csv.DictReader((folder / "trials.csv").read_text("utf-8-sig").splitlines()))
    off, rigid = (
        np.array([float(row["joint_mae"]) for row in rows if row["arm"] == arm])
        for arm in ("off", "rigid")
    )
    expected = stats.ttest_rel(off, rigid)
    assert (test["test"], test["rejected"]) == (JOINT_ERROR_TEST, True)
    assert test["p"] == pytest.approx(expected.pvalue)
    assert test["reduction"] == pytest.approx(1 - rigid.mean() / off.mean())
    np.testing.assert_allclose(
        test["reduction_interval"], np.array(expected.confidence_interval()) / off.mean()
    )
    page = (folder / "report.html").read_text()
    assert f"{100 * test['reduction']:.1f} % below" in page
    assert "30 % heavier" in page
    assert "torso error" not in page


@pytest.mark.parametrize(
    ("settings", "tested", "test"),
    [(ARM, "completion", COMPLETION_TEST), (Settings(), "joint-error", JOINT_ERROR_TEST)],
)
def test_either_test_can_be_declared(settings, tested, test):
    plan = make_plan(settings, ["off", "feedback"], [1], [], 1, tested=tested)
    assert plan.hypothesis.test == test


@pytest.mark.parametrize(
    ("errors", "frames", "words"),
    [
        ([0.15, 0.151, 0.149], 5, "^In simulation, feedback's joint error is 50.0 % above"),
        ([0.05, 0.15, 0.07], 5, "not shown to differ.*10.0 % below.* is not significant"),
        ([0.05, 0.051, 0.049], 2, "50.0 % below OFF's, but it completed fewer trials"),
        ([0.05], 5, "needs at least two pairings"),
        ([0.05, 0.06], 2, "feedback completed 0 of 2.* frames that both reached"),
        ([0.05, 0.06], 0, "there is no test"),
    ],
)
def test_the_verdict_claims_no_more_than_the_trials_show(errors, frames, words):
    plan = make_plan(ARM, ["off", "feedback"], [1], [], len(errors))

    def trial(error, count):
        verdict = TrialVerdict(completed=count == 5, reason=None, ticks=count)
        return Trial(1, plan.order[0], verdict, {"joint_mae": np.full(count, error)})

    pairings = [
        on_shared_frames({"off": trial(0.1, 5), "feedback": trial(error, frames)})
        for error in errors
    ]
    assert re.search(words, str(conclude(analyse(plan, pairings, [0.1]))), re.DOTALL)
