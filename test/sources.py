"""Motion files that we write ourselves, in each format, all of one made-up walk."""

import pickle

import numpy as np
from scipy.spatial.transform import Rotation

from tendon_wbc_training.motions.skeleton import load_skeletons

LEG_M = 0.8
Y_UP = Rotation.from_matrix([[0, 1, 0], [0, 0, 1], [1, 0, 0]])
"""Takes our forward, left and up to z, x and y."""


def stride(fps, seconds=2.4):
    """Root positions, and by side the pitch of hip, knee, ankle and shoulder.

    The leg on the floor is straight and the body vaults over it, so that foot is exactly still.
    """
    time = np.arange(round(seconds * fps) + 1) / fps
    phase = time / 0.6 + 0.25
    hip = -0.3 * np.cos(np.pi * phase)
    down = np.floor(phase) % 2 == 0
    bend = 0.9 * np.sin(np.pi * phase) ** 2
    angles = {}
    for side, thigh, planted in (("left", hip, down), ("right", -hip, ~down)):
        knee = np.where(planted, 0.0, bend)
        angles[side] = np.array([thigh - knee / 2, knee, -thigh - knee / 2, -thigh])
    lean = np.where(down, hip, -hip)
    x = LEG_M * (np.sin(lean) + 2 * np.sin(0.3) * np.floor(phase))
    return np.c_[x, 0 * x, LEG_M * np.cos(lean) + 0.07], angles, np.c_[down, ~down]


def write_bvh(
    path, fps=60, unit=1.0, axes=None, names=None, t_pose_frames=0, seconds=2.4, local=None
):
    """`axes` turns the whole file, and `local` the bones' own frames. Channel orders are mixed."""
    axes, names = axes or Rotation.identity(), names or {}
    local = local or axes
    root, angles, _ = stride(fps, seconds)
    still = Rotation.identity(len(root))
    lines, columns = ["HIERARCHY"], [axes.apply(root) / unit]

    def pitch(values):
        return Rotation.from_rotvec(np.outer(values, [0, 1, 0]))

    def bone(name, offset, turn, order="ZYX"):
        first = len(lines) == 1
        channels = ["Xposition", "Yposition", "Zposition"] * first + [f"{a}rotation" for a in order]
        lines.extend(
            [f"{'ROOT' if first else 'JOINT'} {names.get(name, name)}", "{", place(offset)]
        )
        lines.append(f"CHANNELS {len(channels)} {' '.join(channels)}")
        euler = ((axes if first else local) * turn * local.inv()).as_euler(
            order, degrees=True, suppress_warnings=True
        )
        fade = np.minimum(np.arange(len(root)) / max(t_pose_frames, 1e-9), 1.0)
        columns.append(euler * (fade[:, None] if t_pose_frames else 1.0))

    def place(offset):
        return "OFFSET " + " ".join(f"{v:.8f}" for v in local.apply(offset) / unit)

    def end(offset, depth):
        lines.extend(["End Site", "{", place(offset), *["}"] * (depth + 1)])

    bone("Hips", [0, 0, 0], still)
    for side, y in (("Left", 1), ("Right", -1)):
        hip, knee, ankle, _ = angles[side.lower()]
        bone(f"{side}UpLeg", [0, 0.1 * y, 0], pitch(hip), "ZXY")
        bone(f"{side}Leg", [0, 0, -0.4], pitch(knee), "ZXY")
        bone(f"{side}Foot", [0, 0, -0.4], pitch(ankle), "ZXY")
        end([0.14, 0, -0.07], 3)
    bone("Spine", [0, 0, 0.2], still)
    for side, y in (("Left", 1), ("Right", -1)):
        lowered = Rotation.from_rotvec([-1.25 * y, 0, 0])
        bone(f"{side}Arm", [0, 0.18 * y, 0.28], pitch(angles[side.lower()][3]) * lowered)
        bone(f"{side}ForeArm", [0, 0.28 * y, 0], still * Rotation.from_rotvec([0, 0, -0.5 * y]))
        bone(f"{side}Hand", [0, 0.25 * y, 0], still)
        end([0, 0.1 * y, 0], 3)
    lines += ["}", "}", "MOTION", f"Frames: {len(root)}", f"Frame Time: {1 / fps:.10f}"]
    lines += [" ".join(f"{v:.8f}" for v in row) for row in np.hstack(columns)]
    path.write_text("\n".join(lines) + "\n")
    return path


def write_smpl(path, fps=30, joints=52, **extra):
    root, angles, _ = stride(fps)
    poses = np.zeros((len(root), joints, 3))
    poses[:, 0] = Y_UP.inv().as_rotvec()
    for k, (side, sign) in enumerate((("left", -1), ("right", 1))):
        poses[:, [1 + k, 4 + k, 7 + k], 0] = angles[side][:3].T
        poses[:, 16 + k, 2] = 1.25 * sign
    np.savez(
        path, poses=poses.reshape(len(root), -1), trans=root, **({"mocap_framerate": fps} | extra)
    )
    return path


def g1_joints():
    bones = load_skeletons()["g1"].both_sides().values()
    return [joint for _, joint in sorted((bone.index, bone.joint) for bone in bones if bone.joint)]


def g1_motion(fps=30):
    """Root positions, a root orientation, and joints in the vendor's order."""
    root, angles, _ = stride(fps)
    names, joints = g1_joints(), np.zeros((len(root), 29))
    for side, sign in (("left", 1), ("right", -1)):
        for joint, values in zip(
            ("hip_pitch", "knee", "ankle_pitch", "shoulder_pitch", "shoulder_roll", "elbow"),
            (*angles[side], 0.3 * sign, 0.9),
            strict=True,
        ):
            joints[:, names.index(f"{side}_{joint}_joint")] = values
    turn = Rotation.from_euler("xyz", [0.02, 0.05, 0.8])
    return Rotation.from_euler("z", 0.8).apply(0.82 * root) + np.array([0, 0, 0.07]), turn, joints


def write_unitree_csv(path, header="", order=slice(None), **options):
    root, turn, joints = g1_motion()
    rows = np.c_[root, np.tile(turn.as_quat(), (len(root), 1)), joints[:, order]]
    np.savetxt(path, rows, header=header, **({"delimiter": ","} | options))
    return path


def write_pickle(path, protocol=4, **changes):
    root, turn, joints = g1_motion()
    content = {
        "fps": np.float64(30),
        "root_pos": root,
        "root_rot": np.tile(0.7 * turn.as_quat(), (len(root), 1)),
        "dof_pos": np.asfortranarray(joints),
        "local_body_pos": None,
    }
    path.write_bytes(pickle.dumps(content | changes, protocol))
    return path
