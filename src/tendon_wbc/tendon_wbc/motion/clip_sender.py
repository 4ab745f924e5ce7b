"""Sends a clip as a live operator's retargeter would, over a link that delays and loses frames."""

import heapq
import math
from dataclasses import dataclass

import numpy as np

from tendon_wbc.math import rotation
from tendon_wbc.motion import clip
from tendon_wbc.motion.clip import Clip
from tendon_wbc.motion.transitions import joined
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import PERIOD_S, RATE_HZ, StreamSample


@dataclass(frozen=True)
class StreamConditions:
    """How a stream is sent. Each frame is delayed by up to `jitter_s`, or lost with `loss`."""

    rate_hz: float = RATE_HZ
    jitter_s: float = 0.0
    loss: float = 0.0
    seed: int = 0


class FrameSender:
    """Repeats a motion's first pose until it is told to `play`, and its last pose afterwards.

    Times are in seconds from its first frame.
    """

    def __init__(self, robot: Robot, motion: Clip, conditions: StreamConditions) -> None:
        frames = motion.frames if len(motion) > 1 else motion[np.zeros(2, dtype=int)]
        self._root_pos_w = frames.link_pos_w[:, robot.root]
        self._root_quat_w = frames.link_quat_w[:, robot.root]
        self._joint_pos = frames.joint_pos
        self._conditions, self._random = conditions, np.random.default_rng(conditions.seed)
        self._in_flight: list[tuple[float, int]] = []
        self.duration_s = (len(self._joint_pos) - 1) * PERIOD_S
        self.start_s = math.inf
        self.frame_count = self.lost_count = 0

    def play(self, time_s: float) -> None:
        """Leave the first pose at this time."""
        self.start_s = time_s

    def next_event_s(self) -> float:
        """Return the time at which the next frame is captured or arrives."""
        captured_s = self.frame_count / self._conditions.rate_hz
        return min(captured_s, self._in_flight[0][0]) if self._in_flight else captured_s

    def arrivals(self, time_s: float) -> list[StreamSample]:
        """Return the frames that have arrived by this time, and since the last call."""
        conditions = self._conditions
        while (captured_s := self.frame_count / conditions.rate_hz) <= time_s:
            if self._random.random() < conditions.loss:
                self.lost_count += 1
            else:
                arrival_s = captured_s + self._random.uniform(0.0, conditions.jitter_s)
                heapq.heappush(self._in_flight, (arrival_s, self.frame_count))
            self.frame_count += 1
        samples = []
        while self._in_flight and self._in_flight[0][0] <= time_s:
            samples.append(self.sample(heapq.heappop(self._in_flight)[1] / conditions.rate_hz))
        return samples

    def sample(self, time_s: float) -> StreamSample:
        """Return the frame that is captured at this time."""
        position = min(max(time_s - self.start_s, 0.0), self.duration_s) / PERIOD_S
        index = min(int(position), len(self._joint_pos) - 2)
        pair, share = slice(index, index + 2), position - index
        weights = np.array([1.0 - share, share])
        first_quat_w, second_quat_w = self._root_quat_w[pair]
        turn = rotation.from_vector(share * rotation.between(first_quat_w, second_quat_w))
        return StreamSample(
            stamp_ns=round(time_s * 1e9),
            sender=0,
            root_pos_w=weights @ self._root_pos_w[pair],
            root_quat_w=rotation.multiply(turn, first_quat_w),
            joint_pos=weights @ self._joint_pos[pair],
        )


class ClipSender(FrameSender):
    """Stands until it is told to `play`, steps into the clip and out of it, and stands again."""

    def __init__(self, kinematics: Kinematics, motion: Clip, conditions: StreamConditions) -> None:
        standing = clip.standing(kinematics, kinematics.robot.default_pos)
        super().__init__(
            kinematics.robot, joined(kinematics, [standing, motion, standing]), conditions
        )
