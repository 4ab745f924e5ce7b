"""Writes a trained actor as a policy folder, with all that is needed to train it further.

Running the policy needs none of these three files:

    checkpoint.pt  tensors and plain values: `record` has the robot, the joints, the curve, and
                   each stage's recipe, seed, motions' hash and samples; `ppo` has either learner's
                   networks and normalisers
    recipe.yaml    the last stage's recipe, in full
    curve.csv      reward, falls, joint error and sampling entropies against samples and minutes,
                   under training's noise

A stage is one run of training or fine-tuning. The manifest's `provenance` lists them too.
"""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

from rsl_rl.models import MLPModel

from tendon_wbc import shipped
from tendon_wbc.files import atomic_create, write_yaml
from tendon_wbc.inference import model
from tendon_wbc.robot.description import Robot
from tendon_wbc_training.export.network import export_network
from tendon_wbc_training.tracking.learning.checkpoint import CHECKPOINT, Checkpoint
from tendon_wbc_training.tracking.learning.networks import exportable_layers

RECIPE, CURVE, MOTION = "recipe.yaml", "curve.csv", "motion.npz"


def default_motion(source: Path) -> str | bytes | None:
    """Return the default motion of a policy that was trained on this source.

    That is a shipped clip's name, or any other clip's bytes. A folder of clips gives None.
    """
    if source in shipped.MOTIONS.entries().values():
        return source.stem
    return source.read_bytes() if source.is_file() else None


def write_policy(
    out: Path, robot: Robot, actor: MLPModel, checkpoint: Checkpoint, motion: str | bytes | None
) -> None:
    """Write the network, its manifest, the checkpoint, the recipe and the learning curve."""
    record = checkpoint.record
    recipe = record.stages[-1].recipe
    stages = [stage.model_dump(exclude={"recipe", "length"}) for stage in record.stages]
    normaliser = actor.obs_normalizer
    arrays = {
        "observation_mean": normaliser.mean.cpu().numpy(),
        "observation_std": (normaliser.std + normaliser.eps).cpu().numpy(),
    }
    with atomic_create(out) as folder:
        folder.mkdir()
        if isinstance(motion, bytes):
            (folder / MOTION).write_bytes(motion)
            motion = MOTION
        manifest = recipe.manifest(robot, {"stages": stages}).model_copy(update={"motion": motion})
        export_network(exportable_layers(actor), actor.obs_dim, folder / model.NETWORK)
        model.finish_folder(folder, manifest, arrays)
        checkpoint.save(folder / CHECKPOINT)
        write_yaml(recipe.model_dump(mode="json", exclude_none=True), folder / RECIPE)
        _write_curve(folder / CURVE, record.curve)


def _write_curve(path: Path, curve: Sequence[Mapping[str, float]]) -> None:
    columns = list(dict.fromkeys(name for row in curve for name in row))
    with path.open("w", newline="") as stream:
        writer = csv.DictWriter(stream, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows({name: f"{value:.12g}" for name, value in row.items()} for row in curve)
