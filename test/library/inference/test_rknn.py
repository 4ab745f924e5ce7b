"""The board's back end, on a stand-in for its runtime."""

import ctypes
import logging
import shutil
import sys

import numpy as np
import pytest

import npu
from examples import linear_policy
from tendon_wbc import shipped
from tendon_wbc.control.mapper import MapperStage
from tendon_wbc.control.policy import PolicyStage
from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.files import sha256
from tendon_wbc.inference import model
from tendon_wbc.inference.converted import error_rad, join_fp16, split_fp16
from tendon_wbc.inference.manifest import MapperManifest, PolicyManifest
from tendon_wbc.inference.rknn import read_stamp
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.loop import Loop
from tendon_wbc.runtime.settings import Settings


@pytest.fixture(scope="module")
def converted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("converted")
    for shelf in (shipped.POLICIES, shipped.MAPPERS):
        npu.write_converted(shutil.copytree(shelf.locate("x3"), folder / shelf.kind))
    return folder


@pytest.fixture
def board(monkeypatch):
    """`board(fault=...)` changes how the NPU behaves from then on."""
    monkeypatch.setitem(sys.modules, "rknnlite.api", npu)
    for table in ("_nameToLevel", "_levelToName"):
        monkeypatch.setattr(logging, table, dict(getattr(logging, table)))

    def change(**behaviour):
        for name, value in behaviour.items():
            monkeypatch.setattr(npu.RKNNLite, name, value)

    return change


@pytest.fixture
def policy(converted, tmp_path):
    return shutil.copytree(converted / "policy", tmp_path / "policy")


def on_npu(folder, kind=PolicyManifest):
    return model.load(kind, folder, "rknn")


def loop_on_npu(converted):
    config = resolve(Settings(mapping="on", seconds=2))
    loop = Loop(config)
    loop.controller.policy = PolicyStage(on_npu(converted / "policy"), config.robot)
    loop.controller.mapper = MapperStage(on_npu(converted / "mapper", MapperManifest), config.robot)
    return loop


def crash(inputs, outputs):
    raise RuntimeError("RKNN_ERR_DEVICE_UNAVAILABLE")


def overflow(inputs, outputs):
    return [y + (np.inf if inputs[0].max() > 99 else 0.0) for y in outputs]


@pytest.mark.parametrize("shelf", [shipped.POLICIES, shipped.MAPPERS])
def test_the_shipped_files_are_stamped_with_the_shipped_networks(shelf):
    for folder in shelf.entries().values():
        assert read_stamp(folder / model.CONVERTED, sha256(folder / model.NETWORK)).reach >= 32
        content = (folder / model.CONVERTED).read_bytes()
        assert not any(path in content for path in (b"/tmp/", b"/home/", b"site-packages"))


def test_a_pair_keeps_the_digits_that_fp16_drops():
    values = np.array([1000.123, -0.3333333, 4097.5])
    parts = split_fp16(values)
    assert parts.shape == (2, 32)
    assert (parts.astype(np.float16) == parts).all()
    assert join_fp16(parts, 3) == pytest.approx(values, rel=1e-6)


def test_an_error_is_measured_at_the_joint_target():
    manifest = model.load(PolicyManifest, shipped.POLICIES.locate("x3")).manifest
    knee = np.eye(28)[list(manifest.joints).index("left_knee_joint")]
    assert error_rad(manifest, knee, 0 * knee) == pytest.approx(0.32)
    assert error_rad(manifest, 9 * knee, 4 * knee) == pytest.approx(0.32)
    assert error_rad(manifest, np.full(28, np.inf), np.full(28, 9.0)) == np.inf


