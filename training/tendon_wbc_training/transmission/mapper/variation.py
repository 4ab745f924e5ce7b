"""Random transmissions near an identified one, to cover other units, wear, and fitting errors."""

from dataclasses import replace

import torch
from torch import Tensor

from tendon_wbc_training.transmission.identification.forward_model import ForwardModel
from tendon_wbc_training.transmission.identification.sensor_model import LAGGING, SensorModel

UNIT_SPREAD = 0.3
"""The half-range of the logarithms of the constants that vary."""
VARIED = (
    "servo_filter",
    "rotor_inertia",
    "gear_friction",
    "gear_load_friction",
    "backlash",
    "stiffness",
    "stiffening",
    "hysteresis",
    "load_hysteresis",
)
MIN_LIMB_INERTIA_SHARE = 0.3
MIN_ROTOR_INERTIA_SHARE = 0.5
"""A joint's least inertia is the smaller of these shares of its hanging limb's and its rotor's.

Off the gantry, a waist or hip joint may move only the light pelvis, however heavy its limb is.
"""
MAX_LIMB_INERTIA_SHARE = 20.0
"""A joint's greatest inertia over its hanging one. A foot on the floor makes it much heavier."""
LAG_SPREAD = 0.25
CURRENT_GAIN_SPREAD = 0.08
"""The half-ranges of the logarithms of the sensors' lags, and of the current's gain."""


def uniform(half_width: float | Tensor, *shape: int) -> Tensor:
    """Return uniform draws between minus and plus the half-width."""
    return half_width * (2.0 * torch.rand(shape) - 1.0)


def varied_models(model: ForwardModel, count: int) -> ForwardModel:
    """Return a batch of so many random transmissions near this one."""
    shape = count, len(model.matrix)

    def varied(values: Tensor) -> Tensor:
        return values * uniform(UNIT_SPREAD, *shape).exp()

    rotor_inertia = model.motors.rotor_inertia * model.matrix.diagonal() ** 2
    min_share = MIN_ROTOR_INERTIA_SHARE * rotor_inertia * model.inv_inertia_sqrt**2
    min_share = min_share.clamp(max=MIN_LIMB_INERTIA_SHARE)
    exponent = torch.rand(shape) ** 1.5  # The power favours light joints.
    inertia_share = min_share * (MAX_LIMB_INERTIA_SHARE / min_share) ** exponent
    motors = {name: varied(getattr(model.motors, name)) for name in VARIED}
    return replace(
        model,
        motors=replace(model.motors, **motors),
        friction=varied(model.friction),
        load_friction=varied(model.load_friction),
        inv_inertia_sqrt=model.inv_inertia_sqrt / inertia_share.sqrt(),
    ).stabilised()


def varied_sensors(sensors: SensorModel, count: int) -> SensorModel:
    """Return a batch of so many random sets of sensors near this one."""
    lag_factor = uniform(LAG_SPREAD, len(LAGGING), count).exp()
    gain_factor = uniform(CURRENT_GAIN_SPREAD, count, len(sensors.torque_limit)).exp()
    return replace(
        sensors,
        delay_s=sensors.delay_s[:, None] * lag_factor,
        filter_s=sensors.filter_s[:, None] * lag_factor,
        current_per_torque=sensors.current_per_torque * gain_factor,
    )
