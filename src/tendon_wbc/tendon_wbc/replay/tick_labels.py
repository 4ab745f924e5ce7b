"""Says which ticks of a bag show a sound transmission, and which trajectory each belongs to."""

from bisect import bisect_right

from tendon_wbc.recording.reader import Bag
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.signals import RATE_HZ, AppliedCommand, EventKind, PlantState
from tendon_wbc.transport import topics

SUSPECT_TICKS = RATE_HZ
"""The ticks distrusted before a fault, since the supervisor detects a bad cable or encoder late."""


class TickLabels:
    """What a fit must know about each tick, whether it reads the bag or the exported CSV."""

    def __init__(self, bag: Bag) -> None:
        metadata = bag.metadata()
        run_id, settings = metadata.info.run_id, metadata.settings(Settings)
        is_fixed = metadata.description.base == "fixed"
        self._may_stand = settings.runs_policy and not (is_fixed or settings.gantry)
        self._is_simulated = metadata.origin.kind == "simulation"
        self._suspect_ticks: set[int] = set()
        label_by_start = {}
        for event in bag.read(topics.EVENTS):
            if event.run_id != run_id:
                continue
            if event.kind in (EventKind.FALLBACK, EventKind.TRIP):
                self._suspect_ticks.update(range(event.tick - SUSPECT_TICKS, event.tick))
            elif settings.excite and event.kind == EventKind.EXCITE:
                label_by_start[event.tick] = f"{settings.seed} {event.detail}"
            elif not settings.excite and event.kind == EventKind.PLAY:
                label_by_start[event.tick] = f"{run_id} {event.tick}"
        self._starts = sorted(label_by_start)
        self._labels = [str(run_id), *(label_by_start[start] for start in self._starts)]

    def is_healthy(self, state: PlantState, applied: AppliedCommand) -> bool:
        """Return whether a fresh command moved a robot that had no fault, nor was about to."""
        is_obeying = applied.mode == "active" and not applied.late
        return is_obeying and not state.fallback and state.tick not in self._suspect_ticks

    def is_standing(self, state: PlantState) -> bool:
        """Return whether the robot was on its feet. A simulated one then reports its position."""
        return self._may_stand and (len(state.sensors.root_pos_w) > 0 or not self._is_simulated)

    def trajectory(self, tick: int) -> str:
        """Return a label for the excitation trajectory or the clip that began last.

        Excitations with the same seed play the same sines. They get the same labels, so that no
        trajectory is both fitted to and held out.
        """
        return self._labels[bisect_right(self._starts, tick)]
