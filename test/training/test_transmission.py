"""From an excitation bag to a mapper, against the truth that only the simulator knows."""

from dataclasses import replace

import numpy as np
import pytest

from examples import refusal, reported, run, state
from tendon_wbc.control.mapper import MapperStage
from tendon_wbc.errors import InputError
from tendon_wbc.inference import model
from tendon_wbc.inference.manifest import MapperManifest
from tendon_wbc.plant.unit import assemble, draws
from tendon_wbc.recording import cdr, topics
from tendon_wbc.recording.reader import Bag
from tendon_wbc.recording.writer import BagWriter
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.runtime.assembly import Assembly
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.shipped import MAPPERS
from tendon_wbc.signals import JointTarget
from tendon_wbc_training.cli.main import main
from tendon_wbc_training.export.zero_policy import write_zero_policy
from tendon_wbc_training.transmission.calibrate import calibrate
from tendon_wbc_training.transmission.log import read_bags

torch = pytest.importorskip("torch")

UNIT = {"unit": 3, "delay_ms": 10}


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    folder = tmp_path_factory.mktemp("excitation") / "bag"
    assert run(excite=True, record=str(folder), **UNIT).completed
    return folder


@pytest.fixture(scope="module")
def log(bag):
    return read_bags([bag])


@pytest.fixture(scope="module")
def truth(x3):
    return assemble(x3, Assembly(Settings()).plant.cables, UNIT["unit"])


@pytest.fixture(scope="module")
def short_bag(tmp_path_factory):
    folder = tmp_path_factory.mktemp("excitation") / "short"
    run(excite=True, seconds=3, record=str(folder))
    return folder


def test_excitation_stays_clear_of_the_joint_limits(log, x3):
    assert (log.joint_pos - x3.limits[0]).min() > 0.05
    assert (x3.limits[1] - log.joint_pos).min() > 0.05


def test_the_calibration_finds_ratios_coupling_and_zeros(capsys, bag, truth, x3, tmp_path):
    reported(main, capsys, "calibrate", bag, "--out", tmp_path / "unit.yaml")
    found = Calibration.load(tmp_path / "unit.yaml", x3)
    assert np.abs(found.matrix - truth.matrix).max() < 0.015
    zero = truth.zero - truth.matrix @ (0.005 * draws(x3, UNIT["unit"], "encoder bias"))
    assert np.abs(found.offset - zero).mean() < 0.006
    assert (found.origin.kind, found.origin.unit) == ("simulation", 3)


def test_the_calibration_follows_reversed_motors_and_far_zeros(log):
    turned = replace(log, motor_pos=2.0 - log.motor_pos, motor_current=-log.motor_current)
    plain, other = calibrate(log).calibration, calibrate(turned).calibration
    assert other.matrix == pytest.approx(-plain.matrix, abs=1e-3)
    assert other.offset == pytest.approx(2.0 - plain.offset, abs=1e-3)


def test_a_dead_encoder_is_named(log):
    dead = log.joint_pos.copy()
    dead[:, 3] = 0.4
    with pytest.raises(InputError, match="s, left_knee_joint never move"):
        calibrate(replace(log, joint_pos=dead))


def test_training_and_held_out_rows_share_no_trajectory(log):
    training, held_out = (set(log.trajectory[log.windows(4, 6, side)]) for side in (False, True))
    assert (len(training), len(held_out), training & held_out) == (34, 8, set())


def test_no_window_spans_a_lost_tick(short_bag, tmp_path):
    kept = [topics.RUN_INFO, topics.STATE, topics.APPLIED]
    writer = BagWriter(tmp_path / "holed", kept)
    for topic in kept:
        for signal in Bag(short_bag).read(topic):
            if not (topic == topics.STATE and signal.tick == 60):
                writer.write(topic, 0, cdr.encode(signal))
    writer.close()
    rows = read_bags([tmp_path / "holed"]).windows(4, 1, held_out=False)
    assert rows.tolist() == [*range(4, 59), *range(64, 148)]


def test_bags_that_cannot_serve_are_refused(capsys, bag, short_bag, tmp_path):
    out = ["--out", tmp_path / "out"]
    assert "never move on their own" in refusal(main, capsys, "calibrate", short_bag, *out)
    assert "unit=1, but" in refusal(main, capsys, "mapper", "fit", bag, short_bag, *out)
    assert "the same recording" in refusal(main, capsys, "calibrate", bag, bag, *out)
    assert not (tmp_path / "out").exists()


