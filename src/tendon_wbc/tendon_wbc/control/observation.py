"""The actor's observation (equations 13 and 14), assembled as a manifest declares it.

The robot runs this code on numpy arrays, and training runs it on batches of torch tensors.
"""

from collections.abc import Callable
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tendon_wbc.errors import InputError
from tendon_wbc.inference.manifest import Observation
from tendon_wbc.math import components
from tendon_wbc.math.components import Parts, split, unrotate
from tendon_wbc.names import Indices
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Frame, signal


@signal
class ObservationInputs:
    """All that an actor may see, in the robot's joint order. Arrays may have leading batch axes."""

    robot: Robot
    default_pos: Any
    ref: Frame
    joint_pos: Any
    joint_vel: Any
    imu_quat_w: Any
    imu_gyro_b: Any
    anchor_quat_w: Any
    last_action: Any


def _gravity(quat_w: Parts) -> Parts:
    x, y, z = components.up(quat_w)
    return -x, -y, -z


def _of_link(values: Any, link: int) -> Parts:
    """Return one link's components, from an array (..., links, components)."""
    return values[link].tolist() if values.ndim == 2 else split(values[..., link, :])


def _ref_anchor_lin_vel(inputs: ObservationInputs, ref_quat_w: Parts) -> Parts:
    return unrotate(ref_quat_w, _of_link(inputs.ref.link_lin_vel_w, inputs.robot.anchor))


def _ref_anchor_ang_vel(inputs: ObservationInputs, ref_quat_w: Parts) -> Parts:
    return unrotate(ref_quat_w, _of_link(inputs.ref.link_ang_vel_w, inputs.robot.anchor))


def _ref_feet_height(inputs: ObservationInputs, _: Parts) -> Parts:
    """Return the height of each of the reference's feet, measured from its root."""
    height = split(inputs.ref.link_pos_w[..., 2])
    return [height[foot] - height[inputs.robot.root] for foot in inputs.robot.feet]


def _ref_feet_lift(inputs: ObservationInputs, _: Parts) -> Parts:
    """Return the height of each of the reference's feet above the floor."""
    height = split(inputs.ref.link_pos_w[..., 2])
    return [height[foot] for foot in inputs.robot.feet]


def _ref_feet_lin_vel(inputs: ObservationInputs, ref_quat_w: Parts) -> Parts:
    """Return the velocity over the floor of each of the reference's feet, in its anchor's axes."""
    velocities = [_of_link(inputs.ref.link_lin_vel_w, foot) for foot in inputs.robot.feet]
    return [part for velocity in velocities for part in unrotate(ref_quat_w, velocity)]


def _anchor_orientation_error(inputs: ObservationInputs, ref_quat_w: Parts) -> Parts:
    """Return the first two columns of R_anchorᵀ R_ref, row by row."""
    back = components.inverse(split(inputs.anchor_quat_w))
    x, y, z = components.matrix(components.multiply(back, ref_quat_w))
    return x[0], x[1], y[0], y[1], z[0], z[1]


JOINT_TERMS: dict[str, Callable[[ObservationInputs], Any]] = {
    "ref_joint_pos": lambda inputs: inputs.ref.joint_pos,
    "ref_joint_vel": lambda inputs: inputs.ref.joint_vel,
    "joint_pos": lambda inputs: inputs.joint_pos,
    "joint_pos_from_default": lambda inputs: inputs.joint_pos - inputs.default_pos,
    "joint_pos_from_ref": lambda inputs: inputs.joint_pos - inputs.ref.joint_pos,
    "joint_vel": lambda inputs: inputs.joint_vel,
    "last_action": lambda inputs: inputs.last_action,
}
BODY_TERMS: dict[str, Callable[[ObservationInputs, Parts], Parts]] = {
    "ref_anchor_lin_vel": _ref_anchor_lin_vel,
    "ref_anchor_ang_vel": _ref_anchor_ang_vel,
    "ref_anchor_gravity": lambda _, ref_quat_w: _gravity(ref_quat_w),
    "ref_feet_height": _ref_feet_height,
    "ref_feet_lift": _ref_feet_lift,
    "ref_feet_lin_vel": _ref_feet_lin_vel,
    "anchor_orientation_error": _anchor_orientation_error,
    "imu_gravity": lambda inputs, _: _gravity(split(inputs.imu_quat_w)),
    "imu_gyro": lambda inputs, _: split(inputs.imu_gyro_b),
}
"""Each is also given the orientation of the reference's anchor."""
TERMS = [*JOINT_TERMS, *BODY_TERMS]


