"""Derives a bag's standard ROS messages from ours, so the recorder need not subscribe to them."""

import struct
from collections import OrderedDict
from typing import Any

from tendon_wbc.errors import InputError
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import RunInfo, plant_state_of, ticks
from tendon_wbc.transport import cdr, topics
from tendon_wbc.transport.run_metadata import RunMetadata
from tendon_wbc.transport.standard_messages import StandardTopic, standard_topics
from tendon_wbc.transport.topics import Topic

REMEMBERED_TICKS = ticks(10.0)
"""How long a state's time is kept, to stamp the applied command of the same tick."""


class StandardCopies:
    """Takes a bag's messages in order, and gives the standard messages that repeat each.

    The names come from the bag's `run_info`, so nothing before that is copied.
    """

    def __init__(self, namespace: str) -> None:
        self._namespace = namespace
        self._by_source: dict[Topic[Any], list[StandardTopic]] = {}
        self._measured_ns: OrderedDict[cdr.Stamp, int] = OrderedDict()

    def of(self, topic: Topic[Any], data: bytes) -> list[tuple[StandardTopic, bytes]]:
        """Return the copies of one message. A malformed one has none, and must not stop a bag."""
        try:
            if topic is topics.RUN_INFO:
                self._begin(cdr.decode(data, RunInfo))
            if topic not in self._by_source:
                return []
            signal = cdr.decode(data, topic.signal)
            time_ns = self._measurement_time(topic, signal)
            if time_ns is None:
                return []
            return [(copy, copy.encode(signal, time_ns)) for copy in self._by_source[topic]]
        except (InputError, ValueError, struct.error):
            return []

    def _begin(self, info: RunInfo) -> None:
        self._by_source = {}
        robot = Robot(RunMetadata(info, topics.RUN_INFO.name).description)
        for copy in standard_topics(robot, self._namespace):
            self._by_source.setdefault(copy.source, []).append(copy)

    def _measurement_time(self, topic: Topic[Any], signal: Any) -> int | None:
        """Return the ROS time at which a signal's tick was measured, if the bag has it.

        An applied command does not carry its state, so the time is looked up by its tick. A run's
        last command, which damps the motors, has no state.
        """
        if topic is topics.APPLIED:
            return self._measured_ns.get(cdr.Stamp(signal.run_id, signal.tick))
        state = plant_state_of(signal)
        self._measured_ns[cdr.Stamp(state.run_id, state.tick)] = state.time_ns
        if len(self._measured_ns) > REMEMBERED_TICKS:
            self._measured_ns.popitem(last=False)
        return state.time_ns
