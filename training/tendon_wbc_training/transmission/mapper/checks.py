"""The checks that a mapper must pass on held-out trajectories, in two forward models.

The `identified` model was fitted to the log. The `described` one takes its inertias and damping
from the robot's YAML, in case the fit mistook them.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from tendon_wbc.control.mapper import CHANNELS
from tendon_wbc.math import static_map
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.signals import Array, ticks
from tendon_wbc_training.transmission.data.log import HELD_OUT
from tendon_wbc_training.transmission.data.tensors import tensor
from tendon_wbc_training.transmission.mapper.episodes import (
    EPISODE_TICKS,
    DelayRange,
    EpisodeSource,
)
from tendon_wbc_training.transmission.mapper.rollout import EpisodeBatch, MappingFunction

EPISODES = 256
SETTLING_TICKS, RESTING_TICKS = ticks(2.0), ticks(1.0)
RINGING_QUANTILE = 0.9
MAX_RINGING_RAD = {"identified": 0.02, "described": 0.05}
"""The limit in each model. The described one is wrong on purpose, so a little ringing may stay."""


@dataclass(frozen=True)
class MapperCheck:
    """How a mapper did in one model, over one range of delays. Arrays are in rad of each joint."""

    model_name: str
    joints: list[str]
    delays_s: DelayRange
    torque_errors: dict[str, Array]
    """The RMS of the smoothed torque error over kp, for `off`, `feedback` and `on`."""
    ringing: Array
    """The command's RMS change in a tick, with target and load at rest.

    Nine episodes in ten stay under it.
    """

    def failure(self) -> str | None:
        """Return why the mapper fails, or None if it passes. NaN fails."""
        names = np.array(self.joints)
        is_calm = self.ringing < MAX_RINGING_RAD[self.model_name]
        if not is_calm.all():
            return f"it oscillates at {', '.join(names[~is_calm])}"
        is_better = self.torque_errors["on"] < self.torque_errors["off"]
        if not is_better.all():
            joints = ", ".join(names[~is_better])
            return f"on held-out data it is no better than the static map at {joints}"
        squared_error = {name: np.square(rms).sum() for name, rms in self.torque_errors.items()}
        if not squared_error["on"] < squared_error["feedback"]:
            return "on held-out data it is no better than `feedback`"
        return None

    def content(self) -> dict[str, Any]:
        """Return the check as `--json` prints it, and as the manifest records it."""
        return {
            "model": self.model_name,
            "delay_ms": [round(1000.0 * end, 1) for end in self.delays_s],
            "torque_error_rad": {
                name: _finite_or_none(np.sqrt((errors**2).mean()))
                for name, errors in self.torque_errors.items()
            },
            "ringing": _finite_or_none(self.ringing.max()),
        }


@torch.no_grad()
def check_mapper(
    mapper: MappingFunction, source: EpisodeSource, delays_s: DelayRange
) -> MapperCheck:
    """Run the mapper and the static mappings on the same held-out episodes, and then at rest."""
    calibration, delays = source.calibration, torch.linspace(*delays_s, EPISODES)
    mappings = {
        "off": static_mapping(calibration, None),
        "feedback": static_mapping(calibration, calibration.robot.description.feedback.gain),
        "on": mapper,
    }
    torque_errors = {}
    with torch.random.fork_rng():
        for name, mapping in mappings.items():
            torch.manual_seed(0)
            errors = EpisodeBatch(source, [HELD_OUT], delays).advance(mapping, EPISODE_TICKS)
            torque_errors[name] = errors.smoothed_torque.mean(dim=0).sqrt().numpy()
        resting = EpisodeBatch(source, [HELD_OUT], delays, resting=EPISODES)
        resting.advance(mapper, SETTLING_TICKS)
        rates = resting.advance(mapper, RESTING_TICKS).correction_rate.sqrt()
    ringing = rates.quantile(RINGING_QUANTILE, dim=0).numpy()
    return MapperCheck(
        source.model_name, calibration.robot.joints, delays_s, torque_errors, ringing
    )


def static_mapping(calibration: Calibration, gain: float | None) -> MappingFunction:
    """Return the robot's `feedback` mapping with this gain, or with None its `off`, for rollouts.

    It leaves out the motors' limits, as rollouts do for the mapper that it is compared with.
    """
    matrix_t, offset = tensor(calibration.matrix).T, tensor(calibration.offset)
    bound = tensor(calibration.robot.description.feedback.bound * calibration.gearing)

    def mapping(inputs: Tensor, _history: Tensor | None) -> tuple[Tensor, None]:
        channels = dict(zip(CHANNELS, inputs.chunk(len(CHANNELS), dim=1), strict=True))
        command = static_map.command(
            torch,
            matrix_t,
            offset,
            channels["target"],
            channels["joint_pos"],
            channels["motor_pos"],
            gain=gain,
            feedback_limits=(-bound, bound),
            motor_limits=None,
        )
        return command, None

    return mapping


def _finite_or_none(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
