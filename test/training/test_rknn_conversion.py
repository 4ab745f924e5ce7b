"""`tendon-train rknn`. The long tests run the real toolkit, and install it if need be."""

import platform
import shutil
import sys

import numpy as np
import onnx
import onnx.parser
import pytest

from examples import linear_policy, refusal, reported
from tendon_wbc import shipped
from tendon_wbc.errors import InputError
from tendon_wbc.inference import model
from tendon_wbc.inference.converted import error_rad, large_inputs
from tendon_wbc.inference.manifest import MapperManifest, PolicyManifest
from tendon_wbc.inference.onnx import OnnxNetwork
from tendon_wbc.runtime.settings import Settings
from tendon_wbc_training.cli.main import main
from tendon_wbc_training.export.rknn import environment
from tendon_wbc_training.export.rknn.convert import reach
from tendon_wbc_training.export.rknn.inputs import collect_inputs
from tendon_wbc_training.export.rknn.layers import NetworkLayer, preactivations, read_layers
from tendon_wbc_training.export.rknn.toolkit import build_and_simulate

EACH_MODEL_KIND = pytest.mark.parametrize(
    "assets", [shipped.POLICIES, shipped.MAPPERS], ids=lambda assets: assets.kind
)


def small_network(path, body):
    network = onnx.parser.parse_model(
        f"""<ir_version: 8, opset_import: ["": 17]>
        small (float[N, 2] x) => (float[N, 2] y)
        <float[2] mean = {{1, 2}}, float[2] std = {{2, 4}}, float[2, 2] w = {{1, 2, 3, 4}}>
        {{ {body} }}"""
    )
    onnx.save(network, path)
    return path


def test_a_normaliser_and_a_skip_are_folded_into_the_layers(tmp_path):
    body = "a = Sub(x, mean) b = Div(a, std) c = MatMul(b, w) d = Relu(c) y = Add(d, x)"
    first, last = read_layers(small_network(tmp_path / "model.onnx", body))
    assert first.activation == "Relu"
    assert first.weights[0] == pytest.approx(np.array([[0.5, 0.75], [1.0, 1.0]]))
    assert first.bias == pytest.approx([-2.0, -3.0])
    assert list(last.weights) == [0, 1]


@EACH_MODEL_KIND
def test_the_layers_are_the_network(assets):
    path = assets.locate("x3") / model.NETWORK
    network = OnnxNetwork(path)
    rows = large_inputs(20, network.inputs, 2.0)
    expected = np.array([network(row) for row in rows])
    assert preactivations(read_layers(path), rows)[-1] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("body", ["y = Sin(x)", "y = Mul(x, x)", "y = Elu<alpha = 0.5>(x)"])
def test_other_networks_are_refused(tmp_path, body):
    with pytest.raises(InputError, match=f"only linear layers.*has {body[4:7]}"):
        read_layers(small_network(tmp_path / "model.onnx", body))


def test_the_reach_falls_with_the_gain():
    assert reach([NetworkLayer({0: 100.0 * np.eye(4)}, np.zeros(4), "Identity")]) == 128


def test_the_inputs_hold_falls_and_saturated_sensors(tmp_path):
    terms = [{"name": "imu_gravity"}, {"name": "imu_gyro"}, {"name": "joint_vel"}]
    policy = linear_policy(tmp_path / "policy", np.zeros((34, 28)), terms, balances=True)
    rows = collect_inputs(policy, Settings(policy=str(policy.folder)))
    assert np.linalg.norm(rows["recorded"][:, :3], axis=1) == pytest.approx(1.0, abs=0.2)
    assert rows["falls"][:, 2].max() > -0.3
    assert (np.abs(rows["saturated"][:, 6:]) == 50.0).all(axis=1).any()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["x4"], "no such model; give a folder with a manifest.yaml or one of: x3"),
        (["x3", "--policy", "x3"], "only for a mapper"),
        (["x3", "--motion", "waltz"], "no such motion"),
    ],
)
def test_bad_input_is_named(capsys, words, message):
    assert message in refusal(main, capsys, "rknn", *words)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "tendon-wbc"


