"""Independent random generators from one seed, so that one effect's draws never shift another's."""

from enum import IntEnum, unique

import numpy as np


@unique
class RandomStream(IntEnum):
    """What a generator is used for. Stored runs depend on these numbers, so never change one."""

    SENSOR_NOISE = 0
    PUSHES = 1
    RANDOMISATION = 2
    TRIAL_ORDER = 3
    LOADED_EXCITATION = 4
    WIRING = 5
    PAYLOAD = 7
    CABLE_DRIFT = 11
    COMMAND_JITTER = 12
    CURRENT_NOISE = 13

    def generator(self, seed: int) -> np.random.Generator:
        return np.random.default_rng([seed, self.value])
