"""Rotations and headings, against SciPy."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tendon_wbc.math import rotation

A, B = Rotation.random(50, rng=0), Rotation.random(50, rng=1)
QA, QB = A.as_quat(scalar_first=True), B.as_quat(scalar_first=True)
VECTORS = np.random.default_rng(0).normal(size=(50, 3))


def test_agrees_with_scipy():
    assert rotation.matrix(QA) == pytest.approx(A.as_matrix())
    assert rotation.matrix(rotation.multiply(QA, QB)) == pytest.approx((A * B).as_matrix())
    assert rotation.rotate(QA, VECTORS) == pytest.approx(A.apply(VECTORS))
    assert rotation.unrotate(QA, VECTORS) == pytest.approx(A.inv().apply(VECTORS))
    assert rotation.between(QA, QB) == pytest.approx((B * A.inv()).as_rotvec())
    assert rotation.matrix(rotation.from_vector(A.as_rotvec())) == pytest.approx(A.as_matrix())


def test_a_quaternion_and_its_negative_are_one_rotation():
    assert rotation.angle(QA, -QA) == pytest.approx(np.zeros(50), abs=1e-12)


@pytest.mark.parametrize("bow", [0, 45, 100])
def test_heading_survives_a_deep_bow(bow):
    quat = Rotation.from_euler("ZY", [130, bow], degrees=True).as_quat(scalar_first=True)
    assert np.degrees(rotation.heading(quat)) == pytest.approx(130)
