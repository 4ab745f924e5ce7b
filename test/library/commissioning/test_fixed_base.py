"""Commissions and checks a bolted arm, through gears and differentials, with no IMU."""

from contextlib import closing

import numpy as np
import pytest

from bolted_arm import ROUTINGS, WORDS_OF_A_HUMANOID, BenchDriver, write_arm
from examples import edited_x3, reported
from lab import true_calibration
from tendon_wbc.cli.main import main
from tendon_wbc.commissioning import doctor
from tendon_wbc.commissioning.jog import MotorJog, jog_response
from tendon_wbc.commissioning.manual import ManualCommissioning
from tendon_wbc.errors import InputError
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.robot.description import Robot
from tendon_wbc.runtime.settings import Settings

TORQUE_SHARE = 0.15


class Operator:
    """Stands in for the terminal, and does to the simulated robot whatever is asked."""

    def __init__(self, driver):
        self._driver, self.heard = driver, []

    def say(self, text):
        self.heard.append(text)

    show = say

    def confirm(self, request, word):
        self.say(request)

    def ask(self, text):
        assert self.heard.count(text) < 3, self.heard
        self.say(text)
        self._driver.said.clear()
        self._driver.device.begin_action(text.partition(":")[0])

    def line(self):
        return "" if any(line.startswith("done") for line in self._driver.said) else None

    def require_no_stop(self):
        pass


def load(path):
    return Settings(robot=path).load_robot()


def commission(robot, driver):
    """Return the provisional calibration, the operator, and each motor's largest spring torque."""
    operator, torques = Operator(driver), []
    with closing(driver.connect()) as connection:
        manual = ManualCommissioning(robot, connection, operator)
        wiring = manual.measure_wiring()
        manual.ask_and_read("release: stand clear", [])
        connection.wiring, write = wiring, driver.write

        def measuring_write(servo):
            torques.append(servo.kp * abs(servo.position - driver.read().sensors.motor_pos))
            write(servo)

        driver.write = measuring_write
        calibration = MotorJog(robot, connection, operator, TORQUE_SHARE).calibrate(1)
    return calibration, operator, np.max(torques, axis=0)


@pytest.mark.parametrize("routing", ROUTINGS)
def test_commissioning_finds_the_signs_and_the_routing_gently(tmp_path, routing):
    robot = load(path := write_arm(tmp_path, routing))
    driver, truth = BenchDriver(robot, path), true_calibration(robot)
    calibration, operator, torque = commission(robot, driver)

    assert np.array_equal(calibration.wiring.joint_sign, truth.wiring.joint_sign)
    assert np.array_equal(calibration.wiring.motor_sign, truth.wiring.motor_sign)
    ratio = np.abs(robot.ratio)
    assert np.abs((calibration.matrix - truth.matrix) / ratio[:, None]).max() < 0.15
    assert (torque * ratio <= TORQUE_SHARE * robot.motor_share * robot.torque + 1e-9).all()
    assert not [line for line in driver.said if line.startswith("limit")]
    heard = " ".join(operator.heard).lower()
    assert not [word for word in WORDS_OF_A_HUMANOID if word in heard]


def test_a_gear_that_the_description_lacks_is_named(tmp_path):
    (tmp_path / "real").mkdir()
    geared = write_arm(tmp_path / "real", "3:1")
    with pytest.raises(InputError, match="`ratio` in the robot's YAML"):
        commission(load(write_arm(tmp_path)), BenchDriver(load(geared), geared))


def test_a_motor_that_alone_would_not_turn_its_joint_cannot_be_jogged(x3, monkeypatch):
    routing = np.eye(len(x3.joints))
    routing[:3, :3] = [[1, 1, 0], [1, 1, 1], [0, 1, 1]]
    monkeypatch.setattr(Robot, "routing", lambda _: routing)
    with pytest.raises(InputError, match=f"{x3.motors[0]}, {x3.motors[2]}: with this coupling"):
        jog_response(x3)


@pytest.fixture
def examine(tmp_path, monkeypatch):
    """Return a function that runs the doctor's checks of the arm, with `--drift`."""
    monkeypatch.setattr(doctor, "check_installation", lambda _: [])

    def run(routing, fault=None, zero_shift=0.0):
        robot = load(path := write_arm(tmp_path, routing))
        driver, true = BenchDriver(robot, path, fault), true_calibration(robot)
        offset = true.offset + zero_shift * np.diag(true.matrix)
        stored = Calibration(robot, true.matrix, offset, true.origin, true.wiring, true.compliance)
        stored.save(tmp_path / "unit.yaml")
        monkeypatch.setattr(doctor, "connect", lambda *_: driver.connect(true.wiring))
        settings = Settings(
            robot=path, driver="bolted_arm:BenchDriver", calibration=str(tmp_path / "unit.yaml")
        )
        operator = Operator(driver)
        findings = {each.check: each for each in doctor.run_checks(settings, operator)}
        said = " ".join([*operator.heard, *(each.detail for each in findings.values())]).lower()
        assert not [word for word in WORDS_OF_A_HUMANOID if word in said]
        return findings

    return run


@pytest.mark.parametrize("routing", ROUTINGS)
def test_the_doctor_passes_a_sound_arm(examine, routing):
    findings = examine(routing)
    assert {"files", "wiring", "joints", "delay", "calibration"} <= findings.keys()
    assert not [each for each in findings.values() if each.status == "failed"]


@pytest.mark.parametrize("routing", ["3:1", "1:3"])
def test_drift_is_judged_at_the_joint(examine, routing):
    finding = examine(routing, zero_shift=0.025)["calibration"]
    assert finding.status == "failed"
    assert "lift by 0.02" in finding.detail


@pytest.mark.parametrize("routing", ["3:1", "1:3", "differential"])
def test_the_doctor_names_a_reversed_motor(examine, routing):
    failures = [each for each in examine(routing, "reversed").values() if each.status == "failed"]
    assert "lift: its motor is reversed" in failures[0].detail


def test_the_doctor_checks_robots_that_have_no_policy(capsys, tmp_path):
    fixed = reported(main, capsys, "doctor", "--robot", write_arm(tmp_path))
    assert "policy" not in str(fixed["checks"][-1])
    floating = edited_x3(tmp_path, lambda content: content.update(name="new"))
    files, policy = reported(main, capsys, "doctor", "--robot", floating)["checks"][-2:]
    assert (files["status"], policy["check"], policy["status"]) == ("ok", "policy", "warning")


def test_the_simulated_operator_of_a_bolted_arm_has_no_rope(tmp_path):
    robot = load(path := write_arm(tmp_path))
    with pytest.raises(InputError, match="type one of: zero, bend, release, break"):
        BenchDriver(robot, path).device.begin_action("hoist")
    with pytest.raises(InputError, match="has a fixed base"):
        BenchDriver(robot, path, "upside-down")
