"""The panel beside the figures: status, playback, timeline, events and one joint's plots.

Its controls only choose what is shown. Nothing here can reach a robot.
"""

import math
from bisect import bisect_right
from typing import Any

import viser

from tendon_wbc.signals import PERIOD_S, RATE_HZ, ticks
from tendon_wbc.view import charts, labels
from tendon_wbc.view.drawing import html_text
from tendon_wbc.view.labels import FAINT, RED, RUN_COLOURS
from tendon_wbc.view.scene import Scene, TimedEvent

PANEL_WIDTH, CHART_WIDTH, PLOT_HEIGHT = 480, 460, 175
"""The panel's layout, in pixels."""
LISTED_EVENTS = 5
PREVIOUS_EVENT, NEXT_EVENT = "Previous", "Next"


class Panel:
    """Shows a scene's data at the present frame, and lets the user choose that frame.

    A recording plays in a loop. A live run's newest frame is followed, until the user looks back.
    """

    def __init__(self, gui: viser.GuiApi, is_live: bool, joint: str | None) -> None:
        """`joint` is plotted first, if the robot has it."""
        self._is_live, self._first_joint = is_live, joint
        self._scene: Scene | None = None
        self._playhead = 0.0
        """The present frame, with the fraction that has passed since it began."""
        self._slider_s = 0.0
        """The value that we last gave the slider. Any other value is the user's."""
        self._event_steps: list[str] = []
        self._drawn: object = None
        """All that the last redraw depended on."""
        gui.main_panel.dock_right()
        gui.main_panel.set_width(PANEL_WIDTH)
        self._status = gui.add_html("")
        self._playing = gui.add_checkbox("Follow" if is_live else "Play", True)
        self._time = gui.add_slider("Time (s)", 0.0, 1.0, PERIOD_S, 0.0)
        self._speed = gui.add_slider("Speed", 0.1, 2.0, 0.1, 1.0, visible=not is_live)
        self._timeline = gui.add_html("")
        self._joint = gui.add_dropdown("Joint", [""])
        self._plots = gui.add_html("")
        self._event_buttons = gui.add_button_group("Go to event", [PREVIOUS_EVENT, NEXT_EVENT])
        self._event_buttons.on_click(lambda click: self._event_steps.append(click.target.value))
        self._events = gui.add_html("")
        self.show(None)

    def show(self, scene: Scene | None, frame: int = 0) -> None:
        """Switch to another scene, or to none. The chosen joint stays if the new robot has it."""
        self._scene, self._playhead = scene, frame
        self._slider_s = self._time.value
        _set(self._playing, True)
        self._playing.visible = self._time.visible = scene is not None
        for control in (
            self._timeline,
            self._joint,
            self._plots,
            self._event_buttons,
            self._events,
        ):
            control.visible = bool(scene and scene.runs)
        if scene and scene.runs:
            wanted = self._joint.value or self._first_joint
            self._joint.options = scene.joints
            _set(self._joint, wanted if wanted in scene.joints else scene.joints[0])

    def advance(self, elapsed_s: float) -> int:
        """Move on by this much time, or to where the user has asked, and return the frame."""
        scene = self._scene
        if scene is None:
            return 0
        first, last = scene.first_frame, scene.last_frame
        if self._time.value != self._slider_s:
            self._slider_s = self._time.value
            self._playhead = ticks(min(max(self._slider_s, first * PERIOD_S), last * PERIOD_S))
            if self._is_live:
                _set(self._playing, False)
        elif self._event_steps:
            self._playhead = self._neighbouring_event(scene, self._event_steps.pop(0))
            _set(self._playing, False)
        elif self._playing.value and self._is_live:
            self._playhead = last
        elif self._playing.value:
            self._playhead += elapsed_s * RATE_HZ * self._speed.value
            self._playhead = first + (self._playhead - first) % (last + 1 - first)
        self._playhead = max(self._playhead, first)  # A live run forgets its oldest frames.
        return self._frame

    def redraw(self, notice: str) -> None:
        """Show the present frame. A `notice` warns that a live view is not of the present."""
        scene, frame = self._scene, self._frame
        if scene and self._is_live and not (notice or self._playing.value):
            notice = "Paused. Tick Follow to see the present state."
        # An unchanged panel is left alone, so that its tooltips open and its text can be copied.
        growth = [(run.last_tick, len(run.history.events)) for run in scene.runs] if scene else []
        drawn = (scene, growth, frame, self._joint.value, notice)
        if drawn == self._drawn:
            return
        self._drawn = drawn
        self._status.content = _status_html(scene, frame, notice)
        if scene is None:
            return
        self._time.min = _seconds(scene.first_frame)
        self._time.max = _seconds(max(scene.last_frame, scene.first_frame + 1))
        if self._time.value == self._slider_s:  # Otherwise the user has just moved it.
            self._slider_s = _seconds(frame)
            _set(self._time, self._slider_s)
        if scene.runs:
            plots = charts.joint_plots(scene, self._joint.value, frame, CHART_WIDTH, PLOT_HEIGHT)
            self._timeline.content = _block(charts.timeline(scene, frame, CHART_WIDTH).svg())
            self._plots.content = _block("".join(plot.svg() for plot in plots))
            self._events.content = _events_html(scene, frame)

    @property
    def _frame(self) -> int:
        return math.floor(self._playhead)

    def _neighbouring_event(self, scene: Scene, step: str) -> int:
        """Return the frame of the next or the previous event, or the present one if it has none."""
        frame, frames = self._frame, [timed.frame for timed in scene.events()]
        if step == NEXT_EVENT:
            return min((other for other in frames if other > frame), default=frame)
        return max((other for other in frames if other < frame), default=frame)


