"""Writes a policy that costs what the paper's actor does, and still walks, squats and dances.

    python test/benchmarks/paper_size.py FOLDER

It has the paper's layers, [1024, 1024, 512, 256], and as many inputs. The shipped X3 policy sits in
a corner of them. The other units have random weights, and none on the output.
"""

import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from tendon_wbc import shipped
from tendon_wbc.inference import model
from tendon_wbc.inference.manifest import ObservationTerm, PolicyManifest

LAYERS = [1024, 1024, 512, 256]
FILLER = [
    ObservationTerm(name="ref_joint_pos+ref_joint_vel", history=5),
    ObservationTerm(name="joint_pos_from_default", history=2),
    ObservationTerm(name="imu_gyro", history=5),
]
"""From the shipped policy's 434 inputs to the 785 of equation 14."""


def write(out):
    """Write the policy to the new folder `out`, and return that folder."""
    folder = shipped.POLICIES.locate("x3")
    shipped_policy = model.load(PolicyManifest, folder)
    stored = onnx.load(folder / model.NETWORK).graph.initializer
    values = [numpy_helper.to_array(tensor) for tensor in stored]
    layers = list(zip(values[::2], values[1::2], strict=True))
    # One layer more: for a SiLU, f(x) − f(−x) = x.
    last, bias = layers.pop()
    both_signs = np.vstack([np.eye(128), -np.eye(128)])
    layers += [(both_signs, np.zeros(256)), (last @ both_signs.T, bias)]

    rng = np.random.default_rng(0)
    sizes = [785, *LAYERS, 28]
    nodes, weights = [], []
    x = "x"  # The name of the latest node's output.
    for k, (matrix, bias) in enumerate(layers):
        wide = rng.normal(0.0, sizes[k] ** -0.5, (sizes[k + 1], sizes[k]))
        wide[: len(matrix)] = np.pad(matrix, [(0, 0), (0, sizes[k] - matrix.shape[1])])
        padded = np.pad(bias, (0, len(wide) - len(bias)))
        weights += [numpy_helper.from_array(wide.astype("f"), f"w{k}")]
        weights += [numpy_helper.from_array(padded.astype("f"), f"b{k}")]
        nodes.append(helper.make_node("Gemm", [x, f"w{k}", f"b{k}"], [x := f"y{k}"], transB=1))
        if k < len(LAYERS):
            nodes.append(helper.make_node("Sigmoid", [x], [f"s{k}"]))
            nodes.append(helper.make_node("Mul", [x, f"s{k}"], [x := f"z{k}"]))
    ports = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, size])]
        for name, size in (("x", sizes[0]), (x, sizes[-1]))
    ]
    graph = helper.make_graph(nodes, "paper_size", *ports, weights)
    out.mkdir()
    opset = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=opset), out / model.NETWORK)

    padding = (0, sizes[0] - shipped_policy.network.inputs)
    observation = shipped_policy.manifest.observation
    observation = observation.model_copy(update={"terms": [*observation.terms, *FILLER]})
    arrays = {
        "observation_mean": np.pad(shipped_policy.arrays["observation_mean"], padding),
        "observation_std": np.pad(
            shipped_policy.arrays["observation_std"], padding, constant_values=1.0
        ),
    }
    model.finish_folder(
        out, shipped_policy.manifest.model_copy(update={"observation": observation}), arrays
    )
    return out


if __name__ == "__main__":
    write(Path(sys.argv[1]))
