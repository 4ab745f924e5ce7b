"""The graph as an operator meets it. Mostly in lockstep, so a busy machine changes nothing."""

import math
import os
import subprocess
from pathlib import Path

import numpy as np
import psutil
import pytest

from examples import applied, edited_x3
from tendon_wbc.recording.reader import Bag
from tendon_wbc.transport import topics

EXECUTING, SUCCEEDED, CANCELED, ABORTED = 2, 4, 5, 6
IDLE = {"lockstep": True, "motion": ["none"]}


def outcome(graph, handle):
    reply = graph.answer(handle.get_result_async())
    return reply.status, reply.result


@pytest.fixture
def patient_x3(tmp_path):
    """For free-running tests: its supervisor sits out a stall of the machine."""
    return edited_x3(tmp_path, lambda robot: robot.update(supervisor={"late_ticks": 10_000}))


def test_the_action_plays_gives_feedback_cancels_and_refuses(graph, patient_x3):
    graph.start_process_per_node(robot=patient_x3, motion=["none"], gantry=True)
    graph.wait_ticks(1)

    progress = []
    first = graph.play("swing", lambda message: progress.append(message.feedback.progress))
    graph.wait(lambda: progress and progress[-1] > 0)
    graph.wait(lambda: first.status == EXECUTING)
    status, result = outcome(graph, graph.play("~no_such_clip"))
    assert (status, result.completed, math.isnan(result.joint_mae)) == (ABORTED, False, True)
    assert "no such motion" in result.reason
    graph.answer(first.cancel_goal_async())
    assert outcome(graph, first)[0] == CANCELED

    second = graph.play("swing")
    graph.wait_ticks(25)
    progress.clear()
    third = graph.play("", lambda message: progress.append(message.feedback.progress))
    assert outcome(graph, second)[1].reason == "another goal took over"
    status, result = outcome(graph, third)
    assert (status, result.completed) == (SUCCEEDED, True)
    assert 0.02 < result.joint_mae < 0.3
    assert progress == sorted(progress)
    assert progress[-1] > 0.9

    graph.wait_ticks(2)
    assert set(graph.interrupt().values()) == {0}
    kinds = [kind for kind, _ in graph.events()]
    assert kinds == ["play", "cancel", "play", "cancel", "play", "finish", "shutdown"]


def test_the_reference_node_sleeps_between_ticks_while_a_goal_plays(graph, patient_x3):
    graph.start_process_per_node(robot=patient_x3, motion=["none"])
    graph.wait_ticks(1)
    goal = graph.play("dance")
    graph.wait(lambda: goal.status == EXECUTING)
    node, statuses = psutil.Process(graph.processes["reference"].pid), set()
    for _ in range(50):
        graph.wait_ticks(1)
        statuses.add(node.status())
    assert psutil.STATUS_SLEEPING in statuses


def test_the_mapping_switches_live_without_a_jump(graph):
    graph.start_process_per_node(**IDLE, mapping="off")
    graph.wait_ticks(100)
    for value in (True, "feedback", "off"):  # `ros2 param set ... on` arrives as True.
        assert graph.set_mapping(value).successful
        graph.wait_ticks(50)
    assert "this graph has: off, on, feedback" in graph.set_mapping("banana").reason
    graph.interrupt()

    bag, sent = Bag(graph.bag), applied(graph.bag)[:, 0]
    switches = [event for event in bag.read(topics.EVENTS) if event.kind == "switch"]
    assert [event.detail for event in switches] == ["on", "feedback", "off"]
    for event in switches:
        assert sent[event.tick] == pytest.approx(sent[event.tick - 1], abs=1e-12)
    on, start = [c.servo.position for c in bag.read(topics.COMMANDS["on"])], switches[0].tick
    assert np.abs(on[start] - sent[start - 1]).max() > 0.02
    assert np.array_equal(sent[start + 30], on[start + 30])


def test_stop_latches_until_reset_and_the_way_back_is_through_hold(graph):
    from std_srvs.srv import Trigger
    from tendon_wbc_msgs.srv import SetMode

    graph.start_process_per_node(**IDLE, gantry=True)
    graph.wait_ticks(1)
    assert graph.call(Trigger, "stop").success
    graph.wait(lambda: graph.applied[-1].mode == "fault")
    assert not graph.applied[-1].servo.kp.any()
    assert "reset first" in graph.call(SetMode, "set_mode", mode="hold").message
    assert outcome(graph, graph.play("swing"))[1].reason == "the mode is fault, not active"
    assert graph.call(Trigger, "reset").message == "limp"
    assert not graph.call(SetMode, "set_mode", mode="active").success
    for mode in ("hold", "active"):
        assert graph.call(SetMode, "set_mode", mode=mode).success
        graph.wait_ticks(120)
    assert graph.applied[-1].mode == "active"
    graph.interrupt()
    assert [kind for kind, _ in graph.events()] == ["trip", "reset", "mode", "mode", "shutdown"]


