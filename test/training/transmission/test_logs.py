"""What becomes a training pair, and what is held out."""

from dataclasses import replace

import numpy as np
import pytest

from examples import refusal, run
from geared_arm import write_arm
from logs import columns_of, wrist_columns, write_csv
from tendon_wbc.cli.main import main as tendon
from tendon_wbc.errors import InputError
from tendon_wbc.recording.reader import Bag
from tendon_wbc.recording.writer import BagWriter
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.loop import Loop
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.transport import cdr, topics
from tendon_wbc_training.cli.main import main
from tendon_wbc_training.transmission.data.log import (
    FITTED,
    HELD_OUT,
    TRAINING,
    TUNING,
    TransmissionLog,
)
from tendon_wbc_training.transmission.data.motor_log import MotorLog
from tendon_wbc_training.transmission.data.sources import CsvOptions, read_log


@pytest.fixture
def read_columns(tmp_path):
    return lambda columns: read_log([write_csv(tmp_path / "log.csv", columns)])


def breaks(log):
    """Return the rows that do not follow the row before."""
    return np.flatnonzero(~log.recordings[0].follows).tolist()


def test_the_splits_share_no_trajectory(log):
    splits = [set(log.trajectory[log.split == split]) for split in (TRAINING, TUNING, HELD_OUT)]
    assert [len(trajectories) for trajectories in splits] == [30, 4, 8]
    assert len(set.union(*splits)) == 42


def test_a_sine_that_was_played_twice_is_one_trajectory(tmp_path):
    for name in "ab":
        run(excite=True, seconds=6, record=str(tmp_path / name))
    assert read_log([tmp_path]).trajectory.tolist() == 2 * ([0] * 250 + [1] * 50)


def test_one_trajectory_is_split_into_blocks_and_no_window_spans_two(read_columns):
    log = read_columns(wrist_columns(1000))
    assert np.flatnonzero(log.split == HELD_OUT).tolist() == list(range(800, 1000))
    assert (log.split == TUNING).sum() == 100
    for split in (TRAINING, TUNING, HELD_OUT):
        assert (log.split[log.windows(4, 1, split)[:, None] + np.arange(-4, 2)] == split).all()


@pytest.mark.parametrize(("sizes", "held_out"), [((600, 400), 400), ((990, 5, 5), 200)])
def test_few_trajectories_are_held_out_whole_unless_that_leaves_nothing(
    read_columns, sizes, held_out
):
    names = np.repeat(["slow sweep", "fast", "other"][: len(sizes)], sizes)
    log = read_columns(wrist_columns(1000) | {"trajectory": names})
    assert (log.split == HELD_OUT).sum() == held_out


def test_a_label_is_the_same_however_it_was_typed(read_columns):
    assert read_columns(
        wrist_columns(5) | {"trajectory": ["slow", "Slow", "slow.", "ｓlow", "fast"]}
    ).trajectory.tolist() == [0, 0, 0, 0, 1]


def test_no_window_spans_a_lost_tick(short_bag, tmp_path):
    kept = [topics.RUN_INFO, topics.STATE, topics.APPLIED]
    writer = BagWriter(tmp_path / "holed", kept)
    for topic in kept:
        for signal in Bag(short_bag).read(topic):
            if not (topic == topics.STATE and signal.tick == 60):
                writer.write(topic, 0, cdr.encode(signal))
    writer.close()
    log = read_log([tmp_path / "holed"])
    assert breaks(log) == [0, 60]
    assert not set(log.windows(4, 1, *FITTED, HELD_OUT)) & set(range(59, 64))


def test_lost_rows_gaps_restarts_and_missing_values_break_a_csv(read_columns):
    columns = wrist_columns(100)
    columns["time"] += np.random.default_rng(0).uniform(-0.02, 0.02, 100)
    columns["time"][30:] += 60.0
    columns["time"][50:] -= 70.0
    columns["time"][70] = columns["time"][69]
    columns["joint.a"][90] = np.nan
    log = read_columns({name: np.delete(values, 10) for name, values in columns.items()})
    assert (len(log), breaks(log)) == (98, [0, 10, 29, 49, 69, 70, 89])


def test_a_log_paced_by_a_camera_is_not_all_gaps(read_columns):
    time = np.cumsum(np.random.default_rng(0).uniform(0.2, 0.62, 500))
    time[300:] += 1.0
    assert breaks(read_columns(wrist_columns(500) | {"time": time})) == [0, 300]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "# logged by hand\n\n# " + text + "\n\n",
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace(",", ", ").replace("time", "Time").replace("joint.", "Joint."),
        lambda text: (
            text.replace(",", ";").replace(".", ",").replace(",a", ".a").replace(",b", ".b")
        ),
        lambda text: "".join(f'{k or ""},{row},"a, note"\n' for k, row in enumerate(text.split())),
        lambda text: "".join(",".join(row.split(",")[::-1]) + "\n" for row in text.split()),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_log(tmp_path, saved):
    clean = write_csv(tmp_path / "clean.csv", wrist_columns(50))
    other = tmp_path / "other.csv"
    other.write_text(saved(clean.read_text()), "utf-8")
    np.testing.assert_equal(read_log([other]).signals, read_log([clean]).signals)


