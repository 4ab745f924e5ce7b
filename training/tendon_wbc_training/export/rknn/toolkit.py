"""Runs rknn-toolkit2 on one graph."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray

from tendon_wbc.errors import InputError
from tendon_wbc_training.export.rknn.environment import toolkit_python

WORKER = Path(__file__).with_name("worker.py")
COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
TIMEOUT_S = 1800
"""The limit on one conversion. On some graphs the toolkit's optimiser never ends."""
ZEROED_HEAP = {"GLIBC_TUNABLES": "glibc.malloc.perturb=255:glibc.malloc.tcache_count=0"}
"""Makes malloc return zeros. The toolkit copies uninitialised memory into the file it writes."""


def build_and_simulate(
    graph: onnx.ModelProto, stamp: str, inputs: NDArray[np.float32], source: Path
) -> tuple[bytes, NDArray[np.float32]]:
    """Return the `.rknn` file and the simulator's outputs. Arrays are (ports, rows, values)."""
    command = [str(toolkit_python()), "-I", str(WORKER), stamp]
    env = os.environ | ZEROED_HEAP
    with tempfile.TemporaryDirectory(prefix="tendon-rknn-") as name:
        folder = Path(name)
        onnx.save(graph, folder / "graph.onnx")
        np.save(folder / "inputs.npy", inputs)
        try:
            result = subprocess.run(
                command, cwd=folder, env=env, capture_output=True, timeout=TIMEOUT_S
            )
        except subprocess.TimeoutExpired:
            raise InputError(f"{source}: rknn-toolkit2 took over {TIMEOUT_S} s") from None
        if result.returncode:
            log = COLOUR_CODE.sub("", (result.stdout + result.stderr).decode(errors="replace"))
            last_line = (log.strip().splitlines() or [f"status {result.returncode}"])[-1]
            raise InputError(f"{source}: rknn-toolkit2 in {command[0]} failed: {last_line}")
        return (folder / "model.rknn").read_bytes(), np.load(folder / "outputs.npy")
