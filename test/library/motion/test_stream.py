"""A streamed reference: resampling, blending in, limits, and what ends following."""

from dataclasses import replace

import numpy as np
import pytest

from examples import state
from streams import cut_stream, play_stream
from tendon_wbc import shipped
from tendon_wbc.control.reference import ReferenceStage
from tendon_wbc.math import rotation
from tendon_wbc.motion import clip
from tendon_wbc.motion.clip_sender import ClipSender, StreamConditions
from tendon_wbc.signals import PERIOD_NS, PERIOD_S, StreamSample, ticks

FOLLOW_TICK, FAULT_TICK = 30, 120
ELBOW = "left_elbow_joint"


@pytest.fixture(scope="module")
def standing(x3, kinematics):
    return clip.standing(kinematics, x3.default_pos)


@pytest.fixture(scope="module")
def walk(kinematics):
    return clip.load(shipped.MOTIONS.locate("walk"), kinematics)


@pytest.fixture
def waving(x3, standing):
    """Return a function from a tick to the frame of an operator who bends an elbow."""

    def sample(tick, **changes):
        joint_pos = x3.default_pos.copy()
        joint_pos[x3.joints.index(ELBOW)] += 0.3 * np.sin(0.1 * tick)
        root_pos_w = standing[0].link_pos_w[x3.root]
        frame = StreamSample(tick * PERIOD_NS, 0, root_pos_w, rotation.IDENTITY, joint_pos)
        return replace(frame, **changes)

    return sample


@pytest.fixture
def follow(x3, kinematics, standing):
    """Return a function that feeds a stage `frames(tick)`, and asks it to follow at FOLLOW_TICK."""

    def run(frames, count, request=True, states=lambda _: {}):
        stage, commands = ReferenceStage(kinematics, standing, steps=True), []
        for tick in range(count):
            for sample in frames(tick):
                stage.receive(sample)
            if tick == FOLLOW_TICK and request:
                stage.follow()
            commands.append(stage.step(state(x3, tick, **states(tick))))
        return stage, commands

    return run


def joints(commands):
    return np.array([command.frame.joint_pos for command in commands])


def test_a_stream_moves_nothing_until_following_is_asked_for(x3, follow, waving):
    stage, commands = follow(lambda tick: [waving(tick)], 100, request=False)
    assert (joints(commands) == x3.default_pos).all()
    assert (stage.events, stage.follow_refusal()) == ([], None)


@pytest.mark.parametrize("rate_hz", [25, 50, 120])
def test_any_rate_gives_the_clip_within_100_ms(x3, kinematics, follow, walk, rate_hz):
    sender = ClipSender(kinematics, walk, StreamConditions(rate_hz, jitter_s=0.04, loss=0.05))
    sender.play(2.0)
    stage, commands = follow(lambda tick: sender.arrivals(tick * PERIOD_S), 400)
    assert [event.kind for event in stage.events] == ["follow"]

    def error(lag_s):
        sent = [sender.sample(tick * PERIOD_S - lag_s).joint_pos for tick in range(150, 400)]
        return abs(joints(commands[150:]) - sent).mean()

    lag_s = min(np.arange(0.0, 0.2, 0.005), key=error)
    assert lag_s <= 0.1
    assert error(lag_s) < 0.002 < error(0.0)


def test_the_senders_place_heading_and_clock_do_not_matter(x3, kinematics, follow, walk):
    def reference(heading, origin_w, epoch_ns):
        sender, turn = ClipSender(kinematics, walk, StreamConditions()), rotation.about_z(heading)
        sender.play(2.0)

        def frames(tick):
            for sample in sender.arrivals(tick * PERIOD_S):
                yield replace(
                    sample,
                    stamp_ns=sample.stamp_ns + epoch_ns,
                    root_pos_w=rotation.rotate(turn, sample.root_pos_w) + origin_w,
                    root_quat_w=(-1) ** tick * rotation.multiply(turn, sample.root_quat_w),
                )

        return np.array([command.frame.link_pos_w for command in follow(frames, 350)[1]])

    plain = reference(0.0, np.zeros(3), 0)
    assert plain[-1, x3.root, 0] > 0.5
    assert np.allclose(reference(np.pi, np.array([30.0, -5.0, 0.0]), 18 * 10**17), plain, atol=1e-6)


def test_preparing_early_changes_no_frame_even_if_ticks_are_skipped(x3, kinematics, standing, walk):
    def reference(prepares):
        sender = ClipSender(kinematics, walk, StreamConditions(jitter_s=0.04, loss=0.05))
        sender.play(1.0)
        stage, frames = ReferenceStage(kinematics, standing, steps=True), []
        for tick in [tick for tick in range(300) if tick % 37]:
            for sample in sender.arrivals(tick * PERIOD_S):
                stage.receive(sample)
            if prepares:
                stage.prepare()
            {FOLLOW_TICK: stage.follow, 200: stage.cancel}.get(tick, lambda: None)()
            frames.append(stage.step(state(x3, tick)).frame.link_pos_w)
        assert [event.kind for event in stage.events] == ["follow", "cancel"]
        return frames

    assert np.array_equal(reference(prepares=True), reference(prepares=False))


