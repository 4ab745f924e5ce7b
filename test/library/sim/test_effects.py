"""Each effect of the realistic plants, against its equation."""

import mujoco
import numpy as np
import pytest
from scipy.integrate import solve_ivp

from tendon_wbc import shipped
from tendon_wbc.errors import InputError
from tendon_wbc.files import parse, read_yaml
from tendon_wbc.motion import clip
from tendon_wbc.signals import PERIOD_S, PdCommand
from tendon_wbc.sim.drives import CommandQueue
from tendon_wbc.sim.nonlinear_cables import VaryingRouting
from tendon_wbc.sim.plant_config import (
    CableEffects,
    NoiseConfig,
    PlantConfig,
    SensorEffects,
    unit_draws,
)
from tendon_wbc.sim.sensors import CableEnds, ImperfectSensors
from tendon_wbc.sim.simulated_robot import Scenario, SimulatedRobot

STEP_S = 0.0025
CABLES = {"stiffness": 2.3, "damping": 0.004, "backlash": 0.03, "friction": 0, "load_friction": 0}


@pytest.fixture
def hanging(x3, kinematics):
    """Return a function that hangs up a noiseless robot with these groups of effects."""

    def make(seed=0, **groups):
        noise = dict.fromkeys(NoiseConfig.model_fields, 0.0)
        plant = PlantConfig(format=1, cables=CABLES, noise=noise, delay_ms=0, **groups)
        start = clip.standing(kinematics, x3.default_pos)[0]
        return SimulatedRobot(x3, Scenario(plant, seed=seed, gantry=True), start)

    return make


def pull(robot, motor_pos):
    """Put the rotors here for one step of the cables, and return each cable's tension."""
    shafts = robot.transmission.shafts
    robot.data.qpos[shafts.qpos] = motor_pos
    robot.data.qfrc_applied[:] = robot.model.dof_frictionloss[:] = 0.0
    robot.transmission.before_step()
    return -robot.data.qfrc_applied[shafts.dofs]


def rotors(robot):
    return robot.data.qpos[robot.transmission.shafts.qpos]


def swing(robot, x3, ticks=30):
    for tick in range(ticks):
        pose = x3.default_pos + 0.15 * np.sin(tick / 3)
        robot.write(PdCommand(x3.routing() @ pose, x3.kp, x3.kd))
        robot.advance()
    return robot.read()


def test_with_every_effect_at_zero_the_plant_is_the_linear_one(x3, hanging):
    linear = swing(hanging(), x3)
    general = swing(hanging(cable_effects={}, drive_effects={}, sensor_effects={}), x3)
    assert general.joint_pos == pytest.approx(linear.joint_pos, abs=1e-7)
    assert general.motor_vel == pytest.approx(linear.motor_vel, abs=1e-5)


@pytest.mark.parametrize("taut", [0.0, 0.02, 0.06, 0.17, 0.3])
@pytest.mark.parametrize("side", [-1, 1])
def test_a_cable_stiffens_until_its_slope_is_three_times_its_stiffness(hanging, taut, side):
    robot = hanging(cable_effects={"stiffening": 0.4})
    cables = robot.transmission.cables
    tension = pull(robot, rotors(robot) + side * (cables.backlash + taut))
    curved = min(taut, 0.18)  # The slope 0.6 + 0.8 e / 0.06 is 3 at e = 0.18.
    expected = curved * (0.6 + 0.4 * curved / 0.06) + 3 * (taut - curved)
    assert tension == pytest.approx(side * cables.stiffness * expected, abs=1e-9)


def test_hysteresis_follows_dahls_equation(hanging):
    robot = hanging(cable_effects={"hysteresis": 0.25})
    k, backlash = robot.transmission.cables.stiffness, robot.transmission.cables.backlash
    rest, times = rotors(robot), np.linspace(0, 9, 1801)

    def rate(t, z):
        return (0.07 * np.cos(t) - abs(0.07 * np.cos(t)) * z) / 0.015

    states = solve_ivp(rate, (0, 9), [0.0], t_eval=times, rtol=1e-8, atol=1e-10).y[0]
    for stretch, z in zip(0.07 * np.sin(times), states, strict=True):
        elastic = k * (stretch - backlash * np.tanh(stretch / backlash))
        expected = elastic + 0.25 * (abs(elastic) + k * backlash) * z
        assert np.abs(pull(robot, rest + stretch) - expected).max() < 2e-3


def test_capstan_friction_grows_with_the_load_and_the_earlier_joints_angles(x3, hanging):
    robot = hanging(cable_effects={"capstan_friction": 0.1})
    tension = pull(robot, rotors(robot) + 0.1)
    friction = robot.model.dof_frictionloss[robot.transmission.joints.dofs]
    for chain in x3.chains:
        for place, joint in enumerate(chain):
            wrap = np.pi / 2 + np.abs(x3.default_pos[chain[:place]]).sum()
            expected = (1 - np.exp(-0.1 * wrap)) * (tension[joint] + 0.02 * x3.torque[joint])
            assert friction[joint] == pytest.approx(expected)


