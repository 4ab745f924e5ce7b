"""Turns a choreography into a trajectory whose zero-moment point follows the planned support."""

import mujoco
import numpy as np
from scipy.linalg import solve_banded
from scipy.ndimage import maximum_filter1d

from tendon_wbc.math import rotation
from tendon_wbc.signals import GRAVITY, PERIOD_S, Array
from tendon_wbc_training.motions.generate.choreography import Choreography
from tendon_wbc_training.motions.generate.common import REST_S, frame_times, orientations
from tendon_wbc_training.motions.retarget.ik import IkSolver
from tendon_wbc_training.motions.retarget.ik_targets import IkTargets
from tendon_wbc_training.motions.retarget.proportions import MAX_LEG_EXTENSION, RobotProportions
from tendon_wbc_training.motions.retarget.smoothing import smoothed, time_derivative
from tendon_wbc_training.motions.trajectory import RobotTrajectory, normalised

TOE_ROLL = 0.55
"""How far a foot tips, toe down and then heel down, in rad for each leg length of its stride."""
POSE_SMOOTHING_FRAMES, HEADING_SMOOTHING_FRAMES = 3.0, 8.0
"""The smoothing of the keyframe curves, and of the heading that the body takes from the feet."""
SINKING_FRAMES = 4
"""The smoothing of the distance by which the hips sink to let a leg reach its foot."""


def solve_balanced(choreography: Choreography, solver: IkSolver) -> RobotTrajectory:
    """Return the robot's trajectory, with its zero-moment point near the planned support.

    The centre of mass is planned as an inverted pendulum, which ignores swinging limbs. So it is
    solved a second time, with the support shifted by the first solution's error.
    """
    times = frame_times(choreography.time + REST_S)
    support = choreography.support.sample(times)
    first_solution = solver.solve(_targets(choreography, times, support))
    error = support - _zero_moment_point(choreography.proportions, first_solution)
    return solver.solve(_targets(choreography, times, support + smoothed(error, 1.0)))


def _zero_moment_point(proportions: RobotProportions, trajectory: RobotTrajectory) -> Array:
    """Return where the floor must push, (frames, 2), for the whole robot to move like this."""
    model = proportions.model
    data = mujoco.MjData(model)
    qpos = proportions.qpos_of(trajectory)
    padded = np.pad(qpos, [(1, 1), (0, 0)], mode="edge")
    com = np.empty((len(qpos), 3))
    angular_momentum = np.empty((len(qpos), 3))
    for frame in range(len(qpos)):
        data.qpos = qpos[frame]
        mujoco.mj_differentiatePos(model, data.qvel, 2 * PERIOD_S, padded[frame], padded[frame + 2])
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_comVel(model, data)
        mujoco.mj_subtreeVel(model, data)
        com[frame] = data.subtree_com[0]
        angular_momentum[frame] = data.subtree_angmom[0]
    acceleration = time_derivative(time_derivative(com))
    torque_per_kg = time_derivative(angular_momentum) / model.body_subtreemass[0]
    tipping = com[:, 2:] * acceleration[:, :2] + np.c_[torque_per_kg[:, 1], -torque_per_kg[:, 0]]
    return com[:, :2] - tipping / (GRAVITY + acceleration[:, 2:])


