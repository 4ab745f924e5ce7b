"""The fit of a fixed base, which is the same at any ratio but for its scale."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from examples import refusal, reported, run
from geared_arm import MIXED, write_arm
from logs import columns_of, write_csv
from tendon_wbc.inference import model
from tendon_wbc.inference.manifest import MapperManifest
from tendon_wbc.inference.onnx import open_session
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.robot.description import Robot
from tendon_wbc.runtime.settings import PolicySettings
from tendon_wbc.standalone import TendonMapper
from tendon_wbc_training.cli.main import main
from tendon_wbc_training.export.mapper_file import export_mapper, state_size
from tendon_wbc_training.export.network import export_network
from tendon_wbc_training.transmission.data.log import SIGNALS
from tendon_wbc_training.transmission.data.motor_log import MotorLog
from tendon_wbc_training.transmission.data.sources import CsvOptions, read_log
from tendon_wbc_training.transmission.identification import ensemble, joint_fit
from tendon_wbc_training.transmission.identification.calibrate import calibrate
from tendon_wbc_training.transmission.identification.gearing import with_measured_ratios
from tendon_wbc_training.transmission.identification.identify import identify
from tendon_wbc_training.transmission.identification.sensor_faults import find_faults
from tendon_wbc_training.transmission.mapper import closed_loop
from tendon_wbc_training.transmission.mapper.episodes import EpisodeSource
from tendon_wbc_training.transmission.mapper.network import FEATURES, HISTORY, bounded_mapper
from tendon_wbc_training.transmission.mapper.rigid_equivalent import train_rigid_equivalent


def excited(folder, **routing):
    """Return an arm's YAML, and the bag and the log of its excitation."""
    robot, bag = write_arm(folder, **routing), folder / "bag"
    assert run(robot=str(robot), excite=True, record=str(bag)).completed
    return SimpleNamespace(robot=robot, bag=bag, log=read_log([bag]))


@pytest.fixture(scope="module")
def arm(tmp_path_factory):
    return excited(tmp_path_factory.mktemp("arm"))


def geared_csv(path, log, ratios):
    """Write the log as it would be with these ratios."""
    columns = columns_of(log)
    for name, ratio in zip(log.joints, ratios, strict=True):
        for prefix, power in {"command": 1, "motor": 1, "velocity": 1, "current": -1}.items():
            columns[f"{prefix}.{name}"] = columns[f"{prefix}.{name}"] * ratio**power
    return write_csv(path, columns)


def briefly_fitted(log):
    """Return an episode source, and a mapper that has had a few steps of training on it."""
    torch.manual_seed(0)
    motor_log = MotorLog(log)
    calibration = calibrate(motor_log).calibration
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(joint_fit, "STEPS", 100)
        identified = identify(motor_log, calibration, 10)
    source = EpisodeSource(motor_log, identified, calibration, motor_log.joint_gains())
    return source, train_rigid_equivalent(source, 8)


@pytest.fixture(scope="module")
def fits(arm, tmp_path_factory):
    """Return brief fits at 1:1, and with ratios that the YAML does not state."""
    folder, options = tmp_path_factory.mktemp("logs"), CsvOptions(robot=str(arm.robot))
    paths = [geared_csv(folder / f"{each[0]}.csv", arm.log, each) for each in ((1, 1), MIXED)]
    logs = [with_measured_ratios(read_log([path], options)) for path in paths]
    assert [find_faults(log) for log in logs] == [[], []]
    return [briefly_fitted(log) for log in logs]


def write_mapper(folder, source, mapper):
    folder.mkdir()
    export_network(mapper.network, HISTORY * FEATURES * 2, folder / model.NETWORK)
    manifest = MapperManifest(
        format=1,
        kind="mapper",
        robot="geared",
        history=HISTORY,
        delay_ms=(0, 10),
        joints={name: {"kp": 25.0, "kd": 0.9} for name in ("pitch", "roll")},
        calibration=source.calibration.to_schema(),
        provenance={},
    )
    return model.finish_folder(folder, manifest, mapper.arrays).folder


@pytest.fixture(scope="module")
def folders(fits, tmp_path_factory):
    return [write_mapper(tmp_path_factory.mktemp("fit") / "mapper", *fit) for fit in fits]


