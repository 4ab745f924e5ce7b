"""Works out which robot a motion file was made for, and which column is which joint."""

from dataclasses import dataclass

import numpy as np

from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.math import rotation
from tendon_wbc_training.motions.formats.robot_files import RobotFile
from tendon_wbc_training.motions.skeleton import BonePoses, Skeleton, forward_kinematics

MAX_LINK_ERROR_M = 0.03
"""How near knees, ankles and elbows must come to the file's links for a joint order to count."""
COMPARED_FRAMES = 20
MAX_ANGLE_RAD = 2.0 * np.pi
"""A file with a larger joint angle is taken to be in degrees, and is refused."""


@dataclass(frozen=True)
class RobotIdentity:
    """The robot that a file was made for, and the joint that each of its columns holds."""

    skeleton: Skeleton
    joints: list[str]


def identify(file: RobotFile, skeletons: dict[str, Skeleton]) -> RobotIdentity:
    """Return the known robot, and the order of its joints, that fit a file.

    The file's joint names decide. Without them, an order counts only if it reproduces the stored
    link positions. With neither, only a robot's full set of joints in the vendor's order is taken.
    """
    count = file.joint_pos.shape[1]
    largest = np.abs(file.joint_pos).max()
    if largest > MAX_ANGLE_RAD:
        raise InputError(f"{file.path}: has a joint angle of {largest:.0f}; expected radians")
    robots = [skeleton for skeleton in skeletons.values() if skeleton.robot]
    for skeleton in robots:
        for joints in _candidate_orders(file, skeleton):
            identity = RobotIdentity(skeleton, joints)
            if len(set(joints)) == count and _reproduces_links(file, identity):
                return identity
    known = ", ".join(f"{robot.robot} ({len(_vendor_order(robot))} joints)" for robot in robots)
    names = f"begin with {file.joints[0]}" if file.joints else "have no names"
    raise MismatchError(
        f"{file.path}: its {count} joints {names}, and fit no robot that we know: {known}; "
        "describe its robot with --skeleton"
    )


def bone_poses(
    file: RobotFile, identity: RobotIdentity, fps: float, frames: slice = slice(None)
) -> BonePoses:
    """Return the poses of the robot's links in these frames. Joints the file lacks are zero."""
    angles = dict(zip(identity.joints, file.joint_pos[frames].T, strict=True))
    bones = identity.skeleton.expanded_bones()
    offsets = [file.root_pos_w[frames]]
    local_quats = [file.root_quat_w[frames]]
    for bone in list(bones.values())[1:]:
        vector = np.outer(angles.get(bone.joint or "", 0.0), np.eye(3)["xyz".index(bone.axis)])
        tilt = rotation.from_vector(np.array(bone.tilt))
        offsets.append(np.array(bone.offset))
        local_quats.append(rotation.multiply(tilt, rotation.from_vector(vector)))
    return forward_kinematics(
        fps, {name: bone.parent for name, bone in bones.items()}, offsets, local_quats
    )


def _vendor_order(skeleton: Skeleton) -> dict[str, str]:
    """Return the link that each joint moves, with the joints in the vendor's order."""
    bones = skeleton.expanded_bones()
    jointed = [(bone.index, bone.joint, link) for link, bone in bones.items() if bone.joint]
    return {joint: link for _, joint, link in sorted(jointed)}


def _candidate_orders(file: RobotFile, skeleton: Skeleton) -> list[list[str]]:
    """Return the lists of this robot's joints that the file's columns might hold."""
    vendor = _vendor_order(skeleton)
    optional = {
        name.replace("{side}", side) for name in skeleton.optional for side in skeleton.sides
    }
    named = file.joints_spelt_as(vendor)
    if named:
        if not set(named) <= set(vendor):
            return []
        missing = [joint for joint in vendor if joint not in named and joint not in optional]
        if missing:
            raise MismatchError(f"{file.path}: lacks the {skeleton.robot}'s {', '.join(missing)}")
        return [named]
    if file.link_pos_w is None:
        return [list(vendor)]
    depth: dict[str | None, int] = {None: 0}
    for name, bone in skeleton.expanded_bones().items():
        depth[name] = depth[bone.parent] + 1
    present = [joint for joint, link in vendor.items() if not file.links or link in file.links]
    breadth_first = sorted(present, key=lambda joint: depth[vendor[joint]])  # As Isaac lists them.
    required = [joint for joint in vendor if joint not in optional]
    return [list(vendor), present, breadth_first, required]


def _reproduces_links(file: RobotFile, identity: RobotIdentity) -> bool:
    """Return whether forward kinematics agrees with the file's link positions, if it has any."""
    if file.link_pos_w is None:
        return True
    frames = slice(None, None, max(len(file.joint_pos) // COMPARED_FRAMES, 1))
    poses = bone_poses(file, identity, 1.0, frames)
    part_bones = identity.skeleton.match_parts(poses.names).part_bones
    landmarks = poses.pos_w[:, part_bones["knee"] + part_bones["ankle"] + part_bones["elbow"]]
    distance = np.linalg.norm(landmarks[:, :, None] - file.link_pos_w[frames, None], axis=-1)
    # The file's links may be in any order, so each landmark is compared with the nearest one.
    landmark_errors = distance.mean(axis=0).min(axis=1)
    return bool(landmark_errors.max() < MAX_LINK_ERROR_M)
