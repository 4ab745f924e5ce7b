"""The stepping transitions between clips."""

from dataclasses import replace

import mujoco
import numpy as np
import pytest

from moving_clips import cut, jump, run, spin, walk
from tendon_wbc import shipped
from tendon_wbc.math import rotation
from tendon_wbc.motion import clip
from tendon_wbc.motion.tracks import Blend, PlacedClip, SteppingTransition
from tendon_wbc.motion.transitions import BLEND_TICKS, TransitionPlanner, joined
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import PERIOD_S

MOTIONS = {
    "walk": lambda kinematics: walk(kinematics, 0.8),
    "backwards": lambda kinematics: walk(kinematics, -0.6),
    "sideways": lambda kinematics: walk(kinematics, 0.0, sideways=0.4),
    "run": run,
    "jump": jump,
    "spin": spin,
}
PHASES = range(0, 30, 4)


@pytest.fixture(scope="module", params=["x3", "g1"])
def biped(request, kinematics):
    if request.param == "x3":
        return kinematics
    mjcf = request.getfixturevalue("public_data") / "robots" / "g1.xml"
    return Kinematics(Robot.load(shipped.ROBOTS.locate("g1"), mjcf))


def standing(kinematics):
    return clip.standing(kinematics, kinematics.robot.default_pos)


def transition(kinematics, first, second):
    """Return the frames from the last of one clip to the first of the next."""
    whole = joined(kinematics, [first, second])
    return whole[np.arange(len(first) - 1, len(whole) - len(second) + 1)]


def transitions_in_and_out(kinematics, motion):
    """Yield both transitions of pieces that are cut all through a motion's cycle."""
    source, rest = MOTIONS[motion](kinematics), standing(kinematics)
    for phase in PHASES:
        piece = cut(source, phase + 1, phase + 4)
        yield transition(kinematics, rest, piece)
        yield transition(kinematics, piece, rest)


def foot_heights(kinematics, frames):
    """Return how far each foot (frames, 2) is above its standing height, in m."""
    feet = kinematics.robot.feet
    return frames.link_pos_w[:, feet, 2] - standing(kinematics)[0].link_pos_w[feet, 2]


def slip(kinematics, frames):
    """Return how far the feet move while they are within a millimetre of the floor, in m."""
    down = foot_heights(kinematics, frames) < 0.001
    moves = np.diff(frames.link_pos_w[:, kinematics.robot.feet, :2], axis=0)
    return np.linalg.norm(moves, axis=-1)[down[1:] & down[:-1]].sum()


def placed(kinematics, piece, heading=0.0):
    return PlacedClip(piece, 0, kinematics.robot.anchor, heading, np.zeros(3))


def test_feet_on_the_floor_stay_put_where_a_blend_slides_them(biped):
    piece, rest = cut(walk(biped, 0.8), 22, 30), standing(biped)
    blend = TransitionPlanner(biped, steps=False).after(placed(biped, rest), piece)
    assert slip(biped, blend.frame(np.arange(1, blend.new.start))) > 0.03
    assert slip(biped, transition(biped, rest, piece)) < 0.01


@pytest.mark.parametrize("motion", MOTIONS)
def test_feet_land_flat_and_stay_above_the_floor(biped, motion):
    slips, tilts = [], []
    for frames in transitions_in_and_out(biped, motion):
        inner = clip.Clip("inner", frames)[np.arange(12, len(frames.joint_pos) - 12)]
        height = foot_heights(biped, inner)
        assert height.min() > -0.003
        tilts += rotation.tilt(inner.link_quat_w[:, biped.robot.feet])[height < 0.001].tolist()
        slips.append(slip(biped, inner))
    assert np.median(slips) < 0.02
    assert np.percentile(tilts, 90) < 0.05  # An ankle at its limit lifts the heel.


@pytest.mark.parametrize("motion", MOTIONS)
def test_both_ends_are_continuous_in_position_and_velocity(biped, motion):
    root = biped.robot.root
    for frames in transitions_in_and_out(biped, motion):
        for end in (0, -1):
            joint_vel = np.diff(frames.joint_pos, axis=0)[end] / PERIOD_S
            root_vel = np.diff(frames.link_pos_w[:, root], axis=0)[end] / PERIOD_S
            assert abs(joint_vel - frames.joint_vel[end]).max() < 2.0
            assert abs(root_vel - frames.link_lin_vel_w[end, root]).max() < 0.3


