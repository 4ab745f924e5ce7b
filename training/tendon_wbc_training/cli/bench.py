"""The command `tendon-train bench`."""

import argparse
from dataclasses import asdict

from tendon_wbc import shipped
from tendon_wbc.cli.options import require_range
from tendon_wbc.cli.program import Subcommands, add_command, report
from tendon_wbc.files import read_yaml
from tendon_wbc_training.cli.options import (
    DEFAULT_MOTIONS,
    DEFAULT_MOTIONS_HELP,
    RECIPE_HELP,
    add_machine_options,
    add_robot_options,
    at_least,
    choose_device,
    load_robot,
)


def add_commands(commands: Subcommands) -> None:
    parser = add_command(
        commands,
        "bench",
        "Time the training task against bare physics.",
        _bench,
        example="tendon-train bench --recipe gpu --backend warp --robots 4096",
    )
    parser.add_argument("--motion", nargs="+", default=DEFAULT_MOTIONS, help=DEFAULT_MOTIONS_HELP)
    parser.add_argument("--recipe", default="cpu", help=f"{RECIPE_HELP} (default: cpu)")
    parser.add_argument(
        "--robots",
        type=at_least(2),
        help="how many robots are simulated at once (default: the recipe's)",
    )
    parser.add_argument(
        "--ticks",
        type=at_least(1),
        default=300,
        help="how many control ticks to time (default: 300)",
    )
    add_machine_options(parser)
    add_robot_options(parser, "x3")


def _bench(arguments: argparse.Namespace) -> None:
    import numpy as np

    from tendon_wbc.robot.kinematics import Kinematics
    from tendon_wbc_training.tracking.bench import measure
    from tendon_wbc_training.tracking.learning.ranks import join_ranks
    from tendon_wbc_training.tracking.physics.choice import backend
    from tendon_wbc_training.tracking.recipe import MAX_ROBOTS, Recipe
    from tendon_wbc_training.tracking.task.environment import Environment
    from tendon_wbc_training.tracking.task.motions import Motions, MotionSources
    from tendon_wbc_training.tracking.task.task import TrackingTask

    recipe = read_yaml(Recipe, shipped.RECIPES.locate(arguments.recipe))
    robot_count = arguments.robots or recipe.learning.robots
    require_range("--robots", robot_count, 2, MAX_ROBOTS)
    robot = load_robot(arguments)
    paths = [shipped.MOTIONS.locate(name) for name in arguments.motion]
    sources = MotionSources(paths, Kinematics(robot))
    with join_ranks(choose_device(arguments), arguments.threads) as ranks:
        physics = backend(arguments.backend, ranks.device, ranks.threads)
        task = TrackingTask(recipe, robot, ranks.device)
        motions = Motions(sources, recipe.augmentation, 0, ranks.device)
        env = Environment(task, motions, physics, np.random.default_rng(0), robot_count)
        speeds = measure(env, physics, arguments.ticks)
    report(
        arguments,
        asdict(speeds) | {"robots": robot_count, "threads": ranks.threads, "device": ranks.device},
        f"{robot_count} robots on {ranks.device}, {ranks.threads} threads: the task makes "
        f"{speeds.env_steps_per_s:,.0f} control steps a second, {speeds.ratio:.0%} of bare "
        f"physics' {speeds.bare_physics_steps_per_s:,.0f}.",
    )
