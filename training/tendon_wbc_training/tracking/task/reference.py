"""One row of the table of references: a frame of equation 7, and a preview for the critic."""

from dataclasses import asdict
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from tendon_wbc.math import alignment
from tendon_wbc.math.arrays import split
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import PERIOD_S, Frame
from tendon_wbc_training.motions.library.reader import frames_from_rows
from tendon_wbc_training.motions.library.shards import rows_from_arrays

PREVIEW_TICKS = (8, 20)


class Reference(NamedTuple):
    """A batch of reference frames.

    `preview` holds the mean velocities of the root and then the feet over each of `PREVIEW_TICKS`,
    in the axes of the anchor's heading. Only the critic sees it, so the robot needs no look-ahead.
    """

    frame: Frame
    preview: Tensor

    @classmethod
    def unpack(cls, rows: Tensor, robot: Robot) -> Self:
        preview_size = 3 * len(PREVIEW_TICKS) * (1 + len(robot.feet))
        return cls(frames_from_rows(rows, robot), rows[:, -preview_size:])


def reference_rows(frames: Frame, robot: Robot) -> NDArray[np.float32]:
    """Return the rows (frames, values) of one motion, as `Reference.unpack` reads them."""
    pos_w, count = frames.link_pos_w, len(frames.joint_pos)
    cos, sin = alignment.half_heading(frames.link_quat_w[:, robot.anchor, None])
    previews = []
    for links in ([robot.root], robot.feet):
        for ticks in PREVIEW_TICKS:
            later = np.minimum(np.arange(count) + ticks, count - 1)
            x, y, z = split((pos_w[later] - pos_w)[:, links] / (ticks * PERIOD_S))
            previews.append(np.stack([*alignment.turned(cos, -sin, x, y), z], axis=-1))
    preview = np.concatenate(previews, axis=1).reshape(count, -1)
    return np.concatenate([rows_from_arrays(asdict(frames)), preview], axis=1, dtype=np.float32)
