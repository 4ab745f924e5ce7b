"""Follows a running graph: keeps the history of its present run, and tells when it is not there."""

from collections import deque
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tendon_wbc.errors import InputError
from tendon_wbc.signals import PROBE_TICK, Event, EventKind, PlantState, RunInfo, ticks
from tendon_wbc.transport import cdr, topics
from tendon_wbc.transport.run_metadata import RunMetadata
from tendon_wbc.transport.topics import Topic
from tendon_wbc.view.history import RunHistory
from tendon_wbc.view.scene import Scene
from tendon_wbc.view.subjects import RunSubject

SILENT_S = 1.0
"""A graph whose state has not been heard for this long has gone silent."""
KEPT_TICKS = ticks(600.0)
KEPT_EVENTS = 2000
REWIND_TICKS = ticks(1.0)
"""A state that is older than the newest by more than this means that a bag is played again."""


class LiveRun:
    """Turns the messages of a graph into a scene. A new run takes the place of the one before.

    `scene` is None until the run's first state. `notice` is empty while states are arriving, and
    otherwise says why they are not.
    """

    def __init__(self, namespace: str, mjcf: Path | None) -> None:
        self._namespace, self._mjcf = f"/{namespace.lstrip('/')}", mjcf
        self._info: RunInfo | None = None
        self._subject: RunSubject | None = None
        self._events: deque[Event] = deque(maxlen=KEPT_EVENTS)
        """The events of any run, since a run's first ones may arrive before its `run_info`."""
        self._heard_s = 0.0
        self._problem = ""
        self.scene: Scene | None = None
        self.notice = self._describe(0.0)

    def update(self, messages: Iterable[tuple[Topic[Any], bytes]], now_s: float) -> None:
        """Take the messages that have arrived since the last call. `now_s` is a monotonic time."""
        for topic, data in messages:
            try:
                self._take(topic, data, now_s)
            except InputError as error:
                self._problem = f"The run cannot be shown: {error}."
            except ValueError as error:
                self._problem = (
                    f"A message on {topic.name} cannot be read: {error}. "
                    "Is the graph of another release?"
                )
        if self._subject and self.scene:
            history = self._subject.history
            history.forget_before(self._subject.last_tick - KEPT_TICKS)
            del history.events[:-KEPT_EVENTS]
        self.notice = self._describe(now_s)

    def _take(self, topic: Topic[Any], data: bytes, now_s: float) -> None:
        signal = cdr.decode(data, topic.signal)
        if isinstance(signal, RunInfo):
            if self._info is None or signal.run_id != self._info.run_id:
                self._begin(signal, now_s)
            return
        if isinstance(signal, Event):
            self._events.append(signal)
        run_id, tick = cdr.stamp(data, topic.signal)
        if not (self._info and self._subject and run_id == self._info.run_id):
            return
        is_state = isinstance(signal, PlantState)
        if is_state and self.scene and PROBE_TICK < tick < self._subject.last_tick - REWIND_TICKS:
            self._events.clear()
            self._begin(self._info, now_s)
        if tick > PROBE_TICK:
            self._subject.history.add(signal)
        if is_state:
            self._heard_s, self._problem = now_s, ""
            if tick > PROBE_TICK and self.scene is None:
                self.scene = Scene([self._subject])

    def _begin(self, info: RunInfo, now_s: float) -> None:
        self._info, self._heard_s, self._problem = info, now_s, ""
        self._subject = self.scene = None
        history = RunHistory(RunMetadata(info, f"the graph's {topics.RUN_INFO.name}"), self._mjcf)
        for event in self._events:
            if event.run_id == info.run_id:
                history.add(event)
        self._subject = RunSubject(info.robot, history)

    def _describe(self, now_s: float) -> str:
        if self._problem:
            return self._problem
        if self._subject is None:
            return f"No graph is running in the namespace {self._namespace}. Waiting for one."
        silent_s = now_s - self._heard_s
        if silent_s < SILENT_S:
            return "" if self.scene else "The graph is starting."
        if any(event.kind == EventKind.SHUTDOWN for event in self._subject.history.events):
            return "The run has ended. Waiting for the next."
        return f"The graph has been silent for {silent_s:.0f} s. This is not the present state."
