"""The standard messages in a bag, as `rosbags` decodes them from the bag's own definitions."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from examples import edited_x3, reported, run
from replays import losing, rewritten
from tendon_wbc.cli.main import main
from tendon_wbc.recording.reader import Bag
from tendon_wbc.recording.writer import BagWriter
from tendon_wbc.transport import cdr, topics


def standard_messages(folder):
    """Return the decoded messages of each topic whose type is not ours."""
    messages = defaultdict(list)
    with AnyReader([folder]) as reader:
        for connection, _, data in reader.messages():
            if not connection.msgtype.startswith(cdr.PACKAGE):
                messages[connection.topic].append(reader.deserialize(data, connection.msgtype))
    return messages


def stamps(messages):
    return [m.header.stamp.sec * 10**9 + m.header.stamp.nanosec for m in messages]


def test_each_copy_has_the_values_and_the_measurement_time_of_its_tick(bag, x3):
    recorded, messages = Bag(bag), standard_messages(bag)
    states = list(recorded.read(topics.STATE))
    sensors = [state.sensors for state in states]
    frames = [command.frame for command in recorded.read(topics.REFERENCE)]
    servos = [command.servo for command in recorded.read(topics.APPLIED)][:-1]
    expected = {
        "/joint_states": [(s.joint_pos, s.joint_vel, []) for s in sensors],
        "/motor_states": [(s.motor_pos, s.motor_vel, s.motor_current) for s in sensors],
        "/reference/joint_states": [(f.joint_pos, f.joint_vel, []) for f in frames],
        "/target/joint_states": [(t.position, [], []) for t in recorded.read(topics.TARGET)],
        "/command/motor_states": [(servo.position, [], []) for servo in servos],
    }
    for topic, values in expected.items():
        found = [[m.position, m.velocity, m.effort] for m in messages[topic]]
        assert [list(map(list, row)) for row in found] == [list(map(list, row)) for row in values]
        assert messages[topic][-1].name == x3.joints
    for topic in [*expected, "/imu/data"]:
        assert stamps(messages[topic]) == [state.time_ns for state in states]

    imu = messages["/imu/data"][-1]
    quat, gyro = imu.orientation, imu.angular_velocity
    assert [quat.w, quat.x, quat.y, quat.z] == list(sensors[-1].imu_quat_w)
    assert [gyro.x, gyro.y, gyro.z] == list(sensors[-1].imu_gyro_b)
    assert list(imu.linear_acceleration_covariance) == [-1] + 8 * [0]
    assert not np.any([imu.orientation_covariance, imu.angular_velocity_covariance])


@pytest.mark.parametrize("extra_letters", range(0, 8, 3))
def test_motors_have_their_own_names_of_any_length(tmp_path, extra_letters, x3):
    motors = [f"mötor {k}" + "m" * extra_letters for k in range(len(x3.joints))]

    def rename(robot):
        for joint, motor in zip(x3.joints, motors, strict=True):
            robot["joints"][joint]["motor"] = motor

    run(robot=edited_x3(tmp_path, rename), excite=True, seconds=0.1, record=str(tmp_path / "a"))
    messages = standard_messages(tmp_path / "a")
    # A hanging excitation has no reference and no target.
    assert set(messages) == {"/joint_states", "/imu/data", "/motor_states", "/command/motor_states"}
    assert messages["/motor_states"][0].name == messages["/command/motor_states"][0].name == motors
    state = next(Bag(tmp_path / "a").read(topics.STATE))
    assert list(messages["/motor_states"][0].effort) == list(state.sensors.motor_current)


def test_a_lost_message_is_counted_once_and_has_no_copy(bag, tmp_path, capsys):
    folder = rewritten(bag, tmp_path / "a", losing([topics.STATE], range(10, 13)))
    messages = standard_messages(folder)
    assert len(messages["/joint_states"]) == 47
    # The other signals of those ticks still say when they were measured.
    assert stamps(messages["/command/motor_states"]) == stamps(messages["/target/joint_states"])
    summary = reported(main, capsys, "bag", "info", folder)
    assert (summary["lost"], summary["whole"], summary["missing"]) == (3, True, [])


def test_a_malformed_message_is_recorded_and_stops_nothing(bag, tmp_path, x3):
    state = next(Bag(bag).read(topics.STATE))
    no_imu = replace(state, sensors=replace(state.sensors, imu_quat_w=np.empty(0)))
    states = [cdr.encode(state)[:100], cdr.encode(no_imu), cdr.encode(state)]
    writer = BagWriter(tmp_path / "a", [topics.RUN_INFO, topics.STATE], "/lab/x3")
    writer.write(topics.RUN_INFO, 0, cdr.encode(replace(Bag(bag).info(), description_json="{}")))
    writer.write(topics.STATE, 0, states[-1])
    writer.write(topics.RUN_INFO, 0, cdr.encode(Bag(bag).info()))
    for data in states:
        writer.write(topics.STATE, 0, data)
    writer.close()
    stored = [r.data for r in Bag(tmp_path / "a").records() if r.topic is topics.STATE]
    assert stored[1:] == states
    (imu,) = standard_messages(tmp_path / "a")["/lab/x3/imu/data"]
    assert imu.header.frame_id == f"lab/x3/{x3.description.imu.link}"