@pytest.mark.parametrize("motion", MOTIONS)
def test_joints_keep_their_limits_and_speeds_and_knees_stay_bent(biped, motion):
    robot = biped.robot
    knees = [robot.joint_index(f"{side}_knee_joint") for side in ("left", "right")]
    for frames in transitions_in_and_out(biped, motion):
        assert robot.past_limits(frames.joint_pos).max() < 1e-9
        assert (abs(np.diff(frames.joint_pos, axis=0)) < robot.speed * PERIOD_S + 1e-9).all()
        assert frames.joint_pos[:, knees].min() > 0.0


@pytest.mark.parametrize("motion", MOTIONS)
def test_the_feet_never_touch_each_other(x3, kinematics, motion):
    model, data = kinematics.model, mujoco.MjData(kinematics.model)
    feet = [model.geom(name).id for name in ("left_foot", "right_foot")]
    joints = [model.joint(name).qposadr[0] for name in x3.joints]
    for frames in transitions_in_and_out(kinematics, motion):
        for joint_pos in frames.joint_pos:
            data.qpos[joints] = joint_pos
            mujoco.mj_kinematics(model, data)
            assert mujoco.mj_geomDistance(model, data, *feet, 0.1, None) > 0.0


def test_links_and_velocities_are_those_of_the_joints_and_the_root(biped):
    frames = transition(biped, cut(run(biped), 3, 6), cut(walk(biped, -0.6), 7, 10))
    root = biped.robot.root
    recomputed = clip.from_poses(
        "recomputed",
        biped,
        frames.link_pos_w[:, root],
        frames.link_quat_w[:, root],
        frames.joint_pos,
    )
    for name in clip.FIELDS:
        assert np.allclose(getattr(frames, name)[1:-1], getattr(recomputed.frames, name)[1:-1])


def test_a_run_gets_a_run_up_on_alternating_feet(x3, kinematics):
    frames = transition(kinematics, standing(kinematics), cut(run(kinematics, 3.5), 5, 8))
    seconds = len(frames.joint_pos) * PERIOD_S
    assert 1.5 < 3.5 / seconds < 2.1
    assert frames.link_pos_w[-1, x3.root, 0] == pytest.approx(0.5 * 3.5 * seconds, rel=0.25)
    in_air = foot_heights(kinematics, frames) > 0.04
    _, lifted = np.nonzero(in_air[1:] & ~in_air[:-1])
    assert len(lifted) >= 4
    assert (np.diff(lifted[:4]) != 0).all()


def test_the_weight_shifts_to_the_other_foot_before_the_first_step(x3, kinematics):
    frames = transition(kinematics, standing(kinematics), cut(walk(kinematics, 0.8), 5, 8))
    tick, foot = np.argwhere(foot_heights(kinematics, frames) > 0.002)[0]
    towards_support = np.sign(frames.link_pos_w[0, x3.feet[1 - foot], 1])
    assert 0.015 < towards_support * frames.link_pos_w[tick, x3.root, 1] < 0.09


def test_a_jump_falls_freely_and_lands_on_both_feet(x3, kinematics):
    frames = transition(kinematics, cut(jump(kinematics), 8, 11), standing(kinematics))
    landings = (foot_heights(kinematics, frames) < 0.002).argmax(axis=0)
    assert abs(landings[0] - landings[1]) <= 2
    climb = frames.link_lin_vel_w[:, x3.root, 2]
    assert (climb[8] - climb[0]) / (8 * PERIOD_S) == pytest.approx(-9.81, rel=0.15)


@pytest.mark.parametrize("heading", [1.0, np.pi, -2.5])
@pytest.mark.parametrize("motion", ["run", "spin", "jump"])
def test_any_heading_gives_the_same_joints(kinematics, motion, heading):
    def turned(piece, angle):
        return clip.Clip("turned", placed(kinematics, piece, angle).frame(np.arange(len(piece))))

    first, second = cut(MOTIONS[motion](kinematics), 4, 7), cut(walk(kinematics, 0.8), 9, 12)
    pieces = [first, standing(kinematics), second]
    expected = joined(kinematics, pieces).frames.joint_pos
    pieces[0], pieces[2] = turned(first, heading), turned(second, -2.0 * heading)
    assert np.allclose(joined(kinematics, pieces).frames.joint_pos, expected, atol=1e-5)


def test_a_clip_starts_facing_the_way_the_robot_does(x3, kinematics):
    old, piece = placed(kinematics, standing(kinematics)), cut(walk(kinematics, 0.8), 5, 8)
    new = TransitionPlanner(kinematics).plan(old, piece, 1, heading=0.4).new
    assert rotation.heading(new.frame(new.start).link_quat_w[x3.anchor]) == pytest.approx(0.4)


