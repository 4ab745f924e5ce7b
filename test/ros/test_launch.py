"""The launch files, through launch's own service. They run wherever launch_ros is installed."""

import signal
import subprocess
import sys
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from examples import applied, linear_policy, reactive_policy, run
from lab import Lab, true_calibration
from tendon_wbc.recording import topics
from tendon_wbc.recording.reader import Bag

pytestmark = pytest.mark.skipif(not find_spec("launch_ros"), reason="needs launch_ros")
needs_rosbag2 = pytest.mark.skipif(not find_spec("rosbag2_py"), reason="needs rosbag2_py")

FILES = Path(__file__).parents[2] / "launch"
LAUNCHER = """
import sys
from launch import LaunchDescription, LaunchService
from launch.actions import IncludeLaunchDescription
arguments = [word.split(":=") for word in sys.argv[2:]]
service = LaunchService(noninteractive=True)
service.include_launch_description(
    LaunchDescription([IncludeLaunchDescription(sys.argv[1], launch_arguments=arguments)])
)
sys.exit(service.run())
"""
OWN_MAPPER = """#!{python}
import rclpy
from tendon_wbc_msgs.msg import JointTarget, MotorCommand, Servo

rclpy.init()
node = rclpy.create_node("own_mapper")
out = node.create_publisher(MotorCommand, "motor_command/on", 1)

def answer(target):
    servo = Servo(position=target.position, kp=target.kp, kd=target.kd)
    out.publish(MotorCommand(run_id=target.state.run_id, tick=target.state.tick, servo=servo))

node.create_subscription(JointTarget, "joint_target", answer, 1)
rclpy.spin(node)
"""


@pytest.fixture
def launch(graph, tmp_path):
    from ament_index_python import get_packages_with_prefixes

    if "tendon_wbc_ros" not in get_packages_with_prefixes():
        pytest.skip("needs `colcon build` and `source install/setup.bash`")

    def start(name, *arguments, wait=True):
        shared = [f"namespace:={graph.namespace}", f"record:={graph.bag}", "lockstep:=true"]
        shared = shared[: {"trials": 1, "replay": 2}.get(name)]
        command = [sys.executable, "-c", LAUNCHER, FILES / f"{name}.launch.py", *shared, *arguments]
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        process = graph.start("launch", command, cwd=tmp_path, text=True, **streams)
        return (process.communicate(timeout=300)[0], process.returncode) if wait else process

    return start


@pytest.mark.parametrize("mapping", ["on", "off"])
def test_deploy_sends_what_the_plain_loop_does(launch, graph, tmp_path, mapping):
    log, status = launch("deploy", f"mapping:={mapping}", "motion:=squat", "once:=true", "unit:=2")
    assert (status, f"Mapping {mapping}: completed" in log) == (0, True), log
    run(mapping=mapping, motion=["squat"], unit=2, record=str(tmp_path / "loop"))
    assert np.array_equal(applied(graph.bag), applied(tmp_path / "loop"))


def test_excite_sends_what_the_plain_loop_does(launch, graph, tmp_path):
    log, status = launch("excite", "seconds:=6")
    assert status == 0, log
    run(excite=True, seconds=6, record=str(tmp_path / "loop"))
    assert np.array_equal(applied(graph.bag), applied(tmp_path / "loop"))


def test_trials_end_in_a_folder_for_the_report(launch, tmp_path):
    log, status = launch("trials", "arms:=off on", "repeats:=1", "seconds:=1", "out:=a series")
    assert (status, len(list(tmp_path.glob("a series/trials/*/verdict.json")))) == (0, 2), log


def test_trials_on_hardware_start_a_graph_that_waits_for_the_operator(launch, graph, tmp_path, x3):
    from tendon_wbc_msgs.srv import TrialStep

    true_calibration(x3).save(unit := tmp_path / "unit.yaml")
    with closing(Lab("droidup", tmp_path)) as lab:
        given = lab.settings | {"policy": "x3", "calibration": unit, "arms": "off", "out": "series"}
        process = launch("trials", *(f"{key}:={value}" for key, value in given.items()), wait=False)
        graph.wait_ticks(1)
        assert "not balancing" in graph.call(TrialStep, "trial", word="next").message
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 0
    assert (tmp_path / "series" / "plan.json").exists()


def test_another_executable_takes_the_mappers_place(launch, graph, tmp_path, x3):
    program = tmp_path / "own_mapper"
    program.write_text(OWN_MAPPER.format(python=sys.executable))
    program.chmod(0o755)
    zero = linear_policy(tmp_path / "zero", np.zeros((3, 28)), [{"name": "imu_gyro"}]).folder
    log, _ = launch(
        "deploy",
        f"mapper_node:={program}",
        "mapping:=on",
        "motion:=none",
        "seconds:=1",
        f"policy:={zero}",
    )
    assert "Mapping on: completed" in log
    assert applied(graph.bag)[:-1, 0] == pytest.approx(np.tile(x3.default_pos, (50, 1)))


def test_a_misfit_starts_no_node(launch, graph):
    log, status = launch("deploy", "robot:=g1", "policy:=x3")
    assert (status, "process started" in log, graph.bag.exists()) == (1, False, False)
    assert "made for the robot x3" in log


def targets(bag):
    return np.array([target.position for target in Bag(bag).read(topics.TARGET)])


@needs_rosbag2
def test_replay_repeats_a_run_that_rosbag2_recorded_with_an_operators_motion(
    launch, graph, tmp_path
):
    process = launch("deploy", "recorder:=rosbag2", "motion:=none", wait=False)
    graph.wait_ticks(5)
    graph.play("squat")
    graph.wait_for("play")
    graph.wait_ticks(100)
    process.send_signal(signal.SIGINT)
    assert process.wait(120) == 0
    first = graph.bag.rename(tmp_path / "first")
    log, status = launch("replay", f"bag:={first}", "rate:=20")
    assert (status, "motor_bridge" in log, "died" in log) == (0, False, False), log
    before = targets(first)
    assert len(before) > 100
    # Ctrl-C may have come between a reference and its target.
    assert np.array_equal(targets(graph.bag)[: len(before)], before)
    assert "play" in dict(graph.events())


@needs_rosbag2
def test_replay_shows_what_another_policy_would_have_asked(launch, graph, tmp_path):
    run(motion=["squat"], seconds=1, record=str(first := tmp_path / "first"))
    other = reactive_policy(tmp_path / "other", 28)
    log, status = launch("replay", f"bag:={first}", f"policy:={other}", "recorder:=rosbag2")
    assert status == 0, log
    assert np.abs(targets(graph.bag) - targets(first)).max() > 0.01
    assert str(other) in Bag(graph.bag).info().settings_json


def test_a_bag_that_cannot_be_replayed_starts_no_node(launch, graph, tmp_path):
    run(excite=True, seconds=1, record=str(tmp_path / "hanging"))
    log, status = launch("replay", "bag:=hanging")
    assert (status, "process started" in log, graph.bag.exists()) == (1, False, False)
    assert "lacks the topic reference_command" in log
