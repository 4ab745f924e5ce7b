"""A log that is complete enough to model the motors, and to train a mapper."""

import numpy as np

from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.inference.folders import GAIN_TOLERANCE
from tendon_wbc.signals import PERIOD_S, RATE_HZ, Array
from tendon_wbc_training.transmission.data.csv_log import COLUMNS, MOTOR_PREFIXES, RATE_TOLERANCE
from tendon_wbc_training.transmission.data.log import TransmissionLog, TransmissionRecording


class MotorLog:
    """A log of a known robot at 50 Hz, with every signal that a mapper reads, as (rows, joints).

    Any other log is refused. Joint velocities that were not logged are derived from the positions.
    """

    def __init__(self, log: TransmissionLog) -> None:
        for recording in log.recordings:
            _require_motor_data(recording)
        assert log.calibration
        signals = log.signals
        self.log = log
        self.robot, self.wiring = log.calibration.robot, log.calibration.wiring
        self.origin = log.recordings[0].origin
        self.command, self.kp, self.kd = signals["command"], signals["kp"], signals["kd"]
        self.joint_pos, self.motor_pos = signals["joint_pos"], signals["motor_pos"]
        self.motor_vel, self.motor_current = signals["motor_vel"], signals["motor_current"]
        self.joint_vel = signals["joint_vel"] if "joint_vel" in signals else self._derived_vel()

    def joint_gains(self) -> tuple[Array, Array]:
        """Return the joints' kp and kd. A mapper imitates one servo, so all recordings share it."""
        first, *others = self.log.recordings
        assert first.gains is not None
        for recording in others:
            assert recording.gains is not None
            differs = np.abs(recording.gains - first.gains) > GAIN_TOLERANCE * first.gains
            if differs.any():
                joint = self.robot.joints[differs.any(axis=0).argmax()]
                raise MismatchError(
                    f"{recording.path}: has other gains at {joint} than {first.path}; "
                    "a mapper is fitted for one set of gains"
                )
        return first.gains[0], first.gains[1]

    def _derived_vel(self) -> Array:
        """Return central differences of the joint positions, within each segment."""
        segments = np.split(self.joint_pos, np.flatnonzero(np.diff(self.log.segment)) + 1)
        return np.vstack(
            [np.gradient(q, PERIOD_S, axis=0) if len(q) > 1 else np.zeros_like(q) for q in segments]
        )


def _require_motor_data(recording: TransmissionRecording) -> None:
    path = recording.path
    missing = [
        f"{prefix}.NAME" for prefix in MOTOR_PREFIXES if COLUMNS[prefix] not in recording.signals
    ]
    if missing:
        raise InputError(f"{path}: lacks the columns {', '.join(missing)}")
    if recording.calibration is None:
        raise InputError(f"{path}: no shipped robot has its joints; give its --robot")
    if recording.period_s / PERIOD_S - 1.0 > RATE_TOLERANCE:
        raise InputError(
            f"{path}: is at {1 / recording.period_s:.3g} Hz, and a mapper needs {RATE_HZ} or more; "
            "check that its time is in seconds"
        )