@pytest.mark.parametrize("one_process", [True, False])
def test_ctrl_c_ends_in_damping_with_a_whole_bag(graph, x3, patient_x3, one_process):
    if one_process:
        graph.start_in_one_process("--robot", patient_x3, "--seconds", 600)
    else:
        graph.start_process_per_node(robot=patient_x3)
    graph.wait_ticks(25)
    assert set(graph.interrupt().values()) == {130 if one_process else 0}
    commands = list(Bag(graph.bag).read(topics.APPLIED))
    assert [command.tick for command in commands] == list(range(len(commands)))
    assert [command.mode for command in commands[-2:]] == ["active", "fault"]
    assert not commands[-1].servo.kp.any()
    assert commands[-1].servo.kd == pytest.approx(x3.kd, rel=0.1)
    assert (graph.bag / "metadata.yaml").exists()
    if one_process:
        latency = graph.summary()["latency_ms"]
        assert 0 < latency["p50"] <= latency["p99"] <= latency["max"]


def test_timer_events_that_piled_up_in_a_stall_are_not_the_stages_fault(graph):
    """Nothing answers here, and a burst of the timer must not count as three late ticks."""
    from tendon_wbc_ros.nodes.motor_bridge import MotorBridgeNode
    from tendon_wbc_ros.settings import GraphSettings

    now = [0]
    bridge = MotorBridgeNode(GraphSettings(namespace=graph.namespace), clock_ns=lambda: now[0])
    (timer,) = bridge.timers
    bridge._begin_tick()
    for _ in range(5):
        now[0] += 1_000_000
        timer.callback()
    assert bridge._bridge.tick == 0
    for _ in range(3):
        now[0] += 20_000_000
        timer.callback()
    assert bridge._bridge.supervisor.state.cause == "policy: lost"
    bridge.close()
    bridge.destroy_node()


def test_the_usual_topics_are_served(graph, x3):
    from diagnostic_msgs.msg import DiagnosticArray
    from rosgraph_msgs.msg import Clock
    from sensor_msgs.msg import Imu, JointState

    kinds = {"joint_states": JointState, "imu/data": Imu, "/diagnostics": DiagnosticArray}
    heard = {}
    for name, kind in (kinds | {"/clock": Clock}).items():
        graph.node.create_subscription(kind, name, lambda m, name=name: heard.update({name: m}), 1)
    graph.start_in_one_process("--lockstep", "--motion", "none", "--seconds", 3600, "--heading", 90)
    graph.wait(lambda: len(heard) == 4)
    assert list(heard["joint_states"].name) == x3.joints
    assert list(heard["joint_states"].position) == pytest.approx(x3.default_pos, abs=0.2)
    quat = heard["imu/data"].orientation
    assert [quat.x, quat.y, quat.z, quat.w] == pytest.approx([0, 0, 0.707, 0.707], abs=0.05)
    assert heard["/diagnostics"].status[0].message == "active"
    assert heard["/clock"].clock.nanosec % 20_000_000 == 0


@pytest.mark.skipif(not Path("/proc/net/udp").exists(), reason="reads Linux's socket table")
def test_every_socket_is_on_loopback_whatever_the_shell_says(graph, monkeypatch):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")
    graph.start_in_one_process("--lockstep", "--motion", "none", "--seconds", 3600)
    graph.wait_ticks(1)
    open_files = {
        os.readlink(fd) for fd in Path(f"/proc/{graph.processes['graph'].pid}/fd").iterdir()
    }
    tables = [Path("/proc/net", name) for name in ("udp", "udp6", "tcp", "tcp6")]
    rows = [row.split() for t in tables if t.exists() for row in t.read_text().splitlines()[1:]]
    assert {row[1].split(":")[0] for row in rows if f"socket:[{row[9]}]" in open_files} == {
        "0100007F"
    }


def test_a_second_graph_in_the_namespace_is_refused(graph):
    graph.start_in_one_process("--lockstep", "--motion", "none", "--seconds", 3600)
    graph.wait_ticks(1)
    program = graph.processes["graph"].args[0]
    second = graph.start(
        "second", [program, "--namespace", graph.namespace], stderr=subprocess.PIPE
    )
    assert b"another graph is running" in second.communicate(timeout=120)[1]
    assert second.returncode == 2
    graph.wait_ticks(10)


def test_free_running_the_bridge_outlives_the_mapper_and_then_the_policy(graph, tmp_path):
    robot = edited_x3(tmp_path, lambda robot: robot.update(supervisor={"late_ticks": 50}))
    graph.start_process_per_node(robot=robot, mapping="on", motion=["swing"] * 20, gantry=True)
    graph.wait_ticks(10)
    graph.processes["tendon_mapper"].kill()
    graph.wait(lambda: graph.applied[-1].source == "feedback")
    graph.wait_ticks(10)
    graph.processes["policy"].kill()
    graph.wait(lambda: graph.applied[-1].mode == "fault")
    graph.interrupt()
    expected = [("fallback", "mapping on: lost"), ("cancel", "swing"), ("trip", "policy: lost")]
    assert graph.events()[1:4] == expected
