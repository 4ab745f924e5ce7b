"""Anchor alignment, equations 8 to 11, for batches of numpy arrays or torch tensors."""

from typing import Any

from tendon_wbc.math.components import Parts, join, split
from tendon_wbc.signals import Frame


def heading(quat_w: Any) -> Parts:
    """Return the cosine and sine of half the heading ψ, for orientations (..., 4).

    They are the w and z of the rotation about the vertical that `rotation.heading` measures.
    """
    w, _, _, z = split(quat_w)
    length = (w * w + z * z + 1e-18) ** 0.5
    return w / length, z / length


def turned(half_cos: Any, half_sin: Any, x: Any, y: Any) -> Parts:
    """Turn a horizontal vector about the vertical, by an angle given as `heading` gives it."""
    cos, sin = half_cos * half_cos - half_sin * half_sin, 2.0 * half_cos * half_sin
    return cos * x - sin * y, sin * x + cos * y


def aligned(ref: Frame, now: Frame, anchor: int) -> tuple[Any, Any]:
    """Return the reference's links, moved to the heading and horizontal place of the anchor.

    Both frames have one leading batch axis. The results are the positions p̂ (batch, links, 3) and
    the orientations R̂ (batch, links, 4).
    """
    now_cos, now_sin = heading(now.link_quat_w[:, anchor, None])
    ref_cos, ref_sin = heading(ref.link_quat_w[:, anchor, None])
    cos, sin = now_cos * ref_cos + now_sin * ref_sin, now_sin * ref_cos - now_cos * ref_sin  # (8)

    anchor_x, anchor_y, _ = split(now.link_pos_w[:, anchor, None])  # (9)
    x, y, height = split(ref.link_pos_w)
    x, y = turned(cos, sin, x - x[:, anchor, None], y - y[:, anchor, None])
    pos_w = join([anchor_x + x, anchor_y + y, height])  # (10)

    w, x, y, z = split(ref.link_quat_w)
    quat_w = join([cos * w - sin * z, cos * x - sin * y, cos * y + sin * x, cos * z + sin * w])
    return pos_w, quat_w  # (11)
