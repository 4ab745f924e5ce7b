"""The timeline of modes and events, and the plots of one joint.

They are redrawn many times a second, which Matplotlib is too slow for. It only picks the numbers
on the axes.
"""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from tendon_wbc.signals import PERIOD_S, Array, ticks
from tendon_wbc.view import labels
from tendon_wbc.view.drawing import Box, Drawing, Line, Mark, Text, shortened, text_width
from tendon_wbc.view.labels import AMBER, FAINT, GREY, INK, RED, RUN_COLOURS, TARGET_COLOURS
from tendon_wbc.view.scene import Scene
from tendon_wbc.view.series import MAX_GAP_TICKS, TickSeries
from tendon_wbc.view.subjects import RunSubject

WINDOW_FRAMES = ticks(8.0)
"""How much time a plot shows, around the present frame."""
MIN_RANGE_RAD = 0.01
MAX_PLOTTED_RAD = 1e6
"""A value beyond this comes from a broken sensor. It is left out of the plot, as NaN is."""
LEFT, RIGHT, AXIS_HEIGHT, ROW_HEIGHT, LANE_HEIGHT = 50, 14, 34, 17, 28
"""The layout, in pixels."""
FONT_SIZE = 12


class Scale(NamedTuple):
    """Maps the values from `low` to `high` onto the pixels from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float

    def pixel(self, value: Any) -> Any:
        return self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start)


class Curve(NamedTuple):
    """One joint's values in one of a run's series."""

    label: str
    colour: str
    run: RunSubject
    series: TickSeries


def timeline(scene: Scene, frame: int, width: int) -> Drawing:
    """Return a lane for each run, coloured by its mode, with a mark for each event."""
    first, last = scene.first_frame, max(scene.last_frame, scene.first_frame + 1)
    x = Scale(first, last, LEFT, width - RIGHT)
    bottom = LANE_HEIGHT * len(scene.runs) + 4
    marks = _time_axis(x, 4, bottom)
    for index, run in enumerate(scene.runs):
        top = LANE_HEIGHT * index + 10
        name = shortened(run.name, LEFT - 6, FONT_SIZE, bold=True)
        marks.append(Text(LEFT - 6, top + 9, name, RUN_COLOURS[index], "end", bold=True))
        marks += _phase_marks(scene, run, x, top)
    marks += _event_marks(scene, x)
    marks.append(_playhead(x.pixel(frame), 0, bottom))
    return Drawing("Timeline", width, bottom + AXIS_HEIGHT, marks)


def joint_plots(scene: Scene, joint: str, frame: int, width: int, height: int) -> list[Drawing]:
    """Return the plot of a joint's target and position, and that of its cable's deflection."""
    angles, deflections = [], []
    for index, run in enumerate(scene.runs):
        history, colour = run.history, RUN_COLOURS[index]
        name = f"{shortened(run.name, width / 6, FONT_SIZE)} " if len(scene.runs) > 1 else ""
        angles.append(Curve(f"{name}target", TARGET_COLOURS[index], run, history.targets))
        angles.append(Curve(f"{name}position", colour, run, history.positions))
        deflections.append(Curve(f"{name}deflection", colour, run, history.deflections))
    return [
        _plot(f"{joint}: angle (rad)", scene, angles, joint, frame, width, height),
        _plot(f"{joint}: cable deflection (rad)", scene, deflections, joint, frame, width, height),
    ]


def _event_marks(scene: Scene, x: Scale) -> list[Box]:
    """Return a mark for each event. Events of one colour that fall on one pixel share theirs."""
    shared: dict[tuple[int, int, str], list[str]] = {}
    for at, index, event in scene.events():
        if at >= x.low:
            texts = shared.setdefault((round(x.pixel(at)), index, labels.event_colour(event)), [])
            texts.append(f"{labels.time_text(at)} {labels.event_text(event)}")
    marks = [
        Box(column - 1.5, LANE_HEIGHT * index + 3, 3, 9, colour, "; ".join(texts))
        for (column, index, colour), texts in shared.items()
    ]
    drawing_order = (INK, AMBER, RED)  # Faults come last, so that nothing covers them.
    return sorted(marks, key=lambda mark: drawing_order.index(mark.colour))


def _phase_marks(scene: Scene, run: RunSubject, x: Scale, top: float) -> list[Mark]:
    """Return a box for each phase, with its mode and mapping written in it if there is room."""
    marks: list[Mark] = []
    phases = run.history.phases
    ends = [*(phase.tick for phase in phases[1:]), run.last_tick]
    for phase, end in zip(phases, ends, strict=True):
        left, right = (x.pixel(scene.frame(run, run.nearest_tick(t))) for t in (phase.tick, end))
        text = f"{labels.mode_name(phase)}, {labels.source_name(phase)}"
        marks.append(Box(left, top, max(right - left - 1, 1), 18, labels.mode_colour(phase), text))
        if text_width(text, FONT_SIZE - 1) < right - left - 4:
            marks.append(Text(left + 4, top + 10, text, size=FONT_SIZE - 1))
    return marks


def _plot(
    title: str, scene: Scene, curves: list[Curve], joint: str, frame: int, width: int, height: int
) -> Drawing:
    first = min(frame - WINDOW_FRAMES // 2, scene.last_frame - WINDOW_FRAMES)
    first = max(first, scene.first_frame)
    last = first + WINDOW_FRAMES
    top, bottom = ROW_HEIGHT * (1 + len(scene.runs)) + 10, height - AXIS_HEIGHT
    x = Scale(first, last, LEFT, width - RIGHT)
    # The range covers more time than the plot does, so that it seldom changes.
    wider = [_values(scene, c, joint, first - WINDOW_FRAMES, last + WINDOW_FRAMES) for c in curves]
    y_ticks = _value_ticks(np.concatenate([values for _, values in wider]))
    y = Scale(y_ticks[0], y_ticks[-1], bottom, top)

    marks = _time_axis(x, top, bottom)
    marks.append(Text(4, 9, shortened(title, width - 8, FONT_SIZE, bold=True), bold=True))
    for value in y_ticks:
        row = y.pixel(value)
        marks.append(Line(np.array([[x.start, row], [x.end, row]]), GREY))
        marks.append(Text(LEFT - 6, row, _number(value), FAINT, "end"))
    # The legend has one row for each run.
    per_row = len(curves) // len(scene.runs)
    for index, curve in enumerate(curves):
        left = LEFT + index % per_row * (x.end - x.start) / 2
        row = 9 + ROW_HEIGHT * (1 + index // per_row)
        marks.append(Box(left, row - 1.5, 14, 3, curve.colour))
        marks.append(Text(left + 19, row, f"{curve.label} {_readout(scene, curve, joint, frame)}"))
    # Targets come first, so that no target hides a position.
    for curve in sorted(curves, key=lambda curve: curve.colour in RUN_COLOURS):
        frames, values = _values(scene, curve, joint, first, last)
        points = np.column_stack([x.pixel(frames), y.pixel(values)])
        pieces = np.split(points, np.flatnonzero(np.diff(frames) > MAX_GAP_TICKS) + 1)
        marks += [Line(piece, curve.colour, 1.5) for piece in pieces if len(piece) > 1]
    marks.append(_playhead(x.pixel(frame), top, bottom))
    return Drawing(title, width, height, marks)


def _values(
    scene: Scene, curve: Curve, joint: str, first: int, last: int
) -> tuple[NDArray[np.int64], Array]:
    """Return the frames from `first` to `last` at which a curve has a value, and those values."""
    zero_tick = scene.tick(curve.run, 0)
    curve_ticks, rows = curve.series.between(first + zero_tick, last + zero_tick)
    values = rows[:, curve.run.history.robot.joint_index(joint)]
    is_usable = np.abs(values) < MAX_PLOTTED_RAD
    return curve_ticks[is_usable] - zero_tick, values[is_usable]


def _readout(scene: Scene, curve: Curve, joint: str, frame: int) -> str:
    """Return the curve's value at this frame as text, or a dash if it has none."""
    _, values = _values(scene, curve, joint, frame - MAX_GAP_TICKS, frame)
    return f"{values[-1]:+.3f}" if len(values) else "–"


