"""Chooses the joints that a description lists, and refuses mechanisms that it cannot describe."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import mujoco
import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.robot.geometry import joints_above
from tendon_wbc.robot.mjcf_mechanism import equality_joints, joint_names, tendon_joints

ACCESSORY_MASS_SHARE = 0.05
"""A joint that moves less than this share of the moving mass is an accessory, like a gripper's."""


def actuator_joints(model: mujoco.MjModel, actuator: int) -> set[int]:
    """Return the joints that an actuator drives, directly or through a tendon."""
    kind, target = (
        mujoco.mjtTrn(model.actuator_trntype[actuator]),
        model.actuator_trnid[actuator, 0],
    )
    if kind == mujoco.mjtTrn.mjTRN_TENDON:
        return tendon_joints(model, target)
    on_joint = kind in (mujoco.mjtTrn.mjTRN_JOINT, mujoco.mjtTrn.mjTRN_JOINTINPARENT)
    return {int(target)} if on_joint else set()


def choose_joints(model: mujoco.MjModel, leave_out: Sequence[str], path: Path) -> list[int]:
    """Return the ids of the hinges that have a motor each. Without actuators, every joint has one.

    The joints that match a pattern of `leave_out` are dropped, and so are unsupported ones in an
    accessory. Any other unsupported joint is refused.
    """
    movable = set(np.flatnonzero(model.jnt_type != mujoco.mjtJoint.mjJNT_FREE).tolist())
    driven = {
        joint for each in range(model.nu) for joint in actuator_joints(model, each)
    } or movable
    trees = {model.body_rootid[model.jnt_bodyid[joint]] for joint in driven}
    own = {joint for joint in movable if model.body_rootid[model.jnt_bodyid[joint]] in trees}
    own -= _matching(model, own, leave_out, path)
    active = np.flatnonzero(model.eq_active0).tolist()
    unsupported = {
        "only hinges are supported, unlike {}": {
            joint for joint in own if model.jnt_type[joint] != mujoco.mjtJoint.mjJNT_HINGE
        },
        "a mimic or equality constraint ties {}, and passive joints and closed loops are not "
        "supported": own & {joint for each in active for joint in equality_joints(model, each)},
        "no actuator drives {}, and passive joints are not supported": own - driven,
    }
    chosen = own.difference(*unsupported.values())
    carrying = {above for joint in chosen for above in joints_above(model, model.jnt_bodyid[joint])}
    moved_mass = model.body_subtreemass[model.jnt_bodyid]
    accessory_mass = ACCESSORY_MASS_SHARE * max(moved_mass[list(own)], default=0.0)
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
    matching = set()
    for pattern in patterns:
        names = {joint: model.joint(joint).name for joint in joints}
        hits = {j for j, name in names.items() if name == pattern or fnmatchcase(name, pattern)}
        if not hits:
            raise InputError(
                f"{path}: no joint matches {pattern}; it has {joint_names(model, joints)}"
            )
        matching |= hits
    return matching
