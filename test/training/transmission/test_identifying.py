"""Calibration and identification, against the truth that only the simulator knows."""

import numpy as np
import pytest
import torch

from examples import refusal, reported, run
from logs import BACKLASH, UNIT, columns_of, edited_log, wrist_columns, write_csv
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.sim.plant_config import draw_cable_parameters, unit_draws
from tendon_wbc_training.cli.main import main
from tendon_wbc_training.transmission.data.log import HELD_OUT
from tendon_wbc_training.transmission.data.motor_log import MotorLog
from tendon_wbc_training.transmission.data.sources import read_log
from tendon_wbc_training.transmission.identification import ensemble, joint_fit
from tendon_wbc_training.transmission.identification.calibrate import calibrate
from tendon_wbc_training.transmission.identification.forward_model import delayed
from tendon_wbc_training.transmission.identification.identify import identify
from tendon_wbc_training.transmission.identification.joint_fit import JointFit
from tendon_wbc_training.transmission.identification.plots import coupling_matrix
from tendon_wbc_training.transmission.identification.predictors import heldout_errors
from tendon_wbc_training.transmission.identification.regression import PENALTIES, tuned_ridge
from tendon_wbc_training.transmission.identification.sensor_model import SensorModel
from tendon_wbc_training.transmission.identification.summary import TransmissionSummary


@pytest.fixture(scope="module")
def truth(x3):
    return draw_cable_parameters(x3, resolve(Settings()).simulation.plant.cables, UNIT["unit"])


def identify_from(*paths, steps=200):
    torch.manual_seed(0)
    torch.set_num_threads(1)
    log = MotorLog(read_log(paths))
    return identify(log, calibrate(log).calibration, steps)


def test_excitation_stays_clear_of_the_joint_limits(log, x3):
    assert (log.signals["joint_pos"] - x3.limits[0]).min() > 0.05
    assert (x3.limits[1] - log.signals["joint_pos"]).min() > 0.05


def test_the_calibration_finds_ratios_coupling_and_zeros(capsys, bag, truth, x3, tmp_path):
    reported(main, capsys, "calibrate", bag, "--out", tmp_path / "unit.yaml")
    calibration = Calibration.load(tmp_path / "unit.yaml", x3)
    assert np.abs(calibration.matrix - truth.matrix).max() < 0.015
    zero = truth.zero - truth.matrix @ (0.005 * unit_draws(x3, UNIT["unit"], "encoder bias"))
    assert np.abs(calibration.offset - zero).mean() < 0.006
    assert (calibration.origin.kind, calibration.origin.unit) == ("simulation", 3)


def test_the_calibration_follows_reversed_motors_and_far_zeros(log):
    reversed_log = edited_log(log, motor_pos=lambda angle: 2.0 - angle, motor_current=np.negative)
    plain, mirrored = (calibrate(MotorLog(each)).calibration for each in (log, reversed_log))
    assert mirrored.matrix == pytest.approx(-plain.matrix, abs=1e-3)
    assert mirrored.offset == pytest.approx(2.0 - plain.offset, abs=1e-3)


def test_a_delayed_command_arrives_at_its_substep():
    commands = torch.tensor([1.0, 2, 3, 4]).reshape(1, 4, 1)
    expected = {0.0: [4] * 8, 0.005: [3, 3] + [4] * 6, 0.02625: [2, 2, 2.5] + [3] * 5}
    for delay, acting in expected.items():
        assert delayed(commands, torch.tensor([[delay]])).flatten().tolist() == pytest.approx(
            acting
        )


def test_the_transmission_is_recovered_and_each_bags_own_delay(bag, loaded_bag, truth, tmp_path):
    run(excite=True, seed=1, seconds=20, unit=3, delay_ms=30, record=str(tmp_path / "late"))
    identified = identify_from(bag, loaded_bag, tmp_path / "late")
    assert identified.delay_s.tolist() == pytest.approx([0.01, 0.01, 0.03], abs=0.002)
    assert identified.delays_s == pytest.approx([0.01, 0.01, 0.03], abs=0.002)
    assert np.median(np.abs(identified.model.motors.stiffness.numpy() / truth.stiffness - 1)) < 0.04
    assert np.median(np.abs(identified.model.motors.backlash.numpy() / truth.backlash - 1)) < 0.04


