"""The size of a policy's input, and the normaliser for a network that needs none."""

import numpy as np

from tendon_wbc.control.observation import width
from tendon_wbc.inference.manifest import ObservationSpec
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array


def observation_size(observation: ObservationSpec, robot: Robot) -> int:
    """Return the number of values that the network takes, histories included."""
    return sum(width(term.name, robot) * term.history for term in observation.terms)


def identity_normaliser(size: int) -> dict[str, Array]:
    """Return the arrays of a policy folder that leave the observation as it is."""
    return {"observation_mean": np.zeros(size), "observation_std": np.ones(size)}
