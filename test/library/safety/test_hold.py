"""`on_fault: hold`: which faults freeze the command, what ends that, and how the arm behaves."""

import numpy as np
import pytest

from bolted_arm import write_arm, write_trajectory
from bridges import BridgeHarness, is_damping
from replays import assert_reproduced, losing, record, rewritten, submitting
from tendon_wbc.errors import RefusedError
from tendon_wbc.recording.reader import Bag
from tendon_wbc.replay.report import replay
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.safety.faults import EMERGENCY_STOP, Fault, FaultKind
from tendon_wbc.safety.supervisor import Monitored, Reset, SetMode, Supervisor
from tendon_wbc.transport import topics

HOLDS = {"policy_failed", "hanging_excitation_failed", "past_limits"}
KEEPS_HOLDING = HOLDS | {"mapping_failed", "cable_slack", "watchdog_lost"}
KEEPS_HOLDING |= {"delay_out_of_range", "foreign_publisher", "recorder_lost"}
LOST = Fault(FaultKind.POLICY_FAILED, "lost")
FAILS_AT, RESET_AT, RESUMES_AT = 130, 400, 450


@pytest.mark.parametrize("kind", FaultKind)
def test_only_faults_that_leave_the_mechanism_sound_begin_or_keep_a_hold(kind):
    fault = Fault(kind, "the cause")
    supervisor = Supervisor("active", "on", can_freeze=lambda: True)
    supervisor.update(Monitored([fault]))
    assert supervisor.state.frozen == (kind in HOLDS)

    supervisor = Supervisor("active", "on", can_freeze=lambda: True)
    supervisor.update(LOST)
    changes = supervisor.update(Monitored([Fault(FaultKind.PAST_LIMITS, "position"), fault]))
    assert (supervisor.state.mode, supervisor.state.frozen) == ("fault", kind in KEEPS_HOLDING)
    assert (("trip", "the cause") in changes) == (kind not in KEEPS_HOLDING)


@pytest.fixture
def arm(tmp_path):
    return Settings(robot=write_arm(tmp_path, on_fault="hold")).load_robot()


def past_limits(robot, **changes):
    """Return the readings of an arm whose first joint is 0.4 rad past its limit."""
    joint_pos = np.array([robot.limits[1, 0] + 0.4, 0.2])
    return {"joint_pos": joint_pos, "motor_pos": robot.routing() @ joint_pos} | changes


def same(first, second):
    fields = ("position", "kp", "kd")
    return all(np.array_equal(getattr(first.servo, f), getattr(second.servo, f)) for f in fields)


@pytest.mark.parametrize("target", [None, np.nan])
def test_a_lost_or_bad_target_freezes_the_command_until_the_operator_moves_on(arm, target):
    harness = BridgeHarness(arm)
    last = [harness.tick(0.3) for _ in range(5)][-1]
    held = [harness.tick(target) for _ in range(5)] + [harness.tick(0.0) for _ in range(5)]
    assert held[-1].mode == "fault"
    assert "the motors hold" in harness.supervisor.state.cause
    assert "policy" not in harness.supervisor.state.cause
    with pytest.raises(RefusedError, match="reset first"):
        harness.bridge.submit(SetMode("active"))
    harness.bridge.submit(Reset())
    held += [harness.tick() for _ in range(20)]
    assert held[-1].mode == "hold"
    assert all(same(applied, last) for applied in held)

    harness.bridge.submit(SetMode("hold"))
    path = np.array([harness.tick().servo.position for _ in range(110)])
    assert path[0] == pytest.approx(last.servo.position)
    assert path[-1] == pytest.approx(harness.rest)
    assert np.abs(np.diff(path, axis=0)).max() < 0.01


def test_the_default_is_still_to_damp(tmp_path):
    harness = BridgeHarness(robot := Settings(robot=write_arm(tmp_path)).load_robot())
    harness.tick()
    assert is_damping(harness.tick(np.nan), robot)


@pytest.mark.parametrize("reset", [False, True])
@pytest.mark.parametrize("end", ["stop", "shutdown", "unreadable", "hot", "lasting current"])
def test_what_ends_a_hold(arm, end, reset):
    harness = BridgeHarness(arm)
    harness.tick()
    assert harness.tick(np.nan).servo.kp.all()
    if reset:
        harness.bridge.submit(Reset())
    if end == "stop":
        harness.bridge.submit(EMERGENCY_STOP)
    measured = {
        "unreadable": {"motor_pos": np.full(2, np.nan)},
        "hot": {"motor_celsius": np.array([25.0, 90.0])},
        "lasting current": {"motor_current": arm.torque},
    }.get(end, {})
    applied = [harness.tick(**measured) for _ in range(400)][-1]
    assert is_damping(harness.bridge.shut_down() if end == "shutdown" else applied, arm)
    harness.bridge.submit(Reset())
    assert harness.supervisor.state.mode == "limp"


