"""Measures the command delay to within a tick, by correlating motor current with past commands."""

import numpy as np

from tendon_wbc.signals import Array


def command_delay_ticks(torques: list[Array], current: Array) -> int:
    """Return the age in ticks, from 1, of the command that best explains the motors' current.

    `torques[k]` is what the servos would give under the command of k + 1 ticks before. Each is
    (samples, motors), as the current is. The current may be in any unit.
    """
    current = current - current.mean(axis=0)

    def log_unexplained(torque: Array) -> float:
        """Return log(1 − r²) summed over the motors, where r correlates torque and current."""
        torque = torque - torque.mean(axis=0)
        covariance = (torque * current).sum(axis=0)
        variances = (torque**2).sum(axis=0) * (current**2).sum(axis=0)
        # The two small terms keep the logarithm finite for a perfect fit and for a still motor.
        return np.log1p(-(covariance**2) / (variances * 1.000001 + 1e-12)).sum()

    return 1 + int(np.argmin([log_unexplained(torque) for torque in torques]))
