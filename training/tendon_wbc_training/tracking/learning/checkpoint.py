"""`checkpoint.pt`: everything needed to resume a training run, or to fine-tune from it."""

import io
import math
import pickle
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import torch
from pydantic import Field
from torch.utils import _pytree as pytree

from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.files import MAX_ARRAY_BYTES, Schema, atomic_replace, parse, require_size
from tendon_wbc.inference.manifest import PolicyJoint
from tendon_wbc.robot.description import Robot
from tendon_wbc_training.tracking.recipe import Recipe

CHECKPOINT = "checkpoint.pt"


class Length(Schema):
    """The limits of a training run, which ends at whichever it reaches first."""

    samples: int | None = None
    seconds: float | None = None


class Stage(Schema):
    """The settings and the progress of one training run. A fine-tuned policy has several."""

    recipe: Recipe
    length: Length
    seed: int
    motions_sha256: str
    processes: int
    samples: int = 0
    seconds: float = 0.0

    def fraction_done(self) -> float:
        """Return the completed fraction of the run, from 0 to 1."""
        by_samples = self.samples / (self.length.samples or math.inf)
        return min(max(by_samples, self.seconds / (self.length.seconds or math.inf)), 1.0)


class TrainingRecord(Schema):
    """A policy's training history. `curve` has a row for every few iterations of every stage."""

    format: Literal[1]
    robot: str
    joints: dict[str, PolicyJoint]
    stages: list[Stage] = Field(min_length=1)
    curve: list[dict[str, float]]


@dataclass(frozen=True)
class Checkpoint:
    """The saved state of a training run.

    `learner` holds the networks and, in a run's own checkpoint, the optimisers. `samplers` has one
    state per rank. In the file, the state of either learner is under the key `ppo`.
    """

    record: TrainingRecord
    learner: dict[str, Any]
    samplers: list[dict[str, Any]]

    def save(self, path: Path) -> None:
        """Write the checkpoint with its tensors on the CPU, so that it loads on any device."""
        samplers = [{k: torch.as_tensor(v) for k, v in state.items()} for state in self.samplers]
        learner = pytree.tree_map_only(torch.Tensor, torch.Tensor.cpu, self.learner)
        content = {"record": self.record.model_dump(), "ppo": learner, "samplers": samplers}
        # torch would report a full disk as a failed assertion, so it writes to memory.
        buffer = io.BytesIO()
        torch.save(content, buffer)
        with atomic_replace(path) as scratch:
            scratch.write_bytes(buffer.getbuffer())

    @classmethod
    def load(cls, folder: Path) -> "Checkpoint":
        """Read a folder's checkpoint. Only tensors and plain values load, so no code can run."""
        path = folder / CHECKPOINT
        if not path.is_file():
            raise InputError(
                f"{folder}: has no {CHECKPOINT}; `tendon-train policy train` writes it"
            )
        require_size(path, path.stat().st_size, MAX_ARRAY_BYTES)
        with reporting_damage(folder):
            _require_checksums(path)
            content = torch.load(path, map_location="cpu", weights_only=True)
            samplers = [{k: v.numpy() for k, v in state.items()} for state in content["samplers"]]
            return cls(parse(TrainingRecord, content["record"], path), content["ppo"], samplers)

    def require_compatible(self, recipe: Recipe, robot: Robot, source: Path) -> None:
        """Refuse a recipe or a robot that changes the actor's layers, inputs or outputs."""
        record, trained_by = self.record, self.record.stages[-1].recipe
        robot.match(record.robot, list(record.joints), source)
        if list(record.joints.items()) != list(trained_by.manifest(robot, {}).joints.items()):
            raise MismatchError(
                f"{source}: was trained with another order, gain, scale or limit of the joints "
                f"than {robot.name} has now"
            )
        before, now = _actor_settings(trained_by), _actor_settings(recipe)
        if changed := [name for name in now if now[name] != before[name]]:
            raise MismatchError(f"{source}: the recipe differs from its own in {changed[0]}")

    def shares_only_the_actor(self, recipe: Recipe) -> bool:
        """Return whether the recipe has another learner, critic or world model than was saved."""
        return _critic_and_model_settings(
            self.record.stages[-1].recipe
        ) != _critic_and_model_settings(recipe)


@contextmanager
def reporting_damage(folder: Path) -> Iterator[None]:
    """Report any error from using a checkpoint's content as an `InputError` for a damaged file."""
    try:
        yield
    except (
        pickle.UnpicklingError,
        zipfile.BadZipFile,
        zlib.error,
        AttributeError,
        RuntimeError,
        EOFError,
        LookupError,
        TypeError,
        ValueError,
        OSError,
    ):
        raise InputError(
            f"{folder / CHECKPOINT}: is damaged, or is not a training checkpoint"
        ) from None


def _require_checksums(path: Path) -> None:
    """Refuse a checkpoint whose bytes do not match its own CRCs, which torch does not check."""
    with zipfile.ZipFile(path) as archive:
        require_size(path, sum(item.file_size for item in archive.filelist), MAX_ARRAY_BYTES)
        if member := archive.testzip():
            raise InputError(f"{path}: is damaged: the checksum of {member} is wrong")


def _actor_settings(recipe: Recipe) -> dict[str, object]:
    return {
        "actor.layers": recipe.actor.layers,
        "actor.observation": recipe.actor.observation,
        "mirrored": recipe.learning.mirrored,
        "activation": recipe.learning.activation,
        "normaliser_floor": recipe.learning.normaliser_floor,
    }


def _critic_and_model_settings(recipe: Recipe) -> tuple[object, ...]:
    model = recipe.world_model
    return recipe.critic, model and (model.model_width, model.model_layers)
