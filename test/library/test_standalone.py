"""`TendonMapper`: the mapper without the graph."""

import shutil
import subprocess
import sys

import numpy as np
import pytest

from documented import example
from examples import edited_x3, edited_yaml, run, shuffled
from mapper_runs import recorded_ticks
from tendon_wbc import shipped
from tendon_wbc.errors import InputError
from tendon_wbc.recording.reader import Bag
from tendon_wbc.standalone import TendonMapper
from tendon_wbc.transport import topics


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    bag = tmp_path_factory.mktemp("run") / "bag"
    assert run(mapping="on", motion=["walk"], seconds=3, record=str(bag)).completed
    return bag


@pytest.fixture
def ticks(bag):
    return recorded_ticks(bag)


@pytest.mark.parametrize("order", [np.arange(28), np.random.default_rng(0).permutation(28)])
def test_it_reproduces_a_recorded_run_in_any_joint_order_and_after_a_reset(x3, bag, order):
    mapper = TendonMapper.load("x3", joints=[x3.joints[joint] for joint in order])
    ticks = recorded_ticks(bag, order)
    assert len(ticks) == 150
    for _ in range(2):
        for inputs, recorded in ticks:
            command = mapper.step(**inputs)
            assert command.position == pytest.approx(recorded.position, abs=1e-5)
            assert np.r_[command.kp, command.kd] == pytest.approx(np.r_[recorded.kp, recorded.kd])
        mapper.reset()


def test_the_documented_loop_gives_the_recorded_commands(x3, bag, ticks, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(shipped.MAPPERS.locate("x3"), "work/mapper")
    edited_x3(tmp_path, lambda robot: robot.update(joints=shuffled(robot["joints"])))
    (tmp_path / "robot.yaml").rename("work/myrobot.yaml")
    targets, sent = list(Bag(bag).read(topics.TARGET)), []
    loop = {
        "my_joint_names": x3.joints,
        "running": lambda: len(sent) < len(targets),
        "read_sensors": lambda: targets[len(sent)].state.sensors,
        "controller": lambda _: targets[len(sent)].position.tolist(),
        "send": lambda position, kp, kd: sent.append(position),
    }
    exec(example("own-controller.md", "In Python", "python"), loop)
    assert np.array(sent) == pytest.approx(np.array([c.position for _, c in ticks]), abs=1e-5)


def test_it_heeds_a_last_command_that_the_caller_changed(ticks):
    mappers = TendonMapper.load("x3"), TendonMapper.load("x3")
    (first, _), (second, _) = ticks[:2]
    for mapper in mappers:
        mapper.step(**first).position[:] = 0.0  # A caller may edit the result in place.
    own = mappers[0].step(**second | {"last_command": None})
    changed = mappers[1].step(**second | {"last_command": second["last_command"] + 0.05})
    assert own.position == pytest.approx(ticks[1][1].position, abs=1e-5)
    assert np.abs(changed.position - own.position).max() > 1e-3


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"joint_vel": np.r_[0, 0, 0, np.nan, np.zeros(24)]}, "vel of left_knee_joint is nan"),
        ({"motor_current": np.full(28, -np.inf)}, "motor_current of left_hip_pitch_joint is -inf"),
        ({"target": np.zeros(27)}, r"target has the shape \(27,\), and must have \(28,\)"),
        ({"motor_pos": np.zeros((1, 28))}, r"motor_pos has the shape \(1, 28\)"),
        ({"last_command": 0.0}, r"last_command has the shape \(\)"),
        ({"joint_pos": {"left_knee_joint": 0.0}}, "joint_pos is not an array of numbers"),
    ],
)
def test_a_bad_input_is_refused_by_name_and_leaves_no_trace(ticks, change, cause):
    mapper = TendonMapper.load("x3")
    for inputs, _ in ticks[:5]:
        mapper.step(**inputs)
    inputs, recorded = ticks[5]
    with pytest.raises(InputError, match=cause):
        mapper.step(**inputs | change)
    assert mapper.step(**inputs).position == pytest.approx(recorded.position, abs=1e-5)


def test_names_and_robots_that_do_not_fit_are_refused(x3, tmp_path):
    with pytest.raises(InputError, match="lacks the joints left_hip_pitch_joint; has the unknown"):
        TendonMapper.load("x3", joints=["hip", *x3.joints[1:]])
    with pytest.raises(InputError, match="made for the robot x3"):
        TendonMapper.load("x3", robot="g1")
    manifest = shutil.copytree(shipped.MAPPERS.locate("x3"), tmp_path / "m") / "manifest.yaml"
    edited_yaml(manifest, manifest, lambda content: content.update(robot="crane"))
    with pytest.raises(InputError, match="crane, which is not a shipped robot; give its YAML"):
        TendonMapper.load(manifest.parent)


def test_it_loads_no_simulator_ros_or_torch():
    program = (
        "import sys; from tendon_wbc.standalone import TendonMapper; TendonMapper.load('x3'); "
        "print(*sys.modules)"
    )
    modules = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "onnxruntime" in modules
    assert not modules & {"mujoco", "rclpy", "torch", "onnx"}
