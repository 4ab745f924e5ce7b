"""From excitation recordings to a calibration and a mapper.

`data` reads the recordings, `identification` models the transmission from them, and `mapper` trains
a mapper through that model.
"""
