"""A live reference in the graph, walking by `cmd_vel`, and the programs that send streams.

A lockstep graph does not wait for a sender. In one process it cannot outrun the node `walking`,
so that node is the sender wherever the robot must follow.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from examples import reported
from tendon_wbc.cli.main import main
from tendon_wbc.recording.reader import Bag
from tendon_wbc.signals import StreamSample, StreamStatus
from tendon_wbc.transport import topics
from tendon_wbc_ros.console.bindings import LEFT_SHOULDER, stick_deflections
from terminal import Console

DOCS = Path(__file__).parents[2] / "docs" / "streaming.md"


@pytest.fixture
def samples(graph, x3):
    """Return a list of the frames that come on the graph's stream topic."""
    import rclpy

    from tendon_wbc_ros.transport.stream import StreamSubscriber

    node = rclpy.create_node("listener", namespace=graph.namespace)
    subscriber, received = StreamSubscriber(node, x3.joints), []
    graph.node.create_timer(0.01, lambda: received.extend(subscriber.take()))
    yield received
    node.destroy_node()


def trigger(graph, service):
    from std_srvs.srv import Trigger

    return graph.call(Trigger, service)


def latest(graph, topic):
    """Return a list that always ends with the topic's newest signal, once it has one."""
    from tendon_wbc_ros.transport import wire

    signals = []
    wire.subscribe(graph.node, topic, signals.append)
    graph.wait(lambda: signals)
    return signals


def test_cmd_vel_walks_only_while_followed_and_the_bag_replays(capsys, graph, x3):
    from geometry_msgs.msg import Twist, Vector3

    from tendon_wbc_ros.transport.stream import StreamPublisher

    graph.start_in_one_process("--lockstep", "--walking", "--mapping", "on")
    references = latest(graph, topics.REFERENCE)
    cmd_vel = graph.node.create_publisher(Twist, "cmd_vel", 1)
    graph.wait(cmd_vel.get_subscription_count)

    def drive_until(condition):
        graph.wait(lambda: cmd_vel.publish(Twist(linear=Vector3(x=0.5))) or condition())

    def distance_m():
        return references[-1].frame.link_pos_w[x3.root, 0]

    first_tick = references[-1].state.tick
    drive_until(lambda: references[-1].state.tick > first_tick + 100)
    assert abs(distance_m()) < 0.05
    assert trigger(graph, "follow").success
    drive_until(lambda: distance_m() > 1.0)
    graph.wait(lambda: abs(references[-1].frame.link_lin_vel_w).max() < 1e-4)
    assert references[-1].playing

    intruder = StreamPublisher(graph.node, x3.joints)
    copy = references[-1].stream[-1]
    graph.wait(lambda: intruder.publish(copy) or not references[-1].playing)
    graph.wait_ticks(150)
    graph.interrupt()
    (follow, _), (lost, cause), _ = graph.events()
    assert (follow, lost) == ("follow", "stream_lost")
    assert re.search("second sender|stamps jumped", cause)
    assert list(Bag(graph.bag).read(topics.STATE))[-1].sensors.root_pos_w[0] > 0.7
    assert reported(main, capsys, "bag", "replay", graph.bag)["verdict"] == "reproduced"


def test_the_console_starts_and_ends_following_and_shows_the_age(graph):
    graph.start_in_one_process("--lockstep", "--walking")
    console = Console(graph)
    console.shows("mode     active")
    console.shows("ready, not followed; age 0 ms")
    console.press("s", then="FOLLOWING")
    console.press("c", then="cancel: the stream")


def test_following_is_refused_with_no_stream(graph):
    graph.start_in_one_process("--lockstep", "--motion", "none")
    graph.wait_ticks(1)
    reply = trigger(graph, "follow")
    assert (reply.success, reply.message) == (False, "no frame has come on reference_stream")


