"""The stages that turn a state into motor commands, for the plain loop and for replay.

A node of the graph builds only its own stage, with the same builders.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

from tendon_wbc.control.mapper import MapperStage
from tendon_wbc.control.policy import PassThroughStage, PolicyStage
from tendon_wbc.control.reference import ReferenceStage
from tendon_wbc.control.static import StaticStage
from tendon_wbc.excitation.stages import HangingExcitationStage, LoadedExcitationStage
from tendon_wbc.inference.backend import Backend
from tendon_wbc.inference.folders import MapperFolder, Policy
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.runtime.excitation import Excitation, HangingExcitation, LoadedExcitation
from tendon_wbc.runtime.networks import build_mapper, build_policy
from tendon_wbc.runtime.reference import ReferenceConfig
from tendon_wbc.safety.bridge import MotorBridge
from tendon_wbc.safety.preflight import PreflightCheck
from tendon_wbc.signals import Mapping, Source
from tendon_wbc.transport import topics
from tendon_wbc.transport.topics import StageWiring


@dataclass(frozen=True)
class Tracking:
    """A run in which the policy tracks its reference. `mapping` is the one in use at the start."""

    mapping: Mapping
    mapper: MapperFolder | None = None
    has_external_mapper: bool = False
    """Whether another program publishes the motor commands of Mapping ON."""


@dataclass(frozen=True)
class ControllerConfig:
    """Says which stages a run has, and what each is made from. It holds no network."""

    kinematics: Kinematics
    calibration: Calibration
    activity: Tracking | Excitation
    policy: Policy | None
    reference: ReferenceConfig | None
    """The clips to follow, or None for a hanging excitation."""
    backend: Backend

    @property
    def robot(self) -> Robot:
        return self.calibration.robot

    @property
    def mapper(self) -> MapperFolder | None:
        return self.activity.mapper if isinstance(self.activity, Tracking) else None

    @property
    def excitation(self) -> Excitation | None:
        return None if isinstance(self.activity, Tracking) else self.activity

    @property
    def hangs(self) -> bool:
        return self.reference.hangs if self.reference else not self.robot.is_fixed

    @property
    def first_source(self) -> Source:
        return self.activity.mapping if isinstance(self.activity, Tracking) else "excitation"

    @property
    def sources(self) -> list[Source]:
        """The sources whose commands the stages publish. The bridge computes `feedback` itself."""
        match self.activity:
            case HangingExcitation():
                return ["excitation"]
            case LoadedExcitation():
                return ["off", "excitation"]
            case Tracking(_, mapper, has_external_mapper):
                return ["off", "on"] if mapper or has_external_mapper else ["off"]

    def build_bridge(self, run_id: int, on_hardware: bool) -> MotorBridge:
        """Return the bridge. A real robot starts limp, and must pass the preflight check."""
        return MotorBridge(
            self.calibration,
            run_id,
            "limp" if on_hardware else "active",
            self.first_source,
            has_policy=self.reference is not None,
            preflight=PreflightCheck(self.calibration, self.mapper) if on_hardware else None,
        )


@dataclass
class Controller:
    """The stages of one run. Those that it does not have are None."""

    static: StaticStage
    reference: ReferenceStage | None = None
    policy: PolicyStage | PassThroughStage | None = None
    mapper: MapperStage | None = None
    excitation: HangingExcitationStage | LoadedExcitationStage | None = None

    @classmethod
    def build(cls, config: ControllerConfig) -> Self:
        """Load the networks and the clips. Whatever does not fit the robot is refused."""
        controller = cls(StaticStage(config.calibration))
        if config.reference:
            controller.policy = build_policy(config.reference.policy, config.robot, config.backend)
            controller.reference = config.reference.build_stage()
        if config.mapper:
            controller.mapper = build_mapper(config.mapper, config.robot, config.backend)
        if config.excitation:
            controller.excitation = config.excitation.build_stage()
        return controller

    def for_next_run(self, config: ControllerConfig) -> Self:
        """Return the controller of another run with the same networks, which are not loaded again.

        The stages of the networks are shared. They start afresh at a run's first tick.
        """
        return replace(
            self,
            static=StaticStage(config.calibration),
            reference=config.reference.build_stage() if config.reference else None,
            excitation=config.excitation.build_stage() if config.excitation else None,
        )

    def stage(self, wiring: StageWiring) -> Any:
        """Return the stage at a place in the graph, or None."""
        match wiring.output:
            case topics.REFERENCE:
                return self.reference
            case topics.TARGET:
                return self.policy
        if wiring.source == "excitation":
            return self.excitation
        return self.mapper if wiring.source == "on" else self.static
