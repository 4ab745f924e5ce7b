import numpy as np
import pytest

from examples import state
from tendon_wbc import shipped
from tendon_wbc.control.mapper import MapperStage
from tendon_wbc.control.static import StaticStage
from tendon_wbc.errors import MismatchError
from tendon_wbc.inference import model
from tendon_wbc.inference.folders import MapperFolder
from tendon_wbc.inference.manifest import MapperManifest
from tendon_wbc.robot.calibration import Calibration, Origin
from tendon_wbc.signals import JointTarget

KNEE, ANKLE = 3, 4


@pytest.fixture
def geared(x3):
    return Calibration(x3, -2.0 * x3.routing(), np.full(28, 0.1), Origin(kind="hardware"))


def target(x3, position, tick=0, **changes):
    return JointTarget(state(x3, tick, **changes), position, x3.kp, x3.kd)


def mapper(x3):
    return MapperStage(model.load(MapperManifest, shipped.MAPPERS.locate("x3")), x3)


def test_equation_20_with_gains_through_the_ratio(x3, geared):
    servo = StaticStage(geared).step(target(x3, x3.default_pos)).servo
    assert servo.position[ANKLE] == pytest.approx(-2.0 * (-0.25 + 0.3 * 0.45) + 0.1)
    assert (servo.kp[KNEE], servo.kd[KNEE]) == (150 / 4, 1)


def test_commands_stop_at_the_limits_and_overtravel(x3, geared):
    servo = StaticStage(geared).step(target(x3, np.full(28, 50.0))).servo
    assert servo.position[KNEE] == pytest.approx(-2.0 * (2.3562 + 0.5) + 0.1)


def test_feedback_adds_a_bounded_share_of_the_deflection(x3):
    nominal = Calibration.nominal(x3)
    relaxed = nominal.motor_pos(x3.default_pos)
    lead = np.zeros(28)
    lead[[KNEE, ANKLE]] = 0.1, -3.0
    command = StaticStage.feedback(nominal).step(
        target(x3, x3.default_pos, motor_pos=relaxed + lead)
    )
    assert (command.servo.position - relaxed)[[0, KNEE, ANKLE]] == pytest.approx([0, 0.08, -0.4])


def test_a_calibration_survives_its_file(x3, geared, tmp_path):
    geared.save(tmp_path / "unit.yaml")
    loaded = Calibration.load(tmp_path / "unit.yaml", x3)
    assert np.array_equal(loaded.matrix, geared.matrix)
    assert np.array_equal(loaded.offset, geared.offset)
    assert loaded.origin.kind == "hardware"


def test_the_mapper_leaves_a_relaxed_robot_alone(x3):
    stage = mapper(x3)
    relaxed = stage.calibration.motor_pos(x3.default_pos)
    command = stage.step(target(x3, x3.default_pos, motor_pos=relaxed))
    assert command.servo.position == pytest.approx(relaxed, abs=1e-5)


@pytest.mark.parametrize("poison", [np.nan, np.inf])
def test_a_bad_value_never_enters_the_mappers_history(x3, poison):
    hurt, spared = mapper(x3), mapper(x3)
    for stage in (hurt, spared):
        stage.step(target(x3, x3.default_pos, 0))
    bad = hurt.step(target(x3, x3.default_pos, 1, motor_current=np.full(28, poison)))
    assert np.isnan(bad.servo.position).all()
    later = [stage.step(target(x3, x3.default_pos + 0.1, 2)).servo for stage in (hurt, spared)]
    assert np.array_equal(later[0].position, later[1].position)


def test_a_mapper_refuses_gains_that_it_was_not_fitted_for(x3):
    with pytest.raises(MismatchError, match="fitted for kp 100 at left_hip_pitch_joint"):
        MapperFolder(shipped.MAPPERS.locate("x3"), x3).require_gains(2 * x3.kp, x3.kd)