@pytest.mark.long
def test_the_transmission_is_recovered_from_a_csv_with_no_joint_velocity(log, truth, tmp_path):
    identified = identify_from(write_csv(tmp_path / "log.csv", columns_of(log, {"joint_velocity"})))
    assert identified.delays_s.median == pytest.approx(0.01, abs=0.003)
    assert np.median(np.abs(identified.model.motors.stiffness.numpy() / truth.stiffness - 1)) < 0.15
    assert np.median(np.abs(identified.model.motors.backlash.numpy() / truth.backlash - 1)) < 0.1


@pytest.mark.long
def test_friction_and_lag_are_not_mistaken_for_inertia_damping_or_delay(x3, truth, tmp_path):
    assert run(excite=True, plant="realistic", unit=3, record=str(tmp_path / "bag")).completed
    identified = identify_from(tmp_path / "bag")
    motors = identified.model.motors
    assert 0.7 < np.median(motors.rotor_inertia.numpy() / (0.85 * x3.armature)) < 1.3
    # The plant's filter is 2.5 ms, and acts one physics step of 2.5 ms late.
    assert np.median(motors.servo_filter) == pytest.approx(0.005, abs=0.002)
    assert np.median(motors.damping.numpy() / truth.damping) < 2
    assert np.median(motors.gear_friction.numpy() / x3.torque) == pytest.approx(0.01, rel=0.3)
    # The commands take 5 to 15 ms, and the motors are read 2.5 ms late.
    assert identified.delays_s.median == pytest.approx(0.0125, abs=0.003)
    # The joints are read 2.5 ms after the motors, and their velocity is a difference over 20 ms.
    assert identified.sensors.lag_s[:3].tolist() == pytest.approx([0.0025, 0.0125, 0.01], abs=0.002)
    assert np.median(identified.free_run_rmse) < 0.015


def test_a_sensor_model_delays_and_filters_a_ramp():
    delay_s, filter_s = (
        torch.tensor([0.0, 0.004, 0.0, 0.01]),
        torch.tensor([0.0, 0.0, 0.005, 0.005]),
    )
    sensors = SensorModel(delay_s, filter_s, torch.tensor([2.0]), torch.tensor([9.0]))
    seconds_ago = 0.0025 * torch.arange(23.0, -1.0, -1.0)
    readings = sensors.read(seconds_ago.reshape(24, 1, 1, 1).expand(24, 4, 1, 1))
    assert torch.cat(readings).flatten() == pytest.approx([0, 0.004, 0.005, 0.03], abs=1e-4)
    assert sensors.lag_s.tolist() == pytest.approx([0, 0.004, 0.005, 0.015], abs=1e-4)


@pytest.mark.long
def test_a_model_that_diverges_is_named_as_the_cause(capsys, bag, tmp_path, monkeypatch):
    monkeypatch.setattr(JointFit, "hanging_load", lambda _, q, __: torch.full_like(q, torch.nan))
    monkeypatch.setattr(joint_fit, "STEPS", 1)
    monkeypatch.setattr(ensemble, "STEPS", 1)
    message = refusal(main, capsys, "mapper", "fit", bag, "--out", tmp_path / "m", "--steps", 1)
    assert "The forward model diverges" in message


@pytest.mark.long
def test_a_delay_past_the_model_is_refused(capsys, bag, tmp_path, monkeypatch):
    monkeypatch.setattr(ensemble, "STEPS", 1)
    run(excite=True, seed=1, seconds=10, unit=3, delay_ms=90, record=str(tmp_path / "late"))
    message = refusal(
        main, capsys, "mapper", "fit", bag, tmp_path / "late", "--out", tmp_path / "m"
    )
    assert "late: the motors obey 60 ms late or more" in message