def test_ratios_vary_with_the_angle_about_their_mean(x3):
    matrix, effects = x3.routing(), CableEffects(ratio_variation=0.2, coupling_variation=0.4)
    routing, phases = VaryingRouting(x3, matrix, effects, 3), unit_draws(x3, 3, "ratio phase")
    for cable, joint in zip(*np.nonzero(matrix), strict=True):
        ends = [*x3.sweep[:, joint], x3.default_pos[joint]]
        angles = np.linspace(min(ends), max(ends), 101)
        poses = np.outer(angles, np.eye(len(matrix))[joint])
        travel = np.array([routing.at(pose)[0][cable] for pose in poses])
        ratios = np.array([routing.at(pose)[1][cable, joint] for pose in poses])
        sine = 0.5 * np.sin(2 * angles + np.pi * phases[cable])
        wobble = sine - np.polyval(np.polyfit(angles, sine, 1), angles)
        expected = matrix[cable, joint] * (angles + (0.2 if cable == joint else 0.4) * wobble)
        assert np.diff(travel) == pytest.approx(np.diff(expected))
        assert ratios == pytest.approx(np.gradient(travel, angles, edge_order=2), abs=1e-3)


def test_a_joint_gets_each_tension_times_the_ratio_at_its_angle(x3, hanging):
    effects = CableEffects(ratio_variation=0.2, coupling_variation=0.4)
    robot = hanging(cable_effects=effects)
    assert pull(robot, rotors(robot)) == pytest.approx(0)
    tension = pull(robot, rotors(robot) + 0.1)
    _, ratios = VaryingRouting(x3, robot.transmission.cables.matrix, effects, 1).at(x3.default_pos)
    torque = robot.data.qfrc_applied[robot.transmission.joints.dofs]
    assert torque == pytest.approx(ratios.T @ tension)


def test_a_held_cable_relaxes_by_creep(hanging):
    robot = hanging(cable_effects={"creep": 0.3})
    cables = robot.transmission.cables
    held = rotors(robot) + cables.backlash + 0.1
    tension = [pull(robot, held) for _ in range(801)][-1]
    # At a fixed length, ċ = (γ (e − c) − c) / 2 s, here after 2 s.
    creep = 0.1 * 0.3 / 1.3 * (1 - np.exp(-1.3))
    assert tension == pytest.approx(cables.stiffness * (0.1 - creep), rel=1e-3)


def test_the_zero_drifts_once_a_minute_with_a_phase_from_the_seed(hanging):
    def drifts(seed):
        robot = hanging(seed, cable_effects={"drift": 0.03})
        cables, values = robot.transmission.cables, []
        held = rotors(hanging()) + cables.backlash + 0.1
        for robot.data.time in (0, 15, 30, 60):
            values.append(0.1 - pull(robot, held) / cables.stiffness)
        return values

    start, quarter, half, whole = drifts(0)
    assert np.hypot(start, quarter) == pytest.approx(0.03)
    assert (half, whole) == (pytest.approx(-start), pytest.approx(start))
    assert np.abs(drifts(1)[0] - start).max() > 0.01


def drive(robot, x3, error, velocity):
    """Turn every rotor at this speed, command it this far on, and take one step of the drives."""
    robot.data.qvel[robot.transmission.shafts.dofs] = velocity
    robot.data.qfrc_applied[:] = robot.model.dof_frictionloss[:] = 0.0
    robot.drives.obey(PdCommand(rotors(robot) + error, x3.kp, x3.kd))
    robot.drives.before_step()
    mujoco.mj_forward(robot.model, robot.data)
    return robot.data.actuator_force.copy()


def test_a_gearbox_has_dry_and_viscous_friction_and_cogging(x3, hanging):
    robot = hanging(drive_effects={"friction": 0.022, "load_friction": 0.08, "cogging": 0.008})
    drive(robot, x3, -0.1, 0.0)
    drive(robot, x3, -0.1, 0.0)
    dofs = robot.transmission.shafts.dofs
    assert robot.model.dof_frictionloss[dofs] == pytest.approx(0.022 * x3.torque + 0.008 * x3.kp)
    assert robot.model.dof_damping[dofs] == pytest.approx(0.0022 * x3.torque)
    phase = 36 * rotors(robot) + np.pi * unit_draws(x3, 1, "cogging phase")
    assert robot.data.qfrc_applied[dofs] == pytest.approx(0.008 * x3.torque * np.sin(phase))


def test_a_servo_misjudges_its_torque_and_filters_its_velocity(x3, hanging):
    robot = hanging(drive_effects={"torque_error": 0.15, "velocity_filter_ms": 5})
    torque = drive(robot, x3, 0.1, 0.6)
    reported = 0.1 * x3.kp - x3.kd * 0.6 * 2.5 / 7.5
    assert robot.drives.reported_torque() == pytest.approx(reported)
    assert torque == pytest.approx((1 + 0.15 * unit_draws(x3, 1, "torque error")) * reported)


