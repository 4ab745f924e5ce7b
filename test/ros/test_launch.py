"""The launch files, installed by colcon and run on an interpreter without our pip packages.

They run through the real `ros2 launch` wherever it is installed, and otherwise through a stand-in.
"""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import closing, suppress
from importlib.util import find_spec

import numpy as np
import pytest

from documented import example
from examples import applied, reactive_policy, run
from lab import Lab, true_calibration
from tendon_wbc.recording.reader import Bag
from tendon_wbc.transport import topics
from tendon_wbc_ros.launching.arguments import launch_arguments
from workspace import BARE_PYTHON, CHECKOUT, Workspace, ros2_launch

needs_rosbag2 = pytest.mark.skipif(not find_spec("rosbag2_py"), reason="needs rosbag2_py")

STAGES = ["reference", "policy", "static_calibration"]
LAB_LAUNCH_FILE = """
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction

def generate_launch_description():
    return LaunchDescription([
        DeclareLaunchArgument("mode", default_value="lab"),
        OpaqueFunction(function=lambda context: context.launch_configurations.update(seeds="3")),
        IncludeLaunchDescription({path!r}, launch_arguments={arguments!r}),
    ])
"""
EMPTY_ROSBAG2 = """
from unittest.mock import MagicMock

StorageOptions, ConverterOptions, MetadataIo, SequentialReader = (MagicMock() for _ in range(4))
MetadataIo().read_metadata().compression_format = ""
SequentialReader().has_next.return_value = False
"""


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("workspace"))


