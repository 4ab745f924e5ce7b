import csv
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch.utils._pytree import tree_map_only

from batches import ONE_THREAD, tiny_recipe
from examples import edited_x3, load_yaml, refusal, reported, run
from tendon_wbc import shipped
from tendon_wbc.files import read_yaml
from tendon_wbc.runtime.interrupt import stop_requests
from tendon_wbc_training.cli.main import main
from tendon_wbc_training.tracking import tensors
from tendon_wbc_training.tracking.learning import trainer
from tendon_wbc_training.tracking.learning.checkpoint import Checkpoint
from tendon_wbc_training.tracking.learning.ranks import Ranks
from tendon_wbc_training.tracking.learning.trainer import Job, Trainer
from tendon_wbc_training.tracking.recipe import Recipe

PROGRAMS = os.path.dirname(sys.executable)
RELEASED = Path(__file__).parents[2] / "released" / "ppo_run"
LEARNERS = pytest.mark.parametrize("name", ["cpu-ppo", "cpu"])


def train(folder, *more, edit=lambda content: None, name="cpu-ppo"):
    recipe = tiny_recipe(folder, edit, name)
    options = ["--recipe", recipe, "--out", folder / "run", "--threads", 1]
    return [*map(str, ["policy", "train", "--motion", "squat", *options, *more])]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """A finished run of each learner, by the name of its recipe."""
    folders = {name: tmp_path_factory.mktemp("trained") for name in ("cpu-ppo", "cpu")}
    for name, folder in folders.items():
        assert main(train(folder, name=name)) == 0
    return folders


@pytest.fixture
def trained(runs):
    return runs["cpu-ppo"]


@LEARNERS
def test_a_run_leaves_a_policy_with_its_recipe_seed_curve_and_board(runs, name):
    trained = runs[name]
    policy = trained / "run/policy"
    assert run(policy=str(policy), plant="rigid", seconds=0.2).completed
    manifest = load_yaml(policy / "manifest.yaml")
    (stage,) = manifest["provenance"]["stages"]
    assert (manifest["motion"], stage["samples"], stage["seed"]) == ("squat", 128, 0)
    assert manifest["transitions"] == "steps"
    assert read_yaml(Recipe, policy / "recipe.yaml") == read_yaml(Recipe, trained / "tiny.yaml")
    with (policy / "curve.csv").open() as stream:
        assert [row["samples"] for row in csv.DictReader(stream)] == ["128"]
    board = EventAccumulator(str(trained / "run")).Reload()
    assert {"sampling/motion_entropy", "rewards/link_position"} <= set(board.Tags()["scalars"])


@LEARNERS
def test_the_same_seed_trains_the_same_policy_whenever_snapshots_fall(
    runs, tmp_path, monkeypatch, name
):
    monkeypatch.setattr(trainer, "CHECKPOINT_EVERY_S", 1e-6)
    monkeypatch.setattr(trainer, "SNAPSHOT_EVERY_S", 1e-6)
    assert main(train(tmp_path, name=name)) == 0
    assert len(list(tmp_path.glob("run/snapshots/*"))) == 4
    networks = [
        (folder / "run/policy/model.onnx").read_bytes() for folder in (runs[name], tmp_path)
    ]
    assert networks[0] == networks[1]


@LEARNERS
def test_resuming_restores_optimiser_normaliser_and_sampler(runs, kinematics, name):
    stored = Checkpoint.load(runs[name] / "run")
    recipe, motions = stored.record.stages[0].recipe, [shipped.MOTIONS.locate("squat")]
    job = Job(recipe, motions, runs[name] / "run", resume=True)
    learner = Trainer(job, kinematics, ONE_THREAD, Ranks(0, 1, "cpu", 1)).learner
    np.testing.assert_equal(plain(learner.weights() | learner.optimisers()), plain(stored.learner))
    np.testing.assert_equal(learner.env.sampler.state(), stored.samplers[0])
    assert (learner.env.sampler.ticks, learner.env.sampler.finished.sum() > 0) == (16, True)


def plain(state):
    return tree_map_only(torch.Tensor, torch.Tensor.tolist, state)


def test_either_learner_starts_from_the_others_actor(runs, tmp_path, kinematics):
    for source, target in [("cpu", "cpu-ppo"), ("cpu-ppo", "cpu")]:
        recipe = read_yaml(Recipe, Path(tiny_recipe(tmp_path, name=target)))
        parent = runs[source] / "run/policy"
        job = Job(recipe, [shipped.MOTIONS.locate("squat")], tmp_path / "new", parent=parent)
        learner = Trainer(job, kinematics, ONE_THREAD, Ranks(0, 1, "cpu", 1)).learner
        stored = Checkpoint.load(parent).learner["actor_state_dict"]
        assert plain(learner.policy.state_dict()) == plain(stored)


