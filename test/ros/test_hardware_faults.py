"""Damping reaches the server after each fault of the bridge or the connection.

`benchmarks/faults.py` measures how soon.
"""

from contextlib import closing

import pytest

from examples import edited_x3
from hardware_faults import HARDWARE_FAULTS, PROTOCOLS, seconds_to_damping, start_holding
from lab import Lab, true_calibration
from moving_clips import toppling

CASES = [(fault, protocol) for fault in HARDWARE_FAULTS for protocol in fault.protocols]


@pytest.fixture
def patient_robot(tmp_path):
    """Its supervisor sits out the stalls of a busy machine."""
    limits = {"late_ticks": 50, "stall_seconds": 2.0}
    return edited_x3(tmp_path, lambda robot: robot.update(supervisor=limits))


@pytest.mark.long
@pytest.mark.parametrize(("fault", "protocol"), CASES, ids=lambda v: getattr(v, "name", v))
def test_damping_arrives_and_lasts(graph, tmp_path, x3, patient_robot, fault, protocol):
    seconds_to_damping(fault, protocol, graph, tmp_path, x3, robot=patient_robot)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_without_its_watchdog_the_bridge_does_not_stiffen_the_motors(
    graph, tmp_path, x3, patient_robot, protocol
):
    from tendon_wbc_msgs.srv import SetMode

    with closing(Lab(protocol, tmp_path)) as lab:
        watchdog = start_holding(graph, lab, tmp_path, x3, robot=patient_robot, lockstep=True)
        libraries = " ".join(region.path for region in watchdog.memory_maps())
        assert not any(name in libraries for name in ("mujoco", "onnxruntime"))
        assert ("rclpy" in libraries) == (protocol == "topics")
        watchdog.kill()
        graph.wait_for("fallback")
        graph.enter("limp")
        assert "the watchdog is lost" in graph.call(SetMode, "set_mode", mode="hold").message
        graph.interrupt()


def test_each_drive_command_has_a_stamp_and_the_next_sequence_number(graph, tmp_path, x3):
    from rclpy.time import Time
    from tendon_wbc_msgs.msg import DriveCommand

    from tendon_wbc.signals import PdCommand
    from tendon_wbc_ros.hardware.driver import TopicsHardware

    with (
        closing(Lab("topics", tmp_path)),
        closing(TopicsHardware(x3, tmp_path / "driver.yaml")) as driver,
    ):
        heard, topic = [], f"{driver.address.split()[0]}/motor_command"
        graph.node.create_subscription(DriveCommand, topic, heard.append, 10)
        before = graph.node.get_clock().now()
        while len(heard) < 3:
            driver.write(PdCommand(0 * x3.kp, 0 * x3.kp, 0 * x3.kd))
            graph.spin()
    stamps = [before, *(Time.from_msg(command.stamp) for command in heard)]
    assert stamps == sorted(stamps)
    assert [command.sequence - heard[0].sequence for command in heard] == [0, 1, 2]


@pytest.mark.long
def test_hardware_refuses_a_clip_that_falls_in_the_simulator_unless_it_is_forced(
    graph, tmp_path, x3, kinematics
):
    falls = str(toppling(kinematics, tmp_path / "falls.npz"))
    true_calibration(x3).save(calibration := tmp_path / "unit.yaml")
    with closing(Lab("droidup", tmp_path)) as lab:
        graph.start_process_per_node(
            lockstep=True, policy="x3", calibration=str(calibration), **lab.settings
        )
        graph.wait_ticks(1)
        graph.enter("hold")
        graph.wait_for("checked")
        lab.do("lower")
        graph.enter("active")
        lab.do("slack")
        for _ in range(2):
            assert "fails in the simulator with the mapping feedback" in graph.result(falls).reason
        assert graph.result("squat").completed
        assert [event.kind for event in graph.received_events][-4:] == ["rehearse"] * 2 + [
            "play",
            "finish",
        ]
        assert not graph.result(falls, force=True).completed
        assert ("play", "falls") in [(event.kind, event.detail) for event in graph.received_events]
        graph.interrupt()
