"""Compares the encoders at the two ends of each cable, to find bad cables and frozen encoders."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tendon_wbc.math.arrays import largest
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.signals import Array, Sensors

FROZEN_TICKS = 3
STRETCH_MARGIN = 1.5
"""A cable may stretch this many times as far as it did when it was calibrated."""
ORDINARY_BACKLASH_RAD = 0.04
"""The backlash that the supervisor's limits already allow for. Only more than this widens them."""
PROVISIONAL_ERROR_RAD = 0.15
"""The error across a sweep that is allowed for the rough ratios which commissioning finds."""
RATIO_UNCERTAINTY, COUPLING_UNCERTAINTY = 0.45, 0.1
"""How wrong C may be beyond the range in which it was calibrated, since ratios vary with the angle.

The first is a share of each entry. The second is added for every joint of the cable's chain.
"""
_MOTOR_ROW = 1


class CableMonitor:
    """Compares each deflection p − (C q + b) with what the cable's load and backlash allow.

    Deflections are in radians of the cable's joint. An encoder is frozen if its reading has not
    changed at all while the deflection has changed by more than the load explains. It stays frozen
    until its reading changes, and the cable's other end stands in for it. A motor that was not
    asked to move may rest while its joint falls away, and so is not frozen.
    """

    def __init__(self, calibration: Calibration) -> None:
        self._calibration = calibration
        robot = calibration.robot
        limits, count = robot.description.supervisor, len(robot.joints)
        self._ratio = ratio = np.diag(calibration.matrix)
        self._deflection_matrix = np.hstack([-calibration.matrix, np.eye(count)]) / ratio[:, None]
        self._offset = calibration.offset / ratio
        stiffness = limits.cable_stiffness * robot.kp
        self._stretch_per_current = robot.torque / calibration.peak_current / stiffness
        self._extra_play = np.full(count, PROVISIONAL_ERROR_RAD if calibration.wiring else 0.0)
        self._allowed_travel = np.full(count, limits.encoder_travel)
        if compliance := calibration.compliance:
            measured = STRETCH_MARGIN * np.abs(compliance.stretch / ratio)
            self._stretch_per_current = np.maximum(self._stretch_per_current, measured)
            backlash = compliance.backlash / np.abs(ratio)
            self._extra_play = np.maximum(backlash - ORDINARY_BACKLASH_RAD, 0.0)
            self._allowed_travel = np.maximum(self._allowed_travel, 3.0 * backlash)
        self._slack_limit = min(limits.cable_slack, limits.cable_broken)
        calibrated_poses = np.vstack([robot.sweep, robot.default_pos])
        self._calibrated_range = calibrated_poses.min(axis=0), calibrated_poses.max(axis=0)
        self._matrix_uncertainty = RATIO_UNCERTAINTY * np.abs(calibration.matrix / ratio[:, None])
        for chain in robot.chains:
            self._matrix_uncertainty[np.ix_(chain, chain)] += COUPLING_UNCERTAINTY
        self._encoder_names = [f"joint {name}" for name in robot.joints]
        self._encoder_names += [f"motor {name}" for name in robot.motors]
        self.reset()

    def reset(self) -> None:
        """Forget all earlier readings."""
        self._last_angles = np.empty(0)
        self._last_state: _CableState | None = None
        self._detector: _FreezeDetector | None = None
        self.frozen_message: str | None = None
        """Names a frozen encoder, if there was one at the last update."""

    def update(self, sensors: Sensors, command: Array) -> tuple[Sensors, Array]:
        """Return the sensors with frozen encoders replaced, and each unexplained deflection in rad.

        `command` is the motors' last set point.
        """
        angles = np.concatenate((sensors.joint_pos, sensors.motor_pos))
        deflection = self._deflection_matrix.dot(angles) - self._offset
        stretch = self._stretch_per_current * sensors.motor_current
        state = _CableState(deflection, stretch, command / self._calibration.gearing)
        # On a mask, `largest` is a faster `any`.
        if self._last_state and largest(unchanged := angles == self._last_angles):
            if self._detector is None:
                self._detector = _FreezeDetector(self._last_state, self._allowed_travel)
            frozen = self._detector.update(unchanged.reshape(2, -1), state)
            sensors, deflection = self._replace_frozen(sensors, deflection, frozen)
        else:
            self._detector = self.frozen_message = None
        self._last_angles, self._last_state = angles, state
        excess = abs(deflection) - abs(stretch) - self._extra_play
        # Allow for the uncertainty of C, unless every excess is already within the limit.
        if largest(excess) > self._slack_limit:
            inside = np.clip(sensors.joint_pos, *self._calibrated_range)
            excess -= self._matrix_uncertainty @ abs(sensors.joint_pos - inside)
        return sensors, excess

    def _replace_frozen(
        self, sensors: Sensors, deflection: Array, frozen: NDArray[np.bool_]
    ) -> tuple[Sensors, Array]:
        """Return the sensors and deflections with each frozen end inferred from the other end."""
        if not frozen.any():
            self.frozen_message = None
            return sensors, deflection
        encoder = self._encoder_names[frozen.argmax()]
        self.frozen_message = f"suspect encoder: that of the {encoder} is frozen"
        calibration = self._calibration
        joints, motors = frozen
        coupling = -self._deflection_matrix[:, : len(joints)]
        joint_pos = sensors.joint_pos.copy()
        joint_pos[joints] += np.linalg.solve(coupling[joints][:, joints], deflection[joints])
        # Adding b cancels the offset that `joint_pos` subtracts, which leaves C⁻¹ ṗ.
        inferred_vel = calibration.joint_pos(sensors.motor_vel + calibration.offset)
        joint_vel = np.where(joints, inferred_vel, sensors.joint_vel)
        motor_pos = np.where(motors, calibration.motor_pos(joint_pos), sensors.motor_pos)
        motor_vel = np.where(motors, calibration.matrix @ joint_vel, sensors.motor_vel)
        inferred = replace(
            sensors,
            joint_pos=joint_pos,
            joint_vel=joint_vel,
            motor_pos=motor_pos,
            motor_vel=motor_vel,
        )
        return inferred, calibration.deflection(joint_pos, motor_pos) / self._ratio


