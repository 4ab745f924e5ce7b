"""`MotorBridge`: its modes, its switches of mapping, and its response to late or bad commands."""

import contextlib
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from bridges import BridgeHarness, is_damping
from examples import sensors
from tendon_wbc.errors import RefusedError
from tendon_wbc.safety.faults import EMERGENCY_STOP
from tendon_wbc.safety.supervisor import Reset, SetMapping, SetMode
from tendon_wbc.signals import JointTarget, MotorCommand, PdCommand


def test_limp_moves_nothing_and_cannot_skip_hold(x3):
    harness = BridgeHarness(x3, "limp")
    servo = harness.tick(policy=1.0).servo
    assert not servo.kp.any()
    assert not servo.kd.any()
    with pytest.raises(RefusedError, match="hold first"):
        harness.bridge.submit(SetMode("active"))
    with pytest.raises(RefusedError, match="choose one of: limp, hold"):
        harness.bridge.submit(SetMode("stand"))


@given(seed=st.integers(0, 1000), from_limp=st.booleans())
def test_hold_starts_at_the_measured_pose_and_ramps(x3, seed, from_limp):
    harness = BridgeHarness(x3, "limp" if from_limp else "hold")
    if from_limp:
        harness.tick()
        harness.bridge.submit(SetMode("hold"))
    pose = x3.routing() @ np.random.default_rng(seed).uniform(*x3.limits)
    servos, motor_pos = [], pose
    for _ in range(101):
        joint_pos = harness.calibration.joint_pos(motor_pos)
        servos.append(harness.tick(motor_pos=motor_pos, joint_pos=joint_pos).servo)
        motor_pos = servos[-1].position
    position, kp = (np.array([getattr(s, key) for s in servos]) for key in ("position", "kp"))
    assert position[0] == pytest.approx(pose)
    assert not kp[0].any()
    assert (np.abs(np.diff(position, axis=0)) <= 0.0151 * np.abs(pose - harness.rest)).all()
    assert (np.diff(kp, axis=0) <= 0.0151 * x3.kp).all()
    assert position[-1] == pytest.approx(harness.rest)


def test_switching_back_and_forth_has_no_jump(x3):
    harness = BridgeHarness(x3)
    extra = []
    for tick in range(80):
        if tick in (5, 15, 40):
            harness.bridge.submit(SetMapping("off" if tick == 15 else "on"))
        extra.append(harness.tick().servo.position[0] - harness.rest[0])
    assert np.abs(np.diff(extra)).max() < 0.0061
    assert (extra[4], extra[-1]) == pytest.approx((0.0, 0.1))
    assert harness.events() == [(5, "switch", "on"), (15, "switch", "off"), (40, "switch", "on")]


def test_two_late_ticks_repeat_and_the_third_damps(x3):
    harness = BridgeHarness(x3)
    last = harness.tick(policy=0.2)
    for _ in range(2):
        repeated = harness.tick(policy=None)
        assert (repeated.late, repeated.mode) == (True, "active")
        assert np.array_equal(repeated.servo.position, last.servo.position)
    assert is_damping(harness.tick(policy=None), x3)
    assert harness.events() == [(3, "trip", "policy: lost")]


@pytest.mark.parametrize(
    ("on", "ticks", "cause"),
    [
        (None, 3, "lost"),
        (np.nan, 1, "position of left_hip_pitch_joint is not finite"),
        (2.0, 1, "N·m away from the static map"),
    ],
)
def test_a_failing_mapper_latches_to_feedback(x3, on, ticks, cause):
    harness = BridgeHarness(x3, source="on")
    last = harness.tick()
    applied = [harness.tick(on=on) for _ in range(ticks)][-1]
    assert (applied.mode, applied.source) == ("active", "feedback")
    assert applied.servo.position == pytest.approx(last.servo.position)
    assert cause in harness.events()[0][2]
    recovered = [harness.tick() for _ in range(30)][-1]
    assert (recovered.source, harness.state.fallback) == ("feedback", True)
    assert recovered.servo.position == pytest.approx(harness.rest)


def test_a_late_target_on_top_of_a_lost_mapper_is_not_a_lost_policy(x3):
    harness = BridgeHarness(x3, source="on")
    for options in ({}, {"on": None}, {"on": None}, {"policy": None}):
        assert harness.tick(**options).mode == "active"
    assert harness.tick(on=None).source == "feedback"


