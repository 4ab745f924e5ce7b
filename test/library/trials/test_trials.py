"""A series of trials: its plan, running and resuming it, and its analysis and report."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest

from examples import edited_yaml, refusal, reported
from tendon_wbc import shipped
from tendon_wbc.cli.main import main
from tendon_wbc.errors import InputError
from tendon_wbc.evaluation.tracking import FrameErrors
from tendon_wbc.recording.reader import Bag
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.trials import runner, wording
from tendon_wbc.trials.analysis import analyse
from tendon_wbc.trials.plan import PlannedTrial, make_plan, read_plan
from tendon_wbc.trials.results import (
    Trial,
    TrialVerdict,
    on_shared_frames,
    read_pairings,
    save,
    select_conditions,
    summarise_condition,
    trial_folder,
)
from tendon_wbc.trials.verdict import conclude

AWKWARD_NAME = "=SUM(1) <b>$x_&"
"""A motion's name that a spreadsheet, HTML or a plot's label could take for markup."""


def series_command(folder, *extra_options):
    """Return the command line of a series of 12 short trials on the inputs in `folder`."""
    options = ["--motion", "squat", folder / f"{AWKWARD_NAME}.npz", "--seconds", 0.4, "--seed", 3]
    options += ["--arms", "off", "on", "rigid", "--repeats", 2, "--plant", folder / "plant.yaml"]
    return [*map(str, ["trials", *options, "--out", folder / "out", *extra_options])]


def copy_inputs(folder):
    shutil.copy(shipped.MOTIONS.locate("walk"), folder / f"{AWKWARD_NAME}.npz")
    shutil.copy(shipped.PLANTS.locate("tendon"), folder / "plant.yaml")


@pytest.fixture(scope="module")
def series(tmp_path_factory):
    """A folder with the inputs of a series, and the finished series in `out`."""
    folder = tmp_path_factory.mktemp("series")
    copy_inputs(folder)
    assert main(series_command(folder)) == 0
    return folder


def make_pairing(block=0, **outcomes):
    """Return a pairing from each condition's (completed, joint error at each frame)."""
    return on_shared_frames(
        {
            arm: Trial(
                0,
                PlannedTrial(block=block, seed=0, arm=arm),
                TrialVerdict(completed=completed, reason=None, ticks=0),
                {"joint_mae": np.array(errors), "torso_error_deg": 10 * np.array(errors)},
            )
            for arm, (completed, errors) in outcomes.items()
        }
    )


def test_errors_cover_the_frames_before_either_condition_fell_and_each_trial_counts_once():
    pairings = [
        make_pairing(off=(False, [2, 4]), on=(True, [1, 1, 50, 50])),
        make_pairing(off=(True, [5] * 4), on=(True, [3] * 4)),
        make_pairing(off=(True, [9] * 4), on=(False, [])),
    ]
    assert [summarise_condition(pairings, arm) for arm in ("off", "on")] == [
        {"trials": 3, "completed": 2, "joint_mae": 4, "torso_error_deg": 40},
        {"trials": 3, "completed": 2, "joint_mae": 2, "torso_error_deg": 20},
    ]


def test_a_condition_that_falls_at_once_does_not_cut_the_comparison_of_two_others():
    pairings = [make_pairing(off=(True, [1, 9]), on=(True, [1, 3]), other=(False, [1]))]
    assert summarise_condition(pairings, "on")["joint_mae"] == 1
    assert summarise_condition(select_conditions(pairings, "off", "on"), "on")["joint_mae"] == 2


