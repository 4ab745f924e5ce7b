"""Each fault of a sensor is named at its joint, and sound logs show none."""

from dataclasses import replace

import numpy as np
import pytest

from examples import refusal, reported
from logs import columns_of, edited_log, wrist_columns, write_csv
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc_training.cli.main import main
from tendon_wbc_training.transmission.data.log import TransmissionLog
from tendon_wbc_training.transmission.data.sources import read_log
from tendon_wbc_training.transmission.identification.sensor_faults import find_faults


def stuck(values):
    return 0.4 + np.random.default_rng(0).normal(0, 0.0005, values.shape)


def frozen_for_a_time(values):
    values[2000:6000] = stuck(values[2000:6000])
    return values


def test_sound_recordings_have_no_faults(log, bag, loaded_bag):
    assert find_faults(log) == find_faults(read_log([loaded_bag])) == []
    assert find_faults(read_log([bag, loaded_bag])) == []


def test_a_joint_that_rests_while_its_differential_turns_is_not_frozen(log, x3):
    roll, yaw = (x3.joint_index(f"waist_{axis}_joint") for axis in ("roll", "yaw"))
    matrix = x3.routing()
    matrix[roll, yaw], matrix[yaw, roll] = 1.0, -1.0
    joint_pos = log.signals["joint_pos"].copy()
    joint_pos[2000:3000, roll] = 0.0
    joint_pos[2000:3000, yaw] = 0.5 * np.sin(0.1 * np.arange(1000))
    motor_pos = joint_pos @ matrix.T
    signals = {"joint_pos": joint_pos, "motor_pos": motor_pos, "command": np.roll(motor_pos, -1, 0)}
    calibration = Calibration(x3, matrix, np.zeros(28), log.calibration.origin)
    recording = replace(log.recordings[0], signals=signals, calibration=calibration)
    assert find_faults(TransmissionLog([recording])) == []


@pytest.mark.parametrize("joint", [3, 20])
@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ({"joint_pos": stuck}, "its joint's encoder is dead"),
        ({"joint_pos": np.zeros_like}, "its joint's encoder is dead"),
        ({"motor_pos": stuck}, "its motor's encoder is dead"),
        ({"joint_pos": frozen_for_a_time}, "its joint's encoder is frozen"),
        ({"motor_current": np.zeros_like}, "its current never changes"),
        ({"joint_pos": np.negative, "joint_vel": np.negative}, "its joint has a reversed sign"),
        ({"motor_pos": np.negative}, "its motor's encoder has a reversed sign"),
        ({"motor_vel": np.negative}, "its motor's velocity has a reversed sign"),
        ({"motor_vel": np.zeros_like}, "its motor's velocity is dead"),
        (
            {"joint_pos": np.degrees},
            "its joint's encoder has the wrong unit: it seems to be in deg",
        ),
        ({"command": np.degrees}, "compared with seems to be in degrees"),
        (
            {"motor_vel": lambda values: values * 30 / np.pi},
            "velocity has the wrong unit: it seems to be in rpm",
        ),
        ({"joint_pos": lambda values: values + 3.0}, "far past its limits"),
    ],
)
def test_each_fault_is_named_at_its_joint_alone(log, joint, edits, cause):
    (fault,) = find_faults(edited_log(log, joint, **edits))
    assert fault.joint == log.joints[joint]
    assert cause in fault.cause


@pytest.mark.parametrize(
    ("edit", "cause"), [(stuck, "dead"), (np.negative, "reversed"), (np.degrees, "degrees")]
)
def test_identify_names_faults_with_no_robot_and_no_motors(capsys, tmp_path, edit, cause):
    columns = wrist_columns(300)
    path = write_csv(tmp_path / "log.csv", columns | {"joint.b": edit(columns["joint.b"])})
    (fault,) = reported(main, capsys, "mapper", "identify", path)["faults"]
    assert (fault["joint"], cause in fault["cause"]) == ("b", True)


def test_nothing_is_fitted_to_a_faulty_log(capsys, log, tmp_path):
    path = write_csv(tmp_path / "log.csv", columns_of(edited_log(log, 3, joint_pos=np.degrees)))
    for command in (["calibrate"], ["mapper", "fit"]):
        message = refusal(main, capsys, *command, path, "--out", tmp_path / "out")
        assert "left_knee_joint: against its motor" in message
    assert not (tmp_path / "out").exists()


def test_steps_and_lag_are_no_faults(tmp_path):
    time = 0.02 * np.arange(1000)
    for command in (0.4 * np.sign(np.sin(2.0 * time)), 0.2 * np.sin(31.0 * time)):
        columns = {"time": time, "command.a": command, "joint.a": np.roll(command, 4).round(3)}
        assert find_faults(read_log([write_csv(tmp_path / "log.csv", columns)])) == []