def _targets(choreography: Choreography, times: Array, support: Array) -> IkTargets:
    """Return the choreography's targets, with a centre of mass that `support` (frames, 2) bears."""
    proportions = choreography.proportions
    foot_pos, foot_heading, foot_pitch = _foot_paths(choreography, times)
    foot_quat = orientations(foot_heading, foot_pitch)
    foot_pos[..., 2] -= np.minimum(proportions.sole_height(foot_pos, foot_quat), 0.0)

    crouch = smoothed(choreography.crouch.sample(times), POSE_SMOOTHING_FRAMES)
    com = np.c_[_pendulum_com(support, proportions.com[2] - crouch), np.zeros(len(times))]
    heading = smoothed(foot_heading.mean(axis=1), HEADING_SMOOTHING_FRAMES)
    roll, lean, twist = smoothed(choreography.torso.sample(times), POSE_SMOOTHING_FRAMES).T
    chest_quat = orientations(heading + twist, lean, roll)
    pelvis_quat = orientations(heading + choreography.hips_twist.sample(times), lean)
    hips_pos = np.c_[com[:, :2], proportions.hips_pos[2] - crouch]
    # Leaning forward puts the hips behind the centre of mass.
    com_above_hips = proportions.com[2] - proportions.hips_pos[2]
    hips_pos[:, :2] -= com_above_hips * rotation.matrix(pelvis_quat)[:, :2, 2]

    directions = np.tile(proportions.limb_directions, (len(times), 1, 1, 1))
    arms = np.stack([arm.sample(times) for arm in choreography.arms], axis=1)
    arms = smoothed(arms, POSE_SMOOTHING_FRAMES)
    directions[:, 2:] = rotation.rotate(chest_quat[:, None, None], normalised(arms))
    targets = IkTargets(
        hips_pos=hips_pos,
        pelvis_quat=pelvis_quat,
        chest_quat=chest_quat,
        foot_pos=foot_pos,
        foot_quat=foot_quat,
        # A planned foot is followed as closely in the air as on the floor.
        contact_weight=np.ones((len(times), 2)),
        limb_directions=directions,
        posture=choreography.posture.sample(times),
        com=com,
    )
    targets.hips_pos[:, 2] -= _sinking_to_reach_feet(targets, proportions)
    return targets


def _sinking_to_reach_feet(targets: IkTargets, proportions: RobotProportions) -> Array:
    """Return a smooth distance (frames,) by which the hips must sink for both legs to reach."""
    reach = MAX_LEG_EXTENSION * proportions.leg_length
    ankles = targets.foot_pos + rotation.rotate(targets.foot_quat, proportions.ankle_offsets)
    hip_offsets = rotation.rotate(targets.pelvis_quat[:, None], proportions.hip_offsets)
    legs = targets.hips_pos[:, None] + hip_offsets - ankles
    max_height = np.sqrt(np.maximum(reach**2 - (legs[..., :2] ** 2).sum(axis=-1), 0.0))
    excess = np.maximum(legs[..., 2] - max_height, 0.0).max(axis=1)
    return smoothed(maximum_filter1d(excess, 3 * SINKING_FRAMES + 1), SINKING_FRAMES)


def _pendulum_com(support: Array, height: Array) -> Array:
    """Return the path c (frames, 2) of a linear inverted pendulum: c − (h / g) c̈ = support.

    It starts and ends directly over its support.
    """
    coupling = height / (GRAVITY * PERIOD_S**2)
    coupling[[0, -1]] = 0.0
    bands = np.array([-np.roll(coupling, 1), 1.0 + 2.0 * coupling, -np.roll(coupling, -1)])
    return solve_banded((1, 1), bands, support)


def _foot_paths(choreography: Choreography, times: Array) -> tuple[Array, Array, Array]:
    """Return the feet's positions (frames, 2, 3), and their headings and pitches (frames, 2).

    Feet leave and land with no speed.
    """
    proportions = choreography.proportions
    pos = np.tile(proportions.foot_pos, (len(times), 1, 1))
    heading = np.zeros((len(times), 2))
    pitch = np.zeros((len(times), 2))
    for swing in choreography.swings:
        phase = ((times - swing.lift_s) / (swing.land_s - swing.lift_s)).clip(0.0, 1.0)
        progress = phase**3 * (10.0 - 15.0 * phase + 6.0 * phase**2)  # The path of least jerk.
        arch = np.sin(np.pi * phase) ** 2
        stride = swing.end_pose - swing.start_pose
        travel = np.r_[stride[:2], 0.0]
        start_quat = rotation.about_z(swing.start_pose[2])
        pos[:, swing.side] += np.outer(progress, travel)
        pos[:, swing.side] += np.outer(arch, rotation.rotate(start_quat, swing.peak_offset))
        heading[:, swing.side] += progress * stride[2]
        forward = rotation.unrotate(start_quat, travel)[0] / proportions.leg_length
        pitch[:, swing.side] += (
            TOE_ROLL * forward * np.sin(2.0 * np.pi * phase) * np.sin(np.pi * phase)
        )
    return pos, heading, pitch
