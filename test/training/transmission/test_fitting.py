"""From recordings to a mapper, and what keeps a bad one from being handed over."""

from copy import copy
from dataclasses import replace

import numpy as np
import pytest
import torch

from examples import edited_x3, refusal, reported, run, state
from logs import UNIT
from tendon_wbc.control.mapper import MapperStage
from tendon_wbc.control.static import StaticStage
from tendon_wbc.errors import InputError
from tendon_wbc.inference import model
from tendon_wbc.inference.manifest import MapperManifest
from tendon_wbc.recording.reader import Bag
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.robot.description import Robot
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.settings import PolicySettings, Settings
from tendon_wbc.shipped import MAPPERS
from tendon_wbc.signals import JointTarget
from tendon_wbc.transport import topics
from tendon_wbc_training.cli.main import main
from tendon_wbc_training.export.network import export_network
from tendon_wbc_training.export.zero_policy import write_zero_policy
from tendon_wbc_training.transmission.data.motor_log import MotorLog
from tendon_wbc_training.transmission.identification import ensemble
from tendon_wbc_training.transmission.identification.calibrate import calibrate
from tendon_wbc_training.transmission.identification.identify import identify
from tendon_wbc_training.transmission.mapper import closed_loop, fit
from tendon_wbc_training.transmission.mapper.adapt import adapt_mapper
from tendon_wbc_training.transmission.mapper.checks import MapperCheck, check_mapper, static_mapping
from tendon_wbc_training.transmission.mapper.episodes import EpisodeSource
from tendon_wbc_training.transmission.mapper.network import affine_maps, bounded_mapper
from tendon_wbc_training.transmission.mapper.perturbation import ResonantNoise
from tendon_wbc_training.transmission.mapper.rigid_equivalent import train_rigid_equivalent

KNEE = 3


@pytest.fixture(autouse=True)
def _short_ensemble_training(monkeypatch):
    monkeypatch.setattr(ensemble, "STEPS", 50)


@pytest.fixture(scope="module")
def episodes(log):
    torch.manual_seed(0)
    motor_log = MotorLog(log)
    calibration = calibrate(motor_log).calibration
    identified = identify(motor_log, calibration, 100)
    return EpisodeSource(motor_log, identified, calibration, motor_log.joint_gains())


def with_knee_filter(episodes, feature, weight):
    """Return the untrained mapper, plus this weight on one of the knee's newest features."""
    mapper = bounded_mapper(episodes.calibration, *episodes.gains, np.ones(28))
    with torch.no_grad():
        mapper.network.filter[KNEE, 3 * 8 + feature] = weight
    return mapper


def test_resonant_noise_has_the_size_and_the_frequency_that_were_asked_for():
    torch.manual_seed(0)
    noise = ResonantNoise(torch.full((200,), 0.5), band_hz=(4.0, 4.0), damping_ratio=0.2)
    samples = np.array([noise.step().numpy() for _ in range(250)])[50:]
    power = np.square(np.abs(np.fft.rfft(samples, axis=0))).mean(axis=1)
    assert samples.std() == pytest.approx(0.5, rel=0.05)
    assert np.fft.rfftfreq(200, 0.02)[power.argmax()] == pytest.approx(4.0, abs=0.5)


def test_the_stage_computes_what_was_trained(x3, tmp_path):
    shipped = resolve(Settings()).mapper.calibration
    torch.manual_seed(0)
    torch_mapper = bounded_mapper(shipped, x3.kp, x3.kd, np.ones(28))
    with torch.no_grad():
        for parameter in torch_mapper.parameters():
            parameter += 0.05 * torch.randn_like(parameter)
    export_network(torch_mapper.network, 4 * 8 * 28, tmp_path / model.NETWORK)
    assert b"tendon_wbc_training" not in (tmp_path / model.NETWORK).read_bytes()
    manifest = model.load(MapperManifest, MAPPERS.locate("x3")).manifest
    stage = MapperStage(model.finish_folder(tmp_path, manifest, torch_mapper.arrays), x3)

    history, rng = None, np.random.default_rng(0)
    names = ["joint_pos", "joint_vel", "motor_pos", "motor_vel", "motor_current"]
    for tick in range(6):
        values = rng.normal(0, 0.05, (7, 28))
        now = state(x3, tick, **dict(zip(names, values[1:6], strict=True)))
        target = JointTarget(replace(now, last_command=values[6]), values[0], x3.kp, x3.kd)
        expected, history = torch_mapper(
            torch.tensor(values.reshape(1, -1), dtype=torch.float32), history
        )
        assert stage.step(target).servo.position == pytest.approx(expected[0].tolist(), abs=1e-5)