def test_a_mapper_is_not_fitted_for_the_average_of_two_servos(log):
    (gains,) = log.servos.values()
    with pytest.raises(InputError, match="b: has other gains at left_hip_pitch_joint than a"):
        replace(log, servos={"a": gains, "b": 2 * gains}).joint_gains()


def test_a_delayed_command_arrives_at_its_substep():
    from tendon_wbc_training.transmission.forward import delayed

    commands = torch.tensor([1.0, 2, 3, 4]).reshape(1, 4, 1)
    expected = {0.0: [4] * 8, 0.005: [3, 3] + [4] * 6, 0.02625: [2, 2, 2.5] + [3] * 5}
    for delay, acting in expected.items():
        assert delayed(commands, torch.tensor(delay)).flatten().tolist() == pytest.approx(acting)


def test_identification_recovers_the_transmission(log, truth):
    from tendon_wbc_training.transmission.identify import identify

    torch.manual_seed(0)
    found = identify(log, calibrate(log).calibration, 600)
    assert float(found.model.delay_s) == pytest.approx(0.010, abs=0.002)
    assert np.median(np.abs(found.model.stiffness.numpy() / truth.stiffness - 1)) < 0.08
    assert np.median(np.abs(found.model.backlash.numpy() / truth.backlash - 1)) < 0.08
    coasting = log.joint_pos[:-1] + 0.02 * log.joint_vel[:-1] - log.joint_pos[1:]
    assert found.heldout_rmse < 0.8 * np.sqrt(np.mean(coasting**2))


def test_the_stage_computes_what_was_trained(x3, tmp_path):
    from tendon_wbc_training.export.network import export_network
    from tendon_wbc_training.transmission.network import Mapper

    shipped = Assembly(Settings()).mapper.calibration
    torch.manual_seed(0)
    twin = Mapper(shipped, x3.kp, x3.kd, np.ones(28))
    with torch.no_grad():
        for parameter in twin.parameters():
            parameter += 0.05 * torch.randn_like(parameter)
    export_network(twin.correction, 4 * 7 * 28, tmp_path / model.NETWORK)
    assert b"tendon_wbc_training" not in (tmp_path / model.NETWORK).read_bytes()
    manifest = model.load(MapperManifest, MAPPERS.locate("x3")).manifest
    stage = MapperStage(model.complete(tmp_path, manifest, twin.arrays), x3)

    history, rng = None, np.random.default_rng(0)
    names = ["joint_pos", "joint_vel", "motor_pos", "motor_vel", "motor_current"]
    for tick in range(6):
        values = rng.normal(0, 0.05, (7, 28))
        now = state(x3, tick, **dict(zip(names, values[1:6], strict=True)))
        target = JointTarget(replace(now, last_command=values[6]), values[0], x3.kp, x3.kd)
        expected, history = twin(torch.tensor(values.reshape(1, -1), dtype=torch.float32), history)
        assert stage.step(target).servo.position == pytest.approx(expected[0].tolist(), abs=1e-5)


def test_a_fitted_mapper_brings_the_robot_nearer_to_rigid_than_feedback(capsys, bag, tmp_path, x3):
    """Hanging and with no residual, so that no policy makes up for a mapping."""
    write_zero_policy(x3, zero := tmp_path / "zero", "swing")
    fit = reported(main, capsys, "mapper", "fit", bag, "--out", tmp_path / "m", "--steps", 300)
    errors = fit["torque_error_rad"]
    assert errors["on"] < 0.6 * errors["feedback"] < 0.6 * errors["off"]

    def joints(name, **options):
        assert run(record=str(tmp_path / name), policy=str(zero), **UNIT, **options).completed
        return np.array([s.sensors.joint_pos for s in Bag(tmp_path / name).read(topics.STATE)])

    rigid = joints("rigid", plant="rigid")
    gap = {
        mapping: np.abs(joints(mapping, mapping=mapping, mapper=str(tmp_path / "m")) - rigid).mean()
        for mapping in ("off", "feedback", "on")
    }
    assert gap["on"] < gap["feedback"] < 0.5 * gap["off"], gap
