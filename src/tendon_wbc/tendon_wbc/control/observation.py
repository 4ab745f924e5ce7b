"""The actor's observation (equations 13 and 14), assembled as a manifest declares it.

The robot runs this code on numpy arrays, and training runs it on batches of torch tensors.

A manifest may name these terms:

    ref_joint_pos, ref_joint_vel        the reference's joints
    ref_anchor_lin_vel, ref_anchor_ang_vel, ref_anchor_gravity
                                        in the reference anchor's own frame
    ref_root_lin_vel, ref_root_ang_vel  in the reference root's own frame
    ref_root_height                     the reference root's height above the floor
    ref_root_roll_pitch                 its roll and pitch, in Rz Ry Rx
    ref_feet_height                     each reference foot's height above the reference root
    ref_feet_lift                       each reference foot's height above the floor
    ref_feet_lin_vel                    each reference foot's velocity over the floor, in the
                                        reference anchor's frame
    anchor_orientation_error            the first two columns of R_anchorᵀ R_ref, row by row
    imu_gravity, imu_gyro, imu_roll_pitch
                                        of the IMU's link
    joint_pos, joint_pos_from_default, joint_pos_from_ref, joint_vel
                                        from the joint encoders
    last_action                         the last action, after the manifest's `action.clip`
"""

from collections.abc import Callable
from itertools import accumulate, groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tendon_wbc.errors import InputError
from tendon_wbc.inference.manifest import ObservationSpec, ObservationTerm
from tendon_wbc.math import quaternion
from tendon_wbc.math.arrays import Components, concatenate, join, namespace, split, transposed_times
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


def _gravity(up_b: Components) -> Components:
    """Return the direction of gravity in a frame, given the world's z axis in that frame."""
    x, y, z = up_b
    return -x, -y, -z


def _of_link(values: Any, link: int) -> Components:
    """Return one link's components, from an array (..., links, components)."""
    return values[link].tolist() if values.ndim == 2 else split(values[..., link, :])


def _ref_anchor_lin_vel(inputs: ObservationInputs, ref_matrix: Components) -> Components:
    return transposed_times(ref_matrix, _of_link(inputs.ref.link_lin_vel_w, inputs.robot.anchor))


def _ref_anchor_ang_vel(inputs: ObservationInputs, ref_matrix: Components) -> Components:
    return transposed_times(ref_matrix, _of_link(inputs.ref.link_ang_vel_w, inputs.robot.anchor))


def _ref_root_quat(inputs: ObservationInputs) -> Components:
    return _of_link(inputs.ref.link_quat_w, inputs.robot.root)


def _ref_root_lin_vel(inputs: ObservationInputs, _: Components) -> Components:
    velocity_w = _of_link(inputs.ref.link_lin_vel_w, inputs.robot.root)
    return quaternion.unrotate(_ref_root_quat(inputs), velocity_w)


def _ref_root_ang_vel(inputs: ObservationInputs, _: Components) -> Components:
    velocity_w = _of_link(inputs.ref.link_ang_vel_w, inputs.robot.root)
    return quaternion.unrotate(_ref_root_quat(inputs), velocity_w)


def _ref_feet_height(inputs: ObservationInputs, _: Components) -> Components:
    """Return the height of each of the reference's feet, measured from its root."""
    height = split(inputs.ref.link_pos_w[..., 2])
    return [height[foot] - height[inputs.robot.root] for foot in inputs.robot.feet]


def _ref_feet_lift(inputs: ObservationInputs, _: Components) -> Components:
    """Return the height of each of the reference's feet above the floor."""
    height = split(inputs.ref.link_pos_w[..., 2])
    return [height[foot] for foot in inputs.robot.feet]


def _ref_feet_lin_vel(inputs: ObservationInputs, ref_matrix: Components) -> Components:
    """Return the velocity over the floor of each of the reference's feet, in its anchor's axes."""
    velocities = [_of_link(inputs.ref.link_lin_vel_w, foot) for foot in inputs.robot.feet]
    return [part for velocity in velocities for part in transposed_times(ref_matrix, velocity)]