@pytest.fixture
def launch(workspace, graph, tmp_path):
    """Return a function that launches one of our files by name, or another by its path."""
    launchers = []

    def start(name, *arguments, wait=True):
        path = workspace.launch_files / f"{name}.launch.py" if isinstance(name, str) else name
        shared = [f"namespace:={graph.namespace}", f"record:={graph.bag}", "lockstep:=true"]
        shared = shared[: {"trials": 1, "replay": 2}.get(name)]
        process = graph.start(
            "launch",
            [*ros2_launch(), path, *shared, *arguments],
            cwd=tmp_path,
            env=workspace.environment(),
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        launchers.append(process)
        return (process.communicate(timeout=300)[0], process.returncode) if wait else process

    yield start
    for process in launchers:
        if process.returncode is None:  # A test failed, and the nodes would outlive the launcher.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def started(log):
    """Return the names of the executables that the launch started."""
    return sorted(re.findall(r"\[(\w+)-\d+\]: process started", log))


def lab_launch_file(workspace, folder, **arguments):
    """Write a launch file that has configurations of its own, and includes `deploy`."""
    ours = str(workspace.launch_files / "deploy.launch.py")
    path = folder / "lab.launch.py"
    path.write_text(LAB_LAUNCH_FILE.format(path=ours, arguments=list(arguments.items())))
    return path


def test_the_launch_arguments_are_those_of_the_settings():
    stored = json.loads((CHECKOUT / "launch" / "arguments.json").read_text())
    remedy = "run `python -m tendon_wbc_ros.launching.arguments > launch/arguments.json`"
    assert stored == launch_arguments(), remedy


@pytest.mark.parametrize("name", ["deploy", "excite", "replay", "trials"])
def test_show_args_describes_every_argument(launch, name):
    log, status = launch(name, "--show-args")
    shown = dict(re.findall(r"^    '(\w+)':\n +(.*)$", log, re.MULTILINE))
    expected = {key: argument["description"] for key, argument in launch_arguments()[name].items()}
    assert (status, shown) == (0, expected), log


@pytest.mark.parametrize("options", [[], ["--symlink-install"]])
def test_colcon_gives_every_executable_the_interpreter_with_the_dependencies(tmp_path, options):
    built = Workspace(tmp_path, *options)
    scripts = [*built.executables.iterdir(), built.install / "bin" / "tendon"]
    assert {"motor_bridge", "tendon-console", "tendon-graph"} < {path.name for path in scripts}
    assert {path.read_text().splitlines()[0] for path in scripts} == {f"#!{sys.prefix}/bin/python"}
    command = [*ros2_launch(), built.launch_files / "deploy.launch.py", "mapping:=sideways"]
    refused = subprocess.run(command, env=built.environment(), capture_output=True, text=True)
    assert "launch arguments: mapping: " in refused.stdout + refused.stderr


@pytest.mark.parametrize("name", ["check_launch", "motor_bridge", "tendon-console", "tendon-graph"])
def test_an_executable_on_the_wrong_interpreter_says_so_in_one_line(workspace, name):
    python = BARE_PYTHON[0]
    environment = workspace.environment()
    paths = environment["PYTHONPATH"].split(os.pathsep)
    ours = [path for path in paths if path.startswith(str(workspace.install))]
    done = subprocess.run(
        [python, "-S", workspace.executables / name],
        env=environment | {"PYTHONPATH": os.pathsep.join(ours)},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert done.stderr.startswith(f"{name}: cannot run on {python} ")


@pytest.mark.parametrize("mapping", ["on", "off"])
def test_deploy_sends_what_the_plain_loop_does(launch, graph, tmp_path, mapping):
    log, status = launch("deploy", f"mapping:={mapping}", "motion:=squat", "once:=true", "unit:=2")
    assert (status, f"Mapping {mapping}: completed" in log) == (0, True), log
    assert started(log) == sorted([*STAGES, "tendon_mapper", "recorder", "motor_bridge"])
    run(mapping=mapping, motion=["squat"], unit=2, record=str(tmp_path / "loop"))
    assert np.array_equal(applied(graph.bag), applied(tmp_path / "loop"))


@pytest.mark.parametrize("loaded", [False, True])
def test_excite_sends_what_the_plain_loop_does(launch, graph, tmp_path, loaded):
    log, status = launch("excite", "seconds:=6", f"loaded:={loaded}")
    nodes = [*(STAGES if loaded else []), "excitation", "recorder", "motor_bridge"]
    assert (status, started(log)) == (0, sorted(nodes)), log
    run(excite=True, loaded=loaded, seconds=6, record=str(tmp_path / "loop"))
    assert np.array_equal(applied(graph.bag), applied(tmp_path / "loop"))


@pytest.mark.parametrize("name", ["deploy", "excite"])
def test_a_fixed_base_launches_with_no_policy(launch, graph, tmp_path, name):
    motion = ["pick"] if name == "deploy" else []
    log, status = launch(name, "robot:=arm", "seconds:=2", *(f"motion:={m}" for m in motion))
    assert status == 0, log
    run(robot="arm", excite=not motion, motion=motion, seconds=2, record=str(tmp_path / "loop"))
    assert np.array_equal(applied(graph.bag), applied(tmp_path / "loop"))


def test_a_params_file_sets_what_no_argument_does(launch, graph, tmp_path):
    (tmp_path / "lab.yaml").write_text(
        "/**:\n  ros__parameters: {motion: [bow], seconds: 9}\n"
        "/**/motor_bridge:\n  ros__parameters: {mapping: off, push: 0}\n"
    )
    log, status = launch("deploy", "params_file:=lab.yaml", "seconds:=0.2")
    assert (status, "Mapping off: completed after 0.2 s" in log) == (0, True), log
    assert ("play", "bow") in graph.events()


def test_trials_end_in_a_folder_for_the_report(launch, tmp_path):
    log, status = launch("trials", "arms:=off on", "repeats:=1", "seconds:=1", "out:=a series")
    assert (status, len(list(tmp_path.glob("a series/trials/*/verdict.json")))) == (0, 2), log


def test_trials_on_hardware_start_a_graph_that_waits_for_the_operator(launch, graph, tmp_path, x3):
    from tendon_wbc_msgs.srv import TrialStep

    true_calibration(x3).save(unit := tmp_path / "unit.yaml")
    with closing(Lab("droidup", tmp_path)) as lab:
        arguments = lab.settings | {
            "policy": "x3",
            "calibration": unit,
            "arms": "off",
            "out": "series",
        }
        process = launch(
            "trials", *(f"{key}:={value}" for key, value in arguments.items()), wait=False
        )
        graph.wait_ticks(1)
        assert "not balancing" in graph.call(TrialStep, "trial", word="next").message
        process.send_signal(signal.SIGINT)
        log, _ = process.communicate(timeout=120)
    assert (process.returncode, started(log)) == (0, sorted([*STAGES, "trials", "motor_bridge"]))
    assert (tmp_path / "series" / "plan.json").exists()


def test_the_documented_mapper_takes_our_mappers_place_and_walks(launch, graph, tmp_path):
    program = tmp_path / "own_mapper"
    script = example("ros.md", "Your own mapper", "python")
    program.write_text(script.replace("/usr/bin/env python3", sys.executable))
    program.chmod(0o755)
    arguments = ["motion:=walk", "calibration:=x3-unit1", "once:=true"]
    log, status = launch("deploy", f"mapper_node:={program}", *arguments)
    assert (status, "Mapping on: completed" in log) == (0, True), log
    assert started(log) == sorted([*STAGES, "own_mapper", "recorder", "motor_bridge"])
    # The example's mapping is the X3's `feedback`, but for a bound that it does not reach at first.
    run(mapping="feedback", motion=["walk"], calibration="x3-unit1", record=str(tmp_path / "loop"))
    assert applied(graph.bag)[:50] == pytest.approx(applied(tmp_path / "loop")[:50], abs=1e-6)


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("deploy", ["robot:=g1", "policy:=x3"], "made for the robot x3"),
        ("deploy", ["maping:=on"], "no argument `maping`. The nearest is `mapping`"),
        ("deploy", ["colour:=red"], "no argument `colour`"),
        ("deploy", ["mapper_node:=absent/mapper"], "no package absent is sourced"),
        ("deploy", ["mapper_node:=tendon_wbc_ros/absent"], "has no executable absent"),
        ("excite", ["mapping:=on"], "excite.launch.py has no argument `mapping`"),
        ("replay", ["bag:=first", "driver:=droidup"], "no argument `driver`"),
        ("trials", ["out:=series", "repeat:=1"], "The nearest is `repeats`"),
        ("trials", ["out:=series", "motion:=absent"], "absent"),
        ("trials", [], "missing required argument 'out'"),
    ],
)
def test_bad_input_starts_no_process_and_writes_nothing(launch, tmp_path, name, arguments, cause):
    log, status = launch(name, *arguments)
    assert (status, started(log), list(tmp_path.iterdir())) == (1, [], []), log
    assert (cause in log, "Traceback" in log) == (True, False), log