def test_a_frame_does_not_depend_on_the_frames_asked_for_before(kinematics):
    planner, old = TransitionPlanner(kinematics), placed(kinematics, cut(run(kinematics), 0, 5))
    read_in_order, read_once = (planner.after(old, standing(kinematics)) for _ in range(2))
    frames = [read_in_order.frame(tick) for tick in range(5, 40)]
    for name in clip.FIELDS:
        assert np.array_equal(getattr(read_once.frame(39), name), getattr(frames[-1], name))


@pytest.mark.parametrize("name", ["walk", "squat", "dance"])
def test_clips_that_start_and_end_at_rest_get_exactly_the_blend(kinematics, name):
    rest, whole = standing(kinematics), clip.load(shipped.MOTIONS.locate(name), kinematics)
    for first, second in (rest, whole), (whole, rest):
        stepping, blending = (
            TransitionPlanner(kinematics, steps).after(placed(kinematics, first), second)
            for steps in (True, False)
        )
        ticks = len(first) + np.arange(BLEND_TICKS + 2)
        assert isinstance(stepping, Blend)
        assert np.array_equal(stepping.frame(ticks).link_pos_w, blending.frame(ticks).link_pos_w)


def test_a_wider_stance_at_rest_is_reached_by_steps(x3, kinematics):
    wide = x3.default_pos.copy()
    for side, sign in ("left", 1.0), ("right", -1.0):
        wide[x3.joint_index(f"{side}_hip_roll_joint")] = 0.2 * sign
        wide[x3.joint_index(f"{side}_ankle_roll_joint")] = -0.2 * sign
    frames = transition(kinematics, standing(kinematics), clip.standing(kinematics, wide))
    assert foot_heights(kinematics, frames).max(axis=0).min() > 0.05
    assert slip(kinematics, frames) < 0.01


def test_a_robot_without_two_feet_keeps_the_blend(x3, kinematics):
    one_foot = x3.description.model_copy(update={"feet": x3.description.feet[:1]})
    old, piece = placed(kinematics, standing(kinematics)), run(kinematics)
    assert isinstance(TransitionPlanner(kinematics).after(old, piece), SteppingTransition)
    monopod = Kinematics(Robot(one_foot, x3.mjcf()))
    assert isinstance(TransitionPlanner(monopod).after(old, piece), Blend)


def test_any_two_frames_are_joined_without_a_jump(biped):
    robot, rng = biped.robot, np.random.default_rng(0)

    def random_clip():
        joint_pos = rng.uniform(*robot.limits) + rng.normal(0.0, 0.1, (2, len(robot.joints)))
        pos_w = rng.normal([0.0, 0.0, rng.uniform(0.2, 1.3)], 0.04, (2, 3))
        quat_w = rotation.from_vector(rng.normal(0.0, 1.0, 3) + rng.normal(0.0, 0.1, (2, 3)))
        return clip.from_poses("random", biped, pos_w, quat_w, joint_pos)

    for _ in range(40):
        frames = transition(biped, random_clip(), random_clip())
        assert all(np.isfinite(getattr(frames, name)).all() for name in clip.FIELDS)
        assert (abs(np.diff(frames.joint_pos, axis=0)) < robot.speed * PERIOD_S + 1e-9).all()


def test_a_cycle_lasts_as_long_as_the_joined_clips(kinematics):
    first, second = cut(run(kinematics), 0, 20), replace(walk(kinematics, 0.8), name="second")
    once_round = len(joined(kinematics, [first, second, first])) - len(first)
    assert TransitionPlanner(kinematics).cycle_ticks([first, second]) == once_round
    blended = TransitionPlanner(kinematics, steps=False).cycle_ticks([first, second])
    assert blended == len(first) + len(second) + 2 * BLEND_TICKS


def test_the_body_leans_into_an_acceleration_and_the_arms_swing_against_the_legs(biped):
    robot, piece, rest = biped.robot, cut(run(biped), 5, 8), standing(biped)
    for first, second, forwards in (rest, piece, 1.0), (piece, rest, -1.0):
        frames = transition(biped, first, second)
        middle = len(frames.joint_pos) // 2
        assert 0.1 < forwards * rotation.gravity(frames.link_quat_w[middle, robot.root])[0] < 0.5
        stride = np.subtract(*frames.link_pos_w[:, robot.feet, 0].T)
        left, right = (
            robot.joint_index(f"{side}_shoulder_pitch_joint") for side in ("left", "right")
        )
        arm_swing = frames.joint_pos[:, left] - frames.joint_pos[:, right]
        assert np.corrcoef(stride, arm_swing)[0, 1] > 0.6
