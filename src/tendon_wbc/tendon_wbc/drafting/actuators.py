"""What a model's actuators state: the routing, the torque limits and the servo gains."""

from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np
from scipy.optimize import linear_sum_assignment

from tendon_wbc.drafting.findings import Findings
from tendon_wbc.drafting.joint_choice import actuator_joints
from tendon_wbc.drafting.linkage import Linkage
from tendon_wbc.drafting.yaml_text import without_minus_zero
from tendon_wbc.errors import InputError
from tendon_wbc.signals import Array

MAX_MOMENT_ARM_M = 0.2
"""A tendon's coefficient below this is a pulley's radius, and not a ratio of angles."""
STEP_RAD = 1e-6
"""The step of the finite difference that gives the actuators' moment arms."""


@dataclass(frozen=True)
class StatedDrives:
    """Each joint's `torque`, `kp` and `kd` as seen from the joint, or 0 where the file has none.

    `routing` (motors, joints) is each motor's angle per joint angle, with a positive diagonal.
    """

    routing: Array
    torque: Array
    kp: Array
    kd: Array


def stated_drives(linkage: Linkage, pose: Array, path: Path, findings: Findings) -> StatedDrives:
    """Return what the actuators state in this pose (joints,).

    Several actuators on one joint or tendon are taken to be the control modes of one motor.
    """
    model, count = linkage.model, len(linkage.names)
    routing = np.eye(count)
    torque, kp, kd = np.zeros((3, count))
    moments = _moments(linkage, pose)
    for joint, actuators in _motors(linkage, moments, path).items():
        routing[joint] = _routing_row(linkage, actuators[0], moments[actuators[0]], joint, findings)
        for actuator in actuators:
            moment = abs(moments[actuator, joint])
            torque[joint] = max(torque[joint], moment * _force_limit(model, actuator))
            if model.actuator_biastype[actuator] == mujoco.mjtBias.mjBIAS_AFFINE:
                kp[joint] += moment**2 * max(-model.actuator_biasprm[actuator, 1], 0.0)
                kd[joint] += moment**2 * max(-model.actuator_biasprm[actuator, 2], 0.0)
    joint_limit = np.abs(model.jnt_actfrcrange[linkage.ids]).max(axis=1)
    joint_limit *= model.jnt_actfrclimited[linkage.ids]
    # The joint may have a torque limit too. The lower of the two applies, and 0 means none.
    both = (torque > 0.0) & (joint_limit > 0.0)
    torque = np.where(both, np.minimum(torque, joint_limit), torque + joint_limit)
    return StatedDrives(without_minus_zero(routing.round(4)), torque, kp, kd)


def _moments(linkage: Linkage, pose: Array) -> Array:
    """Return the change of each actuator's length with each joint's angle, (actuators, joints)."""
    lengths = []
    for joint_pos in [pose, *(pose + STEP_RAD * np.eye(len(pose)))]:
        linkage.set_pose(joint_pos)
        mujoco.mj_fwdPosition(linkage.model, linkage.data)
        lengths.append(linkage.data.actuator_length.copy())
    return ((np.array(lengths[1:]) - lengths[0]).T / STEP_RAD).round(7)


def _motors(linkage: Linkage, moments: Array, path: Path) -> dict[int, list[int]]:
    """Return for each joint the actuators of the motor that drives it most directly."""
    model, chosen = linkage.model, set(linkage.ids.tolist())
    by_target: dict[tuple[bool, int], list[int]] = {}
    for actuator in range(model.nu):
        if actuator_joints(model, actuator) & chosen:
            target = _is_on_tendon(model, actuator), model.actuator_trnid[actuator, 0]
            by_target.setdefault(target, []).append(actuator)
    motors = list(by_target.values())
    if not motors:
        return {}
    matrix = moments[[actuators[0] for actuators in motors]]
    normalised_rows = matrix / (np.abs(matrix).max(axis=1, keepdims=True) + 1e-12)
    _, singular_values, directions = np.linalg.svd(normalised_rows)
    if len(motors) < len(chosen) or singular_values[-1] < 1e-4:
        # The last singular vector is a motion of the joints that turns no motor.
        undriven = [linkage.names[joint] for joint in np.flatnonzero(np.abs(directions[-1]) > 1e-3)]
        raise InputError(
            f"{path}: its motors cannot move {', '.join(undriven)} independently, and passive "
            "joints are not supported"
        )
    # Pair the motors with the joints so that the product of their moment arms is greatest.
    rows, joints = linear_sum_assignment(np.log(np.abs(matrix) + 1e-12), maximize=True)
    return {int(joint): motors[row] for row, joint in zip(rows, joints, strict=True)}


def _is_on_tendon(model: mujoco.MjModel, actuator: int) -> bool:
    return bool(model.actuator_trntype[actuator] == mujoco.mjtTrn.mjTRN_TENDON)


def _routing_row(
    linkage: Linkage, actuator: int, moments: Array, joint: int, findings: Findings
) -> Array:
    """Return how far a motor turns for 1 rad of each joint, (joints,).

    If the actuator's `gear` is a length or a torque, and not a ratio of angles, the row is scaled
    so that the ratio to the motor's own joint is 1.
    """
    model, moment_arm = linkage.model, abs(moments[joint])
    row = moments * np.sign(moments[joint])
    gear = abs(model.actuator_gear[actuator, 0])
    is_normalised = not model.actuator_biastype[actuator] and _force_limit(model, actuator) == 1.0
    if _is_on_tendon(model, actuator) and max(moment_arm, moment_arm / gear) < MAX_MOMENT_ARM_M:
        how = "1, as if the motor's spool were as large as the joint's pulley"
    elif is_normalised and gear != 1.0:
        how = "1, since with controls of ±1 the file's `gear` is taken for a torque"
    else:
        return row
    findings.guess("joints", linkage.names[joint], "ratio", how=how)
    return row / moment_arm


def _force_limit(model: mujoco.MjModel, actuator: int) -> float:
    """Return the greatest force of an actuator, before its gear, or 0 if it has no limit."""
    limits = []
    if model.actuator_forcelimited[actuator]:
        limits.append(np.abs(model.actuator_forcerange[actuator]).max())
    is_motor = not (model.actuator_biastype[actuator] or model.actuator_gaintype[actuator])
    if is_motor and model.actuator_ctrllimited[actuator]:
        gain = model.actuator_gainprm[actuator, 0]
        limits.append(np.abs(gain * model.actuator_ctrlrange[actuator]).max())
    return float(min(limits, default=0.0))
