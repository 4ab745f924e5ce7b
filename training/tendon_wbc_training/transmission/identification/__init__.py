"""What a log shows of a transmission: its faults, its calibration and its forward model."""
