"""Reads the bags and CSV files that a user names into one log."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from tendon_wbc import shipped
from tendon_wbc.control.policy import PolicyStage
from tendon_wbc.errors import InputError
from tendon_wbc.inference import model
from tendon_wbc.inference.manifest import PolicyManifest
from tendon_wbc.recording import storage
from tendon_wbc.recording.reader import REPAIRED, Bag, bags_in
from tendon_wbc.robot.calibration import Calibration, Origin
from tendon_wbc.robot.description import Robot
from tendon_wbc.runtime.settings import PolicySettings
from tendon_wbc.transport import topics
from tendon_wbc.trials.results import BAG_FOLDER, VERDICT_FILE
from tendon_wbc_training.transmission.data.bags import read_bag, robot_of
from tendon_wbc_training.transmission.data.csv_log import CsvLog, RecordingMetadata
from tendon_wbc_training.transmission.data.log import TransmissionLog

MAX_BAG_BYTES = 2 * 2**30
MAX_ROWS = 500_000


@dataclass(frozen=True)
class CsvOptions:
    """The command-line options that say how CSV logs were recorded."""

    robot: str | None = None
    calibration: str | None = None
    policy: str | None = None
    origin: Literal["hardware", "simulation"] | None = None


def read_log(paths: Sequence[Path], options: CsvOptions | None = None) -> TransmissionLog:
    """Read bags, folders of bags and CSV files as one log.

    CSV files that come with bags are taken to be of the same unit and servos.
    """
    options = options or CsvOptions()
    csv_paths = [path for path in paths if path.is_file() and not storage.is_storage(path)]
    bags = [bag for path in paths if path not in csv_paths for bag in bags_in(path)]
    if sum(file.stat().st_size for bag in bags for file in bag.files) > MAX_BAG_BYTES:
        raise InputError("these bags exceed the limit of 2 GiB, about an hour; give fewer")
    csv_logs = [CsvLog(path) for path in csv_paths]
    if bags:
        if flags := [f"--{name}" for name, value in asdict(options).items() if value is not None]:
            raise InputError(
                "a bag states its own robot, calibration, policy and origin; "
                f"leave out {', '.join(flags)}"
            )
        bag_log = _read_bags(bags)
        recordings, notes = bag_log.recordings, bag_log.notes
        first = recordings[0]
        metadata = RecordingMetadata(first.origin, first.calibration, first.gains, first.settings)
    else:
        recordings, notes = [], []
        metadata = _metadata_from_options(options, csv_logs[0].joints)
    recordings = recordings + [csv_log.recording(metadata) for csv_log in csv_logs]
    log = TransmissionLog(recordings, notes + [note for each in csv_logs for note in each.notes])
    if len(log) > MAX_ROWS:
        raise InputError(f"these {len(log):,} samples exceed the limit of {MAX_ROWS:,}; give fewer")
    return log


def _read_bags(bags: list[Bag]) -> TransmissionLog:
    """Read the bags in which a robot moved.

    Bags of the rigid plant, which has no cables, are left out unless there are no others.
    """
    bags = [bag for bag in bags if not _is_superseded(bag)] or bags
    for bag in bags:
        bag.require([topics.RUN_INFO, topics.STATE, topics.APPLIED])
    robot = robot_of(bags[0])
    moving = [recording for bag in bags if (recording := read_bag(bag, robot))]
    if not moving:
        raise InputError(
            f"{bags[0].path}: has no tick with both a {topics.STATE.name} and an active "
            f"{topics.APPLIED.name}; record one with `tendon excite`"
        )
    kept = [recording for recording in moving if recording.origin.plant != "rigid"] or moving
    left_out = {"no moving robot": len(bags) - len(moving), "no cables": len(moving) - len(kept)}
    notes = [
        f"Bags left out for having {why}: {count}." for why, count in left_out.items() if count
    ]
    return TransmissionLog(kept, notes)


def _is_superseded(bag: Bag) -> bool:
    """Return whether the bag is of a trial that was cut short, and then ran again to its end.

    In simulation the second run gave the same rows.
    """
    return (
        bag.path.name not in (BAG_FOLDER, BAG_FOLDER + REPAIRED)
        and (bag.path.parent / VERDICT_FILE).exists()
    )


def _metadata_from_options(options: CsvOptions, joints: list[str]) -> RecordingMetadata:
    origin = Origin(kind=options.origin or "unstated")
    robot = _find_robot(options, joints)
    if robot is None:
        if options.calibration or options.policy:
            flag = "--calibration" if options.calibration else "--policy"
            raise InputError(f"no shipped robot has the log's joints, so {flag} needs --robot")
        return RecordingMetadata(origin, None, None)
    calibration = Calibration.nominal(robot)
    if options.calibration:
        calibration = Calibration.load(shipped.CALIBRATIONS.locate(options.calibration), robot)
    gains = [robot.kp, robot.kd]
    if options.policy:
        folder = shipped.POLICIES.locate(options.policy)
        policy = PolicyStage(model.load(PolicyManifest, folder), robot)
        gains = [policy.kp, policy.kd]
    settings = PolicySettings(robot=options.robot or robot.name, policy=options.policy)
    return RecordingMetadata(origin, calibration, np.array(gains), settings)


def _find_robot(options: CsvOptions, joints: list[str]) -> Robot | None:
    """Return the robot that the options name, or else a shipped one with these sorted joints."""
    if options.robot:
        return Robot.load(shipped.ROBOTS.locate(options.robot))
    robots = map(Robot.load, shipped.ROBOTS.entries().values())
    return next((robot for robot in robots if sorted(robot.joints) == joints), None)
