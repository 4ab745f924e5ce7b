"""The second step of commissioning, which jogs one motor at a time at low current.

It finds each motor's sign, its ratio, and its coupling to the other joints of its chain.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import product

import numpy as np

from tendon_wbc.commissioning.terminal import Terminal
from tendon_wbc.errors import InputError
from tendon_wbc.robot.calibration import Calibration, Origin
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.self_collision import SelfCollisionCheck
from tendon_wbc.safety import guards
from tendon_wbc.safety.connection import HardwareConnection
from tendon_wbc.signals import PERIOD_S, Array, PdCommand, Sensors, ticks

PROBE_RAD_S, STROKE_RAD_S = 0.15, 0.3
"""These speeds, like all the angles below, are the joint's. A motor's follow from the routing."""
PROBE_RAD, STROKE_RAD = 0.1, 0.4
"""How far the joint moves in the slow probe that finds the motor's sign, and in a whole stroke."""
MAX_PAST_LIMITS_RAD = 0.1
"""A joint that rests further than this past its limits must have a wrong zero or sign."""
MAX_MOTOR_TRAVEL_RAD = 1.0
"""A motor that turns this far without finishing a move is not pulling its joint as designed."""
WRONG_JOINT_RAD = 0.2
"""If another joint moves this far, and the motor's own joint hardly does, the order is wrong."""
STALL_TICKS = ticks(0.5)
STIFFENING_TICKS = ticks(1.0)
SLACK_RAD = 0.08
"""A cable is taken to be taut once its motor has turned this far."""
MIN_TAUT_TICKS = 10
"""A stroke is used for the fit only if its cable was taut for this many ticks."""
STRETCH_SHARE = 0.35
"""A cable's assumed stretch, as a share of its servo's position error.

Without it, the stretch under gravity would be mistaken for a part of the ratio.
"""
MIN_RESPONSE = 0.05
"""A motor alone must turn its joint by at least this share of what its `ratio` implies."""
MIN_COUPLING = 0.15
"""An entry of C below this share of its row's diagonal entry counts as a slight coupling."""
MIN_RATIO, MAX_RATIO = 0.33, 3.0
"""The bounds on a measured ratio, as multiples of the designed one."""


class JogStalledError(InputError):
    """A motor could not move its joint within its share of torque. A larger share may succeed."""


