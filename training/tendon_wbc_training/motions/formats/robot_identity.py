"""Works out which robot a motion file was made for, and which column is which joint.

In a file without joint names, an order is accepted if it reproduces the file's link positions or
joint axes. A file with neither is taken to be the G1's if it has 29 joints, and a PHC file with 23
to lack the wrists. Missing joints stay at rest, but the G1's hips and knees are required.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.math import rotation
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import Array
from tendon_wbc_training.motions.formats.robot_files import RobotFile
from tendon_wbc_training.motions.skeleton import BonePoses, Skeleton, forward_kinematics

MAX_LINK_ERROR_M = 0.03
"""How near knees, ankles and elbows must come to the file's links for a joint order to count."""
MAX_OFF_AXIS_RAD = 0.01
"""How far, on average, a file's joint rotations may leave the axes of the joints that fit."""
MAX_ANGLE_RAD = 2.0 * np.pi
"""A file with a larger joint angle is taken to be in degrees, and is refused."""


@dataclass(frozen=True)
class RobotIdentity:
    """The robot that a file was made for, and the joint that each of its columns holds."""

    skeleton: Skeleton | None
    """None for a file that names the joints of the robot that is to play it."""
    joints: list[str]
    warnings: list[str] = field(default_factory=list)

    def joint_pos_on(self, robot: Robot, file: RobotFile) -> Array:
        """Return the angles (frames, joints) in the robot's order. Missing ones are its default."""
        joint_pos = np.tile(robot.default_pos, (len(file.joint_pos), 1))
        joint_pos[:, [robot.joints.index(name) for name in self.joints]] = file.joint_pos
        return joint_pos


@dataclass(frozen=True)
class Landmarks:
    """Points (frames, n, 3) in the root's frame, as a file's joint angles place them."""

    feet_b: Array
    links_b: Array
    """Origins of links that a file's list of links usually has."""

    @classmethod
    def of(
        cls, file: RobotFile, identity: RobotIdentity, kinematics: Kinematics | None
    ) -> "Landmarks":
        """Place the points by the identity's skeleton map, or without one by our `kinematics`."""
        if identity.skeleton:
            return cls.of_skeleton(file, identity)
        assert kinematics
        return cls._of_robot(file, identity, kinematics)

    @classmethod
    def of_skeleton(cls, file: RobotFile, identity: RobotIdentity) -> "Landmarks":
        assert identity.skeleton
        poses = bone_poses(file, identity, 1.0)
        points_b = rotation.unrotate(poses.quat_w[:, :1], poses.pos_w - poses.pos_w[:, :1])
        parts = identity.skeleton.match_parts(poses.names).part_bones
        feet, links = parts["ankle"] + parts["toe"], parts["knee"] + parts["ankle"] + parts["elbow"]
        return cls(points_b[:, feet], points_b[:, links])

    @classmethod
    def _of_robot(
        cls, file: RobotFile, identity: RobotIdentity, kinematics: Kinematics
    ) -> "Landmarks":
        robot = kinematics.robot
        poses = identity.joint_pos_on(robot, file)
        links_b = np.array([kinematics.links(np.zeros(3), rotation.IDENTITY, q)[0] for q in poses])
        return cls(links_b[:, robot.feet or [robot.root]], links_b)


def kinematics_if_any(robot: Robot) -> Kinematics | None:
    """Return the robot's kinematics, or None if it has no MJCF yet."""
    try:
        robot.mjcf()
    except InputError:
        return None
    return Kinematics(robot)


def identify(
    file: RobotFile, skeletons: dict[str, Skeleton], target: Robot | None = None
) -> RobotIdentity:
    """Return the robot, and the order of its joints, that fit a file.

    That is the `target` robot or one with a skeleton map. The file's joint names decide. Without
    them, an order counts only if it reproduces the stored link positions or joint axes. With
    neither, only the vendor's order is taken.
    """
    count = file.joint_pos.shape[1]
    if file.joints and len(file.joints) != count:
        raise InputError(f"{file.path}: names {len(file.joints)} joints, and has angles of {count}")
    largest = np.abs(file.joint_pos).max()
    if largest > MAX_ANGLE_RAD:
        raise InputError(f"{file.path}: has a joint angle of {largest:.0f}; expected radians")
    target_joints = target.joints if target else []
    named = file.joints_spelt_as(target_joints) or []
    if named and sorted(named) == sorted(target_joints):
        return RobotIdentity(None, named)
    robots = [skeleton for skeleton in skeletons.values() if skeleton.robot]
    for skeleton in robots:
        for joints in _candidate_orders(file, skeleton):
            identity = RobotIdentity(skeleton, joints)
            if len(set(joints)) == count and _fits(file, identity):
                return _noting_missing(identity, str(skeleton.robot), list(_vendor_order(skeleton)))
    is_most_of_target = set(named) < set(target_joints) and 2 * count > len(target_joints)
    if target and is_most_of_target and len(set(named)) == count:
        return _noting_missing(RobotIdentity(None, named), target.name, target_joints)
    raise MismatchError(f"{file.path}: {_why_unknown(file, robots, target_joints)}")


