"""The commands of `tendon` as a user meets them: results, messages, and Ctrl-C."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from examples import applied, linear_policy, refusal, reported
from tendon_wbc.cli.main import main
from tendon_wbc.robot.description import Robot
from tendon_wbc.shipped import MAPPERS, ROBOTS
from tendon_wbc_training.export.zero_policy import write_zero_policy


@pytest.fixture
def zero_policy(tmp_path):
    """The folder of a policy that adds nothing to its reference, and so must hang."""
    write_zero_policy(Robot.load(ROBOTS.locate("x3")), tmp_path / "zero", "swing")
    return tmp_path / "zero"


@pytest.mark.parametrize("hanging", [True, False])
def test_the_shipped_mapper_beats_the_static_map(capsys, zero_policy, hanging):
    options = ["--policy", zero_policy] if hanging else ["--motion", "squat"]
    off, on = (reported(main, capsys, "run", *options, "--mapping", word) for word in ("off", "ON"))
    assert (off["completed"], on["completed"], on["gantry"]) == (True, True, hanging)
    assert on["joint_mae"] < 0.85 * off["joint_mae"]


def test_the_text_says_what_the_figures_are_of(capsys, zero_policy):
    assert main(["run", "--seconds", "0.5"]) == 0
    text = capsys.readouterr().out
    assert ("Simulated x3" in text, "Joint MAE" in text, "gantry" in text) == (True, True, False)
    assert main(["run", "--seconds", "0.5", "--policy", str(zero_policy)]) == 0
    text = capsys.readouterr().out
    assert all(word in text for word in ("gantry", "no residual"))


def test_a_fall_is_a_result(capsys, tmp_path):
    folder = tmp_path / "falling"
    linear_policy(folder, np.zeros((3, 28)), [{"name": "imu_gyro"}], balances=True)
    result = reported(main, capsys, "run", "--policy", folder)
    assert (result["completed"], result["gantry"]) == (False, False)
    assert result["ticks"] < 200


def test_seconds_cut_a_motion_short_or_stand_after_it(capsys):
    whole = reported(main, capsys, "run", "--plant", "rigid")
    longer = reported(main, capsys, "run", "--plant", "rigid", "--seconds", 12)
    assert (longer["ticks"], longer["completed"]) == (600, True)
    assert longer["joint_mae"] == whole["joint_mae"]
    assert reported(main, capsys, "run", "--motion", "none", "--seconds", 1)["ticks"] == 50


def test_trials_need_no_folder(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = ["--arms", "off", "feedback", "--repeats", 2]
    summary = reported(main, capsys, "trials", "--motion", "none", "--seconds", 0.2, *options)
    assert summary["off"]["joint_mae"] > 0
    assert {name: row["completed"] for name, row in summary.items()} == {"off": 2, "feedback": 2}
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run --plant steel", "steel: no such plant; give a path or one of: harsh, mild"),
        ("run --mapping maybe", "invalid choice: 'maybe'"),
        ("run --push -1", "--push -1: Input should be greater than or equal to 0"),
        ("run --seconds nan", "--seconds nan"),
        ("run --motion ~nobody9/a.npz", "no such motion"),
        ("trials --out /dev/null/out", "/dev/null is not a writable folder"),
        ("run --policy {mapper}", "describes a mapper, but a policy is needed"),
        ("run --motion none", "no motion to play"),
        ("run --robot g1", "no policy ships for the robot g1"),
        ("run --robot g1 --policy x3", "made for the robot x3 (28 joints), not for g1 (29 joints)"),
        ("excite --robot g1 --record new", "give one with --model"),
        ("excite", "give --record"),
        (
            "trials --arms off mine",
            "--arms mine: give off, on, feedback, rigid, or NEW_NAME=MAPPER",
        ),
        ("trials --arms on ON", "on is given twice"),
        ("trials --unit 1 2 --calibration x3-unit1", "once for each of the 2 units"),
        ("trials --unit -1", "unit: Input should be greater than or equal to 0"),
        ("trials --motion walk walk", "--motion: walk is given twice"),
        ("trials --unit 2 2", "--unit: 2 is given twice"),
        ("trials --arms on=x3", "on is a stock condition"),
        ("trials --arms 2nd=x3", "a name begins with a letter"),
        ("serve droidup --port 65535", "--port 65535: must be from 0 to 65534"),
        ("serve droidup --scramble -1", "--scramble -1: must be at least 0"),
        ("serve topics --fault protocol", "only `tendon serve droidup`"),
        ("bench --ticks 0", "--ticks 0: must be from 1"),
        ("trials --resume", "needs the --out"),
        ("trials --seconds 86400 --repeats 9000 --out new", "--no-bags keeps only the results"),
        ("report .", "has no plan.json"),
        ("report . --difference 0.05", "percentage points"),
        ("trials --repeats 0", "--repeats 0"),
        ("trials --motion swing absent", "absent: no such motion"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(
    capsys, tmp_path, monkeypatch, words, message
):
    monkeypatch.chdir(tmp_path)
    assert message in refusal(main, capsys, *words.format(mapper=MAPPERS.locate("x3")).split())
    assert list(tmp_path.iterdir()) == []


def test_ctrl_c_ends_in_damping_with_a_whole_bag(tmp_path):
    bag = tmp_path / "bag"
    command = [Path(sys.executable).with_name("tendon"), "excite", "--record", bag, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        while process.poll() is None and sum(f.stat().st_size for f in bag.glob("*")) < 100_000:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        result = json.load(process.stdout)
    assert (process.returncode, result["reason"]) == (130, "interrupted")
    assert (bag / "metadata.yaml").exists()
    assert [bool(kp.any()) for kp in applied(bag)[:, 1]] == [True] * result["ticks"] + [False]


def test_a_tilde_that_the_shell_left_alone_means_home(capsys, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    reported(main, capsys, "run", "--seconds", 0.1, "--record=~/bag")
    reported(main, capsys, "view", "~/bag", "--out=~/a.gif")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.gif", "bag"]
