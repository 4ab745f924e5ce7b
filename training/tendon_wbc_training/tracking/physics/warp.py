"""MuJoCo Warp: quick on an NVIDIA GPU, and slow but the same on a CPU."""

import sys
from contextlib import redirect_stdout

import mujoco
import mujoco_warp
import numpy as np
import warp

from tendon_wbc.names import Indices
from tendon_wbc.signals import PERIOD_S, Array
from tendon_wbc_training.tracking.physics.batch import BUILD_FIELDS, Build, write_build

CONTACTS, CONSTRAINTS = 64, 320
"""Room for each robot; contacts are pooled. Whatever robots an overflow touches have diverged."""
_OVERFLOW = mujoco_warp.OverflowType
_UNCONVERGED = int(_OVERFLOW.ITERATIONS | _OVERFLOW.LS_ITERATIONS)


class WarpPhysics:
    """The state goes to the device and back each tick, since the task runs on the host."""

    def __init__(self, model: mujoco.MjModel, anchor: int, count: int, device: str) -> None:
        self._anchor = anchor
        self._steps = round(PERIOD_S / model.opt.timestep)
        self._graph = None
        self._rebuilt = False
        # Warp reports on standard output as it starts and compiles.
        with redirect_stdout(sys.stderr), warp.ScopedDevice(device) as scope:
            self._device = scope
            self._model = mujoco_warp.put_model(model, dict.fromkeys(BUILD_FIELDS, count))
            self._model.opt.warn_overflow = 0
            self._data = mujoco_warp.make_data(model, count, CONTACTS, njmax=CONSTRAINTS)
            self._fields = {n: getattr(self._model, n).numpy().copy() for n in BUILD_FIELDS}
            self._tick()
            if self._device.is_cuda:
                with warp.ScopedCapture() as capture:
                    self._tick()
                self._graph = capture.graph

    def rebuild(self, robots: Indices, build: Build) -> None:
        write_build(self._fields, self._anchor, robots, build)
        self._rebuilt = True

    def step(self, qpos: Array, qvel: Array, targets: Array) -> tuple[Array, Array, Array]:
        data = self._data
        with warp.ScopedDevice(self._device):
            for name, values in self._fields.items() if self._rebuilt else ():
                getattr(self._model, name).assign(values)
            self._rebuilt = False
            for array, values in (data.qpos, qpos), (data.qvel, qvel), (data.ctrl, targets):
                array.assign(values.astype(np.float32))
            data.overflow.zero_()
            if self._graph:
                warp.capture_launch(self._graph)
            else:
                self._tick()
            results = (data.qpos, data.qvel, data.sensordata)
            qpos, qvel, sensors = (array.numpy().astype(np.float64) for array in results)
            qvel[(data.overflow.numpy() & ~_UNCONVERGED) != 0] = np.nan
        return qpos, qvel, sensors[:, 0]

    def _tick(self) -> None:
        for _ in range(self._steps):
            mujoco_warp.step(self._model, self._data)
