"""Chooses the joints that a description lists, and refuses mechanisms that it cannot describe."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import mujoco
import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.robot.geometry import joints_carrying
from tendon_wbc.robot.mjcf_mechanism import (
    JOINT_TRANSMISSIONS,
    equality_joints,
    joint_names,
    tendon_joints,
)

ACCESSORY_MASS_SHARE = 0.05
"""A joint that moves less than this share of the moving mass is an accessory, like a gripper's."""


def actuator_joints(model: mujoco.MjModel, actuator: int) -> set[int]:
    """Return the joints that an actuator drives, directly or through a tendon."""
    kind = mujoco.mjtTrn(model.actuator_trntype[actuator])
    target = model.actuator_trnid[actuator, 0]
    if kind == mujoco.mjtTrn.mjTRN_TENDON:
        return tendon_joints(model, target)
    return {int(target)} if kind in JOINT_TRANSMISSIONS else set()


def choose_joints(model: mujoco.MjModel, leave_out: Sequence[str], path: Path) -> list[int]:
    """Return the ids of the hinges that have a motor each. Without actuators, every joint has one.

    The joints that match a pattern of `leave_out` are dropped, and so are unsupported ones in an
    accessory. Any other unsupported joint is refused.
    """
    movable = set(np.flatnonzero(model.jnt_type != mujoco.mjtJoint.mjJNT_FREE).tolist())
    actuated = {joint for actuator in range(model.nu) for joint in actuator_joints(model, actuator)}
    driven = actuated or movable
    trees = {model.body_rootid[model.jnt_bodyid[joint]] for joint in driven}
    candidates = {joint for joint in movable if model.body_rootid[model.jnt_bodyid[joint]] in trees}
    candidates -= _matching(model, candidates, leave_out, path)
    equalities = np.flatnonzero(model.eq_active0).tolist()
    constrained = {joint for equality in equalities for joint in equality_joints(model, equality)}
    unsupported = {
        "only hinges are supported, unlike {}": {
            joint for joint in candidates if model.jnt_type[joint] != mujoco.mjtJoint.mjJNT_HINGE
        },
        "a mimic or equality constraint ties {}, and passive joints and closed loops are not "
        "supported": candidates & constrained,
        "no actuator drives {}, and passive joints are not supported": candidates - driven,
    }
    chosen = candidates.difference(*unsupported.values())
    carrying = joints_carrying(model, chosen)
    moved_mass = model.body_subtreemass[model.jnt_bodyid]
    accessory_mass = ACCESSORY_MASS_SHARE * max(moved_mass[list(candidates)], default=0.0)
    for message, joints in unsupported.items():
        if any(joint in carrying or moved_mass[joint] > accessory_mass for joint in joints):
            remedy = "" if joints & carrying else "; `--leave-out` fixes joints in place"
            raise InputError(f"{path}: {message.format(joint_names(model, joints))}{remedy}")
    if not chosen:
        raise InputError(f"{path}: has no hinge with a motor, so there is nothing to describe")
    return sorted(chosen)


def _matching(
    model: mujoco.MjModel, joints: set[int], patterns: Sequence[str], path: Path
) -> set[int]:
    """Return the joints whose names match a pattern. A pattern that matches none is refused."""
    names = {joint: model.joint(joint).name for joint in joints}
    matching = set()
    for pattern in patterns:
        hits = {j for j, name in names.items() if name == pattern or fnmatchcase(name, pattern)}
        if not hits:
            raise InputError(
                f"{path}: no joint matches {pattern}; it has {joint_names(model, joints)}"
            )
        matching |= hits
    return matching
