"""`--randomise`: Table 2 on the simulated robot."""

import numpy as np
import pytest

from tendon_wbc.math import rotation
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.signals import PdCommand
from tendon_wbc.sim.randomised_episode import RandomisedEpisode


def simulated_robot(**options):
    return resolve(Settings(plant="rigid", motion=["stand"], **options)).build_simulated_robot()


def test_the_body_the_floor_and_the_start_differ_by_seed():
    plain = simulated_robot()
    first, again, second = (simulated_robot(randomise=True, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first.data.qpos, again.data.qpos)
    for robot in (first, second):
        shift = robot.model.body("torso_link").ipos - plain.model.body("torso_link").ipos
        assert (np.abs(shift) <= [0.025, 0.05, 0.05]).all()
        assert 0.05 < np.abs(robot.data.qpos - plain.data.qpos)[7:].max() <= 0.1
        assert 0.01 < rotation.angle(robot.data.qpos[3:7], plain.data.qpos[3:7]) < 0.25
        torso = robot.data.body("torso_link")
        com_b = rotation.unrotate(torso.xquat, torso.xipos - torso.xpos)
        assert com_b == pytest.approx(plain.model.body("torso_link").ipos + shift)
        assert shift.all()
    frictions = [set(robot.model.geom_friction[:, 0]) for robot in (plain, first, second)]
    assert len(set.union(*frictions)) == 3


def test_sensors_carry_the_noise():
    robot = simulated_robot(randomise=True)
    readings = [robot.read() for _ in range(300)]
    spread = {
        name: np.std([getattr(reading, name) for reading in readings], axis=0).mean()
        for name in ("joint_pos", "joint_vel", "imu_gyro_b")
    }
    assert list(spread.values()) == pytest.approx(np.array([0.01, 0.5, 0.2]) / 3**0.5, rel=0.1)
    gravity = rotation.gravity(np.array([reading.imu_quat_w for reading in readings]))
    assert gravity[:, :2].std(axis=0) == pytest.approx(0.05 / 3**0.5, rel=0.15)


@pytest.mark.parametrize("seed", range(4))
def test_commands_arrive_late_and_changed(x3, seed):
    robot = simulated_robot(randomise=True, seed=seed)
    waited_ms = 0
    robot.write(PdCommand(x3.routing() @ x3.default_pos, x3.kp, x3.kd))
    robot.advance()
    while not robot.data.ctrl.any():
        robot.advance()
        waited_ms += 20
    assert waited_ms == RandomisedEpisode(x3, seed).delay_ms
    assert 0.03 < np.abs(robot.data.ctrl - x3.default_pos).max() <= 0.05
    gains = -robot.model.actuator_biasprm[:, 1:3].T / [x3.kp, x3.kd]
    assert np.abs(gains - 1).max(axis=1) == pytest.approx(0.18, abs=0.021)


def test_the_delay_is_none_one_or_two_ticks(x3):
    assert {RandomisedEpisode(x3, seed).delay_ms for seed in range(20)} == {0, 20, 40}


def test_randomise_pushes_as_hard_as_the_table_says():
    def flight(**options):
        robot = simulated_robot(randomise=True, **options)
        robot.data.qpos[2] = 100.0
        for _ in range(160):
            robot.advance()
        return robot.data.qvel[:2]

    assert np.array_equal(flight(), flight(push=0.5))
    assert not np.allclose(flight(), flight(push=0.0), atol=0.01)
