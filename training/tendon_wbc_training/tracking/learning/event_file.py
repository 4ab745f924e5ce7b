"""Writes a run's figures for TensorBoard."""

import os
import time
from collections.abc import Mapping
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from tendon_wbc.files import writing_to


class EventFile:
    """A TensorBoard event file, written in the caller's thread.

    `SummaryWriter` writes in a thread of its own, which ends in a traceback when the disk is full.
    """

    def __init__(self, folder: Path, first_step: int) -> None:
        """Begin a new file. TensorBoard hides what earlier files hold from `first_step` on."""
        self._path = folder / f"events.out.tfevents.{time.time():.6f}.{os.getpid()}"
        self._append(Event(file_version="brain.Event:2"))
        self._append(Event(step=first_step, session_log=SessionLog(status=SessionLog.START)))

    def add_scalars(self, figures: Mapping[str, float], step: int) -> None:
        values = [Summary.Value(tag=name, simple_value=value) for name, value in figures.items()]
        self._append(Event(step=step, summary=Summary(value=values)))

    def _append(self, event: Event) -> None:
        event.wall_time = time.time()
        with writing_to(self._path), self._path.open("ab") as stream:
            RecordWriter(stream).write(event.SerializeToString())
