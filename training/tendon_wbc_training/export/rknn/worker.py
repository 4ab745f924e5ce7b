"""A script for the toolkit's own environment, in which none of our packages is installed.

In its working folder it converts `graph.onnx` to `model.rknn`, and runs `inputs.npy` (ports, rows,
values) through the simulator into `outputs.npy`. The simulator runs only what it has just built.
"""

import importlib
import sys
from types import ModuleType
from typing import Any

import numpy as np

SPLITTING_RULES = ["fuse_concat_conv", "tiling_conv_channelin"]
"""Optimisations that would cut a sum into parts, and round each to fp16."""


def import_toolkit() -> Any:
    """Return the toolkit's RKNN class, imported with stand-ins for torch and OpenCV.

    Those take several GB, and it needs them only to quantise and to read images. The stand-ins hold
    just what importing takes, so any real use of them is an error.
    """
    torch, nn, functional, cv2 = map(
        ModuleType, ["torch", "torch.nn", "torch.nn.functional", "cv2"]
    )
    vars(torch).update(nn=nn, no_grad=lambda: lambda function: function)
    vars(nn).update(Module=object, functional=functional)
    sys.modules.update({module.__name__: module for module in (torch, nn, functional, cv2)})
    return importlib.import_module("rknn.api").RKNN


def require_success(status: int, step: str) -> None:
    if status != 0:
        sys.exit(f"{step} failed")


def main(stamp: str) -> None:
    toolkit = import_toolkit()(verbose=False)
    options = {"custom_string": stamp, "disable_rules": SPLITTING_RULES}
    require_success(toolkit.config(target_platform="rk3588", **options), "config")
    require_success(toolkit.load_onnx("graph.onnx"), "load_onnx")
    require_success(toolkit.build(do_quantization=False), "build")
    require_success(toolkit.export_rknn("model.rknn"), "export_rknn")
    require_success(toolkit.init_runtime(), "init_runtime")
    rows = np.load("inputs.npy").swapaxes(0, 1)[:, :, None]
    outputs = np.array([toolkit.inference(list(row)) for row in rows])
    np.save("outputs.npy", outputs[:, :, 0].swapaxes(0, 1))


if __name__ == "__main__":
    main(sys.argv[1])
