"""Retargeted motion must be what the floor's forces can produce. The sources here are not."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import nnls

from clip_dynamics import centres_of_mass
from tendon_wbc.math import rotation
from tendon_wbc_training.motions.convert import MotionConverter
from tendon_wbc_training.motions.reading import SourceMotion
from tendon_wbc_training.motions.retarget.body import SourceBody
from tendon_wbc_training.motions.retarget.centroidal import nearest_in_hull
from tendon_wbc_training.motions.retarget.smoothing import (
    smoothed_keeping_end_speed,
    true_spans,
    with_backlash,
)
from tendon_wbc_training.motions.skeleton import load_skeletons

LEG_M = 0.7035
HEEL, TOE = slice(0, 2), slice(2, 4)
ANKLE_FROM_TOE = np.array([-0.15, 0.0, 0.08])
TIME = 0.02 * np.arange(151)


def ramp(begin, end):
    """Return a signal over `TIME` that rises smoothly from 0 to 1 between two times."""
    return 0.5 - 0.5 * np.cos(np.pi * ((TIME - begin) / (end - begin)).clip(0, 1))


def along(axis, values):
    """Return vectors of these lengths along the x, y or z axis."""
    return np.multiply.outer(values, np.eye(3)[axis])


def human_body(hips=0.0, toes=0.0, pitch=0.0, heading=0.0, lean=0.0):
    """Return a body whose hips and toes are moved this far from standing, in leg lengths."""
    count = len(TIME)
    sides = along(1, np.array([0.13, -0.13]))
    hip = np.broadcast_to(hips + np.array([0.0, 0.0, 1.03]), (count, 3))[:, None] + sides
    toe = np.broadcast_to(toes + sides + [0.15, 0.0, 0.0], (count, 2, 3))
    foot_quat = rotation.multiply(
        rotation.about_z(np.broadcast_to(heading, (count, 2))),
        rotation.from_vector(along(1, np.broadcast_to(pitch, (count, 2)))),
    )
    ankle = toe + rotation.rotate(foot_quat, ANKLE_FROM_TOE)
    length = np.linalg.norm(ankle - hip, axis=-1, keepdims=True)
    forward = np.cross((ankle - hip) / length, rotation.matrix(foot_quat)[..., 1])
    knee = 0.5 * (hip + ankle) + forward * np.sqrt(np.maximum(0.25 - 0.25 * length**2, 0.0))
    trunk_quat = rotation.from_vector(along(1, np.broadcast_to(lean, count)))
    shoulder = hip + rotation.rotate(trunk_quat[:, None], sides + along(2, 0.6))
    hanging = sides + np.array([0.05, 0.0, -0.3])
    arms = np.stack([shoulder, shoulder + hanging, shoulder + 2 * hanging], axis=2)
    return SourceBody(
        np.stack([hip, knee, ankle], axis=2), arms, toe, trunk_quat, trunk_quat, foot_quat
    )


def jumping_body(seconds=0.4):
    """Return a jump whose flight, like a tall human's in leg lengths, is too flat for the robot."""
    arch = np.maximum(5.0 * (TIME - 1.5) * (1.5 + seconds - TIME), 0.0)
    push = np.sin(np.pi * ((TIME - 1.2) / 0.3).clip(0, 1))
    absorb = np.sin(np.pi * ((TIME - 1.5 - seconds) / 0.3).clip(0, 1))
    ahead = along(0, 0.3 * ramp(1.5, 1.5 + seconds))
    hips = ahead + along(2, arch - 0.19 * (push + absorb))
    return human_body(hips, (ahead + along(2, arch))[:, None])


def cut(body, frames):
    arrays = {name: value for name, value in vars(body).items() if isinstance(value, np.ndarray)}
    return replace(body, **{name: array[frames] for name, array in arrays.items()})


@pytest.fixture(scope="module")
def retarget(kinematics, x3):
    """Return a function from a body to its clip and the corners of its soles, (frames, 2, 4, 3)."""
    converter = MotionConverter(kinematics, load_skeletons())

    def run(body):
        trajectory, _ = converter.retarget(SourceMotion(body, {}))
        clip = trajectory.to_clip("a", kinematics)
        pos, quat = clip.frames.link_pos_w[:, x3.feet], clip.frames.link_quat_w[:, x3.feet]
        return clip, pos[:, :, None] + rotation.rotate(
            quat[:, :, None], converter.proportions.sole_corners
        )

    return run


def test_a_flight_is_a_free_fall_of_the_robots_own_centre_of_mass(retarget, x3):
    clip, corners = retarget(jumping_body())
    airborne = corners[..., 2].min(axis=(1, 2)) > 0.002
    (flight,) = true_spans(airborne)
    assert 0.02 * (flight.stop - flight.start) == pytest.approx(0.36, abs=0.05)
    acceleration = 2500 * np.diff(centres_of_mass(clip, x3), 2, axis=0)
    assert np.abs(acceleration[airborne[1:-1]] - [0, 0, -9.81]).max() < 0.1
    assert -10.5 < acceleration[:, 2].min() < acceleration[:, 2].max() < 30
    assert corners[-1, ..., 0] - corners[0, ..., 0] == pytest.approx(0.3 * LEG_M, abs=0.02)


def test_a_body_that_floats_is_put_on_the_floor(retarget):
    drift = along(2, 0.2 * (ramp(1.0, 1.4) - ramp(1.6, 2.0)))
    _, corners = retarget(human_body(drift, drift[:, None]))
    assert corners[..., 2].min(axis=(1, 2)).max() < 0.002


