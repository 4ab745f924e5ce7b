"""Writes one made-up walk as a motion file in each format that can be imported."""

import pickle

import numpy as np
from scipy.spatial.transform import Rotation

from tendon_wbc_training.motions.skeleton import load_skeletons

LEG_M = 0.8
Y_UP = Rotation.from_matrix([[0, 1, 0], [0, 0, 1], [1, 0, 0]])
"""Takes our forward, left and up to z, x and y."""


def walk_cycle(fps, seconds=2.4):
    """Return the root's positions, each side's joint angles, and when each foot is planted.

    The angles are the pitches of hip, knee, ankle and shoulder, (4, frames).
    The leg on the floor is straight and the body vaults over it, so that foot is exactly still.
    """
    time = np.arange(round(seconds * fps) + 1) / fps
    phase = time / 0.6 + 0.25
    hip = -0.3 * np.cos(np.pi * phase)
    left_planted = np.floor(phase) % 2 == 0
    bend = 0.9 * np.sin(np.pi * phase) ** 2
    angles = {}
    for side, thigh, planted in (("left", hip, left_planted), ("right", -hip, ~left_planted)):
        knee = np.where(planted, 0.0, bend)
        angles[side] = np.array([thigh - knee / 2, knee, -thigh - knee / 2, -thigh])
    lean = np.where(left_planted, hip, -hip)
    x = LEG_M * (np.sin(lean) + 2 * np.sin(0.3) * np.floor(phase))
    return np.c_[x, 0 * x, LEG_M * np.cos(lean) + 0.07], angles, np.c_[left_planted, ~left_planted]


def write_bvh(
    path,
    fps=60,
    metres_per_unit=1.0,
    axes=None,
    names=None,
    t_pose_frames=0,
    seconds=2.4,
    bone_axes=None,
):
    """Write the walk as a BVH with mixed channel orders.

    `axes` turns the whole file, `bone_axes` turns each bone's frame, and `names` renames bones.
    """
    axes = axes or Rotation.identity()
    bone_axes = bone_axes or axes
    names = names or {}
    root, angles, _ = walk_cycle(fps, seconds)
    unrotated = Rotation.identity(len(root))
    lines = ["HIERARCHY"]
    columns = [axes.apply(root) / metres_per_unit]

    def pitch(values):
        return Rotation.from_rotvec(np.outer(values, [0, 1, 0]))

    def add_bone(name, offset, orientation, order="ZYX"):
        is_root = len(lines) == 1
        channels = ["Xposition", "Yposition", "Zposition"] if is_root else []
        channels += [f"{axis}rotation" for axis in order]
        lines.extend(
            [f"{'ROOT' if is_root else 'JOINT'} {names.get(name, name)}", "{", offset_line(offset)]
        )
        lines.append(f"CHANNELS {len(channels)} {' '.join(channels)}")
        euler = ((axes if is_root else bone_axes) * orientation * bone_axes.inv()).as_euler(
            order, degrees=True, suppress_warnings=True
        )
        if t_pose_frames:
            euler *= np.minimum(np.arange(len(root)) / t_pose_frames, 1.0)[:, None]
        columns.append(euler)

    def offset_line(offset):
        return "OFFSET " + " ".join(f"{v:.8f}" for v in bone_axes.apply(offset) / metres_per_unit)

    def add_end_site(offset, depth):
        lines.extend(["End Site", "{", offset_line(offset), *["}"] * (depth + 1)])

    add_bone("Hips", [0, 0, 0], unrotated)
    for side, y in (("Left", 1), ("Right", -1)):
        hip, knee, ankle, _ = angles[side.lower()]
        add_bone(f"{side}UpLeg", [0, 0.1 * y, 0], pitch(hip), "ZXY")
        add_bone(f"{side}Leg", [0, 0, -0.4], pitch(knee), "ZXY")
        add_bone(f"{side}Foot", [0, 0, -0.4], pitch(ankle), "ZXY")
        add_end_site([0.14, 0, -0.07], 3)
    add_bone("Spine", [0, 0, 0.2], unrotated)
    for side, y in (("Left", 1), ("Right", -1)):
        lowered = Rotation.from_rotvec([-1.25 * y, 0, 0])
        add_bone(f"{side}Arm", [0, 0.18 * y, 0.28], pitch(angles[side.lower()][3]) * lowered)
        add_bone(
            f"{side}ForeArm", [0, 0.28 * y, 0], unrotated * Rotation.from_rotvec([0, 0, -0.5 * y])
        )
        add_bone(f"{side}Hand", [0, 0.25 * y, 0], unrotated)
        add_end_site([0, 0.1 * y, 0], 3)
    lines += ["}", "}", "MOTION", f"Frames: {len(root)}", f"Frame Time: {1 / fps:.10f}"]
    lines += [" ".join(f"{v:.8f}" for v in row) for row in np.hstack(columns)]
    path.write_text("\n".join(lines) + "\n")
    return path


def write_smpl(path, fps=30, joints=52, **extra):
    """Write the walk as SMPL poses. `extra` adds or replaces keys of the file."""
    root, angles, _ = walk_cycle(fps)
    poses = np.zeros((len(root), joints, 3))
    poses[:, 0] = Y_UP.inv().as_rotvec()
    for side_index, (side, sign) in enumerate((("left", -1), ("right", 1))):
        poses[:, [1 + side_index, 4 + side_index, 7 + side_index], 0] = angles[side][:3].T
        poses[:, 16 + side_index, 2] = 1.25 * sign
    np.savez(
        path, poses=poses.reshape(len(root), -1), trans=root, **({"mocap_framerate": fps} | extra)
    )
    return path


def g1_joints():
    """Return the names of the G1's joints, in the vendor's order."""
    bones = load_skeletons()["g1"].expanded_bones().values()
    return [joint for _, joint in sorted((bone.index, bone.joint) for bone in bones if bone.joint)]


def g1_motion(fps=30):
    """Return the walk for the G1: root positions, one root orientation, and joint angles."""
    root, angles, _ = walk_cycle(fps)
    names = g1_joints()
    joints = np.zeros((len(root), len(names)))
    for side, sign in (("left", 1), ("right", -1)):
        for joint, values in zip(
            ("hip_pitch", "knee", "ankle_pitch", "shoulder_pitch", "shoulder_roll", "elbow"),
            (*angles[side], 0.3 * sign, 0.9),
            strict=True,
        ):
            joints[:, names.index(f"{side}_{joint}_joint")] = values
    orientation = Rotation.from_euler("xyz", [0.02, 0.05, 0.8])
    return (
        Rotation.from_euler("z", 0.8).apply(0.82 * root) + np.array([0, 0, 0.07]),
        orientation,
        joints,
    )


def write_unitree_csv(path, header="", order=slice(None), **options):
    """Write the G1's walk as a Unitree CSV, with its joints' columns in `order`."""
    root, orientation, joints = g1_motion()
    rows = np.c_[root, np.tile(orientation.as_quat(), (len(root), 1)), joints[:, order]]
    np.savetxt(path, rows, header=header, **({"delimiter": ","} | options))
    return path


def write_pickle(path, protocol=4, **changes):
    """Write the G1's walk as a GMT pickle, whose quaternions are not normalised."""
    root, orientation, joints = g1_motion()
    content = {
        "fps": np.float64(30),
        "root_pos": root,
        "root_rot": np.tile(0.7 * orientation.as_quat(), (len(root), 1)),
        "dof_pos": np.asfortranarray(joints),
        "local_body_pos": None,
    }
    path.write_bytes(pickle.dumps(content | changes, protocol))
    return path
