"""MuJoCo Warp: quick on an NVIDIA GPU, and slow but the same on a CPU."""

import sys
from contextlib import AbstractContextManager, redirect_stdout
from typing import Any

import mujoco
import mujoco_warp
import torch
import warp
from torch import Tensor

from tendon_wbc.names import Indices
from tendon_wbc.signals import PERIOD_S
from tendon_wbc_training.tracking.physics.batch import (
    PARAMETER_FIELDS,
    PhysicalParameters,
    write_parameters,
)

CONTACTS, CONSTRAINTS = 64, 320
"""Buffer sizes per robot; contacts are pooled. A robot that overflows them counts as diverged."""
_OVERFLOW = mujoco_warp.OverflowType
_UNCONVERGED = int(_OVERFLOW.ITERATIONS | _OVERFLOW.LS_ITERATIONS)


class WarpPhysics:
    """`Physics` in MuJoCo Warp. Torch shares its arrays, so the state never leaves the device."""

    def __init__(self, model: mujoco.MjModel, anchor: int, count: int, device: str) -> None:
        self._anchor = anchor
        self._steps = round(PERIOD_S / model.opt.timestep)
        self._graph = None
        # Warp reports on standard output as it starts and compiles.
        with redirect_stdout(sys.stderr), warp.ScopedDevice(device) as scope:
            self._device = scope
            self._model = mujoco_warp.put_model(model, dict.fromkeys(PARAMETER_FIELDS, count))
            self._model.opt.warn_overflow = 0
            self._data = data = mujoco_warp.make_data(model, count, CONTACTS, njmax=CONSTRAINTS)
            self._tick()
            if self._device.is_cuda:
                with warp.ScopedCapture() as capture:
                    self._tick()
                self._graph = capture.graph
                warp.synchronize()
        self._fields = {
            name: warp.to_torch(getattr(self._model, name)) for name in PARAMETER_FIELDS
        }
        self._qpos, self._qvel, self._ctrl = map(warp.to_torch, (data.qpos, data.qvel, data.ctrl))
        self._sensors, self._overflow = map(warp.to_torch, (data.sensordata, data.overflow))

    def set_parameters(self, robots: Indices, parameters: PhysicalParameters) -> None:
        write_parameters(self._fields, self._anchor, robots, parameters)

    def step(self, qpos: Tensor, qvel: Tensor, targets: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        for shared, values in (self._qpos, qpos), (self._qvel, qvel), (self._ctrl, targets):
            shared.copy_(values)
        self._overflow.zero_()
        with self._in_order_with_torch():
            if self._graph:
                warp.capture_launch(self._graph)
            else:
                self._tick()
        overflowed = (self._overflow & ~_UNCONVERGED) != 0
        qvel = self._qvel.masked_fill(overflowed[:, None], torch.nan)
        return self._qpos.clone(), qvel, self._sensors[:, 0].clone()

    def _in_order_with_torch(self) -> AbstractContextManager[Any]:
        """Return a scope in which Warp's work is queued on torch's stream."""
        if self._device.is_cuda:
            return warp.ScopedStream(warp.stream_from_torch(self._qpos.device))
        return warp.ScopedDevice(self._device)

    def _tick(self) -> None:
        for _ in range(self._steps):
            mujoco_warp.step(self._model, self._data)
