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
from tendon_wbc_training.motions.generate.kinds import SCORED_KINDS
from tendon_wbc_training.motions.generate.recipes import DYNAMIC_KINDS, KINDS, draw, perform
from tendon_wbc_training.motions.retarget.figure import Figure
from tendon_wbc_training.motions.retarget.ik import Solver
from tendon_wbc_training.motions.retarget.stance import spans
from tendon_wbc_training.motions.screening import Thresholds, screen

RANGES = shipped.SHARE / "config" / "motions.yaml"
THRESHOLDS = read_yaml(Thresholds, shipped.SHARE / "config" / "screening.yaml")


@pytest.fixture(scope="module")
def solver(kinematics):
    return Solver(Figure(kinematics))


@pytest.fixture(scope="module")
def typical(solver):
    return {recipe.name: perform(recipe, solver) for recipe in draw(RANGES, None, None, 0)}


def soles(made, solver):
    feet, frames = solver.figure.robot.feet, made.frames
    corners = rotation.rotate(frames.link_quat_w[:, feet, None], solver.figure.soles)
    return frames.link_pos_w[:, feet, None] + corners


@pytest.mark.parametrize("kind", SCORED_KINDS)
def test_a_typical_clip_is_balanced_and_starts_and_ends_standing(typical, solver, x3, kind):
    made, corners = typical[kind], soles(typical[kind], solver)
    assert np.abs(made.frames.joint_pos[[0, -1]] - x3.default_pos).max() < 0.01
    assert np.abs(made.frames.joint_vel[[0, -1]]).max() < 0.05
    assert corners[..., 2].min() > -0.001
    for point, both in zip(centres_of_pressure(made, x3), corners, strict=True):
        edges = ConvexHull(both[both[..., 2] < 0.003][:, :2]).equations
        assert (edges[:, :2] @ point + edges[:, 2]).max() < 0


def test_the_kinds_do_what_they_say(typical, solver, x3):
    def root(kind):
        return typical[kind].frames.link_pos_w[:, x3.root]

    def lift(kind):
        return soles(typical[kind], solver)[..., 2].min(axis=-1).max(axis=0)

    assert root("walk")[-1, :2] == pytest.approx([11.3 * 0.36 * 0.7035, 0], abs=0.01)
    assert (lift("walk") > 0.055).all()
    assert root("side_step")[-1, :2] == pytest.approx([0, 3 * 0.2 * 0.7035], abs=0.01)
    assert np.ptp(root("squat")[:, 2]) == pytest.approx(0.3 * 0.7035, abs=0.01)
    assert rotation.heading(typical["turn"].frames.link_quat_w[-1, 0]) == pytest.approx(
        1.57, abs=0.01
    )
    assert lift("kick") == pytest.approx([0, 0.3 * 0.7035], abs=0.02)
    assert typical["gesture"].frames.link_pos_w[..., 2].max() > 1.3


@pytest.mark.parametrize("kind", DYNAMIC_KINDS)
def test_a_dynamic_clip_starts_and_ends_standing_and_never_slips(typical, solver, x3, kind):
    made, corners = typical[kind], soles(typical[kind], solver)
    assert np.abs(made.frames.joint_pos[[0, -1]] - x3.default_pos).max() < 0.01
    assert np.abs(made.frames.joint_vel[[0, -1]]).max() < 0.05
    assert corners[..., 2].min() > -0.001
    touching = corners[..., 2] < 0.0005
    speed = 50 * np.linalg.norm(np.diff(corners, axis=0), axis=-1)
    assert speed[touching[1:] & touching[:-1]].mean() < 0.005
    assert screen(made, None, solver.figure.kinematics, THRESHOLDS) is None


@pytest.mark.parametrize(("kind", "flights"), [("run", 10), ("jump", 2), ("hop", 3)])
def test_the_centre_of_mass_falls_freely_in_the_air(typical, solver, x3, kind, flights):
    airborne = soles(typical[kind], solver)[..., 2].min(axis=(1, 2)) > 0.002
    acceleration = 2500 * np.diff(centres_of_mass(typical[kind], x3), 2, axis=0)
    assert len(spans(airborne)) >= flights
    assert np.abs(acceleration[airborne[1:-1]] - [0, 0, -9.81]).max() < 0.1
    assert acceleration[:, 2].min() > -11


def test_the_dynamic_kinds_do_what_they_say(typical, solver, x3):
    def root(kind):
        return typical[kind].frames.link_pos_w[:, x3.root]

    def lift(kind):
        return soles(typical[kind], solver)[..., 2].min(axis=-1)

    metres_in_a_second = root("run")[50:, 0] - root("run")[:-50, 0]
    assert metres_in_a_second.max() == pytest.approx(3.5 * 0.7035, rel=0.03)
    assert root("jump")[-1, :2] == pytest.approx([2 * 0.3 * 0.7035, 0], abs=0.01)
    flight = spans(lift("jump").min(axis=1) > 0.0005)[0]
    seconds = 2 * np.sqrt(2 * 0.2 * 0.7035 / 9.81)
    assert 0.02 * (flight.stop - flight.start) == pytest.approx(seconds, abs=0.03)
    hops = spans(lift("hop").min(axis=1) > 0.002)
    assert lift("hop")[hops[0].start : hops[-1].stop].min(axis=0).max() > 0.03
    assert lift("snap_kick").max() > 0.5
    assert lift("snap_kick").min(axis=1).max() < 0.001


@pytest.mark.parametrize(
    ("kind", "changes", "heading"),
    [("jump", {"angle": 1.0}, 2.0), ("run", {"turn": -0.5}, -0.5 * (2 + 3.5 / 1.7))],
)
def test_a_dynamic_clip_turns(solver, kind, changes, heading):
    (recipe,) = draw(RANGES, [kind], None, 0)
    made = perform(replace(recipe, parameters=recipe.parameters | changes), solver)
    assert rotation.heading(made.frames.link_quat_w[-1, 0]) == pytest.approx(heading, abs=0.02)


def test_random_clips_differ_repeat_and_pass_screening(solver, kinematics):
    recipes = draw(RANGES, None, 2, 7)
    assert recipes[:1] == draw(RANGES, ["stand"], 1, 7)
    assert len({str(recipe.parameters) for recipe in recipes}) == 2 * len(KINDS)
    for recipe in recipes[::2]:
        assert screen(perform(recipe, solver), None, kinematics, THRESHOLDS) is None, recipe


@pytest.mark.parametrize("name", ["stand", "walk", "squat", "dance"])
def test_the_shipped_clips_are_the_generators(typical, kinematics, name):
    stored = clip.load(shipped.MOTIONS.locate(name), kinematics)
    assert stored.frames.joint_pos == pytest.approx(typical[name].frames.joint_pos, abs=0.01)


def test_wrong_ranges_are_named(tmp_path):
    edited_yaml(
        RANGES, tmp_path / "r.yaml", lambda r: r["kinds"]["walk"].update(step_time=[0, 1, 2])
    )
    with pytest.raises(InputError, match=r"walk\.step_time must rise, from 0\.2"):
        draw(tmp_path / "r.yaml", None, None, 0)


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
    made = clip.load(shipped.MOTIONS.locate("stand"), kinematics)
    getattr(made.frames, field)[index] += change
    rejection = screen(made, None, kinematics, THRESHOLDS)
    assert rejection.reason.startswith(reason)
    assert rejection.frame == (39 if "limit" in reason else 40)
