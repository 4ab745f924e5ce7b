"""What the viewer makes of a bag: figures, statuses and charts."""

import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from edited_bags import edited_bag
from examples import run
from tendon_wbc.errors import InputError
from tendon_wbc.math import rotation
from tendon_wbc.recording.reader import Bag
from tendon_wbc.signals import Event, EventKind, PlantState, ReferenceCommand, RunInfo
from tendon_wbc.transport import topics
from tendon_wbc.view import charts, labels
from tendon_wbc.view.drawing import Box, Line, Text
from tendon_wbc.view.scene import load_comparison, load_scene
from tendon_wbc.view.series import TickSeries
from viewer_page import MARKUP

KNEE = "left_knee_joint"


def scene_of(bag):
    return load_scene(str(bag), None, None)


def with_sensors(state, **changes):
    return replace(state, sensors=replace(state.sensors, **changes))


def texts(drawing):
    return [mark.text for mark in drawing.marks if isinstance(mark, Text)]


def curves(drawing, colour):
    return [m.points for m in drawing.marks if isinstance(m, Line) and m.colour == colour]


def test_a_series_keeps_its_rows_as_it_grows_and_forgets():
    series = TickSeries(1)
    for tick in range(0, 6000, 2):
        assert series.append(tick, np.array([tick]))
        series.forget_before(tick - 1000)
    assert not series.append(10, np.array([0]))
    assert series.ticks.tolist() == series.rows[:, 0].tolist() == list(range(4998, 6000, 2))
    assert series.at(np.array([0, 5001, 9000]))[:, 0].tolist() == [4998, 5000, 5998]
    assert series.between(5001, 5004)[0].tolist() == [5002, 5004]


def test_the_reference_stays_beside_a_robot_that_drifts(bag, tmp_path):
    def drift(signal):
        if not isinstance(signal, PlantState):
            return signal
        shift = np.array([0.02 * signal.tick, 0, 0])
        return with_sensors(signal, root_pos_w=signal.sensors.root_pos_w + shift)

    (subject,) = scene_of(edited_bag(bag, tmp_path / "drifts", drift)).runs
    poses = subject.poses(60)
    assert poses["robot"][0] > 1.1
    assert (poses["reference"] - poses["robot"])[:2] == pytest.approx([0, 1], abs=0.05)
    assert 0 < np.abs(poses["reference"] - poses["robot"])[7:].mean() < 0.1


def test_deflection_is_how_far_the_motors_lead_the_joint(bag, tmp_path, x3):
    calibration = Bag(bag).metadata().calibration()
    knee = x3.joint_index(KNEE)
    stretch = 0.05 * (np.arange(len(x3.joints)) == knee)

    def stretched(signal):
        if not isinstance(signal, PlantState):
            return signal
        rigid = calibration.matrix @ (signal.sensors.joint_pos + stretch) + calibration.offset
        return with_sensors(signal, motor_pos=rigid)

    scene = scene_of(edited_bag(bag, tmp_path / "stretched", stretched))
    assert np.abs(scene.runs[0].history.deflections.rows - stretch).max() < 1e-9
    angles, deflection = charts.joint_plots(scene, KNEE, 40, 460, 175)
    target = list(Bag(bag).read(topics.TARGET))[40]
    assert {
        f"{KNEE}: angle (rad)",
        "time (s)",
        f"target {target.position[knee]:+.3f}",
        f"position {target.state.sensors.joint_pos[knee]:+.3f}",
    } <= set(texts(angles))
    assert {f"{KNEE}: cable deflection (rad)", "deflection +0.050"} <= set(texts(deflection))


def test_a_curve_lies_where_its_axes_say(bag, x3):
    angles, _ = charts.joint_plots(scene_of(bag), KNEE, 0, 460, 175)
    numbers = [m for m in angles.marks if isinstance(m, Text) and m.text[-1].isdigit()]
    times = [(m.x, float(m.text)) for m in numbers if m.anchor == "middle"]
    values = [(m.y, float(m.text)) for m in reversed(numbers) if m.anchor == "end"]
    (points,) = curves(angles, labels.RUN_COLOURS[0])
    measured = [s.sensors.joint_pos[x3.joint_index(KNEE)] for s in Bag(bag).read(topics.STATE)]
    assert np.interp(points[:, 0], *zip(*times, strict=True)) == pytest.approx(np.arange(100) / 50)
    assert np.interp(points[:, 1], *zip(*values, strict=True)) == pytest.approx(measured)


def test_lost_sensors_break_the_curve_and_hold_the_pose(bag, tmp_path):
    def lost(signal):
        if not (isinstance(signal, PlantState) and 40 <= signal.tick < 60):
            return signal
        nan = np.full_like(signal.sensors.joint_pos, np.nan)
        return replace(with_sensors(signal, joint_pos=nan, root_pos_w=np.empty(0)), mode="fault")

    scene = scene_of(edited_bag(bag, tmp_path / "lost", lost))
    (subject,) = scene.runs
    angles, _ = charts.joint_plots(scene, KNEE, 50, 460, 175)
    assert [len(points) for points in curves(angles, labels.RUN_COLOURS[0])] == [40, 40]
    assert "position –" in texts(angles)
    assert (subject.poses(50)["robot"] == subject.poses(39)["robot"]).all()
    assert labels.run_status(scene, subject, 50).note == "no sensor reading"
    modes = [labels.run_status(scene, subject, frame).mode for frame in (39, 40, 59, 60)]
    assert modes == ["active", "fault", "fault", "active"]


