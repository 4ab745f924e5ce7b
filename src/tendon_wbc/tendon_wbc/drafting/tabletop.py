"""The table that an arm is bolted to, which its model seldom includes."""

from typing import Self

import mujoco
import numpy as np

from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.geometry import collision_geoms
from tendon_wbc.robot.mjcf import load_spec
from tendon_wbc.robot.mjcf_scene import FLOOR, add_floor
from tendon_wbc.robot.self_collision import CLEARANCE_M
from tendon_wbc.signals import Array

MAX_DISTANCE_M = 10.0
"""The cut-off that MuJoCo's distance query needs. It is beyond any arm's reach."""


class Tabletop:
    """The horizontal plane through a fixed base."""

    def __init__(self, robot: Robot) -> None:
        spec = load_spec(robot)
        add_floor(spec)
        self.model = model = spec.compile()
        self._data = mujoco.MjData(model)
        self._qpos_index = [model.joint(name).qposadr[0] for name in robot.joints]
        self._first_link = model.jnt_bodyid[0]
        self._plane = model.geom(FLOOR).id
        self._height = model.body_pos[model.body_rootid[self._first_link], 2]
        moves = model.body_weldid[model.geom_bodyid] > 0
        self._geoms: list[int] = np.flatnonzero(collision_geoms(model) & moves).tolist()
        at_rest = self.gaps(robot.default_pos, self._geoms)
        # A geom that is near the table at rest may come `CLEARANCE_M` nearer than it is then.
        self._min_gaps = np.minimum(CLEARANCE_M, at_rest - CLEARANCE_M)

    @classmethod
    def under(cls, robot: Robot) -> Self | None:
        """Return the table of a robot that rises from a fixed base. One that hangs has none."""
        if not robot.is_fixed:
            return None
        table = cls(robot)
        mujoco.mj_comPos(table.model, table._data)
        rise = table._data.subtree_com[table._first_link, 2] - table._height
        return table if rise > CLEARANCE_M else None

    def gaps(self, joint_pos: Array, geoms: list[int]) -> Array:
        """Return the height of each of these geoms above the table, in m."""
        model, data = self.model, self._data
        data.qpos[self._qpos_index] = joint_pos
        mujoco.mj_kinematics(model, data)
        data.geom_xpos[self._plane, 2] = self._height
        heights = [
            mujoco.mj_geomDistance(model, data, self._plane, geom, MAX_DISTANCE_M, None)
            for geom in geoms
        ]
        return np.array(heights)

    def geom_too_near(self, joint_pos: Array) -> int | None:
        """Return a geom that is too near the table at these joint angles, if any is."""
        too_near = np.flatnonzero(self.gaps(joint_pos, self._geoms) < self._min_gaps)
        return self._geoms[too_near[0]] if len(too_near) else None