def width(name: str, robot: Robot) -> int:
    """Return the number of values in one tick of a term, or of several terms joined by `+`."""
    feet = len(robot.feet)
    widths = dict.fromkeys(JOINT_TERMS, len(robot.joints))
    widths |= {"ref_feet_height": feet, "ref_feet_lift": feet, "ref_feet_lin_vel": 3 * feet}
    widths |= {"anchor_orientation_error": 6}
    return sum(widths.get(part, 3) for part in name.split("+"))


class ObservationBuilder:
    """Computes one tick's terms, and arranges the last `depth` ticks as the network's input.

    It keeps no history itself, so one robot and a batch of robots can share it.
    """

    def __init__(
        self,
        spec: Observation,
        robot: Robot,
        order: Indices,
        source: object,
        asarray: Callable[[NDArray[Any]], Any] = np.asarray,
    ) -> None:
        """`order` takes an array from the robot's joint order to the network's.

        `asarray` converts constants to the kind of array that `read` will be given.
        """
        parts = [part for term in spec.terms for part in term.name.split("+")]
        if unknown := [part for part in parts if part not in TERMS]:
            raise InputError(
                f"{source}: cannot supply the observation terms {', '.join(unknown)}; "
                f"the robot's sensors and the reference give {', '.join(TERMS)}"
            )
        self._runs = [
            (of_joints, list(names))
            for of_joints, names in groupby(parts, lambda part: part in JOINT_TERMS)
        ]
        widths = [width(term.name, robot) for term in spec.terms]
        self.depth = depth = max(term.history for term in spec.terms)
        self.width = sum(widths)

        within = [order if part in JOINT_TERMS else np.arange(width(part, robot)) for part in parts]
        starts = np.cumsum([0, *map(len, within[:-1])])
        columns = np.concatenate([at + places for at, places in zip(starts, within, strict=True)])
        self._columns = None if (np.diff(columns) == 1).all() else asarray(columns)

        cells = np.arange(depth * self.width).reshape(depth, -1)
        before, after = np.ones((2, self.width))
        low, high = np.full((2, self.width), [[-np.inf], [np.inf]])
        by_term = []
        for term, size, end in zip(spec.terms, widths, np.cumsum(widths), strict=True):
            span = slice(end - size, end)
            if term.scale is not None:
                if len(term.scale) not in (1, size):
                    raise InputError(f"{source}: {term.name} needs 1 or {size} scales")
                first = term.scale_first and term.clip is not None
                (before if first else after)[span] = term.scale
            if term.clip is not None:
                low[span], high[span] = term.clip
            by_term.append(cells[-term.history :, span].ravel())
        self._before, self._after, self._low, self._high = map(asarray, (before, after, low, high))
        self._layout = np.concatenate(by_term) if spec.layout == "by_term" else cells.ravel()
        self.size = len(self._layout)
        self._clipped = any(term.clip for term in spec.terms)

    def read(self, inputs: ObservationInputs) -> Any:
        """Return one tick's terms, (..., width). An infinite value is not hidden by a clip."""
        ref_quat_w = _of_link(inputs.ref.link_quat_w, inputs.robot.anchor)
        values = []
        for of_joints, names in self._runs:
            if of_joints:
                values += [JOINT_TERMS[name](inputs) for name in names]
            else:
                parts = [part for name in names for part in BODY_TERMS[name](inputs, ref_quat_w)]
                values.append(components.join(parts))
        now = components.concatenate(values)
        if self._columns is not None:
            now = now[..., self._columns]
        if self._clipped:
            xp = components.namespace(now)
            clipped = xp.clip(now * self._before, self._low, self._high)
            now = xp.where(xp.isinf(now), np.nan, clipped)
        return now * self._after

    def arrange(self, history: NDArray[Any]) -> NDArray[Any]:
        """Return the network's input (size,) from the ticks (depth, width), oldest first."""
        return history.ravel()[self._layout]
