"""Anchor alignment, equations 8 to 11: the reference is moved onto the robot's heading and place.

Vectors and quaternions are given by component, as floats, numpy arrays or torch tensors. A heading
is given as the cosine and the sine of half its angle, which spares a batch any trigonometry.
"""

from typing import Any

from tendon_wbc.math import quaternion
from tendon_wbc.math.arrays import Components, join, split
from tendon_wbc.signals import Frame


def half_heading(quat_w: Any) -> Components:
    """Return the cosine and sine of half the heading ψ, for orientations (..., 4).

    They are the w and z of the rotation about the vertical that `rotation.heading` measures.
    """
    w, _, _, z = split(quat_w)
    length = (w * w + z * z + 1e-18) ** 0.5
    return w / length, z / length


def turned(half_cos: Any, half_sin: Any, x: Any, y: Any) -> Components:
    """Return a horizontal vector turned about the vertical by a heading."""
    cos = half_cos * half_cos - half_sin * half_sin
    sin = 2.0 * half_cos * half_sin
    return cos * x - sin * y, sin * x + cos * y


def yaw_offset(robot_heading: Components, ref_heading: Components) -> Components:
    """Return R_z(Δψ) of equation 8: the quaternion that turns the reference to the robot."""
    (cos, sin), (ref_cos, ref_sin) = robot_heading, ref_heading
    w, _, _, z = quaternion.multiply((cos, 0.0, 0.0, sin), (ref_cos, 0.0, 0.0, -ref_sin))
    return w, 0.0, 0.0, z


def aligned_position(
    turn: Components, anchor_w: Components, ref_anchor_w: Components, ref_pos_w: Components
) -> Components:
    """Return p̂ of equations 9 and 10: a point of the reference, moved onto the robot.

    `turn` is the `yaw_offset`. The point keeps its height.
    """
    half_cos, _, _, half_sin = turn
    x, y, height = ref_pos_w
    x, y = turned(half_cos, half_sin, x - ref_anchor_w[0], y - ref_anchor_w[1])
    return anchor_w[0] + x, anchor_w[1] + y, height


def aligned(ref: Frame, actual: Frame, anchor: int) -> tuple[Any, Any]:
    """Return the reference's links, moved to the heading and horizontal place of the actual anchor.

    Both frames have one leading batch axis. The results are the positions p̂ (batch, links, 3) and
    the orientations R̂ (batch, links, 4).
    """
    turn = yaw_offset(
        half_heading(actual.link_quat_w[:, anchor, None]),
        half_heading(ref.link_quat_w[:, anchor, None]),
    )
    anchor_w = split(actual.link_pos_w[:, anchor, None])
    ref_anchor_w = split(ref.link_pos_w[:, anchor, None])
    pos_w = aligned_position(turn, anchor_w, ref_anchor_w, split(ref.link_pos_w))
    quat_w = quaternion.multiply(turn, split(ref.link_quat_w))  # Equation 11.
    return join(pos_w), join(quat_w)
