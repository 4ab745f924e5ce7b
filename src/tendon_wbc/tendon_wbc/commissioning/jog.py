"""Jogs one motor at a time at low current, for its sign, its ratio and its coupling."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tendon_wbc.commissioning.terminal import Terminal
from tendon_wbc.errors import InputError
from tendon_wbc.robot.calibration import Calibration, Origin
from tendon_wbc.robot.clearance import SelfCollisionCheck
from tendon_wbc.robot.description import Robot
from tendon_wbc.safety import guards
from tendon_wbc.safety.connection import HardwareConnection
from tendon_wbc.signals import PERIOD_S, Array, PdCommand, ticks

TORQUE_SHARE = 0.15
FEELING_SPEED, SPEED = 0.15, 0.3
FOUND_RAD, STROKE_RAD = 0.1, 0.4
MAX_MOTOR_TRAVEL_RAD, STRAYED_RAD = 1.0, 0.2
STALL_TICKS, RAMP_TICKS = ticks(0.5), ticks(1.0)
SLACK_RAD, TAUT_TICKS = 0.08, 10
STRETCH_SHARE = 0.35
"""Of a servo's own give: what a cable is assumed to add, or gravity would pass for a ratio."""
LEAST_COUPLING, RATIOS = 0.15, (0.33, 3.0)


