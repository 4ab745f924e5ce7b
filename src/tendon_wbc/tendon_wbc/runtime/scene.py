"""What the settings make of a simulated robot's world, and how it begins."""

import numpy as np

from tendon_wbc.motion.clip import Clip
from tendon_wbc.motion.tracks import PlacedClip
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.signals import Frame
from tendon_wbc.sim.plant_config import PlantConfig
from tendon_wbc.sim.randomised import TABLE_2, RandomisedEpisode
from tendon_wbc.sim.simulated_robot import Scenario

CLEARANCE_M = 1e-4
"""A foot that starts exactly on the floor would touch it or not by rounding."""


def set_scene(
    settings: Settings, plant: PlantConfig, gantry: bool, kinematics: Kinematics, first: Clip
) -> tuple[Scenario, Frame]:
    """The robot is set down in the first pose that it will be asked for."""
    robot, heading = kinematics.robot, float(np.radians(settings.heading))
    start = PlacedClip(first, 0, robot.anchor, heading, np.zeros(3)).frame(0)
    push, randomised = settings.push or 0.0, None
    if settings.randomise:
        randomised = RandomisedEpisode(robot, settings.seed)
        start = randomised.start(start)
        if settings.push is None:
            push = TABLE_2.push
        if settings.delay_ms is None:
            plant = plant.model_copy(update={"delay_ms": randomised.delay_ms})
    height = kinematics.resting_height(start.link_quat_w[robot.root], start.joint_pos)
    start.link_pos_w[:, 2] += max(height + CLEARANCE_M - start.link_pos_w[robot.root, 2], 0.0)
    return Scenario(plant, settings.unit, settings.seed, push, heading, gantry, randomised), start