def test_files_that_were_joined_break_where_they_meet(tmp_path):
    path = write_csv(tmp_path / "log.csv", wrist_columns(50))
    path.write_text(2 * path.read_text())
    assert breaks(read_log([path])) == [0, 50]


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda text: text.replace("time", "t"), "a column named time"),
        (lambda text: text.replace("command.b", "comand.b"), "lacks the column command.b"),
        (lambda text: text.replace("joint.b", "joint.a"), "joint.a twice"),
        (lambda text: text.replace("\n0.5,", "\nhalf,"), "line 4, column time: 'half'"),
        (lambda text: text[: text.rindex(",")], "cut short"),
        (lambda text: text.split()[0], "no rows"),
        (lambda text: "\n".join(text.split()[:8]), "record more"),
        (lambda text: "\n".join([text.split()[0], *text.split()[:0:-1]]), "does not rise"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(capsys, tmp_path, edit, cause):
    path = write_csv(tmp_path / "log.csv", wrist_columns(50))
    path.write_text(edit(path.read_text()))
    assert cause in refusal(main, capsys, "mapper", "identify", path)


def test_time_in_milliseconds_is_named(read_columns):
    with pytest.raises(InputError, match="rises by 20 a row; it must be in seconds"):
        read_columns(wrist_columns(50) | {"time": 20 * np.arange(50)})


def test_a_csv_of_a_shipped_robot_is_read_in_its_order_and_claims_no_origin(log, tmp_path):
    path = write_csv(tmp_path / "x3.csv", dict(sorted(columns_of(log).items())))
    csv_log = read_log([path])
    np.testing.assert_equal(csv_log.signals, log.signals)
    assert np.array_equal(csv_log.split, log.split)
    assert MotorLog(csv_log).origin.kind == "unstated"
    with pytest.raises(InputError, match="lacks the joints waist_pitch_joint"):
        read_log([path], CsvOptions(robot="g1"))


def test_a_series_of_trials_is_its_bags_that_have_cables(tmp_path):
    words = ["--arms", "off", "rigid", "--repeats", "2", "--seconds", "1", "--out", tmp_path / "t"]
    assert tendon(["trials", *map(str, words)]) == 0
    log = read_log([tmp_path / "t"])
    assert log.trajectory.tolist() == [0] * 50 + [1] * 50
    assert (log.standing.all(), log.notes) == (True, ["Bags left out for having no cables: 2."])


def test_recordings_that_cannot_serve_are_refused(capsys, bag, short_bag, tmp_path):
    out = ["--out", tmp_path / "out"]
    assert "never move on their own" in refusal(main, capsys, "calibrate", short_bag, *out)
    assert "unit=1, but" in refusal(main, capsys, "mapper", "fit", bag, short_bag, *out)
    assert "the same recording" in refusal(main, capsys, "calibrate", short_bag, short_bag, *out)
    plain = write_csv(tmp_path / "log.csv", wrist_columns(50))
    assert "motor.NAME" in refusal(main, capsys, "mapper", "fit", plain, *out)
    assert not (tmp_path / "out").exists()


def test_a_mapper_is_not_fitted_for_the_average_of_two_servos(log):
    (first,) = log.recordings
    other = replace(first, path="b", sha256="", gains=2 * first.gains)
    with pytest.raises(InputError, match="b: has other gains at left_hip_pitch_joint than"):
        MotorLog(TransmissionLog([first, other])).joint_gains()


@pytest.mark.parametrize(
    "copied",
    [
        lambda columns: dict(reversed(columns.items())),
        lambda columns: {name: values.round(3) for name, values in columns.items()},
        lambda columns: columns | {"time": columns["time"] + 1e9},
        lambda columns: {name: values[333:777] for name, values in columns.items()},
        lambda columns: {name: np.delete(values, 700) for name, values in columns.items()},
    ],
)
def test_a_copy_is_found_from_its_values(capsys, tmp_path, copied):
    first = write_csv(tmp_path / "first.csv", wrist_columns())
    second = write_csv(tmp_path / "second.csv", copied(wrist_columns()))
    second.write_bytes(second.read_bytes().replace(b"\n", b"\r\n"))
    assert f"is a copy of {first}" in refusal(main, capsys, "mapper", "identify", first, second)


def test_a_bag_is_not_read_beside_its_own_columns(short_bag, tmp_path):
    path = write_csv(tmp_path / "log.csv", columns_of(read_log([short_bag])))
    with pytest.raises(InputError, match="is a copy of"):
        read_log([short_bag, path])


def test_the_same_commands_played_twice_are_no_copy_and_nor_is_rest(tmp_path):
    columns = wrist_columns()
    for name in columns.keys() - {"time"}:
        columns[name][:400] = 0.0
    noise = np.r_[np.zeros(400), np.random.default_rng(1).normal(0, 0.0005, 1100)]
    again = columns | {"joint.a": columns["joint.a"] + noise}
    paths = [write_csv(tmp_path / "a.csv", columns), write_csv(tmp_path / "b.csv", again)]
    assert len(read_log(paths)) == 3000


def test_a_log_with_over_a_second_between_rows_is_read(read_columns):
    log = read_columns(wrist_columns(300) | {"time": 1.08 * np.arange(300)})
    assert (breaks(log), log.seconds) == ([0], pytest.approx(324))
    assert "rises by 1.08 a row, which was taken as seconds" in log.notes[0]


def fast_log(tmp_path, time, command, measured):
    """Return the log of a two-joint arm, all of whose measured signals have these values."""
    columns = {"time": time}
    for prefix in ("command", "joint", "motor", "velocity", "current"):
        values = command if prefix == "command" else measured
        columns |= {f"{prefix}.pitch": values, f"{prefix}.roll": values}
    options = CsvOptions(robot=str(write_arm(tmp_path)))
    return read_log([write_csv(tmp_path / "fast.csv", columns)], options)


@pytest.mark.parametrize("rate_hz", [120, 200, 1000])
def test_a_fast_log_is_resampled_with_no_alias_and_no_lag(tmp_path, rate_hz):
    time = np.delete(np.arange(4 * rate_hz), 100) / rate_hz
    motion, hum = np.sin(2 * np.pi * 2 * time), 0.1 * np.sin(2 * np.pi * 49 * time)
    log = fast_log(tmp_path, time, motion, motion + hum * (time > 1.5))
    assert (len(MotorLog(log).kp), breaks(log)) == (200, [0])
    ticks = 0.02 * np.arange(200)[5:-5]
    for name, later_s in (
        ("joint_pos", 0),
        ("motor_current", 0),
        ("command", 0.01 - 0.5 / rate_hz),
    ):
        expected = np.sin(2 * np.pi * 2 * (ticks + later_s))
        assert np.abs(log.signals[name][5:-5, 0] - expected).mean() < 0.005


def test_a_fast_log_of_a_50_hz_loop_keeps_its_commands_and_its_gaps(tmp_path):
    commands = np.random.default_rng(0).normal(size=100)
    time = 1.7e9 + 0.007 + 0.005 * np.arange(400)
    rows = np.r_[2:200, 240:400]
    log = fast_log(tmp_path, time[rows], np.repeat(commands, 4)[rows], np.zeros(len(rows)))
    assert log.signals["command"][:, 0] == pytest.approx(commands[np.r_[1:50, 60:100]], abs=1e-3)
    assert breaks(log) == [0, 49]


def assert_export_is_the_same_log(bag, tmp_path, options=None):
    assert tendon(["bag", "export", str(bag), "--out", str(tmp_path / "run.csv")]) == 0
    from_bag, from_csv = read_log([bag]), read_log([tmp_path / "run.csv"], options)
    for name in ("command", "joint_pos", "joint_vel", "motor_pos", "motor_vel", "motor_current"):
        assert np.array_equal(from_csv.signals[name], from_bag.signals[name])
    for name in ("trajectory", "standing"):
        assert np.array_equal(getattr(from_csv, name), getattr(from_bag, name))
    assert breaks(from_csv) == breaks(from_bag)
    return from_csv


def test_an_exported_excitation_is_the_same_log_even_if_its_motors_have_names(tmp_path):
    def name_motors(content):
        for name, motor in (("pitch", "spool_b"), ("roll", "spool_a")):
            content["joints"][name]["motor"] = motor

    robot = str(write_arm(tmp_path / "arm", edit=name_motors))
    run(robot=robot, excite=True, seconds=20, record=str(tmp_path / "bag"))
    log = assert_export_is_the_same_log(tmp_path / "bag", tmp_path, CsvOptions(robot=robot))
    assert len(set(log.trajectory)) > 1
    assert not log.standing.any()
    with pytest.raises(InputError, match="give --robot"):
        read_log([tmp_path / "run.csv"])


def test_an_exported_run_leaves_out_a_fault_and_the_second_before_it(tmp_path):
    def lose_the_mapper(reference):
        if reference.state.tick == 100:
            loop.controller.mapper = None

    settings = Settings(motion=["dance"], seconds=5, record=str(tmp_path / "bag"))
    loop = Loop(resolve(settings), on_reference=lose_the_mapper)
    loop.run_to_end()
    log = assert_export_is_the_same_log(tmp_path / "bag", tmp_path)
    assert 45 < len(log) < 55
    assert log.standing.all()
