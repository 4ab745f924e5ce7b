"""The bridge on hardware: what it refuses, and what it names."""

import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from examples import sensors
from lab import UNIT, true_calibration
from tendon_wbc.errors import RefusedError
from tendon_wbc.robot.calibration import Compliance
from tendon_wbc.robot.wiring import Wiring
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.safety.bridge import MotorBridge
from tendon_wbc.safety.diagnosis import wiring_fault
from tendon_wbc.safety.poses import POSE_TICKS, PreflightPoses
from tendon_wbc.safety.preflight import PreflightCheck
from tendon_wbc.safety.supervisor import SetMapping, SetMode
from tendon_wbc.signals import JointTarget
from tendon_wbc.sim.gantry import SimulatedGantry
from tendon_wbc.sim.mock_hardware import MockHardware


class HangingRobot:
    """A limp bridge with its preflight check, on mock hardware that hangs from the gantry."""

    def __init__(self, calibration, fault=None, mapper=None, **options):
        self.calibration = calibration
        robot = calibration.robot
        self.gantry = SimulatedGantry(
            robot, *resolve(Settings(excite=True, unit=UNIT, **options)).build_scene()
        )
        for _ in self.gantry.action(["release"]):
            self.gantry.advance()
        self.said = []
        self.device = MockHardware(
            robot, self.gantry, calibration.wiring, "lockstep", fault, self.said.append
        )
        self.preflight = PreflightCheck(calibration, mapper)
        self.bridge = MotorBridge(calibration, 1, "limp", "off", preflight=self.preflight)
        self.supervisor = self.bridge.supervisor
        self.tick()

    def tick(self):
        robot = self.calibration.robot
        state = self.bridge.sense(self.calibration.wiring.sensors(self.device.reading.sensors), 0)
        self.bridge.offer_target(JointTarget(state, robot.default_pos, robot.kp, robot.kd))
        self.device.command(self.calibration.wiring.raw_command(self.bridge.act().servo))

    def hold(self):
        """Hold until the check ends, and assert meanwhile that `active` is refused."""
        self.bridge.submit(SetMode("hold"))
        while self.supervisor.state.mode == "hold" and not self.preflight.delay_ms:
            with pytest.raises(RefusedError, match="still being checked"):
                self.bridge.submit(SetMode("active"))
            self.tick()
        return self


@pytest.fixture
def calibration(x3):
    return true_calibration(x3)


def test_a_sound_robot_passes_and_is_checked_again_after_limp(calibration):
    robot = HangingRobot(calibration).hold()
    assert (robot.preflight.delay_ms, robot.preflight.stale, robot.said) == ((0, 20), {}, [])
    robot.bridge.submit(SetMode("active"))
    for mode in ("hold", "active", "hold", "limp"):
        robot.bridge.submit(SetMode(mode))
    robot.tick()
    robot.bridge.submit(SetMode("hold"))
    with pytest.raises(RefusedError, match="still being checked"):
        robot.bridge.submit(SetMode("active"))


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("order", "permuted: left_hip_pitch_joint and left_hip_roll_joint"),
        ("degrees", "the joints are in degrees"),
        ("upside-down", "the IMU is upside down"),
    ],
)
def test_what_shows_at_rest_is_named_before_a_motor_is_powered(calibration, fault, cause):
    with pytest.raises(RefusedError, match=cause):
        HangingRobot(calibration, fault).bridge.submit(SetMode("hold"))


def test_a_reversed_motor_that_hangs_at_zero_is_named_before_the_policy_can_start(calibration):
    calibration.wiring = Wiring.identity(28)
    robot = HangingRobot(calibration, "reversed").hold()
    assert (robot.supervisor.state.mode, robot.said) == ("fault", ["damping"])
    assert robot.supervisor.state.cause.startswith("left_hip_pitch_joint: its motor is reversed")


def test_each_joint_is_told_from_every_other_by_its_poses(x3):
    poses = PreflightPoses(x3)
    asked = np.array([poses.position(tick) for tick in range(poses.ticks)])
    assert poses.fault(asked) is None
    assert np.abs(np.diff(asked, axis=0, prepend=[x3.default_pos])).max() < 0.02
    assert asked[-POSE_TICKS // 4] == pytest.approx(x3.default_pos)
    for joint, name in enumerate(x3.joints):
        for edited, cause in [
            (-asked[:, joint], "reversed"),
            (0.0, "dead"),
            (asked[:, joint - 1], "permuted"),
        ]:
            wrong = asked.copy()
            wrong[:, joint] = edited
            assert re.fullmatch(f"[^;]*({name}.*{cause}|{cause}.*{name})[^;]*", poses.fault(wrong))


def test_a_change_that_no_one_mistake_explains_names_its_joint(calibration, x3):
    still = sensors(x3, motor_pos=calibration.motor_pos(x3.default_pos))
    assert wiring_fault(still, calibration) is None
    moved = replace(still, motor_pos=still.motor_pos + 0.5 * np.eye(28)[12])
    assert wiring_fault(moved, calibration).startswith("waist_roll_joint: joint and motor disagree")


@pytest.mark.parametrize(("delay_ms", "trained"), [(25, (0, 10)), (45, (0, 45)), (5, (25, 35))])
def test_on_is_refused_outside_the_mappers_delays(calibration, delay_ms, trained):
    mapper = SimpleNamespace(manifest=SimpleNamespace(delay_ms=trained), calibration=calibration)
    robot = HangingRobot(calibration, mapper=mapper, delay_ms=delay_ms).hold()
    low, high = robot.preflight.delay_ms
    assert low < delay_ms < high
    robot.bridge.submit(SetMapping("on"))
    with pytest.raises(RefusedError, match=f"trained for {trained[0]} to {trained[1]}"):
        robot.bridge.submit(SetMode("active"))
    robot.bridge.submit(SetMapping("off"))
    robot.bridge.submit(SetMode("active"))
    with pytest.raises(RefusedError, match="choose the mapping `feedback`"):
        robot.bridge.submit(SetMapping("on"))
    mapper.manifest.delay_ms = (delay_ms - 5, delay_ms + 5)
    robot.bridge.submit(SetMapping("on"))


def test_on_is_refused_with_a_stale_mapper(calibration, x3):
    fitted = true_calibration(x3)
    fitted.offset = fitted.offset + 0.05 * np.eye(28)[3]
    robot = HangingRobot(
        calibration,
        mapper=SimpleNamespace(manifest=SimpleNamespace(delay_ms=(0, 45)), calibration=fitted),
    ).hold()
    robot.bridge.submit(SetMode("active"))
    with pytest.raises(RefusedError, match="the mapper is stale: cables have moved, left_knee"):
        robot.bridge.submit(SetMapping("on"))


def test_a_new_zero_or_tension_makes_the_calibration_stale(calibration, x3):
    as_fitted = true_calibration(x3)
    calibration.offset = calibration.offset + 0.025 * (np.eye(28)[3] - np.eye(28)[17])
    calibration.compliance = Compliance(
        calibration.compliance.backlash + 0.025 * (np.eye(28)[6] - np.eye(28)[13]),
        calibration.compliance.stretch,
    )
    mapper = SimpleNamespace(manifest=SimpleNamespace(delay_ms=(0, 45)), calibration=as_fitted)
    stale = HangingRobot(calibration, mapper=mapper).hold().preflight.stale
    assert list(stale) == ["calibration"]
    assert re.findall(r"\w+_joint", stale["calibration"]) == [x3.joints[k] for k in (3, 6, 13, 17)]
