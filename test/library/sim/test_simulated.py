"""The simulated robot's drives, cables, delay, gantry and pushes."""

import numpy as np
import pytest

from tendon_wbc.math import rotation
from tendon_wbc.motion import clip
from tendon_wbc.signals import PdCommand
from tendon_wbc.sim.plant_config import CableConfig, NoiseConfig, PlantConfig, draw_cable_parameters
from tendon_wbc.sim.pushes import Pushes
from tendon_wbc.sim.simulated_robot import Scenario, SimulatedRobot

NO_NOISE = NoiseConfig(**dict.fromkeys(NoiseConfig.model_fields, 0.0))
CABLES = CableConfig(stiffness=2.3, damping=0.004, backlash=0.03, friction=0.0, load_friction=0.0)


@pytest.fixture
def hanging(x3, kinematics):
    """Return a function that makes a noiseless robot, which by default is rigid and hangs."""

    def make(cables=None, delay_ms=0.0, gantry=True):
        plant = PlantConfig(format=1, noise=NO_NOISE, delay_ms=delay_ms).model_copy(
            update={"cables": cables}
        )
        start = clip.standing(kinematics, x3.default_pos)[0]
        return SimulatedRobot(x3, Scenario(plant, gantry=gantry), start)

    return make


def hold(robot, x3, pose, ticks):
    """Command a pose for some ticks, and return the sensors then."""
    robot.write(PdCommand(x3.routing() @ pose, x3.kp, x3.kd))
    for _ in range(ticks):
        robot.advance()
    return robot.read()


def test_the_compiled_model_holds_the_drives(x3, hanging):
    robot = hanging()
    hold(robot, x3, x3.default_pos, 1)
    knee = robot.model.actuator("left_knee_joint")
    assert (knee.gainprm[0], *knee.biasprm[1:3], *knee.forcerange) == (150, -150, -4, -120, 120)
    assert robot.model.joint("left_knee_joint").armature == pytest.approx([0.03])
    cabled = hanging(CABLES).model
    shares = [cabled.joint(n).armature[0] for n in ("left_knee_joint", "left_knee_joint/rotor")]
    assert sum(shares) == pytest.approx(0.03)


def test_a_loaded_cable_takes_up_its_backlash_and_stretches(x3, hanging):
    pose, shoulder = x3.default_pos.copy(), x3.joints.index("left_shoulder_roll_joint")
    pose[shoulder] = 1.4
    sensors = hold(hanging(CABLES), x3, pose, 400)
    cables = draw_cable_parameters(x3, CABLES, 1)
    deflection = (sensors.motor_pos - cables.matrix @ sensors.joint_pos - cables.zero)[shoulder]
    torque = sensors.motor_current[shoulder]
    assert torque > 5
    assert deflection == pytest.approx(
        cables.backlash[shoulder] + torque / cables.stiffness[shoulder], rel=0.01
    )


def test_a_knee_motor_alone_also_turns_the_ankle(x3, hanging):
    robot = hanging(CABLES)
    before = hold(robot, x3, x3.default_pos, 150).joint_pos
    pose = x3.default_pos + np.linalg.solve(x3.routing(), 0.5 * np.eye(28)[3])
    change = hold(robot, x3, pose, 150).joint_pos - before
    assert change[4] == pytest.approx(-0.3 * change[3], abs=0.02)
    assert change[3] > 0.4


def test_pulley_friction_grows_with_load(x3, hanging):
    robot = hanging(CABLES.model_copy(update={"friction": 0.001, "load_friction": 0.05}))
    pose = x3.default_pos.copy()
    pose[x3.joints.index("left_shoulder_roll_joint")] = 1.4
    friction = robot.model.joint("left_shoulder_roll_joint").frictionloss
    hold(robot, x3, x3.default_pos, 50)
    light = friction[0]
    hold(robot, x3, pose, 100)
    assert friction[0] > 2 * light > 0


@pytest.mark.parametrize(("delay_ms", "ticks"), [(0, 1), (15, 1), (20, 2), (45, 3)])
def test_a_command_acts_after_the_delay(x3, hanging, delay_ms, ticks):
    robot = hanging(delay_ms=delay_ms)
    robot.write(PdCommand(x3.routing() @ x3.default_pos + 0.1, x3.kp, x3.kd))
    acting = []
    for _ in range(3):
        robot.advance()
        acting.append(robot.read().motor_current.any())
    assert acting.index(True) + 1 == ticks


def test_the_gantry_holds_what_would_fall(x3, hanging):
    limp = PdCommand(np.zeros(28), np.zeros(28), np.zeros(28))
    heights = {}
    for gantry in (True, False):
        robot = hanging(gantry=gantry)
        start = robot.data.body("torso_link").xpos[2]
        robot.write(limp)
        for _ in range(100):
            robot.advance()
        heights[gantry] = robot.data.body("torso_link").xpos[2] - start
    assert abs(heights[True]) < 0.005
    assert heights[False] < -0.5


def test_the_gyro_is_the_slope_of_the_orientation(x3, hanging):
    robot = hanging(gantry=False)
    robot.data.qpos[2], robot.data.qvel[3:6] = 50.0, [0.1, 0.2, 1.5]
    hold(robot, x3, x3.default_pos, 30)
    before, now, after = (hold(robot, x3, x3.default_pos, 1) for _ in range(3))
    turn_w = rotation.between(before.imu_quat_w, after.imu_quat_w) * 25
    assert now.imu_gyro_b == pytest.approx(rotation.unrotate(now.imu_quat_w, turn_w), abs=0.01)


def test_a_diverged_simulation_reads_as_nan(x3, hanging, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # MuJoCo logs its warning to a file.
    robot = hanging()
    robot.data.qvel[10] = 1e30
    assert np.isnan(hold(robot, x3, x3.default_pos, 2).joint_pos).all()


def test_units_differ_within_their_spread(x3):
    first, again, second = (draw_cable_parameters(x3, CABLES, unit) for unit in (1, 1, 2))
    assert np.array_equal(first.stiffness, again.stiffness)
    assert 0.1 < np.abs(first.stiffness / second.stiffness - 1).max() <= 0.5
    assert 0.01 < np.abs(np.diag(first.matrix) - 1).max() <= 0.02


def test_pushes_come_every_one_to_three_seconds_within_their_size():
    pushes = Pushes(0.3, seed=5, heading=0.0)
    by_tick = {tick: push for tick in range(10_000) if (push := pushes.next())}
    assert 50 <= np.diff(list(by_tick)).min() < np.diff(list(by_tick)).max() <= 150
    assert 0.28 < np.abs([linear for linear, _ in by_tick.values()]).max() <= 0.3
