"""Clips: loading them, placing them on the robot, and blending between them."""

from pathlib import Path

import numpy as np
import pytest

from examples import edited_npz
from tendon_wbc import shipped
from tendon_wbc.errors import InputError
from tendon_wbc.math import rotation
from tendon_wbc.math.alignment import aligned
from tendon_wbc.motion import clip
from tendon_wbc.motion.tracks import Blend, PlacedClip

SWING = shipped.MOTIONS.locate("swing")


def test_velocities_of_a_steady_turn(x3, kinematics):
    time = np.arange(20) / 50
    turning = clip.from_poses(
        "turn",
        kinematics,
        time[:, None] * [0.5, 0, 0],
        rotation.about_z(2.0 * time),
        np.outer(time, np.full(28, 0.1)),
    )
    for frame in (turning[0], turning[7], turning[19]):
        assert frame.joint_vel == pytest.approx(np.full(28, 0.1))
        assert frame.link_lin_vel_w[x3.root] == pytest.approx([0.5, 0, 0])
        assert frame.link_ang_vel_w[x3.root] == pytest.approx([0, 0, 2.0])


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda a: a["joint_pos"][99:, 14].fill(-2), "jumps by .* frame 99"),
        (lambda a: a.update(fps=30), "fps is 30, and must be 50"),
        (lambda a: a.pop("joint_names"), "lacks the arrays joint_names"),
        (lambda a: a.update(joint_pos=np.degrees(a["joint_pos"])), "check the units"),
        (lambda a: a.update(link_names=np.roll(a["link_names"], 1)), "names are misordered"),
        (lambda a: a.update(link_quat_w=np.roll(a["link_quat_w"], -1, 2)), "misordered"),
        (lambda a: a.update(link_quat_w=0 * a["link_quat_w"]), "not of length 1"),
        (lambda a: a.update(joint_vel=a["joint_vel"][1:]), "joint_vel is float32"),
    ],
)
def test_a_wrong_clip_is_named(tmp_path, kinematics, edit, cause):
    with pytest.raises(InputError, match=cause):
        clip.load(Path(edited_npz(SWING, tmp_path / "bad.npz", edit)), kinematics)


@pytest.mark.parametrize("size", [0, 100, 50_000])
def test_a_cut_clip_is_named(tmp_path, kinematics, size):
    (tmp_path / "cut.npz").write_bytes(SWING.read_bytes()[:size])
    with pytest.raises(InputError, match=r"cut\.npz: not a whole"):
        clip.load(tmp_path / "cut.npz", kinematics)


def test_placing_turns_and_shifts_but_keeps_height(x3, kinematics):
    swing = clip.load(SWING, kinematics)
    placed = PlacedClip(swing, 10, x3.anchor, np.pi / 2, np.array([3.0, 4.0, 99.0]))
    original, moved = swing[100], placed.frame(110)
    x, y, z = (original.link_pos_w - swing[0].link_pos_w[x3.anchor] * [1, 1, 0]).T
    assert moved.link_pos_w == pytest.approx(np.c_[3 - y, 4 + x, z], abs=1e-6)
    assert moved.link_lin_vel_w[:, 1] == pytest.approx(original.link_lin_vel_w[:, 0], abs=1e-6)
    assert not placed.frame(9).joint_vel.any()


def test_placing_is_the_alignment_that_training_uses(x3, kinematics):
    swing = clip.load(SWING, kinematics)
    placed = PlacedClip(swing, 0, x3.anchor, 2.5, np.array([3.0, 4.0, 99.0]))
    ticks = np.array([0, 100])
    moved = placed.frame(ticks)
    pos_w, quat_w = aligned(swing[ticks], moved, x3.anchor)
    assert pos_w == pytest.approx(moved.link_pos_w, abs=1e-12)
    assert rotation.angle(quat_w, moved.link_quat_w).max() < 1e-12


def test_a_blends_velocities_are_the_slope_of_its_poses(x3, kinematics):
    swing = clip.load(SWING, kinematics)
    old = PlacedClip(swing, -100, x3.anchor, 0.0, np.zeros(3))
    blend = Blend(old, PlacedClip(swing, -170, x3.anchor, 0.3, np.ones(3) / 5), 0, 50)
    before, now, after = (blend.frame(tick) for tick in (19, 20, 21))
    assert now.joint_vel == pytest.approx((after.joint_pos - before.joint_pos) * 25, abs=0.02)
    assert now.link_lin_vel_w == pytest.approx(
        (after.link_pos_w - before.link_pos_w) * 25, abs=0.02
    )
    assert blend.frame(0).joint_pos == pytest.approx(old.frame(0).joint_pos)
