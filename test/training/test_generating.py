from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import ConvexHull

from clip_dynamics import centres_of_mass, centres_of_pressure
from examples import edited_yaml
from tendon_wbc import shipped
from tendon_wbc.errors import InputError
from tendon_wbc.files import read_yaml
from tendon_wbc.math import rotation
from tendon_wbc.motion import clip
from tendon_wbc_training.motions.generate.choreographed_kinds import CHOREOGRAPHED_KINDS
from tendon_wbc_training.motions.generate.recipes import (
    DYNAMIC_KINDS,
    KINDS,
    draw_recipes,
    generate_clip,
)
from tendon_wbc_training.motions.retarget.ik import IkSolver
from tendon_wbc_training.motions.retarget.proportions import RobotProportions
from tendon_wbc_training.motions.retarget.smoothing import true_spans
from tendon_wbc_training.motions.screening import ScreeningThresholds, screen

LEG_M = 0.7035
RANGES = shipped.SHARE / "config" / "motions.yaml"
THRESHOLDS = read_yaml(ScreeningThresholds, shipped.SHARE / "config" / "screening.yaml")


@pytest.fixture(scope="module")
def solver(kinematics):
    return IkSolver(RobotProportions(kinematics))


@pytest.fixture(scope="module")
def typical_clips(solver):
    return {
        recipe.name: generate_clip(recipe, solver) for recipe in draw_recipes(RANGES, None, None, 0)
    }


def sole_corners(generated, solver):
    """Return the corners of both soles in the world, (frames, 2, 4, 3)."""
    feet, frames = solver.proportions.robot.feet, generated.frames
    corners = rotation.rotate(frames.link_quat_w[:, feet, None], solver.proportions.sole_corners)
    return frames.link_pos_w[:, feet, None] + corners


@pytest.mark.parametrize("kind", CHOREOGRAPHED_KINDS)
def test_a_typical_clip_is_balanced_and_starts_and_ends_standing(typical_clips, solver, x3, kind):
    generated, corners = typical_clips[kind], sole_corners(typical_clips[kind], solver)
    assert np.abs(generated.frames.joint_pos[[0, -1]] - x3.default_pos).max() < 0.01
    assert np.abs(generated.frames.joint_vel[[0, -1]]).max() < 0.05
    assert corners[..., 2].min() > -0.001
    for point, both_soles in zip(centres_of_pressure(generated, x3), corners, strict=True):
        edges = ConvexHull(both_soles[both_soles[..., 2] < 0.003][:, :2]).equations
        assert (edges[:, :2] @ point + edges[:, 2]).max() < 0


def test_the_kinds_do_what_they_say(typical_clips, solver, x3):
    def root_pos(kind):
        return typical_clips[kind].frames.link_pos_w[:, x3.root]

    def sole_heights(kind):
        return sole_corners(typical_clips[kind], solver)[..., 2].min(axis=-1).max(axis=0)

    assert root_pos("walk")[-1, :2] == pytest.approx([11.3 * 0.36 * LEG_M, 0], abs=0.01)
    assert (sole_heights("walk") > 0.055).all()
    assert root_pos("side_step")[-1, :2] == pytest.approx([0, 3 * 0.2 * LEG_M], abs=0.01)
    assert np.ptp(root_pos("squat")[:, 2]) == pytest.approx(0.3 * LEG_M, abs=0.01)
    assert rotation.heading(typical_clips["turn"].frames.link_quat_w[-1, 0]) == pytest.approx(
        1.57, abs=0.01
    )
    assert sole_heights("kick") == pytest.approx([0, 0.3 * LEG_M], abs=0.02)
    assert typical_clips["gesture"].frames.link_pos_w[..., 2].max() > 1.3


@pytest.mark.parametrize("kind", DYNAMIC_KINDS)
def test_a_dynamic_clip_starts_and_ends_standing_and_never_slips(typical_clips, solver, x3, kind):
    generated, corners = typical_clips[kind], sole_corners(typical_clips[kind], solver)
    assert np.abs(generated.frames.joint_pos[[0, -1]] - x3.default_pos).max() < 0.01
    assert np.abs(generated.frames.joint_vel[[0, -1]]).max() < 0.05
    assert corners[..., 2].min() > -0.001
    touching = corners[..., 2] < 0.0005
    speed = 50 * np.linalg.norm(np.diff(corners, axis=0), axis=-1)
    assert speed[touching[1:] & touching[:-1]].mean() < 0.005
    assert screen(generated, None, solver.proportions.kinematics, THRESHOLDS) is None


