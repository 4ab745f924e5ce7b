"""Training with `--device cuda`. These tests are skipped without a GPU."""

from importlib.util import find_spec

import numpy as np
import pytest
import torch
from torch.utils import _pytree as pytree

from batches import ONE_THREAD, environment, recipe, tiny_recipe
from examples import reported, run
from tendon_wbc import shipped
from tendon_wbc_training.cli.main import main
from tendon_wbc_training.tracking.task.environment import Environment
from tendon_wbc_training.tracking.task.motions import Motions, MotionSources
from tendon_wbc_training.tracking.task.task import TrackingTask

GPU = "cuda:0"
NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU is usable")
NEEDS_WARP = pytest.mark.skipif(not find_spec("mujoco_warp"), reason="MuJoCo Warp is missing")
LEARNERS = pytest.mark.parametrize("name", ["cpu-ppo", "cpu"])


def gpu_environment(kinematics, chosen, count):
    sources = MotionSources([shipped.MOTIONS.locate("dance")], kinematics)
    motions = Motions(sources, chosen.augmentation, 0, GPU)
    task = TrackingTask(chosen, kinematics.robot, GPU)
    return Environment(task, motions, ONE_THREAD, np.random.default_rng(0), count)


@NEEDS_GPU
def test_the_task_is_the_same_on_a_gpu(kinematics):
    noise = dict.fromkeys(["gravity_noise", "gyro_noise", "joint_pos_noise", "joint_vel_noise"], 0)
    chosen = recipe("cpu", randomisation=noise)
    on_cpu, on_gpu = environment(kinematics, chosen, 8), gpu_environment(kinematics, chosen, 8)
    for action in 0.2 * torch.randn(3, 8, 28, generator=torch.Generator().manual_seed(0)):
        expected = on_cpu.step(action).terms, on_cpu.episodes
        actual = on_gpu.step(action.to(GPU)).terms, on_gpu.episodes
        torch.testing.assert_close(actual, expected, atol=5e-3, rtol=1e-3, check_device=False)


@NEEDS_GPU
@pytest.mark.parametrize("physics", ["cpu", pytest.param("warp", marks=NEEDS_WARP)])
@LEARNERS
def test_a_run_moves_between_a_gpu_and_a_cpu(tmp_path, capsys, name, physics):
    words = ["policy", "train", "--motion", "squat", "--recipe", tiny_recipe(tmp_path, name=name)]
    words += ["--threads", 2]
    first = [*words, "--out", tmp_path / "first"]
    gpu = ["--device", "cuda", "--backend", physics]
    assert reported(main, capsys, *first, *gpu)["device"] == GPU
    for samples, options in (256, gpu), (384, []), (512, gpu):
        resumed = reported(main, capsys, *first, *options, "--resume", "--samples", samples)
        assert resumed["samples"] == samples
    stored = pytree.tree_leaves(torch.load(tmp_path / "first/checkpoint.pt"))
    assert not any(value.is_cuda for value in stored if isinstance(value, torch.Tensor))

    second = ["--from", tmp_path / "first/policy", "--out", tmp_path / "second"]
    policy = reported(main, capsys, *words, *second, *gpu)["policy"]
    assert run(policy=policy, plant="rigid", seconds=0.2).completed


@NEEDS_GPU
def test_the_bench_runs_on_a_gpu(tmp_path, capsys):
    options = ["--recipe", tiny_recipe(tmp_path), "--robots", 8, "--ticks", 5, "--device", "cuda"]
    assert reported(main, capsys, "bench", *options)["device"] == GPU
