"""Turns the poses of a stream into the reference's frames."""

import numpy as np

from tendon_wbc.math import rotation
from tendon_wbc.motion import poses
from tendon_wbc.motion.clip import FIELDS, Clip, RobotPose, frame_between
from tendon_wbc.motion.poses import HEADING, XY, XYZ
from tendon_wbc.motion.stream_buffer import JOINTS, ROOT, StreamBuffer
from tendon_wbc.motion.tracks import BLEND_JOINT_SPEED_RAD_S, PlacedClip, ease
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import PERIOD_S, Array, Frame, ticks

MIN_BLEND_S = 1.0
MAX_BLEND_S = 2.5

_TWO_TICKS_S = np.array([2.0 * PERIOD_S])


class FollowedStream:
    """The reference while a stream is followed. It starts from standing, and blends in.

    The root's place and heading follow only the stream's changes, so the sender may be anywhere and
    face any way. Joints are held to their limits and speeds. Velocities are central differences, as
    a clip's are, so each frame is one tick behind the buffer's pose.
    """

    def __init__(
        self, kinematics: Kinematics, stream: StreamBuffer, standing: Frame, tick: int
    ) -> None:
        """`standing` is the reference at this tick, which is the first to be asked for."""
        self._kinematics, self._robot, self._stream = kinematics, kinematics.robot, stream
        root = self._robot.root
        root_pose = poses.from_quaternions(standing.link_pos_w[root], standing.link_quat_w[root])
        self._standing = self._pose = np.concatenate([root_pose, standing.joint_pos])
        self._streamed = stream.pose(ticks_ago=1)
        travel = abs(self._streamed - self._standing)[JOINTS].max()
        blend_s = min(max(travel / BLEND_JOINT_SPEED_RAD_S, MIN_BLEND_S), MAX_BLEND_S)
        self._start, self._blend_ticks = tick, ticks(blend_s)
        self._tick, self._prepared = self._last = tick - 1, standing
        self._before = self._present = self._next = RobotPose.of(standing)

    @property
    def is_blended_in(self) -> bool:
        return self._tick >= self._start + self._blend_ticks

    def frame(self, tick: int) -> Frame:
        """Return the frame of the tick to which the buffer has just been advanced."""
        if self._tick < tick:
            self.prepare(tick)
        self._last = tick, self._prepared
        return self._prepared

    def prepare(self, tick: int) -> None:
        """Work out that frame before it is asked for."""
        while self._tick < tick:
            self._tick += 1
            self._pose = self._next_pose(self._stream.pose(ticks_ago=tick - self._tick))
            joint_pos = self._pose[JOINTS]
            root_quat_w = poses.quaternions(self._pose[ROOT])
            links = self._kinematics.links(self._pose[XYZ], root_quat_w, joint_pos)
            self._before, self._present = self._present, self._next
            self._next = RobotPose(joint_pos, *links)
        self._prepared = frame_between(self._before, self._present, self._next, _TWO_TICKS_S)

    def last_frame(self) -> PlacedClip:
        """Return the last frame as a clip in its present place, for a transition to start from."""
        (tick, frame), anchor = self._last, self._robot.anchor
        clip = Clip("stream", Frame(*(getattr(frame, name)[None] for name in FIELDS)))
        heading = float(rotation.heading(frame.link_quat_w[anchor]))
        return PlacedClip(clip, tick, anchor, heading, frame.link_pos_w[anchor])

    def _next_pose(self, streamed: Array) -> Array:
        last, change = self._pose, streamed - self._streamed
        weight = float(ease((self._tick - self._start) / self._blend_ticks))
        pose = self._standing + weight * (streamed - self._standing)
        turn = last[HEADING] - self._streamed[HEADING]
        pose[XY] = last[XY] + weight * poses.turned(change[XY], turn)
        pose[HEADING] = last[HEADING] + weight * change[HEADING]
        self._streamed = streamed

        low, high = self._robot.limits
        max_step = self._robot.speed * PERIOD_S
        step = np.minimum(np.maximum(pose[JOINTS], low), high) - last[JOINTS]
        pose[JOINTS] = last[JOINTS] + np.minimum(np.maximum(step, -max_step), max_step)
        return pose
