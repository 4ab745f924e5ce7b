"""What a mapper's episodes are drawn from: a log, its model, and the ranges of delay."""

from copy import copy
from dataclasses import replace
from functools import cache, partial

import torch

from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.signals import Array
from tendon_wbc_training.transmission.data.log import HELD_OUT
from tendon_wbc_training.transmission.data.motor_log import MotorLog
from tendon_wbc_training.transmission.data.tensors import LogTensors, tensor
from tendon_wbc_training.transmission.identification.forward_model import (
    COMMAND_HISTORY,
    MAX_DELAY_S,
)
from tendon_wbc_training.transmission.identification.identify import IdentifiedTransmission

EPISODE_TICKS = 48
DELAY_MARGIN_S = 0.005
"""A mapper is trained for delays this far beyond the range that it must serve."""
POLICY_DELAY_S = 0.04
"""The longest delay that policies are trained to tolerate, in the paper's Table 2."""

LIMB_PER_ARMATURE = 10.0
"""The typical ratio of a joint's inertia to its armature, used by `with_described_model`."""

DelayRange = tuple[float, float]
"""The shortest and the longest command delay, in s."""


class EpisodeSource:
    """A log with its identified model, and the ranges of delay that a mapper is trained for.

    `gains` are the joints' kp and kd. `measured_delays_s` covers the delays of the log, and
    `tolerated_delays_s` also any that a policy is trained to tolerate.
    """

    def __init__(
        self,
        motor_log: MotorLog,
        identified: IdentifiedTransmission,
        calibration: Calibration,
        gains: tuple[Array, Array],
    ) -> None:
        self.model_name = "identified"
        self.data, self.identified = LogTensors(motor_log), identified
        self.calibration, self.gains = calibration, gains
        self.start_rows = cache(partial(motor_log.log.windows, COMMAND_HISTORY, EPISODE_TICKS))
        """Given splits of the log, returns the rows at which an episode may start."""
        self.start_rows(HELD_OUT)  # This refuses too little data before any training.
        shortest = max(identified.delays_s.shortest - DELAY_MARGIN_S, 0.0)
        longest = min(identified.delays_s.longest + DELAY_MARGIN_S, MAX_DELAY_S)
        self.measured_delays_s = (shortest, longest)
        self.tolerated_delays_s = (0.0, max(POLICY_DELAY_S + DELAY_MARGIN_S, longest))

    def with_described_model(self) -> "EpisodeSource":
        """Return a source whose inertias and damping come from the robot's YAML, not from the log.

        A fit tends to mistake friction and hysteresis for inertia and damping. A mapper that is
        trained with too much inertia or damping oscillates on the robot.
        """
        model, nominal = self.identified.model, self.identified.nominal
        constants = {name: tensor(nominal[name]) for name in ("rotor_inertia", "damping")}
        described = replace(
            model,
            motors=replace(model.motors, **constants),
            inertia_coupling=torch.eye(len(model.matrix)),
            inv_inertia_sqrt=tensor(LIMB_PER_ARMATURE * self.calibration.robot.armature).rsqrt(),
        )
        source = copy(self)
        source.model_name = "described"
        source.identified = replace(self.identified, model=described)
        return source
