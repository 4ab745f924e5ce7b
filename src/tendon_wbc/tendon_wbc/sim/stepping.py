"""The simulator's physics step, with the delays and filters that are counted in such steps."""

from tendon_wbc.signals import PERIOD_S, Array

STEPS_PER_TICK = 8
STEP_S = PERIOD_S / STEPS_PER_TICK


def steps(milliseconds: float) -> int:
    """Return the number of physics steps nearest to this time."""
    return round(milliseconds / 1000.0 / STEP_S)


def low_pass(filtered: Array, sample: Array, time_constant_ms: float) -> Array:
    """Return a first-order filter's output one physics step later."""
    return filtered + (sample - filtered) * (STEP_S / (STEP_S + time_constant_ms / 1000.0))