@pytest.mark.parametrize(("kind", "flights"), [("run", 10), ("jump", 2), ("hop", 3)])
def test_the_centre_of_mass_falls_freely_in_the_air(typical_clips, solver, x3, kind, flights):
    airborne = sole_corners(typical_clips[kind], solver)[..., 2].min(axis=(1, 2)) > 0.002
    acceleration = 2500 * np.diff(centres_of_mass(typical_clips[kind], x3), 2, axis=0)
    assert len(true_spans(airborne)) >= flights
    assert np.abs(acceleration[airborne[1:-1]] - [0, 0, -9.81]).max() < 0.1
    assert acceleration[:, 2].min() > -11


def test_the_dynamic_kinds_do_what_they_say(typical_clips, solver, x3):
    def root_pos(kind):
        return typical_clips[kind].frames.link_pos_w[:, x3.root]

    def sole_heights(kind):
        return sole_corners(typical_clips[kind], solver)[..., 2].min(axis=-1)

    metres_in_a_second = root_pos("run")[50:, 0] - root_pos("run")[:-50, 0]
    assert metres_in_a_second.max() == pytest.approx(3.5 * LEG_M, rel=0.03)
    assert root_pos("jump")[-1, :2] == pytest.approx([2 * 0.3 * LEG_M, 0], abs=0.01)
    flight = true_spans(sole_heights("jump").min(axis=1) > 0.0005)[0]
    seconds = 2 * np.sqrt(2 * 0.2 * LEG_M / 9.81)
    assert 0.02 * (flight.stop - flight.start) == pytest.approx(seconds, abs=0.03)
    hops = true_spans(sole_heights("hop").min(axis=1) > 0.002)
    assert sole_heights("hop")[hops[0].start : hops[-1].stop].min(axis=0).max() > 0.03
    assert sole_heights("snap_kick").max() > 0.5
    assert sole_heights("snap_kick").min(axis=1).max() < 0.001


@pytest.mark.parametrize(
    ("kind", "changes", "heading"),
    [("jump", {"angle": 1.0}, 2.0), ("run", {"turn": -0.5}, -0.5 * (2 + 3.5 / 1.7))],
)
def test_a_dynamic_clip_turns(solver, kind, changes, heading):
    (recipe,) = draw_recipes(RANGES, [kind], None, 0)
    generated = generate_clip(replace(recipe, parameters=recipe.parameters | changes), solver)
    assert rotation.heading(generated.frames.link_quat_w[-1, 0]) == pytest.approx(heading, abs=0.02)


def test_random_clips_differ_repeat_and_pass_screening(solver, kinematics):
    recipes = draw_recipes(RANGES, None, 2, 7)
    assert recipes[:1] == draw_recipes(RANGES, ["stand"], 1, 7)
    assert len({str(recipe.parameters) for recipe in recipes}) == 2 * len(KINDS)
    for recipe in recipes[::2]:
        assert screen(generate_clip(recipe, solver), None, kinematics, THRESHOLDS) is None, recipe


@pytest.mark.parametrize("name", ["stand", "walk", "squat", "dance"])
def test_the_shipped_clips_are_the_generators(typical_clips, kinematics, name):
    shipped_clip = clip.load(shipped.MOTIONS.locate(name), kinematics)
    assert shipped_clip.frames.joint_pos == pytest.approx(
        typical_clips[name].frames.joint_pos, abs=0.01
    )


@pytest.mark.parametrize(
    ("step_time", "cause"),
    [([0, 1, 2], "must lie between 0.2 and 200"), ([1, 3, 2], "must be in the order low, typical")],
)
def test_wrong_ranges_are_named(tmp_path, step_time, cause):
    edited_yaml(
        RANGES, tmp_path / "r.yaml", lambda r: r["kinds"]["walk"].update(step_time=step_time)
    )
    with pytest.raises(InputError, match=f"walk.step_time {cause}"):
        draw_recipes(tmp_path / "r.yaml", None, None, 0)


@pytest.mark.parametrize(
    ("field", "index", "change", "reason"),
    [
        ("link_pos_w", (slice(40, None), 0, 2), -0.7, "height: pelvis is at 0.07"),
        ("link_pos_w", (slice(40, None), 0, 2), 0.7, "height: pelvis is at 1.47"),
        ("joint_pos", (slice(41, None), 3), 0.3, "joint acceleration: left_knee_joint has 750"),
        ("joint_pos", (slice(None), 19), 0.014 * np.arange(351), "joint limit: left_wrist_pitch"),
    ],
)
def test_a_rejection_gives_its_reason_and_frame(kinematics, field, index, change, reason):
    generated = clip.load(shipped.MOTIONS.locate("stand"), kinematics)
    getattr(generated.frames, field)[index] += change
    rejection = screen(generated, None, kinematics, THRESHOLDS)
    assert rejection.reason.startswith(reason)
    assert rejection.frame == (39 if "limit" in reason else 40)
