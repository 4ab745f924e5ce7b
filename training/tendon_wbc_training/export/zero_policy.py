"""A policy that takes the paper's observation and outputs a zero residual. It cannot balance."""

from pathlib import Path

import numpy as np
import onnx
import onnx.parser

from tendon_wbc import shipped
from tendon_wbc.files import atomic_create, read_yaml
from tendon_wbc.inference import model
from tendon_wbc.robot.description import Robot
from tendon_wbc_training.export.observation import identity_normaliser, observation_size
from tendon_wbc_training.tracking.recipe import Recipe


def write_zero_policy(robot: Robot, out: Path, motion: str | None) -> None:
    """Write the zero policy to the new folder `out`. `motion` is the clip it plays by default."""
    manifest = read_yaml(Recipe, shipped.RECIPES.locate("paper")).manifest(robot, {"stages": []})
    manifest = manifest.model_copy(update={"balances": False, "motion": motion})
    inputs = observation_size(manifest.observation, robot)
    outputs = len(robot.joints)
    network = onnx.parser.parse_model(
        f"""<ir_version: 8, opset_import: ["": 17]>
        zero (float[1, {inputs}] observation) => (float[1, {outputs}] action) {{
            action = MatMul(observation, weights)
        }}"""
    )
    weights = np.zeros((inputs, outputs), dtype=np.float32)
    network.graph.initializer.append(onnx.numpy_helper.from_array(weights, "weights"))

    with atomic_create(out) as folder:
        folder.mkdir()
        onnx.save(network, folder / model.NETWORK)
        model.finish_folder(folder, manifest, identity_normaliser(inputs))
