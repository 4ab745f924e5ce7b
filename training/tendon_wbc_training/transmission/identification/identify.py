"""Identifies the forward model from a log, by its one-tick prediction error (equation 23)."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from tqdm import trange

from tendon_wbc.errors import InputError
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.safety.lag import acting_age
from tendon_wbc.signals import PERIOD_S, RATE_HZ, Array
from tendon_wbc_training.transmission.identification import forward_model
from tendon_wbc_training.transmission.identification.forward_model import (
    COMMANDS,
    MAX_DELAY_S,
    STEP_S,
    SUBSTEPS,
    State,
    Step,
    Transmission,
)
from tendon_wbc_training.transmission.log import FITTED, HELD_OUT, SIGNALS, MotorLog, Rows

BATCH = 256
POSITION_SCALE = 0.002
VELOCITY_SCALE = 0.15
LIKENESS = 0.1
GUIDE_INERTIA = 1e6


def tensor(values: ArrayLike) -> Tensor:
    return torch.as_tensor(values, dtype=torch.float32)


class Recorded:
    """A log as tensors, indexed by rows."""

    def __init__(self, log: MotorLog) -> None:
        self.recording = torch.as_tensor(log.log.recording)
        self._states = [tensor(getattr(log, name)) for name in SIGNALS]
        self.command, self.kp, self.kd = tensor(log.command), tensor(log.kp), tensor(log.kd)

    def state(self, rows: Tensor) -> State:
        return State(*(values[rows] for values in self._states))

    def commands(self, rows: Tensor) -> Tensor:
        return self.command[rows[:, None] + torch.arange(1 - COMMANDS, 1)]


class Unknowns(nn.Module):
    """ψ as parameters: logarithms of factors on first guesses that the robot's YAML gives."""

    def __init__(self, log: MotorLog, calibration: Calibration) -> None:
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
        ages = _acting_ages(log)
        self.ages = torch.as_tensor(ages)
        self.delay = nn.Parameter(tensor(ages - 0.5))
        self.shift = nn.Parameter(torch.zeros(count))
        self.drag, self._drag = nn.Parameter(torch.zeros(count)), tensor(0.02 * robot.kd)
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
        self._current = tensor(_current_per_torque(log, ages))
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

    def step(self, data: Recorded, rows: Tensor, load: Tensor | None = None) -> Step:
        """With no load given, it is gravity's and the bearings' drag."""
        state = data.state(rows)
        if load is None:
            load = self.load(state.joint_pos + 0.5 * PERIOD_S * state.joint_vel)
            load = load - self._drag * self.drag * state.joint_vel
        return self._step(self.transmission(), data, rows, state, load)

    def guided(self, data: Recorded, rows: Tensor) -> Step:
        """With the joints moved as they were measured to, which holds whatever loads them."""
        model, state, after = self.transmission(), data.state(rows), data.state(rows + 1)
        change = after.joint_vel - state.joint_vel
        speed = (after.joint_pos - state.joint_pos) / PERIOD_S - (0.5 + 0.5 / SUBSTEPS) * change
        ones = torch.ones_like(model.lightness)
        heavy = replace(model, lightness=ones / GUIDE_INERTIA**0.5, mobility=ones.diag())
        load = GUIDE_INERTIA * change / PERIOD_S
        return self._step(heavy, data, rows, state._replace(joint_vel=speed), load)

    @staticmethod
    def _step(
        model: Transmission, data: Recorded, rows: Tensor, state: State, load: Tensor
    ) -> Step:
        model = forward_model.in_recordings(model, data.recording[rows])
        return forward_model.step(
            model, state, data.commands(rows), data.kp[rows], data.kd[rows], load
        )


@dataclass(frozen=True)
class Identified:
    model: Transmission
    """With a delay for each recording."""
    load: Tensor
    """For each row of the log: gravity, the floor, and whatever the model left unexplained."""
    next_joint_pos: Array
    """For each row: the prediction of equation 22."""
    delays_s: tuple[float, float, float]
    """The shortest, the usual and the longest among the recordings, odd short ones aside."""


