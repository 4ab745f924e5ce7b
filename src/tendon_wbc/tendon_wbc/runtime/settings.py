"""Every option of a run, declared once: flags, launch arguments and parameters derive from this."""

import os
from typing import Self

from pydantic import Field, field_validator

from tendon_wbc.files import Schema, parse
from tendon_wbc.inference.backend import Backend
from tendon_wbc.signals import PERIOD_S, Mapping, Source

NO_MOTION = "none"


class Settings(Schema):
    robot: str = Field(default="x3", description="a shipped robot (x3, g1) or a robot's YAML")
    model: str | None = Field(default=None, description="an MJCF, in place of the robot's own")
    driver: str = Field(default="sim", description="sim, droidup, topics, or module:Class")
    driver_config: str | None = Field(default=None, description="that driver's YAML")
    plant: str = Field(default="tendon", description="rigid, tendon, mild, worn or a plant's YAML")
    unit: int = Field(
        default=1, ge=0, lt=2**32, description="which simulated unit: it seeds the assembly"
    )
    calibration: str | None = Field(
        default=None,
        description="a calibration; by default the shipped one or the mapper's if it is this "
        "unit's, else the routing as drawn",
    )
    delay_ms: float | None = Field(
        default=None, ge=0, le=200, description="command delay, in place of the plant's 5 ms"
    )
    push: float | None = Field(
        default=None,
        ge=0,
        le=10,
        description="the largest shove along each horizontal axis, in m/s",
    )
    randomise: bool = Field(
        default=False,
        description="disturb the robot as the paper's Table 2 does, pushes and delay included",
    )
    gantry: bool = Field(default=False, description="hang the robot, even if its policy balances")
    heading: float = Field(
        default=0.0, ge=-360, le=360, description="the way the robot faces at first, in degrees"
    )
    policy: str | None = Field(default=None, description="a policy folder; by default the robot's")
    mapper: str | None = Field(default=None, description="a mapper folder; by default the robot's")
    backend: Backend = Field(
        default="onnx", description="what runs the networks: the CPU, or an RK3588's NPU"
    )
    mapping: Mapping | None = Field(
        default=None,
        description="how joint targets become motor commands; by default on if there is a mapper "
        "that fits, and else feedback",
    )
    motion: list[str] = Field(
        default=[],
        description=f"clips to play in a row; by default the policy's own; `{NO_MOTION}` stands",
    )
    seed: int = Field(
        default=0, ge=0, lt=2**32, description="seeds pushes, sensor noise and excitation"
    )
    seconds: float | None = Field(
        default=None,
        ge=PERIOD_S,
        le=86_400,
        description="run this long, cutting the motion short or standing after it",
    )
    record: str | None = Field(default=None, description="record a bag in this new folder")
    rehearse: bool = Field(
        default=True,
        description="on hardware, refuse a clip in which the simulated robot falls",
    )
    excite: bool = Field(default=False, description="excite the motors")
    loaded: bool = Field(
        default=False, description="do not hang: add small sines while the policy moves gently"
    )
    resume: bool = Field(
        default=False, description="go on with the excitation that was cut short in that folder"
    )
    skip: int = Field(default=0, ge=0, description="the trajectories that are recorded already")

    @property
    def hardware(self) -> bool:
        return self.driver != "sim"

    @property
    def runs_policy(self) -> bool:
        return self.loaded or not self.excite

    def sources(self, has_mapper: bool) -> list[Source]:
        """Of the commands that the run's nodes publish."""
        found: list[Source] = ["off"] if self.runs_policy else []
        if self.excite or has_mapper:
            found.append("excitation" if self.excite else "on")
        return found

    def changed(self, **changes: object) -> Self:
        return parse(type(self), self.model_dump() | changes, "the options")

    @field_validator("model", "record")
    @classmethod
    def _home(cls, path: str | None) -> str | None:
        """A shell leaves the `~` in `record:=~/bag` alone."""
        return path and os.path.expanduser(path)


CONTROL_ONLY = {"push", "randomise", "gantry", "heading", "mapper", "mapping"}
"""What an excitation run has no use for."""
EXCITE_ONLY = {"excite", "loaded", "resume", "skip"}
