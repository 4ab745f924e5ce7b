"""`ReferenceStage`: playlists, requests, cancelling, and the transitions between clips."""

import numpy as np
import pytest

from examples import state
from moving_clips import run, walk
from tendon_wbc import shipped
from tendon_wbc.control.reference import ReferenceStage
from tendon_wbc.math import rotation
from tendon_wbc.motion import clip
from tendon_wbc.motion.transitions import BLEND_TICKS, joined
from tendon_wbc.signals import Frame


@pytest.fixture(scope="module")
def standing(x3, kinematics):
    return clip.standing(kinematics, x3.default_pos)


@pytest.fixture(scope="module")
def piece(kinematics):
    """Forty frames from the middle of a motion, far from standing at both ends."""
    frames = clip.load(shipped.MOTIONS.locate("swing"), kinematics).frames
    return clip.Clip("piece", Frame(*(getattr(frames, name)[200:240] for name in clip.FIELDS)))


def events(stage):
    return [(event.tick, event.kind) for event in stage.events]


def largest_step(commands):
    return np.abs(np.diff([command.frame.joint_pos for command in commands], axis=0)).max()


def test_a_playlist_plays_every_frame_once_and_blends_between(x3, kinematics, standing, piece):
    stage = ReferenceStage(kinematics, standing, [piece, piece])
    commands = [stage.step(state(x3, tick)) for tick in range(200)]
    played = [command.frame.joint_pos for command in commands if command.in_clip]
    assert np.array_equal(played, np.tile(piece.frames.joint_pos, (2, 1)))
    assert events(stage) == [(0, "play"), (40, "finish"), (40, "play"), (130, "finish")]
    assert [command.playing for command in commands] == [True] * 129 + [False] * 71
    assert largest_step(commands) < 0.05
    assert np.array_equal(commands[-1].frame.joint_pos, x3.default_pos)


@pytest.mark.parametrize("when", [15, 75])
def test_cancelling_blends_to_standing(x3, kinematics, standing, piece, when):
    stage, commands = ReferenceStage(kinematics, standing), []
    for tick in range(when + BLEND_TICKS + 1):
        if tick == 5:
            stage.play(piece)
        if tick == when:
            stage.cancel()
        commands.append(stage.step(state(x3, tick)))
    assert events(stage) == [(5, "play"), (when, "cancel")]
    assert largest_step(commands) < 0.05
    assert np.array_equal(commands[-1].frame.joint_pos, x3.default_pos)


@pytest.mark.parametrize("interruption", [{"mode": "fault"}, {"mode": "hold"}, {"fallback": True}])
def test_a_motion_never_resumes_by_itself(x3, kinematics, standing, piece, interruption):
    stage = ReferenceStage(kinematics, standing, [piece, piece])
    commands = [stage.step(state(x3, t, **(interruption if t == 10 else {}))) for t in range(100)]
    assert events(stage) == [(0, "play"), (10, "cancel")]
    assert not any(command.in_clip or command.playing for command in commands[10:])


def test_a_clip_that_had_not_begun_does_not_begin_after_a_hold(x3, kinematics, standing, piece):
    stage = ReferenceStage(kinematics, standing)
    stage.step(state(x3, 0))
    stage.play(piece)
    stage.step(state(x3, 1, mode="hold"))
    assert not stage.step(state(x3, 2)).playing


def test_probes_start_nothing_and_a_gap_keeps_time(x3, kinematics, standing, piece):
    stage = ReferenceStage(kinematics, standing, [piece])
    assert not stage.step(state(x3, -1, mode="limp")).playing
    stage.step(state(x3, 0))
    assert np.array_equal(stage.step(state(x3, 7)).frame.joint_pos, piece[7].joint_pos)


@pytest.mark.parametrize("heading", [0.0, 1.0, np.pi, -np.pi])
def test_a_clip_is_turned_once_onto_the_robot(x3, kinematics, standing, piece, heading):
    stage = ReferenceStage(kinematics, standing, [piece])
    facing = rotation.about_z(heading)
    stage.step(state(x3, 0, imu_quat_w=facing))
    later = stage.step(state(x3, 1, imu_quat_w=rotation.about_z(heading + 0.5)))
    assert rotation.angle(later.frame.link_quat_w[x3.anchor], facing) < 1e-5


def follow_exactly(x3, stage, ticks, requests=None):
    """Step the stage for a robot that is always as its last reference, and return the commands."""
    commands, pose = [], {}
    for tick in ticks:
        if requests and tick in requests:
            requests[tick]()
        commands.append(stage.step(state(x3, tick, **pose)))
        frame = commands[-1].frame
        pose = {"joint_pos": frame.joint_pos, "imu_quat_w": frame.link_quat_w[x3.root]}
    return commands


def test_steps_are_played_exactly_as_training_joins_them(x3, kinematics, standing):
    playlist = [run(kinematics), walk(kinematics, 0.5, turn_rate=1.0)]
    expected = joined(kinematics, [standing, *playlist, standing]).frames
    stage = ReferenceStage(kinematics, standing, playlist, lead_in=2, steps=True)
    commands = follow_exactly(x3, stage, range(len(expected.joint_pos)))
    for name in ("joint_pos", "joint_vel", "link_lin_vel_w"):
        played = [getattr(command.frame, name) for command in commands]
        assert np.allclose(played, getattr(expected, name), atol=1e-5)
    assert sum(command.in_clip for command in commands) == sum(map(len, playlist))


@pytest.mark.parametrize("steps", [False, True])
def test_the_stage_is_standing_only_when_the_way_out_has_ended(x3, kinematics, standing, steps):
    stage = ReferenceStage(kinematics, standing, [run(kinematics)], steps=steps)
    moving = []
    for tick in range(250):
        joint_pos = stage.step(state(x3, tick)).frame.joint_pos
        moving.append(not np.array_equal(joint_pos, x3.default_pos))
        assert stage.is_standing != moving[-1]
    assert (sum(moving) == 60 + BLEND_TICKS) != steps
    stage.play(standing)
    assert not stage.is_standing


@pytest.mark.parametrize("when", [70, 140], ids=["in the run-up", "in the run"])
def test_a_cancelled_run_brakes_to_standing(x3, kinematics, standing, when):
    stage = ReferenceStage(kinematics, standing, steps=True)
    requests = {5: lambda: stage.play(run(kinematics)), when: stage.cancel}
    commands = follow_exactly(x3, stage, range(when + 150), requests)
    assert events(stage) == [(5, "play"), (when, "cancel")]
    assert commands[when - 1].in_clip == (when == 140)
    speed = np.diff([command.frame.link_pos_w[x3.root, 0] for command in commands]) / 0.02
    assert speed[when - 1] > 1.5
    assert (speed[when - 1] - speed[when + 19]) / 0.4 < 3.0
    assert abs(np.diff(speed)).max() / 0.02 < 15.0
    assert largest_step(commands) <= 0.02 * x3.speed.max() + 1e-9
    assert stage.is_standing
    assert np.array_equal(commands[-1].frame.joint_pos, x3.default_pos)


def test_steps_keep_time_through_skipped_ticks(x3, kinematics, standing):
    def frames(ticks):
        stage = ReferenceStage(kinematics, standing, [run(kinematics)], steps=True)
        return {tick: stage.step(state(x3, tick)).frame.link_pos_w for tick in ticks}

    every_tick = frames(range(200))
    some_ticks = frames([0, 58, 63, 64, 90, 199])
    assert all(
        np.array_equal(every_tick[tick], link_pos_w) for tick, link_pos_w in some_ticks.items()
    )