def _set(control: Any, value: object) -> None:
    """Set a control's value, which viser allows but mypy takes for read-only."""
    control.value = value


def _seconds(frame: int) -> float:
    return frame / RATE_HZ


def _block(content: str) -> str:
    return f'<div style="margin: 0 10px 6px; font-size: 14px">{content}</div>'


def _status_html(scene: Scene | None, frame: int, notice: str) -> str:
    lines = []
    if notice:
        style = f"padding: 6px 10px; border-radius: 4px; background: {RED}; color: white"
        lines.append(f'<div role="alert" style="{style}">{html_text(notice)}</div>')
    if scene is None:
        return _block("".join(lines))
    if not scene.runs:
        lines.append(f"<b>{html_text(scene.title)}</b>")
    for run, colour in zip(scene.runs, RUN_COLOURS, strict=False):
        status = labels.run_status(scene, run, frame)
        badge = f"padding: 1px 8px; border-radius: 9px; background: {status.mode_colour}"
        lines.append(
            '<div role="status" style="margin: 4px 0; overflow-wrap: anywhere">'
            f'<b style="color: {colour}">{html_text(run.name)}</b> · '
            f"<b>{html_text(status.mapping)}</b> · "
            f'<span style="{badge}">{html_text(status.mode)}</span> '
            f'<span style="color: {RED}">{status.note}</span></div>'
        )
    if any(run.history.references for run in scene.runs):
        lines.append(f'<small style="color: {FAINT}">The blue figure is the reference.</small>')
    return _block("".join(lines))


def _events_html(scene: Scene, frame: int) -> str:
    """Return a table of the events around a frame, in which those still to come are faint."""
    events = scene.events()
    passed = bisect_right(events, frame, key=lambda timed: timed.frame)
    first = max(min(passed + 1, len(events)) - LISTED_EVENTS, 0)
    rows = [_event_row(scene, timed, frame) for timed in events[first : first + LISTED_EVENTS]]
    return _block(
        f'<table aria-label="Events" style="font: 13px/1.3 sans-serif">{"".join(rows)}</table>'
    )


def _event_row(scene: Scene, timed: TimedEvent, frame: int) -> str:
    cells = [("text-align: right; white-space: nowrap", labels.time_text(timed.frame))]
    if len(scene.runs) > 1:
        name = labels.one_line(scene.runs[timed.run].name, 16)
        cells.append((f"color: {RUN_COLOURS[timed.run]}; font-weight: bold", name))
    style = f"color: {labels.event_colour(timed.event)}; overflow-wrap: anywhere"
    cells.append((style, labels.event_text(timed.event)))
    row = "".join(
        f'<td style="padding: 0 8px 0 0; vertical-align: top; {style}">{html_text(text)}</td>'
        for style, text in cells
    )
    return f'<tr style="opacity: {1 if timed.frame <= frame else 0.45}">{row}</tr>'
