import errno
import json
import os
import shutil
import tracemalloc
from pathlib import Path

import joblib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import motion_files
from examples import edited_x3, edited_yaml, refusal, reported, shuffled
from tendon_wbc import shipped
from tendon_wbc.files import read_yaml, sha256_text
from tendon_wbc.motion import clip
from tendon_wbc.robot.description import Robot
from tendon_wbc_training.cli.main import main
from tendon_wbc_training.motions.library import shards, worker
from tendon_wbc_training.motions.library.manifest import read_manifest, window_starts
from tendon_wbc_training.motions.library.options import BuildOptions
from tendon_wbc_training.motions.library.reader import Library
from tendon_wbc_training.motions.screening import ScreeningThresholds

SCREENING = shipped.SHARE / "config" / "screening.yaml"


def import_arguments(out, *paths):
    return ["motion", "import", *map(str, paths), "--out", str(out), "--licence", "CC0"]


@pytest.fixture(scope="module")
def source_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    for group in ("people", "robots"):
        (folder / group).mkdir()
    motion_files.write_bvh(folder / "people" / "walk.bvh", fps=30, seconds=12)
    motion_files.write_smpl(folder / "people" / "walk.npz")
    motion_files.write_pickle(folder / "robots" / "=walk.pkl")
    (folder / "robots" / "broken.pkl").write_text("not a pickle")
    (folder / "robots" / "notes.txt").write_text("not a motion")
    return folder


@pytest.fixture(scope="module")
def library(source_folder, tmp_path_factory):
    """A library that was imported from `source_folder`."""
    out = tmp_path_factory.mktemp("built") / "library"
    assert main(import_arguments(out, source_folder)) == 0
    return out


@pytest.fixture
def run_import(capsys, source_folder):
    """A function that imports paths, by default `source_folder`, and returns the report's rows."""

    def run(out, *paths):
        arguments = import_arguments(out, *(paths or [source_folder]))
        return reported(main, capsys, *arguments)["clips"]

    return run


def hashes(library):
    manifest = read_manifest(library)
    return manifest.sha256, manifest.shards, [record.sha256 for record in manifest.clips]


def modification_times(library):
    return {
        path: path.stat().st_mtime_ns for path in library.rglob("*.np?") if path.parent != library
    }


@pytest.mark.parametrize(
    ("frames", "starts"),
    [(1, [0]), (512, [0]), (513, [0, 1]), (960, [0, 448]), (1000, [0, 448, 488])],
)
def test_windows_by_hand(frames, starts):
    assert window_starts(frames, 512, 448) == starts


@given(st.integers(513, 50_000))
def test_windows_cover_every_frame_and_end_with_the_clip(frames):
    starts = window_starts(frames, 512, 448)
    assert (starts[0], starts[-1] + 512) == (0, frames)
    assert set(np.diff(starts)) <= set(range(1, 449))


def test_splits_keep_their_shares(library):
    rules, rng = read_manifest(library).rules, np.random.default_rng(0)
    splits = [rules.split_of(rng.bytes(32).hex()) for _ in range(4000)]
    shares = [splits.count(name) / 4000 for name in ("train", "validation", "test")]
    assert shares == pytest.approx([0.9, 0.05, 0.05], abs=0.015)


def test_a_bad_file_is_reported_and_a_second_run_redoes_nothing(library, run_import):
    before = modification_times(library)
    rows = {Path(row["source"]).name: row for row in run_import(library)}
    assert {name: row["seconds"] for name, row in rows.items()} == {
        "walk.bvh": 12.0,
        "walk.npz": 2.4,
        "=walk.pkl": 2.4,
        "broken.pkl": None,
    }
    assert "not a whole pickle" in rows["broken.pkl"]["reason"]
    assert len({row["file"] for row in rows.values()}) == 4
    assert modification_times(library) == before


