"""Identifies the forward model from a log, by its one-tick prediction error (equation 23)."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from tqdm import trange

from tendon_wbc.errors import InputError
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.signals import PERIOD_S, RATE_HZ, Array
from tendon_wbc_training.transmission import forward
from tendon_wbc_training.transmission.forward import COMMANDS, STEP_S, State, Transmission
from tendon_wbc_training.transmission.log import SIGNALS, Log

BATCH = 256
POSITION_SCALE = 0.002
VELOCITY_SCALE = 0.15
LIKENESS = 0.1


def tensor(values: ArrayLike) -> Tensor:
    return torch.as_tensor(values, dtype=torch.float32)


class Recorded:
    """A log as tensors, indexed by rows."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._states = [tensor(getattr(log, name)) for name in SIGNALS]
        self.command, self.kp, self.kd = tensor(log.command), tensor(log.kp), tensor(log.kd)

    def windows(self, after: int, held_out: bool) -> Tensor:
        rows = self._log.windows(COMMANDS, after, held_out)
        if not len(rows):
            raise InputError(
                f"these {len(self._log) / RATE_HZ:.0f} s have too few unbroken trajectories to "
                "train on some and check on others; record a whole `tendon excite`"
            )
        return torch.as_tensor(rows)

    def state(self, rows: Tensor) -> State:
        return State(*(values[rows] for values in self._states))

    def commands(self, rows: Tensor) -> Tensor:
        return self.command[rows[:, None] + torch.arange(1 - COMMANDS, 1)]


class Unknowns(nn.Module):
    """ψ as parameters: logarithms of factors on first guesses that the robot's YAML gives."""

    def __init__(self, log: Log, calibration: Calibration) -> None:
        super().__init__()
        robot, count = log.robot, len(log.robot.joints)
        kp = np.median(log.kp, axis=0)
        guesses = {
            "rotor": calibration.motor_gain(robot.armature),
            "stiffness": 3.0 * kp,
            "damping": 0.01 * kp,
            "backlash": np.full(count, 0.02),
            "friction": 0.002 * robot.torque,
            "load_friction": np.full(count, 0.02),
            "lightness": (10.0 * robot.armature) ** -0.5,
        }
        self._guesses = {name: tensor(guess) for name, guess in guesses.items()}
        self.factors = nn.ParameterDict({name: torch.zeros(count) for name in guesses})
        self.delay = nn.Parameter(torch.tensor(_delay_in_ticks(log)))
        self.shift = nn.Parameter(torch.zeros(count))
        self.shear = nn.Parameter(torch.zeros(count, count))
        self.weight = nn.Sequential(nn.Linear(count, 128), nn.ELU(), nn.Linear(128, count))
        nn.init.zeros_(self.weight[2].weight)  # type: ignore[arg-type]
        nn.init.zeros_(self.weight[2].bias)  # type: ignore[arg-type]

        self._below = torch.zeros(count, count)
        for chain in robot.chains:
            self._below[np.ix_(chain, chain)] = torch.ones(len(chain), len(chain)).tril(-1)
        self._matrix, self._offset = tensor(calibration.matrix), tensor(calibration.offset)
        self._limit = tensor(calibration.motor_torque)
        self._pose = tensor(log.joint_pos.mean(axis=0))
        self._current = tensor(_current_per_torque(log))
        held = log.motor_current / self._current.numpy() @ calibration.matrix
        self._load_mean, self._load_scale = -tensor(held.mean(axis=0)), tensor(held.std(axis=0))

    def transmission(self) -> Transmission:
        values = {name: guess * self.factors[name].exp() for name, guess in self._guesses.items()}
        # Any stiffer and the Euler steps would be unstable. Such a cable is as good as rigid.
        give = STEP_S * (values["lightness"] ** 2 + 1.0 / values["rotor"])
        values["stiffness"] = values["stiffness"].minimum(1.0 / (STEP_S * give))
        values["damping"] = values["damping"].minimum(0.5 / give)
        rows = nn.functional.normalize(torch.eye(len(self.shift)) + self.shear * self._below)
        return Transmission(
            matrix=self._matrix,
            offset=self._offset + 0.02 * self.shift,
            mobility=rows @ rows.T,
            current_per_torque=self._current,
            torque_limit=self._limit,
            delay_s=self.delay * PERIOD_S,
            **values,
        )

    def unlikeness(self) -> Tensor:
        """Where the data say little of a cable, it is taken to be like the robot's others."""
        factors = torch.stack([v for name, v in self.factors.items() if name != "lightness"])
        return (factors - factors.median(dim=1, keepdim=True).values.detach()).square().mean()

    def load(self, joint_pos: Tensor) -> Tensor:
        """Gravity's torque, the one part that is a free network."""
        return self._load_mean + self._load_scale * self.weight(joint_pos - self._pose)

    def predict(self, data: Recorded, rows: Tensor) -> State:
        state = data.state(rows)
        load = self.load(state.joint_pos + 0.5 * PERIOD_S * state.joint_vel)
        servo = data.commands(rows), data.kp[rows], data.kd[rows]
        return forward.step(self.transmission(), state, *servo, load).state


