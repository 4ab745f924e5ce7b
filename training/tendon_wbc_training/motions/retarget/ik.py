"""Whole-body inverse kinematics on mink, frame by frame, within every limit of the robot."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import mink
import mujoco
import numpy as np
from scipy.ndimage import maximum_filter1d

from tendon_wbc.errors import InputError
from tendon_wbc.math import rotation
from tendon_wbc.signals import RATE_HZ, Array
from tendon_wbc_training.motions.retarget.body import smoothed
from tendon_wbc_training.motions.retarget.figure import HIPS, Figure
from tendon_wbc_training.motions.retarget.limits import Clearance, Floor, Shoulders, Travel
from tendon_wbc_training.motions.retarget.stance import spans
from tendon_wbc_training.motions.trajectory import Trajectory, normalised

PASSES, MOST_PASSES, SMALL_STEP = 3, 10, 0.04
"""A frame takes linear steps until one is small or it has had its passes; more if parts overlap."""
SETTLING_PASSES, SETTLED_STEP, SETTLING_SPEED = 80, 0.001, 0.5
"""The same for the first frame, which starts from the default pose."""
RUN_UP_FRAMES = 4
DAMPING = 0.01
JERK, BLURS, HELD_COST = 450.0, (2.0, 3.0, 4.0), 3.0
"""The acceleration, in rad/s², that calls for solving again; the frames over which each further
attempt smooths; and its posture's cost for each of those."""
BRISK_JERK = 560.0
"""The same for motion with landings and take-offs, whose timing smoothing would spoil."""
# Costs are for each metre and each radian. A limb's direction costs 1 for each radian.
HIPS_COST, PELVIS_COST, CHEST_COST, COM_COST, POSTURE_COST = 50.0, 0.6, 1.5, 60.0, 0.07
HEIGHT_COST = 40.0
"""The cost of the hips' height, where the centre of mass decides their place over the floor."""
INERTIA_COST, COASTING = 0.4, 0.8
"""Joints would rather keep that share of their speed, which rounds off snaps and flips."""
SWING_COST, PLANTED_COST = np.array([6.0, 0.5]), np.array([300.0, 60.0])


@dataclass(frozen=True)
class Targets:
    """Arrays over frames at 50 Hz. Orientations are the identity in the default pose."""

    hips: Array
    pelvis_quat: Array
    chest_quat: Array
    foot_pos: Array
    foot_quat: Array
    grip: Array
    """(frames, 2): 1 where a foot is planted, falling to 0 in its swing."""
    directions: Array
    posture: Array
    """Joint angles, for whatever the rest leaves open."""
    com: Array | None = None
    """If given, it and not the hips decides where the body is over the floor."""

    @classmethod
    def standing(cls, figure: Figure, frames: int) -> "Targets":
        """Return targets that hold the default pose for that many frames."""
        return cls(
            hips=np.tile(figure.hips, (frames, 1)),
            pelvis_quat=np.tile(rotation.IDENTITY, (frames, 1)),
            chest_quat=np.tile(rotation.IDENTITY, (frames, 1)),
            foot_pos=np.tile(figure.foot_pos, (frames, 1, 1)),
            foot_quat=np.tile(rotation.IDENTITY, (frames, 2, 1)),
            grip=np.ones((frames, 2)),
            directions=np.tile(figure.directions, (frames, 1, 1, 1)),
            posture=np.tile(figure.robot.default_pos, (frames, 1)),
        )

    def with_run_up(self, frames: int) -> "Targets":
        """Return these targets after that many more frames, at the first frame's velocity."""

        def extended(values: Array) -> Array:
            before = np.multiply.outer(np.arange(-frames, 0), values[1] - values[0])
            return np.concatenate([values[0] + before, values])

        return Targets(
            hips=extended(self.hips),
            pelvis_quat=normalised(extended(self.pelvis_quat)),
            chest_quat=normalised(extended(self.chest_quat)),
            foot_pos=extended(self.foot_pos),
            foot_quat=normalised(extended(self.foot_quat)),
            grip=np.pad(self.grip, [(frames, 0), (0, 0)], mode="edge"),
            directions=normalised(extended(self.directions)),
            posture=extended(self.posture),
            com=None if self.com is None else extended(self.com),
        )


class _Directions(mink.Task):
    """Each limb segment points its target's way."""

    def __init__(self, figure: Figure, leg_cost: float) -> None:
        super().__init__(cost=np.repeat([leg_cost, 1.0], 12))
        self._limbs, self._lengths = figure.limbs, figure.lengths[..., None]
        self._jacobians = np.zeros((4, 3, 3, figure.model.nv))
        self._rows = list(zip(self._jacobians.reshape(12, 3, -1), self._limbs.flat, strict=True))
        self.target = figure.directions

    def compute_error(self, configuration: mink.Configuration) -> Array:
        points = configuration.data.xpos[self._limbs]
        return ((points[:, 1:] - points[:, :-1]) / self._lengths - self.target).ravel()

    def compute_jacobian(self, configuration: mink.Configuration) -> Array:
        for jacobian, body in self._rows:
            mujoco.mj_jacBody(configuration.model, configuration.data, jacobian, None, body)
        along = self._jacobians[:, 1:] - self._jacobians[:, :-1]
        return (along / self._lengths[..., None]).reshape(24, -1)


class _Goals(NamedTuple):
    """What every attempt at a clip shares: the links' poses, and the feet's costs, by frame."""

    poses: Array
    costs: Array
    shoulders: Shoulders


