"""Each joint's drive: what the file states, and the rest from the joint's inertia and load."""

import numpy as np

from tendon_wbc.drafting.actuators import StatedDrives
from tendon_wbc.drafting.anatomy import ALIGNED_COSINE, Anatomy, Y, Z
from tendon_wbc.drafting.findings import Findings
from tendon_wbc.drafting.linkage import Linkage
from tendon_wbc.robot.description import Drive
from tendon_wbc.robot.mjcf_mechanism import joint_names
from tendon_wbc.signals import GRAVITY, Array

BANDWIDTH_RAD_S = 12.0
"""The natural frequency that a guessed kp gives a joint at its greatest inertia."""
SAG_RAD = 0.15
"""How far a joint may sag under its greatest gravity load."""
FRICTION_ERROR_RAD = 0.03
"""The position error at which a guessed kp overcomes the joint's dry friction."""
CHILD_KP_SHARE = 0.25
"""A joint with no stated torque gets at least this share of its parent joint's kp."""
SATURATION_RAD = (0.3, 2.0)
"""The range of errors at which a guessed servo reaches a stated torque limit."""
MIN_STATED_SATURATION_RAD = 0.15
"""A servo that saturates sooner would spend much of its torque on a cable's backlash and noise."""
GUESSED_SATURATION_RAD = 0.8
GRAVITY_HEADROOM = 3.0
"""A guessed torque limit is at least kp times that error, and this many times the gravity load."""
PLACEHOLDER_SATURATION_RAD = 15.0
"""A torque that the robot's stiffest servo would reach only at this error is no real limit."""
STANCE_SHARES = {"waist": 0.6, "hip": 0.45, "knee": 0.65, "ankle_pitch": 0.3, "ankle_roll": 0.15}
"""A biped's kp over its weight times the height of its centre of mass, taken from the X3."""
DAMPING_S = (0.03, 0.06)
"""The range of kd / kp."""
ROTOR_RAD_S, MAX_ROTOR_RAD_S = 63.0, 125.0
"""The usual and the highest sqrt(kp / armature). The simulation's step sets the highest."""
MAX_DAMPING_PER_S = 400.0
"""The highest kd / armature, above which the filter on a drive's speed makes it ring."""
LEG_ACTION_RAD, OTHER_ACTION_RAD = 0.28, 0.18
"""How far a policy's action of 1 moves a target."""


def draft_drives(
    linkage: Linkage,
    anatomy: Anatomy,
    stated: StatedDrives,
    speeds: dict[str, float],
    findings: Findings,
) -> dict[str, dict[str, float]]:
    """Return a drive for each joint, under the joint's name. Mirrored joints get equal guesses."""
    inertia, gravity = map(anatomy.symmetric, linkage.greatest_loads())
    needed_kp = _needed_kp(linkage, anatomy, inertia, gravity)
    is_placeholder = stated.torque > PLACEHOLDER_SATURATION_RAD * max(*needed_kp, *stated.kp)
    torque = np.where(is_placeholder, 0.0, stated.torque)
    if is_placeholder.any():
        findings.notes.append(
            f"the torque limits of {joint_names(linkage.model, linkage.ids[is_placeholder])} are "
            "far above any load on this robot, and were taken for placeholders"
        )
    for joint, parent in enumerate(linkage.parents):
        if parent >= 0 and not torque[joint]:
            needed_kp[joint] = max(needed_kp[joint], CHILD_KP_SHARE * needed_kp[parent])
    needed_kp = anatomy.symmetric(needed_kp)
    leg_joints = {joint for pair in anatomy.legs for joint in pair.left + pair.right}
    drives = {}
    for joint, name in enumerate(linkage.names):
        drive = {
            "kp": stated.kp[joint],
            "kd": stated.kd[joint],
            "torque": torque[joint],
            "armature": linkage.model.dof_armature[linkage.dofs[joint]],
            "speed": speeds.get(name, 0.0),
        }
        guesses = _complete_drive(drive, needed_kp[joint], inertia[joint], gravity[joint])
        if anatomy.legs:
            action_rad = LEG_ACTION_RAD if joint in leg_joints else OTHER_ACTION_RAD
            drive["kappa"] = action_rad * drive["kp"] / drive["torque"]
            guesses["kappa"] = "a policy's action of 1 moves a target as far as on the X3"
        for key, how in guesses.items():
            findings.guess("drives", name, key, how=how)
        drives[name] = {
            key: float(f"{value:.{3 if key in guesses else 6}g}") for key, value in drive.items()
        }
    return drives


