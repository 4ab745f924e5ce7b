"""Lays out one frame of a film: a labelled picture of each subject, and any plots below them."""

from functools import lru_cache

import numpy as np
from PIL import Image

from tendon_wbc.signals import EventKind
from tendon_wbc.view import charts, labels
from tendon_wbc.view.drawing import Box, Drawing, Line, Mark, Text, shortened, text_width
from tendon_wbc.view.labels import INK, RED, RUN_COLOURS
from tendon_wbc.view.painter import OVERSAMPLING, SIZE, Painter
from tendon_wbc.view.scene import Scene
from tendon_wbc.view.subjects import RunSubject

PLOT_HEIGHT, MARGIN = 200, 14
HEADING_SIZE, TEXT_SIZE = 28, 19
"""Font sizes in pixels, at which the labels can still be read in a film of half the size."""


class FilmLayout:
    """Paints a scene's frames, each of `size` pixels. If a joint is named, it is plotted."""

    def __init__(self, scene: Scene, joint: str | None) -> None:
        self._scene, self._joint = scene, joint
        # The last picture is cached, since a run that has ended shows one tick over and over.
        self._paint_ticks = [lru_cache(1)(Painter(subject).paint) for subject in scene.subjects]
        self._columns = len(scene.subjects)
        # The two plots lie side by side under two subjects, and one above the other under one.
        plot_rows = 2 // self._columns if joint else 0
        self.size = (SIZE[0] * self._columns, SIZE[1] + PLOT_HEIGHT * plot_rows)

    def paint(self, frame: int) -> Image.Image:
        scene = self._scene
        image = Image.new("RGB", self.size, "white")
        for index, subject in enumerate(scene.subjects):
            tick = subject.nearest_tick(scene.tick(subject, frame))
            picture = self._paint_ticks[index](tick).copy()
            self.caption(index, frame).paint(picture, OVERSAMPLING)
            image.paste(picture.reduce(OVERSAMPLING), (SIZE[0] * index, 0))
        if self._joint:
            plots = charts.joint_plots(scene, self._joint, frame, SIZE[0], PLOT_HEIGHT - 6)
            for index, plot in enumerate(plots):
                row, column = divmod(index, self._columns)
                size = (OVERSAMPLING * plot.width, OVERSAMPLING * plot.height)
                picture = Image.new("RGB", size, "white")
                plot.paint(picture, OVERSAMPLING)
                corner = (SIZE[0] * column, SIZE[1] + PLOT_HEIGHT * row + 6)
                image.paste(picture.reduce(OVERSAMPLING), corner)
        return image

    def caption(self, index: int, frame: int) -> Drawing:
        """Return the labels that lie over one subject's picture."""
        subject, (width, height) = self._scene.subjects[index], SIZE
        marks: list[Mark] = [
            Text(width - MARGIN, 26, labels.time_text(frame), anchor="end", size=TEXT_SIZE)
        ]
        if index > 0:
            marks.append(Line(np.array([[0, 0], [0, height]]), "white", 6))
        if isinstance(subject, RunSubject):
            marks += self._run_marks(subject, index, frame)
        else:
            name = shortened(subject.name, 0.7 * width, HEADING_SIZE, bold=True)
            marks.append(Text(MARGIN, 26, name, size=HEADING_SIZE, bold=True))
        return Drawing(subject.name, width, height, marks)

    def _run_marks(self, run: RunSubject, index: int, frame: int) -> list[Mark]:
        """Return a run's mapping, name and mode, and at the bottom its latest event."""
        (width, height), colour = SIZE, RUN_COLOURS[index]
        status = labels.run_status(self._scene, run, frame)
        state, state_colour = (status.note, RED) if status.note else (status.mode, INK)
        room = width - 3 * MARGIN - text_width(state, TEXT_SIZE, bold=True)
        marks: list[Mark] = [
            Text(MARGIN, 26, status.mapping, colour, size=HEADING_SIZE, bold=True),
            Text(MARGIN, 56, shortened(run.name, room, TEXT_SIZE), colour, size=TEXT_SIZE),
            Text(width - MARGIN, 56, state, state_colour, "end", TEXT_SIZE, bool(status.note)),
        ]
        passed = [
            timed.event
            for timed in self._scene.events()
            if timed.run == index
            and timed.frame <= frame
            and timed.event.kind != EventKind.SHUTDOWN
        ]
        if passed:
            text = shortened(labels.event_text(passed[-1]), width - 2 * MARGIN, TEXT_SIZE)
            marks.append(Box(0, height - 30, width, 30, "white"))
            marks.append(
                Text(MARGIN, height - 15, text, labels.event_colour(passed[-1]), size=TEXT_SIZE)
            )
        return marks
