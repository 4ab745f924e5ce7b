"""A bag of excitation or of a trial, as a recording of the transmission."""

import numpy as np

from tendon_wbc.files import sha256
from tendon_wbc.recording.reader import Bag
from tendon_wbc.robot.description import Robot
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.signals import PERIOD_S, RATE_HZ, Array, EventKind
from tendon_wbc.transport import topics
from tendon_wbc_training.transmission.data.log import SIGNALS, TransmissionRecording

SUSPECT_TICKS = RATE_HZ


def robot_of(bag: Bag) -> Robot:
    return Robot(bag.metadata().description)


def read_bag(bag: Bag, robot: Robot) -> TransmissionRecording | None:
    """The ticks at which a fresh command moved a sound robot, if there are any.

    Each excitation trajectory is one, and so is each clip of any other run.
    """
    run = bag.metadata()
    info, settings, origin = run.info, run.settings(Settings), run.origin
    order = robot.match(info.robot, info.joint_names, bag.path)
    # Excitation with the same seed plays the same sines, which must not be on both sides.
    begins = {
        e.tick: f"{settings.seed} {e.detail}" if settings.excite else f"{info.run_id} {e.tick}"
        for e in bag.read(topics.EVENTS)
        if e.run_id == info.run_id
        and e.kind == (EventKind.EXCITE if settings.excite else EventKind.PLAY)
    }
    # The supervisor answers a bad cable or encoder only some time after it has gone bad.
    suspect = {
        tick
        for e in bag.read(topics.EVENTS)
        if e.run_id == info.run_id and e.kind in (EventKind.FALLBACK, EventKind.TRIP)
        for tick in range(e.tick - SUSPECT_TICKS, e.tick)
    }
    servos = {
        applied.tick: applied.servo
        for applied in bag.read(topics.APPLIED)
        if applied.run_id == info.run_id and applied.mode == "active" and not applied.late
    }
    rows: dict[int, Array] = {}
    stamps, hangs = {}, settings.gantry or not settings.runs_policy
    for state in bag.read(topics.STATE):
        sound = not state.fallback and state.tick not in suspect
        if state.run_id == info.run_id and sound and (servo := servos.get(state.tick)):
            measured = [getattr(state.sensors, name) for name in SIGNALS]
            row = np.array([*measured, servo.position, servo.kp, servo.kd])[:, order]
            hangs |= origin.kind == "simulation" and not len(state.sensors.root_pos_w)
            if np.isfinite(row).all():
                rows[state.tick], stamps[state.tick] = row, state.stamp_ns
    if not rows:
        return None

    ticks = np.array(sorted(rows))
    values = np.array([rows[tick] for tick in ticks])
    follows = np.r_[False, np.diff(ticks) == 1]
    follows[1:] &= np.isclose(values[1:, -2:], values[:-1, -2:]).all(axis=(1, 2))
    if origin.kind != "simulation":  # A simulated robot waits for a bridge that stalls.
        waited = 1e-9 * np.diff([stamps[tick] for tick in ticks])
        follows[1:] &= np.abs(waited - PERIOD_S) < PERIOD_S / 2
        # A link that misses a reading gives the last one again, and then one that is two ticks on.
        repeated = (values[1:, :5] == values[:-1, :5]).all(axis=(1, 2))
        follows[1:] &= ~repeated
        follows[2:] &= ~repeated[:-1]
    names = [str(info.run_id), *(begins[tick] for tick in sorted(begins))]
    calibration = run.calibration(robot)
    return TransmissionRecording(
        path=bag.path,
        sha256=sha256(*bag.files),
        joints=robot.joints,
        period_s=PERIOD_S,
        signals=dict(zip([*SIGNALS, "command", "kp", "kd"], values.swapaxes(0, 1), strict=True)),
        labels=[names[k] for k in np.searchsorted(sorted(begins), ticks, side="right")],
        follows=follows,
        origin=origin,
        calibration=calibration,
        gains=np.median(values[:, -2:], axis=0) / calibration.motor_gain(np.ones(len(order))),
        standing=not hangs,
    )
