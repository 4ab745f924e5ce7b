"""With the motors limp: the IMU, the zero pose, and which way each joint's encoder counts.

No jog can find the last: it shows a motor against its joint, and neither against the drawing.
"""

from dataclasses import fields, replace
from itertools import count

import mujoco
import numpy as np

from tendon_wbc.commissioning.terminal import Terminal
from tendon_wbc.errors import InputError
from tendon_wbc.math import rotation
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.mjcf import load_spec
from tendon_wbc.robot.wiring import Wiring
from tendon_wbc.safety import diagnosis, guards
from tendon_wbc.safety.connection import HardwareConnection
from tendon_wbc.signals import Array, PdCommand, Sensors

AVERAGED, SHOWN_EVERY = 10, 5
BENT_RAD, DEGREES_FROM = 0.15, 4.0
TILTED_RAD = 0.15
SEEN_FROM = (("the front", "behind"), ("the robot's left", "the robot's right"), ("above", "below"))


class ManualCommissioning:
    def __init__(self, robot: Robot, link: HardwareConnection, terminal: Terminal) -> None:
        self._robot, self._link, self._terminal = robot, link, terminal
        self._now = link.read()

    def wiring(self) -> Wiring:
        """But for the motors' signs."""
        robot = self._robot
        self._check_imu(hanging := self.wait("hoist: let the robot hang upright and still", []))
        found = Wiring.plain(len(robot.joints))
        for name, chain in zip(robot.description.chains, robot.chains, strict=True):
            held = self.wait(f"zero: hold {name} in the zero pose of the MJCF", chain)
            found.joint_zero[chain] = held.joint_pos[chain]
            found.motor_zero[chain] = held.motor_pos[chain]
        for joint, way in enumerate(_roomy_ways(robot)):
            found.joint_sign[joint] = self._sign(
                joint, way, found.joint_zero[joint], hanging.joint_pos[joint]
            )
        return found

    def wait(self, request: str, shown: list[int], word: str = "") -> Sensors:
        """Shows those encoders until the operator answers, and gives the mean reading then."""
        self._terminal.ask(f"{request}, and {f'type {word}' if word else 'press Enter'}.")
        for tick in count():
            if (line := self._terminal.line()) is not None and word in ("", line):
                break
            if self._tick() and tick % SHOWN_EVERY == 0:
                pairs = zip(self._now.joint_pos[shown], self._now.motor_pos[shown], strict=True)
                tilt = f"tilt {np.degrees(rotation.tilt(self._attitude(self._now))):.0f}°"
                self._terminal.show("  ".join([tilt, *(f"{q:+.2f}/{p:+.2f}" for q, p in pairs)]))
        taken = [self._tick() for _ in range(AVERAGED)]
        means = {
            f.name: np.mean([getattr(own, f.name) for own in taken], 0) for f in fields(Sensors)
        }
        return replace(Sensors(**means), imu_quat_w=self._now.imu_quat_w)

    def _tick(self) -> Sensors:
        none = np.zeros(len(self._robot.joints))
        self._now = self._link.exchange(PdCommand(self._now.motor_pos, none, none))
        if cause := guards.bad_sensors(self._now, self._robot):
            raise InputError(cause)
        return self._now

    def _attitude(self, sensors: Sensors) -> Array:
        return rotation.multiply(sensors.imu_quat_w, rotation.inverse(self._robot.imu_mount))

    def _check_imu(self, hanging: Sensors) -> None:
        """Upright shows which way is down, and a tilt which way is forward."""
        link = self._robot.description.imu.link
        upright = self._attitude(hanging)
        if cause := diagnosis.imu_fault(upright, self._robot):
            raise InputError(cause)
        while True:
            tilted = self._attitude(self.wait(f"tilt: lean {link} forward by 15° or more", []))
            forward, left, _ = rotation.gravity(tilted) - rotation.gravity(upright)
            if np.hypot(forward, left) > TILTED_RAD:
                break
            self._terminal.say("The IMU hardly turned.")
        if forward < 2.0 * abs(left):
            raise InputError(
                f"the IMU is turned by {np.degrees(np.arctan2(-left, forward)):.0f}° about the "
                "vertical: give its `quat` in the robot's YAML"
            )

    def _sign(self, joint: int, way: str, zero: float, hanging: float) -> float:
        """A joint that was let go is where gravity puts it, which says nothing of its sign."""
        names = self._robot.joints
        while True:
            before = self._now.joint_pos
            request = f"bend {names[joint]}: from the zero pose, turn it by 20° or more {way}"
            bent = self.wait(request, [joint]).joint_pos
            turned, moved = bent[joint] - zero, np.abs(bent - before)
            if abs(turned) > DEGREES_FROM:
                raise InputError(
                    f"{names[joint]} turned by {abs(turned):.0f}: it reads in degrees, "
                    "and must read in radians"
                )
            if abs(turned) > BENT_RAD > abs(bent[joint] - hanging):
                self._terminal.say(f"{names[joint]} hangs there by itself: hold it further out.")
                continue
            if abs(turned) > BENT_RAD:
                return float(np.sign(turned) * self._robot.roomy_side[joint])
            other = f" {names[moved.argmax()]} did: is the order permuted?"
            self._terminal.say(
                f"{names[joint]} hardly turned.{other * bool(moved.max() > BENT_RAD)}"
            )


def _roomy_ways(robot: Robot) -> list[str]:
    """For each joint, its roomier direction in words: that of its far link, in the zero pose."""
    model = load_spec(robot).compile()
    mujoco.mj_kinematics(model, data := mujoco.MjData(model))
    axes = np.array([data.joint(name).xaxis for name in robot.joints]) * robot.roomy_side[:, None]
    return [
        f"(the part further from {robot.description.root} anticlockwise, seen from "
        f"{SEEN_FROM[k][int(axis[k] < 0.0)]})"
        for axis, k in zip(axes, np.abs(axes).argmax(axis=1), strict=True)
    ]