@pytest.fixture(scope="module")
def shipped_mapper(x3):
    return MapperStage(model.load(MapperManifest, MAPPERS.locate("x3")), x3)


def test_the_shipped_linear_map_is_the_one_that_a_fit_writes(x3, shipped_mapper):
    arrays = affine_maps(shipped_mapper.calibration, x3.kp, x3.kd, np.ones(28))
    for name in ("linear_matrix", "linear_offset"):
        assert arrays[name] == pytest.approx(shipped_mapper.model.arrays[name], abs=1e-6)


@pytest.mark.parametrize("deflection", [0.1, 1.0])
def test_the_checks_baseline_is_the_robots_feedback_and_the_linear_map_is_it_unbounded(
    x3, shipped_mapper, deflection
):
    calibration, feedback = shipped_mapper.calibration, x3.description.feedback
    pose, zeros = x3.limits.mean(axis=0), np.zeros(28)
    motor_pos = calibration.motor_pos(pose) + deflection
    target = JointTarget(state(x3, 0, joint_pos=pose, motor_pos=motor_pos), pose, x3.kp, x3.kd)
    on_robot = StaticStage.feedback(calibration).step(target).servo.position

    inputs = torch.tensor(np.r_[pose, pose, zeros, motor_pos, zeros, zeros, zeros]).float()[None]
    baseline, _ = static_mapping(calibration, feedback.gain)(inputs, None)
    untrained, _ = bounded_mapper(calibration, x3.kp, x3.kd, np.ones(28))(inputs, None)
    past_bound = max(feedback.gain * deflection - feedback.bound, 0.0)
    assert baseline[0].tolist() == pytest.approx(on_robot, abs=1e-5)
    assert untrained[0].tolist() == pytest.approx(on_robot + past_bound, abs=1e-5)


@pytest.mark.parametrize(
    ("feature", "weight", "cause"),
    [
        (5, -1.5, "it oscillates at left_knee_joint"),
        (2, -1.6, "on held-out data it is no better than the static map at left_knee_joint"),
    ],
)
def test_the_check_names_the_joint_that_fails_it(episodes, feature, weight, cause):
    check = check_mapper(with_knee_filter(episodes, feature, weight), episodes, (0.0, 0.005))
    assert check.failure() == cause


def test_a_briefly_trained_mapper_passes_the_check(episodes):
    torch.manual_seed(0)
    check = check_mapper(train_rigid_equivalent(episodes, 60), episodes, episodes.measured_delays_s)
    assert check.failure() is None


def test_a_mapper_that_only_beats_the_static_map_fails_the_check():
    errors = {"off": np.array([0.1]), "feedback": np.array([0.05]), "on": np.array([0.06])}
    check = MapperCheck("identified", ["knee"], (0.0, 0.005), errors, ringing=np.zeros(1))
    assert check.failure() == "on held-out data it is no better than `feedback`"


@pytest.mark.long
def test_a_mapper_that_oscillates_is_not_written(capsys, bag, tmp_path, monkeypatch):
    monkeypatch.setattr(
        fit, "train_rigid_equivalent", lambda source, _: with_knee_filter(source, 5, -1.5)
    )
    words = ["mapper", "fit", bag, "--out", tmp_path / "m", "--steps", 30]
    message = refusal(main, capsys, *words)
    assert "no mapper was written: in the identified model it oscillates" in message
    assert "mapper adapt" in message
    assert [path.name for path in tmp_path.iterdir()] == ["m-refused.html"]
    page = (tmp_path / "m-refused.html").read_text()
    assert ("it oscillates" in page, "rotor inertia" in page) == (True, True)
    assert page.index("No mapper was written") < page.index("What to do next") < page.index("<img")


