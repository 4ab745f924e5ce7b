"""MuJoCo on the CPU's threads."""

import mjbatch
import mujoco
import numpy as np

from tendon_wbc.names import Indices
from tendon_wbc.signals import PERIOD_S, Array
from tendon_wbc_training.tracking.physics.batch import BUILD_FIELDS, Build, write_build


class ThreadedPhysics:
    def __init__(self, model: mujoco.MjModel, anchor: int, count: int, threads: int) -> None:
        self._batch = batch = mjbatch.Batch(model, count, threads)
        self._anchor = anchor
        self._steps = round(PERIOD_S / model.opt.timestep)
        self._fields = {name: batch.expand(name) for name in BUILD_FIELDS}
        self._qpos, self._qvel = batch.bind("qpos"), batch.bind("qvel")
        self._ctrl = batch.bind("ctrl")
        self._contacts, self._time = batch.bind("sensordata")[:, 0], batch.bind("time")

    def rebuild(self, robots: Indices, build: Build) -> None:
        write_build(self._fields, self._anchor, robots, build)

    def step(self, qpos: Array, qvel: Array, targets: Array) -> tuple[Array, Array, Array]:
        self._qpos[:], self._qvel[:], self._ctrl[:], self._time[:] = qpos, qvel, targets, 1.0
        self._batch.step(nstep=self._steps)
        # MuJoCo answers a divergence by starting over, which only its clock gives away.
        self._qvel[self._time.ravel() < 1.0] = np.nan
        return self._qpos.copy(), self._qvel.copy(), self._contacts.copy()
