"""The jitter buffer of a live reference: it checks each frame, and resamples them to the ticks.

A pose here is a row (6 + joints,): the root as the six numbers of `poses`, and then the joints.
Time on the robot is counted in ticks, not read from a clock, so a replay gives the same poses.
"""

import math
from bisect import bisect_left
from collections import deque

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.math import rotation
from tendon_wbc.motion import clip, poses
from tendon_wbc.motion.poses import HEADING, XYZ, Z
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import PERIOD_S, Array, StreamSample, ticks

ROOT, JOINTS = slice(0, 6), slice(6, None)

BUFFER_S = 0.05
"""How far `pose` stays behind the frames that arrive soonest, so that later ones are in time."""
SILENT_S = 0.25
"""A stream is lost once its newest frame is this much older than it should be."""
SETTLING_TICKS = ticks(0.3)
"""After any problem, a stream must be sound for this long before it can be followed."""
CLOCK_JUMP_S = 0.5
DELAY_WINDOW_TICKS = ticks(2.0)
"""The sender's clock is related to ours by the least delay of any frame within this time."""
CLOCK_GAIN = 0.1
"""The share of its error that the playback time makes up in one tick."""
MAX_CLOCK_CORRECTION_S = 0.1 * PERIOD_S
VELOCITY_SPAN_S = 0.03
"""While frames are late, the pose goes on at its mean velocity over this time."""
COAST_S = 0.1
"""The time constant with which that velocity dies away, except the root's along the floor."""
MAX_FRAMES = 512

# Between two frames, a change counts as a jump if it exceeds a margin plus a speed times the time.
JOINT_MARGIN_RAD = 0.3
ROOT_MARGIN_M, ROOT_SPEED_M_S = 0.1, 8.0
ROOT_MARGIN_RAD, ROOT_SPEED_RAD_S = 0.3, 15.0

# Following can begin only from a pose that is this upright, and this near to the floor.
MAX_STARTING_TILT_RAD = 0.8
MAX_STARTING_GAP_M = 0.15


