"""Forward kinematics with velocities, compiled, for a free root and hinges."""

from typing import Any

import numpy as np

from tendon_wbc.signals import Array
from tendon_wbc_training.tracking.task import vectors as v


@v.kernel
def forward(
    qpos: Array, qvel: Array, links: Any, imu: int, parent: Any, first_joint: Any, joints: Any,
    body_pos: Array, body_quat: Array, body_com: Array, mass_share: Array,
    q_index: Any, v_index: Any, joint_pos: Array, joint_axis: Array, qpos0: Array,
) -> tuple[tuple[Array, Array, Array, Array], Array, Array]:  # fmt: skip
    """The links' four fields of a `Frame`, the IMU link's state, and the centre of mass's.

    A body's state is its position, orientation, velocity and angular velocity in the world.
    """
    count, shape = len(qpos), (len(qpos), len(links))
    out = np.empty((*shape, 3)), np.empty((*shape, 4)), np.empty((*shape, 3)), np.empty((*shape, 3))
    imu_state, com, state = np.empty((count, 13)), np.empty((count, 6)), np.zeros((len(parent), 13))
    state[0, 3] = 1.0
    for n in range(count):
        com_pos = com_vel = (0.0, 0.0, 0.0)
        for b in range(1, len(parent)):
            if joints[b] and q_index[first_joint[b]] == 0:
                pos, quat, vel = v.vector(qpos[n]), v.quaternion(qpos[n], 3), v.vector(qvel[n])
                spin = v.rotate(quat, v.vector(qvel[n], 3))
            else:
                above = state[parent[b]]
                quat, spin = v.quaternion(above, 3), v.vector(above, 10)
                arm = v.rotate(quat, v.vector(body_pos[b]))
                pos, vel = v.moved(v.vector(above), v.vector(above, 7), spin, arm)
                if body_quat[b, 0] != 1.0:
                    quat = v.multiply(quat, v.quaternion(body_quat[b]))
                for j in range(first_joint[b], first_joint[b] + joints[b]):
                    axis, pivot = v.vector(joint_axis[j]), v.vector(joint_pos[j])
                    off_centre = pivot != (0.0, 0.0, 0.0)
                    if off_centre:
                        pos, vel = v.moved(pos, vel, spin, v.rotate(quat, pivot))
                    spin = v.add(spin, v.rotate(quat, axis), qvel[n, v_index[j]])
                    half = 0.5 * (qpos[n, q_index[j]] - qpos0[q_index[j]])
                    sine = np.sin(half)
                    turn = np.cos(half), sine * axis[0], sine * axis[1], sine * axis[2]
                    quat = v.multiply(quat, turn)
                    if off_centre:
                        back = v.rotate(quat, (-pivot[0], -pivot[1], -pivot[2]))
                        pos, vel = v.moved(pos, vel, spin, back)
            v.store(state[b], 0, pos)
            v.store_quaternion(state[b], 3, quat)
            v.store(state[b], 7, vel)
            v.store(state[b], 10, spin)
            pos, vel = v.moved(pos, vel, spin, v.rotate(quat, v.vector(body_com[b])))
            com_pos, com_vel = (
                v.add(com_pos, pos, mass_share[b]),
                v.add(com_vel, vel, mass_share[b]),
            )
        v.store(com[n], 0, com_pos)
        v.store(com[n], 3, com_vel)
        for k in range(13):
            imu_state[n, k] = state[imu, k]
        for link, b in enumerate(links):
            for k in range(3):
                out[0][n, link, k] = state[b, k]
                out[2][n, link, k], out[3][n, link, k] = state[b, 7 + k], state[b, 10 + k]
            for k in range(4):
                out[1][n, link, k] = state[b, 3 + k]
    return out, imu_state, com
