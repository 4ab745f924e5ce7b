"""A network of one input row and one output row, on ONNX Runtime."""

from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime

from tendon_wbc.errors import InputError
from tendon_wbc.signals import Array


def open_session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # Small networks gain nothing from a thread pool, whose spinning starves the other stages.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's exceptions share no narrower base.
        raise InputError(f"{path}: not a usable ONNX model: {error}") from None


class OnnxNetwork:
    def __init__(self, path: Path) -> None:
        self._session = open_session(path)
        ports = [*self._session.get_inputs(), *self._session.get_outputs()]
        rows = [p for p in ports if len(p.shape) == 2 and isinstance(p.shape[1], int)]
        rows = [p for p in rows if p.shape[0] == 1 or not isinstance(p.shape[0], int)]
        if len(ports) != 2 or [port.type for port in rows] != ["tensor(float)"] * 2:
            found = ", ".join(f"{port.name} {port.shape}" for port in ports)
            raise InputError(f"{path}: needs one input and one output row of float32; has {found}")
        self.inputs: int = ports[0].shape[1]
        self.outputs: int = ports[1].shape[1]
        # Bound once, which spares each call the making and checking of its tensors.
        self._input = np.zeros(self.inputs, dtype=np.float32)
        self._output = np.zeros(self.outputs, dtype=np.float32)
        self._binding = self._session.io_binding()
        binders = self._binding.bind_input, self._binding.bind_output
        for bind, port, row in zip(binders, ports, (self._input, self._output), strict=True):
            bind(port.name, "cpu", 0, np.float32, [1, len(row)], row.ctypes.data)
        self.run = partial(self._session.run_with_iobinding, self._binding)
        """ONNX Runtime's call, and nothing else."""

    def __call__(self, values: Array) -> Array:
        self._input[:] = values
        self.run()
        return self._output.astype(np.float64)
