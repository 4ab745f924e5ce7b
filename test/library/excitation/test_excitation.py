"""The hanging and the loaded excitation: their trajectories, stages and command."""

import json
from dataclasses import replace

import numpy as np
import pytest

from examples import applied, edited_x3, refusal, reported, run, state
from tendon_wbc.cli.main import main
from tendon_wbc.control.static import StaticStage
from tendon_wbc.excitation import trajectories
from tendon_wbc.excitation.stages import HangingExcitationStage, LoadedExcitationStage
from tendon_wbc.excitation.trajectories import SINE_TICKS, SineTrajectory
from tendon_wbc.recording.reader import Bag, bags_in
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.self_collision import SelfCollisionCheck
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.loop import Loop
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.signals import JointTarget
from tendon_wbc.transport import topics


def excited(robot, tick, **changes):
    """Return a plant state in which the bridge obeys the excitation."""
    return replace(state(robot, tick, **changes), source="excitation")


def hips_swept(folder, low, high):
    """Write an X3 whose hips roll outwards from `low` to `high` rad, and return its path."""

    def edit(content):
        content["joints"]["left_hip_roll_joint"]["sweep"] = [low, high]
        content["joints"]["right_hip_roll_joint"]["sweep"] = [-high, -low]

    return edited_x3(folder, edit)


def test_equation_21():
    one = np.ones(1)
    trajectory = SineTrajectory("", 0.5 * one, 0.2 * one, 0.1 * one, 2.0 * one)
    assert [trajectory.position(t)[0] for t in (0, 25, 50, 75)] == pytest.approx(
        [0.5, 0.7, 0.4, 0.3]
    )


@pytest.mark.parametrize("seed", range(3))
def test_one_motor_a_chain_and_every_joint_inside_its_sweep(x3, seed):
    calibration = Calibration.nominal(x3)
    periods = [[] for _ in x3.motors]
    for trajectory in trajectories.hanging_trajectories(calibration, seed):
        motors = np.array([trajectory.position(tick) for tick in range(SINE_TICKS)])
        moving = np.ptp(motors, axis=0) > 0
        assert [moving[chain].sum() for chain in x3.chains] == [1] * 5
        joints = calibration.joint_pos(motors)
        assert ((x3.sweep[0] <= joints) & (joints <= x3.sweep[1])).all()
        for motor in np.flatnonzero(moving):
            periods[motor].append(trajectory.period[motor])
    assert all(min(drawn) < 0.25 and max(drawn) > 2.5 for drawn in periods)


def test_a_sweep_up_to_a_limit_is_kept_off_it(x3, tmp_path):
    def edit(content):
        content["joints"]["left_wrist_pitch_joint"]["sweep"] = [-0.5236, 0.5236]

    calibration = Calibration.nominal(Robot.load(tmp_path / edited_x3(tmp_path, edit)))
    motors = [
        trajectory.position(t)
        for trajectory in trajectories.hanging_trajectories(calibration, 0)
        for t in range(SINE_TICKS)
    ]
    assert np.abs(calibration.joint_pos(np.array(motors))[:, 19]).max() <= 0.4237


def test_poses_that_collide_are_drawn_again(tmp_path):
    robot = Robot.load(tmp_path / hips_swept(tmp_path, -0.3, 0.5))
    calibration, clearance = Calibration.nominal(robot), SelfCollisionCheck(robot)
    rng = np.random.default_rng(0)
    unchecked = [trajectories._draw(calibration, 0, 1, rng) for _ in range(20)]

    def collides(trajectory):
        motors = np.array([trajectory.position(tick) for tick in range(SINE_TICKS)])
        return clearance.first_collision(calibration.joint_pos(motors))

    assert any(map(collides, unchecked))
    assert not any(map(collides, trajectories.hanging_trajectories(calibration, 0)))


def test_a_plan_that_must_collide_is_refused_before_anything_moves(capsys, tmp_path):
    robot, bag = hips_swept(tmp_path, -0.4, -0.2), tmp_path / "bag"
    message = refusal(main, capsys, "excite", "--robot", robot, "--record", bag)
    assert "cannot be excited safely: left_" in message
    assert not bag.exists()


