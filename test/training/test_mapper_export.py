"""`tendon-train mapper export`: the mapper as one ONNX file, run with nothing of ours."""

import json
import shutil

import numpy as np
import onnx
import onnxruntime
import pytest

from examples import edited_yaml, refusal, reported, run
from mapper_runs import recorded_ticks
from tendon_wbc import shipped
from tendon_wbc.standalone import TendonMapper
from tendon_wbc_training.cli.main import main

ORDER = np.random.default_rng(0).permutation(28)


@pytest.fixture(scope="module")
def ticks(tmp_path_factory):
    bag = tmp_path_factory.mktemp("run") / "bag"
    assert run(mapping="on", motion=["walk"], seconds=3, record=str(bag)).completed
    return recorded_ticks(bag, ORDER)


@pytest.fixture(scope="module")
def exported(tmp_path_factory, x3):
    """Return the bytes of the file, so that nothing beside it can be used."""
    path = tmp_path_factory.mktemp("export") / "mapper.onnx"
    joints = [x3.joints[joint] for joint in ORDER]
    assert main(["mapper", "export", "x3", "--joints", *joints, "--out", str(path)]) == 0
    return path.read_bytes()


def start(file):
    """Return a session, and the state after a reset."""
    session = onnxruntime.InferenceSession(file)
    return session, np.zeros(session.get_inputs()[-1].shape)


def metadata(session):
    entries = session.get_modelmeta().custom_metadata_map
    return {key: json.loads(value) for key, value in entries.items()}


def test_it_reproduces_a_recorded_run_from_a_state_of_zeros(exported, ticks):
    onnx.checker.check_model(exported, full_check=True)
    session, state = start(exported)
    assert len(ticks) == 150
    for tick, (inputs, recorded) in enumerate(ticks):
        unset = {} if tick else {"last_command": np.zeros(28)}
        command, state, ok = session.run(None, inputs | unset | {"state": state})
        assert ok.tolist() == [True]
        assert command == pytest.approx(recorded.position, abs=1e-5)


def test_it_keeps_the_motors_range_as_the_class_does(exported, ticks):
    session, state = start(exported)
    described = metadata(session)
    inputs = ticks[0][0] | {"target": np.tile([-20.0, 20.0], 14)}
    command, _, _ = session.run(None, inputs | {"state": state})
    mapper = TendonMapper.load("x3", joints=described["joint_names"])
    assert command == pytest.approx(mapper.step(**inputs).position, abs=1e-5)
    assert np.isin(command, described["motor_limits"]).all()


@pytest.mark.parametrize("name", ["target", "motor_current", "last_command"])
@pytest.mark.parametrize("bad_value", [np.nan, np.inf, -1e12])
def test_a_bad_value_gives_no_command_and_leaves_the_state(exported, ticks, name, bad_value):
    session, state = start(exported)
    _, state, _ = session.run(None, ticks[0][0] | {"state": state})
    bad = {name: np.r_[np.zeros(27), bad_value], "state": state}
    command, next_state, ok = session.run(None, ticks[1][0] | bad)
    assert ok.tolist() == [False]
    assert np.isnan(command).all()
    assert np.array_equal(next_state, state)


def test_its_metadata_give_the_names_gains_rate_and_units(exported, ticks, x3):
    session, _ = start(exported)
    described, (_, recorded) = metadata(session), ticks[0]
    assert described["joint_names"] == [x3.joints[joint] for joint in ORDER]
    assert described["motor_kp"] == pytest.approx(recorded.kp)
    assert described["motor_kd"] == pytest.approx(recorded.kd)
    assert described["joint_kp"] == pytest.approx(x3.kp[ORDER])
    assert (described["rate_hz"], described["origin"]) == (50, "simulation")
    assert {port.name for port in session.get_inputs()} - described["units"].keys() == {"state"}


def test_a_commissioned_robots_signs_and_zeros_go_with_it(capsys, tmp_path):
    def commission(manifest):
        manifest["calibration"]["origin"] = {"kind": "hardware"}
        for index, cable in enumerate(manifest["calibration"]["motors"].values()):
            motor = {"sign": -1, "zero": index / 100}
            cable["encoders"] = {"joint": {"sign": 1, "zero": 0.0}, "motor": motor}

    manifest = shutil.copytree(shipped.MAPPERS.locate("x3"), tmp_path / "m") / "manifest.yaml"
    edited_yaml(manifest, manifest, commission)
    out = tmp_path / "mapper.onnx"
    assert (
        reported(main, capsys, "mapper", "export", tmp_path / "m", "--out", out)["warnings"] == []
    )
    described = metadata(start(out)[0])
    assert described["motor_sign"] == [-1] * 28
    assert described["motor_zero"] == pytest.approx(np.arange(28) / 100)


def test_it_warns_of_a_simulated_origin_and_overwrites_nothing(capsys, tmp_path):
    words = ["mapper", "export", "x3", "--out", tmp_path / "mapper.onnx"]
    assert "has the unknown joints hip" in refusal(main, capsys, *words, "--joints", "hip")
    assert "origin is simulation" in reported(main, capsys, *words)["warnings"][0]
    assert "already exists" in refusal(main, capsys, *words)
