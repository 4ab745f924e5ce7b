"""Resolves the settings of a run: fills in the defaults, and checks that the files fit together.

It reads descriptions and manifests only. Networks and clips are loaded by the stages' builders.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from tendon_wbc import shipped
from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.files import read_yaml, sha256, sha256_text
from tendon_wbc.inference.folders import MapperFolder, Policy, PolicyFolder
from tendon_wbc.inference.model import folder_sha256
from tendon_wbc.robot.calibration import Calibration, CalibrationFile, Origin
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.runtime import hardware
from tendon_wbc.runtime.controller import ControllerConfig, Tracking
from tendon_wbc.runtime.excitation import Excitation, plan_excitation
from tendon_wbc.runtime.networks import find_mapper, find_policy_of_run
from tendon_wbc.runtime.reference import configure_reference
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.runtime.simulation import SimulationConfig, build_scene, configure_simulation
from tendon_wbc.signals import Frame, Mapping, RunInfo
from tendon_wbc.sim.simulated_robot import Scenario, SimulatedRobot
from tendon_wbc.transport.run_metadata import make_run_info


@dataclass(frozen=True)
class RunConfig(ControllerConfig):
    """A controller's config with the robot that it drives. `settings.mapping` is never None."""

    settings: Settings
    simulation: SimulationConfig | None
    """The simulated robot, or None for a run on hardware."""
    calibration_name: str

    @property
    def origin(self) -> Origin:
        """Which robot the run's data come from."""
        return (self.simulation or self.calibration).origin

    @cached_property
    def hashes(self) -> dict[str, str]:
        """The SHA-256 of each file that the run uses, by what the file is."""
        hashes = {"plant": sha256(shipped.PLANTS.locate(self.settings.plant))}
        if isinstance(self.policy, PolicyFolder):
            hashes["policy"] = folder_sha256(self.policy.path)
        if self.mapper:
            hashes["mapper"] = folder_sha256(self.mapper.path)
        hashes["robot description"] = sha256_text(self.robot.description.model_dump_json())
        hashes["calibration"] = sha256_text(self.calibration.to_schema().model_dump_json())
        hashes["mjcf"] = sha256(self.robot.mjcf())
        for number, path in enumerate(self.reference.playlist_paths if self.reference else [], 1):
            hashes[f"motion {number}"] = sha256(path)
        return hashes

    def run_info(self, run_id: int) -> RunInfo:
        settings = self.settings.model_dump(mode="json")
        return make_run_info(
            run_id, self.calibration, self.origin, self.sources, settings, self.hashes
        )

    def without_idle_mapper(self) -> Self:
        """Return the config with no mapper unless the mapping is ON, for runs that never switch."""
        if isinstance(self.activity, Tracking) and self.activity.mapping != "on":
            return replace(self, activity=Tracking(self.activity.mapping))
        return self

    def build_scene(self) -> tuple[Scenario, Frame]:
        """Return the simulated robot's scenario, and the state in which it starts."""
        assert self.simulation
        return build_scene(self.settings, self.simulation.plant, self)

    def build_simulated_robot(self) -> SimulatedRobot:
        return SimulatedRobot(self.robot, *self.build_scene())


def resolve(settings: Settings, has_external_mapper: bool = False) -> RunConfig:
    """Return the config of a run. What does not fit is refused here, before a driver exists."""
    robot = settings.load_robot()
    if robot.is_fixed:
        _refuse_floating_base_options(settings, robot)
    if settings.hardware:
        hardware.require_explicit(settings, robot, has_external_mapper)
    simulation = None if settings.hardware else configure_simulation(settings)
    policy = find_policy_of_run(settings, robot)
    mapper = None
    if not (settings.excite or has_external_mapper):
        mapper = _choose_mapper(settings, robot, policy)
    mapping = settings.mapping or _default_mapping(
        settings, simulation, mapper, has_external_mapper
    )
    calibration, calibration_name = _choose_calibration(settings, robot, simulation, mapper)
    if settings.hardware:
        hardware.require_measured(settings, calibration, mapper)

    kinematics = Kinematics(robot)
    reference = None
    if policy and settings.runs_policy:
        reference = configure_reference(settings, policy, kinematics)
    elif settings.motion:
        what = "a robot under excitation" if robot.is_fixed else "a hanging robot"
        raise InputError(f"{what} plays no motion; add --loaded to excite it during one")
    activity: Tracking | Excitation = Tracking(mapping, mapper, has_external_mapper)
    if settings.excite:
        activity = plan_excitation(settings, settings.seed, calibration, policy)
    return RunConfig(
        kinematics=kinematics,
        calibration=calibration,
        activity=activity,
        policy=policy,
        reference=reference,
        backend=settings.backend,
        settings=settings.changed(mapping=mapping),
        simulation=simulation,
        calibration_name=calibration_name,
    )


def _refuse_floating_base_options(settings: Settings, robot: Robot) -> None:
    for name in ("gantry", "push", "heading"):
        if getattr(settings, name):
            raise InputError(f"`{name}` means nothing for {robot.name}, whose base is fixed")


def _choose_mapper(settings: Settings, robot: Robot, policy: Policy | None) -> MapperFolder | None:
    """Return the mapper that is asked for, or in simulation the shipped one if it fits.

    The shipped one runs even under OFF, so that an operator can switch to it.
    """

    def checked_mapper() -> MapperFolder:
        mapper, gains = find_mapper(settings, robot), policy or robot
        mapper.require_gains(gains.kp, gains.kd)
        return mapper

    if settings.mapping == "on" or settings.mapper is not None:
        return checked_mapper()
    if not settings.hardware and robot.name in shipped.MAPPERS.entries():
        with suppress(MismatchError):
            return checked_mapper()
    return None


def _default_mapping(
    settings: Settings,
    simulation: SimulationConfig | None,
    mapper: MapperFolder | None,
    has_external_mapper: bool,
) -> Mapping:
    """Return the best available mapping. On hardware, the preflight check judges the delay."""
    if settings.excite:
        return "off"  # Excitation obeys no mapping.
    if has_external_mapper or settings.mapper:
        return "on"
    if simulation is None:
        return "feedback"
    if not simulation.plant.cables:
        return "off"  # With no cables the static map is exact.
    return "on" if mapper and not mapper.delay_warning(simulation.plant.delay_ms) else "feedback"


def _choose_calibration(
    settings: Settings,
    robot: Robot,
    simulation: SimulationConfig | None,
    mapper: MapperFolder | None,
) -> tuple[Calibration, str]:
    """Return the calibration, and its name for reports."""
    if settings.calibration is not None:
        name = settings.calibration
        calibration = Calibration.load(shipped.CALIBRATIONS.locate(name), robot)
        if simulation and calibration.origin != simulation.origin:
            name += f", which is another unit's ({calibration.origin})"
        return calibration, name
    if simulation and settings.runs_policy:
        origin = simulation.origin
        if mapper and mapper.calibration.origin == origin:
            return mapper.calibration, "the mapper's"
        for name, path in shipped.CALIBRATIONS.entries().items():
            stored = read_yaml(CalibrationFile, path)
            if (stored.robot, stored.origin) == (robot.name, origin):
                return Calibration.from_schema(stored, robot, path), name
    return Calibration.nominal(robot), "nominal"