def test_a_run_of_the_released_format_resumes_and_is_fine_tuned(tmp_path, capsys):
    shutil.copytree(RELEASED, tmp_path / "run")
    words = ["policy", "train", "--motion", "squat", "--threads", 1, "--samples", 160, "--out"]
    tuned = reported(main, capsys, *words, tmp_path / "tuned", "--from", RELEASED)
    assert load_yaml(Path(tuned["policy"], "manifest.yaml"))["transitions"] == "blend"
    assert reported(main, capsys, *words, tmp_path / "run", "--resume")["samples"] == 160
    assert Checkpoint.load(tmp_path / "run").samplers[0]["ticks"] == 20


def test_a_copied_run_resumes_and_a_policy_does_not(trained, tmp_path, capsys):
    shutil.copytree(trained / "run", tmp_path / "run")
    assert reported(main, capsys, *train(tmp_path, "--resume", "--samples", 160))["samples"] == 160
    assert Checkpoint.load(tmp_path / "run/policy").record.stages[0].samples == 160
    words = train(tmp_path, "--resume", "--out", tmp_path / "run/policy")
    assert "is a policy, not a run" in refusal(main, capsys, *words)


def test_minutes_alone_set_the_length_and_a_resumed_run_keeps_them(trained, tmp_path, capsys):
    words = train(tmp_path, "--from", trained / "run", edit=edit("ppo", samples=1))
    first = reported(main, capsys, *words, "--minutes", 0.02)
    assert (first["finished"], first["seconds"] >= 1.2) == (True, True)
    assert reported(main, capsys, *words, "--resume") == first
    assert main([*map(str, words), "--resume"]) == 0
    assert "had finished already" in capsys.readouterr().out


def test_under_nohup_a_hang_up_stops_nothing():
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        with stop_requests() as stop_asked:
            signal.raise_signal(signal.SIGHUP)
            assert not stop_asked()
            signal.raise_signal(signal.SIGTERM)
            assert stop_asked()
    finally:
        signal.signal(signal.SIGHUP, before)


@LEARNERS
@pytest.mark.long
def test_ctrl_c_leaves_a_policy_and_a_run_that_goes_on(tmp_path, capsys, name):
    words = train(tmp_path, "--samples", "1e9", "--json", name=name)
    with subprocess.Popen([f"{PROGRAMS}/tendon-train", *words], stdout=-1, stderr=-1) as process:
        while process.poll() is None and not list(tmp_path.glob("run/events*")):
            time.sleep(0.1)
        assert "another run is writing" in refusal(main, capsys, *words, "--resume")
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=120)
    assert (process.returncode, b"Traceback" in err, b"left" in err) == (130, False, True), err
    stopped = json.loads(out)
    assert (stopped["finished"], (tmp_path / "run/policy/model.onnx").is_file()) == (False, True)
    more = stopped["samples"] + 64
    assert (
        reported(main, capsys, *train(tmp_path, "--resume", "--samples", more, name=name))[
            "samples"
        ]
        == more
    )
    assert len(list(tmp_path.glob("run/snapshots/*"))) == 2


def test_fine_tuning_starts_from_the_shipped_policy_and_keeps_its_history(
    tmp_path, capsys, monkeypatch
):
    clip = tmp_path / "my motion.npz"
    clip.write_bytes(shipped.MOTIONS.locate("squat").read_bytes())
    monkeypatch.setenv("CXX", "absent-compiler")
    tensors._has_compiler.cache_clear()
    words = ["--from", "x3", "--motion", clip, "--out", tmp_path / "run", "--samples", 1]
    policy = reported(main, capsys, "policy", "train", *words)["policy"]
    tensors._has_compiler.cache_clear()
    clip.unlink()
    assert run(policy=policy, plant="rigid").completed
    before, after = (
        Checkpoint.load(f).record for f in (shipped.POLICIES.locate("x3"), tmp_path / "run")
    )
    assert (after.stages[:-1], after.curve[:-1]) == (before.stages, before.curve)


