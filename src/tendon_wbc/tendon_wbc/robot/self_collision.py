"""Checks that a pose keeps the robot's links apart."""

import mujoco
import numpy as np

from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.geometry import collision_geoms
from tendon_wbc.robot.mjcf import load_spec
from tendon_wbc.signals import Array

CLEARANCE_M = 0.02
"""The least gap between two links. It leaves room for a limb that sags on its cables."""
TOLERANCE_M = 0.002
"""A gap may fall short of its limit by this much."""

BodyPair = tuple[int, int]


class SelfCollisionCheck:
    """Finds poses in which two links come within `CLEARANCE_M` of each other.

    Links that are already nearer than that in the rest pose must come no nearer. The rest pose is
    at first the default pose. The pairs in the description's `may_touch` are not checked.

    Attributes:
        model: The robot's MuJoCo model, whose body ids a `BodyPair` holds.
        has_self_collisions: Whether the MJCF lets links collide. If not, they are still checked.
    """

    def __init__(self, robot: Robot) -> None:
        self.model = model = load_spec(robot).compile()
        model.geom_margin[:] = model.pair_margin[:] = model.body_margin[:] = CLEARANCE_M
        # The midphase's bounding volumes were compiled without this margin.
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_MIDPHASE
        self._data = mujoco.MjData(model)
        self._qpos_index = np.array([model.joint(name).qposadr[0] for name in robot.joints])
        geoms = collision_geoms(model)
        can_collide = model.geom_contype[geoms, None] & model.geom_conaffinity[geoms]
        self.has_self_collisions = bool(can_collide.any())
        if not self.has_self_collisions:  # The MJCF's geoms touch only the floor.
            model.geom_contype[geoms] = model.geom_conaffinity[geoms] = 1
            model.body_contype[:] = model.body_conaffinity[:] = 1
        self._may_touch = {frozenset(links) for links in robot.description.may_touch}
        self._link_names = [_link_name(model, body) for body in range(model.nbody)]
        self.set_rest_pose(robot.default_pos)

    def names(self, pair: BodyPair) -> tuple[str, str]:
        """Return the names of two links, as `may_touch` takes them."""
        return self._link_names[pair[0]], self._link_names[pair[1]]

    def let_touch(self, pair: BodyPair) -> None:
        """Leave these links out from now on, as if they were in `may_touch`."""
        self._may_touch.add(frozenset(self.names(pair)))

    def set_rest_pose(self, joint_pos: Array) -> None:
        """Take these joint angles as the rest pose."""
        self._rest_gaps = self.gaps(joint_pos)
        if not self.has_self_collisions:
            # The geoms of such an MJCF may overlap at the joints, so those pairs are ignored.
            self._rest_gaps |= {pair: -np.inf for pair, gap in self._rest_gaps.items() if gap < 0.0}

    def first_collision(self, poses: Array) -> str | None:
        """Return a message about the first two links that come too near in (poses, joints)."""
        for joint_pos in poses:
            if pairs := self.too_near(joint_pos):
                first, second = self.names(pairs[0])
                return (
                    f"{first} would come within {100 * CLEARANCE_M:g} cm of {second} "
                    f"(if that is harmless, add [{first}, {second}] to the robot's `may_touch`)"
                )
        return None

    def too_near(self, joint_pos: Array) -> list[BodyPair]:
        """Return the pairs of links that are too near each other at these joint angles."""
        return [
            pair
            for pair, gap in self.gaps(joint_pos).items()
            if gap < min(self._rest_gaps.get(pair, CLEARANCE_M), CLEARANCE_M) - TOLERANCE_M
            and frozenset(self.names(pair)) not in self._may_touch
        ]

    def gaps(self, joint_pos: Array) -> dict[BodyPair, float]:
        """Return the distance in m between each two links that are within the clearance."""
        model, data = self.model, self._data
        data.qpos[self._qpos_index] = joint_pos
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        gaps: dict[BodyPair, float] = {}
        pairs = np.sort(model.geom_bodyid[data.contact.geom]).tolist()
        for (first, second), gap in zip(pairs, data.contact.dist.tolist(), strict=True):
            if first != 0:  # Body 0 is the world, which holds the floor.
                gaps[first, second] = min(gap, gaps.get((first, second), gap))
        return gaps


def _link_name(model: mujoco.MjModel, body: int) -> str:
    """Return a body's name. One that has none counts as a part of its parent."""
    return model.body(body).name or _link_name(model, model.body_parentid[body])