def _needed_kp(linkage: Linkage, anatomy: Anatomy, inertia: Array, gravity: Array) -> Array:
    """Return the kp (joints,) in N·m/rad that is needed to track, to hold a load and to stand."""
    model = linkage.model
    kp = np.max(
        [
            inertia * BANDWIDTH_RAD_S**2,
            gravity / SAG_RAD,
            model.dof_damping[linkage.dofs] * BANDWIDTH_RAD_S,
            model.dof_frictionloss[linkage.dofs] / FRICTION_ERROR_RAD,
        ],
        axis=0,
    )
    for joint, stiffness in _stance_kp(linkage, anatomy).items():
        kp[joint] = stiffness
    return kp


def _stance_kp(linkage: Linkage, anatomy: Anatomy) -> dict[int, float]:
    """Return the kp of each joint of the legs and the waist, which must hold the body upright."""
    if not anatomy.legs:
        return {}
    linkage.set_pose(linkage.zero)
    data, root = linkage.data, linkage.root
    sole = data.xpos[root, Z] + linkage.tip(anatomy.legs[0].left[-1])[Z]
    weight = GRAVITY * linkage.model.body_subtreemass[root]
    toppling_stiffness = weight * (data.subtree_com[root, Z] - sole)
    roles = {}
    for pair in anatomy.pairs:
        joint = pair.left[0]
        while (joint := linkage.parents[joint]) >= 0:
            roles[joint] = "waist"
    for pair in anatomy.legs:
        for joints in pair.sides.values():
            roles |= dict.fromkeys(joints[: pair.middle], "hip") | {joints[pair.middle]: "knee"}
            for joint in joints[pair.middle + 1 :]:
                pitches = abs(linkage.axes[joint, Y]) > ALIGNED_COSINE
                roles[joint] = "ankle_pitch" if pitches else "ankle_roll"
    return {joint: STANCE_SHARES[role] * toppling_stiffness for joint, role in roles.items()}


def _complete_drive(
    drive: dict[str, float], needed_kp: float, inertia: float, gravity: float
) -> dict[str, str]:
    """Fill in a drive's zeros and replace its unstable values. Return how each was guessed."""
    guesses = {}

    def guess(key: str, value: float, how: str) -> None:
        drive[key], guesses[key] = value, how

    torque, stated_kp = drive["torque"], drive["kp"]
    lowest_kp, highest_kp = torque / SATURATION_RAD[1], torque / SATURATION_RAD[0]
    if torque:
        needed_kp = min(max(needed_kp, lowest_kp), highest_kp)
    if not stated_kp:
        guess("kp", needed_kp, "from the inertia and the weight that the joint carries")
    elif torque and stated_kp > torque / MIN_STATED_SATURATION_RAD:
        guess("kp", highest_kp, "lower than the file's, which is too stiff for cables")
    kp = drive["kp"]
    if not torque:
        how = "ample for the joint's load; enter the motor's own before using hardware"
        guess("torque", max(GRAVITY_HEADROOM * gravity, GUESSED_SATURATION_RAD * kp), how)
    if not drive["armature"]:
        guess("armature", kp / ROTOR_RAD_S**2, "a rotor that rings at 10 Hz under kp")
    elif drive["armature"] < kp / MAX_ROTOR_RAD_S**2:
        how = "higher than the file's, with which the simulated cables would be unstable"
        guess("armature", kp / MAX_ROTOR_RAD_S**2, how)
    highest_kd = MAX_DAMPING_PER_S * drive["armature"]
    if not drive["kd"] or kp < stated_kp or drive["kd"] > highest_kd:
        kd = min(max((kp * inertia) ** 0.5, DAMPING_S[0] * kp), DAMPING_S[1] * kp)
        guess("kd", min(kd, highest_kd), "half of critical damping, as far as the rotor bears it")
    if not drive["speed"]:
        guess("speed", Drive.model_fields["speed"].default, "the default, in rad/s")
    return guesses