def _noting_missing(identity: RobotIdentity, robot: str, all_joints: list[str]) -> RobotIdentity:
    missing = [joint for joint in all_joints if joint not in identity.joints]
    if not missing:
        return identity
    warning = (
        f"was read as a motion of the {robot} without {', '.join(missing)}, which stay at rest"
    )
    return replace(identity, warnings=[warning])


def _why_unknown(file: RobotFile, robots: list[Skeleton], target_joints: list[str]) -> str:
    """Return the message for a file that fits no robot."""
    known_joints = {*target_joints, *(joint for robot in robots for joint in _vendor_order(robot))}
    named = file.joints_spelt_as(known_joints)
    known = ", ".join(f"{robot.robot} ({len(_vendor_order(robot))} joints)" for robot in robots)
    remedy = "describe its robot with --skeleton"
    if not named:
        detail, remedy = "have no names", f"name them, in a CSV with a header, or {remedy}"
    elif unknown := [name for name in named if name not in known_joints]:
        detail = f"include {', '.join(unknown[:3])}"
        remedy = f"remove or rename the columns that are not joints, or {remedy}"
    else:
        detail = f"begin with {named[0]}"
    count = file.joint_pos.shape[1]
    return f"its {count} joints {detail}, and fit no robot that we know: {known}; {remedy}"


def bone_poses(file: RobotFile, identity: RobotIdentity, fps: float) -> BonePoses:
    """Return the poses of the links of a robot with a skeleton map. Missing joints are zero."""
    assert identity.skeleton
    angles = dict(zip(identity.joints, file.joint_pos.T, strict=True))
    bones = identity.skeleton.expanded_bones()
    offsets = [file.root_pos_w]
    local_quats = [file.root_quat_w]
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
    bones = skeleton.expanded_bones()
    named = file.joints_spelt_as(vendor)
    if named:
        if not set(named) <= set(vendor):
            return []
        missing = [joint for joint in _hips_and_knees(skeleton) if joint not in named]
        if missing:
            raise MismatchError(f"{file.path}: lacks the {skeleton.robot}'s {', '.join(missing)}")
        return [named]
    variants = [
        [joint for joint in vendor if joint not in left_out] for left_out in skeleton.omissions()
    ]
    if not file.has_links:
        return [list(vendor), *(variants if file.may_lack_joints else [])]
    depth: dict[str | None, int] = {None: 0}
    for name, bone in bones.items():
        depth[name] = depth[bone.parent] + 1
    present = [joint for joint, link in vendor.items() if not file.links or link in file.links]
    orders = [list(vendor)]
    for joints in (present, *variants):
        breadth_first = sorted(joints, key=lambda joint: depth[vendor[joint]])  # Isaac's order.
        orders += [joints, breadth_first]
    return orders


def _hips_and_knees(skeleton: Skeleton) -> list[str]:
    """Return the joints from the root to the knees, without which a file is no use."""
    bones = skeleton.expanded_bones()
    names = list(bones)
    joints = []
    for knee in skeleton.match_parts(names).part_bones["knee"]:
        bone = bones[names[knee]]
        while bone.parent:
            if bone.joint:
                joints.append(bone.joint)
            bone = bones[bone.parent]
    return joints


def _fits(file: RobotFile, identity: RobotIdentity) -> bool:
    """Return whether the file's joint axes and link positions, if it has any, are this robot's."""
    assert identity.skeleton
    if file.joint_rotations is not None:
        axis_of = {bone.joint: bone.axis for bone in identity.skeleton.expanded_bones().values()}
        axes = np.eye(3)[["xyz".index(axis_of[joint]) for joint in identity.joints]]
        off_axis = np.abs(file.joint_rotations * (1.0 - axes)).mean(axis=0)
        if off_axis.max() > MAX_OFF_AXIS_RAD:
            return False
    if not file.has_links:
        return True
    links_b = Landmarks.of_skeleton(file, identity).links_b
    readings = (file, file.in_other_order())
    return any(reading.link_errors(links_b).max() < MAX_LINK_ERROR_M for reading in readings)