class MotorJog:
    """The link knows the joints' signs and zeros. The others hold while one motor moves."""

    def __init__(self, robot: Robot, link: HardwareConnection, terminal: Terminal) -> None:
        self._robot, self._link, self._terminal = robot, link, terminal
        self._now = link.read()
        self._goal, self._signs = self._now.motor_pos.copy(), np.ones(len(robot.joints))
        self._reach = TORQUE_SHARE * robot.torque / robot.kp
        self._clearance = SelfCollisionCheck(robot)
        self._strokes: list[list[Array]] = [[] for _ in robot.joints]

    def calibration(self, unit: int) -> Calibration:
        robot = self._robot
        past = robot.past_limits(self._now.joint_pos)
        if past.max() > FOUND_RAD:
            raise InputError(
                f"{robot.joints[past.argmax()]} hangs {past.max():.2f} rad past its limits: "
                "its zero pose or its direction was not as asked; begin again"
            )
        try:
            for tick in range(RAMP_TICKS):
                self._tick(tick / RAMP_TICKS)
            # From the far end, since a joint drags the cables that pass over it.
            left = [joint for chain in robot.chains for joint in reversed(chain)]
            while left:
                joint, side = self._next(left)
                self._terminal.say(f"Jogging {robot.motors[joint]}.")
                self._jog(joint, side)
                left.remove(joint)
        finally:
            self._link.write(PdCommand(self._now.motor_pos, 0.0 * robot.kp, robot.kd))
        return self._fitted(Origin(kind=self._link.kind, unit=unit))

    def _jog(self, joint: int, side: float) -> None:
        start, (low, high) = self._now.joint_pos[joint], self._robot.sweep[:, joint]
        behind = abs(self._robot.limits[int(side < 0), joint] - start)
        # It is not known which way the joint will go, so it may go this far the wrong way.
        wrong = float(np.clip(behind - 0.03, 0.008, 0.05))

        def progress() -> float:
            return side * (self._now.joint_pos[joint] - start)

        def feel(way: float) -> None:
            least = min(progress(), 0.0) - wrong
            self._turn(joint, way * FEELING_SPEED, lambda: least < progress() < FOUND_RAD)

        for way in (1.0, -1.0, 1.0, -1.0):
            feel(way)
            if progress() >= FOUND_RAD:
                break
        else:
            raise InputError(
                f"{self._robot.motors[joint]} does not move its joint with {TORQUE_SHARE:.0%} of "
                "its torque: it is not enabled, its cable is off, or the joint is blocked"
            )
        self._signs[joint] = way * side
        self._turn(joint, way * SPEED, lambda: progress() < STROKE_RAD)
        self._turn(joint, -way * SPEED, lambda: progress() > FOUND_RAD)
        if not low < start < high:  # It is left nearer its sweep, off its limit and out of the way.
            self._turn(joint, way * SPEED, lambda: progress() < STROKE_RAD)
        else:
            self._turn(
                joint, -way * FEELING_SPEED, lambda: progress() > max(FOUND_RAD - behind, 0.0)
            )

    def _next(self, left: list[int]) -> tuple[int, float]:
        """The first joint with room for a stroke, towards the middle of its sweep if it can."""
        robot, pose = self._robot, self._now.joint_pos
        self._clearance.rest_in(pose)
        towards = np.where(robot.sweep.mean(axis=0) > pose, 1.0, -1.0)
        cause: str | None = "it would reach a limit"
        for side, joint in [(way * towards[joint], joint) for way in (1, -1) for joint in left]:
            end = pose + side * (STROKE_RAD + 0.05) * np.eye(len(pose))[joint]
            inside = robot.limits[0, joint] < end[joint] < robot.limits[1, joint]
            if inside and not (cause := self._clearance.broken(np.linspace(pose, end, 12)[2:])):
                return joint, side
        raise InputError(f"{robot.joints[left[-1]]} has no room for a jog: {cause}")

    def _turn(self, joint: int, speed: float, going: Callable[[], bool]) -> None:
        """Also ends if the motor stalls, or has gone too far."""
        start, stalled, names = self._now, 0, self._robot.joints
        taut = []
        while going() and stalled < STALL_TICKS:
            self._goal[joint] += speed * PERIOD_S
            here, reach = self._now.motor_pos[joint], self._reach[joint]
            stalled = stalled + 1 if abs(self._goal[joint] - here) > reach else 0
            self._goal[joint] = np.clip(self._goal[joint], here - reach, here + reach)
            self._tick()
            moved = np.abs(self._now.joint_pos - start.joint_pos)
            if moved.max() > STRAYED_RAD and moved[joint] < moved.max() / 4:
                other = names[moved.argmax()]
                raise InputError(f"the order is permuted: {names[joint]}'s motor turns {other}")
            if abs(here - start.motor_pos[joint]) > MAX_MOTOR_TRAVEL_RAD:
                raise InputError(
                    f"{names[joint]} turned by {moved[joint]:.2f} rad and its motor by 1: its "
                    "cable is off, or the motor's angle is in degrees or before its gear"
                )
            if abs(here - start.motor_pos[joint]) > SLACK_RAD and abs(speed) == SPEED:
                angle = self._now.motor_pos[joint]
                taut.append(
                    [angle - STRETCH_SHARE * (self._goal[joint] - angle), *self._now.joint_pos]
                )
        if len(taut) >= TAUT_TICKS:
            self._strokes[joint].append(np.array(taut) - np.mean(taut, axis=0))

    def _tick(self, stiffness: float = 1.0) -> None:
        self._terminal.require_no_stop()
        robot, here = self._robot, self._now.motor_pos
        position = np.clip(self._goal, here - self._reach, here + self._reach)
        now = self._link.exchange(PdCommand(position, stiffness * robot.kp, robot.kd))
        if cause := guards.bad_sensors(now, robot):
            raise InputError(cause)
        self._now = now

    def _fitted(self, origin: Origin) -> Calibration:
        """So short a jog cannot tell a slight coupling from backlash, and leaves it out."""
        robot, count = self._robot, len(self._signs)
        response = np.zeros((count, count))
        for chain in robot.chains:
            for k in chain:
                if not self._strokes[k]:
                    raise InputError(f"{robot.motors[k]} stalled before it had made a stroke")
                angle, joints = np.split(np.vstack(self._strokes[k]), [1], axis=1)
                response[chain, k] = self._signs[k] * np.linalg.lstsq(angle, joints[:, chain])[0][0]
        drawn = robot.routing() != 0.0
        matrix: Array = np.linalg.inv(response).astype(np.float64)
        matrix *= (np.abs(matrix) > LEAST_COUPLING * np.diag(matrix)[:, None]) | drawn
        for motor, ratio in zip(robot.motors, np.diag(matrix), strict=True):
            if not RATIOS[0] < ratio < RATIOS[1]:
                raise InputError(
                    f"{motor} turns {ratio:.2g} times as far as its joint; the driver must give "
                    "motor angles after their gears, in radians"
                )
        wiring = replace(self._link.wiring, motor_sign=self._signs)
        return Calibration(robot, matrix.round(3), np.zeros(count), origin, wiring)
