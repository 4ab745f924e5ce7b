"""Reduces an MJCF's mechanism to the described joints, each with one motor.

What can be left out without changing how those joints move is left out, with a note. An MJCF that
would become another machine is refused.
"""

from collections.abc import Iterable
from typing import NamedTuple

import mujoco

from tendon_wbc.errors import MismatchError
from tendon_wbc.robot.geometry import joints_between, joints_carrying

JOINT_TRANSMISSIONS = (mujoco.mjtTrn.mjTRN_JOINT, mujoco.mjtTrn.mjTRN_JOINTINPARENT)
_SCALAR_EQUALITIES = (mujoco.mjtEq.mjEQ_JOINT, mujoco.mjtEq.mjEQ_TENDON)
_GEOM_WRAPS = (mujoco.mjtWrap.mjWRAP_SPHERE, mujoco.mjtWrap.mjWRAP_CYLINDER)


class ActuatorTargets(NamedTuple):
    """The names of the joints and of the tendons that an MJCF's actuators act on."""

    joints: set[str]
    tendons: set[str]

    @classmethod
    def of(cls, spec: mujoco.MjSpec) -> "ActuatorTargets":
        return cls(
            {each.target for each in spec.actuators if each.trntype in JOINT_TRANSMISSIONS},
            {each.target for each in spec.actuators if each.trntype == mujoco.mjtTrn.mjTRN_TENDON},
        )


class Mechanism:
    """The joints, tendons and equality constraints of a spec, and of the model compiled from it.

    Joints are held as the model's ids. A joint is "described" if the robot's YAML lists it, and
    "extra" if it is neither described nor the free joint of a floating base.
    """

    def __init__(
        self, spec: mujoco.MjSpec, model: mujoco.MjModel, joints: list[str], source: str
    ) -> None:
        self._spec, self._model, self._source = spec, model, source
        self._described = {model.joint(name).id for name in joints}
        is_free = model.jnt_type == mujoco.mjtJoint.mjJNT_FREE
        self._extra = {joint for joint in range(model.njnt) if not is_free[joint]} - self._described

    def reduce(self, actuated: ActuatorTargets) -> list[str]:
        """Edit the spec so that it has only the described joints, and return notes on that."""
        self._require_no_passive_joints(actuated)
        notes = self._check_driven_tendons(actuated)
        tethers, unused = self._equalities_to_delete()
        unused += self._tendons_to_delete()
        unused += [joint for joint in self._spec.joints if joint.id in self._extra]
        if tethers:
            names = ", ".join(equality.name or equality.name1 for equality in tethers)
            notes.append(f"the MJCF's constraints to the world are ignored: {names}")
        if self._extra:
            notes.append(
                "the MJCF's joints that the description lacks are fixed in place: "
                + joint_names(self._model, self._extra, max_count=4)
            )
        for element in [*tethers, *unused]:
            self._spec.delete(element)
        return notes

    def _require_no_passive_joints(self, actuated: ActuatorTargets) -> None:
        """Refuse an extra joint that carries described ones, if the MJCF gives it no motor."""
        if not (actuated.joints or actuated.tendons):
            return  # The MJCF does not say which joints have motors.
        model = self._model
        carrying = joints_carrying(model, self._described)
        passive = {j for j in carrying & self._extra if model.joint(j).name not in actuated.joints}
        if passive:
            raise MismatchError(
                f"{self._source}: no actuator drives {joint_names(model, passive)}, and passive "
                "joints are not supported; describe each with its motor, or remove it from the MJCF"
            )

    def _check_driven_tendons(self, actuated: ActuatorTargets) -> list[str]:
        """Refuse driven tendons unless each joint has one motor. Return a note if any is driven."""
        model = self._model
        spans = {
            model.tendon(tendon).name: tendon_joints(self._model, tendon)
            for tendon in range(model.ntendon)
            if model.tendon(tendon).name in actuated.tendons
        }
        tendons = [name for name, span in spans.items() if span & self._described]
        if not tendons:
            return []
        joints = {joint for name in tendons for joint in spans[name]}
        motors = len(tendons) + sum(model.joint(joint).name in actuated.joints for joint in joints)
        if motors != len(joints):
            unsupported = "more motors than joints" if motors > len(joints) else "passive joints"
            raise MismatchError(
                f"{self._source}: the tendons {', '.join(tendons)} drive "
                f"{joint_names(model, joints)}, "
                f"whose number of motors is {motors}, not {len(joints)}; {unsupported} are not "
                "supported, since each joint must have one motor that turns it both ways"
            )
        return [
            f"the MJCF's motors on the tendons {', '.join(tendons)} are ignored, "
            "and the cables run as the description's chains say"
        ]

    def _tendons_to_delete(self) -> list[mujoco.MjsTendon]:
        """Return the tendons that span extra joints alone. The others stay, as springs or stops."""
        unused = []
        for index, tendon in enumerate(self._spec.tendons):
            joints = tendon_joints(self._model, index)
            if joints & self._extra:
                self._require_only_extra(joints, "a tendon")
                unused.append(tendon)
        return unused

    def _equalities_to_delete(self) -> tuple[list[mujoco.MjsEquality], list[mujoco.MjsEquality]]:
        """Return the constraints that tie the robot to the world, and those that do nothing."""
        model, tethers, unused = self._model, [], []
        for index, equality in enumerate(self._spec.equalities):
            if equality.active and _is_tether(model, index):
                tethers.append(equality)
                continue
            if equality.active:
                self._require_only_extra(equality_joints(model, index), "an equality constraint")
            unused.append(equality)
        return tethers, unused

    def _require_only_extra(self, joints: set[int], coupler: str) -> None:
        """Refuse a tendon or a constraint over these joints if any of them is described."""
        if joints & self._described:
            raise MismatchError(
                f"{self._source}: {coupler} ties {joint_names(self._model, joints)}, and passive "
                "joints and closed loops are not supported; use an MJCF in which each joint moves "
                "freely"
            )


