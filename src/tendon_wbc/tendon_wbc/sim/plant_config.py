"""The schema of a plant's YAML, and the cable parameters that it gives each simulated unit."""

import zlib
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, field_validator, model_validator

from tendon_wbc.files import Schema, sha256_text
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array


class UnitSpread(Schema):
    """How far units differ, as the half-widths of uniform draws.

    `zero` is in rad, and the others are fractions of the nominal value.
    """

    stiffness: float = Field(default=0.2, ge=0.0, lt=1.0)
    backlash: float = Field(default=0.3, ge=0.0, le=1.0)
    friction: float = Field(default=0.3, ge=0.0, le=1.0)
    ratio: float = Field(default=0.02, ge=0.0, lt=0.5)
    zero: NonNegativeFloat = 0.02


class CableConfig(Schema):
    """The nominal cable. Its values scale with each joint's drive, so one plant fits any robot."""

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


class CableEffects(Schema):
    """The ways in which cables differ from linear springs. A size of zero turns an effect off.

    A cable has the stiffness k, backlash β, torque limit T and stretch s. Its elastic tension is
    f_el = k e, with e = s − clip(s, ±β). Each unit draws the phase φ for each motor.

    stiffening a          f_el = k e (1 − a + a |e| / 0.06), and straight once its slope is 3 k
    hysteresis h          e = s − β tanh(s / β), and the tension is f_el + h (|f_el| + k β) z,
                          where dz = (ds − |ds| z) / 0.015
    capstan_friction μ    the joint's friction gains (1 − exp(−μ Θ)) (|f_el| + 0.02 T), where Θ is
                          π/2 plus each |q| earlier in its chain
    ratio_variation ε     the travel over its joint is C (q + ε (½ sin(2 q + φ) − ℓ(q))), where ℓ is
                          the sine's best straight line over the joint's sweep and default pose
    coupling_variation ε  the same, at the other joints that the cable passes
    creep γ               the cable lengthens by c, where ċ = (γ f_el / k − c) / 2 s
    drift D               it lengthens by D sin(2π t / 60 s + a phase from the run's seed)
    """

    stiffening: float = Field(default=0.0, ge=0.0, lt=1.0)
    hysteresis: float = Field(default=0.0, ge=0.0, lt=1.0, description="× the cable's torque")
    capstan_friction: float = Field(default=0.0, ge=0.0, le=1.0, description="the coefficient μ")
    ratio_variation: float = Field(default=0.0, ge=0.0, le=0.45, description="at its own joint")
    coupling_variation: float = Field(default=0.0, ge=0.0, le=1.0, description="at other joints")
    creep: float = Field(default=0.0, ge=0.0, le=1.0, description="× the elastic stretch")
    drift: float = Field(default=0.0, ge=0.0, le=0.5, description="the amplitude, rad")


class DriveEffects(Schema):
    """The ways in which drives differ from ideal servos. By default they differ in none.

    A motor has the angle p, torque τ and torque limit T. Each unit draws u from ±1 and the phase φ
    for each motor.

    friction F          the rotor has the dry friction F T, and the viscous friction 0.1 F T ṗ
    load_friction λ     its dry friction gains λ |τ|
    cogging A           it gets the torque A T sin(36 p + φ)
    torque_error ε      the true torque is 1 + ε u times the reported one
    velocity_filter_ms  the time constant of a low-pass filter on ṗ in the servo's D term
    jitter_ms           each command is later by up to this, and their order is kept
    """

    friction: float = Field(default=0.0, ge=0.0, lt=1.0, description="× the torque limit")
    load_friction: float = Field(default=0.0, ge=0.0, lt=1.0, description="× the motor's torque")
    cogging: float = Field(default=0.0, ge=0.0, lt=1.0, description="× the torque limit")
    torque_error: float = Field(default=0.0, ge=0.0, lt=1.0, description="the largest, a fraction")
    velocity_filter_ms: float = Field(default=0.0, ge=0.0, le=200.0)
    torque_speed: tuple[PositiveFloat, PositiveFloat] | None = None
    """The speeds at which the motoring torque starts to fall and reaches 0, in rad/s."""
    jitter_ms: float = Field(default=0.0, ge=0.0, le=200.0)

    @field_validator("torque_speed")
    @classmethod
    def _speeds_rise(cls, speeds: tuple[float, float] | None) -> tuple[float, float] | None:
        if speeds and speeds[0] >= speeds[1]:
            raise ValueError("must be [corner speed, no-load speed], with the lower one first")
        return speeds