@pytest.mark.parametrize(("better", "way"), [("on", "more"), ("off", "less")])
def test_the_analysis_of_two_units_by_hand(better, way):
    """Each unit has four pairings. One condition completes four and two, and the other none."""
    plan = make_plan(Settings(motion=["stand"], push=0.3), ["off", "on", "rigid"], [1, 2], [], 4)
    errors = {"off": [4.0], "on": [2.0], "rigid": [1.0]}
    pairings = []
    for block, wins in enumerate([4, 2]):
        for repeat in range(4):
            completed = {"off": False, "on": False, "rigid": True, better: repeat < wins}
            outcomes = {name: (completed[name], errors[name]) for name in errors}
            pairings.append(make_pairing(block, **outcomes))
    analysis = analyse(plan, pairings, [0.5])
    sign = 1 if better == "on" else -1
    assert analysis["test"]["p"] == pytest.approx(2 * (1 / 70) * (6 / 28))
    assert conclude(analysis).headline == f"In simulation, ON completes {way} often than OFF."
    assert analysis["differences"][0]["completion"] == sign * 0.75
    recovered = [
        (row["unit"], row["completion"], row["joint_mae"]) for row in analysis["recovered"]
    ]
    shares = [1, 0.5] if better == "on" else [None, -1]
    assert recovered == [(1, shares[0], 2 / 3), (2, shares[1], 2 / 3)]
    assert analysis["trials_needed"][0]["to"] == (0.5 if better == "on" else 1)
    assert "Pushes of up to 0.3" in wording.setup(plan)


def test_joint_errors_cover_shared_frames_and_failures_are_counted_by_cause(tmp_path):
    plan = make_plan(Settings(motion=["stand"]), ["off", "on"], [1], [], 3)
    causes = ["tilted", "left its height", "left its height"]
    errors = {"off": [[1.0, 4.0], [3.0, 4.0]], "on": [[1.0, 2.0], [1.0, 0.0], [50.0, 50.0]]}
    for number, trial in enumerate(plan.order, 1):
        reason = causes.pop(0) if trial.arm == "off" else None
        joint_rad, folder = np.array(errors[trial.arm]), trial_folder(tmp_path, number)
        folder.mkdir(parents=True)
        verdict = TrialVerdict(completed=not reason, reason=reason, ticks=len(joint_rad))
        save(folder, verdict, FrameErrors(["hip", "knee"], joint_rad, joint_rad[:, 0]))
    # A series that was begun by an earlier release has trials without the joints' errors.
    path = trial_folder(tmp_path, 1) / "errors.npz"
    np.savez(path, joint_mae=np.ones(2), torso_error_deg=np.ones(2))

    analysis = analyse(plan, read_pairings(plan, tmp_path), [])
    assert analysis["joints"] == {"hip": {"off": 2, "on": 1}, "knee": {"off": 4, "on": 1}}
    assert analysis["joint_pairings"] == 2
    tables = {section.title: section.rows for section in wording.sections(analysis)}
    assert tables["Causes of failure"] == [["left its height", "2", "0"], ["tilted", "1", "0"]]

    np.savez(path, **dict(np.load(path)), joint_names=["hip"], joint_errors=np.ones(2))
    with pytest.raises(InputError, match="a value for each frame and joint"):
        read_pairings(plan, tmp_path)


def test_a_file_that_changes_in_mid_series_stops_it(tmp_path):
    copy_inputs(tmp_path)
    plant = tmp_path / "plant.yaml"
    plan = make_plan(Settings(plant=str(plant), seconds=0.1), ["off"], [1], [], 1)
    edited_yaml(plant, plant, lambda content: content.update(delay_ms=9))
    with pytest.raises(InputError, match="is not the one that this series was planned with"):
        runner.run_remaining_trials(plan, tmp_path / "out")


