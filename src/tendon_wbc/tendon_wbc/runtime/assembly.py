"""From settings to stages. Whatever does not fit is refused here, before a driver exists."""

import json
from functools import cache, partial
from pathlib import Path

from tendon_wbc import shipped
from tendon_wbc.control.mapper import MapperStage
from tendon_wbc.control.policy import PolicyStage
from tendon_wbc.control.reference import ReferenceStage
from tendon_wbc.control.static import StaticStage
from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.excitation.stages import HangingExcitationStage, LoadedExcitationStage
from tendon_wbc.files import read_yaml, sha256, sha256_text
from tendon_wbc.inference import model
from tendon_wbc.inference.manifest import MapperManifest, PolicyManifest
from tendon_wbc.motion import clip
from tendon_wbc.motion.transitions import TransitionPlanner
from tendon_wbc.robot.calibration import Calibration, CalibrationFile, Origin
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.runtime import on_hardware, parts
from tendon_wbc.runtime.scene import set_scene
from tendon_wbc.runtime.settings import NO_MOTION, Settings
from tendon_wbc.safety.connection import HardwareConnection
from tendon_wbc.safety.gains import require_gains_near_drives
from tendon_wbc.signals import MESSAGE_FORMAT, Frame, Mapping, RunInfo, Source
from tendon_wbc.sim.plant_config import PlantConfig
from tendon_wbc.sim.simulated_robot import Scenario, SimulatedRobot