def test_the_robot_walks_as_on_the_cpu(board, converted):
    calls = []
    loop = loop_on_npu(converted)
    board(fault=lambda inputs, outputs: calls.append(1) or outputs)
    result, expected = (
        loop.run_to_end(),
        Loop(resolve(Settings(mapping="on", seconds=2))).run_to_end(),
    )
    assert (result.completed, len(calls)) == (True, 2 * result.ticks)
    assert result.joint_mae == pytest.approx(expected.joint_mae, abs=1e-3)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_backend_takes_either_float(board, policy, dtype):
    loaded = on_npu(policy)
    outputs = loaded.network(loaded.arrays["check_input"].astype(dtype))
    assert outputs.dtype == np.float64
    assert outputs == pytest.approx(loaded.arrays["check_output"], abs=2e-3)


@pytest.mark.parametrize("size", [1.001, 100.0, 1e20])
def test_beyond_its_reach_the_cpu_answers(board, policy, size):
    network, original = on_npu(policy).network, model.load(PolicyManifest, policy).network
    board(fault=crash)
    values = np.zeros(network.inputs)
    values[7] = -size * network.reach
    assert (network(values) == original(values)).all()


@pytest.mark.parametrize(
    "fault", [lambda *_: None, crash, lambda _, outputs: outputs[:1], lambda *_: [None, None]]
)
def test_a_failure_gives_nan_and_not_the_last_output(board, policy, fault):
    network = on_npu(policy).network
    values = np.zeros(network.inputs)
    before = network(values)
    board(fault=fault)
    assert np.isnan(network(values)).tolist() == [True] * 28
    board(fault=None)
    assert (network(values) == before).all()


def test_a_failure_in_a_run_ends_in_a_fault(board, converted):
    loop = loop_on_npu(converted)
    for _ in range(10):
        loop.tick()
    board(fault=lambda *_: None)
    result = loop.run_to_end()
    assert not result.completed
    assert result.ticks <= 13
    assert "not finite" in result.reason


def test_the_backend_leaves_stdout_and_logging_alone(board, policy, capfd):
    network = on_npu(policy).network
    board(fault=lambda *_: None)
    network(np.zeros(network.inputs))
    print("{}")
    ctypes.CDLL(None).fflush(None)
    out, err = capfd.readouterr()
    assert out == "{}\n"
    assert all(words in err for words in ("lite2 version", "Runtime Information", "to submit"))
    assert (logging.getLevelName("INFO"), logging.getLevelName(30)) == (20, "WARNING")


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (lambda _, outputs: [outputs[0] + 0.02, outputs[1]], "0.0064 rad from its check vectors"),
        (lambda *_: None, "no finite match for its check vectors"),
        (lambda _, outputs: [y.clip(-4, 4) for y in outputs], "rad from model.onnx on large"),
        (overflow, "no finite match for model.onnx on large"),
    ],
)
def test_an_npu_that_disagrees_is_refused(board, policy, fault, words):
    board(fault=fault)
    with pytest.raises(InputError, match=words):
        on_npu(policy)


def test_a_stale_file_is_refused_and_harms_only_its_back_end(board, policy, tmp_path):
    other = linear_policy(tmp_path / "other", np.ones((3, 28)), [{"name": "imu_gyro"}])
    before = model.folder_sha256(other.folder)
    shutil.copy(policy / model.CONVERTED, other.folder)
    with pytest.raises(MismatchError, match=r"stale.*tendon-train rknn"):
        on_npu(other.folder)
    assert model.folder_sha256(other.folder) == before


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda path: path.unlink(), "missing.*tendon-train rknn"),
        (lambda path: path.write_bytes(b"RKNN"), "format.*tendon-train rknn"),
        (lambda path: path.write_bytes(path.read_bytes()[:999]), "the NPU did not take it"),
    ],
)
def test_a_bad_file_is_refused(board, policy, edit, words):
    edit(policy / model.CONVERTED)
    with pytest.raises(InputError, match=words):
        on_npu(policy)


def test_a_machine_without_an_npu_is_told_so(board, policy, monkeypatch):
    board(has_npu=False)
    with pytest.raises(InputError, match="librknnrt"):
        on_npu(policy)
    monkeypatch.setitem(sys.modules, "rknnlite.api", None)
    with pytest.raises(InputError, match="`rknn` extra"):
        on_npu(policy)
