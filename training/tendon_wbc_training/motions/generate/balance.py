"""From a score to whole-body targets whose centre of mass keeps the weight on the planned foot."""

import mujoco
import numpy as np
from scipy.linalg import solve_banded
from scipy.spatial.transform import Rotation

from tendon_wbc.math import rotation
from tendon_wbc.signals import GRAVITY, PERIOD_S, Array, ticks
from tendon_wbc_training.motions.generate.score import REST_S, Score
from tendon_wbc_training.motions.retarget.body import smoothed
from tendon_wbc_training.motions.retarget.figure import Figure
from tendon_wbc_training.motions.retarget.ik import Solver, Targets
from tendon_wbc_training.motions.trajectory import Trajectory, normalised

TOE_ROLL = 0.55
"""How far a foot tips, toe down and then heel down, in rad for each leg length of its stride."""


def balanced(score: Score, solver: Solver) -> Trajectory:
    """The pendulum ignores swinging limbs, so a second solution makes up for what they do."""
    times: Array = PERIOD_S * np.arange(ticks(score.time + REST_S) + 1, dtype=np.float64)
    support = score.support.sample(times)
    first = solver.solve(_targets(score, times, support))
    missed = support - zero_moment_point(score.figure, first)
    return solver.solve(_targets(score, times, support + smoothed(missed, 1.0)))


def zero_moment_point(figure: Figure, motion: Trajectory) -> Array:
    """(frames, 2): where the floor must push for the whole robot to move like this."""
    model, data = figure.model, mujoco.MjData(figure.model)
    poses = np.tile(figure.standing, (len(motion.joint_pos), 1))
    poses[:, :7] = np.c_[motion.root_pos_w, motion.root_quat_w]
    poses[:, figure.joints] = motion.joint_pos
    padded = np.pad(poses, [(1, 1), (0, 0)], mode="edge")
    com, momentum = np.empty((2, len(poses), 3))
    for frame, pose in enumerate(poses):
        data.qpos = pose
        mujoco.mj_differentiatePos(model, data.qvel, 2 * PERIOD_S, padded[frame], padded[frame + 2])
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_comVel(model, data)
        mujoco.mj_subtreeVel(model, data)
        com[frame], momentum[frame] = data.subtree_com[0], data.subtree_angmom[0]
    acceleration = np.gradient(np.gradient(com, PERIOD_S, axis=0), PERIOD_S, axis=0)
    turning = np.gradient(momentum, PERIOD_S, axis=0) / model.body_subtreemass[0]
    tipping = com[:, 2:] * acceleration[:, :2] + np.c_[turning[:, 1], -turning[:, 0]]
    return com[:, :2] - tipping / (GRAVITY + acceleration[:, 2:])


def _targets(score: Score, times: Array, support: Array) -> Targets:
    figure = score.figure
    feet, heading, pitch = _feet(score, times)
    foot_quat = _euler(heading, pitch, np.zeros_like(pitch))
    feet[..., 2] -= np.minimum(figure.sole_height(feet, foot_quat), 0.0)

    crouch = smoothed(score.crouch.sample(times), 3.0)
    com = np.c_[pendulum(support, figure.com[2] - crouch), np.zeros(len(times))]
    facing = smoothed(heading.mean(axis=1), 8.0)
    roll, lean, twist = smoothed(score.torso.sample(times), 3.0).T
    chest_quat = _euler(facing + twist, lean, roll)
    pelvis_quat = _euler(facing + score.hips_twist.sample(times), lean, np.zeros_like(lean))
    hips = com + np.outer(figure.hips[2] - crouch, -rotation.DOWN)
    # Leaning forward puts the hips behind the centre of mass.
    hips[:, :2] -= (figure.com[2] - figure.hips[2]) * rotation.matrix(pelvis_quat)[:, :2, 2]

    directions = np.tile(figure.directions, (len(times), 1, 1, 1))
    arms = smoothed(np.stack([arm.sample(times) for arm in score.arms], axis=1), 3.0)
    directions[:, 2:] = rotation.rotate(chest_quat[:, None, None], normalised(arms))
    grip = np.ones((len(times), 2))  # A planned foot is followed as closely in the air.
    hips, feet = figure.within_reach(hips, pelvis_quat, feet, foot_quat, grip)
    return Targets(
        hips=hips,
        pelvis_quat=pelvis_quat,
        chest_quat=chest_quat,
        foot_pos=feet,
        foot_quat=foot_quat,
        grip=grip,
        directions=directions,
        posture=score.posture.sample(times),
        com=com,
    )


def pendulum(support: Array, height: Array) -> Array:
    """The linear inverted pendulum, c − (h / g) c̈ = support, from and to standing over it."""
    stiff = height / (GRAVITY * PERIOD_S**2)
    stiff[[0, -1]] = 0.0
    bands = np.array([-np.roll(stiff, 1), 1.0 + 2.0 * stiff, -np.roll(stiff, -1)])
    return solve_banded((1, 1), bands, support)


def _feet(score: Score, times: Array) -> tuple[Array, Array, Array]:
    """Positions (frames, 2, 3), headings and pitches. Feet leave and land at no speed."""
    pos = np.tile(score.figure.foot_pos, (len(times), 1, 1))
    heading, pitch = np.zeros((2, len(times), 2))
    for swing in score.swings:
        x = ((times - swing.begin) / (swing.end - swing.begin)).clip(0.0, 1.0)
        along = x**3 * (10.0 - 15.0 * x + 6.0 * x**2)
        arch = np.sin(np.pi * x) ** 2
        stride, facing = swing.goal - swing.start, rotation.about_z(swing.start[2])
        travel = np.r_[stride[:2], 0.0]
        pos[:, swing.side] += np.outer(along, travel)
        pos[:, swing.side] += np.outer(arch, rotation.rotate(facing, swing.peak))
        heading[:, swing.side] += along * stride[2]
        forward = rotation.unrotate(facing, travel)[0] / score.figure.leg_length
        pitch[:, swing.side] += TOE_ROLL * forward * np.sin(2.0 * np.pi * x) * np.sin(np.pi * x)
    return pos, heading, pitch


def _euler(yaw: Array, pitch: Array, roll: Array) -> Array:
    angles = np.stack([yaw, pitch, roll], axis=-1)
    quat = Rotation.from_euler("ZYX", angles.reshape(-1, 3)).as_quat(scalar_first=True)
    return quat.reshape(*yaw.shape, 4)