def test_unstated_ratios_give_the_same_mapper_scaled_also_as_one_file(arm, folders, tmp_path):
    plain, geared = (TendonMapper.load(folder, robot=arm.robot) for folder in folders)
    export_mapper(geared, tmp_path / "one.onnx")
    session, state = open_session(tmp_path / "one.onnx"), np.zeros(state_size(geared))
    ratio, signals, corrections = np.array(MIXED), arm.log.signals, []
    factors = {"motor_pos": ratio, "motor_vel": ratio, "last_command": ratio}
    factors["motor_current"] = 1 / ratio
    for row in range(300, 340):
        inputs = {name: signals[name][row] for name in SIGNALS}
        inputs |= {"target": inputs["joint_pos"] + 0.1, "last_command": signals["command"][row - 1]}
        scaled = {name: factors.get(name, 1) * values for name, values in inputs.items()}
        expected, actual = plain.step(**inputs), geared.step(**scaled)
        assert actual.position / ratio == pytest.approx(expected.position, abs=2e-4)
        assert actual.kp * ratio**2 == pytest.approx(expected.kp, rel=1e-4)
        command, state = session.run(["command", "next_state"], scaled | {"state": state})
        assert command == pytest.approx(actual.position, abs=1e-5)
        deflection = plain.calibration.deflection(inputs["joint_pos"], inputs["motor_pos"])
        untrained = plain.calibration.motor_pos(inputs["target"]) + 0.5 * deflection
        corrections.append(expected.position - untrained)
    assert np.abs(corrections).max() > 0.005


def test_the_closed_loop_check_needs_no_policy_and_fails_a_soft_mapper(
    arm, fits, folders, tmp_path, monkeypatch
):
    monkeypatch.setattr(closed_loop, "PAIRS", 1)

    def check(folder, source):
        named = PolicySettings(robot=str(arm.robot))
        return closed_loop.check_closed_loop(folder, source.identified, source.calibration, named)

    plain, geared = (check(folder, fit[0]) for folder, fit in zip(folders, fits, strict=True))
    assert plain.content()["completed"] == {"feedback": 1, "on": 1}
    assert geared.content()["joint_mae"] == pytest.approx(plain.content()["joint_mae"], rel=0.05)
    assert "policy" not in geared.content()["summary"]

    source, _ = fits[0]
    soft = bounded_mapper(source.calibration, *source.gains, np.ones(2))
    with torch.no_grad():
        soft.network.filter[:, (HISTORY - 1) * FEATURES + 2] = -1.6  # It undoes the feedback.
    assert "`feedback`" in check(write_mapper(tmp_path / "soft", source, soft), source).failure()


def test_a_mapper_of_a_fixed_base_is_adapted_to_another_unit(capsys, folders, tmp_path):
    robot = write_arm(tmp_path, MIXED)
    Calibration.nominal(Robot.load(robot)).save(tmp_path / "unit.yaml")
    words = ["--robot", robot, "--mapper", folders[1], "--calibration", tmp_path / "unit.yaml"]
    reported(main, capsys, "mapper", "adapt", *words, "--out", tmp_path / "m")
    assert run(robot=str(robot), mapper=str(tmp_path / "m"), seconds=1).completed


def test_calibrate_finds_a_spool_and_says_so_but_takes_no_degrees_for_one(capsys, arm, tmp_path):
    words = ["--robot", arm.robot, "--out", tmp_path / "unit.yaml"]
    measured = calibrate(MotorLog(arm.log)).calibration
    degrees = geared_csv(tmp_path / "degrees.csv", arm.log, np.degrees(1 / measured.ratio))
    message = refusal(main, capsys, "calibrate", degrees, *words)
    assert ("in degrees" in message, "give the joint its `ratio`" in message) == (True, True)

    spool = geared_csv(tmp_path / "spool.csv", arm.log, (3.0, 1.0))
    report = reported(main, capsys, "calibrate", spool, *words)
    assert (report["warnings"], "says: pitch 3. " in report["notes"][0]) == ([], True)
    found = Calibration.load(tmp_path / "unit.yaml", Robot.load(arm.robot))
    assert found.matrix == pytest.approx([[3], [1]] * measured.matrix, abs=1e-4)


def test_a_geared_differential_is_identified(capsys, tmp_path, monkeypatch):
    monkeypatch.setattr(ensemble, "STEPS", 20)
    monkeypatch.setattr(joint_fit, "STEPS", 100)
    arm = excited(tmp_path, ratios=(3.0, 3.0), differential=True)
    matrix = calibrate(MotorLog(arm.log)).calibration.matrix
    assert matrix == pytest.approx(np.array([[3, 3], [3, -3]]), rel=0.05)
    report = reported(main, capsys, "mapper", "identify", arm.bag, "--steps", 30)
    assert (report["faults"], "standing" in " ".join(report["not_covered"])) == ([], False)
    for joint in report["joints"].values():
        assert joint["backlash_rad"] == pytest.approx(3 * 0.03, rel=0.5)
        assert joint["stiffness_nm_per_rad"] == pytest.approx(2.3 * 25 / 2 / 9, rel=0.5)


@pytest.mark.long
def test_a_fixed_base_is_fitted_and_tried_with_no_policy(capsys, tmp_path):
    arm = excited(tmp_path, ratios=(3.0, 3.0))
    report = reported(
        main, capsys, "mapper", "fit", arm.bag, "--out", tmp_path / "m", "--steps", 300
    )
    errors = report["closed_loop"]["joint_mae"]
    assert errors["on"] < 0.7 * errors["feedback"]
