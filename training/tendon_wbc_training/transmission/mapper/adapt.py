"""Puts a trained mapper's network around another calibration, with no training."""

import shutil
from pathlib import Path

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.files import atomic_create
from tendon_wbc.inference import model
from tendon_wbc.inference.manifest import MapperManifest
from tendon_wbc.robot.calibration import Calibration, is_same_gearing
from tendon_wbc_training.transmission.mapper.network import (
    FEATURES,
    HISTORY,
    affine_maps,
    current_per_torque_of,
)


def adapt_mapper(source: Path, calibration: Calibration, out: Path) -> None:
    """Write a mapper folder that has the network of `source`, and this calibration.

    The network sees only errors and deflections, which the host works out with the calibration. So
    new affine maps are all that another unit needs, and a converted network stays valid.
    """
    mapper = model.load(MapperManifest, source)
    manifest, count = mapper.manifest, len(calibration.robot.joints)
    calibration.robot.match(manifest.robot, list(manifest.joints), source)
    if manifest.objective != "rigid-equivalent":
        raise InputError(
            f"{source}: has the paper's objective, which cannot be adapted; fit a new mapper"
        )
    mapper.require_shape(HISTORY * FEATURES * count, count)

    robot = calibration.robot.in_order(list(manifest.joints), source)
    old = Calibration.from_schema(manifest.calibration, robot, source)
    new = Calibration.from_schema(calibration.to_schema(), robot, "the calibration")
    # The network's corrections are sized for the ratios that it was trained with.
    if (differs := ~is_same_gearing(new.ratio, old.ratio)).any():
        raise InputError(
            f"{source}: was trained for another gear ratio at {robot.joints[differs.argmax()]}, "
            "so it cannot be adapted; fit a new mapper"
        )
    kp, kd = np.array([[gains.kp, gains.kd] for gains in manifest.joints.values()]).T
    current_per_torque = current_per_torque_of(mapper.arrays["feature_matrix"], old, kp)
    changes = {
        "calibration": calibration.to_schema(),
        "provenance": {"adapted_from_sha256": model.folder_sha256(source)},
    }
    with atomic_create(out) as folder:
        folder.mkdir()
        for name in (model.NETWORK, model.CONVERTED):
            if (source / name).is_file():
                shutil.copyfile(source / name, folder / name)
        arrays = affine_maps(new, kp, kd, current_per_torque)
        model.finish_folder(folder, manifest.model_copy(update=changes), arrays)
