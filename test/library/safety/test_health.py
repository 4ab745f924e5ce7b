"""Each guard on the sensors: what trips it, what does not, and what the response is."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridges import BridgeHarness, is_damping
from failures import fail
from tendon_wbc.errors import RefusedError
from tendon_wbc.robot.calibration import Calibration, Origin
from tendon_wbc.robot.description import Robot
from tendon_wbc.safety.supervisor import SetMapping, SetMode

KNEE = "left_knee_joint"
AT_KNEE = np.eye(28)[3]
"""1 at the knee, and 0 at every other joint."""


def run_ticks(harness, count, **measured):
    """Run ticks at rest but for `measured`, and return the last command. Encoders jitter."""
    for tick in range(count):
        rest = {"joint_pos": harness.robot.default_pos, "motor_pos": harness.rest} | measured
        applied = harness.tick(
            **rest | {field: rest[field] + 1e-6 * tick for field in ("joint_pos", "motor_pos")}
        )
    return applied


def bent_knee(x3, angle):
    """Return the joints and motors with the knee turned by this angle, and no deflection."""
    joint_pos = x3.default_pos + angle * AT_KNEE
    return {"joint_pos": joint_pos, "motor_pos": x3.routing() @ joint_pos}


@pytest.mark.parametrize(
    ("measured", "cause"),
    [
        (lambda x3: bent_knee(x3, -0.8), f"position: {KNEE} is at -0.35 rad"),
        (lambda _: {"joint_vel": -41 * AT_KNEE}, f"speed: {KNEE} turns at -41 rad/s"),
        (lambda _: {"motor_current": 360 * AT_KNEE}, f"current: {KNEE} draws 360"),
        (
            lambda x3: {"motor_pos": bent_knee(x3, 0)["motor_pos"] + 0.4 * AT_KNEE},
            f"broken cable: {KNEE}",
        ),
    ],
)
def test_two_bad_ticks_pass_and_the_third_damps(x3, measured, cause):
    harness = BridgeHarness(x3)
    for _ in range(2):
        run_ticks(harness, 2, **measured(x3))
        assert run_ticks(harness, 1).mode == "active"
    assert is_damping(run_ticks(harness, 3, **measured(x3)), x3)
    assert harness.supervisor.state.cause.startswith(cause)


def test_a_deflection_that_the_load_explains_is_no_fault(x3):
    harness = BridgeHarness(x3)
    run_ticks(
        harness, 50, motor_pos=harness.rest + 0.45 * AT_KNEE, motor_current=0.4 * x3.kp * AT_KNEE
    )
    assert not harness.events()


@pytest.mark.parametrize(("deflection", "events"), [(0.3, []), (0.7, ["fallback"])])
def test_beyond_its_sweep_a_joints_ratio_may_be_somewhat_off(x3, deflection, events):
    harness = BridgeHarness(x3)
    bent = bent_knee(x3, x3.sweep[1] @ AT_KNEE + 0.8 - x3.default_pos @ AT_KNEE)
    run_ticks(harness, 30, **bent | {"motor_pos": bent["motor_pos"] + deflection * AT_KNEE})
    assert [kind for _, kind, _ in harness.events()] == events


def test_a_slack_cable_stands_until_it_is_taut_and_a_mapping_is_chosen(x3):
    harness = BridgeHarness(x3, source="on")
    applied = run_ticks(harness, 10, motor_pos=harness.rest + 0.2 * AT_KNEE)
    assert (applied.mode, applied.source, harness.state.fallback) == ("active", "on", True)
    run_ticks(harness, 5)  # It rattles.
    with pytest.raises(RefusedError, match=f"slack cable: {KNEE}"):
        harness.bridge.submit(SetMapping("on"))
    run_ticks(harness, 100)
    assert harness.state.fallback
    harness.bridge.submit(SetMapping("on"))
    run_ticks(harness, 1)
    assert not harness.state.fallback
    assert [kind for _, kind, _ in harness.events()] == ["fallback", "switch"]


def test_a_warm_motor_stands_and_a_hot_one_damps(x3):
    harness = BridgeHarness(x3)
    assert run_ticks(harness, 5, motor_celsius=79 * AT_KNEE).mode == "active"
    assert run_ticks(harness, 5, motor_celsius=81 * AT_KNEE).mode == "active"
    assert is_damping(run_ticks(harness, 5, motor_celsius=101 * AT_KNEE), x3)
    heat = f"heat: {KNEE} is at %d °C"
    assert harness.events() == [(5, "fallback", heat % 81), (10, "trip", heat % 101)]


def test_without_a_thermometer_a_lasting_current_is_heat(x3):
    harness = BridgeHarness(x3)
    run_ticks(harness, 300, motor_current=x3.current * AT_KNEE)
    assert not harness.events()
    run_ticks(harness, 50, motor_current=x3.current * AT_KNEE)
    assert harness.supervisor.state.cause.startswith(f"heat: {KNEE} keeps drawing 70%")


def test_current_may_be_in_any_unit_that_the_drive_states(x3):
    drives = {
        name: drive.model_copy(update={"current": 1000 * drive.torque})
        for name, drive in x3.description.drives.items()
    }
    harness = BridgeHarness(Robot(x3.description.model_copy(update={"drives": drives})))
    run_ticks(harness, 10, motor_current=60_000 * AT_KNEE, motor_pos=harness.rest + 0.45 * AT_KNEE)
    assert not harness.events()


def test_a_hanging_robot_answers_heat_by_holding(x3):
    harness = BridgeHarness(x3, source="excitation", policy=False)
    assert run_ticks(harness, 1, motor_celsius=90 * AT_KNEE).mode == "hold"
    with pytest.raises(RefusedError, match="heat"):
        harness.bridge.submit(SetMode("active"))
    assert run_ticks(harness, 10).mode == "hold"


def test_an_imu_that_repeats_a_turn_is_frozen_and_one_at_rest_is_not(x3):
    harness = BridgeHarness(x3)
    assert run_ticks(harness, 50, imu_gyro_b=np.full(3, 0.001)).mode == "active"
    assert run_ticks(harness, 5, imu_gyro_b=np.full(3, 0.02)).mode == "active"
    assert is_damping(run_ticks(harness, 1, imu_gyro_b=np.full(3, 0.02)), x3)
    assert harness.supervisor.state.cause == "the IMU is frozen"


@pytest.mark.parametrize(("gyro", "mode"), [(0.001, "fault"), (0.0, "active")])
def test_an_imu_that_froze_at_rest_is_found_once_a_limb_moves(x3, gyro, mode):
    harness, reading = BridgeHarness(x3), {"imu_gyro_b": np.full(3, gyro)}
    assert run_ticks(harness, 50, **reading).mode == "active"
    assert run_ticks(harness, 6, joint_vel=1.5 * AT_KNEE, **reading).mode == mode


@pytest.mark.parametrize(("turn_rate", "mode"), [(0.03, "active"), (0.3, "fault")])
def test_an_orientation_that_ignores_a_turning_gyro_is_a_fault_and_a_bias_is_not(
    x3, turn_rate, mode
):
    harness, rng = BridgeHarness(x3), np.random.default_rng(0)
    for _ in range(500 if mode == "active" else 12):
        applied = run_ticks(harness, 1, imu_gyro_b=rng.normal([0, turn_rate, 0], 0.01))
    assert applied.mode == mode
    assert ("orientation stays fixed" in harness.supervisor.state.cause) == (mode == "fault")


@pytest.mark.parametrize(
    ("measured", "cause"),
    [
        ({"imu_quat_w": np.zeros(4)}, "imu_quat is not a unit quaternion"),
        ({"joint_vel": 1e200 * AT_KNEE}, f"joint_vel of {KNEE} is absurdly large"),
        ({"motor_celsius": np.zeros(3)}, "motor_celsius has 3 values, not 28"),
        ({"motor_vel": np.zeros(27)}, "motor_vel has 27 values, not 28"),
    ],
)
def test_a_reading_that_cannot_be_right_damps_at_once(x3, measured, cause):
    harness = BridgeHarness(x3)
    assert is_damping(harness.tick(**measured), x3)
    assert harness.supervisor.state.cause == cause


@pytest.mark.parametrize("end", ["joint", "motor"])
def test_the_other_end_of_a_cable_stands_in_for_a_frozen_encoder(x3, end):
    harness = BridgeHarness(x3, source="on")
    for angle in np.arange(0.0, 0.6, 0.025):
        true = bent_knee(x3, angle)
        stuck = np.where(AT_KNEE, bent_knee(x3, 0)[f"{end}_pos"], true[f"{end}_pos"])
        applied = harness.tick(angle * AT_KNEE, angle * AT_KNEE, **true | {f"{end}_pos": stuck})
    assert harness.events() == [
        (5, "fallback", f"suspect encoder: that of the {end} {KNEE} is frozen")
    ]
    assert (applied.mode, applied.source) == ("active", "off")
    assert getattr(harness.state.sensors, f"{end}_pos") == pytest.approx(true[f"{end}_pos"])


def test_a_coarse_encoder_on_a_stuck_joint_is_not_frozen(x3):
    """Its motor crosses the backlash, and then stretches the cable."""
    harness = BridgeHarness(x3)
    for lead in np.arange(-0.05, 0.3, 0.005):
        load = 2.3 * x3.kp * max(lead - 0.05, 0.0) * AT_KNEE
        harness.tick(motor_pos=harness.rest + lead * AT_KNEE, motor_current=load)
    assert not harness.events()


@given(st.lists(st.floats(-4, 4), min_size=1, max_size=30))
def test_no_command_passes_the_limits_of_rate_and_torque(x3, targets):
    harness, last = BridgeHarness(x3), None
    limits = x3.description.supervisor
    for target in targets:
        position = harness.tick(policy=target).servo.position
        assert (
            x3.kp * abs(position - harness.rest) <= limits.command_torque * x3.torque + 1e-9
        ).all()
        step = position - (harness.rest if last is None else last)
        assert (abs(step) <= limits.command_speed * x3.speed * 0.02 + 1e-9).all()
        last = position


def test_a_gain_that_turns_bad_is_caught_after_many_good_ones(x3):
    harness = BridgeHarness(x3, source="on")
    run_ticks(harness, 5)
    good = harness.command
    harness.command = lambda extra: replace(
        good(extra), servo=replace(good(extra).servo, kd=-x3.kd)
    )
    assert harness.tick().source == "feedback"


@pytest.mark.parametrize(
    ("failure", "cause", "after"),
    [
        ("mapper", "mapping on: lost", ("active", "feedback", True)),
        ("freeze", "suspect encoder", ("active", "off", True)),
        ("loosen", "slack cable", ("active", "on", True)),
        ("break", "broken cable", ("fault", "on", False)),
    ],
)
@pytest.mark.parametrize("plant", ["tendon", "realistic"])
def test_in_mid_dance_the_robot_stays_up_unless_a_cable_breaks(failure, cause, after, plant):
    outcome = fail(failure, KNEE, at=150, mapping="on", motion=["dance"], plant=plant)
    assert outcome.cause.startswith(cause)
    assert (outcome.mode, outcome.source, outcome.standing) == after


def test_a_joint_that_falls_away_from_a_resting_motor_is_a_broken_cable(x3):
    harness = BridgeHarness(x3)
    for angle in np.arange(0.0, 0.6, 0.025):
        harness.tick(joint_pos=bent_knee(x3, angle)["joint_pos"])
    assert harness.supervisor.state.cause.startswith(f"broken cable: {KNEE}")


def test_one_wild_reading_of_a_motor_moves_nothing(x3):
    harness = BridgeHarness(x3)
    run_ticks(harness, 3)
    servo = harness.tick(motor_pos=harness.rest + 2 * np.pi * AT_KNEE).servo
    assert servo.position == pytest.approx(harness.rest)


def test_an_unknown_temperature_or_one_wild_reading_drops_nothing(x3):
    harness = BridgeHarness(x3)
    assert run_ticks(harness, 10, motor_celsius=np.full(28, np.nan)).mode == "active"
    assert not harness.events()
    harness.tick(motor_celsius=np.where(AT_KNEE, 255.0, np.nan))
    assert run_ticks(harness, 10, motor_celsius=30 * AT_KNEE).mode == "active"
    assert harness.supervisor.state.cause == f"heat: {KNEE} is at 255 °C"


def test_a_motor_with_a_low_ratio_may_draw_more_than_its_joint_s_torque(x3):
    calibration = Calibration(x3, 0.5 * x3.routing(), np.zeros(28), Origin(kind="nominal"))
    assert calibration.peak_current == pytest.approx(2 * x3.torque)


def test_heat_in_a_hold_with_no_policy_is_said_once(x3):
    harness = BridgeHarness(x3, "hold", "excitation", policy=False)
    run_ticks(harness, 20, motor_celsius=90 * AT_KNEE)
    assert harness.events() == [(0, "fallback", f"heat: {KNEE} is at 90 °C")]
