"""The actor's observation (equations 13 and 14), assembled as a manifest declares it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tendon_wbc import components
from tendon_wbc.components import Parts, split, unrotate
from tendon_wbc.errors import InputError
from tendon_wbc.inference.manifest import Observation
from tendon_wbc.names import Indices
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array, Frame, signal


@signal
class Known:
    """All that an actor may see, in the robot's joint order. Arrays may have leading batch axes."""

    robot: Robot
    default_pos: Array
    ref: Frame
    joint_pos: Array
    joint_vel: Array
    imu_quat_w: Array
    imu_gyro_b: Array
    anchor_quat_w: Array
    last_action: Array


def _gravity(quat_w: Parts) -> Parts:
    x, y, z = components.up(quat_w)
    return -x, -y, -z


def _of_anchor(k: Known, links: Array) -> Parts:
    return (
        links[k.robot.anchor].tolist() if links.ndim == 2 else split(links[..., k.robot.anchor, :])
    )


def _ref_feet_height(k: Known, _: Parts) -> Parts:
    height = split(k.ref.link_pos_w[..., 2])
    return [height[foot] - height[k.robot.root] for foot in k.robot.feet]


def _anchor_orientation_error(k: Known, ref: Parts) -> Parts:
    """The first two columns of R_anchorᵀ R_ref, row by row."""
    back = components.inverse(split(k.anchor_quat_w))
    x, y, z = components.matrix(components.multiply(back, ref))
    return x[0], x[1], y[0], y[1], z[0], z[1]


JOINT_TERMS: dict[str, Callable[[Known], Array]] = {
    "ref_joint_pos": lambda k: k.ref.joint_pos,
    "ref_joint_vel": lambda k: k.ref.joint_vel,
    "joint_pos": lambda k: k.joint_pos,
    "joint_pos_from_default": lambda k: k.joint_pos - k.default_pos,
    "joint_pos_from_ref": lambda k: k.joint_pos - k.ref.joint_pos,
    "joint_vel": lambda k: k.joint_vel,
    "last_action": lambda k: k.last_action,
}
BODY_TERMS: dict[str, Callable[[Known, Parts], Parts]] = {
    "ref_anchor_lin_vel": lambda k, ref: unrotate(ref, _of_anchor(k, k.ref.link_lin_vel_w)),
    "ref_anchor_ang_vel": lambda k, ref: unrotate(ref, _of_anchor(k, k.ref.link_ang_vel_w)),
    "ref_anchor_gravity": lambda _, ref: _gravity(ref),
    "ref_feet_height": _ref_feet_height,
    "anchor_orientation_error": _anchor_orientation_error,
    "imu_gravity": lambda k, _: _gravity(split(k.imu_quat_w)),
    "imu_gyro": lambda k, _: split(k.imu_gyro_b),
}
"""Each is also given the reference anchor's orientation."""
TERMS = [*JOINT_TERMS, *BODY_TERMS]


def width(name: str, robot: Robot) -> int:
    """Of a term, or of several joined by `+`."""
    widths = dict.fromkeys(JOINT_TERMS, len(robot.joints))
    widths |= {"ref_feet_height": len(robot.feet), "anchor_orientation_error": 6}
    return sum(widths.get(part, 3) for part in name.split("+"))


class Observer:
    """It keeps nothing, so one robot and a batch of them share it. `depth` ticks are needed."""

    def __init__(self, spec: Observation, robot: Robot, order: Indices, source: object) -> None:
        """`order` takes an array from the robot's joint order to the network's."""
        parts = [part for term in spec.terms for part in term.name.split("+")]
        if unknown := [part for part in parts if part not in TERMS]:
            raise InputError(
                f"{source}: cannot supply the observation terms {', '.join(unknown)}; "
                f"the robot's sensors and the reference give {', '.join(TERMS)}"
            )
        self._joint_terms = [JOINT_TERMS[part] for part in parts if part in JOINT_TERMS]
        self._body_terms = [BODY_TERMS[part] for part in parts if part in BODY_TERMS]
        widths = [width(term.name, robot) for term in spec.terms]
        self.depth = depth = max(term.history for term in spec.terms)
        self.width = sum(widths)

        cells = np.arange(depth * sum(widths)).reshape(depth, -1)
        within = [order if part in JOINT_TERMS else np.arange(width(part, robot)) for part in parts]
        as_read = sorted(range(len(parts)), key=lambda k: parts[k] in BODY_TERMS)
        starts = np.cumsum([0, *(len(within[k]) for k in as_read)])[np.argsort(as_read)]
        self._order = np.concatenate([at + own for at, own in zip(starts, within, strict=True)])
        self._before, self._after = np.ones((2, sum(widths)))
        self._low, self._high = np.full((2, sum(widths)), [[-np.inf], [np.inf]])
        by_term = []
        for term, size, end in zip(spec.terms, widths, np.cumsum(widths), strict=True):
            span = slice(end - size, end)
            if term.scale is not None:
                if len(term.scale) not in (1, size):
                    raise InputError(f"{source}: {term.name} needs 1 or {size} scales")
                first = term.scale_first and term.clip is not None
                (self._before if first else self._after)[span] = term.scale
            if term.clip is not None:
                self._low[span], self._high[span] = term.clip
            by_term.append(cells[-term.history :, span].ravel())
        self._layout = np.concatenate(by_term) if spec.layout == "by_term" else cells.ravel()
        self.size = len(self._layout)
        self._clipped = any(term.clip for term in spec.terms)

    def read(self, known: Known) -> Array:
        """One tick's terms, (..., width). No clip makes finite what was not."""
        values = [term(known) for term in self._joint_terms]
        if self._body_terms:
            ref = _of_anchor(known, known.ref.link_quat_w)
            parts: list[Any] = []
            for term in self._body_terms:
                parts += term(known, ref)
            values.append(components.join(parts))
        now = _picked(np.concatenate(values, -1), self._order)
        if self._clipped:
            now = np.where(
                np.isinf(now), np.nan, np.clip(now * self._before, self._low, self._high)
            )
        now *= self._after
        return now

    def arrange(self, history: NDArray[Any]) -> NDArray[Any]:
        """From (..., depth, width), oldest first, to the network's input (..., size)."""
        flat = history.ravel() if history.ndim == 2 else history.reshape(*history.shape[:-2], -1)
        return _picked(flat, self._layout)


def _picked(values: NDArray[Any], places: Indices) -> NDArray[Any]:
    """Along the last axis, by whichever way is quicker."""
    return values[places] if values.ndim == 1 else values.take(places, -1)