def test_a_middleware_that_cannot_be_confined_starts_no_node(monkeypatch):
    from tendon_wbc_ros.launching import check_launch

    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_zenoh_cpp")
    statuses = [
        check_launch.main(["deploy", json.dumps({"network": network})])
        for network in ("", "loopback", "open")
    ]
    assert statuses == [2, 2, 0]


def test_a_launch_file_that_includes_ours_keeps_its_own_configurations(
    launch, graph, workspace, tmp_path
):
    """`mode` and `seeds` resemble our `model` and `seed`, and `camera` is not declared at all."""
    path = lab_launch_file(workspace, tmp_path, mapping="feedback", seconds="0.2")
    log, status = launch(path, "mode:=demo", "camera:=left")
    assert (status, "Mapping feedback: " in log) == (0, True), log
    assert re.findall(r"no argument `(\w+)`", log) == ["seeds"]


@pytest.mark.parametrize("on_command_line", [False, True])
def test_a_misspelling_is_refused_through_an_include(launch, workspace, tmp_path, on_command_line):
    if on_command_line:
        log, status = launch(lab_launch_file(workspace, tmp_path), "maping:=on")
    else:
        log, status = launch(lab_launch_file(workspace, tmp_path, maping="on"))
    assert (status, started(log), "The nearest is `mapping`" in log) == (1, [], True), log


def test_a_replay_plans_the_stages_and_a_player_but_no_bridge(launch, tmp_path, monkeypatch):
    """This needs no rosbag2_py: an empty bag reader lets the launch get as far as the nodes."""
    run(motion=["squat"], seconds=1, record=str(tmp_path / "first"))
    (tmp_path / "rosbag2_py.py").write_text(EMPTY_ROSBAG2)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    log, _ = launch("replay", "bag:=first")
    nodes = ["policy", "static_calibration", "tendon_mapper", "recorder", "player"]
    assert started(log) == sorted(nodes), log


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
