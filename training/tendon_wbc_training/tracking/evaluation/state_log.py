"""A log of the simulated robot's true state."""

import mujoco
import numpy as np

from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array, Frame


class StateLog:
    """The true joint and link states of a MuJoCo simulation, at the ticks that were appended."""

    def __init__(self, robot: Robot, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        self._qpos_index = [model.joint(name).qposadr[0] for name in robot.joints]
        self._qvel_index = [model.joint(name).dofadr[0] for name in robot.joints]
        self._bodies = [model.body(name).id for name in robot.links]
        com_w = data.subtree_com[model.body_rootid[self._bodies[0]]]
        self._live_arrays = (data.qpos, data.qvel, data.xpos, data.xquat, data.cvel, com_w)
        self._rows: list[list[Array]] = []

    def append(self) -> None:
        """Log the present state. `mj_forward` must have run since the last physics step."""
        self._rows.append([array.copy() for array in self._live_arrays])

    def frames(self) -> Frame:
        """Return the logged states, with time as the first axis of each array."""
        qpos, qvel, xpos, xquat, cvel, com_w = map(np.array, zip(*self._rows, strict=True))
        pos_w = xpos[:, self._bodies]
        # MuJoCo gives each body's velocity at the whole robot's centre of mass.
        ang_vel_w, lin_vel_at_com_w = np.split(cvel[:, self._bodies], 2, axis=-1)
        return Frame(
            joint_pos=qpos[:, self._qpos_index],
            joint_vel=qvel[:, self._qvel_index],
            link_pos_w=pos_w,
            link_quat_w=xquat[:, self._bodies],
            link_lin_vel_w=lin_vel_at_com_w + np.cross(ang_vel_w, pos_w - com_w[:, None]),
            link_ang_vel_w=ang_vel_w,
        )
