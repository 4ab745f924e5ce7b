"""Everything that makes clips, calibrations and models. Nothing here runs on the robot."""

import tendon_wbc  # noqa: F401  # It turns ONNX Runtime's telemetry off, before anything loads it.
