"""Quaternion algebra, against SciPy."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tendon_wbc.math import quaternion
from tendon_wbc.math.arrays import join, split


@pytest.mark.parametrize("count", [None, 50], ids=["floats", "arrays"])
def test_agrees_with_scipy(count):
    first, second = Rotation.random(count, rng=0), Rotation.random(count, rng=1)
    a, b = split(first.as_quat(scalar_first=True)), split(second.as_quat(scalar_first=True))
    vector = second.as_rotvec()

    def as_scipy(quat):
        return Rotation.from_quat(join(quat), scalar_first=True)

    assert np.all(as_scipy(quaternion.multiply(a, b)).approx_equal(first * second))
    assert np.all(as_scipy(quaternion.from_vector(split(vector))).approx_equal(second))
    assert join(quaternion.rotate(a, split(vector))) == pytest.approx(first.apply(vector))
    assert join(quaternion.unrotate(a, split(vector))) == pytest.approx(first.inv().apply(vector))
    assert quaternion.angle(a, b) == pytest.approx((first.inv() * second).magnitude())


def test_the_zero_vector_is_exactly_no_rotation():
    assert quaternion.from_vector((0.0, 0.0, 0.0)) == (1.0, 0.0, 0.0, 0.0)