class Assembly:
    """One controller and its robot. The plain loop takes all its stages, and a node takes one."""

    def __init__(self, settings: Settings, own_mapper: bool = False) -> None:
        """With `own_mapper`, some other program answers for Mapping ON."""
        self.settings = settings
        if settings.hardware:
            on_hardware.require_explicit(
                settings.changed(mapping="off") if own_mapper else settings
            )
        self.robot = robot = parts.robot(settings)
        self.hashes: dict[str, str] = {}
        self.plant, self.origin = self._load_plant()

        self.policy_model = self._load_policy()
        self.policy = PolicyStage(self.policy_model, robot) if self.policy_model else None
        if self.policy_model and self.policy:
            policy = self.policy
            require_gains_near_drives(policy.kp, policy.kd, robot, self.policy_model.folder)
        self.mapper = None if settings.excite or own_mapper else self._load_mapper()
        self.mapping = settings.mapping or self._default_mapping(own_mapper)
        self.settings = settings = settings.changed(mapping=self.mapping)
        self.source: Source = "excitation" if settings.excite else self.mapping
        self.calibration, self.calibration_name = self._load_calibration()
        if settings.hardware:
            on_hardware.require_measured(settings, self.calibration, self.mapper)
            self.origin = self.calibration.origin
        self.hashes["robot description"] = sha256_text(robot.description.model_dump_json())
        self.hashes["calibration"] = sha256_text(self.calibration.stored().model_dump_json())
        self.static = StaticStage(self.calibration)
        self.sources = settings.sources(bool(self.mapper) or own_mapper)

        self.kinematics = Kinematics(robot)
        self.hashes["mjcf"] = sha256(robot.mjcf())
        self._load_clip = cache(partial(clip.load, kinematics=self.kinematics))
        default_pos = (self.policy or robot).default_pos
        self._standing = parts.standing(self.policy_model, default_pos, self.kinematics)
        self.balances = self.policy_model is not None and self.policy_model.manifest.balances
        self.gantry = settings.gantry or not (settings.runs_policy and self.balances)
        self.excitation = self._plan_excitation() if settings.excite else None
        self.playlist_paths = paths = self._motion_paths()
        self.playlist = [self._load_clip(path) for path in paths]
        self.hashes |= {f"motion {i + 1}": sha256(path) for i, path in enumerate(paths)}
        steps = parts.takes_steps(settings, self.policy_model)
        if self.excitation and self.playlist:
            each = TransitionPlanner(self.kinematics, steps).cycle_ticks(self.playlist)
            self.playlist *= max(self.excitation.ticks // each, 1)
        self.reference = ReferenceStage(
            self.kinematics,
            self._standing,
            self.playlist,
            self.excitation.lead_in if self.excitation else 0,
            steps,
        )

    def connect(self) -> HardwareConnection:
        """Return the connection to the robot, with its watchdog armed."""
        settings, wiring = self.settings, self.calibration.wiring
        assert wiring
        limits = self.robot.description.supervisor
        link = HardwareConnection.open(
            settings.driver,
            settings.driver_config,
            self.robot,
            wiring,
            limits.late_ticks,
            limits.stall_seconds,
            self.calibration.motor_gain(self.robot.kd),
        )
        if link.kind != self.origin.kind:
            link.close()
            raise MismatchError(
                f"{settings.calibration}: is from {self.origin.kind}, and {link.address} is "
                f"{link.kind}; commission that one"
            )
        return link

    def driver(self) -> SimulatedRobot:
        return SimulatedRobot(self.robot, *self.scene())

    def scene(self) -> tuple[Scenario, Frame]:
        first = self.playlist[0] if self.playlist else self._standing
        return set_scene(self.settings, self.plant, self.gantry, self.kinematics, first)

    def drop_idle_mapper(self) -> None:
        """For a run in which nothing will switch to it."""
        if self.source != "on" and self.mapper:
            self.mapper = None
            self.sources.remove("on")

    def run_info(self, run_id: int) -> RunInfo:
        robot = self.robot
        return RunInfo(
            format=MESSAGE_FORMAT,
            run_id=run_id,
            robot=robot.name,
            joint_names=robot.joints,
            motor_names=robot.motors,
            link_names=robot.links,
            description_json=robot.description.model_dump_json(),
            calibration_json=self.calibration.stored().model_dump_json(),
            origin_json=self.origin.model_dump_json(),
            settings_json=self.settings.model_dump_json(),
            sha256_json=json.dumps(self.hashes),
        )

    def motion_path(self, name: str | None) -> Path:
        """With no name, the policy's own."""
        own = None if name else parts.own_motion(self.policy_model)
        return own or shipped.MOTIONS.locate(name or "")

    def delay_warning(self, delay_ms: float) -> str | None:
        """Return a warning if the mapper was not trained for this command delay."""
        if self.mapper is None:
            return None
        low, high = self.mapper.delay_ms
        if low <= delay_ms <= high:
            return None
        return (
            f"commands take {delay_ms:g} ms to act, and the mapper was trained for {low:g} to "
            f"{high:g} ms; fit one from bags with this delay"
        )

    def _default_mapping(self, own_mapper: bool) -> Mapping:
        """Return the best mapping that there is. On hardware, the preflight check judges delay."""
        settings = self.settings
        if settings.excite:
            return "off"  # Excitation obeys no mapping.
        if own_mapper or settings.mapper:
            return "on"
        if not (settings.hardware or self.plant.cables):
            return "off"  # With no cables the static map is exact.
        return "on" if self.mapper and not self.delay_warning(self.plant.delay_ms) else "feedback"

    def _load_plant(self) -> tuple[PlantConfig, Origin]:
        name = self.settings.plant
        path = shipped.PLANTS.locate(name)
        plant = read_yaml(PlantConfig, path)
        self.hashes["plant"] = sha256(path)
        if name not in shipped.PLANTS.entries():
            name = f"custom-{sha256_text(plant.model_dump_json())[:8]}"
        if self.settings.delay_ms is not None:
            plant = plant.model_copy(update={"delay_ms": self.settings.delay_ms})
        return plant, Origin(kind="simulation", plant=name, unit=self.settings.unit)

    def _load_policy(self) -> model.Model[PolicyManifest] | None:
        name = self.settings.policy
        if (
            name is None
            and self.robot.name in shipped.POLICIES.entries()
            and not self.settings.hardware
        ):
            name = self.robot.name
        if name is None:
            if not self.settings.runs_policy:
                return None
            raise InputError(
                f"no policy ships for the robot {self.robot.name}: give one with --policy, "
                "such as `tendon-train policy import` writes"
            )
        policy = model.load(PolicyManifest, shipped.POLICIES.locate(name), self.settings.backend)
        self.hashes["policy"] = policy.sha256()
        return policy

    def _load_mapper(self) -> MapperStage | None:
        """The shipped one is loaded even for OFF, ready for a live switch, if it fits."""
        settings = self.settings
        needed = settings.mapping == "on" or settings.mapper is not None
        if settings.hardware and not needed:
            return None
        if settings.mapper is None and self.robot.name not in shipped.MAPPERS.entries():
            if not needed:
                return None
            raise InputError(
                f"no mapper ships for the robot {self.robot.name}: give one with --mapper, "
                "such as `tendon-train mapper fit` writes"
            )
        name = self.robot.name if settings.mapper is None else settings.mapper
        loaded = model.load(MapperManifest, shipped.MAPPERS.locate(name), settings.backend)
        servo = self.policy or self.robot
        try:
            mapper = MapperStage(loaded, self.robot)
            mapper.require_gains(servo.kp, servo.kd)
        except MismatchError:
            if needed:
                raise
            return None
        self.hashes["mapper"] = loaded.sha256()
        return mapper

    def _load_calibration(self) -> tuple[Calibration, str]:
        name = self.settings.calibration
        if name is not None:
            given = Calibration.load(shipped.CALIBRATIONS.locate(name), self.robot)
            if given.origin != self.origin and not self.settings.hardware:
                name += f", which is another unit's ({given.origin})"
            return given, name
        if self.settings.runs_policy:
            if self.mapper and self.mapper.calibration.origin == self.origin:
                return self.mapper.calibration, "the mapper's"
            for name, path in shipped.CALIBRATIONS.entries().items():
                stored = read_yaml(CalibrationFile, path)
                if (stored.robot, stored.origin) == (self.robot.name, self.origin):
                    return Calibration.bind(stored, self.robot, path), name
        return Calibration.nominal(self.robot), "nominal"

    def _plan_excitation(self) -> HangingExcitationStage | LoadedExcitationStage:
        settings = self.settings
        if settings.loaded and self.gantry:
            raise InputError("loaded excitation needs a policy that balances")
        if settings.motion and not settings.loaded:
            raise InputError("a hanging robot plays no motion; for that, excite it --loaded")
        return parts.excitation(settings, self.calibration, self.policy)

    def _motion_paths(self) -> list[Path]:
        names, policy = self.settings.motion, self.policy_model
        if not (policy and self.settings.runs_policy) or names == [NO_MOTION]:
            return []
        if not names and self.settings.excite:
            knows_many = policy.manifest.stands_in == "default_pose"
            names = self.robot.description.gentle_motions if knows_many else []
        elif not names and (own := parts.own_motion(policy)):
            return [own]
        return [shipped.MOTIONS.locate(name) for name in names]
