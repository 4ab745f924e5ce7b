"""A model folder: `manifest.yaml`, `model.onnx`, and `arrays.npz` for scaling and checks."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.files import read_arrays, read_yaml, sha256, write_yaml
from tendon_wbc.inference.backend import Backend, Network
from tendon_wbc.inference.converted import TOLERANCE_RAD, error_rad, large_inputs
from tendon_wbc.inference.manifest import MapperManifest, PolicyManifest
from tendon_wbc.inference.onnx import OnnxNetwork
from tendon_wbc.inference.rknn import RknnNetwork
from tendon_wbc.signals import Array

MANIFEST, NETWORK, ARRAYS = "manifest.yaml", "model.onnx", "arrays.npz"
CONVERTED = "model.rknn"
CHECK_TOLERANCE = 1e-3
"""How far a network's output may be from the check vector that was saved with it."""
NPU_CHECK_ROWS = 16
"""The number of large inputs on which a converted network is compared with the original."""

Manifest = TypeVar("Manifest", PolicyManifest, MapperManifest)


@dataclass(frozen=True)
class Model(Generic[Manifest]):
    """A loaded policy or mapper: its manifest, its network, and the arrays used around that."""

    folder: Path
    manifest: Manifest
    network: Network
    arrays: dict[str, Array]

    def array(self, name: str, *shape: int) -> Array:
        """Return a stored array, which must have this shape."""
        array = self.arrays.get(name)
        if array is None or array.shape != shape:
            raise InputError(f"{self.folder / ARRAYS}: needs {name}, of shape {shape}")
        return array.astype(np.float64)

    def require_shape(self, inputs: int, outputs: int) -> None:
        if (self.network.inputs, self.network.outputs) != (inputs, outputs):
            raise InputError(
                f"{self.folder}: the network maps {self.network.inputs} values to "
                f"{self.network.outputs}, but its manifest needs {inputs} to {outputs}"
            )


def read_manifest(schema: type[Manifest], folder: Path) -> Manifest:
    _require_model_folder(folder)
    return read_yaml(schema, folder / MANIFEST)


def folder_sha256(folder: Path) -> str:
    """Return the hash by which bags and trials identify a model."""
    _require_model_folder(folder)
    return sha256(*(folder / name for name in (MANIFEST, NETWORK, ARRAYS)))


def _require_model_folder(folder: Path) -> None:
    for name in (MANIFEST, NETWORK, ARRAYS):
        if not (folder / name).is_file():
            raise InputError(
                f"{folder}: not a model folder, since it has no {name}; "
                "`tendon-train policy import` and `tendon-train mapper fit` write them"
            )


def load(schema: type[Manifest], folder: Path, backend: Backend = "onnx") -> Model[Manifest]:
    """Load a model, whose network must reproduce the check vectors that were saved with it."""
    manifest = read_manifest(schema, folder)
    network = OnnxNetwork(folder / NETWORK)
    model = Model(folder, manifest, network, read_arrays(folder / ARRAYS))
    output = network(model.array("check_input", network.inputs))
    error = np.abs(output - model.array("check_output", network.outputs)).max()
    if not error <= CHECK_TOLERANCE:
        raise InputError(
            f"{folder / NETWORK}: differs from its check vectors by {error:.3g}, "
            "so it is not the network that this folder was written for"
        )
    return _on_npu(model) if backend == "rknn" else model


def _on_npu(model: Model[Manifest]) -> Model[Manifest]:
    """Return the model with its converted network, which must match the original on this board."""
    path, original = model.folder / CONVERTED, model.network
    network = RknnNetwork(path, original, sha256(model.folder / NETWORK))
    large = large_inputs(NPU_CHECK_ROWS, original.inputs, network.reach)
    checks = {
        "its check vectors": ([model.arrays["check_input"]], [model.arrays["check_output"]]),
        f"{NETWORK} on large inputs": (list(large), [original(row) for row in large]),
    }
    for name, (inputs, expected) in checks.items():
        outputs = np.array([network(row) for row in inputs])
        error = error_rad(model.manifest, outputs, np.array(expected))
        if not error <= TOLERANCE_RAD:
            miss = f"is {error:.3g} rad from" if np.isfinite(error) else "gives no finite match for"
            raise InputError(
                f"{path}: on this NPU it {miss} {name}, and the limit is {TOLERANCE_RAD} rad; "
                "use the back end onnx"
            )
    return replace(model, network=network)


def finish_folder(folder: Path, manifest: Manifest, arrays: dict[str, Array]) -> Model[Manifest]:
    """Add the manifest, the arrays and check vectors to a folder with a network, and load it."""
    network = OnnxNetwork(folder / NETWORK)
    check_input = np.random.default_rng(0).normal(0.0, 0.3, network.inputs)
    stored: dict[str, Any] = {**arrays, "check_input": check_input}
    np.savez_compressed(folder / ARRAYS, **stored, check_output=network(check_input))
    write_yaml(manifest.model_dump(mode="json", exclude_none=True), folder / MANIFEST)
    return load(type(manifest), folder)
