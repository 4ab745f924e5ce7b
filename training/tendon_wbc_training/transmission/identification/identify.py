"""Identifies the forward model from a log (equation 23), and judges it on held-out rows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tendon_wbc.errors import InputError
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.signals import PERIOD_S, Array, ticks
from tendon_wbc_training.transmission.data.log import FITTED, HELD_OUT, Rows, TransmissionLog
from tendon_wbc_training.transmission.data.motor_log import MotorLog
from tendon_wbc_training.transmission.identification.forward_model import (
    COMMAND_HISTORY,
    ForwardModel,
    ModelState,
    MotorState,
    delayed,
)
from tendon_wbc_training.transmission.identification.joint_fit import WINDOW_TICKS, JointFit
from tendon_wbc_training.transmission.identification.motor_fit import MARGIN_TICKS, MotorFit
from tendon_wbc_training.transmission.identification.sensor_model import MEMORY_TICKS, SensorModel

FREE_RUN_TICKS = ticks(0.5)
FREE_RUNS = 512
"""A free run simulates from commands alone. At most this many are made, of `FREE_RUN_TICKS`."""
DIVERGED_RAD = 1.0
"""The model has diverged if a joint's RMS error in the free runs reaches this."""
ROWS_AT_ONCE = 2048
STD_PER_MAD = 1.4826
"""A normal distribution's standard deviation over its median absolute deviation."""


class DelaySpread(NamedTuple):
    """The recordings' command delays in s: the 5 %, 50 % and 95 % quantiles over the log's rows.

    Quantiles are used so that a short recording with an unusual delay is ignored.
    """

    shortest: float
    median: float
    longest: float


@dataclass(frozen=True)
class IdentifiedTransmission:
    """The fitted forward model, and its estimates over the log, which are (rows, joints)."""

    model: ForwardModel
    nominal: dict[str, Array]
    """What the robot's description suggests for each constant of `model.motors`."""
    sensors: SensorModel
    noise: Tensor
    """The standard deviations of q̇, p, ṗ and the current about the model, as (4, joints)."""
    delay_s: Tensor
    """The command delay of each recording."""
    delays_s: DelaySpread
    offset: Tensor
    """b with its learned residual, at each row."""
    load: Tensor
    """The external torque on each joint: gravity, the floor, and all that is left unexplained."""
    next_joint_pos: Array
    """The prediction of equation 22, for each row but the last."""
    free_run_rmse: Array | None
    """Each joint's held-out error in rad over FREE_RUN_TICKS from commands alone, while hanging."""


def identify(motor_log: MotorLog, calibration: Calibration, steps: int) -> IdentifiedTransmission:
    """Fit the motors' side in so many steps of gradient descent, and then the joints' side.

    Ground contact forces would be mistaken for a joint's inertia and friction, so the joints' side
    is fitted where the robot hangs. Only a log with no such rows uses its standing ones.
    """
    log, motors = motor_log.log, MotorFit(motor_log, calibration)
    motors.fit(steps)
    all_rows = torch.arange(len(log))
    playbacks = [
        motors.simulate((rows - MEMORY_TICKS).clamp(min=0), MEMORY_TICKS + 1)
        for rows in all_rows.split(ROWS_AT_ONCE)
    ]
    tension = torch.cat([playback.tension for playback in playbacks])
    if not tension.isfinite().all():
        raise _diverged()
    errors = torch.cat([playback.errors[:, -1] for playback in playbacks], dim=1)
    joint_pos = motors.true_joint_pos(all_rows, torch.zeros(1))[:, 0]
    joints = JointFit(calibration, joint_pos, tension)
    margin = WINDOW_TICKS + MARGIN_TICKS
    joints.fit(torch.as_tensor(_prefer_hanging(log, log.windows(margin, margin, *FITTED))))

    simulator = _LogSimulator(motors, joints)
    load = joints.measured_load()
    # For a standing robot, the prediction uses the latest load that past readings alone give.
    next_joint_pos = torch.where(
        torch.as_tensor(log.standing[:, None]),
        simulator.run(all_rows, 1, load[(all_rows - margin).clamp(min=0)])[0],
        simulator.run(all_rows, 1)[0],
    )
    delays_s = np.quantile(motors.delay_s[log.recording_index], [0.05, 0.5, 0.95]).tolist()
    return IdentifiedTransmission(
        model=simulator.model,
        nominal={name: prior.nominal for name, prior in motors.priors.items()},
        sensors=motors.sensors(),
        noise=STD_PER_MAD * errors.abs().median(dim=1).values,
        delay_s=motors.delay_s,
        delays_s=DelaySpread(*delays_s),
        offset=motors.offset(joint_pos, all_rows),
        load=load,
        next_joint_pos=next_joint_pos[:-1].double().numpy(),
        free_run_rmse=_free_run_rmse(simulator, log),
    )


class _LogSimulator:
    """Runs the whole forward model under a log's commands, from the readings of given rows."""

    def __init__(self, motors: MotorFit, joints: JointFit) -> None:
        self._motors, self._joints = motors, joints
        self.model = joints.model(motors.motors()).stabilised()

    def run(self, rows: Tensor, ticks: int, load: Tensor | None = None) -> Tensor:
        """Return the joints' readings (ticks, rows, joints). By default the robot hangs."""
        motors, data, model = self._motors, self._motors.data, self.model
        joint_pos, joint_vel, motor_pos, motor_vel, _ = data.state(rows)
        lag_s = motors.sensors().delay_s[0]
        joint_pos = joint_pos + lag_s * joint_vel
        stretch = motor_pos - joint_pos @ model.matrix.T - motors.offset(joint_pos, rows)
        state = ModelState(joint_pos, joint_vel, MotorState.steady(motor_pos, motor_vel, stretch))
        delay_s, readings = motors.delay_s[data.recording_index[rows], None], []
        for tick in range(ticks):
            commands = delayed(data.last_commands(rows + tick, COMMAND_HISTORY), delay_s)
            servos = model.motors.servo_inputs(commands, data.kp[rows], data.kd[rows])
            midway = state.joint_pos + 0.5 * PERIOD_S * state.joint_vel
            tick_load = self._joints.hanging_load(midway, state.joint_vel) if load is None else load
            state = model.step(state, servos, motors.offset(midway, rows), tick_load).state
            readings.append(state.joint_pos - lag_s * state.joint_vel)
        return torch.stack(readings)


def _free_run_rmse(simulator: _LogSimulator, log: TransmissionLog) -> Array | None:
    """Return the error of open-loop runs on held-out hanging rows, and refuse divergence."""
    rows = log.windows(COMMAND_HISTORY, FREE_RUN_TICKS, HELD_OUT)
    rows = rows[~log.standing[rows]]
    if not len(rows):
        return None
    rows = rows[:: 1 + len(rows) // FREE_RUNS]
    measured = log.signals["joint_pos"][rows + np.arange(1, FREE_RUN_TICKS + 1)[:, None]]
    errors = simulator.run(torch.as_tensor(rows), FREE_RUN_TICKS).numpy() - measured
    rmse: Array = np.sqrt((errors**2).mean(axis=(0, 1)))
    if not (rmse < DIVERGED_RAD).all():
        raise _diverged()
    return rmse


def _prefer_hanging(log: TransmissionLog, rows: Rows) -> Rows:
    is_standing = log.standing[rows]
    return rows if is_standing.all() else rows[~is_standing]


def _diverged() -> InputError:
    return InputError(
        "The forward model diverges on these recordings; check each drive's `armature` and "
        "`torque` in the robot's YAML, and that the motors run a plain PD servo"
    )
