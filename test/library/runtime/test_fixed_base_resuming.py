"""Activating the shipped arm again, after a held fault or `hold`, moves nothing unasked."""

import numpy as np
import pytest

from examples import edited_yaml, state
from replays import assert_reproduced
from tendon_wbc import shipped
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.loop import Loop
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.safety.supervisor import Reset, SetMapping, SetMode
from tendon_wbc.transport import topics

STOPS_AT = 100


class Arm:
    """The arm in the plain loop, half way through a swing away from its default pose."""

    def __init__(self, folder, ratio=1.0):
        def gear(content):
            content["model"] = str(shipped.ROBOTS.locate("arm").with_suffix(".xml"))
            content["joints"]["turret"]["ratio"] = ratio

        robot, swing, self.bag = folder / "arm.yaml", folder / "swing.csv", folder / "bag"
        edited_yaml(shipped.ROBOTS.locate("arm"), robot, gear)
        swing.write_text("time,turret,lift,reach\n0,0.5,0.5,1\n1,1.5,0.9,0.6\n3,-1.5,0,1.5\n")
        settings = Settings(robot=str(robot), motion=[str(swing)], seconds=60, mapping="off")
        self.config = resolve(settings.model_copy(update={"record": str(self.bag)}))
        self.script = {}
        self.loop = Loop(self.config)
        self.tick = STOPS_AT
        self.angles = []

    def then(self, action, ticks):
        """Add a request or a function to the script, and the time that is to follow it."""
        self.script[self.tick] = action
        self.tick += ticks
        return self.tick - ticks

    def silence(self, *outputs):
        """Return an action after which only the stages with other outputs answer."""
        stages = self.loop._stages

        def action():
            self.loop._stages = [wiring for wiring in stages if wiring.output not in outputs]

        return action

    def restart_reference(self):
        self.loop.controller.reference = self.config.reference.build_stage()

    def run(self):
        """Run the script, and return the joint angles (ticks, joints)."""
        bridge = self.loop.run.bridge

        def step():
            self.angles.append(self.loop.run.driver.read().joint_pos)
            if action := self.script.get(bridge.tick + 1):
                action() if callable(action) else bridge.submit(action)
            return bridge.tick + 1 == self.tick

        self.loop.run.is_over = lambda: False  # A fault would end a run that has no operator.
        self.loop.run_to_end(step)
        return np.array(self.angles)


AFTER_REFERENCE = (topics.TARGET, topics.STATIC_STAGE.output)


@pytest.mark.parametrize("ratio", [1.0, 3.0])
@pytest.mark.parametrize("silent", [AFTER_REFERENCE, (topics.REFERENCE, *AFTER_REFERENCE)])
def test_after_a_silent_stage_it_stays_where_the_fault_held_it(tmp_path, silent, ratio):
    arm = Arm(tmp_path, ratio)
    arm.then(arm.silence(*silent), 40)
    arm.then(arm.silence(), 10)
    arm.then(Reset(), 10)
    activated = arm.then(SetMode("active"), 110)
    angles = arm.run()
    assert angles[activated, 0] > 1.2
    assert abs(angles[activated:] - angles[activated]).max() < 0.01
    assert_reproduced(arm.bag)


def test_a_restarted_reference_takes_the_measured_pose(tmp_path):
    arm = Arm(tmp_path)
    arm.then(arm.silence(topics.REFERENCE, *AFTER_REFERENCE), 40)
    arm.then(arm.restart_reference, 1)
    arm.then(arm.silence(), 10)
    arm.then(Reset(), 10)
    activated = arm.then(SetMode("active"), 110)
    angles = arm.run()
    assert abs(angles[activated:] - angles[activated]).max() < 0.2  # It sags once more.


@pytest.mark.parametrize("ticks_in_hold", [35, 55])
@pytest.mark.parametrize("after_fault", [False, True])
def test_activation_on_the_way_to_the_default_pose_neither_reverses_nor_hurries(
    tmp_path, after_fault, ticks_in_hold
):
    arm = Arm(tmp_path, ratio=3.0)
    if after_fault:
        arm.then(arm.silence(*AFTER_REFERENCE), 20)
        arm.then(arm.silence(), 10)
        arm.then(Reset(), 10)
    arm.then(SetMode("hold"), ticks_in_hold)
    activated = arm.then(SetMode("active"), 5)
    arm.then(SetMapping("feedback"), 90)
    turret = arm.run()[activated:, 0]
    assert turret[-1] == pytest.approx(0.0, abs=0.05)
    assert -0.03 < np.diff(turret).min() < np.diff(turret).max() < 0.005
    assert_reproduced(arm.bag)


@pytest.mark.parametrize("reading", [np.full(3, np.nan), np.full(3, 1e300)])
def test_an_unusable_first_reading_gives_a_pose_within_the_limits(reading):
    config = resolve(Settings(robot="arm", motion=["none"]))
    stage = config.reference.build_stage()
    command = stage.step(state(config.robot, 9, "fault", joint_pos=reading))
    assert (config.robot.past_limits(command.frame.joint_pos) <= 0.0).all()
