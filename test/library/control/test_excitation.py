from dataclasses import replace

import numpy as np
import pytest

from examples import state
from tendon_wbc.control.excitation import SINE_TICKS, ExcitationStage, Trajectory, plan
from tendon_wbc.robot.calibration import Calibration


def test_equation_21():
    one = np.ones(1)
    trajectory = Trajectory("", 0.5 * one, 0.2 * one, 0.1 * one, 2.0 * one)
    assert [trajectory.position(t)[0] for t in (0, 25, 50, 75)] == pytest.approx(
        [0.5, 0.7, 0.4, 0.3]
    )


@pytest.mark.parametrize("seed", range(3))
def test_one_motor_a_chain_and_every_joint_inside_its_sweep(x3, seed):
    calibration = Calibration.nominal(x3)
    periods = [[] for _ in x3.motors]
    for trajectory in plan(calibration, seed):
        motors = np.array([trajectory.position(tick) for tick in range(SINE_TICKS)])
        moving = np.ptp(motors, axis=0) > 0
        assert [moving[chain].sum() for chain in x3.chains] == [1] * 5
        joints = calibration.joint_pos(motors)
        assert ((x3.sweep[0] <= joints) & (joints <= x3.sweep[1])).all()
        for motor in np.flatnonzero(moving):
            periods[motor].append(trajectory.period[motor])
    assert all(min(own) < 0.25 and max(own) > 2.5 for own in periods)


def test_it_never_steps_even_when_interrupted_and_ends_where_it_began(x3):
    stage = ExcitationStage(Calibration.nominal(x3), x3.kp, x3.kd, 0)
    sent = [state(x3, 0).last_command]
    for tick in range(stage.ticks + 200):
        now = state(x3, tick, mode="hold" if 350 <= tick < 400 else "active")
        sent.append(stage.step(replace(now, last_command=sent[-1])).servo.position)
    assert np.abs(np.diff(sent, axis=0)).max() < 0.07
    assert sent[-1] == pytest.approx(sent[0])
    assert [event.tick for event in stage.events[:4]] == [0, 250, 400, 650]
