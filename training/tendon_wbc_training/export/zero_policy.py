"""The policy with no residual: the paper's observation in, zeros out. It cannot balance."""

from pathlib import Path

import numpy as np
import onnx
import onnx.parser

from tendon_wbc.control.observation import PAPER_TERMS, width
from tendon_wbc.control.policy import action_scale
from tendon_wbc.files import created
from tendon_wbc.inference import model
from tendon_wbc.inference.manifest import Action, Observation, PolicyJoint, PolicyManifest, Term
from tendon_wbc.robot.description import Robot

HISTORY = 5
KAPPA = 0.25
SOFT_LIMIT_SHARE = 0.95


def write_zero_policy(robot: Robot, out: Path, motion: str | None) -> None:
    inputs = HISTORY * sum(width(name, robot) for name in PAPER_TERMS)
    outputs = len(robot.joints)
    network = onnx.parser.parse_model(
        f"""<ir_version: 8, opset_import: ["": 17]>
        zero (float[1, {inputs}] observation) => (float[1, {outputs}] action) {{
            action = MatMul(observation, weights)
        }}"""
    )
    weights = np.zeros((inputs, outputs), dtype=np.float32)
    network.graph.initializer.append(onnx.numpy_helper.from_array(weights, "weights"))

    middle = robot.limits.mean(axis=0)
    soft = middle + SOFT_LIMIT_SHARE * (robot.limits - middle)
    scale = action_scale(KAPPA, robot.torque, robot.kp)
    manifest = PolicyManifest(
        format=1,
        kind="policy",
        robot=robot.name,
        balances=False,
        motion=motion,
        observation=Observation(terms=[Term(name=name, history=HISTORY) for name in PAPER_TERMS]),
        action=Action(form="residual", clip=1.0),
        joints={
            name: PolicyJoint(
                kp=robot.kp[j],
                kd=robot.kd[j],
                default=robot.default_pos[j],
                scale=scale[j],
                limits=(soft[0, j], soft[1, j]),
            )
            for j, name in enumerate(robot.joints)
        },
        provenance={"trained": False},
    )
    with created(out) as folder:
        folder.mkdir()
        onnx.save(network, folder / model.NETWORK)
        unchanged = {"observation_mean": np.zeros(inputs), "observation_std": np.ones(inputs)}
        model.complete(folder, manifest, unchanged)
