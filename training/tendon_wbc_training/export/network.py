"""Exports a torch module to ONNX."""

import logging
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch

from tendon_wbc.inference.onnx import OnnxNetwork

TOLERANCE = 1e-4


def export_network(module: torch.nn.Module, inputs: int, path: Path) -> None:
    """Write a module whose input is (1, inputs) as one ONNX file, and check it against torch."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # It reports torchvision as missing.
    samples = 0.3 * torch.randn(8, 1, inputs)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(
            module.eval(),
            (samples[0],),
            input_names=["input"],
            output_names=["output"],
            opset_version=18,
            verbose=False,
        )
    assert program
    proto = program.model_proto
    graph = proto.graph
    for part in [graph, *graph.node, *graph.input, *graph.output, *graph.value_info]:
        del part.metadata_props[:]  # These are stack traces, with the paths of this machine.
    onnx.save(proto, path)

    network = OnnxNetwork(path)
    with torch.no_grad():
        for sample in samples:
            np.testing.assert_allclose(
                network(sample[0].numpy()), module(sample)[0], atol=TOLERANCE
            )
