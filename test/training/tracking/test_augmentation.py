import numpy as np
import pytest

from tendon_wbc import shipped
from tendon_wbc.motion import clip
from tendon_wbc_training.tracking.task import augmentation
from tendon_wbc_training.tracking.task.augmentation import Augmentation, retimed, streamed
from tendon_wbc_training.tracking.task.motions import Motions, MotionSources, windows_of_rank
from tendon_wbc_training.tracking.task.reference import Reference


@pytest.fixture(scope="module")
def walk(kinematics):
    return clip.load(shipped.MOTIONS.locate("walk"), kinematics)


def test_a_retimed_motion_goes_the_same_way_faster(walk):
    fast = retimed(walk, 1.25)
    assert len(fast) - 1 == (len(walk) - 1) // 1.25
    assert fast[160].joint_pos == pytest.approx(walk[200].joint_pos)
    assert fast[160].link_lin_vel_w[0] == pytest.approx(
        1.25 * walk[200].link_lin_vel_w[0], abs=0.02
    )
    assert len(retimed(clip.Clip("short", walk[np.arange(2)]), 1.25)) == 2


def test_a_stream_is_held_and_late_but_never_early(walk, monkeypatch):
    noisy = streamed(walk, np.random.default_rng(0))
    monkeypatch.setattr(augmentation, "STREAM_NOISE", dict.fromkeys(clip.FIELDS, 0.0))
    walk = clip.Clip("numbered", walk[np.arange(len(walk))])
    exact = streamed(walk, np.random.default_rng(0))
    assert 0 < np.std(noisy.frames.joint_pos - exact.frames.joint_pos) < 0.016
    walk.frames.joint_pos[:, 0] = np.arange(len(walk))
    shown = streamed(walk, np.random.default_rng(0)).frames.joint_pos[:, 0]
    steps = np.diff(shown)
    assert (steps.min(), np.median(steps), steps.max() > 1) == (0, 1, True)
    assert (shown <= np.arange(len(walk))).all()
    assert shown[-1] < len(walk) - 1


def test_the_table_holds_the_given_motions_and_then_their_augmentations(kinematics, x3, walk):
    sources = MotionSources([shipped.MOTIONS.locate(n) for n in ("walk", "squat")], kinematics)
    settings = Augmentation(retimed_share=1, streamed_share=0.5, joins=1000)
    motions = Motions(sources, settings, 0, "cpu")
    assert len(motions.frames) == 2 + 2 + 1 + 2 * augmentation.JOINS_PER_MOTION
    assert set(motions.groups) == {"walk", "squat"}
    first = Reference.unpack(motions.rows(np.zeros(2, int), np.array([200, 10**6])), x3)
    assert first.frame.joint_pos.numpy() == pytest.approx(walk.frames.joint_pos[[200, -1]])
    speed = (walk[220].link_pos_w - walk[200].link_pos_w)[x3.root, 0] / 0.4
    assert first.preview[:, 3].tolist() == pytest.approx([speed, 0], abs=0.01)

    standing = 0
    for join in range(5, len(motions.frames)):
        frames = np.arange(motions.frames[join])
        rows = motions.rows(np.full_like(frames, join), frames)
        joint_pos = Reference.unpack(rows, x3).frame.joint_pos.numpy()
        assert (np.abs(np.diff(joint_pos, axis=0)) <= 0.02 * x3.speed + 1e-4).all()
        standing += (np.abs(joint_pos[60:-60] - x3.default_pos).max(axis=1) < 1e-6).sum() > 10
    assert standing >= 8
    assert (Motions(sources, settings, 0, "cpu").frames == motions.frames).all()


def test_ranks_share_every_group_and_no_window():
    first, second = (windows_of_rank(np.arange(9) >= 8, rank, 2).tolist() for rank in range(2))
    assert (first, second) == ([0, 1, 2, 3, 8], [4, 5, 6, 7, 8])