def test_ctrl_c_as_the_workers_start_is_quiet(tmp_path):
    copy_inputs(tmp_path)
    command = [Path(sys.executable).with_name("tendon"), *series_command(tmp_path, "--repeats", 99)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as process:
        while process.poll() is None and not (tmp_path / "out").exists():
            time.sleep(0.01)
        time.sleep(0.3)
        os.killpg(process.pid, signal.SIGINT)
        err = process.communicate(timeout=120)[1]
    assert (process.returncode, b"Traceback" in err) == (130, False), err


def test_the_plan_has_unit_by_motion_blocks_and_a_seeded_order_of_conditions():
    def plan_with_seed(seed):
        settings = Settings(motion=["walk", "squat"], seed=seed)
        return make_plan(settings, ["on", "off"], [1, 2], [], 50)

    plan = plan_with_seed(7)
    blocks = [(block.unit, block.motion) for block in plan.blocks]
    assert blocks == [(1, "walk"), (1, "squat"), (2, "walk"), (2, "squat")]
    assert (plan.hypothesis.baseline, plan.hypothesis.treatment) == ("off", "on")
    first, second = plan.order[::2], plan.order[1::2]
    assert [s.seed for s in first] == [s.seed for s in second] == list(range(7, 207))
    assert all(a.arm != b.arm for a, b in zip(first, second, strict=True))
    assert 80 < Counter(trial.arm for trial in first)["on"] < 120
    assert plan == plan_with_seed(7)
    assert [trial.arm for trial in plan.order] != [trial.arm for trial in plan_with_seed(8).order]


@pytest.mark.parametrize(
    ("options", "delay_ms"), [({}, 5), ({"delay_ms": 20}, 20), ({"randomise": True}, 5)]
)
def test_the_rigid_condition_keeps_delay_and_drives_and_drops_the_calibration(options, delay_ms):
    plan = make_plan(
        Settings(plant="realistic", **options), ["rigid", "mine=x3"], [1], ["x3-unit1"], 1
    )
    rigid, mine = (condition.settings for condition in plan.blocks[0].arms.values())
    plant = resolve(rigid).simulation.plant
    assert (plant.cables, rigid.calibration, plant.delay_ms) == (None, None, delay_ms)
    assert plant.drive_effects.jitter_ms == 10
    assert (mine.mapping, mine.mapper, mine.calibration) == ("on", "x3", "x3-unit1")


def test_each_trial_has_a_bag_and_is_the_run_that_the_plan_says(series, capsys):
    plan = read_plan(series / "out")
    for number, trial in enumerate(plan.order, 1):
        info = Bag(series / f"out/trials/{number:06d}/bag").info()
        hashes = plan.blocks[trial.block].arms[trial.arm].sha256
        used = {file: hashes[file] for file in hashes if file != "mapper" or trial.arm == "on"}
        assert json.loads(info.sha256_json) == used
        assert json.loads(info.settings_json)["seed"] == trial.seed
    number = plan.order.index(PlannedTrial(block=0, seed=4, arm="on")) + 1
    options = ["--motion", "squat", "--seconds", 0.4, "--seed", 4, "--plant", series / "plant.yaml"]
    single = reported(main, capsys, "run", *options, "--mapping", "on")
    errors = np.load(series / f"out/trials/{number:06d}/errors.npz")
    assert errors["joint_mae"].mean() == pytest.approx(single["joint_mae"], rel=1e-5)


def test_after_a_kill_no_trial_is_lost_or_repeated(series, tmp_path, capsys):
    copy_inputs(tmp_path)
    with subprocess.Popen(
        [Path(sys.executable).with_name("tendon"), *series_command(tmp_path)]
    ) as process:
        while process.poll() is None and len(list(tmp_path.glob("out/trials/*/verdict.json"))) < 4:
            time.sleep(0.005)
        process.kill()
    done = {path: path.stat().st_mtime_ns for path in tmp_path.glob("out/trials/*/verdict.json")}
    assert 4 <= len(done) < 12
    cut_bag = tmp_path / "out/trials/000012/bag"
    cut_bag.mkdir(parents=True, exist_ok=True)
    (cut_bag / "evidence").touch()

    assert reported(main, capsys, *series_command(tmp_path, "--resume")) == reported(
        main, capsys, *series_command(series, "--resume")
    )
    assert {path: path.stat().st_mtime_ns for path in done} == done
    assert (cut_bag.parent / "cut-1/evidence").exists()


def test_a_series_is_not_resumed_with_other_options_or_files(series, capsys):
    assert "already exists" in refusal(main, capsys, *series_command(series))
    assert "other options" in refusal(
        main, capsys, *series_command(series, "--resume", "--push", 0.1)
    )
    plant = series / "plant.yaml"
    edited_yaml(plant, plant, lambda content: content["cables"].update(backlash=0.01))
    message = refusal(main, capsys, *series_command(series, "--resume"))
    copy_inputs(series)
    assert "is not the one that this series was planned with" in message


class ParsedPage(HTMLParser):
    """The tags, the linked sources and the texts of an HTML file."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.sources, self.texts = set(), [], []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def test_the_report_agrees_with_its_rows_and_keeps_names_as_text(series, tmp_path, capsys):
    analysis = reported(main, capsys, "report", series / "out", "--out", tmp_path / "r")
    with (tmp_path / "r/trials.csv").open(encoding="utf-8-sig") as stream:
        rows = list(csv.DictReader(stream))
    assert [int(row["trial"]) for row in rows] == list(range(1, 13))
    assert {row["motion"] for row in rows} == {"squat", f"'{AWKWARD_NAME}"}
    means = {
        arm: np.mean([float(r["joint_mae"]) for r in rows if r["arm"] == arm])
        for arm in analysis["arms"]
    }
    assert {arm: row["joint_mae"] for arm, row in analysis["arms"].items()} == pytest.approx(means)
    assert analysis["differences"][0]["joint_mae"] == pytest.approx(means["on"] - means["off"])
    share = (means["on"] - means["off"]) / (means["rigid"] - means["off"])
    assert analysis["recovered"][0]["joint_mae"] == pytest.approx(share)
    assert (analysis["test"]["p"], len(analysis["blocks"])) == (1, 6)

    page = ParsedPage(tmp_path / "r/report.html")
    assert (AWKWARD_NAME in page.texts, "b" in page.tags) == (True, False)
    assert [source[:18] for source in page.sources] == ["data:image/svg+xml"] * 4
    headline = "In simulation, ON is not shown to complete more or less often than OFF."
    assert analysis["conclusion"].startswith(headline)
    assert page.texts.index(headline) < page.texts.index("Error at each joint")
    assert page.texts.index("Error at each joint") < page.texts.index("Conditions")
    joint_means = [errors["on"] for errors in analysis["joints"].values()]
    assert np.mean(joint_means) == pytest.approx(means["on"], rel=1e-5)
    assert any(text.startswith("Simulated x3") for text in page.texts)
    assert all(
        (tmp_path / f"r/{n}.pdf").read_bytes()[:4] == b"%PDF" for n in ("by-motion", "over-time")
    )


def test_the_verdict_says_where_to_look_if_no_trial_was_completed(series):
    plan = read_plan(series / "out")
    analysis = analyse(plan, read_pairings(plan, series / "out"), [0.1])
    assert "No trial was completed" not in str(conclude(analysis))
    for condition in analysis["arms"].values():
        condition["completed"] = 0
    assert "the cables are not the cause" in conclude(analysis).details[0]
    del analysis["arms"]["rigid"]
    assert "Add the condition `rigid`" in conclude(analysis).details[0]


def test_an_unfinished_series_is_described_but_not_tested(series, tmp_path, capsys):
    out = shutil.copytree(series / "out", tmp_path / "out", ignore=shutil.ignore_patterns("bag"))
    (out / "report").mkdir()
    for number in range(5, 13):
        shutil.rmtree(out / f"trials/{number:06d}")
    analysis = reported(main, capsys, "report", out)
    assert (analysis["trials"], analysis["test"], analysis["out"]) == (
        3,
        None,
        str(out / "report-2"),
    )
    (out / "trials/000001/verdict.json").write_text("{")
    assert "000001/verdict.json: not valid JSON" in refusal(main, capsys, "report", out)
    shutil.rmtree(out / "trials")
    assert "no whole pairing" in refusal(main, capsys, "report", out)
    edited = json.loads((out / "plan.json").read_text())
    edited["order"][0]["block"] = 9
    (out / "plan.json").write_text(json.dumps(edited))
    assert "do not fit" in refusal(main, capsys, "report", out)
