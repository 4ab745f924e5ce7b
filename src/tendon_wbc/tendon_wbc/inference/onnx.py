"""A network of one input row and one output row, on ONNX Runtime."""

from pathlib import Path

import numpy as np
import onnxruntime

from tendon_wbc.errors import InputError
from tendon_wbc.signals import Array


class OnnxNetwork:
    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        # Small networks gain nothing from a thread pool, whose spinning starves the other stages.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's exceptions share no narrower base.
            raise InputError(f"{path}: not a usable ONNX model: {error}") from None
        ports = [*self._session.get_inputs(), *self._session.get_outputs()]
        rows = [p for p in ports if len(p.shape) == 2 and isinstance(p.shape[1], int)]
        if len(ports) != 2 or [port.type for port in rows] != ["tensor(float)"] * 2:
            found = ", ".join(f"{port.name} {port.shape}" for port in ports)
            raise InputError(f"{path}: needs one input and one output row of float32; has {found}")
        self._input = ports[0].name
        self.inputs: int = ports[0].shape[1]
        self.outputs: int = ports[1].shape[1]

    def __call__(self, values: Array) -> Array:
        row = self._session.run(None, {self._input: values.astype(np.float32)[None]})[0][0]
        return np.asarray(row, dtype=np.float64)