@LEARNERS
@pytest.mark.long
def test_two_processes_under_torchrun_train_one_policy_on_their_own_windows(tmp_path, name):
    library = tmp_path / "library"
    generate = ["motion", "generate", "--kind", "stand", "--count", "5", "--jobs", "1"]
    assert main([*generate, "--out", str(library)]) == 0
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
    launch = ["--nproc-per-node", "2", "--master-addr", "127.0.0.1", "--master-port", port]
    words = train(tmp_path, "--motion", library, "--json", name=name)
    done = subprocess.run(
        [f"{PROGRAMS}/torchrun", *launch, "--no-python", f"{PROGRAMS}/tendon-train", *words],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
        capture_output=True,
        timeout=600,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert [json.loads(done.stdout)[key] for key in ("processes", "samples")] == [2, 128]
    stored = Checkpoint.load(tmp_path / "run")
    clips = json.loads((library / "manifest.json").read_text())["clips"]
    windows = sum(1 + (clip["frames"] > 512) for clip in clips if clip["split"] == "train")
    assert sum(len(sampler["failed"]) - 2 for sampler in stored.samplers) == windows
    # Each rank gives the normaliser one row at first and some an iteration, and their images.
    rows = 1 + 4 * (2 if name == "cpu-ppo" else 1)
    assert stored.learner["actor_state_dict"]["obs_normalizer.count"] == 2 * 2 * rows


def edit(section, **changes):
    return lambda content: content[section].update(changes)


@pytest.mark.parametrize(
    ("more", "change", "cause"),
    [
        ([], edit("ppo"), "already exists"),
        (["--resume", "--seed", 1], edit("ppo"), "another seed"),
        (["--resume", "--motion", "walk"], edit("ppo"), "another set of motions"),
        (["--resume"], edit("ppo", gamma=0.5), "another recipe"),
        (["--resume"], edit("actor", layers=[8]), "differs from its own in actor.layers"),
        (["--resume"], edit("actor", soft_limit_share=0.5), "another recipe"),
        (["--samples", "1.5"], edit("ppo"), "not a whole number"),
        (["--minutes", "nan"], edit("ppo"), "not a number"),
        (["--motion", "absent"], edit("ppo"), "no such motion"),
        ([], edit("rewards", style={"weight": 1}), "no term style; have anchor_position"),
        ([], edit("rewards", balance={"weight": 1}), "balance needs a sigma"),
        ([], lambda c: c.update(world_model={}), "keep the section of one learner"),
        ([], edit("augmentation", speed=[1.2, 0.8]), "from 0.25 to 2"),
        (["--resume", "--split", "all"], edit("ppo"), "another set of motions"),
        ([], edit("ppo", mini_batches=33), "mini_batches"),
        ([], edit("ppo", robots=60_000, rollout=1000), "at most"),
        ([], lambda c: c.update(randomisation={"friction": [1.2, 0.3]}), "[low, high]"),
    ],
)
def test_what_does_not_fit_is_refused_and_changes_nothing(
    trained, capsys, tmp_path, more, change, cause
):
    before = (trained / "run/checkpoint.pt").read_bytes()
    words = train(tmp_path, "--out", trained / "run", *more, edit=change)
    assert cause in refusal(main, capsys, *words)
    assert (trained / "run/checkpoint.pt").read_bytes() == before


def test_an_actor_cannot_be_given_what_the_robot_cannot_sense(tmp_path, capsys):
    cheat = edit("actor", observation={"terms": [{"name": "base_lin_vel"}]})
    assert "cannot supply" in refusal(main, capsys, *train(tmp_path, edit=cheat))
    assert not (tmp_path / "run").exists()


def test_a_policy_is_not_fine_tuned_with_other_gains(tmp_path, capsys):
    robot = edited_x3(tmp_path, lambda content: content["drives"]["knee"].update(kp=99))
    assert "gain" in refusal(main, capsys, *train(tmp_path, "--from", "x3", "--robot", robot))


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


@pytest.mark.parametrize(
    "damage", ["cut", "empty", "text", "foreign", "code", "weights", "samplers"]
)
def test_a_bad_checkpoint_is_named(trained, tmp_path, capsys, monkeypatch, damage):
    monkeypatch.chdir(tmp_path)
    path, whole = tmp_path / "checkpoint.pt", trained / "run/checkpoint.pt"
    path.write_bytes({"cut": whole.read_bytes()[:9000], "text": b"hello"}.get(damage, b""))
    contents = {"foreign": {"iter": 3}, "code": Trap(), "weights": torch.load(whole) | {"ppo": {}}}
    contents["samplers"] = torch.load(whole) | {"samplers": [5]}
    if damage in contents:
        torch.save(contents[damage], path)
    assert "not a training checkpoint" in refusal(
        main, capsys, *train(tmp_path, "--from", tmp_path)
    )
    assert not (tmp_path / "sprung").exists()


def test_a_checkpoint_with_zeroed_weights_is_refused(tmp_path, capsys):
    data = bytearray((shipped.POLICIES.locate("x3") / "checkpoint.pt").read_bytes())
    middle = len(data) // 2
    data[middle : middle + 64] = bytes(64)
    (tmp_path / "checkpoint.pt").write_bytes(data)
    assert "is damaged" in refusal(main, capsys, *train(tmp_path, "--from", tmp_path))


def test_a_full_disk_is_reported_with_the_checkpoints_path(trained, tmp_path):
    (tmp_path / ".checkpoint.pt.part").symlink_to("/dev/full")
    with pytest.raises(OSError, match=r"No space left.*/checkpoint\.pt'"):
        Checkpoint.load(trained / "run").save(tmp_path / "checkpoint.pt")


@pytest.mark.skipif(torch.cuda.is_available(), reason="a GPU is usable")
def test_a_gpu_that_is_asked_for_and_not_usable_is_refused(tmp_path, capsys):
    assert "--device cuda: " in refusal(main, capsys, *train(tmp_path, "--device", "cuda"))
    assert not (tmp_path / "run").exists()


def test_the_bench_reports_both_rates(capsys, tmp_path):
    options = ["--recipe", tiny_recipe(tmp_path), "--robots", 8, "--ticks", 5, "--threads", 1]
    speeds = reported(main, capsys, "bench", *options)
    ratio = speeds["env_steps_per_s"] / speeds["bare_physics_steps_per_s"]
    assert (speeds["ratio"], speeds["robots"]) == (pytest.approx(ratio), 8)
