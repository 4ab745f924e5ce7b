"""Each node has its own typed parameters, and loads only what it runs."""

import json
import subprocess
import sys

import pytest

from tendon_wbc.errors import InputError
from tendon_wbc_ros.launching.arguments import launch_arguments
from tendon_wbc_ros.launching.params_file import read_params_file
from tendon_wbc_ros.settings import GraphSettings, parse_settings

START_NODE = """
import importlib, json, sys
from tendon_wbc.inference import model
from tendon_wbc_ros.nodes import process

loaded, load = [], model.load
model.load = lambda schema, *more: loaded.append(schema.__name__) or load(schema, *more)
process.spin = lambda nodes, _: print(json.dumps([loaded, list(sys.modules)]))
raise SystemExit(importlib.import_module("tendon_wbc_ros.nodes." + sys.argv[1]).main())
"""


def start_node(graph, name, *parameters):
    arguments = ["--ros-args", "-r", f"__ns:={graph.namespace}"]
    arguments += [word for parameter in parameters for word in ("-p", parameter)]
    command = [sys.executable, "-c", START_NODE, name, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("node", "networks", "needs_mujoco"),
    [
        ("motor_bridge", [], True),
        ("reference", [], True),
        ("static_calibration", [], False),
        ("policy", ["PolicyManifest"], False),
        ("tendon_mapper", ["MapperManifest"], False),
    ],
)
def test_a_node_loads_only_the_network_that_it_runs(graph, node, networks, needs_mujoco):
    loaded, modules = json.loads(start_node(graph, node, "mapping:=on").stdout)
    assert (loaded, "onnxruntime" in modules) == (networks, bool(networks))
    assert ("mujoco" in modules) == needs_mujoco


@pytest.mark.parametrize(
    ("parameter", "cause"),
    [
        ("push:=11.0", "push"),
        ("push:=-0.5", "push"),
        ("unit:=two", "unit"),
        ("mapping:=up", "'on'"),
    ],
)
def test_a_value_of_the_wrong_type_or_range_is_one_message(graph, parameter, cause):
    done = start_node(graph, "motor_bridge", parameter)
    assert (done.returncode, done.stderr.count("\n"), cause in done.stderr) == (2, 1, True)


def test_parameters_have_types_descriptions_and_ranges(graph):
    from rclpy.parameter import Parameter

    from tendon_wbc_ros.nodes.motor_bridge import MotorBridgeNode
    from tendon_wbc_ros.nodes.policy import PolicyNode

    settings = GraphSettings(namespace=graph.namespace, unit=2)
    policy, bridge = PolicyNode(settings), MotorBridgeNode(settings)
    try:
        expected = {"robot", "model", "policy", "backend", "lockstep", "network", "run_id"}
        declared = {*policy.get_parameters_by_prefix("")} - {"use_sim_time"}
        assert declared - {"start_type_description_service"} == expected
        for name in type(bridge.settings).model_fields:
            descriptor = bridge.describe_parameter(name)
            assert descriptor.description
            assert descriptor.read_only == (name != "mapping")
            assert descriptor.dynamic_typing == (name == "mapping")
        unit, push = bridge.describe_parameters(["unit", "push"])
        assert (unit.type, push.type) == (Parameter.Type.INTEGER.value, Parameter.Type.DOUBLE.value)
        assert (unit.integer_range[0].from_value, push.floating_point_range[0].to_value) == (0, 10)
        assert (bridge.settings.unit, bridge.settings.push, bridge.settings.motion) == (2, None, [])
    finally:
        bridge.close()
        bridge.destroy_node()
        policy.destroy_node()


def read(tmp_path, text, namespace=""):
    (tmp_path / "params.yaml").write_text(text)
    return read_params_file(tmp_path / "params.yaml", namespace, launch_arguments()["deploy"])


@pytest.mark.parametrize(
    ("text", "namespace"),
    [
        ("/**: {ros__parameters: {backend: rknn, use_sim_time: false, exposure: 3}}", "x3"),
        ("policy: {ros__parameters: {backend: rknn}}", ""),
        ("/**/policy: {ros__parameters: {backend: rknn}}", ""),
        ("/**/policy: {ros__parameters: {backend: rknn}}", "lab/x3"),
        ("x3: {policy: {ros__parameters: {backend: rknn}}}", "/x3"),
        ("/x3/*: {ros__parameters: {backend: rknn}}\n/g1/*: {ros__parameters: {unit: 2}}", "x3"),
        ("policy: {ros__parameters: {backend: rknn}}\n/**: {ros__parameters: {backend: onnx}}", ""),
        ("policy: {ros__parameters: {backend: rknn}}\ncamera: {ros__parameters: {model: d4}}", ""),
    ],
)
def test_a_params_file_is_read_as_ros_reads_it(tmp_path, text, namespace):
    assert read(tmp_path, text, namespace) == {"backend": "rknn"}


def test_a_dump_of_the_bridge_s_parameters_can_be_launched_again(tmp_path):
    dump = {"run_id": 7, "excite": False, "skip": 0, "push": -1.0, "motion": [""], "unit": 2}
    values = read(tmp_path, json.dumps({"/motor_bridge": {"ros__parameters": dump}}))
    assert parse_settings(GraphSettings, values, "a dump") == GraphSettings(unit=2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("/**: {ros__parameters: {maping: on}}", "the nearest is `mapping`"),
        ("policy: {ros__parameters: {push: 0.1}}", "has no parameter `push`"),
        ("camera: {ros__parameters: {backend: rknn}}", "has no section for a node"),
        (
            "/**: {ros__parameters: {unit: 2}}\nmotor_brige: {ros__parameters: {mapping: off}}",
            "the nearest is `motor_bridge`",
        ),
        ("/**: {mapping: on}", "has no `ros__parameters`"),
        ("mapping: on", "has no `ros__parameters`"),
        ("", "expected YAML with named sections"),
        ("/**: {ros__parameters: {namespace: x3}}", "is only a launch argument"),
        (
            "policy: {ros__parameters: {robot: g1}}\nreference: {ros__parameters: {robot: x3}}",
            "gives `robot` as both g1 and x3",
        ),
    ],
)
def test_a_mistake_in_a_params_file_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)
