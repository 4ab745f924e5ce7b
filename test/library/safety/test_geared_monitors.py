"""The monitors' limits are the joint's, so gears and differentials must not change a verdict."""

import numpy as np
import pytest

from bolted_arm import ROUTINGS, write_arm, write_trajectory
from examples import sensors
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.loop import Loop
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.safety.cables import CableMonitor
from tendon_wbc.sim.fault_injection import FaultInjector


@pytest.mark.parametrize("routing", ROUTINGS)
@pytest.mark.parametrize(
    ("failure", "cause"),
    [(None, None), ("break", "cable: lift"), ("freeze", "joint lift is frozen")],
)
def test_a_failure_is_named_and_a_sound_arm_passes(tmp_path, routing, failure, cause):
    motion = [write_trajectory(tmp_path / "swing.csv")]
    config = resolve(Settings(robot=write_arm(tmp_path, routing), motion=motion))
    arm = FaultInjector(config.robot, *config.build_scene())
    if failure:
        arm.fail(failure, "lift")
    reason = Loop(config, driver=arm).run_to_end().reason
    assert cause in reason if cause else reason is None


@pytest.mark.parametrize("routing", ["direct", "3:1", "1:3"])
@pytest.mark.parametrize(("asked_rad", "is_frozen"), [(0.04, False), (0.1, True)])
def test_a_still_motor_is_frozen_only_if_asked_to_move(tmp_path, routing, asked_rad, is_frozen):
    robot = Settings(robot=write_arm(tmp_path, routing)).load_robot()
    calibration = Calibration.nominal(robot)
    monitor = CableMonitor(calibration)
    for share in np.linspace(0.0, 1.0, 10):
        reading = sensors(robot, joint_pos=robot.default_pos + 0.2 * share)
        monitor.update(reading, reading.motor_pos + asked_rad * share * robot.ratio)
    assert bool(monitor.frozen_message) == is_frozen
