"""The command `tendon-train policy train`."""

import argparse
from typing import TYPE_CHECKING

from tendon_wbc import shipped
from tendon_wbc.cli.program import (
    INTERRUPTED,
    RESUME_HINT,
    Subcommands,
    add_command,
    report,
    require_modules,
    user_path,
)
from tendon_wbc.files import read_yaml
from tendon_wbc_training.cli.options import (
    MOTIONS_HELP,
    RECIPE_HELP,
    add_machine_options,
    add_robot_options,
    at_least,
    choose_device,
    load_robot,
)

if TYPE_CHECKING:
    from tendon_wbc_training.tracking.learning.trainer import Job


def add_commands(commands: Subcommands) -> None:
    parser = add_command(
        commands,
        "train",
        "Train a tracking policy.",
        _train,
        example="tendon-train policy train --motion walk work/library --minutes 10 --out work/x3",
    )
    parser.add_argument("--motion", nargs="+", action="extend", required=True, help=MOTIONS_HELP)
    parser.add_argument(
        "--split",
        choices=["train", "all"],
        default="train",
        help="which of a library's accepted clips to learn from (default: train)",
    )
    parser.add_argument("--out", type=user_path, required=True, help="the run's new folder")
    parser.add_argument("--recipe", help=f"{RECIPE_HELP} (default: that of --from, or else cpu)")
    parser.add_argument("--from", dest="parent", metavar="POLICY", help="fine-tune this policy")
    parser.add_argument("--resume", action="store_true", help="go on with the run in --out")
    parser.add_argument(
        "--samples",
        type=at_least(1),
        help="train for this many samples, such as 8e7 (default: the recipe's length)",
    )
    parser.add_argument(
        "--minutes",
        type=at_least(0.01),
        help="train for this many minutes (default: the recipe's length)",
    )
    parser.add_argument(
        "--seed",
        type=at_least(0),
        default=0,
        help="seeds the networks and the task's random draws (default: 0)",
    )
    add_machine_options(parser)
    add_robot_options(parser, "x3")


def _train(arguments: argparse.Namespace) -> int:
    require_modules("torch", "onnxscript")
    from tendon_wbc.robot.kinematics import Kinematics
    from tendon_wbc.runtime.interrupt import stop_requests
    from tendon_wbc_training.tracking.learning.ranks import join_ranks
    from tendon_wbc_training.tracking.learning.trainer import LATEST, Trainer
    from tendon_wbc_training.tracking.physics.choice import backend

    job = _job_from(arguments)
    kinematics = Kinematics(load_robot(arguments))
    with join_ranks(choose_device(arguments), arguments.threads) as ranks:
        physics = backend(arguments.backend, ranks.device, ranks.threads)
        trainer = Trainer(job, kinematics, physics, ranks)
        was_finished = trainer.is_finished
        with stop_requests() as interrupted:
            stage = trainer.run(interrupted)
    finished = trainer.is_finished
    if ranks.rank == 0:
        content = {"policy": str(job.out / LATEST), "finished": finished, "device": ranks.device}
        message = (
            f"Wrote {content['policy']}, after {stage.samples:,} samples in "
            f"{stage.seconds / 60:.1f} minutes on {ranks.device}."
        )
        if was_finished:
            message += "\nThis run had finished already. To train on, raise --minutes or --samples."
        elif not finished:
            message += f"\n{RESUME_HINT}"
        report(arguments, content | stage.model_dump(exclude={"recipe", "length"}), message)
    return 0 if finished else INTERRUPTED


def _job_from(arguments: argparse.Namespace) -> "Job":
    """Return the job that the options describe. A resumed or fine-tuned one may keep its recipe."""
    from tendon_wbc_training.tracking.learning.checkpoint import Length
    from tendon_wbc_training.tracking.learning.trainer import Job
    from tendon_wbc_training.tracking.recipe import Recipe

    parent = None if arguments.parent is None else shipped.POLICIES.locate(arguments.parent)
    recipe = None
    if arguments.recipe or not (arguments.resume or parent):
        recipe = read_yaml(Recipe, shipped.RECIPES.locate(arguments.recipe or "cpu"))
    length = None
    if arguments.samples or arguments.minutes:
        seconds = 60 * arguments.minutes if arguments.minutes else None
        length = Length(samples=arguments.samples, seconds=seconds)
    return Job(
        recipe=recipe,
        motions=[shipped.MOTIONS.locate(name) for name in arguments.motion],
        out=arguments.out,
        seed=arguments.seed,
        length=length,
        parent=parent,
        resume=arguments.resume,
        every_split=arguments.split == "all",
    )
