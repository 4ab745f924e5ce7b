"""`make reproduce`, without its hour: its commands parse, and its tables fit its trials."""

import json
import shlex

import numpy as np

from examples import refusal, reported
from tendon_wbc.cli import main as tendon
from tendon_wbc.trials import runner
from tendon_wbc.trials.results import trial_folder
from tendon_wbc_training.cli import main as train
from tendon_wbc_training.study import run as study_run

ERRORS = {"rigid": 0.02, "on": 0.03, "refit": 0.025, "feedback": 0.04, "off": 0.06, "paper": 0.5}


def made_up_trials(plan, out, _play):
    """Write made-up results: OFF fails in every dance, and the paper's objective always."""
    for number, slot in enumerate(plan.order, 1):
        folder = trial_folder(out, number)
        folder.mkdir(parents=True)
        motion = plan.blocks[slot.block].motion
        failed = slot.arm == "paper" or (slot.arm == "off" and motion == "dance")
        errors = np.full(10, ERRORS[slot.arm])
        np.savez(folder / "errors.npz", joint_mae=errors, torso_error_deg=100 * errors)
        verdict = {"completed": not failed, "reason": None, "ticks": 10}
        (folder / "verdict.json").write_text(json.dumps(verdict))


def test_every_command_parses_and_only_unit_1_is_fitted(capsys, tmp_path, monkeypatch):
    report = reported(train.main, capsys, "reproduce", "--out", tmp_path / "s", "--dry-run")
    assert (report["minutes"] > 0, (tmp_path / "s").exists()) == (True, False)
    parsed = []
    for program in (tendon, train):
        monkeypatch.setattr(program, "execute", lambda parser, words: parser.parse_args(words))
    for name, *words in map(shlex.split, report["commands"]):
        parsed.append((tendon if name == "tendon" else train).main(words))
    fitted = [options.logs[0].name for options in parsed if hasattr(options, "objective")]
    assert fitted == ["unit1", "unit1", "late"]
    series = {options.out.name: options for options in parsed if hasattr(options, "arms")}
    assert (series["main"].units, 3 * series["main"].repeats) == ([1, 2], 252)
    assert min(3 * options.repeats * len(options.units) for options in series.values()) >= 100


def test_a_library_takes_the_place_of_generated_clips(capsys, tmp_path):
    words = ["reproduce", "--out", tmp_path / "s", "--dry-run", "--library", tmp_path / "clips"]
    assert "clips" in refusal(train.main, capsys, *words)
    generate = ["motion", "generate", "--kind", "stand", "--count", 1, "--out", tmp_path / "clips"]
    reported(train.main, capsys, *generate)
    commands = reported(train.main, capsys, *words)["commands"]
    assert f"policy eval --motion {tmp_path / 'clips'}" in commands[-1]
    assert not any("motion generate" in command for command in commands)


def test_the_tables_are_of_the_trials_and_a_second_call_runs_nothing(capsys, tmp_path, monkeypatch):
    ran, out = [], tmp_path / "s"

    def fake_run(words, **_):
        """Stand in for a command. Only series are really planned, on the shipped files."""
        words = [str(word) for word in words[1:]]
        ran.append(words)
        if words[0] == "trials":
            shipped = {"/mappers/": "x3", "/calibrations/": "x3-unit1"}
            for k, word in enumerate(words):
                for name in (name for part, name in shipped.items() if part in word):
                    words[k] = word[: word.find("=") + 1] + name
            assert tendon.main(words) == 0
            capsys.readouterr()
        for folder in ("mappers", "calibrations", *(f"bags/{p}" for p in _bag_parents(words))):
            (out / folder).mkdir(parents=True, exist_ok=True)
        return study_run.subprocess.CompletedProcess(words, 0, b'{"completion": 0.9, "trials": 30}')

    monkeypatch.setattr(runner, "run_remaining_trials", made_up_trials)
    monkeypatch.setattr(study_run.subprocess, "run", fake_run)
    words = ["reproduce", "--out", out, "--pairs", 3]
    tables = {
        table["title"]: table["rows"] for table in reported(train.main, capsys, *words)["tables"]
    }
    assert [row[2] for row in tables["Conditions"]] == 2 * ["3/3", "2/3", "3/3", "0/3", "3/3"]
    assert tables["Won back"][0][-1] == "75"
    plants, unseen_units, delays = [["2/3", "3/3"]] * 2, [["6/9", "9/9"]], [["2/3", "3/3"]] * 4
    assert [row[1:3] for row in tables["No harm"]] == plants + unseen_units + delays
    claims = {row[0]: row[1:] for row in tables["The paper's claims"]}
    assert claims["completion, OFF to ON"] == ["68 % to 79 %", "67 % to 100 %"]
    assert claims["ON lowers joint MAE: squat"] == ["14.7 %", "50.0 %"]
    assert "<img" in (out / "study.html").read_text()

    count = len(ran)
    reported(train.main, capsys, *words)
    assert len(ran) == count
    assert "was begun with --pairs 3" in refusal(train.main, capsys, *words[:-1], 4)


def _bag_parents(words):
    return [word.split("/")[-2] for word in words if "/bags/" in word and words[0] == "excite"]