@dataclass(frozen=True)
class Identified:
    model: Transmission
    load: Tensor
    """For each row of the log: gravity, and whatever else the model left unexplained."""
    heldout_rmse: float


def identify(log: Log, calibration: Calibration, steps: int) -> Identified:
    data, unknowns = Recorded(log), Unknowns(log, calibration)
    training, held_out = data.windows(1, held_out=False), data.windows(1, held_out=True)
    rates = {"weight": 0.004, "delay": 0.01}
    groups = [
        {"params": [value], "lr": rates.get(name.split(".")[0], 0.04)}
        for name, value in unknowns.named_parameters()
    ]
    optimiser = torch.optim.Adam(groups, betas=(0.9, 0.98))
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    scales = [POSITION_SCALE, VELOCITY_SCALE] * 2
    for _ in trange(steps, desc="forward model", disable=None):
        rows = training[torch.randint(len(training), (BATCH,))]
        pairs = zip(unknowns.predict(data, rows), data.state(rows + 1), scales, strict=False)
        errors = torch.stack([(got - want) / scale for got, want, scale in pairs])
        optimiser.zero_grad()
        loss = nn.functional.huber_loss(errors, torch.zeros_like(errors))
        (loss + LIKENESS * unknowns.unlikeness()).backward()
        optimiser.step()
        schedule.step()
        with torch.no_grad():
            unknowns.delay.clamp_(0.01, COMMANDS - 1)

    with torch.no_grad():
        model = unknowns.transmission()
        error = unknowns.predict(data, held_out).joint_pos - data.state(held_out + 1).joint_pos
        rows = torch.cat([training, held_out])
        load = unknowns.load(tensor(log.joint_pos))
        missed = data.state(rows + 1).joint_vel - unknowns.predict(data, rows).joint_vel
        load[rows] += missed / (PERIOD_S * model.lightness**2)
    return Identified(model, load, float(error.square().mean().sqrt()))


def _servo_torque(log: Log, age: int) -> tuple[Array, Array]:
    """What each servo gives if it is obeying the command of `age` ticks ago, and its current."""
    rows = log.windows(COMMANDS, 0, held_out=False)
    spring = log.kp[rows] * (log.command[rows - age] - log.motor_pos[rows])
    return spring - log.kd[rows] * log.motor_vel[rows], log.motor_current[rows]


def _acting_age(log: Log) -> int:
    """Which command explains the current best: it gives the delay to within a tick."""

    def fit(age: int) -> float:
        pairs = zip(*(values.T for values in _servo_torque(log, age)), strict=True)
        return float(np.nanmean([np.corrcoef(a, b)[0, 1] ** 2 for a, b in pairs]))

    return max(range(1, COMMANDS), key=fit)


def _delay_in_ticks(log: Log) -> float:
    return _acting_age(log) - 0.5


def _current_per_torque(log: Log) -> Array:
    """The tick before is the instrument: plain regression would be shrunk by velocity noise."""
    torque, current = _servo_torque(log, _acting_age(log))
    return (torque[:-1] * current[1:]).sum(axis=0) / (torque[:-1] * torque[1:]).sum(axis=0)