class _CableState(NamedTuple):
    """One tick's deflection, the stretch that the load explains, and the command, in joint rad."""

    deflection: Array
    stretch: Array
    command: Array


class _FreezeDetector:
    """Follows how far each cable has moved since each of its encoders last changed.

    Its masks are (2, cables): a row for the joints' encoders, and a row for the motors'.
    """

    def __init__(self, start: _CableState, allowed_travel: Array) -> None:
        self._allowed_travel = allowed_travel
        self._state_at_change = np.array(start)[:, None].repeat(2, axis=1)
        self._ticks_unchanged = np.zeros((2, len(allowed_travel)), dtype=int)
        self._frozen = np.zeros((2, len(allowed_travel)), dtype=bool)

    def update(self, unchanged: NDArray[np.bool_], state: _CableState) -> NDArray[np.bool_]:
        """Return the mask of frozen encoders, given that of readings which have not changed."""
        values = np.array(state)[:, None]
        self._ticks_unchanged = np.where(unchanged, self._ticks_unchanged + 1, 0)
        self._state_at_change = np.where(unchanged, self._state_at_change, values)
        change = _CableState(*abs(values - self._state_at_change))
        should_have_moved = change.deflection - change.stretch > self._allowed_travel
        should_have_moved[_MOTOR_ROW] &= change.command[_MOTOR_ROW] > self._allowed_travel / 2
        self._frozen = (self._frozen | should_have_moved) & (self._ticks_unchanged >= FROZEN_TICKS)
        return self._frozen