def _goals(figure: Figure, targets: Targets) -> _Goals:
    quats = np.concatenate([targets.chest_quat[:, None], targets.foot_quat], axis=1)
    poses = np.zeros((len(quats), 4, 7))
    poses[:, 0] = np.c_[targets.pelvis_quat, targets.hips]
    poses[:, 1:, :4] = rotation.multiply(quats, figure.rest_quat)
    poses[:, 2:, 4:] = targets.foot_pos
    costs = SWING_COST * (PLANTED_COST / SWING_COST) ** targets.grip[..., None]
    shoulders = Shoulders(figure, targets.chest_quat, targets.directions)
    return _Goals(poses, np.repeat(costs, 3, axis=-1), shoulders)


class Solver:
    def __init__(self, figure: Figure) -> None:
        self.figure = figure
        self._travel = Travel(figure)
        self._clearance, floor = Clearance(figure), Floor(figure)
        self._limits = [self._travel, self._clearance, floor]
        self._lenient = [self._travel, Clearance(figure, push=0.0), floor]

    def solve_in_motion(self, targets: Targets) -> Trajectory:
        """Return the motion that follows targets which may already be moving in their first frame.

        The solver starts at rest, so it is given a run-up, which is then cut off.
        """
        motion = self.solve(targets.with_run_up(RUN_UP_FRAMES), BRISK_JERK)
        kept = slice(RUN_UP_FRAMES, None)
        return Trajectory(
            RATE_HZ, motion.root_pos_w[kept], motion.root_quat_w[kept], motion.joint_pos[kept]
        )

    def solve(self, targets: Targets, jerk: float = JERK) -> Trajectory:
        """A frame cannot see a limit coming. Wherever that made a joint jerk, the motion is solved
        again, held close to the last answer with its jerks rounded off.
        """
        joints, count = self.figure.joints, len(targets.hips)
        solved = np.tile(self.figure.standing, (count, 1))
        solved[0, :3] += targets.hips[0] - self.figure.hips
        solved[0, 3:7] = targets.pelvis_quat[0]
        goals = _goals(self.figure, targets)
        self._follow(targets, goals, POSTURE_COST, solved, range(count))

        for blur in BLURS:
            angles = solved[:, joints]
            jerks = np.abs(np.diff(angles, 2, axis=0)).max(axis=1) * RATE_HZ**2 > jerk
            if not jerks.any():
                break
            near = smoothed(maximum_filter1d(np.pad(jerks, 1).astype(float), 9), 1.5)[:, None]
            rounded = replace(targets, posture=angles + near * (smoothed(angles, blur) - angles))
            for span in spans(maximum_filter1d(near[:, 0], 9) > 0.0):
                self._follow(rounded, goals, HELD_COST * blur, solved, range(count)[span])
        return Trajectory(RATE_HZ, solved[:, :3], solved[:, 3:7], solved[:, joints])

    def _follow(
        self, targets: Targets, goals: _Goals, posture_cost: float, solved: Array, frames: range
    ) -> None:
        """Fills these rows of `solved`, going on from the row before."""
        figure, model, joints = self.figure, self.figure.model, self.figure.joints
        balanced = targets.com is not None
        hips_cost = [0.0, 0.0, HEIGHT_COST] if balanced else HIPS_COST
        links = [
            mink.FrameTask(HIPS, "site", hips_cost, PELVIS_COST),
            mink.FrameTask(figure.anchor, "body", 0.0, CHEST_COST),
            *(mink.FrameTask(foot, "body", 1.0, 1.0) for foot in figure.feet),
        ]
        directions = _Directions(figure, leg_cost=0.0 if balanced else 1.0)
        # The pulls towards the posture and towards coasting add up to one, towards a point between.
        posture = mink.PostureTask(model, np.hypot(posture_cost, INERTIA_COST))
        posture_share = posture_cost**2 / (posture_cost**2 + INERTIA_COST**2)
        com = mink.ComTask([COM_COST, COM_COST, 0.0])
        tasks = [*links, directions, posture, *([com] if balanced else [])]
        poses, costs, shoulders = goals
        limits = [*self._limits, shoulders]

        configuration = mink.Configuration(model, solved[max(frames.start - 1, 0)])
        for frame in frames:
            if targets.com is not None:
                com.set_target(targets.com[frame])
                # mink's costs are along the link's own axes, which tilt. So follow the hips about.
                poses[frame, 0, 4:6] = configuration.data.site(HIPS).xpos[:2]
            for task, pose in zip(links, poses[frame], strict=True):
                task.set_target(mink.SE3(wxyz_xyz=pose))
            links[2].cost, links[3].cost = costs[frame]
            directions.target, shoulders.frame = targets.directions[frame], frame
            for index in range(MOST_PASSES if frame else SETTLING_PASSES):
                if not (frame and index):
                    last = configuration.q
                    aim = last + COASTING * (last - solved[frame - 2]) * (frame > 1)
                    aim[joints] += posture_share * (targets.posture[frame] - aim[joints])
                    posture.set_target(aim)
                    self._travel.start_from(last, 1.0 if frame else SETTLING_SPEED)
                step = self._step(configuration, tasks, limits, frame)
                configuration.integrate_inplace(step, 1.0)
                small = np.abs(step).max() < (SMALL_STEP if frame else SETTLED_STEP)
                enough = small or (frame and index + 1 >= PASSES)
                if enough and not self._clearance.is_broken(configuration):
                    break
            solved[frame] = configuration.q

    def _step(
        self,
        configuration: mink.Configuration,
        tasks: Sequence[mink.Task],
        limits: Sequence[mink.Limit],
        frame: int,
    ) -> Array:
        """Limits that push a joint back can ask more than its speed allows. Then they only hold."""
        for attempt in (limits, self._lenient):
            with suppress(mink.NoSolutionFound):
                return mink.solve_ik(configuration, tasks, 1.0, "daqp", DAMPING, limits=attempt)
        raise InputError(f"frame {frame}: the robot has no pose near it")
