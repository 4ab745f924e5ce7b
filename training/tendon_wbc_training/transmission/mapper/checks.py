"""What a mapper must pass, in the identified model and on held-out trajectories."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from tendon_wbc.control.mapper import CHANNELS
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.signals import Array, ticks
from tendon_wbc_training.transmission.identification.identify import tensor
from tendon_wbc_training.transmission.log import HELD_OUT
from tendon_wbc_training.transmission.mapper.rollout import (
    EPISODE_TICKS,
    Episodes,
    Mapping,
    Range,
    Rollouts,
)

EPISODES = 256
SETTLING_TICKS, RESTING_TICKS = ticks(2.0), ticks(1.0)
RINGING_QUANTILE = 0.9
MAX_RINGING_RAD = 0.02


@dataclass(frozen=True)
class Check:
    """Arrays are for each joint."""

    joints: list[str]
    delays_s: Range
    torque_errors: dict[str, Array]
    ringing: Array
    """The RMS change a tick, with the target and the load at rest, that nine in ten stay under."""

    def failure(self) -> str | None:
        names, errors = np.array(self.joints), self.torque_errors
        if (rings := ~(self.ringing < MAX_RINGING_RAD)).any():
            return f"it oscillates at {', '.join(names[rings])}"
        if (worse := ~(errors["on"] < errors["off"])).any():
            return (
                f"on held-out data it is no better than the static map at {', '.join(names[worse])}"
            )
        return None

    def content(self) -> dict[str, Any]:
        def finite(value: float) -> float | None:
            return float(value) if np.isfinite(value) else None

        return {
            "delay_ms": [round(1000.0 * end, 1) for end in self.delays_s],
            "torque_error_rad": {
                name: finite(np.sqrt((own**2).mean())) for name, own in self.torque_errors.items()
            },
            "ringing": finite(self.ringing.max()),
        }


@torch.no_grad()
def check(mapper: Mapping, episodes: Episodes, delays_s: Range) -> Check:
    """Every mapping meets the same episodes."""
    unit, delays = episodes.calibration, torch.linspace(*delays_s, EPISODES)
    mappings: dict[str, Mapping] = {
        "off": partial(_static, unit, 0.0),
        "feedback": partial(_static, unit, unit.robot.description.feedback.gain),
        "on": mapper,
    }
    errors = {}
    with torch.random.fork_rng():
        for name, mapping in mappings.items():
            torch.manual_seed(0)
            squares = Rollouts(episodes, [HELD_OUT], delays).advance(mapping, EPISODE_TICKS)
            errors[name] = squares.slow_torque.mean(dim=0).sqrt().numpy()
        resting = Rollouts(episodes, [HELD_OUT], delays, resting=EPISODES)
        resting.advance(mapper, SETTLING_TICKS)
        rates = resting.advance(mapper, RESTING_TICKS).rate.sqrt()
    return Check(
        unit.robot.joints, delays_s, errors, rates.quantile(RINGING_QUANTILE, dim=0).numpy()
    )


def _static(
    calibration: Calibration, gain: float, now: Tensor, _: Tensor | None
) -> tuple[Tensor, None]:
    named = dict(zip(CHANNELS, now.chunk(len(CHANNELS), dim=1), strict=True))
    matrix, offset = tensor(calibration.matrix), tensor(calibration.offset)
    deflection = named["motor_pos"] - named["joint_pos"] @ matrix.T - offset
    bound = calibration.robot.description.feedback.bound
    return named["target"] @ matrix.T + offset + (gain * deflection).clamp(-bound, bound), None
