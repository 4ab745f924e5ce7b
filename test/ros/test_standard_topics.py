"""What RViz and the plotting tools receive from a running graph."""

import json
import sys
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from awkward_robot import awkward_robot
from examples import joint_target, load_yaml, state
from tendon_wbc.recording.reader import Bag
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.transport import frames, standard_messages, topics
from tendon_wbc_ros.launching.plan import plan
from tendon_wbc_ros.settings import GraphSettings
from transforms import poses_by_mujoco, poses_by_tf, read_urdf

RVIZ = Path(__file__).parents[2] / "src" / "tendon_wbc_ros" / "rviz" / "robot.rviz"
PRIVATE_TF = ["-r", "/tf:=private_tf", "-r", "/tf_static:=private_tf_static"]
"""All graphs share /tf, so listening to it would make those of other tests work."""
TF_MESSAGE = "tf2_msgs/msg/TFMessage"


def time_ns(header):
    return header.stamp.sec * 10**9 + header.stamp.nanosec


def test_a_late_viewer_gets_the_robot_its_reference_and_what_the_bag_holds(graph, x3):
    from rclpy.serialization import deserialize_message
    from std_msgs.msg import String
    from tf2_msgs.msg import TFMessage

    from tendon_wbc_ros.interfaces.standard_topics import MESSAGE_CLASSES
    from tendon_wbc_ros.transport import wire

    prefix, latched = f"{graph.namespace[1:]}/", {}
    heard = defaultdict(dict)

    def on_tf(message):
        root = message.transforms[0]
        heard[root.child_frame_id][time_ns(root.header)] = message

    def on_standard(name, message):
        heard[name][time_ns(message.header)] = message

    planned = plan(GraphSettings(record=str(graph.bag), lockstep=True, motion=["none"], heading=90))
    for node in planned.nodes:
        graph.start_node(node, [*graph.ros_arguments(planned, node), *PRIVATE_TF])
    graph.wait_ticks(5)
    rviz, subscribe = load_yaml(RVIZ)["Visualization Manager"], graph.node.create_subscription
    models = [d["Description Topic"]["Value"] for d in rviz["Displays"] if "Description Topic" in d]
    for name in models:
        subscribe(String, name, partial(latched.__setitem__, name), wire.qos(1, latched=True))
    subscribe(TFMessage, "private_tf", on_tf, 20)
    standard = standard_messages.standard_topics(x3, graph.namespace)
    for topic in standard:
        subscribe(MESSAGE_CLASSES[topic.type], topic.name, partial(on_standard, topic.name), 10)
    roots = [f"{prefix}pelvis", f"{prefix}reference/pelvis"]
    names = [*roots, *(topic.name for topic in standard)]
    graph.wait(lambda: len(latched) == len(models) and all(heard[name] for name in names))
    graph.wait_ticks(10)
    graph.interrupt()  # The test may have fallen behind, but every topic now holds the end.
    common = graph.wait(lambda: set.intersection(*(set(heard[name]) for name in names)))

    stamp, bag = min(common), Bag(graph.bag)
    for topic in standard:
        records = (r for r in bag.records() if r.name == f"{graph.namespace}/{topic.name}")
        stored = (deserialize_message(r.data, MESSAGE_CLASSES[topic.type]) for r in records)
        assert heard[topic.name][stamp] == next(m for m in stored if time_ns(m.header) == stamp)

    by_tf = poses_by_tf(*(heard[root][stamp] for root in roots))
    assert rviz["Global Options"]["Fixed Frame"] == frames.WORLD
    assert prefix + rviz["Views"]["Current"]["Target Frame"] in by_tf
    assert heard["imu/data"][stamp].header.frame_id in by_tf
    sensors = next(s.sensors for s in bag.read(topics.STATE) if s.time_ns == stamp)
    assert x3.description.imu.link == "pelvis"
    expected = poses_by_mujoco(x3, sensors.root_pos_w, sensors.imu_quat_w, sensors.joint_pos)
    for body, pose in expected.items():
        assert by_tf[prefix + body] == pytest.approx(pose, abs=1e-6)
    for model, root in zip(models, roots, strict=True):
        joints = heard[model.replace("robot_description", "joint_states")][stamp]
        reader = read_urdf(latched[model].data, joints.name, joints.position)
        for link in (root.removesuffix("pelvis") + body for body in expected):
            assert by_tf[root] @ reader.get_transform(link, root) == pytest.approx(
                by_tf[link], abs=1e-6
            )


