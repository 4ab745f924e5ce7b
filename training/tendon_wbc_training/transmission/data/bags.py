"""Reads the bag of an excitation or of a trial as a recording of the transmission."""

import numpy as np
from numpy.typing import NDArray

from tendon_wbc.files import sha256
from tendon_wbc.recording.reader import Bag
from tendon_wbc.replay.tick_labels import TickLabels
from tendon_wbc.robot.description import Robot
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.signals import PERIOD_S, Array
from tendon_wbc.transport import topics
from tendon_wbc_training.transmission.data.log import SIGNALS, TransmissionRecording

CHANNELS = (*SIGNALS, "command", "kp", "kd")
MEASURED, GAINS = slice(len(SIGNALS)), slice(-2, None)
"""The channels that the sensors give, and those of the motors' gains."""


def robot_of(bag: Bag) -> Robot:
    return Robot(bag.metadata().description)


def read_bag(bag: Bag, robot: Robot) -> TransmissionRecording | None:
    """Return the ticks at which a fresh command moved a healthy robot, or None if there are none.

    Each trajectory of an excitation has a label of its own, and so has each clip of any other run.
    """
    metadata = bag.metadata()
    info, settings, origin = metadata.info, metadata.settings(Settings), metadata.origin
    joint_order = robot.match(info.robot, info.joint_names, bag.path)
    labels = TickLabels(bag)
    commands = {
        applied.tick: applied
        for applied in bag.read(topics.APPLIED)
        if applied.run_id == info.run_id
    }
    rows: dict[int, Array] = {}
    stamps_ns = {}
    is_standing = True
    for state in bag.read(topics.STATE):
        applied = commands.get(state.tick)
        if state.run_id != info.run_id or not (applied and labels.is_healthy(state, applied)):
            continue
        is_standing &= labels.is_standing(state)
        servo = applied.servo
        measured = [getattr(state.sensors, name) for name in SIGNALS]
        row = np.array([*measured, servo.position, servo.kp, servo.kd])[:, joint_order]
        if np.isfinite(row).all():
            rows[state.tick] = row
            stamps_ns[state.tick] = state.stamp_ns
    if not rows:
        return None

    ticks = np.array(sorted(rows))
    values = np.array([rows[tick] for tick in ticks])  # (ticks, channels, joints)
    follows = np.r_[False, np.diff(ticks) == 1]
    follows[1:] &= np.isclose(values[1:, GAINS], values[:-1, GAINS]).all(axis=(1, 2))
    if origin.kind != "simulation":  # A simulated robot waits for a bridge that stalls.
        follows[1:] &= _one_period_apart([stamps_ns[tick] for tick in ticks], values[:, MEASURED])
    calibration = metadata.calibration(robot)
    gain_scale = calibration.motor_gain(np.ones(len(joint_order)))
    return TransmissionRecording(
        path=bag.path,
        sha256=sha256(*bag.files),
        joints=robot.joints,
        period_s=PERIOD_S,
        signals=dict(zip(CHANNELS, values.swapaxes(0, 1), strict=True)),
        labels=[labels.trajectory(tick) for tick in ticks],
        follows=follows,
        origin=origin,
        calibration=calibration,
        gains=np.median(values[:, GAINS], axis=0) / gain_scale,
        standing=is_standing,
        settings=settings,
        is_bag=True,
    )


def _one_period_apart(stamps_ns: list[int], measured: Array) -> NDArray[np.bool_]:
    """Return whether each reading but the first was taken one period after the one before it."""
    on_time = np.abs(1e-9 * np.diff(stamps_ns) - PERIOD_S) < PERIOD_S / 2
    # A connection that misses a reading gives the last one again, and then one two ticks on.
    repeated = (measured[1:] == measured[:-1]).all(axis=(1, 2))
    on_time &= ~repeated
    on_time[1:] &= ~repeated[:-1]
    return on_time