def test_an_empty_folder_or_a_missing_file_stops_nothing_else(
    library, run_import, source_folder, tmp_path
):
    rows = run_import(library, tmp_path, tmp_path / "absent.bvh", source_folder / "people")
    assert [row["accepted"] for row in rows] == [False, False, True, True]
    assert "holds no motion files" in rows[0]["reason"]


def test_list_counts_the_clips_frames_and_windows(capsys, library):
    table = reported(main, capsys, "motion", "list", library)
    assert table["groups"]["people"] == {
        "sequences": 2,
        "frames": 722,
        "hours": 722 / 180_000,
        "windows": 3,
        "rejected": 0,
    }
    assert (table["total"]["frames"], table["total"]["windows"]) == (843, 4)


def test_rebuilding_elsewhere_and_in_another_order_gives_the_same_hashes(
    library, source_folder, run_import, tmp_path
):
    moved = shutil.copytree(source_folder, tmp_path / "moved")
    for group in ("robots", "people"):
        run_import(tmp_path / "library", moved / group)
    assert hashes(tmp_path / "library") == hashes(library)
    assert len(list((tmp_path / "library" / "shards").iterdir())) == 1


def test_a_stopped_import_resumes(library, run_import, tmp_path, monkeypatch, source_folder):
    def interrupt(*_):
        raise KeyboardInterrupt

    out = tmp_path / "library"
    with monkeypatch.context() as patch:
        patch.setattr(shards, "pack_library", interrupt)
        assert main(import_arguments(out, source_folder)) == 130
    journal = out / "journal.jsonl"
    journal.write_bytes(journal.read_bytes()[:-40])
    before = modification_times(out)
    run_import(out)
    assert sum(modification_times(out)[path] != time for path, time in before.items()) == 1
    assert hashes(out) == hashes(library)


def test_a_changed_source_replaces_its_clip_and_a_copy_is_not_counted(run_import, tmp_path):
    path, out = motion_files.write_bvh(tmp_path / "a.bvh"), tmp_path / "library"
    run_import(out, path)
    copy = shutil.copy(motion_files.write_bvh(path, seconds=1.2), tmp_path / "b.bvh")
    assert "is a copy of" in run_import(out, path, copy)[1]["reason"]
    assert [record.frames for record in read_manifest(out).clips] == [61]
    assert len(list(out.glob("clips/*/*"))) == 1


def test_a_renamed_source_keeps_its_clip_when_its_old_name_is_reused(run_import, tmp_path):
    path, out = motion_files.write_bvh(tmp_path / "a.bvh"), tmp_path / "library"
    run_import(out, path)
    renamed = path.rename(tmp_path / "b.bvh")
    run_import(out, motion_files.write_bvh(path, seconds=1.2), renamed)
    kept = {Path(record.source).name: record.frames for record in read_manifest(out).clips}
    assert kept == {"a.bvh": 61, "b.bvh": 121}


def test_other_options_replace_a_clip_only_on_request(capsys, tmp_path):
    out = tmp_path / "library"
    path = motion_files.write_unitree_csv(tmp_path / "a.csv")
    arguments = ["motion", "import", path, "--out", out]
    (first,) = reported(main, capsys, *arguments, "--fps", 60, "--licence", "CC0")["clips"]
    assert reported(main, capsys, *arguments)["clips"] == [first]
    assert read_manifest(out).clips[0].licence == "CC0"
    assert "with --fps 60.0; --redo replaces it" in refusal(main, capsys, *arguments, "--fps", 30)
    (second,) = reported(main, capsys, *arguments, "--fps", 30, "--redo")["clips"]
    assert (second["file"], first["seconds"], second["seconds"]) == (first["file"], 1.2, 2.4)


