"""Equation 20 gives the same commands to the robot, in numpy, and to training, in torch."""

import numpy as np
import pytest
import torch

from tendon_wbc.math import static_map


@pytest.mark.parametrize("gain", [None, 0.8])
@pytest.mark.parametrize("feedback_bound", [None, 0.4])
@pytest.mark.parametrize("motor_bound", [None, 1.5])
def test_numpy_and_torch_follow_the_equation(gain, feedback_bound, motor_bound):
    rng = np.random.default_rng(0)
    matrix, offset = rng.normal(size=(5, 5)), rng.normal(size=5)
    target, joint_pos, motor_pos = rng.normal(size=(3, 40, 5))
    expected = np.einsum("mj,bj->bm", matrix, target) + offset
    if gain:
        deflection = motor_pos - np.einsum("mj,bj->bm", matrix, joint_pos) - offset
        bound = feedback_bound or np.inf
        expected += np.clip(gain * deflection, -bound, bound)
    if motor_bound:
        expected = np.clip(expected, -motor_bound, motor_bound)

    def command(xp, rows):
        def limits(bound):
            return None if bound is None else tuple(xp.asarray(np.outer([-bound, bound], [1] * 5)))

        arrays = (matrix.T, offset, target[rows], joint_pos[rows], motor_pos[rows])
        return static_map.command(
            xp,
            *map(xp.asarray, arrays),
            gain=gain,
            feedback_limits=limits(feedback_bound),
            motor_limits=limits(motor_bound),
        )

    for rows in (slice(None), 7):
        np.testing.assert_allclose(command(np, rows), expected[rows], atol=1e-12)
        np.testing.assert_allclose(command(torch, rows).numpy(), expected[rows], atol=1e-12)
