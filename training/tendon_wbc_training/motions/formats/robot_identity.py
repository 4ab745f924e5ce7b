"""Which robot a motion file was made for, and which column is which joint."""

from dataclasses import dataclass

import numpy as np

from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.math import rotation
from tendon_wbc_training.motions.formats.robot_files import RobotFile
from tendon_wbc_training.motions.skeleton import Posed, Skeleton, pose

MATCH_M = 0.03
SAMPLES = 20
MAX_ANGLE = 2.0 * np.pi


@dataclass(frozen=True)
class Identity:
    skeleton: Skeleton
    joints: list[str]


def identify(file: RobotFile, skeletons: dict[str, Skeleton]) -> Identity:
    """By its names. Without those, an order counts only if it reproduces the stored link positions;
    with neither, only a robot's full set of joints in the vendor's order is taken.
    """
    count = file.joint_pos.shape[1]
    if (largest := np.abs(file.joint_pos).max()) > MAX_ANGLE:
        raise InputError(f"{file.path}: has a joint angle of {largest:.0f}; expected radians")
    robots = [skeleton for skeleton in skeletons.values() if skeleton.robot]
    for skeleton in robots:
        for joints in _orders(file, skeleton):
            identity = Identity(skeleton, joints)
            if len(set(joints)) == count and _reproduces_links(file, identity):
                return identity
    known = ", ".join(f"{s.robot} ({len(_vendor_order(s))} joints)" for s in robots)
    names = f"begin with {file.joints[0]}" if file.joints else "have no names"
    raise MismatchError(
        f"{file.path}: its {count} joints {names}, and fit no robot that we know: {known}; "
        "describe its robot with --skeleton"
    )


def posed(file: RobotFile, identity: Identity, fps: float, frames: slice = slice(None)) -> Posed:
    """Joints that the file lacks stay at zero."""
    angles = dict(zip(identity.joints, file.joint_pos[frames].T, strict=True))
    bones = identity.skeleton.both_sides()
    offsets, turns = [file.root_pos_w[frames]], [file.root_quat_w[frames]]
    for bone in list(bones.values())[1:]:
        vector = np.outer(angles.get(bone.joint or "", 0.0), np.eye(3)["xyz".index(bone.axis)])
        tilt = rotation.from_vector(np.array(bone.tilt))
        offsets.append(np.array(bone.offset))
        turns.append(rotation.multiply(tilt, rotation.from_vector(vector)))
    return pose(fps, {name: bone.parent for name, bone in bones.items()}, offsets, turns)


def _vendor_order(skeleton: Skeleton) -> dict[str, str]:
    """Each joint, with its link."""
    jointed = [(b.index, b.joint, name) for name, b in skeleton.both_sides().items() if b.joint]
    return {joint: link for _, joint, link in sorted(jointed)}


def _orders(file: RobotFile, skeleton: Skeleton) -> list[list[str]]:
    vendor = _vendor_order(skeleton)
    optional = {n.replace("{side}", side) for n in skeleton.optional for side in skeleton.sides}
    if named := file.named_as(vendor):
        lacking = [joint for joint in vendor if joint not in {*named, *optional}]
        if lacking and set(named) <= set(vendor):
            raise MismatchError(f"{file.path}: lacks the {skeleton.robot}'s {', '.join(lacking)}")
        return [named] if set(named) <= set(vendor) else []
    if file.link_pos_w is None:
        return [list(vendor)]
    depth: dict[str | None, int] = {None: 0}
    for name, bone in skeleton.both_sides().items():
        depth[name] = depth[bone.parent] + 1
    present = [joint for joint, link in vendor.items() if link in (file.links or [link])]
    breadth_first = sorted(present, key=lambda joint: depth[vendor[joint]])  # As Isaac lists them.
    return [list(vendor), present, breadth_first, [j for j in vendor if j not in optional]]


def _reproduces_links(file: RobotFile, identity: Identity) -> bool:
    if file.link_pos_w is None:
        return True
    frames = slice(None, None, max(len(file.joint_pos) // SAMPLES, 1))
    ours = posed(file, identity, 1.0, frames)
    parts = identity.skeleton.find(ours.names)[0]
    landmarks = ours.pos_w[:, parts["knee"] + parts["ankle"] + parts["elbow"]]
    distance = np.linalg.norm(landmarks[:, :, None] - file.link_pos_w[frames, None], axis=-1)
    return bool(distance.mean(axis=0).min(axis=1).max() < MATCH_M)
