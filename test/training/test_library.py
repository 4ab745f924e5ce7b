import json
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sources
from examples import edited_x3, edited_yaml, refusal, reported, shuffled
from tendon_wbc import shipped
from tendon_wbc.motion import clip
from tendon_wbc.robot.description import Robot
from tendon_wbc_training.cli.main import main
from tendon_wbc_training.motions.library import shards
from tendon_wbc_training.motions.library.manifest import read_manifest, window_starts
from tendon_wbc_training.motions.library.reader import Library

SCREENING = shipped.SHARE / "config" / "screening.yaml"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    for group in ("people", "robots"):
        (folder / group).mkdir()
    sources.write_bvh(folder / "people" / "walk.bvh", fps=30, seconds=12)
    sources.write_smpl(folder / "people" / "walk.npz")
    sources.write_pickle(folder / "robots" / "=walk.pkl")
    (folder / "robots" / "broken.pkl").write_text("not a pickle")
    (folder / "robots" / "notes.txt").write_text("not a motion")
    return folder


@pytest.fixture(scope="module")
def built(files, tmp_path_factory):
    out = tmp_path_factory.mktemp("built") / "library"
    assert main(["motion", "import", str(files), "--out", str(out), "--licence", "CC0"]) == 0
    return out


@pytest.fixture
def again(capsys, files):
    def run(out, *paths):
        words = ["motion", "import", *(paths or [files]), "--out", out, "--licence", "CC0"]
        return reported(main, capsys, *words)["clips"]

    return run


def hashes(library):
    manifest = read_manifest(library)
    return manifest.sha256, manifest.shards, [record.sha256 for record in manifest.clips]


def ages(library):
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


def test_splits_keep_their_shares(built):
    rules, rng = read_manifest(built).rules, np.random.default_rng(0)
    splits = [rules.split_of(rng.bytes(32).hex()) for _ in range(4000)]
    shares = [splits.count(name) / 4000 for name in ("train", "validation", "test")]
    assert shares == pytest.approx([0.9, 0.05, 0.05], abs=0.015)


def test_a_bad_file_is_reported_and_a_second_run_redoes_nothing(built, again):
    before = ages(built)
    rows = {Path(row["source"]).name: row for row in again(built)}
    assert {name: row["seconds"] for name, row in rows.items()} == {
        "walk.bvh": 12.0,
        "walk.npz": 2.4,
        "=walk.pkl": 2.4,
        "broken.pkl": None,
    }
    assert "not a whole pickle" in rows["broken.pkl"]["reason"]
    assert len({row["file"] for row in rows.values()}) == 4
    assert ages(built) == before


def test_an_empty_folder_or_a_missing_file_stops_nothing_else(built, again, files, tmp_path):
    rows = again(built, tmp_path, tmp_path / "absent.bvh", files / "people")
    assert [row["accepted"] for row in rows] == [False, False, True, True]
    assert "holds no motion files" in rows[0]["reason"]


def test_the_table(capsys, built):
    table = reported(main, capsys, "motion", "list", built)
    assert table["groups"]["people"] == {
        "sequences": 2,
        "frames": 722,
        "hours": 722 / 180_000,
        "windows": 3,
        "rejected": 0,
    }
    assert (table["total"]["frames"], table["total"]["windows"]) == (843, 4)


def test_rebuilding_elsewhere_and_in_another_order_gives_the_same_hashes(
    built, files, again, tmp_path
):
    moved = shutil.copytree(files, tmp_path / "moved")
    for group in ("robots", "people"):
        again(tmp_path / "library", moved / group)
    assert hashes(tmp_path / "library") == hashes(built)
    assert len(list((tmp_path / "library" / "shards").iterdir())) == 1


def test_a_stopped_import_resumes(built, again, tmp_path, monkeypatch, files):
    def stop(*_):
        raise KeyboardInterrupt

    out = tmp_path / "library"
    with monkeypatch.context() as patch:
        patch.setattr(shards, "assemble", stop)
        assert main(["motion", "import", str(files), "--out", str(out), "--licence", "CC0"]) == 130
    journal = out / "journal.jsonl"
    journal.write_bytes(journal.read_bytes()[:-40])
    before = ages(out)
    again(out)
    assert sum(ages(out)[path] != age for path, age in before.items()) == 1
    assert hashes(out) == hashes(built)