def test_another_platform_is_told_so(cache, monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "riscv64")
    with pytest.raises(InputError, match="runs on Linux, x86_64 or aarch64"):
        environment.toolkit_python()


@pytest.mark.skipif(sys.platform != "linux", reason="the toolkit is for Linux")
def test_another_python_is_told_so(cache, monkeypatch):
    monkeypatch.setattr(platform, "python_version_tuple", lambda: ("3", "14", "0"))
    monkeypatch.setenv("PATH", str(cache))
    with pytest.raises(InputError, match=r"this is 3\.14; put a python3\.12 on the PATH"):
        environment.toolkit_python()


@pytest.mark.long
def test_a_failed_install_leaves_nothing_to_be_reused(cache, monkeypatch):
    monkeypatch.setattr(environment, "PACKAGES", (str(cache / "absent-1-py3-none-any.whl"),))
    with pytest.raises(InputError, match=r"pip failed: .*absent"):
        environment.toolkit_python()
    assert [path.name for path in cache.iterdir()] == ["rknn.lock"]


@pytest.mark.long
@EACH_MODEL_KIND
def test_the_shipped_models_convert_within_5_mrad_to_the_shipped_files(assets, tmp_path, capsys):
    source = assets.locate("x3")
    schema = {"policy": PolicyManifest, "mapper": MapperManifest}[assets.kind]
    skipped = shutil.ignore_patterns(model.CONVERTED)
    folder = shutil.copytree(source, tmp_path / "model", ignore=skipped)
    result = reported(main, capsys, "rknn", folder)
    inputs = result[assets.kind]["inputs"]
    for name in ("recorded", "falls", "saturated", "large"):
        assert inputs[name]["rows"] >= 300
        assert 0.0 < inputs[name]["max_error"] <= result["max_error"] <= 0.005
    assert inputs["saturated"]["largest_input"] > 5 * inputs["recorded"]["largest_input"]
    assert inputs["large"]["largest_input"] == result[assets.kind]["reach"]
    assert (
        len({model.folder_sha256(model.load(schema, path).folder) for path in (source, folder)})
        == 1
    )
    same = (folder / model.CONVERTED).read_bytes() == (source / model.CONVERTED).read_bytes()
    assert same, "the shipped file is not what `tendon-train rknn x3` writes"


@pytest.mark.long
def test_a_public_policy_converts(public_data, tmp_path, capsys):
    source, out = public_data / "policies" / "dance_102", tmp_path / "dance"
    span = ["--fps", 60, "--start", 2.8, "--end", 24]
    reported(main, capsys, "policy", "import", source, *span, "--out", out)
    result = reported(main, capsys, "rknn", out, "--model", public_data / "robots" / "g1.xml")
    assert 0.0 < result["max_error"] <= 0.005


@pytest.mark.long
def test_plain_fp16_would_miss():
    """The simulator does round, and the pairs are needed."""
    policy = model.load(PolicyManifest, shipped.POLICIES.locate("x3"))
    path, rows = policy.folder / model.NETWORK, collect_inputs(policy, Settings())["saturated"]
    _, (outputs,) = build_and_simulate(
        onnx.load(path), "plain", rows[None].astype(np.float32), path
    )
    error = error_rad(policy.manifest, outputs, np.array([policy.network(row) for row in rows]))
    print(f"plain fp16 on saturated sensors: {error:.4f} rad")
    assert 0.005 < error < 1.0


@pytest.mark.long
def test_a_miss_writes_nothing(tmp_path, capsys):
    terms = [{"name": "joint_vel"}]
    policy = linear_policy(tmp_path / "policy", 1e-4 * np.eye(28), terms, std=1e-4)
    environment.toolkit_python()
    capsys.readouterr()
    assert "overflows on" in refusal(main, capsys, "rknn", policy.folder)
    assert not (policy.folder / model.CONVERTED).exists()
