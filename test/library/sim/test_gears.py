"""Gears change what the motors read, and nothing that the joints do."""

import numpy as np
import pytest

from examples import joint_target
from geared_arm import MIXED, write_arm
from tendon_wbc import shipped
from tendon_wbc.control.static import StaticStage
from tendon_wbc.errors import InputError
from tendon_wbc.excitation.trajectories import hanging_trajectories
from tendon_wbc.files import read_yaml
from tendon_wbc.motion import clip
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.sim.plant_config import CableConfig, NoiseConfig, PlantConfig, UnitSpread
from tendon_wbc.sim.simulated_robot import Scenario, SimulatedRobot

NO_NOISE = NoiseConfig(**dict.fromkeys(NoiseConfig.model_fields, 0.0))
STIFF_CABLES = CableConfig(
    stiffness=10.0,
    damping=0.004,
    backlash=0.0,
    friction=0.0,
    load_friction=0.0,
    spread=UnitSpread(**dict.fromkeys(UnitSpread.model_fields, 0.0)),
)


def follow(robot, plant, targets, gain=0.5):
    """Return the sensors after each of these joint targets, under the static map with feedback."""
    start = clip.standing(Kinematics(robot), robot.default_pos)[0]
    simulated = SimulatedRobot(robot, Scenario(plant), start)
    stage, readings = StaticStage(Calibration.nominal(robot), gain), [simulated.read()]
    for target in targets:
        measured = {name: getattr(readings[-1], name) for name in ("joint_pos", "motor_pos")}
        simulated.write(stage.step(joint_target(robot, np.array(target), **measured)).servo)
        simulated.advance()
        readings.append(simulated.read())
    return readings


@pytest.mark.parametrize("plant", ["rigid", "tendon", "harsh"])
@pytest.mark.parametrize("ratios", [(3.0, 3.0), MIXED, (-3.0, 1.0)])
def test_a_geared_arm_moves_as_at_one_to_one(tmp_path, plant, ratios):
    config = read_yaml(PlantConfig, shipped.PLANTS.locate(plant))
    steps = np.repeat([[1.0, -0.8], [-0.5, 0.6]], 15, axis=0)
    plain, geared = (
        follow(Robot.load(write_arm(tmp_path, each)), config, steps) for each in ((1, 1), ratios)
    )
    assert max(abs(reading.motor_current[0]) for reading in plain) > 9.0  # It saturates.
    ratio = np.array(ratios)
    factors = {"joint_pos": 1, "motor_pos": ratio, "motor_vel": ratio, "motor_current": 1 / ratio}
    for name, factor in factors.items():
        expected, actual = ([getattr(each, name) for each in run] for run in (plain, geared))
        np.testing.assert_allclose(np.array(actual) / factor, expected, atol=1e-6)


@pytest.mark.parametrize("cables", [None, STIFF_CABLES])
def test_a_differential_gives_its_joints_their_drives_and_conserves_power(tmp_path, cables):
    plant = PlantConfig(format=1, noise=NO_NOISE)
    targets = np.tile([0.7, -0.9], (200, 1))
    direct = follow(Robot.load(write_arm(tmp_path)), plant, targets, gain=0.0)[-1]
    robot = Robot.load(write_arm(tmp_path, (2.0, 2.0), differential=True))
    assert robot.routing().tolist() == [[2, 2], [2, -2]]
    end = follow(robot, plant.model_copy(update={"cables": cables}), targets, gain=0.0)[-1]

    sag = targets[-1] - direct.joint_pos
    assert np.abs(sag).min() > 0.01
    stretch_factor = 1.1 if cables else 1.0
    assert targets[-1] - end.joint_pos == pytest.approx(stretch_factor * sag, rel=0.02)
    assert end.motor_current @ robot.routing() == pytest.approx(robot.kp * sag, rel=0.02)
    both_at_full_torque = Calibration.nominal(robot).motor_torque @ robot.routing()
    assert both_at_full_torque.tolist() == [10.0, 0.0]


def test_the_bound_on_feedback_is_in_rad_at_the_joint_even_if_the_yaml_lacks_the_ratio(tmp_path):
    robot = Robot.load(write_arm(tmp_path))
    nominal, zeros = Calibration.nominal(robot), np.zeros(2)
    stage = StaticStage.feedback(Calibration(robot, 50 * nominal.matrix, zeros, nominal.origin))
    target = joint_target(robot, zeros, joint_pos=zeros, motor_pos=50 * np.array([0.2, 2.0]))
    assert stage.step(target).servo.position / 50 == pytest.approx([0.1, 0.4])


def test_excitation_asks_the_same_of_the_joints_at_any_ratio(tmp_path):
    def joint_pos(ratios):
        calibration = Calibration.nominal(Robot.load(write_arm(tmp_path, ratios)))
        plan = hanging_trajectories(calibration, 0)
        return calibration.joint_pos(np.array([sine.position(70) for sine in plan]))

    np.testing.assert_allclose(joint_pos(MIXED), joint_pos((1.0, 1.0)), atol=1e-9)


def test_a_calibration_of_very_unlike_ratios_is_not_taken_for_singular(tmp_path):
    robot = Robot.load(write_arm(tmp_path, (500.0, 0.1)))
    Calibration.nominal(robot).save(tmp_path / "unit.yaml")
    assert Calibration.load(tmp_path / "unit.yaml", robot).ratio.tolist() == [500.0, 0.1]


@pytest.mark.parametrize(
    ("part", "change", "cause"),
    [
        ("arm", {"coupling": {"roll": {"pitch": 1}, "pitch": {"roll": 1}}}, "arm is singular"),
        ("arm", {"differentials": [["pitch", "roll"]]}, "remove the coupling between them"),
        ("arm", {"differentials": [["pitch", "pitch"]]}, "name pitch twice"),
        ("arm", {"differentials": [["pitch", "yaw"]]}, "and yaw is not"),
        ("roll", {"motor": ["flexor", "extensor"]}, "roll.*more motors than joints are not"),
        ("roll", {"motor": "pitch"}, "pitch is named twice.*passive joints are not"),
        ("roll", {"drive": None}, "roll.*passive joints are not"),
        ("roll", {"drive": "none"}, "roll.*passive joints are not"),
        ("roll", {"ratio": 0}, "roll.*passive joints are not"),
        ("roll", {"ratio": -1e6}, "roll.*from 0.02 to 1000"),
    ],
)
def test_a_routing_that_cannot_work_is_refused_by_name(tmp_path, part, change, cause):
    def edit(content):
        (content["chains"] | content["joints"])[part].update(change)

    with pytest.raises(InputError, match=cause):
        Robot.load(write_arm(tmp_path, edit=edit))
