"""A servo's current tells which command it is obeying, and so the delay to within a tick."""

import numpy as np

from tendon_wbc.signals import Array


def acting_age(torques: list[Array], current: Array) -> int:
    """`torques` has what the servos would give under the command of 1, 2, ... ticks before.

    Each is (samples, motors), as the current is. The current may be in any unit.
    """
    measured = current - current.mean(axis=0)

    def unexplained(torque: Array) -> float:
        own = torque - torque.mean(axis=0)
        shared = (own * measured).sum(axis=0) ** 2
        return np.log1p(
            -shared / ((own**2).sum(axis=0) * (measured**2).sum(axis=0) * 1.000001 + 1e-12)
        ).sum()

    return 1 + int(np.argmin([unexplained(torque) for torque in torques]))
