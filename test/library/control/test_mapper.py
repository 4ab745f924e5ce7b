"""`MapperStage`, which is Mapping ON, with the shipped mapper."""

import numpy as np
import pytest

from examples import joint_target
from tendon_wbc import shipped
from tendon_wbc.control.mapper import MapperStage
from tendon_wbc.errors import MismatchError
from tendon_wbc.inference import model
from tendon_wbc.inference.folders import MapperFolder
from tendon_wbc.inference.manifest import MapperManifest


def mapper(x3):
    return MapperStage(model.load(MapperManifest, shipped.MAPPERS.locate("x3")), x3)


def test_the_mapper_leaves_a_relaxed_robot_alone(x3):
    stage = mapper(x3)
    relaxed = stage.calibration.motor_pos(x3.default_pos)
    command = stage.step(joint_target(x3, x3.default_pos, motor_pos=relaxed))
    assert command.servo.position == pytest.approx(relaxed, abs=1e-5)


@pytest.mark.parametrize("poison", [np.nan, np.inf])
def test_a_bad_value_never_enters_the_mappers_history(x3, poison):
    hurt, spared = mapper(x3), mapper(x3)
    for stage in (hurt, spared):
        stage.step(joint_target(x3, x3.default_pos, 0))
    bad = hurt.step(joint_target(x3, x3.default_pos, 1, motor_current=np.full(28, poison)))
    assert np.isnan(bad.servo.position).all()
    later = [
        stage.step(joint_target(x3, x3.default_pos + 0.1, 2)).servo for stage in (hurt, spared)
    ]
    assert np.array_equal(later[0].position, later[1].position)


def test_a_mapper_refuses_gains_that_it_was_not_fitted_for(x3):
    with pytest.raises(MismatchError, match="fitted for kp 100 at left_hip_pitch_joint"):
        MapperFolder(shipped.MAPPERS.locate("x3"), x3).require_gains(2 * x3.kp, x3.kd)