class StreamBuffer:
    """Holds a stream's recent frames in the order of their stamps.

    Any problem empties it. `problem` then names the cause until the stream has settled again.
    """

    def __init__(self, kinematics: Kinematics) -> None:
        self._kinematics, self._robot = kinematics, kinematics.robot
        self._tick = self._sound_ticks = 0
        self._time_s = 0.0
        """The playback time, on the scale of `_times`."""
        self.problem: str | None = None
        self._topic = "joint_command" if self._robot.is_fixed else "reference_stream"
        self._no_stream = f"no frame has come on {self._topic}"
        self._restart(self._no_stream)

    @property
    def age_s(self) -> float:
        """How much older the newest frame is than one that came without delay, or NaN if none."""
        return self._sender_time_s() - self._times[-1] if self._delays else math.nan

    def add(self, sample: StreamSample) -> None:
        """Take in a frame. It may come out of order, or twice."""
        if problem := sample.problem or self._value_problem(sample):
            self._restart(problem)
            return
        quat_w = sample.root_quat_w / np.linalg.norm(sample.root_quat_w)
        pose = np.concatenate([poses.from_quaternions(sample.root_pos_w, quat_w), sample.joint_pos])
        if self._times and (problem := self._insert(sample, pose)):
            self._restart(problem)
        if not self._times:
            self._origin_ns, self._sender = sample.stamp_ns, sample.sender
            self._times.append(0.0)
            self._poses.append(pose)
            self._has_newer_frame = True

    def advance(self, tick: int) -> None:
        """Move the playback time on to this tick, once its frames have been added."""
        elapsed_ticks, self._tick = tick - self._tick, tick
        if not self._times:
            return
        is_first = not self._delays
        if self._has_newer_frame:
            self._delays.append(tick * PERIOD_S - self._times[-1])
            self._has_newer_frame = self._has_repeated_stamp = False
        due_s = self._sender_time_s() - BUFFER_S
        self._time_s = due_s if is_first else self._time_s + elapsed_ticks * PERIOD_S
        error_s = due_s - self._time_s
        limit_s = MAX_CLOCK_CORRECTION_S
        self._time_s += min(max(CLOCK_GAIN * error_s, -limit_s), limit_s)

        if self.age_s > SILENT_S and self._has_repeated_stamp:
            self._restart("the stream's stamps do not advance; stamp each frame with its time")
        elif self.age_s > SILENT_S:
            self._restart(f"the stream fell silent, or over {SILENT_S:g} s behind")
        elif abs(error_s) > CLOCK_JUMP_S or len(self._times) > MAX_FRAMES:
            self._restart("the stream comes faster than its stamps can be played")
        else:
            self._sound_ticks += 1
            if self._sound_ticks > SETTLING_TICKS and self._times[-1] > 0.0:
                self.problem = None
            elif self.problem == self._no_stream:
                self.problem = "the stream has only just begun"
            old = bisect_left(self._times, self._time_s - CLOCK_JUMP_S) - 1
            del self._times[: max(old, 0)], self._poses[: max(old, 0)]

    def pose(self, ticks_ago: int = 0) -> Array:
        """Return the pose at the playback time. Its heading is continuous, and is not wrapped."""
        time_s = self._time_s - ticks_ago * PERIOD_S
        newest_s, newest = self._times[-1], self._poses[-1]
        if time_s <= newest_s:
            return self._interpolated(time_s)
        if self._robot.is_fixed:  # It needs no momentum for balance, so it never passes a target.
            return newest
        velocity = (newest - self._interpolated(newest_s - VELOCITY_SPAN_S)) / VELOCITY_SPAN_S
        late_s = time_s - newest_s
        travel_s = np.full(len(newest), -COAST_S * math.expm1(-late_s / COAST_S))
        travel_s[poses.XY] = late_s
        return newest + travel_s * velocity

    def starting_pose_problem(self) -> str | None:
        """Return what is wrong with the present pose as the first to follow, or None.

        This catches a sender's mistakes with units, axes and the order of a quaternion.
        """
        pose = self.pose()
        quat_w = poses.quaternions(pose[ROOT])
        try:
            clip.require_within_limits(pose[None, JOINTS], self._robot, "the stream")
        except InputError as error:
            return str(error).replace("frame 0", "it")
        if (tilt := float(rotation.tilt(quat_w))) > MAX_STARTING_TILT_RAD:
            return (
                f"the stream's root leans by {math.degrees(tilt):.0f}°; stand upright, and check "
                "that z is up and that the quaternion's parts are in the right fields"
            )
        gap_m = pose[Z] - self._kinematics.resting_height(quat_w, pose[JOINTS])
        if abs(gap_m) > MAX_STARTING_GAP_M:
            return (
                f"the stream's feet are {abs(gap_m):.2f} m {'above' if gap_m > 0 else 'below'} the "
                "floor; send the robot's root in metres, with the floor at z = 0"
            )
        return None

    def _restart(self, problem: str) -> None:
        self.problem = problem
        self._times: list[float] = []
        """Each frame's stamp, in seconds after `_origin_ns`."""
        self._poses: list[Array] = []
        self._delays: deque[float] = deque(maxlen=DELAY_WINDOW_TICKS)
        self._origin_ns = self._sender = self._sound_ticks = 0
        self._has_newer_frame = self._has_repeated_stamp = False

    def _sender_time_s(self) -> float:
        """Return the stamp of a frame that would arrive at this tick with the least delay."""
        return self._tick * PERIOD_S - min(self._delays)

    def _interpolated(self, time_s: float) -> Array:
        after = bisect_left(self._times, time_s)
        if after == 0:
            return self._poses[0]
        start_s, end_s = self._times[after - 1 : after + 1]
        start, end = self._poses[after - 1 : after + 1]
        return start + (time_s - start_s) / (end_s - start_s) * (end - start)

    def _value_problem(self, sample: StreamSample) -> str | None:
        finite = np.isfinite(sample.joint_pos)
        if not finite.all():
            return f"the stream's {self._robot.joints[finite.argmin()]} is not a finite number"
        if not np.isfinite(sample.root_pos_w).all():
            return "the stream's root position is not a finite number"
        if not abs(math.hypot(*sample.root_quat_w.tolist()) - 1.0) < 0.1:
            return "the stream's root orientation is not a quaternion of length 1"
        return None

    def _insert(self, sample: StreamSample, pose: Array) -> str | None:
        """Put a frame among the others, or return why it does not belong with them."""
        if sample.sender != self._sender:
            return f"a second sender is on {self._topic}"
        time_s = (sample.stamp_ns - self._origin_ns) * 1e-9
        if abs(time_s - self._times[-1]) > CLOCK_JUMP_S:
            return f"the stream's stamps jumped by {time_s - self._times[-1]:.3g} s"
        index = bisect_left(self._times, time_s)
        neighbour = min(index, len(self._times) - 1)
        if self._times[neighbour] == time_s:
            self._has_repeated_stamp = True
            return None
        other = self._poses[neighbour]
        pose[HEADING] = other[HEADING] + poses.wrapped(pose[HEADING] - other[HEADING])
        if jump := self._jump(pose - other, abs(time_s - self._times[neighbour])):
            return jump
        self._has_newer_frame |= index == len(self._times)
        self._times.insert(index, time_s)
        self._poses.insert(index, pose)
        return None

    def _jump(self, change: Array, span_s: float) -> str | None:
        """Return what has changed too much between two frames, or None."""
        joint_change = abs(change[JOINTS])
        excess = joint_change - self._robot.speed * span_s
        if excess[joint := excess.argmax()] > JOINT_MARGIN_RAD:
            name = self._robot.joints[joint]
            return f"the stream's {name} jumped by {joint_change[joint]:.2f} rad"
        root_change = change[ROOT].tolist()
        distance_m, angle = math.hypot(*root_change[XYZ]), math.hypot(*root_change[HEADING:])
        if distance_m > ROOT_MARGIN_M + ROOT_SPEED_M_S * span_s:
            return f"the stream's root jumped by {distance_m:.2f} m"
        if angle > ROOT_MARGIN_RAD + ROOT_SPEED_RAD_S * span_s:
            return f"the stream's root jumped by {math.degrees(angle):.0f}°"
        return None
