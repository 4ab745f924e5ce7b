"""From the paths that a user gives to one log."""

from collections.abc import Sequence
from dataclasses import dataclass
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
from tendon_wbc.transport import topics
from tendon_wbc.trials.results import BAG, VERDICT
from tendon_wbc_training.transmission.bags import read_bag, robot_of
from tendon_wbc_training.transmission.data.csv_log import CsvLog, Machine
from tendon_wbc_training.transmission.log import Log

MAX_BAG_BYTES = 2 * 2**30
MAX_ROWS = 500_000


@dataclass(frozen=True)
class Stated:
    """What the user says of CSV logs."""

    robot: str | None = None
    calibration: str | None = None
    policy: str | None = None
    origin: Literal["hardware", "simulation"] | None = None


def read_log(paths: Sequence[Path], stated: Stated | None = None) -> Log:
    """CSV files that come with bags are taken to be of the same unit and servos."""
    tables = [path for path in paths if path.is_file() and not storage.is_storage(path)]
    bags = [bag for path in paths if path not in tables for bag in bags_in(path)]
    if sum(file.stat().st_size for bag in bags for file in bag.files) > MAX_BAG_BYTES:
        raise InputError("these bags pass the limit of 2 GiB, about an hour; give fewer")
    logs = [CsvLog(path) for path in tables]
    if bags:
        if stated and stated != Stated():
            raise InputError("a bag states its own robot, calibration, policy and origin")
        log = _from_bags(bags)
        first = log.recordings[0]
        machine = Machine(first.origin, first.calibration, first.gains)
        log = Log([*log.recordings, *(own.recording(machine) for own in logs)], log.notes)
    else:
        machine = _machine(stated or Stated(), logs[0].joints)
        log = Log([own.recording(machine) for own in logs])
    if len(log) > MAX_ROWS:
        raise InputError(f"these {len(log):,} samples pass the limit of {MAX_ROWS:,}; give fewer")
    return log


def _from_bags(bags: list[Bag]) -> Log:
    # A trial that was cut short ran again, and in simulation gave the same rows.
    bags = [
        bag
        for bag in bags
        if bag.path.name in (BAG, BAG + REPAIRED) or not (bag.path.parent / VERDICT).exists()
    ] or bags
    for bag in bags:
        bag.require([topics.RUN_INFO, topics.STATE, topics.APPLIED])
    robot = robot_of(bags[0])
    found = [own for bag in bags if (own := read_bag(bag, robot))]
    if not found:
        raise InputError(
            f"{bags[0].path}: has no tick with both a {topics.STATE.name} and an active "
            f"{topics.APPLIED.name}; record one with `tendon excite`"
        )
    kept = [own for own in found if own.origin.plant != "rigid"] or found
    left_out = {"no moving robot": len(bags) - len(found), "no cables": len(found) - len(kept)}
    return Log(kept, [f"Bags left out for having {why}: {n}." for why, n in left_out.items() if n])


def _machine(stated: Stated, joints: list[str]) -> Machine:
    origin = Origin(kind=stated.origin or "unstated")
    if stated.robot:
        robots = [Robot.load(shipped.ROBOTS.locate(stated.robot))]
    else:
        robots = list(map(Robot.load, shipped.ROBOTS.entries().values()))
        robots = [robot for robot in robots if sorted(robot.joints) == joints]
    if not robots:
        if stated.calibration or stated.policy:
            raise InputError("--calibration and --policy need the log's --robot")
        return Machine(origin, None, None)
    robot = robots[0]
    unit = Calibration.nominal(robot)
    if stated.calibration:
        unit = Calibration.load(shipped.CALIBRATIONS.locate(stated.calibration), robot)
    servo: Robot | PolicyStage = robot
    if stated.policy:
        servo = PolicyStage(
            model.load(PolicyManifest, shipped.POLICIES.locate(stated.policy)), robot
        )
    return Machine(origin, unit, np.array([servo.kp, servo.kd]))
