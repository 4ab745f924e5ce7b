"""References with their capture points, which are worked out when a motion is first met."""

import numpy as np

from tendon_wbc.names import Indices
from tendon_wbc_training.tracking.task.bodies import Bodies
from tendon_wbc_training.tracking.task.moment import Goal, capture_point
from tendon_wbc_training.tracking.task.motions import Motions


class Goals:
    def __init__(self, motions: Motions, bodies: Bodies) -> None:
        self._motions, self.bodies = motions, bodies
        self._first = np.cumsum(motions.frames) - motions.frames
        self._points = np.empty((motions.frames.sum(), 2), dtype=np.float32)
        self._met = np.zeros(len(motions.frames), dtype=bool)

    def at(self, motions: Indices, frames: Indices) -> Goal:
        for motion in set(motions[~self._met[motions]].tolist()):
            every = np.arange(self._motions.frames[motion])
            whole = self._motions.at(np.full_like(every, motion), every)
            truth = self.bodies.measure(*self.bodies.state(whole))
            self._points[self._first[motion] + every] = capture_point(self.bodies.robot, truth)
            self._met[motion] = True
        return Goal(self._motions.at(motions, frames), self._points[self._first[motions] + frames])