def identify(log: MotorLog, calibration: Calibration, steps: int) -> Identified:
    """A floor hides a joint's inertia and friction, so standing rows teach only of motors."""
    data, unknowns = Recorded(log), Unknowns(log, calibration)
    rows = log.log.windows(COMMANDS, 1, *FITTED)
    standing = torch.as_tensor(rows[log.log.standing[rows]])
    hanging = torch.as_tensor(rows[~log.log.standing[rows]] if len(standing) < len(rows) else rows)
    rates = {"weight": 0.004, "delay": 0.01}
    groups = [
        {"params": [value], "lr": rates.get(name.split(".")[0], 0.04)}
        for name, value in unknowns.named_parameters()
    ]
    optimiser = torch.optim.Adam(groups, betas=(0.9, 0.98))
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    for _ in trange(steps, desc="forward model", disable=None):
        batch = hanging[torch.randint(len(hanging), (BATCH,))]
        loss = _misfit(unknowns.step(data, batch).state, data.state(batch + 1)).mean()
        if len(standing):
            batch = standing[torch.randint(len(standing), (BATCH,))]
            loss += _misfit(unknowns.guided(data, batch).state, data.state(batch + 1))[2:].mean()
        optimiser.zero_grad()
        (loss + LIKENESS * unknowns.unlikeness()).backward()
        optimiser.step()
        schedule.step()
        with torch.no_grad():
            unknowns.delay.clamp_(0.01, COMMANDS - 1)
    with torch.no_grad():
        # A recording that is held out whole takes the delay of those that seem most like it.
        taught = data.recording[rows].unique()
        for own in set(range(len(unknowns.ages))) - set(taught.tolist()):
            if len(alike := taught[unknowns.ages[taught] == unknowns.ages[own]]):
                unknowns.delay[own] = unknowns.delay[alike].median()
        return _explain(unknowns, data, log)


def _misfit(predicted: State, measured: State) -> Tensor:
    """Of joint position and velocity, then the motor's."""
    pairs = zip(predicted, measured, [POSITION_SCALE, VELOCITY_SCALE] * 2, strict=False)
    errors = torch.stack([(got - want) / scale for got, want, scale in pairs])
    return nn.functional.huber_loss(errors, torch.zeros_like(errors), reduction="none").mean((1, 2))


def _explain(unknowns: Unknowns, data: Recorded, log: MotorLog) -> Identified:
    """On the floor, the prediction takes the load to be that of the tick before."""
    model, rows = unknowns.transmission(), torch.arange(len(log.command) - 1)
    inertia = torch.linalg.inv(model.lightness[:, None] * model.mobility * model.lightness)
    spin_up = (data.state(rows + 1).joint_vel - data.state(rows).joint_vel) / PERIOD_S @ inertia
    load = spin_up - unknowns.guided(data, rows).torque
    predicted = torch.where(
        torch.as_tensor(log.log.standing[:-1, None]),
        unknowns.step(data, rows, load[rows - 1]).state.joint_pos,
        unknowns.step(data, rows).state.joint_pos,
    )
    low, usual, high = np.quantile(model.delay_s[data.recording], [0.05, 0.5, 0.95]).tolist()
    return Identified(model, load, predicted.double().numpy(), (low, usual, high))


def _servo_torque(log: MotorLog, rows: Rows, age: int | Rows) -> Array:
    """What each servo gives if it is obeying the command of `age` ticks ago."""
    spring = log.kp[rows] * (log.command[rows - age] - log.motor_pos[rows])
    return spring - log.kd[rows] * log.motor_vel[rows]


def _acting_ages(log: MotorLog) -> Rows:
    """For each recording, which command explains the current best: its delay to within a tick."""
    rows = log.log.windows(COMMANDS + 1, 0, *FITTED, HELD_OUT)
    ages = []
    for recording in range(len(log.log.recordings)):
        own = rows[log.log.recording[rows] == recording]
        own = own if len(own) > RATE_HZ else rows
        torques = [_servo_torque(log, own, age) for age in range(1, COMMANDS + 1)]
        ages.append(acting_age(torques, log.motor_current[own]))
        if ages[-1] == COMMANDS:
            raise InputError(
                f"{log.log.recordings[recording].path}: the motors obey "
                f"{1000 * MAX_DELAY_S:.0f} ms late or more, which is past the limit for a mapper"
            )
    return np.array(ages)


def _current_per_torque(log: MotorLog, ages: Rows) -> Array:
    """The tick before is the instrument: plain regression would be shrunk by velocity noise."""
    rows = log.log.windows(COMMANDS, 0, *FITTED)
    torque, before = (
        _servo_torque(log, own, ages[log.log.recording[rows]]) for own in (rows, rows - 1)
    )
    return (before * log.motor_current[rows]).sum(axis=0) / (before * torque).sum(axis=0)