def test_damage_is_mended_or_named_and_never_made_the_new_truth(
    capsys, library, run_import, tmp_path
):
    out = shutil.copytree(library, tmp_path / "library")
    shard = next(out.glob("shards/*"))
    shard.write_bytes(shard.read_bytes()[:-4] + b"oops")
    run_import(out)
    assert shard.read_bytes() == next(library.glob("shards/*")).read_bytes()
    shutil.rmtree(out / "clips")
    arguments = ["motion", "generate", "--kind", "kick", "--out", out]
    assert "was deleted, so the library was left as it was" in refusal(main, capsys, *arguments)
    assert (hashes(out), shard.exists()) == (hashes(library), True)


def test_a_rejected_clip_is_recorded_and_kept_out_of_the_windows(capsys, tmp_path, x3):
    strict = edited_yaml(SCREENING, tmp_path / "s.yaml", lambda s: s.update(joint_acceleration=20))
    arguments = ["motion", "generate", "--kind", "stand", "walk", "--out", tmp_path / "library"]
    stand, walk = reported(main, capsys, *arguments, "--screening", strict)["clips"]
    assert (stand["accepted"], walk["accepted"]) == (True, False)
    assert walk["reason"].endswith(f"over 20, at frame {walk['frame']}")
    assert Library(tmp_path / "library", x3).groups == ["stand"]
    stored = json.loads((tmp_path / "library" / "manifest.json").read_text())
    assert stored["rules"]["screening"]["joint_acceleration"] == 20
    assert "with another screening" in refusal(main, capsys, *arguments)


def test_windows_hold_their_clips_frames_in_any_robots_order(library, x3, kinematics, tmp_path):
    reordered_x3 = Robot.load(
        Path(edited_x3(tmp_path, lambda r: r.update(joints=shuffled(r["joints"]))))
    )
    reader = Library(library, reordered_x3)
    records = read_manifest(library).clips
    joint_order = [x3.joints.index(name) for name in reordered_x3.joints]
    for window, row in enumerate(reader.windows):
        record = records[row["clip"]]
        clip_frames = clip.load(library / record.file, kinematics).frames
        clip_start = reader.windows[reader.windows["clip"] == row["clip"]]["start"].min()
        span = slice(row["start"] - clip_start, row["start"] - clip_start + row["frames"])
        frames = reader.read(window)
        assert np.array_equal(frames.joint_pos, clip_frames.joint_pos[span][:, joint_order])
        assert frames.link_ang_vel_w == pytest.approx(clip_frames.link_ang_vel_w[span], abs=1e-4)
        assert window in reader.select(record.split)