@pytest.mark.long
def test_a_mapper_that_was_trained_on_ten_times_the_rotor_inertia_is_refused(episodes):
    identified, misled = episodes.identified, copy(episodes)
    motors = identified.model.motors
    motors = replace(motors, rotor_inertia=10 * motors.rotor_inertia)
    misled.identified = replace(identified, model=replace(identified.model, motors=motors))
    torch.manual_seed(0)
    mapper = train_rigid_equivalent(misled, 150)
    errors = check_mapper(mapper, misled, misled.measured_delays_s).content()["torque_error_rad"]
    assert errors["on"] < 0.7 * errors["feedback"]  # The model that trained it rates it well.
    check = check_mapper(mapper, misled.with_described_model(), misled.measured_delays_s)
    assert check.failure().startswith("it oscillates")


@pytest.fixture
def closed_loop_check(episodes, monkeypatch):
    """Return a function that tries a mapper's folder in one pair of short trials."""
    monkeypatch.setattr(closed_loop, "PAIRS", 1)
    monkeypatch.setattr(closed_loop, "TRIAL_S", 4.0)
    return lambda folder, **names: closed_loop.check_closed_loop(
        folder, episodes.identified, episodes.calibration, PolicySettings(**names)
    )


def test_the_closed_loop_check_passes_a_good_mapper_and_fails_a_soft_one(
    closed_loop_check, episodes, shipped_mapper, tmp_path
):
    check = closed_loop_check(MAPPERS.locate("x3"))
    assert (check.failure(), check.content()["completed"]) == (None, {"feedback": 1, "on": 1})
    soft = with_knee_filter(episodes, 2, -1.6)
    export_network(soft.network, 4 * 8 * 28, tmp_path / model.NETWORK)
    model.finish_folder(tmp_path, shipped_mapper.model.manifest, soft.arrays)
    assert "`feedback`" in closed_loop_check(tmp_path).failure()


def test_the_closed_loop_check_says_why_it_could_not_run(closed_loop_check):
    check = closed_loop_check(MAPPERS.locate("x3"), model="absent.xml")
    assert check.failure() is None
    assert "not tried under a policy: absent.xml" in check.content()["summary"]


def test_the_closed_loop_check_says_how_to_name_a_policy(episodes, tmp_path):
    robot = edited_x3(tmp_path, lambda content: content.update(name="new"))
    calibration = Calibration.nominal(PolicySettings(robot=robot).load_robot())
    check = closed_loop.check_closed_loop(
        tmp_path, episodes.identified, calibration, PolicySettings(robot=robot)
    )
    assert "`tendon excite --policy`" in check.content()["summary"]


def test_an_adapted_mapper_keeps_the_network_and_suits_its_new_unit(capsys, x3, tmp_path):
    reported(main, capsys, "mapper", "adapt", "--calibration", "x3-unit2", "--out", tmp_path / "m")
    for name in (model.NETWORK, model.CONVERTED):
        assert (tmp_path / "m" / name).read_bytes() == (MAPPERS.locate("x3") / name).read_bytes()
    options = {"unit": 2, "motion": ["dance"], "mapper": str(tmp_path / "m")}
    assert resolve(Settings(**options)).calibration_name == "the mapper's"
    on, feedback = (run(mapping=name, **options).joint_mae for name in ("on", "feedback"))
    assert on < 0.9 * feedback


def test_adapting_follows_the_mappers_order_of_joints_and_reversed_motors(
    x3, shipped_mapper, tmp_path
):
    old, joints = shipped_mapper.calibration, dict(reversed(x3.description.joints.items()))
    backwards = Robot(x3.description.model_copy(update={"joints": joints}))
    reversed_motors = Calibration(backwards, -old.matrix[::-1, ::-1], -old.offset[::-1], old.origin)
    adapt_mapper(MAPPERS.locate("x3"), reversed_motors, tmp_path / "m")
    adapted = MapperStage(model.load(MapperManifest, tmp_path / "m"), x3)

    def command(stage, sign):
        values = np.random.default_rng(0).normal(0, 0.03, (5, 28))
        motors = dict(zip(["motor_pos", "motor_vel", "motor_current"], sign * values, strict=False))
        now = replace(state(x3, 0, joint_pos=values[3], **motors), last_command=sign * values[0])
        return sign * stage.step(JointTarget(now, values[4], x3.kp, x3.kd)).servo.position

    assert command(adapted, -1) == pytest.approx(command(shipped_mapper, 1), abs=3e-3)