def _anchor_orientation_error(inputs: ObservationInputs, _: Components) -> Components:
    """Return the first two columns of R_anchorᵀ R_ref, row by row."""
    ref_quat_w = _of_link(inputs.ref.link_quat_w, inputs.robot.anchor)
    world_to_anchor = quaternion.inverse(split(inputs.anchor_quat_w))
    x, y, z = quaternion.matrix(quaternion.multiply(world_to_anchor, ref_quat_w))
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
"""The terms with one value per joint. Each returns an array (..., joints)."""
BODY_TERMS: dict[str, Callable[[ObservationInputs, Components], Components]] = {
    "ref_anchor_lin_vel": _ref_anchor_lin_vel,
    "ref_anchor_ang_vel": _ref_anchor_ang_vel,
    "ref_anchor_gravity": lambda _, ref_matrix: _gravity(ref_matrix[2]),
    "ref_root_lin_vel": _ref_root_lin_vel,
    "ref_root_ang_vel": _ref_root_ang_vel,
    "ref_root_height": lambda inputs, _: _of_link(inputs.ref.link_pos_w, inputs.robot.root)[2:],
    "ref_root_roll_pitch": lambda inputs, _: quaternion.roll_pitch(_ref_root_quat(inputs)),
    "ref_feet_height": _ref_feet_height,
    "ref_feet_lift": _ref_feet_lift,
    "ref_feet_lin_vel": _ref_feet_lin_vel,
    "anchor_orientation_error": _anchor_orientation_error,
    "imu_gravity": lambda inputs, _: _gravity(quaternion.up(split(inputs.imu_quat_w))),
    "imu_roll_pitch": lambda inputs, _: quaternion.roll_pitch(split(inputs.imu_quat_w)),
    "imu_gyro": lambda inputs, _: split(inputs.imu_gyro_b),
}
"""The other terms, by component. Each also takes the reference anchor's rotation matrix."""
TERMS = [*JOINT_TERMS, *BODY_TERMS]


def width(name: str, robot: Robot) -> int:
    """Return the number of values in one tick of a term, or of several terms joined by `+`."""
    feet = len(robot.feet)
    widths = dict.fromkeys(JOINT_TERMS, len(robot.joints))
    widths |= {"ref_feet_height": feet, "ref_feet_lift": feet, "ref_feet_lin_vel": 3 * feet}
    widths |= {"ref_root_height": 1, "ref_root_roll_pitch": 2, "imu_roll_pitch": 2}
    widths |= {"anchor_orientation_error": 6}
    return sum(widths.get(part, 3) for part in name.split("+"))


