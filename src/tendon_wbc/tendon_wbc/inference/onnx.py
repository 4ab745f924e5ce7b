"""A network of one input row and one output row, on ONNX Runtime."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.signals import Array

if TYPE_CHECKING:
    import onnxruntime


def open_session(path: Path) -> "onnxruntime.InferenceSession":
    """Return a single-threaded session on the CPU that logs only fatal errors."""
    import onnxruntime  # A node that runs no network is spared its time and memory.

    options = onnxruntime.SessionOptions()
    # Small networks gain nothing from a thread pool, whose spinning starves the other stages.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's exceptions share no narrower base.
        raise InputError(f"{path}: not a usable ONNX model: {error}") from None


class OnnxNetwork:
    """A `Network` from an ONNX file with one float32 input (1, inputs) and output (1, outputs)."""

    def __init__(self, path: Path) -> None:
        self._session = open_session(path)
        input_name, self.inputs = _row_tensor(self._session.get_inputs(), "input", path)
        output_name, self.outputs = _row_tensor(self._session.get_outputs(), "output", path)
        # The buffers are bound once, so that a call need not create and check its tensors.
        self._input = np.zeros(self.inputs, dtype=np.float32)
        self._output = np.zeros(self.outputs, dtype=np.float32)
        binding = self._session.io_binding()
        binding.bind_input(
            input_name, "cpu", 0, np.float32, [1, self.inputs], self._input.ctypes.data
        )
        binding.bind_output(
            output_name, "cpu", 0, np.float32, [1, self.outputs], self._output.ctypes.data
        )
        self.run = partial(self._session.run_with_iobinding, binding)
        """Runs the network on the bound buffers, with no copying."""

    def __call__(self, values: Array) -> Array:
        self._input[:] = values
        self.run()
        return self._output.astype(np.float64)


def _row_tensor(tensors: list[Any], role: str, path: Path) -> tuple[str, int]:
    """Return the name and the width of a model's only input or output, which must be one row."""
    if len(tensors) != 1:
        listed = ", ".join(f"{tensor.name} {tensor.shape}" for tensor in tensors)
        raise InputError(f"{path}: needs one {role}, but has {len(tensors)}: {listed}")
    name, shape, dtype = tensors[0].name, tensors[0].shape, tensors[0].type
    has_fixed_width = len(shape) == 2 and isinstance(shape[1], int)
    if not has_fixed_width or (isinstance(shape[0], int) and shape[0] != 1):
        raise InputError(f"{path}: the {role} {name} is {shape}, and must be one row [1, n]")
    if dtype != "tensor(float)":
        raise InputError(f"{path}: the {role} {name} is a {dtype}, and must be of float32")
    return name, shape[1]
