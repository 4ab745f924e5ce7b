"""A calibration's file."""

import numpy as np

from tendon_wbc.robot.calibration import Calibration, Origin


def test_a_calibration_survives_its_file(x3, tmp_path):
    geared = Calibration(x3, -2.0 * x3.routing(), np.full(28, 0.1), Origin(kind="hardware"))
    geared.save(tmp_path / "unit.yaml")
    loaded = Calibration.load(tmp_path / "unit.yaml", x3)
    assert np.array_equal(loaded.matrix, geared.matrix)
    assert np.array_equal(loaded.offset, geared.offset)
    assert loaded.origin.kind == "hardware"