class ObservationBuilder:
    """Computes one tick's terms, and arranges the last `depth` ticks as the network's input.

    It keeps no history itself, so one robot and a batch of robots can share it.

    Attributes:
        width: The number of values in one tick's terms.
        depth: The longest history of any term, in ticks.
        size: The number of values in the network's input.
    """

    def __init__(
        self,
        spec: ObservationSpec,
        robot: Robot,
        order: Indices,
        source: object,
        asarray: Callable[[NDArray[Any]], Any] = np.asarray,
    ) -> None:
        """`order` takes an array from the robot's joint order to the network's.

        `asarray` converts constants to the kind of array that `read` will be given.
        """
        names = [name for term in spec.terms for name in term.name.split("+")]
        if unknown := [name for name in names if name not in TERMS]:
            raise InputError(
                f"{source}: cannot supply the observation terms {', '.join(unknown)}; "
                f"the robot's sensors and the reference give {', '.join(TERMS)}"
            )
        # The components of consecutive body terms are joined into an array by one call.
        self._groups = [
            (are_joint_terms, list(group))
            for are_joint_terms, group in groupby(names, lambda name: name in JOINT_TERMS)
        ]
        columns = _network_columns(names, robot, order)
        self._columns = None if (np.diff(columns) == 1).all() else asarray(columns)

        spans = _spans(spec.terms, robot)
        self.width = spans[-1].stop
        self.depth = max(term.history for term in spec.terms)
        self._layout = _layout(spec, spans, self.depth)
        self.size = len(self._layout)
        self._scaling = _Scaling(*map(asarray, _scaling(spec.terms, spans, source)))
        self._is_clipped = any(term.clip for term in spec.terms)

    def read(self, inputs: ObservationInputs) -> Any:
        """Return one tick's terms, (..., width). Clipping never makes an infinity finite."""
        ref_matrix = quaternion.matrix(_of_link(inputs.ref.link_quat_w, inputs.robot.anchor))
        pieces = []
        for are_joint_terms, names in self._groups:
            if are_joint_terms:
                pieces += [JOINT_TERMS[name](inputs) for name in names]
            else:
                parts = [part for name in names for part in BODY_TERMS[name](inputs, ref_matrix)]
                pieces.append(join(parts))
        values, scaling = concatenate(pieces), self._scaling
        if self._columns is not None:
            values = values[..., self._columns]
        if self._is_clipped:
            xp = namespace(values)
            clipped = xp.clip(values * scaling.before_clip, scaling.low, scaling.high)
            values = xp.where(xp.isinf(values), np.nan, clipped)
        return values * scaling.after_clip

    def arrange(self, history: NDArray[Any]) -> NDArray[Any]:
        """Return the network's input (size,) from the terms of `depth` ticks, oldest first."""
        return history.take(self._layout)


class _Scaling(NamedTuple):
    """For each of one tick's values: a factor, the clipping bounds, and another factor."""

    before_clip: Any
    low: Any
    high: Any
    after_clip: Any


def _spans(terms: list[ObservationTerm], robot: Robot) -> list[slice]:
    """Return the columns that each term takes up among one tick's values."""
    edges = accumulate((width(term.name, robot) for term in terms), initial=0)
    return [slice(start, stop) for start, stop in pairwise(edges)]


def _network_columns(names: list[str], robot: Robot, order: Indices) -> Indices:
    """Return the indices that put one tick's joint terms into the network's joint order."""
    columns: list[int] = []
    for name in names:
        within_term = order if name in JOINT_TERMS else np.arange(width(name, robot))
        columns += (len(columns) + within_term).tolist()
    return np.array(columns, dtype=np.intp)


def _layout(spec: ObservationSpec, spans: list[slice], depth: int) -> Indices:
    """Return the index of each of the network's inputs in the flat history (depth × width,)."""
    indices = np.arange(depth * spans[-1].stop).reshape(depth, -1)
    if spec.layout == "by_tick":
        return indices.ravel()
    terms = zip(spec.terms, spans, strict=True)
    return np.concatenate([indices[-term.history :, span].ravel() for term, span in terms])


def _scaling(terms: list[ObservationTerm], spans: list[slice], source: object) -> _Scaling:
    """Return the terms' scales and clipping bounds, as arrays (width,)."""
    count = spans[-1].stop
    scaling = _Scaling(
        before_clip=np.ones(count),
        low=np.full(count, -np.inf),
        high=np.full(count, np.inf),
        after_clip=np.ones(count),
    )
    for term, span in zip(terms, spans, strict=True):
        if term.clip is not None:
            scaling.low[span], scaling.high[span] = term.clip
        if term.scale is None:
            continue
        size = span.stop - span.start
        if len(term.scale) not in (1, size):
            raise InputError(
                f"{source}: {term.name} needs 1 or {size} scales, but has {len(term.scale)}"
            )
        if term.scale_first and term.clip is not None:
            scaling.before_clip[span] = term.scale
        else:
            scaling.after_clip[span] = term.scale
    return scaling
