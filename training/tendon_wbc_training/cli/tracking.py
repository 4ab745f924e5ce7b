"""`tendon-train policy train` and `bench`."""

import argparse
import math
import sys
from collections.abc import Callable
from dataclasses import asdict
from typing import Any, TypeVar

from tendon_wbc import shipped
from tendon_wbc.cli.program import INTERRUPTED, add_command, report, require, user_path
from tendon_wbc.errors import InputError
from tendon_wbc.files import read_yaml
from tendon_wbc_training.cli.robot import add_robot_options, load_robot

Number = TypeVar("Number", int, float)
SHIPPED_MOTIONS = ["walk", "squat", "dance"]
MOTIONS = "libraries, clip files or shipped clips"


def at_least(least: Number) -> Callable[[str], Number]:
    """An option's type. A whole number may be written as 8e7."""

    def number(text: str) -> Number:
        value = float(text)
        if not (math.isfinite(value) and least <= value < 2**53 and type(least)(value) == value):
            whole = "whole " if isinstance(least, int) else ""
            raise argparse.ArgumentTypeError(f"{text} is not a {whole}number of {least} or more")
        return type(least)(value)

    return number


def add_commands(commands: Any) -> None:
    parser = add_command(commands, "bench", "Time the training task against bare physics.", _bench)
    parser.add_argument("--motion", nargs="+", default=SHIPPED_MOTIONS, help=MOTIONS)
    parser.add_argument(
        "--recipe", default="cpu", help="cpu, cpu-ppo, gpu, paper or a YAML (default: cpu)"
    )
    parser.add_argument("--robots", type=at_least(2), help="in the batch, not the recipe's")
    parser.add_argument("--ticks", type=at_least(1), default=300, help="to time (default: 300)")
    _add_machine_options(parser)


def add_policy_commands(commands: Any) -> None:
    parser = add_command(commands, "train", "Train a tracking policy.", _train)
    parser.add_argument("--motion", nargs="+", action="extend", required=True, help=MOTIONS)
    parser.add_argument(
        "--split",
        choices=["train", "all"],
        default="train",
        help="which of a library's accepted clips to learn from (default: train)",
    )
    parser.add_argument("--out", type=user_path, required=True, help="the run's new folder")
    parser.add_argument(
        "--recipe",
        help="cpu, cpu-ppo, gpu, paper or a YAML (default: that of --from, or else cpu)",
    )
    parser.add_argument("--from", dest="parent", metavar="POLICY", help="fine-tune this policy")
    parser.add_argument("--resume", action="store_true", help="go on with the run in --out")
    parser.add_argument("--samples", type=at_least(1), help="the run's length, not the recipe's")
    parser.add_argument("--minutes", type=at_least(0.01), help="or its length in time")
    parser.add_argument("--seed", type=at_least(0), default=0)
    _add_machine_options(parser)


def _add_machine_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--backend",
        choices=["cpu", "warp"],
        default="cpu",
        help="the physics: MuJoCo on the CPU's threads, or MuJoCo Warp (default: cpu)",
    )
    parser.add_argument(
        "--device",
        choices=["cpu", "cuda"],
        help="where the task and the learner run (default: cpu; with Warp, cuda if it is usable)",
    )
    parser.add_argument("--threads", type=at_least(1), help="of each process (default: its share)")
    add_robot_options(parser, "x3")


def _device(arguments: argparse.Namespace) -> str:
    import torch

    if arguments.device or arguments.backend == "cpu":
        return arguments.device or "cpu"
    if torch.cuda.is_available():
        return "cuda"
    print("No GPU is usable, so MuJoCo Warp runs on the CPU, which is slow.", file=sys.stderr)
    return "cpu"


def _train(arguments: argparse.Namespace) -> int:
    require("torch", "onnxscript")
    from tendon_wbc.robot.kinematics import Kinematics
    from tendon_wbc.runtime.interrupt import stop_requests
    from tendon_wbc_training.tracking.learning.checkpoint import Length
    from tendon_wbc_training.tracking.learning.ranks import joined
    from tendon_wbc_training.tracking.learning.trainer import LATEST, Job, Trainer
    from tendon_wbc_training.tracking.physics.choice import backend
    from tendon_wbc_training.tracking.recipe import Recipe

    parent = None if arguments.parent is None else shipped.POLICIES.locate(arguments.parent)
    recipe = None
    if arguments.recipe or not (arguments.resume or parent):
        recipe = read_yaml(Recipe, shipped.RECIPES.locate(arguments.recipe or "cpu"))
    length = Length(samples=arguments.samples, seconds=arguments.minutes and 60 * arguments.minutes)
    job = Job(
        recipe=recipe,
        motions=[shipped.MOTIONS.locate(name) for name in arguments.motion],
        out=arguments.out,
        seed=arguments.seed,
        length=length if length != Length() else None,
        parent=parent,
        resume=arguments.resume,
        every_split=arguments.split == "all",
    )
    kinematics = Kinematics(load_robot(arguments))
    with joined(_device(arguments), arguments.threads) as ranks:
        physics = backend(arguments.backend, ranks.device, ranks.threads)
        trainer = Trainer(job, kinematics, physics, ranks)
        with stop_requests() as stop_asked:
            stage = trainer.run(stop_asked)
    finished = stage.share() >= 1.0
    if ranks.rank == 0:
        content = {"policy": str(job.out / LATEST), "finished": finished, "device": ranks.device}
        report(
            arguments,
            content | stage.model_dump(exclude={"recipe", "length"}),
            f"Wrote {content['policy']}, after {stage.samples:,} samples in "
            f"{stage.seconds / 60:.1f} minutes on {ranks.device}."
            + ("" if finished else "\nTo go on, give the same command with --resume."),
        )
    return 0 if finished else INTERRUPTED


def _bench(arguments: argparse.Namespace) -> None:
    import numpy as np

    from tendon_wbc.robot.kinematics import Kinematics
    from tendon_wbc_training.tracking.bench import measure
    from tendon_wbc_training.tracking.learning.ranks import joined
    from tendon_wbc_training.tracking.physics.choice import backend
    from tendon_wbc_training.tracking.recipe import MAX_ROBOTS, Recipe
    from tendon_wbc_training.tracking.task.environment import Environment
    from tendon_wbc_training.tracking.task.motions import Motions, MotionSources
    from tendon_wbc_training.tracking.task.task import TrackingTask

    recipe = read_yaml(Recipe, shipped.RECIPES.locate(arguments.recipe))
    count = arguments.robots or recipe.learning.robots
    if count > MAX_ROBOTS:
        raise InputError(f"--robots {count}: must be {MAX_ROBOTS} at most")
    robot = load_robot(arguments)
    paths = [shipped.MOTIONS.locate(name) for name in arguments.motion]
    sources = MotionSources(paths, Kinematics(robot))
    with joined(_device(arguments), arguments.threads) as ranks:
        physics = backend(arguments.backend, ranks.device, ranks.threads)
        task = TrackingTask(recipe, robot, ranks.device)
        motions = Motions(sources, recipe.augmentation, 0, ranks.device)
        env = Environment(task, motions, physics, np.random.default_rng(0), count)
        speeds = measure(env, physics, arguments.ticks)
    report(
        arguments,
        asdict(speeds) | {"robots": count, "threads": ranks.threads, "device": ranks.device},
        f"{count} robots on {ranks.device}, {ranks.threads} threads: the task makes "
        f"{speeds.env_steps_per_s:,.0f} control steps a second, {speeds.ratio:.0%} of bare "
        f"physics' {speeds.bare_physics_steps_per_s:,.0f}.",
    )
