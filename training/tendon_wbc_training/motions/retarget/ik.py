"""Whole-body inverse kinematics on mink, frame by frame, within every limit of the robot."""

from collections.abc import Sequence
from contextlib import suppress

import mink
import numpy as np
from scipy.ndimage import maximum_filter1d

from tendon_wbc.errors import InputError
from tendon_wbc.signals import RATE_HZ, Array
from tendon_wbc_training.motions.retarget.ik_targets import IkTargets
from tendon_wbc_training.motions.retarget.ik_tasks import IkTasks
from tendon_wbc_training.motions.retarget.limits import (
    FloorLimit,
    JointTravelLimit,
    SelfCollisionLimit,
    ShoulderRollLimit,
)
from tendon_wbc_training.motions.retarget.proportions import RobotProportions
from tendon_wbc_training.motions.retarget.smoothing import smoothed, true_spans
from tendon_wbc_training.motions.trajectory import RobotTrajectory

STEPS = 3
SMALL_STEP = 0.04
"""A frame takes `STEPS` linear steps, or fewer once a step's largest change is below this."""
MAX_STEPS = 10
"""While parts of the robot overlap, a frame takes up to this many."""
SETTLING_STEPS = 80
SETTLED_STEP = 0.001
"""The first frame starts from the default pose, so it steps until a step is as small as this."""
SETTLING_SPEED = 0.5
"""The share of the joints' top speed that each of those steps may use."""
RUN_UP_FRAMES = 4
DAMPING = 0.01
"""The Levenberg-Marquardt damping of mink's solver."""
COASTING = 0.8
"""Joints are pulled towards keeping this share of their speed, which rounds off snaps and flips."""

MAX_ACCELERATION = 450.0
"""The joint acceleration, in rad/s², above which a span of frames is solved again."""
MAX_DYNAMIC_ACCELERATION = 560.0
"""The limit for motion with landings and take-offs, since smoothing would spoil their timing."""
RETRY_SMOOTHING_FRAMES = (2.0, 3.0, 4.0)
"""The deviation, in frames, of the Gaussian that smooths the solution before each retry."""
POSTURE_COST = 0.07
RETRY_POSTURE_COST = 3.0
"""The posture's cost in a retry is this times that retry's `RETRY_SMOOTHING_FRAMES`."""


