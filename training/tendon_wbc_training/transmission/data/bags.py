"""Reads the bag of an excitation or of a trial as a recording of the transmission."""

import numpy as np
from numpy.typing import NDArray

from tendon_wbc.files import sha256
from tendon_wbc.recording.reader import Bag
from tendon_wbc.robot.description import Robot
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.signals import PERIOD_S, RATE_HZ, Array, Event, EventKind
from tendon_wbc.transport import topics
from tendon_wbc_training.transmission.data.log import SIGNALS, TransmissionRecording

SUSPECT_TICKS = RATE_HZ
"""The ticks dropped before a fault, since the supervisor detects a bad cable or encoder late."""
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
    events = [event for event in bag.read(topics.EVENTS) if event.run_id == info.run_id]
    suspect_ticks = _ticks_before_faults(events)
    servos = {
        applied.tick: applied.servo
        for applied in bag.read(topics.APPLIED)
        if applied.run_id == info.run_id and applied.mode == "active" and not applied.late
    }
    rows: dict[int, Array] = {}
    stamps_ns = {}
    hangs = robot.is_fixed or settings.gantry or not settings.runs_policy
    for state in bag.read(topics.STATE):
        servo = servos.get(state.tick)
        healthy = not state.fallback and state.tick not in suspect_ticks
        if state.run_id != info.run_id or not healthy or servo is None:
            continue
        if origin.kind == "simulation" and len(state.sensors.root_pos_w) == 0:
            hangs = True  # A simulated robot that stands reports its position.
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
        labels=_trajectory_labels(ticks, events, settings, info.run_id),
        follows=follows,
        origin=origin,
        calibration=calibration,
        gains=np.median(values[:, GAINS], axis=0) / gain_scale,
        standing=not hangs,
        settings=settings,
        is_bag=True,
    )


def _ticks_before_faults(events: list[Event]) -> set[int]:
    return {
        tick
        for event in events
        if event.kind in (EventKind.FALLBACK, EventKind.TRIP)
        for tick in range(event.tick - SUSPECT_TICKS, event.tick)
    }


def _one_period_apart(stamps_ns: list[int], measured: Array) -> NDArray[np.bool_]:
    """Return whether each reading but the first was taken one period after the one before it."""
    on_time = np.abs(1e-9 * np.diff(stamps_ns) - PERIOD_S) < PERIOD_S / 2
    # A connection that misses a reading gives the last one again, and then one two ticks on.
    repeated = (measured[1:] == measured[:-1]).all(axis=(1, 2))
    on_time &= ~repeated
    on_time[1:] &= ~repeated[:-1]
    return on_time


def _trajectory_labels(
    ticks: NDArray[np.int64], events: list[Event], settings: Settings, run_id: int
) -> list[str]:
    """Return each tick's label, which names the trajectory or the clip that began last.

    Excitations with the same seed play the same sines. They get the same labels, so that no
    trajectory is both fitted to and held out.
    """
    label_by_start = {}
    for event in events:
        if settings.excite and event.kind == EventKind.EXCITE:
            label_by_start[event.tick] = f"{settings.seed} {event.detail}"
        elif not settings.excite and event.kind == EventKind.PLAY:
            label_by_start[event.tick] = f"{run_id} {event.tick}"
    starts = sorted(label_by_start)
    labels = [str(run_id), *(label_by_start[start] for start in starts)]
    return [labels[index] for index in np.searchsorted(starts, ticks, side="right")]