@pytest.fixture
def node(graph):
    """A node in the bridge's place."""
    import rclpy

    arguments = ["--ros-args", *PRIVATE_TF]
    made = rclpy.create_node("bridge", namespace=graph.namespace, cli_args=arguments)
    yield made
    made.destroy_node()


def test_fixed_joints_are_latched_and_complete_the_tree(graph, node, tmp_path):
    from tf2_msgs.msg import TFMessage

    from tendon_wbc_ros.interfaces.standard_topics import StandardTopics
    from tendon_wbc_ros.transport import wire

    robot, fixed, moving = awkward_robot(tmp_path), [], []
    outputs = StandardTopics(node, Kinematics(robot), lockstep=False)
    latched = wire.qos(1, latched=True)
    graph.node.create_subscription(TFMessage, "private_tf_static", fixed.append, latched)
    graph.node.create_subscription(TFMessage, "private_tf", moving.append, 1)
    graph.wait(lambda: outputs.publish(state(robot, 0)) or (fixed and moving))
    fixed[0].transforms = [t for t in fixed[0].transforms if "/reference/" not in t.child_frame_id]
    # The IMU is upright, and lies behind a fixed joint.
    imu_pose = poses_by_tf(fixed[0], moving[0])[f"{graph.namespace[1:]}/thigh"]
    assert imu_pose[:3, :3] == pytest.approx(np.eye(3), abs=1e-9)


def test_a_late_answer_has_the_stamp_of_the_state_that_it_answers(graph, node, x3, kinematics):
    from sensor_msgs.msg import JointState

    from tendon_wbc_ros.interfaces.standard_topics import StandardTopics

    outputs, heard = StandardTopics(node, kinematics, lockstep=False), []
    target = joint_target(x3, x3.default_pos)
    late = replace(target, state=replace(target.state, time_ns=20))

    def tick():
        outputs.keep(topics.TARGET, late)
        outputs.publish(replace(state(x3, 1), time_ns=40))

    graph.node.create_subscription(JointState, "target/joint_states", heard.append, 1)
    graph.wait(lambda: tick() or heard)
    assert time_ns(heard[0].header) == 20


def test_nothing_is_built_without_a_subscriber(graph, node, x3, kinematics, monkeypatch):
    from sensor_msgs.msg import JointState

    from tendon_wbc_ros.interfaces.standard_topics import StandardTopics

    built, encode = [], standard_messages.joint_state
    monkeypatch.setattr(standard_messages, "joint_state", lambda *a: built.append(a) or encode(*a))
    monkeypatch.setattr(standard_messages, "imu", lambda *_: pytest.fail("built an Imu"))
    monkeypatch.setattr(frames.RobotFrames, "measured", lambda *_: pytest.fail("built TF"))
    outputs, now = StandardTopics(node, kinematics, lockstep=False), state(x3, 0)
    outputs.publish(now)
    assert not built
    graph.node.create_subscription(JointState, "motor_states", lambda _: None, 1)
    graph.wait(lambda: outputs.publish(now) or built)
    ((_, _, position, _, _),) = built
    assert position is now.sensors.motor_pos


def test_the_bridge_runs_without_tf2_msgs(graph, x3, kinematics, monkeypatch, capfd):
    from tendon_wbc_ros.interfaces.standard_topics import StandardTopics

    monkeypatch.setitem(sys.modules, "tf2_msgs.msg", None)
    StandardTopics(graph.node, kinematics, lockstep=False).publish(state(x3, 0))
    assert "no TF, since tf2_msgs is missing" in capfd.readouterr().err


@pytest.mark.parametrize("name", [TF_MESSAGE, standard_messages.JOINT_STATE, standard_messages.IMU])
def test_the_installed_types_have_the_hashes_of_jazzys(name):
    from ament_index_python import get_package_share_path

    package, _, path = name.partition("/")
    described = json.loads((get_package_share_path(package) / f"{path}.json").read_text())
    hashes = {entry["type_name"]: entry["hash_string"] for entry in described["type_hashes"]}
    assert hashes[name] == standard_messages.typestore().hash_rihs01(name)
