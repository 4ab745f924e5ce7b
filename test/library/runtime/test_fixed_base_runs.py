"""The shipped arm, which has a fixed base and no policy, in the plain loop."""

import csv

import numpy as np
import pytest

from examples import edited_yaml, refusal, reported, run
from tendon_wbc import shipped
from tendon_wbc.cli.main import main
from tendon_wbc.errors import InputError
from tendon_wbc.motion import clip
from tendon_wbc.motion.clip_sender import FrameSender, StreamConditions
from tendon_wbc.recording.reader import Bag
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.loop import Loop
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.signals import PERIOD_S
from tendon_wbc.transport import topics
from tendon_wbc.view.painter import VIEW_HEIGHT_M
from tendon_wbc.view.scene import load_scene

FIRST, LAST = [-0.5, 0.5, 0.6], [0.7, -0.1, 1.4]


@pytest.fixture
def ramp(tmp_path):
    """Return a trajectory of 2 s that neither starts nor ends in the default pose."""
    path = tmp_path / "ramp.csv"
    np.savetxt(path, [[0, *FIRST], [2, *LAST]], delimiter=",", header="time,turret,lift,reach")
    return path


def idle_loop(commands, **options):
    config = resolve(Settings(robot="arm", seconds=60, **options))
    return Loop(config, on_reference=commands.append)


def references(commands):
    return np.array([command.frame.joint_pos for command in commands])


def test_a_trajectory_blends_in_from_rest_and_its_end_is_held(capsys, tmp_path, ramp):
    bag, table = tmp_path / "bag", tmp_path / "bag.csv"
    words = ["run", "--robot", "arm", "--motion", ramp, "--seconds", 4, "--record", bag]
    result = reported(main, capsys, *words)
    assert (result["completed"], result["gantry"], result["torso_error_deg"]) == (True, False, None)
    assert 0.0 < result["joint_mae"] < 0.1

    reference = references(Bag(bag).read(topics.REFERENCE))
    np.testing.assert_allclose(reference[[0, 50, 150]], [[0, 0.2, 1], FIRST, LAST], atol=1e-9)
    np.testing.assert_allclose(reference[150:], np.tile(LAST, (50, 1)))
    assert abs(np.diff(reference, axis=0)).max() < 0.02
    targets = list(Bag(bag).read(topics.TARGET))
    np.testing.assert_array_equal([target.position for target in targets], reference)
    assert targets[0].kp.tolist() == [24, 24, 12]

    assert reported(main, capsys, "bag", "replay", bag)["verdict"] == "reproduced"
    reported(main, capsys, "bag", "export", bag, "--out", table)
    headings = next(csv.reader(table.read_text().splitlines()))
    assert "target.lift" in headings
    assert not [name for name in headings if name.startswith(("imu", "root"))]


@pytest.mark.parametrize("command", ["run", "excite", "bench"])
def test_reports_speak_of_no_part_that_it_lacks(capsys, tmp_path, command):
    options = {
        "run": ["--seconds", "0.5"],
        "excite": ["--seconds", "0.5", "--record", str(tmp_path / "bag")],
        "bench": ["--ticks", "50"],
    }
    assert main([command, "--robot", "arm", *options[command]]) == 0
    said = "".join(capsys.readouterr()).lower()
    assert said
    assert not [word for word in (" hang", "gantry", "torso", "stand") if word in said]


@pytest.mark.parametrize("option", [["--gantry"], ["--push", "0.3"], ["--heading", "90"]])
def test_options_of_a_floating_base_are_refused(capsys, option):
    assert "base is fixed" in refusal(main, capsys, "run", "--robot", "arm", *option)


def test_it_has_no_default_motion_and_a_humanoid_takes_no_trajectory(ramp):
    with pytest.raises(InputError, match="no motion to play"):
        run(robot="arm")
    with pytest.raises(InputError, match="whose base is fixed"):
        run(motion=[str(ramp)])