class SensorEffects(Schema):
    """The sensors' errors beyond Gaussian noise. By default there are none.

    A motor has the torque τ and torque limit T. Each unit draws u and u′ from ±1, and the phases.

    current_gain_error ε  the current reads (1 + ε u) τ
    current_offset ε      it reads ε u′ T too much
    current_noise σ       it has white noise of σ T
    current_filter_ms     the time constant of a low-pass filter on the current
    velocity_filter_ms    the same for the motors' and joints' velocities
    encoder_error a       a joint reads a (sin(q + φ₁) + ½ sin(2 q + φ₂)) too much, less that error
                          at its default pose
    encoder_bits          a joint's angle is in whole counts, and its velocity is then its change
                          over one tick, with no filter
    delay_ms              motors and joints are read this late, but the IMU is not
    extra_joint_delay_ms  joints are read later still, by this
    """

    current_gain_error: float = Field(default=0.0, ge=0.0, lt=1.0, description="a fraction")
    current_offset: float = Field(default=0.0, ge=0.0, lt=1.0, description="× the torque limit")
    current_noise: float = Field(default=0.0, ge=0.0, lt=1.0, description="× the torque limit")
    current_filter_ms: float = Field(default=0.0, ge=0.0, le=200.0)
    velocity_filter_ms: float = Field(default=0.0, ge=0.0, le=200.0)
    encoder_error: float = Field(default=0.0, ge=0.0, le=0.2, description="the amplitude, rad")
    encoder_bits: int | None = Field(default=None, ge=6, le=32)
    delay_ms: float = Field(default=0.0, ge=0.0, le=200.0)
    extra_joint_delay_ms: float = Field(default=0.0, ge=0.0, le=200.0)


class PlantConfig(Schema):
    """A plant's YAML: its cables (none for a rigid robot), drives, sensors and command delay."""

    format: Literal[1]
    cables: CableConfig | None = None
    noise: NoiseConfig = NoiseConfig()
    delay_ms: float = Field(default=5.0, ge=0.0, le=200.0)
    cable_effects: CableEffects | None = None
    drive_effects: DriveEffects | None = None
    sensor_effects: SensorEffects | None = None

    @field_validator("cables", mode="before")
    @classmethod
    def _refuse_blank(cls, cables: object) -> object:
        if cables is None:
            raise ValueError("is blank; fill it in, or for a rigid robot leave the key out")
        return cables

    @model_validator(mode="after")
    def _effects_need_cables(self) -> "PlantConfig":
        if self.cable_effects and not self.cables:
            raise ValueError("cable_effects needs cables; add them, or remove cable_effects")
        return self

    def without_cables(self) -> "PlantConfig":
        """Return a rigid robot with this plant's drives, sensors and delay."""
        return self.model_copy(update={"cables": None, "cable_effects": None})

    def digest(self) -> str:
        """Return a hash of the plant's values, without the groups of effects that it lacks."""
        groups = ("cable_effects", "drive_effects", "sensor_effects")
        absent = {group for group in groups if getattr(self, group) is None}
        return sha256_text(self.model_dump_json(exclude=absent))


@dataclass(frozen=True)
class CableParameters:
    """One unit's true transmission. `matrix` is (motors, joints), and the rest are (motors,).

    A cable's stretch is p − (matrix q + zero), less the backlash. All are as seen from the joint:
    p is the motor's angle over its designed ratio.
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

    Each is seeded by its joint's name, so reordering the joints in the YAML changes no draw.
    """
    seeds = [[unit, zlib.crc32(f"{quantity} {joint}".encode())] for joint in robot.joints]
    return np.array([np.random.default_rng(seed).uniform(-1.0, 1.0) for seed in seeds])


def ungeared_routing(robot: Robot) -> Array:
    """Return the designed routing with each motor's row over its ratio, (motors, joints)."""
    return robot.routing() / robot.ratio[:, None]


def draw_cable_parameters(robot: Robot, cables: CableConfig, unit: int) -> CableParameters:
    """Return the cable parameters of this unit, drawn within the spread about the nominal cable."""
    spread = cables.spread

    def factor(quantity: str, half_width: float) -> Array:
        return 1.0 + half_width * unit_draws(robot, unit, quantity)

    stiffness = (
        cables.stiffness * robot.motor_share * robot.kp * factor("stiffness", spread.stiffness)
    )
    friction = factor("friction", spread.friction)
    return CableParameters(
        matrix=factor("ratio", spread.ratio)[:, None] * ungeared_routing(robot),
        zero=spread.zero * unit_draws(robot, unit, "zero"),
        stiffness=stiffness,
        damping=cables.damping * stiffness,
        backlash=cables.backlash * factor("backlash", spread.backlash),
        friction=cables.friction * robot.torque * friction,
        load_friction=cables.load_friction * friction,
    )
