"""A fixed base in the graph: trajectories, joint targets on a topic, and its frames."""

import numpy as np
import pytest

from examples import reported, run, state
from tendon_wbc import shipped
from tendon_wbc.cli.main import main
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import PERIOD_NS, StreamSample
from tendon_wbc.transport.frames import RobotFrames
from transforms import poses_by_tf, read_urdf


@pytest.fixture
def arm():
    return Robot.load(shipped.ROBOTS.locate("arm"))


def test_the_graph_plays_a_trajectory_as_the_plain_loop_does(graph):
    options = ["--robot", "arm", "--motion", "pick", "--seconds", "2"]
    graph.start_in_one_process("--lockstep", *options)
    summary = graph.summary()
    assert summary["completed"]
    assert summary["joint_mae"] == run(robot="arm", motion=["pick"], seconds=2).joint_mae


def test_play_motion_takes_a_csv_file(capsys, graph, tmp_path):
    path = tmp_path / "nod.csv"
    path.write_text("time,turret,lift,reach\n0,0,0.2,1\n1,0.3,0.5,1\n")
    graph.start_in_one_process("--lockstep", "--robot", "arm", "--motion", "none")
    assert "no default motion" in graph.result("").reason
    result = graph.result(str(path))
    assert result.completed
    assert 0.0 < result.joint_mae < 0.1
    graph.interrupt()
    replay = reported(main, capsys, "bag", "replay", graph.bag, "--motion", path)
    assert replay["verdict"] == "reproduced"


def test_a_goal_with_no_motion_plays_the_trajectory_of_the_launch(graph):
    graph.start_in_one_process(
        "--lockstep", "--robot", "arm", "--motion", "pick", "--seconds", 3600
    )
    graph.wait_for("finish")
    assert graph.result("").completed
    graph.interrupt()
    first, second = (detail for kind, detail in graph.events() if kind == "play")
    assert first == second


def test_joint_commands_are_matched_by_name_and_need_no_stamp(graph, arm):
    import rclpy
    from sensor_msgs.msg import JointState

    from tendon_wbc_ros.transport.stream import JointCommandPublisher, JointCommandSubscriber

    node = rclpy.create_node("listener", namespace=graph.namespace)
    subscriber = JointCommandSubscriber(node, arm.joints)

    def first_heard(publish, is_wanted):
        """Publish until the subscriber has taken a wanted frame, and return that."""
        return graph.wait(lambda: publish() or list(filter(is_wanted, subscriber.take(7))))[0]

    try:
        publisher = graph.node.create_publisher(JointState, "joint_command", 10)
        message = JointState(
            name=["reach", "gripper", "turret", "lift"], position=[3.0, 9.0, 1.0, 2.0]
        )
        sample = first_heard(lambda: publisher.publish(message), bool)
        assert (sample.joint_pos.tolist(), sample.stamp_ns) == ([1, 2, 3], 7 * PERIOD_NS)

        message = JointState(name=["turret", "lift"], position=[1.0, 2.0])
        assert (
            "reach" in first_heard(lambda: publisher.publish(message), lambda s: s.problem).problem
        )

        ours = JointCommandPublisher(graph.node, arm.joints)
        sent = StreamSample(5_000_000_001, 0, np.zeros(3), np.zeros(4), np.array([0.1, 0.2, 0.3]))
        sample = first_heard(lambda: ours.publish(sent), lambda s: s.stamp_ns == sent.stamp_ns)
        assert sample.joint_pos.tolist() == [0.1, 0.2, 0.3]
    finally:
        node.destroy_node()


def test_tf_and_the_urdf_put_the_links_where_geometry_does(arm):
    from rclpy.serialization import deserialize_message
    from tf2_msgs.msg import TFMessage

    frames, joint_pos = RobotFrames(Kinematics(arm), "/"), np.array([np.pi / 2, 0.5, 1.0])
    messages = frames.fixed(), frames.measured(state(arm, 0, joint_pos=joint_pos))
    measured, fixed = (deserialize_message(data, TFMessage) for data in messages[::-1])
    fixed.transforms = [t for t in fixed.transforms if "reference" not in t.child_frame_id]
    urdf = read_urdf(frames.descriptions()["robot_description"], arm.joints, joint_pos)
    elbow = [0.0, 0.24 * np.sin(0.5), 0.24 + 0.24 * np.cos(0.5)]
    np.testing.assert_allclose(poses_by_tf(fixed, measured)["jib"][:3, 3], elbow, atol=1e-9)
    np.testing.assert_allclose(urdf.get_transform("jib", "mount")[:3, 3], elbow, atol=1e-9)


def test_a_sender_that_never_pauses_cannot_hold_up_the_tick(graph, arm, monkeypatch):
    import rclpy
    from sensor_msgs.msg import JointState

    from tendon_wbc_ros.transport import stream

    message = JointState(name=arm.joints, position=[0.0, 0.2, 1.0])
    flood = ((message, {"publication_sequence_number": number}) for number in range(1, 1000))
    monkeypatch.setattr(stream.wire, "take_waiting", lambda _: flood)
    node = rclpy.create_node("listener", namespace=graph.namespace)
    try:
        assert len(stream.JointCommandSubscriber(node, arm.joints).take(7)) == 1
    finally:
        monkeypatch.undo()
        node.destroy_node()
    assert len(list(flood)) > 900
