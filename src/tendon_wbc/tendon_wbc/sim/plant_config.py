"""A plant's YAML, and one unit assembled from it."""

import zlib
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, field_validator

from tendon_wbc.files import Schema
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array


class UnitSpread(Schema):
    """Half-widths of the uniform differences between units: fractions, but `zero` in rad."""

    stiffness: float = Field(default=0.2, ge=0.0, lt=1.0)
    backlash: float = Field(default=0.3, ge=0.0, le=1.0)
    friction: float = Field(default=0.3, ge=0.0, le=1.0)
    ratio: float = Field(default=0.02, ge=0.0, lt=0.5)
    zero: NonNegativeFloat = 0.02


class CableConfig(Schema):
    """Relative to each joint's drive, so that one plant fits every robot."""

    stiffness: PositiveFloat = Field(le=10.0, description="× the servo's kp")
    damping: NonNegativeFloat = Field(description="× the cable's stiffness, s")
    backlash: NonNegativeFloat = Field(le=0.5, description="half the dead band, rad")
    friction: NonNegativeFloat = Field(description="at no load, × the torque limit")
    load_friction: float = Field(ge=0.0, lt=1.0, description="× the cable's torque")
    spread: UnitSpread = UnitSpread()


class NoiseConfig(Schema):
    """Standard deviations, but `encoder_bias` is the half-width of each joint's fixed error."""

    encoder: NonNegativeFloat = 0.0005
    encoder_bias: NonNegativeFloat = 0.005
    velocity: NonNegativeFloat = 0.03
    current: NonNegativeFloat = Field(default=0.002, description="× the torque limit")
    gyro: NonNegativeFloat = 0.01
    attitude: NonNegativeFloat = 0.002


class PlantConfig(Schema):
    format: Literal[1]
    cables: CableConfig | None = None
    noise: NoiseConfig = NoiseConfig()
    delay_ms: float = Field(default=5.0, ge=0.0, le=200.0)

    @field_validator("cables", mode="before")
    @classmethod
    def _not_blank(cls, cables: object) -> object:
        if cables is None:
            raise ValueError("is blank; fill it in, or for a rigid robot leave the key out")
        return cables


@dataclass(frozen=True)
class CableParameters:
    """A cable's stretch is p − (matrix q + zero), less the backlash."""

    matrix: Array
    zero: Array
    stiffness: Array
    damping: Array
    backlash: Array
    friction: Array
    load_friction: Array


def draws(robot: Robot, number: int, what: str) -> Array:
    """Uniform in ±1 for each joint. Seeded by name, so the YAML's order changes no unit."""
    seeds = [[number, zlib.crc32(f"{what} {joint}".encode())] for joint in robot.joints]
    return np.array([np.random.default_rng(seed).uniform(-1.0, 1.0) for seed in seeds])


def assemble(robot: Robot, cables: CableConfig, number: int) -> CableParameters:
    spread = cables.spread

    def factor(what: str, half_width: float) -> Array:
        return 1.0 + half_width * draws(robot, number, what)

    stiffness = cables.stiffness * robot.kp * factor("stiffness", spread.stiffness)
    friction = factor("friction", spread.friction)
    return CableParameters(
        matrix=factor("ratio", spread.ratio)[:, None] * robot.routing(),
        zero=spread.zero * draws(robot, number, "zero"),
        stiffness=stiffness,
        damping=cables.damping * stiffness,
        backlash=cables.backlash * factor("backlash", spread.backlash),
        friction=cables.friction * robot.torque * friction,
        load_friction=cables.load_friction * friction,
    )
