"""A trained actor as a policy folder, with what it takes to train on from it."""

import csv
from pathlib import Path

from rsl_rl.models import MLPModel

from tendon_wbc import shipped
from tendon_wbc.files import created, write_yaml
from tendon_wbc.inference import model
from tendon_wbc.robot.description import Robot
from tendon_wbc_training.export.network import export_network
from tendon_wbc_training.tracking.learning.checkpoint import CHECKPOINT, Checkpoint
from tendon_wbc_training.tracking.learning.networks import plain

RECIPE, CURVE, MOTION = "recipe.yaml", "curve.csv", "motion.npz"


def own_motion(source: Path) -> str | bytes | None:
    """What a policy trained on this plays by default: a shipped clip's name, or a clip's bytes."""
    if source in shipped.MOTIONS.entries().values():
        return source.stem
    return source.read_bytes() if source.is_file() else None


def write_policy(
    out: Path, robot: Robot, actor: MLPModel, checkpoint: Checkpoint, motion: str | bytes | None
) -> None:
    record = checkpoint.record
    recipe = record.stages[-1].recipe
    stages = [stage.model_dump(exclude={"recipe", "length"}) for stage in record.stages]
    normaliser = actor.obs_normalizer
    arrays = {
        "observation_mean": normaliser.mean.cpu().numpy(),
        "observation_std": (normaliser.std + normaliser.eps).cpu().numpy(),
    }
    with created(out) as folder:
        folder.mkdir()
        if isinstance(motion, bytes):
            (folder / MOTION).write_bytes(motion)
            motion = MOTION
        manifest = recipe.manifest(robot, {"stages": stages}).model_copy(update={"motion": motion})
        export_network(plain(actor), actor.obs_dim, folder / model.NETWORK)
        model.complete(folder, manifest, arrays)
        checkpoint.save(folder / CHECKPOINT)
        write_yaml(recipe.model_dump(mode="json", exclude_none=True), folder / RECIPE)
        with (folder / CURVE).open("w", newline="") as stream:
            columns = list(dict.fromkeys(name for row in record.curve for name in row))
            table = csv.DictWriter(stream, columns, lineterminator="\n")
            table.writeheader()
            table.writerows({k: f"{v:.12g}" for k, v in row.items()} for row in record.curve)