def test_past_its_limit_a_joint_is_held_through_an_impact_but_not_through_overcurrent(arm):
    harness = BridgeHarness(arm)
    assert [harness.tick(**past_limits(arm)).mode for _ in range(3)][-1] == "fault"
    with pytest.raises(RefusedError, match="position: lift"):
        harness.bridge.submit(Reset())
    assert harness.tick(**past_limits(arm, motor_current=5 * arm.torque)).servo.kp.all()
    harness.tick(**past_limits(arm))
    # This current is less far beyond its limit than the angle is.
    overloaded = past_limits(arm, motor_current=1.51 * arm.torque)
    assert is_damping([harness.tick(**overloaded) for _ in range(3)][-1], arm)
    assert harness.supervisor.state.cause.startswith("current")


def test_gains_that_are_still_rising_are_not_frozen(arm):
    harness = BridgeHarness(arm, mode="limp")
    harness.tick()
    harness.bridge.submit(SetMode("hold"))
    assert is_damping([harness.tick(**past_limits(arm)) for _ in range(3)][-1], arm)


def test_whatever_a_fixed_base_s_driver_gives_for_an_imu_is_ignored(arm):
    harness = BridgeHarness(arm)
    for quat in (np.array([0.0, 1.0, 0.0, 0.0]), np.full(4, np.nan), np.empty(0), None):
        modes = {harness.tick(imu_quat_w=quat, imu_gyro_b=np.ones(3)).mode for _ in range(20)}
        assert modes == {"active"}
        assert harness.state.sensors.imu_quat_w.tolist() == [1, 0, 0, 0]


def test_a_floating_base_whose_driver_leaves_the_imu_out_trips(x3):
    harness = BridgeHarness(x3)
    assert is_damping(harness.tick(imu_quat_w=np.empty(0), imu_gyro_b=np.empty(0)), x3)
    assert harness.supervisor.state.cause == "the IMU gives no orientation"


def record_fault(folder, routing, on_fault):
    """Record an arm whose targets are lost near the top of a swing, and which is then reset."""
    robot = write_arm(folder, routing, on_fault=on_fault)
    config = resolve(Settings(robot=robot, motion=[write_trajectory(folder / "swing.csv")]))
    script = {FAILS_AT: submitting(LOST), RESET_AT: submitting(Reset())}
    if on_fault == "hold":
        script[RESUMES_AT] = submitting(SetMode("active"))
    bag = record(folder / "bag", config, RESUMES_AT + 130, script)
    return bag, np.array([state.sensors.joint_pos for state in Bag(bag).read(topics.STATE)])


@pytest.mark.parametrize("routing", ["direct", "3:1", "1:3", "differential"])
def test_a_held_arm_neither_sinks_nor_creeps_and_resumes_where_it_is(tmp_path, routing):
    _, joint_pos = record_fault(tmp_path, routing, "hold")
    assert joint_pos[FAILS_AT].min() > 0.5
    assert np.abs(joint_pos[FAILS_AT:RESUMES_AT] - joint_pos[FAILS_AT]).max() < 0.06
    assert np.ptp(joint_pos[FAILS_AT + 100 : RESUMES_AT], axis=0).max() < 0.01
    assert np.abs(np.diff(joint_pos[RESUMES_AT:], axis=0)).max() < 0.02
    assert joint_pos[-1] == pytest.approx(joint_pos[RESUMES_AT], abs=0.05)


def test_a_damped_arm_sinks(tmp_path):
    _, joint_pos = record_fault(tmp_path, "direct", "damp")
    assert joint_pos[FAILS_AT, 0] - joint_pos[RESET_AT, 0] > 0.5


def test_a_replay_repeats_the_hold_and_follows_it_once_an_input_is_lost(tmp_path):
    bag, _ = record_fault(tmp_path, "direct", "hold")
    (response,) = assert_reproduced(bag)["supervisor"]["responses"]
    assert (response["tick"], response["detail"]) == (FAILS_AT, "lost; the motors hold")
    lossy = replay(Bag(rewritten(bag, tmp_path / "lossy", losing([topics.APPLIED], [30, 200]))))
    assert (lossy["verdict"], lossy["max_command_difference"] < 1e-6) == ("partial", True)
    assert lossy["ticks_compared"] > RESUMES_AT + 100