class IkSolver:
    """Finds the root poses and joint angles that follow `IkTargets`."""

    def __init__(self, proportions: RobotProportions) -> None:
        self.proportions = proportions
        self._travel = JointTravelLimit(proportions)
        self._self_collision = SelfCollisionLimit(proportions)
        floor = FloorLimit(proportions)
        self._limits = [self._travel, self._self_collision, floor]
        self._lenient_limits = [self._travel, SelfCollisionLimit(proportions, push_m=0.0), floor]

    def solve_with_run_up(self, targets: IkTargets) -> RobotTrajectory:
        """Return the trajectory for dynamic targets, which may be moving in their first frame.

        The solver starts at rest, so it is given a run-up, which is then cut off.
        """
        trajectory = self.solve(targets.with_run_up(RUN_UP_FRAMES), MAX_DYNAMIC_ACCELERATION)
        return RobotTrajectory(
            RATE_HZ,
            trajectory.root_pos_w[RUN_UP_FRAMES:],
            trajectory.root_quat_w[RUN_UP_FRAMES:],
            trajectory.joint_pos[RUN_UP_FRAMES:],
        )

    def solve(
        self, targets: IkTargets, max_acceleration: float = MAX_ACCELERATION
    ) -> RobotTrajectory:
        """Return the trajectory that follows targets which start at rest.

        Frames are solved one at a time, so a joint may run into a limit at speed. Wherever one
        exceeds `max_acceleration`, those frames are solved again, held close to a smoothed copy of
        the previous solution.
        """
        proportions = self.proportions
        joints = proportions.joint_qpos_ids
        frames = range(len(targets.hips_pos))
        qpos = np.tile(proportions.standing_qpos, (len(frames), 1))
        qpos[0, :3] += targets.hips_pos[0] - proportions.hips_pos
        qpos[0, 3:7] = targets.pelvis_quat[0]
        tasks = IkTasks(proportions, targets)
        shoulders = ShoulderRollLimit(proportions, targets.chest_quat, targets.limb_directions)
        tasks.set_posture(targets.posture, POSTURE_COST)
        self._solve_frames(tasks, shoulders, qpos, frames)

        for smoothing in RETRY_SMOOTHING_FRAMES:
            joint_pos = qpos[:, joints]
            acceleration = np.abs(np.diff(joint_pos, 2, axis=0)).max(axis=1) * RATE_HZ**2
            abrupt = np.pad(acceleration > max_acceleration, 1)
            if not abrupt.any():
                break
            # The abrupt frames are widened by 4 frames each side, and their edges softened.
            blend = smoothed(maximum_filter1d(abrupt.astype(float), 9), 1.5)
            posture = joint_pos + blend[:, None] * (smoothed(joint_pos, smoothing) - joint_pos)
            tasks.set_posture(posture, RETRY_POSTURE_COST * smoothing)
            for span in true_spans(maximum_filter1d(blend, 9) > 0.0):
                self._solve_frames(tasks, shoulders, qpos, frames[span])
        return RobotTrajectory(RATE_HZ, qpos[:, :3], qpos[:, 3:7], qpos[:, joints])

    def _solve_frames(
        self, tasks: IkTasks, shoulders: ShoulderRollLimit, qpos: Array, frames: range
    ) -> None:
        """Fill these rows of `qpos` (frames, nq), going on from the row before them."""
        limits = [*self._limits, shoulders]
        configuration = mink.Configuration(self.proportions.model, qpos[max(frames.start - 1, 0)])
        for frame in frames:
            tasks.set_frame(frame, configuration)
            shoulders.frame = frame
            if frame == 0:
                self._settle(configuration, tasks, limits)
            else:
                self._advance(configuration, tasks, limits, frame, qpos[max(frame - 2, 0)])
            qpos[frame] = configuration.q

    def _settle(
        self, configuration: mink.Configuration, tasks: IkTasks, limits: Sequence[mink.Limit]
    ) -> None:
        """Bring the configuration to rest at the targets of the first frame."""
        for _ in range(SETTLING_STEPS):
            tasks.set_coasting_pose(0, configuration.q)
            self._travel.start_from(configuration.q, SETTLING_SPEED)
            step_size = self._step(configuration, tasks, limits, 0)
            if step_size < SETTLED_STEP and not self._self_collision.is_violated(configuration):
                break

    def _advance(
        self,
        configuration: mink.Configuration,
        tasks: IkTasks,
        limits: Sequence[mink.Limit],
        frame: int,
        qpos_before_last: Array,
    ) -> None:
        """Move the configuration on from the last frame to this one."""
        last_qpos = configuration.q
        tasks.set_coasting_pose(frame, last_qpos + COASTING * (last_qpos - qpos_before_last))
        self._travel.start_from(last_qpos, 1.0)
        for steps_taken in range(1, MAX_STEPS + 1):
            step_size = self._step(configuration, tasks, limits, frame)
            is_done = step_size < SMALL_STEP or steps_taken >= STEPS
            if is_done and not self._self_collision.is_violated(configuration):
                break

    def _step(
        self,
        configuration: mink.Configuration,
        tasks: IkTasks,
        limits: Sequence[mink.Limit],
        frame: int,
    ) -> float:
        """Take one linear step, and return the largest change of a coordinate.

        Limits that push a joint back can ask more than its speed allows. Then the step is solved
        with limits that only hold it.
        """
        for attempt in (limits, self._lenient_limits):
            with suppress(mink.NoSolutionFound):
                step = mink.solve_ik(
                    configuration, tasks.mink_tasks, 1.0, "daqp", DAMPING, limits=attempt
                )
                configuration.integrate_inplace(step, 1.0)
                return np.abs(step).max()
        raise InputError(
            f"frame {frame}: inverse kinematics found no pose within the robot's limits"
        )
