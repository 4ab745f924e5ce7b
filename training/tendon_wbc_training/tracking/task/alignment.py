"""Anchor alignment, equations 8 to 11, over a batch."""

import numpy as np

from tendon_wbc.signals import Array, Frame
from tendon_wbc_training.tracking.task import vectors as v


def aligned(ref: Frame, now: Frame, anchor: int) -> tuple[Array, Array]:
    """The reference's links, p̂ and R̂, carried to the anchor's heading and horizontal place."""
    return _aligned(ref.link_pos_w, ref.link_quat_w, now.link_pos_w, now.link_quat_w, anchor)


@v.kernel
def _aligned(
    ref_pos: Array, ref_quat: Array, pos: Array, quat: Array, anchor: int
) -> tuple[Array, Array]:
    new_pos, new_quat = np.empty(ref_pos.shape), np.empty(ref_quat.shape)
    for n in range(len(pos)):
        psi = v.heading(v.quaternion(quat[n, anchor]))
        ref_psi = v.heading(v.quaternion(ref_quat[n, anchor]))
        turn = v.about_z(psi - ref_psi)  # (8)
        ref_anchor = v.vector(ref_pos[n, anchor])
        shift = pos[n, anchor, 0] - ref_anchor[0], pos[n, anchor, 1] - ref_anchor[1], 0.0  # (9)
        for b in range(pos.shape[1]):
            arm = v.rotate(turn, v.add(v.vector(ref_pos[n, b]), ref_anchor, -1.0))
            v.store(new_pos[n, b], 0, v.add(v.add(ref_anchor, shift), arm))  # (10)
            v.store_quaternion(
                new_quat[n, b], 0, v.multiply(turn, v.quaternion(ref_quat[n, b]))
            )  # (11)
    return new_pos, new_quat