@pytest.mark.parametrize(("gain", "factor"), [("kp", 3), ("kp", 0), ("kd", 1000), ("kd", 0)])
def test_a_mapper_may_not_choose_its_own_gains(x3, gain, factor):
    harness = BridgeHarness(x3, source="on")
    harness.command = lambda _: MotorCommand(
        7, 0, replace(PdCommand(harness.rest, x3.kp, x3.kd), **{gain: factor * getattr(x3, gain)})
    )
    applied = harness.tick()
    assert applied.source == "feedback"
    assert np.array_equal(getattr(applied.servo, gain), getattr(x3, gain))


def test_an_idle_mapper_may_fail(x3):
    harness = BridgeHarness(x3)
    assert [harness.tick(on=np.nan).source for _ in range(5)] == ["off"] * 5


@pytest.mark.parametrize(("run", "tick"), [(8, 1), (7, 0), (7, 2)])
def test_an_answer_to_another_run_or_tick_is_dropped(x3, run, tick):
    harness = BridgeHarness(x3, source="on")
    harness.tick()
    state = harness.bridge.sense(sensors(x3), 0)
    harness.bridge.offer_target(JointTarget(state, x3.default_pos, x3.kp, x3.kd))
    harness.bridge.offer("on", replace(harness.command(0.2), run_id=run, tick=tick))
    assert not harness.bridge.ready()
    assert harness.bridge.act().servo.position == pytest.approx(harness.rest + 0.1)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"policy": np.nan}, "policy: position of left_hip_pitch_joint is not finite"),
        ({"motor_pos": np.full(28, np.inf)}, "motor_pos of left_hip_pitch_joint is not finite"),
        ({"imu_gyro_b": np.array([0, np.nan, 0])}, "imu_gyro of y is not finite"),
        ({"imu_quat_w": np.array([1, 1, 0, 0]) / 2**0.5}, "fall: pelvis is tilted by 90°"),
    ],
)
def test_faults_damp_in_the_same_tick(x3, fault, cause):
    harness = BridgeHarness(x3)
    harness.tick()
    applied = harness.tick(**fault)
    assert is_damping(applied, x3)
    assert np.isfinite(applied.servo.position).all()
    assert harness.events() == [(1, "trip", cause)]


def test_a_fault_latches_and_recovery_ramps_from_where_the_robot_is_now(x3):
    harness = BridgeHarness(x3)
    harness.tick()
    harness.bridge.submit(EMERGENCY_STOP)
    assert all(is_damping(harness.tick(), x3) for _ in range(5))
    with pytest.raises(RefusedError, match="reset first"):
        harness.bridge.submit(SetMode("hold"))
    harness.bridge.submit(Reset())
    harness.bridge.submit(SetMode("hold"))
    servo = harness.tick(motor_pos=harness.rest + 0.2).servo
    assert servo.position == pytest.approx(harness.rest + 0.2)
    assert not servo.kp.any()


def test_the_policy_takes_over_from_the_held_pose(x3):
    harness = BridgeHarness(x3, "hold")
    for _ in range(110):
        harness.tick()
    harness.bridge.submit(SetMode("active"))
    first = harness.tick(policy=0.3).servo
    assert first.position == pytest.approx(harness.rest)


def test_the_imu_mount_is_taken_out(x3):
    mount, pelvis = Rotation.from_euler("xyz", [3.0, 0.2, 1.0]), Rotation.from_rotvec([0.1, 0.2, 2])
    quat = tuple(mount.as_quat(scalar_first=True))
    imu = x3.description.imu.model_copy(update={"quat": quat})
    harness = BridgeHarness(type(x3)(x3.description.model_copy(update={"imu": imu})))
    spin = np.array([0.1, 0.2, 0.3])
    harness.tick(
        imu_quat_w=(pelvis * mount).as_quat(scalar_first=True), imu_gyro_b=mount.inv().apply(spin)
    )
    seen = harness.state.sensors
    assert Rotation.from_quat(seen.imu_quat_w, scalar_first=True).approx_equal(pelvis)
    assert seen.imu_gyro_b == pytest.approx(spin)


WILD = st.none() | st.floats(-3, 3) | st.sampled_from([np.nan, np.inf, -1e30])
REQUESTS = st.sampled_from(["", "", "limp", "hold", "active", "on", "off", "feedback", "reset"])