def test_two_runs_meet_at_their_first_clip_and_face_the_same_way(bag, short_bag, tmp_path):
    def late_clip(signal):
        is_early = isinstance(signal, ReferenceCommand) and signal.state.tick < 30
        return replace(signal, in_clip=False) if is_early else signal

    scene = load_comparison([short_bag, edited_bag(bag, tmp_path / "late", late_clip)], None)
    short, late = scene.runs
    assert (scene.tick(short, 0), scene.tick(late, 0)) == (0, 30)
    assert (scene.first_frame, scene.starting_frame(), scene.last_frame) == (-30, 0, 69)
    for subject in scene.runs:
        root_quat_w = subject.poses(scene.tick(subject, 0))["robot"][3:7]
        assert np.cos(rotation.heading(root_quat_w)) == pytest.approx(1)
    notes = [labels.run_status(scene, short, frame).note for frame in (-1, 0, 49, 50)]
    assert notes == ["begins at 0.0 s", "", "", "ended at 1.0 s"]
    angles, _ = charts.joint_plots(scene, KNEE, 0, 460, 175)
    first, second = (curves(angles, colour)[0] for colour in labels.RUN_COLOURS)
    assert first[0, 0] == second[30, 0]


def test_bags_of_the_same_name_are_told_apart(short_bag, tmp_path):
    paths = [tmp_path / arm / "bag" for arm in ("off", "on")]
    for path in paths:
        path.parent.mkdir()
        edited_bag(short_bag, path, lambda signal: signal)
    assert load_comparison(paths, None).title == "off/bag and on/bag"


@pytest.mark.parametrize("gantry", [False, True])
def test_hardware_is_drawn_on_the_floor_unless_it_hangs(bag, tmp_path, kinematics, gantry):
    def on_hardware(signal):
        if isinstance(signal, RunInfo):
            settings = json.loads(signal.settings_json) | {"driver": "topics", "gantry": gantry}
            return replace(signal, settings_json=json.dumps(settings))
        is_state = isinstance(signal, PlantState)
        return with_sensors(signal, root_pos_w=np.empty(0)) if is_state else signal

    true_pos = scene_of(bag).runs[0].poses(99)["robot"][:3]
    drawn_pos = scene_of(edited_bag(bag, tmp_path / "real", on_hardware)).runs[0].poses(99)["robot"]
    if gantry:
        assert drawn_pos[2] > true_pos[2] + 0.2
    else:
        assert drawn_pos[2] == pytest.approx(true_pos[2], abs=0.02)
        assert drawn_pos[:2] == pytest.approx(true_pos[:2], abs=0.2)


def test_a_hanging_excitation_has_the_target_that_its_commands_give(tmp_path):
    run(excite=True, seconds=1, record=str(tmp_path / "excitation"))
    scene = scene_of(tmp_path / "excitation")
    (subject,) = scene.runs
    applied = list(Bag(tmp_path / "excitation").read(topics.APPLIED))[20]
    calibration = Bag(tmp_path / "excitation").metadata().calibration()
    assert calibration.motor_pos(subject.history.targets.at(20)) == pytest.approx(
        applied.servo.position
    )
    assert list(subject.poses(20)) == ["robot"]
    assert labels.run_status(scene, subject, 20).mapping == "Excitation"


def test_an_event_of_an_unknown_kind_is_shown_and_stays_text(bag, tmp_path):
    def renamed(signal):
        is_play = isinstance(signal, Event) and signal.kind == "play"
        return replace(signal, tick=50, kind="novel", detail=f"{MARKUP}\x1b") if is_play else signal

    scene = scene_of(edited_bag(bag, tmp_path / "<i>", renamed))
    svg = ElementTree.fromstring(charts.timeline(scene, 0, 460).svg())
    assert f"1.0 s novel: {MARKUP} " in [title.text for title in svg.iter("title")]
    assert {element.tag for element in svg.iter()} == {"svg", "rect", "title", "text", "polyline"}


def test_no_other_event_covers_a_fault_on_the_timeline(bag):
    scene = scene_of(bag)
    history = scene.runs[0].history
    for kind in (EventKind.TRIP, EventKind.WARNING, EventKind.MODE):
        history.add(Event(history.run_id, 50, kind, "together"))
    boxes = [mark for mark in charts.timeline(scene, 0, 460).marks if isinstance(mark, Box)]
    colours = [box.colour for box in boxes if "together" in box.tooltip]
    assert colours == [labels.INK, labels.AMBER, labels.RED]


def test_a_state_that_does_not_fit_the_robot_is_named(bag, tmp_path):
    def cut(signal):
        is_state = isinstance(signal, PlantState)
        return with_sensors(signal, imu_quat_w=np.ones(3)) if is_state else signal

    with pytest.raises(InputError, match="plant_state at tick 0: its arrays do not have"):
        scene_of(edited_bag(bag, tmp_path / "cut", cut))
