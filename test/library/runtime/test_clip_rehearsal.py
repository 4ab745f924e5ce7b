"""A clip is played in the simulator before hardware may play it. No test opens a connection."""

import json
import shutil

import pytest

from lab import true_calibration
from moving_clips import toppling
from tendon_wbc import shipped
from tendon_wbc.cli.main import main
from tendon_wbc.errors import RefusedError
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.rehearsal_gate import RehearsalGate
from tendon_wbc.runtime.settings import Settings
from tendon_wbc_ros.launching import trials

pytestmark = pytest.mark.usefixtures("no_stored_rehearsals")
SQUAT = shipped.MOTIONS.locate("squat")


@pytest.fixture
def settings(x3, tmp_path):
    true_calibration(x3, "hardware").save(tmp_path / "unit.yaml")
    return Settings(driver="droidup", policy="x3", calibration=str(tmp_path / "unit.yaml"))


def gate(settings):
    return RehearsalGate(settings, resolve(settings).reference)


def test_the_command_gives_each_clips_verdict_and_hardware_remembers_it(
    capsys, settings, kinematics, tmp_path
):
    falls = toppling(kinematics, tmp_path / "falls.npz")
    assert main(["rehearse", "squat", str(falls), "--json"]) == 1
    result = json.loads(capsys.readouterr().out)
    assert (result["mapping"], [clip["passed"] for clip in result["clips"]]) == (
        "on",
        [True, False],
    )

    gate(settings).require_passed([SQUAT], "on", pytest.fail)
    with pytest.raises(RefusedError, match="falls fails in the simulator with the mapping on"):
        gate(settings).require_passed([falls], "on", pytest.fail)
    gate(settings.changed(rehearse=False)).require_passed([falls], "on", pytest.fail)


def test_a_verdict_is_for_one_content_of_a_file_and_one_mapping(settings, kinematics, tmp_path):
    one_gate, rehearsed = gate(settings), []
    path = shutil.copy(SQUAT, tmp_path / "mine.npz")
    for mapping in ("on", "on", "feedback"):
        one_gate.require_passed([path], mapping, rehearsed.append)
    assert rehearsed == ["mine", "mine"]
    path.unlink()
    with pytest.raises(RefusedError, match="mine fails"):
        one_gate.require_passed([toppling(kinematics, path)], "on", rehearsed.append)


def test_a_clip_whose_rehearsal_cannot_run_is_refused(settings, tmp_path):
    policy = shutil.copytree(shipped.POLICIES.locate("x3"), tmp_path / "policy")
    one_gate = gate(settings.changed(policy=str(policy)))
    (policy / "model.onnx").unlink()
    with pytest.raises(RefusedError, match=r"could not be rehearsed: .*model\.onnx"):
        one_gate.require_passed([SQUAT], "on", lambda _: None)


def test_a_series_with_a_clip_that_falls_is_refused_before_its_folder_is_made(
    settings, kinematics, tmp_path
):
    options = settings.model_dump(include={"driver", "policy", "calibration"})
    options |= {"motion": toppling(kinematics, tmp_path / "falls.npz"), "out": tmp_path / "series"}
    words = [*(f"--{name}={value}" for name, value in options.items()), "--arms=off"]
    with pytest.raises(RefusedError, match="falls fails in the simulator"):
        trials.plan_on_hardware(words)
    assert trials.plan_on_hardware([*words, "--rehearse=false"]).trials == str(tmp_path / "series")
