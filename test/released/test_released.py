"""Every kind of data that commit 0cb33a5 stored opens whole."""

import io
import subprocess
import tarfile
from contextlib import chdir
from pathlib import Path

import pytest

from examples import reported
from recordings import written_by_rosbags
from tendon_wbc import shipped
from tendon_wbc.cli.main import main
from tendon_wbc.files import read_yaml
from tendon_wbc.recording import topics
from tendon_wbc.recording.reader import Bag
from tendon_wbc.view.scene import load_scene
from tendon_wbc_training.cli.main import main as train_main
from tendon_wbc_training.motions.library.reader import Library
from tendon_wbc_training.tracking.recipe import Recipe
from tendon_wbc_training.transmission.data.bags import read_bag

RELEASE = "0cb33a5"
OTHER_CPU_RAD = 1e-4


@pytest.fixture(autouse=True)
def in_released_folder(tmp_path):
    with tarfile.open(Path(__file__).with_name(f"{RELEASE}.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    with chdir(tmp_path):
        yield


@pytest.mark.parametrize(
    ("bag", "ticks"), [("run", 16), ("excitation", 61), ("trials/trials/000001/bag", 6)]
)
def test_a_bag_is_listed_and_replayed(capsys, bag, ticks):
    info = reported(main, capsys, "bag", "info", bag)
    assert (info["whole"], info["run"]["format"]) == (True, 1)
    result = reported(main, capsys, "bag", "replay", bag, "--tolerance", OTHER_CPU_RAD)
    assert (result["verdict"], result["notes"]) == ("reproduced", [])
    assert (result["ticks_compared"], result["supervisor"]["ticks_checked"]) == (ticks, 0)


def test_the_released_sample_replays_with_the_released_models(capsys):
    paths = ["bags/sample", "models/policies/x3", "models/mappers/x3"]
    history = subprocess.run(
        ["git", "-C", Path(__file__).parents[2], "archive", RELEASE, *paths], capture_output=True
    )
    if history.returncode:
        pytest.skip("needs the repository's history")
    with tarfile.open(fileobj=io.BytesIO(history.stdout)) as archive:
        archive.extractall(filter="data")
    bag, policy, mapper = paths
    options = ["--policy", policy, "--mapper", mapper, "--tolerance", OTHER_CPU_RAD]
    result = reported(main, capsys, "bag", "replay", bag, *options)
    assert (result["verdict"], result["ticks_compared"], result["notes"]) == ("reproduced", 61, [])


def test_a_bag_s_states_get_a_header_and_keep_their_values():
    states = list(Bag(Path("run")).read(topics.STATE))
    assert [(state.tick, state.time_ns) for state in states] == [
        (tick, tick * 20_000_000) for tick in range(15)
    ]
    targets = Bag(Path("run")).read(topics.TARGET)
    for state, target in zip(states, targets, strict=True):
        assert (target.state.time_ns, target.state.mode) == (state.time_ns, "active")
        assert (target.state.sensors.joint_pos == state.sensors.joint_pos).all()


def test_a_bag_of_one_topic_with_no_run_info_is_read(tmp_path):
    records = [record for record in Bag(Path("run")).records() if record.topic is topics.STATE]
    bag = Bag(written_by_rosbags(records, tmp_path / "states"))
    assert [state.tick for state in bag.read(topics.STATE)] == list(range(15))


def test_a_repair_keeps_a_bag_s_format(capsys):
    reported(main, capsys, "bag", "repair", "run")
    stored = [[r.data for r in Bag(Path(name)).records()] for name in ("run", "run-repaired")]
    assert stored[0] == stored[1]


def test_bags_are_viewed_and_fitted_from(capsys, x3):
    reported(main, capsys, "view", "run", "excitation", "--joint", x3.joints[0], "--out", "a.gif")
    assert len(load_scene("run", None, None).runs[0].history.targets) == 15
    assert load_scene("run", None, None).title == "run"
    assert len(read_bag(Bag(Path("excitation")), x3).labels) == 60


def test_trials_are_reported(capsys):
    assert reported(main, capsys, "report", "trials")["out"] == "trials/report"


def test_a_run_takes_the_robot_plant_calibration_models_and_clip(capsys):
    files = {
        "robot": "robot.yaml",
        "model": shipped.ROBOTS.locate("x3").with_suffix(".xml"),
        "plant": "plant.yaml",
        "calibration": "calibration.yaml",
        "policy": "policy",
        "mapper": "mapper",
        "motion": "clip.npz",
    }
    result = reported(main, capsys, "run", *(f"--{name}={path}" for name, path in files.items()))
    assert (result["completed"], result["source"], result["ticks"]) == (True, "on", 50)


def test_a_library_is_listed_read_and_evaluated_on(capsys, x3):
    assert (
        reported(train_main, capsys, "motion", "list", "library")["splits"]["train"]["frames"] == 50
    )
    assert len(Library(Path("library"), x3).read(0).joint_pos) == 50
    options = ["--motion", "library", "--split", "all", "--start", "first-state"]
    assert reported(train_main, capsys, "policy", "eval", *options)["completed"] == 1


def test_a_recipe_is_read():
    assert read_yaml(Recipe, Path("recipe.yaml")).learning.robots == 384