def test_a_target_never_passes_a_limit(tmp_path):
    path, bag = tmp_path / "far.csv", tmp_path / "bag"
    path.write_text("time,turret,lift,reach\n0,1.8,0.2,1\n")
    assert run(robot="arm", motion=[str(path)], record=str(bag)).completed
    targets = np.array([target.position[0] for target in Bag(bag).read(topics.TARGET)])
    assert targets.max() == 1.6
    assert len(targets) == 61  # A far start takes longer than the usual second.


def test_a_cancelled_trajectory_stops_where_it_is(ramp):
    commands = []
    loop = idle_loop(commands, motion=[str(ramp)])
    for tick in range(160):
        if tick == 100:
            loop.controller.reference.cancel()
        loop.tick()
    halfway = np.mean([FIRST, LAST], axis=0)
    np.testing.assert_allclose(references(commands[100:]), np.tile(halfway, (60, 1)))
    assert loop.controller.reference.is_standing


def test_a_lost_stream_is_held_short_of_its_last_target_and_replays(capsys, tmp_path, ramp):
    commands, bag = [], tmp_path / "bag"
    loop = idle_loop(commands, record=str(bag))
    stage, robot = loop.controller.reference, loop.config.robot
    sender = FrameSender(robot, clip.load_trajectory(ramp, robot), StreamConditions())
    sender.play(2.0)

    def send():
        tick = len(commands)
        if not 150 < tick < 200:
            for sample in sender.arrivals(tick * PERIOD_S)[-1:]:
                stage.receive(sample)
        if tick == 30:
            stage.follow()
        return tick == 250

    assert loop.run_to_end(send).ticks == 250
    reference, last_sent = references(commands), np.mean([FIRST, LAST], axis=0)
    np.testing.assert_allclose(reference[:30], np.tile(robot.default_pos, (30, 1)))
    np.testing.assert_allclose(reference[95], FIRST)
    np.testing.assert_allclose(reference[160:], np.tile(last_sent, (90, 1)))
    assert reference[:, 0].max() == pytest.approx(last_sent[0])
    kinds = [event.kind for event in Bag(bag).read(topics.EVENTS)]
    assert kinds == ["follow", "stream_lost", "shutdown"]
    assert reported(main, capsys, "bag", "replay", bag)["verdict"] == "reproduced"


def test_a_payload_weighs_on_the_outermost_link_alone():
    def masses(**options):
        model = resolve(Settings(robot="arm", **options)).build_simulated_robot().model
        return np.array([model.body(name).mass[0] for name in ("column", "boom", "jib")])

    factors = np.array([masses(payload=0.5, seed=seed) / masses() for seed in range(4)])
    assert (factors[:, :2] == 1.0).all()
    assert ((factors[:, 2] > 1.0) & (factors[:, 2] <= 1.5)).all()
    assert len(set(factors[:, 2])) == 4


@pytest.mark.parametrize("size", [0.1, 1.0])
def test_the_viewer_fills_its_picture_with_a_mechanism_of_any_size(tmp_path, size):
    mjcf = tmp_path / "rod.xml"
    mjcf.write_text(
        f"""<mujoco><worldbody><body pos="5 0 -3"><joint name="turret" axis="0 1 0"/>
        <geom type="capsule" fromto="0 0 0 0 0 {size}" size="{size / 20}"/>
        </body></worldbody></mujoco>"""
    )

    def keep_turret(content):
        content["joints"] = {"turret": content["joints"]["turret"]}
        content["chains"] = {"rod": {"joints": ["turret"]}}

    robot = tmp_path / "rod.yaml"
    edited_yaml(shipped.ROBOTS.locate("arm"), robot, keep_turret)
    (subject,) = load_scene("pick", str(robot), mjcf).subjects
    (shape,) = subject.shapes
    positions, rotations = subject.geom_poses(subject.poses(0)["robot"])
    ends = positions[shape.geom] + shape.points @ rotations[shape.geom].T
    assert abs(ends[:, :2]).max() < 0.05
    assert 0.0 < ends[:, 2].min() < 0.2
    assert VIEW_HEIGHT_M / 4 < ends[:, 2].max() < VIEW_HEIGHT_M / 2
