"""The words and colours with which the page and the film describe a run."""

from typing import NamedTuple

from tendon_wbc.signals import PERIOD_S, Event, EventKind
from tendon_wbc.view.history import Phase
from tendon_wbc.view.scene import Scene
from tendon_wbc.view.series import MAX_GAP_TICKS
from tendon_wbc.view.subjects import RunSubject

INK, FAINT, GREY, RED, AMBER = "#2b303b", "#6b7280", "#e5e7eb", "#c81e1e", "#b45309"
RUN_COLOURS = ("#7b3fb5", "#00806e")
"""The colour of the first run and of the second, in labels and plots."""
TARGET_COLOURS = ("#c9abe6", "#86d0c3")
MODE_COLOURS = {"limp": GREY, "hold": "#fde9a8", "active": "#c5ebc9", "fault": "#f9b4b4"}
_EVENT_COLOURS: dict[str, str] = {
    EventKind.TRIP: RED,
    EventKind.FALLBACK: RED,
    EventKind.WARNING: AMBER,
    EventKind.STALE: AMBER,
    EventKind.STREAM_LOST: AMBER,
}
_SOURCE_NAMES = {"off": "OFF", "on": "ON"}


class RunStatus(NamedTuple):
    """A run at one frame, in words. `note` is empty unless the run has no data at that frame."""

    mapping: str
    mode: str
    mode_colour: str
    note: str


def run_status(scene: Scene, run: RunSubject, frame: int) -> RunStatus:
    tick = scene.tick(run, frame)
    phase = run.history.phase_at(tick)
    note, colour = "", GREY
    if tick > run.last_tick:
        note = f"ended at {time_text(scene.frame(run, run.last_tick))}"
    elif tick < run.first_tick:
        note = f"begins at {time_text(scene.frame(run, run.first_tick))}"
    else:
        colour = mode_colour(phase)
        recent_ticks, _ = run.history.readings.between(tick - MAX_GAP_TICKS, tick)
        if len(recent_ticks) == 0:
            note = "no sensor reading"
    source = source_name(phase)
    mapping = "Excitation" if source == "excitation" else f"Mapping {source}"
    return RunStatus(mapping, mode_name(phase), colour, note)


def source_name(phase: Phase) -> str:
    return _SOURCE_NAMES.get(phase.source, phase.source)


def mode_name(phase: Phase) -> str:
    return f"{phase.mode}, fallback" if phase.fallback else phase.mode


def mode_colour(phase: Phase) -> str:
    """Return a phase's colour. A robot that stands after a fault has the colour of `hold`."""
    mode = "hold" if phase.fallback and phase.mode == "active" else phase.mode
    return MODE_COLOURS.get(mode, GREY)


def event_colour(event: Event) -> str:
    """Return the colour of an event of any kind. Only faults and warnings stand out."""
    return _EVENT_COLOURS.get(event.kind, INK)


def event_text(event: Event) -> str:
    return f"{event.kind}: {event.detail}" if event.detail else str(event.kind)


def time_text(frame: int) -> str:
    return f"{frame * PERIOD_S:.1f} s"


def one_line(text: str, max_length: int = 300) -> str:
    """Return a user's text as one line of printable characters, shortened if need be."""
    line = "".join(c if c.isprintable() else " " for c in text[:max_length])
    return line if len(text) <= max_length else f"{line[:-1]}…"
