"""Loading a network leaves no trace outside the process."""

import os
import subprocess
import sys

LOAD_THE_MAPPER = """
import psutil
from tendon_wbc import shipped
from tendon_wbc.inference.onnx import OnnxNetwork

threads = psutil.Process().num_threads()
network = OnnxNetwork(next(shipped.MAPPERS.locate("x3").glob("*.onnx")))
print(psutil.Process().num_threads() - threads)
"""


def test_onnx_runtime_starts_no_uploader_and_stores_no_device_id(tmp_path):
    environment = {**os.environ, "HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    environment.pop("ORT_DISABLE_TELEMETRY", None)
    command = [sys.executable, "-c", LOAD_THE_MAPPER]
    assert subprocess.check_output(command, env=environment, text=True).strip() == "0"
    assert not list(tmp_path.iterdir())
