"""Whole-body control of cable-driven humanoids: the library, without ROS or torch."""

import os

# ONNX Runtime reads this once, on import. Without it, every process that loads a network keeps a
# thread that uploads usage data to its maker, and a shared database that it writes to on exit.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
