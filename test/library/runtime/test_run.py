"""A run of the plain loop: its defaults, its warnings and its result."""

import shutil

import pytest

from examples import edited_yaml, refusal, reported, run
from failures import switched_walk
from tendon_wbc import shipped
from tendon_wbc.cli.main import main
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.loop import Loop
from tendon_wbc.runtime.run import Run
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.safety.faults import EMERGENCY_STOP, Fault, FaultKind
from tendon_wbc.safety.supervisor import SetMode


def test_an_excitation_that_was_put_on_hold_is_not_complete():
    loop = Loop(resolve(Settings(excite=True, seconds=1)))
    loop.tick()
    loop.run.bridge.submit(SetMode("hold"))
    result = loop.run_to_end()
    assert (result.completed, result.reason) == (False, "the supervisor went to hold")


def edited_policy(folder, **knee):
    manifest = shutil.copytree(shipped.POLICIES.locate("x3"), folder / "policy") / "manifest.yaml"
    edited_yaml(
        manifest, manifest, lambda content: content["joints"]["left_knee_joint"].update(knee)
    )
    return str(manifest.parent)


def test_the_dance_completes_with_all_defaults(capsys):
    result = reported(main, capsys, "run", "--motion", "dance")
    assert (result["completed"], result["source"], result["warnings"]) == (True, "on", [])


@pytest.mark.parametrize(
    ("options", "mapping"),
    [
        ({"delay_ms": 80}, "feedback"),
        ({"delay_ms": 80, "mapper": "x3"}, "on"),
        ({"plant": "rigid"}, "off"),
        ({"mapping": "off"}, "off"),
    ],
)
def test_the_default_mapping_is_the_best_that_fits(options, mapping):
    config = resolve(Settings(**options))
    assert (config.first_source, config.settings.mapping) == (mapping, mapping)


def test_a_policy_that_the_shipped_mapper_does_not_fit_gets_feedback(tmp_path):
    assert resolve(Settings(policy=edited_policy(tmp_path, kp=200.0))).first_source == "feedback"


@pytest.mark.parametrize(("gain", "value"), [("kp", 15000.0), ("kp", 15.0), ("kd", 40.0)])
def test_a_mistyped_gain_is_refused_and_the_doctor_names_it(capsys, tmp_path, gain, value):
    policy, cause = edited_policy(tmp_path, **{gain: value}), f"{gain} of left_knee_joint"
    assert cause in refusal(main, capsys, "run", "--policy", policy)
    assert main(["doctor", "--policy", policy]) == 1
    assert cause in capsys.readouterr().out


def test_a_run_outside_the_mappers_delays_says_so(capsys):
    assert main(["run", "--mapping", "on", "--delay-ms", "60", "--seconds", "0.1"]) == 0
    assert "Warning: commands take 60 ms to act" in capsys.readouterr().out
    assert run(mapping="feedback", delay_ms=60, seconds=0.1).warnings == []


def test_the_result_names_the_first_failure():
    loop = Loop(config := resolve(Settings(seconds=1)))
    loop.run = Run(config, loop.driver, 1, once=False)
    loop.tick()
    loop.run.bridge.submit(Fault(FaultKind.CABLE_SLACK, "the first"))
    loop.tick()
    loop.run.bridge.submit(EMERGENCY_STOP)
    assert loop.run_to_end().reason == "the first"


@pytest.mark.parametrize("period", [1, 5, 10])
def test_a_walk_completes_while_the_mapping_switches_back_and_forth(period):
    assert switched_walk(period, seed=0).completed
