"""Trains a policy from scratch, fine-tunes another, or resumes a run from its checkpoint."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from tendon_wbc.errors import InputError
from tendon_wbc.files import atomic_replace, require_new
from tendon_wbc.inference.model import MANIFEST
from tendon_wbc.locks import claim
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc_training.export.trained import default_motion, write_policy
from tendon_wbc_training.tracking.learning.checkpoint import (
    CHECKPOINT,
    Checkpoint,
    Length,
    Stage,
    TrainingRecord,
    reporting_damage,
)
from tendon_wbc_training.tracking.learning.learner import Learner
from tendon_wbc_training.tracking.learning.ppo import PpoLearner
from tendon_wbc_training.tracking.learning.progress import Progress
from tendon_wbc_training.tracking.learning.ranks import Ranks
from tendon_wbc_training.tracking.learning.world_model.learner import WorldModelLearner
from tendon_wbc_training.tracking.physics.batch import Backend
from tendon_wbc_training.tracking.recipe import Ppo, Recipe
from tendon_wbc_training.tracking.task.environment import Environment
from tendon_wbc_training.tracking.task.motions import Motions, MotionSources
from tendon_wbc_training.tracking.task.task import TrackingTask

LATEST, SNAPSHOTS = "policy", "snapshots"
CHECKPOINT_EVERY_S, SNAPSHOT_EVERY_S = 60.0, 600.0
clock = time.monotonic
"""What a run's length is measured by."""


@dataclass(frozen=True)
class Job:
    """What to train, on which motions, and where to write it.

    If `length` is None, a new run takes its length from the recipe, and a resumed run keeps the
    length that it had. If `recipe` is None, the recipe comes from the checkpoint that the run
    starts from. `parent` is the run or the policy to fine-tune. With `every_split`, all of a
    library's splits are trained on, not only the train split.
    """

    recipe: Recipe | None
    motions: list[Path]
    out: Path
    seed: int = 0
    length: Length | None = None
    parent: Path | None = None
    resume: bool = False
    every_split: bool = False