def _value_ticks(values: Array) -> list[float]:
    """Return round numbers, of which the first and the last enclose the values."""
    low, high = (values.min(), values.max()) if len(values) else (0.0, 0.0)
    margin = max(MIN_RANGE_RAD - (high - low), 0.0) / 2
    return _round_numbers(low - margin, high + margin, 5)


def _time_axis(x: Scale, top: float, bottom: float) -> list[Mark]:
    marks: list[Mark] = [Text((x.start + x.end) / 2, bottom + 25, "time (s)", FAINT, "middle")]
    for seconds in _round_numbers(x.low * PERIOD_S, x.high * PERIOD_S, 9):
        if x.start - 0.5 <= (column := x.pixel(seconds / PERIOD_S)) <= x.end + 0.5:
            marks.append(Line(np.array([[column, top], [column, bottom]]), GREY))
            marks.append(Text(column, bottom + 11, _number(seconds), FAINT, "middle"))
    return marks


def _round_numbers(low: float, high: float, max_steps: int) -> list[float]:
    locator = MaxNLocator(max_steps, steps=[1, 2, 5, 10])
    return [float(value) for value in locator.tick_values(low, high)]


def _number(value: float) -> str:
    return f"{round(value, 6) + 0.0:g}"  # Adding zero turns -0 into 0.


def _playhead(column: float, top: float, bottom: float) -> Line:
    return Line(np.array([[column, top], [column, bottom]]), INK)