def test_a_changed_source_replaces_its_clip_and_a_copy_is_not_counted(again, tmp_path):
    path, out = sources.write_bvh(tmp_path / "a.bvh"), tmp_path / "library"
    again(out, path)
    copy = shutil.copy(sources.write_bvh(path, seconds=1.2), tmp_path / "b.bvh")
    assert "is a copy of" in again(out, path, copy)[1]["reason"]
    assert [record.frames for record in read_manifest(out).clips] == [61]
    assert len(list(out.glob("clips/*/*"))) == 1


def test_a_renamed_source_keeps_its_clip_when_its_old_name_is_reused(again, tmp_path):
    path, out = sources.write_bvh(tmp_path / "a.bvh"), tmp_path / "library"
    again(out, path)
    renamed = path.rename(tmp_path / "b.bvh")
    again(out, sources.write_bvh(path, seconds=1.2), renamed)
    kept = {Path(record.source).name: record.frames for record in read_manifest(out).clips}
    assert kept == {"a.bvh": 61, "b.bvh": 121}


def test_other_options_replace_a_clip_only_on_request(capsys, tmp_path):
    out = tmp_path / "library"
    words = ["motion", "import", sources.write_unitree_csv(tmp_path / "a.csv"), "--out", out]
    (first,) = reported(main, capsys, *words, "--fps", 60, "--licence", "CC0")["clips"]
    assert reported(main, capsys, *words)["clips"] == [first]
    assert read_manifest(out).clips[0].licence == "CC0"
    assert "with --fps 60.0; --redo replaces it" in refusal(main, capsys, *words, "--fps", 30)
    (second,) = reported(main, capsys, *words, "--fps", 30, "--redo")["clips"]
    assert (second["file"], first["seconds"], second["seconds"]) == (first["file"], 1.2, 2.4)


def test_damage_is_mended_or_named_and_never_made_the_new_truth(capsys, built, again, tmp_path):
    out = shutil.copytree(built, tmp_path / "library")
    shard = next(out.glob("shards/*"))
    shard.write_bytes(shard.read_bytes()[:-4] + b"oops")
    again(out)
    assert shard.read_bytes() == next(built.glob("shards/*")).read_bytes()
    shutil.rmtree(out / "clips")
    words = ["motion", "generate", "--kind", "kick", "--out", out]
    assert "was deleted or changed" in refusal(main, capsys, *words)
    assert (hashes(out), shard.exists()) == (hashes(built), True)


def test_a_rejected_clip_is_recorded_and_kept_out_of_the_windows(capsys, tmp_path, x3):
    strict = edited_yaml(SCREENING, tmp_path / "s.yaml", lambda s: s.update(joint_acceleration=20))
    words = ["motion", "generate", "--kind", "stand", "walk", "--out", tmp_path / "library"]
    stand, walk = reported(main, capsys, *words, "--screening", strict)["clips"]
    assert (stand["accepted"], walk["accepted"]) == (True, False)
    assert walk["reason"].endswith(f"over 20, at frame {walk['frame']}")
    assert Library(tmp_path / "library", x3).groups == ["stand"]
    stored = json.loads((tmp_path / "library" / "manifest.json").read_text())
    assert stored["rules"]["screening"]["joint_acceleration"] == 20
    assert "with another screening" in refusal(main, capsys, *words)


def test_windows_hold_their_clips_frames_in_any_robots_order(built, x3, kinematics, tmp_path):
    other = Robot.load(Path(edited_x3(tmp_path, lambda r: r.update(joints=shuffled(r["joints"])))))
    library, records = Library(built, other), read_manifest(built).clips
    for window, row in enumerate(library.windows):
        whole = clip.load(built / records[row["clip"]].file, kinematics).frames
        start = (
            row["start"] - library.windows[library.windows["clip"] == row["clip"]]["start"].min()
        )
        span, got = slice(start, start + row["frames"]), library.read(window)
        assert np.array_equal(
            got.joint_pos, whole.joint_pos[span][:, list(map(x3.joints.index, other.joints))]
        )
        assert got.link_ang_vel_w == pytest.approx(whole.link_ang_vel_w[span], abs=1e-4)
        assert window in library.select(records[row["clip"]].split)


def test_opening_reads_no_frames(built, x3):
    tracemalloc.start()
    Library(built, x3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < next((built / "shards").iterdir()).stat().st_size / 2


def test_nothing_readable_is_an_error_and_leaves_nothing(capsys, files, tmp_path):
    words = ["motion", "import", files / "robots" / "broken.pkl", "--out"]
    assert "broken.pkl: not a whole pickle" in refusal(main, capsys, *words, tmp_path / "library")
    assert list(tmp_path.iterdir()) == []
    assert "already exists" in refusal(main, capsys, *words, files)