class Trainer:
    """Runs a `Job`. The constructor refuses inputs that do not fit, before anything is written."""

    def __init__(self, job: Job, kinematics: Kinematics, backend: Backend, ranks: Ranks) -> None:
        self._job, self._robot, self._ranks = job, kinematics.robot, ranks
        if not job.resume:
            require_new(job.out)
        elif (job.out / MANIFEST).exists():
            raise InputError(f"{job.out}: is a policy, not a run; begin a new run --from it")
        source = job.out if job.resume else job.parent
        checkpoint = Checkpoint.load(source) if source else None
        recipe = job.recipe or (checkpoint.record.stages[-1].recipe if checkpoint else None)
        assert recipe
        if recipe.learning.robots % ranks.count:
            raise InputError(
                f"{ranks.count} processes cannot share {recipe.learning.robots} robots"
            )
        sources = MotionSources(job.motions, kinematics, ranks.rank, ranks.count, job.every_split)
        self._stage = Stage(
            recipe=recipe,
            length=job.length or Length(samples=recipe.learning.samples),
            seed=job.seed,
            motions_sha256=sources.sha256,
            processes=ranks.count,
        )
        self._motion = default_motion(job.motions[0])
        self._earlier_stages: list[Stage] = []
        if source and checkpoint:
            checkpoint.require_compatible(recipe, self._robot, source)
            self._earlier_stages = list(checkpoint.record.stages)
            if job.resume:
                self._stage = _resumed_stage(self._earlier_stages.pop(), self._stage, job)
        self._curve = list(checkpoint.record.curve) if checkpoint else []

        seeds = np.random.SeedSequence([job.seed, ranks.rank, self._total_samples()])
        torch.manual_seed(int(seeds.generate_state(1)[0]))
        rng, count = np.random.default_rng(seeds), recipe.learning.robots // ranks.count
        task = TrackingTask(recipe, self._robot, ranks.device)
        motions = Motions(sources, recipe.augmentation, job.seed, ranks.device)
        scale = recipe.schedule.randomisation_scale(self._total_samples())
        env = Environment(task, motions, backend, rng, count, scale)
        self.learner = make_learner(env, ranks, rng)
        if source and checkpoint:
            with reporting_damage(source):
                self.learner.load(
                    checkpoint.learner, job.resume, checkpoint.shares_only_the_actor(recipe)
                )
                if job.resume:
                    env.sampler.restore(checkpoint.samplers[ranks.rank])

    @property
    def is_finished(self) -> bool:
        """Whether the run has reached its length, so that `run` would train nothing."""
        return self._stage.fraction_done() >= 1.0

    def run(self, stop_asked: Callable[[], bool] = lambda: False) -> Stage:
        """Train until the end or a stop, and return the stage. `out/policy` is its last policy."""
        out, is_first_rank = self._job.out, self._ranks.rank == 0
        # Wait until every rank has checked that the folder is new, before the first creates it.
        self._ranks.gather(None)
        with _locked_folder(out) if is_first_rank else nullcontext():
            self._save(snapshot=False)
            with Progress(
                out, self._curve, self._total_samples(), self._stage.fraction_done(), self._ranks
            ) as progress:
                self._train(progress, stop_asked)
            self._save(snapshot=True)
        return self._stage

    def _train(self, progress: Progress, stop_asked: Callable[[], bool]) -> None:
        stop, learning = False, self._stage.recipe.learning
        earlier_seconds = sum(stage.seconds for stage in self._earlier_stages)
        while not (self.is_finished or stop):
            began, seconds_before = clock(), self._stage.seconds
            figures = self.learner.iterate(self._total_samples(), self._stage.fraction_done())
            timing = {"seconds": clock() - began, "stop": float(stop_asked())}
            # Averaging gives all ranks the same time, and stops them all if any was asked to stop.
            figures = self._ranks.mean(figures | timing)
            stop, seconds = figures.pop("stop") > 0.0, seconds_before + figures.pop("seconds")
            done = {
                "samples": self._stage.samples + learning.robots * learning.rollout,
                "seconds": seconds,
            }
            self._stage = self._stage.model_copy(update=done)
            figures["minutes"] = (earlier_seconds + seconds) / 60.0
            progress.add(figures, self._total_samples(), self._stage.fraction_done())
            if seconds // CHECKPOINT_EVERY_S > seconds_before // CHECKPOINT_EVERY_S:
                self._save(seconds // SNAPSHOT_EVERY_S > seconds_before // SNAPSHOT_EVERY_S)

    def _total_samples(self) -> int:
        """The samples that the policy has learned from, in all its stages."""
        return sum(stage.samples for stage in [*self._earlier_stages, self._stage])

    def _save(self, snapshot: bool) -> None:
        job, robot, learner = self._job, self._robot, self.learner
        samplers = self._ranks.gather(learner.env.sampler.state())
        if self._ranks.rank != 0:
            return
        record = TrainingRecord(
            format=1,
            robot=robot.name,
            joints=self._stage.recipe.manifest(robot, {}).joints,
            stages=[*self._earlier_stages, self._stage],
            curve=self._curve,
        )
        checkpoint = Checkpoint(record, learner.weights() | learner.optimisers(), samplers)
        checkpoint.save(job.out / CHECKPOINT)
        if not snapshot:
            return
        name = Path(SNAPSHOTS, f"{self._total_samples():012d}")
        if not (job.out / name).exists():
            weights_only = replace(checkpoint, learner=learner.weights(), samplers=[])
            with torch.random.fork_rng([]):  # Exporting must not use the run's random numbers.
                write_policy(job.out / name, robot, learner.policy, weights_only, self._motion)
        latest = job.out / LATEST
        # Copying a run can turn this symbolic link into a real folder, which is then moved aside.
        if latest.is_dir() and not latest.is_symlink():
            latest.rename(job.out / f"{name}-before")
        with atomic_replace(latest) as link:
            link.unlink(missing_ok=True)
            link.symlink_to(name)


def make_learner(env: Environment, ranks: Ranks, rng: np.random.Generator) -> Learner:
    """Return the learner that the environment's recipe names, with new networks."""
    settings = env.task.recipe.learning
    if isinstance(settings, Ppo):
        return PpoLearner(env, settings, ranks)
    return WorldModelLearner(env, settings, ranks, rng)


@contextmanager
def _locked_folder(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    handle = os.open(folder, os.O_RDONLY)
    try:
        claim(handle, f"{folder}: another run is writing to it")
        yield
    finally:
        os.close(handle)


def _resumed_stage(stored: Stage, requested: Stage, job: Job) -> Stage:
    """Return the stored stage with the job's length. Any other change is refused."""
    differences = {
        "recipe": stored.recipe != requested.recipe,
        "set of motions": stored.motions_sha256 != requested.motions_sha256,
        "seed": stored.seed != requested.seed,
        "number of processes": stored.processes != requested.processes,
    }
    if changed := [what for what, differs in differences.items() if differs]:
        raise InputError(
            f"{job.out}: was begun with another {changed[0]}; "
            f"resume with the same, or begin a new run with --from {job.out}"
        )
    return stored.model_copy(update={"length": job.length or stored.length})