@pytest.mark.parametrize(
    ("error", "velocity", "share"),
    [(9, 3, 1), (9, 10, 0.25), (-9, -8, -0.5), (9, 13, 0), (-9, 13, -1)],
)
def test_speed_limits_the_motoring_torque_and_not_the_braking(x3, hanging, error, velocity, share):
    robot = hanging(drive_effects={"torque_speed": (4, 12)})
    assert drive(robot, x3, error, velocity) == pytest.approx(share * x3.torque)


def test_commands_are_late_by_a_uniform_jitter_and_stay_in_order():
    queue, delays, arrived = CommandQueue(5, 25, seed=0), [], []
    for step in range(16_000):
        if step % 8 == 0:
            queue.put(step, step)
        if (sent := queue.take(step)) is not None:
            delays.append(2.5 * (step - sent))
            arrived.append(sent)
    assert (min(delays), max(delays)) == (5, 30)
    assert np.mean(delays) == pytest.approx(17.5, abs=0.7)
    assert (np.diff(arrived) > 0).all()


def sense(x3, truths, **effects):
    """Return the readings after each physics step, as `CableEnds` of (steps, joints)."""
    states = [CableEnds(*np.full((5, len(x3.joints)), truth)) for truth in truths]
    sensors, readings = ImperfectSensors(x3, SensorEffects(**effects), 1, 0, states[0]), []
    for state in states[1:]:
        sensors.sample(state)
        readings.append(sensors.readings())
    return CableEnds(*np.swapaxes(readings, 0, 1))


def test_the_current_has_a_gain_error_an_offset_and_noise(x3):
    current = sense(x3, [0, 10], current_gain_error=0.15, current_offset=0.02).motor_torque[0]
    gain, offset = (unit_draws(x3, 1, f"current {name}") for name in ("gain", "offset"))
    assert current == pytest.approx(10 * (1 + 0.15 * gain) + 0.02 * offset * x3.torque)
    noise = sense(x3, [0] * 500, current_noise=0.03).motor_torque / x3.torque
    assert noise.std() == pytest.approx(0.03, rel=0.03)


def test_current_and_velocities_are_low_passed(x3):
    readings = sense(x3, [0] + [1] * 8, current_filter_ms=20, velocity_filter_ms=10)
    assert readings.motor_torque[-1] == pytest.approx(1 - (20 / 22.5) ** 8)
    assert readings.motor_vel[-1] == pytest.approx(1 - 0.8**8)
    assert readings.joint_vel[-1] == pytest.approx(1 - 0.8**8)


def test_a_joint_encoder_errs_by_two_harmonics_but_not_at_the_default_pose(x3):
    first, second = (np.pi * unit_draws(x3, 1, f"encoder phase {n}") for n in (1, 2))

    def error(q):
        return 0.015 * (np.sin(q + first) + 0.5 * np.sin(2 * q + second))

    reading = sense(x3, [0, 0.7], encoder_error=0.015).joint_pos[0]
    assert reading == pytest.approx(0.7 + error(0.7) - error(x3.default_pos))


def test_a_joint_encoder_counts_and_its_velocity_is_its_change_over_a_tick(x3, hanging):
    robot = hanging(sensor_effects={"encoder_bits": 12})
    before = swing(robot, x3)
    robot.advance()
    after = robot.read()
    counts = after.joint_pos * 4096 / (2 * np.pi)
    assert counts == pytest.approx(counts.round())
    assert after.joint_vel == pytest.approx((after.joint_pos - before.joint_pos) / PERIOD_S)
    assert np.abs(after.joint_vel).max() > 0.5


def test_readings_are_late_and_the_joints_are_later(x3):
    readings = sense(x3, STEP_S * np.arange(21), delay_ms=10, extra_joint_delay_ms=7.5)
    assert readings.motor_pos[-1] == pytest.approx(0.05 - 0.01)
    assert readings.motor_torque[-1] == pytest.approx(0.05 - 0.01)
    assert readings.joint_pos[-1] == pytest.approx(0.05 - 0.0175)


def test_the_shipped_plants_add_their_effects_to_tendon():
    tendon, nonlinear, realistic, harsh = (
        read_yaml(PlantConfig, shipped.PLANTS.locate(name))
        for name in ("tendon", "nonlinear", "realistic", "harsh")
    )
    assert tendon.cables == nonlinear.cables == realistic.cables == harsh.cables
    assert nonlinear.cable_effects == realistic.cable_effects
    assert (nonlinear.drive_effects, nonlinear.sensor_effects) == (None, None)
    rigid = harsh.without_cables()
    assert (rigid.cables, rigid.drive_effects) == (None, harsh.drive_effects)


def test_a_plant_with_no_effects_keeps_the_name_that_its_calibrations_store():
    assert read_yaml(PlantConfig, shipped.PLANTS.locate("tendon")).digest()[:8] == "4a51fc65"


def test_cable_effects_without_cables_are_refused():
    with pytest.raises(InputError, match="cable_effects needs cables"):
        parse(PlantConfig, {"format": 1, "cable_effects": {"creep": 0.1}}, "plant.yaml")
