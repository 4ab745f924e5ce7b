"""Completion of a validation library against CPU minutes of training, from random weights.

Each `--arm NAME=RECIPE` is trained for the same time on one thread, and its snapshots are judged by
`policy eval`. Arms that `--out` already holds are kept, so separate commands can add them.
"""

import argparse
import json
import subprocess
import time
from pathlib import Path

from matplotlib.figure import Figure

from tendon_wbc import shipped
from tendon_wbc.files import read_yaml
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc_training.tracking.learning import trainer
from tendon_wbc_training.tracking.learning.checkpoint import Checkpoint, Length
from tendon_wbc_training.tracking.learning.ranks import join_ranks
from tendon_wbc_training.tracking.physics.choice import backend
from tendon_wbc_training.tracking.recipe import Recipe


def train(recipe_name, motions, out, minutes, snapshots):
    """The run's clock is the process's CPU time, so other work on the machine changes nothing."""
    trainer.clock = time.process_time
    trainer.CHECKPOINT_EVERY_S = trainer.SNAPSHOT_EVERY_S = 60.0 * minutes / snapshots
    recipe = read_yaml(Recipe, shipped.RECIPES.locate(recipe_name))
    paths = [shipped.MOTIONS.locate(name) for name in motions]
    job = trainer.Job(recipe, paths, out, length=Length(seconds=60.0 * minutes))
    kinematics = Kinematics(Robot.load(shipped.ROBOTS.locate("x3")))
    with join_ranks("cpu", 1) as ranks:
        trainer.Trainer(job, kinematics, backend("cpu", "cpu", 1), ranks).run()


def judge(policy, validation):
    options = ["--split", "all", "--start", "first-state", "--jobs", "1", "--json"]
    words = ["tendon-train", "policy", "eval", "--policy", policy, "--motion", validation, *options]
    result = json.loads(subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout)
    record = Checkpoint.load(policy).record
    figures = {name: result[name] for name in ("completion", "joint_mae", "falls_per_minute")}
    entropies = {name: value for name, value in record.curve[-1].items() if "entropy" in name}
    return {"minutes": record.stages[-1].seconds / 60.0} | figures | entropies


def plot(curves, path):
    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, points in curves.items():
        completion = [100.0 * point["completion"] for point in points]
        axes.plot([point["minutes"] for point in points], completion, "o-", label=name)
    axes.set(xlabel="CPU minutes of training", ylabel="Validation clips completed, %")
    axes.set(xlim=0, ylim=(0, 100))
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, metadata={"Date": None})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arm", action="append", default=[], metavar="NAME=RECIPE")
    parser.add_argument("--motion", nargs="+", required=True)
    parser.add_argument("--validation", required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--minutes", type=float, default=10.0)
    parser.add_argument("--snapshots", type=int, default=4)
    arguments = parser.parse_args()
    for arm in arguments.arm:
        name, _, recipe = arm.partition("=")
        run = arguments.out / name
        train(recipe, arguments.motion, run, arguments.minutes, arguments.snapshots)
        points = [judge(path, arguments.validation) for path in sorted(run.glob("snapshots/*"))]
        (arguments.out / f"{name}.json").write_text(json.dumps(points))
    curves = {p.stem: json.loads(p.read_text()) for p in sorted(arguments.out.glob("*.json"))}
    plot(curves, arguments.out / "learners.svg")
    print(json.dumps(curves, indent=1))


if __name__ == "__main__":
    main()