def test_the_sticks_count_only_while_the_shoulder_button_is_held():
    axes, held = [0.1, 0.2, 0.3, 0.4], [k == LEFT_SHOULDER for k in range(21)]
    assert stick_deflections(axes, held) == [0.2, 0.1, 0.3]
    assert stick_deflections(axes, [0] * 21) is stick_deflections([], held) is None


def test_joints_are_matched_by_name_and_a_second_publisher_is_noticed(graph, samples, x3):
    from tendon_wbc_ros.transport.stream import StreamPublisher

    def send(publisher, joint_pos):
        stamp_ns, quat_w = len(samples) + 1, np.array([0.1, 0.3, 0.5, 0.8])
        sample = StreamSample(stamp_ns, 0, np.array([1.0, 2.0, 3.0]), quat_w, joint_pos)
        graph.wait(lambda: publisher.publish(sample) or samples[stamp_ns - 1 :])
        graph.wait(lambda: samples[-1].stamp_ns == stamp_ns)
        assert np.array_equal(samples[-1].root_quat_w, quat_w)
        return samples[-1]

    shuffled = StreamPublisher(graph.node, ["thumb", *x3.joints[::-1]])
    first = send(shuffled, np.append(9.0, x3.default_pos[::-1]))
    assert np.array_equal(first.joint_pos, x3.default_pos)
    short = send(shuffled, x3.default_pos)
    assert short.problem == "the stream has 29 joint names but 28 positions"
    assert short.sender == first.sender
    other = send(StreamPublisher(graph.node, x3.joints[1:]), x3.default_pos[1:])
    assert other.problem == f"the stream: lacks the joints {x3.joints[0]}"
    assert send(shuffled, np.zeros(29)).sender != first.sender


def test_tendon_stream_stands_until_it_is_followed_and_stops_when_that_ends(graph, samples, x3):
    from std_srvs.srv import Trigger

    from tendon_wbc_ros.transport import wire

    status, requests = wire.TickPublisher(graph.node, topics.STREAM_STATUS), []

    def follow(_, response):
        requests.append(len(samples))
        response.success = True
        return response

    def report_until(condition, following, problem=""):
        message = StreamStatus(1, 0, following, 0.0, problem)
        graph.wait(lambda: status.publish(message) or condition())

    def has_moved():
        return any(abs(sample.joint_pos - x3.default_pos).max() > 0.05 for sample in samples)

    graph.node.create_service(Trigger, "follow", follow)
    command = [Path(sys.executable).with_name("tendon"), "stream", "dance", "--follow", "--json"]
    options = ["--namespace", graph.namespace, "--loss", 0.2]
    process = graph.start("stream", [*command, *options], stdout=subprocess.PIPE)
    report_until(lambda: requests and len(samples) > requests[0] + 20, following=False)
    assert not has_moved()
    report_until(has_moved, following=True)
    report_until(lambda: process.poll() is not None, following=False, problem="a jump")
    result = json.loads(process.stdout.read())
    assert (process.returncode, result["finished"], result["reason"]) == (1, False, "a jump")
    assert 0.1 < result["dropped"] / result["frames"] < 0.3


def test_the_publisher_in_the_docs_sends_frames_that_can_be_followed(
    graph, samples, kinematics, monkeypatch
):
    from tendon_wbc.motion.stream_buffer import StreamBuffer
    from tendon_wbc_ros.transport import network

    for name, value in network.environment("loopback").items():
        monkeypatch.setenv(name, value)
    code = re.search(r"```python\n(.*?)```", DOCS.read_text(), re.DOTALL)[1]
    graph.start("own", [sys.executable, "-c", code, "--ros-args", "-r", f"__ns:={graph.namespace}"])
    graph.wait(lambda: len(samples) > 2)
    stream = StreamBuffer(kinematics)
    stream.add(samples[0])
    stream.advance(0)
    assert stream.starting_pose_problem() is None
    assert samples[0].stamp_ns < samples[1].stamp_ns
