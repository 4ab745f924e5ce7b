"""The schema of a plant's YAML, and the cable parameters that it gives each simulated unit."""

import zlib
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, field_validator

from tendon_wbc.files import Schema
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array


class UnitSpread(Schema):
    """How far units differ, as half-widths of uniform draws: fractions, but `zero` in rad."""

    stiffness: float = Field(default=0.2, ge=0.0, lt=1.0)
    backlash: float = Field(default=0.3, ge=0.0, le=1.0)
    friction: float = Field(default=0.3, ge=0.0, le=1.0)
    ratio: float = Field(default=0.02, ge=0.0, lt=0.5)
    zero: NonNegativeFloat = 0.02


class CableConfig(Schema):
    """The nominal cable. It is relative to each joint's drive, so one plant fits every robot."""

    stiffness: PositiveFloat = Field(le=10.0, description="× the servo's kp")
    damping: NonNegativeFloat = Field(description="× the cable's stiffness, s")
    backlash: NonNegativeFloat = Field(le=0.5, description="half the dead band, rad")
    friction: NonNegativeFloat = Field(description="at no load, × the torque limit")
    load_friction: float = Field(ge=0.0, lt=1.0, description="× the cable's torque")
    spread: UnitSpread = UnitSpread()


class NoiseConfig(Schema):
    """Standard deviations of the sensors' Gaussian noise, in SI units.

    The exception is `encoder_bias`, which is the half-width of each joint's fixed error.
    """

    encoder: NonNegativeFloat = 0.0005
    encoder_bias: NonNegativeFloat = 0.005
    velocity: NonNegativeFloat = 0.03
    current: NonNegativeFloat = Field(default=0.002, description="× the torque limit")
    gyro: NonNegativeFloat = 0.01
    attitude: NonNegativeFloat = 0.002


class PlantConfig(Schema):
    """A plant's YAML: its cables (none for a rigid robot), sensor noise and command delay."""

    format: Literal[1]
    cables: CableConfig | None = None
    noise: NoiseConfig = NoiseConfig()
    delay_ms: float = Field(default=5.0, ge=0.0, le=200.0)

    @field_validator("cables", mode="before")
    @classmethod
    def _refuse_blank(cls, cables: object) -> object:
        if cables is None:
            raise ValueError("is blank; fill it in, or for a rigid robot leave the key out")
        return cables


@dataclass(frozen=True)
class CableParameters:
    """One unit's true transmission. `matrix` is (motors, joints), and the rest are (motors,).

    A cable's stretch is p − (matrix q + zero), less the backlash.
    """

    matrix: Array
    zero: Array
    stiffness: Array
    damping: Array
    backlash: Array
    friction: Array
    load_friction: Array


def unit_draws(robot: Robot, unit: int, quantity: str) -> Array:
    """Return one unit's uniform draws in [−1, 1] for a quantity, (joints,).

    Each is seeded by its joint's name, so the order in the YAML changes no unit.
    """
    seeds = [[unit, zlib.crc32(f"{quantity} {joint}".encode())] for joint in robot.joints]
    return np.array([np.random.default_rng(seed).uniform(-1.0, 1.0) for seed in seeds])


def draw_cable_parameters(robot: Robot, cables: CableConfig, unit: int) -> CableParameters:
    """Return the cable parameters of this unit, drawn within the spread about the nominal cable."""
    spread = cables.spread

    def factor(quantity: str, half_width: float) -> Array:
        return 1.0 + half_width * unit_draws(robot, unit, quantity)

    stiffness = cables.stiffness * robot.kp * factor("stiffness", spread.stiffness)
    friction = factor("friction", spread.friction)
    return CableParameters(
        matrix=factor("ratio", spread.ratio)[:, None] * robot.routing(),
        zero=spread.zero * unit_draws(robot, unit, "zero"),
        stiffness=stiffness,
        damping=cables.damping * stiffness,
        backlash=cables.backlash * factor("backlash", spread.backlash),
        friction=cables.friction * robot.torque * friction,
        load_friction=cables.load_friction * friction,
    )
