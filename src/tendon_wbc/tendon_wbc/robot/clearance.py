"""Whether a pose keeps the robot's parts apart."""

import mujoco
import numpy as np

from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.mjcf import load_spec
from tendon_wbc.signals import Array

CLEARANCE_M = 0.02
"""Room for a limb that sags on its cables."""
ROUNDING_M = 0.002


class SelfCollisionCheck:
    """Parts that are nearer than that at rest, at first the default pose, must come no nearer."""

    def __init__(self, robot: Robot) -> None:
        self._model = model = load_spec(robot).compile()
        model.geom_margin[:] = model.pair_margin[:] = model.body_margin[:] = CLEARANCE_M
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_MIDPHASE  # Compiled for no margin.
        self._data = mujoco.MjData(model)
        self._joints = np.array([model.joint(name).qposadr[0] for name in robot.joints])
        solid = ((model.geom_contype | model.geom_conaffinity) != 0) & (model.geom_bodyid > 0)
        self._only_floor = not (
            model.geom_contype[solid, None] & model.geom_conaffinity[solid]
        ).any()
        if self._only_floor:
            model.geom_contype[solid] = model.geom_conaffinity[solid] = 1
            model.body_contype[:] = model.body_conaffinity[:] = 1
        self.rest_in(robot.default_pos)

    def rest_in(self, pose: Array) -> None:
        self._at_rest = self._gaps(pose)
        if self._only_floor:  # Then nobody has kept its shapes from overlapping at the joints.
            self._at_rest |= {links: -np.inf for links, gap in self._at_rest.items() if gap < 0.0}

    def broken(self, poses: Array) -> str | None:
        """Of (poses, joints), the first two links that come too near."""
        for pose in poses:
            for links, gap in self._gaps(pose).items():
                if gap < min(self._at_rest.get(links, CLEARANCE_M), CLEARANCE_M) - ROUNDING_M:
                    first, second = (self._model.body(link).name for link in links)
                    return f"{first} would come within {100 * CLEARANCE_M:g} cm of {second}"
        return None

    def _gaps(self, pose: Array) -> dict[tuple[int, int], float]:
        model, data = self._model, self._data
        data.qpos[self._joints] = pose
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        gaps: dict[tuple[int, int], float] = {}
        touching = np.sort(model.geom_bodyid[data.contact.geom]).tolist()
        for (first, second), gap in zip(touching, data.contact.dist.tolist(), strict=True):
            if first:  # Not the floor.
                gaps[first, second] = min(gap, gaps.get((first, second), gap))
        return gaps
