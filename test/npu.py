"""A stand-in for rknn-toolkit-lite2, with the real one's conventions and bad habits.

Its `model.rknn` is a stamp and then an ONNX graph. Tests install this module as `rknnlite.api`.
"""

import ctypes
import logging
import os

import numpy as np
import onnxruntime

from tendon_wbc.files import sha256
from tendon_wbc.inference.converted import ConversionStamp
from tendon_wbc.inference.model import CONVERTED, NETWORK
from tendon_wbc_training.export.rknn.convert import reach
from tendon_wbc_training.export.rknn.graph import paired_graph
from tendon_wbc_training.export.rknn.layers import read_layers


def write_converted(folder):
    """Add the `model.rknn` that this stand-in can run to the folder of a policy or a mapper."""
    layers = read_layers(folder / NETWORK)
    stamp = ConversionStamp(sha256(folder / NETWORK), reach(layers))
    graph = paired_graph(layers).SerializeToString()
    (folder / CONVERTED).write_bytes(f"{stamp}\n".encode() + graph)


def _log(text):
    """Print as the real C library does: buffered, and bypassing `sys.stdout`."""
    ctypes.CDLL(None).printf(b"%s\n", text.encode())


class RKNNLite:
    """The runtime's interface, which reports failure by returning -1 or None, and never raises."""

    has_npu = True
    fault = None
    """If set, it maps the inputs and the correct outputs to the outputs that are returned."""

    def __init__(self, verbose=False, verbose_file=None):
        logging._nameToLevel = {"C": 50, "E": 40, "W": 30, "I": 20, "D": 10}
        logging._levelToName = {level: name for name, level in logging._nameToLevel.items()}
        print("W rknn-toolkit-lite2 version")
        self._data = self._session = None

    def load_rknn(self, path):
        if not os.path.exists(path):
            return -1
        with open(path, "rb") as stream:
            self._data = stream.read()
        return 0

    def init_runtime(self, target=None, device_id=None, async_mode=False, core_mask=0):
        _log("I RKNN: RKNN Runtime Information")
        if self._data is None or not self.has_npu:
            return -1
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:
            self._session = onnxruntime.InferenceSession(self._data.partition(b"\n")[2], options)
        except Exception:
            return -1
        return 0

    def inference(self, inputs, data_type=None, data_format=None, inputs_pass_through=None):
        try:
            ports = [port.name for port in self._session.get_inputs()]
            narrowed = [x.astype(np.float16).astype(x.dtype) for x in inputs]
            outputs = self._session.run(None, dict(zip(ports, narrowed, strict=True)))
        except Exception:
            return None
        if fault := type(self).fault:
            _log("E RKNN: failed to submit")
            return fault(inputs, outputs)
        return outputs

    def release(self):
        self._session = None