def test_a_raised_heel_rolls_about_a_still_toe_edge(retarget):
    _, corners = retarget(human_body(pitch=np.outer(0.6 * ramp(1.8, 2.6), [1, 0])))
    assert np.ptp(corners[:, 0, TOE], axis=0).max() < 0.001
    assert np.abs(corners[:, 0, TOE, 2]).max() < 0.001
    assert corners[-1, 0, HEEL, 2] == pytest.approx(0.23 * np.sin(0.8 * (0.6 - 0.15)), abs=0.005)
    assert np.abs(corners[:, 1, :, 2]).max() < 0.001


@pytest.mark.parametrize("pitch", [0.12, 0.6])
def test_standing_is_flat_even_if_the_source_is_on_tiptoe(retarget, pitch):
    _, corners = retarget(human_body(pitch=pitch * ramp(1.6, 2.4)[:, None]))
    assert np.abs(corners[..., 2]).max() < 0.001


def test_a_foot_pivots_about_its_toe(retarget):
    _, corners = retarget(human_body(heading=np.outer(0.9 * ramp(1.8, 2.6), [0, 1])))
    toe, heel = corners[:, 1, TOE].mean(axis=1), corners[:, 1, HEEL].mean(axis=1)
    assert np.ptp(toe, axis=0).max() < 0.002
    assert np.linalg.norm(heel[-1] - heel[0]) > 0.1


def test_a_dragged_foot_is_lifted_clear(retarget):
    toes = along(0, np.outer(0.5 * ramp(1.2, 1.6), [1, 0]))
    _, corners = retarget(human_body(along(0, 0.25 * ramp(1.2, 1.8)), toes))
    assert corners[67:74, 0, :, 2].min() > 0.015


def test_the_weight_moves_over_the_standing_foot(retarget, x3):
    lifted = np.outer(0.3 * ramp(0.5, 1.0), [1, 0])
    clip, corners = retarget(human_body(along(1, -0.02 * ramp(0.5, 1.0)), along(2, lifted)))
    sole, centre = corners[110, 1], centres_of_mass(clip, x3)[110]
    assert (sole.min(axis=0) < centre)[:2].all()
    assert (centre < sole.max(axis=0))[:2].all()


def test_a_deep_bow_stops_at_the_hips_range_without_twisting_the_legs(retarget, x3):
    down = ramp(0.5, 2.0)
    clip, _ = retarget(human_body(np.outer(down, [-0.2, 0.0, -0.3]), lean=1.5 * down))
    angles = dict(zip(x3.joints, clip.frames.joint_pos[-1], strict=True))
    assert -1.81 < angles["left_hip_pitch_joint"] < -1.6
    assert abs(angles["left_hip_roll_joint"]) < 0.1
    assert abs(angles["left_hip_yaw_joint"]) < 0.1


def test_a_foot_that_spins_right_round_does_not_wind_up_the_hip(retarget, x3):
    body = human_body(toes=along(2, np.outer(0.3 * (ramp(0.3, 0.8) - ramp(2.2, 2.7)), [1, 0])))
    spun = rotation.about_z(np.outer(2 * np.pi * ramp(1.0, 2.0), [1, 0]))
    clip, _ = retarget(replace(body, foot_quat=spun))
    hip_yaw = clip.frames.joint_pos[:, x3.joints.index("left_hip_yaw_joint")]
    assert np.abs(hip_yaw).max() < 1.4
    assert abs(hip_yaw[-1]) < 0.05


def test_a_clip_that_is_cut_in_motion_starts_and_ends_at_full_speed(retarget, x3):
    body = human_body(along(2, -0.3 * ramp(0.5, 1.5)))
    knee = x3.joints.index("left_knee_joint")
    whole = retarget(body)[0].frames.joint_vel[[45, 60], knee]
    part = retarget(cut(body, slice(45, 61)))[0].frames.joint_vel[[0, -1], knee]
    assert whole.min() > 1.0
    assert part == pytest.approx(whole, rel=0.1)


@pytest.mark.parametrize("frames", [2, 3, 4, 12])
def test_a_few_frames_in_mid_air_are_retargeted(retarget, frames):
    clip, corners = retarget(cut(jumping_body(), slice(79, 79 + frames)))
    assert len(clip) == frames
    assert -0.001 < corners[..., 2].min() < 0.2


def test_smoothing_keeps_a_steady_speed_to_the_ends():
    assert smoothed_keeping_end_speed(3.0 * TIME, 2.0) == pytest.approx(3.0 * TIME)


def test_backlash_ignores_a_wobble_and_trails_a_slide():
    wobble = 0.05 * np.sin(2 * np.pi * TIME)[:, None]
    assert np.ptp(with_backlash(wobble, 0.06)) == 0
    assert with_backlash(TIME[:, None], 0.06)[[0, -1], 0] == pytest.approx([0.06, 2.94])


def test_the_nearest_point_of_a_hull_is_the_nearest_convex_combination():
    rng = np.random.default_rng(0)
    corners, points = rng.normal(size=(200, 4, 2)), rng.normal(size=(200, 2))
    corners[:50, 2:] = corners[:50, :2]
    for hull, point, nearest in zip(corners, points, nearest_in_hull(points, corners), strict=True):
        weights, _ = nnls(np.r_[hull.T, np.full((1, 4), 1e4)], np.r_[point, 1e4])
        assert nearest == pytest.approx(weights @ hull, abs=1e-4)
