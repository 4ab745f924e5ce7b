"""MuJoCo on the CPU's threads."""

import mjbatch
import mujoco
import numpy as np
import torch
from torch import Tensor

from tendon_wbc.names import Indices
from tendon_wbc.signals import PERIOD_S
from tendon_wbc_training.tracking.physics.batch import (
    PARAMETER_FIELDS,
    PhysicalParameters,
    write_parameters,
)


class ThreadedPhysics:
    """`Physics` on CPU threads, for tensors on any device. It releases the GIL while it steps."""

    def __init__(self, model: mujoco.MjModel, anchor: int, count: int, threads: int) -> None:
        self._batch = batch = mjbatch.Batch(model, count, threads)
        self._anchor = anchor
        self._steps = round(PERIOD_S / model.opt.timestep)
        self._fields = {name: torch.from_numpy(batch.expand(name)) for name in PARAMETER_FIELDS}
        self._qpos, self._qvel = batch.bind("qpos"), batch.bind("qvel")
        self._ctrl = batch.bind("ctrl")
        self._contacts, self._time = batch.bind("sensordata")[:, 0], batch.bind("time")

    def set_parameters(self, robots: Indices, parameters: PhysicalParameters) -> None:
        """Give these robots newly randomised physical parameters."""
        write_parameters(self._fields, self._anchor, robots, parameters)

    def step(self, qpos: Tensor, qvel: Tensor, targets: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        for array, values in (self._qpos, qpos), (self._qvel, qvel), (self._ctrl, targets):
            array[:] = values.cpu().numpy()
        self._time[:] = 1.0
        self._batch.step(nstep=self._steps)
        # MuJoCo resets a simulation that diverges. The only sign is that its time restarts from 0.
        self._qvel[self._time.ravel() < 1.0] = np.nan
        return (
            qpos.new_tensor(self._qpos),
            qpos.new_tensor(self._qvel),
            qpos.new_tensor(self._contacts),
        )
