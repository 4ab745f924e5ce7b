"""Every option of a run, declared once. Flags, launch arguments and parameters derive from these.

Each small class holds what one stage needs. `Settings` joins them, and adds what only the bridge
and its robot need.
"""

import os
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field

from tendon_wbc import shipped
from tendon_wbc.files import Schema, parse
from tendon_wbc.inference.backend import Backend
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import PERIOD_S, Mapping

NO_MOTION = "none"
MAX_RUN_S = 86_400
UserPath = Annotated[str, AfterValidator(os.path.expanduser)]
"""A shell leaves the `~` in `record:=~/bag` alone, so we expand it."""


class BaseSettings(Schema):
    """A set of options, any of which may be left at its default."""

    def changed(self, **changes: object) -> Self:
        """Return a copy with other values, which are checked."""
        return parse(type(self), self.model_dump() | changes, "the options")


class RobotSettings(BaseSettings):
    """Which robot it is."""

    robot: str = Field(default="x3", description="a shipped robot (x3, g1, arm) or a robot's YAML")
    model: UserPath | None = Field(default=None, description="an MJCF, in place of the robot's own")

    def load_robot(self) -> Robot:
        mjcf = Path(self.model) if self.model else None
        return Robot.load(shipped.ROBOTS.locate(self.robot), mjcf)


class PolicySettings(RobotSettings):
    """Which policy runs on the robot."""

    policy: str | None = Field(default=None, description="a policy folder; by default the robot's")


class MapperSettings(RobotSettings):
    """Which mapper runs on the robot."""

    mapper: str | None = Field(default=None, description="a mapper folder; by default the robot's")


class InferenceSettings(BaseSettings):
    """What runs a network."""

    backend: Backend = Field(
        default="onnx", description="what runs the networks: the CPU, or an RK3588's NPU"
    )


class RunKindSettings(PolicySettings):
    """The kind of run: simulated or on hardware, and tracking or excitation."""

    driver: str = Field(
        default="sim",
        description="sim to simulate, or a real robot's driver: droidup, topics or module:Class",
    )
    excite: bool = Field(default=False, description="excite the motors")
    loaded: bool = Field(
        default=False, description="do not hang: add small sines while the policy moves gently"
    )
    skip: int = Field(
        default=0, ge=0, lt=2**16, description="how many trajectories are recorded already"
    )

    @property
    def hardware(self) -> bool:
        return self.driver != "sim"

    @property
    def runs_policy(self) -> bool:
        return self.loaded or not self.excite


class ReferenceSettings(RunKindSettings):
    """Which clips are played, and how."""

    motion: list[str] = Field(
        default=[],
        description="clips to play in a row, or for a fixed base joint trajectories (CSV); by "
        f"default the policy's own; with `{NO_MOTION}` the robot only stands",
    )
    gantry: bool = Field(default=False, description="hang the robot, even if its policy balances")
    rehearse: bool = Field(
        default=True,
        description="on hardware, refuse a clip in which the simulated robot falls",
    )


class ExcitationSettings(RunKindSettings):
    """Which trajectories an excitation plays."""

    seed: int = Field(
        default=0, ge=0, lt=2**32, description="seeds pushes, sensor noise and excitation"
    )


class RecordingSettings(BaseSettings):
    """Where a run is recorded."""

    record: UserPath | None = Field(default=None, description="record a bag in this new folder")


class Settings(
    RecordingSettings, InferenceSettings, ExcitationSettings, ReferenceSettings, MapperSettings
):
    """All the options of a run. Bags and trial plans store them."""

    mapping: Mapping | None = Field(
        default=None,
        description="how joint targets become motor commands; by default on if there is a mapper "
        "that fits, and else feedback",
    )
    calibration: str | None = Field(
        default=None,
        description="a calibration; by default the shipped one or the mapper's if it is this "
        "unit's, else the designed cable routing",
    )
    driver_config: str | None = Field(
        default=None,
        description="the driver's settings, such as the robot's address: a shipped name or a YAML",
    )
    plant: str = Field(
        default="tendon",
        description="what is simulated: rigid, mild, tendon, worn, nonlinear, realistic, harsh "
        "or a plant's YAML",
    )
    cables: bool = Field(
        default=True, description="false makes the plant rigid, and keeps its drives and sensors"
    )
    unit: int = Field(
        default=1,
        ge=0,
        lt=2**32,
        description="which simulated robot: it seeds how its cables differ from nominal",
    )
    delay_ms: float | None = Field(
        default=None, ge=0, le=200, description="command delay, in place of the plant's 5 ms"
    )
    push: float | None = Field(
        default=None,
        ge=0,
        le=10,
        description="the largest push along each horizontal axis, in m/s",
    )
    payload: float | None = Field(
        default=None,
        ge=0,
        le=10,
        description="the largest random load on each outermost link, as a share of its mass",
    )
    randomise: bool = Field(
        default=False,
        description="disturb the robot as the paper's Table 2 does, pushes and delay included",
    )
    heading: float = Field(
        default=0.0, ge=-360, le=360, description="the way the robot faces at first, in degrees"
    )
    seconds: float | None = Field(
        default=None,
        ge=PERIOD_S,
        le=MAX_RUN_S,
        description="run this long, cutting the motion short or standing after it",
    )
    resume: bool = Field(
        default=False, description="continue the excitation that was cut short in `record`"
    )


CONTROL_ONLY = {"push", "payload", "randomise", "gantry", "heading", "mapper", "mapping"}
"""The options that an excitation has no use for."""
EXCITE_ONLY = {"excite", "loaded", "resume", "skip"}
