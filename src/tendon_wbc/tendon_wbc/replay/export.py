"""Writes a bag as a table, with a row for each tick and a named column for each value.

Values are in rad, rad/s, A and m, at full precision. The columns are:

    time, tick                  the tick, in seconds and as a count
    ros_time                    the stamp of its measurement, in seconds
    mode, source                the supervisor's mode, and the mapping that was obeyed
    events                      what happened at that tick
    trajectory                  a label for the clip or the excitation trajectory that began last
    healthy                     1 if a fresh command moved a robot with no fault, and otherwise 0
    standing                    1 if the robot was on its feet, and otherwise 0
    reference.JOINT             the reference's angle
    target.JOINT                the policy's target
    joint_pos.JOINT, joint_vel.JOINT
                                the joint as measured
    command.MOTOR               the position that the bridge sent, which a limp or damped motor
                                does not pull towards
    motor_pos.MOTOR, motor_vel.MOTOR, motor_current.MOTOR, motor_celsius.MOTOR
                                the motor as measured
    imu_quat_w.*, imu_gyro_b.*  the IMU of a floating base
    root_pos_w.*                the position of a simulated robot that stands

A cell is empty where the bag has no such value, as for the targets of a hanging excitation.
The file can be read as a transmission log, which uses only its healthy rows.
"""

import csv
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tendon_wbc.files import atomic_create
from tendon_wbc.recording.reader import Bag
from tendon_wbc.replay.tick_labels import TickLabels
from tendon_wbc.replay.ticks import RecordedTick, TickReader
from tendon_wbc.signals import RATE_HZ, Array, RunInfo
from tendon_wbc.transport import topics
from tendon_wbc.transport.topics import Topic

TOPICS: list[Topic[Any]] = [topics.STATE, topics.REFERENCE, topics.TARGET, topics.APPLIED]
TICK_HEADINGS = ("time", "tick", "ros_time", "mode", "source", "events")
LABEL_HEADINGS = ("trajectory", "healthy", "standing")


class ColumnGroup(NamedTuple):
    """The columns PREFIX.NAME of one array, and how to get that array from its topic's signal."""

    prefix: str
    names: Sequence[str]
    topic: Topic[Any]
    array_of: Callable[[Any], Array]


def export_csv(bag: Bag, out: Path) -> tuple[int, list[str]]:
    """Write the new file `out`, and return its number of rows and its headings.

    A value that the bag lacks at a tick leaves its cell empty.
    """
    info = bag.info()
    groups = _column_groups(info, bag.metadata().description.base == "fixed")
    headings = [*TICK_HEADINGS, *LABEL_HEADINGS]
    headings += [f"{group.prefix}.{name}" for group in groups for name in group.names]
    labels = TickLabels(bag)
    rows = 0
    with atomic_create(out) as scratch, scratch.open("w", newline="", encoding="utf-8") as stream:
        table = csv.writer(stream)
        table.writerow(headings)
        for tick in TickReader(bag, info.run_id, TOPICS):
            cells = _tick_cells(tick) + _label_cells(tick, labels)
            for group in groups:
                cells += _group_cells(tick, group)
            table.writerow(cells)
            rows += 1
    return rows, headings


def _column_groups(info: RunInfo, is_fixed_base: bool) -> list[ColumnGroup]:
    joints, motors = info.joint_names, info.motor_names

    def sensor(field: str, names: Sequence[str]) -> ColumnGroup:
        return ColumnGroup(field, names, topics.STATE, lambda state: getattr(state.sensors, field))

    base = [sensor("imu_quat_w", "wxyz"), sensor("imu_gyro_b", "xyz"), sensor("root_pos_w", "xyz")]
    return [
        ColumnGroup("reference", joints, topics.REFERENCE, lambda command: command.frame.joint_pos),
        ColumnGroup("target", joints, topics.TARGET, lambda target: target.position),
        sensor("joint_pos", joints),
        sensor("joint_vel", joints),
        ColumnGroup("command", motors, topics.APPLIED, lambda applied: applied.servo.position),
        sensor("motor_pos", motors),
        sensor("motor_vel", motors),
        sensor("motor_current", motors),
        sensor("motor_celsius", motors),
        *([] if is_fixed_base else base),
    ]


def _tick_cells(tick: RecordedTick) -> list[object]:
    """Return the cells under `TICK_HEADINGS`."""
    state, applied = tick.state(), tick.get(topics.APPLIED)
    ros_time = state.time_ns / 1e9 if state else ""
    mode, source = (applied.mode, applied.source) if applied else ("", "")
    # The cell begins with an event's kind, so a spreadsheet never takes its detail for a formula.
    events = "; ".join(f"{event.kind}: {event.detail}" for event in tick.events)
    one_line = " ".join(events.split())
    return [tick.number / RATE_HZ, tick.number, ros_time, mode, source, one_line]


def _label_cells(tick: RecordedTick, labels: TickLabels) -> list[object]:
    """Return the cells under `LABEL_HEADINGS`."""
    state, applied = tick.state(), tick.get(topics.APPLIED)
    is_healthy = bool(state and applied and labels.is_healthy(state, applied))
    is_standing = bool(state and labels.is_standing(state))
    return [labels.trajectory(tick.number), int(is_healthy), int(is_standing)]


def _group_cells(tick: RecordedTick, group: ColumnGroup) -> list[object]:
    signal = tick.state() if group.topic is topics.STATE else tick.get(group.topic)
    values = group.array_of(signal).tolist() if signal else []
    return values if len(values) == len(group.names) else [""] * len(group.names)