def test_a_mapper_is_not_adapted_to_other_gearing(x3, shipped_mapper, tmp_path):
    old = shipped_mapper.calibration
    geared = Calibration(x3, 3 * old.matrix, old.offset, old.origin)
    with pytest.raises(InputError, match="another gear ratio"):
        adapt_mapper(MAPPERS.locate("x3"), geared, tmp_path / "m")
    assert not (tmp_path / "m").exists()


@pytest.mark.long
def test_the_papers_mapper_beats_the_static_map_and_is_marked(capsys, bag, tmp_path):
    words = ["mapper", "fit", bag, "--out", tmp_path / "m", "--steps", 200, "--objective", "paper"]
    (warning,) = reported(main, capsys, *words)["warnings"]
    assert "for simulation only" in warning
    written = model.load(MapperManifest, tmp_path / "m")
    assert written.manifest.objective == "paper"
    options = {"mapper": str(tmp_path / "m"), "motion": ["squat"], **UNIT}
    on, off = (run(mapping=name, **options) for name in ("on", "off"))
    assert (on.completed, on.joint_mae < 0.9 * off.joint_mae) == (True, True)


@pytest.mark.long
def test_a_fitted_mapper_brings_the_robot_nearer_to_rigid_than_feedback(
    capsys, bag, loaded_bag, tmp_path, x3
):
    """Hanging and with no residual, so that no policy makes up for a mapping."""
    zero = tmp_path / "zero"
    write_zero_policy(x3, zero, "swing")
    out = tmp_path / "m"
    report = reported(main, capsys, "mapper", "fit", bag, loaded_bag, "--out", out, "--steps", 400)
    errors, predicted = report["torque_error_rad"], report["heldout_rmse"]
    assert errors["on"] < 0.7 * errors["feedback"] < 0.7 * errors["off"]
    assert report["closed_loop"]["completed"]["on"] == 6
    assert predicted["model"] < predicted["linear"] < 0.1 * predicted["static"]
    assert model.load(MapperManifest, out).manifest.delay_ms == (0, 45)
    assert "left_wrist_roll_joint" in " ".join(report["not_covered"])
    assert (out / "report.html").read_text().count("<img") == 3

    def joints(name, **options):
        assert run(record=str(tmp_path / name), policy=str(zero), **UNIT, **options).completed
        return np.array([s.sensors.joint_pos for s in Bag(tmp_path / name).read(topics.STATE)])

    rigid = joints("rigid", plant="rigid")
    gap = {
        mapping: np.abs(joints(mapping, mapping=mapping, mapper=str(out)) - rigid).mean()
        for mapping in ("off", "feedback", "on")
    }
    assert gap["on"] < gap["feedback"] < 0.5 * gap["off"], gap


@pytest.mark.parametrize("delay_ms", [5, 20])
def test_the_shipped_mapper_is_near_rigid_and_does_not_shake(delay_ms, tmp_path):
    def squat(name, **options):
        result = run(motion=["squat"], delay_ms=delay_ms, record=str(tmp_path / name), **options)
        speeds = [tick.sensors.joint_vel for tick in Bag(tmp_path / name).read(topics.STATE)]
        # The cables start relaxed, so the wrists rattle for half a second under any mapping.
        return result.joint_mae, np.std(speeds[25:], axis=0)

    (rigid, rigid_speeds), (off, _) = squat("rigid", plant="rigid"), squat("off", mapping="off")
    on, speeds = squat("on", mapping="on")
    assert on - rigid < 0.1 * (off - rigid)
    assert (speeds < 1.1 * rigid_speeds + 0.05).all()
