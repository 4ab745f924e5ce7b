"""A motor bridge in isolation, with made-up sensors and stages."""

import numpy as np

from examples import sensors
from tendon_wbc.control.static import StaticStage
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.safety.bridge import MotorBridge
from tendon_wbc.signals import JointTarget, MotorCommand, PdCommand


class BridgeHarness:
    """A bridge whose policy asks for the default pose, and whose mapper adds 0.1 rad."""

    def __init__(self, robot, mode="active", source="off", policy=True):
        self.robot, self.calibration = robot, Calibration.nominal(robot)
        self.bridge = MotorBridge(self.calibration, 7, mode, source, policy)
        self.supervisor = self.bridge.supervisor
        self.rest = self.calibration.motor_pos(robot.default_pos)

    def tick(self, policy=0.0, on=0.1, **measured):
        """Run one tick, and return the applied command.

        `policy` and `on` are the offsets in rad of the joint target and of the Mapping ON command
        from the default pose. A stage with None sends nothing. `measured` replaces sensor values.
        """
        robot, bridge = self.robot, self.bridge
        self.state = bridge.sense(sensors(robot, **measured), 0)
        if policy is not None:
            target = JointTarget(self.state, robot.default_pos + policy, robot.kp, robot.kd)
            bridge.offer_target(target)
            bridge.offer("off", StaticStage(self.calibration).step(target))
            if on is not None:
                bridge.offer("on", self.command(on))
        return bridge.act()

    def command(self, extra):
        """Return a command for the current tick, `extra` rad from the motors' default position."""
        servo = PdCommand(self.rest + extra, self.robot.kp, self.robot.kd)
        return MotorCommand(7, self.bridge.tick, servo)

    def events(self):
        return [(event.tick, event.kind, event.detail) for event in self.bridge.events]


def is_damping(applied, robot):
    """Return whether a command is the response to a trip: no stiffness, and the usual damping."""
    servo = applied.servo
    return applied.mode == "fault" and not servo.kp.any() and np.array_equal(servo.kd, robot.kd)