def test_the_whole_x3_takes_under_15_minutes(capsys, tmp_path):
    words = ["excite", "--dry-run", "--record", tmp_path / "bag"]
    plans = [reported(main, capsys, *words, *more) for more in ([], ["--loaded"])]
    assert [plan["seconds"] for plan in plans] == [211, 121]
    assert not (tmp_path / "bag").exists()


def test_the_excitation_never_steps_even_when_interrupted_and_ends_where_it_began(x3):
    calibration = Calibration.nominal(x3)
    stage = HangingExcitationStage(
        trajectories.hanging_trajectories(calibration, 0), calibration, x3.kp, x3.kd
    )
    sent = [state(x3, 0).last_command]
    for tick in range(stage.ticks + 500):
        now = excited(x3, tick, mode="hold" if 350 <= tick < 400 else "active")
        sent.append(stage.step(replace(now, last_command=sent[-1])).servo.position)
    assert np.abs(np.diff(sent, axis=0)).max() < 0.07
    assert sent[-1] == pytest.approx(sent[0])
    marks = [(event.tick, event.kind) for event in stage.events[:5]]
    assert marks == [
        (0, "excite"),
        (250, "excited"),
        (250, "excite"),
        (400, "excite"),
        (650, "excited"),
    ]
    assert sum(event.kind == "excited" for event in stage.events) == 42


def test_loaded_excitation_adds_a_little_to_feedback_and_only_while_it_is_obeyed(x3):
    calibration = Calibration.nominal(x3)
    stage = LoadedExcitationStage(
        trajectories.loaded_trajectories(calibration, x3.kp, 0), calibration
    )

    def added(now):
        target = JointTarget(now, x3.default_pos, x3.kp, x3.kd)
        plain = StaticStage.feedback(calibration).step(target)
        return stage.step(target).servo.position - plain.servo.position

    noise = np.array([added(excited(x3, tick)) for tick in range(400)])
    assert not noise[[0, 200]].any()
    assert (noise.std(axis=0) > 0.004).all()
    assert (np.abs(noise) * x3.kp / x3.torque).max() <= trajectories.LOADED_TORQUE_SHARE
    assert not any(added(state(x3, tick)).any() for tick in range(400, 500))


def test_loaded_excitation_stands_and_never_plays_what_the_mapper_is_judged_on():
    loop = Loop(config := resolve(Settings(excite=True, loaded=True, seconds=5)))
    result = loop.run_to_end()
    assert (result.completed, result.gantry, result.source) == (True, False, "excitation")
    played = {clip.name for clip in config.reference.playlist}
    assert played
    assert not played & {"walk", "squat", "dance"}


def test_an_interrupted_run_resumes_at_the_trajectory_that_was_cut(capsys, tmp_path):
    bag = tmp_path / "bag"
    words = ["excite", "--record", str(bag), "--seconds", "7"]
    assert main(words) == 0
    said = capsys.readouterr().err
    assert ("42 trajectories, 3 min 31 s" in said, "--resume" in said) == (True, True)
    first = applied(bag)
    assert "another seed" in refusal(main, capsys, *words, "--resume", "--seed", 1)
    assert "another unit" in refusal(main, capsys, *words, "--resume", "--unit", 2)
    assert main([*words, "--resume"]) == main([*words, "--resume"]) == 0
    assert "40 trajectories" in capsys.readouterr().err

    finished = [
        [e.detail for e in part.read(topics.EVENTS) if e.kind == "excited"] for part in bags_in(bag)
    ]
    assert finished == [[f"group 1, motor {k} of each chain"] for k in (1, 2, 3)]
    assert np.array_equal(applied(bag), first)
    assert np.array_equal(applied(bag / "part-2")[50:100], first[300:350])


def test_a_whole_excitation_is_not_resumed(capsys, tmp_path, monkeypatch):
    monkeypatch.setattr(trajectories, "LOADED_TRAJECTORIES", 1)
    assert run(excite=True, loaded=True, record=str(bag := tmp_path / "bag")).ticks == 250
    assert json.loads(Bag(bag).info().settings_json)["loaded"]
    words = ["excite", "--loaded", "--resume", "--record"]
    assert "nothing to resume" in refusal(main, capsys, *words, bag)
    assert "no such bag" in refusal(main, capsys, *words, tmp_path / "other")
