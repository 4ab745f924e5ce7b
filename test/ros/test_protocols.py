"""Each mistake of a first connection is named, over each protocol, from another process."""

from contextlib import closing

import pytest

from lab import Lab, Program, true_calibration

PROTOCOLS = ["droidup", "topics"]
CAUSES = {
    "count": "lacks the joints right_wrist_yaw_joint",
    "order": "the order is permuted",
    "degrees": "in degrees",
    "reversed": "left_hip_pitch_joint: its motor is reversed",
    "upside-down": "the IMU is upside down",
    "protocol": "the other DroidUp protocol",
}


def doctor(lab, calibration, folder):
    """Run `tendon doctor --drift`, and return its exit status and the details of its failures."""
    calibration.save(folder / "unit.yaml")
    words = [*lab.options, "--calibration", folder / "unit.yaml", "--policy", "x3", "--drift"]
    with closing(Program("doctor", *words)) as program:
        while (line := program.line()) is not None:
            if line.endswith("type move."):
                program.type("move")
        failed = [
            check["detail"] for check in program.result()["checks"] if check["status"] == "failed"
        ]
        return program.process.wait(), failed


@pytest.mark.parametrize(
    ("protocol", "fault"),
    [(p, fault) for p in PROTOCOLS for fault in CAUSES if (p, fault) != ("topics", "protocol")],
)
def test_the_doctor_names_the_mistake(tmp_path, x3, protocol, fault):
    with closing(Lab(protocol, tmp_path, "--fault", fault)) as lab:
        status, (cause,) = doctor(lab, true_calibration(x3), tmp_path)
    assert (status, CAUSES[fault] in cause) == (1, True), cause


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("kind", ["rehearsal", "hardware"])
def test_a_sound_robot_passes_but_mock_hardware_never_passes_for_real_hardware(
    tmp_path, x3, protocol, kind
):
    with closing(Lab(protocol, tmp_path)) as lab:
        status, failed = doctor(lab, true_calibration(x3, kind), tmp_path)
    assert (status, len(failed)) == ((0, 0) if kind == "rehearsal" else (1, 1)), failed


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("order", "left_hip_roll_joint did: is the order permuted?"),
        *((f, CAUSES[f]) for f in ("degrees", "upside-down")),
    ],
)
def test_commissioning_names_the_mistake_before_it_powers_a_motor(tmp_path, fault, cause):
    with closing(Lab("droidup", tmp_path, "--fault", fault)) as lab:
        program = lab.commission(tmp_path / "unit.yaml")
    said = "\n".join(program.stderr_lines)
    assert (program.process.returncode, cause in said, "Jogging" in said) == (2, True, False), said
    assert not (tmp_path / "unit.yaml").exists()


def test_the_graph_refuses_to_hold_a_robot_that_reads_wrongly(graph, tmp_path, x3):
    from tendon_wbc_msgs.srv import SetMode

    calibration_file = tmp_path / "unit.yaml"
    true_calibration(x3).save(calibration_file)
    with closing(Lab("topics", tmp_path, "--fault", "degrees")) as lab:
        graph.start_process_per_node(
            lockstep=True, policy="x3", calibration=str(calibration_file), **lab.settings
        )
        graph.wait_ticks(1)
        assert "in degrees" in graph.call(SetMode, "set_mode", mode="hold").message
        assert not graph.call(SetMode, "set_mode", mode="active").success
        graph.interrupt()


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.long
def test_in_real_time_a_robot_that_goes_silent_trips_the_bridge(graph, tmp_path, x3, protocol):
    from examples import edited_x3

    robot = edited_x3(
        tmp_path, lambda description: description.update(supervisor={"late_ticks": 100})
    )
    calibration_file = tmp_path / "unit.yaml"
    true_calibration(x3).save(calibration_file)
    with closing(Lab(protocol, tmp_path, lockstep=False)) as lab:
        graph.start_process_per_node(
            robot=robot, excite=True, calibration=str(calibration_file), **lab.settings
        )
        graph.wait_ticks(150)
        assert graph.trips() == []
    graph.wait_for("trip")
    assert graph.trips()[0].startswith("connection: ")
    assert graph.interrupt()["motor_bridge"] == 0


def test_each_reading_of_topics_has_the_newest_of_all_three(graph, tmp_path, x3):
    from sensor_msgs.msg import JointState

    from tendon_wbc.signals import PdCommand
    from tendon_wbc_ros.hardware.driver import TopicsHardware

    with (
        closing(Lab("topics", tmp_path)) as lab,
        closing(TopicsHardware(x3, tmp_path / "driver.yaml")) as driver,
    ):
        stamps, topic = [], f"{driver.address.split()[0]}/motors"
        graph.node.create_subscription(
            JointState, topic, lambda message: stamps.append(message.header.stamp.nanosec), 10
        )
        for tick in range(1, 9):
            driver.write(PdCommand(0 * x3.kp, 0 * x3.kp, 0 * x3.kd))
            graph.wait(lambda tick=tick: stamps.count(20_000_000 * tick) >= 3)
            assert driver.read().stamp_s == pytest.approx(0.02 * tick)
    assert lab.limit_hits() == []