def test_opening_reads_no_frames(library, x3):
    tracemalloc.start()
    Library(library, x3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < next((library / "shards").iterdir()).stat().st_size / 2


def test_nothing_readable_is_an_error_and_leaves_nothing(capsys, source_folder, tmp_path):
    arguments = ["motion", "import", source_folder / "robots" / "broken.pkl", "--out"]
    assert "broken.pkl: not a whole pickle" in refusal(
        main, capsys, *arguments, tmp_path / "library"
    )
    assert list(tmp_path.iterdir()) == []
    assert "already exists" in refusal(main, capsys, *arguments, source_folder)


def with_crlf(source, target):
    target.write_bytes(source.read_bytes().replace(b"\n", b"\r\n"))
    return target


def test_the_same_frames_are_one_clip_however_they_are_saved(run_import, tmp_path):
    out = tmp_path / "library"
    path = motion_files.write_bvh(tmp_path / "a.bvh", seconds=1.2)
    copy = with_crlf(path, tmp_path / "b.bvh")
    first, second = run_import(out, path, copy)
    assert second["reason"] == f"{copy}: is a copy of {path}"
    # A library of the first release does not record its sources' frames.
    manifest = json.loads((out / "manifest.json").read_text())
    for key in ("source_frames", "warnings"):
        del manifest["clips"][0][key]
    (out / "manifest.json").write_text(json.dumps(manifest))
    (later,) = run_import(out, copy)
    assert later["file"] == first["file"]
    assert f"is a copy of {path}" in later["warnings"][0]
    assert read_manifest(out).sha256 == manifest["sha256"]


def test_the_same_frames_keep_their_split_when_saved_anew_or_at_another_rate(run_import, tmp_path):
    out = tmp_path / "library"
    path = motion_files.write_bvh(tmp_path / "a.bvh", seconds=1.2)
    (first,) = run_import(out, path)
    split_of = read_manifest(out).rules.split_of

    def save_for_another_split(target, text):
        while split_of(sha256_text(text)) == first["split"]:
            text += "\n"
        target.write_text(text)

    slow = tmp_path / "slow.bvh"
    save_for_another_split(slow, path.read_text().replace("0.0166666667", "0.025"))
    save_for_another_split(path, path.read_text())
    rows = run_import(out, path, slow)
    assert [row["seconds"] for row in rows] == [1.2, 1.8]
    assert [record.split for record in read_manifest(out).clips] == [first["split"]] * 2


def test_an_ignored_rate_is_reported_and_a_wrong_one_can_be_overridden(capsys, tmp_path):
    path = motion_files.write_bvh(tmp_path / "a.bvh", fps=120, seconds=1.2)
    arguments = ["motion", "import", path, "--out", tmp_path / "library"]
    assert reported(main, capsys, *arguments, "--fps", 120)["clips"][0]["warnings"] == []
    assert main([*map(str, arguments), "--fps", "60"]) == 0
    assert "states 120 fps, so --fps 60 was ignored; --force-fps" in capsys.readouterr().out
    assert "--redo replaces it" in refusal(main, capsys, *arguments, "--force-fps", 60)
    (row,) = reported(main, capsys, *arguments, "--force-fps", 60, "--redo")["clips"]
    assert row["seconds"] == 2.4


def test_each_take_of_a_pickle_is_a_clip_that_stays_when_others_join(run_import, tmp_path):
    root, orientation, joints = motion_files.g1_motion()
    quat = np.tile(orientation.as_quat(), (len(root), 1))
    takes = {
        f"walks/{n}": {"root_trans_offset": root[:n], "root_rot": quat[:n], "dof": joints[:n]}
        | {"fps": 30}
        for n in (31, 37, 43)
    }
    path, out = tmp_path / "all.pkl", tmp_path / "library"
    joblib.dump(dict(list(takes.items())[:2]), path)
    run_import(out, path)
    before = modification_times(out / "clips")
    joblib.dump(takes, path)
    rows = run_import(out, path)
    assert [row["source"] for row in rows] == [f"{path}#{name}" for name in takes]
    assert [row["seconds"] for row in rows] == [1.0, 1.2, 1.4]
    assert before.items() < modification_times(out / "clips").items()


def test_a_name_that_is_not_utf8_is_reported_and_the_rest_go_on(
    library, run_import, source_folder, tmp_path
):
    motion_files.write_bvh(tmp_path / os.fsdecode(b"caf\xe9.bvh"))
    bad, *others = run_import(library, tmp_path, source_folder / "people")
    assert bad["reason"].endswith("caf\\xe9.bvh: its path is not UTF-8 text; rename it")
    assert [row["accepted"] for row in others] == [True, True]


def test_a_full_disk_ends_the_import_names_the_clip_and_keeps_the_old_one(
    x3, tmp_path, monkeypatch
):
    def fill_disk(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    options = BuildOptions(x3, tmp_path, read_yaml(ScreeningThresholds, SCREENING))
    (tmp_path / "a.npz").write_text("the earlier version")
    monkeypatch.setattr(np, "savez_compressed", fill_disk)
    worker.initialise(options)
    with pytest.raises(OSError, match="No space left") as raised:
        worker.run_job(worker.ClipJob(shipped.MOTIONS.locate("stand"), "0", "a.npz", "train", None))
    assert raised.value.filename == str(tmp_path / "a.npz")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["the earlier version"]
