"""The config of a simulated robot, and how the robot is set down at the start of a run."""

from dataclasses import dataclass

import numpy as np

from tendon_wbc import shipped
from tendon_wbc.files import read_yaml
from tendon_wbc.motion.tracks import PlacedClip
from tendon_wbc.robot.calibration import Origin
from tendon_wbc.runtime.controller import ControllerConfig
from tendon_wbc.runtime.reference import standing_clip
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.signals import Frame
from tendon_wbc.sim.plant_config import PlantConfig
from tendon_wbc.sim.randomised_episode import TABLE_2, RandomisedEpisode
from tendon_wbc.sim.simulated_robot import Scenario

FLOOR_CLEARANCE_M = 1e-4
"""The feet start this far above the floor, so that rounding does not decide their contact."""


@dataclass(frozen=True)
class SimulationConfig:
    """The simulated plant. `origin` identifies this unit, so that its calibration can be found."""

    plant: PlantConfig
    origin: Origin


def configure_simulation(settings: Settings) -> SimulationConfig:
    name, path = settings.plant, shipped.PLANTS.locate(settings.plant)
    plant = read_yaml(PlantConfig, path)
    if name not in shipped.PLANTS.entries():
        name = f"custom-{plant.digest()[:8]}"
    if not settings.cables:
        name, plant = "rigid", plant.without_cables()
    if settings.delay_ms is not None:
        plant = plant.model_copy(update={"delay_ms": settings.delay_ms})
    origin = Origin(kind="simulation", plant=name, unit=settings.unit)
    return SimulationConfig(plant, origin)


def build_scene(
    settings: Settings, plant: PlantConfig, controller: ControllerConfig
) -> tuple[Scenario, Frame]:
    """Return the robot's world and its first state: the first pose that it will be asked for.

    A fixed base starts at rest in its default pose, as it does on hardware.
    """
    robot, kinematics = controller.robot, controller.kinematics
    playlist = controller.reference.playlist if controller.reference and not robot.is_fixed else []
    first_clip = playlist[0] if playlist else standing_clip(controller.policy, kinematics)
    heading = float(np.radians(settings.heading))
    start = PlacedClip(first_clip, 0, robot.anchor, heading, np.zeros(3)).frame(0)
    push, episode = settings.push or 0.0, None
    if settings.randomise:
        episode = RandomisedEpisode(robot, settings.seed)
        start = episode.perturb_start(start)
        if settings.push is None:
            push = TABLE_2.push
        if settings.delay_ms is None:
            plant = plant.model_copy(update={"delay_ms": episode.delay_ms})
    height = kinematics.resting_height(start.link_quat_w[robot.root], start.joint_pos)
    start.link_pos_w[:, 2] += max(height + FLOOR_CLEARANCE_M - start.link_pos_w[robot.root, 2], 0.0)
    payload = settings.payload or 0.0
    scenario = Scenario(
        plant, settings.unit, settings.seed, push, heading, controller.hangs, episode, payload
    )
    return scenario, start