@given(st.lists(st.tuples(REQUESTS, WILD, WILD), max_size=40))
def test_whatever_happens_the_motors_get_finite_commands_within_limits(x3, script):
    harness = BridgeHarness(x3)
    low, high = harness.calibration.motor_limits
    for request, policy, on in script:
        with contextlib.suppress(RefusedError):
            if request in ("on", "off", "feedback"):
                harness.bridge.submit(SetMapping(request))
            elif request:
                harness.bridge.submit(Reset() if request == "reset" else SetMode(request))
        with np.errstate(invalid="ignore"):
            servo = harness.tick(policy, on).servo
        assert ((low <= servo.position) & (servo.position <= high)).all()
        assert ((servo.kp >= 0) & (servo.kp <= x3.kp + 1e-9) & (servo.kd >= 0)).all()


@pytest.mark.parametrize(
    ("policy", "after"), [(True, ("active", "feedback")), (False, ("fault", "excitation"))]
)
def test_a_robot_that_stands_is_not_dropped_when_its_excitation_is_lost(x3, policy, after):
    harness = BridgeHarness(x3, source="excitation", policy=policy)
    applied = [harness.tick() for _ in range(4)][-1]
    assert (applied.mode, applied.source) == after


@pytest.mark.parametrize("period", [1, 2, 5, 10, 24])
def test_quick_switches_do_not_hold_the_command_back(x3, period):
    """The policy's target moves all the time, and the mapper adds 0.02 rad to it."""
    harness, errors = BridgeHarness(x3), []
    for tick in range(200):
        if tick and tick % period == 0:
            harness.bridge.submit(SetMapping("on" if tick // period % 2 else "feedback"))
        target = 0.1 * np.sin(tick / 10) * np.eye(28)[0]
        static = x3.routing() @ target
        errors.append(harness.tick(target, static + 0.02).servo.position - harness.rest - static)
    # Only the very first switch repeats a command, which leaves it 0.01 rad behind at most.
    assert -0.0101 < np.min(errors) <= np.max(errors) < 0.0301
    assert 0.0 <= np.min(errors[150:]) <= np.max(errors[150:]) <= 0.0201


@pytest.mark.parametrize("gain", ["kp", "kd"])
def test_a_policys_gains_are_bounded(x3, gain):
    harness = BridgeHarness(x3)
    state = harness.bridge.sense(sensors(x3), 0)
    gains = {"kp": x3.kp, "kd": x3.kd} | {gain: np.full(28, 15_000.0)}
    harness.bridge.submit(SetMapping("feedback"))
    harness.bridge.offer_target(JointTarget(state, x3.default_pos, **gains))
    assert getattr(harness.bridge.act().servo, gain) == pytest.approx(6 * getattr(x3, gain))


@pytest.mark.parametrize(
    ("measured", "cause"),
    [
        ({"imu_quat_w": np.array([1, 1, 0, 0]) / 2**0.5}, "fall: pelvis"),
        ({"joint_vel": np.full(28, np.nan)}, "not finite"),
        ({"joint_vel": np.full(28, 100.0)}, "speed"),
        ({"motor_pos": np.full(28, 2.0)}, "broken cable"),
        ({"motor_celsius": np.full(28, 120.0)}, "heat"),
    ],
)
def test_a_hold_that_would_trip_at_once_is_refused(x3, measured, cause):
    harness = BridgeHarness(x3)
    harness.bridge.submit(EMERGENCY_STOP)
    harness.tick(**measured)
    harness.bridge.submit(Reset())
    with pytest.raises(RefusedError, match=cause):
        harness.bridge.submit(SetMode("hold"))
    harness.tick()
    harness.bridge.submit(SetMode("hold"))


@pytest.mark.parametrize(("policy", "cause"), [(None, "does not answer"), (np.nan, "not finite")])
def test_a_robot_that_holds_is_not_handed_to_a_policy_that_has_failed(x3, policy, cause):
    harness = BridgeHarness(x3, "hold")
    harness.tick()
    for _ in range(5):
        harness.tick(policy)
    with pytest.raises(RefusedError, match=cause):
        harness.bridge.submit(SetMode("active"))
    assert harness.tick().mode == "hold"
