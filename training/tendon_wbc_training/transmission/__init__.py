"""From excitation recordings to a calibration and a mapper."""