def equality_joints(model: mujoco.MjModel, equality: int) -> set[int]:
    """Return the joints that an equality constraint ties. A tether to the world ties none."""
    ends = _equality_ends(model, equality)
    if model.eq_type[equality] == mujoco.mjtEq.mjEQ_JOINT:
        return set(ends)
    if model.eq_type[equality] == mujoco.mjtEq.mjEQ_TENDON:
        return {joint for end in ends for joint in tendon_joints(model, end)}
    return set() if _is_tether(model, equality) else joints_between(model, ends)


def _equality_ends(model: mujoco.MjModel, equality: int) -> list[int]:
    """Return the ids of the joints, tendons or bodies that a constraint acts on."""
    ends = [int(end) for end in (model.eq_obj1id[equality], model.eq_obj2id[equality]) if end >= 0]
    on_sites = model.eq_objtype[equality] == mujoco.mjtObj.mjOBJ_SITE
    return model.site_bodyid[ends].tolist() if on_sites else ends


def _is_tether(model: mujoco.MjModel, equality: int) -> bool:
    """Return whether a constraint holds a body to the world."""
    on_bodies = int(model.eq_type[equality]) not in map(int, _SCALAR_EQUALITIES)
    return on_bodies and 0 in _equality_ends(model, equality)


def tendon_joints(model: mujoco.MjModel, tendon: int) -> set[int]:
    """Return the joints that change a tendon's length."""
    joints, bodies = set(), []
    first = model.tendon_adr[tendon]
    for wrap in range(first, first + model.tendon_num[tendon]):
        kind, target = mujoco.mjtWrap(model.wrap_type[wrap]), int(model.wrap_objid[wrap])
        if kind == mujoco.mjtWrap.mjWRAP_JOINT:
            joints.add(target)
        elif kind == mujoco.mjtWrap.mjWRAP_SITE:
            bodies.append(model.site_bodyid[target])
        elif kind in _GEOM_WRAPS:
            bodies.append(model.geom_bodyid[target])
    return joints | joints_between(model, bodies)


def joint_names(model: mujoco.MjModel, joints: Iterable[int], max_count: int | None = None) -> str:
    """Return the names of these joints, or of the first `max_count`, for a message."""
    names = [
        model.joint(joint).name or f"a joint of {model.body(model.jnt_bodyid[joint]).name}"
        for joint in sorted(joints)
    ]
    hidden = len(names) - max_count if max_count else 0
    return ", ".join(names[:max_count]) + (f" and {hidden} more" if hidden > 0 else "")