class MotorJog:
    """Moves each motor through a short stroke while the others hold, and fits C of equation 20.

    The connection's wiring must already have every zero and the joints' signs. A motor uses no more
    than `torque_share` of its torque limit.
    """

    def __init__(
        self,
        robot: Robot,
        connection: HardwareConnection,
        terminal: Terminal,
        torque_share: float,
    ) -> None:
        self._robot, self._connection, self._terminal = robot, connection, terminal
        self._torque_share = torque_share
        designed = Calibration.nominal(robot)
        self._kp, self._kd = designed.motor_gain(robot.kp), designed.motor_gain(robot.kd)
        self._gearing = designed.gearing
        self._motor_per_joint, self._joint_motion = jog_response(robot)
        self._sensors = connection.read()
        self._set_point = self._sensors.motor_pos.copy()
        self._motor_signs = np.ones(len(robot.joints))
        self._max_error = torque_share * designed.motor_torque / self._kp
        """How far each set point may lead its motor, in rad, which bounds the torque."""
        self._clearance = SelfCollisionCheck(robot)
        self._strokes: list[list[Array]] = [[] for _ in robot.joints]
        """Each motor's strokes, (ticks, 1 + joints): its angle, then the joint angles, centred."""

    def calibrate(self, unit: int) -> Calibration:
        """Jog every motor, and return the provisional calibration. The motors are left damped."""
        robot = self._robot
        past = robot.past_limits(self._sensors.joint_pos)
        if past.max() > MAX_PAST_LIMITS_RAD:
            raise InputError(
                f"{robot.joints[past.argmax()]} rests {past.max():.2f} rad past its limits: "
                "its zero pose or its direction was not as asked; begin again"
            )
        try:
            for tick in range(STIFFENING_TICKS):
                self._tick(stiffness=tick / STIFFENING_TICKS)
            # Each chain is jogged from its far end, since a joint drags the cables that cross it.
            remaining = [joint for chain in robot.chains for joint in reversed(chain)]
            while remaining:
                joint, side = self._next_joint(remaining)
                self._terminal.say(f"Jogging {robot.motors[joint]}.")
                self._jog(joint, side)
                remaining.remove(joint)
        finally:
            self._connection.write(PdCommand(self._sensors.motor_pos, 0.0 * self._kp, self._kd))
        origin = Origin(kind=self._connection.origin_kind, unit=unit)
        wiring = replace(self._connection.wiring, motor_sign=self._motor_signs)
        return Calibration(robot, self._fit_matrix(), np.zeros(len(robot.joints)), origin, wiring)

    def _next_joint(self, remaining: list[int]) -> tuple[int, float]:
        """Return the first joint with room for a stroke, and the stroke's side, 1 or −1.

        The first preference is for a stroke that drags no coupled joint into a limit, which would
        spoil the fit. The second is for one towards the middle of the joint's `sweep`.
        """
        robot, pose = self._robot, self._sensors.joint_pos
        self._clearance.set_rest_pose(pose)
        inwards = np.where(robot.sweep.mean(axis=0) > pose, 1.0, -1.0)
        causes = dict.fromkeys(remaining, "it would reach a limit")
        for motion, sides, joint in product(
            (self._joint_motion, np.eye(len(pose))), (inwards, -inwards), remaining
        ):
            end = pose + sides[joint] * (STROKE_RAD + 0.05) * motion[joint]  # With a margin.
            if (robot.past_limits(end)[motion[joint] != 0.0] < 0.0).all():
                collision = self._clearance.first_collision(np.linspace(pose, end, 12)[2:])
                if not collision:
                    return joint, sides[joint]
                causes[joint] = collision
        joint = remaining[-1]
        raise InputError(f"{robot.joints[joint]} has no room for a jog: {causes[joint]}")

    def _jog(self, joint: int, side: float) -> None:
        """Find the motor's sign, make a stroke to this side and back, and park the joint."""
        start = self._sensors.joint_pos[joint]
        limit_behind = self._robot.limits[0 if side > 0 else 1, joint]
        room_behind = abs(limit_behind - start)

        def progress() -> float:
            return side * (self._sensors.joint_pos[joint] - start)

        direction = self._probe(joint, progress, room_behind)
        self._motor_signs[joint] = direction * side * np.sign(self._motor_per_joint[joint])
        self._turn_while(joint, direction * STROKE_RAD_S, lambda: progress() < STROKE_RAD)
        self._turn_while(joint, -direction * STROKE_RAD_S, lambda: progress() > PROBE_RAD)
        if not self._strokes[joint]:
            raise JogStalledError(
                f"{self._robot.motors[joint]} stalled with {self._torque_share:.0%} of its torque: "
                "the joint is blocked, or its load needs more torque"
            )
        low, high = self._robot.sweep[:, joint]
        if low < start < high:
            parked = max(PROBE_RAD - room_behind, 0.0)
            self._turn_while(joint, -direction * PROBE_RAD_S, lambda: progress() > parked)
        else:  # It is parked nearer its sweep, off its limit and out of the others' way.
            self._turn_while(joint, direction * STROKE_RAD_S, lambda: progress() < STROKE_RAD)

    def _probe(self, joint: int, progress: Callable[[], float], room_behind: float) -> float:
        """Turn the motor slowly each way, and return the direction in which `progress` grows."""
        # The first try may go the wrong way, so it must stop short of the limit behind.
        # It keeps 0.03 rad from that limit if it can, and goes back by 0.008 to 0.05 rad.
        max_retreat = float(np.clip(room_behind - 0.03, 0.008, 0.05))

        def reaches_probe_distance(direction: float) -> bool:
            lowest = min(progress(), 0.0) - max_retreat
            self._turn_while(
                joint, direction * PROBE_RAD_S, lambda: lowest < progress() < PROBE_RAD
            )
            return progress() >= PROBE_RAD

        for direction in (1.0, -1.0, 1.0, -1.0):
            if reaches_probe_distance(direction):
                return direction
        raise JogStalledError(
            f"{self._robot.motors[joint]} does not move its joint with {self._torque_share:.0%} "
            "of its torque: it is not enabled, its cable is off, the joint is blocked, or its load "
            "needs more torque"
        )

    def _turn_while(self, joint: int, velocity: float, condition: Callable[[], bool]) -> None:
        """Turn a joint's motor until the condition fails or the motor stalls.

        `velocity` is in rad/s of the joint, with the motor's sign. At the speed of a stroke, the
        ticks in which the cable is taut are kept for the fit.
        """
        start, max_error = self._sensors, self._max_error[joint]
        step = velocity * abs(self._motor_per_joint[joint]) * PERIOD_S
        slack = SLACK_RAD * self._gearing[joint]
        stalled_ticks = 0
        samples = []
        while condition() and stalled_ticks < STALL_TICKS:
            angle = self._sensors.motor_pos[joint]
            wanted = self._set_point[joint] + step
            stalled_ticks = stalled_ticks + 1 if abs(wanted - angle) > max_error else 0
            self._set_point[joint] = np.clip(wanted, angle - max_error, angle + max_error)
            self._tick()
            motor_travel = abs(angle - start.motor_pos[joint])
            self._require_own_joint_follows(joint, start, motor_travel)
            if motor_travel > slack and abs(velocity) == STROKE_RAD_S:
                samples.append([self._unstretched_angle(joint), *self._sensors.joint_pos])
        if len(samples) >= MIN_TAUT_TICKS:
            self._strokes[joint].append(np.array(samples) - np.mean(samples, axis=0))

    def _require_own_joint_follows(self, joint: int, start: Sensors, motor_travel: float) -> None:
        """Raise `InputError` if since `start` the motor has turned the wrong joint, or none."""
        names = self._robot.joints
        moved = np.abs(self._sensors.joint_pos - start.joint_pos)
        # A coupled joint may be meant to move further than the motor's own.
        scaled = moved / np.maximum(np.abs(self._joint_motion[joint]), 1.0)
        if scaled.max() > WRONG_JOINT_RAD and scaled[joint] < scaled.max() / 4:
            other = names[scaled.argmax()]
            raise InputError(f"the order is permuted: {names[joint]}'s motor turns {other}")
        if motor_travel > MAX_MOTOR_TRAVEL_RAD * abs(self._motor_per_joint[joint]):
            raise InputError(
                f"{names[joint]} turned by {moved[joint]:.2f} rad and its motor by "
                f"{motor_travel:.2f}: its cable is off, the motor's angle is in degrees, or the "
                "joint's `ratio` in the robot's YAML leaves out a gear"
            )

    def _unstretched_angle(self, motor: int) -> float:
        """Return the motor's angle in rad, without the assumed stretch of its cable."""
        angle = self._sensors.motor_pos[motor]
        return angle - STRETCH_SHARE * (self._set_point[motor] - angle)

    def _tick(self, stiffness: float = 1.0) -> None:
        """Command the set points for one tick, within the torque share, at this share of kp."""
        self._terminal.require_no_stop()
        robot, angles = self._robot, self._sensors.motor_pos
        position = np.clip(self._set_point, angles - self._max_error, angles + self._max_error)
        sensors = self._connection.exchange(PdCommand(position, stiffness * self._kp, self._kd))
        if cause := guards.sensor_fault(sensors, robot):
            raise InputError(cause)
        self._sensors = sensors

    def _fit_matrix(self) -> Array:
        """Return C, (motors, joints), as the inverse of the joints' response to each motor.

        So short a jog cannot tell a slight coupling from backlash. A slight coupling is therefore
        set to zero, unless the robot's description has it.
        """
        robot, count = self._robot, len(self._motor_signs)
        response = np.zeros((count, count))
        for chain in robot.chains:
            for motor in chain:
                angle, joint_pos = np.split(np.vstack(self._strokes[motor]), [1], axis=1)
                slopes, *_ = np.linalg.lstsq(angle, joint_pos[:, chain])
                response[chain, motor] = self._motor_signs[motor] * slopes[0]
        matrix: Array = np.linalg.inv(response).astype(np.float64)
        significant = np.abs(matrix) > MIN_COUPLING * np.abs(np.diag(matrix))[:, None]
        matrix[~significant & (robot.routing() == 0.0)] = 0.0
        for name, ratio, designed in zip(robot.motors, np.diag(matrix), robot.ratio, strict=True):
            if not MIN_RATIO < ratio / designed < MAX_RATIO:
                raise InputError(
                    f"{name} turns {ratio:.2g} times as far as its joint, whose `ratio` in the "
                    f"robot's YAML is {designed:g}; correct that, or the driver's motor angles, "
                    "which must be in radians"
                )
        return (matrix / self._gearing[:, None]).round(3) * self._gearing[:, None]


def jog_response(robot: Robot) -> tuple[Array, Array]:
    """Return the designed motions when one motor alone turns its own joint by 1 rad.

    The first array (motors,) is how far the motor turns: its `ratio`, except in a differential.
    Row k of the second (motors, joints) is how far every joint then turns.
    """
    response = np.linalg.inv(robot.routing()).T
    diagonal = np.diag(response)
    is_idle = np.abs(diagonal * robot.ratio) < MIN_RESPONSE
    if idle := [robot.motors[k] for k in np.flatnonzero(is_idle)]:
        raise InputError(
            f"{', '.join(idle)}: with this coupling, the motor alone does not turn its own joint, "
            "so it cannot be jogged; in the robot's YAML, give it to a joint that it does turn"
        )
    return 1.0 / diagonal, (response / diagonal[:, None]).round(9)