def test_following_blends_in_and_keeps_to_the_limits(x3, follow, waving):
    elbow = x3.joints.index(ELBOW)
    low, high = x3.limits[:, elbow]

    def frames(tick):
        sample = waving(tick)
        # It starts far from the standing pose, and then swings too fast and past both limits.
        sweep = 0.0 if tick < 150 else 1.4 * x3.speed[elbow] * PERIOD_S * (tick - 150)
        sample.joint_pos[elbow] = max(high + 0.2 - sweep, low - 1.0)
        return [sample]

    stage, commands = follow(frames, 220)
    angle = joints(commands)[:, elbow]
    assert stage.is_following
    assert abs(np.diff(angle[:150])).max() < 0.06
    assert (angle.min(), angle.max()) == pytest.approx((low, high))
    assert abs(np.diff(angle)).max() == pytest.approx(x3.speed[elbow] * PERIOD_S)


def faults(sample, tick):
    """Return, by the cause that is reported, the frames that come at a tick of each fault."""
    return {
        "fell silent": [],
        "is not a finite number": [replace(sample, joint_pos=sample.joint_pos * np.nan)],
        "not a quaternion": [replace(sample, root_quat_w=np.zeros(4))],
        "jumped by 1.00 rad": [replace(sample, joint_pos=sample.joint_pos + np.eye(28)[3])],
        "root jumped by 1.73 m": [replace(sample, root_pos_w=sample.root_pos_w + 1.0)],
        "root jumped by 90°": [replace(sample, root_quat_w=rotation.about_z(np.pi / 2))],
        "a second sender": [sample, replace(sample, sender=1)],
        "stamps jumped": [replace(sample, stamp_ns=sample.stamp_ns - 10**10)],
        "do not advance": [replace(sample, stamp_ns=FAULT_TICK * PERIOD_NS)],
        "faster than its stamps": [replace(sample, stamp_ns=(5 * tick - 480) * PERIOD_NS)],
        "lacks the joints": [replace(sample, joint_pos=np.empty(0), problem="lacks the joints")],
    }


@pytest.mark.parametrize("cause", faults(StreamSample(0, 0, np.zeros(3), None, np.zeros(28)), 0))
def test_a_bad_stream_ends_in_a_stand_that_its_return_does_not_disturb(x3, follow, waving, cause):
    def frames(tick):
        is_faulty = FAULT_TICK <= tick < FAULT_TICK + 25
        return faults(waving(tick), tick)[cause] if is_faulty else [waving(tick)]

    stage, commands = follow(frames, 350)
    _, lost = stage.events
    assert lost.kind == "stream_lost"
    assert cause in lost.detail
    assert lost.tick <= FAULT_TICK + ticks(0.3)
    assert abs(np.diff(joints(commands), axis=0)).max() < (0.1 if "faster" in cause else 0.05)
    assert (joints(commands[250:]) == x3.default_pos).all()
    assert stage.follow_refusal() is None


@pytest.mark.parametrize("interruption", [{"mode": "fault"}, {"mode": "hold"}, {"fallback": True}])
def test_following_does_not_outlast_a_fault_of_the_robot(x3, follow, waving, interruption):
    stage, commands = follow(
        lambda tick: [waving(tick)], 250, states=lambda tick: interruption if tick == 99 else {}
    )
    assert [(event.tick, event.kind) for event in stage.events] == [(30, "follow"), (99, "cancel")]
    assert (joints(commands[200:]) == x3.default_pos).all()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"joint_pos": np.full(28, 25.0)}, "check the units"),
        ({"root_quat_w": np.array([0.0, 1.0, 0.0, 0.0])}, "leans by 180°"),
        ({"root_pos_w": np.zeros(3)}, "below the floor"),
        ({"root_pos_w": np.array([0.0, 0.0, 90.0])}, "above the floor"),
        ({"stamp_ns": 0}, "stamps do not advance"),
    ],
)
def test_a_senders_mistake_is_named_and_not_followed(x3, follow, waving, changes, cause):
    stage, commands = follow(lambda tick: [waving(tick, **changes)], 60)
    assert cause in stage.follow_refusal()
    assert (joints(commands) == x3.default_pos).all()


def test_a_clip_takes_over_from_a_stream_and_is_not_interrupted_by_one(x3, follow, waving, walk):
    stage, _ = follow(lambda tick: [waving(tick)], 100)
    stage.play(walk)
    stage.receive(waving(100))
    stage.step(state(x3, 100))
    assert [event.kind for event in stage.events] == ["follow", "cancel", "play"]
    assert "not standing" in stage.follow_refusal()


def test_the_robot_follows_a_poor_stream_and_stands_when_it_is_cut_in_mid_stride(walk):
    conditions = StreamConditions(jitter_s=0.04, loss=0.05)
    run, problem = play_stream(walk, conditions, mapping="on")
    assert (run.monitor.failure, problem) == (None, None)
    assert run.commands[-1].state.sensors.root_pos_w[0] > 1.0
    result = cut_stream(walk, conditions, cut_share=0.5, mapping="on")
    assert (result.failure, result.moved_again) == (None, False)