def test_ridge_takes_the_best_of_its_choices():
    """The expected result comes from solving for each choice directly."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 30))
    y = x[:, :3].sum(axis=1, keepdims=True) + rng.normal(size=(60, 1))
    z, centred = (x - x[:50].mean(axis=0)) / x[:50].std(axis=0), y - y[:50].mean()

    def solved(rows, width, penalty):
        a = z[:rows, :width]
        gram = a.T @ a + 50 * penalty * np.eye(width)
        return z[:, :width] @ np.linalg.solve(gram, a.T @ centred[:rows]) + y[:50].mean()

    choices = [(width, penalty) for width in (1, 3, 30) for penalty in PENALTIES]
    best = min(choices, key=lambda choice: ((solved(35, *choice) - y)[35:50] ** 2).sum())
    predicted = tuned_ridge(x, y, np.arange(35), np.arange(35, 50), [1, 3, 30])
    assert best[0] == 3
    assert predicted == pytest.approx(solved(50, *best))


def test_backlash_without_motors_is_found_and_learned(capsys, tmp_path):
    columns = {name.replace(".a", ".<a>$"): values for name, values in wrist_columns().items()}
    path, out = write_csv(tmp_path / "log.csv", columns), tmp_path / "out"
    report = reported(main, capsys, "mapper", "identify", path, "--out", out)
    errors = report["heldout_rmse"]
    assert errors["model"] < 0.5 * errors["linear"] < 0.2 * errors["static"]
    widths = [joint["backlash_rad"] for joint in report["joints"].values()]
    assert widths == pytest.approx(list(BACKLASH.values()), rel=0.15)
    assert (report["delay_ms"], report["faults"]) == (None, [])
    page = (out / "report.html").read_text()
    assert ("<a>" in page, "&lt;a&gt;$" in page, page.count("<img")) == (False, True, 2)
    assert page.index("no mapper can be fitted") < page.index("What to do next")


def test_the_plotted_coupling_is_motor_angle_per_joint_angle_as_in_the_yaml(tmp_path):
    """The motor of b must turn 0.3 rad when a alone turns 1 rad: `coupling: {b: {a: 0.3}}`."""
    a, b = np.random.default_rng(0).normal(0.0, 0.3, (2, 1000))
    columns = {"time": 0.02 * np.arange(1000), "command.a": a, "command.b": 0.3 * a + b}
    columns |= {"joint.a": np.roll(a, 1), "joint.b": np.roll(b, 1)}
    log = read_log([write_csv(tmp_path / "log.csv", columns)])
    summary = TransmissionSummary(log, [], {}, None, "no motors", np.zeros(2))
    np.testing.assert_allclose(coupling_matrix(summary), [[1.0, 0.0], [0.3, 1.0]], atol=1e-3)


def test_no_predictor_sees_what_it_is_to_predict(tmp_path):
    """Noise that is added to the held-out joints cannot be foreseen."""
    log = read_log([write_csv(tmp_path / "log.csv", wrist_columns(1000))])
    noise = np.random.default_rng(1).normal(0, 0.2, (1000, 2)) * (log.split == HELD_OUT)[:, None]
    errors = heldout_errors(edited_log(log, joint_pos=lambda angle: angle + noise), None)
    assert min(rmse.min() for rmse in errors.values()) > 0.18


def test_motion_that_training_never_saw_does_not_blow_the_model_up(tmp_path):
    time = 0.02 * np.arange(1000)
    command = np.sin(3.0 * time) * np.where(time < 17.0, 0.1, 0.5)
    joint = np.roll(command, 1) + np.random.default_rng(0).normal(0, 0.001, 1000)
    columns = {"time": time, "command.a": command, "joint.a": joint}
    errors = heldout_errors(read_log([write_csv(tmp_path / "log.csv", columns)]), None)
    assert errors["model"] < 2 * errors["linear"]


def test_on_real_cables_the_model_is_a_tenth_better_than_ridge(capsys, public_data):
    path = public_data / "tendon_logs" / "dvrk_peg_transfer.csv"
    report = reported(main, capsys, "mapper", "identify", path)
    errors = report["heldout_rmse"]
    assert [errors["static"], errors["linear"]] == pytest.approx([0.087, 0.0068], rel=0.02)
    assert errors["model"] < 0.9 * errors["linear"]
    assert (report["breaks"], report["faults"]) == (0, [])
